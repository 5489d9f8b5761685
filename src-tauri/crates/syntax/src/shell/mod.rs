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

/// Only this much of a script is read.
const MAX_BYTES: usize = 1 << 20;

/// Adds a script's places and flows to `facts`, as those of `file` from `first_line` on. It gives what the script's
/// standard output may hold, with what was used to get it.
pub fn read(file: &str, first_line: u32, text: &str, facts: &mut Facts) -> Vec<(Origin, String)> {
    if !may_matter(text) {
        return Vec::new();
    }
    let text = values::clean(text);
    let start = &text[..text.floor_char_boundary(MAX_BYTES)];
    let (script, gap) = parse::parse(start, Position::From(first_line));
    let mut reader = Reader::new(start.len());
    reader.lines = (first_line, first_line);
    reader.record.gap = gap.or((start.len() < text.len()).then_some("is a shell script of more than 1 MiB"));
    let output = reader.script(&script);
    reader.record.add_to(facts, file);
    reader.symbols.marks(&output).iter().map(|mark| (mark.origin, mark.from.what.clone())).collect()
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
