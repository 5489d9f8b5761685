//! The end of the output of `run`: the findings, the verdict, and what to do next.

use belljar_model::{Finding, Report, Severity, SourceLine, Verdict, text::inert};
use belljar_report::CodeSummary;

use crate::{
    request::flags,
    summary::{styled, word},
};

const MAX_FINDINGS: usize = 12;
const MAX_LINES: usize = 6;

/// `is_whole` leaves out no finding and no line.
pub fn describe(report: &Report, is_whole: bool) -> String {
    let (most_findings, most_lines) =
        if is_whole { (usize::MAX, usize::MAX) } else { (MAX_FINDINGS, MAX_LINES) };
    let show_all = format!("which `belljar show {} --all` lists", report.info.id);
    let mut lines = Vec::new();
    for (number, finding) in (1..).zip(&report.findings).take(most_findings) {
        lines.push(String::new());
        lines.extend(explain(number, finding));
    }
    if let Some(more @ 1..) = report.findings.len().checked_sub(most_findings) {
        lines.push(format!("\n  and {more} more, {show_all}"));
    }

    let verdict = styled(colour(report.verdict), &format!("Verdict: {}.", word(report.verdict)));
    lines.push(format!("\nbelljar: {verdict} {}", inert(&report.headline)));
    let obstacle = report.obstacle.iter();
    let cause = obstacle.clone().map(|obstacle| obstacle.summary.clone());
    let remedy =
        obstacle.filter(|_| report.verdict == Verdict::Inconclusive).map(|obstacle| obstacle.remedy.clone());
    for (heading, mut texts) in [
        ("Unseen", cause.chain(report.gaps_beside_obstacle()).collect()),
        ("Remedy", remedy.collect()),
        ("Not run", not_run(report)),
        ("Parsed", code_line(report).into_iter().collect()),
        ("Next", report.advice.clone()),
        ("Try", offers(report)),
    ] {
        if let Some(more @ 2..) = texts.len().checked_sub(most_lines) {
            texts.truncate(most_lines);
            texts.push(format!("and {more} more, {show_all}"));
        }
        let heading = |index: usize| styled("2", &format!("{:<9}", if index == 0 { heading } else { "" }));
        lines.extend(
            texts.iter().enumerate().map(|(index, text)| format!("  {} {}", heading(index), inert(text))),
        );
    }
    lines.join("\n")
}

/// A line that leads to what the code can do, unless nothing of the kind was found.
fn code_line(report: &Report) -> Option<String> {
    let summary = CodeSummary::of(&report.code);
    let is_any = summary.rows.iter().any(|row| !row.did.is_empty() || !row.can.is_empty());
    summary
        .line()
        .filter(|_| is_any)
        .map(|line| format!("{line}. See `belljar show {} --code`.", report.info.id))
}

pub fn not_run(report: &Report) -> Vec<String> {
    let missed = report.entry_points.iter().filter(|entry| !entry.exercised);
    missed.map(|entry| format!("{}:{}  {}", entry.file, entry.line, entry.when)).collect()
}

pub fn offers(report: &Report) -> Vec<String> {
    report
        .offers
        .iter()
        .map(|offer| format!("{} To allow that: {}", offer.because, flags(&offer.allowance)))
        .collect()
}

/// A finding's summary, and after it the line in brackets.
pub fn summary_with_line(finding: &Finding) -> String {
    match &finding.source {
        Some(source) => format!("{} ({})", finding.summary, source.describe()),
        None => finding.summary.clone(),
    }
}

pub fn chain(finding: &Finding) -> String {
    finding.chain.iter().map(|link| link.label.as_str()).collect::<Vec<_>>().join(" → ")
}

pub fn colour(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Dangerous => "1;31",
        Verdict::Suspicious => "1;33",
        Verdict::Inconclusive => "1;36",
        Verdict::Quiet => "1",
    }
}

/// A severity's colour and label.
pub fn severity_style(severity: Severity) -> (&'static str, &'static str) {
    match severity {
        Severity::Dangerous => ("1;31", "DANGEROUS"),
        Severity::Suspicious => ("1;33", "SUSPICIOUS"),
        Severity::Note => ("2", "Note"),
    }
}

/// A finding's colour and label.
pub fn finding_style(finding: &Finding) -> (&'static str, &'static str) {
    if finding.accepted { ("2", "Accepted") } else { severity_style(finding.severity) }
}

fn explain(number: usize, finding: &Finding) -> Vec<String> {
    let (colour, label) = finding_style(finding);
    let label = format!("{number} {label}");
    let source = finding.source.as_ref().map(SourceLine::describe);
    let earlier = finding.from_run.as_ref().map(|run| format!("Found in the run {run}."));
    let excerpt = finding.excerpt.iter().flat_map(|excerpt| excerpt.lines().take(MAX_LINES));
    let excerpt = excerpt.map(crate::scan::collapse_blanks);
    let details =
        [finding.why.clone(), chain(finding)].into_iter().chain(source).chain(excerpt).chain(earlier);
    let details = details
        .chain(finding.acceptance())
        .filter(|line| !line.is_empty())
        .map(|line| format!("{:16}{}", "", styled("2", &inert(&line))));
    [format!("  {} {}", styled(colour, &format!("{label:<13}")), inert(&finding.summary))]
        .into_iter()
        .chain(details)
        .collect()
}
