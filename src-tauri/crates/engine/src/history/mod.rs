//! The stored runs. Each is a folder with a lock of its own, so any number of processes can use the store at once.

mod authors;
pub(crate) mod bases;
mod changes;
mod diff;
mod files;
pub(crate) mod lock;
mod recover;
mod retention;
pub mod scans;
mod stored;
pub(crate) mod summary;

use std::{
    fs, io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use belljar_model::{FORMAT, History, Problem, ProblemCode, RunSummary, text};
pub use changes::Changes;
pub use stored::StoredRun;

use self::lock::Lock;
use crate::Engine;

pub(crate) fn too_new(place: &Path, format: u32) -> Problem {
    let message =
        format!("{} has format {format}, and this Belljar knows only {FORMAT}.", text::from_os(place));
    Problem::new(
        ProblemCode::NewerStore,
        message,
        "Use the newer Belljar that wrote it. Nothing in it was touched.",
    )
}

impl Engine {
    /// The runs that have every word of `search` in their id, path, command, profile, verdict, hosts or findings.
    pub fn runs(&self, search: &str) -> Result<History, Problem> {
        self.check_format()?;
        let (mut runs, mut problems, mut disk_bytes) = (Vec::new(), Vec::new(), bases::disk_bytes(self));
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
        Ok(History { runs, disk_bytes, retention: self.retention()?, problems })
    }

    /// Deletes a run, pinned or not. Runs that went on from it have files of their own.
    pub fn remove(&self, id: &str) -> Result<(), Problem> {
        self.discard(&self.find_run(id)?)?;
        bases::sweep(self);
        Ok(())
    }

    pub fn pin(&self, id: &str, pinned: bool) -> Result<(), Problem> {
        let mark = self.find_run(id)?.join(summary::PIN);
        match if pinned { fs::write(mark, "") } else { fs::remove_file(mark) } {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(Problem::storage("pin the run", &error))
            }
            _ => Ok(()),
        }
    }

    fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let all = fs::read_dir(self.run_folder("")).into_iter().flatten().flatten();
        all.map(|entry| entry.path()).filter(|folder| !is_hidden(folder))
    }

    fn entries(&self) -> impl Iterator<Item = Result<summary::Entry, Problem>> {
        self.folders().filter_map(|folder| summary::of(&folder).transpose())
    }

    /// The folder of the one run whose id begins like this.
    pub(crate) fn find_run(&self, id: &str) -> Result<PathBuf, Problem> {
        self.check_format()?;
        let begins = |folder: &PathBuf| {
            !id.is_empty() && text::from_os(folder.file_name().unwrap_or_default()).starts_with(id)
        };
        let mut alike = self.folders().filter(begins);
        let (message, remedy) = match (alike.next(), alike.next()) {
            (Some(folder), None) => return Ok(folder),
            (None, _) => (format!("There is no run `{id}`."), "`belljar runs` lists them."),
            _ => (format!("Several runs begin with `{id}`."), "Give more of the id."),
        };
        Err(Problem::new(ProblemCode::BadRun, message, remedy))
    }

    /// It is hidden first, so that half a run is never seen.
    fn discard(&self, folder: &Path) -> Result<(), Problem> {
        let id = text::from_os(folder.file_name().unwrap_or_default());
        let failed = |error: io::Error| Problem::storage(&format!("delete the run {id}"), &error);
        let Some(_lock) = Lock::exclusive(folder).map_err(failed)? else {
            let message = format!("The run {id} is still going, or is in use.");
            return Err(Problem::new(ProblemCode::BadRun, message, "Stop it or wait for it, and try again."));
        };
        if let Err(problem @ Problem { code: ProblemCode::NewerStore, .. }) =
            crate::store::Reader::open(folder)
        {
            return Err(problem);
        }
        crate::keep::check_settled(folder)?;
        self.withdraw(&id);
        let hidden = folder.with_file_name(format!(".{id}"));
        // A full disk may have no room for the new name.
        let doomed = if fs::rename(folder, &hidden).is_ok() { &hidden } else { folder };
        belljar_sandbox::remove_all(doomed).map_err(failed)
    }

    pub(crate) fn check_format(&self) -> Result<(), Problem> {
        match fs::read_to_string(self.data.join("format")).ok().and_then(|text| text.trim().parse().ok()) {
            Some(format) if format > FORMAT => Err(too_new(&self.data, format)),
            _ => Ok(()),
        }
    }

    /// Makes the store if there is none, and keeps it private.
    pub(crate) fn open_store(&self) -> io::Result<()> {
        crate::private_folder(&self.run_folder(""))?;
        if self.data.metadata()?.permissions().mode() & 0o077 != 0 {
            fs::set_permissions(&self.data, fs::Permissions::from_mode(0o700))?;
        }
        let format = self.data.join("format");
        if format.metadata().is_ok_and(|meta| meta.len() > 0) {
            Ok(())
        } else {
            fs::write(format, format!("{FORMAT}\n"))
        }
    }
}

/// A run that is being deleted.
fn is_hidden(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Writes a whole file or none of it.
pub(crate) fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut new = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    io::Write::write_all(&mut new, contents)?;
    new.persist(path).map(drop).map_err(|error| error.error)
}
