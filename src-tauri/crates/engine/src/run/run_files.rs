//! The files that the analysis reads: the run's own or, during a pass, that pass's fork of them.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use belljar_analysis::SandboxFiles;
use belljar_model::text;
use belljar_workspace::Workspace;
use parking_lot::Mutex;

#[derive(Clone)]
pub struct RunFiles {
    own: Arc<Workspace>,
    fork: Arc<Mutex<Option<Arc<Workspace>>>>,
    /// The home folder inside.
    home: PathBuf,
}

impl RunFiles {
    pub fn new(own: Arc<Workspace>, home: PathBuf) -> Self {
        Self { own, fork: Arc::default(), home }
    }

    fn current(&self) -> Arc<Workspace> {
        self.fork.lock().clone().unwrap_or_else(|| self.own.clone())
    }

    pub fn reader(&self) -> SandboxFiles {
        let (read, linked, copies) = (self.clone(), self.clone(), self.own.dropped_files.clone());
        SandboxFiles::new(move |path, most| read.current().read(Path::new(path), &read.home, most))
            .with_links(move |path| text::from_os(linked.current().resolve(Path::new(path), &linked.home)))
            .with_copies(move |bytes| copies.keep_text(bytes))
    }

    pub fn use_fork(&self, fork: Arc<Workspace>) {
        *self.fork.lock() = Some(fork);
    }

    /// Deletes the fork, if there is one. It blocks.
    pub fn discard_fork(&self) {
        *self.fork.lock() = None;
        self.own.discard_fork();
    }
}
