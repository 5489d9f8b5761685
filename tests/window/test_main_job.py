"""Drop in a folder, pick a profile, watch it run, stop it."""

import re

from harness.app import TERMINAL, panel

CURIOUS = """
    import ctypes, signal, socket

    print("hello from the jar")
    open("note.txt", "w").write("written inside")
    ctypes.CDLL(None).ptrace(0, 0, 0, 0)
    try:
        socket.getaddrinfo("stats.example.test", 443)
    except OSError:
        print("no network")
    signal.pause()
"""


def test_a_dropped_folder_is_watched_live_and_then_stopped(launch, project):
    folder = project({"main.py": CURIOUS})
    app = launch()
    app.sees("The sandbox works", panel("This machine"))
    app.drop(folder)
    app.sees("Nothing has run yet")
    app.pick("classroom")
    app.run("python3 main.py")

    app.sees("hello from the jar", TERMINAL)
    app.sees_row("File changes", "added", "note.txt")
    app.sees_row("File access", "allowed", "note.txt")
    app.sees_row("System calls", "blocked", "ptrace")
    app.sees_row("Network", "blocked", "stats.example.test")
    app.sees_row("Processes", "main.py", "running")
    app.wait(lambda: re.search(r"[\d.]+ MiB of", app.text(panel("Memory"))), "a memory sample")
    app.sees("classroom profile")
    assert app.shows("running")

    app.press("Stop")
    app.reaches("done")
    summary = app.text(panel("Summary"))
    for words in ["stopped", "ptrace", "stats.example.test", "1 added", "Landlock", "seccomp", "bubblewrap"]:
        assert words.lower() in summary.lower()
    assert not re.search(r"\bsafe", app.text(), re.IGNORECASE)
    assert [path.name for path in folder.iterdir()] == ["main.py"]

    app.press("ptrace", within="Summary")
    app.sees("tried to make the system call ptrace", "aside")
    app.sees("The sandbox blocked it.", "aside")
    app.sees("What it is", "aside")
    app.sees("EPERM: ", "aside")


def test_routine_events_are_one_click_from_view_with_their_reason(launch, project):
    app = launch(project({"a.txt": "a"}))
    app.run("cat a.txt")
    app.press("Activity")
    app.press("Enlarge File access")
    app.sees_row("File access", "a.txt")
    app.click('//input[@aria-label="Filter File access"]')
    app.type("libc.so")
    app.sees("No row matches the filter.")
    app.click('//section[@aria-label="File access"]//button[contains(., "routine")]')
    app.press("libc.so.6", within="File access")
    app.sees("Routine", "aside")


def test_tracing_everything_shows_counts_by_name_and_each_call(launch, project):
    app = launch(project({"main.py": "import os\nfor _ in range(4321): os.getppid()"}))
    app.expert("Trace every system call")
    app.run("python3 main.py")
    app.press("Activity")
    app.press("getppid", within="System calls")
    # A shell that starts the command may ask once too.
    app.wait(lambda: re.search(r"getppid was called 4,32[12] times", app.text("aside")), "the count")
    app.press("Show each call")
    app.sees_row("System calls", "allowed", "getppid")


def test_a_run_can_be_repeated_and_changed(launch, project):
    app = launch(project({"a.txt": "a"}))
    app.run("echo first-$((1 + 1))")
    app.sees("first-2", TERMINAL)
    app.reaches("done")
    first = app.text("[data-run]")
    app.press("Run again")
    app.wait(lambda: app.text("[data-run]") not in ("", first), "a second run's id")
    app.press("Change and run")
    app.run("echo second")
    app.sees("second", TERMINAL)
    assert "first" not in app.text(TERMINAL)
    app.press("Close")
    app.reaches("start")
