//! Walks and reads the run's project or home, as its programs see it.

use std::{fs::File, io, path::Path, sync::Arc};

use belljar_model::EntryKind;
use belljar_safe_fs::{FileMeta, UnreadPath};

use crate::{
    initial::PinnedDecoy,
    layers::walk_over,
    workspace::{HOME_TREE, PROJECT_TREE, Workspace},
    writable_tree::{Baseline, WritableTree},
};

/// Its paths are relative to the project or the home.
pub struct RunTree {
    tree: Arc<WritableTree>,
    decoys: Arc<[PinnedDecoy]>,
}

impl Workspace {
    pub fn project_tree(&self) -> RunTree {
        RunTree { tree: self.trees[PROJECT_TREE].clone(), decoys: self.decoys.clone() }
    }

    pub fn home_tree(&self) -> RunTree {
        RunTree { tree: self.trees[HOME_TREE].clone(), decoys: self.decoys.clone() }
    }
}

impl RunTree {
    /// As [`belljar_safe_fs::SafeTree::walk`], over all that the layers show together.
    pub fn walk(&self, from: &Path, visit: &mut dyn FnMut(&Path, &FileMeta) -> bool) -> Vec<UnreadPath> {
        match &self.tree.base {
            Baseline::Lower(lower) => {
                walk_over(&self.tree.written, from, visit, |visit| lower.walk(from, visit))
            }
            Baseline::Own(_) => self.tree.written.walk(from, visit),
        }
    }

    /// Visits each regular file that the run may have made or changed.
    pub fn walk_written(&self, from: &Path, mut visit: impl FnMut(&Path)) -> Vec<UnreadPath> {
        let is_as_copied = |path: &Path, meta: &FileMeta| match &self.tree.base {
            Baseline::Lower(_) => false,
            Baseline::Own(initial) => initial
                .entries
                .get(path)
                .is_some_and(|old| (old.copy.identity, old.copy.changed) == (meta.identity, meta.changed)),
        };
        self.tree.written.walk(from, |path, meta| {
            if meta.kind() == EntryKind::File && !is_as_copied(path, meta) {
                visit(path);
            }
            true
        })
    }

    pub fn meta(&self, path: &Path) -> Option<FileMeta> {
        self.tree.layer_at(path).meta(path)
    }

    /// Opens a regular file. A decoy is refused, since that would count as the program's reading it.
    pub fn file(&self, path: &Path) -> io::Result<File> {
        let layer = self.tree.layer_at(path);
        let is_decoy = |meta: FileMeta| self.decoys.iter().any(|decoy| decoy.identity == meta.identity);
        if layer.meta(path).is_some_and(is_decoy) {
            return Err(io::Error::other("it is a decoy"));
        }
        layer.file(path)
    }

    /// A path as a report spells it.
    pub fn show(&self, path: &Path) -> String {
        self.tree.show(path)
    }
}
