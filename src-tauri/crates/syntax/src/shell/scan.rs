//! Reads quotes, escapes and variables from the text itself. It also reads the commands that the grammar fails on, such
//! as zsh's. It accepts any text, and of compound statements it knows only groups and functions.

use std::{ops::Range, rc::Rc};

use super::{
    decode::unescape,
    parse::{MAX_DEPTH, Source, TOO_DEEP},
    script::{Chain, Part, Redirect, Statement, Variable, Word, is_assignment, name_length},
};

/// Each search for an end that is not there goes over the rest of the text.
const MAX_UNCLOSED: u32 = 16;

const KEYWORDS: [&str; 11] =
    ["if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac", "!"];
const JOINS: [&str; 6] = ["&&", "||", "|&", "|", ";", "&"];
const REDIRECTS: [&str; 12] = ["<<<", "<<-", "<<", "<>", "<&", "<", "&>>", "&>", ">>", ">&", ">|", ">"];

/// `"$@"`.
pub fn all_arguments() -> Word {
    vec![Part::Variable(Variable { name: "@".into(), is_quoted: true, ..Variable::default() }.into())]
}

pub struct Scanner<'a> {
    source: &'a Source<'a>,
    pub at: usize,
    end: usize,
    depth: usize,
    /// Where the here-documents of this line end.
    next_line: Option<usize>,
    is_in_backticks: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(source: &'a Source<'a>, bytes: Range<usize>, depth: usize) -> Self {
        Self { source, at: bytes.start, end: bytes.end, depth, next_line: None, is_in_backticks: false }
    }

    fn rest(&self) -> &'a str {
        self.source.text.get(self.at..self.end).unwrap_or_default()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken = &self.rest()[..length];
        self.at += length;
        taken
    }

    fn take_until(&mut self, is_end: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest().find(is_end).unwrap_or(self.rest().len()))
    }

    fn take_character(&mut self) -> &'a str {
        self.take(self.rest().chars().next().map_or(0, char::len_utf8))
    }

    fn eat(&mut self, start: &str) -> bool {
        let is_there = self.rest().starts_with(start);
        self.at += if is_there { start.len() } else { 0 };
        is_there
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let is_end = |rest: &str| rest.chars().next().is_none_or(|next| " \t\n;&|)<>".contains(next));
        self.rest().strip_prefix(word).is_some_and(is_end) && self.eat(word)
    }

    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.rest().starts_with('#') {
            self.take_until(|next| next == '\n');
        }
    }

    fn deeper<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MAX_DEPTH {
            self.source.gap.set(Some(TOO_DEEP));
            return None;
        }
        self.depth += 1;
        let read = read(self);
        self.depth -= 1;
        Some(read)
    }

    /// Counts a search that failed, and says whether another can be afforded.
    fn note_unclosed(&self) -> bool {
        let count = self.source.unclosed.get() + 1;
        self.source.unclosed.set(count);
        if count > MAX_UNCLOSED {
            self.source.gap.set(Some("has too many quotes or brackets that are never closed"));
        }
        count <= MAX_UNCLOSED
    }

    fn enclosed(&mut self, closer: &str) -> Statement {
        let statements = self.deeper(|this| this.statements(this.end, Some(closer)));
        Statement::Sequence(statements.into_iter().collect())
    }

    /// Reads up to `closer`, or else to the end of the line that has the byte before `until`.
    pub fn statements(&mut self, until: usize, closer: Option<&str>) -> Statement {
        let mut chain = Chain::default();
        let mut function = None;
        let mut is_at_start = true;
        loop {
            self.skip_blanks();
            let start = self.at;
            let may_close = |closer: &&str| is_at_start || *closer != "}";
            if self.rest().is_empty() || closer.filter(may_close).is_some_and(|closer| self.eat(closer)) {
                break;
            } else if self.eat("\n") {
                self.at = self.next_line.take().map_or(self.at, |next| next.max(self.at));
                if !chain.is_piped {
                    if self.at >= until {
                        break;
                    }
                    chain.join(";");
                }
                is_at_start = true;
            } else if let Some(redirect) = self.redirect() {
                chain.command(self.source.lines(start..self.at)).redirects.push(redirect);
            } else if let Some(operator) = JOINS.into_iter().chain([")"]).find(|join| self.eat(join)) {
                chain.join(operator);
                is_at_start = true;
            } else if is_at_start && KEYWORDS.iter().any(|keyword| self.eat_word(keyword)) {
            } else if is_at_start && let Some(name) = self.function_name() {
                function = Some(name.to_owned());
            } else if is_at_start && self.eat_word("{") {
                let body = self.enclosed("}");
                chain.push(match function.take() {
                    Some(name) => Statement::Function(name, Rc::new(body.into())),
                    None => body,
                });
            } else if let Some(word) = self.test_or_arithmetic() {
                chain
                    .command(self.source.lines(start..self.at))
                    .words
                    .extend([vec![Part::Bare(":".into())], word]);
                is_at_start = false;
            } else if self.eat("(") {
                let script = self.enclosed(")");
                if is_at_start {
                    chain.push(Statement::Subshell(script.into()));
                } else {
                    let word = vec![Part::Output { script, is_quoted: true }];
                    chain.command(self.source.lines(start..self.at)).words.push(word);
                }
            } else {
                let word = if is_at_start && self.eat_word("for") { self.loop_values() } else { self.word() };
                if self.at == start {
                    self.take_character();
                }
                chain.command(self.source.lines(start..self.at)).words.push(word);
                is_at_start = false;
            }
        }
        chain.finish()
    }

    /// Reads the substitutions in `[[ … ]]` or `(( … ))`, whose other words are no commands.
    fn test_or_arithmetic(&mut self) -> Option<Word> {
        let start = self.at;
        let closer = if self.eat("((") {
            "))"
        } else if self.eat_word("[[") {
            "]]"
        } else {
            return None;
        };
        let mut word = Word::new();
        let mut open = 0;
        while !self.rest().is_empty() && open >= 0 && self.source.gap.get().is_none() {
            if open == 0 && self.eat(closer) {
                return Some(word);
            }
            match self.deeper(|this| this.expansion(true)).flatten() {
                Some(part) => word.push(part),
                None => match self.take_character() {
                    "(" if closer == "))" => open += 1,
                    ")" if closer == "))" => open -= 1,
                    "\\" => _ = self.take_character(),
                    _ => {}
                },
            }
        }
        // It was two subshells, or has no end.
        if self.source.gap.get().is_some() || !self.note_unclosed() {
            return Some(word);
        }
        self.at = start;
        None
    }

    /// Reads `name()` or `function name`.
    fn function_name(&mut self) -> Option<&'a str> {
        let start = self.at;
        let has_keyword = self.eat_word("function");
        self.skip_blanks();
        let name = self.take_until(|next| !next.is_alphanumeric() && !"_-:.".contains(next));
        self.skip_blanks();
        let is_function = self.eat("()") || has_keyword;
        self.at = if is_function { self.at } else { start };
        is_function.then_some(name)
    }

    /// Reads `name in a b` as `name=(a b)`.
    fn loop_values(&mut self) -> Word {
        self.skip_blanks();
        let name = self.take(name_length(self.rest()));
        self.skip_blanks();
        self.eat_word("in");
        vec![Part::Bare(format!("{name}=")), Part::List(self.words(false))]
    }

    fn words(&mut self, spans_lines: bool) -> Vec<Word> {
        let mut words = Vec::new();
        loop {
            self.skip_blanks();
            let start = self.at;
            if !(spans_lines && self.eat("\n")) {
                words.extend(self.deeper(Self::word).filter(|word| !word.is_empty()));
            }
            if self.at == start {
                return words;
            }
        }
    }

    fn redirect(&mut self) -> Option<Redirect> {
        let digits = self.rest().bytes().take_while(u8::is_ascii_digit).count();
        let rest = &self.rest()[digits..];
        let operator = REDIRECTS.into_iter().find(|operator| rest.starts_with(operator))?;
        if rest.starts_with("<(") || rest.starts_with(">(") {
            return None;
        }
        let descriptor = self.take(digits).parse().ok();
        self.eat(operator);
        self.skip_blanks();
        let start = self.at;
        let target = self.word();
        if !matches!(operator, "<<" | "<<-") {
            return Some(Redirect { descriptor, operator: operator.into(), target });
        }
        let written = &self.source.text[start..self.at];
        let delimiter = written.replace(['\'', '"', '\\'], "");
        let body = self.find_body(&delimiter).unwrap_or_default();
        let mut scanner = Scanner::new(self.source, body, self.depth);
        let target = scanner.deeper(|body| body.here_document(written != delimiter)).unwrap_or_default();
        Some(Redirect { descriptor, operator: "<<<".into(), target })
    }

    fn find_body(&mut self, delimiter: &str) -> Option<Range<usize>> {
        // `1 << 2` is arithmetic.
        if delimiter.starts_with(|first: char| first.is_ascii_digit() || first == '$')
            || self.source.gap.get().is_some()
        {
            return None;
        }
        let next_line = || self.rest().find('\n').map_or(self.end, |length| self.at + length + 1);
        let start = self.next_line.unwrap_or_else(next_line);
        let mut end = start;
        for line in self.source.text[start..self.end].split_inclusive('\n') {
            if line.trim() == delimiter {
                self.next_line = Some(end + line.len());
                return Some(start..end);
            }
            end += line.len();
        }
        self.note_unclosed();
        None
    }

    /// Reads all that is left as a here-document's body.
    pub fn here_document(&mut self, is_raw: bool) -> Word {
        if is_raw { vec![Part::Quoted(self.rest().into())] } else { self.quoted(None) }
    }

    pub fn word(&mut self) -> Word {
        self.unquoted(" \t\n;&|()<>")
    }

    fn unquoted(&mut self, ends: &str) -> Word {
        let mut word = Word::new();
        loop {
            let is_bare = !ends.contains('}');
            if is_bare && self.eat("<(") {
                word.push(Part::Producer(self.enclosed(")")));
            } else if is_bare && self.eat(">(") {
                word.push(Part::Consumer(self.enclosed(")").into()));
            } else if word.len() == 1 && is_bare && is_assignment(&word) && self.eat("(") {
                word.push(Part::List(self.words(true)));
                self.eat(")");
            } else if self.rest().chars().next().is_none_or(|next| ends.contains(next))
                || self.is_in_backticks && self.rest().starts_with('`')
            {
                return word;
            } else if self.eat("\\\n") {
            } else if self.eat("\\") {
                word.push(Part::Quoted(self.take_character().into()));
            } else if self.eat("$'") {
                let start = self.at;
                while !self.rest().is_empty() && !self.rest().starts_with('\'') {
                    self.eat("\\");
                    self.take_character();
                }
                word.push(Part::Quoted(unescape(&self.source.text[start..self.at])));
                self.eat("'");
            } else if self.eat("'") {
                word.push(Part::Quoted(self.take(self.rest().find('\'').unwrap_or(0)).into()));
                self.eat("'");
            } else if self.eat("\"") || self.eat("$\"") {
                let start = self.at;
                let parts = self.quoted(Some('"'));
                if self.eat("\"") || !self.note_unclosed() {
                    word.extend(parts);
                } else {
                    self.at = start;
                }
            } else if let Some(part) = self.expansion(false) {
                word.push(part);
            } else {
                let first = self.take_character();
                let rest = self.take_until(|next| ends.contains(next) || "\\'\"$`".contains(next));
                word.push(Part::Bare([first, rest].concat()));
            }
        }
    }

    /// Reads what is between double quotes, up to `closer`.
    pub fn quoted(&mut self, closer: Option<char>) -> Word {
        let mut word = Word::new();
        let mut text = String::new();
        loop {
            text += self.take_until(|next| Some(next) == closer || "\\$`".contains(next));
            if self.rest().chars().next().is_none_or(|next| Some(next) == closer) {
                word.push(Part::Quoted(text));
                return word;
            } else if let Some(part) = self.expansion(true) {
                word.extend([Part::Quoted(std::mem::take(&mut text)), part]);
            } else if !self.eat("\\\n") {
                if ["\\$", "\\`", "\\\\", "\\\""].iter().any(|escape| self.rest().starts_with(escape)) {
                    self.at += 1;
                }
                text += self.take_character();
            }
        }
    }

    fn expansion(&mut self, is_quoted: bool) -> Option<Part> {
        let mut variable = Variable { is_quoted, ..Variable::default() };
        let name = |text: &str| match text.bytes().next() {
            Some(b'@' | b'*' | b'#' | b'?' | b'!' | b'$' | b'-') => 1,
            _ => name_length(text),
        };
        if self.eat("$") {
            if self.rest().starts_with("((")
                && let Some(edit) = self.test_or_arithmetic()
            {
                // A number is an unknown value that holds nothing of its operands.
                return Some(Part::Variable(
                    Variable {
                        name: "#".into(),
                        edit: [Part::Bare("?".into())].into_iter().chain(edit).collect(),
                        ..variable
                    }
                    .into(),
                ));
            }
            self.at -= 1;
        }
        if self.eat("$(") {
            return Some(Part::Output { script: self.enclosed(")"), is_quoted });
        } else if !self.is_in_backticks && self.eat("`") {
            self.is_in_backticks = true;
            let script = self.enclosed("`");
            self.is_in_backticks = false;
            return Some(Part::Output { script, is_quoted });
        } else if self.eat("${") {
            self.eat("!");
            variable.name = self.take(name(self.rest())).into();
            if self.eat("[") {
                variable.index = self.take_until(|next| "]}(`\n".contains(next)).parse().ok();
                self.eat("]");
            }
            variable.edit = self.deeper(|this| this.unquoted("}\n")).unwrap_or_default();
            self.eat("}");
        } else {
            let rest = self.rest().strip_prefix('$').filter(|rest| name(rest) > 0)?;
            let length = if rest.as_bytes()[0].is_ascii_digit() { 1 } else { name(rest) };
            variable.name = self.take(1 + length)[1..].into();
        }
        Some(Part::Variable(variable.into()))
    }
}
