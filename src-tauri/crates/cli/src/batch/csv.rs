//! A batch's results as CSV (RFC 4180). Names and output are a project's to choose, so none may become a formula.

use std::io::{self, Write};

use belljar_model::{BatchResult, Outcome, Severity, text::inert};
use serde::Serialize;

use super::table::details;

const HEADING: &str = "path,id,verdict,exercise,outcome,limit,exit_code,signal,\
                       wall_ms,cpu_ms,peak_memory_bytes,dangerous,suspicious,detail,reached_bound";

pub fn write(out: &mut dyn Write, results: &[BatchResult]) -> io::Result<()> {
    write!(out, "{HEADING}\r\n")?;
    results.iter().try_for_each(|result| write!(out, "{}\r\n", row(result).join(",")))
}

fn row(result: &BatchResult) -> [String; 15] {
    let number = |value: Option<u64>| value.map(|value| value.to_string()).unwrap_or_default();
    let findings = |severity: Severity| {
        number(
            result
                .id
                .as_ref()
                .map(|_| result.findings.iter().filter(|it| it.severity == severity).count() as u64),
        )
    };
    let outcome =
        |field: &str| plain(result.outcome.map(|outcome: Outcome| serde_json::json!(outcome)[field].take()));
    [
        text(&result.path),
        text(result.id.as_deref().unwrap_or_default()),
        plain(result.verdict),
        plain(result.exercise.as_ref().map(|exercise| exercise.result)),
        outcome("kind"),
        outcome("limit"),
        outcome("code"),
        outcome("signal"),
        number(result.usage.map(|usage| usage.wall_ms)),
        number(result.usage.map(|usage| usage.cpu_ms)),
        number(result.usage.map(|usage| usage.peak_memory_bytes)),
        findings(Severity::Dangerous),
        findings(Severity::Suspicious),
        text(&details(result).join(" ")),
        plain(result.outcome.map(|_| result.reached_bound)),
    ]
}

/// One of Belljar's own words or numbers, as JSON has it.
fn plain(value: impl Serialize) -> String {
    match serde_json::json!(value) {
        serde_json::Value::Null => String::new(),
        serde_json::Value::String(word) => word,
        number => number.to_string(),
    }
}

/// Whether a spreadsheet would make a date or a truth value of these words, though they start with a letter.
fn is_value(words: &str) -> bool {
    const MONTHS: &str =
        "january february march april may june july august september october november december";
    let words = words.trim_end().to_lowercase();
    let (name, rest) = words.split_at(words.find(|c: char| !c.is_alphabetic()).unwrap_or(words.len()));
    let is_month = name.len() >= 3 && MONTHS.split(' ').any(|month| month.starts_with(name));
    let mut numbers = rest.split([' ', '-', '/', '.', ',']).filter(|part| !part.is_empty()).peekable();
    let has_date =
        numbers.peek().is_some() && numbers.all(|part| part.len() <= 4 && part.parse::<u16>().is_ok());
    (is_month && has_date) || words == "true" || words == "false"
}

/// An apostrophe goes before whatever could be read as a formula, a number, a date or a truth value.
fn text(words: &str) -> String {
    let words = inert(words);
    let is_plain = (words.chars().next().is_none_or(char::is_alphabetic) && !is_value(&words))
        || ["/", "./", "../"].iter().any(|start| words.starts_with(start));
    // Where the comma is the decimal mark, a spreadsheet splits at semicolons, even between these quotes.
    let mut parts = words.split(';');
    let first = parts.next().unwrap_or_default().to_owned();
    let words = parts.fold(first, |words, part| {
        let is_formula =
            part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        format!("{words};{}{part}", if is_formula { "'" } else { "" })
    });
    format!("\"{}{}\"", if is_plain { "" } else { "'" }, words.replace('"', "\"\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cell_is_a_formula_a_number_or_a_date() {
        for words in ["=1+1", "+1", "-1", "@A1", " =1", "＝1", "007", "12e3456789", "1-2", ".5", "(5)", "'a"]
        {
            assert_eq!(text(words), format!("\"'{words}\""));
        }
        for words in ["mar-5", "Sept2", "May 1, 2024", "TRUE"] {
            assert_eq!(text(words), format!("\"'{words}\""));
        }
        assert_eq!(text("\t=1\r\n=2"), r#""'\t=1\r\n=2""#);
        assert_eq!(text("a;=1;\"=2; b"), r#""a;'=1;'""=2; b""#);
    }

    #[test]
    fn ordinary_text_is_only_quoted() {
        assert_eq!(["dec1234567", "may", "march/a.py"].map(is_value), [false; 3]);
        assert_eq!(["", "./a", "/b", "é, \"c\""].map(text), ["\"\"", "\"./a\"", "\"/b\"", r#""é, ""c""""#]);
    }
}
