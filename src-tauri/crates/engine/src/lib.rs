//! A run's life and its store: the one API that every front end calls.

mod archive;
mod command;
mod compare;
mod doctor;
mod examples;
mod exercise;
mod export;
mod glossary;
mod handwritten;
mod history;
mod input;
mod keep;
mod network;
mod plan;
mod preflight;
mod profiles;
mod run;
mod secrets;
mod settings;
mod snippet;
mod store;
mod target;
mod timeline;

use std::{
    fs, io,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    sync::Arc,
};

pub use archive::{Unpacked, enter_init_if_asked};
use belljar_model::{
    Diagnosis, NetworkPolicy, Outlook, Problem, ProblemCode, Profile, ProfileList, Project, ProjectKind, text,
};
use belljar_sandbox::{Host, View};
pub use belljar_sandbox::{Stdio, TerminalSize};
pub use command::Command;
pub use history::{Changes, StoredRun};
pub use input::{Encoding, InputGuard, StandardInput};
pub use preflight::ScanProgress;
pub use profiles::{DEFAULT_PROFILE, ProfileDraft};
pub use run::{Announcement, Control, Interest, Remote, RemoteOrder, Run, RunRequest, Start, Starter, Step};
pub use snippet::Language;
pub use target::Target;
pub use timeline::{Timeline, is_in_story, left_out};

#[derive(Debug, Clone)]
pub struct Engine {
    host: Arc<Host>,
    /// `$XDG_DATA_HOME/belljar` and `$XDG_CONFIG_HOME/belljar`.
    data: PathBuf,
    config: PathBuf,
    init: Option<PathBuf>,
}

impl Engine {
    /// An engine for this user. The calling binary must begin with [`enter_init_if_asked`].
    pub fn from_env() -> Result<Self, Problem> {
        let homeless = || {
            Problem::new(ProblemCode::Storage, "Your home folder is not known.", "Set HOME to its full path.")
        };
        let host = Host::current().ok_or_else(homeless)?;
        let folder = |variable: &str, default: &str| {
            host.expand(variable).unwrap_or_else(|| host.home.join(default)).join("belljar")
        };
        let (data, config) =
            (folder("$XDG_DATA_HOME", ".local/share"), folder("$XDG_CONFIG_HOME", ".config"));
        let engine = Self { host: Arc::new(host), data, config, init: None };
        engine.check_format()?;
        engine.settle_keeps();
        Ok(engine)
    }

    /// For a caller whose `main` is not its own to write: sandboxes start this other binary as their init.
    pub fn with_init(self, init: PathBuf) -> Self {
        Self { init: Some(init), ..self }
    }

    /// For a user whose home, data and settings are all in one folder. It can't start a sandbox.
    #[cfg(test)]
    fn under(root: &Path) -> Self {
        let host = Arc::new(Host { home: root.join("home"), env: Default::default() });
        Self { host, data: root.join("data"), config: root.join("config"), init: Some(root.join("init")) }
    }

    pub fn profiles(&self) -> ProfileList {
        profiles::list(&self.profile_folder())
    }

    /// A built-in profile or one of the user's by name, or any profile by its path.
    pub fn profile(&self, name_or_file: &str) -> Result<Profile, Problem> {
        profiles::find(&self.profile_folder(), name_or_file)
    }

    /// Refuses a path, for a caller that may use only the profiles that are listed.
    pub fn check_profile_name(&self, name: &str) -> Result<(), Problem> {
        profiles::check_name(&self.profile_folder(), name)
    }

    pub fn data_folder(&self) -> &Path {
        &self.data
    }

    /// Where the user's own profiles are.
    pub fn profile_folder(&self) -> PathBuf {
        self.config.join("profiles")
    }

    /// Looks at a folder or file without running any of it.
    pub fn inspect(&self, target: &Target) -> Result<Project, Problem> {
        let found = self.locate(target)?;
        let view = self.view(&self.profile(DEFAULT_PROFILE)?);
        let (commands, notices) = command::suggest(self, &found, &view);
        let folder = found
            .file
            .as_ref()
            .map(|_| &found.source.folder)
            .filter(|folder| self.check_width(folder).is_ok());
        Ok(Project {
            name: text::from_os(found.path.file_name().unwrap_or_default()),
            path: text::from_os(&found.path),
            kind: match (&target.unpacked, &found.file) {
                (Some(_), _) => ProjectKind::Archive,
                (_, Some(_)) => ProjectKind::File,
                _ => ProjectKind::Folder,
            },
            archive_sha256: target.unpacked.as_ref().map(|archive| archive.sha256.clone()),
            folder: folder.map(text::from_os),
            commands,
            notices,
        })
    }

    /// What would keep this command line from starting under this profile.
    pub fn check_command(&self, target: &Target, line: &str, profile: &Profile) -> Option<Problem> {
        let check = || {
            command::resolve(
                self,
                Some(&self.locate(target)?),
                &self.view(profile),
                &Command::Line(line.to_owned()),
            )
        };
        check().err()
    }

    /// The hosts that a run could really reach, and what to know before starting it. It uses no network. The first
    /// time, asking the user's package managers takes a second or two.
    pub async fn outlook(&self, target: &Target, profile: &Profile) -> Result<Outlook, Problem> {
        let command = Command::Line(String::new());
        self.outlook_for(&RunRequest::new(target.clone(), command, profile.clone())).await
    }

    /// As [`Self::outlook`], for every step of a request together.
    pub async fn outlook_for(&self, request: &RunRequest) -> Result<Outlook, Problem> {
        let (engine, asked) = (self.clone(), request.clone());
        let notices = run::blocking(move || run::notices_of_secrets(&engine, &asked)).await?;
        let mut all = Outlook { hosts: Vec::new(), notices };
        let is_checked = |policy: &NetworkPolicy| policy.has_real_hosts() || !policy.secrets.is_empty();
        for step in request.steps.iter().filter(|step| is_checked(&step.profile.network)) {
            let outlook = network::NetworkPlan::new(self, &step.profile.network, None).await?.outlook;
            all.hosts.extend(
                outlook.hosts.into_iter().filter(|host| !all.hosts.contains(host)).collect::<Vec<_>>(),
            );
            all.notices.extend(
                outlook
                    .notices
                    .into_iter()
                    .filter(|notice| !all.notices.contains(notice))
                    .collect::<Vec<_>>(),
            );
        }
        Ok(all)
    }

    /// Tries each layer for real.
    pub async fn doctor(&self) -> Diagnosis {
        doctor::diagnose(self).await
    }

    /// Starts a run. It fails, with nothing run and nothing stored, unless the sandbox is in place.
    pub async fn start(&self, request: RunRequest) -> Result<Run, Problem> {
        run::start(self, request).await
    }

    fn view(&self, profile: &Profile) -> View {
        View::new(&self.host, profile, &self.data)
    }

    fn run_folder(&self, id: &str) -> PathBuf {
        self.data.join(Path::new("runs").join(id))
    }
}

/// Makes a folder, and any above it, that only the user can enter.
fn private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// An empty folder among Belljar's data, removed when it is dropped.
fn scratch_folder(data: &Path) -> Result<tempfile::TempDir, Problem> {
    let made = private_folder(data).and_then(|()| tempfile::tempdir_in(data));
    made.map_err(|error| Problem::storage(&format!("write in {}", text::from_os(data)), &error))
}
