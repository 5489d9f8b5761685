//! The facts about the user's session that a view is built from.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
};

#[derive(Debug, Clone)]
pub struct Host {
    pub home: PathBuf,
    pub env: BTreeMap<OsString, OsString>,
}

impl Host {
    /// None when the user has no home folder.
    pub fn current() -> Option<Self> {
        let home = std::env::home_dir().filter(|home| home.is_absolute())?;
        Some(Self { home, env: std::env::vars_os().collect() })
    }

    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        self.env.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    /// The absolute folders on the user's PATH. A relative one could lie in the untrusted project.
    pub fn path(&self) -> Vec<PathBuf> {
        std::env::split_paths(self.variable("PATH").unwrap_or_default())
            .filter(|dir| dir.is_absolute())
            .collect()
    }

    /// An absolute path from `$VARIABLE` or `~/path`.
    pub fn expand(&self, place: &str) -> Option<PathBuf> {
        let path = match place.strip_prefix('$') {
            Some(name) => self.variable(name)?.into(),
            None => self.home.join(place.strip_prefix("~/")?),
        };
        path.is_absolute().then_some(path)
    }
}

/// The paths under `root` that match a glob, in order. Only `pattern` has wildcards.
pub fn matches(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let mut found = vec![root.to_owned()];
    for part in pattern.split('/').filter(|part| !["", "."].contains(part)) {
        let Some(glob) = glob::Pattern::new(part).ok().filter(|_| part.contains('*')) else {
            found.iter_mut().for_each(|path| path.push(part));
            continue;
        };
        let entries = found.iter().flat_map(std::fs::read_dir).flatten().flatten();
        let named = entries.filter(|entry| entry.file_name().to_str().is_some_and(|name| glob.matches(name)));
        found = named.map(|entry| entry.path()).collect();
    }
    found.retain(|path| path.exists());
    found.sort();
    found
}
