//! Preflight: what a project would run, found without running any of it.

use std::sync::atomic::{AtomicBool, AtomicU64};

use belljar_model::{Excerpt, Problem, Scan};

use crate::{Engine, Target};

/// Shared between a scan and whoever waits for it.
#[derive(Debug, Default)]
pub struct ScanProgress {
    /// How many files have been looked at.
    pub files: AtomicU64,
    /// Set it to end the scan early.
    pub cancelled: AtomicBool,
}

impl Engine {
    /// Blocks.
    pub fn scan(&self, target: &Target, progress: &ScanProgress) -> Result<Scan, Problem> {
        let _ = progress;
        Ok(Scan { commands: self.inspect(target)?.commands, ..Scan::default() })
    }

    /// The lines around one that an entry point or a finding names.
    pub fn excerpt(&self, target: &Target, file: &str, line: u32) -> Result<Excerpt, Problem> {
        let _ = target;
        Ok(Excerpt { file: file.to_owned(), first_line: line, lines: Vec::new() })
    }
}
