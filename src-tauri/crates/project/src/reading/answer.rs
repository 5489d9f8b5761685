//! Checks a reader's answer, which is as hostile as the files that it has parsed.

use std::collections::HashSet;

use belljar_preflight::shorten;
use belljar_syntax::{Facts, SourceFile};

const MAX_NAME_BYTES: usize = 200;
const MAX_URL_BYTES: usize = 500;

/// None for an answer that is malformed, or that names a file which was not sent.
pub fn parse(line: &[u8], files: &[&SourceFile]) -> Option<Facts> {
    let mut facts: Facts = serde_json::from_slice(line).ok()?;
    let sent: HashSet<&str> = files.iter().map(|file| file.path.as_str()).collect();
    let check = |file: &str, text: &mut String| {
        *text = shorten(text, MAX_NAME_BYTES);
        sent.contains(file).then_some(())
    };
    for place in &mut facts.places {
        check(&place.file, &mut place.what)?;
        place.function = place.function.as_deref().map(|name| shorten(name, MAX_NAME_BYTES));
        (place.line, place.end_line) = in_order(place.line, place.end_line);
        place.ran = false;
    }
    for flow in &mut facts.flows {
        for end in [&mut flow.from, &mut flow.to] {
            check(&end.file, &mut end.what)?;
            (end.line, end.end_line) = in_order(end.line, end.end_line);
        }
    }
    for skipped in &mut facts.skipped {
        check(&skipped.file, &mut skipped.reason)?;
    }
    let addresses = facts.flows.iter_mut().filter_map(|flow| flow.address.as_mut());
    addresses.chain(&mut facts.urls).for_each(|url| *url = shorten(url, MAX_URL_BYTES));
    Some(facts)
}

fn in_order(first: u32, last: u32) -> (u32, u32) {
    (first.max(1), last.max(first).max(1))
}

#[cfg(test)]
mod tests {
    use belljar_syntax::Language;
    use serde_json::json;

    use super::*;

    #[test]
    fn an_answer_is_bounded_and_can_speak_only_of_what_was_sent() {
        let sent = SourceFile { path: "a.js".to_owned(), language: Language::JavaScript, bytes: Vec::new() };
        let answer = |[place, from, to, skipped]: [&str; 4]| {
            let end = |file: &str| json!({"file": file, "line": 1, "end_line": 1, "what": ""});
            let facts = json!({
                "places": [{"capability": "network", "file": place, "line": 0, "end_line": 0,
                            "what": "é".repeat(9000), "in_flow": false, "ran": true}],
                "flows": [{"origin": "secret", "from": end(from), "sink": "request", "to": end(to), "address": null}],
                "urls": ["u".repeat(9000)],
                "imports": [],
                "skipped": [{"file": skipped, "reason": ""}],
            });
            parse(facts.to_string().as_bytes(), &[&sent])
        };
        let facts = answer(["a.js"; 4]).unwrap();
        let place = &facts.places[0];
        assert_eq!((place.line, place.end_line, place.ran), (1, 1, false));
        assert!(place.what.len() < 300 && facts.urls[0].len() < 600);
        for forged in 0..4 {
            assert_eq!(answer(std::array::from_fn(|at| if at == forged { "../b.js" } else { "a.js" })), None);
        }
        assert_eq!(parse(b"{\"places\": [", &[&sent]), None);
    }
}
