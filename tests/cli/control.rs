//! Stop, pause and resume act on the whole tree, and nothing outlives the run.

use std::{thread, time::Duration};

use crate::harness::*;

/// Three sleepers that are hard to end: a background job, an orphan, and one in a session of its own.
const SLEEPERS: &str = "trap '' TERM INT HUP; sleep 100 & (sleep 100 &); setsid sleep 100 & read line";

#[track_caller]
pub fn assert_all_ended(tree: &[Process]) {
    // bubblewrap and init have been killed, and nothing waits while the kernel takes their mounts apart.
    let (own, programs): (Vec<_>, Vec<_>) =
        tree.iter().partition(|process| ["bwrap", "init"].contains(&&*process.name));
    let survivors: Vec<_> = programs.into_iter().filter_map(Process::now).collect();
    assert!(eventually(|| own.iter().all(|process| process.now().is_none())), "{own:?}");
    assert!(survivors.is_empty(), "{survivors:?}");
}

#[test]
fn a_signal_to_belljar_stops_the_whole_tree() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let s = Scratch::new();
        let mut running = s.sh(&format!("echo x >kept; {SLEEPERS}")).start();
        let tree = running.await_processes(3, "sleep");
        running.signal(signal);
        let run = running.finish().exits(128 + signal.as_raw());
        run.reports(json!({"outcome": {"kind": "stopped"}})).changes(&["added kept"]);
        assert_all_ended(&tree);
    }
}

#[test]
fn no_process_outlives_the_command() {
    on_every_kernel(|s| {
        let mut running = s.sh(SLEEPERS).start();
        let tree = running.await_processes(3, "sleep");
        running.send("\n");
        running.finish().succeeds();
        assert_all_ended(&tree);
    });
}

#[test]
fn no_process_outlives_a_killed_belljar() {
    in_both_modes(|s| {
        for options in ["--quiet", "--trace all"] {
            let mut running = s.sh(SLEEPERS).options(options).start();
            let tree = running.await_processes(3, "sleep");
            running.signal(Signal::KILL);
            let _ = eventually(|| tree.iter().all(|process| process.now().is_none()));
            assert_all_ended(&tree);
        }
        s.sh("echo again").run().prints("again\n");
    });
}

#[test]
fn a_sandbox_that_is_killed_from_outside_is_reported_with_a_reason() {
    let s = Scratch::new();
    let mut running = s.sh(SLEEPERS).start();
    let tree = running.await_processes(3, "sleep");
    tree.iter().find(|process| process.name == "init").unwrap().signal(Signal::KILL);
    running.finish().exits(125).says("ended unasked").reports(json!({"verdict": "inconclusive"}));
    assert_all_ended(&tree);
}

#[track_caller]
pub fn pause(running: &Running) {
    running.signal(Signal::TSTP);
    running.await_that("Belljar to stop", || running.process().is_some_and(|belljar| belljar.state == 'T'));
}

#[test]
fn pause_and_resume_act_on_the_whole_tree() {
    for options in ["--quiet", "--trace all"] {
        let s = Scratch::new();
        let script = "yes >/dev/null & (setsid yes >/dev/null &); read line";
        let mut running = s.sh(script).options(options).bounded().start();
        let mut busy = running.await_processes(2, "yes");
        busy.retain(|process| process.name == "yes");
        let now = || busy.iter().map(|process| process.now().unwrap()).collect::<Vec<_>>();

        pause(&running);
        running.await_that("the tree to stop", || now().iter().all(|yes| matches!(yes.state, 'T' | 't')));
        let paused = now();
        running.signal(Signal::CONT);
        running.await_that("the tree to go on", || {
            now().iter().zip(&paused).all(|(now, then)| now.cpu_ticks > then.cpu_ticks)
        });

        running.send("\n");
        let run = running.finish().succeeds();
        let states = run.events(json!({"kind": "state"}));
        let paused: Vec<_> = states.iter().map(|state| state["paused"] == true).collect();
        assert!(paused.ends_with(&[true, false]), "{states:?}");
    }
}

#[test]
fn paused_time_does_not_count() {
    let s = Scratch::new();
    let limit = u64::from(3 * slowness());
    let mut running = s.sh("echo ready; read line; sleep 0.3").options(&format!("--timeout {limit}")).start();
    running.await_output("ready");
    pause(&running);
    thread::sleep(Duration::from_millis(limit * 1000 + 200));
    running.signal(Signal::CONT);
    running.send("\n");
    let run = running.finish().succeeds();
    assert!(run.report["usage"]["wall_ms"].as_u64().unwrap() < limit * 1000, "{}", run.report["usage"]);
}

#[test]
fn no_process_outlives_a_belljar_killed_while_paused() {
    let s = Scratch::new();
    let mut running = s.sh(SLEEPERS).start();
    let tree = running.await_processes(3, "sleep");
    pause(&running);
    running.signal(Signal::KILL);
    let _ = eventually(|| tree.iter().all(|process| process.now().is_none()));
    assert_all_ended(&tree);
}

#[test]
fn a_program_that_signals_init_does_not_end_the_watch() {
    let s = Scratch::new();
    let script = "for signal in TERM STOP KILL; do kill -$signal 1; done 2>/dev/null; echo x >after";
    // In a PID namespace of the test's own, process 1 is the test's even if Belljar makes none.
    let run = s.sh(script).on_machine(["--unshare-pid", "--proc", "/proc"]).run().succeeds();
    run.event(json!({"kind": "file", "path": "/project/after"}));
}

#[test]
fn resuming_leaves_stopped_what_the_program_had_stopped() {
    let s = Scratch::new();
    let mut running =
        s.sh("sleep 100 & read line; kill -STOP $!; read line; echo resumed; read line").start();
    let tree = running.await_processes(1, "sleep");
    let sleep = tree.iter().find(|process| process.name == "sleep").unwrap();
    running.send("\n");
    running.await_that("the job to stop", || sleep.now().unwrap().state == 'T');
    pause(&running);
    running.signal(Signal::CONT);
    running.send("\n");
    running.await_output("resumed");
    assert_eq!(sleep.now().unwrap().state, 'T');
}

#[test]
fn a_paused_run_can_be_stopped() {
    let s = Scratch::new();
    let mut running = s.sh(SLEEPERS).start();
    let tree = running.await_processes(3, "sleep");
    pause(&running);
    running.signal(Signal::TERM);
    running.signal(Signal::CONT);
    running.finish().exits(143).reports(json!({"outcome": {"kind": "stopped"}}));
    assert_all_ended(&tree);
}
