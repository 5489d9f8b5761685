"""Other people's code gives the same results in the window as outside it."""

import os
import re
import shutil
import subprocess

import pytest
from harness.app import SCRATCH, TERMINAL, panel

REAL = SCRATCH / "real-code"

# The command, and the part of its output that states the result.
CASES = {
    "six": ("python3 -m pytest -q", r"(?:\d+ failed, )?\d+ passed(?:, \d+ skipped)?"),
    "npm": ("npm test", r"# pass +\d+"),
    "crate": ("cargo build --offline", r"Finished `dev` profile"),
}


@pytest.mark.parametrize("name", CASES)
def test_real_code_gives_the_same_result_as_outside(launch, tmp_path, name):
    line, result = CASES[name]
    home = REAL / "home"
    control = shutil.copytree(REAL / name, tmp_path / name, symlinks=True)
    path = [home / ".cargo/bin", *home.glob(".nvm/versions/node/*/bin"), os.environ["PATH"]]
    environment = {"HOME": home, "PATH": ":".join(map(str, path)), "LANG": "C.UTF-8"}
    outside = subprocess.run(line, shell=True, cwd=control, env=environment, capture_output=True, text=True)
    expected = re.findall(result, outside.stdout + outside.stderr)
    assert outside.returncode == 0 and expected, outside

    app = launch(REAL / name, home=home)
    app.run(line)
    app.reaches("done", seconds=150)
    app.sees(" ".join(expected[-1].split()), TERMINAL)
    app.sees("finished in", panel("Summary"))
    assert "could not be recorded" not in app.text(panel("Summary"))
    app.press("Activity")
    app.sees("No refused call seen", panel("System calls"))
