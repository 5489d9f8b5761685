//! A value is a text in which each part that is not constant is a symbol: a character of Unicode's private planes that
//! stands for it. So two uses of one temporary file have the same name, and what a part may hold goes wherever it is
//! pasted, even into a text that is parsed again.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    rc::Rc,
};

use rustc_hash::FxHashMap;

use super::record::End;
use crate::{Origin, texts::UNKNOWN};

const FIRST_SYMBOL: char = '\u{f0000}';
/// Separates the items of an array, and the fields of a word.
pub const SEPARATOR: char = '\0';
/// How many marks of one origin a value keeps.
const MAX_MARKS: usize = 4;

/// Where some of a value may have come from.
#[derive(PartialEq, Eq, Hash)]
pub struct Mark {
    pub origin: Origin,
    pub from: End,
    pub address: Option<String>,
    /// Whether a command in a start-up file gets it.
    pub is_at_start_up: bool,
}

impl Mark {
    /// Whether it matters where the value is run, and not where it is sent.
    pub fn may_be_code(&self) -> bool {
        matches!(self.origin, Origin::Download | Origin::Hidden | Origin::Decoded)
    }
}

pub type Marks = Vec<Rc<Mark>>;

struct Symbol {
    marks: Marks,
    /// What it stands for, if it is constant text that was decoded.
    decoded: Option<String>,
}

#[derive(Default)]
pub struct Symbols {
    all: Vec<Symbol>,
    by_key: FxHashMap<u64, char>,
    pub is_full: bool,
}

pub fn is_unknown(character: char) -> bool {
    character == UNKNOWN || character >= FIRST_SYMBOL
}

/// A script's text without what would be taken for symbols, and without what a shell or an editor ignores.
pub fn clean(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace(SEPARATOR, "");
    if text.is_ascii() { text } else { text.replace(|character| character >= FIRST_SYMBOL, "_") }
}

impl Symbols {
    /// The symbol of a value with these marks. The same key gives the same symbol.
    pub fn marked(&mut self, key: impl Hash, marks: Marks, decoded: Option<String>) -> String {
        let mut hasher = DefaultHasher::new();
        (key, &marks).hash(&mut hasher);
        let Some(next) = char::from_u32(FIRST_SYMBOL as u32 + self.all.len() as u32) else {
            self.is_full = true;
            return UNKNOWN.into();
        };
        let symbol = self.by_key.entry(hasher.finish()).or_insert_with(|| {
            self.all.push(Symbol { marks, decoded });
            next
        });
        symbol.to_string()
    }

    pub fn unknown(&mut self, key: impl Hash) -> String {
        self.marked(key, Marks::new(), None)
    }

    /// The symbol of something that is made from `text`.
    pub fn derived(&mut self, key: impl Hash, text: &str) -> String {
        self.marked((key, text), self.marks(text), None)
    }

    fn get(&self, character: char) -> Option<&Symbol> {
        self.all.get((character as usize).checked_sub(FIRST_SYMBOL as usize)?)
    }

    pub fn marks(&self, text: &str) -> Marks {
        let mut marks = Marks::new();
        if !text.is_ascii() {
            for mark in
                text.chars().filter_map(|character| self.get(character)).flat_map(|symbol| &symbol.marks)
            {
                let alike = marks.iter().filter(|known| known.origin == mark.origin);
                if alike.count() < MAX_MARKS && !marks.contains(mark) {
                    marks.push(mark.clone());
                }
            }
        }
        marks
    }

    /// A value with its decoded parts written out, up to about `limit` bytes.
    pub fn reveal(&self, text: &str, limit: usize) -> String {
        let mut revealed = String::new();
        for character in text.chars() {
            match self.get(character).and_then(|symbol| symbol.decoded.as_ref()) {
                Some(decoded) if revealed.len() + decoded.len() <= limit => {
                    revealed += decoded.trim_end_matches('\n')
                }
                _ => revealed.push(character),
            }
        }
        revealed
    }
}

/// A value as `texts` takes it.
pub fn plain(text: &str) -> String {
    text.chars().map(|character| if is_unknown(character) { UNKNOWN } else { character }).collect()
}
