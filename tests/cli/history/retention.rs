//! What is removed to make room, what never is, and what is said of it.

use super::{folder, id, listed};
use crate::harness::*;

fn limit(s: &Scratch, runs: u32) -> Finished {
    s.belljar(["runs", "--keep-runs", &runs.to_string()]).run().succeeds()
}

/// Moves a run's start back by 31 days.
fn age(s: &Scratch, run: &Finished) {
    let file = folder(s, run).join("summary.json");
    let mut summary: Value = serde_json::from_str(&s.read(&file)).unwrap();
    summary["started_at_ms"] = json!(summary["started_at_ms"].as_u64().unwrap() - 31 * 24 * 3600 * 1000);
    s.write(file, summary.to_string());
}

#[test]
fn batches_never_push_out_work_and_say_what_they_removed() {
    let s = Scratch::new();
    limit(&s, 4);
    let work = s.sh("echo mine >work.txt").run().succeeds();
    let expected = s.write(s.outside("expected"), "42\n");
    let mut batch = s.belljar(["vet", "--jobs", "1", "--expect"]).arg(expected);
    for number in 0..3 {
        batch = batch.arg(s.write(s.outside(format!("work/class/{number}.sh")), "echo 42 | tee answer"));
    }
    batch.run().succeeds();
    let second = batch.run().succeeds();
    let left = listed(&s, &[]);
    assert_eq!((left.len(), &*left[3]), (4, id(&work)));
    second.says("3 runs were removed").says("a batch's result");
    s.belljar(["keep", id(&work), "--apply"]).run().succeeds();
    assert_eq!(s.read("work.txt"), "mine\n");
}

#[test]
fn the_least_valuable_run_goes_first_and_recent_work_never() {
    let s = Scratch::new();
    let [old_work, work, bulk, nothing] =
        ["touch old", "touch /tmp/result", "mkdir node_modules; touch node_modules/a", "true"]
            .map(|script| s.sh(script).run());
    let heir = s.sh("true").after(&work).run();
    let newest = s.sh("true").run();
    age(&s, &old_work);
    for (runs, gone) in [(5, &nothing), (4, &bulk), (3, &old_work)] {
        limit(&s, runs).says(&format!("1 run was removed to make room in the history: {}", id(gone)));
    }
    limit(&s, 1).says("past its limits").says("2 earlier runs with work");
    assert_eq!(listed(&s, &[]), [id(&newest), id(&heir), id(&work)]);
}

#[test]
fn a_removal_is_told_at_the_time_in_the_list_and_to_whoever_asks_for_the_run() {
    let s = Scratch::new();
    limit(&s, 1);
    let gone = s.sh("true").run();
    let next = s.sh("true").run().says(id(&gone));
    assert!(next.notice("retention")["message"].as_str().unwrap().contains(id(&gone)));
    let table = s.belljar(["runs"]).run().succeeds().out();
    assert!(table.contains(&format!("{}  project, a run that left no file to keep", id(&gone))), "{table}");
    s.belljar(["show", id(&gone)]).run().exits(1).says("removed to make room");
}

#[test]
fn bad_settings_are_refused_as_the_flags_are_and_remove_nothing() {
    let s = Scratch::new();
    let (settings, mut runs) = (s.config.join("belljar/settings.toml"), vec![s.sh("true").run()]);
    for (text, cause) in [
        ("[history]\nsize = 10", "unit"),
        ("[history]\nruns = 0", "above zero"),
        ("[histroy]\nruns = 5000", "`histroy`"),
        ("runs = 5000", "outside the table"),
    ] {
        s.write(&settings, text);
        std::fs::remove_file(s.data.join("belljar/pruned")).ok();
        runs.push(s.sh("true").run().succeeds());
        assert!(runs.iter().all(|run| folder(&s, run).exists()), "{text}");
        runs[runs.len() - 1].notice("bad_settings");
        s.belljar(["runs"]).run().exits(1).says("settings.toml").says(cause);
    }
    s.write(&settings, "[history]\nsize = 10");
    s.belljar(["runs", "--keep-runs", "1"]).run().exits(1).says("unit");
    s.belljar(["runs", "--keep-runs", "9", "--keep-size", "10G"]).run().succeeds();
    assert_eq!(listed(&s, &[]).len(), 5);

    std::fs::remove_file(&settings).unwrap();
    s.symlink(&settings, s.outside("unmounted/settings.toml"));
    s.belljar(["runs"]).run().exits(1).says("leads nowhere");
}

/// Those of the runs that are left when the history has room for only one newer run.
fn survivors(s: &Scratch, runs: Vec<(&'static str, Finished)>) -> Vec<&'static str> {
    s.sh("true").run();
    limit(s, 1);
    runs.into_iter().filter(|(_, run)| folder(s, run).exists()).map(|(name, _)| name).collect()
}

fn writing(s: &Scratch, paths: &'static str) -> (&'static str, Finished) {
    let script = format!("set -e; for path in {paths}; do mkdir -p $(dirname $path); echo new >$path; done");
    (paths, s.sh(&script).run().succeeds())
}

#[test]
fn work_is_not_taken_for_bulk_by_its_folders_name() {
    let s = Scratch::new();
    for path in ["Cargo.toml", "Cargo.lock", "setup.py", "node_modules/a/index.js"] {
        s.write(path, "old");
    }
    let work = [
        "src/target/foo.rs",
        "data/target/labels.csv",
        "x/.cache/y",
        "venv/notes.txt",
        "env/pyvenv.cfg env/main.py",
        "build/notes.txt",
        "~/.gradle/init.gradle",
        "/tmp/package.tgz",
        "Cargo.lock",
        "node_modules/a/index.js",
    ];
    let runs = work.into_iter().chain(["target/debug/a"]).map(|paths| writing(&s, paths)).collect();
    assert_eq!(survivors(&s, runs), work);
}

#[test]
fn tools_own_state_and_new_lock_files_are_not_work() {
    in_both_modes(|s| {
        for path in ["java/pom.xml", "setup.py", "out/CACHEDIR.TAG", "out/old", "__pycache__/a.pyc"] {
            s.write(path, "old");
        }
        let runs = [
            "~/.cargo/.package-cache ~/.cargo/.global-cache ~/.cargo/registry/a Cargo.lock java/target/a",
            "~/.npm/_logs/a ~/.cache/pip/a package-lock.json node_modules/a /tmp/node-compile-cache/a",
            "~/env/pyvenv.cfg ~/env/bin/pip .pytest_cache/a /tmp/pytest-of-user/a build/lib/a.py a.egg-info/b",
            "out/old __pycache__/a.pyc",
            "package-lock.json mine",
        ];
        assert_eq!(survivors(s, runs.map(|paths| writing(s, paths)).into()), ["package-lock.json mine"]);
    });
}

#[test]
fn an_ordinary_vetting_is_not_work() {
    let s = Scratch::new();
    for name in ["app", "package"] {
        s.write(format!("{name}/package.json"), r#"{"name": "a", "version": "1.0.0", "main": "a.js"}"#);
        s.write(format!("{name}/a.js"), "");
    }
    let runs = ["app", "package"].map(|name| {
        let report = s.outside("records/vet.json");
        let mut run = s.belljar(["vet", "--report"]).arg(&report).arg(s.project.join(name)).run().succeeds();
        run.report = serde_json::from_str(&s.read(report)).unwrap();
        let changes = run.report["changes"].to_string();
        assert!(changes.contains("package-lock.json"), "{run}");
        (name, run)
    });
    assert_eq!(survivors(&s, runs.into()), [""; 0]);
}
