//! Saves a run's files to another folder, or applies them to the original.

use belljar_model::{KeepRequest, Keeping, Problem};

use crate::Engine;

impl Engine {
    /// What [`Self::keep`] would do. It writes nothing.
    pub fn preview_keep(&self, _id: &str, _request: &KeepRequest) -> Result<Keeping, Problem> {
        todo!()
    }

    /// All or nothing. It fails on any conflict, and on a dangerous run unless that is confirmed.
    pub fn keep(&self, _id: &str, _request: &KeepRequest) -> Result<Keeping, Problem> {
        todo!()
    }

    /// Whether the run has an apply that can be undone.
    pub fn can_undo(&self, _id: &str) -> bool {
        todo!()
    }

    /// Undoes the run's last apply, all or nothing.
    pub fn undo(&self, _id: &str) -> Result<Keeping, Problem> {
        todo!()
    }
}
