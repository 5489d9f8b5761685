"""The keyboard, the controls and the tray, during a run."""

import subprocess
import uuid
from contextlib import closing

import pytest
from harness.app import TERMINAL, group, panel, xdotool
from harness.tray import Tray
from harness.waiting import until

PROMPT = """
    import os, signal

    signal.signal(signal.SIGWINCH, lambda *_: os.get_terminal_size().columns < wide and print("narrower"))
    wide = os.get_terminal_size().columns
    name = input("Name? ")
    try:
        print(f"\\033[31mHello, {name.upper()}\\033[0m")
        while True:
            signal.pause()
    except KeyboardInterrupt:
        print("interrupted")
"""


def processes(marker, field="pid"):
    """Asks the host about the Python programs that have `marker` as their argument."""
    listing = subprocess.run(["ps", "-ww", "-eo", f"{field}=,args="], capture_output=True, text=True, check=True)
    rows = [line.split() for line in listing.stdout.splitlines()]
    return [row[0] for row in rows if row[1].endswith("python3") and row[-1] == marker]


@pytest.fixture
def waiting(launch, project):
    """The app, running a program that waits for ever, and a word by which to find that program."""
    marker = uuid.uuid4().hex[:12]
    app = launch(project({"main.py": "print('waiting')\nwhile True: print(input().upper())"}))
    app.run(f"python3 main.py {marker}")
    app.sees("waiting", TERMINAL)
    assert processes(marker)
    return app, marker


def test_the_terminal_has_prompts_colours_resizing_and_ctrl_c(launch, project):
    app = launch(project({"main.py": PROMPT}))
    app.run("python3 main.py")
    app.sees("Name?", TERMINAL)
    app.type("ada lovelace\n")
    app.sees("Hello, ADA LOVELACE", f"{TERMINAL} .xterm-fg-1")
    xdotool("windowsize", app.window, 1000, 700)
    app.sees("narrower", TERMINAL)
    app.key("ctrl+c")
    app.sees("interrupted", TERMINAL)
    app.reaches("done")


def test_a_run_is_paused_given_more_time_and_resumed(waiting):
    app, marker = waiting

    def limit():
        parts = app.text("[role=timer]").split("of ")[1].split(":")
        return sum(int(part) * 60**place for place, part in enumerate(reversed(parts)))

    app.press("Pause")
    app.reaches("paused")
    until(lambda: processes(marker, "state") == ["T"], "the program to be stopped")
    before = limit()
    app.press("Add 5 min")
    app.wait(lambda: limit() == before + 300, "five more minutes")
    app.press("Resume")
    app.reaches("running")
    app.click('//*[contains(@class, "xterm-screen")]')
    app.type("awake\n")
    app.sees("AWAKE", TERMINAL)


def test_a_drop_does_not_replace_a_live_run(waiting, project):
    app, marker = waiting
    app.drop(project({"a.txt": "a"}, name="other"))
    app.sees("That was not opened, because a run is going on.")
    assert app.shows("running") and processes(marker)


FLOODS = {
    "output": "import time\nwhile True: print('flood ' * 600); time.sleep(0.001)",
    "files": "import itertools\nprint('flood')\nfor n in itertools.count(): open(f'{n % 30000}', 'w')",
    "calls": "import os\nprint('flood')\nwhile True: os.getppid()",
}


@pytest.mark.parametrize("kind", FLOODS)
def test_a_flood_leaves_stop_working_and_says_what_is_no_longer_held(launch, project, kind):
    app = launch(project({"main.py": FLOODS[kind]}))
    if kind == "calls":
        app.press("Trace every system call")
    app.run("python3 main.py")
    app.sees("flood", TERMINAL)
    if kind == "calls":
        app.press("by name")
    app.sees("held here", panel({"output": "Terminal", "files": "File access", "calls": "System calls"}[kind]), 90)
    app.press("Stop")
    app.sees("Stopped by you", group("How it ended"))


def test_output_is_read_while_the_window_is_minimised(launch, project):
    marker = uuid.uuid4().hex[:12]
    app = launch(project({"main.py": "import time\ninput('go? ')\ntime.sleep(1)\nprint('line\\n' * 400_000, 'end')"}))
    app.run(f"python3 main.py {marker}")
    app.sees("go?", TERMINAL)
    app.key("Return")
    xdotool("windowminimize", "--sync", app.window)
    until(lambda: not processes(marker), "the program to finish printing")
    xdotool("windowactivate", "--sync", app.window)
    app.sees("end", TERMINAL)


def test_the_tray_opens_the_window_and_stops_all(waiting):
    app, marker = waiting
    with closing(Tray()) as tray:
        assert list(tray.entries()) == ["Open", "Stop all", "Quit"]
        xdotool("windowminimize", "--sync", app.window)
        tray.choose("Stop all")
        until(lambda: not processes(marker), "the program to end")
        tray.choose("Open")
        assert xdotool("search", "--sync", "--onlyvisible", "--name", "^Belljar$") == app.window
    app.sees("Stopped by you", group("How it ended"))


@pytest.mark.parametrize("how", ["tray", "window"])
def test_quitting_ends_the_app_and_its_run(waiting, how):
    app, marker = waiting
    pid = xdotool("getwindowpid", app.window)
    if how == "tray":
        with closing(Tray()) as tray:
            tray.choose("Quit")
    else:
        app.key("alt+F4")
    state = ["ps", "-o", "state=", "-p", pid]
    until(lambda: subprocess.run(state, capture_output=True).stdout.strip() in (b"", b"Z"), "the app to end")
    until(lambda: not processes(marker), "the program to end")


def test_the_keyboard_leaves_the_terminal_and_moves_in_a_list(waiting):
    app, _ = waiting
    app.key("F6")
    app.sees("Add 5 min", "button:focus")
    app.press("main.py", within="File access")
    app.sees("tried to read /project/main.py", "aside")
    app.click('//input[@aria-label="Filter File access"]')
    app.key("Tab", "End")
    app.wait(lambda: app.count("[role=option][aria-selected=true]:last-child"), "the last row to be chosen")
    app.key("Escape")
    app.wait(lambda: not app.count("aside"), "the detail to close")


def test_text_is_copied_from_the_terminal_and_pasted_into_it(waiting):
    app, _ = waiting
    first_word = "const { x, y } = document.querySelector(arguments[0]).getBoundingClientRect(); return [x + 20, y + 8]"
    x, y = map(round, app.session.script(first_word, TERMINAL))
    xdotool("mousemove", "--window", app.window, x, y, "click", "--repeat", 2, "--delay", 30, 1)
    app.wait(lambda: app.count(".xterm-selection div"), "a word to be selected")
    app.key("ctrl+shift+c", "ctrl+shift+v")
    app.sees("waiting waiting", TERMINAL)


def test_a_reloaded_page_leaves_no_run_going_unseen(waiting):
    app, marker = waiting
    app.session.post("refresh")
    until(lambda: not processes(marker), "the program to end")
