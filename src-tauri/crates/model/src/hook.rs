//! What the hooks inside Python, Node and bash say. The program can say the same, so none of it is proof.

use serde::{Deserialize, Serialize};

/// The interpreters that have a hook.
pub const HOOKED_INTERPRETERS: [&str; 3] = ["python", "node", "bash"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum HookMessage {
    /// The exec that follows has variables that load the hooks, and perhaps the line that bash is at.
    Variables(Option<StackFrame>),
    /// The hook has loaded, in one of [`HOOKED_INTERPRETERS`].
    Started(&'static str),
    /// The process is about to act. The innermost frame is first.
    Act { kind: HookedAct, subject: String, frames: Vec<StackFrame> },
    /// More of the text that is about to be evaluated, in base64url.
    Text { id: String, digits: String },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HookedAct {
    File,
    Network,
    Exec,
    /// A command of bash's that has a redirection, or sources a file.
    Command,
    Environment,
    Evaluation,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StackFrame {
    /// The absolute path, as events show it.
    pub path: String,
    pub line: u32,
}

/// A read of the environment, as an interpreter's hook reported it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema), ts(optional_fields))]
pub struct EnvironmentRead {
    /// The variable, which is named like a secret. Absent for a read of all variables.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}
