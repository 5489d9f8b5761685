//! What is known of a value: its shape, and where its data may have come from.

use std::{
    ops::{BitOr, BitOrAssign, Deref},
    rc::Rc,
};

use rustc_hash::FxHashMap;

use super::{files::Channel, rules::Api};
use crate::texts::UNKNOWN;

/// A longer text is taken for no name, path, address or command.
pub const MAX_SHORT_TEXT: usize = 4096;

/// The kinds of data that are followed apart, so that a harmless one never takes the place of a worse one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    Secret,
    /// A file of credentials that honest clients of some service read.
    Login,
    Environment,
    Identity,
    Desktop,
    Download,
    Hidden,
    Decoded,
}

/// For each [`Slot`], the number of one source that the data may have come from, or 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Taint([u16; 8]);

impl Taint {
    pub fn of(slot: Slot, source: u16) -> Self {
        let mut taint = Self::default();
        taint.0[slot as usize] = source;
        taint
    }

    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    pub fn get(self, slot: Slot) -> Option<usize> {
        usize::from(self.0[slot as usize]).checked_sub(1)
    }

    pub fn has(self, slot: Slot) -> bool {
        self.get(slot).is_some()
    }

    pub fn without(mut self, slot: Slot) -> Self {
        self.0[slot as usize] = 0;
        self
    }
}

impl BitOr for Taint {
    type Output = Self;

    fn bitor(mut self, other: Self) -> Self {
        self |= other;
        self
    }
}

impl BitOrAssign for Taint {
    /// The later source wins, since it is the nearer one.
    fn bitor_assign(&mut self, other: Self) {
        if !other.is_empty() {
            self.0 = std::array::from_fn(|slot| self.0[slot].max(other.0[slot]));
        }
    }
}

/// A text, with [`UNKNOWN`] for each part that is not constant.
#[derive(Debug, Clone)]
pub enum Text<'a> {
    Literal(&'a str),
    Built(Rc<str>),
    /// It was put together from literals that stand side by side.
    Pieces(Rc<str>),
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Literal(text) => text,
            Self::Built(text) | Self::Pieces(text) => text,
        }
    }
}

#[derive(Clone, Default)]
pub enum Shape<'a> {
    #[default]
    Unknown,
    /// An unknown value that a variable holds. Its number tells it from any other.
    Symbol(u32),
    Number(f64),
    Boolean(bool),
    Text(Text<'a>),
    Api(&'static Api),
    Object(usize),
    /// A class, by the object that stands for all its plain instances.
    Class(usize),
    Function(usize),
    /// A Python module, by its scope.
    Module(usize),
    /// The function that fulfils a promise, by the object that keeps the result.
    Resolver(usize),
    /// In a scope: the name is that of an outer scope's variable.
    Outer,
}

#[derive(Clone, Default)]
pub struct Value<'a> {
    pub shape: Shape<'a>,
    pub taint: Taint,
}

impl<'a> From<Shape<'a>> for Value<'a> {
    fn from(shape: Shape<'a>) -> Self {
        Self { shape, taint: Taint::default() }
    }
}

impl From<Taint> for Value<'_> {
    fn from(taint: Taint) -> Self {
        Self { shape: Shape::Unknown, taint }
    }
}

impl<'a> Value<'a> {
    pub fn literal(text: &'a str) -> Self {
        Shape::Text(Text::Literal(text)).into()
    }

    pub fn built(text: &str, taint: Taint) -> Self {
        Self { shape: Shape::Text(Text::Built(text.into())), taint }
    }

    /// A text of which nothing is constant.
    pub fn some_text(taint: Taint) -> Self {
        Self::literal("\u{fffd}").with(taint)
    }

    pub fn with(mut self, taint: Taint) -> Self {
        self.taint |= taint;
        self
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.shape, Shape::Unknown | Shape::Symbol(_))
    }

    /// Its text, if that is short.
    pub fn text(&self) -> Option<&str> {
        match &self.shape {
            Shape::Text(text) if text.len() <= MAX_SHORT_TEXT => Some(text),
            _ => None,
        }
    }

    /// Its text, if that is short and all of it is constant.
    pub fn constant(&self) -> Option<&str> {
        self.text().filter(|text| !text.contains(UNKNOWN))
    }

    pub fn number(&self) -> Option<f64> {
        if let Shape::Number(number) = self.shape { Some(number) } else { None }
    }

    /// A value that may be either. It keeps the shape that says more, or else the other's.
    pub fn or(self, other: Self) -> Self {
        let taint = self.taint | other.taint;
        let shape = if self.interest() > other.interest() { self.shape } else { other.shape };
        Self { shape, taint }
    }

    fn interest(&self) -> u8 {
        match &self.shape {
            Shape::Unknown | Shape::Outer => 0,
            Shape::Boolean(_) | Shape::Number(_) => 1,
            Shape::Symbol(_) => 2,
            Shape::Text(text) if text.starts_with("~") || text.starts_with("http") => 4,
            Shape::Text(_) => 3,
            Shape::Api(_) => 6,
            _ => 5,
        }
    }
}

/// An object, a list, an instance, or something open such as a file.
#[derive(Default)]
pub struct Object<'a> {
    pub members: FxHashMap<Key<'a>, Value<'a>>,
    pub items: Vec<Value<'a>>,
    /// What any member that is not known may hold.
    pub loose: Taint,
    /// What the known members and items hold.
    pub held: Taint,
    /// Where a member that it lacks is looked for.
    pub parent: Shape<'a>,
    /// An instance or a module is no data: code that is handed one is not taken to use all that it holds.
    pub is_instance: bool,
    pub channel: Option<Rc<Channel<'a>>>,
}

pub type Key<'a> = std::borrow::Cow<'a, str>;

/// The arguments of a call.
#[derive(Clone, Default)]
pub struct Arguments<'a> {
    pub positional: Vec<Value<'a>>,
    pub named: Vec<(&'a str, Value<'a>)>,
}

impl<'a> From<Vec<Value<'a>>> for Arguments<'a> {
    fn from(positional: Vec<Value<'a>>) -> Self {
        Self { positional, named: Vec::new() }
    }
}

impl<'a> Arguments<'a> {
    pub fn at(&self, index: usize) -> Value<'a> {
        self.positional.get(index).cloned().unwrap_or_default()
    }

    /// The first argument, even if it is given by name.
    pub fn first(&self) -> Value<'a> {
        self.all().next().cloned().unwrap_or_default()
    }

    pub fn by_name(&self, name: &str) -> Option<&Value<'a>> {
        self.named.iter().find(|(other, _)| *other == name).map(|(_, value)| value)
    }

    pub fn all(&self) -> impl Iterator<Item = &Value<'a>> + Clone {
        self.positional.iter().chain(self.named.iter().map(|(_, value)| value))
    }
}
