//! What is kept of a script's syntax.

use std::{
    cell::{Cell, RefCell},
    mem::take,
    rc::Rc,
};

use rustc_hash::FxHashMap;

/// A first and a last line.
pub type Lines = (u32, u32);

pub type Word = Vec<Part>;

pub enum Part {
    Bare(String),
    Quoted(String),
    Variable(Box<Variable>),
    /// `$(…)` or backticks.
    Output {
        script: Statement,
        is_quoted: bool,
    },
    /// `<(…)`.
    Producer(Statement),
    /// `>(…)`.
    Consumer(Rc<Statement>),
    /// The `(a b)` that is assigned to an array.
    List(Vec<Word>),
}

/// `$name`, or `${name[index]edit}`.
#[derive(Default)]
pub struct Variable {
    pub name: String,
    pub index: Option<usize>,
    /// An operator with its operand, such as `:-default`.
    pub edit: Word,
    pub is_quoted: bool,
}

pub enum Statement {
    Command(Box<Command>),
    Sequence(Vec<Statement>),
    Pipeline(Vec<Statement>),
    /// At most one of these runs.
    Either(Vec<Statement>),
    Subshell(Box<Statement>),
    For(String, Vec<Word>, Box<Body>),
    Function(String, Rc<Body>),
}

#[derive(Default)]
pub struct Command {
    pub lines: Lines,
    /// Its assignments, its name and its arguments.
    pub words: Vec<Word>,
    /// The compound statement that the redirections apply to.
    pub inner: Option<Statement>,
    pub redirects: Vec<Redirect>,
}

pub struct Redirect {
    pub descriptor: Option<u32>,
    /// A here-document is a `<<<`.
    pub operator: String,
    pub target: Word,
}

/// The body of a loop or a function, which is read again for other values.
pub struct Body {
    pub statement: Statement,
    pub readings: Cell<u32>,
    pub is_being_read: Cell<bool>,
    /// What it printed for each notable value that it was given.
    pub outputs: RefCell<FxHashMap<String, String>>,
}

impl From<Statement> for Body {
    fn from(statement: Statement) -> Self {
        Self { statement, readings: 0.into(), is_being_read: false.into(), outputs: Default::default() }
    }
}

/// The name and the value of `name=value`, `name+=value` or `name[key]=value`, and whether it adds to the variable.
pub fn assignment(text: &str) -> Option<(&str, &str, bool)> {
    let (name, rest) = text.split_at(name_length(text));
    let (how, value) = rest.split_once('=')?;
    let is_assignment = how.is_empty() || how == "+" || how.starts_with('[');
    (is_assignment && !name.is_empty()).then_some((name, value, !how.is_empty()))
}

pub fn is_assignment(word: &Word) -> bool {
    matches!(word.first(), Some(Part::Bare(text)) if assignment(text).is_some())
}

/// The length of the variable's name that a text starts with.
pub fn name_length(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}

/// Groups statements and the operators between them as a shell does.
#[derive(Default)]
pub struct Chain {
    done: Vec<Statement>,
    pipeline: Vec<Statement>,
    is_conditional: bool,
    /// Whether the last thing added was a pipe.
    pub is_piped: bool,
}

impl Chain {
    pub fn push(&mut self, statement: Statement) {
        if !take(&mut self.is_piped) {
            self.end_pipeline();
        }
        self.pipeline.push(statement);
    }

    pub fn join(&mut self, operator: &str) {
        self.is_piped = matches!(operator, "|" | "|&");
        if !self.is_piped {
            self.end_pipeline();
            self.is_conditional |= matches!(operator, "&&" | "||");
        }
    }

    /// The command that a word or a redirection on these lines belongs to.
    pub fn command(&mut self, lines: Lines) -> &mut Command {
        if self.is_piped || !matches!(self.pipeline.last(), Some(Statement::Command(_))) {
            let inner = if take(&mut self.is_piped) { None } else { self.pipeline.pop() };
            self.pipeline.push(Statement::Command(Command { lines, inner, ..Command::default() }.into()));
        }
        let Some(Statement::Command(command)) = self.pipeline.last_mut() else { unreachable!() };
        command.lines.1 = command.lines.1.max(lines.1);
        command
    }

    fn end_pipeline(&mut self) {
        let statement = match self.pipeline.len() {
            0 => return,
            1 => self.pipeline.remove(0),
            _ => Statement::Pipeline(take(&mut self.pipeline)),
        };
        let is_conditional = take(&mut self.is_conditional);
        self.done.push(if is_conditional { Statement::Either(vec![statement]) } else { statement });
    }

    pub fn finish(mut self) -> Statement {
        self.end_pipeline();
        if self.done.len() == 1 { self.done.remove(0) } else { Statement::Sequence(self.done) }
    }
}
