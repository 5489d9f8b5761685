//! Finds the flows in the text that a run has evaluated.

use std::{
    collections::HashSet,
    sync::{atomic::Ordering::Relaxed, mpsc},
    thread,
    time::Duration,
};

use belljar_model::{DroppedFile, Evidence, EvidenceKind, Finding, Problem, ProblemCode, text};
use belljar_preflight::fingerprint;
use belljar_syntax::{Facts, Flow, Language, SourceFile, Standing};
use belljar_workspace::Workspace;

use super::{
    batches::is_aside,
    findings::{self, FlowFinding},
    same_contents,
};
use crate::{Projects, ScanProgress};

/// The hooks tell no more of a text than this.
const CUT_BYTES: u64 = 256 << 10;

impl Projects {
    /// Gives the findings in some evaluated texts that add to those that are `known`, and a notice if not all of them
    /// could be parsed. It blocks for at most `limit`.
    pub fn read_evaluated(
        &self,
        texts: &[DroppedFile],
        workspace: &Workspace,
        known: &[Finding],
        limit: Duration,
    ) -> (Vec<Finding>, Option<Problem>) {
        let (mut kept, mut sources, mut gaps) = (Vec::new(), Vec::new(), Vec::new());
        for text in texts {
            let Some(bytes) = text.sha256.as_ref().and_then(|hash| workspace.dropped_files.read(hash).ok())
            else {
                gaps.push(format!("{} could not be kept", text.path));
                continue;
            };
            if text.size >= CUT_BYTES {
                gaps.push(format!("{} was cut at {} KiB", text.path, CUT_BYTES >> 10));
            }
            let (language, ending) = match text.evaluated_by.as_deref() {
                Some("python") => (Language::Python, "py"),
                Some("bash") => (Language::Shell, "sh"),
                _ => (Language::JavaScript, "js"),
            };
            sources.push(SourceFile { path: format!("{}.{ending}", kept.len()), language, bytes });
            kept.push(text);
        }
        let facts = self.read_within(&sources, limit).unwrap_or_else(|cause| {
            gaps.insert(0, cause);
            Facts::default()
        });

        let named = |path: &str| kept.iter().copied().zip(&sources).find(|(_, source)| source.path == path);
        let skipped = facts.skipped.iter().filter(|skipped| !skipped.is_malformed());
        gaps.extend(skipped.filter_map(|it| Some(format!("{} {}", named(&it.file)?.0.path, it.reason))));
        let (mut found, mut said) = (Vec::new(), HashSet::new());
        for flow in facts.flows {
            let Some((text, source)) = named(&flow.to.file) else { continue };
            if let Some(mut new) = finding_in(text, flow)
                && said.insert((&source.path, new.finding.summary.clone()))
            {
                if found.len() < findings::MAX_EXCERPTS {
                    new.quote(&source.bytes);
                }
                found.push(new);
            }
        }
        (findings::listed(found, known, &mut same_contents(workspace)), notice_of(&gaps))
    }

    /// The error ends a sentence about why nothing was read.
    fn read_within(&self, sources: &[SourceFile], limit: Duration) -> Result<Facts, String> {
        if sources.is_empty() {
            return Ok(Facts::default());
        }
        let (progress, (done, reading)) = (&ScanProgress::default(), mpsc::channel::<()>());
        thread::scope(|scope| {
            scope.spawn(move || {
                let is_late = reading.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout);
                progress.cancelled.store(is_late, Relaxed);
            });
            let read = self.read_texts(sources, progress);
            let cause = if progress.cancelled.load(Relaxed) { "took too long" } else { "failed" };
            drop(done);
            read.map_err(|_| format!("the parser {cause}"))
        })
    }
}

/// A flow's finding, at the line that evaluated its text.
fn finding_in(text: &DroppedFile, mut flow: Flow) -> Option<FlowFinding> {
    let at = text.evaluated_at.as_ref();
    let standing = match at.filter(|at| at.package.is_none()) {
        Some(at) if is_aside(&at.file) => Standing::Aside,
        Some(_) => Standing::Own,
        None => Standing::Dependency,
    };
    let name = format!("The {}", text.path);
    (flow.from.file, flow.to.file) = (name.clone(), name);
    let mut finding = belljar_syntax::finding(&flow, standing)?;
    finding.source = at.cloned();
    finding.chain.push(Evidence { kind: EvidenceKind::Script, label: text.path.clone(), event: None });
    if let Some(package) = at.and_then(|at| at.package.as_ref()) {
        finding.summary += &format!(" The dependency {package} evaluated it.");
        finding
            .chain
            .insert(0, Evidence { kind: EvidenceKind::Dependency, label: package.clone(), event: None });
    }
    let digest = text.sha256.clone()?;
    finding.fingerprint = fingerprint(&finding, &digest);
    Some(FlowFinding { finding, flow, digest })
}

/// It is no doubt, since the text has run, and what it did was watched.
fn notice_of(gaps: &[String]) -> Option<Problem> {
    let (first, rest) = gaps.split_first()?;
    let more = match rest.len() as u64 {
        0 => String::new(),
        some => format!(" {} not read whole either.", text::count(some, "more text was", "more texts were")),
    };
    let message = format!("Not all of the evaluated text was parsed: {first}.{more}");
    Some(Problem::new(ProblemCode::Incomplete, message, "Read the copies that are kept with the run."))
}

#[cfg(test)]
mod tests {
    use belljar_model::{Severity, SourceLine};
    use belljar_syntax::{FlowEnd, Origin, Sink};

    use super::*;

    /// The finding for a text that sends the environment to a host which it does not fix.
    fn evaluated_in(file: &str, package: Option<&str>, sha256: &str) -> Finding {
        let at = SourceLine { package: package.map(str::to_owned), ..SourceLine::new(file, 7) };
        let text = DroppedFile {
            path: format!("text evaluated at {file}:7"),
            size: 100,
            sha256: Some(sha256.to_owned()),
            kept_at: None,
            evaluated_by: Some("node".to_owned()),
            evaluated_at: Some(at.clone()),
        };
        let from = FlowEnd { file: "0.js".to_owned(), line: 1, end_line: 1, what: "process.env".to_owned() };
        let to = FlowEnd { what: "fetch".to_owned(), ..from.clone() };
        let flow = Flow { origin: Origin::Environment, from, sink: Sink::Request, to, address: None };
        let finding = finding_in(&text, flow).unwrap().finding;
        assert_eq!(finding.source, Some(at));
        finding
    }

    #[test]
    fn a_flow_has_the_line_and_the_standing_of_the_code_that_evaluated_it() {
        let own = evaluated_in("main.js", None, "1");
        assert!(own.summary.starts_with("The text evaluated at main.js:7 reads"), "{}", own.summary);
        assert!(own.severity == Severity::Suspicious && own.is_from_scan());
        assert_ne!(own.fingerprint, evaluated_in("main.js", None, "2").fingerprint);
        assert_eq!(evaluated_in("node_modules/a/index.js", Some("a"), "1").severity, Severity::Note);
        assert_eq!(evaluated_in("test/main.js", None, "1").severity, Severity::Note);
    }
}
