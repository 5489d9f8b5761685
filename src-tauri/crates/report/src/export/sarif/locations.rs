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
    /// Of the files that findings point at, those that the run left new.
    made: HashSet<String>,
    /// Of the same files, those that the run wrote, if only for a moment or in a pass.
    written: HashSet<String>,
}

impl Locations {
    pub fn of(run: &StoredRun) -> Result<Self, Problem> {
        let report = &run.report;
        let evidence: HashSet<u64> = report.findings.iter().flat_map(events_of).collect();
        let files = ProjectFiles::of(report);
        let (mut by_event, mut by_process) = (HashMap::new(), HashMap::<u32, SourceLine>::new());
        let (mut first_run, mut first_read) = (None, None);
        let sources: HashSet<&str> =
            report.findings.iter().flat_map(|it| &it.source).map(|it| it.file.as_str()).collect();
        let mut written = HashSet::new();
        run.events(0, |event| {
            written.extend(
                written_file(&event.detail).filter(|file| sources.contains(*file)).map(str::to_owned),
            );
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
        let fallback = first_run.or(first_read).or(entry_point).unwrap_or_else(root);
        let made = sources.intersection(&files.made).map(|file| (*file).to_owned()).collect();
        Ok(Self { by_event, fallback, made, written })
    }

    /// A finding's own line, if that is in a file of the project as it was given.
    pub fn given_source<'a>(&self, finding: &'a Finding) -> Option<&'a SourceLine> {
        finding.source.as_ref().filter(|SourceLine { file, package, .. }| {
            let is_outside = file.starts_with('/') || file.starts_with("~/");
            let is_installed = package.is_some()
                && file.split('/').any(|part| ["node_modules", "site-packages"].contains(&part));
            // A finding with no events comes from reading, which numbered the lines before they were written over.
            let is_rewritten = !finding.events.is_empty() && self.written.contains(file);
            !(is_outside || is_installed || is_rewritten || self.made.contains(file))
        })
    }

    pub fn of_finding<'a>(&'a self, finding: &'a Finding) -> &'a SourceLine {
        let at_run_time = || events_of(finding).find_map(|seq| self.by_event.get(&seq));
        self.given_source(finding).or_else(at_run_time).unwrap_or(&self.fallback)
    }
}

/// The file in the project whose contents an event sets.
fn written_file(detail: &Detail) -> Option<&str> {
    let Detail::File(file) = detail else { return None };
    let path = match file.operation {
        FileOperation::Write | FileOperation::Create => file.target.as_ref().unwrap_or(&file.path),
        FileOperation::Rename => file.target.as_ref()?,
        _ => return None,
    };
    path.strip_prefix(PROJECT)?.strip_prefix('/').filter(|_| file.attempt.result == AttemptResult::Allowed)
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
