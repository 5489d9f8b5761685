//! Remembers the lines of the events that a finding may cite, some of them long afterwards.

use std::collections::{HashMap, VecDeque};

use belljar_model::{AttemptResult, Detail, Event, Evidence, FileOperation, SourceLine};

use crate::pattern::hash;

/// Past this many events the oldest are forgotten, and past this many different lines all are.
const MAX_EVENTS: usize = 500_000;
const MAX_LINES: usize = 20_000;

#[derive(Default)]
pub struct EventLines {
    /// The `seq` of each event that has a line, in order, with the line's hash.
    events: VecDeque<(u64, u64)>,
    lines: HashMap<u64, SourceLine>,
    /// Whether the last of those is an ordinary read, which is cited at once or never.
    ends_with_read: bool,
}

impl EventLines {
    pub fn add(&mut self, event: &Event) {
        // An event that was not recorded leaves its number to the next.
        if std::mem::take(&mut self.ends_with_read)
            || self.events.back().is_some_and(|(seq, _)| *seq >= event.seq)
        {
            self.events.pop_back();
        }
        let Some(source) = event.source.as_deref() else { return };
        if self.lines.len() >= MAX_LINES {
            *self = Self::default();
        }
        if self.events.len() >= MAX_EVENTS {
            self.events.pop_front();
        }
        let key = hash((&source.file, source.line));
        self.lines.entry(key).or_insert_with(|| source.clone());
        self.events.push_back((event.seq, key));
        self.ends_with_read = matches!(&event.detail, Detail::File(file)
            if (file.operation, file.attempt.result) == (FileOperation::Read, AttemptResult::Allowed));
    }

    /// The line of the last link that has one. A chain ends with the act that its finding is about.
    pub fn of_chain(&self, chain: &[Evidence]) -> Option<SourceLine> {
        chain.iter().rev().find_map(|link| {
            let index = self.events.binary_search_by_key(&link.event?, |(seq, _)| *seq).ok()?;
            self.lines.get(&self.events[index].1).cloned()
        })
    }
}
