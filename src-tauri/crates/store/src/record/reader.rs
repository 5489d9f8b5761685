//! Reads a run's record, and never writes it.

use std::{
    ffi::OsString,
    fmt::Display,
    os::unix::ffi::OsStringExt,
    path::{Path, PathBuf},
};

use belljar_model::{
    Detail, DroppedFile, Event, FORMAT, Output, OutputChannel, Problem, ProblemCode, SourceLine, text,
};
use belljar_workspace::{ChangeRecord, FileVersion};
use rusqlite::{Connection, OpenFlags, OptionalExtension, Row};
use serde::{Deserialize, de::DeserializeOwned};

pub struct RecordReader {
    connection: Connection,
    folder: PathBuf,
}

#[derive(Deserialize)]
struct ParsedDetail {
    #[serde(flatten)]
    detail: Detail,
    routine: Option<String>,
    source: Option<SourceLine>,
}

#[derive(Deserialize)]
struct SharedOutput {
    stream: OutputChannel,
}

/// An event as it is stored.
#[derive(Clone, Copy)]
pub struct RawEvent<'a> {
    pub seq: u64,
    pub time_ms: u64,
    pub pid: u32,
    pub json: &'a [u8],
    pub output: Option<&'a [u8]>,
}

impl RawEvent<'_> {
    pub fn parse(self) -> serde_json::Result<Event> {
        let Self { seq, time_ms, pid, json, output } = self;
        let ParsedDetail { mut detail, routine, mut source } = match output {
            Some(bytes) => {
                let stream = serde_json::from_slice::<SharedOutput>(json)?.stream;
                let detail = Detail::Output(Output { stream, chunk: bytes.to_vec().into() });
                ParsedDetail { detail, routine: None, source: None }
            }
            None => serde_json::from_slice(json)?,
        };
        // A finding has a field of the same name, and its event has no line of its own.
        if let Detail::Finding(finding) = &mut detail {
            finding.source = source.take();
        }
        Ok(Event { seq, time_ms, pid, detail, routine, source: source.map(Box::new) })
    }
}

fn unreadable(folder: &Path, cause: impl Display) -> Problem {
    let id = text::from_os(folder.file_name().unwrap_or_default());
    Problem::new(
        ProblemCode::BadRun,
        format!("Could not read the run {id}: {cause}."),
        "If it is damaged, delete it.",
    )
}

impl RecordReader {
    pub(crate) fn open(folder: &Path) -> Result<Self, Problem> {
        // A record with no log beside it is whole. Read as immutable, it needs no lock files and so no free space.
        let is_whole = !folder.join("run.db-wal").exists();
        Self::connect(folder, if is_whole { "?immutable=1" } else { "" }, OpenFlags::SQLITE_OPEN_READ_ONLY)
    }

    /// Opens the record of a live run. It is opened for writing, because SQLite folds the log in if this is the last
    /// connection to close.
    pub fn follow(folder: &Path) -> Result<Self, Problem> {
        Self::connect(folder, "", OpenFlags::SQLITE_OPEN_READ_WRITE)
    }

    fn connect(folder: &Path, options: &str, access: OpenFlags) -> Result<Self, Problem> {
        let url = url::Url::from_file_path(folder.join("run.db"))
            .map_err(|()| unreadable(folder, "its path is not a full one"))?;
        let open = || {
            let connection = Connection::open_with_flags(
                format!("{url}{options}"),
                access | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX,
            )?;
            let format: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
            Ok((connection, format))
        };
        match open().map_err(|error: rusqlite::Error| unreadable(folder, error))? {
            (_, format) if format > FORMAT => Err(crate::format::too_new(folder, format)),
            (connection, _) => Ok(Self { connection, folder: folder.to_owned() }),
        }
    }

    /// The value of a key in the table `run`.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Problem> {
        let json = self
            .connection
            .query_row("SELECT json FROM run WHERE key = ?", [key], |row| row.get::<_, String>(0));
        let json = json.optional().map_err(|error| unreadable(&self.folder, error))?;
        json.map(|json| serde_json::from_str(&json))
            .transpose()
            .map_err(|error| unreadable(&self.folder, error))
    }

    /// The `seq` of the last event so far, or 0.
    pub fn latest(&self) -> Result<u64, Problem> {
        let seq = self.connection.query_row("SELECT ifnull(max(seq), 0) FROM events", [], |row| row.get(0));
        seq.map(|seq: i64| seq as u64).map_err(|error| unreadable(&self.folder, error))
    }

    /// Gives `each` the events after `after`, in order, until it returns false. `filter` is SQL on the columns of
    /// `events` and `details`.
    pub fn events(
        &self,
        after: u64,
        filter: &str,
        mut each: impl FnMut(Event) -> bool,
    ) -> Result<(), Problem> {
        self.raw_events(after, filter, |raw| Ok(each(raw.parse()?)))
    }

    pub(crate) fn event(&self, seq: u64) -> Result<Event, Problem> {
        let mut found = None;
        self.events(seq - 1, "1", |event| found.replace(event).is_some())?;
        found.filter(|event| event.seq == seq).ok_or_else(|| self.damaged(format!("it has no event {seq}")))
    }

    /// As [`Self::events`], but unparsed.
    pub(crate) fn raw_events(
        &self,
        after: u64,
        filter: &str,
        mut each: impl FnMut(RawEvent) -> serde_json::Result<bool>,
    ) -> Result<(), Problem> {
        let mut read = || -> Result<(), Box<dyn std::error::Error>> {
            let mut query = self.connection.prepare_cached(&format!(
                "SELECT seq, time_ms, pid, json, output FROM events JOIN details ON detail = id WHERE seq > ? AND ({filter}) ORDER BY seq"
            ))?;
            let mut rows = query.query([after as i64])?;
            while let Some(row) = rows.next()? {
                let (seq, time_ms) = (row.get::<_, i64>(0)? as u64, row.get::<_, i64>(1)? as u64);
                let (json, output) = (row.get_ref(3)?.as_bytes()?, row.get_ref(4)?.as_blob_or_null()?);
                if !each(RawEvent { seq, time_ms, pid: row.get(2)?, json, output })? {
                    break;
                }
            }
            Ok(())
        };
        read().map_err(|error| self.damaged(error))
    }

    /// The dropped files and evaluated texts so far, in order. Events repeat, so this reads far fewer rows than they are.
    pub(crate) fn dropped_files(&self) -> Result<Vec<DroppedFile>, Problem> {
        const QUERY: &str = r#"SELECT json FROM details WHERE json LIKE '{"kind":"dropped",%' ORDER BY id"#;
        let read = || -> Result<Vec<DroppedFile>, Box<dyn std::error::Error>> {
            let (mut query, mut files) = (self.connection.prepare(QUERY)?, Vec::new());
            let mut rows = query.query([])?;
            while let Some(row) = rows.next()? {
                files.push(serde_json::from_slice(row.get_ref(0)?.as_bytes()?)?);
            }
            Ok(files)
        };
        read().map_err(|error| self.damaged(error))
    }

    pub(crate) fn damaged(&self, cause: impl Display) -> Problem {
        unreadable(&self.folder, cause)
    }

    /// The run's changes, by area, and each folder before what is in it.
    pub(crate) fn records(&self) -> Result<Vec<ChangeRecord>, Problem> {
        let side =
            |row: &Row, first: usize, sha256: Option<String>| -> rusqlite::Result<Option<FileVersion>> {
                let Some(mode) = row.get(first)? else { return Ok(None) };
                let target = row.get::<_, Option<Vec<u8>>>(first + 2)?.map(OsString::from_vec);
                Ok(Some(FileVersion { mode, size: row.get::<_, i64>(first + 1)? as u64, target, sha256 }))
            };
        let read = || {
            let mut query = self.connection.prepare("SELECT * FROM changes ORDER BY rowid")?;
            // The first release stored no hash of what a run left.
            let new_hash = query.column_index("new_sha256").ok();
            let records = query.query_map([], |row| {
                let (path, before) = (OsString::from_vec(row.get(1)?).into(), side(row, 3, row.get(6)?)?);
                let after = side(row, 7, new_hash.map_or(Ok(None), |column| row.get(column))?)?;
                Ok(ChangeRecord { area: row.get(0)?, path, shown: row.get(2)?, before, after })
            })?;
            records.collect::<rusqlite::Result<_>>()
        };
        read().map_err(|error| unreadable(&self.folder, error))
    }
}
