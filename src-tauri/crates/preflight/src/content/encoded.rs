//! Finds URLs that are encoded so that a search misses them, obfuscated names, and source encodings that hide code.

use std::sync::LazyLock;

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use memchr::memmem;
use regex::bytes::Regex;

use super::hit_at;
use crate::{
    hit::ScanHit,
    lines,
    rules::{PATTERNS, is_comment_or_message, regex},
};

type DecodeFn = fn(&[u8]) -> Vec<u8>;

/// How `http` begins in each encoding.
const ENCODINGS: [(&str, &str, DecodeFn); 6] = [
    ("aHR0c", "base64", from_base64),
    ("68747470", "hex", |text| from_hex(text, b"", 2)),
    ("\\x68\\x74\\x74\\x70", "escapes", |text| from_hex(text, b"\\x", 2)),
    ("\\u0068\\u0074\\u0074", "escapes", |text| from_hex(text, b"\\u", 4)),
    ("%68%74%74%70", "percent signs", |text| from_hex(text, b"%", 2)),
    ("CharCode(104,", "character codes", from_codes),
];

pub fn address(text: &[u8]) -> Option<ScanHit> {
    ENCODINGS.iter().find_map(|(start, name, decode)| {
        memmem::find_iter(text, start).find_map(|at| {
            // Inside a longer blob it is part of a certificate, a picture or a source map.
            let before = &text[at.saturating_sub(4)..at];
            let begins =
                before.last().is_none_or(|byte| b"\"'`= (".contains(byte)) || start.starts_with("Char");
            if !begins || is_comment_or_message(text, at, false) {
                return None;
            }
            let url = String::from_utf8(decode(lines::rest_of_line(text, at, 1200))).ok()?;
            let url = url.trim_end();
            let host = url.strip_prefix("http://").or(url.strip_prefix("https://"))?;
            let is_address = host.contains('.') && url.bytes().all(|byte| byte.is_ascii_graphic());
            let what = format!("{}, written in {name}", lines::shorten(url, 120));
            (is_address && !PATTERNS.idle_address.is_match(url))
                .then(|| hit_at("concealed.encoded-url", text, at, what))
        })
    })
}

pub fn from_base64(text: &[u8]) -> Vec<u8> {
    let standard = |byte: &u8| match byte {
        b'-' => Some(b'+'),
        b'_' => Some(b'/'),
        _ => (byte.is_ascii_alphanumeric() || b"+/".contains(byte)).then_some(*byte),
    };
    let token: Vec<u8> = text.iter().map_while(standard).collect();
    let whole = token.len() / 4 * 4;
    STANDARD_NO_PAD.decode(&token).or_else(|_| STANDARD_NO_PAD.decode(&token[..whole])).unwrap_or_default()
}

pub fn from_hex(text: &[u8], prefix: &[u8], digits: usize) -> Vec<u8> {
    let byte = |piece: &[u8]| u8::from_str_radix(str::from_utf8(piece.strip_prefix(prefix)?).ok()?, 16).ok();
    text.chunks_exact(prefix.len() + digits).map_while(byte).collect()
}

fn from_codes(text: &[u8]) -> Vec<u8> {
    String::from_utf8_lossy(text)
        .split(['(', ',', ')'])
        .skip(1)
        .map_while(|code| code.trim().parse().ok())
        .collect()
}

/// Python decodes a file as its first two lines say. In some encodings, code is not written as itself.
pub fn check_declared_encoding(code: &[u8]) -> Result<(), String> {
    static DECLARED: LazyLock<Regex> =
        LazyLock::new(|| regex(r"\A(?:[^\n]*\n)??[ \t\f]*#[^\n]*?coding[:=][ \t]*([-\w.]+)"));
    static CONCEALING: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"(?i)^(u(tf)?(7|16|32)|unicode|raw|(cp|ibm|csibm)?(0?37|39|273|424|500|875|1026|1140)$|(cs)?ebcdic|punycode|idna|hz|(cs)?iso2022)",
        )
    });
    let mut first_lines = code.splitn(3, |byte| *byte == b'\n').take(2);
    if !first_lines.any(|line| memmem::find(line, b"coding").is_some()) {
        return Ok(());
    }
    // Python takes a name with any punctuation in it.
    let bare = |name: &[u8]| name.iter().copied().filter(u8::is_ascii_alphanumeric).collect::<Vec<_>>();
    match DECLARED.captures(code).filter(|found| CONCEALING.is_match(&bare(&found[1]))) {
        Some(found) => {
            Err(format!("it declares the encoding {}, which can hide code", found[1].escape_ascii()))
        }
        None => Ok(()),
    }
}

/// Obfuscators for JavaScript name everything `_0x` and some hex digits.
pub fn obfuscation(text: &[u8]) -> Option<ScanHit> {
    const MIN_NAMES: usize = 30;
    let is_name = |at: &usize| {
        let digits = text[at + 3..].iter().take(8).take_while(|byte| byte.is_ascii_hexdigit()).count();
        let is_used = text.get(at + 3 + digits).is_some_and(|byte| b"([".contains(byte));
        (4..=6).contains(&digits) && is_used
    };
    let mut names = memmem::find_iter(text, "_0x").filter(is_name);
    let first = names.next()?;
    names.nth(MIN_NAMES).map(|_| hit_at("concealed.obfuscated", text, first, ""))
}
