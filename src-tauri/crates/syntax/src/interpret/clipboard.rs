//! Code that watches the clipboard for a wallet's address, and puts another in its place.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    Interpreter,
    values::{Arguments, Slot, Taint, Value},
};
use crate::Sink;

/// The methods that compare a text with a pattern.
pub const MATCHERS: [&str; 6] = ["test", "match", "fullmatch", "search", "startsWith", "startswith"];

/// What a pattern for a wallet's address has: its prefix or a class, and then a few dozen letters and digits.
static ADDRESS_PATTERN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:0x|bc1|\[13\]).*\]\{[2-9][0-9][,}]").expect("the pattern is valid"));

/// A comparison of what was on the clipboard with a pattern.
#[derive(Clone, Copy)]
pub struct Watch {
    unit: usize,
    taint: Taint,
    is_for_address: bool,
}

impl<'a> Interpreter<'a> {
    pub(super) fn note_match(&mut self, receiver: &Value<'a>, arguments: &Arguments<'a>) {
        let taint = receiver.taint | self.taint_of_all(arguments);
        if taint.has(Slot::Desktop) {
            let is_for_address = self.watch().is_some_and(|watch| watch.is_for_address)
                || arguments.at(0).text().is_some_and(|pattern| ADDRESS_PATTERN.is_match(pattern));
            self.state.watch = Some(Watch { unit: self.frame.unit, taint, is_for_address });
        }
    }

    fn watch(&self) -> Option<Watch> {
        self.state.watch.filter(|watch| watch.unit == self.frame.unit)
    }

    pub(super) fn set_clipboard(&mut self, what: &str, text: &Value<'a>) {
        self.state.acts += 1;
        let Some(watch) = self.watch() else { return };
        let is_swap = match text.constant() {
            Some(text) => text.len() >= 26 && text.bytes().all(|byte| byte.is_ascii_alphanumeric()),
            None => watch.is_for_address && text.taint.is_empty(),
        };
        if is_swap {
            self.flows(watch.taint, &[Slot::Desktop], Sink::Clipboard, what, None);
        }
    }
}
