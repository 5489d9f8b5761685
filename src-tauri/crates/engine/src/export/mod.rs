//! A run as a file to send.

use std::path::Path;

use belljar_model::{ExportFormat, Problem};

use crate::Engine;

impl Engine {
    /// Writes the whole file or none of it.
    pub fn export(&self, _id: &str, _format: ExportFormat, _output: &Path) -> Result<(), Problem> {
        todo!()
    }
}
