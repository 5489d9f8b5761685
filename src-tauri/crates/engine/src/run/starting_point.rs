//! What a run starts from: the user's files, or those that an earlier run left, with its decoys and findings.

use std::path::{Path, PathBuf};

use belljar_model::{
    FetchedSource, Problem, ProblemCode, ProjectKind, Report, SourceKind, WorkspaceMode, text,
};
use belljar_project::Located;
use belljar_safe_fs::ProjectSource;
use belljar_store::{InheritedState, Lock, RunBaseline, StoredRun};
use belljar_workspace::{PreviousWorkspace, SourceSummary, Workspace};

use super::request::Start;
use crate::engine::Engine;

pub struct StartingPoint {
    pub inherited: InheritedState,
    pub from: StartedFrom,
    /// Whether the earlier run's home has the decoys already, less any that it deleted.
    pub had_decoys: bool,
    /// What lies under the earlier run's overlay, if that is not the original itself.
    pub lower: Option<PathBuf>,
    /// The hash of the private copy of the user's files, as it was before the program started.
    pub copy_sha256: Option<String>,
    /// Locks on the files that this run starts from, so that nobody deletes them meanwhile.
    _locks: Vec<Lock>,
}

pub enum StartedFrom {
    Project(Located),
    Run(PreviousWorkspace, Box<Report>),
}

impl StartingPoint {
    pub fn of(engine: &Engine, start: &Start) -> Result<Self, Problem> {
        let target = match start {
            Start::Target(target) => target,
            Start::Run(id) => return Self::of_run(engine, id),
        };
        let found = engine.projects.locate(target)?;
        let ProjectSource { folder, only } = found.source.clone();
        let inherited = InheritedState {
            folder: folder.into(),
            only,
            seed: None,
            decoys: Vec::new(),
            settings: Vec::new(),
            doubts: Vec::new(),
            is_archive: target.unpacked.is_some(),
            base: None,
            is_batch: false,
        };
        Ok(Self {
            inherited,
            from: StartedFrom::Project(found),
            had_decoys: false,
            lower: None,
            copy_sha256: None,
            _locks: Vec::new(),
        })
    }

    fn of_run(engine: &Engine, id: &str) -> Result<Self, Problem> {
        let run = engine.store.open_run(id)?;
        let mut inherited = run.inherited_state()?;
        run.check_sizes()?;
        let StoredRun { report, folder, lock, .. } = run;
        let (mode, started) = (report.info.layers.workspace.mode, report.info.started_at_ms);
        let (lower, hold) = inherited.base.take().and_then(|name| engine.store.open_base(&name)).unzip();
        let starting_point = Self {
            had_decoys: inherited.seed.is_some(),
            inherited,
            from: StartedFrom::Run(PreviousWorkspace { folder, mode }, report.into()),
            lower,
            copy_sha256: None,
            _locks: hold.into_iter().chain([lock]).collect(),
        };
        let is_unchanged = || {
            SourceSummary::of(&starting_point.source(), &Default::default())
                .is_ok_and(|survey| survey.is_as_of(started))
        };
        if mode == WorkspaceMode::Overlay && starting_point.lower.is_none() && !is_unchanged() {
            let message = format!(
                "{} changed before the run {id} had a copy of it, so that run's files can't be put together again.",
                text::from_os(&starting_point.inherited.folder)
            );
            return Err(Problem::new(
                ProblemCode::BadRun,
                message,
                "Run the earlier command again, and go on from that.",
            ));
        }
        Ok(starting_point)
    }

    /// Hashes the private copy, once the workspace in the run's `folder` is made. A copy holds the very bytes that will
    /// run, whatever becomes of the user's files.
    pub fn hash_copy(&mut self, folder: &Path, workspace: &Workspace) {
        let is_whole_copy = workspace.mode == WorkspaceMode::Copy && workspace.notices.is_empty();
        if is_whole_copy && matches!(self.from, StartedFrom::Project(_)) && !self.inherited.is_archive {
            let copy = ProjectSource { folder: folder.join("project"), ..self.source() };
            let survey =
                SourceSummary::of(&copy, &Default::default()).ok().filter(belljar_store::can_be_hashed);
            self.copy_sha256 = survey.and_then(|survey| survey.hash(&copy.folder).ok());
        }
    }

    /// What the run's live changes are compared with. `workspace` is the first step's, with its home filled.
    pub fn baseline(&self, workspace: &Workspace, started_at_ms: u64) -> RunBaseline {
        RunBaseline {
            started_at_ms,
            original: workspace.source.folder.clone().into(),
            only: self.inherited.only.clone(),
            previous: match &self.from {
                StartedFrom::Run(previous, _) => Some(previous.folder.clone().into()),
                StartedFrom::Project(_) => None,
            },
            seed: self.inherited.seed.filter(|_| !self.had_decoys),
            decoys: workspace.decoys.iter().map(|decoy| decoy.identity).collect(),
        }
    }

    pub fn source(&self) -> ProjectSource {
        ProjectSource { folder: self.inherited.folder.clone().into(), only: self.inherited.only.clone() }
    }

    /// Whether the user gave one file, with or without its folder.
    pub fn is_script(&self) -> bool {
        self.inherited.only.is_some()
            || matches!(&self.from, StartedFrom::Project(found) if found.file.is_some())
    }

    /// What the input's hash is of.
    pub fn input_kind(&self) -> ProjectKind {
        match self.fetched().map(|source| source.kind) {
            Some(SourceKind::Git) => ProjectKind::Folder,
            _ if self.inherited.only.is_some() => ProjectKind::File,
            _ if self.inherited.is_archive => ProjectKind::Archive,
            _ => ProjectKind::Folder,
        }
    }

    /// Where the files came from, if they were fetched.
    pub fn fetched(&self) -> Option<FetchedSource> {
        match &self.from {
            StartedFrom::Project(found) => found.fetched.as_deref().cloned(),
            StartedFrom::Run(_, report) => report.info.source.clone(),
        }
    }

    /// The folder or file that the user gave, or the name of what was fetched.
    pub fn path(&self) -> String {
        match &self.from {
            StartedFrom::Project(Located { fetched: Some(source), .. }) => source.name.clone(),
            StartedFrom::Project(found) => text::from_os(&found.path),
            StartedFrom::Run(_, report) => report.info.path.clone(),
        }
    }
}
