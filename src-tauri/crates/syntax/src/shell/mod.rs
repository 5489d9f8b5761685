//! Reads shell scripts and command lines.
//!
//! `parse` and `scan` turn the text into a `script`. `reader` walks that with `values` in place of the real ones, and
//! each command acts on them as its role in `table` says.

mod commands;
mod decode;
mod evaluate;
mod files;
mod network;
mod parse;
mod reader;
mod record;
mod scan;
mod script;
mod table;
#[cfg(test)]
mod tests;
mod values;
mod variables;

use self::{parse::Position, reader::Reader, table::Role};
use crate::{Facts, Origin, texts};

/// Only this much of a script is read. A generated `configure` can have a few mebibytes.
const MAX_BYTES: usize = 4 << 20;

/// Something that a script's output may hold.
pub struct Content {
    pub origin: Origin,
    /// What was used to get it.
    pub what: String,
    /// Where it was downloaded from.
    pub address: Option<String>,
}

/// What a script leaves to the program that starts it.
#[derive(Default)]
pub struct Effects {
    pub printed: Vec<Content>,
    /// The files that it writes, by their paths.
    pub written: Vec<(String, Vec<Content>)>,
}

/// Adds a script's places and flows to `facts`, as those of `file` from `first_line` on.
pub fn read(file: &str, first_line: u32, text: &str, facts: &mut Facts) -> Effects {
    if !may_matter(text) {
        return Effects::default();
    }
    let text = values::clean(text);
    let start = &text[..text.floor_char_boundary(MAX_BYTES)];
    let (script, gap) = parse::parse(start, Position::From(first_line));
    let mut reader = Reader::new(start.len());
    reader.lines = (first_line, first_line);
    reader.record.gap = gap.or((start.len() < text.len()).then_some("is a shell script of more than 4 MiB"));
    let output = reader.script(&script);
    reader.record.add_to(facts, file);
    let contents = |text: &str| -> Vec<Content> {
        let marks = reader.symbols.marks(text).into_iter();
        marks
            .map(|mark| Content {
                origin: mark.origin,
                what: mark.from.what.clone(),
                address: mark.address.clone(),
            })
            .collect()
    };
    let written = reader.files.iter().map(|(path, text)| (values::plain(path), contents(text)));
    Effects { printed: contents(&output), written: written.collect() }
}

/// Most command lines are plain words that name nothing sensitive, and those are not parsed.
fn may_matter(text: &str) -> bool {
    let is_telling =
        |word: &str| is_sensitive(word) || texts::is_secret(word) || texts::is_start_up_file(word);
    text.contains(['$', '`', '\\', '\'', '"', '<', '>', '{', '\n', '\0', '\u{feff}'])
        || text
            .split([' ', '\t', '\r', ';', '&', '|', '(', ')', '='])
            .any(|word| !word.is_empty() && is_telling(word))
}

/// Whether a word names a command that can be an end of a flow.
fn is_sensitive(word: &str) -> bool {
    use Role::*;
    table::entries(word).iter().any(|entry| {
        entry.origin.is_some()
            || matches!(entry.role, Request | Connect | Relay | Login | Transfer | Lookup | Contact)
            || matches!(entry.role, Shell | Interpreter | Eval | Source | Decode | Schedule)
    })
}
