//! The harmless projects that come with Belljar.

use std::path::PathBuf;

use belljar_model::{Example, Problem};

use crate::Engine;

impl Engine {
    pub fn examples(&self) -> Vec<Example> {
        Vec::new()
    }

    /// Writes an example out, and gives the path to open.
    pub fn example(&self, name: &str) -> Result<PathBuf, Problem> {
        Ok(self.data.join("examples").join(name))
    }
}
