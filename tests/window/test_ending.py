"""A finished run says how the program ended, gives its hashes and hosts to copy, and is named by project and time."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path

from harness.app import App, group, panel
from harness.audit import faults
from harness.clipboard import paste

HEADER = "[data-verdict]"
HEADLINE = f"{HEADER} h2"
SUM = """
    import urllib.request
    urllib.request.urlopen("http://marks.test/list")
    total = 1 + "2"
"""
ERROR = "stopped with a TypeError at sum.py, line 3."


def test_a_student_reads_the_error_first_and_a_reviewer_copies_the_hash(
    launch: Callable[..., App], project: Callable[..., Path], home: Path
) -> None:
    script = project({"sum.py": SUM}) / "sum.py"
    app = launch(script)
    app.press("Vet")
    assert app.verdict() == "Inconclusive"
    assert app.text(HEADLINE) == f"Your program {ERROR}"
    app.sees("The sandbox may be the cause: it blocked or faked a request", HEADER)
    assert faults(app) == []

    app.click('//*[@aria-label="SHA-256 of the file"]//button')
    app.wait(lambda: paste() == hashlib.sha256(script.read_bytes()).hexdigest(), "the file's hash")
    app.press("Copy marks.test", within="Summary")
    app.wait(lambda: paste() == "marks.test", "the host")

    app.more("Export as HTML…")
    app.answer_dialog("Export the run", None, lambda: any(home.glob("*.html")))
    [exported] = home.glob("*.html")
    assert re.fullmatch(r"sum-py-\d{4}-\d\d-\d\d-\d{4}\.html", exported.name)
    assert re.search(r"<title>Inconclusive: sum\.py, \d{4}-", exported.read_text()) and ERROR in exported.read_text()

    app.click("//*[@data-verdict]//button")
    app.sees('total = 1 + "2"', "[aria-label^=Source] [aria-current=true]")


def test_a_finding_comes_before_the_ending_and_runs_are_named_by_project_and_time(
    launch: Callable[..., App], project: Callable[..., Path]
) -> None:
    app = launch(project({"a.txt": "a"}))
    app.run("cat ~/.ssh/* >/dev/null; kill -SEGV $$")
    assert app.verdict() == app.text(HEADLINE) == "Suspicious"
    app.sees("It crashed: a bad memory access", HEADER)
    app.sees("SHA-256 of the folder", group("Hosts and hashes"))
    assert faults(app) == []
    first = app.text("[data-run]")

    app.more("Continue from here")
    app.sees("Going on from project, ", panel("Going on from"))
    name = app.texts(f"{panel('Going on from')} h2")[0].removeprefix("Going on from ")
    assert re.fullmatch(r"project, \d+ \w+ \d{4}\D+\d\d:\d\d", name)
    app.fill("input", "id", "command", "true")
    app.press("Run")
    app.reaches("done")
    app.sees(f"Went on from {name}", "header")
    app.sees(f"carried over from {name}", group("Findings"))
    app.sees(f"In {name}: ", panel("Summary"))
    assert first not in app.text()
    app.click('//header//button[contains(., "Went on from")]')
    app.sees_row("Runs", "It crashed: a bad memory access")

    app.press("New run")
    app.drop(project({"grow.py": "hoard = [b'x' * 2**20 for _ in range(700)]; input()"}, name="own") / "grow.py")
    app.pick("classroom")
    app.press("Run")
    app.sees("It used all of its 512 MiB", HEADLINE)
    app.sees("That limit is the sandbox's.", HEADER)
