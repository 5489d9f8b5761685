"""The keyboard and the controls, during a run."""

import uuid

import pytest
from harness.app import TERMINAL, group, panel, xdotool
from harness.programs import processes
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
