//! What the user gave, and what to run in it: opening a folder, file or archive, scanning it, and proposing a command
//! or a plan. None of it runs the project's code.

mod archive;
mod command;
mod examples;
mod helper;
mod helper_process;
mod plan;
mod preflight;
mod reading;
mod source;
mod source_view;
mod target;

use std::{path::PathBuf, sync::Arc};

use belljar_model::{Problem, Profile, Project, ProjectKind, text};
use belljar_profiles::{DEFAULT_PROFILE, Profiles};
use belljar_safe_fs::HostEnv;
use belljar_sandbox::View;
use belljar_store::Store;

pub use archive::{FetchFolder, Unpacked, enter_unpacker_if_asked};
pub use belljar_syntax::{
    Facts, Flow, FlowEnd, Language as CodeLanguage, Origin, Sink, SourceFile, Standing,
    finding as flow_finding, is_login_file,
};
pub use command::{Command, in_shell, resolve_command};
pub use helper_process::{Helper, HelperFailure, HelperProcess};
pub use plan::{
    PackageVariables, ScriptPurpose, TOOL_DOWNLOADS, downloads_tools, plan_doubts, provide_tools,
    set_step_variables, use_installed_programs,
};
pub use preflight::ScanProgress;
pub use reading::{enter_reader_if_asked, must_be_well_formed};
pub use source::{PastedLine, RemoteSource, RepositoryUrl, Source, names_remote_source};
pub use source_view::{list_folder, read_source, search_source};
pub use target::{Located, Target, sibling_files};

/// Opens and reads projects for one user.
#[derive(Debug, Clone)]
pub struct Projects {
    pub host: Arc<HostEnv>,
    /// The binary that a sandbox starts as its init, if not this one.
    pub init: Option<PathBuf>,
    store: Store,
    profiles: Profiles,
}

impl Projects {
    pub fn new(host: Arc<HostEnv>, store: Store) -> Self {
        Self { host, init: None, profiles: Profiles::new(&store.folders), store }
    }

    /// For a user whose home, data and settings are all in one folder. It can't start a sandbox.
    #[cfg(test)]
    fn under(root: &std::path::Path) -> Self {
        let host = HostEnv { home: root.join("home"), env: Default::default() };
        let store = Store { folders: belljar_config::Folders::under(root) };
        Self { init: Some(root.join("init")), ..Self::new(host.into(), store) }
    }

    /// What a run under this profile sees of the machine.
    pub fn view(&self, profile: &Profile) -> View {
        View::new(&self.host, profile, &self.store.folders.data)
    }

    /// Looks at a folder or file without running any of it.
    pub fn inspect(&self, target: &Target) -> Result<Project, Problem> {
        let found = self.locate(target)?;
        let view = self.view(&self.profiles.find(DEFAULT_PROFILE)?);
        let (commands, notices) = command::suggest(self, &found, &view);
        let folder = found
            .file
            .as_ref()
            .map(|_| &found.source.folder)
            .filter(|folder| found.fetched.is_none() && self.check_not_private(folder).is_ok());
        Ok(Project {
            name: text::from_os(found.path.file_name().unwrap_or_default()),
            path: found
                .fetched
                .as_ref()
                .map_or_else(|| text::from_os(&found.path), |source| source.name.clone()),
            kind: match found.file {
                Some(_) => ProjectKind::File,
                _ if target.is_archive() => ProjectKind::Archive,
                _ => ProjectKind::Folder,
            },
            source: found.fetched.as_deref().cloned(),
            archive_sha256: target.unpacked.as_ref().map(|archive| archive.sha256.clone()),
            folder: folder.map(text::from_os),
            commands,
            notices,
        })
    }

    /// What would keep this command line from starting under this profile.
    pub fn check_command(&self, target: &Target, line: &str, profile: &Profile) -> Option<Problem> {
        let check = || {
            resolve_command(
                self,
                Some(&self.locate(target)?),
                &self.view(profile),
                &Command::Line(line.to_owned()),
            )
        };
        check().err()
    }
}
