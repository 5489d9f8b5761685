//! `input_sha256` is of the bytes that ran, whatever becomes of the input meanwhile.

use std::path::PathBuf;

use crate::harness::*;

/// A bubblewrap that runs one shell command when it is asked what it can do, and another as it starts a sandbox.
fn meddling_bubblewrap(s: &Scratch, when_asked: &str, at_launch: &str) -> PathBuf {
    let script = format!(
        "#!/bin/sh\nPATH=/usr/local/bin:/usr/bin:/bin\n\
         (cd {}; case $1 in --help|--version) {when_asked};; *) {at_launch};; esac) >/dev/null 2>&1\n\
         exec bwrap \"$@\"\n",
        s.outside("work").display()
    );
    s.executable(s.outside("bin/meddler"), script)
}

/// Exchanges the folders `project` and `other`, the first time. No time of any file in them changes.
fn swap_once(mark: &str) -> String {
    format!("mkdir {mark} && mv project aside && mv other project && mv aside other")
}

#[test]
fn an_archive_that_is_swapped_between_hashing_and_unpacking_is_refused() {
    let s = Scratch::new();
    let pack = "mkdir ../other; echo one >a; tar cf a.tar a; echo two >a; tar cf ../other/a.tar a";
    s.sh(pack).unconfined().run().succeeds();
    let meddler = meddling_bubblewrap(&s, &swap_once("there"), &swap_once("back"));
    let job = s.sh("cat a").path("a.tar");
    job.clone().env("BELLJAR_BWRAP", meddler).run().exits(125).says("changed while it was read");
    job.run().prints("one\n");
}

#[test]
fn a_script_or_a_copied_folder_that_is_swapped_as_the_run_starts_has_the_hash_of_what_ran() {
    for path in ["inner/a.sh", "inner"] {
        let s = Scratch::in_mode("copy");
        s.write("inner/a.sh", "echo one");
        s.write(s.outside("work/other/inner/a.sh"), "echo two");
        let job = s.command(["sh", "a.sh"]).path(path);
        let hash = job.run().report["input_sha256"].clone();
        let swapped = job.clone().env("BELLJAR_BWRAP", meddling_bubblewrap(&s, ":", &swap_once("there")));
        swapped.run().prints("one\n").reports(json!({"input_sha256": hash}));
        assert_ne!(job.run().prints("two\n").report["input_sha256"], hash);
    }
}

#[test]
fn an_original_that_is_edited_under_an_overlay_has_no_hash() {
    in_both_modes(|s| {
        s.write("a", "one\n");
        let hash = s.sh("true").run().report["input_sha256"].clone();
        let mut running = s.sh("echo ready; sleep 0.3; echo later; read go; cat a").start();
        running.await_output("later");
        s.write("a", "two\n");
        running.send("\n");
        let run = running.finish();
        let expected = if run.mode() == "overlay" { Value::Null } else { hash };
        assert_eq!(run.report["input_sha256"], expected, "{run}");
    });
}

/// On tmpfs, a second write through a mapping moves none of a file's times.
const EDIT_UNSEEN: &str = r#"
import json, mmap, subprocess, sys
def run(*start):
    subprocess.run([sys.argv[1], 'run', '-q', '--report', 'r.json', *start, '--', 'cat', 'a'], check=True)
    return json.load(open('r.json'))
with open('project/a', 'w+b', buffering=0) as file:
    file.write(b'...')
    mapped = mmap.mmap(file.fileno(), 3)
mapped[:] = b'one'
first = run('project')
mapped[:] = b'two'
second = run('project')
run('--from', second['id'])
print('', len({first['input_sha256'], second['input_sha256']} - {None}))
"#;

#[test]
fn a_copy_is_not_reused_on_the_word_of_another_disks_times() {
    let s = Scratch::new();
    let job = s.belljar([""; 0]).on_machine(["--tmpfs".as_ref(), s.project.as_os_str()]);
    job.through(["python3", "-u", "-c", EDIT_UNSEEN]).run().prints("onetwotwo 2\n");
}
