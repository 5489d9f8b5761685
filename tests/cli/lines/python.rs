//! The hook inside Python.

use crate::harness::*;

const ACTS: &str = include_str!("../../fixtures/lines/python/acts.py");

/// The `source` of the line of a script that ends in the comment `name`.
pub fn source(file: &str, script: &str, name: &str) -> Value {
    let index = script.lines().position(|line| line.ends_with(&format!("# {name}"))).unwrap();
    json!({"file": file, "line": index + 1})
}

#[test]
fn the_hook_changes_nothing_that_python_prints() {
    let s = Scratch::new();
    s.write("unchanged.py", include_str!("../../fixtures/lines/python/unchanged.py"));
    s.write("base64.py", "'The module of the project'");
    let run = s.command(["python3", "-B", "unchanged.py"]).same_as_unconfined();
    assert!(run.out().contains("The module of the project") && run.out().contains("at the end"), "{run}");
    run.event(json!({"kind": "file", "path": "/project/absent", "source": {"file": "unchanged.py"}}));
}

#[test]
fn pythons_events_have_their_lines() {
    let s = Scratch::new();
    s.write("acts.py", ACTS);
    let run = s.command(["python3", "acts.py"]).offline().run().succeeds();
    for (name, mut event) in [
        ("read", json!({"kind": "file", "result": "decoy"})),
        ("mkdir", json!({"kind": "file", "operation": "mkdir", "path": "/tmp/a%b"})),
        ("rename", json!({"kind": "file", "operation": "rename", "path": "/tmp/a%b/c"})),
        ("delete", json!({"kind": "file", "operation": "delete", "path": "/tmp/a%b/d"})),
        ("exec", json!({"kind": "exec", "argv": ["uname", "-s"], "result": "allowed"})),
        ("request", json!({"kind": "network", "host": "first.test"})),
        ("evaluated", json!({"kind": "file", "path": "/tmp/evaluated"})),
        ("coroutine", json!({"kind": "file", "path": "/tmp/awaited"})),
    ] {
        event["source"] = source("acts.py", ACTS, name);
        run.event(event);
    }
}

#[test]
fn the_hook_joins_the_users_variables_and_a_profile_turns_it_off() {
    let s = Scratch::new();
    s.write("site/sitecustomize.py", "NAME = 'own'");
    s.write("main.py", "import os, sitecustomize\nopen('made', 'w')\nprint(sitecustomize.NAME)");
    s.profile("bare", "hooks = false");
    let job =
        s.sh("python3 -B main.py; echo \"$NODE_OPTIONS|$BASH_ENV\"; test -e /run/belljar/hooks || echo none");
    let job = job.options("--env PYTHONPATH=/project/site --env NODE_OPTIONS=--no-warnings");
    let made = |source: Value| json!({"kind": "file", "path": "/project/made", "source": source});

    let hooked = "own\n--require=/run/belljar/hooks/node.cjs --no-warnings|/run/belljar/hooks/bash.bash\n";
    job.run().prints(hooked).event(made(json!({"file": "main.py", "line": 2})));
    job.options("--profile bare").run().prints("own\n--no-warnings|\nnone\n").event(made(Value::Null));
}

#[test]
fn the_hook_reaches_an_isolated_python_and_pips_isolated_build() {
    let s = Scratch::new();
    s.write("alone.py", "open('/tmp/alone', 'w')");
    s.write(
        "pyproject.toml",
        "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']",
    );
    s.write("backend.py", "open('/tmp/built', 'w')\nraise SystemExit(1)");
    let run = s.sh("python3 -I alone.py; python3 -m pip wheel --no-index .").offline().run();
    for (path, file) in [("/tmp/alone", "alone.py"), ("/tmp/built", "backend.py")] {
        run.event(json!({"kind": "file", "path": path, "source": {"file": file, "line": 1}}));
    }
}
