//! A run that went on from others is whole without them.

use super::*;

const FIRST: &str =
    "echo lib >lib.py; echo 1 >>log; rm gone; mv old moved; mkdir scrap; touch scrap/a; echo 1 >back";
const SECOND: &str = "echo main >main.py; echo 2 >>log; mv moved new; rm -r scrap; echo 0 >back";

/// Two runs, and the tree that their commands make without Belljar.
fn two_runs(s: &Scratch) -> (String, String, Tree) {
    for path in ["log", "gone", "old", "back"] {
        s.chmod(s.write(path, if path == "old" { "renamed\n" } else { "0\n" }), 0o644);
    }
    s.sh(&format!("umask 22; cp -a . ../plain; cd ../plain; {FIRST}; {SECOND}"))
        .unconfined()
        .run()
        .succeeds();
    let first = ran(s, FIRST);
    let second = went_on(s, &first, SECOND);
    (first, second, tree(&s.outside("work/plain")))
}

#[test]
fn all_of_the_work_is_applied_and_undone_after_the_earlier_run_is_removed() {
    in_both_modes(|s| {
        let (first, second, expected) = two_runs(s);
        let original = tree(&s.project);
        s.belljar(["pin", &second]).run().succeeds();
        s.belljar(["rm", &first]).run().succeeds();
        let kept = keep(s, &second, "--apply").run().succeeds().out();
        assert_eq!(tree(&s.project), expected);
        assert!(kept.contains("old -> new") && kept.contains("Applied 5 changes"), "{kept}");
        keep(s, &second, "--undo").run().succeeds();
        assert_eq!(tree(&s.project), original);
        keep(s, &second, "--to out").run().succeeds();
        assert_eq!(names(&s.outside("work/out")), ["lib.py", "log", "main.py", "new"]);
    });
}

#[test]
fn the_rest_is_applied_after_the_earlier_run_was_and_an_edit_of_ones_own_still_stops_it() {
    let s = Scratch::new();
    let (first, second, expected) = two_runs(&s);
    keep(&s, &first, "--apply").run().succeeds();
    let halfway = tree(&s.project);
    keep(&s, &second, "--apply").run().succeeds();
    assert_eq!(tree(&s.project), expected);
    keep(&s, &second, "--undo").run().succeeds();
    assert_eq!(tree(&s.project), halfway);
    s.write("log", "0\nmine\n");
    keep(&s, &second, "--apply").run().exits(1).says("`log`");
}

#[test]
fn the_report_stays_against_the_start_and_a_diff_or_export_can_show_all_of_it() {
    let s = Scratch::new();
    let (first, second, _) = two_runs(&s);
    let third = went_on(&s, &second, "echo 3 >>log");
    s.belljar(["rm", &first, &second]).run().succeeds();
    let exported = s.belljar(["export", &third, "--format", "markdown", "-o", "-"]).run().succeeds().out();
    assert!(exported.contains("lib.py"), "{exported}");
    let report = s.belljar(["show", &third, "--json"]).run().json();
    assert_eq!(report["changes"], json!([{"path": "log", "change": "modified", "type": "file"}]));
    assert!(s.belljar(["diff", &third]).run().says("--total").out().contains(" 2\n+3\n"));
    let total = s.belljar(["diff", &third, "--total"]).run().succeeds().out();
    assert!(
        total.contains(" 0\n+1\n+2\n+3\n") && total.contains("+lib") && !total.contains("scrap"),
        "{total}"
    );
}

#[test]
fn an_earlier_runs_entry_point_is_held_back_until_it_is_named_once() {
    let s = Scratch::new();
    let first = ran(&s, "echo all: >Makefile");
    let second = went_on(&s, &first, "touch a.c");
    assert_eq!(
        left_out(&keep(&s, &second, "--apply --json --yes").run().exits(1).json()),
        [("Makefile", true)]
    );
    keep(&s, &first, "Makefile --apply --yes").run().succeeds();
    keep(&s, &second, "--apply --yes").run().succeeds();
    assert_eq!(names(&s.project), ["Makefile", "a.c"]);
}

#[test]
fn a_run_of_the_first_release_reads_its_ancestor_and_takes_over_from_one_that_is_removed() {
    let s = Scratch::new();
    let (first, second, expected) = two_runs(&s);
    [&first, &second].into_iter().for_each(|id| make_old(&s, id));
    keep(&s, &second, "--apply").run().succeeds();
    assert_eq!(tree(&s.project), expected);
    keep(&s, &second, "--undo").run().succeeds();
    s.belljar(["rm", &first]).run().succeeds();
    keep(&s, &second, "--apply").run().succeeds();
    assert_eq!(tree(&s.project), expected);
}

#[test]
fn a_run_of_the_first_release_whose_ancestor_is_gone_is_never_half_applied_unasked() {
    let s = Scratch::new();
    let first = ran(&s, "touch lib.py");
    let second = went_on(&s, &first, "touch main.py");
    make_old(&s, &second);
    fs::remove_dir_all(stored(&s, &first)).unwrap();
    for id in [&second, &went_on(&s, &second, "true")] {
        keep(&s, id, "--apply").run().exits(1).says(&format!("{first} are not known")).says("/project");
    }
    assert!(names(&s.project).is_empty());
    keep(&s, &second, "--apply --partial").run().succeeds();
    assert_eq!(names(&s.project), ["main.py"]);
}
