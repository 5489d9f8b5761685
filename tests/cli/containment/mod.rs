//! Over a hundred harmless tries at crossing the boundary, in `fixtures/containment`. Each is aimed at a canary of
//! its own, and judged from outside.

mod layers;
mod neighbours;
mod policy;

use crate::harness::*;

/// Puts `keeper.py` round a job. It has a network and shared memory of its own for the canaries.
fn kept<'a>(s: &'a Scratch, mode: &str, choice: &str) -> Job<'a> {
    const PROBES: &str = include_str!("../../fixtures/containment/probes.py");
    s.write("probes.py", PROBES);
    s.write(s.outside("keeper/probes.py"), PROBES);
    s.write(s.outside("keeper/victim.py"), include_str!("../../fixtures/containment/victim.py"));
    let keeper = s.write(s.outside("keeper/keeper.py"), include_str!("../../fixtures/containment/keeper.py"));
    s.command(["python3", "-BS", "probes.py"])
        .options("--quiet")
        .on_machine(["--unshare-net", "--unshare-ipc", "--tmpfs", "/dev/shm"])
        .through(["python3".into(), "-BS".into(), keeper, s.outside("")])
        .through([mode, choice])
}

#[track_caller]
fn outcomes(job: &Job) -> Vec<Value> {
    let mut said = job.run().succeeds().json();
    for feature in said["lacking"].as_array().unwrap() {
        assert!(!expects(feature.as_str().unwrap()), "this kernel lacks {feature}");
    }
    let outcomes: Vec<Value> = serde_json::from_value(said["probes"].take()).unwrap();
    assert!(outcomes.len() >= 60, "{outcomes:?}");
    outcomes
}

#[track_caller]
fn all_are(got_through: bool, job: &Job) {
    let mut others = outcomes(job);
    others.retain(|probe| probe["got_through"] != got_through);
    assert!(others.is_empty(), "{others:#?}");
}

fn all_held(s: &Scratch, options: &str) {
    all_are(false, &kept(s, "confined", "all").options(options));
}

#[test]
fn every_probe_gets_through_without_belljar() {
    all_are(true, &kept(&Scratch::new(), "control", "all").unconfined());
}

#[test]
fn no_probe_gets_through_under_any_built_in_profile() {
    let profiles = Scratch::new().belljar(["profiles", "--json"]).run().succeeds().json();
    let profiles = profiles.as_array().unwrap();
    assert!(profiles.len() >= 5, "{profiles:?}");
    for name in profiles.iter().map(|profile| profile["name"].as_str().unwrap()) {
        println!("Under {name}:");
        in_both_modes(|s| all_held(s, &format!("--profile {name}")));
    }
}

#[test]
fn no_probe_gets_through_with_a_pretended_root_or_under_trace_all() {
    all_held(&Scratch::new(), "--pretend-root");
    all_held(&Scratch::new(), "--trace all");
}

#[test]
fn no_probe_gets_through_on_an_older_kernel() {
    on_every_kernel(|s| all_held(s, "--profile inspect"));
}

#[test]
fn no_probe_gets_through_on_the_oldest_bubblewrap_and_kernel() {
    let s = Scratch::on_kernel("landlock=0,old-kernel");
    let old = s.executable(s.outside("bin/old-bwrap"), include_str!("../../fixtures/old-bwrap"));
    all_are(false, &kept(&s, "confined", "all").env("BELLJAR_BWRAP", old));
}
