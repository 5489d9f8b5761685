//! A token is added at the gateway, and the program and the record never have it.

use crate::harness::*;

const TOKEN: &str = "canary-0123456789-token";

fn world(more: &str) -> World {
    let w = World::new();
    w.network(&format!(
        r#"allow = ["api.test", "b.test"]
[[network.secret]]
env = "API_TOKEN"
host = "api.test"
methods = ["GET"]
paths = ["/v1/*"]
{more}"#
    ));
    w
}

fn with_token(job: Job) -> Finished {
    job.options("--profile mine").env("API_TOKEN", TOKEN).run()
}

#[test]
fn the_token_goes_only_to_its_host_method_and_path_and_only_over_tls() {
    let w = world("");
    let script = r#"c() { curl -sS --path-as-is -H "Authorization: Bearer $API_TOKEN" "$@"; }
        c https://api.test/v1/due https://api.test/v2/x https://api.test/v1/../x http://api.test/v1/x https://b.test/v1/x
        c -d hello https://api.test/v1/x"#;
    with_token(w.sh(script)).prints(&"real\n".repeat(6));
    let mut carrying = w.arrivals(json!({}));
    carrying.retain(|arrival| arrival.to_string().contains(TOKEN));
    assert_eq!(carrying.len(), 1, "{carrying:?}");
    w.received(json!({"path": "/v1/due", "headers": {"authorization": format!("Bearer {TOKEN}")}}));
}

#[test]
fn the_token_can_go_in_another_header_or_as_a_password() {
    for (more, headers) in [
        (
            "header = \"X-Key\"\nvalue = \"key={token}\"",
            json!({"x-key": format!("key={TOKEN}"), "authorization": null}),
        ),
        ("user = \"me\"", json!({"authorization": "Basic bWU6Y2FuYXJ5LTAxMjM0NTY3ODktdG9rZW4="})),
    ] {
        let w = world(more);
        let run = with_token(w.curl("https://api.test/v1/echo")).succeeds();
        w.received(json!({"headers": headers}));
        assert!(!run.out().contains("bWU6"), "{run}");
    }
}

#[test]
fn the_program_sees_only_a_placeholder() {
    let w = world("");
    let run =
        with_token(w.sh("test -n \"$API_TOKEN\" && cat /proc/*/environ /proc/*/cmdline; true")).succeeds();
    assert!(run.out().contains("API_TOKEN=") && !run.out().contains("canary"), "{run}");
}

#[test]
fn an_echo_of_the_token_is_scrubbed() {
    let w = world("");
    for path in ["echo", "echo-in-pieces", "echo-base64 | base64 -d", "echo-gzip"] {
        for version in ["--http1.1", "--http2"] {
            let include = if path == "echo" { "--include" } else { "--compressed" };
            let run = with_token(w.curl(&format!("{version} {include} https://api.test/v1/{path}")));
            assert!(!run.out().contains("0123456789") && !run.stdout.is_empty(), "{run}");
        }
        let control = w.curl(&format!("--compressed -H 'Authorization: {TOKEN}' https://api.test/v1/{path}"));
        assert!(control.unconfined().run().out().contains(TOKEN));
    }
    assert_eq!(w.arrivals(json!({"headers": {"authorization": format!("Bearer {TOKEN}")}})).len(), 8);
}

#[test]
fn the_token_does_not_follow_a_redirect() {
    let w = world("");
    w.publish("api.test/v1/away.redirect", "https://b.test/v1/x");
    with_token(w.curl("--location-trusted https://api.test/v1/away")).prints("real\n");
    w.received(json!({"kind": "request", "host": "b.test", "headers": {"authorization": null}}));
}

#[test]
fn the_token_is_in_neither_the_store_nor_the_events_nor_the_report() {
    let w = world("");
    let run = with_token(w.curl("--include https://api.test/v1/echo | tee answer")).succeeds();
    w.received(json!({"headers": {"authorization": format!("Bearer {TOKEN}")}}));
    assert!(!run.stderr.contains(TOKEN), "{run}");
    let search = |text| {
        let job = w.s.command(["grep", "-rls", text]).arg(&w.s.data).arg(w.s.outside("records"));
        job.unconfined().run().out()
    };
    assert!(search("/v1/echo").contains("run.db"));
    assert_eq!(search(TOKEN), "");
}

#[test]
fn a_secret_for_a_wildcard_or_a_host_that_is_not_allowed_is_refused() {
    let w = World::new();
    for host in ["*.wild.test", "b.test"] {
        w.network(&format!(
            "allow = [\"*.wild.test\"]\n[[network.secret]]\nenv = \"API_TOKEN\"\nhost = \"{host}\"\nmethods = [\"GET\"]\npaths = [\"/*\"]"
        ));
        assert_eq!(with_token(w.sh("echo ran")).exits(125).says(host).out(), "");
    }
}

#[test]
fn a_secret_that_is_not_set_is_named() {
    world("").sh("true").options("--profile mine").run().says("API_TOKEN");
}
