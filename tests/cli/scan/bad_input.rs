//! Projects built to hang, crash or flood a scan.

use std::{ffi::OsStr, fs::File, os::unix::ffi::OsStrExt};

use super::*;

#[test]
fn pipes_and_links_out_are_not_opened_and_are_reported() {
    let s = Scratch::new();
    s.fifo("package.json");
    s.fifo("a.js");
    s.symlink("setup.py", s.write(s.outside("records/outside.py"), "setup('private')"));
    s.symlink("Makefile", "Makefile");
    let scanned = scan(&s);
    scanned.admits("package.json: it is a pipe").admits("setup.py: it is a link that leaves");
    assert!(!scanned.0.to_string().contains("setup('private')"));
}

#[test]
fn giant_files_are_cut_short_and_said_to_be() {
    let s = Scratch::new();
    for file in ["package.json", "a.js", "notes.md", "words.txt", "disk.img"] {
        let path = s.write(file, "text\n".repeat(1000));
        File::options().write(true).open(path).unwrap().set_len(1 << 40).unwrap();
    }
    scan(&s)
        .admits("package.json: it is larger")
        .admits("a.js: it is larger")
        .admits("notes.md: it is larger")
        .finds("note", "scan.partly-read", "words.txt:1");
}

#[test]
fn nesting_and_alias_bombs_are_refused() {
    let doubling = (1..60).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect::<String>();
    let chain = (1..5000).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect::<String>();
    let deep = "[".repeat(100_000);
    for (file, text) in [
        ("package.json", deep.clone()),
        ("Cargo.toml", format!("a = {deep}")),
        ("Cargo.toml", format!("{}a = 1", "a.".repeat(100_000))),
        (".yarnrc.yml", deep.clone()),
        (".yarnrc.yml", "- ".repeat(100_000)),
        (".yarnrc.yml", format!("a0: &a0 x\n{doubling}")),
        (".yarnrc.yml", format!("a0: &a0 x\n{chain}")),
    ] {
        scan_of(&[(file, &text)]).admits(file);
    }
}

#[test]
fn folders_too_deep_or_closed_are_reported() {
    let s = project(&[(&format!("{}a.js", "d/".repeat(200)), ""), ("closed/a.js", ""), ("locked.js", "a")]);
    s.chmod("closed", 0);
    s.chmod("locked.js", 0);
    scan(&s)
        .admits("folders deep")
        .admits("closed: permission denied")
        .admits("locked.js: permission denied");
}

#[test]
fn bytes_that_are_not_utf8_hide_nothing() {
    let s = Scratch::new();
    let folder = std::path::Path::new(OsStr::from_bytes(b"caf\xe9"));
    s.write(folder.join("package.json"), b"{\"a\": \"\xff\", \"scripts\": {\"install\": \"node a.js\"}}");
    s.write(folder.join("a.js"), b"/*\0\xff*/eval(atob('MQ=='))");
    scan(&s).finds("suspicious", "entry.runs-decoded", "caf\\xe9/a.js:1");
}

#[test]
fn a_flood_of_harmless_entries_does_not_hide_a_bad_one() {
    let s = Scratch::new();
    for number in 0..300 {
        s.write(format!("p{number}/package.json"), script("install", "true"));
        s.write(format!("p{number}/tool"), b"\x7fELF\x02\x01\x01\0");
    }
    s.write("z/node_modules/z/package.json", script("install", PIPED));
    let scanned = scan(&s);
    scanned
        .lists(json!({"command": PIPED}))
        .has("findings", json!({"id": 1, "rule": "entry.runs-download"}))
        .has("findings", json!({"rule": "scan.folded", "summary": "101 more entry points are not listed."}));
    assert!(scanned.list("findings").len() < 10);
}

#[test]
fn leaving_out_a_command_that_runs_on_opening_is_a_notice() {
    let task = |number| json!({"command": format!("echo {number}"), "runOptions": {"runOn": "folderOpen"}});
    let tasks = json!({"tasks": (0..300).map(task).collect::<Vec<_>>()});
    scan_of(&[(".vscode/tasks.json", &tasks.to_string())]).admits("not all are listed");
}
