use std::{
    fs,
    io::Read,
    os::unix::{ffi::OsStrExt, fs::symlink},
};

use belljar_workspace::{ChangeRecord, FileVersion};
use rustix::fs::{CWD, FileType, Mode};

use super::{run::*, *};
use crate::Store;

/// A scratch folder with these files, and a canary beside the folders `input` and `run`.
fn scratch(files: &[(&str, &str)]) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in files.iter().chain(&[("outside/canary", "canary"), ("run/secrets.json", "canary")]) {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    root
}

fn input(root: &Path, only: Option<&str>) -> ProjectSource {
    ProjectSource { folder: root.join("input"), only: only.map(OsString::from) }
}

fn folders(
    root: &Path,
    is_overlay: bool,
    as_of_ms: Option<u64>,
    records: Option<Vec<ChangeRecord>>,
) -> RunFolders {
    let input = InputFiles::at(&input(root, None), as_of_ms).ok();
    RunFolders::new(&root.join("run"), "/home/ann", is_overlay, input, records).unwrap()
}

fn tree_of(run: RunFolders) -> SourceTree {
    SourceTree(Files::Run(Box::new(run)))
}

/// `before` is the hash of the old version's copy.
fn change(path: &str, before: Option<&str>, is_left: bool) -> ChangeRecord {
    let version = |sha256: Option<&str>| FileVersion {
        mode: 0o100644,
        size: 1,
        target: None,
        sha256: sha256.map(str::to_owned),
    };
    let (area, path) = path.split_once('/').unwrap();
    ChangeRecord {
        area: area.to_owned(),
        path: path.into(),
        shown: path.to_owned(),
        before: before.map(|sha256| version(Some(sha256))),
        after: is_left.then(|| version(None)),
    }
}

fn text_of(version: SourceVersion) -> String {
    let mut text = String::new();
    match version.contents {
        SourceContents::File(mut file) => _ = file.read_to_string(&mut text).unwrap(),
        SourceContents::Link(target) => text = format!("-> {}", target.display()),
    }
    version.notes.iter().fold(text, |text, note| format!("{text} | {note}"))
}

/// The text and notes, or the problem's message.
fn read(tree: &SourceTree, path: &str) -> String {
    tree.open(&ViewedFile::Path(path.to_owned())).map_or_else(|problem| problem.message, text_of)
}

fn names(tree: &SourceTree, folder: &str) -> Vec<String> {
    tree.list(folder).unwrap().into_iter().map(|entry| entry.name).collect()
}

#[test]
fn nothing_outside_can_be_read_or_listed() {
    let root = scratch(&[("input/sub/own", "own"), ("run/project/sub/own", "own"), ("run/tmp/a", "a")]);
    let root = root.path();
    for area in ["input", "run/project"] {
        symlink(root.join("outside"), root.join(area).join("door")).unwrap();
        symlink("/outside/canary", root.join(area).join("link")).unwrap();
        rustix::fs::mknodat(CWD, root.join(area).join("pipe"), FileType::Fifo, Mode::RWXU, 0).unwrap();
    }
    let absolute = text::from_os(root.join("outside/canary"));
    let runs = [true, false].map(|is_overlay| tree_of(folders(root, is_overlay, None, None)));
    for tree in runs.into_iter().chain([SourceTree::of_project(&input(root, None)).unwrap()]) {
        assert_eq!(read(&tree, "sub/own"), "own");
        assert_eq!(names(&tree, ""), ["sub", "door", "link", "pipe"]);
        assert_eq!(read(&tree, "link"), "-> /outside/canary");
        assert!(read(&tree, "door/canary").contains("leads through a link"));
        assert!(read(&tree, "pipe").contains("never opened"));
        let paths = ["../outside/canary", "sub/../../outside/canary", r"\x2e\x2e/outside/canary", &absolute];
        for path in
            paths.into_iter().chain(["../secrets.json", "/tmp/../secrets.json", "/secrets.json", "a\0", ""])
        {
            assert!(tree.open(&ViewedFile::Path(path.to_owned())).is_err(), "{path}");
        }
        for folder in ["..", "door", "sub/../..", "/", "pipe", "sub/own"] {
            assert!(tree.list(folder).is_err(), "{folder}");
        }
    }
}

#[test]
fn a_lone_file_comes_without_what_lies_beside_it() {
    let root = scratch(&[("input/a.py", "own"), ("input/beside", "beside"), ("input/sub/a.py", "below")]);
    let [lone, whole] =
        [Some("a.py"), None].map(|only| SourceTree::of_project(&input(root.path(), only)).unwrap());
    assert_eq!(
        [read(&whole, "beside"), read(&whole, "sub/a.py"), read(&lone, "a.py")],
        ["beside", "below", "own"]
    );
    assert_eq!(names(&lone, ""), ["a.py"]);
    assert!(
        read(&lone, "beside").starts_with("Could not") && read(&lone, "sub/a.py").starts_with("Could not")
    );
    assert!(lone.list("sub").is_err());
}

#[test]
fn a_hash_or_an_id_that_is_a_path_opens_nothing() {
    let hash = "a".repeat(64);
    let root = scratch(&[(&format!("run/dropped/{hash}"), "kept")]);
    let tree = tree_of(folders(root.path(), false, None, None));
    let dropped = |sha256: &str| tree.open(&ViewedFile::Dropped(sha256.to_owned())).map(text_of).ok();
    assert_eq!(dropped(&hash).as_deref(), Some("kept"));
    for path in ["../secrets.json".to_owned(), format!("..{}secrets.json", "/".repeat(50)), String::new()] {
        assert_eq!(dropped(&path), None, "{path}");
    }

    let store = Store::under(root.path());
    fs::create_dir_all(store.run_folder("abc")).unwrap();
    let refusal = |id: &str| store.open_source_tree(id).err().unwrap().message;
    assert!(refusal("abc").starts_with("Could not read the run abc"));
    for id in ["../runs/abc", "abc/../abc", "/", ""] {
        assert!(refusal(id).starts_with("There is no run"), "{id}");
    }
}

#[test]
fn every_listed_name_opens_its_own_file() {
    let root =
        scratch(&[(r"input/caf\xe9", "literal"), (r"input/only\xe9", "alone"), (r"input/a\b", "plain")]);
    fs::write(root.path().join("input").join(OsStr::from_bytes(b"caf\xe9")), "bytes").unwrap();
    let tree = SourceTree::of_project(&input(root.path(), None)).unwrap();
    assert_eq!(names(&tree, ""), [r"a\b", r"caf\x5cxe9", r"caf\xe9", r"only\x5cxe9"]);
    let texts = [r"a\b", r"caf\x5cxe9", r"only\x5cxe9", r"only\xe9"].map(|name| read(&tree, name));
    assert_eq!(texts, ["plain", "literal", "alone", "alone"]);
    assert!(read(&tree, r"caf\xe9").starts_with("bytes | Another file goes by the same name"));
}

#[test]
fn a_finished_overlay_shows_its_input_and_what_it_added() {
    let root = scratch(&[
        ("input/same", "same"),
        ("input/edited", "old"),
        ("input/gone", "was here"),
        ("input/~/a", "project's"),
        ("run/project/edited", "new"),
        ("run/project/added", "added"),
        ("run/home/venv/a", "home's"),
        ("run/system-3/etc/job", "job"),
    ]);
    let changes = vec![
        change("project/edited", Some("lost"), true),
        change("project/gone", Some("lost"), false),
        change("project/added", None, true),
        change("home/venv/a", None, true),
        change("system-3/etc/job", None, true),
    ];
    let tree = tree_of(folders(root.path(), true, None, Some(changes.clone())));
    assert_eq!(names(&tree, ""), ["./~", "added", "edited", "gone", "same"]);
    for (path, shown) in [
        ("same", "same".to_owned()),
        ("./~/a", "project's".to_owned()),
        ("/project/~/a", "project's".to_owned()),
        ("edited", format!("old | {CHANGED}")),
        ("gone", format!("was here | {DELETED}")),
        ("added", format!("added | {WRITTEN}")),
        ("~/venv/a", format!("home's | {WRITTEN}")),
        ("/home/ann/venv/a", format!("home's | {WRITTEN}")),
        ("/etc/job", format!("job | {WRITTEN}")),
    ] {
        assert_eq!(read(&tree, path), shown);
    }
    assert!(read(&tree, "/usr/lib/a.py").contains("no copy of the system's files"));
    assert!(read(&tree, "/tmp/a.py").contains("did not keep it"));

    let edited_since = tree_of(folders(root.path(), true, Some(0), Some(changes)));
    assert!(read(&edited_since, "same").contains("the original has changed"));
    assert_eq!(read(&edited_since, "edited"), format!("new | {NOT_KEPT}"));
    assert!(edited_since.listing_note().is_some() && tree.listing_note().is_none());
}

#[test]
fn a_finished_copy_needs_no_original() {
    let (old, ran) = ("a".repeat(64), "b".repeat(64));
    let root = scratch(&[
        ("run/project/same", "same"),
        ("run/project/edited", "new"),
        ("run/tmp/job", "innocent"),
        (&format!("run/before/{old}"), "old"),
        (&format!("run/dropped/{ran}"), "ran"),
    ]);
    let changes = vec![
        change("project/edited", Some(&old), true),
        change("project/gone", Some(&old), false),
        change("tmp/job", None, true),
    ];
    let mut run = folders(root.path(), false, None, Some(changes));
    run.dropped.insert("tmp/job".into(), vec![ran]);
    let tree = tree_of(run);
    assert_eq!(names(&tree, ""), ["edited", "gone", "same"]);
    assert_eq!(
        ["same", "edited", "gone", "/tmp/job"].map(|path| read(&tree, path)),
        [
            "same".to_owned(),
            format!("old | {CHANGED}"),
            format!("old | {DELETED}"),
            format!("ran | {DROPPED}")
        ]
    );
}

#[test]
fn a_live_run_is_compared_with_its_input() {
    let root = scratch(&[
        ("input/same", "same"),
        ("input/edited", "old"),
        ("input/gone", "was here"),
        ("run/project/same", "same"),
        ("run/project/edited", "new"),
        ("run/project/added", "added"),
    ]);
    let tree = tree_of(folders(root.path(), false, None, None));
    assert_eq!(
        ["same", "edited", "gone", "added"].map(|path| read(&tree, path)),
        [
            "same".to_owned(),
            format!("old | {DIFFERS}"),
            format!("was here | {DELETED}"),
            format!("added | {UNSETTLED}")
        ]
    );
}

#[test]
fn a_live_runs_decoy_is_not_opened_wherever_it_was_moved() {
    let root = scratch(&[("run/project/moved", "decoy")]);
    let mut run = folders(root.path(), false, None, None);
    run.decoys.push(run.meta(Path::new("project/moved")).unwrap().identity);
    assert!(read(&tree_of(run), "moved").contains("it is a decoy"));
    assert!(read(&tree_of(folders(root.path(), false, None, None)), "moved").starts_with("decoy"));
}
