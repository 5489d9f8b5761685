//! The hook inside bash.

use super::python::source;
use crate::harness::*;

const ACTS: &str = include_str!("../../fixtures/lines/bash/acts.bash");

#[test]
fn the_hook_changes_nothing_that_bash_prints() {
    let s = Scratch::new();
    s.write("unchanged.bash", include_str!("../../fixtures/lines/bash/unchanged.bash"));
    let run = s.command(["bash", "unchanged.bash"]).same_as_unconfined();
    assert!(run.out().ends_with("interactive\n"), "{run}");
    run.event(json!({"kind": "exec", "argv": ["grep", "trace"], "source": {"file": "unchanged.bash"}}));
}

#[test]
fn bashs_events_have_their_lines_and_the_users_start_up_file_is_read() {
    let s = Scratch::new();
    s.write("acts.bash", ACTS);
    s.write("lib/part.bash", "part() {\n    uname -p\n}\n");
    s.write("start.bash", "echo started");
    let run = s.command(["bash", "acts.bash"]).options("--env BASH_ENV=start.bash").run().succeeds();
    assert!(run.out().starts_with("started\nLinux\n"), "{run}");

    let uname = |option: &str| json!({"kind": "exec", "argv": ["uname", option]});
    let at = |name: &str| source("acts.bash", ACTS, name);
    for (mut event, place) in [
        (uname("-s"), at("exec")),
        (uname("-m"), at("function")),
        (uname("-r"), at("substitution")),
        (uname("-n"), at("inline")),
        (uname("-v"), at("evaluated")),
        (uname("-p"), json!({"file": "lib/part.bash", "line": 2})),
        (json!({"kind": "file", "result": "decoy"}), at("read")),
        (json!({"kind": "file", "path": "/tmp/written"}), at("write")),
        (json!({"kind": "file", "path": "/project/lib/part.bash"}), at("source")),
    ] {
        event["source"] = place;
        run.event(event);
    }
    // The script has replaced the trap by its last line, and no earlier line may stand in for that one.
    let line = &run.event(uname("-o"))["source"]["line"];
    assert!(line.is_null() || *line == json!(ACTS.lines().count()), "{line}");
}
