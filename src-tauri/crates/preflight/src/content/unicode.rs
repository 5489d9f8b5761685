//! Finds characters that can't be seen, and those that reorder the rest.

use super::hit_at;
use crate::{hit::ScanHit, lines};

/// A run of this many invisible characters is longer than any emoji's joiners, selectors and tags.
const LONG_RUN: usize = 12;

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}'..='\u{200d}' | '\u{2060}'..='\u{2064}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}')
        || matches!(c, '\u{e0000}'..='\u{e01ef}')
        || is_filler(c)
}

/// Whether a character looks blank, yet is a letter to a compiler.
fn is_filler(c: char) -> bool {
    matches!(c, '\u{3164}' | '\u{ffa0}' | '\u{115f}' | '\u{1160}')
}

fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
        && c.is_alphabetic()
}

fn char_at(text: &[u8], at: usize) -> Option<char> {
    text.get(at..text.len().min(at + 4))?.utf8_chunks().next()?.valid().chars().next()
}

/// The first hit of each kind.
pub fn search(text: &[u8], is_code: bool) -> Vec<ScanHit> {
    let (mut run, mut bidi, mut name) = (None, None, None);
    let mut next = 0;
    if text.is_ascii() {
        return Vec::new();
    }
    for (at, _) in text.iter().enumerate().filter(|(_, byte)| matches!(byte, 0xe1..=0xe3 | 0xef | 0xf3)) {
        let Some(c) = char_at(text, at).filter(|_| at >= next) else { continue };
        if is_invisible(c) && run.is_none() {
            let hidden = || {
                let mut end = at;
                std::iter::from_fn(move || {
                    char_at(text, end).filter(|c| is_invisible(*c)).inspect(|c| end += c.len_utf8())
                })
            };
            next = at + hidden().map(char::len_utf8).sum::<usize>();
            let count = hidden().count();
            // A table of such characters lists them in order.
            if count >= LONG_RUN && !hidden().is_sorted_by(|a, b| a < b) {
                run = Some(long_run(text, at, count, hidden(), is_code));
            } else if is_code && name.is_none() {
                name = in_name(text, at, next, c);
            }
        } else if is_code && bidi.is_none() && reorders(text, at, c) {
            bidi = Some(hit_at("concealed.bidi", text, at, format!("U+{:04X}", c as u32)));
        }
    }
    [name, bidi, run].into_iter().flatten().collect()
}

fn long_run(
    text: &[u8],
    at: usize,
    count: usize,
    hidden: impl Iterator<Item = char>,
    is_code: bool,
) -> ScanHit {
    let untag =
        |c: char| u8::try_from((c as u32).checked_sub(0xe0000)?).ok().filter(|byte| (32..127).contains(byte));
    let tag_text: String = hidden.take(400).filter_map(untag).map(char::from).collect();
    let hit = hit_at("concealed.invisible", text, at, format!("a run of {count} invisible characters"));
    match (tag_text.len() >= LONG_RUN, is_code) {
        (true, false) => ScanHit::new("concealed.agent-instructions", hit.line, "invisible characters")
            .with_excerpt(&tag_text),
        (true, true) => hit.with_excerpt(&tag_text),
        // Text pasted from the web brings short runs along.
        (false, false) if count < 4 * LONG_RUN => hit.into_note(),
        (false, _) => hit,
    }
}

fn in_name(text: &[u8], at: usize, end: usize, c: char) -> Option<ScanHit> {
    let (before, after) = (*text.get(at.checked_sub(1)?)?, *text.get(end)?);
    let is_bare = |byte: u8| byte.is_ascii_alphanumeric() || b" \t\r\n,;=(){}[].".contains(&byte);
    let what = || format!("an invisible character in a name (U+{:04X})", c as u32);
    if is_filler(c)
        && is_bare(before)
        && is_bare(after)
        && !crate::rules::is_comment_or_message(text, at, false)
    {
        Some(hit_at("concealed.invisible", text, at, what()))
    } else if before.is_ascii_alphanumeric() && after.is_ascii_alphanumeric() {
        Some(hit_at("concealed.invisible", text, at, what()).into_note())
    } else {
        None
    }
}

/// Whether a directional character turns Latin text around, as opposed to wrapping right-to-left words or standing in a
/// table.
fn reorders(text: &[u8], at: usize, c: char) -> bool {
    if !matches!(c, '\u{202b}' | '\u{202d}' | '\u{202e}' | '\u{2067}') {
        return false;
    }
    let after = String::from_utf8_lossy(lines::rest_of_line(text, at + 3, 200));
    let before = at.checked_sub(1).map_or(b' ', |before| text[before]);
    let stands_alone = b"'\"`".contains(&before) && after.as_bytes().first() == Some(&before);
    let is_listed = after
        .starts_with(|next| (next > c && next <= '\u{2069}' && next != '\u{2066}') || next == ']')
        || (before == b'-' && at >= 2 && !text[at - 2].is_ascii());
    let first_letter = after.chars().find(|c| c.is_ascii_alphabetic() || is_right_to_left(*c));
    let is_closed = after.contains(if c == '\u{2067}' { '\u{2069}' } else { '\u{202c}' });
    let wraps_words = c != '\u{202e}' && (is_closed || after.chars().any(is_right_to_left));
    first_letter.is_some_and(|letter| letter.is_ascii()) && !(stands_alone || is_listed || wraps_words)
}
