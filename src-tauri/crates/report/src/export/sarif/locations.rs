//! Finds a file of the project for each finding. GitHub rejects a whole log if one result has no location.

use std::collections::{HashMap, HashSet};

use belljar_ecosystems::scripts;
use belljar_model::{
    AttemptResult, ChangeKind, Detail, Exec, FileOperation, Finding, PROJECT, Problem, Report, SourceLine,
};

use belljar_store::StoredRun;

pub struct Locations {
    /// For an event that is evidence: the project's code that its process was running, or was started by.
    by_event: HashMap<u64, SourceLine>,
    /// The location of a finding that belongs to the run as a whole.
    fallback: SourceLine,
}

impl Locations {
    pub fn of(run: &StoredRun) -> Result<Self, Problem> {
        let report = &run.report;
        let evidence: HashSet<u64> = report.findings.iter().flat_map(events_of).collect();
        let files = ProjectFiles::of(report);
        let (mut by_event, mut by_process) = (HashMap::new(), HashMap::<u32, SourceLine>::new());
        let (mut first_run, mut first_read) = (None, None);
        run.events(0, |event| {
            let mut set_process = |source: Option<SourceLine>, parent: &u32| match source
                .or_else(|| by_process.get(&event.pid).or(by_process.get(parent)).cloned())
            {
                Some(source) => by_process.insert(event.pid, source),
                None => None,
            };
            match &event.detail {
                Detail::Fork { parent } => _ = set_process(None, parent),
                Detail::Exec(exec) if exec.attempt.result == AttemptResult::Allowed => {
                    let source = files.run_by(exec);
                    first_run = first_run.take().or(source.clone());
                    set_process(source, &exec.parent);
                }
                Detail::File(file) if first_read.is_none() && file.operation == FileOperation::Read => {
                    first_read =
                        files.at(&file.path).filter(|_| file.attempt.result == AttemptResult::Allowed);
                }
                // Process ids start again with each step.
                Detail::Step(_) => by_process.clear(),
                _ => {}
            }
            if let Some(source) = by_process.get(&event.pid).filter(|_| evidence.contains(&event.seq)) {
                by_event.insert(event.seq, source.clone());
            }
            true
        })?;
        let entry_point = report.entry_points.first().map(|it| SourceLine::new(&it.file, it.line));
        let root = || SourceLine::new(".", 1);
        Ok(Self { by_event, fallback: first_run.or(first_read).or(entry_point).unwrap_or_else(root) })
    }

    pub fn of_finding<'a>(&'a self, finding: &'a Finding) -> &'a SourceLine {
        let at_run_time = || events_of(finding).find_map(|seq| self.by_event.get(&seq));
        finding.source.as_ref().or_else(at_run_time).unwrap_or(&self.fallback)
    }
}

/// The events behind a finding. An earlier run's finding has none, since its numbers mean nothing in this run.
fn events_of(finding: &Finding) -> impl Iterator<Item = u64> {
    let chain = finding.chain.iter().rev().filter_map(|link| link.event);
    finding.events.iter().copied().chain(chain).filter(|_| finding.from_run.is_none())
}

/// The files that came with the project. One that the run made, such as a dependency's, is in no repository.
struct ProjectFiles<'a> {
    report: &'a Report,
    made: HashSet<&'a str>,
}

impl<'a> ProjectFiles<'a> {
    fn of(report: &'a Report) -> Self {
        let made =
            report.changes.iter().filter(|it| matches!(it.change, ChangeKind::Added | ChangeKind::Renamed));
        Self { report, made: made.map(|change| change.path.as_str()).collect() }
    }

    /// The first line of the file at an absolute path in the sandbox.
    fn at(&self, path: &str) -> Option<SourceLine> {
        let mut parts = Vec::new();
        for part in path.split('/').filter(|part| !["", "."].contains(part)) {
            if part == ".." { _ = parts.pop() } else { parts.push(part) }
        }
        let file = format!("/{}", parts.join("/")).strip_prefix(PROJECT)?.strip_prefix('/')?.to_owned();
        (!self.made.contains(&*file)).then_some(SourceLine::new(file, 1))
    }

    /// The package script, the script or the program that an exec starts, if it is the project's.
    fn run_by(&self, exec: &Exec) -> Option<SourceLine> {
        let folder = exec.cwd.as_deref().unwrap_or(PROJECT);
        if exec.package_script.is_some() {
            let mut manifests =
                scripts::runners().filter_map(|runner| self.at(&format!("{folder}/{}", runner.manifest())));
            let is_listed =
                |manifest: &SourceLine| self.report.entry_points.iter().any(|it| it.file == manifest.file);
            let manifest = manifests.clone().find(is_listed).or_else(|| manifests.next())?;
            let mut entry_points = self.report.entry_points.iter().filter(|it| it.file == manifest.file);
            let line = entry_points.find(|it| exec.argv.last() == Some(&it.command)).map_or(1, |it| it.line);
            return Some(SourceLine { line, ..manifest });
        }
        match exec.script() {
            Some(script) if script.starts_with('/') => self.at(script),
            Some(script) => self.at(&format!("{folder}/{script}")),
            None => self.at(exec.real_path()),
        }
    }
}
