//! Each limit ends the run and is reported by name. Every runaway here stops by itself, and is bounded from
//! outside as well.

use crate::harness::*;

#[track_caller]
fn hits(job: Job, limit: &str) -> Finished {
    let run = job.bounded().run().exits(124);
    run.reports(json!({"outcome": {"kind": "limit", "limit": limit}})).says(limit).says("limit")
}

#[test]
fn the_time_limit_ends_a_program_that_ignores_signals() {
    let s = Scratch::new();
    let limit_ms = 1500 * u64::from(slowness());
    let job = s.sh("trap '' TERM INT HUP; echo x >kept; sleep 50");
    let run = hits(job.options(&format!("--timeout {}", limit_ms as f64 / 1000.0)), "time")
        .changes(&["added kept"]);
    assert!(run.report["usage"]["wall_ms"].as_u64() >= Some(limit_ms), "{}", run.report["usage"]);
}

#[test]
fn the_cpu_limit_ends_a_busy_program() {
    let s = Scratch::new();
    hits(s.python("import time\nwhile time.process_time() < 20: pass").options("--cpu-time 1"), "cpu");
}

#[test]
fn the_cpu_limit_adds_up_processes_that_have_ended() {
    let s = Scratch::new();
    let script =
        "for n in $(seq 200); do python3 -Sc 'import time\nwhile time.process_time() < 0.05: pass'; done";
    hits(s.sh(script).options("--cpu-time 1"), "cpu");
}

#[test]
fn waiting_uses_no_cpu_time() {
    Scratch::new().sh("sleep 1.2").options("--cpu-time 1").run().succeeds();
}

#[test]
fn the_memory_limit_ends_a_greedy_program() {
    let s = Scratch::new();
    hits(
        s.python("import time; held = b'x' * (300 << 20); time.sleep(20)").options("--memory 128M"),
        "memory",
    );
}

#[test]
fn the_memory_limit_adds_up_the_whole_tree() {
    let s = Scratch::new();
    let code = "import os, time; os.fork(); os.fork(); held = b'x' * (60 << 20); time.sleep(20)";
    hits(s.python(code).options("--memory 128M"), "memory");
}

#[test]
fn the_memory_limit_counts_memory_held_in_files() {
    let s = Scratch::new();
    for open in ["os.memfd_create(str(n))", "os.open(f'/dev/shm/{n}', os.O_CREAT | os.O_WRONLY)"] {
        let code = format!(
            "
import contextlib, os, time
with contextlib.suppress(OSError):
    for n in range(60): os.write({open}, bytes(5 << 20))
time.sleep(10)"
        );
        hits(s.python(&code).options("--memory 128M"), "memory");
    }
}

#[test]
fn memory_shared_between_forks_counts_once() {
    let code = "
import os, time
held = b'x' * (80 << 20)
for _ in range(5):
    if os.fork() == 0: break
time.sleep(1.2)";
    Scratch::new().python(code).options("--memory 256M").bounded().run().succeeds();
}

#[test]
fn the_process_limit_ends_a_program_that_keeps_forking() {
    let s = Scratch::new();
    hits(s.sh("for n in $(seq 200); do sleep 20 & done; wait").options("--processes 20"), "processes");
}

#[test]
fn the_process_limit_counts_threads() {
    let s = Scratch::new();
    let code =
        "import threading, time\nfor _ in range(100): threading.Thread(target=time.sleep, args=[20]).start()";
    hits(s.python(code).options("--processes 20"), "processes");
}

#[test]
fn processes_that_have_ended_do_not_count() {
    Scratch::new().sh("for n in $(seq 100); do /bin/true; done").options("--processes 10").run().succeeds();
}

#[test]
fn the_disk_limit_ends_a_program_that_writes_one_big_file() {
    in_both_modes(|s| {
        hits(s.sh("head -c 100M /dev/zero >big").options("--disk 8M"), "disk");
    });
}

#[test]
fn the_disk_limit_adds_up_the_project_the_home_and_tmp() {
    in_both_modes(|s| {
        let script = "for folder in . ~ /tmp; do head -c 4M /dev/zero >$folder/f; done; sleep 20";
        hits(s.sh(script).options("--disk 10M"), "disk");
    });
}

#[test]
fn the_disk_limit_counts_deleted_files_that_are_still_open() {
    let s = Scratch::new();
    let code = "
import tempfile, time
held = [tempfile.TemporaryFile(buffering=0) for _ in range(10)]
for file in held: file.write(bytes(4 << 20))
time.sleep(10)";
    hits(s.python(code).options("--disk 10M"), "disk");
}

#[test]
fn the_projects_own_size_does_not_count_against_the_disk_limit() {
    in_both_modes(|s| {
        s.write("data/big", vec![1; 16 << 20]);
        let mut running = s.sh("echo x >small; read line").options("--disk 4M").start();
        running.await_event(json!({"kind": "sample"}));
        running.send("\n");
        running.finish().succeeds();
    });
}

#[test]
fn the_output_limit_ends_a_flood_on_either_stream() {
    let s = Scratch::new();
    let run = hits(s.sh("yes | head -c 20M").options("--max-output 64K"), "output");
    assert!((1..=64 << 10).contains(&run.stdout.len()), "{} bytes came through", run.stdout.len());
    hits(s.sh("yes | head -c 20M >&2").options("--max-output 1K"), "output");
}

#[test]
fn output_that_just_fits_arrives_whole() {
    let run = Scratch::new().sh("head -c 64K /dev/zero").options("--max-output 64K").run().succeeds();
    assert_eq!(run.stdout.len(), 64 << 10);
}

#[test]
fn the_time_limit_holds_while_nobody_reads_the_output() {
    let s = Scratch::new();
    let stalled = ["bash", "-c", "set -o pipefail; \"$@\" | { read line <&3; cat >/dev/null; }", "bash"];
    let job = s.sh("yes | head -c 4M & sleep 100").options(&format!("--timeout {}", 2 * slowness()));
    let mut running = job.through(["sh", "-c", "exec \"$@\" 3<&0 </dev/null", "sh"]).through(stalled).start();
    let tree = running.await_processes(1, "sleep");
    let sleep = tree.iter().find(|process| process.name == "sleep").unwrap();
    assert!(eventually(|| sleep.now().is_none()));
    running.send("\n");
    running.finish().exits(124);
}

#[test]
fn the_programs_own_status_124_is_not_a_limit() {
    let run = Scratch::new().sh("exit 124").run().exits(124);
    run.reports(json!({"outcome": {"kind": "exited", "code": 124}}));
}

#[test]
fn the_cpu_limit_adds_up_children_that_nobody_waits_for() {
    let code = "
import os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
for _ in range(50):
    done, held = os.pipe()
    if os.fork() == 0:
        while time.process_time() < 0.2: pass
        os._exit(0)
    os.close(held); os.read(done, 1)";
    hits(Scratch::new().python(code).options("--cpu-time 1"), "cpu");
}

#[test]
fn the_memory_limit_counts_detached_shared_memory() {
    let code = "
import ctypes, time
libc = ctypes.CDLL(None)
libc.shmat.restype = ctypes.c_void_p
for _ in range(30):
    segment = libc.shmat(libc.shmget(0, 10 << 20, 0o600), None, 0)
    ctypes.memset(segment, 1, 10 << 20); libc.shmdt(ctypes.c_void_p(segment))
time.sleep(10)";
    let s = Scratch::new();
    hits(s.python(code).options("--memory 128M").on_machine(["--unshare-ipc"]), "memory");
}

/// Puts 12 MiB in `d`.
const FILL: &str = "for n in 1 2 3; do head -c 4M /dev/zero >d/$n; done";

#[test]
fn the_disk_limit_counts_files_in_a_folder_that_cannot_be_listed() {
    in_both_modes(|s| {
        for script in [
            format!("mkdir -m 300 d; {FILL}; sleep 10"),
            format!("mkdir -m 300 d; {FILL}"),
            format!("cd /tmp; mkdir d; cd d; mkdir d; chmod 0 ..; {FILL}; chmod 0 d ."),
        ] {
            hits(s.sh(&script).options("--disk 10M"), "disk");
        }
    });
}

#[test]
fn space_that_another_program_frees_does_not_hide_a_locked_folder() {
    let s = Scratch::new();
    let other = s.write(s.outside("other"), vec![1; 60 << 20]);
    let job = s.sh(&format!("mkdir -m 300 d; read go; {FILL}; sleep 10"));
    let mut running = job.options("--disk 10M").bounded().start();
    running.await_event(json!({"kind": "sample"}));
    std::fs::remove_file(other).unwrap();
    running.send("\n");
    running.finish().reports(json!({"outcome": {"kind": "limit", "limit": "disk"}}));
}

#[test]
fn space_that_another_program_takes_is_not_laid_to_a_locked_folder() {
    let s = Scratch::new();
    let job = s.sh("mkdir -m 300 d; read go; head -c 1M /dev/zero >d/own; read go");
    let mut running = job.options("--disk 10M").bounded().start();
    running.await_event(json!({"kind": "sample"}));
    s.write(s.outside("other"), vec![1; 60 << 20]);
    running.send("\n");
    let has_grown = |event: &Value| event["disk_bytes"].as_u64() >= Some(1 << 20);
    running.await_that("a look at the disk", || running.events().iter().any(has_grown));
    running.send("\n");
    let used = running.finish().succeeds().report["usage"]["disk_bytes"].as_u64().unwrap();
    assert!((1 << 20..2 << 20).contains(&used), "{used}");
}

#[test]
fn a_locked_folder_that_cannot_be_looked_into_is_judged_by_the_free_space() {
    let s = Scratch::on_kernel("no-looking-in");
    for end in ["sleep 10", "true"] {
        let job = s.sh(&format!("mkdir -m 300 d; {FILL}; {end}")).options("--disk 10M");
        hits(job.on_machine(["--size", "100000000", "--tmpfs", s.data.to_str().unwrap()]), "disk");
    }
}

#[test]
fn the_process_limit_ends_a_tree_that_doubles() {
    let code = "import os, time\nfor _ in range(8): os.fork()\ntime.sleep(20)";
    hits(Scratch::new().python(code).options("--processes 30"), "processes");
}

#[test]
fn the_disk_limit_ends_a_flood_of_empty_files() {
    in_both_modes(|s| {
        hits(s.sh("seq 5000 | xargs touch; sleep 20").options("--disk 1M"), "disk");
    });
}

#[test]
fn the_memory_limit_ends_a_flood_of_empty_files_in_shared_memory() {
    let s = Scratch::new();
    let job = s.sh("cd /dev/shm; seq 20000 | xargs -n 500 touch; sleep 20").options("--memory 16M --quiet");
    job.bounded().run().exits(124).reports(json!({"outcome": {"kind": "limit", "limit": "memory"}}));
}

#[test]
fn the_memory_limit_counts_a_process_whose_first_thread_has_ended() {
    let code = "
import ctypes, threading, time
def hold():
    while open('/proc/self/stat').read().split()[2] != 'Z': time.sleep(0.01)
    held = b'x' * (300 << 20); time.sleep(20)
threading.Thread(target=hold).start()
ctypes.CDLL(None).pthread_exit(None)";
    hits(Scratch::new().python(code).options("--memory 128M"), "memory");
}

#[test]
fn files_hidden_in_a_socket_cannot_fill_the_disk_unnamed() {
    let code = "
import contextlib, shutil, socket, tempfile, time
ours, theirs = socket.socketpair()
with contextlib.suppress(OSError):
    for _ in range(80):
        with tempfile.TemporaryFile(buffering=0) as file:
            file.write(bytes(1 << 20)); socket.send_fds(ours, [b'x'], [file.fileno()])
        if shutil.disk_usage('/tmp').free < 5 << 20: break
time.sleep(20)";
    let s = Scratch::new();
    let small_disk = ["--size", "67108864", "--tmpfs", s.data.to_str().unwrap()];
    hits(s.python(code).options("--disk 10M").on_machine(small_disk), "disk");
}
