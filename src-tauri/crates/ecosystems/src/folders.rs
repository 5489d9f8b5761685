//! What a folder's name says about its contents, from `profiles/tables/folders.toml`.

use std::{ffi::OsStr, path::Path, sync::LazyLock};

use belljar_model::file_name;
use belljar_tables::table;
use serde::Deserialize;

static FOLDERS: LazyLock<FolderNames> = LazyLock::new(|| table!("folders.toml"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FolderNames {
    installed: Vec<String>,
    samples: Vec<String>,
    not_code: Vec<String>,
    demos: Vec<String>,
    examples: Vec<String>,
    dependencies: Vec<String>,
    busy: Vec<String>,
    bulk: Vec<String>,
    mixed_use: Vec<String>,
}

fn is_listed(name: &OsStr, list: &[String]) -> bool {
    list.iter().any(|listed| name == listed.as_str())
}

fn lies_in(file: &Path, list: &[String]) -> bool {
    file.parent().into_iter().flatten().any(|name| is_listed(name, list))
}

/// Whether a file lies in a folder that a package manager has filled.
pub fn is_installed(file: &Path) -> bool {
    lies_in(file, &FOLDERS.installed)
}

/// Whether a file lies in a folder where broken and odd files are normal.
pub fn is_sample(file: &Path) -> bool {
    lies_in(file, &FOLDERS.samples)
}

/// Whether a file lies among examples, documentation or benchmarks.
pub fn is_example(file: &Path) -> bool {
    lies_in(file, &FOLDERS.examples) || lies_in(file, &FOLDERS.demos)
}

/// Whether a folder of this name is searched for packages to install and modules to import.
pub fn may_hold_package(name: &OsStr) -> bool {
    !is_listed(name, &FOLDERS.not_code)
}

/// Whether a folder of this name usually holds examples, fixtures or others' packages, and not the project's own code.
pub fn is_aside(name: &OsStr) -> bool {
    let FolderNames { installed, samples, not_code, demos, .. } = &*FOLDERS;
    [installed, samples, not_code, demos].into_iter().any(|list| is_listed(name, list))
}

/// Whether a path leads through a folder that holds a project's dependencies, one folder to each.
pub fn is_in_dependency(path: &str) -> bool {
    path.rsplit('/').skip(1).any(|name| FOLDERS.dependencies.iter().any(|listed| listed == name))
}

/// Whether a path, with `~` for the home, lies where package managers move thousands of files.
pub fn is_busy(path: &str) -> bool {
    is_in_dependency(path) || FOLDERS.busy.iter().any(|folder| path.starts_with(folder))
}

/// Whether tools fill this folder with other people's files, or with what they build.
pub fn is_bulk(folder: &str) -> bool {
    let name = file_name(folder);
    FOLDERS.bulk.iter().any(|listed| listed == name || (listed.contains('/') && folder.ends_with(listed)))
}

/// The outermost such folder that a path leads through.
pub fn bulk_folder_of(path: &str) -> Option<String> {
    let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    folders.find(|folder| is_bulk(folder)).map(str::to_owned)
}

/// Whether a folder of the home that holds a credential, written with `~`, is for other things too.
pub fn is_mixed_use(folder: &str) -> bool {
    FOLDERS.mixed_use.iter().any(|listed| listed == folder)
}
