//! Queries of a run's events, and their results, a page at a time.

use serde::{Deserialize, Serialize};

use crate::{AttemptResult, Change, Chunk, Event, Exit, MarkerHit};

/// The filter on every list. The parts that are set must all match.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TimelineFilter {
    /// A process, by the `seq` of any of its events, with all that it started.
    pub process: Option<u64>,
    /// Only these events, such as a finding's evidence.
    pub events: Option<Vec<u64>>,
    /// A time range in milliseconds, both ends included.
    pub range: Option<(u64, u64)>,
    /// Words that must all be found: `word`, `field:word`, `"two words"`, `-word`, `^start` and `end$`.
    pub search: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum TimelineList {
    /// Everything in order, with no repeat folded.
    #[default]
    Events,
    Processes,
    Changes,
    Files,
    Network,
    Syscalls,
    /// System calls, counted by name.
    Calls,
}

/// Names a line: by the `seq` of any event in it or, for a host, a change or a counted call, by name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(untagged)]
pub enum LineKey {
    Seq(u64),
    Name(String),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PageRequest {
    pub list: TimelineList,
    /// A search like the filter's, for this list alone.
    pub text: String,
    /// Whether routine events are listed too.
    pub routine: bool,
    /// Lists only what had this result, and is not routine.
    pub only: Option<AttemptResult>,
    /// The hosts that are unfolded to show their requests.
    pub unfolded: Vec<String>,
    /// The index of the first line wanted. Null, or past the end, for the last lines.
    pub from: Option<u32>,
    pub lines: u32,
    pub selected: Option<LineKey>,
}

/// The result of a query: a run at one moment, under one filter.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TimelineSnapshot {
    /// How many events have been read.
    pub events: u64,
    /// Whether more events are waiting to be read. There are no pages until they have been: query again.
    pub behind: bool,
    /// The time that `bins` divide evenly. During a run it grows in steps.
    pub span_ms: u64,
    pub bins: Vec<HistogramBin>,
    /// The time that the filter covers: its range, its process's life, or from its first event to its last.
    pub period: Option<(u64, u64)>,
    /// How many files the whole run added, modified, deleted and renamed.
    pub changed: [u32; 4],
    /// How many names the whole run looked up, got a made-up address for, and did not connect to.
    pub only_looked_up: u32,
    /// One page for each request.
    pub pages: Vec<TimelinePage>,
}

/// One bar of the histogram: the events of a span of time, apart from routine ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct HistogramBin {
    pub all: u32,
    /// The events that match the filter, whatever its range. `blocked` and `lured` count among these.
    pub fitting: u32,
    pub blocked: u32,
    /// The events that got a decoy or a faked answer.
    pub lured: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TimelinePage {
    /// How many lines the list has.
    pub total: u32,
    /// The index in the list at which `lines` begin.
    pub from: u32,
    /// The lines, without what can be long: bodies, headers, and most of any output or command.
    pub lines: Vec<TimelineLine>,
    /// The selected line's index and the whole of the line, if it is in the list.
    pub selected: Option<(u32, TimelineLine)>,
    pub ranks: ResultCounts,
    pub shown: ShownCounts,
}

/// What a list's lines stand for, under every filter.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ShownCounts {
    /// Events, processes, changes, or attempts with their repeats. For the network, the attempts that have no host.
    pub items: u32,
    pub hosts: u32,
    pub requests: u32,
}

/// A list's counts under the shared filter, before the list's own. A request and its answer count once.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ResultCounts {
    pub routine: u32,
    /// The lines that are not routine. The counts by result are among these.
    pub others: u32,
    pub blocked: u32,
    pub decoy: u32,
    /// The requests and streams that went to a real host.
    pub real: u32,
    pub faked: u32,
    /// What `others` would be with no filter.
    pub unfocused: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "line", rename_all = "snake_case")]
pub enum TimelineLine {
    Event(Box<EventLine>),
    Host(HostLine),
    Process(ProcessLine),
    Change(Change),
    Call(CallLine),
}

/// An event and its repeats, or the events of one request or stream.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct EventLine {
    /// The first event that matches the filter. For a request or stream, the first of all.
    pub event: Event,
    /// The program's name at the time.
    pub who: String,
    /// The id of its process, if that is known.
    pub process: Option<u64>,
    pub count: u32,
    pub last_ms: u64,
    pub marked: bool,
    pub markers: Vec<MarkerHit>,
    /// A request's or stream's last event, which has the final result.
    pub end: Option<Event>,
    /// What was kept of what the program sent.
    pub body: Vec<Chunk>,
    /// The host that the line is listed under.
    pub under: Option<String>,
    /// The text of output, with no escape sequence. Only the selected line's event has the exact bytes.
    pub printed: Option<String>,
}

/// One name or address, summed over all its ports.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct HostLine {
    pub name: String,
    pub open: bool,
    /// The counts by result of the host's exchanges, and of connections that failed before one could begin. Real
    /// traffic comes first, so that nothing can mask it.
    pub results: Vec<(AttemptResult, u32)>,
    /// How the latest connection went or, without one, the latest look-up.
    pub approach: AttemptResult,
    pub connections: u32,
    pub requests: u32,
    pub sent: u64,
    pub received: u64,
    /// Whether a decoy's marker was in its name, or in anything sent to it.
    pub marked: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ProcessLine {
    /// The `seq` of its first event: unlike a pid, never used twice.
    pub id: u64,
    pub pid: u32,
    /// The process's name, from the file that it runs and not from `argv[0]`, which a program chooses freely.
    pub name: String,
    /// Its parent's name.
    pub parent: Option<String>,
    pub depth: u32,
    /// Whether the process is outside the filter, and listed only to keep the tree in shape.
    pub dimmed: bool,
    /// The process's exec events, the latest last. Empty while it is a copy of its parent.
    pub execs: Vec<Event>,
    pub exec_count: u32,
    pub start_ms: u64,
    /// When and how it ended.
    pub end: Option<(u64, Exit)>,
    /// The index of its step.
    pub step: Option<u32>,
    pub blocked: u32,
    /// Requests and streams that the gateway answered itself.
    pub faked: u32,
    pub decoys: u32,
    /// Whether it sent a decoy's marker.
    pub marked: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CallLine {
    pub name: String,
    pub calls: u32,
    pub refused: u32,
    /// Whether a refusal was not routine.
    pub notable: bool,
    /// The most calls that any line has.
    pub most: u32,
}

/// The list and line that show an event.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LineLocation {
    pub list: TimelineList,
    pub key: LineKey,
    pub routine: bool,
}
