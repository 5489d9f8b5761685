//! Finds the changes that would give a run a way onto the user's machine.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use belljar_model::{EntryKind, RealHost};
use belljar_preflight::{Obeyed, Version};
use belljar_sandbox::{Meta, Tree};

use super::{
    links,
    site::Site,
    step::{State, Want, is_folder},
};
use crate::run::Legacy;

/// Holes cost a program nothing, and have to be read all the same.
const MOST_HOLES: u64 = 1 << 30;

/// The user's own files, against which an entry point counts as changed.
pub struct Original {
    folder: PathBuf,
    tree: Option<Tree>,
    entries: BTreeMap<PathBuf, Meta>,
}

impl Original {
    pub fn of(legacy: &Legacy) -> Self {
        let (folder, mut entries) = (PathBuf::from(&legacy.folder), BTreeMap::new());
        let tree = Tree::at(&folder).ok();
        if let Some(tree) = &tree {
            tree.walk(Path::new(legacy.only.as_deref().unwrap_or_default()), |path, meta| {
                entries.insert(path.to_owned(), *meta);
                !path.ends_with(".git/objects")
            });
        }
        Self { folder, tree, entries }
    }

    fn version(&self) -> Version<'_> {
        let Some(tree) = &self.tree else { return Version::new() };
        self.entries.iter().map(|(path, meta)| (&**path, (tree, &**path, *meta))).collect()
    }
}

pub struct Guards<'a> {
    original: &'a Original,
    before: Obeyed,
    files: &'a Tree,
    site: &'a Site,
    real_hosts: &'a [RealHost],
}

impl<'a> Guards<'a> {
    pub fn new(original: &'a Original, files: &'a Tree, site: &'a Site, real_hosts: &'a [RealHost]) -> Self {
        let before = Obeyed::in_version(&original.folder, &original.version());
        Self { original, before, files, site, real_hosts }
    }

    /// Those of `kept` that have to be named, and why, in the tree that keeping exactly these would make.
    pub fn objections<'w>(&self, kept: &BTreeMap<&'w Path, &'w Want>) -> Vec<(&'w Path, String)> {
        let mut version = self.original.version();
        for want in kept.values() {
            match want.after.as_ref().and_then(|_| self.files.meta(&want.source)) {
                Some(meta) => version.insert(&want.path, (self.files, &want.source, meta)),
                None if want.after.is_none() => version.remove(&*want.path),
                None => None,
            };
        }
        let after = Obeyed::in_version(&self.original.folder, &version);
        let target_of = |path: &Path| match kept.get(path) {
            Some(want) => want.after.as_ref()?.target.clone(),
            None => self.site.look(path).ok()?.and_then(|_| self.site.tree().ok()?.link_target(path).ok()),
        };
        let is_trusted = |host: &str| {
            self.real_hosts
                .iter()
                .any(|real| real.host == host || real.host.strip_suffix(":443") == Some(host))
        };

        let objection = |want: &Want| {
            let kind = want.after.as_ref().map(State::kind);
            if kind == Some(EntryKind::Symlink) && links::leaves(&want.path, &target_of) {
                return Some("It is a link that leads out of the folder.".to_owned());
            }
            let meta = version.get(&*want.path).map(|(.., meta)| meta);
            if kind == Some(EntryKind::File)
                && meta.is_some_and(|meta| meta.size > meta.allocated + MOST_HOLES)
            {
                return Some("It is mostly holes, and far larger than the space that it takes.".to_owned());
            }
            if is_folder(&want.before) && kind.is_none() {
                return None;
            }
            let when = Obeyed::altered([&self.before, &after], &want.path, kind, is_trusted)?;
            Some(format!("It changes what runs on your machine. {when}"))
        };
        kept.iter().filter_map(|(path, want)| Some((*path, objection(want)?))).collect()
    }
}
