//! The project's own files that differ between two runs' inputs.

use std::collections::HashMap;

use belljar_ecosystems::folders::bulk_folder_of;
use belljar_model::{Change, ChangeDetail, ChangeKind, EntryKind, FileDiff, Problem, ProblemCode};
use belljar_store::{Store, StoredInput, StoredRun};

use crate::compare::names;

/// The inputs of two runs, which must stay open while it is used.
pub struct Inputs {
    old: StoredInput,
    new: StoredInput,
}

impl Inputs {
    pub fn of(store: &Store, first: &StoredRun, second: &StoredRun) -> Result<Self, Problem> {
        let open = |which: &str, run: &StoredRun| {
            store.open_input(run).ok_or_else(|| {
                let message = format!(
                    "The files that the {which} run started from are not kept, so the source was not compared."
                );
                let remedy = "Run that version again, from a folder that you then leave as it is.";
                Problem::new(ProblemCode::BadRun, message, remedy)
            })
        };
        Ok(Self { old: open("first", first)?, new: open("second", second)? })
    }

    pub fn is_whole(&self) -> bool {
        self.old.is_whole && self.new.is_whole
    }

    /// The files that differ, by name, and how many do not.
    pub fn changes(&self) -> (Vec<ChangeDetail>, u64) {
        let pairs = self.pairs();
        let changes: Vec<ChangeDetail> = pairs.iter().filter_map(|pair| self.change(*pair)).collect();
        let same = pairs.len() - changes.len();
        (changes, same as u64)
    }

    /// The change with this path, without reading any other file.
    pub fn change_at(&self, path: &str) -> Option<ChangeDetail> {
        self.change(self.pairs().into_iter().find(|&(old, new)| new.or(old) == Some(path))?)
    }

    pub fn diff(&self, detail: &ChangeDetail) -> FileDiff {
        self.new.diff_since(&self.old, detail)
    }

    /// Each file's old name and its new one. Two lone files are a pair whatever their names.
    fn pairs(&self) -> Vec<(Option<&str>, Option<&str>)> {
        let are_lone = self.old.is_lone && self.new.is_lone;
        let key = |name: &str| if are_lone { String::new() } else { names::without_version_or_hash(name) };
        let mut gone = HashMap::<String, Vec<&str>>::new();
        for name in self.old.names().filter(|name| !self.new.has(name)) {
            gone.entry(key(name)).or_default().push(name);
        }
        let mut pairs = Vec::new();
        for name in self.new.names() {
            let old =
                if self.old.has(name) { Some(name) } else { gone.get_mut(&key(name)).and_then(Vec::pop) };
            pairs.push((old, Some(name)));
        }
        pairs.extend(gone.into_values().flatten().map(|name| (Some(name), None)));
        pairs.sort_by_key(|&(old, new)| new.or(old));
        pairs
    }

    fn change(&self, (old, new): (Option<&str>, Option<&str>)) -> Option<ChangeDetail> {
        let kind = match (old, new) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Deleted,
            (Some(old), Some(new)) if !self.old.is_same(old, &self.new, new) => ChangeKind::Modified,
            _ if old == new => return None,
            _ => ChangeKind::Renamed,
        };
        let path = new.or(old)?;
        let before = old.and_then(|name| self.old.state(name));
        let after = new.and_then(|name| self.new.state(name));
        let entry = after.as_ref().or(before.as_ref()).map_or(EntryKind::File, |state| state.entry);
        let from = old.filter(|old| *old != path).map(str::to_owned);
        let change = Change { path: path.to_owned(), change: kind, from, entry };
        Some(ChangeDetail { bulk: folded_under(&change), change, before, after, by: None })
    }
}

/// The folder that a change is only counted under. Git's hooks and settings can run code, so they are listed.
fn folded_under(change: &Change) -> Option<String> {
    let path = change.path.as_str();
    match path.strip_prefix(".git/") {
        Some(inner) => {
            (!inner.starts_with("hooks/") && !inner.starts_with("config")).then(|| ".git".to_owned())
        }
        None if change.change == ChangeKind::Renamed => {
            bulk_folder_of(path).or_else(|| Some(path.rsplit_once('/')?.0.to_owned()))
        }
        None => bulk_folder_of(path),
    }
}
