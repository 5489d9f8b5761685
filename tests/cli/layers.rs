//! The report says what is really in force.

use std::fs;

use crate::harness::*;

#[test]
fn this_machine_has_the_landlock_and_the_overlay_that_the_tests_expect() {
    let run = Scratch::new().sh("true").run().succeeds();
    let abi = run.report["layers"]["landlock"]["abi"].as_u64().unwrap();
    assert!(
        abi >= expected_landlock(),
        "Landlock ABI {abi}: on an older machine, set BELLJAR_EXPECT_LANDLOCK"
    );
    if expects_overlay() {
        assert_eq!(run.mode(), "overlay", "on an older machine, set BELLJAR_EXPECT_OVERLAY=0");
    }
    let on = json!({"state": "on"});
    let run =
        run.reports(json!({"layers": {"bubblewrap": on, "seccomp": on, "workspace": on, "network": on}}));
    if abi >= 6 {
        run.reports(json!({"layers": {"landlock": {"state": "on", "files": true, "scopes": true}}}));
    }
}

#[test]
fn all_seven_namespaces_are_the_runs_own() {
    let run = Scratch::new().sh("readlink /proc/self/ns/*").run().succeeds();
    for name in ["user", "mnt", "pid", "net", "ipc", "uts", "cgroup"] {
        let ours = fs::read_link(format!("/proc/self/ns/{name}")).unwrap();
        assert!(
            run.out().contains(&format!("{name}:[")) && !run.out().contains(ours.to_str().unwrap()),
            "{name}"
        );
    }
    assert_eq!(run.report["layers"]["bubblewrap"]["namespaces"].as_array().unwrap().len(), 7);
}

#[test]
fn a_weaker_landlock_shows_in_the_report_and_the_summary() {
    let s = Scratch::new();
    for abi in [0, 1, 2, 4].map(|abi| expected_landlock().min(abi)) {
        let run = s.sh("true").env("BELLJAR_PRETEND", format!("landlock={abi}")).run().succeeds();
        let landlock = &run.report["layers"]["landlock"];
        assert!(matches(landlock, &json!({"abi": abi, "files": abi >= 2, "scopes": false})), "{landlock}");
        assert_eq!(landlock["state"], if abi >= 2 { "partial" } else { "off" });
        run.says("Landlock");
    }
}

#[test]
fn an_old_bubblewrap_runs_on_the_copy_and_stays_confined() {
    let s = Scratch::new();
    let old = s.executable(s.outside("bin/old-bwrap"), include_str!("../fixtures/old-bwrap"));
    let job = s.sh("touch made /dev/shm/x; rm /dev/shm/x; ! unshare -U true").env("BELLJAR_BWRAP", &old);
    assert_eq!(job.run().succeeds().changes(&["added made"]).mode(), "copy");
    assert!(!s.project.join("made").exists());
    job.options("--workspace overlay").run().exits(125).says("bubblewrap");
    s.belljar(["doctor"]).env("BELLJAR_BWRAP", &old).run().succeeds();
}

#[test]
fn a_namespace_that_bubblewrap_left_out_is_refused_or_reported() {
    let s = Scratch::new();
    let leaky = s.executable(s.outside("bin/leaky-bwrap"), include_str!("../fixtures/leaky-bwrap"));
    let run = s.sh("echo ran").env("BELLJAR_BWRAP", leaky).run();
    if run.stdout.is_empty() {
        run.exits(125).says("ipc");
    } else {
        run.reports(json!({"layers": {"bubblewrap": {"state": "partial"}}}));
    }
}

#[test]
fn the_report_says_what_enforces_the_limits() {
    let s = Scratch::new();
    let by = |enforcer: &str| json!({"layers": {"limits": {"state": "on", "by": enforcer}}});
    let run = s.sh("true").run().succeeds();
    run.reports(by(if expects("cgroup") { "cgroup" } else { "monitor" }));

    // A session whose systemd doesn't answer.
    s.mkdir(s.outside("runtime/systemd"));
    s.sh("true").env("XDG_RUNTIME_DIR", s.outside("runtime")).run().succeeds().reports(by("monitor"));
}
