//! What reading some files finds.

use belljar_model::{SensitivePlace, SkippedFile};
use serde::{Deserialize, Serialize};

/// Its paths are those of the files that were given.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Facts {
    pub places: Vec<SensitivePlace>,
    pub flows: Vec<Flow>,
    /// The fixed URLs that requests are made to.
    pub urls: Vec<String>,
    pub skipped: Vec<SkippedFile>,
    /// The imports by which the files with flows can be reached, as the importing file and the imported one.
    pub imports: Vec<(String, String)>,
}

/// Data that gets from one place in the code to another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flow {
    pub origin: Origin,
    pub from: FlowEnd,
    pub sink: Sink,
    pub to: FlowEnd,
    /// The URL or host that the data is sent to or comes from, if the code fixes its host.
    pub address: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FlowEnd {
    pub file: String,
    pub line: u32,
    pub end_line: u32,
    /// What is used there, such as `https.request` or `~/.ssh/id_rsa`.
    pub what: String,
}

/// Where data comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// A key, a file of credentials or another private file.
    Secret,
    /// The whole environment.
    Environment,
    /// The names of the machine and its user.
    Identity,
    /// The clipboard, the screen or the keyboard.
    Desktop,
    /// Any other data that is not constant.
    Data,
    /// What the network delivers.
    Download,
    /// Text that the code decodes, decrypts or unpacks.
    Hidden,
    /// Text that the code decodes or unpacks, but that is not its own: a caller's, or a file's.
    Decoded,
    /// A name that was put together, or looked up by reflection, though it could have been written plainly.
    Disguise,
    /// The loading of the file, for what it does at once.
    Loading,
    /// A class that takes the place of a step of the install.
    Installer,
    /// The package's manifest, which the code rewrites.
    Manifest,
}

/// Where data ends up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sink {
    Request,
    /// It is evaluated as code, or given to a shell as its command.
    Evaluation,
    /// It is written to a file that is then started.
    Program,
    /// It is written to a file that is then made executable.
    Executable,
    StartUpFile,
    /// A command in a start-up file fetches it and runs it, at each start.
    StartUpCommand,
    /// It decides that something else is put on the clipboard.
    Clipboard,
    /// It is the input of a shell, or its command, and comes from an open connection.
    Shell,
    /// It is unpickled, which can run any code.
    Unpickling,
    /// It is the name of a sensitive module or function.
    Name,
    /// It is one of the many names that an obfuscator gave.
    Obfuscation,
}
