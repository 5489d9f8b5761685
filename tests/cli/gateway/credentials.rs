//! Credentials in the project are pointed out before a run that has real hosts.

use crate::harness::*;

const CANARY: &str = "canary7Qm2Xv9Lp4Rt8Zk3Wn6";

fn planted() -> [(&'static str, String); 4] {
    let key = "OPENSSH PRIVATE KEY-----";
    [
        (".env", format!("API_TOKEN={CANARY}\n")),
        ("deploy/id_ed25519", format!("-----BEGIN {key}\n{CANARY}\n-----END {key}\n")),
        (".npmrc", format!("//npm.test/:_authToken={CANARY}\n")),
        (".git/config", format!("[remote \"origin\"]\n\turl = https://me:{CANARY}@a.test/repo.git\n")),
    ]
}

fn warns(s: &Scratch, options: &str) -> bool {
    let run = s.sh("true").options(options).offline().run().succeeds();
    !run.listed("notices", json!({"code": "credentials"})).is_empty()
}

#[test]
fn each_kind_is_named_before_the_program_starts_and_is_not_quoted() {
    for (file, contents) in planted() {
        let s = Scratch::new();
        s.write(file, contents);
        let run = s.sh("echo started >&2").options("--allow-host a.test").offline().run().succeeds();
        assert!(run.notice("credentials").to_string().contains(file), "{run}");
        assert!(run.stderr.split_once("started\n").unwrap().0.contains(file), "{run}");
        assert!(!format!("{} {}", run.report, run.stderr).contains(CANARY), "{run}");
    }
}

#[test]
fn only_a_run_with_real_hosts_gets_the_warning() {
    let s = Scratch::new();
    s.write(".env", format!("API_TOKEN={CANARY}\n"));
    let profiles = ["inspect", "install", "online", "classroom", "sealed"];
    assert_eq!(
        profiles.map(|name| warns(&s, &format!("--profile {name}"))),
        [false, true, true, false, false]
    );
}

#[test]
fn settings_templates_and_links_out_of_the_project_raise_no_warning() {
    let s = Scratch::new();
    s.write(".env", "PORT=3000\nAPI_TOKEN=\n");
    s.write(".env.example", "API_TOKEN=your-token-here\n");
    s.write(".npmrc", "//npm.test/:_authToken=${NPM_TOKEN}\n");
    s.write(".git/config", "[remote \"origin\"]\n\turl = ssh://git@a.test/repo.git\n");
    s.write("id_ed25519.pub", "ssh-ed25519 AAAA me@a.test\n");
    s.symlink("linked/.env", s.write(s.home.join(".env"), format!("API_TOKEN={CANARY}\n")));
    s.fifo("pipe/.env");
    assert!(!warns(&s, "--profile online"));
}
