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

/// Until Belljar trusts the times of the project's files.
fn settle() {
    std::thread::sleep(std::time::Duration::from_millis(2100));
}

fn in_bases(s: &Scratch, name: &str) -> Vec<std::path::PathBuf> {
    let bases = fs::read_dir(s.data.join("belljar/bases")).into_iter().flatten().flatten();
    let finished = bases.filter(|base| !base.file_name().as_encoded_bytes().starts_with(b"."));
    finished.map(|base| base.path().join(name)).filter(|path| path.exists()).collect()
}

#[test]
fn an_untouched_project_is_not_scanned_again_but_an_edit_that_keeps_size_and_time_is_seen() {
    in_both_modes(|s| {
        let manifest = |word: &str| json!({"scripts": {"postinstall": format!("echo {word}")}}).to_string();
        let run = || s.sh("true").run().succeeds();
        let found = |run: &Finished| run.report["entry_points"][0]["command"].clone();
        let file = s.write("app/package.json", manifest("one"));
        s.reinstall();
        settle();
        let first = run();
        assert_eq!(found(&first), "echo one");

        let kept = in_bases(s, "scan.json");
        assert_eq!(kept.len(), usize::from(first.mode() == "overlay"));
        for kept in kept {
            let mark = || {
                s.write(&kept, s.read(&kept).replace("echo one", "echo kept"));
                // What any other test may do at this moment.
                drop(Scratch::new());
                assert_eq!(found(&run()), "echo kept", "the control");
            };
            assert_eq!(run().report["findings"], first.report["findings"]);
            mark();
            s.reinstall();
            assert_eq!(found(&run()), "echo one", "after an upgrade");
            mark();
            let scan = s.belljar(["scan".as_ref(), "--json".as_ref(), s.project.as_os_str()]).run().json();
            assert_eq!(scan["entry_points"][0]["command"], "echo one");
        }

        let modified = file.metadata().unwrap().modified().unwrap();
        s.write(&file, manifest("two"));
        fs::File::open(&file).unwrap().set_modified(modified).unwrap();
        settle();
        assert_eq!(found(&run()), "echo two");
    });
}

#[test]
fn changes_are_against_the_start_whatever_is_done_to_an_old_original_meanwhile() {
    for meanwhile in
        ["echo edit >deep/down/text", "rm deep/down/text", "touch gone/inner/new", "touch deep/made"]
    {
        in_both_modes(|s| {
            s.write("deep/down/text", "before\n");
            s.write("gone/inner/file", "");
            settle();
            let mut running =
                s.sh("echo inside | tee deep/down/text deep/made; rm -r gone; echo ready; read go").start();
            running.await_output("ready");
            running.await_that("the copy", || {
                s.mode != Some("overlay") || !in_bases(s, "about.json").is_empty()
            });
            s.sh(meanwhile).unconfined().run().succeeds();
            running.send("\n");
            let run = running.finish().changes(&[
                "modified deep/down/text",
                "added deep/made",
                "deleted gone/inner/file",
            ]);
            let shown = s.belljar(["diff", id(&run)]).run().out();
            let has_no_copy = run.mode() == "copy" && shown.contains("No diff can be shown");
            assert!(shown.contains("-before\n+inside") || has_no_copy, "after `{meanwhile}`: {shown}");
        });
    }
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

#[test]
fn a_decoy_is_still_one_after_an_earlier_run_moved_it_and_the_programs_own_file_is_none() {
    let s = Scratch::new();
    let moved = s.sh("mv ~/.ssh ~/.other").run().reports(json!({"verdict": "suspicious"}));
    from(&s, id(&moved), "cat ~/.other/id_ed25519").says("read your SSH key (a decoy)");
    let own = s.sh("echo ls >~/.bash_history").options("--profile classroom").run();
    from(&s, id(&own), "cat ~/.bash_history").prints("ls\n").says("Verdict: quiet");
}

#[test]
fn going_on_from_a_run_that_was_cut_short_is_inconclusive() {
    let s = Scratch::new();
    from(&s, id(&s.sh("sleep 20").options("--timeout 0.2").run()), "true").says("Verdict: inconclusive");
    from(&s, id(&s.sh("true").run()), "true").says("Verdict: quiet");
}

#[test]
fn belljars_own_output_in_the_project_is_not_taken_for_a_change_of_it() {
    in_both_modes(|s| {
        (0..1500).for_each(|n| _ = s.write(format!("file{n}"), ""));
        s.belljar(["run", "project", "--events", "project/events.jsonl", "--", "true"]).run().succeeds();
        let run = s.belljar(["runs", "--json"]).run().json()[0].clone();
        assert!(run["input_sha256"].is_string(), "{run}");
        from(s, run["id"].as_str().unwrap(), "true").succeeds();
    });
}

#[test]
fn a_report_is_never_written_through_a_link_beside_a_lone_script() {
    let s = Scratch::new();
    let canary = s.write(s.outside("canary"), "canary");
    s.write("a.sh", "true\n");
    s.symlink("report.json", &canary);
    let earlier = s.sh("true").run();
    for start in [&["project/a.sh"][..], &["--from", id(&earlier)]] {
        let words = [&["run", "--report", "project/report.json"], start, &["--", "true"]].concat();
        s.belljar(words).run().exits(125).says("link");
    }
    assert_eq!(s.read(canary), "canary");
}
