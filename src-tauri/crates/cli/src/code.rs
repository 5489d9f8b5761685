//! What the code can do and did, for `scan` and `show`. Every line is made inert.

use belljar_model::{Capability, CodeReading, Report, text::inert};
use belljar_report::{
    CAN_MEANS, CAPABILITIES, CodeRow, CodeSummary, DID_MEANS, NO_READING, indicator_groups, place_purpose,
};

use crate::scan::collapse_blanks;

/// How many lines each list has, unless it is whole.
const MAX_LINES: usize = 8;

/// A heading, and as many of its lines as are shown.
type Paragraph = Vec<String>;

/// The paragraphs for a scan.
pub fn of_scan(code: &CodeReading) -> Vec<String> {
    let lists = Lists { most: MAX_LINES, rest_is_in: "`belljar scan --json`".to_owned() };
    lists.code(code, false).into_iter().flat_map(|lines| lines.into_iter().chain([String::new()])).collect()
}

/// The paragraphs for a run, with its indicators. Only the whole form says why there is no table.
pub fn of_run(report: &Report, is_whole: bool) -> String {
    let most = if is_whole { usize::MAX } else { MAX_LINES };
    let lists = Lists { most, rest_is_in: format!("`belljar show {} --code`", report.info.id) };
    let mut paragraphs = lists.code(&report.code, true);
    if is_whole && paragraphs.is_empty() {
        let no_code = "No JavaScript, Python or shell was read, so what the code can do is not known.";
        paragraphs.push(vec![if report.code.packages.is_empty() { NO_READING } else { no_code }.to_owned()]);
    }
    for (heading, values) in indicator_groups(&report.indicators) {
        paragraphs.push(lists.paragraph(&heading, values.into_iter().map(str::to_owned).collect()));
    }
    paragraphs.iter().map(|lines| lines.join("\n")).collect::<Vec<_>>().join("\n\n")
}

struct Lists {
    most: usize,
    /// The command that prints what is left out.
    rest_is_in: String,
}

impl Lists {
    fn code(&self, code: &CodeReading, has_run: bool) -> Vec<Paragraph> {
        let (summary, mut paragraphs) = (CodeSummary::of(code), Vec::new());
        if summary.line().is_some() {
            let heading = if has_run { "What the code can do, and did" } else { "What the code can do" };
            let mut table = self.paragraph(heading, summary.rows.iter().map(table_row).collect());
            if !summary.rows.is_empty() {
                table.insert(1, format!("  {}", CAPABILITIES.map(|(_, column, _)| column).join("  ")));
            }
            table.extend(summary.without_row().map(|sentence| format!("  {sentence}")));
            table.push(format!("  {CAN_MEANS}"));
            table.extend(has_run.then(|| format!("  {DID_MEANS}")));
            paragraphs.push(table);
        }
        if summary.risky_total > 0 {
            let heading = if has_run { "Risky places not seen to run" } else { "Risky places" };
            let places = summary.risky.iter().map(|place| {
                format!(
                    "{}:{}  would {}: {}",
                    place.file,
                    place.line,
                    place_purpose(place),
                    collapse_blanks(&place.what)
                )
            });
            let mut list = self.paragraph(heading, places.collect());
            let unlisted = summary.risky_total - summary.risky.len();
            list.extend((unlisted > 0).then(|| format!("  and {unlisted} more, which were only counted")));
            paragraphs.push(list);
        }
        if !code.skipped.is_empty() {
            let files = code.skipped.iter().map(|skipped| format!("{} {}", skipped.file, skipped.reason));
            paragraphs.push(self.paragraph("Code that was skipped", files.collect()));
        }
        paragraphs
    }

    fn paragraph(&self, heading: &str, lines: Vec<String>) -> Paragraph {
        let mut paragraph = vec![inert(heading)];
        paragraph.extend(lines.iter().take(self.most).map(|line| format!("  {}", inert(line))));
        if let Some(more @ 1..) = lines.len().checked_sub(self.most) {
            paragraph.push(format!("  and {more} more, which {} lists", self.rest_is_in));
        }
        paragraph
    }
}

/// The name comes last, so that a long one moves no column.
fn table_row(row: &CodeRow) -> String {
    let cell = |(capability, column, _): (Capability, &str, &str)| {
        let word = match (row.did.contains(&capability), row.can.contains(&capability)) {
            (true, _) => "did",
            (_, true) => "can",
            _ => "-",
        };
        format!("{word:<width$}", width = column.len())
    };
    format!("{}  {}", CAPABILITIES.map(cell).join("  "), row.name())
}

#[cfg(test)]
mod tests {
    use belljar_model::{CapabilityUse, PackageCode};

    use super::*;

    #[test]
    fn a_scans_table_is_short_inert_and_counts_the_rest() {
        let package = |number: u32| PackageCode {
            name: Some(format!("p{number}\x1b")),
            capabilities: vec![CapabilityUse {
                capability: Capability::Network,
                places: 1,
                ran: 0,
                did: false,
            }],
            ..PackageCode::default()
        };
        let lines =
            of_scan(&CodeReading { packages: (0..300).map(package).collect(), ..CodeReading::default() });
        assert_eq!(lines[1], "  secrets  start-up  environment  eval  programs  network");
        assert_eq!(lines[2], "  -        -         -            -     -         can      p0\\u{1b}");
        assert_eq!(lines[2 + MAX_LINES], "  and 292 more, which `belljar scan --json` lists");
        assert!(of_scan(&CodeReading::default()).is_empty());
    }
}
