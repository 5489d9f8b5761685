//! Does to values what each command's role says.

use std::{
    mem::{replace, take},
    slice,
};

use belljar_model::Capability;

use super::{
    decode::{MAX_DECODED_BYTES, printf, unescape},
    network::mentions,
    reader::Reader,
    script::assignment,
    table::{self, Call, Role, TABLE, Use},
    values::{SEPARATOR, is_unknown, plain},
};
use crate::{Origin, texts};

/// How many names `find` and `xargs` are followed for.
const MAX_ITEMS: usize = 16;

impl Reader {
    /// What a program or a builtin prints. `is_piped` says whether the standard input is meant for it.
    pub fn start(&mut self, words: &[String], is_piped: bool) -> String {
        let Some((name, arguments)) = words.split_first() else { return String::new() };
        self.nested(|this| {
            if !this.spend(words.iter().map(|word| word.len() + size_of::<String>()).sum()) {
                return String::new();
            }
            let is_all_unknown = !name.is_empty() && name.chars().all(is_unknown);
            if is_all_unknown && this.run_as_command(name) {
                let decoded = this.symbols.reveal(name, this.max_value.max(MAX_DECODED_BYTES));
                if decoded != *name {
                    return this.read_text(&format!("{decoded} {}", arguments.join(" ")));
                }
            }
            // A download that is saved under the name of a known program is both.
            let written = this.run_file(name, None);
            if let Some(call) = Call::new(name, arguments) {
                return this.call(&call, arguments, is_piped);
            }
            match (written, arguments.first()) {
                (Some(output), _) => output,
                // Such as `$SUDO sh`.
                (_, Some(next)) if is_all_unknown && super::is_sensitive(next) => {
                    this.start(arguments, is_piped)
                }
                _ => {
                    let input = if is_piped { take(&mut this.input) } else { String::new() };
                    this.symbols.derived(words, &input) + "\n"
                }
            }
        })
    }

    fn call(&mut self, call: &Call, arguments: &[String], is_piped: bool) -> String {
        let operands = call.rest();
        let first = operands.first().map_or("", String::as_str);
        match call.entry.role {
            Role::Wrap => {
                let (settings, command) =
                    operands.split_at(operands.iter().take_while(|word| assignment(word).is_some()).count());
                if command.is_empty() {
                    return self.emit(call);
                }
                let shadowed = settings.iter().filter_map(|setting| self.assign(setting)).collect();
                let output = self.start(command, is_piped);
                self.variables.restore(shadowed);
                return output;
            }
            Role::Xargs => return self.xargs(call),
            Role::Find => return self.find(arguments),
            Role::Which => return format!("/usr/bin/{}\n", table::program_name(first)),
            Role::Echo => {
                let text = operands.join(" ") + if call.has("-n") { "" } else { "\n" };
                return if call.has("-e") { unescape(&text) } else { text };
            }
            Role::Printf => {
                let text = printf(first, operands.get(1..).unwrap_or_default(), self.max_value);
                self.spend(text.len());
                let Some(name) = call.value(Use::Name) else { return text };
                self.variables.set(name, Some(text.into()));
            }
            Role::Variable if !operands.is_empty() => return self.symbols.unknown(first),
            Role::Emit | Role::Variable => return self.emit(call),
            Role::Pass | Role::Filter | Role::Select | Role::Search | Role::Decode => {
                return self.filter(call);
            }
            Role::Opaque => return self.symbols.unknown((call.name, arguments)) + "\n",
            Role::Tee => {
                let text = take(&mut self.input);
                operands.iter().for_each(|path| _ = self.write_file(path, &text, call.has("-a")));
                return text;
            }
            Role::Edit => {
                for path in operands.iter().filter(|path| texts::is_start_up_file(&plain(path))) {
                    self.place(Capability::StartUp, path);
                }
            }
            Role::Copy => self.copy(call),
            Role::Pack => return self.pack(call),
            Role::Unpack => return self.unpack(call),
            Role::Temporary => return self.symbols.unknown((self.lines, self.variables.changes())),
            Role::Fifo => {
                let path = self.resolve(first);
                self.fifos.insert(path);
            }
            Role::Schedule => {
                let text = self.read_files(operands.iter().map(String::as_str));
                self.add_to_start_up(call.name, &text);
            }
            Role::Request => return self.request(call),
            Role::Connect | Role::Relay | Role::Login => return self.connect(call),
            Role::Transfer => self.transfer(call),
            Role::Lookup if !operands.is_empty() => {
                let names: Vec<_> = operands.iter().map(|name| name.trim_start_matches('@')).collect();
                let data = self.symbols.marks(&call.values(Use::Data).collect::<String>());
                return self.exchange(call.name, &names, data);
            }
            Role::Contact => {
                let urls: Vec<_> =
                    operands.iter().filter(|url| url.contains("://")).map(|url| plain(url)).collect();
                self.exchange(call.name, &urls.iter().map(String::as_str).collect::<Vec<_>>(), Vec::new());
                return self.symbols.unknown(arguments);
            }
            Role::Shell | Role::Interpreter | Role::Eval | Role::Source => return self.run_code(call),
            Role::Defer => {
                for operand in operands {
                    let alias = operand.split_once('=').filter(|(name, _)| !name.contains(' '));
                    self.subshell(|this| this.read_text(alias.map_or(operand, |(_, text)| text)));
                }
            }
            Role::Declare if operands.is_empty() && !call.has("-f") && !call.has("-F") => {
                return self.emit(call);
            }
            Role::Declare => {
                let is_local = matches!(call.name, "local" | "declare" | "typeset") && !call.has("-g");
                for operand in operands {
                    let change = self.assign(operand);
                    if is_local && self.variables.locals.is_some() {
                        let change = change.unwrap_or_else(|| self.variables.set(operand, None));
                        self.variables.locals.get_or_insert_default().push(change);
                    }
                }
            }
            Role::Read => {
                let input = take(&mut self.input);
                let line =
                    input.lines().rev().max_by_key(|line| self.rank(line)).filter(|_| operands.len() < 2);
                let names = operands.iter().map(String::as_str).chain(call.values(Use::Name));
                for name in names.chain(operands.is_empty().then_some("REPLY")) {
                    self.spend(input.len());
                    let value = line.map_or_else(|| self.symbols.derived(name, &input), Into::into);
                    self.variables.set(name, Some(value.into()));
                }
            }
            Role::Set if arguments.is_empty() => return self.emit(call),
            Role::Set if !operands.is_empty() && !first.starts_with('+') => {
                self.arguments = Some(operands.to_vec())
            }
            Role::Silent | Role::Lookup | Role::Set => {}
            Role::Shift => {
                if let Some(all) = &mut self.arguments {
                    all.drain(..first.parse().unwrap_or(1).min(all.len()));
                }
            }
            Role::Cd => {
                let folder = match first {
                    "" if call.name == "cd" => "~".into(),
                    "" | "-" => take(&mut self.folders.1),
                    path => self.resolve(path),
                };
                self.folders.1 = replace(&mut self.folders.0, folder);
            }
        }
        String::new()
    }

    fn emit(&mut self, call: &Call) -> String {
        let Some(origin) = call.entry.origin else { return String::new() };
        let words: Vec<_> =
            [call.name].into_iter().chain(call.operands.iter().take(2).map(String::as_str)).collect();
        let value = self.source(origin, &words.join(" ")) + "\n";
        let last = call.operands.last().map(String::as_str).filter(|_| call.entry.saves);
        self.write_file(call.value(Use::Output).or(last).unwrap_or("-"), &value, false)
    }

    fn filter(&mut self, call: &Call) -> String {
        let text = self.read_files(call.rest().iter().map(String::as_str).chain(call.values(Use::Input)));
        let program: Vec<_> = call
            .operands
            .iter()
            .take(call.entry.skip)
            .map(String::as_str)
            .chain(call.values(Use::Code))
            .collect();
        let key = (call.name, &call.flags, &program, &text);
        let output = match call.entry.role {
            Role::Pass => text,
            Role::Decode => self.hidden(call.name, call.entry.encoding, &text),
            Role::Filter => self.symbols.derived(key, &text) + "\n",
            role => {
                let pattern = program.concat();
                let is_harmless = role == Role::Search
                    && !call.has("-v")
                    && pattern.contains(char::is_alphabetic)
                    && !pattern.contains('[')
                    && !mentions(&pattern, &TABLE.secret_words);
                let mut marks = self.symbols.marks(&text);
                marks.retain(|mark| match mark.origin {
                    Origin::Hidden | Origin::Decoded => false,
                    Origin::Environment => !is_harmless,
                    _ => !(is_harmless && mark.from.what.contains(".env")),
                });
                self.symbols.marked(key, marks, None) + "\n"
            }
        };
        self.write_file(call.value(Use::Output).unwrap_or("-"), &output, false)
    }

    /// Starts a command for an item, which takes the place of `slot` or else comes last.
    fn start_for(&mut self, command: &[String], slot: Option<&str>, items: &[String]) -> String {
        let Some(slot) = slot.filter(|slot| !slot.is_empty()) else {
            return self.start(&[command, items].concat(), false);
        };
        let mut output = String::new();
        for item in items.iter().take(MAX_ITEMS) {
            if self
                .spend(command.iter().map(|word| word.len() + word.matches(slot).count() * item.len()).sum())
            {
                let words: Vec<_> = command.iter().map(|word| word.replace(slot, item)).collect();
                let more = self.start(&words, false);
                self.append(&mut output, &more);
            }
        }
        output
    }

    fn xargs(&mut self, call: &Call) -> String {
        let input = take(&mut self.input);
        let slot = call.value(Use::Name);
        let ends = [SEPARATOR, '\n', if slot.is_some() { '\n' } else { ' ' }];
        let mut items: Vec<String> =
            input.split(ends).filter(|item| !item.is_empty()).map(Into::into).collect();
        if items.is_empty() {
            items.push(self.symbols.unknown(self.lines));
        }
        if call.operands.is_empty() { input } else { self.start_for(&call.operands, slot, &items) }
    }

    /// It prints a path for each folder and each name that it looks for.
    fn find(&mut self, arguments: &[String]) -> String {
        let is_action = |word: &String| matches!(word.as_str(), "-exec" | "-execdir");
        let (tests, action) =
            arguments.split_at(arguments.iter().position(is_action).unwrap_or(arguments.len()));
        let unknown = self.symbols.unknown(tests);
        let is_name = |at: &usize| {
            matches!(tests[at - 1].as_str(), "-name" | "-iname" | "-path")
                && !matches!(tests[at.saturating_sub(2)].as_str(), "!" | "-not")
        };
        let names: Vec<_> = (1..tests.len()).filter(is_name).map(|at| tests[at].replace('*', "")).collect();
        let names = if names.is_empty() { slice::from_ref(&unknown) } else { &names };
        let folders = tests.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).take(MAX_ITEMS);
        let mut paths: Vec<_> = folders
            .flat_map(|folder| names.iter().take(MAX_ITEMS).map(move |name| format!("{folder}/{name}")))
            .collect();
        paths.sort_by_cached_key(|path| u8::MAX - self.rank(path));
        self.spend(paths.iter().map(String::len).sum());
        let command: Vec<_> =
            action.iter().skip(1).take_while(|word| !matches!(word.as_str(), ";" | "+")).cloned().collect();
        if command.is_empty() {
            paths.join("\n") + "\n"
        } else {
            self.start_for(&command, Some("{}"), &paths)
        }
    }
}
