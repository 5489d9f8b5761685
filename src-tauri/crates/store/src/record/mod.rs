//! One run's record, in SQLite. `docs/internals/store.md` describes the format.

mod details;
mod reader;

use std::{io, path::Path};

use belljar_model::{Detail, Event, FORMAT, Problem, Report, RunInfo};
use belljar_workspace::ChangeRecord;
use rusqlite::{Connection, ErrorCode, OpenFlags, params};
use serde::Serialize;

use self::details::DetailWriter;
pub use self::reader::{RawEvent, RecordReader};

/// The tables of a record. It is written without fsync: the log survives a crash of Belljar, and the run's whole
/// folder is flushed once, at its end. A row of `moulds` is a template: an event's JSON before and after a file's
/// name. A row of `casts` is a name that fills in one template.
const SCHEMA: &str = "
    PRAGMA synchronous = OFF;
    PRAGMA journal_mode = WAL;
    BEGIN;
    CREATE TABLE run (key TEXT PRIMARY KEY, json TEXT NOT NULL);
    CREATE TABLE moulds (id INTEGER PRIMARY KEY, head TEXT NOT NULL, tail TEXT NOT NULL);
    CREATE TABLE casts (id INTEGER PRIMARY KEY, mould INTEGER NOT NULL, name TEXT NOT NULL);
    CREATE VIEW details (id, json) AS SELECT casts.id, head || name || tail FROM casts JOIN moulds ON mould = moulds.id;
    CREATE TABLE events (
        seq INTEGER PRIMARY KEY,
        time_ms INTEGER NOT NULL,
        pid INTEGER NOT NULL,
        detail INTEGER NOT NULL,
        output BLOB
    );
    CREATE TABLE changes (
        area TEXT NOT NULL,
        path BLOB NOT NULL,
        shown TEXT NOT NULL,
        old_mode INTEGER,
        old_size INTEGER,
        old_target BLOB,
        old_sha256 TEXT,
        new_mode INTEGER,
        new_size INTEGER,
        new_target BLOB,
        new_sha256 TEXT
    );";

/// Writes one run's record.
pub struct RecordWriter {
    connection: Connection,
    details: DetailWriter,
    event_bytes: u64,
}

impl RecordWriter {
    pub fn create(folder: &Path) -> Result<Self, Problem> {
        let connection = Connection::open(folder.join("run.db")).map_err(failed)?;
        connection
            .execute_batch(&format!("{SCHEMA} PRAGMA user_version = {FORMAT}; COMMIT;"))
            .map_err(failed)?;
        Ok(Self { connection, details: DetailWriter::default(), event_bytes: 0 })
    }

    /// Roughly what the events take on disk, output aside.
    pub fn event_bytes(&self) -> u64 {
        self.event_bytes
    }

    pub fn begin(&self, info: &RunInfo) -> Result<(), Problem> {
        self.put("info", info)
    }

    /// Stores the report. A run that has none was interrupted.
    pub(crate) fn finish(&self, report: &Report) -> Result<(), Problem> {
        self.put("report", report)
    }

    /// Stores what a continuing run needs. Format 1 calls that `legacy`.
    pub(crate) fn put_inherited_state(&self, inherited_state: &impl Serialize) -> Result<(), Problem> {
        self.put("legacy", inherited_state)
    }

    /// Opens the record of a run that was cut off, in order to finish it.
    pub(crate) fn reopen(folder: &Path) -> Result<Self, Problem> {
        let connection =
            Connection::open_with_flags(folder.join("run.db"), OpenFlags::SQLITE_OPEN_READ_WRITE)
                .map_err(failed)?;
        Ok(Self { connection, details: DetailWriter::default(), event_bytes: 0 })
    }

    pub(crate) fn put_changes(&mut self, records: &[ChangeRecord]) -> Result<(), Problem> {
        let insert = |connection: &mut Connection| {
            let transaction = connection.transaction()?;
            let mut add =
                transaction.prepare("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
            for ChangeRecord { area, path, shown, before, after } in records {
                let [(mode, size, target), (new_mode, new_size, new_target)] = [before, after].map(|side| {
                    let target =
                        side.as_ref().and_then(|side| Some(side.target.as_ref()?.as_encoded_bytes()));
                    (side.as_ref().map(|side| side.mode), side.as_ref().map(|side| side.size as i64), target)
                });
                let path = path.as_os_str().as_encoded_bytes();
                let [hash, new_hash] = [before, after].map(|side| side.as_ref()?.sha256.as_ref());
                add.execute(params![
                    area, path, shown, mode, size, target, hash, new_mode, new_size, new_target, new_hash
                ])?;
            }
            drop(add);
            transaction.commit()
        };
        if records.is_empty() { Ok(()) } else { insert(&mut self.connection).map_err(failed) }
    }

    pub(crate) fn put(&self, key: &str, value: &impl Serialize) -> Result<(), Problem> {
        self.connection
            .execute("INSERT OR REPLACE INTO run VALUES (?, ?)", params![key, json(value)])
            .map(drop)
            .map_err(failed)
    }

    /// Stores all of the events or none.
    pub fn append(&mut self, events: &[Event]) -> Result<(), Problem> {
        self.insert(events).inspect_err(|_| self.details = DetailWriter::default()).map_err(failed)
    }

    fn insert(&mut self, events: &[Event]) -> rusqlite::Result<()> {
        const ROW_BYTES: u64 = 20;
        if events.is_empty() {
            return Ok(());
        }
        let transaction = self.connection.transaction()?;
        let mut add_event = transaction.prepare_cached("INSERT INTO events VALUES (?, ?, ?, ?, ?)")?;
        for event in events {
            let (detail, new_bytes) = self.details.store(&transaction, event)?;
            let output =
                if let Detail::Output(output) = &event.detail { Some(output.chunk.as_bytes()) } else { None };
            add_event.execute(params![event.seq as i64, event.time_ms as i64, event.pid, detail, output])?;
            self.event_bytes += ROW_BYTES + new_bytes as u64;
        }
        drop(add_event);
        transaction.commit()
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the model's maps have text keys")
}

fn failed(error: rusqlite::Error) -> Problem {
    // SQLite reports a full disk as an I/O error when it is the log's index that can't grow.
    let no_room = error.sqlite_error().is_some_and(|e| {
        e.code == ErrorCode::DiskFull || e.extended_code.get() == rusqlite::ffi::SQLITE_IOERR_SHMSIZE
    });
    Problem::storage(
        "record the run",
        &if no_room { io::ErrorKind::StorageFull.into() } else { io::Error::other(error) },
    )
}

#[cfg(test)]
mod tests {
    use belljar_model::{
        Attempt, ChangeKind, EnvironmentRead, FileAttempt, FileOperation, Finding, LiveChange, Output,
        OutputChannel, Severity, SourceLine,
    };

    use super::*;

    fn read_of(seq: u64, path: String) -> Event {
        let (operation, attempt) = (FileOperation::Read, Attempt::ALLOWED);
        let detail =
            Detail::File(FileAttempt { operation, path, target: None, mode: None, decoy: None, attempt });
        Event {
            seq,
            time_ms: seq,
            pid: 3,
            detail,
            routine: Some("Loading the system's libraries and their data.".into()),
            source: None,
        }
    }

    /// What comes back, and the record's size.
    fn stored(events: &[Event]) -> (Vec<Event>, u64) {
        let (folder, mut read) = (tempfile::tempdir().unwrap(), Vec::new());
        RecordWriter::create(folder.path()).unwrap().append(events).unwrap();
        let each = |event| {
            read.push(event);
            true
        };
        RecordReader::open(folder.path()).unwrap().events(0, "1", each).unwrap();
        (read, folder.path().join("run.db").metadata().unwrap().len())
    }

    #[test]
    fn any_path_comes_back_as_it_was() {
        let paths = [
            "",
            "/",
            "a",
            "/a/",
            "/a/b",
            "/a/b",
            "/a\"/b\\",
            "/é/ü\n",
            "/\0",
            r#"/x","path":"/y"#,
            "/1",
            "/01",
            "/1e3",
        ];
        let events: Vec<_> = (1..).zip(paths).map(|(seq, path)| read_of(seq, path.into())).collect();
        assert_eq!(stored(&events).0, events);
    }

    #[test]
    fn the_line_of_an_event_or_a_finding_comes_back() {
        let line = SourceLine { package: Some("pad".into()), ..SourceLine::new("node_modules/pad/a.js", 7) };
        let read = |seq| read_of(seq, "/project/.env".into());
        let finding =
            Finding { source: Some(line.clone()), ..Finding::new("a", Severity::Note, String::new(), "") };
        let (variables, source) = (Detail::Environment(EnvironmentRead { name: None }), Some(Box::new(line)));
        let events = [
            read(1),
            Event { source: source.clone(), ..read(2) },
            Event { detail: variables, source, ..read(3) },
            Event { detail: Detail::Finding(finding.into()), ..read(4) },
        ];
        assert_eq!(stored(&events).0, events);
    }

    #[test]
    fn an_event_takes_under_100_bytes_though_no_path_repeats() {
        let path =
            |n: u64| format!("/project/node_modules/@scope/package-{}/dist/commonjs/module-{n}.js", n / 10);
        let read = |seq| read_of(seq, path(seq));
        let change = |seq| Detail::Change(LiveChange { path: path(seq), change: Some(ChangeKind::Added) });
        let changes = (1..=30_000).map(|seq| Event { detail: change(seq), routine: None, ..read(seq) });
        for events in [(1..=30_000).map(read).collect::<Vec<_>>(), changes.collect()] {
            let (read, bytes) = stored(&events);
            assert!(read == events && bytes / 30_000 < 100, "{bytes}");
        }
    }

    #[test]
    fn events_are_stored_whole_and_repeats_share_a_row() {
        let folder = tempfile::tempdir().unwrap();
        let output = Detail::Output(Output { stream: OutputChannel::Stdout, chunk: vec![0xff, 0].into() });
        let details = [Detail::Fork { parent: 2 }, output, Detail::Fork { parent: 2 }];
        let events = (1..).zip(details).map(|(seq, detail)| Event {
            seq,
            time_ms: 5,
            pid: 3,
            detail,
            routine: None,
            source: None,
        });
        RecordWriter::create(folder.path()).unwrap().append(&events.collect::<Vec<_>>()).unwrap();

        let db = Connection::open(folder.path().join("run.db")).unwrap();
        let mut query = db
            .prepare("SELECT id, json, output FROM events JOIN details ON detail = id ORDER BY seq")
            .unwrap();
        let rows = query.query_map([], |row| row.try_into()).unwrap();
        let fork = (1, r#"{"kind":"fork","parent":2}"#.to_owned(), None);
        let output = (2, r#"{"kind":"output","stream":"stdout"}"#.to_owned(), Some(vec![0xff, 0]));
        assert_eq!(
            rows.collect::<Result<Vec<(i64, String, Option<Vec<u8>>)>, _>>().unwrap(),
            [fork.clone(), output, fork]
        );
        assert_eq!(db.pragma_query_value(None, "user_version", |row| row.get(0)), Ok(1));
    }
}
