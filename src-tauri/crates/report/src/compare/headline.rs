//! A comparison in words, with whatever makes it less than fair.

use belljar_model::{
    ChangeKind, Comparison, DependencyChangeKind, Report, RunInfo, ScriptChangeKind, Severity, Upgrade,
    Verdict, text::count,
};

use super::{behaviour::LISTENING, names::without_version};

pub fn write(comparison: &Comparison, first: &Report, second: &Report, is_whole: bool) -> String {
    let mut sentences: Vec<String> = comparison.upgrade.iter().flat_map(new_code).collect();
    let behaviour = new_behaviour(comparison);
    if behaviour.is_empty() {
        let nothing = if sentences.is_empty() { "Nothing" } else { "Nothing else" };
        sentences.push(format!("{nothing} was seen in the second run that the first didn't do."));
    }
    sentences.extend(behaviour);
    sentences.extend(comparison.upgrade.iter().flat_map(|upgrade| upgrade.gaps.clone()));
    // Otherwise "nothing new" would read as "nothing wrong".
    let is_said = comparison.new_findings.iter().any(|new| new.severity == Severity::Dangerous);
    if second.verdict <= Verdict::Suspicious && !is_said {
        let whose = if first.verdict == second.verdict { "Both are" } else { "The second is" };
        sentences.push(format!("{whose} {}.", format!("{:?}", second.verdict).to_lowercase()));
    }
    sentences.extend(doubt("first", first, "some of what looks new may not be"));
    sentences.extend(doubt("second", second, "it may do more than was seen"));
    sentences.extend(setup_differences(&first.info, &second.info, comparison.upgrade.is_some()));
    let passes = |report: &Report| report.passes.iter().map(|end| end.label.clone()).collect::<Vec<_>>();
    if passes(first) != passes(second) {
        sentences.push("They ran different passes.".to_owned());
    }
    if !is_whole {
        sentences.push("There were too many names to compare them all, so there may be more.".to_owned());
    }
    sentences.join(" ")
}

fn new_code(upgrade: &Upgrade) -> Option<String> {
    let dependencies = |kinds: &[DependencyChangeKind]| {
        upgrade.dependencies.iter().filter(|dependency| kinds.contains(&dependency.change)).count()
    };
    let scripts = |kind: ScriptChangeKind| {
        upgrade.install_scripts.iter().filter(|script| script.change == kind).count()
    };
    let renamed = upgrade.files.iter().filter(|file| file.change.change == ChangeKind::Renamed).count();
    let changed = dependencies(&[DependencyChangeKind::Version, DependencyChangeKind::Content]);
    let parts = [
        (upgrade.files.len() - renamed, "changed file", "changed files"),
        (renamed, "renamed file", "renamed files"),
        (dependencies(&[DependencyChangeKind::Added]), "new dependency", "new dependencies"),
        (changed, "changed dependency", "changed dependencies"),
        (dependencies(&[DependencyChangeKind::Removed]), "removed dependency", "removed dependencies"),
        (scripts(ScriptChangeKind::New), "new install script", "new install scripts"),
        (scripts(ScriptChangeKind::Changed), "changed install script", "changed install scripts"),
        (upgrade.capabilities.len(), "new capability", "new capabilities"),
    ];
    let parts = parts.into_iter().filter(|(number, ..)| *number > 0);
    let parts = listed(parts.map(|(number, one, many)| count(number as u64, one, many)).collect())?;
    Some(format!("The second version has {parts}."))
}

fn new_behaviour(comparison: &Comparison) -> Vec<String> {
    let action = |verb: &str, number: usize, one: &str, many: &str| {
        (number > 0).then(|| format!("{verb} {}", count(number as u64, one, many)))
    };
    let (ports, hosts): (Vec<_>, Vec<_>) =
        comparison.hosts.new.iter().partition(|host| host.ends_with(LISTENING));
    let actions = [
        match hosts[..] {
            [host] if host.len() < 60 => Some(format!("tries to reach {host}")),
            _ => action("tries to reach", hosts.len(), "new host", "new hosts"),
        },
        action("listens on", ports.len(), "new port", "new ports"),
        action("calls on", comparison.programs.new.len(), "new program", "new programs"),
        action("reads or tries", comparison.files_read.new.len(), "new path", "new paths"),
        action("changes", comparison.files_changed.new.len(), "new path", "new paths"),
        action("makes", comparison.refused_calls.new.len(), "new refused call", "new refused calls"),
    ];
    let actions = listed(actions.into_iter().flatten().collect());
    let findings = [
        (Severity::Dangerous, "new dangerous finding", "new dangerous findings"),
        (Severity::Suspicious, "new suspicious finding", "new suspicious findings"),
        (Severity::Note, "new note", "new notes"),
    ];
    let findings = findings.into_iter().filter_map(|(severity, one, many)| {
        let number = comparison.new_findings.iter().filter(|new| new.severity == severity).count() as u64;
        (number > 0).then(|| count(number, one, many))
    });
    let findings = listed(findings.collect()).map(|findings| format!("The second run has {findings}."));
    let subject = if findings.is_some() { "it" } else { "the second run" };
    findings
        .into_iter()
        .chain(actions.map(|actions| format!("Unlike the first, {subject} {actions}.")))
        .collect()
}

fn listed(mut parts: Vec<String>) -> Option<String> {
    let last = parts.pop()?;
    Some(if parts.is_empty() { last } else { format!("{} and {last}", parts.join(", ")) })
}

fn doubt(which: &str, report: &Report, so: &str) -> Option<String> {
    match report.verdict {
        Verdict::Inconclusive => Some(format!("The {which} run was inconclusive, so {so}.")),
        _ if report.doubts.is_empty() => None,
        _ => Some(format!("Part of the {which} run went unseen, so {so}.")),
    }
}

fn setup_differences(first: &RunInfo, second: &RunInfo, is_upgrade: bool) -> Vec<String> {
    let profiles = |info: &RunInfo| {
        let mut names: Vec<String> = info.plan.iter().map(|step| step.profile.clone()).collect();
        names.dedup();
        listed(names).unwrap_or_else(|| info.profile.name.clone())
    };
    let commands = |info: &RunInfo| -> Vec<String> {
        let all = info.command.iter().chain(info.plan.iter().map(|step| &step.line));
        all.map(|text| if is_upgrade { without_version(text) } else { text.clone() }).collect()
    };
    let (old, new) = (profiles(first), profiles(second));
    let mut sentences = Vec::new();
    if old != new {
        sentences.push(format!("They used different profiles: {old}, then {new}."));
    } else if first.profile != second.profile {
        sentences.push("They used the same profile with different settings.".to_owned());
    }
    if commands(first) != commands(second) {
        sentences.push("They ran different commands.".to_owned());
    }
    if first.from != second.from {
        sentences.push("They did not go on from the same run.".to_owned());
    }
    sentences
}
