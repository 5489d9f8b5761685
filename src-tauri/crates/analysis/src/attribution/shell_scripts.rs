//! Finds the line of a shell script by the script's text, where no hook has told it.

use std::collections::HashMap;

use belljar_model::{Exec, file_name};

use super::shell_commands::{self, ANY, ShellCommand};
use crate::files::{ReadFailure, SandboxFiles};

const MAX_SCRIPT_BYTES: u64 = 1 << 20;
/// The cache is emptied once it holds this many words.
const MAX_CACHED_WORDS: usize = 200_000;
/// How much work one step may cause, roughly in bytes compared. Past that, no more lines are found.
const BUDGET: u64 = 1 << 32;
/// What it costs to read and split a byte, and the bytes that opening a script counts as.
const COST_OF_BYTE: u64 = 64;
const LEAST_BYTES: u64 = 4096;

#[derive(Default)]
struct ShellScript {
    commands: Vec<ShellCommand>,
    /// The indexes of the commands by their programs' names. A name that is not spelled out is empty.
    by_program: HashMap<String, Vec<usize>>,
    /// The indexes of those for which the shell opens a file.
    with_files: Vec<usize>,
}

#[derive(Default)]
pub struct ShellScripts {
    /// By path. A file that is no shell script has no commands.
    cache: HashMap<String, ShellScript>,
    cached_words: usize,
    spent: u64,
}

impl ShellScripts {
    /// Call it when a file is written.
    pub fn forget(&mut self, path: &str) {
        self.cache.remove(path);
    }

    pub fn line_of_exec(&mut self, script: &str, exec: &Exec, files: &SandboxFiles) -> Option<u32> {
        self.load(script, files);
        let ShellScript { commands, by_program, .. } = self.cache.get(script)?;
        let indexes =
            [file_name(&exec.path), ""].into_iter().filter_map(|name| by_program.get(name)).flatten();
        let candidates = indexes.map(|index| &commands[*index]);
        let bytes = exec.argv.iter().map(|word| word.len() + 16).sum();
        best_line(candidates, bytes, &mut self.spent, |command| command.fit_exec(exec))
    }

    pub fn line_of_open(
        &mut self,
        script: &str,
        path: &str,
        is_write: bool,
        files: &SandboxFiles,
    ) -> Option<u32> {
        self.load(script, files);
        let ShellScript { commands, with_files, .. } = self.cache.get(script)?;
        // A shell writes only where it is told to, but it reads files for other reasons too.
        let is_enough = |score: &usize| *score > 0 || is_write;
        let fit = |command: &ShellCommand| command.fit_open(path, is_write).filter(is_enough);
        best_line(with_files.iter().map(|index| &commands[*index]), path.len() + 16, &mut self.spent, fit)
    }

    /// The same, if that line names the file in the redirection of a compound command.
    pub fn line_of_compound(
        &mut self,
        script: &str,
        path: &str,
        is_write: bool,
        files: &SandboxFiles,
    ) -> Option<u32> {
        let line = self.line_of_open(script, path, is_write, files)?;
        let ShellScript { commands, with_files, .. } = self.cache.get(script)?;
        let mut there = with_files.iter().map(|index| &commands[*index]).filter(|found| found.line == line);
        there.any(|found| found.is_compound() && found.fit_open(path, is_write) > Some(0)).then_some(line)
    }

    fn load(&mut self, path: &str, files: &SandboxFiles) {
        if self.spent > BUDGET || self.cache.contains_key(path) {
            return;
        }
        if self.cached_words > MAX_CACHED_WORDS {
            (self.cache, self.cached_words) = Default::default();
        }
        let real = files.resolve(path);
        let read =
            if files.is_compiled(&real) { Ok(Vec::new()) } else { files.read(&real, MAX_SCRIPT_BYTES) };
        let bytes_read = match &read {
            Ok(bytes) => bytes.len() as u64,
            Err(ReadFailure::TooLarge) => MAX_SCRIPT_BYTES,
            Err(ReadFailure::Unreadable) => 0,
        };
        self.spent += COST_OF_BYTE * (LEAST_BYTES + bytes_read);
        let text = String::from_utf8_lossy(read.as_deref().unwrap_or_default());
        let commands =
            is_for_shell(&text).then(|| shell_commands::split(&text)).flatten().unwrap_or_default();
        let mut script = ShellScript { commands, ..ShellScript::default() };
        for (index, command) in script.commands.iter().enumerate() {
            if let Some(name) = command.words.first().map(|program| file_name(program)) {
                let name = if name.contains(ANY) { "" } else { name };
                script.by_program.entry(name.to_owned()).or_default().push(index);
            }
            script.with_files.extend((!command.files.is_empty()).then_some(index));
            self.cached_words += command.words.len() + command.files.len();
        }
        self.cache.insert(path.to_owned(), script);
    }
}

fn is_for_shell(text: &str) -> bool {
    let shebang = text.lines().next().and_then(|line| line.strip_prefix("#!"));
    shebang.is_none_or(|line| line.split_whitespace().any(|word| word.ends_with("sh")))
}

/// The line of the command that fits best. None if another line fits as well. Each word costs `bytes`.
fn best_line<'a>(
    candidates: impl Iterator<Item = &'a ShellCommand>,
    bytes: usize,
    spent: &mut u64,
    fit: impl Fn(&ShellCommand) -> Option<usize>,
) -> Option<u32> {
    let (mut best, mut line): (Option<usize>, Option<u32>) = (None, None);
    for command in candidates {
        let words = command.words.iter().chain(command.files.iter().map(|(file, _)| file));
        *spent += words.map(|word| (bytes + word.len()) as u64).sum::<u64>();
        if *spent > BUDGET {
            return None;
        }
        let score = fit(command);
        if score > best {
            (best, line) = (score, Some(command.line));
        } else if score == best && line != Some(command.line) {
            line = None;
        }
    }
    line
}
