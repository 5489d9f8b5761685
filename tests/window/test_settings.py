"""The settings, the choices that are remembered, the help, and the first screen's words."""

import shutil
from contextlib import closing

import pytest
from harness.app import TERMINAL, panel, xdotool
from harness.appearance import Appearance, theme_of
from harness.audit import faults
from harness.keyboard import Keyboard
from harness.programs import has_ended
from harness.waiting import until

NOTE = "[data-remembered]"
MINE = '# Mine\n[history]\nruns = 50\n\n[window]\ntheme = "dusk"  # late\ndefault_profile = "gone"\n'
BOX = "const { x, y, width } = document.querySelector(arguments[0]).getBoundingClientRect();"


@pytest.fixture
def settings_file(home):
    (home / ".config/belljar").mkdir(parents=True)
    return home / ".config/belljar/settings.toml"


def quit_app(app):
    app.key("alt+F4")
    until(lambda: has_ended(app.pid), "the app to end")
    app.close()


def has_zoom(app, factor):
    def zoom():
        width = int(xdotool("getwindowgeometry", app.window).split()[-1].split("x")[0])
        return width / app.session.script("return innerWidth")

    app.wait(lambda: zoom() == pytest.approx(factor, abs=0.01), f"a zoom of {factor}")


def starts_with(app, name):
    """Shows an open item, and returns the profile of its command, or None if it starts on a vetting."""
    app.press(name, within="Open now")
    app.wait(lambda: app.shows("ready") and app.text("h1") == name, f"Ready for {name}")
    return chosen_profile(app) if app.count("#command") else None


def chosen_profile(app):
    return app.session.script("return document.querySelector('[data-profile]:has(:checked)').dataset.profile")


def run_under(app, name, profile):
    starts_with(app, name)
    app.pick(profile)
    app.run("true")
    app.reaches("done")


def test_theme_and_text_size_are_kept_in_a_file_that_is_also_edited_by_hand(launch, settings_file):
    settings_file.write_text(MINE)
    with closing(Appearance("light")) as desktop:
        app = launch()
        app.sees("theme is wrong", "[role=alert]")
        app.press("Settings")
        app.sees("Your default profile, gone, does not exist", panel("New runs"))
        assert theme_of(app) == "light"
        app.choose("Theme", "Dark")
        app.wait(lambda: theme_of(app) == "dark" and "dusk" not in app.text(), "the dark theme")
        assert not faults(app)
        app.key("ctrl+plus", "ctrl+equal", "ctrl+plus", "ctrl+plus")
        has_zoom(app, 1.5)
        app.key("ctrl+minus")
        larger = MINE.replace("dusk", "dark") + 'text_size = "larger"\n'
        has_zoom(app, 1.25)
        assert settings_file.read_text() == larger
        quit_app(app)

        app = launch()
        assert theme_of(app) == "dark"
        has_zoom(app, 1.25)
        desktop.switch("dark", app)
        desktop.announce("light")
        app.key("ctrl+0")
        has_zoom(app, 1)
        assert theme_of(app) == "dark"
        app.press("Settings")
        app.choose("Theme", "As the desktop")
        app.wait(lambda: theme_of(app) == "light", "the desktop's theme")

    settings_file.write_text("[history]\n[window\n")
    app.choose("Theme", "Dark")
    app.sees("on line 2", "[role=alert]")
    assert app.values('[aria-label="Theme"]') == ["desktop"] and settings_file.read_text() == "[history]\n[window\n"


def test_choices_are_remembered_but_give_new_code_no_access(launch, project):
    scripts = project({"first.sh": "true", "second.sh": "true"}, name="scripts")
    known, replaced = (project({"a.txt": "a"}, name=name) for name in ["known", "replaced"])
    app = launch(scripts / "first.sh", known, replaced)
    assert starts_with(app, "first.sh") is None
    run_under(app, "first.sh", "classroom")
    run_under(app, "known", "online")
    run_under(app, "replaced", "online")
    quit_app(app)
    shutil.rmtree(replaced)
    project({"a.txt": "a"}, name="replaced")

    app = launch(scripts / "second.sh", known, replaced, scripts)
    assert starts_with(app, "second.sh") == "classroom"
    app.sees("Remembered from your last script. Not a vetting.", NOTE)
    assert not faults(app)
    assert starts_with(app, "known") == "online"
    app.sees("Remembered from its last run.", NOTE)
    assert starts_with(app, "replaced") is None
    app.one_command()
    assert chosen_profile(app) == "inspect" and not app.count(NOTE)

    app.press("Settings")
    app.choose("Default profile", "online")
    app.sees("Every command will start with this access", panel("New runs"))
    assert starts_with(app, "scripts") is None
    assert "online" not in app.values(f"{panel('Plan')} select")
    app.one_command()
    assert chosen_profile(app) == "online"
    app.sees("Your default profile is online.", NOTE)


def test_the_first_screen_is_plain_and_f1_helps_from_anywhere(launch, project):
    app = launch(project({"a.txt": "a"}), BELLJAR_PRETEND="landlock=2")
    app.press("New run")
    app.sees("second barrier is weaker", panel("This machine"))
    assert "internet" not in app.text(panel("This machine")).lower()
    app.click('//section[@aria-label="This machine"]//summary')
    app.sees("Keeps the code off the internet", panel("This machine"))
    app.press("Help")
    for topic, words in [("Basics", "Opening runs nothing"), ("What words mean", "decoy"), ("Keys", "F6")]:
        app.press(topic)
        app.sees(words, "#help")
        assert not faults(app)
    keyboard = Keyboard(app)
    keyboard.press("Escape")
    assert not app.count("#help") and keyboard.focused()["name"] == "Help"

    app.press("project", within="Open now")
    app.run("echo ready; cat -v")
    app.sees("ready", TERMINAL)
    keyboard.press("F1")
    assert app.count("#help:focus-within")
    keyboard.press("F1")
    app.type("typed\n")
    app.sees("ready typed typed", TERMINAL)
    keyboard.press("F1")
    app.press("Stop")
    app.reaches("done")
    assert app.count("#help")


def test_only_a_switch_and_its_label_toggle_it(launch, project):
    app = launch(project({"a.sh": "true"}) / "a.sh")
    app.sees("Lets it read all of")

    def click(selector, across):
        """Returns whether the click, which is made with the real pointer, reached the switch."""
        app.session.script("window.hit = null; onclick = (e) => (hit = !!e.target.closest('[role=switch]'))")
        x, y = app.session.script(f"{BOX} return [x + width * arguments[1], y + 9]", selector, across)
        xdotool("mousemove", "--window", app.window, int(x), int(y), "click", 1)
        app.wait(lambda: app.session.script("return hit") is not None, "the click")
        return app.session.script("return hit")

    assert not click("[data-switch]", 0.95) and not click("[data-switch] p", 0.1)
    assert "Include its folder" in app.text("[role=switch][aria-checked=false]")
    assert click("[data-switch] strong", 0.5)
    app.sees("Include its folder", "[role=switch][aria-checked=true]")
