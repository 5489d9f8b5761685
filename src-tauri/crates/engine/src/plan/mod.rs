//! Proposes the steps that vet a project. It reads, and runs nothing.

mod modules;
mod packages;
#[cfg(test)]
mod properties;
mod table;
#[cfg(test)]
mod tests;

use std::{collections::HashSet, path::Path};

use belljar_model::{EntryPoint, EntryPointKind, PlanStep, Problem, Scan, StepKind, Trigger, text};
use belljar_sandbox::{PROJECT, View};

use self::{
    packages::Package,
    table::{Place, Role, TABLE},
};
use crate::{
    DEFAULT_PROFILE, Engine, Target,
    command::{
        detect::{self, Candidate},
        line::quote,
    },
};

const INSTALL_PROFILE: &str = "install";

impl Engine {
    /// What an editor would run by itself, then install, then start or test. Empty if there is nothing to run.
    pub fn plan(&self, target: &Target, scan: &Scan) -> Result<Vec<PlanStep>, Problem> {
        let found = self.locate(target)?;
        let view = self.view(&self.profile(DEFAULT_PROFILE)?);
        let folder = &found.source.folder;
        let mut steps = on_opening(scan);
        match &found.file {
            Some(name) => steps.extend(script(detect::for_file(folder, name, &view))),
            None => steps.extend(for_folder(folder, target.unpacked.is_some(), &view)),
        }
        Ok(steps)
    }
}

/// Only an install has no bound, and only it reaches the registries.
fn step(kind: StepKind, command: Candidate, seconds: Option<u64>) -> PlanStep {
    let profile = if kind == StepKind::Install { INSTALL_PROFILE } else { DEFAULT_PROFILE };
    PlanStep {
        label: command.label,
        kind,
        line: command.line,
        profile: profile.to_owned(),
        bound_ms: seconds.map(|seconds| seconds * 1000),
    }
}

fn script(commands: Vec<Candidate>) -> Option<PlanStep> {
    commands.into_iter().next().map(|command| step(StepKind::Start, command, Some(TABLE.script_seconds)))
}

fn inside(folder: &Path, line: &str) -> String {
    match folder.as_os_str().as_encoded_bytes() {
        b"" | b"." => line.to_owned(),
        [b'-', ..] => inside(&Path::new(".").join(folder), line),
        _ => format!("cd {} && {line}", quote(folder.as_os_str())),
    }
}

fn on_opening(scan: &Scan) -> Vec<PlanStep> {
    let is_command = |entry: &&EntryPoint| {
        entry.trigger == Trigger::Open
            && entry.kind == EntryPointKind::Command
            && !entry.command.trim().is_empty()
    };
    let mut seen = HashSet::new();
    let entries = scan.entry_points.iter().filter(is_command);
    let distinct = entries.filter(|entry| seen.insert((&entry.folder, &entry.command)));
    let propose = |entry: &EntryPoint| {
        let used = TABLE.folder_variables.iter().filter(|name| entry.command.contains(*name));
        let variables: String = used.map(|name| format!("export {name}={PROJECT}; ")).collect();
        let line = variables + &inside(Path::new(&entry.folder), &entry.command);
        let command = Candidate::new(&format!("Run what {} starts", entry.file), line);
        step(StepKind::Open, command, Some(TABLE.open_seconds))
    };
    distinct.take(TABLE.most_open_steps).map(propose).collect()
}

fn for_folder(root: &Path, packed: bool, view: &View) -> Vec<PlanStep> {
    let (members, mut packages): (Vec<Package>, Vec<Package>) =
        packages::find(root).into_iter().partition(|package| package.is_member);
    packages.truncate(TABLE.most_packages);
    let place = |folder| Place { folder, packed: packed && folder == root, view };

    // Where there are several packages, a label says which.
    let has_one_kind = |folder: &Path| packages.iter().filter(|other| other.folder == folder).count() < 2;
    let placed = |package: &Package, command: Candidate| {
        let inner = package.folder.strip_prefix(root).unwrap_or(root);
        let mut which = vec![text::from_os(inner)];
        which.extend((!has_one_kind(&package.folder)).then(|| package.kind.name.clone()));
        which.retain(|word| !word.is_empty());
        let label = if which.is_empty() {
            command.label
        } else {
            format!("{} ({})", command.label, which.join(", "))
        };
        Candidate::new(&label, inside(inner, &command.line))
    };

    let mut steps = Vec::new();
    let mut runs = Vec::new();
    for package in &packages {
        let install = package.kind.install(&place(&package.folder));
        steps.extend(install.map(|command| step(StepKind::Install, placed(package, command), None)));
        runs.extend(package.kind.then(&place(&package.folder)).map(|then| (package, then)));
    }

    // A workspace's own start is taken to start its members, and its own tests to load them.
    let mut of_members = Vec::new();
    for member in &members {
        let own =
            runs.iter().find(|(package, ..)| package.folder == root && package.kind.name == member.kind.name);
        let is_wanted =
            |role: Role| own.is_none_or(|(_, own)| own.role != Role::Start && role == Role::Start);
        let then = member.kind.then(&place(&member.folder)).filter(|then| is_wanted(then.role));
        of_members.extend(then.map(|then| (member, then)));
    }
    of_members.sort_by_key(|(_, then)| then.role != Role::Start);
    runs.extend(of_members);
    runs.truncate(TABLE.most_packages);

    let is_run = runs.iter().any(|(package, ..)| package.folder == root);
    for (package, then) in runs {
        let watched = |kind, command| step(kind, placed(package, command), Some(TABLE.start_seconds));
        let kind = if then.role == Role::Test { StepKind::Test } else { StepKind::Start };
        steps.extend(then.load.map(|load| watched(StepKind::Start, load)));
        steps.push(watched(kind, then.command));
    }
    if !is_run {
        let has_manifest = packages.iter().any(|package| package.folder == root);
        let mut scripts = detect::scripts(root, view);
        // Beside a manifest, a source file is the build's business, and a setup.py the install's.
        scripts.retain(|script| {
            !has_manifest || !(script.line.contains("/tmp/program") || script.line.ends_with("setup.py"))
        });
        steps.extend(script(scripts));
    }
    steps
}
