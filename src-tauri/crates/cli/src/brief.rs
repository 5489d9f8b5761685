//! The one screen that a vetting ends on. It says how much it leaves out, and `show --all` prints that.

use belljar_model::{Finding, Overview, Report, Severity, SourceLine, Verdict, text::count};
use belljar_report::{CodeSummary, describe_group, overview_rows};

use crate::{
    page::Page,
    summary::{styled, weaker_layers, word},
    verdict,
};

/// The lines of a standard terminal, less one for the shell's prompt.
const SCREEN: usize = 23;

/// How many entries of each kind are shown.
#[derive(Clone, Copy)]
struct Shares {
    findings: usize,
    gaps: usize,
    notes: usize,
    notices: usize,
    advice: usize,
    offers: usize,
    /// The lines that a list of short items may take, and half of those that a sentence may.
    lines: usize,
}

const ALL: usize = usize::MAX;
const EVERYTHING: Shares =
    Shares { findings: ALL, gaps: ALL, notes: ALL, notices: ALL, advice: ALL, offers: ALL, lines: ALL };
/// The first of these that fits on the screen is used, or else the last.
const SHARES: [Shares; 7] = [
    Shares { findings: 5, gaps: 5, notes: 2, notices: 3, advice: 2, offers: 3, lines: 3 },
    Shares { findings: 5, gaps: 3, notes: 0, notices: 2, advice: 2, offers: 2, lines: 2 },
    Shares { findings: 3, gaps: 2, notes: 0, notices: 1, advice: 2, offers: 1, lines: 2 },
    Shares { findings: 3, gaps: 2, notes: 0, notices: 1, advice: 1, offers: 1, lines: 2 },
    Shares { findings: 2, gaps: 1, notes: 0, notices: 0, advice: 1, offers: 1, lines: 2 },
    Shares { findings: 1, gaps: 1, notes: 0, notices: 0, advice: 1, offers: 1, lines: 2 },
    Shares { findings: 1, gaps: 1, notes: 0, notices: 0, advice: 1, offers: 0, lines: 1 },
];

/// `notices` are those of the report's that have not been said yet. `columns` is None for a pipe or a file.
pub fn screen(report: &Report, overview: &Overview, notices: &[String], columns: Option<usize>) -> String {
    let page =
        |shares, code| Brief { report, overview, notices, code, shares, page: Page::new(columns) }.write();
    let line = CodeSummary::of(&report.code).line();
    // The line on the code takes no room from anything else.
    let tries = SHARES.into_iter().flat_map(|shares| [(shares, line.as_deref()), (shares, None)]);
    let fitting = tries.map(|(shares, code)| page(shares, code)).find(|page| page.height <= SCREEN);
    fitting.unwrap_or_else(|| page(SHARES[SHARES.len() - 1], None)).text()
}

/// The same, with nothing left out or cut short.
pub fn everything(
    report: &Report,
    overview: &Overview,
    notices: &[String],
    columns: Option<usize>,
) -> String {
    Brief { report, overview, notices, code: None, shares: EVERYTHING, page: Page::new(columns) }
        .write()
        .text()
}

struct Brief<'a> {
    report: &'a Report,
    overview: &'a Overview,
    notices: &'a [String],
    /// A line on the code that was read.
    code: Option<&'a str>,
    shares: Shares,
    page: Page,
}

impl Brief<'_> {
    fn write(mut self) -> Page {
        let verdict = self.report.verdict;
        let title = styled(verdict::colour(verdict), &format!("Verdict: {}.", word(verdict)));
        if self.report.leads_with_summary {
            self.page.paragraph("belljar: ", &self.report.ending());
        }
        self.page.paragraph(&format!("belljar: {title} "), &self.report.headline);
        self.page.gap();
        let top = self.page.height;
        self.warnings();
        if self.report.has_failure() && !self.report.leads_with_summary {
            let most_lines = self.sentence_lines();
            self.page.entries("Ended", &[self.report.ending()], most_lines);
        }
        self.obstacle();
        if self.page.height > top {
            self.page.gap();
        }
        self.facts();
        self.gaps();
        let left_out = self.remarks();
        if !self.is_whole() {
            self.footer(&left_out);
        }
        self.page
    }

    fn is_whole(&self) -> bool {
        self.shares.lines == ALL
    }

    fn sentence_lines(&self) -> usize {
        self.shares.lines.saturating_mul(2)
    }

    fn finding(&mut self, number: usize, finding: &Finding) {
        let (colour, label) = verdict::finding_style(finding);
        // What set it off comes last in the summary, and has a line to spare.
        let most_lines = self.sentence_lines().saturating_add(usize::from(finding.set_off_by.is_some()));
        let (label, summary) = (format!("{number} {label}"), &finding.summary);
        let source = finding.source.as_ref().map(SourceLine::describe);
        match source.as_ref().filter(|source| !self.is_whole() && !summary.contains(source.as_str())) {
            Some(source) => self.page.entry_with_name((colour, &label), summary, source, most_lines),
            None => self.page.entry((colour, &label), ("0", summary), most_lines),
        }
        let has_chain = self.is_whole() || (number == 1 && finding.severity != Severity::Note);
        let chain = Some(verdict::chain(finding)).filter(|chain| has_chain && !chain.is_empty());
        for trail in [chain, source.filter(|_| self.is_whole())].into_iter().flatten() {
            self.page.entry(("0", ""), ("2", &trail), self.shares.lines);
        }
    }

    fn warnings(&mut self) {
        let report = self.report;
        let mut all = (1..).zip(&report.findings).filter(|(_, finding)| finding.severity != Severity::Note);
        for (number, finding) in all.by_ref().take(self.shares.findings) {
            self.finding(number, finding);
        }
        let rest: Vec<&str> = all.map(|(_, finding)| verdict::finding_style(finding).1).collect();
        let tally = |same: &[&str]| format!("{} more {}", same.len(), same[0].to_lowercase());
        let tallies: Vec<String> = rest.chunk_by(PartialEq::eq).map(tally).collect();
        if !tallies.is_empty() {
            let noun = if rest.len() == 1 { "finding" } else { "findings" };
            self.page.entries("", &[format!("and {} {noun}", tallies.join(" and "))], ALL);
        }
    }

    fn obstacle(&mut self) {
        let Some(obstacle) = &self.report.obstacle else { return };
        let most_lines = self.sentence_lines();
        self.page.entries("In the way", &[&obstacle.summary], most_lines.max(3));
        if let Some(error) = &obstacle.error {
            self.page.entry(("0", ""), ("2", &format!("│ {error}")), self.shares.lines);
        }
        // A remedy may let the code do more, which is no advice for code that looks hostile.
        if self.report.verdict == Verdict::Inconclusive {
            self.page.entries("Remedy", &[&obstacle.remedy], most_lines.max(6));
        }
    }

    fn facts(&mut self) {
        if let Some(source) = &self.report.info.source {
            let name = if self.is_whole() { source.describe() } else { source.pin() };
            self.page.entries("Fetched", &[name], ALL);
        }
        for row in overview_rows(self.report) {
            if self.is_whole() {
                self.page.entries(row.heading, &row.items, ALL);
            } else {
                self.page.list(row.heading, &row.items, self.shares.lines);
            }
        }
        if let Some(line) = self.code {
            self.page.entries("Parsed", &[line], ALL);
        }
        if self.is_whole() {
            let folders: Vec<String> = self.overview.tool_folders.iter().map(describe_group).collect();
            self.page.entries("Tools' folders", &folders, ALL);
        }
    }

    fn gaps(&mut self) {
        let mut gaps = self.report.gaps_beside_obstacle();
        if gaps.is_empty() {
            let above = if self.report.obstacle.is_some() { "The above, and what" } else { "What" };
            gaps.push(format!("{above} it does with other input, or later."));
        } else if let Some(more @ 1..) = gaps.len().checked_sub(self.shares.gaps) {
            gaps.truncate(self.shares.gaps);
            gaps.push(format!("and {more} more"));
        }
        let most_lines = self.sentence_lines();
        self.page.entries("Not looked at", &gaps, most_lines);
        if self.is_whole() {
            self.page.entries("Not run", &verdict::not_run(self.report), ALL);
        } else if let weaker @ [_, ..] = &weaker_layers(self.report)[..] {
            let names: Vec<String> = weaker.iter().map(|(name, _)| (*name).to_owned()).collect();
            self.page.list("Weaker layers", &names, 1);
        }
    }

    /// Adds what does not bear on the verdict, and returns how much of each kind it left out.
    fn remarks(&mut self) -> Vec<String> {
        let (report, shares) = (self.report, self.shares);
        let is_unsaid =
            |finding: &Finding| self.is_whole() || !self.overview.not_looked_at.contains(&finding.summary);
        let notes: Vec<_> = (1..)
            .zip(&report.findings)
            .filter(|(_, finding)| finding.severity == Severity::Note && is_unsaid(finding))
            .collect();
        notes.iter().take(shares.notes).for_each(|(number, note)| self.finding(*number, note));

        let offers = verdict::offers(report);
        // A remedy that names an option is the one thing to try, and offers beside it would compete with it.
        let names_option = report.verdict == Verdict::Inconclusive
            && report.obstacle.as_ref().is_some_and(|obstacle| obstacle.remedy.contains("with `--"));
        let shares = if names_option && !self.is_whole() { Shares { offers: 0, ..shares } } else { shares };
        let lists = [
            ("Notice", self.notices, shares.notices),
            ("Next", &report.advice[..], shares.advice),
            ("Try", &offers[..], shares.offers),
        ];
        for (heading, texts, share) in lists {
            let most_lines = self.sentence_lines().max(8);
            self.page.entries(heading, &texts[..texts.len().min(share)], most_lines);
        }
        let totals = [
            (notes.len(), shares.notes, "note", "notes"),
            (self.notices.len(), shares.notices, "notice", "notices"),
            (report.advice.len(), shares.advice, "piece of advice", "pieces of advice"),
            (offers.len(), shares.offers, "offer", "offers"),
        ];
        let left_out = totals.into_iter().filter(|(all, share, ..)| all > share);
        left_out.map(|(all, share, one, many)| count((all - share) as u64, one, many)).collect()
    }

    fn footer(&mut self, left_out: &[String]) {
        let lead = if left_out.is_empty() {
            "More".to_owned()
        } else {
            format!("More, with {}", left_out.join(", "))
        };
        let finding = if self.report.findings.is_empty() { "" } else { ", --finding N" };
        let code = if self.code.is_some() { ", --code" } else { "" };
        self.page.gap();
        self.page.paragraph(
            "",
            &format!("{lead}: belljar show {} --all{finding}{code} or --output", self.report.info.id),
        );
    }
}
