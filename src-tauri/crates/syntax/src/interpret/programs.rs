//! Programs that the code starts, and their command lines.

use belljar_model::Capability;

use super::{
    Interpreter,
    files::{Channel, file_key},
    record::Source,
    rules::{Act, Api},
    values::{Arguments, Shape, Slot, Taint, Value},
};
use crate::{
    Facts, Origin, Sink, findings,
    shell::{self, Content},
    texts::UNKNOWN,
};

const SHELLS: [&str; 8] = ["sh", "bash", "zsh", "dash", "cmd", "cmd.exe", "powershell", "powershell.exe"];

/// Programs that run the file that they are given, besides the shells.
const LAUNCHERS: [&str; 11] =
    ["node", "python", "python3", "pythonw", "perl", "ruby", "nohup", "sudo", "start", "open", "\u{fffd}"];

/// How many words of a command are looked at.
pub const MAX_WORDS: usize = 64;

/// Where `crontab` puts what it is given.
const CRONTAB: &str = "/var/spool/cron/crontabs";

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

        let line = if is_line { self.concat(&words, " ") } else { command_line(&words) };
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
        // A line that only ends in a file's path is not that file.
        let last = line.text().and_then(|text| text.rsplit_once(' ')).filter(|_| is_line);
        if last.is_none_or(|(_, last)| file_key(&Value::built(last, Taint::default())) != file_key(&first)) {
            self.start_words(&words, what);
        }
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
        if program == "crontab" {
            let table = Value::literal(CRONTAB);
            if let Some(text) = self.option(arguments, "input").or_else(|| self.take_text(words.last()?)) {
                self.write_file(&table, &text);
            }
            return self.open(api, Channel::File(table), output);
        }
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
        if let [program, mode, paths @ ..] = words
            && program.text() == Some("chmod")
            && mode.text().is_some_and(|mode| mode.contains(['x', '7']))
        {
            paths.iter().for_each(|path| self.make_executable(path, "chmod"));
        }
        let mut is_by_shell = true;
        for word in words.iter().filter(|word| !word.text().is_some_and(|word| word.starts_with('-'))).take(3)
        {
            self.start_file(word, what);
            self.read_started(word, is_by_shell, what);
            let program = program_name(word);
            is_by_shell = SHELLS.contains(&program);
            if !is_by_shell && !LAUNCHERS.contains(&program) {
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
    pub(super) fn read_command(&mut self, line: &Value<'a>, given: Taint, what: &str) -> Taint {
        let text = self.long_text(line).filter(|text| text.contains(|c: char| c.is_ascii_alphabetic()));
        let Some(text) = text.filter(|text| self.may_parse(text)) else { return Taint::default() };
        let mut facts = Facts::default();
        let effects = shell::read(self.unit().path, 1, text, &mut facts);
        let address = facts.urls.first().cloned();
        if facts.places.iter().any(|place| place.capability == Capability::Network) {
            let given = if text.contains("Authorization:") { self.without_login(given, None) } else { given };
            let paths = text.split([' ', '\'', '"', '@', '=']).take(4 * MAX_WORDS);
            let files = paths.map(|path| self.written(&Value::built(path, Taint::default())));
            self.send(files.fold(given, |all, file| all | file), what, address.as_deref());
        }
        self.add_command_facts(facts);
        for (path, contents) in effects.written {
            let taint = self.taint_of_contents(contents);
            self.note_written(&Value::built(&path, Taint::default()), taint);
        }
        self.taint_of_contents(effects.printed)
    }

    fn taint_of_contents(&mut self, contents: Vec<Content>) -> Taint {
        contents.into_iter().fold(Taint::default(), |taint, Content { origin, what, address }| {
            let slot = match origin {
                Origin::Secret if what.starts_with('$') => return taint | self.token(&what),
                Origin::Secret => return taint | self.secret(&what),
                Origin::Environment => Slot::Environment,
                Origin::Identity => Slot::Identity,
                Origin::Desktop => Slot::Desktop,
                Origin::Download => Slot::Download,
                Origin::Hidden => Slot::Hidden,
                _ => Slot::Decoded,
            };
            taint | self.taint(slot, Source { address, ..self.source_here(origin, &what) })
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
        // Nothing waits for what `Popen` starts. A program from the search path, such as a browser, is everyday.
        let is_discarded = |name: &&str| {
            let stream = self.option(arguments, name).unwrap_or_default();
            matches!(stream.shape, Shape::Api(api) if api.act == Some(Act::Discard))
        };
        let is_cut_off = what == "subprocess.Popen"
            && ["stdin", "stdout", "stderr"].iter().all(is_discarded)
            && (LAUNCHERS.contains(&program)
                || text.split(' ').next().is_some_and(|path| path.contains('/')));
        if (is_silent && is_detached || is_cut_off) && self.frame.is_loading && self.frame.function.is_none()
        {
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
fn command_line(words: &[Value]) -> Value<'static> {
    let words: Vec<_> = words.iter().map(|word| quoted(word.text().unwrap_or("\u{fffd}"))).collect();
    Value::built(&words.join(" "), Taint::default())
}

pub fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
