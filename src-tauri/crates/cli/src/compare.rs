//! `belljar compare`. Every name in it came from a program, and is made inert.

use belljar_engine::Engine;
use belljar_model::{
    ChangeDetail, Comparison, Differences, Finding, Problem, ProblemCode, RunSummary,
    text::{count, inert},
};
use belljar_report::{
    Inputs,
    text_diff::{TextDiff, is_under},
};

use crate::{
    print, print_json, print_json_list, say,
    summary::{uses_colour, word},
    upgrade,
    verdict::summary_with_line,
};

const MAX_LINES: usize = 40;

#[derive(clap::Args)]
pub struct CompareArgs {
    /// The run to compare with, such as the old version's: its id, the start of it, or `last`
    pub first: String,
    /// The run in question
    pub second: String,
    /// With --diff, only these files and folders. Bulk that is named is not folded
    #[arg(value_name = "PATH", requires = "diff")]
    paths: Vec<String>,
    /// Show the lines that differ between the files that the two runs started from
    #[arg(long)]
    diff: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn compare(engine: &Engine, args: CompareArgs) -> Result<u8, Problem> {
    if args.diff {
        return diff(engine, &args);
    }
    let comparison = belljar_report::compare(&engine.store, &args.first, &args.second)?;
    if args.json { print_json(&comparison) } else { print(|out| writeln!(out, "{}", describe(&comparison))) }
}

fn diff(
    engine: &Engine,
    CompareArgs { first, second, paths, json, .. }: &CompareArgs,
) -> Result<u8, Problem> {
    let (first, second) = (engine.store.open_run(first)?, engine.store.open_run(second)?);
    let inputs = Inputs::of(&engine.store, &first, &second)?;
    if !inputs.is_whole() {
        say("belljar: some of the source could not be listed, so more of it may differ.");
    }
    let (changes, _) = inputs.changes();
    if let Some(path) = paths.iter().find(|path| !changes.iter().any(|detail| is_under(detail, path))) {
        let message = format!("The two versions do not differ at `{path}`.");
        return Err(Problem::new(
            ProblemCode::BadPath,
            message,
            "Without --diff, the files that differ are listed.",
        ));
    }
    let is_chosen =
        |detail: &&ChangeDetail| paths.is_empty() || paths.iter().any(|path| is_under(detail, path));
    let chosen: Vec<&ChangeDetail> = changes.iter().filter(is_chosen).collect();
    if *json {
        return print_json_list(chosen.into_iter().map(|detail| inputs.diff(detail)));
    }
    let fold_hint = paths.is_empty().then_some("Name it to see them.");
    let text = TextDiff { fold_hint, list_only: false, colour: uses_colour() };
    print(|out| text.write_with(out, &chosen, |detail| inputs.diff(detail)))
}

fn describe(comparison: &Comparison) -> String {
    let mut lines = vec![run("First", &comparison.first), run("Second", &comparison.second)];
    let diff_command = format!("belljar compare {} {} --diff", comparison.first.id, comparison.second.id);
    lines.extend(comparison.upgrade.iter().flat_map(|changes| upgrade::describe(changes, &diff_command)));
    let said = |findings: &[Finding]| {
        findings
            .iter()
            .map(|finding| format!("{}: {}", word(finding.severity), summary_with_line(finding)))
            .collect()
    };
    let findings = Differences {
        new: said(&comparison.new_findings),
        gone: said(&comparison.gone_findings),
        ..Differences::default()
    };
    for (heading, differences) in [
        ("Findings", &findings),
        ("Hosts", &comparison.hosts),
        ("Programs", &comparison.programs),
        ("Files read or tried", &comparison.files_read),
        ("Files changed", &comparison.files_changed),
        ("Refused calls", &comparison.refused_calls),
    ] {
        lines.extend(section(heading, differences));
    }
    let foldable = [&comparison.programs, &comparison.files_read, &comparison.files_changed];
    let folded: usize = foldable.iter().map(|list| list.folded_new.len() + list.folded_gone.len()).sum();
    if folded > 0 {
        let names = count(folded as u64, "name that comes", "names that come");
        let line = format!(
            "Folded: {names} with the upgrade, such as a changed package's files. --json lists them."
        );
        lines.extend([String::new(), line]);
    }
    lines.extend([String::new(), comparison.headline.clone()]);
    lines.iter().map(|line| inert(line)).collect::<Vec<_>>().join("\n")
}

fn run(label: &str, run: &RunSummary) -> String {
    format!("{label:<8}{}  {:<12}  {}", run.id, run.verdict.map(word).unwrap_or_default(), run.path)
}

fn section(heading: &str, Differences { new, gone, same, .. }: &Differences) -> Vec<String> {
    if new.is_empty() && gone.is_empty() {
        return Vec::new();
    }
    let same = if *same > 0 { format!(" ({same} in both)") } else { String::new() };
    let mut lines = vec![String::new(), format!("{heading}{same}")];
    for (label, names) in [("new", new), ("gone", gone)] {
        lines.extend(names.iter().take(MAX_LINES).map(|name| format!("  {label:<6}{name}")));
        if let Some(more @ 1..) = names.len().checked_sub(MAX_LINES) {
            lines.push(format!("  {:<6}and {more} more, which --json lists", ""));
        }
    }
    lines
}
