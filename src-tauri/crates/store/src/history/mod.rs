//! The stored runs. Each is a folder with a lock of its own, so any number of processes can use the store at once.

mod artifacts;
mod authors;
mod bases;
mod change_tree;
mod changes;
mod code_cache;
mod diff;
mod files;
mod finish;
mod input;
mod limits;
mod lineage;
mod live_diff;
mod recover;
mod removals;
mod retention;
mod scan_cache;
mod stored_run;
mod summary;
mod sweep;
mod tool_output;

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use belljar_model::{History, Problem, ProblemCode, RunInfo, RunSummary, text};

pub(crate) use self::lineage::BEFORE;
use self::summary::SummaryFile;
pub use self::{
    bases::{CapturedInput, TIMESTAMP_MARGIN_MS, can_be_hashed},
    changes::RunChanges,
    code_cache::CodeCache,
    input::StoredInput,
    lineage::{Lineage, NetChange, is_same_version},
    live_diff::RunBaseline,
    scan_cache::ScanCache,
    stored_run::StoredRun,
};
use crate::{Lock, Store, flush, folder::children};

impl Store {
    /// Lists a run that has just started. [`Self::finish_run`] completes its summary.
    pub fn add_to_history(&self, info: &RunInfo) -> Result<(), Problem> {
        let written = SummaryFile::begun(info).write(&self.run_folder(&info.id));
        written.map_err(|error| Problem::storage("record the run", &error))
    }

    /// The runs that have every word of `search` in their id, path, command, profile, verdict, hosts or findings.
    pub fn list_runs(&self, search: &str) -> Result<History, Problem> {
        self.check_format()?;
        let (mut runs, mut problems, mut disk_bytes) = (Vec::new(), Vec::new(), self.bytes_besides_runs());
        for entry in self.entries() {
            match entry {
                Ok(entry) => {
                    disk_bytes += entry.run.disk_bytes;
                    runs.extend(Some(entry.run).filter(|run| summary::matches(run, search)));
                }
                Err(problem) => problems.push(problem),
            }
        }
        runs.sort_by(|a: &RunSummary, b| (b.started_at_ms, &b.id).cmp(&(a.started_at_ms, &a.id)));
        Ok(History {
            runs,
            disk_bytes,
            retention: self.retention()?,
            removed: self.recent_removals(),
            problems,
        })
    }

    /// Deletes a run, pinned or not, and whatever was stored for it alone. Runs that went on from it stay whole.
    pub fn remove_run(&self, id: &str) -> Result<(), Problem> {
        self.remove_runs(&[id])
    }

    /// Deletes each run, up to the first failure. The store is read only once.
    pub fn remove_runs(&self, ids: &[impl AsRef<str>]) -> Result<(), Problem> {
        let mut entries: Vec<_> = self.entries().flatten().collect();
        let removed = ids.iter().try_for_each(|id| {
            let folder = self.find_run(id.as_ref())?;
            let index = entries.iter().position(|entry| folder.ends_with(&entry.run.id));
            let run = index.map(|index| entries.swap_remove(index).run);
            // A damaged run, or any run on a full disk, can still be deleted. Its successors then say what they lack.
            if let Some(run) = &run && let Err(problem) = self.copy_changes_to_successors(&run.id, &entries) {
tracing::warn!(run = run.id, code = ?problem.code, "could not copy a run's changes to its successors");
}
            self.discard(&folder)?;
            if let Some(run) = run.filter(|run| entries.iter().all(|other| other.run.path != run.path)) {
                self.remove_snippet(Path::new(&run.path));
                self.empty_code_cache();
            }
            Ok(())
        });
        self.sweep();
        removed
    }

    /// Gives the finished runs that went on from the run `id` their own copy of its changes, if they lack one.
    fn copy_changes_to_successors(&self, id: &str, entries: &[SummaryFile]) -> Result<(), Problem> {
        let runs = entries.iter().map(|entry| &entry.run);
        for successor in runs.filter(|run| run.from.as_deref() == Some(id) && run.outcome.is_some()) {
            let folder = self.run_folder(&successor.id);
            if let Ok(Some(_lock)) = Lock::shared(&folder) {
                lineage::save(&folder, Some(id))?;
                summary::update_disk_usage(&folder);
            }
        }
        Ok(())
    }

    /// Pins or unpins a run. A pinned run is never removed to make room.
    pub fn set_pinned(&self, id: &str, pinned: bool) -> Result<(), Problem> {
        let mark = self.find_run(id)?.join(summary::PIN);
        let changed = if pinned { fs::write(&mark, "") } else { fs::remove_file(&mark) };
        match changed.and_then(|()| flush::name(&mark)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(Problem::storage("pin the run", &error))
            }
            _ => Ok(()),
        }
    }

    fn folders(&self) -> impl Iterator<Item = PathBuf> {
        children(&self.run_folder("")).filter(|folder| !is_hidden(folder))
    }

    fn entries(&self) -> impl Iterator<Item = Result<SummaryFile, Problem>> {
        self.folders().filter_map(|folder| summary::of(&folder).transpose())
    }

    /// The id of the run that started last, whether or not it has ended.
    pub fn last_run(&self) -> Result<String, Problem> {
        self.check_format()?;
        let last = self.entries().flatten().map(|entry| (entry.run.started_at_ms, entry.run.id)).max();
        let none = || {
            Problem::new(
                ProblemCode::BadRun,
                "There is no last run: none is stored.",
                "Run or vet something first.",
            )
        };
        last.map(|(_, id)| id).ok_or_else(none)
    }

    /// The folder of the one run whose id begins like this.
    pub fn find_run(&self, id: &str) -> Result<PathBuf, Problem> {
        self.check_format()?;
        let begins = |folder: &PathBuf| {
            !id.is_empty() && text::from_os(folder.file_name().unwrap_or_default()).starts_with(id)
        };
        let mut alike = self.folders().filter(begins);
        let (message, remedy) = match (alike.next(), alike.next()) {
            (Some(folder), None) => return Ok(folder),
            (None, _) => match self.removal_of(id) {
                Some(removal) => (
                    format!("There is no run `{id}`. It was removed to make room, as {}.", removal.reason),
                    "Pin the runs that you want to stay, or raise the limits that `belljar runs` shows.",
                ),
                None => (format!("There is no run `{id}`."), "`belljar runs` lists them."),
            },
            _ => (format!("Several runs begin with `{id}`."), "Give more of the id."),
        };
        Err(Problem::new(ProblemCode::BadRun, message, remedy))
    }

    /// Deletes a run's folder. The folder is hidden first, so that half a run is never seen.
    fn discard(&self, folder: &Path) -> Result<(), Problem> {
        let id = text::from_os(folder.file_name().unwrap_or_default());
        let failed = |error: io::Error| Problem::storage(&format!("delete the run {id}"), &error);
        let Some(_lock) = Lock::exclusive(folder).map_err(failed)? else {
            let message = format!("The run {id} is still going, or is in use.");
            return Err(Problem::new(ProblemCode::BadRun, message, "Stop it or wait for it, and try again."));
        };
        if let Err(problem @ Problem { code: ProblemCode::NewerStore, .. }) =
            crate::RecordReader::open(folder)
        {
            return Err(problem);
        }
        crate::journals::check_settled(folder)?;
        self.remove_fifo(&id);
        let hidden = folder.with_file_name(format!(".{id}"));
        // A full disk may have no room for the new name.
        let to_remove = if fs::rename(folder, &hidden).is_ok() { &hidden } else { folder };
        belljar_safe_fs::remove_all(to_remove).map_err(failed)
    }
}

fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

/// Whether the folder is of a run that is being deleted.
fn is_hidden(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
