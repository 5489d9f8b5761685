//! A stored run's changes, each with what it was, what it became and who did it.

use std::{cell::OnceCell, collections::HashMap, path::PathBuf};

use belljar_model::{
    Change, ChangeDetail, ChangeKind, ChangePage, FileDiff, FileState, Problem, TickedLeaves, text,
};
use belljar_workspace::{ChangeRecord, FileVersion};

use super::{
    StoredRun,
    authors::Authors,
    change_tree::ChangeTree,
    lineage::{BEFORE, NetChange},
};

/// A stored run's changes, read once.
pub struct RunChanges<'a> {
    pub(super) run: &'a StoredRun,
    /// The record of each path. None for a path that several records have, as when two steps write one system file.
    pub(super) records: HashMap<String, Option<ChangeRecord>>,
    /// The folders that hold the old versions of its files.
    pub(super) old_versions: Vec<PathBuf>,
    pub list: Vec<ChangeDetail>,
    /// A sentence on the changes that the list lacks, if it lacks any.
    pub missing: Option<String>,
    /// Only the window needs these two, so each is made when it is first asked for.
    tree: OnceCell<ChangeTree>,
    positions: OnceCell<HashMap<String, usize>>,
}

impl RunChanges<'_> {
    /// Some rows of the changes as a tree. `toggled` are the folders that are not folded as they started.
    pub fn page(&self, toggled: &[usize], from: usize, rows: usize) -> ChangePage {
        self.tree().page(&self.list, toggled, from, rows)
    }

    /// The fewest paths that stand for the ticked leaves of that tree.
    pub fn ticked_paths(&self, ticked: &TickedLeaves) -> Result<Vec<String>, Problem> {
        self.tree().paths_of(ticked)
    }

    /// The diff of the change to a path. Of two changes to one path, it is the one that the tree shows.
    pub fn diff_at(&self, path: &str) -> Result<FileDiff, Problem> {
        let paths = self.list.iter().map(|detail| detail.change.path.clone());
        let positions = self.positions.get_or_init(|| paths.zip(0usize..).collect());
        let position = *positions.get(path).ok_or_else(crate::not_changed)?;
        Ok(self.diff(&self.list[position]))
    }

    fn tree(&self) -> &ChangeTree {
        self.tree.get_or_init(|| ChangeTree::new(&self.list))
    }
}

impl StoredRun {
    /// The changes against where the run started, as in its report.
    pub fn changes(&self) -> Result<RunChanges<'_>, Problem> {
        self.describe(&self.report.changes, self.reader.records()?, vec![self.folder.join(BEFORE)])
    }

    /// The changes against the original, with those of the runs that this one went on from. These are what can be
    /// kept.
    pub fn total_changes(&self) -> Result<RunChanges<'_>, Problem> {
        if self.report.info.from.is_none() || self.inherited_state().is_err() {
            return self.changes();
        }
        let mut lineage = self.lineage()?;
        let records: Vec<ChangeRecord> =
            lineage.take_net_changes().into_iter().filter_map(NetChange::into_record).collect();
        let changes = self.describe(&lineage.list(&records), records, lineage.old_versions)?;
        Ok(RunChanges { missing: lineage.lost.map(|lost| self.explain_lost(&lost)), ..changes })
    }

    fn describe(
        &self,
        list: &[Change],
        all: Vec<ChangeRecord>,
        old_versions: Vec<PathBuf>,
    ) -> Result<RunChanges<'_>, Problem> {
        let mut records = HashMap::<String, Option<ChangeRecord>>::new();
        for record in all {
            records.entry(record.shown.clone()).and_modify(|twin| *twin = None).or_insert(Some(record));
        }
        let authors = Authors::read(&self.reader, &self.report.info.home)?;
        let detail = |change: &Change| {
            let old = records
                .get(change.from.as_ref().unwrap_or(&change.path))
                .filter(|_| change.change != ChangeKind::Added);
            let new = records.get(&change.path).filter(|_| change.change != ChangeKind::Deleted);
            ChangeDetail {
                before: old.and_then(|record| record.as_ref()?.before.as_ref()).map(state),
                after: new.and_then(|record| record.as_ref()?.after.as_ref()).map(state),
                by: authors.of(&change.path),
                bulk: belljar_ecosystems::folders::bulk_folder_of(&change.path),
                change: change.clone(),
            }
        };
        Ok(RunChanges {
            list: list.iter().map(detail).collect(),
            records,
            old_versions,
            run: self,
            missing: None,
            tree: OnceCell::new(),
            positions: OnceCell::new(),
        })
    }
}

fn state(side: &FileVersion) -> FileState {
    FileState {
        entry: side.kind(),
        mode: side.mode & 0o7777,
        size: side.size,
        target: side.target.as_ref().map(text::from_os),
        sha256: side.sha256.clone(),
    }
}
