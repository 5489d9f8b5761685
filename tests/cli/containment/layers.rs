//! With layers switched off, exactly those probes get through that no remaining layer claims to hold.

use super::{kept, outcomes};
use crate::harness::*;

#[derive(Clone, Copy, Debug)]
struct Layers {
    namespaces: bool,
    /// The highest ABI to use.
    landlock: u64,
    seccomp: bool,
}

const ALL: Layers = Layers { namespaces: true, landlock: 99, seccomp: true };
const NONE: Layers = Layers { namespaces: false, landlock: 0, seccomp: false };

fn each_holds_its_part(layers: Layers) {
    let s = Scratch::new();
    let pretence =
        format!("landlock={},{}", layers.landlock, if layers.seccomp { "" } else { "no-refusals" });
    let plain = s.sh("true").env("BELLJAR_PRETEND", &pretence).run().succeeds();
    let abi = plain.report["layers"]["landlock"]["abi"].as_u64().unwrap();
    assert!(abi >= layers.landlock.min(expected_landlock()), "{plain}");
    let forbids_nesting =
        s.command(["bwrap", "--help"]).unconfined().run().out().contains("--disable-userns");

    let job = if layers.namespaces {
        kept(&s, "confined", "layered")
    } else {
        let open = include_str!("../../fixtures/containment/open-bwrap");
        kept(&s, "shared", "layered").env("BELLJAR_BWRAP", s.executable(s.outside("bin/open-bwrap"), open))
    };
    let is_on = |layer: &Value| match layer.as_str().unwrap() {
        "namespaces" => layers.namespaces,
        "no-nesting" => layers.namespaces && forbids_nesting,
        "seccomp" => layers.seccomp,
        landlock => landlock.strip_prefix("landlock-").unwrap().parse::<u64>().unwrap() <= abi,
    };
    let mut surprises = outcomes(&job.env("BELLJAR_PRETEND", pretence));
    surprises.retain(|probe| probe["got_through"] == probe["held_by"].as_array().unwrap().iter().any(is_on));
    assert!(surprises.is_empty(), "{layers:?}: {surprises:#?}");
}

#[test]
fn with_no_layer_every_probe_gets_through() {
    each_holds_its_part(NONE);
}

#[test]
fn the_namespaces_hold_their_part_alone() {
    each_holds_its_part(Layers { namespaces: true, ..NONE });
}

#[test]
fn landlock_holds_its_part_alone_at_each_abi() {
    for landlock in [2, 3, 6, ALL.landlock] {
        each_holds_its_part(Layers { landlock, ..NONE });
    }
}

#[test]
fn seccomp_holds_its_part_alone() {
    each_holds_its_part(Layers { seccomp: true, ..NONE });
}

#[test]
fn any_two_layers_hold_all_that_is_not_the_thirds_alone() {
    each_holds_its_part(Layers { namespaces: false, ..ALL });
    each_holds_its_part(Layers { landlock: 0, ..ALL });
    each_holds_its_part(Layers { seccomp: false, ..ALL });
}
