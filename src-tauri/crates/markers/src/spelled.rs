//! Undoes the ways to spell bytes as text. The text lies among other text, so each decoder takes what it can and
//! is tried at every alignment, where a library's would reject the whole.

use std::ops::Range;

use crate::WINDOW;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    /// Only cut up, as by the dots of a host name or the line ends of a key.
    Joined,
    Percent,
    /// A number for each byte, as JSON has a buffer.
    Decimal,
    /// `skip` digits are passed over at the start of each run.
    Digits {
        bits: u32,
        skip: usize,
    },
}

/// Eight alignments are worth trying only on what fits in host names.
const LONGEST_BASE32: usize = 8 * 1024;

fn is_separator(byte: u8) -> bool {
    matches!(byte, 0 | b'\t' | b'\n' | b'\r' | b' ' | b'.' | b',' | b'"' | b'\\')
}

fn digit(bits: u32, byte: u8) -> Option<u8> {
    Some(match (bits, byte) {
        (4, _) => char::from(byte).to_digit(16)? as u8,
        (5 | 6, b'A'..=b'Z') => byte - b'A',
        (5, b'a'..=b'z') => byte - b'a',
        (5, b'2'..=b'7') => byte - b'2' + 26,
        (6, b'a'..=b'z') => byte - b'a' + 26,
        (6, b'0'..=b'9') => byte - b'0' + 52,
        (6, b'+' | b'-') => 62,
        (6, b'/' | b'_') => 63,
        _ => return None,
    })
}

/// Each byte with its position, less separators and the `\n` and `\r` of JSON.
fn joined(data: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let is_escape = |at: usize, byte: u8| matches!(byte, b'n' | b'r') && at > 0 && data[at - 1] == b'\\';
    data.iter().copied().enumerate().filter(move |(at, byte)| !is_separator(*byte) && !is_escape(*at, *byte))
}

fn escape_at(data: &[u8], at: usize) -> Option<u8> {
    let [b'%', high, low] = *data.get(at..at + 3)? else { return None };
    Some(digit(4, high)? << 4 | digit(4, low)?)
}

fn has_run(data: &[u8], bits: u32) -> bool {
    let mut length = 0;
    joined(data).any(|(_, byte)| {
        length = if digit(bits, byte).is_some() || byte == b'=' { length + 1 } else { 0 };
        length * bits as usize >= WINDOW * 8
    })
}

/// Each stretch of decimal digits that is a byte, with its place.
fn numbers(data: &[u8]) -> impl Iterator<Item = (u8, Range<usize>)> {
    let mut next = 0;
    data.split(|byte| !byte.is_ascii_digit()).filter_map(move |word| {
        let start = next;
        next += word.len() + 1;
        (1..=3).contains(&word.len()).then_some(())?;
        Some((str::from_utf8(word).ok()?.parse().ok()?, start..start + word.len()))
    })
}

fn has_numbers(data: &[u8]) -> bool {
    const WIDEST_GAP: usize = 12;
    let (mut count, mut end) = (0, 0);
    numbers(data).any(|(_, place)| {
        let is_next =
            place.start - end <= WIDEST_GAP && joined(&data[end..place.start]).all(|(_, byte)| byte == b'-');
        (count, end) = (if is_next { count + 1 } else { 1 }, place.end);
        count >= WINDOW
    })
}

impl Spelling {
    pub fn possible(data: &[u8]) -> Vec<Self> {
        let digits =
            |bits: u32, alignments: usize| (0..alignments).map(move |skip| Self::Digits { bits, skip });
        let mut possible = vec![Self::Joined];
        // Noise has a chance escape every few pages.
        let escapes = (0..data.len()).filter(|at| escape_at(data, *at).is_some()).count();
        if escapes > 0 && (data.is_ascii() || escapes > 3 + data.len() / 4096) {
            possible.push(Self::Percent);
        }
        possible.extend(has_numbers(data).then_some(Self::Decimal));
        if has_run(data, 6) {
            possible.extend(digits(4, if has_run(data, 4) { 2 } else { 0 }));
            possible.extend(digits(6, 4));
            possible.extend(digits(5, if data.len() <= LONGEST_BASE32 && has_run(data, 5) { 8 } else { 0 }));
        }
        possible
    }

    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Joined => None,
            Self::Percent => Some("percent-encoding"),
            Self::Decimal => Some("decimal"),
            Self::Digits { bits: 4, .. } => Some("hex"),
            Self::Digits { bits: 5, .. } => Some("base32"),
            Self::Digits { .. } => Some("base64"),
        }
    }

    /// With the longest stretch of it that no other text interrupted.
    pub fn decode(self, data: &[u8]) -> (Vec<u8>, Range<usize>) {
        let (mut decoded, mut longest, mut start, mut read) = (Vec::new(), 0..0, 0, 0);
        self.read(data, |byte, from| {
            if from.start > read && joined(&data[read..from.start]).next().is_some() {
                start = decoded.len();
            }
            read = from.end;
            decoded.push(byte);
            if decoded.len() - start > longest.len() {
                longest = start..decoded.len();
            }
        });
        (decoded, longest)
    }

    /// The stretch of `data` that a stretch of its decoding came from.
    pub fn source_of(self, data: &[u8], decoded: Range<usize>) -> Range<usize> {
        let (mut count, mut source) = (0, 0..0);
        self.read(data, |_, from| {
            if count == decoded.start {
                source = from;
            } else if decoded.contains(&count) {
                source.end = from.end;
            }
            count += 1;
        });
        source
    }

    /// Gives `put` each decoded byte, and where it came from.
    fn read(self, data: &[u8], mut put: impl FnMut(u8, Range<usize>)) {
        match self {
            Self::Joined => joined(data).for_each(|(at, byte)| put(byte, at..at + 1)),
            Self::Decimal => numbers(data).for_each(|(byte, from)| put(byte, from)),
            Self::Percent => {
                let mut at = 0;
                while at < data.len() {
                    let (byte, length) = escape_at(data, at).map_or((data[at], 1), |byte| (byte, 3));
                    put(byte, at..at + length);
                    at += length;
                }
            }
            Self::Digits { bits, skip } => {
                let (mut seen, mut value, mut filled, mut start) = (0, 0u32, 0, 0);
                for (at, byte) in joined(data) {
                    let Some(digit) = digit(bits, byte) else {
                        (seen, filled) = (0, 0);
                        continue;
                    };
                    seen += 1;
                    if seen <= skip {
                        continue;
                    }
                    start = if filled == 0 { at } else { start };
                    (value, filled) = (value << bits | u32::from(digit), filled + bits);
                    if filled >= 8 {
                        filled -= 8;
                        put((value >> filled) as u8, start..at + 1);
                        start = at;
                    }
                }
            }
        }
    }
}
