//! The pass that calls a library's exported functions and constructors, with marked stand-in arguments.

pub(crate) mod aims;
mod extension;
mod node;
mod python;

use std::{borrow::Cow, sync::LazyLock};

use belljar_model::{PassMethod, StepKind};
use belljar_tables::table;
use serde::Deserialize;
use serde_json::Value;

pub(crate) use self::extension::runs_extension;
use crate::{Observed, PassPlan, observed::ObservedStep};

/// A driver keeps to its own time, and this is for one that fails to.
const WATCH_MS: u64 = 20_000;
/// For how long calls are made in each other world.
const SECONDS_IN_WORLD: u64 = 4;
const SETTINGS_FILE: &str = "calls/settings.json";

static CALLS: LazyLock<CallTable> = LazyLock::new(|| table!("passes/calls.toml"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CallTable {
    vendor_folders: Vec<String>,
    upkeep_folders: Vec<String>,
    /// What the drivers read.
    driver: Value,
}

pub fn choose(observed: &Observed) -> Vec<PassPlan> {
    // Tests and build scripts load fixtures and tools, which are not what the project offers.
    let is_start = |step: &&ObservedStep| {
        step.pass.is_none() && step.planned.kind == StepKind::Start && !step.planned.installer
    };
    let starts: Vec<&ObservedStep> = observed.steps.iter().filter(is_start).collect();
    let for_node = [extension::choose(observed, &starts), node::choose(observed, &starts)];
    for_node.into_iter().flatten().chain(python::choose(observed, &starts)).collect()
}

/// Gives a pass that repeats the calls in another world less time. An extension also has its commands run there.
pub(crate) fn adapt_to_world(plan: &mut PassPlan) {
    for (_, contents) in plan.files.iter_mut().filter(|(path, _)| path == SETTINGS_FILE) {
        let mut settings: Value = serde_json::from_slice(&contents[..]).unwrap_or_default();
        settings["seconds"] = SECONDS_IN_WORLD.into();
        *contents = Cow::Owned(settings.to_string().into_bytes());
    }
    if runs_extension(&plan.step.line) {
        plan.step.line.push_str(extension::THEN_COMMANDS);
    }
}

/// The start of a path, up to the file or folder that lies directly in a folder of copied libraries.
fn vendored_part(path: &str) -> Option<&str> {
    let inner_start = CALLS.vendor_folders.iter().find_map(|name| {
        let folder = format!("/{name}/");
        path.find(&folder).map(|start| start + folder.len())
    })?;
    Some(path[inner_start..].find('/').map_or(path, |end| &path[..inner_start + end]))
}

/// The folders that a path lies in, the nearest first.
fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(slash, _)| &path[..slash]).filter(|folder| !folder.is_empty())
}

/// What the drivers read, with this run's marked arguments in it.
fn settings(observed: &Observed) -> Value {
    let mut settings = CALLS.driver.clone();
    for kind in ["text", "secret", "key", "phrase", "document"] {
        // A run with no decoys has nothing to trace, and any text will do.
        let value = observed.decoys.get(&format!("argument-{kind}")).map_or(kind, String::as_str);
        settings["values"][kind] = value.into();
    }
    settings
}

/// A pass that runs `line`, with `driver` and `settings` in `/run/belljar/calls`.
fn plan(
    step: &ObservedStep,
    cause: String,
    line: String,
    driver: &[(&str, &'static str)],
    settings: &Value,
) -> PassPlan {
    let mut plan = PassPlan::repeating(step, PassMethod::Calls, "call what it exports", cause);
    (plan.step.line, plan.step.bound_ms) = (line, Some(WATCH_MS));
    for &(name, text) in driver {
        plan.files.push((format!("calls/{name}"), Cow::Borrowed(text.as_bytes())));
    }
    plan.files.push((SETTINGS_FILE.to_owned(), Cow::Owned(settings.to_string().into_bytes())));
    plan
}

#[cfg(test)]
mod tests;
