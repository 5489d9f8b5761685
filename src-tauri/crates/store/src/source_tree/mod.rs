//! The files that the source view may read: a project's own, or those of a live or finished run.
//!
//! Every name comes from the page or from a program. None leads through a link or out of the files that were given.

mod input;
mod names;
mod run;
#[cfg(test)]
mod tests;

use std::{
    ffi::{OsStr, OsString},
    fs::File,
    io,
    path::{Path, PathBuf},
};

use belljar_model::{EntryKind, FolderEntry, FolderEntryKind, Problem, ProblemCode, ViewedFile, text};
use belljar_safe_fs::{FileMeta, ProjectSource, SafeTree, UnreadPath, is_absent};

use self::{input::InputFiles, run::RunFolders};

/// The name of the folder of a run's that holds its project.
const PROJECT_AREA: &str = "project";

pub struct SourceTree(Files);

enum Files {
    Project(InputFiles),
    Run(Box<RunFolders>),
}

/// One version of a file.
pub struct SourceVersion {
    pub contents: SourceContents,
    /// Sentences that say which version it is.
    pub notes: Vec<&'static str>,
}

pub enum SourceContents {
    File(File),
    /// The target of a link.
    Link(OsString),
}

impl SourceContents {
    fn of(tree: &SafeTree, path: &Path, meta: &FileMeta) -> io::Result<Self> {
        match meta.kind() {
            EntryKind::Symlink => tree.link_target(path).map(Self::Link),
            EntryKind::Special => {
                Err(io::Error::other("it is a pipe, socket or device, which is never opened"))
            }
            EntryKind::File | EntryKind::Directory => tree.file(path).map(Self::File),
        }
    }

    fn noted(self, notes: &[&'static str]) -> SourceVersion {
        SourceVersion { contents: self, notes: notes.to_vec() }
    }
}

impl SourceTree {
    pub fn of_project(source: &ProjectSource) -> Result<Self, Problem> {
        let input = InputFiles::at(source, None);
        let input = input.map_err(|error| Problem::unreadable(&text::from_os(&source.folder), &error))?;
        Ok(Self(Files::Project(input)))
    }

    /// Everything directly in a folder: folders first, and then by name.
    pub fn list(&self, folder: &str) -> Result<Vec<FolderEntry>, Problem> {
        let absent = || unreadable(folder, "it is not a folder of the project's, or it leads through a link");
        let path = self.paths(folder).into_iter().next().ok_or_else(absent)?;
        let is_root_of_run = folder.is_empty() && matches!(self.0, Files::Run(_));
        let mut entries = Vec::new();
        let mut add = |name: &OsStr, kind: EntryKind| {
            // In a run, a bare `~` is the home.
            let name = if is_root_of_run && name == "~" { "./~".to_owned() } else { names::spell(name) };
            entries.push((name.to_lowercase(), FolderEntry { name, kind: kind.into() }));
        };
        let is_there = match &self.0 {
            Files::Project(input) => input.list(&path, &mut add),
            Files::Run(run) => run.list(&path, &mut add),
        };
        if !is_there.map_err(|error| unreadable(folder, &text::cause(&error)))? {
            return Err(absent());
        }
        // Of a name that several layers have, the first counts.
        entries.sort_by(|(a_folded, a), (b_folded, b)| (a_folded, &a.name).cmp(&(b_folded, &b.name)));
        let mut entries: Vec<FolderEntry> = entries.into_iter().map(|(_, entry)| entry).collect();
        entries.dedup_by(|later, first| later.name == first.name);
        entries.sort_by_key(|entry| entry.kind != FolderEntryKind::Folder);
        Ok(entries)
    }

    /// Why the lists may not be of what a run started with.
    pub fn listing_note(&self) -> Option<&'static str> {
        match &self.0 {
            Files::Project(_) => None,
            Files::Run(run) => run.listing_note(),
        }
    }

    pub fn open(&self, file: &ViewedFile) -> Result<SourceVersion, Problem> {
        match (file, &self.0) {
            (ViewedFile::Path(name), _) => self.open_path(name),
            (ViewedFile::Dropped(sha256), Files::Run(run)) => run
                .open_copy("dropped", sha256)
                .map(|contents| contents.noted(&[]))
                .ok_or_else(|| unreadable(sha256, "the run has no dropped file with that hash")),
            (ViewedFile::Dropped(sha256), Files::Project(_)) => {
                Err(unreadable(sha256, "only a run has dropped files"))
            }
        }
    }

    fn open_path(&self, name: &str) -> Result<SourceVersion, Problem> {
        let paths = self.paths(name);
        let mut found = paths.iter().filter_map(|path| match &self.0 {
            Files::Project(input) => Some(input.open(path)?.map(|contents| contents.noted(&[]))),
            Files::Run(run) => run.open(path),
        });
        let version = found.next().ok_or_else(|| unreadable(name, self.why_absent(&paths)))?;
        let mut version = version.map_err(|error| unreadable(name, &text::cause(&error)))?;
        if found.next().is_some() {
            version
                .notes
                .push("Another file goes by the same name, so a line that names it may be in that one.");
        }
        Ok(version)
    }

    /// What a name can stand for, the likeliest first. Each begins with the folder that a run would have it in.
    fn paths(&self, name: &str) -> Vec<PathBuf> {
        match &self.0 {
            Files::Project(_) => names::resolve(name, &[(PathBuf::new(), PROJECT_AREA.into())]),
            Files::Run(run) => names::resolve(name, &run.roots),
        }
    }

    fn why_absent(&self, paths: &[PathBuf]) -> &'static str {
        let is_link = |path: &Path| {
            let meta = match &self.0 {
                Files::Project(input) => input.meta(path),
                Files::Run(run) => run.meta(path),
            };
            meta.is_some_and(|meta| meta.kind() == EntryKind::Symlink)
        };
        match &self.0 {
            _ if paths.iter().flat_map(|path| path.ancestors()).any(is_link) => {
                "it leads through a link, which is never followed"
            }
            Files::Project(_) => "it is not a file of the project's",
            Files::Run(_) if paths.iter().all(|path| run::is_of_system(path)) => {
                "it is outside the project, the home and /tmp, and a run keeps no copy of the system's files"
            }
            Files::Run(_) => {
                "the run did not keep it. What a pass writes is thrown away, and so is what a run writes and deletes"
            }
        }
    }
}

/// Lists one layer of a folder, and returns whether that layer has it.
fn list_layer(tree: &SafeTree, folder: &Path, each: &mut dyn FnMut(&OsStr, EntryKind)) -> io::Result<bool> {
    match tree.list_kinds(folder, each) {
        Ok(()) => Ok(true),
        Err(error) if is_absent(&error) => Ok(false),
        Err(error) => Err(error),
    }
}

fn unreadable(name: &str, cause: &str) -> Problem {
    let message = format!("Could not read `{}`: {cause}.", UnreadPath::shorten(name));
    Problem::new(ProblemCode::BadPath, message, "Choose another file from the project's tree.")
}
