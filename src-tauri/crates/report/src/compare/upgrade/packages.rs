//! The project and its dependencies, each as two runs had it.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use belljar_ecosystems::generated;
use belljar_model::{
    Capability, CapabilityUse, DependencyChange, DependencyChangeKind, NewCapability, PackageCode, Report,
    file_name,
};

use super::has_reading;
use crate::CAPABILITIES;

/// One package's copies in each run. A tree of dependencies can hold several.
#[derive(Default)]
pub struct Copies {
    pub before: Vec<PackageCode>,
    pub after: Vec<PackageCode>,
}

#[derive(Default)]
pub struct Packages {
    /// The project's own code, and the copy of it that a vetting installs.
    pub project: Copies,
    pub dependencies: Vec<Copies>,
}

impl Packages {
    /// None if a run has no reading of its code.
    pub fn of(first: &Report, second: &Report) -> Option<Self> {
        // A run that went on from another lists only its own changes.
        let has_all_changes = first.info.from.is_none() && second.info.from.is_none();
        let all = |report: &Report| {
            let changes = report.changes.iter().filter(|_| has_all_changes);
            let unread = unread_packages(changes.map(|change| change.path.as_str()));
            has_reading(report).then(|| [report.code.packages.clone(), unread].concat())
        };
        Some(Self::matched(all(first)?, all(second)?))
    }

    pub fn matched(before: Vec<PackageCode>, after: Vec<PackageCode>) -> Self {
        let mut by_name = BTreeMap::<Option<(String, bool)>, Copies>::new();
        for package in before {
            by_name.entry(key(&package)).or_default().before.push(package);
        }
        for package in after {
            by_name.entry(key(&package)).or_default().after.push(package);
        }
        let mut all = Self { project: by_name.remove(&None).unwrap_or_default(), dependencies: Vec::new() };
        for copies in by_name.into_values() {
            if are_copies(&copies.before, &all.project.before)
                && are_copies(&copies.after, &all.project.after)
            {
                all.project.before.extend(copies.before);
                all.project.after.extend(copies.after);
            } else {
                all.dependencies.push(copies);
            }
        }
        all
    }

    /// The project's first, and then those that honest code has least often.
    pub fn new_capabilities(&self) -> Vec<NewCapability> {
        let all = [&self.project].into_iter().chain(&self.dependencies);
        let mut found: Vec<NewCapability> = all.flat_map(Copies::new_capabilities).collect();
        found.sort_by_key(|new| {
            (new.package.is_some(), CAPABILITIES.iter().position(|(known, ..)| *known == new.capability))
        });
        found
    }
}

impl Copies {
    /// None for the project.
    pub fn name(&self) -> Option<String> {
        self.after.first().or(self.before.first())?.name.clone()
    }

    pub fn change(&self) -> Option<DependencyChange> {
        let is_rewritten = |new: &PackageCode| {
            let olds: Vec<_> = self.before.iter().filter(|old| old.version == new.version).collect();
            !olds.is_empty()
                && olds
                    .iter()
                    .all(|old| old.sha256 != new.sha256 || old.install_scripts != new.install_scripts)
        };
        let (before, after) = (versions(&self.before), versions(&self.after));
        let change = match () {
            () if self.before.is_empty() => DependencyChangeKind::Added,
            () if self.after.is_empty() => DependencyChangeKind::Removed,
            () if self.after.iter().any(is_rewritten) => DependencyChangeKind::Content,
            () if before != after => DependencyChangeKind::Version,
            () => return None,
        };
        let stated = |all: BTreeSet<Option<String>>| all.into_iter().flatten().collect::<Vec<String>>();
        Some(DependencyChange { name: self.name()?, change, before: stated(before), after: stated(after) })
    }

    fn new_capabilities(&self) -> Vec<NewCapability> {
        let mut found = Vec::new();
        for (capability, ..) in CAPABILITIES {
            let now = uses(&self.after, capability);
            if !now.is_empty() && uses(&self.before, capability).is_empty() {
                let places = self.after.iter().flat_map(|package| &package.places);
                let places = places.filter(|place| place.capability == capability);
                let place = places.min_by_key(|place| Reverse((place.in_flow, place.ran))).cloned();
                let did = now.iter().any(|used| used.did);
                found.push(NewCapability { package: self.name(), capability, did, place });
            }
        }
        found
    }
}

/// A Python distribution's name in the one form that all its spellings share.
pub fn python_name(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}

/// To npm, names that Python takes for one are different packages.
fn key(package: &PackageCode) -> Option<(String, bool)> {
    let (name, is_python) = (package.name.as_ref()?, package.folder.contains("-packages/"));
    Some((if is_python { python_name(name) } else { name.clone() }, is_python))
}

/// Whether each of these is only the project's own code, as it was installed.
fn are_copies(packages: &[PackageCode], project: &[PackageCode]) -> bool {
    packages.iter().all(|package| {
        project.first().is_some_and(|own| {
            own.files > 0
                && own.sha256 == package.sha256
                && package.install_scripts.iter().all(|script| own.install_scripts.contains(script))
        })
    })
}

fn versions(packages: &[PackageCode]) -> BTreeSet<Option<String>> {
    packages.iter().map(|package| package.version.clone()).collect()
}

fn uses(packages: &[PackageCode], capability: Capability) -> Vec<CapabilityUse> {
    let all = packages.iter().flat_map(|package| &package.capabilities);
    all.filter(|used| used.capability == capability && (used.did || used.places > 0)).copied().collect()
}

/// The crates, Go modules and gems among a run's changes. Their code is not read, but their folders name them.
fn unread_packages<'a>(paths: impl Iterator<Item = &'a str>) -> Vec<PackageCode> {
    let is_unread = |path: &&str| {
        path.starts_with("~/") && !path.contains("/node_modules/") && !path.contains("-packages/")
    };
    let folders: BTreeSet<&str> = paths.filter(is_unread).filter_map(generated::package_folder_of).collect();
    folders.into_iter().filter_map(|folder| named_by(folder.trim_end_matches('/'))).collect()
}

fn named_by(folder: &str) -> Option<PackageCode> {
    let label = folder.strip_prefix("~/go/pkg/mod/").unwrap_or(file_name(folder));
    let is_version = |text: &str| text.split('.').next().is_some_and(|first| first.parse::<u64>().is_ok());
    let (name, version) = label.split_once('@').or_else(|| {
        let mut splits = label.match_indices('-').map(|(at, _)| (&label[..at], &label[at + 1..]));
        splits.find(|(_, version)| is_version(version))
    })?;
    // Go keeps its downloads beside its modules.
    (!label.starts_with("cache/")).then(|| PackageCode {
        name: Some(name.to_owned()),
        version: Some(version.to_owned()),
        folder: folder.to_owned(),
        ..PackageCode::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_names_a_crate_a_module_or_a_gem() {
        let paths = [
            "~/.cargo/registry/src/index.test-00/sha-1-0.10.1/src/lib.rs",
            "~/.cargo/registry/src/index.test-00/sha-1-0.10.1/Cargo.toml",
            "~/gems/gems/nokogiri-1.16.0-x86_64-linux/a.rb",
            "~/go/pkg/mod/a.test/b/v2@v2.0.1/go.mod",
            "~/go/pkg/mod/cache/download/a.test/b/@v/list",
            "~/venv/lib/site-packages/six-1.0.dist-info/RECORD",
        ];
        let label = |found: PackageCode| format!("{} {}", found.name.unwrap(), found.version.unwrap());
        let found: Vec<String> = unread_packages(paths.into_iter()).into_iter().map(label).collect();
        assert_eq!(found, ["sha-1 0.10.1", "nokogiri 1.16.0-x86_64-linux", "a.test/b/v2 v2.0.1"]);
    }
}
