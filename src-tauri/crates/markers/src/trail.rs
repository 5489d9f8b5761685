//! Searches a body or a stream as it arrives.

use std::collections::HashSet;

use belljar_model::{MarkerHit, MarkerPlace};

use crate::{
    Markers, Search,
    index::Found,
    layer::{Context, Guesses, Layer, PIECE},
};

/// The longest stretch that a hit quotes as it was sent.
const LONGEST_SHOWN: usize = 8 * 1024;

pub struct Trail {
    place: MarkerPlace,
    layer: Layer,
    /// How many bytes have been searched.
    length: usize,
    /// The decoys that have been reported.
    seen: HashSet<String>,
    guesses: Guesses,
    has_doubted: bool,
}

impl Trail {
    pub fn new(place: MarkerPlace) -> Self {
        Self {
            place,
            layer: Layer::default(),
            length: 0,
            seen: HashSet::new(),
            guesses: Guesses::default(),
            has_doubted: false,
        }
    }

    /// What this piece brings to light. Each decoy is reported once, and so is the first doubt.
    pub fn add(&mut self, markers: &Markers, piece: &[u8]) -> Search {
        self.search(markers, piece, false)
    }

    /// Searches the last few bytes, which were waiting for more. Anything that is added later is a new message.
    pub fn finish(&mut self, markers: &Markers) -> Search {
        self.search(markers, &[], true)
    }

    pub(crate) fn search(&mut self, markers: &Markers, data: &[u8], is_last: bool) -> Search {
        if markers.is_empty() || self.length + data.len() == 0 {
            return Search::default();
        }
        let mut context = Context { markers, seen: &mut self.seen, doubt: None, guesses: &mut self.guesses };
        let mut found = Vec::new();
        let count = data.len().div_ceil(PIECE).max(1);
        for n in 0..count {
            let piece = &data[n * PIECE..data.len().min((n + 1) * PIECE)];
            markers.budget.earn(piece.len());
            found.extend(self.layer.feed(piece, is_last && n + 1 == count, &mut context));
        }
        let (place, before) = (self.place, self.length);
        let located = |Found { hit, span }: Found| {
            let is_shown =
                span.start >= before && span.len() <= LONGEST_SHOWN && place != MarkerPlace::Pieces;
            let sent = is_shown.then(|| &data[span.start - before..span.end - before]);
            let as_sent = sent.and_then(|sent| str::from_utf8(sent).ok()).filter(|sent| !sent.is_empty());
            MarkerHit { place, as_sent: as_sent.map(str::to_owned), ..hit }
        };
        // Pieces are joined by a guess too, and their last ones may be still to come.
        let is_settled = is_last && !context.guesses.has_whole && place != MarkerPlace::Pieces;
        let damage = context.guesses.damage.take_if(|_| is_settled);
        let doubt = context.doubt.or(damage).filter(|_| !std::mem::replace(&mut self.has_doubted, true));
        self.length += data.len();
        if is_last {
            (self.layer, self.length) = (Layer::default(), 0);
        }
        Search { hits: found.into_iter().map(located).collect(), doubt }
    }
}
