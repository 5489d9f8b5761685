//! Reads the layers of an overlay from outside, as the kernel would put them together.

use std::{collections::HashMap, path::Path};

use belljar_safe_fs::{FileMeta, SafeTree, UnreadPath};

/// What lies under an overlay's upper layer.
#[derive(Debug)]
pub struct LowerLayers {
    /// For a fork of an overlay, that overlay's upper layer.
    pub top: Option<SafeTree>,
    pub bottom: SafeTree,
}

impl From<SafeTree> for LowerLayers {
    fn from(bottom: SafeTree) -> Self {
        Self { top: None, bottom }
    }
}

/// The layer that decides what is at a path. For a path that was deleted, it has a whiteout there or nothing.
pub fn deciding_layer<'a>(upper: &'a SafeTree, lower: &'a SafeTree, path: &Path) -> &'a SafeTree {
    if upper.lacks(path) && !lower.lacks(path) && !is_in_opaque_folder(upper, path) { lower } else { upper }
}

fn is_in_opaque_folder(layer: &SafeTree, path: &Path) -> bool {
    path.ancestors().skip(1).any(|folder| layer.is_opaque(folder))
}

impl LowerLayers {
    /// The layer that decides what is at a path.
    pub fn at(&self, path: &Path) -> &SafeTree {
        self.top.as_ref().map_or(&self.bottom, |top| deciding_layer(top, &self.bottom, path))
    }

    /// Whether it is certain that nothing is there.
    pub fn lacks(&self, path: &Path) -> bool {
        self.at(path).lacks(path)
    }

    /// As [`SafeTree::walk`], over all that the layers show together.
    pub fn walk(&self, from: &Path, mut visit: impl FnMut(&Path, &FileMeta) -> bool) -> Vec<UnreadPath> {
        let Some(top) = &self.top else { return self.bottom.walk(from, visit) };
        walk_over(top, from, &mut visit, |visit| self.bottom.walk(from, visit))
    }
}

/// Walks a layer, and then what it leaves uncovered of those that `walk_below` walks.
pub fn walk_over(
    top: &SafeTree,
    from: &Path,
    visit: &mut dyn FnMut(&Path, &FileMeta) -> bool,
    walk_below: impl FnOnce(&mut dyn FnMut(&Path, &FileMeta) -> bool) -> Vec<UnreadPath>,
) -> Vec<UnreadPath> {
    // For each path in the top layer, whether the walk goes into the folder below it too.
    let mut merges = HashMap::new();
    let mut unread = top.walk(from, |path, meta| {
        let enters = !meta.whiteout && visit(path, meta);
        merges.insert(path.to_owned(), enters && meta.is_folder() && !top.is_opaque(path));
        enters
    });
    if merges.get(from).copied().unwrap_or_else(|| top.lacks(from)) && !is_in_opaque_folder(top, from) {
        let mut visit_uncovered =
            |path: &Path, meta: &FileMeta| merges.get(path).copied().unwrap_or_else(|| visit(path, meta));
        unread.extend(walk_below(&mut visit_uncovered));
    }
    unread
}
