//! Finds and opens the pictures and tables that a run wrote.

use std::{fs::File, io, path::Path};

use belljar_ecosystems::{folders, generated};
use belljar_model::{
    Artifact, ArtifactKind, ArtifactList, ChangeKind, EntryKind, Problem, ProblemCode, Verdict, text,
};
use belljar_safe_fs::SafeTree;
use belljar_workspace::ChangeRecord;

use super::{RunChanges, tool_output::ToolOutput};

const MAX_LISTED: usize = 60;

impl RunChanges<'_> {
    /// Those that this run added or modified, outside the folders of tools. The project's come first, and then those
    /// in fewer folders.
    pub fn artifacts(&self) -> ArtifactList {
        let inherited = self.run.inherited_state().ok();
        let mut tool_output = inherited.map(|state| ToolOutput::of_run(&self.run.folder, &state));
        let mut found = Vec::new();
        for change in &self.run.report.changes {
            let path = change.path.as_str();
            if matches!(change.change, ChangeKind::Added | ChangeKind::Modified)
                && let Some((artifact, record)) = self.find_artifact(path)
                && ["project", "home", "tmp"].contains(&record.area.as_str())
                && !is_named_like_a_tools(path)
                && tool_output.as_mut().is_none_or(|tools| tools.kind_of(path).is_none())
            {
                found.push((record.area != "project", path.matches('/').count(), artifact));
            }
        }
        found.sort_by_key(|(is_outside, depth, _)| (*is_outside, *depth));
        let total = found.len();
        let first = found.into_iter().take(MAX_LISTED).map(|(_, _, artifact)| artifact).collect();
        ArtifactList { first, total }
    }

    /// Some if the changes hold a regular file at this path, named like a picture or a table.
    pub fn artifact(&self, path: &str) -> Option<Artifact> {
        self.find_artifact(path).map(|(artifact, _)| artifact)
    }

    /// Opens the run's own copy, through no link.
    pub fn open_artifact(&self, path: &str) -> Result<(Artifact, File), Problem> {
        let (artifact, record) = self.find_artifact(path).ok_or_else(|| {
            let message = "The run wrote no picture or table there.";
            Problem::new(ProblemCode::BadPath, message, "Open the run again.")
        })?;
        let open = || -> io::Result<File> {
            let file = SafeTree::at(&self.run.folder.join(&record.area))?.file(&record.path)?;
            if file.metadata()?.len() != artifact.size {
                return Err(io::Error::other("it is damaged, and is not what the run left"));
            }
            Ok(file)
        };
        let file = open().map_err(|error| {
            let message = format!("The run's copy could not be read: {}.", text::cause(&error));
            Problem::new(ProblemCode::BadRun, message, "Run it again.")
        })?;
        Ok((artifact, file))
    }

    fn find_artifact(&self, path: &str) -> Option<(Artifact, &ChangeRecord)> {
        let kind = ArtifactKind::of(path)?;
        let record = self.records.get(path)?.as_ref()?;
        let size = record.after.as_ref().filter(|after| after.kind() == EntryKind::File)?.size;
        let needs_confirmation = self.run.report.verdict == Verdict::Dangerous;
        Some((Artifact { path: path.to_owned(), kind, size, needs_confirmation }, record))
    }
}

/// Whether a path leads through a hidden folder, or one that tools fill.
fn is_named_like_a_tools(path: &str) -> bool {
    path.rsplit('/').skip(1).any(|folder| folder.starts_with('.'))
        || folders::bulk_folder_of(path).is_some()
        || folders::is_installed(Path::new(path))
        || generated::tool_folder_of(path).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_folders_and_those_of_tools_are_told_from_a_persons() {
        for path in ["node_modules/a/b.png", "~/.cache/a.png", "a/.git/b.csv", "e/site-packages/a.csv"] {
            assert!(is_named_like_a_tools(path), "{path}");
        }
        for path in ["chart.png", ".chart.png", "out/plots/a.svg", "~/a.csv", "/tmp/a.png"] {
            assert!(!is_named_like_a_tools(path), "{path}");
        }
    }
}
