"""The profile editor, and profiles made from runs."""

import pytest
from harness.app import TERMINAL, group, panel

MEANING = panel("What the code gets")
MINE = '# For the course\nextends = "classroom"\n\n[limits]\nmemory = "300M"  # enough for Java\n'


@pytest.fixture
def profiles(home):
    folder = home / ".config/belljar/profiles"
    folder.mkdir(parents=True)
    return folder


def editor(launch, project):
    app = launch(project({"a.txt": "a"}))
    app.one_command()
    app.press("Edit profiles…")
    app.sees("A fake internet", MEANING)
    return app


def fill(app, field, text):
    app.fill("input", "name", field, text)


def open_profile(app, name):
    app.click(f'//nav[@aria-label="All profiles"]//button[normalize-space()="{name}"]')
    app.sees(name, "main .head h2")


def test_a_duplicate_is_edited_with_its_comments_warned_of_and_used(launch, project, profiles, tmp_path):
    data = tmp_path / "marks.csv"
    data.write_text("shared-row\n")
    app = editor(launch, project)
    open_profile(app, "classroom")
    assert not app.count("main input:enabled")
    app.press("Duplicate to edit")
    fill(app, "Name", "course")
    fill(app, "Memory", "lots")
    app.sees("lots is not a size", "main .fault")
    app.key("ctrl+s")
    app.sees("Correct it first.", "main .note")
    assert not list(profiles.iterdir())
    fill(app, "Memory", "1G")
    app.sees("1 GiB of memory", MEANING)

    fill(app, "New real host", "*")
    app.key("Return")
    app.sees("hosts that anyone can own", f"{MEANING} .note")
    app.press("Remove *")
    app.sees("No network", MEANING)
    assert not app.count(f"{MEANING} .note")
    app.press("Share a file…")
    app.answer_dialog("Share a file with the code", data, lambda: "marks.csv" in app.text(MEANING))

    app.press("Back")
    app.press("Keep editing")
    app.press("Save")
    app.press("Use this profile")
    assert 'memory = "1G"   # Node and Java still start' in (profiles / "course.toml").read_text()
    app.sees("marks.csv", group("Under this profile"))
    app.run(f"cat {data}")
    app.sees("shared-row", TERMINAL)


def test_a_change_on_disk_is_not_overwritten_unasked_and_typing_shares_nothing(launch, project, profiles, home):
    file = profiles / "mine.toml"
    file.write_text(MINE)
    app = editor(launch, project)
    open_profile(app, "mine")
    fill(app, "Memory", "1G")
    file.write_text(MINE + "# theirs\n")
    app.press("Save")
    app.sees("was changed since you opened it", "main .note")
    assert file.read_text() == MINE + "# theirs\n"
    app.press("Overwrite it with mine")
    app.sees("Saved.", "main")
    assert file.read_text() == MINE.replace("300M", "1G")

    app.press("TOML")
    app.fill("textarea", "aria-label", "The profile as TOML", "share = ['/etc/hostname']")
    app.sees("can't be typed in here", MEANING)
    assert "can't be typed in here" in app.invoke("save_profile", overwrite=True)["message"]
    app.press("Revert")
    app.sees("1 GiB of memory", MEANING)
    app.press("Delete this profile")
    app.press("Delete the profile")
    app.sees("Deleted mine.", "main")
    assert not file.exists()


def test_a_profile_in_the_project_counts_only_once_it_is_imported(launch, project, profiles, tmp_path):
    theirs = "\ufeff# Theirs\r\n[network]\r\nallow = ['localhost:5432']\r\n"
    folder = project({"belljar.toml": theirs, ".belljar/inspect.toml": theirs, "profiles/inspect.toml": theirs})
    app = launch(folder)
    app.one_command()
    app.sees("Nothing leaves this machine", group("Under this profile"))
    assert app.count("[data-profile]") == 5
    asked = {"subject": {"id": 0, "include_folder": False}, "allowances": []}
    assert "no profile named" in app.invoke("outlook", **asked, profile=str(folder / "belljar.toml"))["message"]

    app.press("Edit profiles…")
    app.press("Import…")
    app.answer_dialog("Import a profile", folder / "belljar.toml", lambda: "localhost" in app.text(MEANING))
    app.sees("on this machine or your own network", f"{MEANING} .note")
    assert not list(profiles.iterdir())
    app.press("Save")
    app.sees("Saved.", "main")
    app.click('//main//button[normalize-space()="Export…"]')
    exported = tmp_path / "out.toml"
    app.answer_dialog("Export the profile", exported, exported.exists)
    assert exported.read_text() == "# Theirs\n[network]\nallow = ['localhost:5432']\n"
    app.press("Back")
    app.pick("belljar")
    app.sees("localhost:5432", panel("Real hosts"))
