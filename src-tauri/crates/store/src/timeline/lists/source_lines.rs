//! The events of each line of one file.

use std::collections::BTreeMap;

use belljar_model::{EventLine, LineEvents, Problem};

use super::{BitSet, NONE, PageBuilder};

const EVENTS_OF_LINE: usize = 5;
/// A program can make lines up, so only this many have their events read back.
const MAX_LINES_READ: usize = 1000;

/// The first rows of a line, among its routine events or among its others.
#[derive(Default)]
struct LineTally {
    total: u32,
    firsts: Vec<FirstEvent>,
}

struct FirstEvent {
    row: u32,
    seq: u32,
    count: u32,
    last_ms: u32,
}

impl PageBuilder<'_> {
    pub fn line_events(&self, file: &str) -> Result<Vec<LineEvents>, Problem> {
        let (index, file) = (self.index, self.index.hash(file));
        let (mut tallies, mut exchanges) = (BTreeMap::<u32, [LineTally; 2]>::new(), BitSet::default());
        for &(seq, id) in &index.sources.events {
            let ((its_file, line), entry) = (index.sources.lines[id as usize], index.entry(seq));
            if its_file != file || entry.row == NONE {
                continue;
            }
            let class = index.class(&index.rows[entry.row as usize]);
            if class.is_exchange && !exchanges.add(entry.row) {
                continue;
            }
            let tally = &mut tallies.entry(line).or_default()[usize::from(class.is_routine())];
            tally.total += 1;
            if let Some(first) = tally.firsts.iter_mut().find(|first| first.row == entry.row) {
                (first.count, first.last_ms) = (first.count + 1, entry.time_ms);
            } else if tally.firsts.len() < EVENTS_OF_LINE {
                tally.firsts.push(FirstEvent { row: entry.row, seq, count: 1, last_ms: entry.time_ms });
            }
        }

        let mut lines = Vec::new();
        for (line, [others, routine]) in tallies {
            let room = if lines.len() < MAX_LINES_READ { EVENTS_OF_LINE } else { 0 };
            let mut events = Vec::new();
            for first in others.firsts.iter().chain(&routine.firsts).take(room) {
                let event = *self.event_line(first.seq, false)?;
                events.push(EventLine { count: first.count, last_ms: first.last_ms.into(), ..event });
            }
            lines.push(LineEvents {
                line,
                total: others.total + routine.total,
                routine: routine.total,
                events,
            });
        }
        Ok(lines)
    }
}
