use std::path::Path;

use super::{folder, id, listed};
use crate::harness::*;

/// `tests/fixtures/format-1` is a run as the first release stored it. It is never made again.
#[test]
fn a_run_of_format_1_opens_whole() {
    let s = Scratch::new();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/fixtures/format-1");
    s.copy_tree(&fixture.join("store"), &s.data.join("belljar"));
    let id = listed(&s, &["dangerous", "drop.test"]).remove(0);

    let expected = |name: &str| std::fs::read_to_string(fixture.join(name)).unwrap();
    let report = s.belljar(["show", &id, "--json"]).run().json();
    assert!(matches(&report, &serde_json::from_str(&expected("report.json")).unwrap()), "{report}");
    let exported = s.outside("records/events.jsonl");
    s.belljar(["export", &id, "--format", "jsonl", "--output", exported.to_str().unwrap()]).run().succeeds();
    let parse = |lines: &str| {
        lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect::<Value>()
    };
    assert!(matches(&parse(&s.read(exported)), &parse(&expected("events.jsonl"))));

    s.belljar(["show", &id, "--output"]).run().prints("working\n");
    assert!(s.belljar(["diff", &id]).run().out().contains(" one\n+two\n"));
    s.belljar(["run", "--from", &id, "--", "cat", "notes.txt", "kept.txt"]).run().prints("one\ntwo\nkept\n");
}

#[test]
fn a_newer_store_is_refused_untouched() {
    let s = Scratch::new();
    let run = s.sh("true").run();
    s.write(s.data.join("belljar/format"), "2\n");
    let before = Snapshot::of(&s.data);
    for command in [&["runs"][..], &["show", id(&run)], &["rm", id(&run)]] {
        s.belljar(command).run().exits(1).says("newer");
    }
    s.sh("true").run().exits(125).says("newer");
    assert_eq!(Snapshot::of(&s.data), before);
}

#[test]
fn a_newer_run_is_refused_untouched_and_hides_no_other() {
    let s = Scratch::new();
    let (newer, other) = (s.sh("true").run(), s.sh("true").run());
    let folder = folder(&s, &newer);
    let raise = "import sqlite3; sqlite3.connect('run.db').execute('PRAGMA user_version = 2')";
    s.python(raise).path(&folder).unconfined().run().succeeds();
    s.write(folder.join("summary.json"), r#"{"format": 2}"#);
    let before = Snapshot::of(&folder);
    assert_eq!(listed(&s, &[]), [id(&other)]);
    for command in ["show", "diff", "rm"] {
        s.belljar([command, id(&newer)]).run().exits(1).says("newer");
    }
    s.belljar(["runs", "--keep-runs", "1"]).run().succeeds();
    assert_eq!(Snapshot::of(&folder), before);
}
