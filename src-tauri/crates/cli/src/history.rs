//! `belljar runs` and `belljar show`.

use belljar_engine::Engine;
use belljar_model::{
    Detail, History, Outcome, Problem, ProblemCode, RemovedRun, RunSummary,
    text::{count, inert},
    units,
};
use belljar_store::StoredRun;

use crate::{
    brief, code,
    console::{self, Filtering, OutputWriter},
    page, print, print_json, print_problem,
    summary::{self, Highlights, word},
    verdict,
};

#[derive(clap::Args)]
pub struct RunsArgs {
    /// Only runs with all of these in their id, path, command, profile, verdict, hosts or findings
    #[arg(value_name = "WORD")]
    search: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// From now on, keep no more than this many runs
    #[arg(long, value_name = "N", value_parser = units::parse_count)]
    keep_runs: Option<u64>,
    /// From now on, keep no more than this much
    #[arg(long, value_name = "SIZE", value_parser = units::parse_size)]
    keep_size: Option<u64>,
}

#[derive(clap::Args)]
pub struct ShowArgs {
    /// Its id, the start of it, or `last`
    pub run: String,
    /// Leave nothing out of the summary
    #[arg(long, conflicts_with_all = ["json", "output"])]
    all: bool,
    /// Print the evidence for one finding, by its number in the summary
    #[arg(long, value_name = "N", conflicts_with_all = ["all", "json", "output"])]
    finding: Option<usize>,
    /// Print what the project and each dependency can do and did, and the hosts, URLs and hashes to copy
    #[arg(long, conflicts_with_all = ["all", "finding", "json", "output"])]
    code: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Print the program's output, and nothing else
    #[arg(long, conflicts_with = "json")]
    output: bool,
    /// With --output: only that of one step of a vetting, from 1
    #[arg(long, value_name = "N", requires = "output")]
    step: Option<u32>,
    /// With --output: that of one pass, from 1, in place of the steps'
    #[arg(long, value_name = "N", requires = "output", conflicts_with = "step")]
    pass: Option<u32>,
    /// With --output: pass every byte to a pipe, even the sequences that would set a terminal's clipboard
    #[arg(long, requires = "output")]
    raw_output: bool,
}

pub fn runs(engine: &Engine, args: RunsArgs) -> Result<u8, Problem> {
    if args.keep_runs.or(args.keep_size).is_some() {
        engine.store.set_retention(args.keep_runs, args.keep_size)?.iter().for_each(print_problem);
    }
    let History { runs, disk_bytes, retention, removed, problems } =
        engine.store.list_runs(&args.search.join(" "))?;
    problems.iter().for_each(print_problem);
    if args.json {
        return print_json(&runs);
    }
    print(|out| {
        if !runs.is_empty() {
            writeln!(
                out,
                "{:<11} {:<17} {:<13} {:<12} {:>9}  WHAT",
                "RUN", "STARTED", "VERDICT", "ENDED", "SIZE"
            )?;
        }
        runs.iter().try_for_each(|run| writeln!(out, "{}", line(run)))?;
        writeln!(
            out,
            "{}. The store takes {}. Past {} or {}, the least valuable are removed. Pinned runs and recent work stay.",
            count(runs.len() as u64, "run", "runs"),
            units::show_size(disk_bytes),
            count(retention.runs, "run", "runs"),
            units::show_size(retention.bytes),
        )?;
        removals(&removed).iter().try_for_each(|line| writeln!(out, "{line}"))
    })
}

fn removals(removed: &[RemovedRun]) -> Vec<String> {
    const MAX_LISTED: usize = 5;
    let runs = count(removed.len() as u64, "run was", "runs were");
    let latest = if removed.len() > MAX_LISTED { ". The latest" } else { "" };
    let heading =
        (!removed.is_empty()).then(|| format!("{runs} removed to make room in the last 7 days{latest}:"));
    let line = |RemovedRun { id, path, reason, .. }: &RemovedRun| {
        inert(&format!("  {id}  {}, {reason}", belljar_model::file_name(path)))
    };
    heading.into_iter().chain(removed.iter().take(MAX_LISTED).map(line)).collect()
}

fn started(run: &RunSummary) -> String {
    let time = jiff::Timestamp::from_millisecond(run.started_at_ms as i64).unwrap_or_default();
    time.to_zoned(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}

fn what(run: &RunSummary) -> String {
    let command: String =
        if run.is_vetting { "vetting".to_owned() } else { run.command.join(" ").chars().take(60).collect() };
    let from = run.from.as_ref().map(|from| format!(", from {from}")).unwrap_or_default();
    let pinned = if run.pinned { ", pinned" } else { "" };
    inert(&format!("{}: {command}{from}{pinned}", belljar_model::file_name(&run.path)))
}

fn line(run: &RunSummary) -> String {
    let ended = match run.outcome {
        None => "running".to_owned(),
        Some(Outcome::Exited { code }) => format!("status {code}"),
        Some(Outcome::Signalled { signal }) => format!("signal {signal}"),
        Some(_) if run.reached_bound => "watched".to_owned(),
        Some(Outcome::Limit { .. }) => "at a limit".to_owned(),
        Some(other) => word(other),
    };
    let (verdict, size) = (run.verdict.map(word).unwrap_or_default(), units::show_size(run.disk_bytes));
    format!("{:<11} {:<17} {verdict:<13} {ended:<12} {size:>9}  {}", inert(&run.id), started(run), what(run))
}

pub fn show(engine: &Engine, args: ShowArgs) -> Result<u8, Problem> {
    let run = engine.store.open_run(&args.run)?;
    if args.json {
        return print_json(&run.report);
    }
    if args.output {
        return replay(&run, &args);
    }
    if let Some(number) = args.finding {
        let evidence = belljar_report::finding_text(&run, number)?;
        return print(|out| writeln!(out, "{evidence}"));
    }
    if args.code {
        return print(|out| writeln!(out, "{}", code::of_run(&run.report, true)));
    }
    let (report, columns) = (&run.report, page::columns_of(std::io::stdout()));
    let notices: Vec<String> = report.notices.iter().map(ToString::to_string).collect();
    let mut parts = Vec::new();
    if let Some(overview) = report.overview.as_ref().filter(|_| !args.all) {
        parts.push(format!("{}, {}", what(&run.summary), started(&run.summary)));
        parts.push(brief::screen(report, overview, &notices, columns));
        return print(|out| writeln!(out, "{}", parts.join("\n")));
    }
    let mut highlights = Highlights::default();
    run.events(0, |event| {
        highlights.add(&event);
        true
    })?;
    parts.push(format!(
        "{}, under {}, {}",
        what(&run.summary),
        inert(&run.summary.profile),
        started(&run.summary)
    ));
    parts.extend(report.input_sha256.iter().map(|hash| format!("SHA-256 of the input: {hash}")));
    parts.push(summary::of_report(report, &highlights));
    if args.all {
        let text = code::of_run(report, false);
        parts.extend((!text.is_empty()).then(|| format!("\n{text}")));
    }
    match &report.overview {
        Some(overview) => parts.push(format!("\n{}", brief::everything(report, overview, &notices, columns))),
        None => {
            parts.extend(notices.iter().map(|notice| format!("belljar: {}", inert(notice))));
            parts.push(verdict::describe(report, args.all));
        }
    }
    print(|out| writeln!(out, "{}", parts.join("\n")))
}

/// Prints the output of one step or pass, or of all steps. It is filtered as that of `run` is.
fn replay(run: &StoredRun, args: &ShowArgs) -> Result<u8, Problem> {
    let (id, steps) = (&run.report.info.id, run.report.info.plan.len() as u32);
    let choices =
        [(args.step, steps, "step", "steps"), (args.pass, run.report.passes.len() as u32, "pass", "passes")];
    for (chosen, all, one, many) in choices {
        if let Some(number) = chosen.filter(|number| !(1..=all).contains(number)) {
            let message =
                format!("There is no {one} {number}: the run {id} has {}.", count(all.into(), one, many));
            let remedy = format!("Leave out --{one} for the output of all its steps.");
            return Err(Problem::new(ProblemCode::BadOption, message, remedy));
        }
    }
    let step = args.step.or(args.pass.map(|pass| steps + pass));
    let filtering = Filtering::unless_raw(args.raw_output);
    let (mut screen, mut failure, mut current) = (OutputWriter::new(false, filtering), None, None);
    run.events(0, |event| {
        match &event.detail {
            detail if detail.begins_pass() && args.pass.is_none() => return false,
            Detail::Step(begun) => current = Some(begun.index + 1),
            Detail::Output(output) if step.is_none() || step == current => {
                failure = screen.show(output).err()
            }
            _ => {}
        }
        failure.is_none()
    })?;
    screen.finish(console::inherited_stdio(), false);
    print(|_| failure.map_or(Ok(()), Err))
}
