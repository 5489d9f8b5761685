//! A stored run's changes, each with what it was, what it became and who did it.

use std::{collections::HashMap, path::PathBuf};

use belljar_model::{Change, ChangeDetail, ChangeKind, FileState, Problem, text};
use belljar_workspace::{ChangeRecord, FileVersion};

use super::{
    StoredRun,
    authors::Authors,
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
