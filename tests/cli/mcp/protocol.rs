//! Bad requests, cancellation, and clients that go.

use super::Session;
use crate::harness::*;

fn sleep() -> Value {
    json!({"name": "run_snippet", "arguments": {"language": "shell", "code": "sleep 50"}, "_meta": {"progressToken": "p"}})
}

#[test]
fn a_malformed_or_oversized_request_gets_an_error_and_the_server_lives_on() {
    let s = Scratch::new();
    let mut session = Session::new(&s);
    let call =
        |params: &str| format!(r#"{{"jsonrpc":"2.0","method":"tools/call","params":{params},"id":"x"}}"#);
    let vast = "a".repeat(5 << 20);
    let cases = [
        ("not JSON".to_owned(), None, -32700),
        (r#"{"jsonrpc":"2.0","id":"x","method":"#.to_owned(), None, -32700),
        ("[".repeat(100_000), None, -32700),
        ("[]".to_owned(), None, -32600),
        (r#"{"id":"x","method":"ping"}"#.to_owned(), Some("x"), -32600),
        (r#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#.to_owned(), None, -32600),
        (r#"{"jsonrpc":"2.0","id":"x","method":"absent"}"#.to_owned(), Some("x"), -32601),
        (call(r#"{"name":1}"#), Some("x"), -32602),
        (call(r#"{"name":"keep"}"#), Some("x"), -32602),
        (call(r#"{"name":"run","arguments":1}"#), Some("x"), -32602),
        (call(&format!(r#"{{"name":"{}"}}"#, &vast[..1 << 20])), Some("x"), -32602),
        (call(&format!(r#"{{"name":"{vast}"}}"#)), Some("x"), -32600),
        (vast, None, -32600),
    ];
    for (line, id, code) in cases {
        let before = session.messages().len();
        session.server.send(&format!("\r\n{line}\n"));
        session.server.await_that("an answer", || session.messages().len() > before);
        let answer = session.messages().remove(before);
        assert!(matches(&answer, &json!({"id": id, "error": {"code": code}})), "{line:.80}: {answer}");
        assert!(answer.to_string().len() < 1000);
    }
    assert_eq!(session.sh("echo alive")["untrusted"]["stdout"], "alive\n");
}

#[test]
fn it_outlives_nonsense_before_the_handshake_and_ends_with_its_input() {
    let s = Scratch::new();
    let lines = [
        &b"\xff\xfe"[..],
        br#"{"jsonrpc":"2.0","id":1,"result":{}}"#,
        br#"{"jsonrpc":"2.0","id":2,"method":"ping"}"#,
    ];
    let out = s.belljar(["mcp"]).input(lines.join(&b'\n')).run().succeeds().out();
    let answers: Vec<Value> = out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(json!([answers[0]["error"]["code"], answers[1]["id"], answers.len()]), json!([-32700, 2, 2]));
}

#[test]
fn a_cancelled_run_is_stopped_and_a_cancelled_call_that_waits_never_starts() {
    let s = Scratch::new();
    let mut session = Session::of(&s.belljar(["mcp", "--jobs", "1"]));
    let running = session.begin("tools/call", sleep());
    let tree = session.server.await_processes(1, "sleep");
    let mut second = sleep();
    second["_meta"]["progressToken"] = json!("q");
    let waiting = session.begin("tools/call", second);
    session.await_message(json!({"params": {"progressToken": "q", "message": "Waiting"}}));
    session.await_message(json!({"params": {"progressToken": "p"}}));
    for id in [waiting, running] {
        session.send(
            json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}),
        );
    }
    session.sh("true");
    assert!(eventually(|| tree.iter().all(|process| process.now().is_none())));
    let runs = s.belljar(["runs", "--json"]).run().json();
    let outcomes: Value = runs.as_array().unwrap().iter().map(|run| run["outcome"]["kind"].clone()).collect();
    assert_eq!(outcomes, json!(["exited", "stopped"]));
    assert!(session.messages().iter().all(|message| message["id"] != running && message["id"] != waiting));
}

#[test]
fn a_client_that_goes_leaves_no_process() {
    for signal in [None, Some(Signal::TERM), Some(Signal::KILL)] {
        let s = Scratch::new();
        let mut session = Session::new(&s);
        session.begin("tools/call", sleep());
        session.begin("tools/call", sleep());
        let tree = session.server.await_processes(2, "sleep");
        match signal {
            Some(signal) => session.server.signal(signal),
            None => session.server.send_and_close(Vec::new()),
        }
        assert_eq!(session.server.finish().status.success(), signal != Some(Signal::KILL));
        assert!(eventually(|| tree.iter().all(|process| process.now().is_none())), "{signal:?}");
        let runs = s.belljar(["runs", "--json"]).run().json();
        assert!(
            runs[1]["outcome"]["kind"] == "stopped" || runs[1]["outcome"]["kind"] == "interrupted",
            "{runs}"
        );
    }
}
