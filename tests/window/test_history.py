"""Stored runs: reopening, going on, comparing, exporting and deleting."""

import hashlib
import json
import shutil
import zipfile

from harness.app import SCRATCH, TERMINAL, group, panel


def stored(home):
    return sorted(path.name for path in home.glob(".local/share/belljar/runs/[!.]*"))


def finish(app, line):
    app.run(line)
    app.reaches("done")
    return app.text("[data-run]")


def test_a_run_reopens_after_a_restart_as_it_ended(launch, project):
    app = launch(project({"a.txt": "a"}))
    finish(app, r"seq 3000; printf 'one\rtwo-%s\n' $((1 + 1)); touch made; cat /etc/shadow")
    app.sees("two-2", TERMINAL)
    parts = [panel("Summary"), panel("Processes"), panel("File changes"), TERMINAL]
    before = [app.text(part) for part in parts]
    app.close()

    app = launch()
    app.press("project", within="Recent runs")
    app.reaches("done")
    app.sees("two-2", TERMINAL)
    assert [app.text(part) for part in parts] == before


def test_a_vetting_reopens_with_its_steps(launch, project):
    app = launch(project({"a.sh": "echo said-$((1 + 1))"}) / "a.sh")
    app.press("Vet")
    app.reaches("done")
    parts = ["[aria-label=Steps]", panel("Summary"), panel("Processes")]
    before = [app.text(part) for part in parts]
    app.press("Close")
    app.press("a.sh", within="Recent runs")
    app.sees("said-2", TERMINAL)
    app.reaches("done")
    assert [app.text(part) for part in parts] == before


def test_a_run_that_the_command_line_stored_opens_with_its_diffs(launch, home):
    shutil.copytree(SCRATCH / "format-1/store", home / ".local/share/belljar")
    app = launch()
    app.press("sample", within="Recent runs")
    assert app.verdict() == "Dangerous"
    app.sees("working", TERMINAL)
    app.press("Changes")
    app.sees("two", "[data-kind=added]")


def test_a_run_is_listed_while_it_goes_on_elsewhere_and_once_it_is_interrupted(launch, project):
    # On the same bus, the second would hand over to the first.
    other = launch(project({"a.txt": "a"}), DBUS_SESSION_BUS_ADDRESS="disabled:")
    other.run("echo begun-$((1 + 1)); cat")
    other.sees("begun-2", TERMINAL)
    app = launch()
    app.press("History")
    app.sees_row("Runs", "Running elsewhere")
    other.close()
    app.sees_row("Runs", "interrupted")
    app.press("Open")
    app.sees("begun-2", TERMINAL)


def test_a_run_goes_on_from_another_and_the_two_are_compared(launch, project):
    app = launch(project({"a.txt": "a"}))
    first = finish(app, "echo left-$((1 + 1)) > note")
    app.more("Continue from here")
    app.sees("Going on from project, ", panel("Going on from"))
    app.fill("input", "id", "command", "tac note; touch later")
    app.press("Run")
    app.sees("left-2", TERMINAL)
    app.sees("Went on from project, ", "header")
    assert app.text("[aria-label='This run'] .chip").strip() == "2"

    app.more("Compare…")
    app.wait(lambda: ["tac" in row for row in app.rows("Runs")] == [False, True], "the run under its parent")
    app.row("Runs", "echo left")
    app.sees(first, panel("First"))
    app.sees("tac", f"{panel('Programs')} {group('New')}")
    app.press("Swap")
    app.sees("tac", f"{panel('Programs')} {group('Gone')}")


def test_two_versions_are_compared_down_to_the_changed_line(launch, project):
    folder = project({"a.txt": "old-words\n"})
    app = launch(folder)
    finish(app, "echo earlier")
    (folder / "a.txt").write_text("new-words\n")
    app.press("Change and run")
    finish(app, "true")
    app.more("Compare…")
    app.row("Runs", "echo earlier")
    app.sees("modified", panel("Source"))
    app.press("a.txt")
    app.sees("new-words", panel("Source"))


def test_a_run_is_exported_to_where_the_dialog_says(launch, project, tmp_path):
    app = launch(project({"a.txt": "a"}))
    finish(app, "true")
    app.more("Export as SARIF…")
    app.answer_dialog("Export the run", tmp_path / "out.sarif", lambda: "Exported to" in app.text("main"))
    assert json.loads((tmp_path / "out.sarif").read_text())["version"] == "2.1.0"


def test_runs_are_searched_pinned_limited_and_deleted(launch, project, home):
    app = launch(project({"a.txt": "a"}))
    ids = []
    for word in ["oldest", "middle", "newest"]:
        ids.append(finish(app, f"echo {word}"))
        app.press("Change and run")
    app.press("Close")
    app.press("History")
    app.fill("input", "aria-label", "Search", "oldest")
    app.sees("1 run", f"{panel('Runs')} label")
    app.press("Pin")
    app.wait(lambda: app.count("[aria-label=Pinned]"), "the pin")

    app.press("Change the limits")
    app.fill("input", "aria-label", "Most runs", "2")
    app.press("Set the limits")
    app.sees("Past 2 runs or 10 GiB")
    assert app.count(f"{panel('Recent runs')} li") == 2
    assert stored(home) == sorted([ids[0], ids[2]])
    app.sees(f"1 run was removed to make room in the history: {ids[1]}")
    app.click("//details/summary")
    app.sees("project a run that left no file to keep", f"details [title='Run {ids[1]}']")

    app.press("Open")
    app.sees("oldest", TERMINAL)
    app.press("Close")
    app.press("Delete")
    app.sees("Delete this pinned run for good?")
    assert ids[0] in stored(home)
    app.press("Delete the run")
    app.sees("No run has all of those words.")
    assert stored(home) == [ids[2]]


def test_an_archive_that_was_replaced_is_planned_anew_and_runs_under_its_own_hash(launch, tmp_path, home):
    def pack(number):
        with zipfile.ZipFile(tmp_path / "pkg.zip", "w") as archive:
            archive.writestr(["main.py", "app.py"][number - 1], f"print('version', {number} + 10)")
        return hashlib.sha256((tmp_path / "pkg.zip").read_bytes()).hexdigest()

    hashes = [pack(1)]
    app = launch(tmp_path / "pkg.zip")
    app.press("Vet")
    app.reaches("done")
    app.sees("version 11", TERMINAL)
    hashes.append(pack(2))
    app.press("Run again")
    app.reaches("ready")
    app.sees("The archive was replaced")
    app.press("Vet")
    app.sees("version 12", TERMINAL)
    app.reaches("done")
    runs = [json.loads(file.read_text()) for file in home.glob(".local/share/belljar/runs/*/summary.json")]
    assert [run["input_sha256"] for run in sorted(runs, key=lambda run: run["started_at_ms"])] == hashes
