//! One level of a search. A layer looks for plain markers in its stream, and feeds whatever it can decode of that
//! stream to further layers.

use std::{collections::HashSet, ops::Range};

use belljar_model::Doubt;

use crate::{Markers, WINDOW, budget::Reservation, index::Found, packed::Packed, spelled::Spelled};

/// The most that a layer is fed at once.
pub const PIECE: usize = 64 * 1024;
/// How much of its stream a layer keeps, for encoded data that is recognised some way after its start.
pub const HISTORY: usize = 4096;
const DEEPEST: usize = 24;

/// What all the layers of one search share.
pub struct Context<'a> {
    pub markers: &'a Markers,
    pub seen: &'a mut HashSet<String>,
    pub doubt: Option<Doubt>,
    pub guesses: &'a mut Guesses,
}

/// What became of archives that were reached through a guess. A wrong guess damages an archive that a right one
/// reads whole, so damage counts only if nothing was read whole by the end.
#[derive(Default)]
pub struct Guesses {
    pub damage: Option<Doubt>,
    pub has_whole: bool,
}

impl Context<'_> {
    /// Keeps the doubt, if that is what the result is.
    pub fn check<T>(&mut self, result: Result<T, Doubt>) -> Option<T> {
        result.map_err(|doubt| _ = self.doubt.get_or_insert(doubt)).ok()
    }
}

/// The part of a layer's stream that is at hand. All positions count from the start of the stream.
pub struct Window<'a> {
    bytes: &'a [u8],
    pub start: usize,
    /// Where the bytes begin that were not there the last time.
    pub new: usize,
    pub end: usize,
    /// The stream ends here.
    pub is_last: bool,
}

impl Window<'_> {
    pub fn from(&self, at: usize) -> &[u8] {
        &self.bytes[at - self.start..]
    }

    /// The byte that is `distance` before `at`, or 0 if that is not at hand.
    pub fn before(&self, at: usize, distance: usize) -> u8 {
        (at - self.start).checked_sub(distance).map_or(0, |index| self.bytes[index])
    }
}

/// How a layer's stream was got from the one that was sent.
#[derive(Clone, Copy, Default)]
pub struct Lineage {
    pub depth: usize,
    /// A decoder on the way was only being tried, so damage to this stream may be of Belljar's own making.
    pub is_guess: bool,
    /// Only plain markers are looked for.
    pub is_leaf: bool,
}

#[derive(Default)]
pub struct Layer {
    lineage: Lineage,
    history: Vec<u8>,
    length: usize,
    packed: Packed,
    spelled: Spelled,
    _memory: Option<Reservation>,
}

impl Layer {
    /// A layer for what a decoder makes of the stream that has this lineage, less one level.
    pub fn below(lineage: Lineage, context: &Context) -> Result<Self, Doubt> {
        let lineage = Lineage { depth: lineage.depth + 1, ..lineage };
        if lineage.depth > DEEPEST && !lineage.is_leaf {
            return Err(Doubt::new(format!("It is encoded or compressed more than {DEEPEST} times over.")));
        }
        let memory = context.markers.budget.reserve(HISTORY + size_of::<Self>())?;
        Ok(Self { lineage, _memory: Some(memory), ..Self::default() })
    }

    /// How many bytes it has been fed.
    pub fn length(&self) -> usize {
        self.length
    }

    pub fn feed(&mut self, piece: &[u8], is_last: bool, context: &mut Context) -> Vec<Found> {
        if piece.is_empty() && !is_last {
            return Vec::new();
        }
        let bytes = [&self.history, piece].concat();
        let (start, new) = (self.length - self.history.len(), self.length);
        self.length += piece.len();
        let window = Window { bytes: &bytes, start, new, end: self.length, is_last };

        let (markers, from) = (context.markers, self.history.len().saturating_sub(WINDOW - 1));
        let mut found = markers.index().find(&markers.all, &bytes, from, context.seen);
        found.iter_mut().for_each(|found| found.span = start + found.span.start..start + found.span.end);
        if !self.lineage.is_leaf {
            found.extend(self.packed.feed(&window, self.lineage, context));
            found.extend(self.spelled.feed(&window, self.lineage, context));
        }
        self.history = bytes[bytes.len().saturating_sub(HISTORY)..].to_vec();
        found
    }
}

impl Found {
    /// The same hit, as the layer above sees it.
    pub fn within(mut self, encoding: Option<&str>, span: Range<usize>) -> Self {
        self.hit.encodings.splice(..0, encoding.map(str::to_owned));
        Self { span, ..self }
    }
}
