"""What happens before Run."""

import os
import subprocess

from harness.app import BINARY, TERMINAL, panel, xdotool

LOOKS_AROUND = "import os\nprint('sees', *sorted(os.listdir()), 'only')"


def test_a_lone_script_comes_alone_until_its_folder_is_included(launch, project):
    app = launch(project({"look.py": LOOKS_AROUND, "data.txt": ""}) / "look.py")
    app.sees("Nothing has run yet")
    app.one_command()
    assert "look.py" in app.values("#command")[0]
    app.run()
    app.sees("sees look.py only", TERMINAL)
    app.press("Change and run")
    app.press("Include its folder")
    app.sees("Lets it read all of", "[data-switch]:has([aria-checked=true])")
    app.run()
    app.sees("sees data.txt look.py only", TERMINAL)


def test_a_dropped_name_need_not_be_utf8(launch, project):
    app = launch()
    app.drop(project({"a.txt": "found it"}, name=os.fsdecode(b"caf\xe9 au lait")))
    app.sees(r"caf\xe9 au lait", "h1")
    app.run("cat a.txt")
    app.sees("found it", TERMINAL)


def test_a_script_is_opened_through_the_dialog(launch, project):
    script = project({"look.py": LOOKS_AROUND}) / "look.py"
    app = launch()
    app.press("Open an archive or script")
    dialog = xdotool("search", "--sync", "--onlyvisible", "--name", "^Open a file in Belljar$")
    xdotool("windowactivate", "--sync", dialog)
    app.key("ctrl+l")
    app.type(str(script))

    def accepted():
        # The dialog ignores Return until it has checked the name. Ready has nothing focused for a spare one.
        app.key("Return")
        return app.shows("ready")

    app.wait(accepted, "the dialog to accept the path")
    app.sees("look.py", "h1")


def test_a_bad_path_shows_its_cause_and_a_remedy(launch, tmp_path, home):
    app = launch(tmp_path / "absent")
    app.sees("absent", "[role=alert] .message")
    assert app.text("[role=alert] .remedy") and app.shows("start")
    app.drop(home)
    app.sees("home folder", "[role=alert] .message")
    assert app.text("[role=alert] .remedy") and app.shows("start")


def test_a_credential_store_is_refused_like_the_home(launch, home):
    (home / ".ssh").mkdir()
    (home / ".ssh/id_rsa").write_text("canary")
    app = launch(home / ".ssh")
    app.sees("your SSH keys", "[role=alert] .message")
    assert app.shows("start")


def test_a_missing_program_and_a_broken_profile_are_named_before_run(launch, project, home):
    profiles = home / ".config/belljar/profiles"
    profiles.mkdir(parents=True)
    (profiles / "mine.toml").write_text('sumary = "A typo"\n')
    app = launch(project({"a.txt": "a"}))
    app.sees("mine.toml", "[role=alert] .message")
    app.one_command()
    app.sees("Open a shell here")
    app.set_command("no-such-tool --version")
    app.sees("no-such-tool", "[role=alert] .message")
    app.sees("Nothing has run yet")


def test_without_bubblewrap_the_window_says_so_and_runs_nothing(launch, project, tmp_path):
    app = launch(BELLJAR_BWRAP=str(tmp_path / "absent"))
    app.sees("so it will run nothing", panel("This machine"))
    app.drop(project({"a.txt": "a"}))
    app.run(f"touch {tmp_path}/ran")
    app.sees("bubblewrap", ".tray [role=alert]")
    assert app.shows("ready") and not (tmp_path / "ran").exists()


def test_without_a_display_the_command_line_is_suggested():
    result = subprocess.run([BINARY], env={}, capture_output=True, text=True, timeout=45)
    assert result.returncode == 1
    assert "there is no display" in result.stderr and "belljar run" in result.stderr


def test_a_broken_archive_says_so_and_leaves_nothing_to_run(launch, project):
    folder = project({"broken.zip": "PK\x03\x04 and no more"})
    app = launch(folder)
    app.reaches("ready")
    app.drop(folder / "broken.zip")
    app.sees("broken.zip", "[role=alert] .message")
    assert app.text("[role=alert] .remedy") and app.shows("start")
