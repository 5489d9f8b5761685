//! Preflight: what a project would run, found without running any of it.

use std::{
    sync::atomic::{AtomicBool, AtomicU64},
    thread,
};

use belljar_model::{Problem, ProblemCode, Scan};

use crate::{Projects, Target};

/// Shared between a scan and whoever waits for it.
#[derive(Debug, Default)]
pub struct ScanProgress {
    /// How many files have been looked at.
    pub files: AtomicU64,
    /// Set it to end the scan early.
    pub cancelled: AtomicBool,
}

impl Projects {
    /// Scans the project, with its suggested commands, with only some of its code's places, and without its secrets. It
    /// blocks.
    pub fn scan(&self, target: &Target, progress: &ScanProgress) -> Result<Scan, Problem> {
        let mut scan = Scan { commands: self.inspect(target)?.commands, ..self.preflight(target, progress)? };
        scan.code = std::mem::take(&mut scan.code).trimmed();
        belljar_secrets::redact_scan(&self.locate(target)?.source, &mut scan)?;
        Ok(scan)
    }

    /// A scan without the suggested commands.
    pub fn preflight(&self, target: &Target, progress: &ScanProgress) -> Result<Scan, Problem> {
        let source = self.locate(target)?.source;
        let (mut scan, readings) = thread::scope(|scope| -> Result<_, Problem> {
            // For a lone file, most of the time goes on starting the reader, which need not wait for the patterns.
            let beside =
                source.only.is_some().then(|| scope.spawn(|| self.read_project(&source, &[], progress)));
            let scan = belljar_preflight::scan(&source, &progress.files, &progress.cancelled)?;
            let readings = match beside {
                Some(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                None => self.read_project(&source, &scan.entry_points, progress),
            };
            Ok((scan, readings))
        })?;
        belljar_preflight::add_fingerprints(&source, &mut scan.findings);
        let flows =
            readings.with_own_scripts(&scan).add_to(&mut scan, |file, found| file == found.flow.to.file);
        scan.findings.extend(flows);
        scan.findings.splice(..0, target.unpacked.iter().flat_map(|unpacked| unpacked.findings.clone()));
        scan.source = target.fetched().cloned();
        let unfetched = scan.source.iter().flat_map(|source| &source.unfetched).map(|sentence| {
            let remedy = "Clone it yourself with all that it needs, run nothing in it, and give the folder.";
            Problem::new(ProblemCode::Incomplete, sentence, remedy)
        });
        scan.notices.extend(unfetched);
        scan.findings.sort_by_key(|finding| finding.severity);
        for (id, finding) in (1..).zip(&mut scan.findings) {
            finding.id = id;
        }
        crate::plan::mark_runnable(target, &source, &mut scan);
        Ok(scan)
    }
}
