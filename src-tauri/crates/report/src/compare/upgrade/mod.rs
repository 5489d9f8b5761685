//! Reviews an upgrade: what differs between the code of two runs, as opposed to what they did.

mod files;
mod listed;
mod packages;
mod scripts;
#[cfg(test)]
mod tests;

use belljar_model::{Report, Upgrade, text::count};
use belljar_store::{Store, StoredRun};

use self::packages::Packages;
pub use self::{files::Inputs, listed::ListedPaths};

/// Whether a run has a reading of the project's own code. One that went on from an older run has only its dependencies'.
pub fn has_reading(report: &Report) -> bool {
    report.code.packages.iter().any(|package| package.name.is_none())
}

/// None if the two runs had the same input, and no dependency is known to differ.
pub fn review(store: &Store, first: &StoredRun, second: &StoredRun) -> Option<(Upgrade, ListedPaths)> {
    let (old, new) = (&first.report, &second.report);
    let is_same_input =
        old.info.id == new.info.id || (old.input_sha256.is_some() && old.input_sha256 == new.input_sha256);
    let (mut upgrade, mut listed) = (Upgrade::default(), ListedPaths::default());
    if !is_same_input {
        match Inputs::of(store, first, second) {
            Ok(inputs) => {
                (upgrade.files, upgrade.same_files) = inputs.changes();
                let gap = "Some of the source could not be listed, so more of it may differ.";
                upgrade.gaps.extend((!inputs.is_whole()).then(|| gap.to_owned()));
            }
            Err(problem) => upgrade.gaps.push(problem.message),
        }
        upgrade.files.iter().for_each(|detail| listed.add_file(detail));
        upgrade.install_scripts = scripts::of_project(&old.entry_points, &new.entry_points, &upgrade.files);
    }

    if let Some(packages) = Packages::of(old, new) {
        add_packages(&mut upgrade, &mut listed, &packages);
        if let (Some(before), Some(after)) = (&old.overview, &new.overview) {
            let ran = scripts::newly_run(&before.install_scripts, &after.install_scripts, &new.code.packages);
            upgrade.install_scripts.extend(ran);
        }
    } else {
        let which = match (!has_reading(old), !has_reading(new)) {
            (true, true) => "either",
            (true, false) => "the first",
            (false, _) => "the second",
        };
        upgrade.gaps.push(format!(
            "No reading of the code is stored for {which} run, so dependencies and capabilities were not compared."
        ));
    }
    if let skipped @ 1.. = new.code.skipped.iter().filter(|file| !file.is_malformed()).count() {
        let files = count(skipped as u64, "file of code was", "files of code were");
        upgrade
            .gaps
            .push(format!("In the second run, {files} not read in full, so it may be able to do more."));
    }
    upgrade.install_scripts.sort_by_key(|script| script.change);
    (!is_same_input || !upgrade.dependencies.is_empty()).then_some((upgrade, listed))
}

fn add_packages(upgrade: &mut Upgrade, listed: &mut ListedPaths, packages: &Packages) {
    if !upgrade.files.is_empty() {
        listed.add_package(&packages.project);
    }
    for copies in &packages.dependencies {
        match copies.change() {
            Some(change) => {
                upgrade.dependencies.push(change);
                upgrade.install_scripts.extend(scripts::of_dependency(copies));
                listed.add_package(copies);
            }
            None => upgrade.same_dependencies += 1,
        }
    }
    upgrade.dependencies.sort_by_key(|dependency| dependency.change);
    upgrade.capabilities = packages.new_capabilities();
}
