//! The event stream, the report and the stored run.

use std::{fs, os::unix::fs::MetadataExt};

use rusqlite::{Connection, OpenFlags};

use crate::harness::*;

const BUSY: &str = "for n in 1 2 3 4 5 6 7 8; do (echo $n >$n; cat $n; rm $n) & done; wait; echo done >&2";

#[test]
fn events_are_numbered_without_gaps_and_time_never_goes_back() {
    let run = Scratch::new().sh(BUSY).run().succeeds();
    let mut time = 0;
    for (index, event) in run.events.iter().enumerate() {
        assert_eq!(event["seq"], index + 1);
        assert!(event["pid"].is_u64() && event["kind"].is_string(), "{event}");
        assert!(event["time_ms"].as_u64().unwrap() >= time, "{event}");
        time = event["time_ms"].as_u64().unwrap();
    }
    let (events, routine) = (run.events.len(), run.events.len() - run.events(json!({"routine": null})).len());
    run.reports(json!({"dropped_events": 0, "counts": {"events": events, "routine": routine}}));
}

#[test]
fn a_process_is_introduced_before_it_acts_and_does_nothing_after_its_exit() {
    let run = Scratch::new().sh(BUSY).run().succeeds();
    for exit in run.events(json!({"kind": "exit"})) {
        let life = run.events(json!({"pid": exit["pid"]}));
        assert!(life[0]["kind"] == "exec" || life[0]["kind"] == "fork", "{}", life[0]);
        assert_eq!(life[life.len() - 1], exit);
    }
    assert_eq!(run.events(json!({"kind": "exit"})).len(), 17);
}

#[test]
fn one_programs_steps_are_recorded_in_the_order_it_took_them() {
    let s = Scratch::new();
    let run = s.sh("echo x >first; /bin/true; unshare -U true; echo x >last").run().succeeds();
    let order = [
        json!({"kind": "file", "path": "/project/first"}),
        json!({"kind": "exec", "path": "/bin/true"}),
        json!({"kind": "syscall", "name": "unshare"}),
        json!({"kind": "file", "path": "/project/last"}),
    ];
    assert!(order.map(|step| run.event(step)["seq"].as_u64()).is_sorted());
}

#[test]
fn output_is_recorded_by_stream_and_byte_for_byte() {
    let run = Scratch::new().sh(r"echo text; printf '\377' >&2").run().succeeds();
    run.event(json!({"kind": "output", "stream": "stdout", "text": "text\n"}));
    run.event(json!({"kind": "output", "stream": "stderr", "base64": "/w=="}));
    run.reports(json!({"usage": {"output_bytes": 6}}));
}

#[test]
fn samples_follow_memory_processes_disk_and_cpu() {
    let code = "
import sys, threading, time
held = b'x' * (100 << 20)
open('big', 'wb').write(held[:8 << 20])
for _ in range(4): threading.Thread(target=time.sleep, args=[120], daemon=True).start()
while time.process_time() < 0.3: pass
print('ready')
sys.stdin.readline()";
    let s = Scratch::new();
    let mut running = s.python(code).start();
    running.await_output("ready");
    let within = |value: &Value, range: std::ops::Range<u64>| range.contains(&value.as_u64().unwrap());
    running.await_that("a sample of all four", || {
        running.events().iter().filter(|event| event["kind"] == "sample").any(|sample| {
            within(&sample["memory_bytes"], 100 << 20..200 << 20)
                && within(&sample["disk_bytes"], 8 << 20..12 << 20)
                && within(&sample["processes"], 5..8)
                && within(&sample["cpu_ms"], 250..u64::MAX)
        })
    });
    running.send("\n");
    let usage = &running.finish().succeeds().report["usage"];
    assert!(within(&usage["peak_memory_bytes"], 100 << 20..200 << 20), "{usage}");
    assert!(within(&usage["cpu_ms"], 250..u64::MAX) && within(&usage["wall_ms"], 250..u64::MAX), "{usage}");
}

#[test]
fn the_report_has_the_documented_fields() {
    let s = Scratch::new();
    let run = s.sh("exit 0").run().succeeds().reports(json!({
        "format": 1, "outcome": {"kind": "exited", "code": 0}, "changes": [], "findings": [],
        "verdict": "quiet", "dropped_events": 0, "notices": [],
        "path": s.project, "command": ["sh", "-c", "exit 0"], "profile": {"name": "inspect"},
    }));
    for field in ["wall_ms", "cpu_ms", "peak_memory_bytes"] {
        assert!(run.report["usage"][field].is_u64(), "{field}");
    }
}

#[test]
fn each_run_is_stored_in_a_sound_database_of_its_own() {
    let s = Scratch::new();
    let runs = [s.sh(BUSY).start(), s.sh("true").start()].map(|mut running| running.finish().succeeds());
    assert_ne!(runs[0].report["id"], runs[1].report["id"]);
    for run in runs {
        let path = s.data.join(format!("belljar/runs/{}/run.db", run.report["id"].as_str().unwrap()));
        let store = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).unwrap();
        let soundness: String = store.query_row("PRAGMA integrity_check", [], |row| row.get(0)).unwrap();
        let events: i64 = store.query_row("SELECT count(*) FROM events", [], |row| row.get(0)).unwrap();
        assert_eq!((soundness.as_str(), events), ("ok", run.events.len().try_into().unwrap()));
    }
}

#[test]
fn other_users_cannot_read_a_stored_run() {
    let s = Scratch::new();
    let run = s.sh("true").run().succeeds();
    let folder = s.data.join("belljar/runs").join(run.report["id"].as_str().unwrap());
    let mut way_in = folder.ancestors().take_while(|path| *path != s.data);
    assert!(way_in.any(|path| fs::metadata(path).unwrap().mode() & 0o077 == 0));
}

#[test]
fn a_flood_of_attempts_is_kept_whole_or_its_loss_is_counted() {
    let s = Scratch::new();
    let code =
        "import os\nfor n in range(10000): os.close(os.open(f'/tmp/{n % 10}', os.O_CREAT | os.O_WRONLY))";
    let run = s.python(code).run().succeeds();
    let files = run.events(json!({"kind": "file"}));
    let kept = files.iter().filter(|event| event["path"].as_str().unwrap().starts_with("/tmp/")).count();
    assert!(kept as u64 + run.report["dropped_events"].as_u64().unwrap() >= 10_000, "{kept} were kept");
}
