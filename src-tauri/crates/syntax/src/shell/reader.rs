//! Walks a script in the order in which it would run. Each statement gives what it may print.

use std::{
    collections::BTreeMap,
    mem::{replace, take},
    rc::Rc,
};

use belljar_model::Capability;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    files::Target,
    parse::TOO_DEEP,
    record::{End, Record},
    script::{Body, Command, Lines, Part, Statement, is_assignment},
    table,
    values::{Mark, SEPARATOR, Symbols, plain},
    variables::Variables,
};
use crate::{Origin, Sink, texts};

/// How deep statements may nest, through calls and evaluated text.
const MAX_DEPTH: usize = 1000;
/// After this many readings, a loop or a function is read again only for a notable value.
const FREE_READINGS: u32 = 12;
/// Work is counted in bytes of values made, and a statement counts as this many.
const STATEMENT_WORK: usize = 64;
const WORK_PER_BYTE: usize = 400;
const MIN_WORK: usize = 1 << 20;
const MAX_WORK: usize = 128 << 20;
const TOO_MUCH_WORK: &str = "repeats or builds too much to be followed to its end";

#[derive(Default)]
pub struct Reader {
    pub record: Record,
    pub symbols: Symbols,
    pub variables: Variables,
    /// The positional parameters, if they are known.
    pub arguments: Option<Vec<String>>,
    /// What is left of the standard input.
    pub input: String,
    /// The working folder, and the one before it. Both are empty for the one that the script starts in.
    pub folders: (String, String),
    /// What the script has written, by path.
    pub files: BTreeMap<String, String>,
    /// The commands behind `>(…)`, by path.
    pub consumers: FxHashMap<String, Rc<Statement>>,
    pub fifos: FxHashSet<String>,
    pub has_fed_fifo: bool,
    /// The descriptors that `exec` has opened.
    pub descriptors: FxHashMap<u32, Target>,
    functions: FxHashMap<String, Function>,
    definitions: Vec<Function>,
    /// The lines of the command in hand, and the outermost function that holds it.
    pub lines: Lines,
    holder: Option<Rc<str>>,
    /// What runs the text in hand, if it is not the script's own.
    pub evaluator: Option<(Sink, End)>,
    pub evaluations: usize,
    /// A longer value loses its text, and keeps its marks.
    pub max_value: usize,
    work_left: usize,
    depth: usize,
}

#[derive(Clone)]
struct Function {
    body: Rc<Body>,
    holder: Rc<str>,
    /// The start-up file that it is defined in.
    start_up_file: Option<(Sink, End)>,
}

impl Reader {
    pub fn new(bytes: usize) -> Self {
        let work_left = (MIN_WORK + bytes * WORK_PER_BYTE).min(MAX_WORK);
        Self { work_left, max_value: bytes.max(16 << 10), ..Self::default() }
    }

    /// Reads a script, and then each function that it never calls.
    pub fn script(&mut self, script: &Statement) -> String {
        let output = self.run(script, false);
        let mut next = 0;
        while let Some(function) = self.definitions.get(next).cloned() {
            if function.body.readings.get() == 0 {
                self.folders = Default::default();
                self.call_function(&function, None);
            }
            next += 1;
        }
        if self.symbols.is_full {
            self.record.gap = Some(TOO_MUCH_WORK);
        }
        output
    }

    /// Counts some work, and says whether it may be done.
    pub fn spend(&mut self, work: usize) -> bool {
        self.work_left = self.work_left.saturating_sub(work);
        if self.work_left == 0 {
            self.record.gap = Some(TOO_MUCH_WORK);
        }
        self.work_left > 0
    }

    /// Adds to a value, within the limits of its length and of the work.
    pub fn append(&mut self, value: &mut String, more: &str) {
        if self.spend(more.len()) {
            *value += more;
        }
        if value.len() > 2 * self.max_value {
            *value = self.symbols.derived("long", value);
        }
    }

    /// Reads something that is nested, if the limits allow it.
    pub fn nested(&mut self, read: impl FnOnce(&mut Self) -> String) -> String {
        if self.depth >= MAX_DEPTH {
            self.record.gap = Some(TOO_DEEP);
        }
        if self.depth >= MAX_DEPTH || !self.spend(STATEMENT_WORK) {
            return String::new();
        }
        self.depth += 1;
        let output = read(self);
        self.depth -= 1;
        output
    }

    pub fn place(&mut self, capability: Capability, what: &str) -> End {
        let end = End::new(self.lines, Some(capability), what);
        self.add_place(end.clone());
        end
    }

    pub fn add_place(&mut self, end: End) {
        self.record.places.entry(end).or_insert_with(|| self.holder.as_deref().map(str::to_owned));
    }

    /// The mark of what the command in hand gets, which makes it a place if that is a capability.
    pub fn mark(&mut self, origin: Origin, what: &str, address: Option<String>) -> Rc<Mark> {
        let from = match origin {
            // A variable is a place only if it is sent somewhere odd.
            Origin::Secret if what.starts_with('$') => End::new(self.lines, None, what),
            Origin::Secret => self.place(Capability::Secrets, what),
            Origin::Environment => self.place(Capability::Environment, what),
            Origin::Download => self.place(Capability::Network, what),
            _ => End::new(self.lines, None, what),
        };
        Rc::new(Mark { origin, from, address, is_at_start_up: self.start_up_file().is_some() })
    }

    /// An unknown value of one origin.
    pub fn source(&mut self, origin: Origin, what: &str) -> String {
        let mark = self.mark(origin, what, None);
        self.symbols.marked((), vec![mark], None)
    }

    /// How much could come of a value. Where there are several, the reading goes on with the highest.
    pub fn rank(&self, value: &str) -> u8 {
        let is_telling = |word: &str| {
            let word = plain(word);
            word.contains("://")
                || texts::is_secret(&word)
                || texts::is_start_up_file(&word)
                || super::is_sensitive(&word)
        };
        if self.symbols.marks(value).iter().any(|mark| mark.origin != Origin::Identity) {
            3
        } else if value.split([SEPARATOR, ' ', '\n']).take(16).any(is_telling) {
            2
        } else {
            u8::from(!value.is_empty())
        }
    }

    /// `is_piped` says whether the standard input is meant for this very statement.
    pub fn run(&mut self, statement: &Statement, is_piped: bool) -> String {
        self.nested(|this| {
            let mut output = String::new();
            match statement {
                Statement::Command(command) => output = this.command(command, is_piped),
                Statement::Sequence(statements) => {
                    for statement in statements {
                        let more = this.run(statement, false);
                        this.append(&mut output, &more);
                    }
                }
                Statement::Pipeline(stages) => {
                    this.has_fed_fifo = false;
                    output = this.pipeline(stages);
                    // What its last stage wrote to a named pipe, its first may read.
                    if take(&mut this.has_fed_fifo) {
                        this.pipeline(stages);
                    }
                }
                Statement::Either(branches) => output = this.either(branches),
                Statement::Subshell(inner) => output = this.subshell(|this| this.run(inner, false)),
                Statement::For(name, words, body) => {
                    let values: Vec<_> = words.iter().flat_map(|word| this.fields(word)).collect();
                    let unknown = [this.symbols.unknown(name)];
                    for (index, value) in
                        if values.is_empty() { &unknown } else { &values[..] }.iter().enumerate()
                    {
                        let more = this.repeat(body, value, index == 0, |this| {
                            this.variables.set(name, Some(value.as_str().into()));
                            this.run(&body.statement, false)
                        });
                        this.append(&mut output, &more.unwrap_or_default());
                    }
                }
                Statement::Function(name, body) => {
                    let holder = this.holder.clone().unwrap_or_else(|| name.as_str().into());
                    let function =
                        Function { body: body.clone(), holder, start_up_file: this.start_up_file() };
                    this.definitions.push(function.clone());
                    this.functions.insert(name.clone(), function);
                }
            }
            output
        })
    }

    fn pipeline(&mut self, stages: &[Statement]) -> String {
        let first = self.run(&stages[0], false);
        stages[1..].iter().fold(first, |input, stage| self.with_input(input, |this| this.run(stage, true)))
    }

    pub fn with_input(&mut self, input: String, read: impl FnOnce(&mut Self) -> String) -> String {
        let outer = replace(&mut self.input, input);
        let output = read(self);
        self.input = outer;
        output
    }

    /// Each branch is read. Of what they print, and of each variable's values, the one of highest rank is kept.
    fn either(&mut self, branches: &[Statement]) -> String {
        let mut output = String::new();
        for branch in branches {
            let start = self.variables.changes();
            let other = self.run(branch, false);
            if self.rank(&other) > self.rank(&output) {
                output = other;
            }
            for (name, old) in self.variables.changed_since(start) {
                let (Some(old), Some(new)) = (old, self.variables.get(&name)) else { continue };
                if old != new && self.spend(old.len() + new.len()) && self.rank(&old) > self.rank(&new) {
                    self.variables.set(&name, Some(old));
                }
            }
            self.spend(self.variables.changes() - start);
        }
        output
    }

    /// Reads something whose variables and folder don't outlast it.
    pub fn subshell(&mut self, read: impl FnOnce(&mut Self) -> String) -> String {
        let (start, folders) = (self.variables.changes(), self.folders.clone());
        self.spend(folders.0.len() + folders.1.len());
        let output = read(self);
        self.variables.undo(start);
        self.folders = folders;
        output
    }

    /// Reads a body for a value, unless it has been read often and the value is nothing new. This keeps the work linear.
    fn repeat(
        &mut self,
        body: &Body,
        value: &str,
        is_due: bool,
        read: impl FnOnce(&mut Self) -> String,
    ) -> Option<String> {
        body.readings.set(body.readings.get().saturating_add(1));
        if is_due || body.readings.get() <= FREE_READINGS {
            return Some(read(self));
        }
        let known = body.outputs.borrow().get(value).cloned();
        if known.is_some() || self.rank(value) < 2 {
            return known;
        }
        let output = read(self);
        body.outputs.borrow_mut().insert(value.into(), output.clone());
        Some(output)
    }

    /// What a function of the script prints, if there is one of this name that is not being read.
    pub fn function(&mut self, words: &[String]) -> Option<String> {
        let function =
            self.functions.get(&words[0]).filter(|function| !function.body.is_being_read.get())?.clone();
        let output = self.call_function(&function, Some(&words[1..]));
        Some(output.unwrap_or_else(|| self.symbols.unknown(words)))
    }

    fn call_function(&mut self, function: &Function, arguments: Option<&[String]>) -> Option<String> {
        let given = arguments.unwrap_or_default().join("\0") + "\0" + &self.input;
        self.spend(given.len());
        self.repeat(&function.body, &given, false, |this| {
            let arguments = replace(&mut this.arguments, arguments.map(<[_]>::to_vec));
            let holder = this.holder.replace(function.holder.clone());
            let evaluator = replace(&mut this.evaluator, function.start_up_file.clone());
            let locals = this.variables.locals.replace(Vec::new());
            function.body.is_being_read.set(true);
            let output = this.run(&function.body.statement, false);
            function.body.is_being_read.set(false);
            let own = replace(&mut this.variables.locals, locals);
            this.variables.restore(own.unwrap_or_default());
            (this.arguments, this.holder, this.evaluator) = (arguments, holder, evaluator);
            output
        })
    }

    fn command(&mut self, command: &Command, is_piped: bool) -> String {
        let outer_lines = replace(&mut self.lines, command.lines);
        let (assignments, rest) =
            command.words.split_at(command.words.iter().take_while(|word| is_assignment(word)).count());
        let words: Vec<_> = rest.iter().flat_map(|word| self.fields(word)).collect();
        let mut shadowed = Vec::new();
        for word in assignments {
            let text = self.text(word);
            shadowed.extend(self.assign(&text));
        }
        let mut name = rest
            .first()
            .into_iter()
            .flatten()
            .filter(|part| !matches!(part, Part::Quoted(text) if text.is_empty()));
        if let (Some(Part::Variable(variable)), None) = (name.next(), name.next())
            && words
                .first()
                .is_some_and(|word| table::entries(word).is_empty() && !self.functions.contains_key(word))
        {
            self.place(Capability::Programs, &format!("${}", variable.name));
        }
        let (input, target) = self.redirect(&command.redirects, words == ["exec"]);
        let has_input = input.is_some();
        let read = |this: &mut Self| {
            let inner = command.inner.as_ref().map(|inner| this.run(inner, false)).unwrap_or_default();
            match words[..] {
                // `$(<file)` is the file's text.
                [] if has_input && command.inner.is_none() => take(&mut this.input),
                [] => inner,
                _ => {
                    inner
                        + &this.function(&words).unwrap_or_else(|| this.start(&words, is_piped || has_input))
                }
            }
        };
        let mut output = match input {
            Some(input) => self.with_input(input, read),
            None => read(self),
        };
        if !words.is_empty() {
            self.variables.restore(shadowed);
        }
        if let Some(target) = target {
            self.write_to(&target, &take(&mut output));
        }
        self.lines = outer_lines;
        output
    }
}
