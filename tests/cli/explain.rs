//! `belljar explain`.

use crate::harness::*;

/// The entries that answer these words.
#[track_caller]
fn entries(s: &Scratch, words: &[&str]) -> Vec<String> {
    let out = s.belljar([&["explain"], words].concat()).run().succeeds().out();
    out.lines().map(|line| line.split_once(": ").unwrap().0.to_owned()).collect()
}

#[test]
fn a_call_an_error_and_a_path_get_a_line_each() {
    let s = Scratch::new();
    s.belljar(["explain", "mkdir"]).run().prints("mkdir: Makes a folder.\n");
    let found = entries(&s, &["OpenAt()", "enoent", "13", "-2", "/etc/shadow"]);
    assert_eq!(found, ["openat", "ENOENT", "EACCES", "ENOENT", "/etc/shadow"]);
}

#[test]
fn a_path_gets_the_longest_entry_that_holds_it_in_any_home() {
    let s = Scratch::new();
    let own = s.home.join(".ssh/id_rsa");
    let words = [own.to_str().unwrap(), "/home/user/.aws/credentials", "~/.ssh/", "/etc/passwd-old", "/home"];
    assert_eq!(entries(&s, &words), ["~/.ssh/id_rsa", "~/.aws", "~/.ssh", "/etc", "/home"]);
}

#[test]
fn an_unknown_word_fails_with_the_nearest_one_and_the_rest_are_still_explained() {
    let s = Scratch::new();
    let run = s.belljar(["explain", "opneat", "mkdir"]).run().exits(1).says("did you mean `openat`?");
    assert_eq!(run.out(), "mkdir: Makes a folder.\n");
    s.belljar(["explain", "EACCESS"]).run().exits(1).says("`EACCES`?");
    let run = s.belljar(["explain", "\x1b[2Jzzzzzz", ""]).run().exits(1).says("such as openat");
    assert!(!run.stderr.contains('\x1b'), "{run}");
    s.belljar(["explain"]).run().exits(2);
}
