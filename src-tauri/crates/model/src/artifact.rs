//! The pictures and tables that a run wrote.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Artifact {
    /// The path, as the run's changes list it.
    pub path: String,
    pub kind: ArtifactKind,
    pub size: u64,
    /// The run was dangerous, so saving the file has to be confirmed.
    pub needs_confirmation: bool,
}

/// What a file's name says that it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ArtifactKind {
    Picture,
    Table,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ArtifactList {
    pub first: Vec<Artifact>,
    /// How many there are, with those past the end of `first`.
    pub total: usize,
}

/// The first rows and columns of a table.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TableExcerpt {
    /// Rows can differ in length.
    pub rows: Vec<Vec<String>>,
    /// How many rows were read, with those past the end of `rows`.
    pub row_count: usize,
    /// The length of the longest row that was read.
    pub column_count: usize,
    /// The file goes on past what was read.
    pub has_unread_part: bool,
    /// A cell in `rows` was shortened.
    pub has_cut_cell: bool,
    /// The text is not Unicode, so it was read as Windows-1252.
    pub is_encoding_guessed: bool,
}

impl ArtifactKind {
    pub fn of(path: &str) -> Option<Self> {
        match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "png" | "jpg" | "jpeg" | "gif" | "webp" | "bmp" | "svg" => Some(Self::Picture),
            "pnm" | "pbm" | "pgm" | "ppm" | "pam" => Some(Self::Picture),
            "csv" | "tsv" => Some(Self::Table),
            _ => None,
        }
    }
}
