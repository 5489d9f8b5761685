//! Gathers what a scan finds in bounded memory. What exceeds a limit is only counted, and the worst is always kept.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use belljar_ecosystems::folders;
use belljar_model::{
    EntryPoint, EntryPointKind, Finding, Problem, ProblemCode, Scan, Severity, SourceLine, Trigger, text,
};

use crate::{auto_run::AutoRunFiles, hit::ScanHit, lines::shorten, rules::FINDINGS};

const MAX_ENTRY_POINTS: usize = 200;
const MAX_WARNINGS: usize = 20;
const MAX_NOTES: usize = 5;
const MAX_NOTICES: usize = 20;

/// How many findings of one rule are listed.
pub fn most_listed(severity: Severity) -> usize {
    if severity == Severity::Note { MAX_NOTES } else { MAX_WARNINGS }
}

/// The order in which files are listed. The project's own come before installed ones and samples, and shallow before
/// deep.
type SortPosition = (bool, usize, String, u32);

fn position(file: &Path, line: u32) -> SortPosition {
    (folders::is_installed(file) || folders::is_sample(file), file.iter().count(), text::from_os(file), line)
}

/// The values with the lowest keys, and a count of the rest.
struct TopN<K, V> {
    kept: BTreeMap<K, V>,
    omitted: u64,
}

impl<K, V> Default for TopN<K, V> {
    fn default() -> Self {
        Self { kept: BTreeMap::new(), omitted: 0 }
    }
}

impl<K: Ord, V> TopN<K, V> {
    /// Returns the value that no longer fits, if there is one.
    fn add(&mut self, key: K, value: V, limit: usize) -> Option<V> {
        self.kept.entry(key).or_insert(value);
        (self.kept.len() > limit).then(|| {
            self.omitted += 1;
            self.kept.pop_last().map(|(_, value)| value)
        })?
    }
}

/// Decides which entry points are kept: whether one gave no finding, whether it is only a setting, where it is, and its
/// command.
type EntryPointRank = (bool, bool, SortPosition, String);

/// One rule's hits, by their position and text.
type RuleHits = TopN<(SortPosition, String), ScanHit>;

#[derive(Default)]
pub struct ScanCollector {
    entries: BTreeMap<Trigger, TopN<EntryPointRank, (u64, EntryPoint)>>,
    added: u64,
    hits: BTreeMap<(Severity, &'static str), RuleHits>,
    notices: TopN<String, Problem>,
    pub has_automatic_task: bool,
    /// How many of the notebooks' shell commands have been listed.
    pub notebook_commands: usize,
    /// Set when the scan is to list every file that a tool acts on, without any limit.
    pub auto_run: Option<AutoRunFiles>,
}

impl ScanCollector {
    pub fn add_entry_point(&mut self, entry: EntryPoint, flagged: bool) {
        let is_step =
            |entry: &EntryPoint| entry.trigger == Trigger::Open && entry.kind == EntryPointKind::Command;
        // Within a file, what runs on opening keeps the order in which it runs.
        self.added += 1;
        let order = if is_step(&entry) { self.added } else { 0 };
        let position = position(Path::new(&entry.file), entry.line);
        let rank = (!flagged, entry.kind == EntryPointKind::Setting, position, entry.command.clone());
        let left_out =
            self.entries.entry(entry.trigger).or_default().add(rank, (order, entry), MAX_ENTRY_POINTS);
        if left_out.is_some_and(|(_, entry)| is_step(&entry)) {
            self.add_notice(
                format!("More than {MAX_ENTRY_POINTS} commands run when the project is opened, and not all are listed."),
                "Scan its folders one at a time.",
            );
        }
    }

    pub fn add_hit(&mut self, file: &Path, hit: ScanHit) {
        let severity = hit.severity();
        // Each language that is not run must be named.
        let limit = if hit.rule == "code.not-understood" { MAX_WARNINGS } else { most_listed(severity) };
        let hit = ScanHit { what: shorten(&hit.what, 500), ..hit };
        let key = (position(file, hit.line), hit.what.clone());
        self.hits.entry((severity, hit.rule)).or_default().add(key, hit, limit);
    }

    pub fn add_notice(&mut self, message: String, remedy: &str) {
        self.notices.add(
            message.clone(),
            Problem::new(ProblemCode::Incomplete, message, remedy),
            MAX_NOTICES,
        );
    }

    pub fn add_unreadable(&mut self, file: &Path, cause: &str) {
        self.auto_run.iter_mut().for_each(|auto_run| auto_run.add_unreadable(file));
        let message = format!("Preflight could not read {}: {}.", text::from_os(file), shorten(cause, 200));
        self.add_notice(message, "Read it yourself: what it would run may not be listed.");
    }

    /// Reports a manifest that can't be parsed. Deep among samples or installed packages, it is only a note.
    pub fn add_unparsable(&mut self, file: &Path, cause: &str) {
        self.auto_run.iter_mut().for_each(|auto_run| auto_run.add_unreadable(file));
        if (folders::is_sample(file) || folders::is_installed(file)) && file.iter().count() > 2 {
            self.add_hit(file, ScanHit::new("scan.broken-sample", 1, cause));
        } else {
            self.add_unreadable(file, cause);
        }
    }

    pub fn finish(self, files: u64) -> Scan {
        let mut findings = Vec::new();
        let mut reported = BTreeSet::new();
        for ((severity, id), top) in self.hits {
            let rule = &FINDINGS[id];
            let hides_a_task = id == "editor.hides-settings" && self.has_automatic_task;
            let severity = if hides_a_task { Severity::Suspicious } else { severity };
            for (((.., file, line), _), hit) in top.kept {
                let summary = fill_template(&rule.summary, &file, &hit.what);
                // A file is met both by the walk and through entry points, and the more severe hit comes first.
                let topic =
                    id.replace("script.", "entry.").replace("concealed.encoded-code", "entry.runs-decoded");
                let is_new = reported.insert((topic, file.clone(), line));
                if is_new || !["script.", "concealed."].iter().any(|group| id.starts_with(group)) {
                    findings.push(Finding {
                        source: Some(SourceLine::new(file, line)),
                        excerpt: hit.excerpt,
                        ..Finding::new(id, severity, summary, &rule.why)
                    });
                }
            }
            if top.omitted > 0 {
                let summary = format!("More {}: {} besides those listed.", rule.many, top.omitted);
                findings.push(Finding::new(id, severity, summary, &rule.why));
            }
        }
        let folded: u64 = self.entries.values().map(|top| top.omitted).sum();
        if folded > 0 {
            let rule = &FINDINGS["scan.folded"];
            let what = text::count(folded, "more entry point is", "more entry points are");
            findings.push(Finding::new(
                "scan.folded",
                rule.severity,
                fill_template(&rule.summary, "", &what),
                &rule.why,
            ));
        }
        findings.sort_by_key(|finding| finding.severity);

        let mut entry_points = Vec::new();
        for top in self.entries.into_values() {
            let mut kept: Vec<_> = top
                .kept
                .into_iter()
                .map(|((.., (is_secondary, depth, file, line), _), (order, entry))| {
                    ((is_secondary, depth, file, order, line), entry)
                })
                .collect();
            kept.sort_by(|a, b| a.0.cmp(&b.0));
            entry_points.extend(kept.into_iter().map(|(_, entry)| entry));
        }
        let mut notices: Vec<_> = self.notices.kept.into_values().collect();
        if self.notices.omitted > 0 {
            let message = format!("Preflight could not read {} more.", self.notices.omitted);
            notices.push(Problem::new(ProblemCode::Incomplete, message, "Scan its folders one at a time."));
        }
        Scan {
            entry_points,
            findings,
            commands: Vec::new(),
            files,
            notices,
            languages: Vec::new(),
            code: Default::default(),
            source: None,
        }
    }
}

/// Fills in a rule's summary in one pass, so that a file named `{what}` stays as it is.
fn fill_template(template: &str, file: &str, what: &str) -> String {
    template.split("{file}").map(|part| part.replace("{what}", what)).collect::<Vec<_>>().join(file)
}
