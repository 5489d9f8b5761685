//! Finds code that is pushed off screen, to the right or far below.

use super::hit_at;
use crate::{hit::ScanHit, lines};

/// A gap of this many columns is wider than an editor's window, and than code is ever aligned.
const MIN_WIDTH: usize = 150;
const MIN_EMPTY_LINES: usize = 150;
/// Any gap that wide holds a byte at a multiple of this, so most bytes need no look.
const STRIDE: usize = 16;

#[derive(Default)]
struct BlankRun {
    bytes: usize,
    count: usize,
    width: usize,
}

/// The length of the blank character that a text starts with.
fn blank(text: &[u8]) -> Option<usize> {
    match text {
        [b' ' | b'\t' | 0x0b | 0x0c, ..] => Some(1),
        [0xc2, 0xa0, ..] => Some(2),
        [0xe2, 0x80, 0x80..=0x8a | 0xaf, ..] | [0xe2, 0x81, 0x9f, ..] | [0xe3, 0x80, 0x80, ..] => Some(3),
        _ => None,
    }
}

/// The blanks that a text starts with.
fn blanks(text: &[u8]) -> BlankRun {
    let mut gap = BlankRun::default();
    while let Some(length) = blank(&text[gap.bytes..]) {
        gap.width += if text[gap.bytes] == b'\t' { 4 } else { 1 };
        gap.bytes += length;
        gap.count += 1;
    }
    gap
}

/// The first gap that hides code.
pub fn off_screen(text: &[u8]) -> Option<ScanHit> {
    let mut at = 0;
    while at < text.len() {
        let byte = text[at];
        if byte > b' ' && byte < 0x80 {
            at += STRIDE;
            continue;
        }
        let mut start = (at.saturating_sub(2)..=at).rfind(|start| text[*start] & 0xc0 != 0x80).unwrap_or(at);
        while let Some(length) =
            (1..=start.min(3)).find(|length| blank(&text[start - length..]) == Some(*length))
        {
            start -= length;
        }
        let gap = blanks(&text[start..]);
        let mut end = start + gap.bytes;
        if gap.width >= MIN_WIDTH && is_code(text, end) && !is_aligned(text, start, end) {
            return Some(hit_at("concealed.off-screen", text, end, format!("{} blanks", gap.count)));
        }
        if matches!(text.get(end), Some(b'\n' | b'\r')) {
            let below = text.len() - text[end..].trim_ascii_start().len();
            let count = if below - end < MIN_EMPTY_LINES {
                0
            } else {
                lines::number_at(&text[end..], below - end) as usize
            };
            if count > MIN_EMPTY_LINES && is_code(text, below) {
                let what = format!("{} empty lines", count - 2);
                return Some(hit_at("concealed.off-screen", text, below, what));
            }
            // The last line's own indent is still to be looked at.
            end += memchr::memrchr2(b'\n', b'\r', &text[end..below]).unwrap_or(0) + 1;
            if below - end >= STRIDE {
                at = end.max(at + 1);
                continue;
            }
        }
        at = end.max(at) + STRIDE;
    }
    None
}

/// Whether the text at an offset is code, and not a comment, a table's edge or the end of a string.
fn is_code(text: &[u8], at: usize) -> bool {
    let mut rest = &text[at..];
    // Code can follow a comment of any length.
    while let Some(comment) = rest.strip_prefix(b"/*") {
        let mut stops = memchr::memchr2_iter(b'/', b'\n', comment);
        let end = stops.find(|at| comment[*at] == b'\n' || comment[..*at].ends_with(b"*"));
        let Some(end) = end.filter(|end| comment[*end] == b'/') else { return false };
        rest = &comment[end + 1..];
    }
    let rest = lines::rest_of_line(rest, 0, 400).trim_ascii();
    let is_comment = rest.starts_with(b"//") || rest.starts_with(b"# ");
    let is_table = rest.starts_with(b"|") && rest.ends_with(b"|");
    let letters = rest.iter().filter(|byte| byte.is_ascii_alphabetic()).count();
    letters >= 4 && rest.iter().any(|byte| b"(=|;:/`$&.".contains(byte)) && !(is_comment || is_table)
}

/// Whether a gap only aligns code with something on the line above, as deep nesting and aligned arguments do. A reader
/// then sees that code is there.
fn is_aligned(text: &[u8], start: usize, end: usize) -> bool {
    let from = start.saturating_sub(4000);
    let Some(line_end) = memchr::memrchr(b'\n', &text[from..start]) else { return false };
    let above = text[from..from + line_end].trim_ascii_end();
    let above = &above[memchr::memrchr(b'\n', above).map_or(0, |end| end + 1)..];
    let column = end - (from + line_end + 1);
    let indent = blanks(above).bytes;
    let is_indent = start == from + line_end + 1;
    let opens_there =
        || above.get(column - 2..column).is_some_and(|pair| pair.iter().any(|byte| b"([{,=".contains(byte)));
    is_indent && (indent + 60 >= column && indent >= column / 2 || opens_there())
}
