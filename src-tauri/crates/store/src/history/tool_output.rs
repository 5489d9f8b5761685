//! Tells what tools made, and can make again, from a person's work.
//!
//! Retention removes a run early on this answer. So a folder with an ordinary name, such as `target`, counts only on
//! evidence of its tool, and whatever is in doubt is work.

use std::{collections::HashMap, path::Path};

use belljar_ecosystems::generated::{self, GeneratedKind, Relative};
use belljar_model::{Change, ChangeKind};
use belljar_safe_fs::SafeTree;

use crate::InheritedState;

pub struct ToolOutput<'a> {
    run_files: Option<SafeTree>,
    original: Option<SafeTree>,
    /// Whether each file that was looked for as evidence is there.
    evidence: HashMap<(&'a str, &'static str), bool>,
}

impl<'a> ToolOutput<'a> {
    pub fn of_run(folder: &Path, inherited_state: &InheritedState) -> Self {
        let [run_files, original] =
            [folder, inherited_state.folder.as_ref()].map(|root| SafeTree::at(root).ok());
        Self { run_files, original, evidence: HashMap::new() }
    }

    /// Whether a tool can make this change again.
    pub fn includes(&mut self, change: &'a Change, may_be_vetting: bool) -> bool {
        let kind = self.kind_of(&change.path);
        match change.change {
            ChangeKind::Added => kind.is_some() || may_be_vetting && generated::is_plan_file(&change.path),
            ChangeKind::Deleted => kind.is_some(),
            ChangeKind::Modified => kind == Some(GeneratedKind::Cache),
            ChangeKind::Renamed => {
                kind.is_some() && change.from.as_ref().is_some_and(|from| self.kind_of(from).is_some())
            }
        }
    }

    /// The kind of a path that a tool made.
    pub fn kind_of(&mut self, path: &'a str) -> Option<GeneratedKind> {
        generated::kind_by_name(path).or_else(|| {
            path.match_indices('/').find_map(|(end, _)| self.kind_in(&path[..end], &path[end + 1..]))
        })
    }

    /// The kind that the evidence in and beside `folder` gives to the path `rest` in it.
    fn kind_in(&mut self, folder: &'a str, rest: &str) -> Option<GeneratedKind> {
        if ["", "~", "/tmp", "."].contains(&folder) {
            return None;
        }
        let (parent, name) = folder.rsplit_once('/').unwrap_or((".", folder));
        let child = rest.split_once('/').map_or(rest, |(child, _)| child);
        generated::kind_by_evidence(name, child, |relative, file| match relative {
            Relative::Inside => self.has(folder, file),
            Relative::Beside => self.has(parent, file),
        })
    }

    /// Whether the run ended with this file in this folder. An overlay leaves unchanged files in the original.
    fn has(&mut self, folder: &'a str, file: &'static str) -> bool {
        *self.evidence.entry((folder, file)).or_insert_with(|| {
            let path = Path::new(folder).join(file);
            let inside = |(root, area)| Some((area, path.strip_prefix(root).ok()?));
            let areas = [("~", "home"), ("/tmp", "tmp"), (".", "project"), ("", "project")];
            let found = areas.into_iter().find_map(inside).filter(|(_, inner)| inner.is_relative());
            found.is_some_and(|(area, inner)| {
                let written =
                    self.run_files.as_ref().and_then(|files| files.meta(&Path::new(area).join(inner)));
                let unchanged = || self.original.as_ref().filter(|_| area == "project")?.meta(inner);
                written.or_else(unchanged).is_some_and(|meta| !meta.whiteout)
            })
        })
    }
}
