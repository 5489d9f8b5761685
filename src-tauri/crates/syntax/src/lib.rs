//! Finds the sensitive places in JavaScript, TypeScript, Python and shell, and the flows between them.
//!
//! `lower` turns JavaScript and Python into one `tree`, which `interpret` walks. `shell` walks its own syntax. Both
//! report to `facts`, and `findings` says what a flow means. The rules are in `profiles/tables/syntax`.
//!
//! [`read`] parses hostile text, so only a confined process may call it.

mod facts;
mod findings;
mod interpret;
mod language;
mod lower;
mod shell;
mod texts;
mod tree;

pub use facts::{Facts, Flow, FlowEnd, Origin, Sink};
pub use findings::{Standing, finding, is_login_file};
pub use language::Language;

/// The stack that a thread needs in order to call [`read`].
pub const STACK_BYTES: usize = 256 << 20;

pub struct SourceFile {
    /// The path inside its package.
    pub path: String,
    pub language: Language,
    pub bytes: Vec<u8>,
}

/// Reads some files of one package. Imports are followed among them.
pub fn read(files: &[SourceFile]) -> Facts {
    let mut facts = Facts::default();
    interpret::read(files, &mut facts);
    facts
}
