//! The lines behind an act, and the one of them that a reviewer wants to see.

use std::sync::{Arc, LazyLock};

use belljar_model::{HookedAct, SourceLine, StackFrame};
use belljar_tables::table;
use serde::Deserialize;

use crate::process_table::ProcessTable;

static IO_LIBRARIES: LazyLock<IoLibraries> = LazyLock::new(|| table!("io-libraries.toml"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct IoLibraries {
    files: Vec<String>,
    network: Vec<String>,
    programs: Vec<String>,
}

/// The lines of a stack that are in the run's own files, innermost first.
#[derive(Clone, Default)]
pub struct Stack {
    lines: Arc<[SourceLine]>,
    /// The index of the innermost line that is in no I/O library.
    caller: Option<usize>,
}

impl Stack {
    pub fn new(kind: HookedAct, frames: &[StackFrame], home: &str, processes: &ProcessTable) -> Self {
        let libraries: &[String] = match kind {
            HookedAct::File => &IO_LIBRARIES.files,
            HookedAct::Network => &IO_LIBRARIES.network,
            HookedAct::Exec => &IO_LIBRARIES.programs,
            // A library looks through the environment or evaluates text for reasons of its own.
            HookedAct::Command | HookedAct::Environment | HookedAct::Evaluation => &[],
        };
        let own = frames.iter().filter(|frame| is_own_file(&frame.path, processes));
        let lines: Arc<[SourceLine]> = own.map(|frame| source_line(frame, home)).collect();
        let caller =
            lines.iter().position(|line| line.package.as_ref().is_none_or(|name| !libraries.contains(name)));
        Self { lines, caller }
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Whether it reaches further toward the caller than another does.
    pub fn says_more_than(&self, other: &Self) -> bool {
        (self.caller.is_some(), !self.is_empty()) > (other.caller.is_some(), !other.is_empty())
    }

    /// The line that answers for the act: the caller's or, if all are in I/O libraries, the outermost.
    pub fn source(&self) -> Option<&SourceLine> {
        self.split().0.last()
    }

    /// The lines up to the one that answers for the act, and those that only led there.
    pub fn split(&self) -> (&[SourceLine], &[SourceLine]) {
        self.lines.split_at(self.caller.map_or(self.lines.len(), |index| index + 1))
    }
}

pub fn is_network_library(package: &str) -> bool {
    IO_LIBRARIES.network.iter().any(|name| name == package)
}

/// Whether a path names a file of the run's, and neither a pipe nor a file of the system's, a toolchain's or Belljar's.
pub fn is_own_file(path: &str, processes: &ProcessTable) -> bool {
    processes.is_writable(path)
        && !["/dev/fd/", "/dev/stdin", "/proc/"].iter().any(|start| path.starts_with(start))
}

fn source_line(StackFrame { path, line }: &StackFrame, home: &str) -> SourceLine {
    let in_home =
        || path.strip_prefix(home).filter(|rest| rest.starts_with('/')).map(|rest| format!("~{rest}"));
    let in_project = path.strip_prefix("/project/").filter(|rest| !rest.starts_with('~'));
    let file = in_project.map(str::to_owned).or_else(in_home).unwrap_or_else(|| path.clone());
    SourceLine { file, line: *line, package: package_of(path).map(str::to_owned) }
}

/// The name of the folder or the lone module that a package manager has installed.
fn package_of(path: &str) -> Option<&str> {
    let inner = belljar_ecosystems::all().find_map(|ecosystem| ecosystem.path_in_package(path))?;
    // For npm the inner path begins below the package's folder, and for Python with it.
    match path.strip_suffix(inner)?.trim_end_matches('/').rsplit_once("/node_modules/") {
        Some((_, name)) => Some(name),
        None => inner.split(['/', '.']).next(),
    }
}
