//! Finds markers that are written out plainly, forwards or backwards. Case is ignored, since host names lose theirs.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use belljar_model::{MarkerHit, MarkerPlace, text};

use crate::{Marker, WINDOW};

/// Data is sampled this many bytes at a time,
const SAMPLE: usize = 8;
/// and so often that every window has a whole sample in it.
const STRIDE: usize = WINDOW - SAMPLE + 1;
const FILTER_BITS: u32 = 21;

pub struct Index {
    windows: HashMap<[u8; WINDOW], Window>,
    /// A Bloom filter of the samples that markers have.
    filter: Vec<u64>,
}

#[derive(Clone, Copy)]
struct Window {
    marker: usize,
    offset: usize,
    is_reversed: bool,
}

pub struct Found {
    pub hit: MarkerHit,
    /// Where it is in the data that was searched.
    pub span: Range<usize>,
}

/// The word and the bit of the filter that stand for a sample.
fn slot(sample: &[u8; SAMPLE]) -> (usize, u64) {
    let folded = u64::from_le_bytes(*sample) | 0x2020_2020_2020_2020;
    let hash = folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - FILTER_BITS);
    (hash as usize / 64, 1 << (hash % 64))
}

fn key(window: &[u8; WINDOW]) -> [u8; WINDOW] {
    window.map(|byte| byte.to_ascii_lowercase())
}

fn facing(text: &str, is_reversed: bool) -> Vec<u8> {
    if is_reversed { text.bytes().rev().collect() } else { text.into() }
}

impl Index {
    pub fn new(markers: &[Marker]) -> Self {
        let mut index = Self { windows: HashMap::new(), filter: vec![0; (1 << FILTER_BITS) / 64] };
        for is_reversed in [false, true] {
            for (marker, Marker { text, .. }) in markers.iter().enumerate() {
                let text = facing(text, is_reversed);
                for (offset, window) in text.array_windows().enumerate() {
                    index.windows.entry(key(window)).or_insert(Window { marker, offset, is_reversed });
                }
                text.array_windows().map(slot).for_each(|(word, bit)| index.filter[word] |= bit);
            }
        }
        index
    }

    /// The markers in `data[from..]` whose decoys are not in `seen`, to which they are added.
    pub fn find(
        &self,
        markers: &[Marker],
        data: &[u8],
        from: usize,
        seen: &mut HashSet<String>,
    ) -> Vec<Found> {
        const CONTEXT: usize = 60;
        let samples = data[from..].array_windows().map(slot).step_by(STRIDE).enumerate();
        let likely = samples.filter(|(_, (word, bit))| self.filter[*word] & bit != 0);
        let starts =
            likely.flat_map(|(n, _)| (from + n * STRIDE).saturating_sub(STRIDE - 1)..=from + n * STRIDE);
        let mut found = Vec::new();
        for start in starts {
            let window = data[start..].first_chunk().and_then(|window| self.windows.get(&key(window)));
            let Some(&Window { marker, offset, is_reversed }) = window else { continue };
            let Marker { decoy, what, text: marker } = &markers[marker];
            if !seen.insert(decoy.clone()) {
                continue;
            }
            let marker = facing(marker, is_reversed);
            let alike = marker[offset..].iter().zip(&data[start..]);
            let span = start..start + alike.take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count();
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
}
