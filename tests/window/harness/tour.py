"""A walk through every screen, for the accessibility check and the screenshots."""

import shutil
from pathlib import Path

from .app import SCRATCH, TERMINAL, panel


def make_project(parent):
    """The thief example, with scripts that ask for hosts, serve a page and change files."""
    folder = parent / "rainbow-greeting"
    for part in [SCRATCH / "examples/thief", Path(__file__).parent.with_name("tour-project")]:
        shutil.copytree(part, folder, dirs_exist_ok=True)
    return folder


def tour(app, folder):
    """Yields the name of each screen while it is on show. The app starts with no runs, and a mock registry."""
    for part in [before_any_run, vetting, questions, changes, stored_runs, student]:
        yield from part(app, folder)


def before_any_run(app, folder):
    app.sees("The sandbox works", panel("This machine"))
    yield "welcome"
    app.press("Paste a snippet")
    app.reaches("snippet")
    yield "snippet"
    app.press("History")
    app.sees("No run", "main")
    yield "history-empty"
    app.press("Settings")
    app.sees("Double-click")
    yield "settings"
    app.key("F1")
    app.sees("Open the code")
    yield "help"
    app.key("Escape")


def vetting(app, folder):
    app.drop(folder)
    app.sees("it can really reach")
    app.sees("id_ed25519", panel("Source"))
    yield "ready"
    app.press("Vet")
    app.sees("[y/N]", TERMINAL, seconds=120)
    yield "running"
    app.type("n\n")
    app.reaches("done")
    app.click('//button[@data-kind="request"]')
    app.sees("Request headers")
    yield "verdict"
    app.click('//button[@data-kind="file"]')
    app.sees("What it is")
    yield "detail"
    app.press("colour-utils/setup.js:11", within="Summary")
    app.sees("request", "main [aria-current=true]")
    yield "source"
    app.press("Back")
    app.press("Resources")
    yield "resources"
    app.press("Capabilities")
    app.press("The project", within="Capabilities")
    app.sees("Use the network", panel("Capabilities"))
    yield "code"
    app.press("Timeline")
    app.row("Process tree", "setup.js")
    app.sees_row("Events", "id_ed25519")
    yield "timeline"
    app.press("Clear the selection")
    app.more("Make a profile…")
    app.sees("named in a finding")
    yield "proposal"
    app.press("TOML")
    yield "profile-text"
    app.press("Discard")
    app.press("Duplicate to edit")
    app.fill("input", "name", "New real host", "localhost:5432")
    app.key("Return")
    app.sees("your own network")
    yield "profile"
    app.press("Back")
    app.press("Discard them")


def questions(app, folder):
    app.press("Change and run")
    app.pick("online")
    app.set_command("sh serve.sh")
    app.sees("You are asked about every host.")
    yield "command"
    app.press("Run")
    app.answer("palettes.example.test", "Allow for this run")
    app.sees("wants stats.example.test")
    app.sees("Deny", ".prompt button:enabled")
    yield "ask"
    # Left alone for a minute, it has been denied.
    if app.count(panel("Question about stats.example.test")):
        app.answer("stats.example.test", "Feed it a fake")
    app.press("Preview…")
    app.press("Forward port 8000")
    app.sees("Open in browser")
    yield "preview"
    app.press("Stop")
    app.more("Continue from here")
    app.sees("Going on from")
    yield "onward"
    app.fill("input", "id", "command", "sh tidy.sh")
    app.press("Run")
    app.reaches("done")
    app.press("Close")


def changes(app, folder):
    app.press("rainbow-greeting", within="Open now")
    app.press("Change and run")
    app.pick("inspect")
    app.run("sh tidy.sh")
    app.reaches("done")
    app.row("File changes", "palettes.py")
    app.sees("90_000", panel("File changes"))
    yield "diff"
    app.press("Changes")
    app.row("Changes", "palettes.py")
    app.tick("Project")
    yield "changes"
    app.press("Apply to the original")
    app.sees("Left out")
    yield "keep"


def stored_runs(app, folder):
    app.more("Compare…")
    app.row("Runs", "Vetting")
    app.press("Swap")
    app.sees("Programs")
    yield "compare"
    app.press("Back")
    app.sees_row("Runs", "Vetting")
    yield "history"
    app.press("New run")
    app.reaches("start")
    yield "start"


def student(app, folder):
    script = folder.with_name("marks.py")
    shutil.copy(Path(__file__).parent.with_name("tour-script.py"), script)
    app.drop(script)
    app.press("Edit a copy")
    app.pick("classroom")
    app.sees("Found by reading")
    yield "editor"
    app.press("Run")
    app.sees("Your program stopped with a TypeError", "[data-verdict]")
    yield "script"
    app.press("Enlarge Summary")
    app.sees("Cleo", panel("Summary"))
    app.wait(lambda: app.count(f"{panel('Summary')} canvas"), "the picture")
    yield "made"
    app.press("Changes")
    app.sees("Save to a folder…", panel("Keep"))
    assert "Apply to the original" not in app.text(panel("Keep")), "A copy's run has no original to change."
