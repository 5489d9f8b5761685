//! Works out texts that are built from pieces, or decoded.

use std::io::Read;

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use flate2::read::{DeflateDecoder, GzDecoder, ZlibDecoder};

use super::{
    Interpreter, spend,
    values::{Arguments, MAX_SHORT_TEXT, Shape, Slot, Taint, Text, Value},
};
use crate::{
    Origin,
    texts::UNKNOWN,
    tree::{Kind, Node},
};

/// Building a text of at most this size takes nothing from the allowance.
const FREE_BYTES: usize = 128;

const MAX_UNPACKED_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Base64,
    Hex,
    Percent,
    Rot13,
    Compressed,
    Encrypted,
    /// One that is known only by its name.
    Other,
}

impl Encoding {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "base64" | "base64url" | "base64_codec" => Some(Self::Base64),
            "hex" | "hex_codec" => Some(Self::Hex),
            "rot13" | "rot_13" | "rot-13" => Some(Self::Rot13),
            "zlib" | "zip" | "bz2" => Some(Self::Compressed),
            _ => None,
        }
    }

    /// The bytes that a text stands for. Bytes are one character each, in both.
    fn decode(self, text: &str) -> Option<String> {
        let mut bytes: Vec<u8> =
            text.chars().map(|character| u8::try_from(character).ok()).collect::<Option<_>>()?;
        let decoded = match self {
            Self::Base64 => {
                bytes.retain(|byte| !byte.is_ascii_whitespace() && *byte != b'=');
                let standard = |byte| {
                    if byte == b'-' {
                        b'+'
                    } else if byte == b'_' {
                        b'/'
                    } else {
                        byte
                    }
                };
                STANDARD_NO_PAD.decode(bytes.into_iter().map(standard).collect::<Vec<_>>()).ok()?
            }
            Self::Hex => hex::decode(bytes).ok()?,
            Self::Percent => percent_encoding::percent_decode(&bytes).collect(),
            Self::Rot13 => bytes.into_iter().map(rotate).collect(),
            Self::Compressed => unpack(ZlibDecoder::new(&bytes[..]))
                .or_else(|| unpack(GzDecoder::new(&bytes[..])))
                .or_else(|| unpack(DeflateDecoder::new(&bytes[..])))?,
            Self::Encrypted | Self::Other => return None,
        };
        Some(decoded.into_iter().map(char::from).collect())
    }
}

fn rotate(byte: u8) -> u8 {
    match byte.to_ascii_lowercase() {
        b'a'..=b'm' => byte + 13,
        b'n'..=b'z' => byte - 13,
        _ => byte,
    }
}

fn unpack(decoder: impl Read) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    decoder.take(MAX_UNPACKED_BYTES).read_to_end(&mut bytes).ok().map(|_| bytes)
}

impl<'a> Interpreter<'a> {
    pub(super) fn may_build(&mut self, bytes: usize) -> bool {
        bytes <= FREE_BYTES || spend(&mut self.state.fuel.building, bytes)
    }

    /// A value's text of any length, if the allowance covers going through it.
    pub(super) fn long_text<'v>(&mut self, value: &'v Value) -> Option<&'v str> {
        match &value.shape {
            Shape::Text(text) if self.may_build(text.len()) => Some(text),
            _ => None,
        }
    }

    fn hidden(&mut self, how: &str) -> Taint {
        self.taint(Slot::Hidden, self.source_here(Origin::Hidden, how))
    }

    pub(super) fn concat_nodes(&mut self, nodes: &'a [Node]) -> Value<'a> {
        let parts: Vec<_> = nodes.iter().map(|node| self.walk(node)).collect();
        if !parts.iter().any(|part| matches!(part.shape, Shape::Text(_))) {
            let lists: Option<Vec<_>> = parts.iter().map(|part| self.items(part)).collect();
            let taint = parts.iter().fold(Taint::default(), |taint, part| taint | self.taint_of(part));
            return match (lists, parts.iter().map(Value::number).sum::<Option<f64>>()) {
                (Some(lists), _) => self.new_list(lists.concat(), Taint::default()).with(taint),
                (_, Some(sum)) => Shape::Number(sum).into(),
                _ => taint.into(),
            };
        }
        let value = self.concat(&parts, "");
        self.note_command(&parts, &value);
        if nodes.len() > 1 && nodes.iter().all(|node| matches!(node.kind, Kind::Text(_))) {
            return as_pieces(value);
        }
        value
    }

    pub(super) fn concat<'v>(
        &mut self,
        parts: impl IntoIterator<Item = &'v Value<'a>>,
        separator: &str,
    ) -> Value<'a>
    where
        'a: 'v,
    {
        let mut text = String::new();
        let mut taint = Taint::default();
        let mut is_constant = true;
        for (index, part) in parts.into_iter().enumerate() {
            taint |= self.read_whole(part);
            if index > 0 && text.len() < MAX_SHORT_TEXT * 16 {
                text += separator;
            }
            match &part.shape {
                // Only a text that is all constant is worth knowing at length.
                Shape::Text(piece)
                    if (is_constant || text.len() + piece.len() < MAX_SHORT_TEXT)
                        && self.may_build(piece.len()) =>
                {
                    is_constant &= !piece.contains(UNKNOWN);
                    text += piece;
                }
                Shape::Number(number) if number.abs() < 1e15 => text += &number.to_string(),
                _ if text.ends_with(UNKNOWN) => {}
                _ => {
                    is_constant = false;
                    text.push(UNKNOWN);
                }
            }
        }
        if text.len() > MAX_SHORT_TEXT && !is_constant || !self.may_build(text.len()) {
            text.truncate(text.floor_char_boundary(FREE_BYTES));
            text.push(UNKNOWN);
        }
        Value::built(&text, taint)
    }

    pub(super) fn join_list(&mut self, list: &Value<'a>, separator: &Value<'a>) -> Value<'a> {
        let taint = self.read_whole(list);
        match (self.items(list), separator.text().filter(|separator| separator.len() <= 16)) {
            (Some(items), Some("")) if items.len() > 1 => as_pieces(self.concat(&items, "")).with(taint),
            (Some(items), Some(separator)) => self.concat(&items, separator).with(taint),
            (None, Some("")) if matches!(list.shape, Shape::Text(_)) => list.clone(),
            _ => Value::some_text(taint),
        }
    }

    pub(super) fn join_path(&mut self, parts: &[Value<'a>]) -> Value<'a> {
        if let [only] = parts { only.clone() } else { self.concat(parts, "/") }
    }

    pub(super) fn binary(&mut self, operator: char, left: Value<'a>, right: Value<'a>) -> Value<'a> {
        let taint = left.taint | right.taint;
        match (operator, &left.shape, &right.shape) {
            (_, Shape::Number(left), Shape::Number(right)) => match operator {
                '-' => Shape::Number(left - right).into(),
                '^' => Shape::Number((*left as i64 ^ *right as i64) as f64).into(),
                _ => Value::default(),
            },
            ('/', Shape::Text(_), _) | ('/', _, Shape::Text(_)) => self.join_path(&[left, right]),
            ('%', Shape::Text(_), _) => {
                let values = self.items(&right).unwrap_or_else(|| vec![right]);
                self.fill(&left, &values.into(), '%', |rest| rest.find(|end: char| end.is_ascii_alphabetic()))
            }
            ('|', ..) => (self.read_whole(&left) | self.read_whole(&right)).into(),
            _ => taint.into(),
        }
    }

    pub(super) fn format(&mut self, template: &Value<'a>, arguments: &Arguments<'a>) -> Value<'a> {
        self.fill(template, arguments, '{', |rest| rest.find('}'))
    }

    /// Puts values in a template, whose fields go from `start` to the character that `end` finds.
    fn fill(
        &mut self,
        template: &Value<'a>,
        arguments: &Arguments<'a>,
        start: char,
        end: fn(&str) -> Option<usize>,
    ) -> Value<'a> {
        let taint = arguments.all().fold(template.taint, |taint, value| taint | self.read_whole(value));
        let Some(mut rest) = template.text() else { return Value::some_text(taint) };
        let mut parts = Vec::new();
        while let Some((before, after)) = rest.split_once(start).filter(|_| parts.len() < 64)
            && let Some(end) = end(after)
        {
            let field = &after[..end];
            let index = field.parse().ok().filter(|_| start == '{').unwrap_or(parts.len() / 2);
            let value = arguments.by_name(field).cloned().unwrap_or_else(|| arguments.at(index));
            parts.extend([Value::built(before, taint), value]);
            rest = &after[end + 1..];
        }
        parts.push(Value::built(rest, taint));
        self.concat(&parts, "")
    }

    pub(super) fn slice(
        &mut self,
        value: &Value<'a>,
        from: Option<f64>,
        to: Option<f64>,
        step: Option<f64>,
    ) -> Value<'a> {
        let taint = self.taint_of(value);
        let range = |length: usize| {
            let offset = |at: f64| (if at < 0.0 { at + length as f64 } else { at } as usize).min(length);
            from.map_or(0, offset)..to.map_or(length, offset)
        };
        let is_part = (from.is_some() || to.is_some()) && step.is_none();
        if is_part && let Some(items) = self.items(value) {
            // The list may have grown in ways that are not known, so the part may hold all that it does.
            return self.new_list(items.get(range(items.len())).unwrap_or_default().to_vec(), taint);
        }
        match (value.constant().filter(|text| text.is_ascii()), from, to, step) {
            (_, None, None, Some(-1.0)) => self.reverse(value),
            (Some(text), ..) if is_part && self.may_build(text.len()) => {
                Value::built(text.get(range(text.len())).unwrap_or_default(), taint)
            }
            _ => taint.into(),
        }
    }

    /// A constant text, or a list of its characters, that is written backwards is hidden.
    pub(super) fn reverse(&mut self, value: &Value<'a>) -> Value<'a> {
        if let Some(text) = self.long_text(value).filter(|text| !text.contains(UNKNOWN)) {
            return Value::built(
                &text.chars().rev().collect::<String>(),
                value.taint | self.hidden("reverse"),
            );
        }
        let Some(mut items) = self.items(value) else { return self.taint_of(value).into() };
        items.reverse();
        let is_text =
            items.len() > 2 && items.iter().all(|item| item.text().is_some_and(|text| text.len() == 1));
        let taint = if is_text { self.hidden("reverse") } else { Taint::default() };
        self.new_list(items, Taint::default()).with(taint | self.taint_of(value))
    }

    /// The text that some character codes spell, if they are all known.
    pub(super) fn characters(&mut self, codes: &[Value<'a>]) -> Option<Value<'a>> {
        let text: String =
            codes.iter().map(|code| char::from_u32(code.number()? as u32)).collect::<Option<_>>()?;
        // Honest code spells only the characters that are awkward to type.
        let is_hidden = text.contains(|character: char| character.is_ascii_lowercase());
        Some(Value::built(&text, if is_hidden { self.hidden("character codes") } else { Taint::default() }))
    }

    pub(super) fn decode(&mut self, value: &Value<'a>, encoding: Encoding, how: &str) -> Value<'a> {
        let mut taint = self.taint_of(value);
        let is_own = match &value.shape {
            Shape::Text(text) => text.len() > MAX_SHORT_TEXT || !text.is_empty() && !text.contains(UNKNOWN),
            _ => false,
        };
        let decoded = self.long_text(value).filter(|_| is_own).and_then(|text| encoding.decode(text));
        if encoding == Encoding::Percent && (!is_own || decoded.as_deref() == value.text()) {
            return value.clone();
        }
        if taint.has(Slot::Hidden) {
            // The first step of decoding says where the text is.
        } else if is_own || encoding == Encoding::Encrypted && !taint.has(Slot::Download) {
            taint |= self.hidden(how);
        } else if !taint.has(Slot::Download) && encoding != Encoding::Compressed {
            // Unpacking what it is given is how any loader reads an archive.
            taint |= self.taint(Slot::Decoded, self.source_here(Origin::Decoded, how));
        }
        match decoded {
            Some(text) if self.may_build(text.len()) => Value::built(&text, taint),
            Some(_) => {
                // Unpacking costs as much whether or not its result is kept.
                self.state.fuel.building = 0;
                self.skip("decodes more text than is read");
                taint.into()
            }
            None => taint.into(),
        }
    }
}

fn as_pieces(value: Value) -> Value {
    match value.shape {
        Shape::Text(Text::Built(text)) => {
            Value { shape: Shape::Text(Text::Pieces(text)), taint: value.taint }
        }
        _ => value,
    }
}
