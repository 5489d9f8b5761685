//! Everything the page may ask for. `ui/src/shell.ts` is the other side.

pub mod acceptance;
pub mod artifacts;
pub mod changes;
pub mod choices;
pub mod editing;
pub mod history;
pub mod keep;
pub mod opening;
pub mod profiles;
pub mod project;
pub mod running;
pub mod scans;
pub mod settings;
pub mod source_view;
pub mod startup;

use belljar_engine::{Engine, RunRequest, Start, Step};
use belljar_model::{Problem, Profile};
use belljar_project::Command;

/// Finds a profile by name only, so that the page can't point at a file, such as one that came with the project.
fn listed_profile(engine: &Engine, name: &str) -> Result<Profile, Problem> {
    engine.profiles.check_name(name)?;
    engine.profiles.find(name)
}

fn one_command(start: Start, line: String, profile: Profile) -> RunRequest {
    RunRequest::of(start, vec![Step::plain(Command::Line(line), profile)])
}
