//! Searches a body or a stream as it arrives.

use std::sync::{Arc, atomic::Ordering};

use belljar_model::{MarkerHit, MarkerPlace};

use crate::Markers;

/// Compressed data can be read only from its start, so a stream is held: up to this much,
const MOST_HELD: usize = 4 << 20;
/// and this much by all streams together,
const MOST_HELD_BY_ALL: usize = 32 << 20;
/// though each may always hold this much.
const ALWAYS_HELD: usize = 16 * 1024;
/// Enough to hold a marker under several encodings.
const OVERLAP: usize = 512;

pub struct Trail {
    markers: Arc<Markers>,
    held: Vec<u8>,
    is_whole: bool,
    /// How much of `held` has been searched as one.
    searched: usize,
    /// How much may be searched again. It grows with what is sent, so that a trickle can't cost its square.
    credit: usize,
    seen: Vec<String>,
}

impl Trail {
    pub fn new(markers: Arc<Markers>) -> Self {
        Self { markers, held: Vec::new(), is_whole: true, searched: 0, credit: 1 << 20, seen: Vec::new() }
    }

    /// Whether all that was sent is still held.
    pub fn is_whole(&self) -> bool {
        self.is_whole && !self.markers.is_empty()
    }

    /// The markers that this piece brings to light.
    pub fn add(&mut self, piece: &[u8]) -> Vec<MarkerHit> {
        if self.markers.is_empty() {
            return Vec::new();
        }
        self.held.extend_from_slice(piece);
        self.credit += piece.len();
        let by_all = self.markers.held.fetch_add(piece.len(), Ordering::Relaxed);
        if self.held.len() > MOST_HELD || (by_all > MOST_HELD_BY_ALL && self.held.len() > ALWAYS_HELD) {
            let hits = self.settle();
            self.markers.held.fetch_sub(self.held.len() - OVERLAP, Ordering::Relaxed);
            self.held = self.held.split_off(self.held.len() - OVERLAP);
            (self.is_whole, self.searched) = (false, OVERLAP);
            hits
        } else if self.is_whole && self.credit >= self.held.len() {
            self.credit -= self.held.len();
            self.settle()
        } else {
            self.search_from(self.held.len().saturating_sub(piece.len() + OVERLAP))
        }
    }

    /// Searches all that is held.
    pub fn settle(&mut self) -> Vec<MarkerHit> {
        let is_done = std::mem::replace(&mut self.searched, self.held.len()) == self.held.len();
        if is_done { Vec::new() } else { self.search_from(0) }
    }

    fn search_from(&mut self, start: usize) -> Vec<MarkerHit> {
        let mut hits = self.markers.search(&self.held[start..], MarkerPlace::Body);
        hits.retain(|hit| !self.seen.contains(&hit.decoy));
        self.seen.extend(hits.iter().map(|hit| hit.decoy.clone()));
        hits
    }
}

impl Drop for Trail {
    fn drop(&mut self) {
        self.markers.held.fetch_sub(self.held.len(), Ordering::Relaxed);
    }
}
