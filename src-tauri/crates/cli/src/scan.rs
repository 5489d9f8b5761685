//! `belljar scan`. Every name and command in it came from the project, and is made inert.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use belljar_engine::{AcceptFile, Engine};
use belljar_model::{
    EntryPoint, Finding, Problem, Scan, Severity, Trigger, mark_accepted,
    text::{count, inert},
};
use belljar_project::{ScanProgress, Target};
use indicatif::{ProgressState, ProgressStyle};

use crate::status_line;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct ScanArgs {
    /// A folder, script or archive, a URL, npm:NAME, pip:NAME, cargo:NAME, a `curl … | sh` line, or - for a script on
    /// standard input
    #[arg(value_name = "SOURCE")]
    path: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also scan the folder that a script is in
    #[arg(long)]
    include_folder: bool,
    /// Findings that you have reviewed, which are then marked. `belljar accept` writes the file
    #[arg(long, value_name = "FILE")]
    accept: Option<PathBuf>,
}

pub async fn scan(engine: &Engine, args: ScanArgs) -> Result<u8, Problem> {
    let target = crate::source::open(engine, &args.path, args.include_folder).await?;
    let acceptances =
        args.accept.map(|path| engine.acceptances(&AcceptFile::at(&path), &target)).transpose()?;
    let mut scan = with_progress(engine, &target)?;
    mark_accepted(&mut scan.findings, &acceptances.unwrap_or_default()).iter().for_each(crate::print_problem);
    if args.json {
        crate::print_json(&scan)
    } else {
        crate::print(|out| writeln!(out, "{}", describe(&scan)))
    }
}

/// Scans, and meanwhile counts the files on a terminal.
pub fn with_progress(engine: &Engine, target: &Target) -> Result<Scan, Problem> {
    let progress = Arc::new(ScanProgress::default());
    if !io::stderr().is_terminal() {
        return engine.projects.scan(target, &progress);
    }
    let shared = progress.clone();
    let text = move |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        // A short scan shows nothing.
        if state.elapsed() >= PROGRESS_INTERVAL {
            let _ = write!(out, "Scanning: {}", count(shared.files.load(Ordering::Relaxed), "file", "files"));
        }
    };
    let style = ProgressStyle::with_template("{text}").expect("the template is valid");
    let line = status_line::progress_bar(None, style.with_key("text", text));
    line.enable_steady_tick(PROGRESS_INTERVAL);
    engine.projects.scan(target, &progress)
}

fn describe(scan: &Scan) -> String {
    let mut lines = Vec::new();
    lines
        .extend(scan.source.iter().flat_map(|source| [format!("From {}", source.describe()), String::new()]));
    for group in scan.entry_points.chunk_by(|a, b| a.trigger == b.trigger) {
        lines.push(heading(group[0].trigger).to_owned());
        lines.extend(group.iter().flat_map(entry_point));
        lines.push(String::new());
    }
    for finding in &scan.findings {
        lines.extend(explain(finding));
        lines.push(String::new());
    }
    lines.extend(crate::code::of_scan(&scan.code));
    for notice in &scan.notices {
        lines.extend([
            format!("{:<12}{}", "Incomplete", notice.message),
            format!("{:<12}{}", "", notice.remedy),
        ]);
        lines.push(String::new());
    }
    let with = |severity| {
        scan.findings.iter().filter(|finding| finding.severity == severity && !finding.accepted).count()
            as u64
    };
    let accepted = match scan.findings.iter().filter(|finding| finding.accepted).count() {
        0 => String::new(),
        some => format!("{some} accepted, "),
    };
    lines.push(format!(
        "Looked at {} and ran nothing: {}; {} dangerous, {} suspicious, {accepted}{}.",
        count(scan.files, "file", "files"),
        count(scan.entry_points.len() as u64, "entry point", "entry points"),
        with(Severity::Dangerous),
        with(Severity::Suspicious),
        count(with(Severity::Note), "note", "notes"),
    ));
    if !scan.notices.is_empty() {
        lines.push("The scan is incomplete, so there may be more.".into());
    }
    lines.push(
        "A scan can't see what an install adds or what code does once it runs. `belljar vet` watches that."
            .into(),
    );
    lines.iter().map(|line| inert(line)).collect::<Vec<_>>().join("\n")
}

fn heading(trigger: Trigger) -> &'static str {
    match trigger {
        Trigger::Open => "When you open or enter the folder",
        Trigger::Git => "When you run git",
        Trigger::Install => "When you install",
        Trigger::Build => "When you build or test",
        Trigger::Start => "When you start it",
    }
}

fn entry_point(entry: &EntryPoint) -> [String; 2] {
    [
        format!("  {}:{}  {}", entry.file, entry.line, entry.when),
        format!("      {}", collapse_blanks(&entry.command)),
    ]
}

fn explain(finding: &Finding) -> Vec<String> {
    let (_, label) = crate::verdict::finding_style(finding);
    let mut lines = vec![format!("{label:<12}{}", finding.summary), format!("{:<12}{}", "", finding.why)];
    if let Some(source) = &finding.source {
        let code = collapse_blanks(finding.excerpt.as_deref().unwrap_or_default());
        lines.push(format!("{:<12}{}  {code}", "", source.describe()).trim_end().to_owned());
    }
    lines
}

/// Long stretches of blanks would push code off this screen too.
pub fn collapse_blanks(code: &str) -> String {
    code.split([' ', '\t']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
