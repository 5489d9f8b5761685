//! Picks the places that a pass may aim at.
//!
//! An act in a pass weighs what it does when a library is called. So where the scan has no alarm, only an act that is a
//! note there is aimed at, which is reading a secret. Honest code that signs in with a credential, runs a download or
//! changes a start-up file would look suspicious if Belljar made it do so out of the blue.

use std::{
    collections::{BTreeMap, HashSet},
    ffi::OsStr,
};

use belljar_ecosystems::folders;
use belljar_model::{Capability, CodeReading, Finding, SensitivePlace, Severity, file_name};

use crate::calls::CALLS;

#[derive(Default)]
pub struct RiskyPlaces {
    /// Each file's are together, and those of `flagged` files come first.
    pub(super) places: Vec<SensitivePlace>,
    /// The files that a finding above a note is in.
    pub(super) flagged: HashSet<String>,
    /// The home folder inside.
    pub(super) home: String,
}

impl RiskyPlaces {
    /// `findings` are those of the scan. `is_login` says whether a path is of credentials that a service's clients send.
    pub fn new(code: &CodeReading, findings: &[Finding], home: String, is_login: fn(&str) -> bool) -> Self {
        // A finding of the scan's patterns stands for a flow in the same file.
        let alarms =
            findings.iter().filter(|finding| finding.severity != Severity::Note && finding.is_from_scan());
        let flagged: HashSet<String> =
            alarms.flat_map(|finding| &finding.source).map(|at| at.file.clone()).collect();

        let mut by_file = BTreeMap::<(bool, &str), Vec<&SensitivePlace>>::new();
        for package in &code.packages {
            for place in &package.places {
                let is_flagged = flagged.contains(&place.file);
                if is_flagged || (package.name.is_none() && !is_aside(&place.file)) {
                    by_file.entry((!is_flagged, place.file.as_str())).or_default().push(place);
                }
            }
        }
        // Signing in with a credential is no flow, and is often left to another file or package.
        let mut all = code.packages.iter().flat_map(|package| &package.places);
        let can_send = all.any(|place| place.capability == Capability::Network);
        let mut places = Vec::new();
        for ((is_unflagged, _), in_file) in &by_file {
            for &place in in_file.iter().filter(|place| !place.ran) {
                let is_risky =
                    place.in_flow || matches!(place.capability, Capability::Secrets | Capability::StartUp);
                let is_calm = || !(can_send && is_login(&place.what)) && only_reads_secret(place, in_file);
                if is_risky && (!is_unflagged || is_calm()) {
                    places.push(place.clone());
                }
            }
        }
        Self { places, flagged, home }
    }
}

/// Whether a file is among tests, examples, documentation, or the scripts that build and release the project.
fn is_aside(file: &str) -> bool {
    let is_set_aside = |name: &str| {
        name.starts_with('.')
            || folders::is_aside(OsStr::new(name))
            || CALLS.upkeep_folders.iter().any(|listed| listed == name)
    };
    file.rsplit('/').skip(1).any(is_set_aside)
        || ["test", ".spec."].iter().any(|part| file_name(file).contains(part))
}

/// Whether loading a place's file and calling its function should come to no more than a read of a secret. `in_file` are
/// all the places of that file.
fn only_reads_secret(place: &SensitivePlace, in_file: &[&SensitivePlace]) -> bool {
    // Programs read their `.env` as they start.
    if place.capability != Capability::Secrets || place.function.is_none() || place.what.contains(".env") {
        return false;
    }
    // The function may call any other in its file.
    in_file.iter().all(|other| match other.capability {
        _ if other.in_flow => false,
        Capability::Secrets | Capability::Environment => true,
        Capability::Network => other.function.is_some(),
        _ => false,
    })
}
