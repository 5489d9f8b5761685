//! `belljar accept`, which writes the file that `--accept` reads.

use std::path::PathBuf;

use belljar_engine::{AcceptFile, Engine};
use belljar_model::{Finding, Problem, ProblemCode, Severity, text};

use crate::{args::VetArgs, print};

#[derive(clap::Args)]
pub struct AcceptArgs {
    /// Its id, the start of it, or `last`
    pub run: String,
    /// Only this finding, by its number in the summary. By default, all above a note
    #[arg(long, value_name = "N")]
    finding: Vec<usize>,
    /// The file to add them to, outside the project
    #[arg(long, value_name = "FILE")]
    to: PathBuf,
    /// Why they are harmless
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

pub fn accept(engine: &Engine, args: AcceptArgs) -> Result<u8, Problem> {
    let run = engine.store.open_run(&args.run)?;
    let (id, findings) = (&run.report.info.id, &run.report.findings);
    let refuse = |message: String, remedy: &str| Err(Problem::new(ProblemCode::BadOption, message, remedy));
    let listing = format!("`belljar show {id} --all` lists its findings.");
    if let Some(number) = args.finding.iter().find(|number| !(1..=findings.len()).contains(*number)) {
        return refuse(format!("The run {id} has no finding {number}."), &listing);
    }
    let is_chosen = |(number, finding): &(usize, &Finding)| {
        args.finding.contains(number) || (args.finding.is_empty() && finding.severity != Severity::Note)
    };
    let chosen: Vec<(usize, &Finding)> = (1..).zip(findings).filter(is_chosen).collect();
    if chosen.is_empty() {
        return refuse(
            format!("The run {id} has no finding above a note, and doubts can't be accepted."),
            &listing,
        );
    }
    if let Some((number, finding)) = chosen.iter().find(|(_, finding)| finding.fingerprint.is_none()) {
        let cause = if finding.severity == Severity::Note {
            "it is a note, which does not count toward the verdict"
        } else {
            "it has no fingerprint, as when its code changed or deleted itself, or could not be read"
        };
        let remedy = "Nothing was written. Choose the other findings with --finding N.";
        return refuse(format!("Finding {number} can't be accepted: {cause}."), remedy);
    }

    let reviewed: Vec<&Finding> = chosen.iter().map(|(_, finding)| *finding).collect();
    let added = engine.accept(&run, &reviewed, args.reason.as_deref(), &AcceptFile::at(&args.to))?;
    print(|out| {
        for (number, finding) in &chosen {
            let label = crate::verdict::severity_style(finding.severity).1;
            let words = crate::verdict::summary_with_line(finding);
            writeln!(out, "{:<13} {}", format!("{number} {label}"), text::inert(&words))?;
        }
        let (added, file) = (text::count(added, "new finding", "new findings"), text::from_os(&args.to));
        writeln!(out, "Added {added} to {}. Give it to later runs with --accept.", text::inert(&file))
    })
}

/// Refuses a batch's file once, before any path is run. One project must not accept another's findings either.
pub fn check_for_batch(args: &VetArgs) -> Result<(), Problem> {
    let Some(file) = args.options.accept.as_deref().map(AcceptFile::at) else { return Ok(()) };
    for path in args.paths.iter().filter_map(|path| path.canonicalize().ok()) {
        let folder = path.parent().filter(|_| args.options.include_folder && path.is_file());
        file.check_outside(folder.unwrap_or(&path))?;
    }
    file.read().map(drop)
}
