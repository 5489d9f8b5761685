//! Binds each of a scan's findings to the contents of its file, so that an acceptance lapses when that changes.

use std::{
    collections::HashMap,
    ffi::OsString,
    io::Read,
    os::unix::ffi::OsStringExt,
    path::{Component, Path, PathBuf},
};

use belljar_model::{Finding, Severity};
use belljar_safe_fs::{ProjectSource, hash_file};

use crate::files::ProjectReader;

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

/// Turns a reported name back into a path in the project, undoing the `\xNN` of bytes that are not UTF-8.
fn locate(files: &ProjectReader, file: &str) -> Option<PathBuf> {
    let mut path = PathBuf::from(file);
    if file.contains("\\x") && files.tree.meta(&path).is_none() {
        let mut parts = file.split("\\x");
        let mut bytes = parts.next()?.as_bytes().to_vec();
        for part in parts {
            bytes.push(u8::from_str_radix(part.get(..2)?, 16).ok()?);
            bytes.extend(&part.as_bytes()[2..]);
        }
        path = OsString::from_vec(bytes).into();
    }
    Path::components(&path).all(|part| matches!(part, Component::Normal(_))).then_some(path)
}

/// The fingerprint of a finding whose code has this digest. A note has none.
pub fn fingerprint(finding: &Finding, digest: &str) -> Option<String> {
    let parts = serde_json::json!([finding.rule, finding.severity, finding.summary, finding.source, digest]);
    hash_file(parts.to_string().as_bytes()).ok().filter(|_| finding.severity != Severity::Note)
}
