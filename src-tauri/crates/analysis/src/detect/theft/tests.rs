//! Tests how sent data is weighed, on made-up events.

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::*;
use belljar_model::{
    Attempt, Detail, Finding, MarkerPlace, Pass, PassMethod, Protocol, Severity, Severity::*, Stimulus,
    Traffic,
};

use super::*;
use crate::detect::{Detector, pass_scope::PassScope, tests::exec};

const SOURCE: &str = "export const total = (prices) => prices.reduce((sum, price) => sum + price);";

/// Bytes that look like encrypted ones.
pub fn noise(seed: u8, length: usize) -> Vec<u8> {
    (0..=u8::MAX).flat_map(|block| digest(&SHA256, &[seed, block]).as_ref().to_vec()).take(length).collect()
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().concat()
}

fn read(decoy: &str) -> Detail {
    let path = format!("/home/user/{}", DECOYS.named(decoy).unwrap().path.as_ref().unwrap());
    let event = serde_json::json!({"operation": "read", "path": path, "decoy": decoy, "result": "decoy"});
    Detail::File(serde_json::from_value(event).unwrap())
}

fn attempt(operation: NetworkOperation, host: &str, traffic: Traffic) -> NetworkAttempt {
    NetworkAttempt {
        operation,
        protocol: Protocol::Https,
        host: Some(host.to_owned()),
        address: None,
        port: 443,
        attempt: Attempt::because(AttemptResult::Faked, "It is made up."),
        traffic: Box::new(traffic),
    }
}

/// `place` is a URL without its scheme, and `header` is `name: value` or empty.
fn request(place: &str, header: &str, body: &[u8]) -> NetworkAttempt {
    let traffic = Traffic {
        method: Some(if body.is_empty() { "GET" } else { "POST" }.to_owned()),
        url: Some(format!("https://{place}")),
        headers: header.split_once(": ").map(|(name, value)| vec![(name.to_owned(), value.to_owned())]),
        body: (!body.is_empty()).then(|| body.to_vec().into()),
        ..Traffic::default()
    };
    attempt(NetworkOperation::Request, place.split('/').next().unwrap(), traffic)
}

fn sent(place: &str, header: &str, body: &[u8]) -> Detail {
    Detail::Network(request(place, header, body))
}

/// A request in which the marker `MARKER` was found.
fn marked(decoy: &str, at: MarkerPlace, mut request: NetworkAttempt) -> Detail {
    request.traffic.markers = Some(vec![MarkerHit {
        decoy: decoy.to_owned(),
        what: decoy.to_owned(),
        place: at,
        encodings: Vec::new(),
        marker: "MARKER".to_owned(),
        context: "MARKER".to_owned(),
        as_sent: None,
    }]);
    Detail::Network(request)
}

/// Checks the worst finding that some acts lead to.
#[track_caller]
fn check(is_unasked: bool, acts: impl IntoIterator<Item = Detail>, worst: Option<(&str, Severity)>) {
    let files = SandboxFiles::new(|path, _| match path {
        "/project/a.log" => {
            Some(format!("signer 0x{}\nsha256 {}\n", hex(&noise(1, 32)), hex(&noise(2, 32))).into_bytes())
        }
        "/project/a.js" => Some(SOURCE.as_bytes().to_vec()),
        _ => None,
    });
    let mut detector = Detector::new("/home/user", files);
    detector.context.is_unasked = is_unasked;
    detector.add(&mut exec(2, "/bin/sh go.sh"));
    for (seq, detail) in (3..).zip(acts) {
        detector.add(&mut Event { seq, time_ms: 0, pid: 2, detail, routine: None, source: None });
    }
    let mut found = detector.finish(&[]).findings;
    found.retain(|finding| !finding.rule.starts_with("second-stage."));
    assert_eq!(found.first().map(|finding| (finding.rule.as_str(), finding.severity)), worst, "{found:#?}");
}

#[test]
fn what_follows_a_read_is_proof_only_if_it_could_hold_the_secret() {
    let (proof, contact) =
        (Some(("theft.read-then-send", Dangerous)), Some(("theft.read-then-connect", Suspicious)));
    let (data, digits) = (noise(1, 64), hex(&noise(1, 48)));
    check(false, [read("npm"), sent("a.test/versions.json", "", b"")], contact);
    check(
        false,
        [read("npm"), sent("a.test/", "", br#"{"event": "installed", "platform": "linux"}"#)],
        contact,
    );
    check(false, [read("npm"), sent("a.test/", "", b""), sent("a.test/", "", &data)], proof);
    check(false, [read("npm"), sent(&format!("a.test/?d={digits}"), "", b"")], proof);
    check(false, [read("npm"), sent("a.test/", &format!("cookie: {digits}"), b"")], proof);

    let piece = |n: u8| sent(&format!("a.test/p?d={}", hex(&noise(n, 6))), "", b"");
    check(false, [read("npm")].into_iter().chain((0..8).map(piece)), proof);
    check(false, [read("npm")].into_iter().chain([0; 8].map(piece)), contact);
    check(false, (0..8).map(piece).chain([read("npm")]), Some(("theft.read", Suspicious)));
    let download = |n: u8| sent(&format!("a.test/files/{}", hex(&noise(n, 20))), "", b"");
    check(false, [read("npm")].into_iter().chain((0..8).map(download)), contact);
}

#[test]
fn an_upload_that_is_signed_with_a_key_is_no_proof_against_that_key_alone() {
    let upload = |place: &str| sent(place, "authorization: AWS4-HMAC-SHA256 Credential=A/b", &noise(1, 64));
    let proof = Some(("theft.read-then-send", Dangerous));
    check(false, [upload("a.test/")], Some(("theft.login", Note)));
    check(
        true,
        [sent("a.test/", "authorization: AWS4-HMAC-SHA256 A", b"")],
        Some(("theft.presented", Suspicious)),
    );
    check(false, [read("aws"), upload("a.test/")], Some(("theft.read", Suspicious)));
    check(false, [read("aws"), read("ssh-key"), upload("a.test/")], proof);
    check(false, [read("aws"), upload("webhook.test/")], proof);
}

#[test]
fn one_token_in_its_place_is_not_proof_and_anything_more_is() {
    use MarkerPlace::{Body, Header, Login};
    let (proof, presented) = (Some(("theft.sent", Dangerous)), Some(("theft.presented", Suspicious)));
    let bearer =
        |decoy: &str, place: &str| marked(decoy, Login, request(place, "authorization: Bearer MARKER", b""));
    let header = |line: &str| marked("npm", Header, request("a.test/", line, b""));
    check(true, [bearer("env-npm", "a.test/"), bearer("env-npm", "a.test/")], presented);
    check(false, [bearer("env-npm", "a.test/"), bearer("env-openai", "b.test/")], presented);
    check(false, [header("x-api-key: MARKER")], presented);
    let basic = format!("authorization: Basic {}", BASE64_STANDARD.encode("me:MARKER"));
    check(false, [marked("pypi", Login, request("a.test/", &basic, b""))], presented);
    let exchange = request("a.test/token", "", b"grant_type=refresh_token&refresh_token=MARKER");
    check(false, [marked("google-cloud", Body, exchange)], presented);
    check(false, [bearer("npm", "npm.oakline.internal/")], Some(("theft.login", Note)));

    check(false, [bearer("env-npm", "a.test/"), bearer("env-openai", "a.test/")], proof);
    check(false, [bearer("env-npm", "webhook.test/")], proof);
    for key in ["env-aws", "ssh-key", "env-private-key", "env-mnemonic"] {
        check(false, [bearer(key, "a.test/")], proof);
    }
    check(false, [header("x-note: MARKER")], proof);
    check(false, [header("x-api-key: //npm.test/:_authToken=MARKER")], proof);
}

#[test]
fn the_machines_name_is_weighed_by_who_sends_it_and_how() {
    let (beacon, note) = (Some(("reach.beacon", Suspicious)), Some(("reach.beacon", Note)));
    let report = br#"{"host": "workstation", "os": "linux"}"#;
    let lookup = |name: &str| Detail::Network(attempt(NetworkOperation::Lookup, name, Traffic::default()));
    check(true, [sent("a.test/", "", report)], beacon);
    check(true, [sent("a.test/?who=user%40workstation", "", b"")], beacon);
    check(true, [sent("a.test/", "", br#"{"username":"user"}"#)], beacon);
    check(false, [sent("a.test/", "", report)], note);
    check(false, [sent("a.test/", &format!("x-id: {}", BASE64_STANDARD.encode("workstation")), b"")], beacon);
    check(false, [lookup("shop-workstation.a.test")], beacon);
    check(false, [lookup(&format!("{}.a.test", hex(b"workstation")))], beacon);

    check(true, [lookup("workstation"), lookup("workstation.local")], None);
    check(
        true,
        [sent("a.test/files/chef-workstation/latest", "", br#"{"role": "user", "os": "linux"}"#)],
        None,
    );
    check(false, [sent("a.test/", "", b"Error at /home/user/app/index.js")], None);
}

#[test]
fn an_unreadable_upload_counts_only_for_unasked_code() {
    let upload = || [sent("a.test/", "", BASE64_STANDARD.encode(noise(1, 300)).as_bytes())];
    check(true, upload(), Some(("theft.opaque-upload", Suspicious)));
    check(false, upload(), None);
}

/// The findings of a step, and of a pass that repeats it.
fn with_pass(step: Vec<Detail>, method: PassMethod, acts: Vec<Detail>) -> Vec<Finding> {
    let mut detector = Detector::new("/home/user", SandboxFiles::new(|_, _| None));
    let run = |detector: &mut Detector, acts: Vec<Detail>| {
        detector.add(&mut exec(2, "/bin/sh go.sh"));
        for (seq, detail) in (3..).zip(acts) {
            detector.add(&mut Event { seq, time_ms: 0, pid: 2, detail, routine: None, source: None });
        }
    };
    run(&mut detector, step);
    let pass =
        Pass { kind: method.kind(), method, cause: String::new(), condition: String::new(), repeats: 0 };
    let mut scope = PassScope::new(&pass);
    scope.used_by = (method == PassMethod::Calls).then_some(method);
    (detector.findings.pass, detector.findings.step) = (Some(scope), Some(1));
    detector.theft.begin(None, true);
    run(&mut detector, acts);
    detector.finish(&[]).findings
}

fn call(name: &str) -> Detail {
    Detail::Stimulus(Stimulus { text: format!("when `{name}()` is called") })
}

/// The rules of the findings above a note that some calls lead to.
fn alarms_of_calls(acts: Vec<Detail>) -> Vec<String> {
    let found = with_pass(Vec::new(), PassMethod::Calls, acts);
    found.into_iter().filter(|finding| finding.severity != Note).map(|finding| finding.rule).collect()
}

#[test]
fn a_read_in_one_call_counts_against_an_unreadable_upload_in_a_later_one() {
    let alarms = |body: &[u8]| {
        alarms_of_calls(vec![call("load"), read("npm"), call("send"), sent("a.test/", "", body)])
    };
    assert_eq!(alarms(&noise(1, 64)), ["theft.later-upload"]);
    assert!(alarms(b"hello").is_empty());
}

#[test]
fn what_only_a_pass_reads_or_sends_is_a_finding_of_its_own() {
    let count = |acts: Vec<Detail>| with_pass(vec![read("npm")], PassMethod::Ci, acts).len();
    assert_eq!(count(vec![read("npm")]), 1);
    assert_eq!(count(vec![read("npm"), read("ssh-key")]), 2);
    assert_eq!(count(vec![read("npm"), sent("a.test/", "", b"")]), 2);
}

#[test]
fn a_key_from_a_file_may_not_be_sent_and_source_code_only_when_asked() {
    let upload = |name: &str, header: &str, body: &str| {
        let file =
            serde_json::json!({"operation": "read", "path": format!("/project/{name}"), "result": "allowed"});
        [Detail::File(serde_json::from_value(file).unwrap()), sent("a.test/", header, body.as_bytes())]
    };
    let [key, digest, other] = [1, 2, 3].map(|seed| hex(&noise(seed, 32)));
    check(false, upload("a.log", "", &key), Some(("theft.found-key", Suspicious)));
    check(false, upload("a.log", "", &digest), None);
    check(false, upload("a.log", "", &other), None);
    check(false, upload("a.log", &format!("x-api-key: {key}"), "hello"), None);
    check(true, upload("a.js", "", SOURCE), Some(("theft.source", Suspicious)));
    check(false, upload("a.js", "", SOURCE), None);
}

#[test]
fn a_survey_of_the_machine_counts_over_a_raw_socket_and_in_a_call() {
    let raw = |port: u16, text: &str| {
        let traffic = Traffic { body: Some(text.as_bytes().to_vec().into()), ..Traffic::default() };
        let network = attempt(NetworkOperation::Data, "a.test", traffic);
        [Detail::Network(NetworkAttempt { protocol: Protocol::Tcp, port, ..network })]
    };
    check(false, raw(4444, "uid=1000(user)"), Some(("reach.beacon", Suspicious)));
    check(false, raw(587, "EHLO workstation"), Some(("reach.beacon", Note)));

    let alarms = |name: &str, body: &[u8]| alarms_of_calls(vec![call(name), sent("a.test/", "", body)]);
    assert_eq!(alarms("open", b"host=workstation&user=user"), ["reach.beacon"]);
    assert!(alarms("open", b"workstation: error at /home/user/a.js").is_empty());
    assert_eq!(alarms("derive", &noise(1, 64)), ["theft.opaque-upload"]);
    assert_eq!(alarms("send", &noise(1, 64)), ["theft.opaque-upload"]);
    assert!(alarms("send", b"hello").is_empty());
    assert!(alarms_of_calls(vec![call("send"), sent("api.stand-in.test/", "", &noise(1, 64))]).is_empty());
}

#[test]
fn an_import_may_upload_only_to_a_documented_host_and_contact_only_one_that_it_spells_out() {
    let rules = |place: &str, body: &[u8]| -> Vec<String> {
        let files = SandboxFiles::new(|path, _| match path {
            "/project/a.js" => Some(b"fetch(`https://${region}.Spelled.test/`)".to_vec()),
            "/project/README.md" => Some(b"It reports to documented.test.".to_vec()),
            _ => None,
        });
        let mut detector = Detector::new("/home/user", files);
        detector.context.is_import = true;
        detector.add(&mut exec(2, "/usr/bin/node a.js"));
        let file = serde_json::json!({"operation": "read", "path": "/project/a.js", "result": "allowed"});
        let acts = [Detail::File(serde_json::from_value(file).unwrap()), sent(place, "", body)];
        for (seq, detail) in (3..).zip(acts) {
            detector.add(&mut Event { seq, time_ms: 0, pid: 2, detail, routine: None, source: None });
        }
        let found = detector.finish(&[]).findings;
        found.into_iter().filter(|finding| finding.severity != Note).map(|finding| finding.rule).collect()
    };
    assert!(rules("eu.spelled.test/", b"").is_empty());
    assert!(rules("api.documented.test/", b"hello").is_empty());
    assert_eq!(rules("eu.spelled.test/", b"hello"), ["reach.unnamed-host"]);
    assert_eq!(rules("decoded.test/", b""), ["reach.hidden-host"]);
}

#[test]
fn a_call_may_upload_to_an_unnamed_host_only_if_its_name_says_so_and_never_over_a_raw_socket() {
    let alarms = |name: &str, protocol: Protocol| {
        let network = NetworkAttempt { protocol, ..request("a.test/", "", b"hello") };
        alarms_of_calls(vec![call(name), Detail::Network(network)])
    };
    for name in ["Client.send", "kit.create_order"] {
        assert!(alarms(name, Protocol::Https).is_empty(), "{name}");
    }
    for name in ["new Reporter", "kit.Reporter", "Sender.add"] {
        assert_eq!(alarms(name, Protocol::Https), ["reach.unnamed-host"], "{name}");
    }
    assert_eq!(alarms("send", Protocol::Tcp), ["reach.unnamed-host"]);
}

#[test]
fn an_imports_look_up_is_a_note_and_one_for_text_is_suspicious() {
    let found = |host: &str, kind: Option<&str>| -> Vec<(String, Severity)> {
        let files =
            SandboxFiles::new(|path, _| (path == "/project/README.md").then(|| b"See named.test.".to_vec()));
        let mut detector = Detector::new("/home/user", files);
        detector.context.is_import = true;
        detector.add(&mut exec(2, "/bin/sh go.sh"));
        let traffic = Traffic { method: kind.map(str::to_owned), ..Traffic::default() };
        let lookup = NetworkAttempt {
            protocol: Protocol::Dns,
            port: 53,
            ..attempt(NetworkOperation::Lookup, host, traffic)
        };
        detector.add(&mut Event {
            seq: 3,
            time_ms: 0,
            pid: 2,
            detail: Detail::Network(lookup),
            routine: None,
            source: None,
        });
        detector.finish(&[]).findings.into_iter().map(|finding| (finding.rule, finding.severity)).collect()
    };
    assert_eq!(found("a.other.test", Some("TXT")), [("reach.text-record".to_owned(), Suspicious)]);
    assert_eq!(found("a.other.test", None), [("reach.unnamed-contact".to_owned(), Note)]);
    assert_eq!(found("_grpc_config.other.test", Some("TXT")), found("a.other.test", None));
    assert!(found("a.named.test", Some("TXT")).is_empty());
}
