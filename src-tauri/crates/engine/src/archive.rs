//! Unpacks a dropped archive, confined.

use std::path::PathBuf;

use belljar_model::{Finding, Problem};

use crate::{Engine, Target};

#[derive(Debug, Clone)]
pub struct Unpacked {
    /// Among Belljar's data. It stands in for the archive as the project.
    pub folder: PathBuf,
    /// The entries that were refused.
    pub findings: Vec<Finding>,
}

impl Engine {
    /// The target for a path that the user gave. An archive is unpacked.
    pub async fn open(&self, path: PathBuf, include_folder: bool) -> Result<Target, Problem> {
        Ok(Target { path, include_folder, unpacked: None })
    }
}
