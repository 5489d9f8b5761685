"""The tray, notifications, a second launch, closing and quitting."""

import json
import os
import signal
import subprocess
import uuid
from contextlib import closing

import pytest
from gi.repository import GLib
from harness.app import BINARY, TERMINAL, group, panel, windows, xdotool
from harness.appearance import Appearance, theme_of, theme_on_screen
from harness.bus import call, names
from harness.notifications import Notifications
from harness.programs import has_ended, processes
from harness.tray import Tray
from harness.waiting import until

QUESTION = r"Quit Belljar\?"
# Each signal from the test moves it on by one act, so the test decides what the window is doing by then.
# The key's path is an argument, so that the scan finds nothing before it is sent.
ACTS = """
    import signal, sys, urllib.request

    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    print("waiting")
    signal.sigwait([signal.SIGUSR1])
    key = open(sys.argv[1], "rb").read()
    urllib.request.urlopen("http://api.example.test/", key)
    signal.sigwait([signal.SIGUSR1])
    print("line\\n" * 100_000, "end")
"""


def start(launch, project, profile="inspect", name="project"):
    marker = uuid.uuid4().hex[:12]
    app = launch(project({"main.py": ACTS}, name=name))
    app.pick(profile)
    app.run(f"python3 main.py ~/.ssh/id_ed25519 {marker}")
    app.sees("waiting", TERMINAL)
    assert processes(marker)
    return app, marker


def move_on(marker):
    subprocess.run(["kill", "-USR1", *processes(marker)], check=True)


def close_to_tray(app):
    app.key("alt+F4")
    until(lambda: not windows("Belljar", listed=True), "the window to go")


def answer(letter):
    (dialog,) = until(lambda: windows(QUESTION), "the question about quitting")
    xdotool("windowactivate", "--sync", dialog)
    xdotool("key", f"alt+{letter}")
    until(lambda: not windows(QUESTION), "the question to go")


def again(home, *paths, **options):
    environment = {**os.environ, "HOME": str(home)}
    return subprocess.run([BINARY, *paths], env=environment, timeout=45, **options).returncode


def test_a_run_goes_on_in_the_tray_and_notifications_tell_of_it(launch, project):
    app, marker = start(launch, project, "online", name="<b>_a&b\n")
    with closing(Tray()) as tray, closing(Notifications()) as notes:
        tray.lists("‹b›__a＆b∖n: running")
        running = tray.get("IconPixmap")
        assert tray.get("Status") == "Active"
        close_to_tray(app)

        move_on(marker)
        tray.lists("‹b›__a＆b∖n: waits for your answer")
        number, body = notes.tells("A run waits for your answer")
        assert body.startswith("‹b›_a＆b∖n: ") and "api.example.test" in body.replace("\u2060", "")
        app.wait(lambda: tray.get("Status") == "NeedsAttention", "the tray to call")
        calling = tray.get("IconPixmap")
        notes.click(number)
        until(lambda: windows("Belljar"), "the window to come back")
        xdotool("windowactivate", "--sync", app.window)
        until(lambda: not notes.shown, "the notification to be withdrawn")
        app.answer("api.example.test", "Feed it a fake")
        tray.lists("‹b›__a＆b∖n: running, with a dangerous finding")
        assert "A dangerous finding" not in notes.titles, "The user was looking."

        app.press("New run")
        close_to_tray(app)
        move_on(marker)
        notes.tells("A run has ended: dangerous")
        tray.choose("‹b›__a＆b∖n: dangerous")
        assert app.verdict() == "Dangerous"
        app.sees("end", TERMINAL)
        xdotool("windowactivate", "--sync", app.window)
        until(lambda: tray.get("Status") == "Active", "the call for attention to end")
        assert tray.get("IconPixmap") not in (running, calling) and running != calling


def test_a_finding_is_told_and_the_window_is_listed_again_when_the_tray_goes(launch, project):
    app, marker = start(launch, project)
    with closing(Tray()) as tray, closing(Notifications()) as notes:
        close_to_tray(app)
        move_on(marker)
        assert "SSH key" in notes.tells("A dangerous finding")[1]
        assert len(notes.shown) == 1
        tray.close()
        until(lambda: windows("Belljar", listed=True), "the window to be listed")
    xdotool("windowactivate", "--sync", app.window)
    assert app.shows("running") and processes(marker)


def test_the_tray_stops_all_opens_the_window_and_quits_when_idle(launch, project):
    app, first = start(launch, project)
    app.press("New run")
    app.drop(project({"main.py": ACTS}, name="other"))
    app.run(f"python3 main.py {(second := uuid.uuid4().hex[:12])}")
    app.sees("waiting", TERMINAL)
    with closing(Tray()) as tray:
        tray.lists("other: running")
        assert list(tray.entries()) == ["Open", "project: running", "other: running", "Stop all", "Quit"]
        close_to_tray(app)
        tray.choose("Stop all")
        until(lambda: not processes(first) + processes(second), "both programs to end")
        # The menu's entries are numbered afresh whenever a run leaves it.
        tray.lists("Nothing is running")
        tray.choose("Open")
        until(lambda: windows("Belljar"), "the window to come back")
        app.sees("Stopped by you", group("How it ended"))
        assert {label.split(":")[0] for label in tray.entries()} >= {"Recent runs", "project", "other"}
        tray.choose("Quit")
    until(lambda: has_ended(app.pid), "the app to end")


def test_quitting_with_a_live_run_asks_first(launch, project, home):
    app, marker = start(launch, project)
    app.press("Quit")
    answer("c")
    assert processes(marker) and app.shows("running")
    with closing(Tray()) as tray:
        tray.choose("Quit")
        answer("s")
    until(lambda: has_ended(app.pid) and not processes(marker), "the app and the program to end")
    app = launch()
    app.press("project", within="Recent runs")
    app.sees("Stopped by you", group("How it ended"))


def test_quitting_with_an_unsaved_profile_asks_first_and_leads_back_to_it(launch, home):
    app = launch()
    app.press("Profiles")
    app.press("Duplicate to edit")
    app.fill("input", "name", "Name", "course")
    app.press("New run")
    app.press("Quit")
    answer("k")
    app.reaches("profiles")
    app.sees("course", "main .head h2")

    xdotool("windowactivate", "--sync", app.window)
    app.key("ctrl+s")
    app.sees("Saved.")
    app.fill("input", "name", "New real host", "typed.example.test")
    app.fill("input", "name", "Memory", "lots")
    app.wait(lambda: app.count("input[name=Memory][aria-invalid=true]"), "the value to be refused")
    app.press("New run")
    app.press("Profiles (not saved)")
    app.wait(lambda: app.values("input[name=Memory][aria-invalid=true]") == ["lots"], "the typed text to be kept")
    app.key("alt+F4")
    answer("c")
    assert app.values('input[name="New real host"]') == ["typed.example.test"]
    with closing(Tray()) as tray:
        tray.choose("Quit")
        answer("d")
    until(lambda: has_ended(app.pid), "the app to end")
    assert "typed" not in (home / ".config/belljar/profiles/course.toml").read_text()


def both_are(theme, app, dialog):
    app.wait(lambda: [theme_of(app), theme_on_screen(dialog)] == [theme] * 2, f"a {theme} page and dialog")


def test_the_dialogs_have_the_pages_theme(launch):
    # A GTK theme that is not installed leaves the dialogs light, though its name makes the page dark.
    with closing(Appearance("dark")) as desktop:
        app = launch(GTK_THEME="Absent-dark")
        app.press("Profiles")
        app.press("Duplicate to edit")
        app.sees("not saved yet")
        app.press("Settings")
        app.press("Quit")
        (question,) = until(lambda: windows(QUESTION), "the question about quitting")
        both_are("dark", app, question)
        app.invoke("set_window_setting", setting={"theme": "light"})
        both_are("light", app, question)
        app.invoke("set_window_setting", setting={"theme": "desktop"})
        both_are("dark", app, question)
        answer("d")
        until(lambda: has_ended(app.pid), "the app to end")

        app = launch()
        app.press("Open a folder")
        (picker,) = until(lambda: windows("Open a folder in Belljar"), "the file dialog")
        both_are("dark", app, picker)
        desktop.switch("light", app)
        both_are("light", app, picker)
        app.invoke("set_window_setting", setting={"theme": "dark"})
        both_are("dark", app, picker)


def test_without_a_tray_closing_hides_nothing(launch, project, home):
    app, marker = start(launch, project)
    with closing(Tray()) as tray:
        # A watcher can be there with no panel behind it.
        tray.hosted = False
        app.key("alt+F4")
        answer("m")
    until(lambda: not windows("Belljar"), "the window to be minimised")
    assert windows("Belljar", listed=True) and processes(marker)
    assert again(home) == 0
    until(lambda: windows("Belljar"), "a second launch to bring the window back")
    xdotool("windowactivate", "--sync", app.window)
    app.press("Stop")
    app.reaches("done")

    xdotool("windowsize", "--sync", app.window, 1010, 710)
    app.wait(lambda: app.session.script("return innerWidth") == 1010, "the new size")
    app.key("alt+F4")
    until(lambda: has_ended(app.pid), "the app to end")
    assert launch().session.script("return [innerWidth, innerHeight]") == [1010, 710]


def test_a_page_that_dies_stops_its_runs_and_comes_back(launch, project):
    app, marker = start(launch, project)
    page = lambda: subprocess.run(["pgrep", "-P", app.pid, "WebKitWebProc"], capture_output=True, text=True).stdout
    dead = page()
    os.kill(int(dead), signal.SIGKILL)
    until(lambda: not processes(marker), "the program to end")
    until(lambda: page() not in ("", dead), "a new page")
    with closing(Tray()) as tray:
        tray.lists("Nothing is running", "Recent runs")


def test_a_remembered_window_that_fits_no_screen_is_made_to(launch, home):
    frame = {"x": 2**31 - 1, "y": -(2**31), "width": 50_000, "height": -5}
    (home / ".local/share/belljar").mkdir(parents=True)
    (home / ".local/share/belljar/window.json").write_text(json.dumps({"frame": frame}))
    width, height = launch().session.script("return [innerWidth, innerHeight]")
    assert 900 <= width <= 1600 and 600 <= height <= 1000


def test_a_second_launch_hands_its_path_to_the_first_and_runs_nothing(launch, project, home, tmp_path):
    app = launch()
    folder = project({"a.sh": f"touch {tmp_path}/ran"}, name=os.fsdecode(b"caf\xe9"))
    assert again(home, folder.name, cwd=tmp_path) == 0
    app.reaches("ready")
    app.sees(r"caf\xe9", "h1")
    assert windows("Belljar") == [app.window]

    (name,) = [name for name in names() if name.startswith("app.belljar.")]
    offer = lambda *paths: call(name, "/app/belljar/Belljar", "app.belljar.Belljar", "Open", "(aays)", paths, "")
    for wrong in [b"--help", b"relative", b"/a\0b", b"/" * 5000]:
        with pytest.raises(GLib.Error, match="full paths"):
            offer(wrong)
    offer(*[bytes(folder / "a.sh")] * 100)
    app.sees("77 items were not opened", "[role=alert]")
    app.wait(lambda: app.count(f"{panel('Open now')} li") == 24, "24 open items")
    app.reaches("ready")
    assert not (tmp_path / "ran").exists()
    app.has_run_nothing(home)
