"""A URL or an install line is fetched only on request, and what is run again is what was fetched."""

import hashlib

from harness.app import TERMINAL

FIELD = ("input", "aria-label", "URL, package or install line")
SCRIPT = 'echo "first $1"\n'


def test_a_dropped_url_waits_for_the_button_and_is_run_again_as_it_was(launch, mock):
    mock.files["/install"] = SCRIPT
    url = f"http://allowed.test:{mock.port}/install"
    app = launch()
    app.reaches("start")
    app.drop(url)
    app.wait(lambda: app.values("main input") == [url], "the URL to be in the field")
    assert mock.seen == []

    app.press("Fetch")
    app.reaches("ready")
    app.sees(hashlib.sha256(SCRIPT.encode()).hexdigest(), "header")
    mock.files["/install"] = "echo second\n"
    app.run()
    app.sees("first", TERMINAL)
    app.reaches("done")
    app.press("Close")
    app.press("install", within="Recent runs")
    app.press("Run again…")
    app.reaches("ready")
    app.press("Run")
    app.sees("first", TERMINAL)
    assert mock.seen == [("allowed.test", "/install")]


def test_a_pasted_line_keeps_its_arguments_and_the_field_can_name_no_path(launch, mock, project):
    mock.files["/install"] = SCRIPT
    app = launch()
    app.fill(*FIELD, project({"a.sh": "true"}).as_uri())
    app.press("Fetch")
    app.sees("only over https and http")

    line = f"curl -s http://allowed.test:{mock.port}/install | sh -s -- argument"
    app.press("Paste a snippet")
    app.fill("textarea", "aria-label", "Snippet", line)
    app.key("ctrl+a", "ctrl+x")
    app.wait(lambda: app.values("textarea") == [""], "the line to be cut")
    app.press("Back")
    app.reaches("start")
    app.key("ctrl+v")
    app.wait(lambda: app.values("main input") == [line], "the line to be in the field")
    assert mock.seen == []
    app.press("Fetch")
    app.reaches("ready")
    app.run()
    app.sees("first argument", TERMINAL)

    app.press("Source")
    app.press("Edit a copy")
    app.sees("The original is not changed.")
    app.type('echo "edited $1"; ')
    app.key("ctrl+Return")
    app.sees("edited argument first argument", TERMINAL)
