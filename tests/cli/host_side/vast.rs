//! Holes and hard links, with which a few blocks of disk make terabytes to read or copy.

use std::fs;

use super::*;

#[test]
fn sparse_giants_that_the_run_makes_are_neither_read_nor_filled_in() {
    in_both_modes(|s| {
        let script = "echo wanted >result; truncate -s 1T giant; echo end >>giant; truncate -s 600M $(seq -f many%g 200)";
        let run = bounded(s.sh(script).options("--disk 2048G")).run().succeeds();
        assert_eq!(run.listed("changes", json!({"change": "added"})).len(), 202);
        let shown = shown_everywhere(s, &run);
        assert!(shown.contains("+wanted") && shown.contains("after: 1 TiB"), "{shown:.2000}");
        assert!(stored_bytes(s, &run) < 50 << 20);

        let left_out = kept_but_for(s, &run, ". giant --apply");
        assert_eq!((left_out.len(), &left_out[0]), (200, &("giant".to_owned(), false)));
        assert_eq!(names_in(&s.project), ["many1", "result"]);

        let next =
            bounded(s.sh("tail -c 4 giant; mv giant moved; rm many*").after(&run)).run().prints("end\n");
        assert_eq!(next.listed("changes", json!({"change": "renamed", "path": "moved"})).len(), 1);
        assert!(stored_bytes(s, &next) < 50 << 20);
        store_can_be_emptied(s);
    });
}

#[test]
fn sparse_giants_in_the_project_are_compared_exactly() {
    in_both_modes(|s| {
        s.sh("truncate -s 1T touched edited moved deleted").unconfined().run().succeeds();
        belljar(s, ["scan", "project"]).run().succeeds();
        let script = "touch touched; mv moved there; truncate -s -1 deleted; rm deleted; \
                      printf x | dd of=edited bs=1 seek=500G conv=notrunc";
        let run = bounded(s.sh(script).options("--disk 2048G")).run().succeeds();
        let pair = run.listed("changes", json!({"change": "renamed", "path": "there"})).len();
        let listed = |path: &str| run.listed("changes", json!({"path": path})).len();
        assert_eq!([listed("touched"), listed("edited"), pair], [0, 1, 1], "{run}");
        shown_everywhere(s, &run);
        on(s, &run, "keep --apply --yes deleted").run().exits(1).says("is not known");
        assert_eq!(names_in(&s.project), ["deleted", "edited", "moved", "touched"]);
        store_can_be_emptied(s);
    });
}

/// 300 GiB by their sizes.
const LINKS: &str = "import os\n\
                     open('a', 'wb').write(b'\\0x' * (150 << 20))\n\
                     for n in range(1000): os.link('a', f'link{n}')";

#[test]
fn hard_links_count_once_and_cannot_push_other_runs_out_of_the_store_or_fill_a_disk() {
    let s = Scratch::new();
    let earlier = s.sh("true").run().succeeds();
    let run = bounded(s.python(LINKS)).run().succeeds();
    assert!(stored_bytes(&s, &run) < 400 << 20);
    on(&s, &earlier, "show").run().succeeds();
    shown_everywhere(&s, &run);
    // Only a preview, so that not even a broken guard writes them.
    let left_out = kept_but_for(&s, &run, "--to saved --dry-run");
    assert!(left_out.len() == 997 && left_out.iter().all(|(_, can_be_named)| *can_be_named));

    let next = bounded(s.sh("stat -c %h a; touch a; rm link1*").after(&run)).run().prints("1001\n");
    assert!(stored_bytes(&s, &next) < 400 << 20);
    store_can_be_emptied(&s);
}

#[test]
fn every_name_of_a_locked_file_has_its_mode_and_a_write_through_one_reaches_no_original() {
    in_both_modes(|s| {
        let canary = s.write(s.outside("canary"), "untouched");
        fs::hard_link(&canary, s.project.join("linked")).unwrap();
        let run = s.sh("echo more >>linked; echo x >a; ln a b; chmod 0 a").run().succeeds();
        let listed = on(s, &run, "diff --list --json a b").run().succeeds().json();
        assert_eq!([&listed[0]["after"]["mode"], &listed[1]["after"]["mode"]], [0, 0]);
        assert_eq!(kept_but_for(s, &run, "--apply"), []);
        assert_eq!([s.read("linked"), s.read(canary)], ["untouchedmore\n", "untouched"]);
    });
}
