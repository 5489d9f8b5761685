//! The diff of a file that a run has changed, whether the run is still going or has ended.

use belljar_model::{FileDiff, Problem};
use belljar_secrets::ProjectSecrets;
use belljar_store::{ReaderCache, RunBaseline};

use crate::engine::Engine;

impl Engine {
    /// Compares a path with how the run `id` found it. It fails unless the run's record lists that path as changed.
    /// It blocks.
    pub fn change_diff(&self, readers: &ReaderCache, id: &str, path: String) -> Result<FileDiff, Problem> {
        let asked = path.clone();
        let live = readers.with_timeline(&self.store, id, move |timeline| timeline.live_change(&asked))?;
        let Some(change) = live else {
            return readers.with_own_changes(&self.store, id, move |changes| changes.diff_at(&path));
        };
        let folder = self.store.find_run(id)?;
        let secrets = ProjectSecrets::load(&folder)?.unwrap_or_default();
        Ok(RunBaseline::load(&folder)?.diff(&folder, change, |bytes| secrets.restored(bytes)))
    }
}
