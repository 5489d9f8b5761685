//! Which line of code is behind each event that has one.

use std::path::PathBuf;

use belljar_model::SourceLine;

use super::{
    bit_set::BitSet,
    index::{ByHash, Index, NONE},
    texts::SearchTexts,
};

pub struct SourceLineIndex {
    /// Each distinct line: the hash of its file's name, and its number.
    pub lines: Vec<(u64, u32)>,
    /// Each of those as `file:line`, for searching.
    pub texts: SearchTexts,
    /// The `seq` of each event that has a line, in order, with that line's index.
    pub events: Vec<(u32, u32)>,
    ids: ByHash<u32>,
}

impl SourceLineIndex {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            lines: Vec::new(),
            texts: SearchTexts::new(folder),
            events: Vec::new(),
            ids: ByHash::default(),
        }
    }
}

impl Index {
    /// The index of a line, or [`NONE`] for none.
    pub fn line_id(&mut self, source: Option<&SourceLine>) -> u32 {
        let Some(SourceLine { file, line, .. }) = source else { return NONE };
        let key = (self.hash(file.as_str()), *line);
        let (hash, next) = (self.hash(key), self.sources.lines.len() as u32);
        let id = *self.sources.ids.entry(hash).or_insert(next);
        if id == next {
            self.sources.lines.push(key);
            self.sources.texts.push(&[&format!("{file}:{line}")]);
        }
        id
    }

    /// Gives the event that is being taken in its line.
    pub fn set_line(&mut self, id: u32) {
        if id != NONE {
            let seq = self.seq();
            self.sources.events.push((seq, id));
        }
    }

    /// The `seq`s and the rows of the events whose line has a needle, which must already have been sought.
    pub fn events_of_lines(&self, needle: &str) -> (BitSet, BitSet) {
        let (mut seqs, mut rows) = (BitSet::default(), BitSet::default());
        let lines = self.sources.texts.rows_with(needle);
        for &(seq, id) in &self.sources.events {
            let row = self.entry(seq).row;
            if row != NONE && lines.is_some_and(|lines| lines.has(id)) {
                seqs.add(seq);
                rows.add(row);
            }
        }
        (seqs, rows)
    }
}
