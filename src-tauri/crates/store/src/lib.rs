//! The stored runs. `docs/internals/store.md` describes the format on disk.
//!
//! A [`Store`] lists, opens and removes runs. Each run has a record in SQLite, which a [`RecordWriter`] fills while the
//! run goes on. A finished run is read as a [`StoredRun`], and the events of any run are searched through a
//! [`Timeline`]. Every method blocks.

mod fetched;
pub mod flush;
mod folder;
mod format;
mod history;
mod inherited;
pub mod journals;
mod lock;
mod reader_cache;
mod record;
mod snippet;
mod source_tree;
mod timeline;

use std::path::PathBuf;

use belljar_config::Folders;
use belljar_model::{Problem, ProblemCode};

pub use fetched::{GEM_SUFFIX, fetched_folder_name};
pub use history::{
    CapturedInput, CodeCache, Lineage, NetChange, RunBaseline, RunChanges, ScanCache, StoredInput, StoredRun,
    TIMESTAMP_MARGIN_MS, can_be_hashed, is_same_version,
};
pub use inherited::InheritedState;
pub use lock::Lock;
pub use reader_cache::ReaderCache;
pub use record::{RecordReader, RecordWriter};
pub use snippet::Snippet;
pub use source_tree::{SourceContents, SourceTree, SourceVersion};
pub use timeline::{Timeline, is_replayed, omitted_output};

/// The file in an unpacked archive's folder without which that folder is never used.
pub const ARCHIVE_RECORD: &str = "record.json";

/// The answer to a question about a path that is not among a run's changes.
fn not_changed() -> Problem {
    Problem::new(
        ProblemCode::BadPath,
        "The run has not left that changed.",
        "Choose a file from its changes.",
    )
}

/// The folder of all stored runs. Any number of processes can use it at once.
#[derive(Debug, Clone)]
pub struct Store {
    pub folders: Folders,
}

impl Store {
    /// A store in a scratch folder.
    #[cfg(test)]
    fn under(root: &std::path::Path) -> Self {
        Self { folders: Folders::under(root) }
    }

    pub fn run_folder(&self, id: &str) -> PathBuf {
        self.folders.data.join("runs").join(id)
    }

    /// The folder of all unpacked archives and fetched sources.
    pub fn archives_folder(&self) -> PathBuf {
        self.folders.data.join("archives")
    }

    /// The folder in which each live run of another process has a FIFO, named by the run's id.
    pub fn live_folder(&self) -> PathBuf {
        self.folders.data.join("live")
    }

    /// Removes the FIFO that a killed process has left for the run `id`.
    pub fn remove_fifo(&self, id: &str) {
        let fifos =
            folder::children(&self.live_folder()).filter(|fifo| fifo.file_stem() == Some(id.as_ref()));
        fifos.for_each(|fifo| _ = std::fs::remove_file(fifo));
    }
}
