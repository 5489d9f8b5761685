//! What a run starts from: the user's files, or those that an earlier run left, with its decoys and findings.

use std::{ffi::OsString, fs, path::PathBuf};

use belljar_analysis::Seed;
use belljar_model::{Problem, ProblemCode, Report, WorkspaceMode, text};
use belljar_sandbox::{Earlier, Source};
use serde::{Deserialize, Serialize};

use super::Start;
use crate::{Engine, network::Settings, store::Store, target::Located};

/// What a run hands on to those that go on from it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Legacy {
    /// The user's files that the first of them started from.
    pub folder: OsString,
    pub only: Option<OsString>,
    /// None as long as none has had decoys.
    pub seed: Option<Seed>,
    pub settings: Vec<Settings>,
    /// What kept preflight from being complete, and code that went unseen.
    pub doubts: Vec<String>,
}

pub struct Origin {
    pub legacy: Legacy,
    pub past: Past,
    /// The earlier run's home has them already, less any that it deleted.
    pub had_decoys: bool,
}

pub enum Past {
    None(Located),
    Run(Earlier, Box<Report>),
}

impl Origin {
    pub fn of(engine: &Engine, start: &Start) -> Result<Self, Problem> {
        let target = match start {
            Start::Target(target) => target,
            Start::Run(id) => return Self::of_run(engine, id),
        };
        let found = engine.locate(target)?;
        let Source { folder, only } = found.source.clone();
        let legacy =
            Legacy { folder: folder.into(), only, seed: None, settings: Vec::new(), doubts: Vec::new() };
        Ok(Self { legacy, past: Past::None(found), had_decoys: false })
    }

    fn of_run(engine: &Engine, id: &str) -> Result<Self, Problem> {
        let folder = find(engine, id)?;
        let Some((report, legacy)) = Store::read::<Legacy>(&folder)? else {
            let message = format!("The run {id} is still going, or was cut off.");
            return Err(Problem::new(
                ProblemCode::BadRun,
                message,
                "Only a finished run can be gone on from.",
            ));
        };
        let mode = report.info.layers.workspace.mode;
        let started = report.info.started_at_ms;
        let origin = Self {
            had_decoys: legacy.seed.is_some(),
            legacy,
            past: Past::Run(Earlier { folder, mode }, report.into()),
        };
        // An overlay holds only what the run changed. The rest is read from the original.
        if mode == WorkspaceMode::Overlay && origin.source().has_changed_since(started) {
            let message = format!(
                "{} has changed since the run {id}, so that run's files can't be put together again.",
                text::from_os(&origin.legacy.folder)
            );
            return Err(Problem::new(
                ProblemCode::BadRun,
                message,
                "Run the earlier command again, and go on from that.",
            ));
        }
        Ok(origin)
    }

    pub fn source(&self) -> Source {
        Source { folder: self.legacy.folder.clone().into(), only: self.legacy.only.clone() }
    }

    /// The folder or file that the user gave.
    pub fn path(&self) -> String {
        match &self.past {
            Past::None(found) => text::from_os(&found.path),
            Past::Run(_, report) => report.info.path.clone(),
        }
    }
}

/// The folder of the one run whose id begins like this.
fn find(engine: &Engine, id: &str) -> Result<PathBuf, Problem> {
    let runs = fs::read_dir(engine.run_folder("")).into_iter().flatten().flatten();
    let mut alike =
        runs.filter(|run| !id.is_empty() && run.file_name().as_encoded_bytes().starts_with(id.as_bytes()));
    let (message, remedy) = match (alike.next(), alike.next()) {
        (Some(run), None) => return Ok(run.path()),
        (None, _) => (
            format!("There is no run `{id}`."),
            "A run's id is at the end of its summary, and in its report.",
        ),
        _ => (format!("Several runs begin with `{id}`."), "Give more of the id."),
    };
    Err(Problem::new(ProblemCode::BadRun, message, remedy))
}
