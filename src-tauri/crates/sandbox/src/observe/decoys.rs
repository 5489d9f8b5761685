//! Catches a decoy being read without an open that showed it, as when a path is changed while its call waits.

use std::{
    collections::HashMap,
    mem::MaybeUninit,
    os::fd::{AsRawFd, OwnedFd},
    path::PathBuf,
    sync::Arc,
};

use belljar_model::{Attempt, AttemptResult, Detail, FileAttempt, FileOperation, Sighting, text};
use rustix::fs::inotify::{self, CreateFlags, Reader, WatchFlags};

use crate::workspace::Decoy;

pub struct Tripwire {
    decoys: Arc<[Decoy]>,
    home: PathBuf,
    /// None when there are no decoys, or the user has used up their inotify instances.
    watcher: Option<OwnedFd>,
    /// For each watch, its decoy, until that is seen being opened.
    unopened: HashMap<i32, usize>,
    /// inotify names no process. The last to open anything is the likeliest.
    last_opener: u32,
}

impl Tripwire {
    pub fn new(decoys: Arc<[Decoy]>, home: PathBuf) -> Self {
        let watcher = (!decoys.is_empty())
            .then(|| inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok())
            .flatten();
        let watch = |(index, decoy): (usize, &Decoy)| {
            let path = format!("/proc/self/fd/{}", decoy.pinned.as_raw_fd());
            // One event each, so that the queue can't be made to overflow.
            Some((
                inotify::add_watch(watcher.as_ref()?, path, WatchFlags::ACCESS | WatchFlags::ONESHOT).ok()?,
                index,
            ))
        };
        let unopened = decoys.iter().enumerate().filter_map(watch).collect();
        Self { decoys, home, watcher, unopened, last_opener: 0 }
    }

    pub fn note(&mut self, pid: u32, attempt: &FileAttempt) {
        self.last_opener = pid;
        if attempt.attempt.result == AttemptResult::Decoy {
            self.unopened.retain(|_, index| attempt.decoy.as_ref() != Some(&self.decoys[*index].name));
        }
    }

    pub fn unseen_reads(&mut self) -> Vec<Sighting> {
        let Some(watcher) = &self.watcher else { return Vec::new() };
        let mut space = [MaybeUninit::uninit(); 1024];
        let (mut reader, mut reads) = (Reader::new(watcher, &mut space), Vec::new());
        while let Ok(event) = reader.next() {
            let is_read = event.events().contains(inotify::ReadFlags::ACCESS);
            let Some(index) = is_read.then(|| self.unopened.remove(&event.wd())).flatten() else { continue };
            let reason =
                "It was read through a path that hid it. The process named is the last that opened a file.";
            let read = FileAttempt {
                operation: FileOperation::Read,
                path: text::from_os(self.home.join(&self.decoys[index].path)),
                target: None,
                mode: None,
                decoy: Some(self.decoys[index].name.clone()),
                attempt: Attempt::because(AttemptResult::Decoy, reason),
            };
            reads.push(Sighting { pid: self.last_opener, detail: Detail::File(read) });
        }
        reads
    }
}
