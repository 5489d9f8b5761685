//! What the run sees of the project, and which kind of workspace it gets.

use std::{fs, path::PathBuf};

use crate::harness::*;

#[test]
fn the_program_starts_in_the_project_as_an_ordinary_user_with_a_fresh_home() {
    in_both_modes(|s| {
        s.write(s.home.join("mine"), "");
        let run = s.sh("pwd; id -u; id -un >/dev/null && echo $HOME; test ! -e ~/mine").run();
        let home = run.report["home"].as_str().unwrap().to_owned();
        assert_ne!(PathBuf::from(&home), s.home);
        run.prints(&format!("/project\n1000\n{home}\n"));
    });
}

#[test]
fn the_project_looks_as_it_does_outside() {
    in_both_modes(|s| {
        s.executable("bin/tool", "#!/bin/sh\n");
        s.chmod(s.write(".hidden", "hidden"), 0o400);
        s.write("locked/f", "f");
        s.chmod("locked", 0o555);
        s.mkdir("empty");
        s.symlink("link", "bin/tool");
        s.symlink("dangling", "nowhere");
        let list = "find . -mindepth 1 -printf '%p %y %m %l\\n' -type f -printf '%p %s %T@\\n' | sort";
        s.sh(list).same_as_unconfined().changes(&[]);
    });
}

#[test]
fn one_run_leaves_nothing_for_the_next() {
    in_both_modes(|s| {
        s.sh("touch left ~/left /tmp/left /dev/shm/left").run().succeeds();
        s.sh("ls -d left ~/left /tmp/left /dev/shm/left 2>/dev/null; true").run().prints("");
    });
}

#[test]
fn a_lone_script_comes_without_its_folder_on_the_copy() {
    let s = Scratch::new();
    s.write("neighbour", "");
    let run = s.detect(s.write("list.sh", "ls -A /project")).run().prints("list.sh\n");
    assert_eq!(run.mode(), "copy");
}

#[test]
fn include_folder_brings_a_scripts_neighbours() {
    in_both_modes(|s| {
        s.write("neighbour", "");
        let script = s.write("list.sh", "ls -A /project");
        s.detect(script).options("--include-folder").run().prints("list.sh\nneighbour\n");
    });
}

#[test]
fn the_path_may_be_relative_or_a_link() {
    let s = Scratch::new();
    s.write("f", "contents\n");
    s.symlink(s.outside("work/link"), "project");
    for path in ["project", "./project/", "project/../project/.", "link"] {
        s.belljar(["run", path, "--", "cat", "f"]).run().prints("contents\n");
    }
}

fn with_submount<'a>(s: &'a Scratch, script: &str) -> Job<'a> {
    s.write(s.outside("volume/f"), "mounted\n");
    s.sh(script).on_machine(["--bind".into(), s.outside("volume"), s.mkdir("deep/mount point")])
}

#[test]
fn a_project_with_a_submount_runs_on_the_copy() {
    let s = Scratch::new();
    let run = with_submount(&s, "cd deep/mount*; cat f; echo more >>f").run();
    assert_eq!(run.prints("mounted\n").changes(&["modified deep/mount point/f"]).mode(), "copy");
    assert_eq!(s.read(s.outside("volume/f")), "mounted\n");
}

#[test]
fn asking_for_the_overlay_fails_rather_than_fall_back() {
    let s = Scratch::new();
    let run = with_submount(&s, "echo ran").options("--workspace overlay").run();
    assert_eq!(run.exits(125).says("overlay").says("copy|auto").out(), "");
}

#[test]
fn a_project_with_another_owners_folder_runs_on_the_copy() {
    let s = Scratch::new();
    // Only root can put another owner's folder in the project. Anyone else borrows one from the system.
    let (project, file) = if is_root() {
        fs::create_dir_all(s.mkdir("deep").join("theirs")).unwrap();
        fs::write(s.project.join("deep/theirs/f"), "theirs").unwrap();
        (s.project.clone(), "deep/theirs/f")
    } else {
        (PathBuf::from("/usr/share/common-licenses"), "BSD")
    };
    let run = s.sh("echo more >>$0").arg(file).path(project).run().succeeds();
    assert_eq!(run.changes(&[&format!("modified {file}")]).mode(), "copy");
}

#[test]
fn another_owners_file_far_down_a_large_project_is_named_or_leads_to_the_copy() {
    let s = Scratch::new();
    // Only root can make one. Anyone else has the test above.
    let project = if is_root() {
        let first = s.write("0", "");
        (1..6000).for_each(|n| fs::hard_link(&first, s.project.join(n.to_string())).unwrap());
        fs::write(s.mkdir("deep").join("theirs"), "").unwrap();
        s.project.clone()
    } else {
        PathBuf::from("/usr/share/common-licenses")
    };
    let run = s.sh("true").path(project).run().succeeds();
    if is_root() && expects_overlay() {
        assert!(run.notice("incomplete")["message"].as_str().unwrap().contains("deep/theirs"), "{run}");
    } else {
        assert_eq!(run.mode(), "copy");
    }
}

#[test]
fn an_unreadable_file_left_out_of_the_copy_is_named_and_not_called_deleted() {
    let s = Scratch::in_mode("copy");
    s.chmod(s.write("unreadable.txt", "x"), 0);
    let run = s.command(["true"]).run().succeeds().changes(&[]).says("unreadable.txt");
    run.notice("incomplete");
}
