//! The sections of a report on what the code can do and did, and its indicators.

use belljar_model::{Capability, Report, SensitivePlace, SkippedFile};

use super::{
    document::{Block, Span, left_out},
    outline::table,
};
use crate::code::{
    CAN_MEANS, CodeRow, CodeSummary, DID_MEANS, capability_phrase, indicator_groups, place_purpose,
};

pub fn sections(report: &Report) -> [(&'static str, Vec<Block>); 4] {
    let summary = CodeSummary::of(&report.code);
    let mut capabilities = table(&["Code", "Did", "Can also"], &summary.rows, row);
    capabilities.extend(summary.without_row().map(Block::Aside));
    if summary.line().is_some() {
        capabilities.push(Block::Aside(format!("{CAN_MEANS} {DID_MEANS}")));
    }
    let mut risky = table(&["Where", "It would", "With"], &summary.risky, |it| place(it));
    risky.extend(left_out(summary.risky_total - summary.risky.len(), "further place", "further places"));
    let indicators = indicator_groups(&report.indicators)
        .into_iter()
        .flat_map(|(heading, values)| [Block::Aside(heading), Block::Lines(values.join("\n"))]);
    [
        ("What the code can do", capabilities),
        ("Risky places not seen to run", risky),
        ("Code that was skipped", table(&["File", "Why"], &report.code.skipped, skipped)),
        ("Indicators", indicators.collect()),
    ]
}

fn row(row: &CodeRow) -> Vec<Span> {
    let phrases = |list: &[Capability], nothing: &str| {
        let phrases: Vec<&str> = list.iter().copied().map(capability_phrase).collect();
        Span::Text(if list.is_empty() { nothing.to_owned() } else { phrases.join(", ") })
    };
    let name = if row.package.name.is_some() { Span::Code(row.name()) } else { Span::Text(row.name()) };
    vec![name, phrases(&row.did, "none seen"), phrases(&row.can, "none found")]
}

fn place(place: &SensitivePlace) -> Vec<Span> {
    vec![
        Span::Code(format!("{}:{}", place.file, place.line)),
        Span::Text(place_purpose(place)),
        Span::Code(place.what.clone()),
    ]
}

fn skipped(skipped: &SkippedFile) -> Vec<Span> {
    vec![Span::Code(skipped.file.clone()), Span::Text(format!("It {}.", skipped.reason))]
}
