//! `doctor` tries each layer, and says how to mend what is lacking.

use crate::harness::*;

fn doctor(s: &Scratch) -> Job<'_> {
    s.belljar(["doctor", "--json"])
}

/// As on another distribution.
fn on_release<'a>(s: &Scratch, job: Job<'a>, release: &str) -> Job<'a> {
    let (real, made) = (std::fs::canonicalize("/etc/os-release").unwrap(), s.outside("os-release"));
    job.on_machine(["--ro-bind".into(), s.write(made, release), real])
}

#[track_caller]
fn check(diagnosis: &Value, name: &str) -> Value {
    let named = |check: &&Value| check["name"].as_str().unwrap().eq_ignore_ascii_case(name);
    diagnosis["checks"].as_array().unwrap().iter().find(named).expect(name).clone()
}

#[track_caller]
fn unfit(doctor: Job, cause: &str) {
    let diagnosis = doctor.run().exits(1).json();
    assert_eq!(diagnosis["ok"], false);
    let explains = |check: &Value| {
        check["state"] == "off" && check["remedy"].is_string() && check.to_string().contains(cause)
    };
    assert!(diagnosis["checks"].as_array().unwrap().iter().any(explains), "{diagnosis}");
}

#[test]
fn it_finds_this_machine_fit_and_leaves_nothing_behind() {
    let s = Scratch::new();
    let diagnosis = doctor(&s).run().succeeds().json();
    assert_eq!(diagnosis["ok"], true);
    let text = s.belljar(["doctor"]).run().succeeds().out().to_lowercase();
    for layer in ["bubblewrap", "seccomp", "workspace", "network", "limits"] {
        assert!(text.contains(layer), "{text}");
        assert!(matches(&check(&diagnosis, layer), &json!({"state": "on", "remedy": null})), "{diagnosis}");
    }
    assert_eq!(s.belljar(["runs", "--json"]).run().succeeds().json(), json!([]));
}

#[test]
fn a_missing_bubblewrap_gets_the_distributions_own_command() {
    let s = Scratch::new();
    for (release, command) in
        [("ID=debian", "apt install bubblewrap"), ("ID=fedora", "dnf install bubblewrap")]
    {
        unfit(on_release(&s, doctor(&s), release).env("BELLJAR_BWRAP", s.outside("absent")), command);
    }
}

#[test]
fn missing_user_namespaces_are_named() {
    let s = Scratch::new();
    unfit(doctor(&s).on_machine(["--disable-userns"]), "user namespace");
}

#[test]
fn ubuntus_restriction_gets_an_apparmor_profile_for_this_binary() {
    let s = Scratch::new();
    let setting = s.write(s.outside("setting"), "1\n");
    let restricted = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
    let files = ["--tmpfs", "/proc/sys/kernel", "--ro-bind", setting.to_str().unwrap(), restricted];
    let needed = ["/proc/sys/kernel/overflowuid", "/proc/sys/kernel/overflowgid"];
    let files = files.into_iter().chain(needed.into_iter().flat_map(|file| ["--ro-bind", file, file]));
    let job = on_release(&s, doctor(&s), "ID=ubuntu\nVERSION_ID=24.04");
    let job = job.on_machine(files.chain(["--disable-userns"]));
    unfit(job, &format!(r#"{}\" flags=(unconfined) {{ userns, }}"#, s.binary().display()));
}

#[test]
fn a_weak_layer_gets_a_remedy_and_the_system_is_still_fit() {
    let s = Scratch::new();
    for (pretence, layer, state, remedy) in [
        ("landlock=2", "landlock", "partial", "linux-image-6.12"),
        ("no-gateway", "network", "partial", "modprobe"),
    ] {
        let job = on_release(&s, doctor(&s), "ID=debian\nVERSION_ID=12").env("BELLJAR_PRETEND", pretence);
        let check = check(&job.run().succeeds().json(), layer);
        assert!(check["state"] == state && check["remedy"].to_string().contains(remedy), "{check}");
    }
}

#[test]
fn a_seccomp_layer_that_only_seems_to_be_there_is_found_out() {
    let s = Scratch::new();
    unfit(doctor(&s).env("BELLJAR_PRETEND", "no-refusals"), "was not refused");
}

#[test]
fn mounts_that_let_the_users_files_in_are_found_out() {
    let s = Scratch::new();
    let data = s.data.display();
    let script = format!(
        "#!/bin/bash
        for arg; do
            [ \"$arg\" != --chdir ] || args+=(--ro-bind {data} {data})
            args+=(\"$arg\")
        done
        PATH=/usr/bin:/bin exec bwrap \"${{args[@]}}\""
    );
    let leaky = s.executable(s.outside("bin/leaky-bwrap"), script);
    unfit(doctor(&s).env("BELLJAR_BWRAP", leaky), "outside the project could be seen");
}

#[test]
fn on_ecryptfs_it_is_named_and_landlock_still_guards_files() {
    let s = Scratch::on_kernel("ecryptfs");
    let landlock = check(&doctor(&s).run().succeeds().json(), "landlock");
    assert_eq!(
        landlock["detail"].as_str().unwrap().contains("eCryptfs"),
        expected_landlock() >= 2,
        "{landlock}"
    );
    let elsewhere = Scratch::new();
    assert!(!doctor(&elsewhere).run().succeeds().out().contains("eCryptfs"));
}
