//! What the sandbox's one user, its listener, its mounts and its small `/etc` would otherwise change for a program.

mod package_settings;
mod real_path;

use std::fs;

use crate::harness::*;

/// Defines `tried`, which gives `ok` or the name of the error.
const TRIED: &str = "
import errno, os, signal, socket, struct
def tried(call, *args):
    try: call(*args)
    except OSError as error: return errno.errorcode[error.errno]
    return 'ok'
";

fn trying<'a>(s: &'a Scratch, code: &str) -> Job<'a> {
    s.python(&format!("{TRIED}{code}"))
}

#[test]
fn a_pretended_root_unpacks_another_users_files() {
    let s = Scratch::new();
    s.write("share/tool/data", "contents\n");
    s.sh("tar -czf t.tgz --owner=1001 --group=1001 --numeric-owner share").unconfined().run().succeeds();
    let job = s.sh("sudo tar -xzf t.tgz -C /usr/local && cat /usr/local/share/tool/data");
    let run = job.options("--pretend-root").run().prints("contents\n");
    run.event(json!({"operation": "chown", "path": "/usr/local/share/tool/data", "result": "faked"}));
}

#[test]
fn fakeroot_gives_a_file_away() {
    let s = Scratch::new();
    s.sh("touch f; fakeroot sh -c 'chown 1001:1002 f && stat -c %u:%g f'").run().prints("1001:1002\n");
}

const NAMING_ANOTHER: &str = "
open('f', 'w'); fd = os.open('f', 0)
print(tried(os.chown, 'f', 1001, -1), tried(os.lchown, 'f', -1, 1001), tried(os.fchown, fd, 1001, 1001))
print(tried(os.setgroups, [1001]), tried(os.setgid, 1001), tried(os.setresgid, -1, 1001, -1))
print(tried(os.setuid, 1001), tried(os.setreuid, 1001, 1001), tried(os.seteuid, 1001))
print(tried(os.chown, 'absent', 1001, 1001), tried(os.fchown, 99, 1001, 1001))
print(tried(os.chown, 'f', os.getuid(), os.getgid()), tried(os.setuid, os.getuid()))";

#[test]
fn naming_another_user_is_not_permitted_and_works_for_a_pretended_root() {
    let s = Scratch::new();
    let expected = |result: &str| format!("{result} {result} {result}\n").repeat(3) + "ENOENT EBADF\nok ok\n";
    trying(&s, NAMING_ANOTHER).options("--pretend-root").run().prints(&expected("ok"));
    let run = trying(&s, NAMING_ANOTHER).same_as_unconfined().prints(&expected("EPERM"));
    run.reports(json!({"counts": {"blocked_files": 0, "refused_syscalls": 0}}));
}

#[test]
fn an_access_list_that_names_another_user_is_refused_with_the_reason() {
    let s = Scratch::new();
    let code = "
def grant(user):
    entries = [(1, 6, -1), (2, 4, user), (4, 4, -1), (16, 4, -1), (32, 4, -1)]
    os.setxattr('f', 'system.posix_acl_access', struct.pack('<I', 2) + b''.join(struct.pack('<HHi', *e) for e in entries))
open('f', 'w'); print(tried(grant, os.getuid()), tried(grant, 1001))";
    trying(&s, code).run().prints("ok ENOTSUP\n").blocked(json!({"kind": "syscall", "name": "setxattr"}));
    trying(&s, code).options("--pretend-root").run().prints("ok ok\n");
}

#[test]
fn ending_children_interrupt_no_mkdir() {
    let code = "
signal.signal(signal.SIGCHLD, lambda *_: None)
results = set()
for n in range(3000):
    if n % 10 == 0 and os.fork() == 0: os._exit(0)
    results.add(tried(os.mkdir, f'/dev/shm/{n}'))
print(results)";
    trying(&Scratch::new(), code).run().prints("{'ok'}\n");
}

#[test]
fn a_storm_of_signals_interrupts_no_watched_call() {
    for (kernel, options) in [("", "--quiet"), ("old-kernel", "--quiet"), ("", "--trace all")] {
        let s = Scratch::on_kernel(kernel);
        s.compile_with("storm", include_str!("../../fixtures/storm.c"), &["-pthread"]);
        s.command(["./storm"]).options(options).run().prints("0 failed\n");
    }
}

#[test]
fn a_signal_still_ends_a_call_that_really_waits() {
    let s = Scratch::new();
    let code = "
def ring(*_): raise OSError(errno.ETIME, '')
def timed(call, *args):
    signal.setitimer(signal.ITIMER_REAL, 0.3, 0.3)
    try: return tried(call, *args)
    finally: signal.setitimer(signal.ITIMER_REAL, 0)
def flood(ours, _):
    while True: ours.sendmsg([bytes(1000)])
signal.signal(signal.SIGALRM, ring)
os.mkfifo('pipe')
print(timed(open, 'pipe'), timed(flood, *socket.socketpair()), timed(os.read, os.pipe()[0], 1))
print([line for line in open('/proc/self/status') if 'TracerPid' in line])";
    trying(&s, code).same_as_unconfined().prints("ETIME ETIME ETIME\n['TracerPid:\\t0\\n']\n");
}

#[test]
fn a_shell_can_rename_the_folder_that_it_is_in() {
    for options in ["--quiet", "--trace all"] {
        in_both_modes(|s| {
            s.write("d/f", "x\n");
            let job = s.sh("cd d; mv ../d ../e; echo y >out; cat f ../e/out").options(options);
            job.same_as_unconfined().prints("x\ny\n").changes(&["renamed d/f -> e/f", "added e/out"]);
        });
    }
}

#[test]
fn other_processes_and_open_folders_follow_a_rename() {
    on_every_kernel(|s| {
        s.write("d/deep/f", "x");
        let code = "
import os, subprocess
waiting = subprocess.Popen(['xargs', 'ls'], cwd='d/deep', stdin=subprocess.PIPE)
held = os.open('d/deep', os.O_RDONLY)
os.rename('d', 'e')
os.mkdir('made', dir_fd=held)
print(sorted(os.listdir(held)), os.get_inheritable(held), os.open('.', 0) - held)
waiting.communicate(b'.')";
        s.python(code).same_as_unconfined();
    });
}

#[test]
fn hard_links_stay_one_file() {
    for first in ["true", "chmod 600 a", "mv a c; mv c a", "mv far near; mv near far", "ln a c; rm c"] {
        in_both_modes(|s| {
            let file = s.write("a", "1\n");
            fs::hard_link(&file, s.mkdir("far/down").join("b")).unwrap();
            s.chmod("far/down", 0o555);
            let job = s.sh(&format!(
                "{first}; echo 2 >>a; cat far/down/b; stat -c %h a; stat -c %a far/down far/down/b"
            ));
            job.same_as_unconfined().changes(&["modified a", "modified far/down/b"]);
        });
    }
}

#[test]
fn a_rename_or_link_between_the_sandboxs_mounts_is_recorded_with_its_cause() {
    let s = Scratch::new();
    let code = "
home = os.path.expanduser('~/x')
for path in '/tmp/x', home: open(path, 'w')
print(tried(os.rename, '/tmp/x', 'x'), tried(os.rename, home, 'x'), tried(os.link, home, '/tmp/y'))";
    let run = trying(&s, code).run().prints("EXDEV EXDEV EXDEV\n");
    let blocked = run.events(json!({"kind": "file", "result": "blocked", "routine": null}));
    let causes =
        blocked.iter().filter(|event| event["reason"].as_str().unwrap().contains("separate file systems"));
    assert_eq!(causes.count(), 3, "{blocked:?}");
    s.python("import os; open('/tmp/x', 'w'); os.rename('/tmp/x', 'x')").run().fails().notice("blocked");
    s.sh("echo moved >/tmp/x; mv /tmp/x x; cat x")
        .run()
        .prints("moved\n")
        .reports(json!({"verdict": "quiet"}));
}

#[test]
fn the_machines_identifiers_are_made_up() {
    let s = Scratch::new();
    let job = s.sh("cat /etc/machine-id /var/lib/dbus/machine-id /proc/sys/kernel/random/boot_id");
    let [first, second] = [(); 2].map(|()| job.run().succeeds().out());
    assert_eq!(first.lines().map(str::len).collect::<Vec<_>>(), [32, 32, 36]);
    assert!(first.lines().all(|id| !second.contains(id)), "{first}{second}");
}
