//! Ordinary programs that other sandboxes broke.

use std::{
    ffi::{OsStr, OsString},
    fs,
    os::unix::ffi::OsStrExt,
};

use crate::harness::*;

#[test]
fn a_python_process_pool_works() {
    in_both_modes(|s| {
        let code = "import multiprocessing; print(multiprocessing.Pool(2).map(abs, [-1, -2, -3]))";
        s.python(code).same_as_unconfined().prints("[1, 2, 3]\n");
    });
}

#[test]
fn a_thread_can_wake_an_asyncio_loop() {
    in_both_modes(|s| {
        let code = "
import asyncio, threading
async def main():
    loop = asyncio.get_running_loop()
    woken = loop.create_future()
    threading.Timer(0.05, loop.call_soon_threadsafe, [woken.set_result, 'woken']).start()
    print(await woken)
asyncio.run(main())";
        let run = s.python(code).same_as_unconfined().prints("woken\n");
        run.reports(json!({"counts": {"blocked_network": 0}}));
    });
}

#[test]
fn the_old_children_of_a_remade_folder_are_listed_as_deleted() {
    in_both_modes(|s| {
        s.write("d/old", "1");
        s.write("d/deep/older", "2");
        let run = s.sh("rm -r d; mkdir d; touch d/new; ls d").same_as_unconfined().prints("new\n");
        run.changes(&["deleted d/old", "deleted d/deep/older", "added d/new"]);
    });
}

#[test]
fn a_fifo_in_the_project_hangs_nothing() {
    in_both_modes(|s| {
        s.fifo("pipe");
        s.sh("echo through >pipe & cat pipe; wait; test -p pipe").same_as_unconfined().changes(&[]);
    });
}

#[test]
fn a_fifo_made_by_the_run_hangs_nothing() {
    in_both_modes(|s| {
        let run = s.sh("mkfifo pipe; echo through >pipe & cat pipe; wait").same_as_unconfined();
        run.prints("through\n")
            .reports(json!({"changes": [{"path": "pipe", "change": "added", "type": "special"}]}));
    });
}

#[test]
fn true_changes_nothing() {
    in_both_modes(|s| {
        s.write("src/a.txt", "a");
        let run = s.command(["true"]).same_as_unconfined().changes(&[]);
        assert_eq!(run.events(json!({"kind": "change"})), [&Value::Null; 0]);
    });
}

#[test]
fn process_substitution_and_the_standard_device_names_work() {
    in_both_modes(|s| {
        let script = "set -e; cat <(echo hi); echo x >/dev/stderr; echo y >/dev/stdout; cat /dev/stdin";
        let run = s.command(["bash", "-c", script]).options("--quiet").input("z\n").same_as_unconfined();
        assert_eq!(run.prints("hi\ny\nz\n").stderr, "x\n");
    });
}

#[test]
fn node_runs_under_a_memory_limit_of_512_mib() {
    in_both_modes(|s| {
        let job = s.command(["node", "-p", "6 * 7"]).options("--memory 512M");
        job.same_as_unconfined().prints("42\n");
    });
}

#[test]
fn webassembly_runs_under_a_memory_limit_of_512_mib() {
    in_both_modes(|s| {
        s.write("add.js", include_str!("../fixtures/webassembly.js"));
        s.command(["node", "add.js"]).options("--memory 512M").same_as_unconfined().prints("42 65536\n");
    });
}

#[test]
fn java_runs_under_a_memory_limit_of_512_mib() {
    in_both_modes(|s| {
        s.write("Hello.java", include_str!("../fixtures/Hello.java"));
        let job = s.command(["java", "Hello.java"]).options("--memory 512M").offline();
        job.same_as_unconfined().prints("hello\n");
    });
}

#[test]
fn a_server_and_its_client_connect_on_loopback() {
    in_both_modes(|s| {
        let code = "
import os, socket
server = socket.create_server(('127.0.0.1', 0))
if os.fork() == 0:
    server.accept()[0].sendall(b'hello')
else:
    for host in '127.0.0.1', 'localhost':
        print(socket.create_connection((host, server.getsockname()[1])).getpeername()[0])
    os.wait()";
        s.python(code).offline().same_as_unconfined().prints("127.0.0.1\n127.0.0.1\n");
    });
}

#[test]
fn a_project_with_an_awkward_name_runs() {
    in_both_modes(|s| {
        for name in [b"-a b,c:d".as_slice(), b"caf\xe9", b"back\\slash \"quote\" $x\nline"] {
            let name = OsStr::from_bytes(name);
            let project = s.mkdir(s.outside("work").join(name));
            s.write(project.join("f"), "contents\n");
            let job = s.sh("cat f; touch new").path(project);
            job.same_as_unconfined().prints("contents\n").changes(&["added new"]);
        }
    });
}

#[test]
fn a_script_with_an_awkward_name_runs() {
    let s = Scratch::new();
    for name in [b"-a b,c:d.py".as_slice(), b"caf\xe9.py", b"it's $(echo x).py"] {
        s.detect(s.write(OsStr::from_bytes(name), "print('hello')")).run().prints("hello\n");
    }
}

#[test]
fn a_git_worktree_runs_without_the_repository_it_points_at() {
    in_both_modes(|s| {
        let repository = s.mkdir(s.outside("work/repository"));
        let set_up = "git init -q && git -c user.name=A -c user.email=a@a.test commit -qm x --allow-empty \
                      && git worktree add -q ../project";
        s.sh(set_up).path(&repository).unconfined().run().succeeds();
        let job = s.sh("test -f .git && if test -e \"$0\"; then echo seen; else echo hidden; fi");
        let job = job.arg(repository.join(".git"));
        job.run().prints("hidden\n");
        job.unconfined().run().prints("seen\n");
    });
}

#[test]
fn a_dangling_resolv_conf_on_the_host_does_not_matter() {
    let mut machine: Vec<OsString> = vec!["--unshare-net".into(), "--tmpfs".into(), "/etc".into()];
    for path in fs::read_dir("/etc").unwrap().map(|entry| entry.unwrap().path()) {
        match fs::read_link(&path) {
            _ if path.ends_with("resolv.conf") => {}
            Ok(target) => machine.extend(["--symlink".into(), target.into(), path.into()]),
            Err(_) => machine.extend(["--ro-bind".into(), (&path).into(), path.into()]),
        }
    }
    machine.extend(["--symlink", "/run/nowhere/resolv.conf", "/etc/resolv.conf"].map(Into::into));
    in_both_modes(|s| {
        let dangles = s.sh("test -L /etc/resolv.conf && ! test -e /etc/resolv.conf");
        dangles.on_machine(&machine).unconfined().run().succeeds();
        s.sh("echo hello").on_machine(&machine).run().prints("hello\n");
    });
}

#[test]
fn the_users_other_threads_do_not_count_against_the_process_limit() {
    in_both_modes(|s| {
        let code = "
import sys, threading, time
for _ in range(100): threading.Thread(target=time.sleep, args=[120], daemon=True).start()
print('ready')
sys.stdin.read()";
        let others = s.python(code).unconfined().start();
        others.await_output("ready");
        s.sh("echo hello | cat | cat").options("--processes 20").run().prints("hello\n");
    });
}

#[test]
fn a_script_with_no_execute_bit_or_no_shebang_runs() {
    let s = Scratch::new();
    s.detect(s.write("no-bit", "#!/bin/sh\necho hello\n")).run().prints("hello\n").changes(&[]);
    s.detect(s.executable("no-shebang", "echo hello\n")).run().prints("hello\n").changes(&[]);
    s.detect(s.write("neither.sh", "echo hello\n")).run().prints("hello\n").changes(&[]);
}

#[test]
fn such_a_script_runs_with_its_folder_too() {
    in_both_modes(|s| {
        for script in [s.write("no-bit", "#!/bin/sh\necho hi\n"), s.executable("no-shebang", "echo hi\n")] {
            s.detect(script).options("--include-folder").run().prints("hi\n").changes(&[]);
        }
        s.command(["./no-shebang"]).run().prints("hi\n");
    });
}

#[test]
fn crlf_and_a_byte_order_mark_run_where_the_interpreter_takes_them() {
    in_both_modes(|s| {
        for (name, text) in [
            ("crlf.py", "#!/usr/bin/env python3\r\nprint('hello')\r\n"),
            ("bom.py", "\u{feff}#!/usr/bin/env python3\nprint('hello')\n"),
            ("both", "\u{feff}#!/usr/bin/python3\r\nprint('hello')\r\n"),
            ("crlf.js", "#!/usr/bin/env node\r\nconsole.log('hello')\r\n"),
        ] {
            s.detect(s.executable(name, text)).options("--include-folder").run().prints("hello\n");
        }
    });
}

#[test]
fn crlf_in_a_shell_script_is_named_as_the_cause() {
    in_both_modes(|s| {
        let script = s.executable("a.sh", "#!/bin/sh\r\nif true; then\r\n  echo hello\r\nfi\r\n");
        s.detect(script).options("--include-folder").run().fails().says("CRLF");
    });
}

#[test]
fn a_byte_order_mark_in_a_shell_script_is_named_as_the_cause() {
    in_both_modes(|s| {
        let script = s.executable("a.sh", "\u{feff}echo hello\n");
        s.detect(script).options("--include-folder").run().fails().says("byte order mark|BOM");
    });
}
