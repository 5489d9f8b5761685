//! Questions about a run's events, and their answers, a page at a time.

use serde::{Deserialize, Serialize};

use crate::{AttemptResult, Change, Chunk, Event, Exit, MarkerHit};

/// What every list is narrowed to. The parts that are set must all hold.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Focus {
    /// A process, by the `seq` of any of its events, with all that it started.
    pub process: Option<u64>,
    /// These events alone, such as a finding's evidence.
    pub events: Option<Vec<u64>>,
    /// From and to, in milliseconds, both included.
    pub range: Option<(u64, u64)>,
    /// Words that must all be found: `word`, `field:word`, `"two words"`, `-word`, `^start` and `end$`.
    pub search: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum List {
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
    pub list: List,
    /// Like the focus's `search`, for this list alone.
    pub text: String,
    /// Whether routine events are listed too.
    pub routine: bool,
    /// Lists only what had this result, and is not routine.
    pub only: Option<AttemptResult>,
    /// The hosts that show all that is under them.
    pub unfolded: Vec<String>,
    /// The first line wanted. Null, or too far on, for the last lines.
    pub from: Option<u32>,
    pub lines: u32,
    pub selected: Option<LineKey>,
}

/// A run at one moment, under one focus.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Sight {
    /// How many events have been read.
    pub events: u64,
    /// More are waiting to be read, and there are no pages until they have been. Ask again.
    pub behind: bool,
    /// The time that `bins` divide evenly. During a run it grows in steps.
    pub span_ms: u64,
    pub bins: Vec<Bin>,
    /// The time that the focus covers: its range, its process's life, or from its first event to its last.
    pub period: Option<(u64, u64)>,
    /// The whole run's changes: added, modified, deleted and renamed.
    pub changed: [u32; 4],
    /// Names that the whole run looked up, got a made-up address for, and did not connect to.
    pub only_looked_up: u32,
    /// One for each request.
    pub pages: Vec<Page>,
}

/// The events of a stretch of time, routine ones aside.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Bin {
    pub all: u32,
    /// Those that fit the focus, whatever its range. The next two are of these.
    pub fitting: u32,
    pub blocked: u32,
    /// Met by a decoy or a fake.
    pub lured: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Page {
    /// How many lines the list has.
    pub total: u32,
    /// Where in it `lines` begin.
    pub from: u32,
    /// Without what can be long: bodies, headers, and most of any output or command.
    pub lines: Vec<Line>,
    /// The selected line's place and the whole of it, if it is in the list.
    pub selected: Option<(u32, Line)>,
    pub ranks: Ranks,
}

/// What a list holds under the focus, before its own filters. A request and its answer count once.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Ranks {
    pub routine: u32,
    /// All that is not routine. The rest are of these.
    pub others: u32,
    pub blocked: u32,
    pub decoy: u32,
    /// Requests and streams.
    pub real: u32,
    pub faked: u32,
    /// What `others` would be with no focus.
    pub unfocused: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "line", rename_all = "snake_case")]
pub enum Line {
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
    /// The first under the focus. For a request or stream, the first of all.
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
    /// The host that it is listed under.
    pub under: Option<String>,
}

/// One name or address, summed over all its ports.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct HostLine {
    pub name: String,
    pub open: bool,
    /// Of its exchanges, and of the connections that failed before one could begin. Real traffic comes first, so
    /// that nothing can mask it.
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
    /// From the file it runs, not from `argv[0]`, which a program chooses freely.
    pub name: String,
    /// Its parent's name.
    pub parent: Option<String>,
    pub depth: u32,
    /// Outside the focus, and listed to keep the tree in shape.
    pub dimmed: bool,
    /// Programs that it has been, latest last. Empty while it is a copy of its parent.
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

/// Where an event is listed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Place {
    pub list: List,
    pub key: LineKey,
    pub routine: bool,
}
