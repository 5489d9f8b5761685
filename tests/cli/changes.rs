//! The final list of changes, and the live ones.

use crate::harness::*;

#[test]
fn added_modified_deleted_and_renamed_files_are_listed() {
    in_both_modes(|s| {
        for name in ["edited", "gone", "old", "untouched"] {
            s.write(name, name);
        }
        let run = s.sh("echo new >new; echo more >>edited; rm gone; mv old moved").same_as_unconfined();
        run.changes(&["added new", "modified edited", "deleted gone", "renamed old -> moved"]);
    });
}

#[test]
fn paths_in_the_home_and_elsewhere_are_written_as_documented() {
    in_both_modes(|s| {
        let run = s.sh("mkdir ~/.config; echo 1 >~/.config/a; echo 2 >/tmp/b").run().succeeds();
        run.changes(&["added ~/.config/a", "added /tmp/b"]);
    });
}

#[test]
fn a_folder_is_listed_only_when_nothing_inside_it_is() {
    in_both_modes(|s| {
        s.mkdir("was-empty");
        s.write("was-full/f", "f");
        let run =
            s.sh("rm -r was-*; mkdir -p a/b/empty a/full; touch a/full/x a/full/y").same_as_unconfined();
        run.changes(&[
            "deleted was-empty",
            "deleted was-full/f",
            "added a/b/empty",
            "added a/full/x",
            "added a/full/y",
        ]);
    });
}

#[test]
fn a_file_that_ends_as_it_began_is_not_listed() {
    in_both_modes(|s| {
        for name in ["opened", "rewritten", "touched", "moved"] {
            s.write(name, "same\n");
        }
        let script = ": >>opened; echo same >rewritten; touch touched temporary; rm temporary
                      mv moved away; mv away moved";
        s.sh(script).same_as_unconfined().changes(&[]);
    });
}

#[test]
fn an_edit_that_keeps_the_size_and_time_is_listed() {
    in_both_modes(|s| {
        s.write("f", "before");
        let code = "
import os
old = os.stat('f')
with open('f', 'r+') as file: file.write('after!')
os.utime('f', ns=(old.st_atime_ns, old.st_mtime_ns))";
        s.python(code).same_as_unconfined().changes(&["modified f"]);
    });
}

#[test]
fn a_write_through_shared_memory_is_listed() {
    in_both_modes(|s| {
        s.write("f", "before");
        let code = "import mmap, os; mmap.mmap(os.open('f', os.O_RDWR), 0)[:] = b'after!'";
        s.python(code).same_as_unconfined().changes(&["modified f"]);
    });
}

#[test]
fn a_new_mode_link_target_or_type_is_listed() {
    in_both_modes(|s| {
        s.write("script", "1");
        s.symlink("link", "one");
        s.write("was-file", "2");
        s.write("was-folder/f", "3");
        let script = "chmod +x script; ln -sfn two link; rm -r was-*; mkdir was-file; echo 4 >was-file/f";
        let run = s.sh(script).run().succeeds();
        run.changes(&[
            "modified script",
            "modified link",
            "deleted was-file",
            "added was-file/f",
            "deleted was-folder/f",
        ]);
    });
}

#[test]
fn files_that_the_program_locked_away_are_still_listed() {
    in_both_modes(|s| {
        s.write("edited", "before");
        let script = "mkdir d; echo x >d/hidden; printf after! >edited; chmod 0 d/hidden d edited";
        s.sh(script).run().succeeds().changes(&["added d/hidden", "modified edited"]);
    });
}

#[test]
fn a_link_made_by_the_run_is_listed_and_not_followed() {
    in_both_modes(|s| {
        s.write(s.home.join("private/canary"), "secret");
        let run = s.sh("ln -s $0 link; ln -s . loop").arg(s.home.join("private")).run().succeeds();
        run.changes(&["added link", "added loop"]);
    });
}

#[test]
fn names_that_are_not_utf8_are_spelled_out() {
    in_both_modes(|s| {
        s.python(r"open(b'caf\xe9', 'w')").run().succeeds().changes(&[r"added caf\xe9"]);
    });
}

#[test]
fn every_one_of_many_new_files_is_listed() {
    in_both_modes(|s| {
        let code = "
import os
for n in range(1000):
    os.makedirs(f'd{n % 20}', exist_ok=True)
    open(f'd{n % 20}/{n}', 'w').write(str(n))";
        s.python(code).same_as_unconfined().reports(json!({"dropped_events": 0}));
    });
}

#[test]
fn changes_arrive_while_the_program_is_still_running() {
    in_both_modes(|s| {
        s.write("src/edited", "1");
        s.write("gone", "2");
        let script =
            "mkdir -p a/b; echo 3 >a/b/new; echo 4 >>src/edited; rm gone; echo 5 >~/h; echo 6 >/tmp/t
                      read line; rm a/b/new; read line";
        let mut running = s.sh(script).start();
        for (path, change) in [
            ("a/b/new", "added"),
            ("src/edited", "modified"),
            ("gone", "deleted"),
            ("~/h", "added"),
            ("/tmp/t", "added"),
        ] {
            running.await_event(json!({"kind": "change", "path": path, "change": change}));
        }
        running.send("\n");
        running.await_event(json!({"kind": "change", "path": "a/b/new", "change": null}));
        running.send("\n");
        running.finish().succeeds();
    });
}

/// Writes to two files in turn, with this many seconds between, and makes a new file at each line of input.
const BUSY: &str = r#"
import os, select, sys
deep = '/'.join(['d' * 200] * 15)
os.makedirs(deep)
files = [os.open(f'{deep}/{name}', os.O_WRONLY | os.O_CREAT) for name in 'ab']
while True:
    for file in files * int(sys.argv[2]): os.pwrite(file, b'x', 0)
    if select.select([0], [], [], float(sys.argv[1]))[0]:
        path = os.read(0, 99).decode().strip() or sys.exit()
        os.makedirs(os.path.dirname(path), exist_ok=True)
        open(path, 'w').close()
"#;

fn shows_new_files_while_busy(pause: &str, burst: &str, paths: &[&str]) {
    in_both_modes(|s| {
        let mut running = s.python(BUSY).arg(pause).arg(burst).bounded().start();
        for path in paths {
            running.send(&format!("{path}\n"));
            running.await_event(json!({"kind": "change", "path": path, "change": "added"}));
        }
        running.send("\n");
        running.finish().succeeds();
    });
}

#[test]
fn a_steady_trickle_of_writes_does_not_hold_up_other_changes() {
    shows_new_files_while_busy("0.001", "1", &["/tmp/a", "new/a", "new/b", "new/c", "/tmp/b"]);
}

#[test]
fn a_flood_of_writes_from_the_start_does_not_hold_up_other_changes() {
    shows_new_files_while_busy("0", "1000", &["/tmp/a", "new/a", "new/b", "new/c", "/tmp/b"]);
}

#[test]
fn a_file_deeper_than_the_longest_path_is_listed_or_the_gap_is_told() {
    in_both_modes(|s| {
        let code =
            "import os\nfor _ in range(30): os.mkdir('d' * 200); os.chdir('d' * 200)\nopen('deepest', 'w')";
        let run = s.python(code).run().succeeds();
        if !run.report["changes"].to_string().contains("/deepest") {
            run.notice("incomplete");
        }
    });
}

#[test]
fn changes_are_still_listed_when_the_program_locks_the_project_itself() {
    in_both_modes(|s| {
        s.write("untouched", "1");
        let run = s.sh("echo x >made; echo y >~/made; chmod 0 . ~").run().succeeds();
        run.changes(&["added made", "added ~/made"]);
    });
}
