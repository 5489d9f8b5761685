"""The little of the WebDriver protocol that the tests need, spoken to a WebKitWebDriver of their own."""

import http.client
import json
import os
import signal
import socket
import subprocess

from .waiting import until


class DriverError(Exception):
    pass


class Session:
    def __init__(self, binary, arguments, environment):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.driver = subprocess.Popen(
            ["WebKitWebDriver", f"--port={self.port}"],
            env={**environment, "TAURI_WEBVIEW_AUTOMATION": "true"},
            start_new_session=True,
        )
        try:
            until(self._listening, "WebKitWebDriver to listen")
            options = {"webkitgtk:browserOptions": {"binary": str(binary), "args": arguments}}
            self.id = self._post("/session", {"capabilities": {"alwaysMatch": options}})["sessionId"]
        except BaseException:
            self.close()
            raise

    def post(self, path, **body):
        return self._post(f"/session/{self.id}/{path}", body)

    def script(self, source, *arguments):
        return self.post("execute/sync", script=source, args=arguments)

    def click(self, xpath):
        found = self.post("element", using="xpath", value=xpath)
        # The driver scrolls only the page, and not a list within it.
        self.script("arguments[0].scrollIntoView({ block: 'nearest' })", found)
        (element,) = found.values()
        self.post(f"element/{element}/click")

    def close(self):
        """Ends the driver's own process group, which holds the app."""
        if self.driver.returncode is None:
            os.killpg(self.driver.pid, signal.SIGKILL)
        self.driver.wait()

    def _listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def _post(self, path, body):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
            response = connection.getresponse()
            value = json.load(response)["value"]
        finally:
            connection.close()
        if response.status != 200:
            raise DriverError(value)
        return value
