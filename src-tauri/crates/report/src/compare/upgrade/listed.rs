//! The paths that an upgrade accounts for, so that the lists of files need not repeat them.

use std::collections::HashSet;

use belljar_ecosystems::generated;
use belljar_model::{ChangeDetail, ChangeKind, file_name};

use super::packages::{Copies, python_name};

#[derive(Default)]
pub struct ListedPaths {
    /// The project's files that only one version has, and their folders.
    own: HashSet<String>,
    package_folders: HashSet<String>,
    /// A Python distribution also has a folder that describes it.
    python_names: HashSet<String>,
}

impl ListedPaths {
    pub fn add_file(&mut self, ChangeDetail { change, .. }: &ChangeDetail) {
        if change.change == ChangeKind::Modified && change.from.is_none() {
            return;
        }
        for path in [&change.path].into_iter().chain(&change.from) {
            self.own.extend(path.match_indices('/').map(|(end, _)| path[..end].to_owned()));
            self.own.insert(path.clone());
        }
    }

    pub fn add_package(&mut self, copies: &Copies) {
        for package in copies.before.iter().chain(&copies.after) {
            let folder = format!("{}/", package.folder);
            self.package_folders.extend(generated::package_folder_of(&folder).map(str::to_owned));
            self.python_names.extend(package.name.as_deref().map(python_name));
        }
    }

    pub fn has_own(&self, path: &str) -> bool {
        self.own.contains(path)
    }

    /// Whether a path is a listed package's folder, or lies in it. Python runs a `.pth` file by itself, so that is none.
    pub fn has_installed(&self, path: &str) -> bool {
        if self.package_folders.is_empty() || path.ends_with(".pth") {
            return false;
        }
        let path = format!("{path}/");
        let Some(folder) = generated::package_folder_of(&path) else { return false };
        let described = folder.strip_suffix(".dist-info/").and_then(|stem| file_name(stem).split_once('-'));
        self.package_folders.contains(folder)
            || described.is_some_and(|(name, _)| self.python_names.contains(&python_name(name)))
    }
}
