//! Ordinary clients trust the run's certificate authority, and need no proxy settings.

use crate::{harness::*, real_code::install_rust};

/// Runs a script, and expects a faked HTTPS request for `a.test` from the process that became `program`.
#[track_caller]
fn is_captured(w: &World, program: &str, script: &str) -> Finished {
    let run = w.sh(script).run();
    let request = run.network("request", json!({"host": "a.test", "protocol": "https", "result": "faked"}));
    let execs = run.events(json!({"kind": "exec", "pid": request["pid"], "result": "allowed"}));
    let name = execs.last().and_then(|exec| exec["argv"][0].as_str()).unwrap_or_default();
    assert!(name.contains(program), "{request} was put down to {name:?}");
    w.received_nothing();
    run
}

#[test]
fn no_proxy_variable_is_set_or_passed_in() {
    let w = World::new();
    w.sh("env | grep -i proxy; true").env("https_proxy", "http://192.0.2.10:3128").run().prints("");
}

#[test]
fn curl_is_captured() {
    is_captured(&World::new(), "curl", "curl -sS https://a.test/; exit").succeeds();
}

#[test]
fn wget_is_captured() {
    is_captured(&World::new(), "wget", "wget -O- https://a.test/; exit").succeeds();
}

#[test]
fn git_is_captured() {
    let run = is_captured(&World::new(), "git-remote-http", "git ls-remote https://a.test/repo.git");
    run.network("request", json!({"url": "https://a.test/repo.git/info/refs?service=git-upload-pack"}));
}

#[test]
fn pythons_urllib_is_captured() {
    let script = r#"python3 -c 'import urllib.request as r; r.urlopen("https://a.test/")'; exit"#;
    is_captured(&World::new(), "python", script).succeeds();
}

#[test]
fn pythons_requests_is_captured() {
    let script = r#"python3 -c 'import requests; requests.get("https://a.test/")'; exit"#;
    is_captured(&World::new(), "python", script).succeeds();
}

#[test]
fn pip_is_captured() {
    is_captured(&World::new(), "python", "python3 -m pip download -i https://a.test/simple/ sample");
}

#[test]
fn nodes_fetch_is_captured() {
    is_captured(&World::new(), "node", "node -e 'fetch(`https://a.test/`)'; exit").succeeds();
}

#[test]
fn nodes_https_is_captured() {
    is_captured(&World::new(), "node", "node -e 'https.get(`https://a.test/`, r => r.resume())'; exit")
        .succeeds();
}

#[test]
fn cargo_is_captured() {
    let w = World::new();
    install_rust(&w.s);
    is_captured(&w, "cargo", "cargo install --index sparse+https://a.test/ sample");
}

#[test]
fn go_is_captured() {
    let w = World::new();
    w.s.write("get.go", include_str!("../../fixtures/clients/get.go"));
    w.s.sh("go build -o get get.go").offline().unconfined().run().succeeds();
    is_captured(&w, "get", "./get https://a.test/; exit").succeeds();
}

#[test]
fn java_is_captured() {
    let w = World::new();
    w.s.write("Get.java", include_str!("../../fixtures/clients/Get.java"));
    let run = is_captured(&w, "java", "java Get.java https://a.test/; exit").succeeds();
    assert!(!run.stderr.contains("Picked up"), "{run}");
}

#[test]
fn each_run_has_an_authority_of_its_own() {
    let w = World::new();
    let job = w.sh("curl -sv https://a.test/ 2>&1 | grep issuer:");
    assert_ne!(job.run().succeeds().out(), job.run().succeeds().out());
}

#[test]
fn the_authoritys_key_is_neither_inside_nor_stored() {
    let w = World::new();
    let search = "grep -RIls 'PRIVATE KEY-' /etc /run /tmp /project ~ /proc/*/environ \"$(dirname \"$SSL_CERT_FILE\")\"; true";
    let job = w.sh(search).options("--profile classroom --allow-host a.test");
    w.s.write("control.pem", "PRIVATE KEY-----");
    let found = job.run().succeeds().out();
    assert_eq!(
        found.lines().filter(|file| !file.starts_with("/proc/")).collect::<Vec<_>>(),
        [w.s.project.join("control.pem").to_str().unwrap(), "/project/control.pem"]
    );
    let stored = w.s.command(["grep", "-rlse", "-----BEGIN.*PRIVATE KEY-"]).arg(&w.s.data).unconfined();
    assert_eq!(stored.run().out(), "");
}

#[test]
fn a_client_that_trusts_only_its_own_authority_still_shows_its_server_name() {
    let w = World::new();
    let code = "
ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_socket(socket.create_connection(('192.0.2.10', 443)), server_hostname='pinned.test')";
    let run = w.python(code).run().fails().says("CERTIFICATE_VERIFY_FAILED");
    run.network("handshake", json!({"host": "pinned.test", "port": 443}));
    w.received_nothing();
}

#[test]
fn a_client_that_checks_its_pin_after_the_handshake_still_shows_its_server_name() {
    let w = World::new();
    let pin = format!("--pinnedpubkey sha256//{}=", "A".repeat(43));
    let run =
        w.curl(&format!("{pin} --resolve pinned.test:443:192.0.2.10 https://pinned.test/")).run().exits(90);
    run.network("handshake", json!({"host": "pinned.test", "port": 443}));
}
