//! Makes findings of flows, and leaves out those that are said already or are too many.

use std::collections::{BTreeMap, HashMap, HashSet};

use belljar_model::{Evidence, EvidenceKind, Finding, Severity, SourceLine};
use belljar_preflight::{fingerprint, most_listed, quote_line};
use belljar_syntax::{Flow, FlowEnd, Standing};

use super::packages::Package;

/// How many of a batch's findings get an excerpt, the worst first. Each takes a search of its file.
pub const MAX_EXCERPTS: usize = 200;

pub struct FlowFinding {
    pub finding: Finding,
    /// Its paths are those of a scan or a report.
    pub flow: Flow,
    /// The hash of the file in which the flow ends.
    pub digest: String,
}

/// `contents` has the bytes and the hash of each file that the flows were found in, by its inner path.
pub fn of_flows(
    package: &Package,
    flows: Vec<Flow>,
    imports: &[(String, String)],
    contents: &HashMap<&str, (&[u8], &str)>,
) -> Vec<FlowFinding> {
    let imported = imported_by_main_code(package, imports);
    let is_aside = |file: &str| package.standing(file) == Standing::Aside && !imported.contains(file);
    let mut all = Vec::new();
    for mut flow in flows {
        let (from, to) = (contents.get(flow.from.file.as_str()), contents.get(flow.to.file.as_str()));
        let (Some(&(_, from_digest)), Some(&(bytes, digest))) = (from, to) else { continue };
        let is_aside = is_aside(&flow.from.file) || is_aside(&flow.to.file);
        let standing = if is_aside { Standing::Aside } else { package.main_standing() };
        flow.from.file.insert_str(0, &package.prefix);
        flow.to.file.insert_str(0, &package.prefix);
        let Some(mut finding) = belljar_syntax::finding(&flow, standing) else { continue };
        let source = finding.source.get_or_insert_with(|| SourceLine::new(&flow.to.file, flow.to.line));
        source.package.clone_from(&package.code.name);
        if let Some(name) = &package.code.name {
            finding.summary += &format!(" It is in the dependency {name}.");
            finding
                .chain
                .insert(0, Evidence { kind: EvidenceKind::Dependency, label: name.clone(), event: None });
        }
        finding.fingerprint = fingerprint(&finding, &format!("{from_digest} {digest}"));
        all.push((FlowFinding { finding, flow, digest: digest.to_owned() }, bytes));
    }
    all.sort_by(|(a, _), (b, _)| a.key().cmp(&b.key()));
    all.dedup_by(|(a, _), (b, _)| a.key() == b.key());
    all.iter_mut().take(MAX_EXCERPTS).for_each(|(found, bytes)| found.quote(bytes));
    all.into_iter().map(|(found, _)| found).collect()
}

/// The files that code outside the tests and examples imports, directly or not. Their folders' names excuse nothing.
fn imported_by_main_code<'a>(package: &Package, imports: &'a [(String, String)]) -> HashSet<&'a str> {
    let mut by_importer = HashMap::<&str, Vec<&str>>::new();
    for (importer, imported) in imports {
        by_importer.entry(importer).or_default().push(imported);
    }
    let mut due: Vec<&str> =
        by_importer.keys().copied().filter(|file| package.standing(file) != Standing::Aside).collect();
    let mut reached = HashSet::new();
    while let Some(importer) = due.pop() {
        let imported = by_importer.remove(importer).unwrap_or_default();
        reached.extend(&imported);
        due.extend(imported);
    }
    reached
}

impl FlowFinding {
    /// Takes the excerpt from the code in which the flow ends.
    pub fn quote(&mut self, code: &[u8]) {
        let FlowEnd { line, what, .. } = &self.flow.to;
        self.finding.excerpt = Some(quote_line(code, *line, what.rsplit('.').next().unwrap_or_default()));
    }

    fn key(&self) -> (Severity, &str, u32, &str, &str) {
        let Self { finding, flow, .. } = self;
        (finding.severity, &flow.to.file, flow.to.line, &finding.rule, &finding.summary)
    }

    /// Whether another finding says as much. `is_same_file` is asked about that finding's file.
    fn is_said_by(&self, known: &Finding, is_same_file: &mut dyn FnMut(&str, &Self) -> bool) -> bool {
        let Some(at) = known.source.as_ref().filter(|_| known.severity <= self.finding.severity) else {
            return false;
        };
        let Self { finding, flow, .. } = self;
        if known.rule == finding.rule {
            let is_repeat = known.source == finding.source && known.fingerprint == finding.fingerprint;
            return is_repeat || (at.line == flow.to.line && is_same_file(&at.file, self));
        }
        let has_line =
            |end: &FlowEnd| end.file == flow.to.file && (end.line..=end.end_line).contains(&at.line);
        ["dormant.", "concealed.", "entry.", "script."].iter().any(|group| known.rule.starts_with(group))
            && (has_line(&flow.from) || has_line(&flow.to) || is_same_act(&known.rule, &finding.rule))
            && is_same_file(&at.file, self)
    }
}

/// Whether one of preflight's patterns is about the same kind of act as a flow's rule.
fn is_same_act(pattern: &str, flow: &str) -> bool {
    let is_any = |acts: &[&str]| acts.contains(&flow.trim_start_matches("flow."));
    match pattern {
        "dormant.stealer" | "dormant.drop-site" | "entry.secrets" => flow.starts_with("flow.sends-"),
        "dormant.clipboard" => is_any(&["sends-desktop", "swaps-clipboard"]),
        "dormant.harm" => is_any(&["start-up-file", "start-up-download"]),
        "dormant.backdoor" | "entry.remote-shell" => is_any(&["runs-download", "remote-shell"]),
        "entry.runs-download" | "script.runs-download" => is_any(&["runs-download", "starts-download"]),
        "entry.hidden-download" => is_any(&["runs-download", "starts-download", "runs-hidden"]),
        "dormant.hidden-text"
        | "dormant.unpacks-code"
        | "concealed.encoded-code"
        | "concealed.obfuscated"
        | "entry.runs-decoded" => is_any(&["runs-hidden", "disguised-name", "obfuscated"]),
        _ => false,
    }
}

/// The findings that add to those that are `known`: the first few of each rule, and one that counts the rest.
pub fn listed(
    found: Vec<FlowFinding>,
    known: &[Finding],
    is_same_file: &mut dyn FnMut(&str, &FlowFinding) -> bool,
) -> Vec<Finding> {
    let mut by_rule = BTreeMap::<(Severity, String), Vec<Finding>>::new();
    let mut noted = HashSet::new();
    for found in found {
        let Finding { severity, rule, source, .. } = &found.finding;
        // A dependency is often installed several times. Its other flows are still among the risky places.
        let package =
            source.as_ref().and_then(|at| at.package.clone()).filter(|_| *severity == Severity::Note);
        let is_repeat = package.is_some_and(|package| !noted.insert((package, rule.clone())));
        if !is_repeat && !known.iter().any(|known| found.is_said_by(known, is_same_file)) {
            by_rule
                .entry((found.finding.severity, found.finding.rule.clone()))
                .or_default()
                .push(found.finding);
        }
    }
    let mut listed = Vec::new();
    for ((severity, rule), mut findings) in by_rule {
        let rest = findings.split_off(findings.len().min(most_listed(severity)));
        listed.extend(findings);
        listed.extend(rest.first().map(|first| {
            let summary = format!("More flows of this kind: {} besides those listed.", rest.len());
            Finding::new(&rule, severity, summary, &first.why)
        }));
    }
    listed
}

#[cfg(test)]
mod tests {
    use belljar_model::Severity::{Dangerous, Note, Suspicious};
    use belljar_syntax::{Origin, Sink};

    use super::*;

    fn finding(rule: &str, severity: Severity, file: &str, line: u32) -> Finding {
        Finding {
            source: Some(SourceLine::new(file, line)),
            ..Finding::new(rule, severity, String::new(), "")
        }
    }

    /// A key that is read on line 2 of a file, and sent on lines 8 and 9.
    fn theft(file: &str) -> FlowFinding {
        let end = |line, end_line| FlowEnd { file: file.to_owned(), line, end_line, what: String::new() };
        let (from, to) = (end(2, 2), end(8, 9));
        let flow = Flow { origin: Origin::Secret, from, sink: Sink::Request, to, address: None };
        FlowFinding {
            finding: finding("flow.sends-secret", Suspicious, file, 8),
            flow,
            digest: String::new(),
        }
    }

    fn by_name(file: &str, found: &FlowFinding) -> bool {
        file == found.flow.to.file
    }

    #[test]
    fn a_flow_is_left_out_only_for_as_severe_a_finding_on_its_lines_or_of_its_kind() {
        for (known, is_listed) in [
            (finding("dormant.stealer", Suspicious, "a.js", 30), false),
            (finding("entry.remote-shell", Dangerous, "a.js", 9), false),
            (finding("concealed.off-screen", Suspicious, "a.js", 2), false),
            (finding("flow.sends-secret", Suspicious, "a.js", 8), false),
            (finding("flow.sends-secret", Suspicious, "a.js", 30), true),
            (finding("dormant.harm", Suspicious, "a.js", 30), true),
            (finding("dormant.stealer", Note, "a.js", 8), true),
            (finding("dormant.stealer", Suspicious, "b.js", 8), true),
            (finding("git.command", Suspicious, "a.js", 8), true),
        ] {
            let listed = listed(vec![theft("a.js")], std::slice::from_ref(&known), &mut by_name);
            assert_eq!(listed.len(), usize::from(is_listed), "{known:?}");
        }
    }

    #[test]
    fn a_dependency_has_one_note_of_each_rule_but_all_its_alarms() {
        let of = |(package, severity): (&str, Severity)| {
            let mut found = theft("a.js");
            found.finding.severity = severity;
            found.finding.source.as_mut().unwrap().package = Some(package.to_owned());
            found
        };
        let found = [("a", Note), ("a", Note), ("b", Note), ("a", Suspicious), ("a", Suspicious)];
        let listed = listed(found.map(of).into(), &[], &mut by_name);
        let severities: Vec<Severity> = listed.iter().map(|finding| finding.severity).collect();
        assert_eq!(severities, [Suspicious, Suspicious, Note, Note]);
    }

    #[test]
    fn a_flood_of_one_rule_is_counted_at_its_own_severity() {
        let listed =
            listed((0..23).map(|number| theft(&format!("{number}.js"))).collect(), &[], &mut by_name);
        let last = &listed[20];
        assert_eq!((listed.len(), last.severity), (21, Suspicious));
        assert_eq!(last.summary, "More flows of this kind: 3 besides those listed.");
    }
}
