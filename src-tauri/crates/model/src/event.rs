//! The one ordered stream of everything seen during a run.

use serde::{Deserialize, Serialize};

use crate::{
    ChangeKind, DroppedFile, Finding, HostAnswer, HostQuestion, NetworkAttempt, Preview, Problem, StepEnd,
    StepStart, Stimulus,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema), ts(rename = "RunEvent"))]
pub struct Event {
    /// The event's number. It counts up from 1, without gaps.
    pub seq: u64,
    /// The time since the run started. It never decreases.
    pub time_ms: u64,
    /// The process's id inside the sandbox, or 0 where no one process is known to be behind the event.
    pub pid: u32,
    #[serde(flatten)]
    pub detail: Detail,
    /// Why this event is ordinary, if it is. Views fold such events away.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub routine: Option<String>,
    /// The line of Python, JavaScript or shell behind it, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub source: Option<Box<crate::SourceLine>>,
}

/// What a sensor saw, before it is numbered and timed as an `Event`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sighting {
    pub pid: u32,
    pub detail: Detail,
}

impl From<Detail> for Sighting {
    fn from(detail: Detail) -> Self {
        Self { pid: 0, detail }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Detail {
    Output(Output),
    /// A process that is still a copy of its parent. One whose first act is an exec has no `fork` event.
    Fork {
        parent: u32,
    },
    Exec(Exec),
    Exit(Exit),
    File(FileAttempt),
    /// A file on disk now differs from how the run found it.
    Change(LiveChange),
    Network(NetworkAttempt),
    Environment(crate::EnvironmentRead),
    Question(HostQuestion),
    Answer(HostAnswer),
    Preview(Preview),
    Syscall(Syscall),
    Sample(Sample),
    /// The user paused, resumed or extended the run.
    State(RunState),
    /// The program's terminal has a new size.
    Resize(TerminalSize),
    Notice(Problem),
    /// A step has begun. Only a vetting has `step` and `step_end` events.
    Step(Box<StepStart>),
    StepEnd(StepEnd),
    Stimulus(Stimulus),
    Finding(Box<Finding>),
    Dropped(DroppedFile),
    /// The analysis takes this in, and it is never recorded.
    #[serde(skip)]
    Client(Box<crate::ClientReport>),
    /// The analysis takes this in too, and it is never recorded.
    #[serde(skip)]
    Hook(Box<crate::HookMessage>),
}

impl Detail {
    /// Whether a pass begins here. No ordinary step follows, so every later event is of a pass.
    pub fn begins_pass(&self) -> bool {
        matches!(self, Self::Step(step) if step.pass.is_some())
    }
}

/// How an attempt turned out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum AttemptResult {
    Allowed,
    Blocked,
    Missing,
    Decoy,
    Faked,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Attempt {
    pub result: AttemptResult,
    /// The reason for the result, in plain words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub reason: Option<String>,
}

impl Attempt {
    pub const ALLOWED: Self = Self { result: AttemptResult::Allowed, reason: None };
    pub const MISSING: Self = Self { result: AttemptResult::Missing, reason: None };

    /// The reason for a refusal that the file's permissions caused, and not the sandbox.
    pub const FORBIDDEN: &str = "The file's own permissions forbid this.";
    /// How the reason starts when the gateway would have passed a request on, but could not connect.
    pub const UNREACHABLE: &str = "The real host could not be reached";

    pub fn because(result: AttemptResult, reason: impl Into<String>) -> Self {
        Self { result, reason: Some(reason.into()) }
    }

    pub fn blocked(reason: impl Into<String>) -> Self {
        Self::because(AttemptResult::Blocked, reason)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Output {
    pub stream: OutputChannel,
    #[serde(flatten)]
    pub chunk: Chunk,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema), schemars(rename = "Stream"))]
#[serde(rename_all = "snake_case")]
pub enum OutputChannel {
    Stdout,
    Stderr,
    Terminal,
}

/// Exact bytes: `text` where they are valid UTF-8, `base64` where not.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Chunk {
    Text(String),
    Base64(
        #[serde(with = "base64_bytes")]
        #[cfg_attr(test, ts(type = "string"), schemars(with = "String"))]
        Vec<u8>,
    ),
}

impl Chunk {
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Base64(bytes) => bytes,
        }
    }
}

impl From<Vec<u8>> for Chunk {
    fn from(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes).map_or_else(|error| Self::Base64(error.into_bytes()), Self::Text)
    }
}

mod base64_bytes {
    use base64::prelude::*;
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema), ts(optional_fields))]
pub struct Exec {
    /// The parent's process id. 1 is Belljar's own init, the parent of the command.
    pub parent: u32,
    /// The file that was asked for. Unlike `argv[0]`, the program can't choose it freely.
    pub path: String,
    /// Where `path` really leads, if that is elsewhere.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    pub argv: Vec<String>,
    /// The folder that the program started in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// The program's standard input, if that is a pipe or a network socket.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<StdinKind>,
    /// For `sh -c`: the package script that it runs, going by the variables that npm and similar tools set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package_script: Option<PackageScript>,
    #[serde(flatten)]
    pub attempt: Attempt,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema), schemars(rename = "Input"))]
#[serde(rename_all = "snake_case")]
pub enum StdinKind {
    Pipe,
    /// An internet socket.
    Network,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct PackageScript {
    pub package: String,
    /// The script's name, such as `postinstall`.
    pub event: String,
}

/// The state of a process that was still running a second after the command's end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Survivor {
    /// It would have ended with the terminal.
    Attached,
    /// It had a session of its own, or ignored hang-ups.
    Detached,
}

/// A process ended. `code` and `signal` are absent when the kernel did not say how.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema), ts(optional_fields))]
pub struct Exit {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<i32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signal: Option<i32>,
    /// Set for a process that outlived the command, and was killed for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outlived: Option<Survivor>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema), ts(optional_fields))]
pub struct FileAttempt {
    pub operation: FileOperation,
    /// The absolute path, as the program sees it.
    pub path: String,
    /// The new name of a rename, what a link points at, or where an opened path really leads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The new mode of a `chmod`, in octal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    /// The name of the decoy that this is, whatever path led to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decoy: Option<String>,
    #[serde(flatten)]
    pub attempt: Attempt,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum FileOperation {
    Read,
    /// Opened a folder.
    List,
    Write,
    Create,
    Mkdir,
    Delete,
    Rename,
    Link,
    Symlink,
    Chmod,
    Chown,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct LiveChange {
    /// The path, written as in a report's `changes`.
    pub path: String,
    /// The change since the start of the run. Null once the path is back to how it began, like a removed temporary
    /// file.
    pub change: Option<ChangeKind>,
}

/// A refused system call or, with `--trace all`, any call.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema), ts(optional_fields))]
pub struct Syscall {
    pub name: String,
    /// The six argument registers, in hexadecimal.
    pub args: Vec<String>,
    /// The error the program got, such as `EPERM`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub errno: Option<String>,
    /// What a traced call returned, if it succeeded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub returned: Option<i64>,
    #[serde(flatten)]
    pub attempt: Attempt,
}

/// What the whole process tree is using.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Sample {
    /// CPU use since the last sample. 100 is one core.
    pub cpu_percent: u32,
    /// CPU time since the start.
    pub cpu_ms: u64,
    pub memory_bytes: u64,
    /// The number of processes. Threads count too.
    pub processes: u64,
    pub disk_bytes: u64,
    /// Whether a thread waits for a processor, the disk or Belljar. It is not stored.
    #[serde(skip)]
    pub is_held_up: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct RunState {
    pub paused: bool,
    /// Time counted against the limit so far. Pauses don't count.
    pub elapsed_ms: u64,
    pub time_limit_ms: u64,
    pub cpu_limit_ms: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct TerminalSize {
    pub columns: u16,
    pub rows: u16,
}
