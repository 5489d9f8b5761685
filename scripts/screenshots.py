"""Photographs the screens of the tests' tour, in both themes. Started by scripts/screenshots."""

import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from harness.app import SCRATCH, App, xdotool
from harness.appearance import Appearance
from harness.mock import Mock
from harness.tour import make_project, tour


def photograph(app: App, name: str) -> None:
    xdotool("mousemove", 9999, 9999)
    app.settle()
    # Scroll bars fade.
    time.sleep(1)
    subprocess.run(["import", "-window", app.window, "-strip", SCRATCH / "images" / f"{name}.png"], check=True)


width, height = map(int, sys.argv[1].split("x"))
wanted = sys.argv[2:]
Mock(8080).become_registry(SCRATCH / "home")
appearance = Appearance()
with closing(App(home=SCRATCH / "home")) as app:
    for screen in tour(app, make_project(Path("/home/you/Downloads"))):
        for name, theme in [(f"{screen}-dark", "dark"), (screen, "light")]:
            if name in wanted or not wanted:
                appearance.switch(theme, app)
                app.resize(width, height)
                photograph(app, name)
                app.resize(1280, 820)
