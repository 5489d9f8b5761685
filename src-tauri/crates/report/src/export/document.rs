//! A report as blocks of plain text. Any string in it may be the program's, so a renderer trusts none.

use std::fmt::Debug;

use belljar_model::{AttemptResult, DiffLineKind, text};

pub struct Document {
    pub name: String,
    /// When the run started.
    pub time: String,
    /// How the program ended, where that comes before the verdict.
    pub ending: Option<String>,
    pub verdict: String,
    pub colour: Colour,
    pub headline: String,
    pub opening: Vec<Block>,
    pub sections: Vec<(&'static str, Vec<Block>)>,
    pub footer: String,
}

#[derive(Clone)]
pub enum Block {
    Text(String),
    /// Small print, such as what was left out.
    Aside(String),
    List(Vec<String>),
    Facts(Vec<(&'static str, Span)>),
    Table(&'static [&'static str], Vec<Vec<Span>>),
    /// Each link's kind and label.
    Chain(Vec<(String, String)>),
    Lines(String),
    /// A line with no kind says where in the file the next ones are.
    Diff(Vec<(Option<DiffLineKind>, String)>),
    Finding(Colour, Vec<Span>, Vec<Block>),
    Item(Vec<Span>, Vec<Block>),
}

#[derive(Clone)]
pub enum Span {
    Text(String),
    Code(String),
    Faint(String),
    Chip(Colour, String),
}

impl Document {
    /// Lets `edit` change each text that may have come from the run.
    pub fn edit_texts(&mut self, edit: &impl Fn(&mut String)) {
        let blocks = self.sections.iter_mut().flat_map(|(_, blocks)| blocks);
        blocks.chain(&mut self.opening).for_each(|block| block.edit_texts(edit));
    }
}

impl Block {
    pub fn edit_texts(&mut self, edit: &impl Fn(&mut String)) {
        let edit_span = |span: &mut Span| match span {
            Span::Text(text) | Span::Code(text) | Span::Faint(text) => edit(text),
            Span::Chip(..) => {}
        };
        match self {
            Self::Text(text) | Self::Aside(text) | Self::Lines(text) => edit(text),
            Self::List(texts) => texts.iter_mut().for_each(edit),
            Self::Facts(facts) => facts.iter_mut().for_each(|(_, span)| edit_span(span)),
            Self::Table(_, rows) => rows.iter_mut().flatten().for_each(edit_span),
            Self::Chain(links) => links.iter_mut().for_each(|(_, label)| edit(label)),
            Self::Diff(lines) => lines.iter_mut().for_each(|(_, line)| edit(line)),
            Self::Finding(_, spans, blocks) | Self::Item(spans, blocks) => {
                spans.iter_mut().for_each(edit_span);
                blocks.iter_mut().for_each(|block| block.edit_texts(edit));
            }
        }
    }
}

/// The colour of a chip or a finding. As in the window, none is green: nothing may look like "safe".
#[derive(Debug, Clone, Copy)]
pub enum Colour {
    Plain,
    Accent,
    Alert,
    Warn,
    Odd,
}

/// A variant's name in lower case.
pub fn word(value: impl Debug) -> String {
    format!("{value:?}").to_lowercase()
}

pub fn result_chip(result: AttemptResult) -> Span {
    let colour = match result {
        AttemptResult::Allowed => Colour::Accent,
        AttemptResult::Blocked => Colour::Alert,
        AttemptResult::Missing => Colour::Plain,
        AttemptResult::Decoy => Colour::Warn,
        AttemptResult::Faked => Colour::Odd,
    };
    Span::Chip(colour, word(result))
}

pub fn left_out(number: usize, one: &str, many: &str) -> Option<Block> {
    (number > 0).then(|| Block::Aside(format!("Left out: {}.", text::count(number as u64, one, many))))
}

pub fn clip(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => {
            format!("{}… ({} more characters left out)", &text[..end], text[end..].chars().count())
        }
        None => text.to_owned(),
    }
}

/// The text as one line, bounded in length and inert.
pub fn line(text: &str) -> String {
    text::inert(&clip(text, 2000))
}

/// The text made inert, but for its line feeds and tabs.
pub fn lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(text::inert).collect::<Vec<_>>().join("\t");
    text.strip_suffix('\n').unwrap_or(text).split('\n').map(line).collect::<Vec<_>>().join("\n")
}

/// Splits a sentence at the backticks around its commands. True marks a command.
pub fn pieces(text: &str) -> Vec<(bool, &str)> {
    let pieces: Vec<_> = text.split('`').enumerate().map(|(index, piece)| (index % 2 == 1, piece)).collect();
    let is_paired = pieces.len() % 2 == 1
        && pieces.windows(2).all(|pair| pair[0].0 || (pair[0].1.ends_with(' ') && !pair[1].1.is_empty()));
    if is_paired { pieces } else { vec![(false, text)] }
}

/// A command line as it would be typed.
pub fn command(argv: &[String]) -> String {
    let is_plain = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=:,@%+".contains(c))
    };
    let quote = |word: &String| {
        if is_plain(word) { word.clone() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    argv.iter().map(quote).collect::<Vec<_>>().join(" ")
}
