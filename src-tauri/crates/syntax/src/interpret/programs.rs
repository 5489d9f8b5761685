//! Programs that the code starts, and their command lines.

use belljar_model::Capability;

use super::{
    Interpreter,
    files::Channel,
    rules::{Act, Api},
    values::{Arguments, Shape, Slot, Taint, Value},
};
use crate::{Facts, Origin, Sink, findings, shell, texts::UNKNOWN};

const SHELLS: [&str; 8] = ["sh", "bash", "zsh", "dash", "cmd", "cmd.exe", "powershell", "powershell.exe"];

/// Programs that run the file that they are given, besides the shells.
const LAUNCHERS: [&str; 11] =
    ["node", "python", "python3", "pythonw", "perl", "ruby", "nohup", "sudo", "start", "open", "\u{fffd}"];

/// How many words of a command are looked at.
const MAX_WORDS: usize = 64;

impl<'a> Interpreter<'a> {
    pub(super) fn start(&mut self, act: Act, api: &'static Api, arguments: &Arguments<'a>) -> Value<'a> {
        let what = api.name.as_str();
        self.place(Capability::Programs, what);
        let words = self.words(act, arguments);
        let first = words.first().cloned().unwrap_or_default();
        let has_shell = self
            .option(arguments, "shell")
            .is_some_and(|shell| !matches!(shell.shape, Shape::Boolean(false)));
        let is_line = act == Act::Shell || has_shell;
        let program = program_name(&first);
        let script =
            words.iter().position(|word| matches!(word.text(), Some("-c" | "-e" | "/c" | "-Command")));
        let script = script.filter(|at| *at <= 2).and_then(|at| words.get(at + 1));

        let line = if is_line { self.concat(&words, " ") } else { quoted(&words) };
        let taint = words.iter().fold(Taint::default(), |taint, word| taint | self.taint_of(word));
        let output = self.read_command(&line, taint, what);
        match script {
            Some(script) if SHELLS.contains(&program) => self.check_command(script, what),
            Some(script) if LAUNCHERS.contains(&program) => {
                let is_python =
                    if program == "\u{fffd}" { self.unit().is_python } else { program.starts_with("python") };
                self.evaluate(what, script, is_python);
            }
            _ => {}
        }
        if is_line {
            self.check_command(&line, what);
            for command in line.text().unwrap_or_default().split([';', '&', '|', '\n']).take(MAX_WORDS) {
                let words = command.split_whitespace().take(MAX_WORDS);
                let words: Vec<_> = words
                    .map(|word| Value::built(word.trim_matches(['"', '\'']), Taint::default()))
                    .collect();
                self.start_words(&words, what);
            }
        } else {
            self.flows(first.taint, &[Slot::Hidden], Sink::Evaluation, what, None);
        }
        self.start_words(&words, what);
        self.check_circumstances(&line, program, what, arguments);

        let is_shell = SHELLS.contains(&program) && script.is_none();
        if is_shell || what == "pty.spawn" {
            let streams = self.state.standard_streams.filter(|(unit, _)| *unit == self.frame.unit);
            let given = ["stdin", "stdio", "input"].iter().filter_map(|name| self.option(arguments, name));
            let input =
                given.fold(streams.unwrap_or_default().1, |taint, input| taint | self.taint_of(&input));
            self.give_to_shell(input, what);
        }
        self.call_back(arguments, vec![Value::default(), output.into()]);
        self.open(api, Channel::Program { what, is_shell }, output)
    }

    /// The program and its arguments, or the command line as one word.
    fn words(&mut self, act: Act, arguments: &Arguments<'a>) -> Vec<Value<'a>> {
        if act == Act::Shell {
            return vec![arguments.first()];
        }
        let mut words = Vec::new();
        for value in arguments.positional.iter().chain(arguments.by_name("args")).take(MAX_WORDS) {
            match self.items(value) {
                Some(items) => words.extend(items.into_iter().take(MAX_WORDS)),
                None if matches!(value.shape, Shape::Text(_)) || value.is_unknown() => {
                    words.push(value.clone())
                }
                None => {}
            }
        }
        words.truncate(MAX_WORDS);
        words
    }

    fn start_words(&mut self, words: &[Value<'a>], what: &str) {
        for word in words.iter().filter(|word| !word.text().is_some_and(|word| word.starts_with('-'))).take(3)
        {
            self.start_file(word, what);
            let program = program_name(word);
            if !SHELLS.contains(&program) && !LAUNCHERS.contains(&program) {
                break;
            }
        }
    }

    /// A line that gives a written file to a launcher stands for that file, whose name may not be constant.
    pub(super) fn note_command(&mut self, parts: &[Value<'a>], line: &Value<'a>) {
        if let [launcher, path, ..] = parts
            && let Some(launcher) =
                launcher.text().and_then(|text| text.trim_end_matches('"').strip_suffix(' '))
            && (SHELLS.contains(&launcher) || LAUNCHERS.contains(&launcher))
            && path.constant().is_none()
        {
            self.note_written(line, self.written(path));
        }
    }

    /// Data that only fills in part of a command is not the command.
    fn check_command(&mut self, line: &Value<'a>, what: &str) {
        let is_all_data = line.text().is_none_or(|text| text.trim_start().rfind(UNKNOWN) == Some(0));
        if is_all_data {
            self.give_to_shell(line.taint, what);
        } else if line.constant().is_some() {
            self.flows(line.taint, &[Slot::Hidden], Sink::Evaluation, what, None);
        }
    }

    pub(super) fn give_to_shell(&mut self, taint: Taint, what: &str) {
        let is_live = taint.get(Slot::Download).is_some_and(|source| self.state.sources[source].is_live);
        self.flows(
            taint,
            &[Slot::Download],
            if is_live { Sink::Shell } else { Sink::Evaluation },
            what,
            None,
        );
        self.flows(taint, &[Slot::Hidden, Slot::Decoded], Sink::Evaluation, what, None);
    }

    /// Reads a command line as a script, and gives what its output may hold.
    fn read_command(&mut self, line: &Value<'a>, given: Taint, what: &str) -> Taint {
        let text = self.long_text(line).filter(|text| text.contains(|c: char| c.is_ascii_alphabetic()));
        let Some(text) = text.filter(|text| self.may_parse(text)) else { return Taint::default() };
        let mut facts = Facts::default();
        let output = shell::read(self.unit().path, 1, text, &mut facts);
        let address = facts.urls.first().cloned();
        if facts.places.iter().any(|place| place.capability == Capability::Network) {
            self.send(given, what, address.as_deref());
        }
        self.add_command_facts(facts);
        output.into_iter().fold(Taint::default(), |taint, (origin, what)| {
            let slot = match origin {
                Origin::Secret => return taint | self.secret(&what),
                Origin::Environment => Slot::Environment,
                Origin::Identity => Slot::Identity,
                Origin::Desktop => Slot::Desktop,
                Origin::Download => Slot::Download,
                Origin::Hidden => Slot::Hidden,
                _ => Slot::Decoded,
            };
            let mut source = self.source_here(origin, &what);
            source.address = address.clone().filter(|_| origin == Origin::Download);
            taint | self.taint(slot, source)
        })
    }

    /// Records a start that is odd for when or how it is done.
    fn check_circumstances(
        &mut self,
        line: &Value<'a>,
        program: &str,
        what: &str,
        arguments: &Arguments<'a>,
    ) {
        let text = line.text().unwrap_or_default().replace('\'', "");
        if let Some(installer) = self.frame.installer.clone()
            && !program.contains(UNKNOWN)
            && !findings::is_build_tool(program)
        {
            self.flow(&installer, Sink::Program, &text, None);
        }
        let is_set = |name: &str| {
            self.option(arguments, name).is_some_and(|value| matches!(value.shape, Shape::Boolean(true)))
        };
        let is_silent =
            self.option(arguments, "stdio").is_some_and(|streams| streams.text() == Some("ignore"))
                || self.option(arguments, "stdout").is_some() && self.option(arguments, "stderr").is_some();
        let is_detached = is_set("detached") || is_set("start_new_session");
        if is_silent && is_detached && self.frame.is_loading && self.frame.function.is_none() {
            let source = self.source_here(Origin::Loading, what);
            self.flow(&source, Sink::Program, what, None);
        }
        if text.starts_with("npm publish")
            && let Some(manifest) = self.state.manifest.clone()
        {
            self.flow(&manifest, Sink::Program, "npm publish", None);
        }
    }
}

/// The name of the program in a word or at the start of a line.
fn program_name<'v>(word: &'v Value) -> &'v str {
    let path = word.text().and_then(|text| text.split_whitespace().next()).unwrap_or("\u{fffd}");
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The command line that starts a program with those very words.
fn quoted(words: &[Value]) -> Value<'static> {
    let quote = |word: &Value| format!("'{}'", word.text().unwrap_or("\u{fffd}").replace('\'', r"'\''"));
    Value::built(&words.iter().map(quote).collect::<Vec<_>>().join(" "), Taint::default())
}
