"""Walks the app through a run and photographs each screen. Started by scripts/screenshots."""

import subprocess
import time
from contextlib import closing

from harness.app import SCRATCH, TERMINAL, App, xdotool


def photograph(app, name):
    xdotool("mousemove", 1590, 990)
    app.session.post("execute/async", script="requestAnimationFrame(arguments[0])", args=[])
    time.sleep(1)
    subprocess.run(["import", "-window", app.window, "-strip", SCRATCH / "images" / f"{name}.png"], check=True)


for suffix, theme in [("", "Adwaita"), ("-dark", "Adwaita:dark")]:
    with closing(App(home=SCRATCH / "home", GTK_THEME=theme)) as app:
        app.sees("Landlock")
        photograph(app, f"start{suffix}")
        app.drop(SCRATCH / "colour-utils")
        app.reaches("ready")
        app.set_command("sh install.sh")
        photograph(app, f"ready{suffix}")
        app.run()
        app.sees("[y/N]", TERMINAL)
        photograph(app, f"running{suffix}")
        app.type("n\n")
        app.reaches("done")
        photograph(app, f"done{suffix}")
        app.press("ptrace", within="Summary")
        photograph(app, f"detail{suffix}")
