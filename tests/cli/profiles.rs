//! The built-in profiles and the user's own.

use crate::harness::*;

const BUILT_IN: [&str; 5] = ["inspect", "install", "online", "classroom", "sealed"];

const MINE: &str = r#"
summary = "My own"
extends = "classroom"
project = "read-only"
toolchains = false

[network]
mode = "none"

[limits]
time = "90s"
cpu = "1m"
memory = "300M"
processes = 33
disk = "1G"
output = "2M"

[env]
GREETING = "hello"
"#;

fn listed(s: &Scratch) -> Vec<Value> {
    s.belljar(["profiles", "--json"]).run().succeeds().json().as_array().unwrap().clone()
}

#[test]
fn the_five_built_in_profiles_are_listed_and_say_what_they_can_reach() {
    let s = Scratch::new();
    let profiles = listed(&s);
    assert_eq!(profiles.iter().map(|profile| &profile["name"]).collect::<Vec<_>>(), BUILT_IN);
    let reach = [
        ("fake", "nothing leaves"),
        ("fake", "registries"),
        ("ask", "allow"),
        ("none", "no network"),
        ("none", "no network"),
    ];
    for (profile, (mode, words)) in profiles.iter().zip(reach) {
        let registries = profile["name"] == "install";
        let network = json!({"mode": mode, "registries": registries, "allow": [], "secrets": []});
        assert!(matches(profile, &json!({"file": null, "network": network})), "{profile}");
        assert!(profile["reaches"].as_str().unwrap().to_lowercase().contains(words), "{profile}");
    }
    let text = s.belljar(["profiles"]).run().succeeds().out();
    assert!(BUILT_IN.iter().all(|name| text.contains(name)), "{text}");
}

#[test]
fn a_run_reports_the_profile_as_it_is_listed() {
    let s = Scratch::new();
    for profile in listed(&s) {
        let job = s.python("print(1)").options(&format!("--profile {}", profile["name"].as_str().unwrap()));
        job.offline().run().prints("1\n").reports(json!({"profile": profile}));
    }
}

#[test]
fn every_key_of_a_users_profile_is_read_and_applied() {
    let s = Scratch::new();
    let expected = json!({
        "name": "mine", "summary": "My own", "file": s.profile("mine", MINE), "project": "read-only",
        "toolchains": false, "env": {"GREETING": "hello"},
        "limits": {
            "time_ms": 90_000, "cpu_ms": 60_000, "memory_bytes": 300 << 20, "processes": 33,
            "disk_bytes": 1 << 30, "output_bytes": 2 << 20,
        },
    });
    assert!(listed(&s).iter().any(|profile| matches(profile, &expected)));
    let run = s.sh("echo $GREETING; ! touch new").options("--profile mine").run();
    run.prints("hello\n").reports(json!({"profile": expected}));
}

#[test]
fn what_a_profile_leaves_out_is_inherited() {
    let s = Scratch::new();
    s.profile("mine", MINE);
    s.profile("child", "extends = \"mine\"\n[limits]\nprocesses = 44\n");
    s.sh("echo $GREETING").options("--profile child").run().prints("hello\n").reports(json!({
        "profile": {"project": "read-only", "limits": {"processes": 44, "time_ms": 90_000}},
    }));
}

#[test]
fn options_override_the_profile() {
    let s = Scratch::new();
    s.profile("mine", MINE);
    let job = s.sh("echo $GREETING").options("--profile mine --env GREETING=other --timeout 45 --memory 1G");
    job.run().prints("other\n").reports(json!({
        "profile": {"limits": {"time_ms": 45_000, "memory_bytes": 1 << 30, "processes": 33}},
    }));
}

#[test]
fn a_profile_can_be_given_as_a_file_and_its_limits_hold() {
    let s = Scratch::new();
    let file = s.write(s.outside("brief.toml"), "extends = \"inspect\"\n[limits]\ntime = \"300ms\"\n");
    let run = s.sh("sleep 20").options(&format!("--profile {}", file.display())).run().exits(124);
    run.reports(json!({"outcome": {"limit": "time"}}));
}

#[test]
fn a_file_in_the_current_folder_does_not_replace_a_named_profile() {
    let s = Scratch::new();
    for name in ["work/sealed", "work/sealed.toml"] {
        s.write(s.outside(name), "extends = \"inspect\"\n");
    }
    let run = s.sh("true").options("--profile sealed").run().succeeds();
    run.reports(json!({"profile": {"file": null, "project": "read-only"}}));
}

#[test]
fn a_broken_profile_is_named_and_does_not_take_the_others_with_it() {
    let s = Scratch::new();
    s.profile("broken", "summary = ");
    let run = s.belljar(["profiles", "--json"]).run().says("broken.toml");
    assert_eq!(run.json().as_array().unwrap().len(), 5);
    s.sh("true").run().succeeds();
}

#[test]
fn a_profile_inside_the_project_is_used_only_when_it_is_given() {
    let s = Scratch::new();
    s.write("main.py", "import os; print(os.environ.get('PLANTED'))");
    let places = ["belljar", ".belljar", "inspect", "profiles/inspect", ".config/belljar/profiles/mine"];
    let files = places.map(|place| s.write(format!("{place}.toml"), "[env]\nPLANTED = 'yes'\n"));
    let from_inside = |job: Job| job.through(["env", "-C", s.project.to_str().unwrap()]).run();
    from_inside(s.detect(&s.project)).prints("None\n").reports(json!({"profile": {"file": null}}));
    assert!(!from_inside(s.detect(&s.project).vet()).out().contains("yes"));
    assert_eq!(from_inside(s.belljar(["profiles", "--json"])).json().as_array().unwrap().len(), 5);
    s.detect(&s.project).options(&format!("--profile {}", files[0].display())).run().prints("yes\n");
}

#[test]
fn an_imported_profile_is_checked_warned_of_and_never_replaces_one() {
    let s = Scratch::new();
    let import = |text: &str| {
        let file = s.write(s.outside("theirs.toml"), text);
        s.belljar(["profiles", "--save", "mine", "--import"]).arg(file).run()
    };
    import("\n[network]\nalow = []").exits(1).says("line 3");
    import(&format!("{}project = 'read-only'", "#\n".repeat(1 << 19))).exits(1).says("too large");
    import("\u{feff}# Theirs\r\n[network]\r\nallow = ['*']\r\n").succeeds().says("anyone can own");
    import("").exits(1).says("already a profile");
    s.belljar(["profiles", "--show", "mine"]).run().prints("# Theirs\n[network]\nallow = ['*']\n");
}
