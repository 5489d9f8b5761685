//! Finds what a project would run, and what it hides, without running any of it.
//!
//! One walk visits every file. `content` looks for concealment in each, `entries` reads those that a tool acts on,
//! and `judge` weighs what `trace` finds in the code that each entry point starts.
//! The rules are in `profiles/tables/preflight`.

mod auto_run;
mod collector;
mod content;
mod entries;
mod files;
mod fingerprints;
mod hit;
mod judge;
mod languages;
mod lines;
mod rules;
mod tool_files;
mod trace;
mod trees;
mod walk;

pub use auto_run::AutoRunFiles;
pub use collector::most_listed;
pub use content::{is_among_tests, is_video};
pub use fingerprints::{add_fingerprints, fingerprint};
pub use languages::{describe, is_run_by};
pub use lines::{decode, quote_line, shorten};
pub use tool_files::{folder_before, layout_of};
pub use trees::ProjectVersion;
pub use walk::scan;
