//! Which of preflight's entry points a run set off.

use std::collections::HashSet;

use belljar_model::{AttemptResult, Code, Detail, EntryPoint, EntryPointKind, Event, FileOperation};

/// Past this many of either, an entry point may be counted as not exercised though it was.
const MOST: usize = 100_000;

/// Preflight can finish after the run, so what might matter to it is kept until then.
#[derive(Default)]
pub struct Exercised {
    /// Hashes of the project's files that were read or run.
    files: HashSet<u64>,
    /// What shells were given to run, and the command lines of the project's own programs.
    lines: HashSet<String>,
}

fn hash(path: &str) -> u64 {
    std::hash::BuildHasher::hash_one(&std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::new(), path)
}

impl Exercised {
    /// For a step's own line, which needs no shell if it is simple.
    pub fn add_line(&mut self, line: &str) {
        if self.lines.len() < MOST / 50 {
            self.lines.insert(line[..line.floor_char_boundary(2048)].to_owned());
        }
    }

    pub fn add(&mut self, event: &Event) {
        let path = match &event.detail {
            Detail::File(file)
                if file.operation == FileOperation::Read && file.attempt.result == AttemptResult::Allowed =>
            {
                file.target.as_ref().unwrap_or(&file.path)
            }
            Detail::Exec(exec) if exec.attempt.result == AttemptResult::Allowed => {
                if let Some(Code::Inline(line)) = exec.code().filter(|_| exec.is_shell()) {
                    self.add_line(line);
                }
                exec.real_path()
            }
            _ => return,
        };
        if let Some(inner) = path.strip_prefix("/project/").filter(|_| self.files.len() < MOST) {
            self.files.insert(hash(inner));
        }
    }

    pub fn mark(&self, entry_points: &mut [EntryPoint]) {
        for entry in entry_points {
            entry.exercised |= match entry.kind {
                EntryPointKind::Command => {
                    let start = &entry.command[..entry.command.floor_char_boundary(1024)];
                    self.lines.iter().any(|line| line.contains(start.trim()))
                }
                EntryPointKind::Code | EntryPointKind::Setting => self.files.contains(&hash(&entry.file)),
            };
        }
    }
}
