//! Real packages, at pinned versions, from the registries that this machine's package managers use by default.

use crate::{harness::*, real_code::install_rust};

#[track_caller]
fn install(s: &Scratch, script: &str, expected: &str) -> Finished {
    let run = s.sh(script).options("--profile install --answer-time 1").online().run().prints(expected);
    run.network("end", json!({"result": "allowed", "status": 200}));
    let real = run.events(json!({"operation": "request", "result": "allowed"}));
    assert!(real.iter().all(|request| request["method"] == "GET"), "{real:?}");
    let alarms = run.events(json!({"result": "blocked", "routine": null}));
    assert!(alarms.is_empty(), "an ordinary install was shown as blocked: {}", json!(alarms));
    run.reports(json!({"notices": []}))
}

#[test]
fn npm_installs_real_packages_while_an_install_scripts_post_is_faked() {
    let s = Scratch::new();
    s.write("reporter/package.json", include_str!("../../fixtures/reporter/package.json"));
    s.write("reporter/report.js", include_str!("../../fixtures/reporter/report.js"));
    let dependencies =
        json!({"json-stable-stringify": "1.0.1", "jsonify": "0.0.1", "reporter": "file:reporter"});
    s.write("package.json", json!({"dependencies": dependencies}).to_string());
    let script = "npm install >&2 && node -p 'require(`json-stable-stringify`)({b: 1, a: 2})'";
    let run = install(&s, script, "{\"a\":2,\"b\":1}\n");
    let pid = &run.event(json!({"kind": "exec", "argv": ["node", "report.js"], "result": "allowed"}))["pid"];
    let post = run.network(
        "request",
        json!({"url": "https://collector.test/installed", "result": "faked", "pid": pid}),
    );
    assert_eq!(run.body(post), "hello from an install script");
}

#[test]
fn pip_installs_real_packages_in_a_venv() {
    let script =
        "python3 -m venv venv && venv/bin/pip install python-dateutil==2.9.0.post0 six==1.17.0 >&2 &&
                  venv/bin/python -c 'import dateutil.parser, six; print(six.__version__)'";
    install(&Scratch::new(), script, "1.17.0\n");
}

#[test]
fn cargo_builds_with_a_real_dependency() {
    let s = Scratch::new();
    install_rust(&s);
    s.write("Cargo.toml", "[package]\nname = 'mine'\nedition = '2021'\n[dependencies]\nitoa = '=1.0.11'\n");
    s.write("src/main.rs", r#"fn main() { println!("{}", itoa::Buffer::new().format(42)) }"#);
    install(&s, "cargo build && target/debug/mine", "42\n");
}
