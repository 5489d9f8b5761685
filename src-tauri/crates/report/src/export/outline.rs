//! What the HTML and Markdown reports say, and in what order.

use std::collections::BTreeSet;

use belljar_model::{
    DroppedFile, EntryPoint, Finding, HostUse, Layer, LayerState, Problem, Report, RunInfo, Severity,
    StepEnd, Verdict, file_name, text::count, units,
};
use belljar_store::StoredRun;

use super::{
    activity::Activity,
    changes, code,
    document::{Block, Colour, Document, Span, clip, command, left_out, result_chip, word},
};
use crate::overview::{OverviewRow, overview_rows};

const MAX_FINDINGS: usize = 100;
const MAX_EVIDENCE: usize = 8;
const MAX_ROWS: usize = 200;
const MAX_BRIEF_ITEMS: usize = 20;

/// `earlier` is the run that this one went on from.
pub fn of(run: &StoredRun, earlier: Option<&RunInfo>) -> Result<Document, Problem> {
    let report = &run.report;
    let shown = &report.findings[..report.findings.len().min(MAX_FINDINGS)];
    let activity =
        Activity::of(run, &shown.iter().flat_map(|found| evidence(found, MAX_EVIDENCE)).collect())?;
    let findings = (1..).zip(shown).map(|(number, found)| finding(number, found, MAX_EVIDENCE, &activity));
    let more = left_out(report.findings.len() - shown.len(), "more finding", "more findings");
    let notices = report.notices.iter().map(|notice| notice.message.clone()).collect();
    let [capabilities, risky, skipped, indicators] = code::sections(report);
    let mut sections = vec![
        ("In brief", in_brief(report)),
        ("What went unseen", list(report.gaps_beside_obstacle())),
        ("Findings", findings.chain(more).collect()),
        ("What to do next", list(report.advice.clone())),
        ("Notices", list(notices)),
        ("Steps", steps(report)),
        ("Passes", table(&["Pass", "Cause", "End"], &report.passes, pass)),
        ("Entry points", table(&["In this run", "Where", "When", "What"], &report.entry_points, entry_point)),
        capabilities,
        risky,
        skipped,
        ("Hosts", table(&["Result", "Host", "Traffic"], &report.hosts, host)),
        ("Requests", activity.requests()),
        ("Blocked, faked and decoys", activity.attempts()),
        ("Changes", changes::blocks(run)?),
        ("Dropped files", table(&["Path", "Size", "SHA-256"], &copies(report, false), dropped)),
        ("Evaluated text", table(&["What", "Size", "SHA-256"], &copies(report, true), dropped)),
        indicators,
        ("Processes", activity.processes()),
        ("Output", activity.output.blocks()),
        ("Sandbox", sandbox(report)),
    ];
    for (_, blocks) in &mut sections {
        blocks.retain(|block| !matches!(block, Block::Table(_, rows) if rows.is_empty()));
    }
    sections.retain(|(_, blocks)| !blocks.is_empty());
    Ok(Document {
        name: file_name(&report.info.path).to_owned(),
        time: date(report.info.started_at_ms),
        ending: report.leads_with_summary.then(|| report.ending()),
        verdict: format!("{:?}", report.verdict),
        colour: match report.verdict {
            Verdict::Dangerous => Colour::Alert,
            Verdict::Suspicious => Colour::Warn,
            Verdict::Inconclusive => Colour::Odd,
            Verdict::Quiet => Colour::Plain,
        },
        headline: report.headline.clone(),
        opening: vec![facts(report, earlier)],
        sections,
        footer: format!(
            "Made by Belljar {}. It covers only what ran: code can act differently another time, or outside a \
             sandbox. Names, commands and output are the program's own words.",
            env!("CARGO_PKG_VERSION")
        ),
    })
}

/// One finding, with every event that is its evidence.
pub fn whole_finding(run: &StoredRun, number: usize, found: &Finding) -> Result<Block, Problem> {
    let activity = Activity::of(run, &evidence(found, usize::MAX).into_iter().collect())?;
    Ok(finding(number, found, usize::MAX, &activity))
}

/// What stood in the run's way, and a vetting's overview.
fn in_brief(report: &Report) -> Vec<Block> {
    let mut blocks = Vec::new();
    if let Some(obstacle) = &report.obstacle {
        blocks.push(Block::Text(obstacle.summary.clone()));
        blocks.extend(obstacle.error.clone().map(Block::Lines));
        // A remedy may let the code do more, which is no advice for code that looks hostile.
        if report.verdict == Verdict::Inconclusive {
            blocks.push(Block::Text(obstacle.remedy.clone()));
        }
    }
    let fact = |OverviewRow { heading, mut items }: OverviewRow| {
        if let Some(more @ 1..) = items.len().checked_sub(MAX_BRIEF_ITEMS) {
            items.truncate(MAX_BRIEF_ITEMS);
            items.push(format!("and {more} more"));
        }
        (heading, Span::Text(items.join(", ")))
    };
    let facts: Vec<_> = overview_rows(report).into_iter().map(fact).collect();
    blocks.extend((!facts.is_empty()).then_some(Block::Facts(facts)));
    blocks
}

fn facts(report: &Report, earlier: Option<&RunInfo>) -> Block {
    let (info, usage) = (&report.info, &report.usage);
    let used = format!(
        "{}, {} of memory, {}, {}",
        units::show_duration(usage.wall_ms),
        units::show_size(usage.peak_memory_bytes),
        count(report.counts.processes, "process", "processes"),
        count(report.changes.len() as u64, "change", "changes"),
    );
    let is_run = info.plan.is_empty();
    let name_earlier = |id: String| match earlier {
        Some(run) => format!("{}, {} ({id})", file_name(&run.path), date(run.started_at_ms)),
        None => id,
    };
    let facts = [
        Some(("Path", Span::Code(info.path.clone()))),
        info.source.as_ref().map(|source| ("Source", Span::Code(source.describe()))),
        is_run.then(|| ("Command", Span::Code(command(&info.command)))),
        is_run.then(|| ("Profile", Span::Text(info.profile.name.clone()))),
        (!report.leads_with_summary).then(|| ("Outcome", Span::Text(report.ending()))),
        Some(("Used", Span::Text(used))),
        Some(("Started", Span::Text(date(info.started_at_ms)))),
        Some(("Run", Span::Code(info.id.clone()))),
        info.from.clone().map(|from| ("Went on from", Span::Code(name_earlier(from)))),
        report.input_sha256.clone().map(|hash| ("SHA-256", Span::Code(hash))),
    ];
    Block::Facts(facts.into_iter().flatten().collect())
}

/// The events to show for a finding. Those that its chain points at come first, so that they are never the ones left
/// out.
fn evidence(finding: &Finding, most: usize) -> BTreeSet<u64> {
    let mut chosen = BTreeSet::new();
    // An earlier run's numbers mean nothing in this one.
    if finding.from_run.is_none() {
        let linked = finding.chain.iter().rev().filter_map(|link| link.event);
        for seq in linked.chain(finding.events.iter().copied()) {
            if chosen.len() < most {
                chosen.insert(seq);
            }
        }
    }
    chosen
}

fn finding(number: usize, finding: &Finding, most_events: usize, activity: &Activity) -> Block {
    let colour = match finding.severity {
        _ if finding.accepted => Colour::Plain,
        Severity::Dangerous => Colour::Alert,
        Severity::Suspicious => Colour::Warn,
        Severity::Note => Colour::Plain,
    };
    let mut blocks = vec![Block::Text(finding.why.clone())];
    blocks.extend(finding.acceptance().map(Block::Text));
    if !finding.chain.is_empty() {
        blocks.push(Block::Chain(
            finding.chain.iter().map(|link| (word(link.kind), link.label.clone())).collect(),
        ));
    }
    blocks.extend(
        finding.source.as_ref().map(|source| Block::Facts(vec![("Where", Span::Code(source.describe()))])),
    );
    blocks.extend(finding.excerpt.as_ref().map(|excerpt| Block::Lines(clip(excerpt, 2000))));
    let chosen = evidence(finding, most_events);
    blocks.extend(chosen.iter().filter_map(|seq| activity.evidence.get(seq)).flatten().cloned());
    let more = finding.events.iter().filter(|seq| !chosen.contains(seq)).count();
    blocks.extend(left_out(more, "more event", "more events"));
    let earlier =
        finding.from_run.as_ref().map(|run| format!(", in the earlier run {run}")).unwrap_or_default();
    blocks.push(Block::Aside(format!("Finding {number}, by the rule `{}`{earlier}.", finding.rule)));
    let label = if finding.accepted { "accepted".to_owned() } else { word(finding.severity) };
    Block::Finding(colour, vec![Span::Chip(colour, label), Span::Text(finding.summary.clone())], blocks)
}

fn list(mut lines: Vec<String>) -> Vec<Block> {
    let more = left_out(lines.len().saturating_sub(MAX_ROWS), "more", "more");
    lines.truncate(MAX_ROWS);
    (!lines.is_empty()).then_some(Block::List(lines)).into_iter().chain(more).collect()
}

pub fn table<T>(heads: &'static [&'static str], items: &[T], row: impl Fn(&T) -> Vec<Span>) -> Vec<Block> {
    let more = left_out(items.len().saturating_sub(MAX_ROWS), "more", "more");
    [Block::Table(heads, items.iter().take(MAX_ROWS).map(row).collect())].into_iter().chain(more).collect()
}

fn steps(report: &Report) -> Vec<Block> {
    let planned: Vec<_> = (0u32..).zip(&report.info.plan).collect();
    table(&["Step", "Command", "Profile", "End"], &planned, |(index, step)| {
        let end = report.steps.iter().find(|end| end.index == *index);
        vec![
            Span::Text(step.label.clone()),
            Span::Code(step.line.clone()),
            Span::Faint(step.profile.clone()),
            Span::Text(end.map_or("It was not run.", |end| &end.summary).to_owned()),
        ]
    })
}

fn pass(end: &StepEnd) -> Vec<Span> {
    let cause = end.pass.as_ref().map(|pass| pass.cause.clone()).unwrap_or_default();
    vec![Span::Text(end.label.clone()), Span::Text(cause), Span::Faint(end.summary.clone())]
}

fn entry_point(entry: &EntryPoint) -> Vec<Span> {
    let (colour, state) =
        if entry.exercised { (Colour::Accent, "set off") } else { (Colour::Warn, "not run") };
    vec![
        Span::Chip(colour, state.to_owned()),
        Span::Code(format!("{}:{}", entry.file, entry.line)),
        Span::Text(entry.when.clone()),
        Span::Code(entry.command.clone()),
    ]
}

fn host(used: &HostUse) -> Vec<Span> {
    let [sent, received] = [used.sent_bytes, used.received_bytes].map(units::show_size);
    let when = if used.only_in_pass { ", only in a pass" } else { "" };
    let traffic =
        format!("{}, {sent} sent, {received} received{when}", count(used.requests, "request", "requests"));
    vec![result_chip(used.result), Span::Code(format!("{}:{}", used.host, used.port)), Span::Faint(traffic)]
}

/// The evaluated texts, or else the dropped files.
fn copies(report: &Report, is_evaluated: bool) -> Vec<DroppedFile> {
    report.dropped_files.iter().filter(|file| file.evaluated_by.is_some() == is_evaluated).cloned().collect()
}

fn dropped(file: &DroppedFile) -> Vec<Span> {
    let hash = Span::Code(file.sha256.clone().unwrap_or_default());
    vec![Span::Code(file.path.clone()), Span::Faint(units::show_size(file.size)), hash]
}

fn sandbox(report: &Report) -> Vec<Block> {
    let info = &report.info;
    let layer = |(name, layer): &(&str, &Layer)| {
        let colour = if layer.state == LayerState::On { Colour::Accent } else { Colour::Warn };
        vec![
            Span::Chip(colour, word(layer.state)),
            Span::Text((*name).to_owned()),
            Span::Text(layer.detail.clone()),
        ]
    };
    let mut facts = vec![
        ("Could see", Span::Text(info.profile.sees.clone())),
        ("Could reach", Span::Text(info.profile.reaches.clone())),
    ];
    if !info.real_hosts.is_empty() {
        let hosts: Vec<&str> = info.real_hosts.iter().map(|real| real.host.as_str()).collect();
        facts.push(("Real hosts", Span::Code(hosts.join(", "))));
    }
    let first = "The profile and the layers are the first step's. The real hosts are those of all steps.";
    let first = (!info.plan.is_empty()).then(|| Block::Aside(first.to_owned()));
    let layers = table(&["State", "Layer", "Detail"], &info.layers.named(), layer);
    [Block::Facts(facts)].into_iter().chain(layers).chain(first).collect()
}

fn date(ms: u64) -> String {
    let time = jiff::Timestamp::from_millisecond(ms as i64).unwrap_or_default();
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_leap_day_has_its_date() {
        assert_eq!(super::date(1_709_251_199_000), "2024-02-29 23:59 UTC");
    }
}
