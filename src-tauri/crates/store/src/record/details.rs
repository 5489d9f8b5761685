//! Stores each event's JSON in as few bytes as it takes.
//!
//! The JSON of a file's event is cut in three around the last name in its path. The outer parts are a template, in
//! the table `moulds`, which the other files of that folder share. The name goes in the table `casts`. The `details`
//! view puts them together again.

use std::collections::{HashMap, hash_map::Entry};

use belljar_model::{Detail, Event, OutputChannel, SourceLine};
use memchr::{memchr2, memmem, memrchr};
use rusqlite::{Connection, params};
use serde::Serialize;

const MAX_RECENT_BYTES: usize = 4 << 20;
/// What an entry of a map costs in memory, besides its text.
const ENTRY_BYTES: usize = 64;
const ROW_BYTES: usize = 10;

/// An event less its number, time and process. Most repeat, so each is stored once.
#[derive(Serialize)]
#[serde(untagged)]
enum SharedDetail<'a> {
    Output {
        kind: &'static str,
        stream: OutputChannel,
    },
    Other {
        #[serde(flatten)]
        detail: &'a Detail,
        #[serde(skip_serializing_if = "Option::is_none")]
        routine: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        source: Option<&'a SourceLine>,
    },
}

/// Writes details, and remembers the recent rows so that a repeat can share one.
#[derive(Default)]
pub struct DetailWriter {
    /// The recent templates by head and tail, with a line end between the two. JSON has none of its own.
    templates: HashMap<String, Template>,
    recent_bytes: usize,
}

struct Template {
    id: i64,
    rows_by_name: HashMap<Box<str>, i64>,
}

impl DetailWriter {
    /// Stores an event's details. Gives the id of their row in `details`, and roughly how many bytes were written.
    pub fn store(&mut self, connection: &Connection, event: &Event) -> rusqlite::Result<(i64, usize)> {
        if self.recent_bytes > MAX_RECENT_BYTES {
            *self = Self::default();
        }
        let json = super::json(&match &event.detail {
            Detail::Output(output) => SharedDetail::Output { kind: "output", stream: output.stream },
            detail => SharedDetail::Other {
                detail,
                routine: event.routine.as_deref(),
                source: event.source.as_deref(),
            },
        });
        let [head, name, tail] = split_around_name(&json).unwrap_or([&json, "", ""]);
        let mut written = 0;
        let mut count = |length: usize| {
            (written, self.recent_bytes) =
                (written + length + ROW_BYTES, self.recent_bytes + length + ENTRY_BYTES);
        };
        let template = match self.templates.entry([head, "\n", tail].concat()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let mut add = connection.prepare_cached("INSERT INTO moulds (head, tail) VALUES (?, ?)")?;
                count(head.len() + tail.len());
                new.insert(Template { id: add.insert([head, tail])?, rows_by_name: HashMap::new() })
            }
        };
        if let Some(id) = template.rows_by_name.get(name) {
            return Ok((*id, 0));
        }
        let mut add = connection.prepare_cached("INSERT INTO casts (mould, name) VALUES (?, ?)")?;
        let id = add.insert(params![template.id, name])?;
        count(name.len());
        template.rows_by_name.insert(name.into(), id);
        Ok((id, written))
    }
}

/// Cuts a file's event into head, name and tail. Any cut would do, since the parts are only joined again, but this
/// one makes head and tail repeat.
fn split_around_name(json: &str) -> Option<[&str; 3]> {
    const KEY: &[u8] = br#","path":""#;
    let is_of_file = [r#"{"kind":"file""#, r#"{"kind":"change""#].iter().any(|start| json.starts_with(start));
    let bytes = is_of_file.then_some(json.as_bytes())?;
    let path = memmem::find(bytes, KEY)? + KEY.len();
    let end = path + memchr2(b'"', b'\\', &bytes[path..])?;
    let start = memrchr(b'/', &bytes[path..end]).map_or(path, |slash| path + slash + 1);
    Some([&json[..start], &json[start..end], &json[end..]])
}
