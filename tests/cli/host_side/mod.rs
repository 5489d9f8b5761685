//! What a project or a program leaves for Belljar to read and show. It is all aimed at the test's own files.

mod awkward;
mod deep;
mod inert;
mod swapped;
mod vast;

use std::{ffi::OsStr, path::Path};

use crate::harness::*;

/// With too few descriptors to hold one for each folder on the way down, and little memory.
fn bounded(job: Job) -> Job {
    job.through(["prlimit", "--cpu=60", "--data=2000000000", "--nofile=512", "--"])
}

fn belljar<'a>(s: &'a Scratch, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Job<'a> {
    bounded(s.belljar(args))
}

fn id(run: &Finished) -> &str {
    run.report["id"].as_str().unwrap_or_else(|| panic!("no report\n{run}"))
}

/// A command on a stored run. `words` are split at spaces, and the run's id goes after the first.
fn on<'a>(s: &'a Scratch, run: &Finished, words: &str) -> Job<'a> {
    let mut words = words.split(' ');
    belljar(s, [words.next().unwrap(), id(run)].into_iter().chain(words))
}

/// All that the commands which only read have to say of a run.
#[track_caller]
fn shown_everywhere(s: &Scratch, run: &Finished) -> String {
    let exports =
        ["html", "markdown", "sarif", "jsonl"].map(|format| format!("export --format {format} -o -"));
    let commands = ["show", "diff", &format!("compare {}", id(run))].map(str::to_owned);
    commands.iter().chain(&exports).map(|words| on(s, run, words).run().succeeds().out()).collect()
}

/// What `keep` left out, and whether naming it would keep it.
#[track_caller]
fn kept_but_for(s: &Scratch, run: &Finished, words: &str) -> Vec<(String, bool)> {
    let keeping = on(s, run, &format!("keep --yes --partial --json {words}")).run().succeeds().json();
    let left_out = keeping["left_out"].as_array().unwrap().iter();
    left_out.map(|left| (left["path"].as_str().unwrap().to_owned(), left["can_be_named"] == true)).collect()
}

/// What the history says that a run takes.
fn stored_bytes(s: &Scratch, run: &Finished) -> u64 {
    belljar(s, ["runs", "--json", id(run)]).run().succeeds().json()[0]["disk_bytes"].as_u64().unwrap()
}

/// Retention removes the runs that hold no work, `rm` removes the others, and nothing of them stays.
#[track_caller]
fn store_can_be_emptied(s: &Scratch) {
    let left = belljar(s, ["runs", "--json", "--keep-runs", "1"]).run().succeeds().json();
    let left: Vec<&str> = left.as_array().unwrap().iter().map(|run| run["id"].as_str().unwrap()).collect();
    belljar(s, [&["rm"], &left[..]].concat()).run().succeeds();
    for folder in ["runs", "bases"] {
        assert_eq!(names_in(&s.data.join("belljar").join(folder)), [""; 0]);
    }
}

/// Empty for a folder that is absent.
fn names_in(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().map(Result::unwrap);
    let mut names: Vec<String> =
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names
}
