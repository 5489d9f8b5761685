//! Puts together data that is sent a little at a time, in a series of look-ups or requests.
//!
//! The messages of a series are alike but for their load, so the load is the words that the last one lacked.

use std::collections::{BTreeMap, HashMap};

use belljar_model::Doubt;

/// How many bytes all series together may hold.
const MOST_HELD: usize = 32 << 20;
/// Of one message's body, and of the joined load.
const LONGEST: usize = 4096;
const MOST_LANES: usize = 8;
const LONGEST_LANE: usize = 128;

#[derive(Default)]
pub struct Pieces {
    series: HashMap<String, Series>,
    held: usize,
}

#[derive(Default)]
pub struct Series {
    last: Vec<Vec<u8>>,
    /// Which of the first message's words were load shows only when the second has come.
    has_second: bool,
    joined: Vec<u8>,
    /// Ids and times change too, and would come between the pieces. So each word that changes is also joined to
    /// those that stood in its place, by the word's number.
    lanes: BTreeMap<usize, Vec<u8>>,
}

impl Series {
    pub fn loads(&self) -> impl Iterator<Item = &[u8]> {
        let lanes = self.lanes.values().filter(|_| self.lanes.len() > 1);
        [&self.joined].into_iter().chain(lanes).map(Vec::as_slice)
    }

    /// About how much memory it has had at most.
    fn size(&self) -> usize {
        const OVERHEAD: usize = 48;
        let words: usize = self.last.iter().map(|word| OVERHEAD + word.len()).sum();
        words + self.joined.capacity() + self.lanes.values().map(Vec::capacity).sum::<usize>()
    }

    pub fn clear(&mut self) {
        self.joined.clear();
        self.lanes.values_mut().for_each(Vec::clear);
    }

    /// Keeps only enough of what has been searched for a marker that is half sent.
    pub fn shorten(&mut self) {
        self.joined.drain(..self.joined.len().saturating_sub(LONGEST_LANE));
    }

    fn add_to_lanes(&mut self, now: &[Vec<u8>]) {
        if now.len() != self.last.len() {
            return self.lanes.clear();
        }
        for (place, (old, new)) in self.last.iter().zip(now).enumerate().filter(|(_, (old, new))| old != new)
        {
            if self.lanes.len() < MOST_LANES || self.lanes.contains_key(&place) {
                let lane = self.lanes.entry(place).or_insert_with(|| old.clone());
                lane.extend(new);
                lane.drain(..lane.len().saturating_sub(LONGEST_LANE));
            }
        }
    }
}

impl Pieces {
    /// Forgets every series if they hold too much.
    pub fn make_room(&mut self) -> Result<(), Doubt> {
        if self.held <= MOST_HELD {
            return Ok(());
        }
        *self = Self::default();
        Err(Doubt::new(
            "So many domains were contacted that pieces sent to each could not all be put together.",
        ))
    }

    /// `address` is a name, or a path with its query.
    pub fn add(&mut self, host: &str, address: &str, body: &[u8]) -> &mut Series {
        let domain = belljar_model::domain(host);
        let kind = if address.starts_with('/') { "request" } else { "name" };
        let series =
            self.series.entry(format!("{kind} {}", domain.to_lowercase())).or_insert_with_key(|key| {
                self.held += key.len() + size_of::<(String, Series)>();
                Series::default()
            });
        self.held -= series.size();
        let (path, query) = address.split_once('?').unwrap_or((address, ""));
        let parts =
            path.split('/').map(str::as_bytes).chain([query.as_bytes(), &body[..body.len().min(LONGEST)]]);
        let now: Vec<Vec<u8>> = parts.flat_map(words).collect();

        let is_first = series.last.is_empty();
        let only_in = |these: &[Vec<u8>], those: &[Vec<u8>]| -> Vec<u8> {
            these.iter().filter(|word| !those.contains(word)).flatten().copied().collect()
        };
        if !is_first {
            if !std::mem::replace(&mut series.has_second, true) {
                series.joined = only_in(&series.last, &now);
            }
            series.joined.extend(only_in(&now, &series.last));
            series.joined.drain(..series.joined.len().saturating_sub(LONGEST));
        }
        series.add_to_lanes(&now);
        series.last = now;
        self.held += series.size();
        series
    }
}

/// Stretches of the characters that encoded data is made of, with their padding and without counters.
fn words(text: &[u8]) -> Vec<Vec<u8>> {
    const MOST: usize = 64;
    let is_load = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/-_%=".contains(byte);
    let words = text.split(|byte| !is_load(byte)).map(|word| {
        let padding = word.iter().rev().take_while(|byte| **byte == b'=').count();
        let value =
            word[..word.len() - padding].iter().rposition(|byte| *byte == b'=').map_or(0, |at| at + 1);
        let word = &word[value..];
        let counter = word.iter().take_while(|byte| byte.is_ascii_digit()).count();
        match word[counter..] {
            [] if counter <= 3 => &[],
            [b'-' | b'_', ..] if (1..=3).contains(&counter) => &word[counter + 1..],
            _ => word,
        }
    });
    words.filter(|word| !word.is_empty()).take(MOST).map(<[u8]>::to_vec).collect()
}
