//! Notices when another program saves an opened script, or a file in the top levels of an opened folder.

use std::{
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use belljar_model::{Problem, ProblemCode, text};
use notify::{
    Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher,
    event::{AccessKind, AccessMode, ModifyKind, RenameMode},
};
use tokio::sync::mpsc::unbounded_channel;

/// Writes this close together are told as one, so that a build can't flood the page.
const GATHER_TIME: Duration = Duration::from_millis(150);
const MAX_DEPTH: usize = 3;
const MAX_FOLDERS: usize = 200;
/// How many of a folder's entries are searched for further folders.
const MAX_ENTRIES: usize = 2000;
/// Folders that tools fill. Hidden ones, such as `.git`, are left out too.
const GENERATED: [&str; 6] = ["node_modules", "__pycache__", "venv", "target", "build", "dist"];
/// Belljar writes a file under such a name, and then renames it into place.
const OWN_PREFIX: &str = ".belljar-";
/// Editors' swap files, backups and drafts, and logs. The kernel calls a file that has no name `#` and a number.
const SCRATCH_PREFIXES: [&str; 5] = [OWN_PREFIX, "#", ".#", ".goutputstream-", "4913"];
const SCRATCH_SUFFIXES: [&str; 8] = ["~", ".swp", ".swo", ".swx", ".kate-swp", ".tmp", "___", ".log"];

/// Watches the file `only` in `folder`, or else the folder, until the result is dropped. `tell` is given the name of
/// the file that was saved, or None if Belljar itself wrote it.
pub fn watch(
    folder: PathBuf,
    only: Option<OsString>,
    tell: impl Fn(Option<String>) + Send + 'static,
) -> Result<RecommendedWatcher, Problem> {
    // Many editors save by a rename, which a watch on the file itself would not outlive.
    let inner = if only.is_some() { Vec::new() } else { inner_folders(&folder) };
    let (sender, mut writes) = unbounded_channel::<Option<String>>();
    let mut filter = SaveFilter { only, own_rename: None };
    let on_event = move |event: notify::Result<Event>| {
        if let Some(write) = event.ok().and_then(|event| filter.write_in(&event)) {
            let _ = sender.send(write);
        }
    };
    let kinds = EventKindMask::ACCESS_CLOSE | EventKindMask::MODIFY_NAME;
    let config = Config::default().with_follow_symlinks(false).with_event_kinds(kinds);
    let mut watcher = RecommendedWatcher::new(on_event, config).map_err(not_watched)?;
    watcher.watch(&folder, RecursiveMode::NonRecursive).map_err(not_watched)?;
    for folder in &inner {
        // One that has gone or can't be read holds nothing that the user is editing.
        let _ = watcher.watch(folder, RecursiveMode::NonRecursive);
    }
    tauri::async_runtime::spawn(async move {
        while let Some(mut name) = writes.recv().await {
            tokio::time::sleep(GATHER_TIME).await;
            while let Ok(later) = writes.try_recv() {
                name = later.or(name);
            }
            tell(name);
        }
    });
    Ok(watcher)
}

struct SaveFilter {
    only: Option<OsString>,
    /// The kernel's number for the last rename of one of Belljar's own files.
    own_rename: Option<usize>,
}

impl SaveFilter {
    /// Some if the event ends a write to a watched file: with its name, unless the write was Belljar's.
    fn write_in(&mut self, event: &Event) -> Option<Option<String>> {
        let name = event.paths.first()?.file_name()?;
        let is_own = match event.kind {
            EventKind::Access(AccessKind::Close(AccessMode::Write)) => false,
            EventKind::Modify(ModifyKind::Name(RenameMode::To)) => event.tracker() == self.own_rename,
            EventKind::Modify(ModifyKind::Name(RenameMode::From)) => {
                if name.to_string_lossy().starts_with(OWN_PREFIX) {
                    self.own_rename = event.tracker();
                }
                return None;
            }
            _ => return None,
        };
        let is_watched = self.only.as_deref().map_or_else(|| !is_scratch(name), |only| only == name);
        is_watched.then(|| (!is_own).then(|| text::from_os(name)))
    }
}

fn is_scratch(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    SCRATCH_PREFIXES.iter().any(|prefix| name.starts_with(*prefix))
        || SCRATCH_SUFFIXES.iter().any(|suffix| name.ends_with(*suffix))
}

/// The folders below `root`, the shallowest first. No link is followed.
fn inner_folders(root: &Path) -> Vec<PathBuf> {
    let is_wanted = |entry: &fs::DirEntry| {
        let name = text::from_os(entry.file_name());
        entry.file_type().is_ok_and(|kind| kind.is_dir())
            && !name.starts_with('.')
            && !GENERATED.contains(&name.as_str())
    };
    let (mut all, mut level) = (Vec::<PathBuf>::new(), vec![root.to_owned()]);
    for _ in 0..MAX_DEPTH {
        level = (level.into_iter())
            .flat_map(|folder| fs::read_dir(folder).into_iter().flatten().take(MAX_ENTRIES).flatten())
            .filter(is_wanted)
            .map(|entry| entry.path())
            .take(MAX_FOLDERS - all.len())
            .collect();
        all.extend_from_slice(&level);
    }
    all
}

fn not_watched(error: notify::Error) -> Problem {
    Problem::new(
        ProblemCode::Incomplete,
        format!("A save in another editor will not be noticed, because the files can't be watched: {error}."),
        "A run still takes the files as they are. Raising fs.inotify.max_user_instances may help.",
    )
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{RecvTimeoutError, channel};

    use super::*;

    #[test]
    fn a_save_is_told_from_scratch_files_and_from_belljars_own_writes() {
        let root = tempfile::tempdir().unwrap();
        let write = |name: &str| fs::write(root.path().join(name), "text").unwrap();
        let replace = |draft: &str, name: &str| {
            write(draft);
            fs::rename(root.path().join(draft), root.path().join(name)).unwrap();
        };
        for folder in ["src", ".git", "node_modules"] {
            fs::create_dir(root.path().join(folder)).unwrap();
        }
        let (sender, told) = channel();
        let watcher = watch(root.path().to_owned(), None, move |name| _ = sender.send(name)).unwrap();
        let next = || told.recv_timeout(Duration::from_secs(30));

        write("src/a.py");
        assert_eq!(next(), Ok(Some("a.py".to_owned())));
        replace("b.py.tmp", "b.py");
        assert_eq!(next(), Ok(Some("b.py".to_owned())));
        for ignored in [".git/index", "node_modules/c.js", ".b.py.swp", "b.py~"] {
            write(ignored);
        }
        replace(".belljar-1-0-new", "b.py");
        assert_eq!(next(), Ok(None));
        drop(watcher);
        assert_eq!(next(), Err(RecvTimeoutError::Disconnected));
    }
}
