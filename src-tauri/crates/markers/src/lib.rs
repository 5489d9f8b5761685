//! Finds decoys' markers in outgoing data: plain, encoded, compressed, or cut into pieces.

mod packed;
mod pieces;
#[cfg(test)]
mod properties;
mod spelled;
#[cfg(test)]
mod tests;
mod trail;

use std::{
    ops::Range,
    sync::{Mutex, OnceLock, PoisonError, atomic::AtomicUsize},
};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use belljar_model::{MarkerHit, MarkerPlace, text};
pub use trail::Trail;

use self::{pieces::Pieces, spelled::Spelling};

/// Any this many characters of a marker in a row give it away. Chance never does: even in hexadecimal they are
/// 48 bits.
const WINDOW: usize = 12;
const DEEPEST: usize = 6;
/// How much one search may decode, besides a multiple of its input. It ends a compression bomb.
const SPARE_BYTES: usize = 32 << 20;
/// How much of the longest value is searched again, without the text around it.
const LONGEST_ALONE: usize = 64 * 1024;

#[derive(Debug, Clone)]
pub struct Marker {
    pub decoy: String,
    pub what: String,
    /// Random letters and digits.
    pub text: String,
}

/// One run's markers.
#[derive(Default)]
pub struct Markers {
    all: Vec<Marker>,
    /// Made when the first bytes are sent, which in most runs is never. With it, where each window is from.
    windows: OnceLock<(AhoCorasick, Vec<Window>)>,
    pieces: Mutex<Pieces>,
    /// By every [`Trail`] together.
    held: AtomicUsize,
}

struct Window {
    marker: usize,
    offset: usize,
    is_reversed: bool,
}

struct Found {
    hit: MarkerHit,
    /// Where it is in the data that was searched.
    span: Range<usize>,
}

impl Markers {
    pub fn new(all: Vec<Marker>) -> Self {
        Self { all, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// One hit for each decoy whose marker is in `data`.
    pub fn search(&self, data: &[u8], place: MarkerPlace) -> Vec<MarkerHit> {
        const LONGEST_SHOWN: usize = 8 * 1024;
        let found = self.dig(data, 0, &mut (SPARE_BYTES + data.len() * 16));
        let located = |Found { hit, span }: Found| {
            let span =
                data.get(span).filter(|span| span.len() <= LONGEST_SHOWN && place != MarkerPlace::Pieces);
            let as_sent = span.and_then(|span| str::from_utf8(span).ok()).map(str::to_owned);
            MarkerHit { place, as_sent, ..hit }
        };
        found.into_iter().map(located).collect()
    }

    /// Joins what is new in a message to what was new in the earlier ones for the same domain, and searches that.
    pub fn search_pieces(&self, host: &str, address: &str, body: &[u8]) -> Vec<MarkerHit> {
        if self.is_empty() {
            return Vec::new();
        }
        let mut pieces = self.pieces.lock().unwrap_or_else(PoisonError::into_inner);
        let series = pieces.add(host, address, body);
        let mut searches = series.loads().map(|load| self.search(load, MarkerPlace::Pieces));
        let hits = searches.find(|hits| !hits.is_empty()).unwrap_or_default();
        drop(searches);
        if !hits.is_empty() {
            // The next message is not to blame for these.
            series.clear();
        }
        hits
    }

    fn dig(&self, data: &[u8], depth: usize, room: &mut usize) -> Vec<Found> {
        if self.is_empty() || data.len() < WINDOW {
            return Vec::new();
        }
        let mut found = self.plain(data);
        let mut add =
            |inner: Vec<Found>, encoding: Option<&str>, outer: &dyn Fn(Range<usize>) -> Range<usize>| {
                for Found { mut hit, span } in inner {
                    if found.iter().all(|known| known.hit.decoy != hit.decoy) {
                        hit.encodings.splice(..0, encoding.map(str::to_owned));
                        found.push(Found { hit, span: outer(span) });
                    }
                }
            };
        if depth < DEEPEST {
            for (start, format) in packed::starts(data) {
                let unpacked = format.unpack(&data[start..], room);
                add(self.dig(&unpacked, depth + 1, room), Some(format.name()), &|_| start..data.len());
            }
        }
        for spelling in Spelling::possible(data) {
            // The outermost spelling is always undone, so that false signatures can't hide it by using up the room.
            if depth > 0 && *room < data.len() {
                break;
            }
            *room = room.saturating_sub(data.len());
            let (decoded, longest) = spelling.decode(data);
            // The other spellings pass over separators themselves.
            let is_last = spelling == Spelling::Joined || depth >= DEEPEST;
            let inner = if is_last { self.plain(&decoded) } else { self.dig(&decoded, depth + 1, room) };
            add(inner, spelling.name(), &|span| spelling.source_of(data, span));
            // A field's name decodes to junk, which would hide where deflate begins or join the first number.
            if !is_last && longest.start > 0 {
                let (at, alone) = (longest.start, &decoded[longest]);
                let inner = self.dig(&alone[..alone.len().min(LONGEST_ALONE)], depth + 1, room);
                add(inner, spelling.name(), &|span| spelling.source_of(data, at + span.start..at + span.end));
            }
        }
        found
    }

    /// In any case, since host names lose theirs.
    fn plain(&self, data: &[u8]) -> Vec<Found> {
        const CONTEXT: usize = 60;
        let (windows, owners) = self.windows.get_or_init(|| self.index());
        let mut found: Vec<Found> = Vec::new();
        for window in windows.find_iter(data) {
            let Window { marker, offset, is_reversed } = owners[window.pattern()];
            let Marker { decoy, what, text: marker } = &self.all[marker];
            if found.iter().any(|known| known.hit.decoy == *decoy) {
                continue;
            }
            let marker = facing(marker, is_reversed);
            let alike = marker[offset..].iter().zip(&data[window.start()..]);
            let span =
                window.start()..window.start() + alike.take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count();
            let around = span.start.saturating_sub(CONTEXT)..data.len().min(span.end + CONTEXT);
            let hit = MarkerHit {
                decoy: decoy.clone(),
                what: what.clone(),
                place: MarkerPlace::Body,
                encodings: is_reversed.then(|| "reversed".to_owned()).into_iter().collect(),
                marker: text::from_bytes(&data[span.clone()]),
                context: text::from_bytes(&data[around]),
                as_sent: None,
            };
            found.push(Found { hit, span });
        }
        found
    }

    fn index(&self) -> (AhoCorasick, Vec<Window>) {
        let (mut windows, mut owners) = (Vec::new(), Vec::new());
        for (marker, Marker { text, .. }) in self.all.iter().enumerate() {
            for is_reversed in [false, true] {
                for (offset, bytes) in facing(text, is_reversed).windows(WINDOW).enumerate() {
                    windows.push(bytes.to_vec());
                    owners.push(Window { marker, offset, is_reversed });
                }
            }
        }
        let mut builder = AhoCorasick::builder();
        builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::ContiguousNFA));
        (builder.build(windows).expect("a few thousand short patterns fit"), owners)
    }
}

fn facing(text: &str, is_reversed: bool) -> Vec<u8> {
    if is_reversed { text.bytes().rev().collect() } else { text.into() }
}
