//! Stored runs: listing, reopening, diffs, going on from one, and making room.

mod diffs;
mod formats;
mod inputs;
mod leftovers;
mod retention;
mod snapshots;
mod store;

use crate::harness::*;

fn id(run: &Finished) -> &str {
    run.report["id"].as_str().unwrap()
}

/// The ids of the runs that match, the newest first.
fn listed(s: &Scratch, search: &[&str]) -> Vec<String> {
    let runs = s.belljar([&["runs", "--json"], search].concat()).run().succeeds().json();
    runs.as_array().unwrap().iter().map(|run| run["id"].as_str().unwrap().to_owned()).collect()
}

fn folder(s: &Scratch, run: &Finished) -> std::path::PathBuf {
    s.data.join("belljar/runs").join(id(run))
}
