//! Notes which files each command has loaded. They are read only once the command has caused a finding.
//!
//! A command is a step's own or a package's script, with all the processes that it starts. Its processes can hand each
//! other code through pipes and arguments, so they are not told apart.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    ops::Range,
    sync::LazyLock,
};

use belljar_model::{
    AttemptResult, CUT_HERE, Detail, Event, Exec, FileAttempt, FileOperation, StepStart, file_name,
};
use regex::bytes::Regex;

use super::{
    file_changes::{FileChange, FileChanges},
    sha256,
};
use crate::{
    detect::{
        file_access, is_named_as_code,
        network::{is_external, is_request},
        source_of,
    },
    files::SandboxFiles,
    process_table::{ProcessTable, TrackedProcess},
};

const MAX_FILE_BYTES: u64 = 256 << 20;
/// How many bytes are read in one run.
const READ_BUDGET: u64 = 1 << 30;
/// About how much memory the paths and commands may take. Past that, the code of later findings is not known.
const MEMORY_BUDGET: usize = 64 << 20;
const COMPILED_ENDINGS: [&str; 5] = [".so", ".node", ".wasm", ".jar", ".class"];

/// How a file was used. A later value binds more strictly.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    /// It may be code under any name, but is left out if the run changes it, as it does a log or a database.
    Data,
    Module,
    /// It was started as a script or a program.
    Program,
}

struct LoadedFile {
    role: Role,
    /// The `seq` of the event that first loaded it.
    at: u64,
    /// None until it has been read.
    digest: Option<String>,
}

#[derive(Default)]
struct Command {
    /// The command that started this one.
    parent: Option<usize>,
    line: Vec<u8>,
    files: HashMap<String, LoadedFile>,
    is_in_pass: bool,
    has_downloaded: bool,
    /// Whether some of its code is not known.
    is_incomplete: bool,
    /// Whether it has caused a finding, or started a command that has.
    is_wanted: bool,
    is_settled: bool,
    /// A line for the command and for each of its files, once it is settled that they are all that ran.
    contents: Option<BTreeSet<String>>,
}

#[derive(Default)]
pub struct CodeLog {
    commands: Vec<Command>,
    /// For each step and pass: its index, the `serial` of the last process before it, and its command.
    steps: Vec<(u32, u64, usize)>,
    /// The command of each package's script, by the event that started it.
    scripts: HashMap<u64, usize>,
    last_serial: u64,
    changes: FileChanges,
    /// During a pass, the changes of the ordinary steps alone.
    changes_before_pass: Option<FileChanges>,
    /// The files of wanted commands that have yet to be read.
    unread: Vec<(usize, String)>,
    /// The code that commands have made and then loaded, which is in none of their `files`.
    derived: HashSet<String>,
    bytes_read: u64,
    memory: usize,
}

impl CodeLog {
    pub fn begin(&mut self, step: &StepStart) {
        // A pass's own line is Belljar's, so the line of the step that it repeats stands for it.
        let repeats = step.pass.as_ref().map(|pass| pass.repeats);
        let line = match self.steps.iter().find(|(index, ..)| Some(*index) == repeats) {
            Some((.., repeated)) => self.commands[*repeated].line.clone(),
            None => step.command.join("\0").into_bytes(),
        };
        self.changes_before_pass = repeats.map(|_| self.changes.clone());
        self.steps.push((step.index, self.last_serial, self.commands.len()));
        self.commands.push(Command { line, is_in_pass: repeats.is_some(), ..Command::default() });
    }

    /// The command that a process is part of. None for an unknown process.
    pub fn command_of(&self, process: &TrackedProcess) -> Option<usize> {
        match &process.owning_script {
            Some(script) => self.scripts.get(&script.event).copied(),
            None => self.steps.iter().rfind(|(_, before, _)| *before < process.serial).map(|step| step.2),
        }
    }

    pub fn is_in_pass(&self) -> bool {
        self.changes_before_pass.is_some()
    }

    /// The commands of the pass under way, or else those of the ordinary steps.
    pub fn current_commands(&self) -> Range<usize> {
        match self.steps.last().filter(|_| self.is_in_pass()) {
            Some((.., first)) => *first..self.commands.len(),
            None => 0..self.commands.partition_point(|command| !command.is_in_pass),
        }
    }

    /// Takes in an event that `processes` has seen.
    pub fn add(&mut self, event: &Event, processes: &ProcessTable) {
        let process = processes.get(event.pid);
        self.last_serial = self.last_serial.max(process.serial);
        match &event.detail {
            Detail::Exec(exec) if exec.attempt.result == AttemptResult::Allowed => {
                if process.owning_script.as_ref().is_some_and(|script| script.event == event.seq) {
                    self.add_script(exec, event.seq, processes.get(exec.parent));
                }
                if let Some(command) = self.command_of(process)
                    && processes.is_writable(exec.real_path())
                {
                    self.load(command, exec.real_path(), Role::Program, event.seq);
                }
            }
            Detail::File(file) if file.attempt.result == AttemptResult::Allowed => {
                let command = self.command_of(process);
                if file.operation != FileOperation::Read {
                    self.changes.add(file, event.seq, process, command);
                } else if let Some(command) = command
                    && processes.is_writable(file_access(file).1)
                    && !process.is_package_manager()
                {
                    self.on_read(command, file, process, event.seq);
                }
            }
            Detail::Network(network)
                if network.attempt.result == AttemptResult::Allowed
                    && is_request(network)
                    && is_external(network) =>
            {
                if let Some(command) = self.command_of(process) {
                    self.commands[command].has_downloaded = true;
                }
            }
            _ => {}
        }
    }

    fn add_script(&mut self, exec: &Exec, seq: u64, manager: &TrackedProcess) {
        let mut line = exec.argv.join("\0").into_bytes();
        // Only a manifest's own command is as its author wrote it.
        if exec.package_script.is_none() {
            line = without_temporary_names(&line);
        }
        if self.reserve(line.len()) {
            self.scripts.insert(seq, self.commands.len());
            let command = Command {
                parent: self.command_of(manager),
                line,
                is_in_pass: self.is_in_pass(),
                is_incomplete: exec.argv.last().is_some_and(|last| last == CUT_HERE),
                ..Command::default()
            };
            self.commands.push(command);
        }
    }

    fn on_read(&mut self, command: usize, file: &FileAttempt, process: &TrackedProcess, seq: u64) {
        let path = file_access(file).1;
        let source = source_of(path);
        let is_script =
            |(script, _): &(std::sync::Arc<str>, u64)| **script == *path || **script == *file.path;
        if process.scripts.first().is_some_and(is_script) {
            self.load(command, path, Role::Program, seq);
        } else if is_named_as_code(&source) || COMPILED_ENDINGS.iter().any(|ending| path.ends_with(ending)) {
            // What a command has made from the files that it read tells no more than they do.
            let is_derived = !self.commands[command].has_downloaded
                && self.changes.of(&source).is_some_and(|change| change.creator == Some(command));
            if !is_derived {
                self.load(command, &source, Role::Module, seq);
            } else if !self.derived.contains(&*source) && self.reserve(source.len()) {
                self.derived.insert(source.to_string());
            }
            // A compiled copy that came with the project need not be of its source.
            if source != path && self.changes.of(path).is_none() {
                self.load(command, path, Role::Data, seq);
            }
        } else if process.tool != Some("git") && may_be_code(path, process.is_shell) {
            self.load(command, path, Role::Data, seq);
        }
    }

    fn load(&mut self, command: usize, path: &str, role: Role, seq: u64) {
        if let Some(known) = self.commands[command].files.get_mut(path) {
            known.role = known.role.max(role);
        } else if self.reserve(path.len()) {
            let file = LoadedFile { role, at: seq, digest: None };
            self.commands[command].files.insert(path.to_owned(), file);
            if self.commands[command].is_wanted {
                self.unread.push((command, path.to_owned()));
            }
        } else {
            self.commands[command].is_incomplete = true;
        }
    }

    /// Whether there is room for one more entry with this much text.
    fn reserve(&mut self, bytes: usize) -> bool {
        const OVERHEAD: usize = 128;
        self.memory += bytes + OVERHEAD;
        !self.is_full()
    }

    pub fn is_full(&self) -> bool {
        self.memory > MEMORY_BUDGET
    }

    /// Whether any command may have loaded a file.
    pub fn has_loaded(&self, path: &str) -> bool {
        self.is_full()
            || self.derived.contains(path)
            || self.commands.iter().any(|command| command.files.contains_key(path))
    }

    /// The command, and those that started it.
    pub fn lineage(&self, command: usize) -> Vec<usize> {
        std::iter::successors(Some(command), |child| self.commands[*child].parent).collect()
    }

    /// Has a command's files read from now on.
    pub fn want(&mut self, index: usize) {
        // An ordinary step's files are not read from a pass's fork, but when the run ends.
        let is_current = self.current_commands().contains(&index);
        let command = &mut self.commands[index];
        if !std::mem::replace(&mut command.is_wanted, true) && is_current {
            self.unread.extend(command.files.keys().map(|path| (index, path.clone())));
        }
    }

    /// Reads what is due. This can't wait for the step's end, because package managers delete their build folders.
    pub fn read_due(&mut self, files: &SandboxFiles) {
        for (command, path) in std::mem::take(&mut self.unread) {
            if self.current_commands().contains(&command) {
                let digest = self.digest_of(&path, files);
                if let Some(file) = self.commands[command].files.get_mut(&path) {
                    file.digest = digest;
                }
            }
        }
    }

    fn digest_of(&mut self, path: &str, files: &SandboxFiles) -> Option<String> {
        let most = MAX_FILE_BYTES.min(READ_BUDGET.saturating_sub(self.bytes_read));
        let mut bytes = files.read(path, most).ok()?;
        self.bytes_read += bytes.len() as u64;
        // pip writes the names of its build folders into this file.
        if path.starts_with("/tmp/pip-build-env-") && path.ends_with("/site/sitecustomize.py") {
            bytes = without_temporary_names(&bytes);
        }
        Some(sha256(&bytes))
    }

    /// Settles the code of the current commands. Call it when a pass ends, and when the run does.
    pub fn settle(&mut self, files: &SandboxFiles) {
        self.read_due(files);
        for index in self.current_commands() {
            let loaded = std::mem::take(&mut self.commands[index].files);
            let Command { is_wanted, is_incomplete, .. } = self.commands[index];
            let was_settled = std::mem::replace(&mut self.commands[index].is_settled, true);
            if is_wanted && !was_settled && !is_incomplete && !self.changes.is_full() {
                let lines = self.describe(loaded, files);
                let own = format!("command {}", sha256(&self.commands[index].line));
                self.commands[index].contents = lines.map(|lines| lines.into_iter().chain([own]).collect());
            }
        }
        if let Some(changes) = self.changes_before_pass.take() {
            self.changes = changes;
        }
    }

    /// A line for each file. None if the code that ran can't be told.
    fn describe(&mut self, loaded: HashMap<String, LoadedFile>, files: &SandboxFiles) -> Option<Vec<String>> {
        let mut lines = Vec::new();
        for (path, file) in loaded {
            let FileChange { at, is_by_program, .. } = self.changes.of(&path).unwrap_or_default();
            if file.role == Role::Data && (is_by_program || at > file.at) {
                continue;
            }
            if at > file.at {
                return None;
            }
            let digest = file.digest.or_else(|| self.digest_of(&path, files))?;
            // Any other name may be a temporary one.
            let name = path.strip_prefix("/project/").filter(|_| !is_by_program).unwrap_or_default();
            lines.push(format!("file {digest} {name}"));
        }
        Some(lines)
    }

    /// What a command's code was. None until it is settled, and if it was changed after it was loaded or was unreadable.
    pub fn contents(&self, command: usize) -> Option<&BTreeSet<String>> {
        self.commands[command].contents.as_ref()
    }
}

/// Whether a file that is not named as code belongs with the code that reads it. Documents don't, unless a shell reads
/// them. Nor do git's own files and `.env` files, which differ from one clone or run to the next.
fn may_be_code(path: &str, is_shell: bool) -> bool {
    let name = file_name(path);
    let is_document =
        name.starts_with("README") || name.ends_with(".md") || matches!(name, "METADATA" | "PKG-INFO");
    let is_installed =
        || belljar_ecosystems::all().any(|ecosystem| ecosystem.path_in_package(path).is_some());
    (path.starts_with("/project/") || is_installed())
        && (is_shell || !is_document)
        && !name.starts_with(".env")
        && !path.contains("/.git/")
}

/// Takes out the names of the temporary folders in which package managers build.
fn without_temporary_names(text: &[u8]) -> Vec<u8> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"/tmp/[0-9A-Za-z_.-]+|/\.tmp[0-9A-Za-z]+").expect("the pattern is valid")
    });
    NAME.replace_all(text, &b"/tmp/*"[..]).into_owned()
}
