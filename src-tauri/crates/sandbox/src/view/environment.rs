//! The clean environment of a run, and the programs on its PATH.

use std::{
    collections::{BTreeMap, HashSet},
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
};

use belljar_model::{PROJECT, Profile};
use belljar_safe_fs::{HostEnv, is_executable};
use serde::Deserialize;

use super::{Mount, SYSTEM, View, generated::shell};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct HeadersRule {
    program: String,
    file: PathBuf,
    variable: String,
}

impl View {
    pub(super) fn environment(
        &self,
        host: &HostEnv,
        profile: &Profile,
        user: &str,
    ) -> BTreeMap<OsString, OsString> {
        let before = self.toolchains.iter().flat_map(|toolchain| toolchain.path.0.clone());
        let after = self.toolchains.iter().flat_map(|toolchain| toolchain.path.1.clone());
        let mut users = Vec::new();
        for dir in host.path() {
            let stand_ins = self.toolchains.iter().flat_map(|toolchain| &toolchain.stand_ins);
            users.extend(stand_ins.filter(|(hidden, _)| *hidden == dir).map(|(_, shared)| shared.clone()));
            users.push(dir);
        }
        users.retain(|dir| self.is_shared(dir));
        let mut seen = HashSet::new();
        let path = before.chain(users).chain(SYSTEM.path.clone()).chain(after);
        let path = path.filter(|dir| {
            dir.is_dir() && !dir.as_os_str().as_encoded_bytes().contains(&b':') && seen.insert(dir.clone())
        });

        let fixed =
            [("USER", user), ("LOGNAME", user), ("SHELL", shell()), ("PWD", PROJECT), ("LANG", "C.UTF-8")];
        let mut env: BTreeMap<OsString, OsString> =
            fixed.iter().map(|(key, value)| (key.into(), value.into())).collect();
        env.extend(SYSTEM.env.iter().map(|(key, value)| (key.into(), value.into())));
        env.insert("HOME".into(), self.home.clone().into());
        env.insert("PATH".into(), std::env::join_paths(path).unwrap_or_default());
        env.extend(
            host.env
                .iter()
                .filter(|(key, _)| is_inherited(key))
                .map(|(key, value)| (key.clone(), value.clone())),
        );
        env.extend(
            self.toolchains
                .iter()
                .filter_map(|found| Some((found.variable.clone()?.into(), found.root.clone().into()))),
        );
        env.extend(
            SYSTEM.ci.iter().filter(|_| profile.pretend.ci).map(|(key, value)| (key.into(), value.into())),
        );
        env.extend(profile.env.iter().map(|(key, value)| (key.into(), value.into())));
        env
    }

    /// Points build tools at an installed runtime's headers. They would otherwise download them, and get a fake.
    pub(super) fn point_at_headers(&mut self) {
        for rule in &SYSTEM.headers {
            let program = self.which(OsStr::new(&rule.program)).and_then(|path| path.canonicalize().ok());
            let prefix = program.as_deref().and_then(|program| program.ancestors().nth(2));
            if let Some(prefix) = prefix.filter(|prefix| prefix.join(&rule.file).exists()) {
                self.suggest(&rule.variable, prefix);
            }
        }
    }

    /// Shows a folder of tools that were downloaded for the run, read-only, with its `bin` first on the PATH.
    pub fn add_downloaded_tools(&mut self, folder: &Path) {
        const INSIDE: &str = "/run/belljar/tools";
        self.mounts.insert(INSIDE.into(), Mount::SharedFrom(folder.to_owned()));
        self.put_first_on_path(&Path::new(INSIDE).join("bin"));
    }

    /// Leaves on the PATH only the folders whose programs no run can have chosen.
    pub fn take_runs_folders_off_path(&mut self) {
        let folders = std::env::split_paths(self.path());
        let fixed =
            folders.filter(|dir| dir.is_absolute() && !self.is_runs_own(dir) && !self.is_writable(dir));
        let path = std::env::join_paths(fixed).unwrap_or_default();
        self.env.insert("PATH".into(), path);
    }

    /// Sets a variable, unless the profile has.
    pub fn suggest(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.env.entry(name.into()).or_insert_with(|| value.as_ref().to_owned());
    }

    /// Sets a variable, whatever the profile says.
    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.env.insert(name.into(), value.as_ref().to_owned());
    }

    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        self.env.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    /// Adds read-only programs, each with its name and contents, and puts them first on the PATH.
    pub fn provide_programs<'a>(&mut self, programs: impl ExactSizeIterator<Item = (&'a str, Vec<u8>)>) {
        let folder = Path::new("/run/belljar/bin");
        if programs.len() > 0 {
            self.put_first_on_path(folder);
        }
        self.mounts.extend(programs.map(|(name, contents)| (folder.join(name), Mount::Program(contents))));
    }

    pub fn put_first_on_path(&mut self, folder: &Path) {
        let path = [folder.as_os_str(), self.path()].join(OsStr::new(":"));
        self.env.insert("PATH".into(), path);
    }

    /// The PATH inside: the system's programs and the user's toolchains.
    pub fn path(&self) -> &OsStr {
        self.variable("PATH").unwrap_or_default()
    }

    /// Where a program of this name would be found inside.
    pub fn which(&self, name: &OsStr) -> Option<PathBuf> {
        let folders = std::env::split_paths(self.path());
        folders.map(|folder| folder.join(name)).find(|path| self.has_program(path))
    }

    pub fn has_program(&self, path: &Path) -> bool {
        let is_hosts = || {
            is_executable(path)
                && self.is_shared(path)
                && path.canonicalize().is_ok_and(|real| self.is_shared(&real))
        };
        matches!(self.mounts.get(path), Some(Mount::Program(_))) || is_hosts()
    }

    /// Whether PATH was set to reach into the project, where only init can look.
    pub fn looks_in_project(&self) -> bool {
        let mut folders = std::env::split_paths(self.path());
        folders.any(|folder| folder.is_relative() || self.canonical(&folder).starts_with(PROJECT))
    }
}

/// Whether a variable is copied from the user's environment.
fn is_inherited(name: &OsStr) -> bool {
    let Some(name) = name.to_str() else { return false };
    let matches =
        |entry: &String| entry.strip_suffix('*').map_or(name == entry, |prefix| name.starts_with(prefix));
    SYSTEM.inherit.iter().any(matches)
}
