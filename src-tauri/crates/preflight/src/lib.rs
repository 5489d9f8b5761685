//! Finds what a project would run, and what it hides, without running any of it.
//!
//! One walk visits every file. `content` looks for concealment in each, `entries` reads those that a tool obeys,
//! and `judge` follows each entry point into the code that it starts. The rules are in `profiles/preflight`.

mod content;
mod document;
mod entries;
mod excerpt;
mod files;
mod found;
mod judge;
mod lines;
mod obeyed;
mod places;
mod rules;
mod trees;
mod walk;

pub use excerpt::excerpt;
pub use obeyed::Obeyed;
pub use trees::Version;
pub use walk::scan;
