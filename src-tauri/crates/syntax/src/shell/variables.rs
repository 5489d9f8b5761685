//! Keeps a script's variables, and expands its words.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    decode,
    reader::Reader,
    script::{Part, Variable, Word, assignment, is_assignment},
    table::TABLE,
    values::{SEPARATOR, is_unknown},
};
use crate::{Origin, findings};

/// A variable, with the value that it had before a change.
pub type Change = (Rc<str>, Option<Rc<str>>);

#[derive(Default)]
pub struct Variables {
    values: FxHashMap<Rc<str>, Option<Rc<str>>>,
    log: Vec<Change>,
    /// What the function in hand has declared as its own.
    pub locals: Option<Vec<Change>>,
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<Rc<str>> {
        self.values.get(name)?.clone()
    }

    pub fn set(&mut self, name: &str, value: Option<Rc<str>>) -> Change {
        let name: Rc<str> = name.into();
        let change = (name.clone(), self.values.insert(name, value).flatten());
        self.log.push(change.clone());
        change
    }

    pub fn restore(&mut self, changes: Vec<Change>) {
        for (name, old) in changes.into_iter().rev() {
            self.set(&name, old);
        }
    }

    /// How many changes there have been.
    pub fn changes(&self) -> usize {
        self.log.len()
    }

    /// The first change of each variable since there were `start` changes.
    pub fn changed_since(&self, start: usize) -> Vec<Change> {
        let mut seen = FxHashSet::default();
        self.log[start..].iter().filter(|(name, _)| seen.insert(name)).cloned().collect()
    }

    pub fn undo(&mut self, start: usize) {
        self.values.extend(self.log.drain(start..).rev());
    }
}

impl Reader {
    /// Does an assignment that has been expanded.
    pub fn assign(&mut self, text: &str) -> Option<Change> {
        let (name, value, adds) = assignment(text)?;
        let mut whole = String::new();
        if adds && let Some(old) = self.variables.get(name) {
            self.append(&mut whole, &old);
        }
        whole += value;
        Some(self.variables.set(name, Some(whole.into())))
    }

    /// A word as one text. An array's items each start with a separator.
    pub fn text(&mut self, word: &Word) -> String {
        let text = self.expand(word, false);
        if matches!(word.last(), Some(Part::List(_))) { text } else { text.replace(SEPARATOR, " ") }
    }

    /// The arguments that a word becomes.
    pub fn fields(&mut self, word: &Word) -> Vec<String> {
        if is_assignment(word) {
            return vec![self.text(word)];
        }
        let text = self.expand(word, true);
        let has_bare =
            |wanted| word.iter().any(|part| matches!(part, Part::Bare(text) if text.contains(wanted)));
        if text.is_empty() && word.iter().any(|part| matches!(part, Part::Quoted(_))) {
            return vec![text];
        }
        let has_braces = has_bare('{') && has_bare(',');
        let mut fields = Vec::new();
        for field in text.split(SEPARATOR).filter(|field| !field.is_empty()) {
            let braces =
                field.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
            let (before, (items, after)) = braces.filter(|_| has_braces).unwrap_or((field, ("", "")));
            for item in items.split(',') {
                if self.spend(size_of::<String>() + before.len() + after.len()) {
                    fields.push([before, item, after].concat());
                }
            }
        }
        fields
    }

    fn expand(&mut self, word: &Word, splits: bool) -> String {
        let mut text = String::new();
        for part in word {
            let (value, is_quoted) = match part {
                Part::Bare(more) | Part::Quoted(more) => {
                    self.append(&mut text, more);
                    continue;
                }
                Part::Variable(variable) => (self.nested(|this| this.variable(variable)), variable.is_quoted),
                Part::Output { script, is_quoted } => {
                    let output = self.subshell(|this| this.run(script, false));
                    (output.trim_end_matches('\n').into(), *is_quoted)
                }
                Part::Producer(script) => {
                    let output = self.subshell(|this| this.run(script, false));
                    let path = format!("/dev/fd/{}", self.symbols.unknown(&output));
                    self.files.insert(path.clone(), output);
                    (path, true)
                }
                Part::Consumer(script) => {
                    self.subshell(|this| this.run(script, false));
                    let path = format!("/dev/fd/{}", self.symbols.unknown(self.consumers.len()));
                    self.consumers.insert(path.clone(), script.clone());
                    (path, true)
                }
                Part::List(items) => {
                    let items = items.iter().flat_map(|item| self.fields(item));
                    (items.map(|item| format!("{SEPARATOR}{item}")).collect(), true)
                }
            };
            let value = if splits && !is_quoted { value.replace([' ', '\t', '\n'], "\0") } else { value };
            self.append(&mut text, &value);
        }
        text
    }

    fn variable(&mut self, variable: &Variable) -> String {
        let name = variable.name.as_str();
        let edit = self.text(&variable.edit);
        let value = match (name, name.parse::<usize>()) {
            ("@" | "*", _) => self.arguments.as_ref().map(|arguments| {
                let first = edit.strip_prefix(':').and_then(|first| first.parse().ok()).unwrap_or(1_usize);
                let given = arguments.get(first.saturating_sub(1)..).unwrap_or_default();
                if name == "*" { given.join(" ") } else { given.join("\0") + "\0" }
            }),
            (_, Ok(number)) => {
                self.arguments.as_ref().and_then(|all| all.get(number.checked_sub(1)?).cloned())
            }
            _ => self
                .variables
                .get(name)
                .map(|value| value.to_string())
                .or_else(|| TABLE.variables.get(name).cloned()),
        };
        let value = match (value, variable.index) {
            (Some(items), Some(index)) => {
                items.trim_start_matches(SEPARATOR).split(SEPARATOR).nth(index).map(Into::into)
            }
            (value, _) => value,
        };
        self.spend(value.as_ref().map_or(0, String::len));
        let operand = edit.strip_prefix(':').unwrap_or(&edit);
        if let Some(other) = operand.strip_prefix('+') {
            return other.into();
        }
        let default = operand.strip_prefix(['-', '=']);
        let value = match (value, default) {
            (Some(value), _) if !value.is_empty() || default.is_none() => value,
            (_, Some(default)) if !default.is_empty() => {
                if operand.starts_with('=') {
                    self.variables.set(name, Some(default.into()));
                }
                default.into()
            }
            _ if TABLE.identity_variables.iter().any(|known| known == name) => {
                // A variable is the same on every line, so that paths with it are.
                let value = self.source(Origin::Identity, &format!("${name}"));
                self.variables.set(name, Some(value.as_str().into()));
                value
            }
            _ if findings::is_login_variable(name) => self.source(Origin::Secret, &format!("${name}")),
            _ => self.symbols.unknown(name),
        };
        if edit.is_empty() || default.is_some() || operand.starts_with('?') || name == "@" {
            return value;
        }
        let may_edit = !value.contains(is_unknown)
            || edit.starts_with(['%', '/'])
            || edit == "##*/" && value.contains('/');
        let edited = if may_edit && edit.len() < 256 { decode::edit(&value, &edit) } else { None };
        edited.unwrap_or_else(|| self.symbols.derived(&edit, &value))
    }
}
