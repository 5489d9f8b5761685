//! Puts together the text that a program evaluates, and keeps a copy of it like a dropped file.

use std::collections::{HashMap, HashSet, VecDeque};

use base64::prelude::*;
use belljar_model::{DroppedFile, SourceLine};

use crate::{files::SandboxFiles, pattern::hash, wording::shorten};

/// The base64 of 256 KiB. The rest of a text is left out.
const MAX_DIGITS: usize = (256_usize << 10).div_ceil(3) * 4;
/// How many texts can be on their way at once.
const MAX_ARRIVING: usize = 32;
const MAX_TEXTS: usize = 200;
const MAX_TOTAL_BYTES: usize = 16 << 20;
/// A library that generates code does so from a few lines, and must not use up the room.
const MAX_TEXTS_OF_LINE: usize = 10;
const MIN_BYTES: usize = 24;

#[derive(Default)]
pub struct EvaluatedTexts {
    /// Each text's digits so far, with the hash of its process and its id.
    arriving: VecDeque<(u64, Vec<u8>)>,
    /// The hashes of the texts that were kept.
    kept: HashSet<u64>,
    kept_bytes: usize,
    counts_by_line: HashMap<u64, usize>,
}

impl EvaluatedTexts {
    pub fn count(&self) -> usize {
        self.kept.len()
    }

    pub fn add_digits(&mut self, key: u64, more: &str) {
        let mut digits = self.take_digits(key).unwrap_or_default();
        let room = MAX_DIGITS - digits.len();
        digits.extend(more.bytes().filter(|digit| *digit != b'=').take(room));
        self.arriving.truncate(MAX_ARRIVING - 1);
        self.arriving.push_front((key, digits));
    }

    pub fn take_text(&mut self, key: u64) -> Option<Vec<u8>> {
        BASE64_URL_SAFE_NO_PAD.decode(self.take_digits(key)?).ok()
    }

    fn take_digits(&mut self, key: u64) -> Option<Vec<u8>> {
        let index = self.arriving.iter().position(|(known, _)| *known == key)?;
        self.arriving.remove(index).map(|(_, digits)| digits)
    }

    /// None for a text that is trivial, has been kept already, or is past a limit.
    pub fn keep(
        &mut self,
        text: &[u8],
        interpreter: &str,
        source: Option<&SourceLine>,
        files: &SandboxFiles,
    ) -> Option<DroppedFile> {
        let (identity, place) = (hash(text), source.map(|source| format!("{}:{}", source.file, source.line)));
        let line = hash(&place);
        let has_room = self.kept.len() < MAX_TEXTS
            && self.kept_bytes + text.len() <= MAX_TOTAL_BYTES
            && self.counts_by_line.get(&line).is_none_or(|count| *count < MAX_TEXTS_OF_LINE);
        if !has_room || is_trivial(text, interpreter) || !self.kept.insert(identity) {
            return None;
        }
        self.kept_bytes += text.len();
        *self.counts_by_line.entry(line).or_default() += 1;
        let (sha256, kept_at) = files.keep(text).unzip();
        Some(DroppedFile {
            path: match &place {
                Some(place) => format!("text evaluated at {}", shorten(place)),
                None => format!("text evaluated by {interpreter}"),
            },
            size: text.len() as u64,
            sha256,
            kept_at,
            evaluated_by: Some(interpreter.to_owned()),
            evaluated_at: source.cloned(),
        })
    }
}

/// Whether a text is very short or calls nothing, as with `return this` or a type's name.
fn is_trivial(text: &[u8], interpreter: &str) -> bool {
    // JavaScript puts this around what `Function` is given.
    let body = text.strip_prefix(b"(function anonymous(").unwrap_or(text).trim_ascii();
    body.len() < MIN_BYTES || (interpreter != "bash" && memchr::memchr2(b'(', b'`', body).is_none())
}
