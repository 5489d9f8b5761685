//! Decodes files as people save them, and finds lines and snippets in them.

use belljar_model::text;
use encoding_rs::{Encoding, UTF_8};

/// Turns a file that has a byte order mark into UTF-8 without one. Any other file is searched as the bytes that it
/// is, since shells and git read it so, and the source view shows those bytes.
pub fn decode(bytes: Vec<u8>) -> Vec<u8> {
    if Encoding::for_bom(&bytes).is_none() || has_false_utf16_mark(&bytes) {
        return bytes;
    }
    UTF_8.decode(&bytes).0.into_owned().into_bytes()
}

/// Whether a file begins with one of UTF-16's byte order marks.
pub fn is_utf16(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8)
}

/// A shell skips a false mark and runs the plain text after it, which decoding would turn into noise.
fn has_false_utf16_mark(bytes: &[u8]) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    is_utf16(bytes) && bytes.split(|byte| !is_plain(byte)).any(|plain| plain.len() >= 16)
}

/// The number of the line that holds an offset.
pub fn number_at(text: &[u8], at: usize) -> u32 {
    memchr::memchr_iter(b'\n', &text[..at]).count() as u32 + 1
}

/// Up to `limit` bytes from `at` to the end of its line.
pub fn rest_of_line(text: &[u8], at: usize, limit: usize) -> &[u8] {
    let rest = &text[at..text.len().min(at + limit)];
    &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())]
}

/// The code at an offset, from the start of its line if that is near.
pub fn snippet(text: &[u8], at: usize) -> String {
    let from = at.saturating_sub(80);
    let start = match memchr::memrchr(b'\n', &text[from..at]) {
        Some(end) => from + end + 1,
        None if from == 0 => 0,
        None => at,
    };
    shorten(&text::from_bytes(rest_of_line(text, start, 1000).trim_ascii()), 240)
}

/// The code on a line, which is counted from 1. Of a long line, it is the part from `word` on, if that is there.
pub fn quote_line(text: &[u8], line: u32, word: &str) -> String {
    let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
    let mut starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', text).map(|end| end + 1));
    let start = starts.nth(line.saturating_sub(1) as usize).unwrap_or(text.len());
    let code = rest_of_line(text, start, text.len()).trim_ascii();
    let at = memchr::memmem::find(code, word.as_bytes()).filter(|_| code.len() > 240);
    snippet(code, at.unwrap_or(0))
}

pub fn shorten(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        text.to_owned()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(limit)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_quoted_without_its_mark_its_indent_or_what_comes_long_before_the_word() {
        let text = format!("\u{feff}first\r\n   second\r\n{}send(key)", "a();".repeat(100));
        let quoted = [1, 2, 3, 4].map(|line| quote_line(text.as_bytes(), line, "send"));
        assert_eq!(quoted, ["first", "second", "send(key)", ""]);
    }

    #[test]
    fn only_a_true_byte_order_mark_changes_the_bytes() {
        for marked in
            [&b"\xef\xbb\xbfcaf\xc3\xa9"[..], b"\xff\xfec\0a\0f\0\xe9\0", b"\xfe\xff\0c\0a\0f\0\xe9"]
        {
            assert_eq!(decode(marked.to_vec()), "café".as_bytes());
        }
        for unchanged in [&b"caf\xe9\r\n"[..], b"\xff\xfe\necho this is not UTF-16"] {
            assert_eq!(decode(unchanged.to_vec()), unchanged);
        }
    }
}
