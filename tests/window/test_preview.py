"""A server inside reaches the user's browser only when they ask, and after a warning."""

import http.client
import os
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from harness.app import TERMINAL, panel
from harness.clipboard import paste

CARD = panel("Preview of port 8000")


def fetch(url):
    address = urlsplit(url)
    with closing(http.client.HTTPConnection("127.0.0.1", address.port, timeout=30)) as connection:
        connection.request("GET", "/", headers={"Host": address.netloc})
        return connection.getresponse().read().decode()


def test_a_port_is_forwarded_on_request_and_the_summary_records_it(launch, project, tmp_path):
    opened = tmp_path / "opened"
    tools = project({"xdg-open": f'#!/bin/sh\necho "$@" >{opened}\n'}, name="tools")
    (tools / "xdg-open").chmod(0o755)
    app = launch(project({"index.html": "a page from inside"}), PATH=f"{tools}:{os.environ['PATH']}")
    app.run("python3 -m http.server 8000 --bind 127.0.0.1")
    app.sees("Serving HTTP", TERMINAL)
    app.press("Preview…")
    app.sees("outside the sandbox", CARD)
    assert "localhost" not in app.text(CARD)

    app.press("Forward port 8000")
    url = app.wait(lambda: app.text(f"{CARD} code"), "the address")
    assert urlsplit(url).hostname.endswith(".localhost")
    assert fetch(url) == "a page from inside"
    assert not opened.exists() and app.count("a") == 0

    app.press("Copy")
    app.sees("Copied")
    assert paste() == url
    app.press("Open in browser")
    app.wait(lambda: opened.exists() and opened.read_text() == f"{url}\n", "the browser to get the address")

    app.press("Stop")
    app.sees(f"You forwarded port 8000 to your browser, at {url}", panel("Summary"))
    with pytest.raises(ConnectionError):
        fetch(url)
