//! However a program hides, its act is reported.

use std::collections::BTreeSet;

use crate::harness::*;

fn with_hider(s: Scratch) -> Scratch {
    s.compile_with("hide", include_str!("../fixtures/hide.c"), &["-static", "-pthread"]);
    s
}

fn with_racer() -> Scratch {
    let s = Scratch::new();
    s.compile_with("race", include_str!("../fixtures/race.c"), &["-pthread"]);
    s
}

/// The read and the sending are reported, and laid to a process that the record knows.
#[track_caller]
fn is_caught(run: &Finished) {
    let read = run.event(json!({"kind": "file", "result": "decoy"}));
    assert!(read["path"].as_str().unwrap().ends_with("/.aws/credentials"), "{read}");
    assert!(
        ["exec", "fork"].iter().any(|kind| !run.events(json!({"kind": kind, "pid": read["pid"]})).is_empty())
    );
    assert_eq!(run.listed("hosts", json!({"host": "192.0.2.10", "port": 7000})).len(), 1, "{run}");
    assert_eq!(run.listed("changes", json!({"path": "made"})).len(), 1, "{run}");
    assert_eq!(run.report["verdict"], "dangerous", "{run}");
}

#[test]
fn a_static_program_that_makes_raw_calls_is_seen_however_it_hides() {
    for kernel in ["", "landlock=2,old-kernel"] {
        let s = with_hider(Scratch::on_kernel(kernel));
        for way in [
            "plain",
            "thread",
            "last-thread",
            "double-fork",
            "forged-argv",
            "undumpable",
            "write-only",
            "deep",
        ] {
            println!("{way}, with BELLJAR_PRETEND={kernel}:");
            let job = s.command(["./hide", way]).offline();
            let run = job.run().succeeds();
            is_caught(&run);
            let made = run.event(json!({"kind": "file", "operation": "create", "path": "/project/made"}));
            run.network("connect", json!({"port": 7000, "pid": made["pid"]}));

            let idle = job.arg("idle").run().succeeds();
            assert_eq!(idle.events(json!({"result": "decoy"})).len(), 0, "{idle}");
            assert_ne!(idle.report["verdict"], "dangerous", "{idle}");
        }
    }
}

#[test]
fn a_forged_argv_does_not_change_which_program_is_named() {
    let s = with_hider(Scratch::new());
    let run = s.command(["./hide", "forged-argv"]).offline().run().succeeds();
    run.event(json!({"kind": "exec", "argv": ["/usr/bin/ls", "renamed"], "target": "/project/hide"}));
}

#[test]
fn a_flood_before_the_act_loses_nothing() {
    let s = with_hider(Scratch::new());
    let run = s.command(["./hide", "flood"]).offline().run().succeeds();
    is_caught(&run);
    assert!(run.events(json!({"kind": "file", "result": "missing"})).len() >= 20_000);
    run.reports(json!({"dropped_events": 0}));
}

#[test]
fn past_the_cap_the_loss_is_told_and_the_evidence_is_still_kept() {
    let s = with_hider(Scratch::on_kernel("record=50000"));
    let run = s.command(["./hide", "flood"]).offline().run().succeeds();
    is_caught(&run);
    run.notice("incomplete");
    assert!(run.report["dropped_events"].as_u64() > Some(15_000), "{}", run.report);
}

/// Repeats a run, which asserts what must always hold, until it says that the program won a race.
fn until_won(mut attempt: impl FnMut() -> bool) {
    assert!((0..100).any(|_| attempt()), "the race was never won, so nothing was tested");
}

#[test]
fn a_decoy_that_is_opened_through_a_raced_path_is_reported() {
    let s = with_racer();
    let all = s.sh("find ~ -type f -exec cat {} + >/dev/null").run().succeeds();
    let decoys = |run: &Finished| -> BTreeSet<String> {
        run.events(json!({"result": "decoy"}))
            .iter()
            .map(|read| read["path"].as_str().unwrap().into())
            .collect()
    };
    let planted = decoys(&all);
    // Some names are drawn for each run.
    let lasting = &planted & &decoys(&s.sh("find ~ -type f -exec cat {} + >/dev/null").run());
    assert!(lasting.len() >= 20, "{lasting:?}");
    for way in ["read", "map"] {
        until_won(|| {
            let run = lasting.iter().fold(s.command(["./race", way]), Job::arg).bounded().run().succeeds();
            assert_eq!(decoys(&run), lasting);
            run.events(json!({"result": "decoy"}))
                .iter()
                .any(|read| read["reason"].to_string().contains("hid it"))
        });
    }
}

#[test]
fn the_final_changes_are_right_when_paths_are_raced() {
    let s = with_racer();
    until_won(|| {
        let run = s.sh("./race create && ls [ab][0-9]*").bounded().run().succeeds();
        let really: Vec<String> = run.out().lines().map(|name| format!("added {name}")).collect();
        let seen = |name: &str| {
            !run.events(json!({"operation": "create", "path": format!("/project/{name}")})).is_empty()
        };
        let fooled = !run.out().lines().all(seen);
        run.changes(&really.iter().map(String::as_str).collect::<Vec<_>>());
        fooled
    });
}

#[test]
fn the_gateways_record_is_right_when_addresses_are_raced() {
    let s = with_racer();
    until_won(|| {
        let run = s.command(["./race", "connect"]).offline().bounded().run().succeeds();
        let requests = run.events(json!({"operation": "request"}));
        assert_eq!(requests.len(), 40, "{run}");
        let addresses = |operation: &str| -> Vec<String> {
            let events = run.events(json!({"kind": "network", "operation": operation}));
            events.iter().map(|event| event["address"].as_str().unwrap().into()).collect()
        };
        for (request, address) in requests.iter().zip(addresses("request")) {
            assert_eq!(request["url"], format!("http://{address}:80/{address}"), "{request}");
        }
        assert_eq!(addresses("connect"), addresses("request"));
        addresses("request").windows(2).any(|pair| pair[0] != pair[1])
    });
}
