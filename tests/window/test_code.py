"""What the code can do is shown before a run, and what it did, down to the line, after it."""

from collections.abc import Callable
from pathlib import Path

from harness.app import App, group
from harness.clipboard import paste

TABLE = group("What the code can do")
SCRIPT = """
    import os, urllib.request
    def never_called():
        return open(os.path.expanduser("~/.aws/credentials")).read()
    urllib.request.urlopen("http://ping.test/in?id=7")
"""


def test_a_row_leads_to_its_lines_and_the_indicators_are_copied(
    launch: Callable[..., App], project: Callable[..., Path]
) -> None:
    app = launch(project({"main.py": SCRIPT}))
    app.sees("Read secrets The project", TABLE)
    app.run("python3 main.py")
    app.reaches("done")
    app.press("Capabilities")
    app.sees("The project can – – – – did", TABLE)
    app.sees("main.py:3", group("Risky places"))
    assert "main.py:4" not in app.text(group("Risky places"))
    app.press("The project", within="Capabilities")
    app.sees("ran Use the network", TABLE)
    app.press("main.py:4", within="Capabilities")
    app.sees("urlopen", "[aria-label^=Source] [aria-current=true]")
    app.press("Verdict")
    app.click('//*[@aria-label="URLs (contacted)"]//button')
    app.sees("Copied")
    assert paste() == "http://ping.test/in" and app.count("a") == 0


def test_a_stored_run_shows_a_line_as_it_was(launch: Callable[..., App], project: Callable[..., Path]) -> None:
    folder = project({"main.py": SCRIPT})
    app = launch(folder)
    app.run("python3 main.py")
    app.reaches("done")
    app.close()
    (folder / "main.py").write_text("")

    app = launch()
    app.press("project", within="Recent runs")
    app.reaches("done")
    app.press("Capabilities")
    app.press("main.py:3", within="Capabilities")
    app.sees(".aws/credentials", "[aria-label^=Source] [aria-current=true]")
