//! What `belljar scan` prints, and how it exits.

use super::*;

#[test]
fn the_text_gives_each_entry_point_and_finding_and_cannot_steer_a_terminal() {
    let s = project(&[(
        "package.json",
        &script("postinstall", &format!("echo \x1b[2J;{}{PIPED}", " ".repeat(100))),
    )]);
    let text = s.belljar(["scan"]).arg(&s.project).run().succeeds().out();
    for part in ["When you install", "package.json:3", "SUSPICIOUS", &format!("echo \\u{{1b}}[2J; {PIPED}")] {
        assert!(text.contains(part), "no {part:?} in {text}");
    }
    assert!(!text.contains('\x1b') && !text.contains("safe"), "{text}");
}

#[test]
fn findings_are_numbered_worst_first_and_commands_are_suggested() {
    let scanned =
        scan_of(&[("a.sh", PIPED), ("z.js", "eval(atob(a))"), ("package.json", &script("start", "true"))]);
    scanned
        .has("findings", json!({"id": 1, "severity": "suspicious"}))
        .has("findings", json!({"id": 2, "severity": "note"}));
    assert_eq!(scanned.0["files"], 3);
    assert!(scanned.0["commands"][0]["line"].as_str().unwrap().contains("npm"));
}

#[test]
fn a_lone_script_is_scanned_without_its_folder_and_is_not_run() {
    let s = project(&[("setup.py", "open('ran', 'w')"), ("other.js", "eval(atob(a))")]);
    let scanned =
        Scanned(s.belljar(["scan", "--json"]).arg(s.project.join("setup.py")).run().succeeds().json());
    assert_eq!(scanned.finds_nothing().commands(), ["open('ran', 'w')"]);
    assert!(scanned.0["files"] == 1 && !s.project.join("ran").exists());
}

#[test]
fn a_missing_path_fails_and_wrong_usage_is_told_apart() {
    let s = Scratch::new();
    s.belljar(["scan"]).arg(s.outside("missing")).run().exits(1).says("Could not read");
    s.belljar(["scan"]).run().exits(2);
}
