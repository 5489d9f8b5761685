"""The diffs of a run that is still going, and a tree of changes that is too large to load whole."""

import os
import subprocess

from harness.app import SCRATCH, TERMINAL, group, panel
from harness.audit import faults
from harness.clipboard import paste
from harness.waiting import PATIENCE

DETAILS = f"{panel('File changes')} aside"
CANARY = "canary-7d02"
EDITS = r"""
    sed -i s/old/new/ a.txt
    rm gone.txt
    echo 'echo greeting' >> ~/.bashrc
    echo scratch-line > /tmp/note
    echo more >> ~/.npmrc
    ln -s "$1/canary" link
    rm -r folder && ln -s "$1" folder
    cat ~/.pgpass
    mkfifo fifo
    read -r word
    echo "$word" >> a.txt
    read -r word
"""
TOKEN = "k3Jq9vTz7LmW2xYb8RnP4sHd"
PLAN = """
[[step]]
kind = "install"
line = "cp .env seen; echo PORT=1 >> .env; cat seen; while [ ! -e never ]; do sleep 0.2; done"
"""
MANY = r"""
    import os
    os.mkdir("many")
    for number in range(1500):
        open(f"many/{number:04}", "w").close()
    for name in ("twin\n", "twin\\n", "~"):
        open(name, "w").close()
"""


def choose(app, name):
    app.fill("input", "aria-label", "Filter File changes", name)
    app.row("File changes", name)
    app.sees(name, f"{DETAILS} h3")


def lines(app, kind):
    return app.texts(f"{DETAILS} [data-kind={kind}] .wrap")


def shows_added(app, *added):
    app.wait(lambda: lines(app, "added") == list(added), f"the added lines to be {added}")


def last_run(home):
    return max((home / ".local/share/belljar/runs").glob("[!.]*"), key=lambda run: run.stat().st_mtime).name


def test_a_live_change_opens_to_its_diff_and_nothing_else_can_be_read(launch, project, home, tmp_path):
    (tmp_path / "canary").write_text(CANARY)
    files = {"a.txt": "same\nold\n", "gone.txt": "last words\n", "folder/canary": "own\n", "kept.txt": CANARY}
    app = launch(project({**files, "edit.sh": EDITS}))
    app.run(f"sh edit.sh {tmp_path}")
    app.press("Enlarge File changes")
    app.sees_row("File changes", "fifo")
    choose(app, "a.txt")
    shows_added(app, "new")
    assert lines(app, "removed") == ["old"]
    assert "as it is now" in app.text(DETAILS) and "Where Belljar shows" not in app.text(DETAILS)
    assert faults(app) == []
    choose(app, ".bashrc")
    shows_added(app, "echo greeting")
    assert lines(app, "same") and not lines(app, "removed")
    choose(app, ".npmrc")
    app.sees("It is a decoy", DETAILS)

    def diff(path):
        return str(app.invoke("diff_since_start", run=last_run(home), path=path))

    assert "scratch-line" in diff("/tmp/note") and "last words" in diff("gone.txt")
    assert "'special'" in diff("fifo") and "'symlink'" in diff("link") and "own" in diff("folder/canary")
    assert CANARY not in diff("link") + diff("folder/canary")
    for path in ["kept.txt", "../" * 7 + "canary", f"/tmp/../../../../../../../..{tmp_path}/canary", "../run.db"]:
        assert "has not left that changed" in diff(path)

    choose(app, "a.txt")
    shows_added(app, "new")
    app.invoke("write_input", run=last_run(home), bytes=list(f"{CANARY}\n".encode()))
    app.wait(lambda: CANARY in diff("a.txt"), "the program to add a line")
    assert lines(app, "added") == ["new"]
    app.press("Read it again")
    shows_added(app, "new", CANARY)
    app.press("Stop")
    app.reaches("done")
    request = {"list": "files", "text": "", "routine": True, "only": "decoy", "unfolded": [], "from": 0, "lines": 9}
    reads = str(app.invoke("query_timeline", run=last_run(home), focus={"search": ""}, requests=[request]))
    assert ".pgpass" in reads and ".npmrc" not in reads

    app.more("Continue from here")
    app.sees("with its 9 changes")
    app.fill("input", "id", "command", "echo second >> a.txt; read -r word")
    app.press("Run")
    app.reaches("running")
    app.row("File changes", "a.txt")
    shows_added(app, "second")
    app.press("Stop")
    app.reaches("done")
    app.wait(lambda: "as it is now" not in app.text(DETAILS), "the diff to be the final one")
    assert "'added', 'text': 'second" in diff("a.txt") and "'added', 'text': 'new" not in diff("a.txt")
    shows_added(app, "second")


def test_a_vetting_of_the_command_line_on_a_copy_shows_no_stand_in_as_a_change(launch, project, home, tmp_path):
    (tmp_path / "plan.toml").write_text(PLAN)
    folder = project({".env": f"API_TOKEN={TOKEN}\n"})
    app = launch()
    words = ["vet", "--quiet", "--quick", "--workspace", "copy", "--plan", tmp_path / "plan.toml", folder]
    environment = {**os.environ, "HOME": str(home)}
    with subprocess.Popen([SCRATCH / "belljar", *words], env=environment, stdin=subprocess.DEVNULL) as run:
        try:
            app.press("project", within="Open now")
            app.sees("API_TOKEN=", TERMINAL)
            assert TOKEN not in app.text(TERMINAL)
            app.row("File changes", ".env")
            shows_added(app, "PORT=1")
            assert lines(app, "same") == [f"API_TOKEN={TOKEN}"]
            (folder / ".env").write_text("edited meanwhile\n")
            app.press("Read it again")
            app.sees("The original has changed", DETAILS)
            app.press("Stop")
            run.wait(PATIENCE)
        finally:
            run.kill()


def test_a_large_tree_comes_a_page_at_a_time_and_only_what_is_ticked_is_kept(launch, project, home):
    folder = project({"main.py": MANY})
    app = launch(folder)
    app.run("python3 main.py; touch ~/mine")
    app.reaches("done")
    app.press("Changes")
    app.sees_row("Changes", "many/", "1,500")
    page = app.invoke("changes", run=last_run(home), toggled=[], rows=50, **{"from": 0})
    assert (len(page["rows"]), page["total"]) == (50, 1507)
    app.tick("many")
    app.tick("many/0003")
    app.sees("1,499 changes ticked")
    app.sees_row("Changes", "many/", "partly ticked")
    app.row("Changes", "0002")
    app.key("ctrl+c")
    app.wait(lambda: paste() == "many/0002", "the path to be copied")
    assert faults(app) == []
    app.key("End")
    app.sees("~/mine", f"{panel('Change')} h2")
    app.sees_row("Changes", "1499", "ticked")
    # The second of these has as its name what the first is shown as, and the project's `~` is not the home.
    app.click('(//*[@data-ticked][starts-with(@title, "Keep twin")])[2]')
    app.tick("Home")
    app.key("Home")
    app.sees("Project", f"{panel('Change')} h2")
    app.key("Down", "Return")
    app.wait(lambda: len(app.rows("Changes")) == 7, "the folder to fold")

    app.press("Apply to the original")
    app.sees("~/mine", group("Left out"))
    app.click('//*[@aria-label="Kept"]//*[@role="option"]')
    app.key("End")
    app.sees("1499", group("Kept"))
    app.press("Apply only 1,500 changes")
    app.sees("Applied 1,500 changes", panel("Keep"))
    assert sorted(path.name for path in folder.iterdir()) == ["main.py", "many", "twin\\n"]
    assert {path.name for path in (folder / "many").iterdir()} == {f"{n:04}" for n in range(1500) if n != 3}
