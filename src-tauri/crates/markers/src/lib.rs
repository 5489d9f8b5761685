//! Finds markers in outgoing data: plain, encoded, compressed, or cut into pieces.
//!
//! Data is searched as it streams past, so its length is no limit. A search that leaves anything undecoded says
//! so with a [`Doubt`].

mod budget;
mod index;
mod layer;
mod packed;
mod pieces;
#[cfg(test)]
mod properties;
mod signatures;
mod spelled;
#[cfg(test)]
mod tests;
mod trail;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use belljar_model::{Doubt, MarkerHit, MarkerPlace};
pub use trail::Trail;

use self::{budget::Budget, index::Index, pieces::Pieces};

/// Any this many characters of a marker in a row give it away. Chance never does: even in hexadecimal they are
/// 48 bits.
const WINDOW: usize = 12;

/// A search of joined pieces seldom unpacks this many bytes more than it has earned.
const COSTLY: usize = 256 << 10;

#[derive(Debug, Clone)]
pub struct Marker {
    pub decoy: String,
    pub what: String,
    /// Printable characters that nothing else is likely to have.
    pub text: String,
}

/// What a search found, and whether it was complete.
#[must_use]
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Search {
    /// One hit for each decoy whose marker was found.
    pub hits: Vec<MarkerHit>,
    /// The first reason why part of the data was not searched.
    pub doubt: Option<Doubt>,
}

impl Search {
    /// Adds the result of searching another part of the same message.
    pub fn merge(&mut self, other: Self) {
        for hit in other.hits {
            if self.hits.iter().all(|known| known.decoy != hit.decoy) {
                self.hits.push(hit);
            }
        }
        self.doubt = self.doubt.take().or(other.doubt);
    }
}

/// Words a search's doubt for a report, which has to say whose data it was about.
pub fn unsearched(host: &str, reason: &Doubt) -> Doubt {
    Doubt::new(format!("Not all that was sent to {host} could be searched. {reason}"))
}

/// One run's markers.
#[derive(Default)]
pub struct Markers {
    all: Vec<Marker>,
    /// The index is made when the first bytes are sent, which in most runs is never.
    index: OnceLock<Index>,
    pieces: Mutex<Pieces>,
    budget: Arc<Budget>,
}

impl Markers {
    pub fn new(all: Vec<Marker>) -> Self {
        Self { all, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Searches a whole message.
    pub fn search(&self, data: &[u8], place: MarkerPlace) -> Search {
        Trail::new(place).search(self, data, true)
    }

    /// Joins what is new in a message to what was new in the earlier ones for the same domain, and searches that.
    pub fn search_pieces(&self, host: &str, address: &str, body: &[u8]) -> Search {
        if self.is_empty() {
            return Search::default();
        }
        let mut pieces = self.pieces.lock().unwrap_or_else(PoisonError::into_inner);
        let mut search = Search { hits: Vec::new(), doubt: pieces.make_room().err() };
        let series = pieces.add(host, address, body);
        let spent = self.budget.spent();
        series.loads().for_each(|load| search.merge(self.search(load, MarkerPlace::Pieces)));
        // Names that are joined can pass for compressed data by chance. Unpacking that again with each later message
        // would use up the budget.
        if self.budget.spent() > spent + COSTLY {
            series.shorten();
        }
        if search != Search::default() {
            // The next message is not to blame for these.
            series.clear();
        }
        search
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(&self.all))
    }
}
