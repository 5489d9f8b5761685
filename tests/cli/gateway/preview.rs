//! A server inside can be shown in the user's browser, on request.

use crate::harness::*;

const SERVER: &str = r#"
http.createServer((request, response) => {
  const status = request.url === "/away" ? 302 : 200;
  const loose = { "Content-Security-Policy": "default-src *", Refresh: "0; url=http://b.test/", Location: "http://b.test/" };
  response.writeHead(status, loose).end("inside\n");
}).listen(3000, "127.0.0.1", () => console.log("listening"));
process.stdin.on("data", () => process.exit());"#;

fn start(w: &World, options: &str) -> Running {
    let running = w.command(["node", "-e", SERVER]).options(options).start();
    running.await_output("listening");
    running
}

/// The running server, and the URL of its preview.
fn previewed(w: &World, profile: &str) -> (Running, String) {
    let running = start(w, &format!("--profile {profile} --preview 3000"));
    let event = running.await_event(json!({"kind": "preview", "port": 3000}));
    (running, event["url"].as_str().unwrap().to_owned())
}

fn port(url: &str) -> &str {
    url.rsplit(':').next().unwrap().trim_end_matches('/')
}

fn browse(w: &World, arguments: &str) -> Finished {
    w.curl(arguments).unconfined().run()
}

#[test]
fn a_preview_shows_the_page_is_reported_and_ends_with_the_run() {
    let w = World::new();
    let names = ["inspect", "classroom"].map(|profile| {
        let (mut running, url) = previewed(&w, profile);
        browse(&w, &url).prints("inside\n");
        running.send("stop\n");
        let run = running.finish().succeeds().says(&url).says("your own browser");
        assert_eq!(run.listed("previews", json!({"port": 3000, "url": url})).len(), 1);
        browse(&w, &url).exits(7);
        url.split_once(".localhost:").unwrap().0.to_owned()
    });
    assert_ne!(names[0], names[1]);
}

#[test]
fn a_preview_answers_only_to_its_own_name_and_only_on_loopback() {
    let w = World::new();
    let (_running, url) = previewed(&w, "inspect");
    for host in ["127.0.0.1", "localhost", "other.localhost"] {
        browse(&w, &format!("-o /dev/null -w '%{{http_code}}' http://{host}:{}/", port(&url))).prints("403");
    }
    browse(&w, &format!("--connect-to ::192.0.2.10: {url}")).exits(7);
    browse(&w, &format!("--connect-to ::127.0.0.1: {url}")).prints("inside\n");
}

#[test]
fn the_program_cannot_loosen_the_pages_policy_or_redirect_the_browser() {
    let w = World::new();
    let (_running, url) = previewed(&w, "inspect");
    for path in ["", "away"] {
        let head = browse(&w, &format!("--include {url}{path}")).succeeds().out().to_lowercase();
        for part in
            ["content-security-policy: default-src 'self'", "connect-src 'self'", "form-action 'self'"]
        {
            assert!(head.contains(part), "{head}");
        }
        assert!(!head.contains("b.test") && !head.contains('*'), "{head}");
    }
}

#[test]
fn nothing_is_forwarded_unless_asked_for() {
    let w = World::new();
    let listeners = || w.sh("ss -Hltn | wc -l").unconfined().run().succeeds().json().as_u64().unwrap();
    let before = listeners();
    let mut running = start(&w, "--profile inspect");
    assert_eq!(listeners(), before);
    running.send("stop\n");
    running.finish().reports(json!({"previews": []}));
    let _previewed = previewed(&w, "inspect");
    assert_eq!(listeners(), before + 1);
}

#[test]
fn a_preview_of_a_port_with_no_server_does_not_lead_to_the_hosts_own() {
    let w = World::new();
    let running = start(&w, "--preview 8080");
    let url = running.await_event(json!({"kind": "preview"}))["url"].as_str().unwrap().to_owned();
    browse(&w, &format!("-o /dev/null -w '%{{http_code}}' {url}")).prints("502");
    w.received_nothing();
}
