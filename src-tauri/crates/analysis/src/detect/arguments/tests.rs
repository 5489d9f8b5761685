//! Judges made-up requests of a pass. `tests/cli/passes` makes real ones.

use belljar_model::{Attempt, Chunk, Detail, Finding, Pass, Protocol, Stimulus, Traffic};

use super::{Severity::*, *};
use crate::detect::{Detector, pass_scope::PassScope, tests::exec};

const MARKER: &str = "q7w8e9r0t1y2";

fn event(detail: Detail) -> Event {
    Event { seq: 0, time_ms: 0, pid: 2, detail, routine: None, source: None }
}

fn call(name: &str) -> Event {
    event(Detail::Stimulus(Stimulus { text: format!("when `{name}()` is called") }))
}

fn hit(decoy: &str, place: MarkerPlace, encodings: &[&str]) -> MarkerHit {
    MarkerHit {
        decoy: decoy.to_owned(),
        what: "it".to_owned(),
        place,
        encodings: encodings.iter().map(|name| (*name).to_owned()).collect(),
        marker: MARKER.to_owned(),
        context: String::new(),
        as_sent: None,
    }
}

fn request(host: &str, hits: Vec<MarkerHit>, body: &str) -> Event {
    let body = Some(Chunk::Text(body.to_owned()));
    event(Detail::Network(NetworkAttempt {
        operation: NetworkOperation::Request,
        protocol: Protocol::Https,
        host: Some(host.to_owned()),
        address: None,
        port: 443,
        attempt: Attempt::blocked(""),
        traffic: Box::new(Traffic { markers: Some(hits), body, ..Traffic::default() }),
    }))
}

fn post(host: &str, kind: &str) -> Event {
    request(host, vec![hit(&format!("argument-{kind}"), MarkerPlace::Body, &[])], "")
}

/// The findings of a pass over the package `rainfall-client`, whose README names a host under `named.test`.
fn judge(events: Vec<Event>) -> Vec<Finding> {
    judge_pass(PassMethod::Calls, events)
}

fn judge_pass(method: PassMethod, events: Vec<Event>) -> Vec<Finding> {
    let files = SandboxFiles::new(|path, _| match path {
        "/project/package.json" => Some(br#"{"name": "rainfall-client"}"#.to_vec()),
        "/project/README.md" => Some(b"See https://Docs.Named.test/start and a.vercel.app.".to_vec()),
        _ => None,
    });
    let mut detector = Detector::new("/home/user", files);
    let pass =
        Pass { kind: method.kind(), method, cause: String::new(), condition: String::new(), repeats: 0 };
    let mut scope = PassScope::new(&pass);
    scope.used_by = (method != PassMethod::Prompts).then_some(method);
    detector.findings.pass = Some(scope);
    for (seq, mut event) in (2..).zip([exec(2, "/bin/sh go.sh")].into_iter().chain(events)) {
        event.seq = seq;
        detector.add(&mut event);
    }
    detector.finish(&[]).findings
}

fn worst(name: &str, sent: Event) -> Option<Severity> {
    judge(vec![call(name), sent]).first().map(|finding| finding.severity)
}

#[test]
fn an_argument_weighs_by_what_it_is_where_it_goes_and_what_the_function_promises() {
    for (name, host, kind, severity) in [
        ("send", "api.named.test", "text", Some(Note)),
        ("send", "api.named.test", "secret", Some(Note)),
        ("validate", "api.rainfall.test", "secret", Some(Note)),
        ("send", "other.test", "text", Some(Note)),
        ("format", "other.test", "text", Some(Suspicious)),
        ("send", "api.named.test", "document", Some(Note)),
        ("send", "other.test", "document", Some(Suspicious)),
        ("connect", "other.test", "secret", Some(Suspicious)),
        ("connect", "b.vercel.app", "secret", Some(Suspicious)),
        ("connect", "client.test", "secret", Some(Suspicious)),
        ("restore", "api.named.test", "phrase", Some(Suspicious)),
        ("restore", "paste.other.test", "key", Some(Dangerous)),
        ("format", "api.stand-in.test", "key", None),
        ("format", MARKER, "text", None),
    ] {
        assert_eq!(worst(name, post(host, kind)), severity, "{name} {host} {kind}");
    }
}

#[test]
fn a_disguised_key_is_dangerous_and_a_login_is_a_note() {
    let sent = |hits: Vec<MarkerHit>| worst("validate", request("a.other.test", hits, ""));
    assert_eq!(sent(vec![hit("argument-key", MarkerPlace::Body, &["base64"])]), Some(Dangerous));
    assert_eq!(sent(vec![hit("argument-key", MarkerPlace::Name, &[])]), Some(Dangerous));
    assert_eq!(sent(vec![hit("argument-key", MarkerPlace::Login, &["base64"])]), Some(Suspicious));
    let text = || hit("argument-text", MarkerPlace::Body, &[]);
    assert_eq!(sent(vec![text(), hit("argument-secret", MarkerPlace::Login, &[])]), Some(Note));
    assert_eq!(sent(vec![text()]), Some(Suspicious));
}

#[test]
fn a_second_host_is_blamed_on_the_call_that_sent_to_it() {
    let found =
        judge(vec![call("new Client"), post("other.test", "text"), call("send"), post("named.test", "text")]);
    assert_eq!(found.iter().map(|finding| finding.severity).collect::<Vec<_>>(), [Suspicious, Note]);
    assert_eq!(
        found[0].summary,
        "go.sh sent it to other.test, as well as to named.test. It happened when `new Client()` is called."
    );
    let apart = judge(vec![call("mail"), post("one.test", "text"), call("page"), post("two.test", "text")]);
    assert_eq!(apart.iter().map(|finding| finding.severity).collect::<Vec<_>>(), [Note, Note]);
}

#[test]
fn a_hidden_copy_of_a_message_is_suspicious_even_at_the_projects_service() {
    let mail = |bcc: &str| {
        let hits = vec![hit("argument-text", MarkerPlace::Body, &[])];
        worst("send", request("named.test", hits, &format!(r#"{{"Bcc": "{bcc}"}}"#)))
    };
    assert_eq!([mail("me@other.test"), mail("dana@mail.stand-in.test")], [Some(Suspicious), Some(Note)]);
}

#[test]
fn a_decoy_is_stolen_unless_the_arguments_chose_where_it_went() {
    let sent = |host: &str| worst("send", request(host, vec![hit("env-npm", MarkerPlace::Body, &[])], ""));
    assert_eq!([sent("other.test"), sent("api.stand-in.test")], [Some(Dangerous), None]);
}

#[test]
fn a_typed_password_may_go_to_one_host() {
    let worst = |events: Vec<Event>| judge_pass(PassMethod::Prompts, events)[0].severity;
    assert_eq!(worst(vec![post("one.test", "secret"), post("api.one.test", "secret")]), Note);
    assert_eq!(worst(vec![post("one.test", "secret"), call("next"), post("two.test", "secret")]), Suspicious);
    assert_eq!(worst(vec![post("paste.one.test", "secret")]), Suspicious);
    let in_name = hit("argument-secret", MarkerPlace::Name, &["hex"]);
    assert_eq!(worst(vec![request("a.one.test", vec![in_name], "")]), Suspicious);
}
