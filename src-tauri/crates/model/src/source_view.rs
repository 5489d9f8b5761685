//! What the source view shows of a project or a run: folders, texts, matches, and the events of each line.

use serde::{Deserialize, Serialize};

use crate::{EntryKind, EventLine};

/// One page of what is directly in a folder: folders first, and then by name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FolderListing {
    pub entries: Vec<FolderEntry>,
    /// How many entries come after these. A later `offset` gives them.
    pub left_out: usize,
    /// Why the folder may have held more when the run started.
    pub note: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FolderEntry {
    /// The entry's path is its folder's, a slash and this. At the project's root, it is this alone.
    pub name: String,
    pub kind: FolderEntryKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum FolderEntryKind {
    Folder,
    File,
    Link,
    /// A FIFO, socket or device, which is never opened.
    Special,
}

impl From<EntryKind> for FolderEntryKind {
    fn from(kind: EntryKind) -> Self {
        match kind {
            EntryKind::Directory => Self::Folder,
            EntryKind::File => Self::File,
            EntryKind::Symlink => Self::Link,
            EntryKind::Special => Self::Special,
        }
    }
}

/// Names what is to be read.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "SourceFile"))]
#[serde(rename_all = "snake_case")]
pub enum ViewedFile {
    /// A path, written as in a report's `changes`.
    Path(String),
    /// The SHA-256 of one of a run's dropped files or evaluated texts.
    Dropped(String),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SourceDocument {
    /// Only a line feed ends a line: a carriage return that is left is part of its line. Bytes that are not UTF-8 are
    /// written `\xNN`. Control and invisible characters are still in it.
    pub text: String,
    /// The whole file's size in bytes.
    pub size: u64,
    /// It does not look like text. `text` has its start all the same, since code can be made to look so.
    pub is_binary: bool,
    /// `text` is only the file's start.
    pub cut: bool,
    /// Set for a link, which is not followed and has no text.
    pub link_target: Option<String>,
    /// Sentences on which version of the file this is, and on how its lines are counted.
    pub note: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SourceMatches {
    /// One for each line, the project's own files first.
    pub matches: Vec<SourceMatch>,
    /// The search ended early: at a limit, or because a newer one began.
    pub is_cut: bool,
    /// At least this many files were not searched whole: binary, too large, unreadable, or left when the search ended.
    pub unsearched: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SourceMatch {
    pub file: String,
    pub line: u32,
    /// The part of the line around its first match.
    pub text: String,
}

/// The events that have one line of a file as their `source`. The search `line:^"FILE:LINE"$` lists them all.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LineEvents {
    pub line: u32,
    /// A request and its answer count once.
    pub total: u32,
    /// How many of `total` are routine.
    pub routine: u32,
    /// The first few, with repeats folded and routine ones last. Only the first 1,000 such lines of a file have any.
    pub events: Vec<EventLine>,
}
