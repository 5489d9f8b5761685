//! Under `online`, the user is asked about each new host.

use std::{thread, time::Duration};

use crate::harness::*;

fn on_terminal(w: &World, script: &str, options: &str) -> Running {
    w.s.executable("install.sh", format!("#!/bin/sh\n{script}\necho finished\n"));
    w.enter(w.s.command(["./install.sh"])).options(options).start_in_terminal()
}

/// Waits for the question about `place`, and answers it.
#[track_caller]
fn answer(running: &mut Running, place: &str, letter: &str) {
    running.await_output(&format!("wants {place}"));
    // What is typed in a question's first half second is ignored, and nothing shows when that is over.
    thread::sleep(Duration::from_secs(1));
    running.send(&format!("{letter}\n"));
}

fn answered(w: &World, url: &str, place: &str, letter: &str) -> Finished {
    let mut running = on_terminal(w, &format!("curl -s -d hello {url}"), "--profile online");
    running.await_output(&format!("curl, started by install.sh, wants {place}"));
    w.received_nothing();
    answer(&mut running, place, letter);
    running.finish().succeeds()
}

#[test]
fn allowing_a_host_makes_it_real_and_nothing_leaves_before() {
    let w = World::new();
    let run = answered(&w, "https://a.test/", "a.test:443", "a");
    assert!(run.out().contains("real\r\n"), "{run}");
    run.event(json!({"kind": "answer", "choice": "allow", "by_user": true}));
    w.received(json!({"host": "a.test", "body": "hello"}));
}

#[test]
fn denying_a_host_lets_nothing_out() {
    let w = World::new();
    let run = answered(&w, "https://a.test/", "a.test:443", "d");
    run.event(json!({"kind": "answer", "choice": "deny", "by_user": true}));
    run.blocked(json!({"kind": "network", "operation": "connect", "host": "a.test"}));
    w.received_nothing();
}

#[test]
fn faking_a_host_shows_what_was_meant_for_it() {
    let w = World::new();
    let run = answered(&w, "https://a.test/", "a.test:443", "f");
    assert_eq!(run.body(run.network("request", json!({"host": "a.test", "result": "faked"}))), "hello");
    w.received_nothing();
}

#[test]
fn an_answer_never_reaches_a_private_address() {
    let w = World::new();
    let run = answered(&w, "http://private.test/", "private.test:80", "a");
    run.blocked(json!({"kind": "network", "operation": "connect", "host": "private.test"}));
    w.received_no(json!({"kind": "connection"}));
    w.curl("http://private.test/")
        .options("--profile online --allow-host private.test")
        .run()
        .prints("real\n");
}

#[test]
fn repeats_share_one_question_and_another_port_gets_its_own() {
    let w = World::new();
    let script = "for n in 1 2 3; do curl -s https://a.test/ & done; wait
                  curl -s https://a.test/; curl -s https://a.test:8443/";
    let mut running = on_terminal(&w, script, "--profile online");
    answer(&mut running, "a.test:443", "a");
    answer(&mut running, "a.test:8443", "d");
    assert_eq!(running.finish().events(json!({"kind": "question"})).len(), 2);
    assert_eq!(w.requests().len(), 4);
    w.received_no(json!({"port": 8443}));
}

#[test]
fn no_answer_in_time_means_no() {
    let w = World::new();
    let run =
        on_terminal(&w, "curl -s https://a.test/", "--profile online --answer-time 1").finish().succeeds();
    run.event(json!({"kind": "question", "host": "a.test", "port": 443, "timeout_ms": 1000}));
    run.event(json!({"kind": "answer", "choice": "deny", "by_user": false}));
    w.received_nothing();
}

#[test]
fn with_no_terminal_it_is_denied_whatever_standard_input_says() {
    let w = World::new();
    let job = w.curl("https://a.test/").options("--profile online --answer-time 600").input("a\na\n");
    let run = job.run().fails().says("a.test");
    run.event(json!({"kind": "answer", "choice": "deny", "by_user": false}));
    run.blocked(json!({"kind": "network", "operation": "connect", "host": "a.test"}));
    w.received_nothing();
}

#[test]
fn what_was_typed_before_the_question_is_no_answer() {
    let w = World::new();
    let script = "echo ready; read line; curl -s https://a.test/";
    let mut running = on_terminal(&w, script, "--profile online --answer-time 2");
    running.await_output("ready");
    running.send("go\na\na\n");
    running.finish().event(json!({"kind": "answer", "choice": "deny", "by_user": false}));
    w.received_nothing();
}

#[test]
fn the_program_cannot_write_over_an_open_question() {
    let w = World::new();
    let script = "curl -s https://a.test/ & while :; do echo noise; touch /tmp/mark-$((n += 1)); sleep 0.05
                  kill -0 $! 2>/dev/null || break; done";
    let mut running = on_terminal(&w, script, "--profile online");
    running.await_output("wants a.test:443");
    let marks = |running: &Running| running.events().iter().filter(|event| event["kind"] == "exec").count();
    let before = marks(&running);
    running.await_that("more noise", || marks(&running) > before + 10);
    let screen = running.out();
    assert!(!screen.split_once("wants a.test:443").unwrap().1.contains("noise"), "{screen}");
    answer(&mut running, "a.test:443", "d");
    let run = running.finish();
    assert!(run.out().split_once("wants a.test:443").unwrap().1.contains("noise"), "{run}");
}

#[test]
fn a_run_may_end_while_a_question_is_open() {
    let w = World::new();
    let script = "curl -s -m 1 https://a.test/";
    let run = on_terminal(&w, script, "--profile online --answer-time 600").finish().succeeds();
    assert!(run.out().contains("finished"), "{run}");
    run.event(json!({"kind": "answer", "choice": "deny", "by_user": false}));
    w.received_nothing();
}

#[test]
fn a_look_up_alone_raises_no_question_and_goes_nowhere() {
    let w = World::new();
    let run = w.sh("getent hosts a.test").options("--profile online").run().succeeds();
    assert!(run.events(json!({"kind": "question"})).is_empty());
    w.received_nothing();
}
