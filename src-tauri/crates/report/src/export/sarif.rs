//! The findings as SARIF 2.1.0.

mod locations;

use belljar_model::{Finding, Outcome, Problem, Severity, SourceLine, Verdict};
use belljar_store::StoredRun;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use self::locations::Locations;
use super::document::{command, line, lines, word};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn log(run: &StoredRun) -> Result<Value, Problem> {
    let (report, locations) = (&run.report, Locations::of(run)?);
    // A log with no results reads as a clean bill, so each doubt is one.
    let severity =
        if report.verdict == Verdict::Inconclusive { Severity::Suspicious } else { Severity::Note };
    let why = "Part of what the code does was not seen, so a lack of findings says little.";
    let doubts: Vec<Finding> =
        report.doubts.iter().map(|doubt| Finding::new("run.unseen", severity, doubt.clone(), why)).collect();

    let (mut rules, mut results) = (Vec::<&Finding>::new(), Vec::new());
    for finding in report.findings.iter().chain(&doubts) {
        let index = rules.iter().position(|first| first.rule == finding.rule).unwrap_or(rules.len());
        if index == rules.len() {
            rules.push(finding);
        }
        let mut result = result(finding, index, locations.of_finding(finding));
        if let Some(source) = finding.source.as_ref().filter(|_| locations.given_source(finding).is_none()) {
            result["message"] = message(&format!("{} Its line is {}.", finding.summary, source.describe()));
            result["relatedLocations"] = json!([related_location(source, &report.info.home)]);
        }
        results.push(result);
    }
    let rules: Vec<Value> = rules.into_iter().map(rule).collect();
    let notices = report.notices.iter();
    let notices: Vec<Value> =
        notices.map(|notice| json!({"level": "warning", "message": message(&notice.message)})).collect();
    Ok(json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "Belljar", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{
                "executionSuccessful": report.outcome != Outcome::Interrupted,
                "toolExecutionNotifications": notices,
            }],
            "results": results,
            "properties": {
                "id": report.info.id,
                "verdict": report.verdict,
                "headline": line(&report.headline),
                "summary": line(&report.summary),
                "command": line(&command(&report.info.command)),
                "profile": line(&report.info.profile.name),
                "source": report.info.source,
                "obstacle": report.obstacle,
                "overview": report.overview,
                "installation": report.installation,
                "passes": report.passes,
                "indicators": report.indicators,
            },
        }],
    }))
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Dangerous => "error",
        Severity::Suspicious => "warning",
        Severity::Note => "note",
    }
}

/// GitHub reads these scores as critical, medium and low.
fn security_severity(severity: Severity) -> &'static str {
    match severity {
        Severity::Dangerous => "9.5",
        Severity::Suspicious => "6.0",
        Severity::Note => "2.0",
    }
}

/// A rule's id in words, such as "Credential theft: read then send". It is the same in every log.
fn title(rule: &str) -> String {
    let (family, name) = rule.split_once('.').unwrap_or(("", rule));
    let family = match family {
        "theft" => "credential theft",
        "reach" => "network use",
        "probe" => "probing the system",
        "entry" => "code that runs by itself",
        "concealed" => "concealment",
        other => other,
    };
    let mut title = format!("{family}: {name}").replace('-', " ");
    title.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    title
}

/// A message with brackets and braces escaped. Brackets would make a link (section 3.11.6), and braces a placeholder
/// (3.11.5).
fn message(text: &str) -> Value {
    let text = line(text).replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn rule(worst: &Finding) -> Value {
    json!({
        "id": worst.rule,
        "shortDescription": message(&title(&worst.rule)),
        "fullDescription": message(&worst.why),
        "help": message(&worst.why),
        "defaultConfiguration": {"level": level(worst.severity)},
        "properties": {"tags": ["security"], "security-severity": security_severity(worst.severity)},
    })
}

fn result(finding: &Finding, rule_index: usize, source: &SourceLine) -> Value {
    // GitHub makes one alert of results that have the same rule, file and fingerprint, and several can share a line.
    let fingerprint = belljar_safe_fs::hash_file(finding.summary.as_bytes()).unwrap_or_default();
    let chain: Vec<Value> = finding
        .chain
        .iter()
        .map(|link| json!({"kind": word(link.kind), "label": line(&link.label)}))
        .collect();
    let mut result = json!({
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": level(finding.severity),
        "message": message(&finding.summary),
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": uri(&source.file), "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": source.line.max(1)},
        }}],
        "partialFingerprints": {"primaryLocationLineHash": format!("{fingerprint:.16}:1")},
        "properties": {"chain": chain, "events": finding.events},
    });
    if let Some(phrase) = &finding.set_off_by {
        result["properties"]["set_off_by"] = line(phrase).into();
    }
    if let Some(fingerprint) = &finding.fingerprint {
        result["partialFingerprints"]["belljarFinding/v1"] = fingerprint.as_str().into();
    }
    if let Some(sentence) = finding.acceptance() {
        result["suppressions"] =
            json!([{"kind": "external", "status": "accepted", "justification": line(&sentence)}]);
    }
    if let Some(excerpt) = &finding.excerpt {
        result["properties"]["excerpt"] = lines(excerpt).into();
    }
    result
}

/// The true line of a finding, where that is in no file of the project as it was given.
fn related_location(source: &SourceLine, home: &str) -> Value {
    let file = source.file.strip_prefix("~/").map_or(source.file.clone(), |rest| format!("{home}/{rest}"));
    let base = if file.starts_with('/') { "%SANDBOXROOT%" } else { "%SRCROOT%" };
    json!({
        "id": 1,
        "message": message(&source.describe()),
        "physicalLocation": {
            "artifactLocation": {"uri": uri(&file), "uriBaseId": base},
            "region": {"startLine": source.line.max(1)},
        },
    })
}

/// A file's URI, which is always relative. A byte that the report spells `\xNN` is that byte again.
fn uri(file: &str) -> String {
    let encode = |text: &str| percent_encode(text.as_bytes(), RESERVED).to_string();
    let mut parts = file.trim_start_matches('/').split("\\x");
    let first = encode(parts.next().unwrap_or_default());
    parts.fold(first, |uri, part| match part.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()) {
        Some(byte @ 0x80..) => format!("{uri}%{byte:02X}{}", encode(&part[2..])),
        _ => format!("{uri}%5Cx{}", encode(part)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_never_read_as_a_scheme_a_host_or_a_query() {
        assert_eq!(uri(r"//a:b c/é?#%\xff\x.js"), "a%3Ab%20c/%C3%A9%3F%23%25%FF%5Cx.js");
    }

    #[test]
    fn a_message_holds_no_link_and_no_placeholder() {
        assert_eq!(message(r"\[a](1) {0}")["text"], r"\\\[a\](1) {{0}}");
    }
}
