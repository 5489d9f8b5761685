//! The install scripts that are new or changed, or whose package has changed.

use std::{
    collections::{BTreeSet, HashSet},
    path::Path,
};

use belljar_ecosystems::folders;
use belljar_model::{
    ChangeDetail, EntryPoint, EntryPointKind, InstallScripts, PackageCode, ScriptChange, ScriptChangeKind,
    Trigger,
};

use super::packages::Copies;

/// The project's own, which are among its entry points.
pub fn of_project(before: &[EntryPoint], after: &[EntryPoint], files: &[ChangeDetail]) -> Vec<ScriptChange> {
    let changed: HashSet<&Path> = files.iter().map(|detail| Path::new(&detail.change.path)).collect();
    let before: BTreeSet<String> = before.iter().filter_map(script_of).collect();
    let names_changed_file = |entry: &EntryPoint| match entry.kind {
        EntryPointKind::Code => changed.contains(Path::new(&entry.file)),
        _ => entry.command.split(|c: char| c.is_whitespace() || "\"';&|<>()=".contains(c)).any(|word| {
            changed.contains(Path::new(&entry.folder).join(word.trim_start_matches("./")).as_path())
        }),
    };
    let mut found: Vec<ScriptChange> = Vec::new();
    for entry in after {
        let Some(script) = script_of(entry) else { continue };
        let mut new = compared(None, script, &before);
        if new.change == ScriptChangeKind::Same && names_changed_file(entry) {
            new.change = ScriptChangeKind::Changed;
        }
        found.push(new);
    }
    found.dedup();
    found
}

pub fn of_dependency(copies: &Copies) -> Vec<ScriptChange> {
    let scripts = |packages: &[PackageCode]| -> BTreeSet<String> {
        packages.iter().flat_map(|package| package.install_scripts.clone()).collect()
    };
    let before = scripts(&copies.before);
    scripts(&copies.after).into_iter().map(|script| compared(copies.name(), script, &before)).collect()
}

/// The scripts that only the second vetting saw run, in packages that state none, such as a crate's build script.
pub fn newly_run(
    before: &[InstallScripts],
    after: &[InstallScripts],
    read: &[PackageCode],
) -> Vec<ScriptChange> {
    let mut found = Vec::new();
    for InstallScripts { package, scripts } in after {
        let is_stated =
            read.iter().any(|code| code.name.as_ref() == Some(package) && !code.install_scripts.is_empty());
        for script in scripts.iter().filter(|_| !is_stated) {
            if !before.iter().any(|old| old.package == *package && old.scripts.contains(script)) {
                let (package, script) = (Some(package.clone()), script.clone());
                found.push(ScriptChange { package, change: ScriptChangeKind::New, script, before: None });
            }
        }
    }
    found
}

/// An entry point as a script's name and its text, if it is code of the project's that an install runs.
fn script_of(entry: &EntryPoint) -> Option<String> {
    let EntryPoint { file, command, .. } = entry;
    if entry.trigger != Trigger::Install || folders::is_installed(Path::new(file)) {
        return None;
    }
    match (entry.kind, &entry.script) {
        (EntryPointKind::Setting, _) => None,
        (EntryPointKind::Code, _) => Some(file.clone()),
        (_, Some(name)) if file.contains('/') => Some(format!("{name} in {file}: {command}")),
        (_, name) => Some(format!("{}: {command}", name.as_ref().unwrap_or(file))),
    }
}

fn compared(package: Option<String>, script: String, before: &BTreeSet<String>) -> ScriptChange {
    let namesake = || before.iter().find(|old| old.split(": ").next() == script.split(": ").next());
    let (change, before) = match (before.contains(&script), namesake()) {
        (true, _) => (ScriptChangeKind::Same, None),
        (false, Some(old)) => (ScriptChangeKind::Changed, Some(old.clone())),
        (false, None) => (ScriptChangeKind::New, None),
    };
    ScriptChange { package, change, script, before }
}
