//! Turning names that came from outside into text.

use std::{ffi::OsStr, fmt::Write, io};

/// A name as text. Bytes that are not UTF-8 become `\xNN`; all else is kept.
pub fn from_bytes(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    text
}

/// As [`from_bytes`], for a path or an argument.
pub fn from_os(name: impl AsRef<OsStr>) -> String {
    from_bytes(name.as_ref().as_encoded_bytes())
}

/// Spells out characters that would steer a terminal, or hide or reorder the text around them.
pub fn inert(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let invisible = matches!(c, '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}')
            || matches!(c, '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e01ef}')
            || matches!(c, '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{3164}' | '\u{ffa0}');
        if c.is_control() || invisible {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// An I/O error as the end of a sentence: "no such file or directory".
pub fn cause(error: &io::Error) -> String {
    let full = error.to_string();
    match full.split_once(" (os error") {
        Some((words, _)) => words.to_lowercase(),
        None => full,
    }
}

/// "1 file", "2 files".
pub fn count(number: u64, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_that_are_not_utf8_are_spelled_out() {
        assert_eq!(from_bytes(b"caf\xe9/\xc3\xa9"), "caf\\xe9/é");
    }

    #[test]
    fn escapes_newlines_and_direction_marks_are_spelled_out() {
        assert_eq!(inert("a\x1b[2J\n\u{202e}é"), "a\\u{1b}[2J\\n\\u{202e}é");
    }

    #[test]
    fn an_os_error_reads_as_the_end_of_a_sentence() {
        assert_eq!(cause(&io::Error::from_raw_os_error(2)), "no such file or directory");
    }
}
