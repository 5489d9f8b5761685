//! Nothing stays of what was deleted or killed, and sizes are true.

use std::{fs, os::unix::process::ExitStatusExt};

use super::{id, listed};
use crate::harness::*;

const SECRET: &str = "canary-in-dot-env";

/// An archive with a secret, and 2 MiB besides.
fn archive(s: &Scratch) -> std::path::PathBuf {
    s.write(".env", format!("KEY={SECRET}\n"));
    s.sh("head -c 2M /dev/urandom >data; tar cf ../a.tar .env data").unconfined().run().succeeds();
    s.outside("work/a.tar")
}

fn files_with_the_secret(s: &Scratch) -> String {
    s.sh("grep -rl $0 $1; true").arg(SECRET).arg(&s.data).unconfined().run().out()
}

/// The store's size in MiB as `belljar runs` gives it, which must be what `du` finds.
#[track_caller]
fn mebibytes(s: &Scratch) -> f64 {
    let table = s.belljar(["runs"]).run().succeeds().out();
    let said: Vec<&str> = table.split("The store takes ").nth(1).unwrap().split(' ').collect();
    let said = if said[1].starts_with("MiB") { said[0].parse().unwrap() } else { 0.0 };
    let used = s.sh("du -sk $0 | cut -f1").arg(&s.data).unconfined().run().out();
    let used = used.trim().parse::<f64>().unwrap() / 1024.0;
    assert!((said - used).abs() < 1.0, "{said} MiB said, and {used} used");
    said
}

#[test]
fn an_unpacked_archive_is_counted_and_goes_with_its_last_run() {
    let s = Scratch::new();
    let job = s.sh("true").options("--profile classroom").path(archive(&s));
    let runs = [job.run(), job.run()];
    let before = mebibytes(&s);
    s.belljar(["rm", id(&runs[0])]).run().succeeds();
    assert!(files_with_the_secret(&s).contains("archives/"));
    s.belljar(["rm", id(&runs[1])]).run().succeeds();
    assert_eq!(files_with_the_secret(&s), "");
    assert!(mebibytes(&s) < before - 1.5);
}

#[test]
fn a_pasted_snippet_goes_with_its_last_run_and_a_script_of_the_users_never() {
    let s = Scratch::new();
    let snippet = s.write(s.data.join("belljar/snippets/.tmpabc/snippet.sh"), "true");
    let own = s.write("a.sh", "true");
    let runs = [&snippet, &snippet, &own].map(|path| s.detect(path).run().succeeds());
    s.belljar(["rm", id(&runs[0])]).run().succeeds();
    assert!(snippet.exists());
    s.belljar(["rm", id(&runs[1]), id(&runs[2])]).run().succeeds();
    assert!(!snippet.exists() && own.exists());
}

#[test]
fn an_archive_that_no_run_comes_of_leaves_nothing() {
    let s = Scratch::new();
    s.belljar(["scan"]).arg(archive(&s)).run().succeeds();
    assert_eq!(files_with_the_secret(&s), "");
    s.command(["no-such-program"]).path(s.outside("work/a.tar")).run().exits(125);
    assert_eq!(files_with_the_secret(&s), "");
}

#[test]
fn what_a_killed_belljar_left_in_the_store_goes_with_the_next_rm_and_a_live_runs_archive_stays() {
    let s = Scratch::new();
    let earlier = s.sh("true").run();
    let mut live = s.sh("echo ready; read go; wc -c <data").path(archive(&s)).start();
    live.await_output("ready");
    let left = [
        "archives/.tmpkilled/tmp/a",
        "bases/.tmpkilled/files/a",
        "runs/.0123456789/a",
        "runs/abcdef0123/home/a",
    ];
    let left = left.map(|path| s.write(s.data.join("belljar").join(path), ""));
    s.belljar(["rm", id(&earlier)]).run().succeeds();
    assert!(left.iter().all(|path| !path.exists()));
    live.send("\n");
    live.finish().prints("ready\n2097152\n");
    assert_eq!(listed(&s, &[]).len(), 1);
}

#[test]
fn the_files_that_an_apply_replaced_are_counted() {
    let s = Scratch::in_mode("copy");
    s.sh("head -c 5M /dev/urandom >data").unconfined().run().succeeds();
    let run = s.sh("rm data").options("--profile classroom").run();
    s.belljar(["keep", id(&run), "--apply"]).run().succeeds();
    assert!(mebibytes(&s) >= 5.0);
}

#[test]
fn an_export_that_is_killed_leaves_no_file_and_spoils_none() {
    let s = Scratch::new();
    let (run, out) = (s.sh("seq 20000").run(), s.mkdir(s.outside("work/out")));
    s.write(out.join("old"), "as it was");
    for name in ["out/new", "out/old"] {
        let export = s.belljar(["export", id(&run), "--format", "jsonl", "-o", name]);
        // The kernel kills it at the write that passes this size.
        let killed = export.through(["prlimit", "--fsize=50000", "--core=0", "--"]).run();
        assert_eq!(killed.status.signal(), Some(Signal::XFSZ.as_raw()), "{killed}");
    }
    assert_eq!((fs::read_dir(&out).unwrap().count(), &*s.read(out.join("old"))), (1, "as it was"));
}
