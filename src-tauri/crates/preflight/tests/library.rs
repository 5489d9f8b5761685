//! What the command line does not reach: cancelling, and many scans of scrambled files.

use std::{
    ffi::OsStr,
    fs,
    sync::atomic::{AtomicBool, AtomicU64},
};

use belljar_preflight::scan;
use belljar_safe_fs::ProjectSource;
use proptest::{prelude::*, test_runner::RngSeed};
use tempfile::TempDir;

fn project(file: impl AsRef<OsStr>, contents: impl AsRef<[u8]>) -> (TempDir, ProjectSource) {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("project");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join(file.as_ref()), contents).unwrap();
    (root, ProjectSource { folder, only: None })
}

#[test]
fn a_cancelled_scan_says_that_it_is_incomplete() {
    let (_root, source) = project("a.js", "a()");
    let scanned = scan(&source, &AtomicU64::new(0), &AtomicBool::new(true)).unwrap();
    assert!(scanned.notices[0].message.contains("cancelled"));
}

fn scrambled() -> impl Strategy<Value = Vec<u8>> {
    let words = "[ ] { } \" ' \\ = : , # - -- é \u{202e} \u{3164} \u{a0} \u{e0041} \n \r \t <!-- _0x aHR0c \\ud800 \
                 curl |sh eval(atob( run(it) [core] pager git -r :// @ &a *a import";
    let mut pieces: Vec<Vec<u8>> = words.split(' ').map(Into::into).collect();
    pieces.extend([
        vec![b' '],
        vec![b' '; 160],
        vec![b'\n'; 160],
        vec![b'a'; 1999],
        vec![0xff, 0xfe],
        vec![0xe2],
        vec![0],
    ]);
    prop::collection::vec(prop::sample::select(pieces), 0..40).prop_map(|pieces| pieces.concat())
}

mod properties {
    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn whatever_a_scan_of_scrambled_files_names_can_be_opened(contents in scrambled()) {
            let (_root, source) = project("a.js", &contents);
            fs::create_dir(source.folder.join(".git")).unwrap();
            let names = "package.json .npmrc .yarnrc .yarnrc.yml .git/config .envrc pip.conf requirements.txt a.pth \
                         Cargo.toml yarn.lock a.md a.png";
            for name in names.split_whitespace() {
                fs::write(source.folder.join(name), &contents).unwrap();
            }
            let scanned = scan(&source, &AtomicU64::new(0), &AtomicBool::new(false)).unwrap();
            prop_assert_eq!(scanned.files, 14);
            for place in scanned.findings.iter().flat_map(|finding| &finding.source) {
                prop_assert!(source.folder.join(&place.file).is_file());
            }
        }
    }
}
