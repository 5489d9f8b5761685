//! Turns a file's bytes into the text that its interpreter sees.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

/// A byte order mark gives the encoding, and without one it is UTF-8.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    with_line_feeds(UTF_8.decode(bytes).0)
}

pub fn python_text(bytes: &[u8]) -> Cow<'_, str> {
    let text = text(bytes);
    match declared_encoding(&text).and_then(known_encoding) {
        Some(encoding) if encoding != UTF_8 => with_line_feeds(encoding.decode(bytes).0),
        _ => text,
    }
}

/// A shell knows no UTF-16 and skips NUL bytes, and a lone CR is a part of a word to it. Reading either otherwise would
/// hide commands that run.
pub fn shell_text(bytes: &[u8]) -> Cow<'_, str> {
    let mark = Encoding::for_bom(bytes).map_or(0, |(_, length)| length);
    let text = String::from_utf8_lossy(&bytes[mark..]);
    if text.contains(['\0', '\r']) { text.replace('\0', "").replace("\r\n", "\n").into() } else { text }
}

pub fn with_line_feeds(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}

/// In an encoding such as UTF-7, what looks like a comment can be code.
pub fn unknown_python_encoding(text: &str) -> Option<&str> {
    declared_encoding(text).filter(|name| known_encoding(name).is_none())
}

/// The name in a comment such as `# coding: latin-1`, which Python heeds on the first two lines.
fn declared_encoding(text: &str) -> Option<&str> {
    let lines = text.split('\n').take(2).map(str::trim_start);
    lines.take_while(|line| line.is_empty() || line.starts_with('#')).find_map(|line| {
        line.match_indices("coding").find_map(|(at, word)| {
            let rest = line[at + word.len()..].strip_prefix([':', '='])?.trim_start_matches([' ', '\t']);
            let mut words = rest.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
            words.next().filter(|name| !name.is_empty())
        })
    })
}

fn known_encoding(name: &str) -> Option<&'static Encoding> {
    let name = name.to_ascii_lowercase().replace('_', "-");
    // Python ignores what follows these, as in `utf-8-unix`.
    let stem = ["utf-8-", "latin-1-", "iso-8859-1-"].into_iter().find(|stem| name.starts_with(stem));
    let name = stem.unwrap_or(&name).trim_end_matches('-');
    // Python knows these by the numbers of their Windows code pages too.
    let name = match name {
        "cp932" => "shift-jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        other => other,
    };
    let mut labels = [name.to_owned(), name.replace('-', "")].into_iter();
    labels.find_map(|label| Encoding::for_label(label.as_bytes())).filter(|found| found.is_ascii_compatible())
}
