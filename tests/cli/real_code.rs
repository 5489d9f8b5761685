//! Code that others wrote gives the same results inside as outside.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use crate::harness::*;

pub static FETCHED: LazyLock<PathBuf> = LazyLock::new(|| fetch(None));

/// What `tests/real-code/fetch` prepares, in `BELLJAR_REAL_CODE` or else under Cargo's target folder.
pub fn fetch(only: Option<&str>) -> PathBuf {
    let default = || Path::new(env!("CARGO_TARGET_TMPDIR")).join("real-code");
    let folder = env::var_os("BELLJAR_REAL_CODE").map_or_else(default, PathBuf::from);
    let fetch = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/real-code/fetch");
    let output = Command::new("timeout").args(["600", fetch]).arg(&folder).args(only).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    folder
}

/// Puts a real rustup toolchain in the home.
pub fn install_rust(s: &Scratch) {
    s.link_tree(&FETCHED.join("home"), &s.home);
}

#[track_caller]
fn raised_no_alarm(run: Finished) {
    let alarms = run.events(json!({"result": "blocked", "routine": null}));
    assert!(alarms.is_empty(), "ordinary work was shown as blocked: {}", json!(alarms));
    run.reports(json!({"dropped_events": 0, "notices": []}));
}

#[test]
fn sixs_tests_give_the_same_results() {
    in_both_modes(|s| {
        s.copy_tree(&FETCHED.join("six"), &s.project);
        let script = "set -o pipefail; python3 -m pytest -v | grep -oE '^test_six.py::.* [A-Z]{5,}'";
        let run = s.command(["bash", "-c", script]).offline().same_as_unconfined();
        assert!(run.out().matches("PASSED").count() > 150, "{run}");
        raised_no_alarm(run);
    });
}

#[test]
fn an_npm_packages_tests_give_the_same_results() {
    in_both_modes(|s| {
        s.copy_tree(&FETCHED.join("npm"), &s.project);
        let run = s.command(["npm", "test", "--no-update-notifier"]).offline().same_as_unconfined();
        assert!(run.out().contains("# pass  24"), "{run}");
        raised_no_alarm(run);
    });
}

#[test]
fn a_crate_builds_the_same() {
    in_both_modes(|s| {
        s.copy_tree(&FETCHED.join("crate"), &s.project);
        install_rust(s);
        // The names of intermediate files depend on where the project is.
        let script = "cargo build --offline 2>&1 | grep -E '^(warning|error)' | sort
                      ls target/debug; test -s target/debug/libmemoffset.rlib";
        let inside = s.sh(script).offline().run().succeeds();
        assert!(!s.project.join("target").exists());
        let path = format!("{}/.cargo/bin:/usr/bin:/bin", s.home.display());
        s.sh(script).env("PATH", path).offline().unconfined().run().prints(&inside.out());
        let library = json!({"path": "target/debug/libmemoffset.rlib", "change": "added"});
        assert!(inside.report["changes"].as_array().unwrap().iter().any(|change| matches(change, &library)));
        raised_no_alarm(inside);
    });
}
