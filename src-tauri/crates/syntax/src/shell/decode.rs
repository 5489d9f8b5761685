//! Undoes the escapes and encodings of constant text, and does the shell's own edits to it.

use std::io::Read;

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use flate2::read::GzDecoder;
use serde::Deserialize;

pub const MAX_DECODED_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Encoding {
    Base64,
    Hex,
    Reversed,
}

/// None if it is not so encoded, or is not text. Since values are text, what gzip packed is unpacked at once.
pub fn decode(encoding: Encoding, text: &str) -> Option<String> {
    let digits = || text.replace(|digit: char| digit.is_whitespace() || digit == '=', "");
    let bytes = match encoding {
        Encoding::Base64 => STANDARD_NO_PAD.decode(digits()).ok()?,
        Encoding::Hex => hex::decode(digits()).ok()?,
        Encoding::Reversed => {
            return Some(text.lines().flat_map(|line| line.chars().rev().chain(['\n'])).collect());
        }
    };
    let mut unpacked = String::new();
    match GzDecoder::new(&bytes[..]).take(MAX_DECODED_BYTES as u64).read_to_string(&mut unpacked) {
        Ok(1..) => Some(unpacked),
        _ => String::from_utf8(bytes).ok(),
    }
}

/// Undoes the escapes of `$'…'`, `printf` and `echo -e`.
pub fn unescape(text: &str) -> String {
    let mut plain = String::new();
    let mut rest = text;
    while let Some((before, escape)) = rest.split_once('\\') {
        plain += before;
        let (skipped, radix, most) = match escape.bytes().next() {
            Some(b'x') => (1, 16, 2),
            Some(b'u') => (1, 16, 4),
            Some(b'0') => (0, 8, 4),
            _ => (0, 8, 3),
        };
        let length = escape[skipped..].chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        let code = u32::from_str_radix(&escape[skipped..skipped + length], radix).ok();
        let (character, length) = match (code.and_then(char::from_u32), escape.bytes().next()) {
            (Some('\0'), _) => ('\n', skipped + length),
            (Some(character), _) => (character, skipped + length),
            (_, Some(b'n')) => ('\n', 1),
            (_, Some(b't')) => ('\t', 1),
            (_, Some(quoted @ (b'\\' | b'\'' | b'"'))) => (quoted.into(), 1),
            _ => ('\\', 0),
        };
        plain.push(character);
        rest = &escape[length..];
    }
    plain + rest
}

/// What `printf` prints, or its first `limit` bytes or so.
pub fn printf(format: &str, arguments: &[String], limit: usize) -> String {
    let format = unescape(format);
    let mut arguments = arguments.iter();
    let mut printed = String::new();
    loop {
        let left = arguments.len();
        let mut rest = format.as_str();
        while let Some((before, after)) = rest.split_once('%') {
            printed += before;
            let mut conversion = after.trim_start_matches(|flag| "0123456789-+ #.".contains(flag)).chars();
            match conversion.next() {
                Some('%') => printed.push('%'),
                Some('b') => printed.extend(arguments.next().map(|argument| unescape(argument))),
                _ => printed.extend(arguments.next().map(String::as_str)),
            }
            rest = conversion.as_str();
        }
        printed += rest;
        if arguments.len() == 0 || arguments.len() == left || printed.len() > limit {
            return printed;
        }
    }
}

/// The value of `${name<edit>}`, for the edits that take a slice, or that remove or replace plain text.
pub fn edit(value: &str, edit: &str) -> Option<String> {
    let (operator, operand) =
        edit.split_at(edit.bytes().take(2).take_while(|byte| b":#%/".contains(byte)).count());
    Some(match operator {
        "##" if operand == "*/" => value.rsplit('/').next()?.into(),
        _ if operand.contains(['*', '?', '[']) => return None,
        "#" | "##" => value.strip_prefix(operand).unwrap_or(value).into(),
        "%" | "%%" => value.strip_suffix(operand).unwrap_or(value).into(),
        "%/" if operand.is_empty() => value.trim_end_matches('/').into(),
        "/" | "//" => {
            let (old, new) = operand.split_once('/').unwrap_or((operand, ""));
            let count = if operator == "/" { 1 } else { 64 };
            (!old.is_empty() && value.matches(old).count() <= 64).then(|| value.replacen(old, new, count))?
        }
        ":" => {
            let (start, length) = operand.split_once(':').map_or((operand, None), |(a, b)| (a, Some(b)));
            let length = length.map_or(Ok(usize::MAX), str::parse).ok()?;
            value.chars().skip(start.parse().ok()?).take(length).collect()
        }
        _ => return None,
    })
}
