//! Profiles, events and reports as plain data, with no I/O.
//!
//! These types are the JSON that scripts read and that the store keeps, so a field is never renamed or
//! removed. `ui/src/model.ts` is generated from them.

mod acceptance;
mod allowance;
mod artifact;
mod batch;
mod change_tree;
mod code;
mod compare;
mod diff;
mod doubt;
mod editing;
mod event;
mod exec;
mod exercise;
mod finding;
mod history;
mod hook;
mod installation;
mod keep;
mod live_run;
mod network;
mod overview;
mod pass;
mod problem;
mod profile;
mod project;
mod report;
mod scan;
#[cfg(test)]
mod schemas;
mod settings;
mod source;
mod source_view;
mod step;
pub mod text;
mod timeline;
#[cfg(test)]
mod typescript;
pub mod units;
mod upgrade;
mod window;

pub use acceptance::*;
pub use allowance::*;
pub use artifact::*;
pub use batch::*;
pub use change_tree::*;
pub use code::*;
pub use compare::*;
pub use diff::*;
pub use doubt::*;
pub use editing::*;
pub use event::*;
pub use exec::*;
pub use exercise::*;
pub use finding::*;
pub use history::*;
pub use hook::*;
pub use installation::*;
pub use keep::*;
pub use live_run::*;
pub use network::*;
pub use overview::*;
pub use pass::*;
pub use problem::*;
pub use profile::*;
pub use project::*;
pub use report::*;
pub use scan::*;
pub use settings::*;
pub use source::*;
pub use source_view::*;
pub use step::*;
pub use timeline::*;
pub use upgrade::*;
pub use window::*;
