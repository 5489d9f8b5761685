//! What is known of where one process is in its code.

use std::{collections::HashSet, path::Path};

use belljar_model::{Code, Exec, FileAttempt, HOOKED_INTERPRETERS, file_name};

use super::{
    shell_commands,
    stack::{Stack, is_own_file},
};
use crate::{
    detect::file_access,
    process_table::{ProcessTable, script_path},
};

/// How many execs and commands are remembered. A child can act after its parent has gone on to the next.
const MAX_ANNOUNCED: usize = 4;
/// A command that is at least this long may have been cut.
const CUT_BYTES: usize = 190;

/// An act that a hook has told of.
#[derive(Clone)]
pub struct AnnouncedAct {
    pub subject: String,
    pub stack: Stack,
}

#[derive(Clone, Default)]
pub struct ProcessLines {
    /// No other process has this number, and nor has this one after an exec.
    pub id: u64,
    pub ended: bool,
    /// The lines that started its program.
    pub started_by: Stack,
    /// One of the interpreters that have a hook, if it is.
    pub interpreter: Option<&'static str>,
    /// Whether its hook has said that it has loaded.
    pub is_hooked: bool,
    pub is_shell: bool,
    /// Whether it runs one of Belljar's own scripts.
    pub is_belljars: bool,
    /// Whether its code came in an argument or through its input.
    pub has_no_file: bool,
    /// The run's own file that it runs, if that may be a shell script.
    pub script: Option<String>,
    pub last_file: Option<AnnouncedAct>,
    /// The lines that are about to reach one of the gateway's made-up addresses, which events show as the host's name.
    pub at_made_up_address: Option<Stack>,
    /// The lines that have evaluated a reply of the pass that answers requests.
    pub at_reply: Option<Stack>,
    pub execs: Vec<AnnouncedAct>,
    pub commands: Vec<AnnouncedAct>,
    /// The hashes of its recorded reads of the whole environment, and of those of one variable.
    pub environment_reads: [HashSet<u64>; 2],
}

impl ProcessLines {
    pub fn after_exec(id: u64, exec: &Exec, started_by: Stack, processes: &ProcessTable) -> Self {
        let (code, is_shell) = (exec.code(), exec.is_shell());
        let file = script_path(exec).unwrap_or_else(|| exec.real_path().to_owned());
        let family = if exec.family() == "nodejs" { "node" } else { exec.family() };
        // Under the name `sh`, bash loads no hook.
        let is_posix = file_name(&exec.path) == "sh";
        Self {
            id,
            started_by,
            interpreter: HOOKED_INTERPRETERS.into_iter().find(|name| *name == family && !is_posix),
            is_shell,
            is_belljars: file.starts_with("/run/belljar/"),
            has_no_file: matches!(code, Some(Code::Inline(_) | Code::Input)),
            script: Some(file).filter(|file| (is_shell || code.is_none()) && is_own_file(file, processes)),
            ..Self::default()
        }
    }

    /// The latest exec that was told of, and that names this program or shell line.
    pub fn stack_of_exec(&self, exec: &Exec) -> Option<&Stack> {
        let is_named = |act: &&AnnouncedAct| {
            let name = file_name(act.subject.split_whitespace().next().unwrap_or_default());
            exec.argv.iter().chain([&exec.path]).any(|word| word.contains(name))
        };
        self.execs.iter().rev().find(is_named).map(|act| &act.stack)
    }

    /// The latest command of bash's that reaches the network by itself.
    pub fn stack_of_connection(&self) -> Option<&Stack> {
        let connects = |act: &&AnnouncedAct| {
            ["/dev/tcp/", "/dev/udp/"].iter().any(|device| act.subject.contains(device))
        };
        self.commands.iter().rev().find(connects).or(self.commands.last()).map(|act| &act.stack)
    }

    /// The latest command of bash's that can have opened a path.
    pub fn stack_of_open(&self, path: &str, is_write: bool) -> Option<&Stack> {
        let can_open = |act: &&AnnouncedAct| {
            let commands = shell_commands::split(&act.subject).unwrap_or_default();
            act.subject.len() >= CUT_BYTES
                || commands.iter().any(|command| command.fit_open(path, is_write).is_some())
        };
        self.commands.iter().rev().find(can_open).map(|act| &act.stack)
    }

    /// The last file that was told of, if it is either end of this attempt.
    pub fn stack_of_last_file(&self, file: &FileAttempt) -> Option<&Stack> {
        let last = self.last_file.as_ref()?;
        (last.subject == file.path || last.subject == file_access(file).1).then_some(&last.stack)
    }

    /// The last file that was told of, if this attempt can be part of the same call: one that goes through a link,
    /// makes the folders above a path, or works on all that is below one.
    pub fn stack_of_related_file(&self, file: &FileAttempt) -> Option<&Stack> {
        let last = self.last_file.as_ref()?;
        let (told, path) = (Path::new(&last.subject), Path::new(&file.path));
        (told.file_name() == path.file_name() || told.starts_with(path) || path.starts_with(told))
            .then_some(&last.stack)
    }
}

/// Adds to a process's execs or commands.
pub fn remember(acts: &mut Vec<AnnouncedAct>, act: AnnouncedAct) {
    if acts.len() >= MAX_ANNOUNCED {
        acts.remove(0);
    }
    acts.push(act);
}
