//! Gives each finding above a note a fingerprint: a hash of its rule, of what it is about, and of the code that caused it.
//! A user's acceptance names that hash, and so lapses when the code changes.

mod code_log;
mod file_changes;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::LazyLock,
};

use aws_lc_rs::digest::{SHA256, digest};
use belljar_model::{AttemptResult, Code, Detail, Event, Finding, Severity, StepStart};
use regex::{Captures, Regex};

use self::code_log::CodeLog;
use super::{Detector, finding_set::FindingDraft};
use crate::{files::SandboxFiles, process_table::TrackedProcess};

/// A finding that is about more things than this gets no fingerprint.
const MAX_TOPICS: usize = 1000;
/// Past this many interpreters that read their input, no later finding gets one.
const MAX_INPUT_READERS: usize = 100_000;

/// What lies behind one finding and its repeats.
#[derive(Default)]
struct Cause {
    /// Its hosts and paths, and the words that say what was done.
    topics: BTreeSet<String>,
    commands: BTreeSet<usize>,
    has_unknown_code: bool,
}

#[derive(Default)]
pub struct Fingerprints {
    code: CodeLog,
    /// By the finding's index.
    causes: BTreeMap<usize, Cause>,
    /// The findings whose process is not known, each with whether that was in a pass. Any command of that pass, or of the
    /// ordinary steps, may have caused them.
    unattributed: HashSet<(usize, bool)>,
    /// The `serial` of each interpreter that takes its code from its input, which is not seen.
    input_readers: HashSet<u64>,
}

impl Fingerprints {
    pub fn begin(&mut self, step: &StepStart) {
        self.code.begin(step);
    }

    /// Takes in a draft that has become, or been merged with, the finding at `index`.
    pub fn add(&mut self, index: usize, draft: &FindingDraft, severity: Severity) {
        if severity == Severity::Note {
            return;
        }
        let topics = &mut self.causes.entry(index).or_default().topics;
        if topics.len() <= MAX_TOPICS {
            topics.insert(without_random_parts(&draft.topic));
            // The order of names and the sizes of what was sent differ from run to run.
            let what = without_random_parts(&draft.what);
            let words = what.split(|c: char| !c.is_alphanumeric());
            topics.extend(words.filter(|word| word.chars().all(char::is_alphabetic)).map(str::to_owned));
        }
        self.add_repeat(index, draft.process);
    }

    /// Binds the finding at `index` to the code of one more process that has caused it.
    pub fn add_repeat(&mut self, index: usize, process: &TrackedProcess) {
        let Some(cause) = self.causes.get_mut(&index) else { return };
        cause.has_unknown_code |= self.code.is_full()
            || self.input_readers.len() >= MAX_INPUT_READERS
            || process.interpreters.iter().any(|serial| self.input_readers.contains(serial));
        let Some(own) = self.code.command_of(process) else {
            self.unattributed.insert((index, self.code.is_in_pass()));
            return;
        };
        for command in self.code.lineage(own) {
            cause.commands.insert(command);
            self.code.want(command);
        }
    }

    /// Call it when a pass ends, while its fork of the files lasts.
    pub fn settle(&mut self, files: &SandboxFiles) {
        for (index, cause) in &mut self.causes {
            if self.unattributed.remove(&(*index, self.code.is_in_pass())) {
                cause.commands.extend(self.code.current_commands());
                self.code.current_commands().for_each(|command| self.code.want(command));
            }
        }
        self.code.settle(files);
    }

    /// All that a finding's fingerprint stands for, as text.
    fn describe(&self, finding: &Finding, cause: &Cause) -> Option<String> {
        if cause.has_unknown_code || cause.commands.is_empty() || cause.topics.len() > MAX_TOPICS {
            return None;
        }
        // As a set, a pass that repeats a finding with the same code adds nothing.
        let mut code = BTreeSet::<&String>::new();
        for command in &cause.commands {
            code.extend(self.code.contents(*command)?);
        }
        serde_json::to_string(&(&finding.rule, finding.severity, &cause.topics, code)).ok()
    }
}

impl Detector {
    /// Notes the code that an event loads or changes. Call it after the rules have seen the event.
    pub fn follow_code(&mut self, event: &Event) {
        let Fingerprints { code, input_readers, .. } = &mut self.findings.fingerprints;
        if let Detail::Exec(exec) = &event.detail
            && exec.attempt.result == AttemptResult::Allowed
            && exec.code() == Some(Code::Input)
            && input_readers.len() < MAX_INPUT_READERS
        {
            input_readers.insert(self.process_table.get(event.pid).serial);
        }
        code.add(event, &self.process_table);
        code.read_due(&self.files);
    }

    pub fn has_loaded(&self, path: &str) -> bool {
        self.findings.fingerprints.code.has_loaded(path)
    }

    /// Gives the run's final findings their fingerprints. Those from the scan and from earlier runs keep theirs.
    pub fn add_fingerprints(&mut self, findings: &mut [Finding]) {
        let fingerprints = &mut self.findings.fingerprints;
        fingerprints.settle(&self.files);
        // Findings that differ only in a temporary name are numbered, so that accepting one does not accept the others.
        let mut counts = HashMap::<String, u32>::new();
        for finding in findings {
            if finding.severity == Severity::Note {
                finding.fingerprint = None;
            } else if let Some(cause) = fingerprints.causes.get(&(finding.id as usize - 1)) {
                finding.fingerprint = fingerprints.describe(finding, cause).map(|text| {
                    let shared = sha256(text.as_bytes());
                    let count = counts.entry(shared.clone()).or_default();
                    *count += 1;
                    sha256(format!("{shared} {count}").as_bytes())
                });
            }
        }
    }
}

fn sha256(bytes: &[u8]) -> String {
    digest(&SHA256, bytes)
        .as_ref()
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(hex_digit)
        .collect()
}

fn hex_digit(value: u8) -> Option<char> {
    char::from_digit(value.into(), 16)
}

/// Takes out what differs from run to run: temporary names, process ids, queries, markers and times.
fn without_random_parts(text: &str) -> String {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(/tmp|/dev/shm)/[^ ]*|/proc/[0-9]+|\?[^ ]*|[0-9A-Za-z]{16,}|[0-9]{6,}")
            .expect("the pattern is valid")
    });
    let replace = |found: &Captures| {
        let is_word = found[0].len() < 24 && found[0].bytes().all(|c| c.is_ascii_alphabetic());
        if is_word { found[0].to_owned() } else { "*".to_owned() }
    };
    PART.replace_all(text, replace).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_and_paths_stay_and_what_differs_between_runs_goes() {
        for text in ["raw.githubusercontent.com", "10.0.0.1:4444", "~/.config/autostart/a1.desktop"] {
            assert_eq!(without_random_parts(text), text);
        }
        for (text, stable) in [
            ("wrote /tmp/tmp.Xa3/run.sh and", "wrote * and"),
            ("/proc/41/environ", "*/environ"),
            ("https://a.test/get?id=Qx", "https://a.test/get*"),
            ("4f9a0c1d2e3b4a5c6d.a.test", "*.a.test"),
            ("~/.bashrc.1767225600", "~/.bashrc.*"),
        ] {
            assert_eq!(without_random_parts(text), stable);
        }
    }
}
