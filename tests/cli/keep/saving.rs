//! `--to`.

use super::*;

#[test]
fn added_and_modified_files_are_saved_and_nothing_is_deleted() {
    in_both_modes(|s| {
        for path in ["src/edited", "src/same", "deleted"] {
            s.write(path, "old");
        }
        let first = tree(&s.project);
        let id = ran(s, "echo new | tee src/edited added ~/note /tmp/note; rm deleted; mkdir empty");
        s.write(s.outside("work/out/deleted"), "old");
        keep(s, &id, "--to out").run().succeeds();
        assert_eq!(names(&s.outside("work/out")), ["added", "deleted", "empty", "src", "src/edited"]);
        assert_eq!(s.read(s.outside("work/out/src/edited")), "new\n");
        assert_eq!(tree(&s.project), first);
        keep(s, &id, "--undo").run().exits(1);
    });
}

#[test]
fn home_and_tmp_files_go_in_subfolders_and_decoys_go_nowhere() {
    let s = Scratch::new();
    let id = ran(&s, "echo new | tee ~/note /tmp/note ~/.aws/credentials");
    let keeping = keep(&s, &id, "~ /tmp/note ~/.aws/credentials --to new/out --json --yes --partial")
        .run()
        .succeeds()
        .json();
    assert_eq!(left_out(&keeping), [("~/.aws/credentials", false)]);
    let saved = ["sandbox-home", "sandbox-home/note", "sandbox-tmp", "sandbox-tmp/note"];
    assert_eq!(names(&s.outside("work/new/out")), saved);
    assert_eq!(
        left_out(&keep(&s, &id, "~/note --apply --json --yes --partial").run().json()),
        [("~/note", false)]
    );
    assert!(names(&s.project).is_empty() && names(&s.home).is_empty());
}

#[test]
fn a_differing_file_is_never_overwritten() {
    let s = Scratch::new();
    let id = ran(&s, "echo new | tee a b");
    let theirs = s.write(s.outside("work/out/b"), "own\n");
    keep(&s, &id, "--to out").run().exits(1).says("`b`");
    assert_eq!((names(&s.outside("work/out")), s.read(&theirs)), (vec!["b".to_owned()], "own\n".to_owned()));
    s.write(theirs, "new\n");
    keep(&s, &id, "--to out").run().succeeds();
    assert_eq!(names(&s.outside("work/out")), ["a", "b"]);
}

#[test]
fn a_file_or_belljars_own_data_is_no_place_to_save() {
    let s = Scratch::new();
    let id = ran(&s, "touch a");
    s.write(s.outside("work/file"), "");
    keep(&s, &id, "--to file").run().exits(1).says("not a folder");
    keep(&s, &id, "--to").arg(s.data.join("belljar/keeping")).run().exits(1).says("own files");
}
