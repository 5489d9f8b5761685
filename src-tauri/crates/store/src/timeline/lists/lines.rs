//! Reads back the events of the few lines that are on a page.

use std::collections::HashMap;

use belljar_model::{Chunk, Detail, Event, EventLine, Problem};

use super::{BitSet, PageBuilder, RowKind};

/// A line that is not selected has only this much of a long text.
const PREVIEW_BYTES: usize = 400;
const MAX_MARKERS: usize = 100;
/// A stream can go on without end, but only its start is kept, and its markers soon repeat.
const MAX_EXCHANGE_EVENTS: usize = 5000;

/// How often each of some lines came under the focus, and when last, by the `seq` of its first event.
pub struct Repeats(HashMap<u64, (u32, u64)>);

impl Repeats {
    pub fn fold(&self, mut line: Box<EventLine>) -> Box<EventLine> {
        if let Some(repeats) = self.0.get(&line.event.seq) {
            (line.count, line.last_ms) = *repeats;
        }
        line
    }
}

impl PageBuilder<'_> {
    pub(super) fn repeats(&self, kind: RowKind, firsts: impl Iterator<Item = u32>) -> Repeats {
        let index = self.index;
        let (mut rows, mut counts, mut from) = (BitSet::default(), HashMap::new(), u32::MAX);
        for seq in firsts.filter(|seq| !index.network.exchanges.contains_key(&index.entry(*seq).row)) {
            rows.add(index.entry(seq).row);
            counts.insert(index.entry(seq).row, (u64::from(seq), (0, 0)));
            from = from.min(seq);
        }
        let stream = index.stream(kind);
        for &seq in &stream[stream.partition_point(|seq| *seq < from)..] {
            let entry = index.entry(seq);
            if rows.has(entry.row)
                && self.scope.holds(seq, entry.row)
                && let Some((_, (count, last_ms))) = counts.get_mut(&entry.row)
            {
                (*count, *last_ms) = (*count + 1, entry.time_ms.into());
            }
        }
        Repeats(counts.into_values().collect())
    }

    pub(super) fn event_line(&self, seq: u32, whole: bool) -> Result<Box<EventLine>, Problem> {
        let index = self.index;
        let id = index.entry(seq).row;
        let (row, exchange) = (&index.rows[id as usize], index.network.exchanges.get(&id));
        let image = &index.processes.images[row.image as usize];
        let mut event = self.event(if exchange.is_some() { row.seq } else { seq }, whole)?;
        let mut printed = None;
        if let Detail::Output(output) = &mut event.detail {
            let text = index.output.text(seq, output);
            printed = Some(if whole { text } else { self.preview(&text) });
            if !whole {
                output.chunk = Chunk::Text(String::new());
            }
            event.routine = index.class(row).routine.as_deref().map(str::to_owned);
        }
        let end = exchange.and_then(|exchange| exchange.end);
        let mut line = Box::new(EventLine {
            who: image.name.to_string(),
            process: index.processes.all.get(image.process as usize).map(|process| process.seq.into()),
            count: 1,
            last_ms: event.time_ms,
            marked: !index.class(row).markers.is_empty(),
            markers: Vec::new(),
            end: end.map(|seq| self.event(seq, whole)).transpose()?,
            body: Vec::new(),
            under: None,
            printed,
            event,
        });
        if !whole {
            return Ok(line);
        }
        let seqs = if exchange.is_some() { row.seq..=end.unwrap_or(index.seq()) } else { seq..=seq };
        for seq in seqs.filter(|seq| index.entry(*seq).row == id).take(MAX_EXCHANGE_EVENTS) {
            let Detail::Network(attempt) = self.event(seq, true)?.detail else { break };
            line.body.extend(attempt.traffic.body);
            for hit in attempt.traffic.markers.into_iter().flatten() {
                let is_known =
                    line.markers.iter().any(|known| known.decoy == hit.decoy && known.place == hit.place);
                if !is_known && line.markers.len() < MAX_MARKERS {
                    line.markers.push(hit);
                }
            }
        }
        Ok(line)
    }

    /// The start of some output or, in a search, the part from the first line that was sought.
    fn preview(&self, text: &str) -> String {
        let (search, text) = (&self.scope.search, text.trim_start());
        let lines = || text.split_inclusive('\n');
        let first =
            if search.is_empty() { None } else { lines().position(|line| search.matches_output(line)) };
        let start: usize = lines().take(first.unwrap_or(0)).map(str::len).sum();
        let rest = &text[start..];
        let end = rest.floor_char_boundary(PREVIEW_BYTES);
        let gap = |is_cut: bool, mark: &'static str| if is_cut { mark } else { "" };
        format!("{}{}{}", gap(start > 0, "… "), &rest[..end], gap(end < rest.len(), " …"))
    }

    pub(super) fn event(&self, seq: u32, whole: bool) -> Result<Event, Problem> {
        let mut event = self.reader.event(seq.into())?;
        let shorten = |text: &mut String| text.truncate(text.floor_char_boundary(PREVIEW_BYTES));
        match &mut event.detail {
            _ if whole => {}
            Detail::Exec(exec) => {
                exec.argv.truncate(40);
                exec.argv.iter_mut().for_each(shorten);
            }
            Detail::Network(attempt) => {
                let traffic = &mut attempt.traffic;
                (traffic.body, traffic.headers, traffic.markers) = (None, None, None);
                traffic.url.iter_mut().for_each(shorten);
            }
            _ => {}
        }
        Ok(event)
    }
}
