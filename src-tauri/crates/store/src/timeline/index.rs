//! What is known of every event without reading it again.

use std::{
    borrow::Cow,
    collections::HashMap,
    hash::{BuildHasher, BuildHasherDefault, Hash, Hasher, RandomState},
    path::PathBuf,
};

use belljar_model::{AttemptResult, Change};

use super::{
    changes::ChangeIndex, network::NetworkIndex, output::OutputIndex, processes::ProcessIndex,
    replay::Replay, source_lines::SourceLineIndex, templates::Templates, texts::SearchTexts,
};

/// Stands for no index, in any of the tables.
pub const NONE: u32 = u32::MAX;
/// A repeated event shares the row of an earlier one, if that is among about this many of the latest rows.
const RECENT_ROWS: usize = 28_000;

#[derive(Clone, Copy)]
pub struct IndexedEvent {
    pub time_ms: u32,
    pub row: u32,
}

/// An event and its repeats, or the events of one request or stream.
#[derive(Clone, Copy)]
pub struct Row {
    /// The `seq` of the row's first event.
    pub seq: u32,
    pub image: u32,
    pub class: u32,
    /// For the network, its host. For a file that was changed or written, a hash of its path.
    pub link: u32,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum RowKind {
    Output,
    Process,
    File,
    Change,
    Dropped,
    Network,
    Syscall,
    /// Steps, findings, questions and the like.
    #[default]
    Note,
}

/// The fields that many rows have in common.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct RowClass<'a> {
    pub kind: RowKind,
    pub operation: Cow<'a, str>,
    /// A system call's name, or a protocol.
    pub name: Cow<'a, str>,
    pub result: Option<AttemptResult>,
    /// The reason, with any error's name.
    pub reason: Cow<'a, str>,
    pub routine: Option<Cow<'a, str>>,
    /// The decoys whose markers it carries.
    pub markers: Cow<'a, str>,
    /// Whether the row is of a request or a stream.
    pub is_exchange: bool,
}

impl RowClass<'_> {
    pub fn is_routine(&self) -> bool {
        self.routine.is_some()
    }

    /// The result, unless the row is routine.
    pub fn notable(&self) -> Option<AttemptResult> {
        self.result.filter(|_| !self.is_routine())
    }

    fn into_owned(self) -> RowClass<'static> {
        let own = |text: Cow<str>| Cow::Owned(text.into_owned());
        RowClass {
            kind: self.kind,
            operation: own(self.operation),
            name: own(self.name),
            result: self.result,
            reason: own(self.reason),
            routine: self.routine.map(own),
            markers: own(self.markers),
            is_exchange: self.is_exchange,
        }
    }
}

/// A map whose keys are hashes that are random already.
pub type ByHash<T> = HashMap<u64, T, BuildHasherDefault<IdentityHasher>>;

#[derive(Default)]
pub struct IdentityHasher(u64);

impl Hasher for IdentityHasher {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, _: &[u8]) {
        unreachable!("the keys are numbers")
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }
}

pub struct Index {
    /// The home's path, as the program sees it.
    pub home: String,
    /// The run has ended, and all of it has been read.
    pub is_whole: bool,
    /// One entry for each `seq`, from 1.
    pub entries: Vec<IndexedEvent>,
    pub rows: Vec<Row>,
    pub texts: SearchTexts,
    pub classes: Vec<RowClass<'static>>,
    pub processes: ProcessIndex,
    pub network: NetworkIndex,
    pub changes: ChangeIndex,
    pub output: OutputIndex,
    pub sources: SourceLineIndex,
    pub replay: Replay,
    pub templates: Templates,
    /// The `seq`s of each kind.
    streams: [Vec<u32>; RowKind::Note as usize + 1],
    /// The hasher's key is secret, so a program can't make one attempt pass for a repeat of another.
    hasher: RandomState,
    class_ids: ByHash<u32>,
    /// The latest rows, and those before them.
    recent: [ByHash<u32>; 2],
}

impl Index {
    /// `folder` is where the index may keep a temporary file.
    pub fn new(folder: PathBuf) -> Self {
        Self {
            home: String::new(),
            is_whole: false,
            entries: Vec::new(),
            rows: Vec::new(),
            texts: SearchTexts::new(folder.clone()),
            classes: Vec::new(),
            processes: ProcessIndex::default(),
            network: NetworkIndex::default(),
            changes: ChangeIndex::default(),
            output: OutputIndex::default(),
            sources: SourceLineIndex::new(folder),
            replay: Replay::default(),
            templates: Templates::default(),
            streams: Default::default(),
            hasher: RandomState::new(),
            class_ids: ByHash::default(),
            recent: Default::default(),
        }
    }

    pub fn entry(&self, seq: u32) -> IndexedEvent {
        self.entries[seq as usize - 1]
    }

    /// The row of a `seq` from a front end, which may be of no event, or of one that is in no list.
    pub fn row_id_at(&self, seq: u64) -> Option<u32> {
        Some(self.entries.get((seq as usize).checked_sub(1)?)?.row).filter(|row| *row != NONE)
    }

    pub fn row_at(&self, seq: u64) -> Option<&Row> {
        Some(&self.rows[self.row_id_at(seq)? as usize])
    }

    pub fn class(&self, row: &Row) -> &RowClass<'static> {
        &self.classes[row.class as usize]
    }

    pub fn stream(&self, kind: RowKind) -> &[u32] {
        &self.streams[kind as usize]
    }

    pub fn now_ms(&self) -> u32 {
        self.entries.last().map_or(0, |entry| entry.time_ms)
    }

    pub fn span_ms(&self) -> u64 {
        let now = u64::from(self.now_ms());
        let mut span = if self.is_whole { now + 1 } else { 5000 };
        while span <= now {
            span += span / 4;
        }
        span
    }

    pub fn hash(&self, value: impl Hash) -> u64 {
        self.hasher.hash_one(value)
    }

    /// The `seq` of the event that is being taken in.
    pub fn seq(&self) -> u32 {
        self.entries.len() as u32
    }

    /// Puts the event that is being taken in into a row.
    pub fn list(&mut self, row: u32) {
        let seq = self.seq();
        self.entries[seq as usize - 1].row = row;
        let kind = self.class(&self.rows[row as usize]).kind;
        self.streams[kind as usize].push(seq);
    }

    pub fn class_id(&mut self, class: RowClass) -> u32 {
        let (hash, next) = (self.hash(&class), self.classes.len() as u32);
        let id = *self.class_ids.entry(hash).or_insert(next);
        if id == next {
            self.classes.push(class.into_owned());
        }
        id
    }

    pub fn new_row(&mut self, row: Row, text: &[&str]) -> u32 {
        self.rows.push(row);
        self.texts.push(text);
        self.rows.len() as u32 - 1
    }

    /// A recent row that is just like this one, or else a new one.
    pub fn shared_row(&mut self, row: Row, text: &[&str]) -> u32 {
        let hash = self.hash((u64::from(row.image) << 32 | u64::from(row.class), text));
        if let Some(known) = self.recent[0].get(&hash) {
            return *known;
        }
        let id = self.recent[1].get(&hash).copied().unwrap_or_else(|| self.new_row(row, text));
        if self.recent[0].len() >= RECENT_ROWS {
            self.recent.swap(0, 1);
            self.recent[0].clear();
        }
        self.recent[0].insert(hash, id);
        id
    }

    /// Takes the report's changes in place of the live ones.
    pub fn finish(&mut self, changes: Vec<Change>) {
        self.processes.end_all(self.now_ms());
        self.set_final_changes(changes);
        self.recent = Default::default();
        self.is_whole = true;
    }
}
