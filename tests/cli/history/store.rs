use std::{fs, os::unix::fs::PermissionsExt};

use super::{folder, id, listed};
use crate::harness::*;

#[test]
fn a_run_reopens_exactly_as_it_ended() {
    let s = Scratch::new();
    let run = s.sh("printf 'one\\377\\n'; echo two >&2; cat ~/.netrc >a; exit 3").run().exits(3);
    assert_eq!(s.belljar(["show", &id(&run)[..6], "--json"]).run().json(), run.report);
    let output = s.belljar(["show", id(&run), "--output"]).run().says("two");
    assert_eq!(output.stdout, run.stdout);
    let shown = s.belljar(["show", id(&run)]).run().succeeds().out();
    assert!(shown.contains("added a") && shown.contains("Verdict: suspicious"), "{shown}");
}

#[test]
fn the_terminals_size_is_stored_with_each_change_of_it() {
    let s = Scratch::new();
    let mut running = s.sh("echo ready; read line").start_in_terminal();
    running.await_output("ready");
    running.resize(30, 100);
    running.await_event(json!({"kind": "resize", "columns": 100, "rows": 30}));
    running.send("\n");
    running.finish().reports(json!({"terminal": {"columns": 80, "rows": 24}}));
}

#[test]
fn the_inputs_hash_follows_its_contents_and_not_its_times_or_the_workspace() {
    let hashes = std::cell::RefCell::new(Vec::new());
    in_both_modes(|s| {
        let hash = || s.sh("true").run().report["input_sha256"].as_str().unwrap().to_owned();
        s.write("d/a", "one");
        let first = hash();
        s.write("d/a", "two");
        assert_ne!(hash(), first);
        s.write("d/a", "one");
        assert_eq!(hash(), first);
        hashes.borrow_mut().push(first);
    });
    assert!(hashes.borrow().windows(2).all(|pair| pair[0] == pair[1]));

    let s = Scratch::new();
    s.write("a.sh", "true\n");
    let sum = s.command(["sha256sum", "a.sh"]).unconfined().run().out();
    s.detect("a.sh").run().reports(json!({"input_sha256": sum[..64]}));
}

#[test]
fn runs_are_listed_newest_first_and_can_be_searched() {
    let s = Scratch::new();
    let (first, second) =
        (s.sh("cat ~/.netrc").run(), s.sh("echo needle").options("--profile classroom").run());
    assert_eq!(listed(&s, &[]), [id(&second), id(&first)]);
    assert_eq!(listed(&s, &["NEEDLE", "classroom"]), [id(&second)]);
    assert_eq!(listed(&s, &["suspicious", "passwords"]), [id(&first)]);
    assert!(listed(&s, &["needle", "suspicious"]).is_empty());
    let table = s.belljar(["runs"]).run().succeeds().out();
    assert!(table.contains("2 runs") && table.contains("1000 runs or 10 GiB"), "{table}");
}

#[test]
fn deleting_the_last_run_leaves_none_of_its_files_whatever_their_modes() {
    in_both_modes(|s| {
        s.write("original", "canary");
        let canary = s.write(s.outside("canary/file"), "canary");
        let run =
            s.sh("mkdir -p d/e; echo x >d/e/f; ln -s $0 link; chmod 0 d/e d").arg(s.outside("canary")).run();
        s.belljar(["rm", id(&run)]).run().succeeds();
        let left = s
            .command(["find", "-name", "original", "-o", "-name", "run.db"])
            .path(&s.data)
            .unconfined()
            .run();
        assert_eq!((left.out(), s.read(canary)), (String::new(), "canary".to_owned()));
        s.belljar(["rm", id(&run)]).run().exits(1).says("no run");
    });
}

#[test]
fn a_run_under_way_is_listed_and_can_not_be_deleted_or_opened() {
    let s = Scratch::new();
    let mut running = s.sh("echo ready; read line").start();
    running.await_output("ready");
    let id = listed(&s, &["running"]).remove(0);
    s.belljar(["rm", &id]).run().exits(1).says("still going");
    s.belljar(["show", &id]).run().exits(1).says("still going");
    running.send("\n");
    running.finish().succeeds();
    s.belljar(["rm", &id]).run().succeeds();
}

#[test]
fn a_run_whose_belljar_was_killed_reopens_with_what_was_recorded() {
    let s = Scratch::new();
    let mut running = s.sh("cat ~/.netrc >loot; echo ready; read line").start();
    running.await_event(json!({"kind": "change", "path": "loot"}));
    running.await_output("ready");
    running.signal(Signal::KILL);
    running.finish();
    let id = listed(&s, &["interrupted"]).remove(0);
    let expected = json!({"outcome": {"kind": "interrupted"}, "verdict": "suspicious", "changes": [{"path": "loot", "change": "added", "type": "file"}]});
    let report = s.belljar(["show", &id, "--json"]).run().json();
    assert!(matches(&report, &expected), "{report}");
    s.belljar(["show", &id, "--output"]).run().prints("ready\n");
    s.belljar(["run", "--from", &id, "--", "true"]).run().exits(125).says("cut off");
}

#[test]
fn the_oldest_runs_make_room_and_pinned_ones_are_spared() {
    let s = Scratch::new();
    let runs: Vec<Finished> = (0..3).map(|_| s.sh("true").run()).collect();
    s.belljar(["pin", id(&runs[0])]).run().succeeds();
    s.belljar(["runs", "--keep-runs", "3"]).run().succeeds();
    assert_eq!(listed(&s, &[]).len(), 3);
    let fourth = s.sh("true").run();
    assert_eq!(listed(&s, &[]), [id(&fourth), id(&runs[2]), id(&runs[0])]);

    s.belljar(["runs", "--keep-runs", "100", "--keep-size", "3M"]).run().succeeds();
    let large = s.sh("head -c 4M /dev/urandom >large").run();
    assert_eq!(listed(&s, &[]), [id(&large), id(&runs[0])]);
}

#[test]
fn a_new_limit_leaves_the_rest_of_the_settings_as_they_were_written() {
    let s = Scratch::new();
    let written =
        "# Mine\n[other]\nkey='a'\n\n[history]\n# A small disk\nsize = \"2G\"\nruns = 50  # plenty\n";
    let file = s.write(s.outside("dotfiles/settings.toml"), written);
    s.symlink(s.mkdir(s.config.join("belljar")).join("settings.toml"), &file);
    s.belljar(["runs", "--keep-runs", "7"]).run().succeeds();
    assert_eq!(s.read(file), written.replace("50", "7"));
}

#[test]
fn settings_that_can_not_be_read_are_named_and_cost_no_run() {
    let s = Scratch::new();
    s.write(s.config.join("belljar/settings.toml"), "\u{feff}[history]\r\nrun = 1\r\n");
    let runs = [s.sh("true").run(), s.sh("true").run()];
    s.belljar(["runs"]).run().exits(1).says("settings.toml");
    assert!(runs.iter().all(|run| folder(&s, run).exists()));
}

#[test]
fn many_command_lines_can_use_the_store_at_once() {
    let s = Scratch::new();
    s.write("a", "one");
    s.belljar(["runs", "--keep-runs", "8"]).run().succeeds();
    let mut all: Vec<Running> =
        (0..12).map(|n| s.sh(&format!("mkdir __pycache__; echo {n} >__pycache__/a")).start()).collect();
    (0..5).for_each(|_| assert_eq!(s.belljar(["runs"]).run().succeeds().stderr, ""));
    for running in &mut all {
        let run = running.finish().succeeds();
        assert_eq!(run.listed("notices", json!({})), run.listed("notices", json!({"code": "retention"})));
    }
    s.sh("true").run();
    let left = listed(&s, &[]);
    assert!((2..=8).contains(&left.len()), "{left:?}");
    s.belljar(["runs", "--keep-runs", "100"]).run().succeeds();
    for id in &left[1..] {
        assert!(s.belljar(["run", "--from", id, "--", "cat", "a"]).run().succeeds().out() == "one");
    }
}

#[test]
fn the_store_is_private_even_if_it_was_not() {
    let s = Scratch::new();
    let store = s.chmod(s.mkdir(s.data.join("belljar")), 0o755);
    s.sh("true").run();
    assert_eq!(fs::metadata(store).unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn an_apply_that_can_be_undone_is_spared_and_a_size_with_no_unit_deletes_nothing() {
    let s = Scratch::new();
    s.write("a", "mine");
    s.write("moved", "mine too");
    let runs = [s.sh("echo theirs >a; mv moved /tmp").run(), s.sh("true").run(), s.sh("true").run()];
    s.belljar(["keep", id(&runs[0]), "--apply", "--partial"]).run().succeeds();
    assert_eq!([s.read("a"), s.read("moved")], ["theirs\n", "mine too"]);
    s.belljar(["runs", "--keep-size", "10"]).run().exits(1).says("unit");
    assert_eq!(listed(&s, &[]).len(), 3);
    s.belljar(["runs", "--keep-runs", "1"]).run().succeeds();
    assert_eq!(listed(&s, &[]), [id(&runs[2]), id(&runs[0])]);
    s.belljar(["keep", id(&runs[0]), "--undo"]).run().succeeds();
    assert_eq!(s.read("a"), "mine");
}
