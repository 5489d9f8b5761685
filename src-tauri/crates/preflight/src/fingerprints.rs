//! Binds each of a scan's findings to the contents of its file, so that an acceptance lapses when that changes.

use std::{collections::HashMap, io::Read};

use belljar_model::{Finding, Severity};
use belljar_safe_fs::{ProjectSource, hash_file};

use crate::{excerpt::locate, files::ProjectReader};

const MAX_FILE_BYTES: u64 = 256 << 20;
/// How many bytes are read for one scan.
const BUDGET: u64 = 1 << 30;

/// Gives a fingerprint to each finding above a note whose file can be read.
pub fn add_fingerprints(source: &ProjectSource, findings: &mut [Finding]) {
    let Ok(files) = ProjectReader::of(source) else { return };
    let (mut digests, mut left) = (HashMap::new(), BUDGET);
    let mut digest_of = |name: &str| {
        let file = files.open(&locate(&files, name)?).ok()?;
        let size = Some(file.metadata().ok()?.len()).filter(|size| *size <= MAX_FILE_BYTES)?;
        left = left.checked_sub(size)?;
        hash_file(file.take(size)).ok()
    };
    for finding in findings.iter_mut().filter(|finding| finding.severity != Severity::Note) {
        let Some(place) = &finding.source else { continue };
        let Some(digest) = digests.entry(place.file.clone()).or_insert_with(|| digest_of(&place.file)) else {
            continue;
        };
        finding.fingerprint = fingerprint(finding, digest);
    }
}

/// The fingerprint of a finding whose code has this digest. A note has none.
pub fn fingerprint(finding: &Finding, digest: &str) -> Option<String> {
    let parts = serde_json::json!([finding.rule, finding.severity, finding.summary, finding.source, digest]);
    hash_file(parts.to_string().as_bytes()).ok().filter(|_| finding.severity != Severity::Note)
}
