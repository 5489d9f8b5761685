//! What is written is what the run left, and a finished run is on disk.

use super::*;

#[test]
fn a_stored_file_that_is_not_what_the_run_left_is_never_written() {
    in_both_modes(|s| {
        s.write("a", "original\n");
        let id = ran(s, "echo edited >a; touch b");
        let copy = stored(s, &id).join("project/a");
        for damaged in ["", "\0\0\0\0\0\0\0"] {
            s.write(&copy, damaged);
            for words in ["--apply", "--to out"] {
                keep(s, &id, words).run().exits(1).says("not what the run left");
            }
            assert!(s.belljar(["diff", &id]).run().out().contains("not what the run left"));
            assert_eq!((names(&s.project), s.read("a")), (vec!["a".to_owned()], "original\n".to_owned()));
        }
        s.write(&copy, "edited\n");
        keep(s, &id, "--apply").run().succeeds();
        assert_eq!(s.read("a"), "edited\n");
    });
}

#[test]
fn an_emptied_file_of_the_first_release_is_neither_kept_nor_gone_on_from() {
    let s = Scratch::new();
    s.write("a", "original\n");
    let id = ran(&s, "echo edited >a");
    make_old(&s, &id);
    s.write(stored(&s, &id).join("project/a"), "");
    keep(&s, &id, "--apply").run().exits(1).says("not what the run left");
    s.belljar(["run", "--from", &id, "--", "true"]).run().exits(125).says("`a` is not what it left");
    assert_eq!(s.read("a"), "original\n");
}

#[test]
fn an_undo_never_puts_back_an_emptied_copy() {
    let s = Scratch::new();
    s.write("a", "original\n");
    let id = ran(&s, "echo edited >a");
    keep(&s, &id, "--apply").run().succeeds();
    s.write(stored(&s, &id).join("keep/1/0"), "");
    keep(&s, &id, "--undo").run().exits(1).says("not what the apply replaced");
    assert_eq!(s.read("a"), "edited\n");
}

#[test]
fn a_run_is_flushed_after_its_last_write_and_before_it_is_reported_finished() {
    let s = Scratch::new();
    let log = s.outside("records/calls");
    let strace = ["strace", "-f", "-b", "execve", "-y", "-e", "trace=fsync,syncfs,write,pwrite64", "-o"];
    let id = id_of(s.sh("echo work >a").through(strace).through([&log]).run().succeeds());
    let log = s.read(log);
    let last = |call: &str, file: &str| {
        let lines = log.lines().enumerate();
        lines.filter(|(_, line)| line.contains(call) && line.contains(file)).map(|(number, _)| number).last()
    };
    let reported = last(" write(", ".json>").expect("the report");
    let whole_disk = last("syncfs(", &format!("runs/{id}>"));
    for file in ["project/a", "project", "run.db"] {
        let flushed = whole_disk.or(last("fsync(", &format!("runs/{id}/{file}>")));
        assert!(
            flushed > last("write", &format!("runs/{id}/")) && flushed < Some(reported),
            "{file}: {flushed:?}"
        );
    }
}
