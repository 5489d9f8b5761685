//! Locked files and folders, and pipes and sockets, which would stop or stall whoever opens them.

use super::*;

/// Pipes have the names that Belljar is likeliest to read.
const MAKE: &str = r#"
mkdir -p locked/inner .git; echo hidden >locked/inner/file; echo closed >closed
mkfifo package.json Makefile .git/config .env locked/pipe
python3 -c "import socket; socket.socket(socket.AF_UNIX).bind('socket')"
chmod 0 closed locked/inner/file locked/inner locked
"#;

#[test]
fn what_the_run_locks_or_makes_a_pipe_of_is_listed_and_defeats_nothing() {
    in_both_modes(|s| {
        let run = s.sh(MAKE).run().succeeds();
        assert_eq!(run.listed("changes", json!({"type": "special"})).len(), 6);
        let shown = shown_everywhere(s, &run);
        assert!(shown.contains("+hidden") && shown.contains("+closed"), "{shown:.2000}");
        s.sh("cat locked/inner/file; test -p Makefile").after(&run).run().prints("hidden\n");

        for (words, folder) in [("--to saved", s.outside("work/saved")), ("--apply", s.project.clone())] {
            assert_eq!(
                kept_but_for(s, &run, words).iter().filter(|(_, can_be_named)| !can_be_named).count(),
                6
            );
            assert_eq!(names_in(&folder), ["closed", "locked"]);
        }
        on(s, &run, "keep --undo").run().succeeds();
        assert_eq!(names_in(&s.project), [""; 0]);
        store_can_be_emptied(s);
    });
}

#[test]
fn what_is_locked_or_a_pipe_in_the_project_stalls_nothing_and_is_owned_up_to() {
    in_both_modes(|s| {
        s.sh(MAKE).unconfined().run().succeeds();
        let scan = belljar(s, ["scan", "project"]).run().succeeds().out();
        assert!(scan.contains("locked: permission denied") && scan.contains("incomplete"), "{scan}");
        belljar(s, ["vet", "--show-plan", "project", "--", "true"]).run().succeeds();

        // With a real host, the project is searched for credentials too.
        let job = s.sh("echo wanted >result; rm Makefile").options("--allow-host a.test").offline();
        let run = job.run().succeeds().changes(&["added result", "deleted Makefile"]);
        let run = run.reports(json!({"verdict": "inconclusive", "input_sha256": null}));
        assert!(shown_everywhere(s, &run).contains("+wanted"));
        let next = s.sh("cat result").after(&run).run().prints("wanted\n");
        assert!(
            [&run, &next].iter().any(|run| run.stderr.contains("stayed out of the run")),
            "{run}\n{next}"
        );
        kept_but_for(s, &run, "--apply");
        assert_eq!(s.read("result"), "wanted\n");
        store_can_be_emptied(s);
    });
}

#[test]
fn a_deletion_inside_a_locked_folder_of_the_original_is_not_passed_over_in_silence() {
    in_both_modes(|s| {
        s.write("locked/file", "1");
        s.chmod("locked", 0);
        let run = s.sh("chmod 700 locked; rm -f locked/file; chmod 0 locked").run().succeeds();
        assert!(run.notice("incomplete")["message"].as_str().unwrap().contains("`locked`"), "{run}");
    });
}

#[test]
fn a_locked_folder_of_a_run_that_was_cut_off_counts_towards_retention() {
    let s = Scratch::new();
    let mut running = s.sh("mkdir a; head -c 20M /dev/zero >a/big; chmod 0 a; echo done; sleep 50").start();
    running.await_output("done");
    running.signal(Signal::KILL);
    running.finish();
    let is_counted =
        || belljar(&s, ["runs", "--json"]).run().json()[0]["disk_bytes"].as_u64() >= Some(20 << 20);
    assert!(eventually(is_counted));
    store_can_be_emptied(&s);
}
