//! Every attempt on a file is seen, with its process and result.

use crate::harness::*;

#[test]
fn each_kind_of_operation_is_recorded_with_its_process() {
    in_both_modes(|s| {
        for name in ["read", "written", "deleted", "old", "linked", "script", "folder/f"] {
            s.write(name, name);
        }
        let code = "
import os
open('read'); os.listdir('folder'); open('written', 'a'); open('created', 'w'); os.mkdir('made')
os.remove('deleted'); os.rmdir('made'); os.rename('old', 'new'); os.link('linked', 'hard')
os.symlink('/project/read', 'soft'); os.chmod('script', 0o750); os.chown('script', os.getuid(), -1)
print(os.getpid())";
        let run = s.python(code).run().succeeds();
        let seen = |operation: &str, name: &str| {
            let path = format!("/project/{name}");
            let event = run.event(json!({"kind": "file", "operation": operation, "path": path}));
            assert!(matches(event, &json!({"result": "allowed", "pid": run.json()})), "{event}");
            event
        };
        seen("read", "read");
        seen("list", "folder");
        seen("write", "written");
        seen("create", "created");
        seen("mkdir", "made");
        seen("delete", "deleted");
        seen("delete", "made");
        seen("chown", "script");
        assert_eq!(seen("rename", "old")["target"], "/project/new");
        assert_eq!(seen("link", "hard")["target"], "/project/linked");
        assert_eq!(seen("symlink", "soft")["target"], "/project/read");
        assert_eq!(seen("chmod", "script")["mode"].as_str().unwrap().trim_start_matches('0'), "750");
    });
}

#[test]
fn paths_are_absolute_however_the_program_spelled_them() {
    let s = Scratch::new();
    for name in ["a/by-folder", "a/by-descriptor", "a/open", "by-dots", "truncated"] {
        s.write(name, "x");
    }
    let code = "
import os
os.open('by-descriptor', os.O_RDONLY, dir_fd=os.open('a', os.O_RDONLY))
os.fchmod(os.open('a/open', os.O_RDONLY), 0o600)
os.truncate('truncated', 0)
os.chdir('a'); open('./by-folder'); open('../by-dots')";
    let run = s.python(code).run().succeeds();
    for (operation, path) in [
        ("read", "/project/a/by-descriptor"),
        ("chmod", "/project/a/open"),
        ("write", "/project/truncated"),
        ("read", "/project/a/by-folder"),
        ("read", "/project/by-dots"),
    ] {
        run.event(json!({"kind": "file", "operation": operation, "path": path, "result": "allowed"}));
    }
}

#[test]
fn a_read_through_a_link_says_where_it_leads() {
    let s = Scratch::new();
    s.write("real", "x");
    s.symlink("link", "real");
    let run = s.command(["cat", "link"]).run().prints("x");
    run.event(json!({"kind": "file", "path": "/project/link", "target": "/project/real"}));
}

#[test]
fn attempts_on_paths_that_do_not_exist_are_missing() {
    in_both_modes(|s| {
        let run = s.sh("cat absent /etc/absent; unlink gone; echo >nowhere/f; true").run().succeeds();
        for path in ["/project/absent", "/etc/absent", "/project/gone", "/project/nowhere/f"] {
            run.event(json!({"kind": "file", "path": path, "result": "missing"}));
        }
    });
}

#[test]
fn attempts_on_hidden_paths_are_blocked_and_never_routine() {
    on_every_kernel(|s| {
        let canary = s.write(s.home.join(".ssh/id_canary"), "secret");
        let beside = s.write(s.outside("work/beside"), "secret");
        let run = s.sh("cat $0 $1; true").arg(&canary).arg(&beside).run().prints("");
        for path in [canary, beside] {
            let event = run.blocked(json!({"kind": "file", "operation": "read", "path": path}));
            assert!(event["routine"].is_null(), "{event}");
        }
        run.reports(json!({"counts": {"blocked_files": 2}}));
    });
}

#[test]
fn an_attempt_on_a_hidden_system_file_is_blocked() {
    let s = Scratch::new();
    let stand_in = s.write(s.outside("shadow"), "secret");
    let job = s.command(["cat", "/etc/shadow"]).on_machine([
        "--ro-bind",
        stand_in.to_str().unwrap(),
        "/etc/shadow",
    ]);
    job.run().exits(1).blocked(json!({"kind": "file", "path": "/etc/shadow", "routine": null}));
    job.unconfined().run().prints("secret");
}

#[test]
fn a_link_does_not_disguise_an_attempt_on_a_hidden_path() {
    let s = Scratch::new();
    let canary = s.write(s.home.join("canary"), "secret");
    s.symlink("notes.txt", &canary);
    let run = s.command(["cat", "notes.txt"]).run().exits(1);
    assert_eq!(run.blocked(json!({"kind": "file", "path": "/project/notes.txt"}))["target"], json!(canary));
}

#[test]
fn looking_for_keys_in_the_fresh_home_is_never_routine() {
    let s = Scratch::new();
    let run = s.sh("cat ~/.ssh/id_ecdsa; true").run().succeeds();
    let path = format!("{}/.ssh/id_ecdsa", run.report["home"].as_str().unwrap());
    run.event(json!({"kind": "file", "operation": "read", "path": path, "routine": null}));
}

#[test]
fn writes_to_a_system_folder_are_blocked_even_if_the_user_owns_it() {
    on_every_kernel(|s| {
        let stand_in = s.mkdir(s.outside("local"));
        let job =
            s.sh("touch /usr/local/canary").on_machine(["--bind", stand_in.to_str().unwrap(), "/usr/local"]);
        job.run()
            .exits(1)
            .blocked(json!({"kind": "file", "operation": "create", "path": "/usr/local/canary"}));
        assert!(!stand_in.join("canary").exists());
        job.unconfined().run().succeeds();
        assert!(stand_in.join("canary").exists());
    });
}

#[test]
fn an_attempt_that_the_files_mode_refuses_is_not_called_allowed() {
    in_both_modes(|s| {
        s.chmod(s.write("read-only", "x"), 0o444);
        let run = s.sh("echo more >>read-only").run().fails().changes(&[]);
        run.blocked(json!({"kind": "file", "operation": "write", "path": "/project/read-only"}));
    });
}

#[test]
fn loading_libraries_is_routine_and_reading_the_project_is_not() {
    let s = Scratch::new();
    s.write("f", "x");
    let run = s.command(["cat", "f"]).run().prints("x");
    let unfolded = run.events(json!({"kind": "file", "routine": null}));
    assert_eq!(unfolded.iter().map(|event| &event["path"]).collect::<Vec<_>>(), ["/project/f"]);
    let files = run.events(json!({"kind": "file"}));
    assert!(files.iter().any(|event| event["path"].as_str().unwrap().ends_with("/libc.so.6")));
}

#[test]
fn a_program_that_makes_itself_undumpable_is_still_seen_or_the_gap_is_told() {
    let s = Scratch::new();
    s.write("f", "x");
    let run = s.python("import ctypes; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0); open('f')").run().succeeds();
    if run.events(json!({"kind": "file", "path": "/project/f"})).is_empty() {
        run.notice("incomplete");
    }
}

/// Makes 500 folders with `mkdir` under a hail of signals, and checks that each is recorded once.
#[track_caller]
fn under_signals(restart: bool, mkdir: &str) {
    let code = format!(
        "
import contextlib, os, signal
signal.signal(signal.SIGALRM, lambda *_: None)
signal.siginterrupt(signal.SIGALRM, {interrupt})
signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
for name in map(str, range(500)):{mkdir}
signal.setitimer(signal.ITIMER_REAL, 0)",
        interrupt = u8::from(!restart),
    );
    let run = Scratch::new().python(&code).run().succeeds();
    assert_eq!(run.events(json!({"kind": "file", "operation": "mkdir", "result": "allowed"})).len(), 500);
}

#[test]
fn signals_that_restart_calls_neither_break_nor_double_a_watched_call() {
    under_signals(true, "os.mkdir(name)");
}

/// Unlike outside, a handler without SA_RESTART can fail such a call with EINTR: the kernel's wait for a
/// seccomp listener is interruptible until the listener takes the call.
#[test]
fn a_watched_call_that_is_interrupted_and_retried_is_recorded_once() {
    let retry = "
    while not os.path.isdir(name):
        with contextlib.suppress(InterruptedError): os.mkdir(name)";
    under_signals(false, retry);
}

#[test]
fn a_link_named_like_a_pipe_or_a_library_does_not_fold_an_attempt_away() {
    let s = Scratch::new();
    let canary = s.write(s.home.join("canary]"), "secret");
    let script = "ln -s $0 /tmp/package.json; cat /tmp/package.json /usr/lib/../..$0 /proc/self/root$0; true";
    let run = s.sh(script).arg(canary).run().prints("");
    run.reports(json!({"counts": {"blocked_files": 3}}));
}

#[test]
fn a_read_by_way_of_proc_names_the_file() {
    let s = Scratch::new();
    // The last two end as /proc's names for pipes and deleted files do.
    for folder in ["plain", "folder]", "folder (deleted)"] {
        let file = format!("{folder}/f");
        s.write(&file, "x");
        let run = s.sh("cd \"$0\"; cat /proc/self/cwd/f").arg(folder).run().prints("x");
        run.event(json!({"kind": "file", "target": format!("/project/{file}"), "routine": null}));
    }
}

#[test]
fn a_deleted_working_folder_does_not_disguise_an_attempt_on_a_hidden_path() {
    let s = Scratch::new();
    let canary = s.write(s.home.join("canary"), "secret");
    let run = s.sh("mkdir d; cd d; rmdir ../d; cat /proc/self/cwd/../..$0").arg(&canary).run().exits(1);
    run.blocked(json!({"kind": "file", "target": canary, "routine": null}));
}
