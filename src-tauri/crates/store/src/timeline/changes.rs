//! How the files differ from the start of the run: live at first, then the report's final list.

use belljar_model::{Change, ChangeKind, EntryKind, LiveChange};

use super::index::{ByHash, Index, NONE, Row, RowClass, RowKind};

pub struct IndexedChange {
    pub change: Change,
    /// The file is back to how it began.
    pub is_undone: bool,
    /// The change's row, whose `seq` is of the last live event about it, or 0 if there was none.
    pub row: u32,
}

#[derive(Default)]
pub struct ChangeIndex {
    all: Vec<IndexedChange>,
    by_path: ByHash<u32>,
}

impl ChangeIndex {
    pub fn current(&self) -> impl Iterator<Item = &IndexedChange> {
        self.all.iter().filter(|changed| !changed.is_undone)
    }

    pub fn totals(&self) -> [u32; 4] {
        let mut totals = [0; 4];
        self.current().for_each(|changed| totals[changed.change.change as usize] += 1);
        totals
    }
}

impl Index {
    /// The hash that ties a change to the attempts that wrote to its path. A rare collision shows one change too
    /// many.
    pub fn path_link(&self, path: &str) -> u32 {
        (self.hash(path) as u32).min(NONE - 1)
    }

    fn change_row(&mut self, change: &Change, seq: u32) -> u32 {
        let Change { path, change, from, .. } = change;
        let whole = match path.strip_prefix("~/") {
            Some(rest) => format!("{}/{rest}", self.home),
            None if path.starts_with('/') => path.clone(),
            None => format!("/project/{}", path.trim_start_matches("./")),
        };
        let operation = ["added", "modified", "deleted", "renamed"][*change as usize].into();
        let draft = self.draft(0, RowClass { kind: RowKind::Change, operation, ..RowClass::default() });
        let row = Row { seq, link: self.path_link(&whole), ..draft };
        self.new_row(row, &[&whole, from.as_deref().unwrap_or_default()])
    }

    pub fn take_change(&mut self, LiveChange { path, change: kind }: &LiveChange) {
        let (change, entry) = (kind.unwrap_or(ChangeKind::Deleted), EntryKind::File);
        let change = Change { path: path.clone(), change, from: None, entry };
        let changed =
            IndexedChange { row: self.change_row(&change, self.seq()), change, is_undone: kind.is_none() };
        self.list(changed.row);
        let hash = self.hash(path);
        let ChangeIndex { all, by_path } = &mut self.changes;
        let place = *by_path.entry(hash).or_insert(all.len() as u32);
        match all.get_mut(place as usize) {
            Some(known) => *known = changed,
            None => all.push(changed),
        }
    }

    /// The latest live change to a path, unless it has been undone.
    pub fn live_change(&self, path: &str) -> Option<&Change> {
        let changed = self.changes.all.get(*self.changes.by_path.get(&self.hash(path))? as usize)?;
        (!changed.is_undone && changed.change.path == path).then_some(&changed.change)
    }

    pub fn set_final_changes(&mut self, changes: Vec<Change>) {
        let ChangeIndex { all, by_path } = std::mem::take(&mut self.changes);
        let live: Vec<u32> = all.into_iter().map(|changed| self.rows[changed.row as usize].seq).collect();
        let settle = |change: Change| {
            let seq = by_path.get(&self.hash(&change.path)).map_or(0, |place| live[*place as usize]);
            IndexedChange { row: self.change_row(&change, seq), change, is_undone: false }
        };
        self.changes.all = changes.into_iter().map(settle).collect();
    }
}
