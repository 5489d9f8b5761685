//! What a change did to a file's contents. Both sides come from the run's own folder.

use std::{
    fs,
    io::{self, Read},
    time::Duration,
};

use belljar_model::{
    ChangeDetail, ChangeKind, ContentDiff, DiffLine, DiffLineKind, EntryKind, FileDiff, FileState, Hunk,
    units,
};
use belljar_safe_fs::{FileMeta, ReadBudget, SafeTree, hash_file};
use similar::{ChangeTag, TextDiff};

use super::changes::RunChanges;

pub(super) const MAX_TEXT_BYTES: u64 = 4 << 20;
const MAX_HASHED_BYTES: u64 = 1 << 30;
/// This much of a file tells whether it is text.
const HEAD: usize = 8000;
const CONTEXT_LINES: usize = 3;
const FORMATS: [(&[u8], &str); 9] = [
    (b"\x7fELF", "ELF program or library"),
    (b"MZ", "Windows program"),
    (b"\0asm", "WebAssembly"),
    (b"PK\x03\x04", "zip archive"),
    (b"\x1f\x8b", "gzip data"),
    (b"\x89PNG", "PNG image"),
    (b"\xff\xd8\xff", "JPEG image"),
    (b"%PDF", "PDF document"),
    (b"SQLite format 3", "SQLite database"),
];

impl RunChanges<'_> {
    /// The diff of one change from [`Self::list`].
    pub fn diff(&self, detail: &ChangeDetail) -> FileDiff {
        self.diff_within(detail, &mut ReadBudget::default())
    }

    /// A function that makes many diffs in a row. They share one bound on what is read of holes and hard links.
    pub fn differ(&self) -> impl FnMut(&ChangeDetail) -> FileDiff {
        let mut budget = ReadBudget::default();
        move |detail| self.diff_within(detail, &mut budget)
    }

    fn diff_within(&self, detail: &ChangeDetail, budget: &mut ReadBudget) -> FileDiff {
        let mut detail = detail.clone();
        let contents =
            self.contents(&mut detail, budget).unwrap_or_else(|reason| ContentDiff::Unknown { reason });
        FileDiff { detail, contents }
    }

    fn contents(
        &self,
        ChangeDetail { change, before, after, .. }: &mut ChangeDetail,
        budget: &mut ReadBudget,
    ) -> Result<ContentDiff, String> {
        let record =
            self.records.get(&change.path).ok_or("The run was cut off before its files were listed.")?;
        let record = record.as_ref().ok_or("Several changes have this name, so they can't be told apart.")?;
        let is_file = |state: &&mut FileState| state.entry == EntryKind::File;
        let (before, mut after) = (before.as_mut().filter(is_file), after.as_mut().filter(is_file));
        let (mut new, mut is_whole) = (Vec::new(), true);
        if let Some(after) = &mut after {
            let open = || SafeTree::at(&self.run.folder.join(&record.area))?.file(&record.path);
            let mut read = || -> io::Result<()> {
                let file = open()?;
                let meta: FileMeta = rustix::fs::fstat(&file)?.into();
                is_whole = after.size <= MAX_HASHED_BYTES && budget.admits(&meta);
                let hash = is_whole.then(|| hash_file(open()?)).transpose()?;
                if meta.size != after.size
                    || hash.as_ref().zip(after.sha256.as_ref()).is_some_and(|(now, left)| now != left)
                {
                    return Err(io::Error::other("it is damaged, and is not what the run left"));
                }
                after.sha256 = hash.or(after.sha256.take());
                let most =
                    if is_whole && after.size <= MAX_TEXT_BYTES { MAX_TEXT_BYTES } else { HEAD as u64 };
                file.take(most).read_to_end(&mut new).map(drop)
            };
            read().map_err(|error| {
                format!("The run's copy could not be read: {}.", belljar_model::text::cause(&error))
            })?;
        }
        let hashes = [&before, &after].map(|side| side.as_ref().map(|state| state.sha256.as_ref()));
        if change.change == ChangeKind::Renamed
            || matches!(hashes, [None, None])
            || (hashes[0] == hashes[1] && hashes[0] != Some(None))
        {
            return Ok(ContentDiff::Same);
        }

        let copy = |hash: &String| {
            let mut copies = self.old_versions.iter().filter_map(|folder| fs::read(folder.join(hash)).ok());
            copies.find(|bytes| hash_file(&bytes[..]).is_ok_and(|found| found == *hash))
        };
        let old = hashes[0].map_or(Some(Vec::new()), |hash| hash.and_then(copy));
        if let Some(binary) = as_binary(&new).or_else(|| as_binary(old.as_ref()?)) {
            return Ok(binary);
        }
        if [&before, &after].into_iter().flatten().any(|state| state.size > MAX_TEXT_BYTES) {
            return Err(too_large());
        }
        if !is_whole {
            return Err(
                "There are too many hard links or sparse files to read them all. Ask for this file's diff alone.".into(),
            );
        }
        let old = old.ok_or(match hashes[0] {
            Some(None) => "The original had changed or could not be read when the run ended, so what it held is not known.",
            _ => "The run changed too much for a copy of the original to be kept, or that copy is damaged.",
        })?;
        Ok(ContentDiff::Text { hunks: hunks(&old, &new) })
    }
}

pub(super) fn too_large() -> String {
    format!("It is larger than {}.", units::show_size(MAX_TEXT_BYTES))
}

/// What stands for the diff of a file that is not text.
pub(super) fn as_binary(bytes: &[u8]) -> Option<ContentDiff> {
    let format =
        FORMATS.iter().find(|(magic, _)| bytes.starts_with(magic)).map_or("binary data", |(_, name)| name);
    is_binary(bytes).then(|| ContentDiff::Binary { format: format.to_owned() })
}

fn is_binary(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(HEAD)];
    start.contains(&0)
        || start.utf8_chunks().map(|chunk| chunk.invalid().len()).sum::<usize>() > start.len() / 10 + 4
}

pub(super) fn hunks(old: &[u8], new: &[u8]) -> Vec<Hunk> {
    // Only a line feed ends a line, so that a carriage return can't make one line look like two.
    let lines = |bytes| <[u8]>::split_inclusive(bytes, |byte| *byte == b'\n').collect::<Vec<&[u8]>>();
    let (old, new) = (lines(old), lines(new));
    // When it runs out of time, the library settles for a longer diff that is still true.
    let diff = TextDiff::configure().timeout(Duration::from_secs(2)).diff_slices(&old, &new);
    let hunk = |group: Vec<similar::DiffOp>| {
        let line = |change: similar::Change<&[u8]>| DiffLine {
            kind: match change.tag() {
                ChangeTag::Equal => DiffLineKind::Same,
                ChangeTag::Insert => DiffLineKind::Added,
                ChangeTag::Delete => DiffLineKind::Removed,
            },
            text: belljar_model::text::from_bytes(change.value()),
        };
        Hunk {
            old_start: group[0].old_range().start as u64 + 1,
            new_start: group[0].new_range().start as u64 + 1,
            lines: group.iter().flat_map(|op| diff.iter_changes(op)).map(line).collect(),
        }
    };
    diff.grouped_ops(CONTEXT_LINES).into_iter().map(hunk).collect()
}
