//! Belljar's own folders, its settings, and the ways in which it writes files in them.

mod accept_file;
mod files;
mod settings;
pub mod toml_editing;
mod window_settings;

use std::path::{Path, PathBuf};

pub use accept_file::AcceptFile;
pub use files::{private_folder, resolve_links, scratch_folder, write_atomically};

/// Belljar's own folders.
#[derive(Debug, Clone)]
pub struct Folders {
    /// `$XDG_DATA_HOME/belljar`, which holds the stored runs.
    pub data: PathBuf,
    /// `$XDG_CONFIG_HOME/belljar`, which holds the settings and the user's profiles.
    pub config: PathBuf,
}

impl Folders {
    /// Both folders side by side in `root`.
    pub fn under(root: &Path) -> Self {
        Self { data: root.join("data"), config: root.join("config") }
    }
}
