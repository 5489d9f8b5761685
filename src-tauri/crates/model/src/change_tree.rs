//! A run's changes as a tree, which the window reads a page at a time.

use serde::{Deserialize, Serialize};

use crate::ChangeDetail;

/// Some of the rows that the tree has while the same folders are open.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ChangePage {
    /// A hash of the tree, which ties its leaves' numbers to their paths.
    pub tree: u32,
    /// How many rows there are, not counting those in folded folders.
    pub total: usize,
    pub from: usize,
    pub rows: Vec<ChangeRow>,
    /// The first of all the rows that is not a folder.
    pub first_file: Option<ChangeRow>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ChangeRow {
    /// Its number in the whole tree.
    pub id: usize,
    /// Its position among the rows.
    pub index: usize,
    /// The path as a report writes it. The project itself is `.`, and the home is `~`.
    pub path: String,
    pub depth: usize,
    /// The change to this path. Null for a folder that only has changes inside it.
    pub change: Option<ChangeDetail>,
    pub has_children: bool,
    /// Tools generate this folder.
    pub bulk: bool,
    pub open: bool,
    /// A leaf is a row without children. The leaves are numbered in order, so those at or under a row are a range.
    pub first_leaf: usize,
    pub leaves: usize,
}

/// The leaves that the user has ticked.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TickedLeaves {
    /// The `tree` of the pages that showed them.
    pub tree: u32,
    /// Each range's first leaf, and the one after its last. The ranges are in order, and don't touch.
    pub ranges: Vec<(usize, usize)>,
}
