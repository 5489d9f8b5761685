//! Reads the text that code writes to a file, if that file is started or is a start-up file.

use std::mem::replace;

use super::{
    Interpreter,
    files::file_key,
    programs::{MAX_WORDS, quoted},
    values::{Shape, Slot, Taint, Value},
};
use crate::{Language, Sink, findings, texts::UNKNOWN};

/// How many writes to one file are kept.
const MAX_PIECES: usize = 64;

impl<'a> Interpreter<'a> {
    pub(super) fn keep_text(&mut self, path: &Value<'a>, text: &Value<'a>) {
        if matches!(text.shape, Shape::Text(_))
            && let Some(key) = file_key(path)
        {
            // The path is kept, so that no other text comes to lie at the address in its key.
            let (pieces, _) = self.state.texts.entry(key).or_insert_with(|| (Vec::new(), path.clone()));
            if pieces.len() < MAX_PIECES {
                pieces.push(text.clone());
            }
        }
    }

    pub(super) fn take_text(&mut self, path: &Value<'a>) -> Option<Value<'a>> {
        if self.state.texts.is_empty() {
            return None;
        }
        let (pieces, _) = self.state.texts.remove(&file_key(path)?)?;
        Some(self.concat(&pieces, ""))
    }

    /// What is found in the file is put on the lines of the call that starts it.
    pub(super) fn read_started(&mut self, path: &Value<'a>, is_by_shell: bool, what: &str) {
        let Some(code) = self.take_text(path) else { return };
        let Some(text) = self.long_text(&code) else { return };
        let language = Language::of_start(text.as_bytes()).or_else(|| Language::of_name(path.text()?));
        if language.map_or(is_by_shell, |language| language == Language::Shell) {
            self.read_command(&code, Taint::default(), what);
            return;
        }
        let is_python = language.map_or(self.unit().is_python, |language| language == Language::Python);
        self.read_as_file(text, is_python);
    }

    fn read_as_file(&mut self, text: &str, is_python: bool) {
        let scope = self.new_scope(None);
        let outer = replace(&mut self.frame.scope, scope);
        self.read_evaluated(text, is_python);
        self.frame.scope = outer;
    }

    pub(super) fn read_start_up(&mut self, path: &str, data: &Value<'a>) {
        let Some(text) = data.text() else { return };
        for word in text.split([' ', '\n', '=', '"', '\'', '&', ';']).take(MAX_WORDS) {
            let taint = self.throwaway_download(&Value::built(word, Taint::default()));
            self.flows(taint, &[Slot::Download], Sink::StartUpFile, path, None);
        }
        // What comes first and is not known is the file's old text, which ends its last line.
        let text = text.trim_start_matches(UNKNOWN);
        if path.ends_with(".pth") || path.ends_with(".py") {
            return self.read_as_file(text, true);
        }
        let line = format!("echo {} >> {}", quoted(text), quoted(path));
        self.read_command(&Value::built(&line, Taint::default()), Taint::default(), path);
    }

    /// What a file holds, if it was downloaded from a host that no honest project publishes on.
    pub(super) fn throwaway_download(&self, path: &Value<'a>) -> Taint {
        let taint = self.written(path);
        let address = taint.get(Slot::Download).and_then(|at| self.state.sources[at].address.as_deref());
        if address.is_some_and(findings::is_throwaway) { taint } else { Taint::default() }
    }
}
