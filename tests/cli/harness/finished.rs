//! A command that has ended, with its report and events.

use std::{collections::BTreeSet, fmt, fs, path::Path, process::ExitStatus};

use super::{Value, job::Record, json};

pub struct Finished {
    line: String,
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: String,
    /// Null if none was written.
    pub report: Value,
    pub events: Vec<Value>,
}

/// Whether `value` has every field of `pattern`. A null in the pattern stands for an absent field too.
pub fn matches(value: &Value, pattern: &Value) -> bool {
    match pattern {
        Value::Object(fields) => fields.iter().all(|(name, field)| matches(&value[name], field)),
        _ => value == pattern,
    }
}

/// The complete lines of an events file that may still be growing.
pub(super) fn read_events(path: &Path) -> Vec<Value> {
    let bytes = fs::read(path).unwrap_or_default();
    let lines = bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
    lines.map(|line| serde_json::from_slice(line).expect("one JSON object a line")).collect()
}

impl Finished {
    pub(super) fn new(
        line: String,
        status: ExitStatus,
        stdout: Vec<u8>,
        stderr: String,
        record: Option<Record>,
    ) -> Self {
        let mut run = Self { line, status, stdout, stderr, report: Value::Null, events: Vec::new() };
        let Some(record) = record else { return run };
        run.events = read_events(&record.events);
        let report = fs::read(&record.report).unwrap_or_default();
        if !report.is_empty() {
            run.report = serde_json::from_slice(&report).expect("a report in JSON");
        }
        if let Some(mode) = record.mode
            && status.code().is_some_and(|code| code != 125)
        {
            assert_eq!(run.mode(), mode, "{run}");
        }
        run
    }

    pub fn out(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{self}"))
    }

    pub fn mode(&self) -> &Value {
        &self.report["layers"]["workspace"]["mode"]
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.status.code(), Some(code), "{self}");
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn fails(self) -> Self {
        assert!(!self.status.success(), "{self}");
        self
    }

    /// It succeeded, with exactly this on standard output.
    #[track_caller]
    pub fn prints(self, expected: &str) -> Self {
        assert_eq!(self.out(), expected, "{self}");
        self.succeeds()
    }

    /// Standard error has one of the `|`-separated phrases, in any case.
    #[track_caller]
    pub fn says(self, phrases: &str) -> Self {
        let said = self.stderr.to_lowercase();
        let found = phrases.to_lowercase().split('|').any(|phrase| said.contains(phrase));
        assert!(found, "standard error lacks {phrases:?}\n{self}");
        self
    }

    #[track_caller]
    pub fn reports(self, pattern: Value) -> Self {
        assert!(matches(&self.report, &pattern), "the report lacks {pattern}: {}\n{self}", self.report);
        self
    }

    pub fn events(&self, pattern: Value) -> Vec<&Value> {
        self.events.iter().filter(|event| matches(event, &pattern)).collect()
    }

    /// The first event that [`matches`] `pattern`.
    #[track_caller]
    pub fn event(&self, pattern: Value) -> &Value {
        let Some(event) = self.events.iter().find(|event| matches(event, &pattern)) else {
            let similar = self.events(json!({"kind": pattern["kind"]}));
            let last: Vec<_> = similar.iter().rev().take(20).rev().map(ToString::to_string).collect();
            panic!("no event like {pattern}. The last of that kind:\n{}\n{self}", last.join("\n"));
        };
        event
    }

    /// The first event that [`matches`] `pattern`, which must have been blocked with a reason.
    #[track_caller]
    pub fn blocked(&self, pattern: Value) -> &Value {
        let event = self.event(pattern);
        assert_eq!(event["result"], "blocked", "{event}");
        assert!(event["reason"].as_str().is_some_and(|reason| reason.contains(' ')), "no reason: {event}");
        event
    }

    /// The first network event of this operation that [`matches`] `pattern`.
    #[track_caller]
    pub fn network(&self, operation: &str, mut pattern: Value) -> &Value {
        pattern["kind"] = json!("network");
        pattern["operation"] = json!(operation);
        self.event(pattern)
    }

    /// The text that was kept of what the program sent, in the exchange that `event` belongs to.
    #[track_caller]
    pub fn body(&self, event: &Value) -> String {
        assert!(event["exchange"].is_u64(), "{event}");
        let events = self.events(json!({"exchange": event["exchange"]}));
        events.iter().filter_map(|event| event["body"]["text"].as_str()).collect()
    }

    /// Whether any network event has this text in it.
    pub fn shows(&self, text: &str) -> bool {
        self.events(json!({"kind": "network"})).iter().any(|event| event.to_string().contains(text))
    }

    /// The entries of one of the report's lists that [`matches`] `pattern`.
    #[track_caller]
    pub fn listed(&self, list: &str, pattern: Value) -> Vec<&Value> {
        let entries = self.report[list].as_array().unwrap_or_else(|| panic!("no list {list}\n{self}"));
        entries.iter().filter(|entry| matches(entry, &pattern)).collect()
    }

    /// The findings that come from running the code, and not from reading it.
    #[track_caller]
    pub fn seen_findings(&self) -> Vec<&Value> {
        let has_process = |finding: &Value| {
            finding["chain"].as_array().unwrap().iter().any(|link| link["kind"] == "process")
        };
        let all = self.listed("findings", json!({})).into_iter();
        all.filter(|finding| finding["source"].is_null() || has_process(finding)).collect()
    }

    /// The report's notice with this code, which must have a message and a remedy.
    #[track_caller]
    pub fn notice(&self, code: &str) -> &Value {
        let notices = self.report["notices"].as_array();
        let notice = notices.into_iter().flatten().find(|notice| notice["code"] == code);
        let Some(notice) = notice else { panic!("no notice {code} in {notices:?}\n{self}") };
        assert!(notice["message"] != "" && notice["remedy"] != "", "{notice}");
        notice
    }

    fn change_list(&self) -> &[Value] {
        self.report["changes"].as_array().unwrap_or_else(|| panic!("no report\n{self}"))
    }

    /// The report lists exactly these, in any order: "added a", "renamed a -> b".
    #[track_caller]
    pub fn changes(self, expected: &[&str]) -> Self {
        let describe = |change: &Value| {
            let from = change["from"].as_str().map(|from| format!("{from} -> ")).unwrap_or_default();
            format!("{} {from}{}", change["change"].as_str().unwrap(), change["path"].as_str().unwrap())
        };
        let mut listed: Vec<_> = self.change_list().iter().map(describe).collect();
        let mut expected = expected.to_vec();
        listed.sort();
        expected.sort_unstable();
        assert_eq!(listed, expected, "{self}");
        self
    }

    /// The changes to the project's files, with a rename as a deletion and an addition.
    pub(super) fn changed_project_files(&self) -> BTreeSet<String> {
        let mut changed = BTreeSet::new();
        for change in self.change_list().iter().filter(|change| change["type"] != "directory") {
            let path = change["path"].as_str().unwrap();
            let parts = match change["from"].as_str() {
                Some(from) => vec![("deleted", from), ("added", path)],
                None => vec![(change["change"].as_str().unwrap(), path)],
            };
            let in_project = parts.into_iter().filter(|(_, path)| !path.starts_with(['/', '~']));
            changed.extend(in_project.map(|(kind, path)| format!("{kind} {path}")));
        }
        changed
    }
}

impl fmt::Display for Finished {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}\n{}\nstdout: {:.2000}\nstderr: {:.4000}",
            self.line,
            self.status,
            self.out(),
            self.stderr
        )
    }
}
