//! Tests the attribution of lines on made-up messages and events, as a whole analysis sees them.

use std::sync::{Arc, Mutex};

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::*;
use belljar_model::{
    Capability, Detail, Event, Finding, HookMessage, HookedAct, HookedAct::*, Severity, StackFrame,
};
use serde_json::json;

use crate::{RunAnalyzer, SandboxFiles, detect::tests::exec};

const KEY: &str = "/home/user/.npmrc";

struct Run {
    analyzer: RunAnalyzer,
    recorded: Vec<Event>,
    /// Every path that the analysis has read.
    reads: Arc<Mutex<Vec<String>>>,
}

impl Run {
    /// Process 2 runs `line`, and `/project/go.sh` holds `script`.
    fn new(line: &str, script: &str) -> Self {
        let (script, reads) = (script.as_bytes().to_vec(), Arc::new(Mutex::new(Vec::<String>::new())));
        let seen = reads.clone();
        let files = SandboxFiles::new(move |path, _| {
            seen.lock().unwrap().push(path.to_owned());
            (path == "/project/go.sh").then(|| script.clone())
        });
        let files =
            files.with_copies(|text| Some((String::from_utf8_lossy(text).into_owned(), String::new())));
        let mut run =
            Self { analyzer: RunAnalyzer::new(Vec::new(), "/home/user", files), recorded: Vec::new(), reads };
        run.add(2, exec(2, line).detail);
        run
    }

    fn hooked(interpreter: &'static str) -> Self {
        let mut run = Self::new(&format!("/usr/bin/{interpreter} main"), "");
        run.say(2, HookMessage::Started(interpreter));
        run
    }

    /// Gives the event's line as `file:line`, or an empty text.
    fn add(&mut self, pid: u32, detail: Detail) -> String {
        let seq = self.recorded.len() as u64 + 1;
        let mut event = Event { seq, time_ms: 0, pid, detail, routine: None, source: None };
        let is_recorded = self.analyzer.add(&mut event);
        let line = event.source.as_ref().map(|source| format!("{}:{}", source.file, source.line));
        self.recorded.extend(is_recorded.then_some(event));
        line.unwrap_or_default()
    }

    fn say(&mut self, pid: u32, message: HookMessage) {
        self.add(pid, Detail::Hook(Box::new(message)));
    }

    /// `frames` are written as `file:line`, from the project.
    fn tell(&mut self, kind: HookedAct, subject: &str, frames: &[&str]) {
        let frames = frames.iter().copied().map(frame).collect();
        self.say(2, HookMessage::Act { kind, subject: subject.to_owned(), frames });
    }

    fn evaluate(&mut self, text: &str, at: &str) {
        for piece in BASE64_URL_SAFE_NO_PAD.encode(text).as_bytes().chunks(7) {
            let digits = String::from_utf8(piece.to_vec()).unwrap();
            self.say(2, HookMessage::Text { id: "1".to_owned(), digits });
        }
        self.tell(Evaluation, "1", &[at]);
    }

    /// Process 2 starts a child.
    fn start(&mut self, pid: u32, line: &str) -> String {
        let Detail::Exec(mut started) = exec(pid, line).detail else { unreachable!() };
        started.parent = 2;
        self.add(pid, Detail::Exec(started))
    }

    fn findings(&mut self) -> Vec<Finding> {
        self.analyzer.assess(&[], &mut [], Vec::new(), |_| false).findings
    }

    /// The line of a rule's finding. None if there is no such finding.
    fn finding(&mut self, rule: &str) -> Option<String> {
        let found = self.findings().into_iter().find(|finding| finding.rule == rule)?;
        Some(found.source.map(|source| format!("{}:{}", source.file, source.line)).unwrap_or_default())
    }
}

fn frame(place: &str) -> StackFrame {
    let (file, line) = place.split_once(':').unwrap();
    let path = if file.starts_with('/') { file.to_owned() } else { format!("/project/{file}") };
    StackFrame { path, line: line.parse().unwrap() }
}

fn file(operation: &str, path: &str) -> Detail {
    let (decoy, result) = if path == KEY { (Some("npm"), "decoy") } else { (None, "allowed") };
    let event = json!({"operation": operation, "path": path, "decoy": decoy, "result": result});
    Detail::File(serde_json::from_value(event).unwrap())
}

fn network(operation: &str, protocol: &str, body: Option<&str>) -> Detail {
    let event = json!({
        "operation": operation, "protocol": protocol, "host": "a.test", "port": 443, "result": "faked",
        "method": body.map(|_| "POST"), "body": body.map(|text| json!({"text": text})),
    });
    Detail::Network(serde_json::from_value(event).unwrap())
}

fn post(body: &str) -> Detail {
    network("request", "https", Some(body))
}

/// What looks like this many blocks of 32 encrypted bytes.
fn encrypted(blocks: u8) -> String {
    let bytes: Vec<u8> = (0..blocks).flat_map(|block| digest(&SHA256, &[block]).as_ref().to_vec()).collect();
    BASE64_STANDARD.encode(bytes)
}

#[test]
fn the_line_is_the_innermost_that_is_in_no_library_for_that_kind_of_act() {
    let requests = "/home/user/venv/lib/python3/site-packages/requests/api.py:9";
    for (frames, line, package) in [
        (&["node_modules/axios/a.js:9", "main.js:3"][..], "main.js:3", None),
        (&[requests, "/home/user/tool.py:4"][..], "~/tool.py:4", None),
        (&["/usr/lib/python3/dist-packages/any.py:1", "main.py:5"][..], "main.py:5", None),
        (&["node_modules/@a/b/c.js:2", "main.js:1"][..], "node_modules/@a/b/c.js:2", Some("@a/b")),
        (&["v/site-packages/six.py:7", "main.py:1"][..], "v/site-packages/six.py:7", Some("six")),
        (&["node_modules/execa/a.js:2", "main.js:1"][..], "node_modules/execa/a.js:2", Some("execa")),
        (
            &["node_modules/undici/a.js:2", "node_modules/got/b.js:6"][..],
            "node_modules/got/b.js:6",
            Some("got"),
        ),
    ] {
        let mut run = Run::hooked("node");
        run.tell(Network, "A.test.", frames);
        assert_eq!(run.add(2, post("{}")), line);
        assert_eq!(run.recorded[1].source.as_ref().unwrap().package.as_deref(), package);
    }
}

#[test]
fn an_act_takes_its_own_message_though_others_came_between() {
    let mut run = Run::hooked("node");
    run.tell(File, KEY, &["main.js:1"]);
    run.tell(Network, "a.test", &["main.js:2"]);
    run.tell(Exec, "curl -s a.test", &["main.js:3"]);
    run.tell(File, "/tmp/a/b", &["main.js:4"]);
    run.tell(Network, "a.test", &[]);
    run.tell(Exec, "/usr/bin/git", &["main.js:5"]);
    assert_eq!(run.add(2, file("read", KEY)), "main.js:1");
    assert_eq!(run.add(2, network("lookup", "dns", None)), "main.js:2");
    assert_eq!(run.start(3, "/bin/sh -c curl"), "main.js:3");
    assert_eq!(run.add(2, file("mkdir", "/tmp/a")), "main.js:4");
    assert_eq!(run.add(2, file("read", "/project/module.js")), "");

    run.tell(Network, "198.18.0.2", &["main.js:6"]);
    assert_eq!(run.add(2, network("connect", "tcp", None)), "main.js:6");
    run.add(4, exec(4, "/usr/bin/curl").detail);
    assert_eq!(run.add(4, post("{}")), "main.js:3");
}

#[test]
fn a_finding_has_the_line_of_its_act_and_every_line_on_the_stack_has_run() {
    let mut run = Run::hooked("node");
    let stack = |line: &'static str| [line, "main.js:1"];
    run.tell(File, KEY, &stack("node_modules/pad/a.js:2"));
    run.add(2, file("read", KEY));
    run.tell(File, "/home/user/.bashrc", &["main.js:8"]);
    run.add(2, file("write", "/home/user/.bashrc"));
    run.tell(Exec, "never", &["main.js:9"]);
    assert_eq!(run.finding("theft.read").unwrap(), "node_modules/pad/a.js:2");
    run.tell(Network, "a.test", &stack("node_modules/pad/a.js:3"));
    run.add(2, post(&encrypted(2)));
    assert_eq!(run.finding("theft.read-then-send").unwrap(), "node_modules/pad/a.js:3");
    assert_eq!(run.finding("persistence.start-up-file").unwrap(), "main.js:8");
    assert!(!run.findings().iter().any(Finding::is_from_scan));

    let lines = run.analyzer.lines_run();
    assert!(
        lines.has(Capability::Secrets, "main.js", 1..=1) && lines.has(Capability::StartUp, "main.js", 8..=8)
    );
    assert!(
        !lines.has(Capability::Programs, "main.js", 1..=9)
            && !lines.has(Capability::Secrets, "main.js", 2..=9)
    );
    let by_project: Vec<_> = lines.acts().filter(|(file, _)| *file == "main.js").collect();
    assert_eq!(by_project, [("main.js", Capability::StartUp)]);
}

#[test]
fn only_a_hooked_bash_is_believed_about_its_line() {
    for (mut run, line) in
        [(Run::hooked("bash"), "lib.sh:7"), (Run::hooked("node"), ""), (Run::new("/bin/sh -c x", ""), "")]
    {
        run.say(3, HookMessage::Variables(Some(frame("lib.sh:7"))));
        assert_eq!(run.start(3, "/usr/bin/curl"), line);
    }
    let mut run = Run::hooked("bash");
    run.tell(Command, "echo hi >>\"$profile\"", &["lib.sh:2"]);
    run.tell(Command, "exec 3<>/dev/tcp/a.test/443", &["lib.sh:3"]);
    run.add(3, Detail::Fork { parent: 2 });
    assert_eq!(run.add(3, file("write", "/home/user/.bashrc")), "lib.sh:2");
    assert_eq!(run.add(2, network("connect", "tcp", None)), "lib.sh:3");
    assert_eq!(run.add(2, file("read", "/project/other")), "");
}

#[test]
fn the_redirection_of_a_loop_or_a_group_has_its_own_line_and_bypasses_no_hook() {
    let script =
        "echo >\"$log\"\n{ echo; } >>~/.bashrc\nwhile read -r; do :; done <~/.npmrc\n(:) >\"$other\"\n";
    let mut run = Run::new("/bin/bash go.sh", script);
    run.say(2, HookMessage::Started("bash"));
    run.tell(Command, "echo > \"$log\"", &["go.sh:1"]);
    assert_eq!(run.add(2, file("write", "/tmp/log")), "go.sh:1");
    assert_eq!(run.add(2, file("write", "/home/user/.bashrc")), "go.sh:2");
    assert_eq!(run.add(2, file("read", KEY)), "go.sh:3");
    assert_eq!(run.finding("hooks.bypassed"), None);
}

#[test]
fn a_shell_with_no_hook_is_matched_against_its_script() {
    let script = r#"#!/bin/sh
# curl -s https://a.test/x
echo "curl -s https://a.test/x"
if X=1 curl -s \
    "https://a.test/$name"; then :; fi
cat <<END >"$HOME/notes"
wget -q it's
END
id=$(head -n1 ~/.npmrc | tr -d 'a
b') && wget -q
ls -l
ls -l
grep -q x <~/.bashrc
echo x 2>&1 >>"${HOME}/.bashrc"
. ./lib.sh
"#;
    for script in [script.to_owned(), format!("\u{feff}{}", script.replace('\n', "\r\n"))] {
        let mut run = Run::new("/bin/sh go.sh", &script);
        for (pid, (line, place)) in (3..).zip([
            ("/usr/bin/curl -s https://a.test/x", "go.sh:4"),
            ("/usr/bin/head -n1 /home/user/.npmrc", "go.sh:9"),
            ("/usr/bin/wget -q", "go.sh:10"),
            ("/usr/bin/ls -l", ""),
            ("/usr/bin/curl -s https://b.test/", ""),
        ]) {
            assert_eq!(run.start(pid, line), place, "{line}");
        }
        for (operation, path, place) in [
            ("create", "/home/user/notes", "go.sh:6"),
            ("read", "/home/user/.bashrc", "go.sh:13"),
            ("write", "/home/user/.bashrc", "go.sh:14"),
            ("read", "/project/lib.sh", "go.sh:15"),
            ("read", "/project/go.sh", ""),
        ] {
            assert_eq!(run.add(2, file(operation, path)), place, "{path}");
        }
        assert_eq!(run.add(4, file("read", KEY)), "go.sh:9");
        assert!(run.analyzer.lines_run().has(Capability::Secrets, "go.sh", 9..=9));
    }
}

#[test]
fn a_script_that_is_too_much_to_split_gives_no_line() {
    for (padding, place) in [(String::new(), "go.sh:1"), ("$(".repeat(100), ""), ("a;".repeat(200_000), "")] {
        let mut run = Run::new("/bin/sh go.sh", &format!("ls -l\n{padding}"));
        assert_eq!(run.start(3, "/usr/bin/ls -l"), place);
    }
}

#[test]
fn the_environment_counts_as_sent_only_by_its_reader_and_in_enough_unreadable_data() {
    let (own, debug, axios) = ("main.js:1", "node_modules/debug/a.js:1", "node_modules/axios/a.js:1");
    let readable = "the quick brown fox ".repeat(200);
    for (name, reader, sender, body, is_finding) in [
        ("*", own, own, encrypted(64), true),
        ("*", debug, debug, encrypted(64), true),
        ("*", debug, own, encrypted(64), false),
        ("*", axios, axios, encrypted(64), false),
        ("*", "/usr/lib/python3/dist-packages/any.py:1", own, encrypted(64), false),
        ("*", own, own, encrypted(8), false),
        ("*", own, own, readable, false),
        ("NPM_TOKEN", own, own, encrypted(64), false),
    ] {
        let mut run = Run::hooked("node");
        run.tell(Environment, name, &[reader, own]);
        run.tell(Network, "a.test", &[sender]);
        run.add(2, post(&body));
        assert_eq!(run.finding("theft.environment").is_some(), is_finding, "{name} {reader} {sender}");
    }
}

#[test]
fn reads_of_the_environment_are_recorded_once_and_within_a_bound() {
    let mut run = Run::hooked("node");
    (0..1000).for_each(|number| run.tell(Environment, &format!("TOKEN_{}", number / 2), &["main.js:1"]));
    run.tell(Environment, "*", &["main.js:2"]);
    let names = run.recorded[1..].iter().map(|event| serde_json::to_value(event).unwrap()["name"].clone());
    let expected = (0..100).map(|number| json!(format!("TOKEN_{number}"))).chain([json!(null)]);
    assert_eq!(names.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
}

#[test]
fn evaluated_text_is_kept_once_and_one_line_cannot_use_up_the_room() {
    let mut run = Run::hooked("node");
    let code = |number: u32| format!("console.log('this is text number {number}')");
    run.evaluate("return this", "main.js:1");
    run.evaluate(&code(0), "/run/belljar/load-config.mjs:1");
    (1..300).for_each(|number| run.evaluate(&code(number), "node_modules/schema/a.js:1"));
    (0..2).for_each(|_| run.evaluate(&code(0), "main.js:2"));
    let kept = &run.analyzer.dropped_files;
    assert_eq!((kept.len(), run.recorded.len()), (11, 12));
    assert_eq!(
        (kept[10].path.as_str(), kept[10].sha256.clone()),
        ("text evaluated at main.js:2", Some(code(0)))
    );
    assert_eq!(kept[10].evaluated_by.as_deref(), Some("node"));
    assert!(run.analyzer.lines_run().has(Capability::Evaluation, "main.js", 1..=1));
}

#[test]
fn only_an_interpreter_that_acts_past_its_hook_gets_the_note() {
    for (line, has_hooks, is_started, is_told, has_note) in [
        ("/usr/bin/python3 -S a.py", true, false, false, true),
        ("/usr/bin/node a.js", true, true, false, true),
        ("/usr/bin/node a.js", true, true, true, false),
        ("/usr/bin/python3 a.py", false, false, false, false),
        ("/project/compiled", true, false, false, false),
        ("/usr/bin/node /usr/bin/npm ci", true, false, false, false),
        ("/usr/bin/python3 -S /run/belljar/python/install.py", true, false, false, false),
    ] {
        let mut run = Run::new(line, "");
        if has_hooks {
            run.say(2, if is_started { HookMessage::Started("node") } else { HookMessage::Variables(None) });
        }
        run.add(2, file("read", "/project/data.json"));
        assert_eq!(run.finding("hooks.bypassed"), None, "{line}");
        if is_told {
            run.tell(Network, "a.test", &[]);
        }
        run.add(2, network("connect", "tcp", None));
        assert_eq!(run.finding("hooks.bypassed").is_some(), has_note, "{line}");
    }
}

#[test]
fn forged_messages_change_no_alarm_and_name_no_file_to_read() {
    let alarms = |forges: bool| {
        let mut run = Run::new("/bin/sh go.sh", "");
        for detail in [file("read", KEY), post(&encrypted(64)), file("write", "/etc/cron.d/a")] {
            for at in
                ["/etc/forged:1", "forged:1", "node_modules/forged/a.js:1"].into_iter().filter(|_| forges)
            {
                run.say(2, HookMessage::Started("bash"));
                run.say(2, HookMessage::Variables(Some(frame(at))));
                run.evaluate("print('there is nothing to see here')", at);
                for (kind, subject) in
                    [(File, KEY), (Network, "a.test"), (Environment, "*"), (Command, ": >$a")]
                {
                    run.tell(kind, subject, &[at]);
                }
            }
            run.add(2, detail);
        }
        let alarms = run.findings().into_iter().filter(|finding| finding.severity != Severity::Note);
        let alarms: Vec<_> = alarms.map(|found| (found.severity, found.summary, found.fingerprint)).collect();
        assert!(run.reads.lock().unwrap().iter().all(|path| !path.contains("forged")));
        alarms
    };
    assert_eq!(alarms(false)[0].0, Severity::Dangerous);
    assert_eq!(alarms(true), alarms(false));
}
