//! Tells which parser a file needs.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    /// JavaScript or TypeScript.
    JavaScript,
    Python,
    Notebook,
    Shell,
}

impl Language {
    /// The language that a file's name gives, if it gives one.
    pub fn of_name(_name: &str) -> Option<Self> {
        todo!()
    }

    /// The language that a `#!` line at the start of a file gives.
    pub fn of_start(_start: &[u8]) -> Option<Self> {
        todo!()
    }
}
