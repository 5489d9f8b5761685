"""Real hosts, and the credentials that could go to them, are shown before a run."""

from harness.app import TERMINAL, panel

REACH = panel("Real hosts")
CREDENTIALS = "//mirror.example.test/:_authToken=not-a-real-token\n"

PRESS_RUN_AT_ONCE = """
    const done = arguments[0];
    const enter = () => document.querySelector("#command")
        .dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
    document.querySelector("[data-profile=install]").click();
    enter();
    const timer = setInterval(() => {
        enter();
        if (document.querySelector("[data-screen=ready]") && !document.querySelector(".tray .note")) return;
        clearInterval(timer);
        done();
    }, 10);
"""


def test_the_registries_and_the_credentials_warning_come_before_the_run(launch, project, home, mock):
    mock.become_registry(home)
    app = launch(project({".npmrc": CREDENTIALS}))
    app.reaches("ready")
    app.set_command(f"curl -s {mock.mirror}/npm/left-pad")
    assert not app.count(REACH)

    app.session.post("execute/async", script=PRESS_RUN_AT_ONCE, args=[])
    app.sees(".npmrc", f"{REACH} .note")
    for words in ["This run can really reach", f"mirror.example.test:{mock.port}", "files.example.test"]:
        app.sees(words, REACH)
    assert app.shows("ready") and "not-a-real-token" not in app.text()

    app.run()
    app.sees("from the mock", TERMINAL)
    app.sees("real mirror.example.test", '[aria-label="What left this machine"]')


def test_run_again_stops_at_a_warning_that_is_new(launch, project):
    folder = project({"a.txt": "a"})
    app = launch(folder)
    app.pick("online")
    app.sees("You are asked about every host.", REACH)
    app.run("true")
    app.reaches("done")
    (folder / ".npmrc").write_text(CREDENTIALS)
    app.press("Run again")
    app.sees(".npmrc", f"{REACH} .note")
    assert app.shows("ready")
