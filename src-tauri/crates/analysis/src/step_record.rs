//! What one step ran and did, in the detail that choosing the passes takes.

use std::{collections::HashSet, sync::Arc};

use belljar_model::{AttemptResult, Detail, Event, FileOperation, Outcome, PROJECT, StepEnd};

use crate::{
    detect::{FakedRequest, file_access, is_named_as_code, source_of},
    lines_run::LinesRun,
    process_table::{TrackedProcess, script_path},
    step_conduct::StepConduct,
};

/// Past this many files, only the project's own are listed, up to twice as many.
const MAX_FILES: usize = 10_000;

#[derive(Debug, Clone, Default)]
pub struct StepRecord {
    pub index: u32,
    pub outcome: Option<Outcome>,
    /// Whether it was still running when its watch time was up.
    pub reached_bound: bool,
    pub conduct: StepConduct,
    /// The scripts, modules and programs of the run's that it loaded or started, in that order. What a package manager
    /// read is left out.
    pub code: Vec<CodeFile>,
    /// The TCP ports that it listened on. 0 stands for one that the kernel chose.
    pub ports: Vec<u16>,
    /// Whether the last thing that it printed is a question.
    pub ends_at_prompt: bool,
    /// Whether it failed with an error about input or a terminal that was not there.
    pub lacked_input: bool,
    /// Its requests whose reply may be run.
    pub requests: Vec<FakedRequest>,
    /// Whether it is a pass in which a reply was run.
    pub ran_reply: bool,
    /// The lines that have acted, in it and in every step and pass before it.
    pub lines_run: Arc<LinesRun>,
}

#[derive(Debug, Clone)]
pub struct CodeFile {
    /// The real path inside the sandbox.
    pub path: String,
    /// Whether a script that runs as a side effect of installing or building loaded it.
    pub is_unasked: bool,
}

impl CodeFile {
    /// Whether it lies in the project, and no package manager has installed it there.
    pub fn is_projects_own(&self) -> bool {
        self.path.strip_prefix(PROJECT).is_some_and(|rest| rest.starts_with('/'))
            && belljar_ecosystems::all().all(|ecosystem| ecosystem.path_in_package(&self.path).is_none())
    }
}

#[derive(Default)]
pub struct StepRecorder {
    record: StepRecord,
    known: HashSet<String>,
}

impl StepRecorder {
    /// `is_runs_own` says whether a path is in a folder that the run can write.
    pub fn add(&mut self, event: &Event, process: &TrackedProcess, is_runs_own: impl Fn(&str) -> bool) {
        self.record.conduct.add(event, process);
        let path = match &event.detail {
            _ if process.is_package_manager() => return,
            Detail::Exec(exec) if exec.attempt.result == AttemptResult::Allowed => {
                script_path(exec).unwrap_or_else(|| exec.real_path().to_owned())
            }
            Detail::File(file)
                if (file.operation, file.attempt.result) == (FileOperation::Read, AttemptResult::Allowed) =>
            {
                let Some(path) = Some(source_of(file_access(file).1)).filter(|path| is_named_as_code(path))
                else {
                    return;
                };
                path
            }
            _ => return,
        };
        let is_unasked = process.owning_script.as_ref().is_some_and(|script| script.is_unasked);
        if is_unasked && is_runs_own(&path) {
            self.record.conduct.add_code(&path, process);
        }
        let file = CodeFile { path, is_unasked };
        let has_room =
            self.known.len() < MAX_FILES || (self.known.len() < 2 * MAX_FILES && file.is_projects_own());
        if has_room && is_runs_own(&file.path) && self.known.insert(file.path.clone()) {
            self.record.code.push(file);
        }
    }

    pub fn finish(self, end: &StepEnd, ports: Vec<u16>, ends_at_prompt: bool) -> StepRecord {
        let (index, outcome, reached_bound) = (end.index, end.outcome, end.reached_bound);
        StepRecord { index, outcome, reached_bound, ports, ends_at_prompt, ..self.record }
    }
}
