//! Search words, and which rows they let through.

use belljar_model::AttemptResult;

use super::{
    bit_set::BitSet,
    index::{Index, RowClass, RowKind},
    processes::ProcessImage,
    texts::{END, START, lower},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum SearchField {
    Any,
    Path,
    Host,
    Command,
    Call,
    Output,
    Process,
    Pid,
    Kind,
    Operation,
    Result,
    Reason,
    Protocol,
    Line,
}

const FIELDS: [(&str, SearchField); 15] = [
    ("path", SearchField::Path),
    ("host", SearchField::Host),
    ("url", SearchField::Host),
    ("command", SearchField::Command),
    ("call", SearchField::Call),
    ("output", SearchField::Output),
    ("process", SearchField::Process),
    ("pid", SearchField::Pid),
    ("kind", SearchField::Kind),
    ("operation", SearchField::Operation),
    ("result", SearchField::Result),
    ("reason", SearchField::Reason),
    ("error", SearchField::Reason),
    ("protocol", SearchField::Protocol),
    ("line", SearchField::Line),
];

pub struct Term {
    field: SearchField,
    /// The text to find, in lower case. It follows [`START`] if it must come first, and precedes [`END`] if it must
    /// come last.
    needle: String,
    is_negated: bool,
}

/// Parses a search. A half-typed term, such as `path:` or a lone `-`, hides nothing.
pub fn parse(text: &str, home: &str) -> Vec<Term> {
    let mut is_quoted = false;
    let words = text.split(|letter: char| {
        is_quoted ^= letter == '"';
        letter.is_whitespace() && !is_quoted
    });
    let term = |word: &str| {
        let word = lower(word);
        let (is_negated, word) = word.strip_prefix('-').map_or((false, &*word), |rest| (true, rest));
        let named = FIELDS
            .iter()
            .find_map(|(name, field)| Some((*field, word.strip_prefix(name)?.strip_prefix(':')?)));
        let (field, word) = named.unwrap_or((SearchField::Any, word));
        let (is_first, word) = word.strip_prefix('^').map_or((false, word), |rest| (true, rest));
        let (is_last, word) = word.strip_suffix('$').map_or((false, word), |rest| (true, rest));
        let word = word.replace('"', "");
        // A line's file is written with `~` for the home.
        let in_home = word.strip_prefix("~/").filter(|_| field != SearchField::Line);
        let word = in_home.map_or(word.clone(), |rest| format!("{}/{rest}", lower(home)));
        let needle =
            is_first.then_some(START).into_iter().chain(word.chars()).chain(is_last.then_some(END)).collect();
        (!word.is_empty()).then_some(Term { field, needle, is_negated })
    };
    words.filter_map(term).collect()
}

impl Term {
    /// What to seek in the rows' own texts, if anything.
    pub fn needle(&self) -> Option<&str> {
        use SearchField::*;
        matches!(self.field, Any | Path | Host | Command | Call | Output).then_some(&self.needle)
    }

    fn is_for_output(&self) -> bool {
        !self.is_negated && matches!(self.field, SearchField::Any | SearchField::Output)
    }

    /// What to seek in the lines of code behind events, if anything.
    pub fn line_needle(&self) -> Option<&str> {
        (self.field == SearchField::Line).then_some(self.needle.as_str())
    }

    fn is_in(&self, text: &str) -> bool {
        format!("{START}{}{END}", lower(text)).contains(&self.needle)
    }

    fn matches_image(&self, image: &ProcessImage) -> bool {
        let is = |field| self.field == field || self.field == SearchField::Any;
        (is(SearchField::Process) && self.is_in(&image.name))
            || (is(SearchField::Pid) && image.pid > 1 && self.needle.parse() == Ok(image.pid))
    }

    fn match_class(&self, class: &RowClass) -> ClassMatch {
        let result = match class.result {
            Some(AttemptResult::Allowed) if class.is_exchange => "real allowed".to_owned(),
            result => result.map(|result| format!("{result:?}")).unwrap_or_default(),
        };
        let (kind, text_field) = match class.kind {
            RowKind::Output => ("output", SearchField::Output),
            RowKind::Process => ("process", SearchField::Command),
            RowKind::File => ("file", SearchField::Path),
            RowKind::Change | RowKind::Dropped => ("change", SearchField::Path),
            RowKind::Network => ("network", SearchField::Host),
            RowKind::Syscall => ("syscall", SearchField::Call),
            RowKind::Note => ("note", SearchField::Any),
        };
        let routine = class.routine.as_deref().unwrap_or_default();
        let fields: &[&str] = match self.field {
            // Reasons are sentences, in which too many words would be found.
            SearchField::Any => &[&result, &class.operation, &class.markers],
            SearchField::Kind => &[kind],
            SearchField::Operation => &[&class.operation],
            SearchField::Result => &[&result],
            SearchField::Reason => &[&class.reason, routine],
            SearchField::Protocol if class.kind == RowKind::Network => &[&class.name],
            _ => &[],
        };
        match () {
            () if fields.iter().any(|text| self.is_in(text)) => ClassMatch::Yes,
            () if self.field == SearchField::Any || self.field == text_field => ClassMatch::IfInText,
            () => ClassMatch::No,
        }
    }
}

/// Whether a term matches the rows of one class.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ClassMatch {
    Yes,
    IfInText,
    No,
}

/// A term, worked out for every row class and process image.
struct CompiledTerm<'a> {
    classes: Vec<ClassMatch>,
    images: Vec<bool>,
    rows: Option<&'a BitSet>,
    /// For a line of code, the `seq`s of its events and their rows. The repeats in one row can come from several lines.
    of_lines: Option<(BitSet, BitSet)>,
    is_negated: bool,
}

pub struct Filter<'a> {
    index: &'a Index,
    terms: &'a [Term],
    tests: Vec<CompiledTerm<'a>>,
}

impl<'a> Filter<'a> {
    /// The index's texts must already have been searched for the terms' needles.
    pub fn new(index: &'a Index, terms: &'a [Term]) -> Self {
        let test = |term: &Term| CompiledTerm {
            classes: index.classes.iter().map(|class| term.match_class(class)).collect(),
            images: index.processes.images.iter().map(|image| term.matches_image(image)).collect(),
            rows: term.needle().and_then(|needle| index.texts.rows_with(needle)),
            of_lines: term.line_needle().map(|needle| index.events_of_lines(needle)),
            is_negated: term.is_negated,
        };
        Self { index, terms, tests: terms.iter().map(test).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.tests.is_empty()
    }

    /// Whether any word is sought in output.
    pub fn seeks_output(&self) -> bool {
        self.terms.iter().any(Term::is_for_output)
    }

    /// Whether any word that is sought is in this line of output.
    pub fn matches_output(&self, line: &str) -> bool {
        self.terms.iter().any(|term| term.is_for_output() && term.is_in(line))
    }

    /// Whether a row passes. It is from a line of code if any of its events is.
    pub fn passes(&self, id: u32) -> bool {
        self.test(None, id)
    }

    /// Whether one event of a row passes.
    pub fn passes_event(&self, seq: u32, id: u32) -> bool {
        self.test(Some(seq), id)
    }

    fn test(&self, seq: Option<u32>, id: u32) -> bool {
        self.tests.iter().all(|test| {
            if let Some((seqs, rows)) = &test.of_lines {
                let is_exchange = self.index.class(&self.index.rows[id as usize]).is_exchange;
                let is_found = seq.filter(|_| !is_exchange).map_or(rows.has(id), |seq| seqs.has(seq));
                return is_found != test.is_negated;
            }
            let row = &self.index.rows[id as usize];
            let is_found = match test.classes[row.class as usize] {
                ClassMatch::Yes => true,
                ClassMatch::IfInText => test.rows.is_some_and(|rows| rows.has(id)),
                ClassMatch::No => false,
            };
            (is_found || test.images[row.image as usize]) != test.is_negated
        })
    }
}
