"""Walks the app through a run and photographs each screen. Started by scripts/screenshots."""

import shutil
import subprocess
import time
from contextlib import closing
from pathlib import Path

from harness.app import SCRATCH, TERMINAL, App, xdotool
from harness.mock import Mock


def photograph(app, name):
    xdotool("mousemove", 1590, 990)
    app.session.post("execute/async", script="requestAnimationFrame(arguments[0])", args=[])
    time.sleep(1)
    subprocess.run(["import", "-window", app.window, "-strip", SCRATCH / "images" / f"{name}.png"], check=True)


mock = Mock(8080)
mock.become_registry(SCRATCH / "home")

for suffix, theme in [("", "Adwaita"), ("-dark", "Adwaita:dark")]:
    with closing(App(home=SCRATCH / "home", GTK_THEME=theme)) as app:
        app.sees("Landlock")
        app.drop(Path("/home/you/Downloads/rainbow-greeting"))
        app.sees("it can really reach")
        app.click('//*[@aria-label="When you install it"]//button')
        app.sees("postinstall", "[aria-current=true]")
        app.session.script("document.querySelector('main .column').scrollTop = 0")
        photograph(app, f"ready{suffix}")
        app.press("Vet")
        app.sees("[y/N]", TERMINAL)
        photograph(app, f"running{suffix}")
        app.type("n\n")
        app.reaches("done")
        app.click('//button[@data-kind="request"]')
        app.sees("Request headers")
        photograph(app, f"verdict{suffix}")
        app.click('//button[@data-kind="file"]')
        photograph(app, f"detail{suffix}")

        app.press("Change and run")
        app.pick("online")
        app.run("sh serve.sh")
        app.answer("palettes.example.test", "Allow for this run")
        app.sees("wants stats.example.test")
        app.sees("Deny", ".prompt button:enabled")
        photograph(app, f"ask{suffix}")
        app.press("Feed it a fake")
        app.wait(lambda: "wants stats" not in app.text(".prompts"), "the question to go")
        app.press("Preview…")
        app.press("Forward port 8000")
        app.sees("Open in browser")
        photograph(app, f"preview{suffix}")
        app.press("Stop")
        app.reaches("done")

        app.press("Continue from here")
        app.reaches("ready")
        app.fill("input", "id", "command", "sh tidy.sh")
        app.press("Run")
        app.reaches("done")
        app.press("Close")
        app.drop(Path("/home/you/Downloads/rainbow-greeting"))
        app.run("sh tidy.sh")
        app.reaches("done")
        app.press("Changes")
        app.row("Changes", "palettes.py")
        app.tick("Project")
        photograph(app, f"changes{suffix}")
        app.press("Apply to the original")
        app.sees("Left out")
        photograph(app, f"keep{suffix}")
        app.press("Compare…")
        app.row("Runs", "Vetting")
        app.press("Swap")
        app.sees("Programs")
        photograph(app, f"compare{suffix}")
        app.press("Back")
        photograph(app, f"history{suffix}")
        app.press("Back")
        app.sees("Recent runs")
        photograph(app, f"start{suffix}")
    shutil.rmtree(SCRATCH / "home/.local/share/belljar/runs")
