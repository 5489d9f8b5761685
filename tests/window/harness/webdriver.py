"""The little of the WebDriver protocol that the tests need, spoken to a WebKitWebDriver of their own."""

import http.client
import json
import os
import signal
import socket
import subprocess
import time

from .waiting import until


# The driver measures where an element is and then clicks there, so the page can move in between. This swallows
# a click that would reach something else, and notes whether the element got it.
AIM = """
    const element = arguments[0];
    element.scrollIntoView({ block: "nearest" });
    window.aim?.done.abort();
    // An option is chosen without the pointer.
    const aim = (window.aim = { hit: element.matches("option") ? true : null, done: new AbortController() });
    if (aim.hit) return;
    for (const kind of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
        addEventListener(kind, (event) => {
            if (aim.hit === false || !element.contains(event.target) || element.disabled) {
                aim.hit = false;
                event.preventDefault();
                event.stopImmediatePropagation();
            } else if (kind === "click") {
                aim.hit = true;
                aim.done.abort();
            }
        }, { capture: true, signal: aim.done.signal });
    }
"""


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
        self.script(AIM, found)
        (element,) = found.values()
        try:
            self.post(f"element/{element}/click")
            deadline = time.monotonic() + 5
            while (hit := self.script("return window.aim ? window.aim.hit : true")) is None:
                if time.monotonic() > deadline:
                    break
                time.sleep(0.02)
        finally:
            self.script("window.aim?.done.abort()")
        if not hit:
            raise DriverError(f"{xpath} moved away from the click")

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
