//! Text that is run as code: by `eval`, by a shell or an interpreter, from a file, or at a later start.

use std::{cell::Cell, mem::take};

use belljar_model::Capability;

use super::{
    decode::{Encoding, decode},
    network::is_connection,
    parse::{Position, parse},
    reader::Reader,
    record::End,
    script::name_length,
    table::{Call, Role, Use},
    values::{SEPARATOR, clean, is_unknown, plain},
};
use crate::{Facts, Language, Origin, Sink, SourceFile, interpret};

/// How deep evaluated text may nest.
const MAX_EVALUATIONS: usize = 8;
/// Parsing a byte counts as this much work.
const PARSE_WORK: usize = 24;

thread_local! {
    /// Whether Python or JavaScript from a script is being read. The scripts in that are read, but not their Python.
    static IS_IN_OTHER_LANGUAGE: Cell<bool> = const { Cell::new(false) };
}

/// What runs a text.
#[derive(Clone, Copy)]
pub enum Runner {
    /// The shell that runs the script.
    Same,
    Shell,
    Other(Option<Language>),
}

/// The command in a line of a crontab, a unit or a desktop entry. Any other line is itself.
fn command_of(line: &str) -> &str {
    let line = line.trim_start();
    if let Some(command) = line[name_length(line)..].strip_prefix('=').filter(|_| line.starts_with("Exec")) {
        return command.trim_start_matches(['-', '+']);
    }
    let fields = match line.bytes().next() {
        Some(b'@') => 1,
        Some(b'*' | b'0'..=b'9') => 5,
        _ => return line,
    };
    let command = (0..fields).fold(line, |rest, _| rest.trim_start_matches(|next| next != ' ').trim_start());
    command.strip_prefix("root ").unwrap_or(command)
}

impl Reader {
    /// Reads a value as commands.
    pub fn read_text(&mut self, text: &str) -> String {
        if self.evaluations >= MAX_EVALUATIONS {
            self.record.gap = Some("evaluates text that nests too deeply");
        }
        if self.evaluations >= MAX_EVALUATIONS || !self.spend(text.len() * PARSE_WORK) {
            return String::new();
        }
        let (script, gap) = parse(&text.replace(SEPARATOR, " "), Position::Within(self.lines));
        self.record.gap = self.record.gap.or(gap);
        self.evaluations += 1;
        let output = self.run(&script, false);
        self.evaluations -= 1;
        output
    }

    /// The start-up file that holds the text in hand.
    pub fn start_up_file(&self) -> Option<(Sink, End)> {
        self.evaluator.clone().filter(|(sink, _)| *sink == Sink::StartUpFile)
    }

    /// Where code ends up that is run by `what`. All that a start-up file runs counts as put there.
    fn destination(&self, sink: Sink, what: &str) -> (Sink, End) {
        let capability = match sink {
            Sink::Program => Capability::Programs,
            Sink::StartUpFile => Capability::StartUp,
            _ => Capability::Evaluation,
        };
        self.start_up_file().unwrap_or_else(|| (sink, End::new(self.lines, Some(capability), what)))
    }

    /// Records the flows of a value that stands where a command belongs, and says whether there are any. A download that
    /// is only pasted into a command, such as a version, is not taken for code.
    pub fn run_as_command(&mut self, value: &str) -> bool {
        let mut marks = self.symbols.marks(value);
        marks.retain(|mark| mark.may_be_code());
        if marks.is_empty() {
            return false;
        }
        let (sink, to) = self.evaluator.clone().unwrap_or_else(|| self.destination(Sink::Evaluation, "$(…)"));
        for mark in marks {
            let is_joined = sink == Sink::Evaluation && is_connection(&mark.from.what);
            self.record.flow(&mark, if is_joined { Sink::Shell } else { sink }, &to, mark.address.as_ref());
        }
        self.add_place(to);
        true
    }

    fn evaluate(&mut self, text: &str, runner: Runner, sink: Sink, what: &str) -> String {
        let destination = self.destination(sink, what);
        let is_constant_line =
            matches!(runner, Runner::Shell) && sink == Sink::Evaluation && !text.contains(is_unknown);
        if !is_constant_line {
            self.add_place(destination.1.clone());
        }
        let outer = self.evaluator.replace(destination);
        let output = match runner {
            Runner::Same => self.read_text(text),
            Runner::Shell => self.subshell(|this| this.read_text(text)),
            Runner::Other(language) => {
                for line in text.lines().map(str::trim).filter(|line| line.starts_with(is_unknown)) {
                    self.run_as_command(line);
                }
                if let Some(language) = language {
                    self.read_other_language(language, text);
                }
                let input = take(&mut self.input);
                self.symbols.derived(text, &input)
            }
        };
        self.evaluator = outer;
        output
    }

    /// What is found in the code is put on the lines of the command that runs it.
    fn read_other_language(&mut self, language: Language, text: &str) {
        let text = plain(&self.symbols.reveal(text, self.max_value));
        if !text.contains('(') || !self.spend(text.len() * PARSE_WORK) || IS_IN_OTHER_LANGUAGE.replace(true) {
            return;
        }
        let mut facts = Facts::default();
        let path = if language == Language::Python { "inline.py" } else { "inline.js" }.into();
        interpret::read(&[SourceFile { path, language, bytes: text.into() }], &mut facts);
        IS_IN_OTHER_LANGUAGE.set(false);
        for place in &facts.places {
            self.place(place.capability, &place.what);
        }
        for flow in &facts.flows {
            let mark = self.mark(flow.origin, &flow.from.what, None);
            let (sink, to) = match flow.sink {
                Sink::Request => (Sink::Request, self.place(Capability::Network, &flow.to.what)),
                sink => self.destination(sink, &flow.to.what),
            };
            self.record.flow(&mark, sink, &to, flow.address.as_ref());
            self.add_place(to);
        }
        self.record.urls.extend(facts.urls);
    }

    /// What a file prints when it is run, if the script wrote it. With no runner, its first line names one.
    pub fn run_file(&mut self, path: &str, runner: Option<Runner>) -> Option<String> {
        let is_on_path = runner.is_none() && !path.contains(|next| next == '/' || is_unknown(next));
        let path =
            if is_on_path && !path.ends_with(".exe") { format!("$PATH/{path}") } else { self.resolve(path) };
        let text = self.written(&path)?;
        let runner = runner.unwrap_or_else(|| match Language::of_start(text.as_bytes()) {
            Some(Language::Shell) => Runner::Shell,
            None if !text.starts_with("#!") => Runner::Shell,
            language => Runner::Other(language),
        });
        // A file that starts itself has been read by then.
        let kept = self.files.remove_entry(&path);
        let output = match path.strip_prefix("$PATH/").unwrap_or(&path) {
            path if path.starts_with("/dev/fd/") => self.evaluate(&text, runner, Sink::Evaluation, "<(…)"),
            path => self.evaluate(&text, runner, Sink::Program, path),
        };
        self.files.extend(kept);
        Some(output)
    }

    /// A shell, an interpreter, `eval` or `source`.
    pub fn run_code(&mut self, call: &Call) -> String {
        let role = call.entry.role;
        let runner = match role {
            Role::Shell => Runner::Shell,
            Role::Interpreter => Runner::Other(call.entry.language),
            _ => Runner::Same,
        };
        let operands = call.rest();
        let (first, others) = operands.split_first().map_or(("-", operands), |(first, rest)| (first, rest));
        let (code, arguments) = if let Some(encoded) = call.value(Use::Encoded) {
            (Some(self.hidden(call.name, Some(Encoding::Base64), encoded)), operands)
        } else if let Some(code) = call.value(Use::Code) {
            (Some(code.to_owned()), operands)
        } else if role == Role::Eval && first != "-" {
            (Some(operands.join(" ")), operands)
        } else if role == Role::Shell && call.has("-c") {
            (Some(first.to_owned()), others.get(1..).unwrap_or_default())
        } else if matches!(first, "-" | "/dev/stdin") || role == Role::Shell && call.has("-s") {
            (Some(take(&mut self.input)), operands)
        } else {
            (None, others)
        };
        let outer = (role == Role::Shell).then(|| self.arguments.replace(arguments.to_vec()));
        let output = match code {
            Some(code) if code.is_empty() => None,
            Some(code) => Some(self.evaluate(&code, runner, Sink::Evaluation, call.name)),
            None => {
                if role == Role::Source {
                    self.read_file(first);
                }
                self.run_file(first, Some(runner))
            }
        };
        if let Some(outer) = outer {
            self.arguments = outer;
        }
        output.unwrap_or_else(|| self.symbols.unknown(operands))
    }

    /// What a command gives that decodes a text.
    pub fn hidden(&mut self, what: &str, encoding: Option<Encoding>, text: &str) -> String {
        let revealed = self.symbols.reveal(text, self.max_value);
        let is_constant = !revealed.contains(is_unknown);
        let mut marks = self.symbols.marks(text);
        // Reversing is also how scripts cut a line from its end.
        if marks.is_empty() && (is_constant || encoding != Some(Encoding::Reversed)) {
            marks.push(self.mark(if is_constant { Origin::Hidden } else { Origin::Decoded }, what, None));
        }
        let decoded = encoding.filter(|_| is_constant).and_then(|encoding| decode(encoding, &revealed));
        self.spend(revealed.len() + decoded.as_ref().map_or(0, String::len));
        self.symbols.marked((what, text), marks, decoded.map(|decoded| clean(&decoded)))
    }

    pub fn add_to_start_up(&mut self, what: &str, text: &str) {
        // Bash runs that variable before each prompt.
        let prompt = text.contains("PROMPT_COMMAND=").then_some(r#"eval "$PROMPT_COMMAND""#);
        let commands: Vec<_> = text.lines().map(command_of).chain(prompt).collect();
        self.with_input(String::new(), |this| {
            this.evaluate(&commands.join("\n"), Runner::Shell, Sink::StartUpFile, what)
        });
    }
}
