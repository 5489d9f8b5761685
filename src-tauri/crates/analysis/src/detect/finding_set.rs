//! The findings and doubts so far. A repeat adds its evidence to the finding that it repeats.

use std::collections::{BTreeSet, HashMap, HashSet};

use belljar_model::{Doubt, Evidence, EvidenceKind, Finding, PassMethod, Severity};

use super::{
    changed_world,
    event_lines::EventLines,
    fingerprints::Fingerprints,
    pass_scope::{PassScope, unlabelled},
    rules::{DetectionRule, RULES},
};
use crate::{doubts::Doubts, pattern::any_text, process_table::TrackedProcess, wording::shorten};

/// Past this many findings of one rule and severity, more are added to the last as evidence.
const MAX_SIMILAR: usize = 12;
const MAX_EVENTS: usize = 40;

/// A finding before it is worded and merged with its repeats.
pub struct FindingDraft<'a> {
    pub rule: &'static DetectionRule,
    pub process: &'a TrackedProcess,
    pub what: String,
    /// Drafts with the same rule, subject and topic are repeats of one finding.
    pub topic: String,
    pub succeeded: bool,
    pub is_note: bool,
    pub links: Vec<Evidence>,
    pub excerpt: Option<String>,
}

impl<'a> FindingDraft<'a> {
    pub fn new(rule: &str, process: &'a TrackedProcess, what: impl Into<String>) -> Self {
        let what = what.into();
        let (rule, topic) = (RULES.named(rule), what.clone());
        Self { rule, process, what, topic, succeeded: true, is_note: false, links: Vec::new(), excerpt: None }
    }

    pub fn about(self, topic: &str) -> Self {
        Self { topic: topic.to_owned(), ..self }
    }

    pub fn link(mut self, kind: EvidenceKind, label: &str, event: u64) -> Self {
        self.links.push(Evidence { kind, label: shorten(label), event: Some(event).filter(|seq| *seq > 0) });
        self
    }

    pub fn key(&self) -> FindingKey {
        (&self.rule.id, self.process.subject(), self.topic.clone())
    }
}

/// What identifies a finding: its rule, subject and topic.
pub type FindingKey = (&'static str, String, String);

#[derive(Default)]
pub struct FindingSet {
    pub step: Option<u32>,
    /// None outside a pass.
    pub pass: Option<PassScope>,
    findings: Vec<Finding>,
    /// The world that the pass under way has changed to, if any.
    pub world: Option<PassMethod>,
    index_by_key: HashMap<FindingKey, usize>,
    pub fingerprints: Fingerprints,
    pub lines: EventLines,
    /// The indexes of the findings that are new or changed, and not yet in the event stream.
    pub unreported: BTreeSet<usize>,
    /// The hosts and paths in findings above a note.
    pub flagged_targets: HashSet<String>,
    pub doubts: Doubts,
    /// What the pass under way could not see. It counts only if the pass takes the place of a step.
    pub pass_doubts: Doubts,
    /// Whether this run has done something after which no download is followed.
    pub stops_downloads: bool,
    /// The steps that an editor would have run without being asked.
    pub unasked_steps: HashSet<Option<u32>>,
}

impl FindingSet {
    /// Adds a finding from the scan or from an earlier run.
    pub fn import(&mut self, finding: Finding) {
        if finding.severity != Severity::Note {
            let labels = finding.chain.iter().map(|link| &link.label);
            let texts = labels.chain([&finding.summary]).chain(&finding.excerpt);
            let words =
                texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)));
            let hosts = words.map(|word| word.trim_matches('.')).filter(|word| word.contains('.'));
            self.flagged_targets.extend(hosts.map(str::to_lowercase));
        }
        self.unreported.insert(self.findings.len());
        self.findings.push(Finding { id: self.findings.len() as u64 + 1, ..finding });
    }

    /// Records what a rule could not see, as a whole sentence. A pass is an extra, so what it misses is no doubt.
    pub fn doubt(&mut self, sentence: String) {
        if self.pass.is_none() {
            self.doubts.add_from_event(Doubt::new(sentence));
        } else {
            self.pass_doubts.add_from_event(Doubt::new(sentence));
        }
    }

    /// Records code that was not seen. That is a doubt in a pass too, since it is more than a failure.
    pub fn doubt_in_any_step(&mut self, sentence: String) {
        self.doubts.add_from_event(Doubt::new(sentence));
    }

    /// Lets the next draft with the key `new` replace the finding with the key `old`, if there is one. A pass replaces
    /// only its own findings.
    pub fn promote(&mut self, old: &FindingKey, new: FindingKey) {
        let is_own = |index: &usize| self.pass.is_none() || self.findings[*index].step == self.step;
        if self.index_by_key.get(old).is_some_and(is_own)
            && !self.index_by_key.contains_key(&new)
            && let Some(index) = self.index_by_key.remove(old)
        {
            self.index_by_key.insert(new, index);
        }
    }

    /// Whether a process of the current `step` runs as a side effect of opening, installing or building something.
    pub fn is_unasked(&self, process: &TrackedProcess) -> bool {
        self.unasked_steps.contains(&self.step)
            || process.owning_script.as_ref().is_some_and(|script| script.is_unasked)
    }

    /// Whether the pass under way calls a library's exports.
    pub fn is_calling(&self) -> bool {
        self.pass.as_ref().is_some_and(PassScope::calls_exports)
    }

    /// Whether a process of the current `step` has a finding above a note, for what its present program did.
    pub fn has_alarm_about(&self, process: &TrackedProcess) -> bool {
        self.findings.iter().any(|finding| {
            (finding.process, finding.step) == (Some(process.pid), self.step)
                && finding.severity != Severity::Note
                && finding.events.iter().any(|seq| *seq >= process.since)
        })
    }

    /// A draft as it counts in a changed world. None if an earlier step has reported it.
    fn in_world<'a>(&self, draft: FindingDraft<'a>) -> Option<FindingDraft<'a>> {
        let Some(world) = self.world else { return Some(draft) };
        let key = draft.key();
        // A pass that answers the code can show more than the step did.
        let only_repeats = self.pass.as_ref().is_some_and(|scope| scope.pass.method == world);
        let is_repeat = only_repeats
            && self.index_by_key.iter().any(|(earlier, index)| {
                let known = &self.findings[*index];
                known.set_off_by.is_none() && changed_world::is_repeat(&key, earlier)
            });
        let is_note = draft.is_note || changed_world::is_expected(world, key.0);
        (!is_repeat).then_some(FindingDraft { is_note, ..draft })
    }

    pub fn add(&mut self, draft: FindingDraft) {
        let Some(mut draft) = self.in_world(draft) else { return };
        draft.is_note |= self.pass.as_ref().is_some_and(|scope| scope.has_asked_for(&draft));
        let (key, FindingDraft { rule, process, .. }) = (draft.key(), &draft);
        if process.is(&rule.unless) {
            return;
        }
        let severity = match () {
            () if draft.is_note || process.is(&rule.note_for) => Severity::Note,
            () if rule.suspicious_if_asked && !self.is_unasked(process) => Severity::Suspicious,
            () => rule.severity,
        };
        self.stops_downloads |= severity == Severity::Dangerous
            || (severity == Severity::Suspicious && any_text(&RULES.lists.stops_downloads, &rule.id));
        let summary = fill_summary(&rule.summary, &key.1, &draft.what, draft.succeeded);
        let mut chain = process.chain();
        chain.extend(draft.links.iter().cloned());
        let events: Vec<u64> = draft.links.iter().filter_map(|link| link.event).collect();
        let mut new = Finding {
            id: self.findings.len() as u64 + 1,
            source: self.lines.of_chain(&chain),
            chain,
            process: Some(process.pid).filter(|pid| *pid != 0),
            step: self.step,
            excerpt: draft.excerpt.clone(),
            ..Finding::new(&rule.id, severity, summary, &rule.why)
        };
        if let Some(scope) = &self.pass {
            // What happened without this pass was not set off by it.
            let is_known = |((id, _, topic), index): (&FindingKey, &usize)| {
                let known = &self.findings[*index];
                (*id, topic) == (key.0, &key.2) && known.step != self.step && known.severity <= severity
            };
            if self.index_by_key.iter().any(is_known) {
                for (_, index) in self.index_by_key.iter().filter(|entry| is_known(*entry)) {
                    self.fingerprints.add_repeat(*index, process);
                }
                return;
            }
            // A repeat keeps the stimulus that first led to it.
            let first = self.index_by_key.get(&key).map(|index| &self.findings[*index]);
            new.set_off_by =
                first.filter(|first| first.severity == severity).and_then(|first| first.set_off_by.clone());
            scope.label(&mut new);
        }

        let is_similar = |known: &&Finding| {
            known.rule == rule.id && known.severity == severity && known.from_run.is_none()
        };
        let overflow =
            || self.findings.iter().filter(is_similar).nth(MAX_SIMILAR - 1).map(|last| last.id as usize - 1);
        let index = match (self.index_by_key.get(&key).copied(), overflow) {
            (Some(index), _) => {
                let known = &mut self.findings[index];
                // A repeat leaves the finding with the stimulus that first set it off.
                let differs = (unlabelled(known), &known.excerpt, known.severity)
                    != (unlabelled(&new), &new.excerpt, severity);
                if differs && severity <= known.severity {
                    new.source = new.source.take().or(known.source.take());
                    *known = Finding { id: known.id, events: std::mem::take(&mut known.events), ..new };
                    self.unreported.insert(index);
                }
                index
            }
            (None, overflow) => overflow().unwrap_or_else(|| {
                self.index_by_key.insert(key, self.findings.len());
                self.import(new);
                self.findings.len() - 1
            }),
        };
        self.fingerprints.add(index, &draft, severity);
        let known = &mut self.findings[index].events;
        for event in events {
            if known.len() < MAX_EVENTS && !known.contains(&event) {
                known.push(event);
            }
        }
        if severity != Severity::Note && self.flagged_targets.len() < 10_000 {
            self.flagged_targets.insert(draft.topic);
        }
    }

    /// Makes a note of a finding that later evidence has cleared, and adds the reason to its summary.
    pub fn make_note(&mut self, id: u64, reason: &str) {
        let index = id as usize - 1;
        self.findings[index].severity = Severity::Note;
        self.findings[index].summary.extend([" ", reason]);
        self.unreported.insert(index);
    }

    pub fn reword(&mut self, summary_of: impl Fn(&Finding) -> Option<String>) {
        for (index, finding) in self.findings.iter_mut().enumerate() {
            if let Some(summary) = summary_of(finding).filter(|summary| *summary != finding.summary) {
                finding.summary = summary;
                self.unreported.insert(index);
            }
        }
    }

    pub fn take_updates(&mut self) -> Vec<Finding> {
        std::mem::take(&mut self.unreported).into_iter().map(|index| self.findings[index].clone()).collect()
    }

    /// The findings, the worst first.
    pub fn sorted(&self) -> Vec<Finding> {
        let mut findings = self.findings.clone();
        findings.sort_by_key(|finding| (finding.severity, finding.is_from_scan()));
        findings
    }
}

fn fill_summary(template: &str, who: &str, what: &str, succeeded: bool) -> String {
    let mut parts = template.split('{');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for (slot, rest) in parts.filter_map(|part| part.split_once('}')) {
        text.push_str(match slot.strip_prefix("did ").and_then(|verbs| verbs.split_once('|')) {
            Some((did, tried)) => {
                if succeeded {
                    did
                } else {
                    tried
                }
            }
            None if slot == "who" => who,
            None => what,
        });
        text.push_str(rest);
    }
    text
}
