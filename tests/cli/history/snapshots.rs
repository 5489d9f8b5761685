use std::fs;

use super::{folder, id};
use crate::harness::*;

fn from(s: &Scratch, run: &str, script: &str) -> Finished {
    s.belljar(["run", "--from", run, "--", "sh", "-c", script]).run()
}

fn bases(s: &Scratch) -> usize {
    fs::read_dir(s.data.join("belljar/bases")).map_or(0, Iterator::count)
}

#[test]
fn a_run_can_be_gone_on_from_after_the_original_has_changed_or_gone() {
    in_both_modes(|s| {
        s.write("kept", "as it was\n");
        s.write("removed", "");
        let run = s.sh("rm removed; echo made >made").run().succeeds();
        s.write("kept", "edited since\n");
        s.write("newer", "");
        from(s, id(&run), "ls; cat kept made").prints("kept\nmade\nas it was\nmade\n");
        fs::remove_dir_all(&s.project).unwrap();
        from(s, id(&run), "cat kept").prints("as it was\n");
    });
}

#[test]
fn branches_see_only_their_own_past_and_outlive_it() {
    in_both_modes(|s| {
        s.write("log", "original\n");
        let root = s.sh("echo root >>log").run();
        let before = Snapshot::of(&folder(s, &root));
        from(s, id(&root), "echo left >>log").succeeds();
        from(s, id(&root), "echo right >>log; cat log").prints("original\nroot\nright\n");
        assert_eq!(Snapshot::of(&folder(s, &root)), before);

        let left = s.belljar(["runs", "--json", "left"]).run().json()[0].clone();
        assert!(
            matches(&left, &json!({"from": id(&root), "input_sha256": root.report["input_sha256"]})),
            "{left}"
        );
        let left = left["id"].as_str().unwrap();
        s.belljar(["rm", id(&root)]).run().succeeds();
        assert!(s.belljar(["diff", left]).run().out().contains(" root\n+left\n"));
        from(s, left, "cat log").prints("original\nroot\nleft\n");
    });
}

#[test]
fn runs_on_an_untouched_project_share_one_copy_of_it_until_the_last_is_deleted() {
    in_both_modes(|s| {
        s.write("a", "one");
        let runs = [s.sh("true").run(), s.sh("true").run()];
        let copies = usize::from(runs[0].mode() == "overlay");
        assert_eq!(bases(s), copies);
        for (run, left) in runs.iter().zip([copies, 0]) {
            s.belljar(["rm", id(run)]).run().succeeds();
            assert_eq!(bases(s), left);
        }
    });
}

#[test]
fn an_overlay_whose_original_was_too_large_to_copy_is_refused_once_that_changes() {
    in_both_modes(|s| {
        fs::File::options().write(true).open(s.write("holes", "")).unwrap().set_len(3 << 30).unwrap();
        s.write("a", "one");
        let run = s.sh("true").run().reports(json!({"input_sha256": null}));
        from(s, id(&run), "cat a").prints("one");
        s.write("a", "two");
        if run.mode() == "overlay" {
            from(s, id(&run), "cat a").exits(125).says("changed before");
        } else {
            from(s, id(&run), "cat a").prints("one");
        }
    });
}
