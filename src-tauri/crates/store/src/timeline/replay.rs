//! The few events that a front end follows one by one, and the output for its terminal.

use std::collections::{HashMap, VecDeque};

use belljar_model::{Detail, Event, NetworkOperation, Output, OutputChannel, Problem, Severity, units};

use crate::RecordReader;

/// The end of the output that is played again has this many lines, or else this many bytes.
const TAIL_LINES: u64 = 10_000;
const TAIL_BYTES: u64 = 1 << 20;
const PAGE_EVENTS: usize = 2000;

/// Whether a front end gets this event one by one. The rest can come by the million, and are read through a
/// [`Timeline`](super::Timeline).
pub fn is_replayed(event: &Event) -> bool {
    match &event.detail {
        Detail::Network(attempt) => attempt.operation == NetworkOperation::Listen,
        Detail::Fork { .. } | Detail::Exec(_) | Detail::Exit(_) => false,
        Detail::File(_) | Detail::Change(_) | Detail::Syscall(_) | Detail::Environment(_) => false,
        _ => true,
    }
}

/// The note that a terminal shows in place of `bytes` of output, which ended with the event `last`.
pub fn omitted_output(bytes: u64, last: &Event) -> Event {
    // The note ends any half-sent sequence and leaves the alternate screen, since the output that would have done so
    // may be left out.
    let text = format!(
        "\x18\x1b[?1047l\x1b[0m\r\n\x1b[7m {} of output is left out here. The Timeline has it. \x1b[0m\r\n",
        units::show_size(bytes)
    );
    let detail = Detail::Output(Output { stream: OutputChannel::Terminal, chunk: text.into_bytes().into() });
    Event { seq: last.seq, time_ms: last.time_ms, pid: 0, detail, routine: None, source: None }
}

#[derive(Default)]
pub struct Replay {
    /// The severity of each finding, by id. A finding is listed when it is new, and again when it gets worse.
    pub findings: HashMap<u64, Severity>,
    /// The `seq`s of all but output.
    others: Vec<u64>,
    /// The `seq`, bytes and lines of each piece of the output's end, and their sums.
    tail: VecDeque<(u64, u64, u64)>,
    tail_size: (u64, u64),
    /// The last `seq` of the output before the tail, and the size of all that output.
    cut: (u64, u64),
}

impl Replay {
    pub fn add(&mut self, event: &Event) {
        let output = match &event.detail {
            Detail::Output(output) => output,
            // A port and a stimulus are of use only while the run goes on, and the program can make them without end.
            Detail::Network(_) | Detail::Stimulus(_) => return,
            _ => return self.others.push(event.seq),
        };
        let chunk = output.chunk.as_bytes();
        let (bytes, lines) = (chunk.len() as u64, memchr::memchr_iter(b'\n', chunk).count() as u64);
        self.tail.push_back((event.seq, bytes, lines));
        self.tail_size = (self.tail_size.0 + bytes, self.tail_size.1 + lines);
        while let Some(&(seq, bytes, lines)) = self.tail.front() {
            let rest = (self.tail_size.0 - bytes, self.tail_size.1 - lines);
            if rest.0 < TAIL_BYTES && rest.1 < TAIL_LINES {
                break;
            }
            (self.tail_size, self.cut) = (rest, (seq, self.cut.1 + bytes));
            self.tail.pop_front();
        }
    }

    pub fn page(&self, reader: &RecordReader, after: u64) -> Result<Vec<Event>, Problem> {
        let output = self.tail.iter().map(|(seq, ..)| *seq).chain([self.cut.0]);
        let others = self.others[self.others.partition_point(|seq| *seq <= after)..].iter().take(PAGE_EVENTS);
        let mut seqs: Vec<u64> = others.copied().chain(output.filter(|seq| *seq > after)).collect();
        seqs.sort_unstable();
        let read = |&seq: &u64| {
            let event = reader.event(seq)?;
            Ok(if seq == self.cut.0 { omitted_output(self.cut.1, &event) } else { event })
        };
        seqs.iter().take(PAGE_EVENTS).map(read).collect()
    }
}
