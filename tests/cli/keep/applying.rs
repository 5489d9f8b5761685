//! What is applied, what is refused, and what an undo gives back.

use super::*;

#[test]
fn renamed_and_remade_folders_and_pipes_end_as_they_would_unconfined() {
    in_both_modes(|s| {
        for path in ["moved/deep/a", "moved/b", "remade/old", "a/f", "b/other"] {
            s.write(path, path);
        }
        s.fifo("pipe");
        s.fifo("remade/pipe");
        let code = "import os; os.umask(0o22); os.rename('moved', 'there'); os.rename('a/f', 'b/f'); \
                    os.system('rm -r remade; mkdir remade; touch remade/new')";
        applies_as_unconfined(s, &s.python(code));
        assert_eq!(s.read("there/deep/a"), "moved/deep/a");
    });
}

#[test]
fn locked_and_empty_folders_and_odd_names_are_applied_and_undone() {
    in_both_modes(|s| {
        s.write("shut/a", "old");
        s.write("gone/inner/a", "old");
        s.write("file", "old");
        for folder in ["shut", "gone/inner", ""] {
            s.chmod(folder, 0o555);
        }
        let script = r#"set -e; umask 22; chmod u+w . gone/inner; echo new >shut/a; rm -r gone file
            mkdir -p empty file/dark/darker; echo x >"file/dark/darker/$(printf 'caf\351')"
            chmod 0 file/dark/darker/* file/dark/darker file/dark shut; chmod 555 ."#;
        applies_as_unconfined(s, &s.sh(script));
    });
}

#[test]
fn whatever_changed_since_the_run_stops_all_of_it() {
    let s = Scratch::new();
    for path in ["edited", "deleted", "folder/a", "sub/a"] {
        s.write(path, "old");
    }
    s.symlink("link", "edited");
    let id = ran(&s, "echo new | tee edited added sub/a fine; rm -r deleted folder; ln -sfn fine link");
    let first = tree(&s.project);
    for (path, meddle, mend) in [
        ("edited", "printf odd >edited", "printf old >edited"),
        ("edited", "chmod +x edited", "chmod -x edited"),
        ("edited", "mv edited ../aside", "mv ../aside edited"),
        ("deleted", "printf odd >deleted", "printf old >deleted"),
        ("added", "echo mine >added", "rm added"),
        ("folder", "touch folder/mine", "rm folder/mine"),
        ("link", "ln -sfn sub link", "ln -sfn edited link"),
        ("sub/a", "mv sub ../aside", "mv ../aside sub"),
    ] {
        s.sh(meddle).unconfined().run().succeeds();
        let meddled = tree(&s.project);
        let refused = keep(&s, &id, "--apply --json").run().exits(1).says(&format!("`{path}`")).json();
        assert_eq!(refused["conflicts"].as_array().unwrap().len(), 1, "{refused}");
        assert_eq!(tree(&s.project), meddled);
        s.sh(mend).unconfined().run().succeeds();
    }
    assert_eq!(tree(&s.project), first);
    keep(&s, &id, "--apply").run().succeeds();
    assert_eq!(names(&s.project), ["added", "edited", "fine", "link", "sub", "sub/a"]);
}

#[test]
fn a_file_edited_during_a_run_on_a_copy_has_no_known_past() {
    let s = Scratch::in_mode("copy");
    s.write("a", "old");
    let mut running = s.sh("echo ready; read line; echo new >a").start();
    running.await_output("ready");
    s.write("a", "own");
    running.send("\n");
    keep(&s, &id_of(running.finish()), "--apply").run().exits(1).says("not known");
    assert_eq!(s.read("a"), "own");
}

#[test]
fn what_is_already_as_the_run_left_it_is_fine_and_is_not_undone() {
    let s = Scratch::new();
    let id = ran(&s, "echo 1 >a; echo 2 >b");
    s.chmod(s.write("a", "1\n"), 0o644);
    keep(&s, &id, "--apply").run().succeeds();
    keep(&s, &id, "--apply").run().succeeds();
    assert_eq!(names(&s.project), ["a", "b"]);
    keep(&s, &id, "--undo").run().succeeds();
    assert_eq!(names(&s.project), ["a"]);
    keep(&s, &id, "--undo").run().exits(1).says("no apply");
}

#[test]
fn choosing_a_new_name_brings_the_deletion_and_undos_go_back_one_by_one() {
    let s = Scratch::new();
    s.write("old/a", "a");
    let id = ran(&s, "mv old new; mkdir more; touch more/b more/c");
    keep(&s, &id, "new/ --apply").run().succeeds();
    assert_eq!(names(&s.project), ["new", "new/a"]);
    keep(&s, &id, "./more/b --apply").run().succeeds();
    assert_eq!(names(&s.project), ["more", "more/b", "new", "new/a"]);
    let undone = keep(&s, &id, "--undo --json").run().succeeds().json();
    assert_eq!(undone["kept"], json!([{"path": "more/b", "change": "deleted", "type": "file"}]));
    assert_eq!(names(&s.project), ["new", "new/a"]);
    keep(&s, &id, "--undo").run().succeeds();
    assert_eq!(names(&s.project), ["old", "old/a"]);
}

#[test]
fn an_undo_refuses_later_work_and_otherwise_restores_even_times_and_set_id_bits() {
    let s = Scratch::new();
    let file = s.chmod(s.write("a", "old"), 0o4755);
    let (first, time) = (tree(&s.project), file.metadata().unwrap().modified().unwrap());
    let id = ran(&s, "rm a; echo new >a; mkdir made; touch made/b");
    keep(&s, &id, "--apply").run().succeeds();
    for (meddle, mend) in [("echo own >a", "echo new >a"), ("touch made/own", "rm made/own")] {
        s.sh(meddle).unconfined().run().succeeds();
        let meddled = tree(&s.project);
        keep(&s, &id, "--undo").run().exits(1).says("since the apply");
        assert_eq!(tree(&s.project), meddled);
        s.sh(mend).unconfined().run().succeeds();
    }
    keep(&s, &id, "--undo").run().succeeds();
    assert_eq!((tree(&s.project), file.metadata().unwrap().modified().unwrap()), (first, time));
}

#[test]
fn an_undo_works_when_the_store_is_on_another_mount() {
    let s = Scratch::new();
    let file = s.chmod(s.write("a", "old"), 0o440);
    let (first, time) = (tree(&s.project), file.metadata().unwrap().modified().unwrap());
    let id = ran(&s, "rm -f a");
    let apart =
        |words| keep(&s, &id, words).on_machine([Path::new("--bind"), &s.data, &s.data]).run().succeeds();
    apart("--apply");
    assert!(!file.exists());
    apart("--undo");
    assert_eq!((tree(&s.project), file.metadata().unwrap().modified().unwrap()), (first, time));
}

#[test]
fn a_lone_file_is_applied_alone_unless_others_are_named() {
    let s = Scratch::new();
    s.write("tool.sh", "");
    let id = id_of(s.sh("echo new >tool.sh; touch extra").path("tool.sh").run().succeeds());
    assert_eq!(left_out(&keep(&s, &id, "--apply --json --partial").run().json()), [("extra", true)]);
    assert_eq!((names(&s.project), s.read("tool.sh")), (vec!["tool.sh".to_owned()], "new\n".to_owned()));
    keep(&s, &id, "extra --apply").run().succeeds();
    assert_eq!(names(&s.project), ["extra", "tool.sh"]);
}

#[test]
fn an_archive_has_no_original() {
    let s = Scratch::new();
    s.sh("touch a; tar cf all.tar a").unconfined().run().succeeds();
    let id = id_of(s.sh("touch made").path("all.tar").run().succeeds());
    keep(&s, &id, "--apply").run().exits(1).says("archive");
    keep(&s, &id, "--to out").run().succeeds();
    assert_eq!(names(&s.outside("work/out")), ["made"]);
}

#[test]
fn of_two_applies_at_once_one_wins_whole() {
    let s = Scratch::new();
    let ids = ["a", "b"].map(|word| ran(&s, &format!("for n in $(seq 300); do echo {word} >$n; done")));
    let started = ids.map(|id| keep(&s, &id, "--apply").start());
    let codes = started.map(|mut running| running.finish().status.code());
    assert!(codes.contains(&Some(0)) && codes.contains(&Some(1)), "{codes:?}");
    let winner = if codes[0] == Some(0) { "100644 a\n" } else { "100644 b\n" };
    assert_eq!(tree(&s.project).into_values().skip(1).collect::<Vec<_>>(), [winner; 300]);
}
