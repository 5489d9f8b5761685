"""Walks the app through a run and photographs each screen. Started by scripts/screenshots."""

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
        photograph(app, f"start{suffix}")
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
        app.press("Allow for this run", within="Question about palettes.example.test")
        app.sees("wants stats.example.test")
        app.sees("Deny", ".prompt button:enabled")
        photograph(app, f"ask{suffix}")
        app.press("Feed it a fake")
        app.press("Preview…")
        app.press("Forward port 8000")
        app.sees("Open in browser")
        photograph(app, f"preview{suffix}")
