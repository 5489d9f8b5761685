//! Undoes the ways to spell bytes as text. The text lies among other text, so each decoder takes what it can and
//! is tried at every alignment, where a library's would reject the whole.

use std::ops::Range;

use crate::{
    WINDOW,
    index::Found,
    layer::{Context, Layer, Lineage, Window},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Spelling {
    /// Only cut up, as by the dots of a host name or the line ends of a key.
    Joined,
    Percent,
    /// Percent-encoding with `+` for a space.
    Form,
    /// A number for each byte, as JSON has a buffer.
    Decimal,
    /// Each digit stands for this many bits.
    Digits(u32),
}

const SPELLINGS: [Spelling; 7] = {
    use Spelling::*;
    [Joined, Percent, Form, Decimal, Digits(4), Digits(6), Digits(5)]
};

/// What a byte is to a spelling, unless it is a digit, whose class is its value.
const GAP: u8 = 64;
const PADDING: u8 = 65;
const OTHER: u8 = 66;

const fn is_separator(byte: u8) -> bool {
    matches!(byte, 0 | b'\t' | b'\n' | b'\r' | b' ' | b'.' | b',' | b'"' | b'\\')
}

pub const fn is_text(byte: u8) -> bool {
    matches!(byte, 0 | b'\t' | b'\n' | b'\r' | b' '..=b'~')
}

impl Spelling {
    const fn class(self, byte: u8) -> u8 {
        match (self, byte) {
            _ if !is_text(byte) => OTHER,
            (Self::Percent | Self::Form, b' ' | b'\n' | b'"') => OTHER,
            (Self::Percent | Self::Form, b'%') => 0,
            (Self::Form, b'+') => 1,
            (Self::Percent | Self::Form, _) => GAP,
            _ if is_separator(byte) => GAP,
            (Self::Joined, _) => 0,
            (Self::Decimal, b'-') => GAP,
            (Self::Decimal | Self::Digits(4), b'0'..=b'9') => byte - b'0',
            (Self::Digits(4), b'a'..=b'f' | b'A'..=b'F') => (byte | 0x20) - b'a' + 10,
            (Self::Digits(5), b'a'..=b'z' | b'A'..=b'Z') => (byte | 0x20) - b'a',
            (Self::Digits(5), b'2'..=b'7') => byte - b'2' + 26,
            (Self::Digits(6), b'A'..=b'Z') => byte - b'A',
            (Self::Digits(6), b'a'..=b'z') => byte - b'a' + 26,
            (Self::Digits(6), b'0'..=b'9') => byte - b'0' + 52,
            (Self::Digits(6), b'+' | b'-') => 62,
            (Self::Digits(6), b'/' | b'_') => 63,
            (Self::Digits(_), b'=') => PADDING,
            _ => OTHER,
        }
    }

    /// Each byte in `range` with its position and class. The `\n` and `\r` of JSON are gaps.
    fn classify<'a>(
        self,
        window: &'a Window,
        range: Range<usize>,
    ) -> impl Iterator<Item = (usize, u8, u8)> + 'a {
        static CLASSES: [[u8; 256]; SPELLINGS.len()] = {
            let (mut classes, mut n) = ([[0; 256]; SPELLINGS.len()], 0);
            while n < SPELLINGS.len() * 256 {
                classes[n / 256][n % 256] = SPELLINGS[n / 256].class(n as u8);
                n += 1;
            }
            classes
        };
        let classes = &CLASSES[SPELLINGS.iter().take_while(|spelling| **spelling != self).count()];
        let mut previous = window.before(range.start, 1);
        range.clone().zip(window.from(range.start)).map(move |(at, &byte)| {
            let is_escape = std::mem::replace(&mut previous, byte) == b'\\' && matches!(byte, b'n' | b'r');
            (at, byte, if is_escape { GAP } else { classes[usize::from(byte)] })
        })
    }

    /// Whether a run could hold a marker. A run of few kinds of digit, such as `3333…`, decodes to more of the same.
    fn is_worth_decoding(self, run: &Run) -> bool {
        let has = |digits: usize| run.digits >= digits && run.kinds.count_ones() >= 4;
        match self {
            Self::Joined => true,
            Self::Percent => run.kinds & 1 != 0,
            Self::Form => run.kinds == 3,
            Self::Decimal => has(WINDOW * 2),
            // Without one of the numerals, it is prose.
            Self::Digits(5) if run.kinds >> 26 == 0 => false,
            Self::Digits(bits) => has(WINDOW * 8 / bits as usize),
        }
    }

    /// At how many digits into a run the first whole byte can begin.
    fn alignments(self) -> usize {
        match self {
            Self::Digits(4) => 2,
            Self::Digits(5) => 8,
            Self::Digits(_) => 4,
            _ => 1,
        }
    }

    fn name(self) -> Option<&'static str> {
        match self {
            Self::Joined => None,
            Self::Percent | Self::Form => Some("percent-encoding"),
            Self::Decimal => Some("decimal"),
            Self::Digits(4) => Some("hex"),
            Self::Digits(5) => Some("base32"),
            Self::Digits(_) => Some("base64"),
        }
    }
}

/// The stretches of the new bytes that are text and could be part of a marker's spelling, each with the byte that
/// ends it. In binary data, most bytes are never looked at.
fn stretches_of_text(window: &Window) -> Vec<Range<usize>> {
    let bytes = window.from(window.new);
    let (mut stretches, mut start) = (Vec::new(), 0);
    while start < bytes.len() {
        let ahead = &bytes[start..bytes.len().min(start + WINDOW)];
        // The first stretch may be the end of a longer one.
        if let Some(last) = ahead.iter().rposition(|byte| !is_text(*byte)).filter(|_| start > 0) {
            start += last + 1;
            continue;
        }
        let length = bytes[start..].iter().position(|byte| !is_text(*byte));
        let end = length.map_or(bytes.len(), |length| start + length + 1);
        stretches.push(window.new + start..window.new + end);
        start = end;
    }
    stretches
}

/// A stretch of one spelling's digits and gaps.
#[derive(Default)]
struct Run {
    start: usize,
    digits: usize,
    /// A bit for each digit's value.
    kinds: u64,
    is_decoded: bool,
}

impl Run {
    /// Follows the runs through a stretch of text, and adds the parts that are to be decoded to `wanted`.
    fn follow(
        &mut self,
        spelling: Spelling,
        window: &Window,
        text: Range<usize>,
        wanted: &mut Vec<Range<usize>>,
    ) {
        if text.start > window.new {
            *self = Self { start: text.start, ..Self::default() };
        }
        let mut from = text.start;
        for (at, _, class) in spelling.classify(window, text.clone()) {
            if class == OTHER {
                wanted.extend(self.is_decoded.then_some(from..at + 1));
                *self = Self { start: at + 1, ..Self::default() };
            } else if class < GAP && !self.is_decoded {
                (self.digits, self.kinds) = (self.digits + 1, self.kinds | 1 << class);
                (self.is_decoded, from) = (spelling.is_worth_decoding(self), self.start.max(window.start));
            }
        }
        wanted.extend(self.is_decoded.then_some(from..text.end));
    }
}

/// Decodes one spelling at one alignment.
#[derive(Clone, Copy, Default)]
struct Decoder {
    /// How many digits are passed over at the start of each run.
    skip: usize,
    /// Takes `=` for the end of a field's name, whose junk must not run into the value. Otherwise it is padding
    /// between pieces that belong together.
    sets_values_apart: bool,
    digits: usize,
    value: u32,
    bits: u32,
    /// Where the byte that is being decoded began.
    start: usize,
}

impl Decoder {
    /// Gives `put` each decoded byte, and where it came from.
    fn read(
        &mut self,
        spelling: Spelling,
        window: &Window,
        wanted: &[Range<usize>],
        mut put: impl FnMut(u8, Range<usize>),
    ) {
        for range in wanted {
            let bytes = spelling.classify(window, range.clone());
            match spelling {
                Spelling::Joined => {
                    bytes.filter(|(.., class)| *class != GAP).for_each(|(at, byte, _)| put(byte, at..at + 1))
                }
                Spelling::Percent | Spelling::Form => bytes.for_each(|(at, byte, class)| {
                    self.read_escaped(at, if class == 1 { b' ' } else { byte }, &mut put)
                }),
                Spelling::Decimal => bytes.for_each(|(at, _, class)| self.read_decimal(at, class, &mut put)),
                Spelling::Digits(bits) => {
                    bytes.for_each(|(at, _, class)| self.read_digit(bits, at, class, &mut put))
                }
            }
        }
        if window.is_last && spelling == Spelling::Decimal {
            self.read_decimal(window.end, OTHER, &mut put);
        }
    }

    /// A `%` that begins no escape is dropped, so that what is decoded is always shorter than its source.
    fn read_escaped(&mut self, at: usize, byte: u8, put: &mut impl FnMut(u8, Range<usize>)) {
        let digit = char::from(byte).to_digit(16);
        match (std::mem::take(&mut self.digits), digit) {
            (1, Some(_)) => (self.digits, self.value) = (2, byte.into()),
            (2, Some(low)) => {
                let high = char::from(self.value as u8).to_digit(16).unwrap_or_default();
                put((high << 4 | low) as u8, at - 2..at + 1)
            }
            (held, _) => {
                if held == 2 {
                    put(self.value as u8, at - 1..at);
                }
                if byte == b'%' { self.digits = 1 } else { put(byte, at..at + 1) }
            }
        }
    }

    fn read_decimal(&mut self, at: usize, class: u8, put: &mut impl FnMut(u8, Range<usize>)) {
        if class < GAP {
            (self.digits, self.value) = (self.digits + 1, (self.value * 10 + u32::from(class)).min(1000));
            return;
        }
        if let (1..=3, Ok(byte)) = (self.digits, u8::try_from(self.value)) {
            put(byte, at - self.digits..at);
        }
        (self.digits, self.value) = (0, 0);
    }

    fn read_digit(&mut self, bits: u32, at: usize, class: u8, put: &mut impl FnMut(u8, Range<usize>)) {
        match class {
            GAP => {}
            PADDING | OTHER => {
                (self.digits, self.bits) = (0, 0);
                if self.sets_values_apart {
                    put(b'&', at..at + 1);
                }
            }
            _ if self.digits < self.skip => self.digits += 1,
            _ => {
                self.start = if self.bits == 0 { at } else { self.start };
                (self.value, self.bits) = (self.value << bits | u32::from(class), self.bits + bits);
                if self.bits >= 8 {
                    self.bits -= 8;
                    put((self.value >> self.bits) as u8, self.start..at + 1);
                    self.start = at;
                }
            }
        }
    }

    /// The stretch of the window that a stretch of what it is about to decode comes from.
    fn source_of(
        mut self,
        spelling: Spelling,
        window: &Window,
        wanted: &[Range<usize>],
        decoded: Range<usize>,
    ) -> Range<usize> {
        let (mut count, mut source) = (0, window.new..window.new);
        self.read(spelling, window, wanted, |_, from| {
            if count == decoded.start {
                source = from;
            } else if decoded.contains(&count) {
                source.end = from.end;
            }
            count += 1;
        });
        source
    }
}

/// A layer's decoders of text: for each spelling, the run that is under way and a decoder for each alignment.
#[derive(Default)]
pub struct Spelled([(Run, Vec<(Decoder, Layer)>); SPELLINGS.len()]);

impl Spelled {
    pub fn feed(&mut self, window: &Window, lineage: Lineage, context: &mut Context) -> Vec<Found> {
        let (stretches, mut found) = (stretches_of_text(window), Vec::new());
        for (spelling, (run, decoders)) in SPELLINGS.into_iter().zip(&mut self.0) {
            let mut wanted = Vec::new();
            stretches.iter().for_each(|text| run.follow(spelling, window, text.clone(), &mut wanted));
            if stretches.last().is_some_and(|text| text.end < window.end) {
                *run = Run { start: window.end, ..Run::default() };
            }
            // The outermost spelling is always undone, so that a bomb can't hide it by using up the budget.
            let work = wanted.iter().map(Range::len).sum::<usize>() * spelling.alignments() / 8;
            if lineage.depth > 0 && context.check(context.markers.budget.spend(work)).is_none() {
                continue;
            }
            // The other spellings pass over separators themselves.
            let lineage = Lineage { is_guess: true, is_leaf: spelling == Spelling::Joined, ..lineage };
            let has_fields = matches!(spelling, Spelling::Digits(_))
                && wanted.iter().any(|range| window.from(range.start)[..range.len()].contains(&b'='));
            while !wanted.is_empty()
                && decoders.len() < spelling.alignments() + usize::from(has_fields)
                && let Some(layer) = context.check(Layer::below(lineage, context))
            {
                let (skip, sets_values_apart) =
                    (decoders.len() % spelling.alignments(), decoders.len() == spelling.alignments());
                decoders.push((Decoder { skip, sets_values_apart, ..Decoder::default() }, layer));
            }
            for (decoder, layer) in decoders {
                let (earlier, before, mut decoded) = (*decoder, layer.length(), Vec::new());
                decoder.read(spelling, window, &wanted, |byte, _| decoded.push(byte));
                for inner in layer.feed(&decoded, window.is_last, context) {
                    let span = inner.span.start.saturating_sub(before)..inner.span.end.saturating_sub(before);
                    found.push(
                        inner.within(spelling.name(), earlier.source_of(spelling, window, &wanted, span)),
                    );
                }
            }
        }
        found
    }
}
