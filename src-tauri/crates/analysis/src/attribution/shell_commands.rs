//! Splits shell text into simple commands, well enough to tell which of them an exec or an open came from.

use std::mem::take;

use belljar_model::{Exec, file_name};

/// Stands in a word for whatever a variable, a substitution, `~` or a glob becomes.
pub const ANY: char = '\0';
/// The words that can stand before a command's program.
const PREFIXES: [&str; 12] =
    ["if", "then", "elif", "else", "while", "until", "do", "!", "{", "time", "exec", "command"];
const MAX_DEPTH: usize = 64;
const MAX_WORDS: usize = 100_000;

#[derive(Default)]
pub struct ShellCommand {
    /// The line that it begins on, from 1.
    pub line: u32,
    /// The program and its arguments, without their quotes.
    pub words: Vec<String>,
    /// The files that the shell itself opens for it, each with whether it is for writing.
    pub files: Vec<(String, bool)>,
}

impl ShellCommand {
    /// How many characters of an exec the command spells out. None if it can't be the exec's.
    pub fn fit_exec(&self, exec: &Exec) -> Option<usize> {
        let (program, arguments) = self.words.split_first()?;
        let mut score = fit(file_name(program), file_name(&exec.path))?;
        if self.words.len() != exec.argv.len() && !self.words.iter().any(|word| word.contains(ANY)) {
            return None;
        }
        for word in arguments.iter().filter(|word| spelled_out(word) > 0) {
            score += exec.argv.iter().find_map(|argument| fit(word, argument))?;
        }
        (score > 0).then_some(score)
    }

    /// Whether it is only what follows a loop, a group or a subshell, or is `$(<file)`.
    pub fn is_compound(&self) -> bool {
        self.words.first().is_none_or(|word| ["done", "}", "fi", "esac"].contains(&word.as_str()))
    }

    /// How many characters of an open's path it spells out. None if it can't be the open's.
    pub fn fit_open(&self, path: &str, is_write: bool) -> Option<usize> {
        let files = self.files.iter().filter(|(_, writes)| *writes == is_write);
        files.filter_map(|(file, _)| fit(file, path)).max()
    }
}

/// How many characters a word spells out, if it can become this text.
fn fit(word: &str, text: &str) -> Option<usize> {
    let mut pieces = word.split(ANY);
    let rest = text.strip_prefix(pieces.next()?)?;
    let Some(last) = pieces.next_back() else { return rest.is_empty().then(|| spelled_out(word)) };
    pieces.try_fold(rest.strip_suffix(last)?, |rest, piece| Some(rest.split_once(piece)?.1))?;
    Some(spelled_out(word))
}

fn spelled_out(word: &str) -> usize {
    word.chars().filter(|c| ![ANY, '/'].contains(c)).count()
}

/// The commands in some text. None if there are too many, or they are nested too deeply.
pub fn split(text: &str) -> Option<Vec<ShellCommand>> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut splitter = Splitter { rest: &text, line: 1, ..Splitter::default() };
    while let Some(c) = splitter.next_char() {
        splitter.add(c);
        if splitter.words > MAX_WORDS || splitter.outer.len() > MAX_DEPTH {
            return None;
        }
    }
    splitter.end_command();
    Some(splitter.commands)
}

#[derive(Default)]
enum WordRole {
    #[default]
    Argument,
    File {
        is_write: bool,
    },
    /// The word that ends a here-document.
    Delimiter,
    Ignored,
}

/// A command that has yet to end.
#[derive(Default)]
struct OpenCommand {
    command: ShellCommand,
    word: Option<String>,
    role: WordRole,
    is_quoted: bool,
    /// What ends the substitution or the subshell that it is in.
    closer: Option<char>,
}

#[derive(Default)]
struct Splitter<'a> {
    rest: &'a str,
    line: u32,
    open: OpenCommand,
    outer: Vec<OpenCommand>,
    delimiters: Vec<String>,
    commands: Vec<ShellCommand>,
    words: usize,
}

impl<'a> Splitter<'a> {
    fn add(&mut self, c: char) {
        match c {
            '\\' => {
                if let Some(escaped) = self.next_char().filter(|escaped| *escaped != '\n') {
                    if self.open.is_quoted && !"$`\"\\".contains(escaped) {
                        self.word().push('\\');
                    }
                    self.word().push(escaped);
                }
            }
            '"' => {
                self.word();
                self.open.is_quoted = !self.open.is_quoted;
            }
            '`' if self.open.closer == Some('`') => self.leave(),
            '`' => {
                self.word().push(ANY);
                self.enter('`');
            }
            '$' => self.add_expansion(),
            _ if self.open.is_quoted => self.word().push(c),
            '\'' => {
                self.word();
                let quoted = self.skip_past("'");
                self.word().push_str(quoted);
            }
            '#' if self.open.word.is_none() => self.rest = self.rest.trim_start_matches(|c: char| c != '\n'),
            '~' if self.open.word.is_none() => self.word().push(ANY),
            '*' | '?' => self.word().push(ANY),
            '<' | '>' => self.add_redirection(c == '>'),
            '(' => {
                self.end_command();
                self.enter(')');
            }
            ')' if self.open.closer == Some(')') => self.leave(),
            ';' | '&' | '|' | ')' => self.end_command(),
            '\n' => {
                self.end_command();
                for delimiter in take(&mut self.delimiters) {
                    while !self.rest.is_empty() && self.skip_past("\n").trim() != delimiter {}
                }
            }
            ' ' | '\t' => self.end_word(),
            _ => self.word().push(c),
        }
    }

    fn add_expansion(&mut self) {
        self.word().push(ANY);
        if self.eat("((") {
            self.skip_past("))");
        } else if self.eat("(") {
            self.enter(')');
        } else if self.eat("{") {
            self.skip_past("}");
        } else {
            let after_name = || self.rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
            self.rest =
                self.rest.strip_prefix(['@', '*', '#', '?', '$', '!', '-']).unwrap_or_else(after_name);
        }
    }

    fn add_redirection(&mut self, is_write: bool) {
        // Digits just before it are a descriptor's number.
        self.open.word.take_if(|word| word.bytes().all(|c| c.is_ascii_digit()));
        self.end_word();
        self.open.role = if self.eat("&") || self.eat("<<") {
            WordRole::Ignored
        } else if self.eat("<-") || self.eat("<") {
            WordRole::Delimiter
        } else {
            WordRole::File { is_write: self.eat(">") || self.eat("|") || is_write }
        };
    }

    fn next_char(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        self.line += u32::from(c == '\n');
        Some(c)
    }

    fn eat(&mut self, start: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(start) else { return false };
        self.rest = rest;
        true
    }

    /// Gives the text before `end`, and goes on after it.
    fn skip_past(&mut self, end: &str) -> &'a str {
        let (skipped, rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        self.line += self.rest[..self.rest.len() - rest.len()].matches('\n').count() as u32;
        self.rest = rest;
        skipped
    }

    /// The word under way, which begins here if there is none.
    fn word(&mut self) -> &mut String {
        if self.open.command.line == 0 {
            self.open.command.line = self.line;
        }
        self.open.word.get_or_insert_default()
    }

    fn end_word(&mut self) {
        let Some(word) = self.open.word.take() else { return };
        self.words += 1;
        let command = &mut self.open.command;
        match take(&mut self.open.role) {
            WordRole::Argument if command.words.is_empty() && is_prefix(&word) => {}
            WordRole::Argument if matches!(&command.words[..], [first] if first == "." || first == "source") =>
            {
                command.files.push((from_anywhere(&word), false));
                command.words.push(word);
            }
            WordRole::Argument => command.words.push(word),
            WordRole::File { is_write } => command.files.push((from_anywhere(&word), is_write)),
            WordRole::Delimiter => self.delimiters.push(word),
            WordRole::Ignored => {}
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        self.open.role = WordRole::Argument;
        let command = take(&mut self.open.command);
        if !command.words.is_empty() || !command.files.is_empty() {
            self.commands.push(command);
        }
    }

    fn enter(&mut self, closer: char) {
        let inner = OpenCommand { closer: Some(closer), ..OpenCommand::default() };
        self.outer.push(std::mem::replace(&mut self.open, inner));
    }

    fn leave(&mut self) {
        self.end_command();
        self.open = self.outer.pop().unwrap_or_default();
    }
}

/// Whether a word is a keyword or an assignment.
fn is_prefix(word: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    PREFIXES.contains(&word) || word.split_once('=').is_some_and(|(name, _)| is_name(name))
}

/// A word for an absolute path. The folder that a relative one starts from is not known.
fn from_anywhere(path: &str) -> String {
    if path.starts_with(['/', ANY]) {
        return path.to_owned();
    }
    format!("{ANY}/{}", path.trim_start_matches("./").trim_start_matches("../"))
}
