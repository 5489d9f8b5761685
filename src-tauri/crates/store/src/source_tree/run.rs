//! Chooses which version of a run's file is shown: the one that it started with, or else the one that it wrote.

use std::{
    collections::{HashMap, HashSet},
    ffi::{OsStr, OsString},
    io,
    path::{Path, PathBuf},
};

use belljar_model::{EntryKind, PROJECT, Problem, RunInfo, WorkspaceMode};
use belljar_safe_fs::{FileMeta, ProjectSource, SafeTree, same_contents};
use belljar_workspace::ChangeRecord;

use super::{
    Files, PROJECT_AREA, SourceContents, SourceTree, SourceVersion, input::InputFiles, list_layer, names,
};
use crate::{InheritedState, Lineage, Lock, RecordReader, RunBaseline, Store, folder::children};

const SYSTEM_AREA: &str = "system-";

pub const WRITTEN: &str = "The run wrote this file. This is how it was left.";
pub const CHANGED: &str =
    "The run changed this file. This is how it was at the start, so later lines may differ.";
pub const DELETED: &str = "The run deleted this file. This is how it was at the start.";
pub const DIFFERS: &str = "The run's copy of this file differs now. This is how it was at the start.";
pub const NOT_KEPT: &str =
    "The run changed this file, and the earlier text was not kept. This is how it was left.";
pub const UNSETTLED: &str = "This is how the file is now. The run may have written or changed it.";
pub const DROPPED: &str =
    "The run wrote this file, ran it, and then deleted or replaced it. This is the text that ran.";
const ALSO_DROPPED: &str = "Another version of it ran too, and is among the dropped files.";
const INHERITED: &str = "An earlier run wrote or changed this file, so that run's lines may differ.";

/// Its paths are relative to the run's folder, such as `project/main.py` or `home/venv/bin/pip`.
pub struct RunFolders {
    pub files: SafeTree,
    /// How a name may begin, and the folder that it is then in.
    pub roots: Vec<(PathBuf, PathBuf)>,
    pub is_overlay: bool,
    /// None if it is gone, and for a run that went on from another.
    pub input: Option<InputFiles>,
    /// None for a run that is live or was cut off.
    pub changes: Option<HashMap<PathBuf, ChangeRecord>>,
    /// What the run deleted, by the folder that it was in.
    pub deleted: HashMap<PathBuf, Vec<(OsString, EntryKind)>>,
    /// What the runs that it went on from changed.
    pub inherited: HashSet<PathBuf>,
    /// The hashes of the versions that ran and were then lost, in order.
    pub dropped: HashMap<PathBuf, Vec<String>>,
    /// The device and inode of each decoy of a live run.
    pub decoys: Vec<(u64, u64)>,
    pub _locks: Vec<Lock>,
}

impl Store {
    /// The files of a live or finished run, by its id. It reads neither the report nor the whole tree, so it is cheap
    /// enough to call for each question.
    pub fn open_source_tree(&self, id: &str) -> Result<SourceTree, Problem> {
        let folder = self.find_run(id)?;
        let failed = |error: io::Error| Problem::storage("open the run's files", &error);
        let lock = Lock::shared(&folder).map_err(failed)?;
        let reader =
            if lock.is_some() { RecordReader::open(&folder)? } else { RecordReader::follow(&folder)? };
        let info: RunInfo = reader.get("info")?.ok_or_else(|| reader.damaged("it never started"))?;
        let at_end = reader.get::<InheritedState>("legacy")?;
        let records = if at_end.is_some() { Some(reader.records()?) } else { None };
        let baseline = RunBaseline::read(&reader)?;
        let decoys =
            baseline.iter().filter(|_| lock.is_none()).flat_map(|baseline| baseline.decoys.clone()).collect();

        let base = at_end.as_ref().and_then(|state| self.open_base(state.base.as_deref()?));
        let (base, base_lock) = base.unzip();
        // Nothing writes to a base copy, or to an unpacked archive.
        let is_fixed = base.is_some() || at_end.as_ref().is_some_and(|state| state.is_archive);
        let original = at_end.map(|state| (state.folder, state.only));
        let original = original.or(baseline.map(|baseline| (baseline.original, baseline.only)));
        let input = original.filter(|_| info.from.is_none()).and_then(|(original, only)| {
            let source = ProjectSource { folder: base.unwrap_or(original.into()), only };
            InputFiles::at(&source, (!is_fixed).then_some(info.started_at_ms)).ok()
        });
        let is_overlay = info.layers.workspace.mode == WorkspaceMode::Overlay;
        let mut run = RunFolders::new(&folder, &info.home, is_overlay, input, records).map_err(failed)?;
        run.decoys = decoys;
        run._locks.extend(lock.into_iter().chain(base_lock));
        run.inherited = Lineage::before(&folder, info.from.as_deref())?.records.iter().map(path_of).collect();
        if folder.join("dropped").exists() {
            for file in reader.dropped_files()?.into_iter().filter(|file| file.evaluated_by.is_none()) {
                if let Some((path, sha256)) =
                    names::resolve(&file.path, &run.roots).into_iter().next().zip(file.sha256)
                {
                    run.dropped.entry(path).or_default().push(sha256);
                }
            }
        }
        Ok(SourceTree(Files::Run(Box::new(run))))
    }
}

fn path_of(record: &ChangeRecord) -> PathBuf {
    Path::new(&record.area).join(&record.path)
}

/// Whether a path is in the throwaway system folders of a step that pretended to be root.
pub fn is_of_system(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().starts_with(SYSTEM_AREA.as_bytes())
}

impl RunFolders {
    pub fn new(
        folder: &Path,
        home: &str,
        is_overlay: bool,
        input: Option<InputFiles>,
        records: Option<Vec<ChangeRecord>>,
    ) -> io::Result<Self> {
        let starts =
            [("~", "home"), (home, "home"), ("/tmp", "tmp"), (PROJECT, PROJECT_AREA), ("", PROJECT_AREA)];
        let mut roots: Vec<(PathBuf, PathBuf)> =
            starts.iter().map(|(start, area)| (start.into(), area.into())).collect();
        let areas = children(folder).filter_map(|child| child.file_name().map(PathBuf::from));
        let mut systems: Vec<PathBuf> = areas.filter(|area| is_of_system(area)).collect();
        systems.sort();
        roots.extend(systems.into_iter().map(|area| (PathBuf::from("/"), area)));

        let mut deleted = HashMap::<PathBuf, Vec<(OsString, EntryKind)>>::new();
        for record in records.iter().flatten().filter(|record| record.after.is_none()) {
            let path = path_of(record);
            if let (Some(parent), Some(name), Some(before)) =
                (path.parent(), path.file_name(), &record.before)
            {
                deleted.entry(parent.to_owned()).or_default().push((name.to_owned(), before.kind()));
            }
        }
        Ok(Self {
            files: SafeTree::at(folder)?,
            roots,
            is_overlay,
            input,
            changes: records
                .map(|records| records.into_iter().map(|record| (path_of(&record), record)).collect()),
            deleted,
            inherited: HashSet::new(),
            dropped: HashMap::new(),
            decoys: Vec::new(),
            _locks: Vec::new(),
        })
    }

    pub fn meta(&self, path: &Path) -> Option<FileMeta> {
        self.files.meta(path).or_else(|| self.input.as_ref()?.meta(path))
    }

    /// Gives what the folder held at the start, and then what it holds now. Returns whether it is or was there.
    pub fn list(&self, folder: &Path, each: &mut dyn FnMut(&OsStr, EntryKind)) -> io::Result<bool> {
        let was_there = match &self.input {
            Some(input) if self.is_overlay => input.list(folder, each)?,
            _ => false,
        };
        for (name, kind) in self.deleted.get(folder).into_iter().flatten() {
            each(name.as_os_str(), *kind);
        }
        let change = self.changes.as_ref().and_then(|changes| changes.get(folder));
        let before = change.and_then(|change| change.before.as_ref());
        let was_there = was_there || before.is_some_and(|before| before.kind() == EntryKind::Directory);
        Ok(list_layer(&self.files, folder, each)? || was_there)
    }

    pub fn listing_note(&self) -> Option<&'static str> {
        match &self.input {
            _ if !self.is_overlay => None,
            None => Some(
                "The files that this run started from are gone, so only those that it changed are listed.",
            ),
            Some(input) if input.as_of_ms.is_some() && self.changes.is_some() => {
                Some("This run has no copy of the project, so the original is listed as it is now.")
            }
            Some(_) => None,
        }
    }

    /// A copy in `before` or `dropped`.
    pub fn open_copy(&self, folder: &str, sha256: &str) -> Option<SourceContents> {
        let is_hash = sha256.len() == 64 && sha256.bytes().all(|digit| digit.is_ascii_hexdigit());
        let path = is_hash.then(|| Path::new(folder).join(sha256))?;
        self.files.file(&path).ok().map(SourceContents::File)
    }

    /// None if no version of a file is at this path.
    pub fn open(&self, path: &Path) -> Option<io::Result<SourceVersion>> {
        let dropped = self.dropped.get(path).map_or(&[][..], Vec::as_slice);
        let mut version = match self.open_start(path) {
            Some(Ok(mut version)) => {
                version.notes.extend((!dropped.is_empty()).then_some(ALSO_DROPPED));
                version
            }
            start => match dropped.first().and_then(|sha256| self.open_copy("dropped", sha256)) {
                Some(contents) if dropped.len() > 1 => contents.noted(&[DROPPED, ALSO_DROPPED]),
                Some(contents) => contents.noted(&[DROPPED]),
                None => {
                    let note = match (&self.changes, &start) {
                        (None, _) => UNSETTLED,
                        (Some(_), None) => WRITTEN,
                        (Some(_), Some(_)) => NOT_KEPT,
                    };
                    match self.open_left(path) {
                        Some(Ok(contents)) => contents.noted(&[note]),
                        Some(Err(error)) => return Some(Err(error)),
                        None => return start,
                    }
                }
            },
        };
        version.notes.extend(self.inherited.contains(path).then_some(INHERITED));
        Some(Ok(version))
    }

    fn open_left(&self, path: &Path) -> Option<io::Result<SourceContents>> {
        let meta = self.files.meta(path).filter(|meta| !meta.whiteout && !meta.is_folder())?;
        if self.decoys.contains(&meta.identity) {
            let cause = "it is a decoy, and reading it before the run ends would count against the program";
            return Some(Err(io::Error::other(cause)));
        }
        Some(SourceContents::of(&self.files, path, &meta))
    }

    /// The file as the run started with it. An error means that there was one, which can't be shown.
    fn open_start(&self, path: &Path) -> Option<io::Result<SourceVersion>> {
        let original = || self.input.as_ref()?.open(path);
        let Some(changes) = &self.changes else {
            return Some(original()?.map(|contents| {
                let note = self.difference_from(&contents, path);
                contents.noted(note.as_slice())
            }));
        };
        let Some(change) = changes.get(path) else {
            let contents =
                self.open_left(path).or_else(|| if self.is_overlay { original() } else { None })?;
            return Some(contents.map(|contents| contents.noted(&[])));
        };
        let before = change.before.as_ref().filter(|before| before.kind() != EntryKind::Directory)?;
        let copy = before.sha256.as_ref().and_then(|sha256| self.open_copy("before", sha256));
        let contents = match copy.or_else(|| before.target.clone().map(SourceContents::Link)) {
            Some(contents) => Ok(contents),
            None => original()
                .unwrap_or_else(|| Err(io::Error::other("the run deleted it, and has no copy of it"))),
        };
        let note = if change.after.is_some() { CHANGED } else { DELETED };
        Some(contents.map(|contents| contents.noted(&[note])))
    }

    /// What has become of a file in a run whose changes are not listed yet. Stand-ins for its secrets make it differ
    /// too, so the note does not say who changed it.
    fn difference_from(&self, original: &SourceContents, path: &Path) -> Option<&'static str> {
        let is_whiteout = |part: &Path| self.files.meta(part).is_some_and(|meta| meta.whiteout);
        let Some(left) = self.open_left(path) else {
            return (!self.is_overlay || path.ancestors().any(is_whiteout)).then_some(DELETED);
        };
        let is_same = match (original, &left) {
            (SourceContents::File(old), Ok(SourceContents::File(new))) => {
                same_contents(old, new).unwrap_or(false)
            }
            (SourceContents::Link(old), Ok(SourceContents::Link(new))) => old == new,
            _ => false,
        };
        (!is_same).then_some(DIFFERS)
    }
}
