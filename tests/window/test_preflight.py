"""What would run is in view before anything has, and the plan is the user's to change."""

import json

from harness.app import TERMINAL, group, panel

FOUND = panel("What would run")
STEPS = '[aria-label="Steps"] li'
CURRENT = "[aria-label^=Source] [aria-current=true]"


def package(**scripts):
    return json.dumps({"name": "sample", "version": "1.0.0", "scripts": scripts}, indent=2)


def test_an_entry_point_opens_its_source_at_the_line_as_text(launch, project):
    app = launch(project({"package.json": package(postinstall="echo '<img id=planted src=x>'")}))
    app.sees("echo '<img id=planted src=x>'", group("When you install it"))
    app.press("package.json:5", within="What would run")
    app.sees("\"postinstall\": \"echo '<img id=planted src=x>'\"", CURRENT)
    assert app.count(group("Line 5")) == 1 and app.count("#planted") == 0
    app.sees("Nothing has run yet")


def test_a_finding_shows_the_code_that_was_pushed_off_the_screen(launch, project):
    hidden = "// colours\nmodule.exports = {};" + " " * 600 + "eval(process.env.HIDDEN); // \u202edne\n"
    app = launch(project({"colours.js": hidden}))
    app.press("colours.js:2", within="What would run")
    app.sees("eval(process.env.HIDDEN)", CURRENT)
    assert app.texts(f"{CURRENT} .cm-exposed") == ["600 blanks", r"\u{202e}"]


def test_a_manifest_that_cannot_be_read_is_reported_and_opens(launch, project):
    app = launch(project({"package.json": '{"scripts": {"postinstall": '}))
    app.sees("could not read package.json", f"{FOUND} .note")
    app.press("package.json:1", within="What would run")
    app.sees('"postinstall":', CURRENT)


def test_an_edited_plan_runs_in_its_new_order_each_step_on_the_last_ones_files(launch, project):
    app = launch(project({"main.py": "print('the proposed step')"}))
    app.wait(lambda: app.plan() == ["python3 main.py"], "the proposed plan")
    for number, line in [(2, "cat note; sleep 600"), (3, "echo passed-$((1 + 1)) >note")]:
        app.press("Add a step")
        app.sees("A step has no command.", "footer")
        app.set_step(number, line)
    for step in (1, 2, 3):
        app.press(f"Settings of step {step}")
    app.choose("Profile of step 2", "classroom profile")
    app.choose("Time bound of step 2", "for up to 5 s")
    app.press("Move step 3 up")
    app.press("Remove step 1")
    assert app.plan() == ["echo passed-$((1 + 1)) >note", "cat note; sleep 600"]

    app.expert("Set the code off")
    app.press("Vet")
    app.sees("classroom profile", "header")
    app.reaches("done")
    app.sees("Step 2: cat note; sleep 600 passed-2", TERMINAL)
    assert "proposed" not in app.text(TERMINAL)
    first, second = app.texts(STEPS)
    assert first.endswith("finished") and second.endswith("time up, as planned")
    app.sees_row("Processes", "Step 2")

    app.press("Change and run")
    assert len(app.plan()) == 2
    app.press("Undo my changes")
    assert app.plan() == ["python3 main.py"]


def test_stop_ends_the_whole_vetting_and_what_was_not_run_is_named(launch, project, home, mock):
    mock.become_registry(home)
    app = launch(project({"package.json": package(postinstall="echo installed", start="echo started")}))
    app.sees(f"Under install, it can really reach mirror.example.test:{mock.port}", panel("Real hosts"))
    app.set_step(1, "echo waiting-$((1 + 1)); cat")
    app.press("Vet")
    app.sees("waiting-2", TERMINAL)
    app.press("Pause")
    app.reaches("paused")
    app.press("Stop")
    assert app.verdict() == "Inconclusive"
    first, second = app.texts(STEPS)
    assert first.endswith("stopped") and second.endswith("not run")
    app.sees("echo installed", group("Not exercised"))


def test_the_switches_make_the_sandbox_look_like_ci_and_root(launch, project):
    app = launch(project({"who.sh": 'echo "ci=$CI uid=$(id -u)."'}) / "who.sh")
    app.expert("Look like a CI job")
    app.expert("Pretend to be root")
    app.press("Vet")
    app.sees("ci=true uid=0.", TERMINAL)
    app.press("Change and run")
    app.press("Remove: Pretend to be root")
    app.press("Vet")
    app.sees("ci=true uid=", TERMINAL)
    assert "uid=0." not in app.text(TERMINAL)
