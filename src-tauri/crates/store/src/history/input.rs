//! The files that a run started from, before it changed any.

use std::{
    collections::BTreeMap,
    io::{self, Read},
    path::{Path, PathBuf},
};

use belljar_model::{ChangeDetail, ContentDiff, EntryKind, FileDiff, FileState, text};
use belljar_safe_fs::{FileMeta, ProjectSource, SafeTree, hash_file, same_contents};
use belljar_workspace::SourceSummary;

use super::{
    StoredRun, bases,
    diff::{MAX_TEXT_BYTES, as_binary, hunks, too_large},
};
use crate::Store;

/// A run's input. It stays in the store for as long as that run is held open.
pub struct StoredInput {
    tree: SafeTree,
    /// Its files and links, by their names as text.
    files: BTreeMap<String, (PathBuf, FileMeta)>,
    /// Whether it is one file that was given without its folder.
    pub is_lone: bool,
    /// False if some of its files could not be listed.
    pub is_whole: bool,
}

impl Store {
    /// None if the store has no copy of the input, and the original has changed or gone.
    pub fn open_input(&self, run: &StoredRun) -> Option<StoredInput> {
        StoredInput::at(&self.locate_input(run)?).ok()
    }

    /// Where [`Self::open_input`] finds the files, for as long as the run is held open.
    fn locate_input(&self, run: &StoredRun) -> Option<ProjectSource> {
        let (state, sha256) = (run.inherited_state().ok()?, run.report.input_sha256.as_ref()?);
        let is_input = |folder: &PathBuf| {
            let source = ProjectSource { folder: folder.clone(), only: state.only.clone() };
            let survey = SourceSummary::of(&source, &Default::default()).ok().filter(bases::can_be_hashed);
            survey.is_some_and(|survey| survey.hash(folder).is_ok_and(|hash| hash == *sha256))
        };
        // An archive's hash is not that of its files, which nothing writes to.
        let base = state.base.as_ref().and_then(|name| self.base_with_hash(name));
        let base = base.filter(|(_, hash)| state.is_archive || hash == sha256).map(|(folder, _)| folder);
        let original = PathBuf::from(&state.folder);
        let folder = match base {
            Some(folder) => folder,
            None if state.is_archive => original,
            None => [run.folder.join("project"), original].into_iter().find(is_input)?,
        };
        Some(ProjectSource { folder, only: state.only })
    }
}

impl StoredInput {
    pub fn at(source: &ProjectSource) -> io::Result<Self> {
        let (tree, mut files, mut has_twins) = (SafeTree::at(&source.folder)?, BTreeMap::new(), false);
        let unread = tree.walk(Path::new(source.only.as_deref().unwrap_or_default()), |path, meta| {
            if matches!(meta.kind(), EntryKind::File | EntryKind::Symlink) {
                has_twins |= files.insert(text::from_os(path), (path.to_owned(), *meta)).is_some();
            }
            true
        });
        Ok(Self { tree, files, is_lone: source.only.is_some(), is_whole: unread.is_empty() && !has_twins })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    pub fn has(&self, name: &str) -> bool {
        self.files.contains_key(name)
    }

    /// A file's state, without its hash.
    pub fn state(&self, name: &str) -> Option<FileState> {
        let (path, meta) = self.files.get(name)?;
        let target = (meta.kind() == EntryKind::Symlink).then(|| self.tree.link_target(path).ok());
        let target = target.flatten().map(text::from_os);
        Some(FileState {
            entry: meta.kind(),
            mode: meta.mode & 0o7777,
            size: meta.size,
            target,
            sha256: None,
        })
    }

    /// Whether a file is certainly the same as one of another input. Of its mode, only whether it is a program counts.
    pub fn is_same(&self, name: &str, other: &Self, other_name: &str) -> bool {
        let Some(((a, a_meta), (b, b_meta))) = self.files.get(name).zip(other.files.get(other_name)) else {
            return false;
        };
        let compare = || -> io::Result<bool> {
            match a_meta.kind() {
                EntryKind::Symlink => Ok(self.tree.link_target(a)? == other.tree.link_target(b)?),
                _ => same_contents(&self.tree.file(a)?, &other.tree.file(b)?),
            }
        };
        let outline = |meta: &FileMeta| (meta.kind(), meta.size, meta.mode & 0o100);
        outline(a_meta) == outline(b_meta) && compare().unwrap_or(false)
    }

    /// The diff of a change from the input `old` to this one.
    pub fn diff_since(&self, old: &Self, detail: &ChangeDetail) -> FileDiff {
        let mut detail = detail.clone();
        let ChangeDetail { change, before, after, .. } = &mut detail;
        let old = old.read(change.from.as_ref().unwrap_or(&change.path), before);
        let new = self.read(&change.path, after);
        let hashes = [&*before, &*after].map(|side| side.as_ref().and_then(|state| state.sha256.as_ref()));
        let contents = match (old, new) {
            (Err(error), _) | (_, Err(error)) => {
                ContentDiff::Unknown { reason: format!("It could not be read: {}.", text::cause(&error)) }
            }
            _ if hashes[0] == hashes[1] => ContentDiff::Same,
            (Ok(old), Ok(new)) => match as_binary(&new).or_else(|| as_binary(&old)) {
                Some(binary) => binary,
                None if old.len().max(new.len()) as u64 > MAX_TEXT_BYTES => {
                    ContentDiff::Unknown { reason: too_large() }
                }
                None => ContentDiff::Text { hunks: hunks(&old, &new) },
            },
        };
        FileDiff { detail, contents }
    }

    /// Sets a regular file's hash, and gives its bytes up to just past the limit on a diff. Anything else has none.
    fn read(&self, name: &str, state: &mut Option<FileState>) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if let (Some((path, _)), Some(state)) = (self.files.get(name), state)
            && state.entry == EntryKind::File
        {
            state.sha256 = Some(hash_file(self.tree.file(path)?)?);
            self.tree.file(path)?.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    }
}
