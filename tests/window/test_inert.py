"""One text is planted in every field that a project or a program can fill, and looked for all over the window."""

import os
import subprocess
import sys
from pathlib import Path

from harness.app import SCRATCH, TERMINAL, xdotool
from harness.clipboard import paste
from harness.sentry import Sentry

SPELLED = r"planted<img id=planted src=x>[a](b)\u{1b}]52;c;aGk=\u{7}"
NAME_ENDS = r"\u{202e}\u{2066}\u{200b}\u{fe01}\u{e0041}\u{7f}\r\nFORGED\xff"

# It asks to write each selection, in each spelling, and to read the clipboard. Then it asks where the cursor is,
# which a terminal does answer, and only once it has dealt with the rest.
CLIPBOARD = r"""
    import os, re, tty

    input("mine\n")
    tty.setcbreak(0)
    for start, end in [("\033]", "\a"), ("\033]", "\033\\"), ("\x9d", "\x9c"), ("\033Ptmux;\033\033]", "\a\033\\")]:
        for request in ["52;c;aGk=", "52;p;aGk=", "52;;aGk=", "052;c;aGk=", "52;c;?"]:
            print(start + request + end, end="")
    print("\033[6n", end="", flush=True)
    answers = b""
    while not re.search(rb"\[\d+;\d+R", answers):
        answers += os.read(0, 999)
    print("\nanswered", re.sub(rb"\d+", b"N", answers))
    input()
"""

AWKWARD = """
    import os

    open("giant", "w").truncate(1 << 30)
    os.mkdir("locked")
    open("locked/hidden", "w").write("found all the same")
    os.chmod("locked", 0)
    os.mkdir("deep")
    for _ in range(2):
        os.makedirs("next" + "/d" * 98)
        os.rename("deep", "next" + "/d" * 99)
        os.rename("next", "deep")
"""


def planted(folder):
    project = Path(os.fsdecode(subprocess.check_output([sys.executable, SCRATCH / "planted.py", folder])))
    # The driver can pass only UTF-8.
    return project.rename(project.with_name(project.name.removesuffix("\udcff")))


def test_the_sentry_notices_what_is_not_inert(launch):
    app = launch()
    sentry = Sentry(app)
    assert sentry.faults() == []
    for count, markup in enumerate(["<b id=planted></b>", "<p>\u202e</p>", "<p title='\x1b'></p>"], start=1):
        app.session.script("document.body.insertAdjacentHTML('beforeend', arguments[0])", markup)
        assert len(sentry.faults()) == count


def test_a_project_and_its_run_are_inert_in_every_view(launch, tmp_path):
    app = launch(planted(tmp_path))
    sentry = Sentry(app)
    app.sees("postinstall")
    sentry.tour(SPELLED, NAME_ENDS, "eval(atob(a))")

    app.run("python3 main.py")
    assert app.verdict() == "Dangerous"
    sentry.tour(f"/usr/{SPELLED}", f"{NAME_ENDS}.py", "/planted", "x-note")
    app.press("Timeline")
    app.sees("Process tree")
    sentry.tour(SPELLED)
    app.press("Changes")
    app.sees("notes.txt")
    sentry.tour(f"{NAME_ENDS}.new", f"/nowhere/{SPELLED}", "after planted")
    app.tick("Project")
    app.press("Apply to the original")
    app.sees("Left out")
    assert sentry.faults() == []

    app.close()
    app = launch()
    sentry = Sentry(app)
    app.press("History")
    app.sees("python3 main.py")
    sentry.tour(SPELLED)


def test_the_user_can_write_the_clipboard_from_the_terminal_and_the_program_cannot(launch, project):
    app = launch(project({"main.py": CLIPBOARD}))
    app.run("python3 main.py")
    app.sees("mine", TERMINAL)
    corner = "const { x, y } = document.querySelector(arguments[0]).getBoundingClientRect(); return [x + 12, y + 8]"

    def copied():
        x, y = map(round, app.session.script(corner, TERMINAL))
        xdotool("mousemove", "--window", app.window, x, y, "click", "--repeat", 2, "--delay", 30, 1)
        app.key("ctrl+shift+c")
        return paste() == "mine"

    app.wait(copied, "the word to be copied")
    app.key("Return")
    app.sees(r"answered b'\x1b[N;NR'", TERMINAL)
    assert paste() == "mine" and paste("PRIMARY") != "hi"


def test_a_deep_tree_a_sparse_giant_and_a_locked_folder_are_shown_and_deleted(launch, project, home):
    app = launch(project({"main.py": AWKWARD}))
    app.run("python3 main.py")
    assert app.verdict() == "Inconclusive"
    app.sees("could not be listed in full")
    app.press("Changes")
    for name, words in [("giant", "1 GiB"), ("hidden", "found all the same")]:
        app.row("Changes", name)
        app.sees(words)
    app.press("Close")
    app.press("History")
    app.press("Delete")
    app.press("Delete the run")
    app.wait(lambda: not any((home / ".local/share/belljar/runs").iterdir()), "the run's files to go")
