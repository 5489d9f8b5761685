//! What a run that is still going has done to a file so far. The program can replace the file at any moment, so each
//! one is pinned before it is judged and read.

use std::{
    ffi::OsString,
    io::{self, Read},
    path::{Path, PathBuf},
};

use belljar_analysis::{DecoySeed, DecoySet};
use belljar_model::{
    Change, ChangeDetail, ChangeKind, ContentDiff, EntryKind, FileDiff, FileState, Problem, text,
};
use belljar_safe_fs::{FileMeta, SafeTree, hash_file, is_absent, open_pinned};
use rustix::fs::OFlags;
use serde::{Deserialize, Serialize};

use super::diff::{MAX_TEXT_BYTES, as_binary, hunks, too_large};
use crate::{RecordReader, RecordWriter};

const KEY: &str = "baseline";
const LATER: &str = "Its diff is shown once the run has ended.";
/// The number of a run's first `system-N` folder.
const FIRST_SYSTEM_FOLDER: usize = 3;

/// Where a run's files came from. It is recorded at the start, so that any process can compare with them.
#[derive(Serialize, Deserialize)]
pub struct RunBaseline {
    pub started_at_ms: u64,
    /// The folder of the project, as the user has it or as the store has copied it.
    pub original: OsString,
    /// The name of the one file in that folder, for a run of a lone file.
    pub only: Option<OsString>,
    /// The folder of the run that this one goes on from.
    pub previous: Option<OsString>,
    /// The seed of the files that this run was given in its home.
    pub seed: Option<DecoySeed>,
    /// The device and inode of each decoy.
    pub decoys: Vec<(u64, u64)>,
}

/// A file at one moment. Only a regular file has bytes, and they end just past the limit on a diff.
struct Version {
    state: FileState,
    bytes: Vec<u8>,
}

impl RunBaseline {
    pub fn save(&self, record: &RecordWriter) -> Result<(), Problem> {
        record.put(KEY, self)
    }

    /// The baseline of the live run in `folder`.
    pub fn load(folder: &Path) -> Result<Self, Problem> {
        let reader = RecordReader::follow(folder)?;
        Self::read(&reader)?.ok_or_else(|| reader.damaged("it does not say where its files came from"))
    }

    pub(crate) fn read(reader: &RecordReader) -> Result<Option<Self>, Problem> {
        reader.get(KEY)
    }

    /// The diff of one of the live changes of the run in `folder`. `restore` puts the project's real secrets in place
    /// of their stand-ins, as the end of the run will.
    pub fn diff(
        &self,
        folder: &Path,
        change: Change,
        restore: impl Fn(&[u8]) -> Option<Vec<u8>>,
    ) -> FileDiff {
        let mut detail = ChangeDetail { change, before: None, after: None, by: None, bulk: None };
        let contents = self
            .contents(folder, &mut detail, restore)
            .unwrap_or_else(|reason| ContentDiff::Unknown { reason });
        FileDiff { detail, contents }
    }

    fn contents(
        &self,
        folder: &Path,
        ChangeDetail { change, before, after, .. }: &mut ChangeDetail,
        restore: impl Fn(&[u8]) -> Option<Vec<u8>>,
    ) -> Result<ContentDiff, String> {
        // A name that is not UTF-8 is spelled like this, and another file can have that spelling as its name.
        if change.path.contains("\\x") {
            return Err(format!("Its name may stand for more than one file. {LATER}"));
        }
        let (area, path) = area_of(&change.path);
        let mut new = self.now(folder, area, path)?;
        if let Some(new) = &mut new
            && new.is_whole()
            && let Some(restored) = restore(&new.bytes)
        {
            new.bytes = restored;
        }
        *after = new.as_ref().map(Version::described);
        let old = if change.change == ChangeKind::Added { None } else { Some(self.at_start(area, path)?) };
        *before = old.as_ref().map(Version::described);
        if old.is_none() && new.is_none() {
            return Err("It is no longer there.".to_owned());
        }

        let is_whole = [&old, &new].into_iter().flatten().all(Version::is_whole);
        let [old, new] = [old, new]
            .map(|side| side.filter(|side| side.state.entry == EntryKind::File).map(|side| side.bytes));
        if is_whole && old == new {
            return Ok(ContentDiff::Same);
        }
        let (old, new) = (old.unwrap_or_default(), new.unwrap_or_default());
        match as_binary(&new).or_else(|| as_binary(&old)) {
            Some(binary) => Ok(binary),
            None if is_whole => Ok(ContentDiff::Text { hunks: hunks(&old, &new) }),
            None => Err(too_large()),
        }
    }

    fn now(&self, folder: &Path, area: &str, path: &Path) -> Result<Option<Version>, String> {
        let check = |meta: &FileMeta| {
            if self.decoys.contains(&meta.identity) {
                return Err(format!(
                    "It is a decoy, and reading it now would count against the program. {LATER}"
                ));
            }
            Ok(())
        };
        if area != "system" {
            return read_first(&[folder.join(area)], path, check);
        }
        // Each step that pretends to be root has system folders of its own, and the latest counts.
        let all = (FIRST_SYSTEM_FOLDER..).map(|number| folder.join(format!("system-{number}")));
        let mut layers: Vec<PathBuf> = all.take_while(|layer| layer.is_dir()).collect();
        layers.reverse();
        read_first(&layers, path, check)
    }

    fn at_start(&self, area: &str, path: &Path) -> Result<Version, String> {
        if area == "system" {
            return Err(format!("It is among the throwaway system files. {LATER}"));
        }
        let changed =
            || "The original has changed since the run began, so what it held is not known.".to_owned();
        let previous = self.previous.iter().map(|run| Path::new(run).join(area));
        let layers: Vec<PathBuf> =
            previous.chain((area == "project").then(|| PathBuf::from(&self.original))).collect();
        let check = |meta: &FileMeta| if meta.is_as_of(self.started_at_ms) { Ok(()) } else { Err(changed()) };
        let planted = || {
            let files = DecoySet::new(self.seed.as_ref().filter(|_| area == "home")?).files;
            let (_, bytes, decoy) = files.into_iter().find(|(name, ..)| Path::new(name) == path)?;
            let (mode, size) = (if decoy.is_some() { 0o600 } else { 0o644 }, bytes.len() as u64);
            let state = FileState { entry: EntryKind::File, mode, size, target: None, sha256: None };
            Some(Version { state, bytes })
        };
        read_first(&layers, path, check)?.or_else(planted).ok_or_else(changed)
    }
}

impl Version {
    fn is_whole(&self) -> bool {
        self.bytes.len() as u64 <= MAX_TEXT_BYTES
    }

    /// Its state, with the size and hash of the very bytes that were read, if those are all of it.
    fn described(&self) -> FileState {
        if self.state.entry != EntryKind::File || !self.is_whole() {
            return self.state.clone();
        }
        FileState {
            size: self.bytes.len() as u64,
            sha256: hash_file(&self.bytes[..]).ok(),
            ..self.state.clone()
        }
    }
}

/// The part of a run's files that holds a path of a report's, and the path in there.
fn area_of(shown: &str) -> (&'static str, &Path) {
    let areas = [("~/", "home"), ("/tmp/", "tmp"), ("/", "system"), ("./", "project")];
    let found = areas.into_iter().find_map(|(prefix, area)| Some((area, shown.strip_prefix(prefix)?)));
    let (area, path) = found.unwrap_or(("project", shown));
    (area, Path::new(path))
}

/// Reads a path from the first of these folders that has it, unless `check` gives a reason not to.
fn read_first(
    layers: &[PathBuf],
    path: &Path,
    check: impl Fn(&FileMeta) -> Result<(), String>,
) -> Result<Option<Version>, String> {
    let unreadable = |error: io::Error| format!("It could not be read: {}.", text::cause(&error));
    for layer in layers {
        let tree = SafeTree::at(layer).map_err(unreadable)?;
        let pinned = match tree.open(path, OFlags::PATH) {
            Err(error) if is_absent(&error) => continue,
            pinned => pinned.map_err(unreadable)?,
        };
        let meta = FileMeta::from(rustix::fs::fstat(&pinned).map_err(|errno| unreadable(errno.into()))?);
        if meta.whiteout {
            return Ok(None);
        }
        check(&meta)?;
        let (entry, mut bytes) = (meta.kind(), Vec::new());
        if entry == EntryKind::File {
            let file = open_pinned(&pinned).map_err(unreadable)?;
            file.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        }
        let target = if entry == EntryKind::Symlink { tree.link_target(path).ok() } else { None };
        let (mode, target) = (meta.mode & 0o7777, target.map(text::from_os));
        return Ok(Some(Version {
            state: FileState { entry, mode, size: meta.size, target, sha256: None },
            bytes,
        }));
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use std::{
        fs,
        os::unix::fs::{MetadataExt, symlink},
    };

    use rustix::fs::{CWD, FileType, Mode, mknodat};

    use super::*;

    const CANARY: &str = "canary-4f1c";

    /// A scratch folder with a canary, an original and a run's folders, and the baseline of that run.
    fn scratch() -> (tempfile::TempDir, RunBaseline) {
        let root = tempfile::tempdir().unwrap();
        for folder in ["original", "run/project", "run/home", "run/tmp"] {
            fs::create_dir_all(root.path().join(folder)).unwrap();
        }
        fs::write(root.path().join("canary"), CANARY).unwrap();
        let original = root.path().join("original").into();
        let started_at_ms = i64::MAX as u64;
        (
            root,
            RunBaseline {
                started_at_ms,
                original,
                only: None,
                previous: None,
                seed: None,
                decoys: Vec::new(),
            },
        )
    }

    fn shown(root: &Path, baseline: &RunBaseline, path: &str, change: ChangeKind) -> String {
        let change = Change { path: path.to_owned(), change, from: None, entry: EntryKind::File };
        serde_json::to_string(&baseline.diff(&root.join("run"), change, |_| None)).unwrap()
    }

    #[test]
    fn no_link_is_followed_no_special_file_is_opened_and_no_path_leaves_the_run() {
        let (root, baseline) = scratch();
        let (root, project) = (root.path(), root.path().join("run/project"));
        fs::write(project.join("copy"), CANARY).unwrap();
        symlink(root.join("canary"), project.join("link")).unwrap();
        symlink(root, project.join("folder")).unwrap();
        mknodat(CWD, project.join("fifo"), FileType::Fifo, Mode::RWXU, 0).unwrap();
        assert!(shown(root, &baseline, "copy", ChangeKind::Added).contains(CANARY));
        let absolute = format!("~/{}", root.join("canary").display());
        for path in ["link", "folder/canary", "fifo", "../../canary", "/tmp/../../canary", absolute.as_str()]
        {
            for kind in [ChangeKind::Added, ChangeKind::Modified] {
                assert!(!shown(root, &baseline, path, kind).contains(CANARY), "{path}");
            }
        }
    }

    #[test]
    fn a_decoy_is_not_read_under_any_name() {
        let (root, mut baseline) = scratch();
        let root = root.path();
        fs::hard_link(root.join("canary"), root.join("run/home/other")).unwrap();
        assert!(shown(root, &baseline, "~/other", ChangeKind::Added).contains(CANARY));
        let decoy = root.join("canary").metadata().unwrap();
        baseline.decoys.push((decoy.dev(), decoy.ino()));
        assert!(shown(root, &baseline, "~/other", ChangeKind::Added).contains("It is a decoy"));
    }

    #[test]
    fn an_original_that_is_newer_than_the_run_is_not_compared_with() {
        let (root, mut baseline) = scratch();
        let root = root.path();
        fs::write(root.join("original/a"), "old line\n").unwrap();
        fs::write(root.join("run/project/a"), "new line\n").unwrap();
        assert!(shown(root, &baseline, "a", ChangeKind::Modified).contains("old line"));
        baseline.started_at_ms = 0;
        assert!(shown(root, &baseline, "a", ChangeKind::Modified).contains("The original has changed"));
    }

    #[test]
    fn a_huge_file_is_read_only_up_to_the_limit() {
        let (root, baseline) = scratch();
        let huge = root.path().join("run/tmp/huge");
        fs::write(&huge, "text\n".repeat(2000)).unwrap();
        fs::File::options().write(true).open(&huge).unwrap().set_len(1 << 40).unwrap();
        assert!(shown(root.path(), &baseline, "/tmp/huge", ChangeKind::Added).contains(&too_large()));
    }
}
