//! Refused system calls, and the trace of all of them.

use crate::harness::*;

fn with_probe() -> Scratch {
    let s = Scratch::new();
    s.compile("call", include_str!("../fixtures/call.c"));
    s
}

/// Makes the call inside, checks how its refusal is recorded, and returns the error that the program got.
#[track_caller]
fn refused(job: &Job, name: &str) -> String {
    let run = job.run().succeeds();
    let errno = run.out().trim().to_owned();
    let pid = &run.event(json!({"kind": "exec", "path": "/project/call"}))["pid"];
    run.blocked(json!({"kind": "syscall", "name": name, "pid": pid, "errno": errno}));
    run.reports(json!({"syscalls": {name: 1}}));
    errno
}

#[test]
fn calls_that_work_outside_are_refused_by_name_with_a_reason() {
    let s = with_probe();
    for name in ["unshare", "ptrace", "keyctl"] {
        let job = s.command(["./call", name]);
        job.unconfined().run().prints("ok\n");
        for kernel in KERNELS {
            refused(&job.clone().env("BELLJAR_PRETEND", kernel), name);
        }
    }
}

#[test]
fn calls_that_container_runtimes_deny_are_refused() {
    let s = with_probe();
    for name in [
        "mount",
        "fsopen",
        "setns",
        "bpf",
        "perf_event_open",
        "userfaultfd",
        "open_by_handle_at",
        "init_module",
    ] {
        refused(&s.command(["./call", name]), name);
    }
}

#[test]
fn ordinary_calls_are_refused_for_dangerous_arguments() {
    let s = with_probe();
    for (probe, name) in
        [("clone", "clone"), ("socket", "socket"), ("ioctl", "ioctl"), ("ioctl-high-bits", "ioctl")]
    {
        let job = s.command(["./call", probe]);
        assert_ne!(refused(&job, name), job.unconfined().run().out().trim());
    }
}

#[test]
fn calls_that_programs_can_do_without_get_enosys_and_raise_no_alarm() {
    let s = with_probe();
    for name in ["clone3", "io_uring_setup"] {
        let run = s.command(["./call", name]).run().prints("ENOSYS\n");
        run.reports(json!({"counts": {"refused_syscalls": 0}}));
    }
    s.command(["./call", "clone3"]).unconfined().run().prints("EINVAL\n");
}

#[test]
fn an_unknown_call_gets_enosys_and_is_recorded() {
    let run = with_probe().command(["./call", "unknown"]).run().prints("ENOSYS\n");
    let event = run.blocked(json!({"kind": "syscall", "errno": "ENOSYS"}));
    assert!(event["name"].as_str().unwrap().contains("1000"), "{event}");
}

#[test]
fn refusals_hold_and_are_recorded_once_under_trace_all() {
    let s = with_probe();
    for name in ["unshare", "ptrace"] {
        refused(&s.command(["./call", name]).options("--trace all"), name);
    }
}

#[test]
fn allowed_calls_are_not_recorded_unless_asked_for() {
    let run = Scratch::new().sh("echo hello | cat").run().prints("hello\n");
    assert_eq!(run.events(json!({"kind": "syscall", "result": "allowed"})).len(), 0);
    run.reports(json!({"trace_all": false, "counts": {"refused_syscalls": 0}}));
}

#[test]
fn trace_all_shows_and_counts_the_calls_of_every_process_and_thread() {
    let code = "
import os, threading
def work():
    for _ in range(100): os.getsid(0)
thread = threading.Thread(target=work)
thread.start(); thread.join()
child = os.fork()
work()
if child: os.wait(); print([os.getpid(), child])";
    for kernel in ["", "old-kernel"] {
        let run = Scratch::on_kernel(kernel).python(code).options("--trace all").run().succeeds();
        for pid in run.json().as_array().unwrap() {
            run.event(json!({"kind": "syscall", "name": "getsid", "pid": pid, "result": "allowed"}));
        }
        run.reports(json!({"trace_all": true, "syscalls": {"getsid": 300}}));
    }
}

#[test]
fn a_traced_call_has_its_return_value_or_error() {
    let run =
        Scratch::new().sh("echo hello; cd /absent; true").options("--trace all").run().prints("hello\n");
    run.event(json!({"kind": "syscall", "name": "write", "returned": 6}));
    run.event(json!({"kind": "syscall", "name": "chdir", "errno": "ENOENT"}));
}

#[test]
fn tracing_changes_neither_what_a_program_does_nor_what_else_is_seen() {
    in_both_modes(|s| {
        s.write("old/f", "x");
        let script =
            "trap 'echo caught' USR1; kill -USR1 $$; sh -c 'kill $$'; echo $?; mv old new; cat new/f";
        let run = s.sh(script).options("--trace all").same_as_unconfined().prints("caught\n143\nx");
        run.event(json!({"kind": "file", "operation": "read", "path": "/project/new/f"}));
        run.event(json!({"kind": "exit", "signal": 15}));
    });
}

#[test]
#[cfg(target_arch = "x86_64")]
fn an_x32_call_is_refused_and_recorded() {
    let run = with_probe().command(["./call", "x32-getpid"]).run().prints("ENOSYS\n");
    run.blocked(json!({"kind": "syscall", "routine": null}));
}

#[test]
fn the_program_cannot_install_a_listener_of_its_own() {
    let s = with_probe();
    let job = s.command(["./call", "seccomp"]);
    assert_ne!(refused(&job, "seccomp"), job.unconfined().run().out().trim());
}

/// Needs a kernel that runs 32-bit programs, as Debian's and Ubuntu's do.
#[test]
#[cfg(target_arch = "x86_64")]
fn a_32_bit_call_is_refused_and_explained() {
    let s = Scratch::new();
    s.compile(
        "getpid32",
        r#"int main(void) { int r; asm volatile("int $0x80" : "=a"(r) : "a"(20)); return r < 0; }"#,
    );
    let job = s.command(["./getpid32"]);
    job.unconfined().run().succeeds();
    let run = job.run().exits(1).says("32-bit");
    run.blocked(json!({"kind": "syscall", "routine": null}));
    run.notice("thirty_two_bit");
}
