//! The part of `belljar compare` that reviews an upgrade. Its lines have yet to be made inert.

use std::collections::BTreeMap;

use belljar_model::{
    ChangeKind, DependencyChange, DependencyChangeKind, NewCapability, ScriptChange, ScriptChangeKind,
    Upgrade, text::count,
};
use belljar_report::capability_phrase;

use crate::summary::word;

const MAX_LINES: usize = 40;

/// `diff_command` shows the changed source.
pub fn describe(upgrade: &Upgrade, diff_command: &str) -> Vec<String> {
    let mut lines = Vec::new();
    let mut section = |heading: &str, same: u64, rows: Vec<(String, String)>| {
        if !rows.is_empty() {
            let same = if same > 0 { format!(" ({same} unchanged)") } else { String::new() };
            lines.extend([String::new(), format!("{heading}{same}")]);
            lines.extend(rows.iter().take(MAX_LINES).map(|(label, text)| format!("  {label:<10}{text}")));
            if let Some(more @ 1..) = rows.len().checked_sub(MAX_LINES) {
                lines.push(format!("  {:<10}and {more} more, which --json lists", ""));
            }
        }
    };
    section("Source", upgrade.same_files, files(upgrade));
    section("Dependencies", upgrade.same_dependencies, upgrade.dependencies.iter().map(dependency).collect());
    section("Install scripts", 0, upgrade.install_scripts.iter().map(script).collect());
    section("New capabilities", 0, upgrade.capabilities.iter().map(capability).collect());
    if !upgrade.files.is_empty() {
        lines.extend([String::new(), format!("For the changed lines: {diff_command}")]);
    }
    lines
}

fn files(upgrade: &Upgrade) -> Vec<(String, String)> {
    let (mut rows, mut folded) = (Vec::new(), BTreeMap::<(&str, &str), u64>::new());
    for detail in &upgrade.files {
        match &detail.bulk {
            Some(folder) => {
                let label = if detail.change.change == ChangeKind::Renamed { "renamed" } else { "folded" };
                *folded.entry((folder.as_str(), label)).or_default() += 1;
            }
            None => rows.push((word(detail.change.change), detail.change.path.clone())),
        }
    }
    for ((folder, label), files) in folded {
        rows.push((label.to_owned(), format!("{folder}/ ({})", count(files, "file", "files"))));
    }
    rows
}

fn dependency(DependencyChange { name, change, before, after }: &DependencyChange) -> (String, String) {
    let versions = match (before.join(", "), after.join(", ")) {
        (before, after) if before.is_empty() || before == after => after,
        (before, after) if after.is_empty() => before,
        (before, after) => format!("{before} → {after}"),
    };
    let text = format!("{name} {versions}").trim_end().to_owned();
    match change {
        DependencyChangeKind::Content => {
            ("changed".to_owned(), format!("{text}: other code in the same version"))
        }
        DependencyChangeKind::Version => ("changed".to_owned(), text),
        _ => (word(change), text),
    }
}

fn script(ScriptChange { package, change, script, before }: &ScriptChange) -> (String, String) {
    let remark = match (change, before) {
        (_, Some(before)) => format!(" (was {before})"),
        (ScriptChangeKind::Changed, None) => " (its file has changed)".to_owned(),
        (ScriptChangeKind::Same, None) => " (the code around it has changed)".to_owned(),
        (ScriptChangeKind::New, None) => String::new(),
    };
    (word(change), format!("{}: {script}{remark}", package.as_deref().unwrap_or("the project")))
}

fn capability(new: &NewCapability) -> (String, String) {
    let (who, phrase) = (new.package.as_deref().unwrap_or("the project"), capability_phrase(new.capability));
    let line =
        new.place.as_ref().map(|place| format!(", with {} at {}:{}", place.what, place.file, place.line));
    let label = if new.did { "did" } else { "can" };
    (label.to_owned(), format!("{who}: {phrase}{}", line.unwrap_or_default()))
}
