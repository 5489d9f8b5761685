//! Reads a run's files for the analysis. A read gives the whole file, or says why it can't.

use std::fmt;

/// Gives at most that many bytes from the start of the regular file at a path inside the sandbox.
type Reader = Box<dyn Fn(&str, u64) -> Option<Vec<u8>> + Send>;

/// Gives the path that a path leads to inside the sandbox, through any links.
type Resolver = Box<dyn Fn(&str) -> String + Send>;

/// Whether the system or a toolchain has a program of a name.
type ProgramFinder = Box<dyn Fn(&str) -> bool + Send>;

/// Keeps a copy of some text outside the sandbox, and gives its hash and the copy's path.
type TextKeeper = Box<dyn Fn(&[u8]) -> Option<(String, String)> + Send>;

pub struct SandboxFiles(Reader, Resolver, ProgramFinder, TextKeeper);

/// Why a file was not read. It is displayed as the end of a sentence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReadFailure {
    TooLarge,
    Unreadable,
}

impl SandboxFiles {
    pub fn new(reader: impl Fn(&str, u64) -> Option<Vec<u8>> + Send + 'static) -> Self {
        Self(Box::new(reader), Box::new(str::to_owned), Box::new(|_: &str| false), Box::new(|_: &[u8]| None))
    }

    pub fn with_links(self, resolver: impl Fn(&str) -> String + Send + 'static) -> Self {
        Self(self.0, Box::new(resolver), self.2, self.3)
    }

    pub fn with_programs(self, finder: impl Fn(&str) -> bool + Send + 'static) -> Self {
        Self(self.0, self.1, Box::new(finder), self.3)
    }

    pub fn with_copies(self, keeper: impl Fn(&[u8]) -> Option<(String, String)> + Send + 'static) -> Self {
        Self(self.0, self.1, self.2, Box::new(keeper))
    }

    /// Keeps a copy of evaluated text, and gives its hash and the copy's path.
    pub fn keep(&self, text: &[u8]) -> Option<(String, String)> {
        self.3(text)
    }

    /// Whether the PATH had a program of this name when the run began.
    pub fn has_program(&self, name: &str) -> bool {
        self.2(name)
    }

    /// Whether a path is a file or a link, as far as the run could have written it.
    pub fn exists(&self, path: &str) -> bool {
        self.0(path, 0).is_some() || self.resolve(path) != path
    }

    /// Where a path leads now. [`Self::read`] follows no link by itself.
    pub fn resolve(&self, path: &str) -> String {
        self.1(path)
    }

    /// Whether a file is a compiled program.
    pub fn is_compiled(&self, path: &str) -> bool {
        self.0(path, 4).is_some_and(|start| start == b"\x7fELF")
    }

    /// Reads the file as it is now, if it has no more than `most` bytes.
    pub fn read(&self, path: &str, most: u64) -> Result<Vec<u8>, ReadFailure> {
        let bytes = self.0(path, most + 1).ok_or(ReadFailure::Unreadable)?;
        if bytes.len() as u64 > most { Err(ReadFailure::TooLarge) } else { Ok(bytes) }
    }
}

impl fmt::Display for ReadFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooLarge => "is too large to read",
            Self::Unreadable => "is gone or could not be read",
        })
    }
}
