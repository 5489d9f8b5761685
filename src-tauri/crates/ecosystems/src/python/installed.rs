//! The distributions that share a `site-packages`.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
};

use belljar_model::text;

use super::Python;
use crate::installed::{InstalledLayout, InstalledPackage, InstalledRoot, folder_named};

const RECORD: &str = ".dist-info/RECORD";
/// What `python -m venv` installs, just before it writes the script that activates the environment.
const SEEDS: [&str; 2] = ["pip", "setuptools"];

impl InstalledLayout for Python {
    fn root_of<'a>(&self, path: &'a str) -> Option<&'a str> {
        let roots =
            ["site-packages", "dist-packages"].into_iter().filter_map(|name| folder_named(path, name));
        roots.max_by_key(|root| root.len())
    }

    fn is_manifest(&self, inner: &str) -> bool {
        inner.strip_suffix(RECORD).is_some_and(|stem| !stem.contains('/'))
    }

    fn packages(&self, root: &InstalledRoot) -> Vec<InstalledPackage> {
        let index_of: HashMap<&str, usize> = root.files.iter().copied().zip(0..).collect();
        let (mut owners, mut by_top_level) = (vec![None; root.files.len()], HashMap::new());
        let mut packages = Vec::new();
        for (manifest, path) in root.manifests.iter().enumerate() {
            for line in (root.read)(manifest).lines() {
                let listed = line.rsplitn(3, ',').last().unwrap_or_default().trim_matches('"');
                if let Some(&file) = index_of.get(listed) {
                    owners[file] = owners[file].or(Some(packages.len()));
                    by_top_level.entry(top_level(root.files[file])).or_insert(packages.len());
                }
            }
            packages.push(distribution(root.path, path));
        }
        for (file, path) in root.files.iter().enumerate() {
            let owner = owners[file].unwrap_or_else(|| {
                *by_top_level.entry(top_level(path)).or_insert_with(|| {
                    let name = top_level(path).trim_end_matches(".py").to_owned();
                    packages.push(InstalledPackage { name, ..Default::default() });
                    packages.len() - 1
                })
            });
            packages[owner].files.push(file);
        }
        for package in &mut packages {
            let files: Vec<&str> = package.files.iter().map(|file| root.files[*file]).collect();
            if let Some(folder) = main_folder(&files) {
                package.folder = text::from_os(folder);
            }
        }
        packages
    }

    fn home_folders(&self) -> &'static [&'static str] {
        &["venv", ".local/lib"]
    }
}

fn distribution(root: &str, record: &str) -> InstalledPackage {
    let stem = record.trim_end_matches(RECORD);
    let (name, version) = stem.split_once('-').map_or((stem, None), |(name, version)| (name, Some(version)));
    let environment = Path::new(root).ancestors().nth(3).filter(|_| SEEDS.contains(&name));
    InstalledPackage {
        name: name.to_owned(),
        version: version.map(str::to_owned),
        folder: top_level(record).to_owned(),
        seeded_before: environment.map(|folder| text::from_os(folder.join("bin/activate"))),
        ..Default::default()
    }
}

fn top_level(path: &str) -> &str {
    path.split_once('/').map_or(path, |(top, _)| top)
}

/// The deepest folder that holds all the files of the largest top-level name. For a lone module, it is the file.
fn main_folder<'a>(files: &[&'a str]) -> Option<&'a Path> {
    let mut folders = BTreeMap::<&str, Vec<&Path>>::new();
    for &file in files {
        let folder = file.rsplit_once('/').map_or(file, |(folder, _)| folder);
        folders.entry(top_level(file)).or_default().push(Path::new(folder));
    }
    let largest = folders.into_values().max_by_key(Vec::len)?;
    largest
        .into_iter()
        .reduce(|common, folder| common.ancestors().find(|above| folder.starts_with(above)).unwrap_or(common))
}
