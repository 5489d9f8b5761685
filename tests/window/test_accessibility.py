"""Every screen is checked by axe-core in both themes, one of them in the smallest window."""

from contextlib import closing

import pytest
from harness.appearance import Appearance, theme_of
from harness.audit import faults
from harness.tour import make_project, tour

SIZES = {"light": (1366, 768), "dark": (900, 600)}
FAULTY = """document.querySelector("main").insertAdjacentHTML("afterbegin", `<div id="planted">
    <p style="color: var(--line-strong)">Faint words</p><button style="width: 30px; height: 30px"></button>
    <div style="width: 20px; overflow: hidden"><button>Much too wide</button></div></div>`)"""


@pytest.fixture
def appearance():
    with closing(Appearance("dark")) as portal:
        yield portal


def test_no_screen_has_a_fault_in_either_theme(appearance, launch, tmp_path, home, mock):
    mock.become_registry(home)
    app = launch()
    assert theme_of(app) == "dark"
    app.session.script(FAULTY)
    assert {"button-name", "color-contrast", "cut"} <= {fault.split()[0] for fault in faults(app)}
    app.session.script("planted.remove()")

    found = {}
    for screen in tour(app, make_project(tmp_path)):
        for theme in ["dark", "light"]:
            appearance.switch(theme, app)
            app.resize(*SIZES[theme])
            for fault in faults(app):
                found.setdefault(fault, f"{screen}, {theme}")
    assert not found, "\n".join(f"{where}: {fault}" for fault, where in found.items())
