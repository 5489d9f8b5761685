"""What the program says stays text, and the page can do only what it needs to."""

import json
import os
import re
import sqlite3
import subprocess
from contextlib import closing

from harness.app import SCRATCH, TERMINAL, panel

MARKUP = r"""
    print("<b id=planted>bold</b> \u202eevil")
    print("\033]8;;https://example.test/\033\\a link\033]8;;\033\\ \033]0;new title\007done")
    open("<img id=planted src=x>", "w")
    open("photo\u202egnp.sh", "w")
    open("two\nlines", "w")
    import os
    os.symlink("/bin/true", "/tmp/<u id=planted>\u202egnp")
    os.execl("/tmp/<u id=planted>\u202egnp", "true")
"""


def test_markup_and_unseen_characters_are_shown_as_text(launch, project):
    app = launch(project({"main.py": MARKUP}, name="<i id=planted>"))
    app.sees("<i id=planted>", "h1")
    app.run("python3 main.py")
    app.reaches("done")
    app.sees(r"<b id=planted>bold</b> \u{202e}evil a link done", TERMINAL)
    for tab, title in [("Output", "File changes"), ("Activity", "File access")]:
        app.press(tab)
        for name in ["<img id=planted src=x>", r"photo\u{202e}gnp.sh", r"two\nlines"]:
            app.sees_row(title, name)
    app.press("Timeline")
    for words, row, detail in [
        ("output:evil", r"<b id=planted>bold</b> \u{202e}evil", r"\u{202e}evil"),
        ("output:link", "link: https://example.test/", "set the window's title: new title"),
        ("path:<img", "<img id=planted src=x>", "/project/<img id=planted src=x>"),
        ("path:gnp.sh operation:create", r"photo\u{202e}gnp.sh", r"photo\u{202e}gnp.sh"),
        ("command:gnp", r"<u id=planted>\u{202e}gnp", r"<u id=planted>\u{202e}gnp"),
    ]:
        app.fill("input", "aria-label", "Search this run", words)
        app.sees_row("Events", row)
        app.row("Events", row)
        app.sees(detail, "aside")
        assert app.count("#planted") == 0 and not re.search("[\u202e\x1b]", app.text())
    app.row("Process tree", "planted")
    app.sees(r"<u id=planted>\u{202e}gnp", "[role=search] .chip")
    assert app.count("#planted, a, [class*=xterm-underline]") == 0
    assert app.session.script("return document.title") == "Belljar"


def test_the_page_has_no_inline_scripts_and_none_of_tauris_own_commands(launch):
    app = launch()
    inline = """
        const script = document.createElement("script");
        script.textContent = "window.ran = true";
        document.body.append(script);
        return window.ran === true;
    """
    assert app.session.script(inline) is False

    def answer(command):
        call = "window.__TAURI_INTERNALS__.invoke(arguments[0]).then(() => 'answered', String).then(arguments[1])"
        return app.session.post("execute/async", script=call, args=[command])

    assert answer("profiles") == "answered"
    for command in ["plugin:app|version", "plugin:window|title", "plugin:dialog|open"]:
        assert "not allowed" in answer(command)


def test_a_weaker_layer_is_named_during_the_run(launch, project):
    app = launch(project({"a.txt": "a"}), BELLJAR_PRETEND="landlock=2")
    app.run("cat")
    app.reaches("running")
    app.sees("Weaker sandbox", 'header .chip[title^="Second barrier: weaker"]')


def test_the_summary_owns_up_to_events_that_were_lost(launch, project, home):
    app = launch(project({"a.txt": "a"}))
    app.run("echo begun; cat")
    app.sees("begun", TERMINAL)
    (store,) = home.glob(".local/share/belljar/runs/*/run.db")
    with closing(sqlite3.connect(store, timeout=30)) as database:
        database.execute("DROP TABLE events")
    app.sees("could not be recorded", panel("Summary"))


def test_the_page_gets_no_allowance_that_was_not_offered(launch, project, home):
    app = launch(project({"a.txt": "a"}))
    app.reaches("ready")
    call = "window.__TAURI_INTERNALS__.invoke('outlook', arguments[0]).catch((error) => error).then(arguments[1])"
    asked = {
        "subject": {"id": 0, "include_folder": False},
        "profile": "inspect",
        "allowances": [{"kind": "share", "path": str(home)}],
    }
    assert "no run has offered" in app.session.post("execute/async", script=call, args=[asked])["message"]


def test_a_locked_folder_is_measured_and_not_guessed_from_the_free_space(launch, project, home, tmp_path):
    app = launch(project({"main.sh": "mkdir -m 300 d; head -c 1M /dev/zero >d/own; echo ready; read go"}))
    app.run("sh main.sh")
    app.sees("ready", TERMINAL)
    (tmp_path / "other").write_bytes(b"x" * (60 << 20))
    app.type("\n")
    app.reaches("done")
    show = [SCRATCH / "belljar", "show", app.text("[data-run]"), "--json"]
    report = json.loads(subprocess.check_output(show, env={**os.environ, "HOME": str(home)}))
    assert 1 << 20 <= report["usage"]["disk_bytes"] < 2 << 20
