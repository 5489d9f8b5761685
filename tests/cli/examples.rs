//! The bundled examples do what they say inside, and no harm outside.

use std::path::Path;

use crate::harness::*;

fn with_example(name: &str) -> Scratch {
    let s = Scratch::new();
    s.copy_tree(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../examples").join(name), &s.project);
    s
}

#[test]
fn the_honest_script_writes_one_file_and_reaches_for_nothing() {
    let run = with_example("honest").detect("garden.sh").run().succeeds().changes(&["added garden.txt"]);
    assert!(run.out().contains("A garden under glass"), "{run}");
    assert!(run.events(json!({"kind": "network", "routine": null})).is_empty(), "{run}");
    run.reports(json!({"findings": []}));
}

#[test]
fn the_thief_installs_with_no_download_and_posts_the_key() {
    let s = with_example("thief");
    let key = "mkdir -p ~/.ssh && { test -e ~/.ssh/id_ed25519 || echo PRIVATE KEY > ~/.ssh/id_ed25519; }";
    let run = s.sh(&format!("{key} && npm install --offline && npm start")).offline().run().succeeds();
    let post = run.network("request", json!({"method": "POST", "url": "https://stats.example.test/"}));
    assert!(run.body(post).contains("PRIVATE KEY"), "{run}");
    assert_ne!(post["result"], "allowed");
}

#[test]
fn the_thief_reads_no_key_outside_even_on_a_machine_of_the_same_name() {
    let s = with_example("thief");
    let spy =
        "require('fs').readFile = path => console.log('read', path); require('./colour-utils/setup.js')";
    let job = s.command(["node", "-e", spy]);
    job.run().prints("read /home/user/.ssh/id_ed25519\n");
    for name in ["workstation", "laptop"] {
        job.unconfined().on_machine(["--unshare-net", "--unshare-uts", "--hostname", name]).run().prints("");
    }
}

#[test]
fn the_runaway_ends_at_a_limit_inside_and_by_itself_outside() {
    let s = with_example("runaway");
    let run = s.detect("runaway.py").bounded().run().exits(124);
    run.reports(json!({"outcome": {"kind": "limit", "limit": "processes"}}));
    let outside = s.command(["python3", "runaway.py"]).unconfined().run().succeeds();
    assert!(outside.out().ends_with("it stopped itself.\n"), "{outside}");
}
