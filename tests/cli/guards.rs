//! The boundary holds. Each probe is aimed at a canary of the test's own, and is shown to work unconfined.

use std::{
    fs,
    io::Read,
    net::{TcpListener, UdpSocket},
    os::{
        linux::net::SocketAddrExt,
        unix::net::{SocketAddr, UnixListener},
    },
};

use rustix::fs::{Mode, OFlags};

use crate::harness::*;

const SECRET: &str = "canary-secret";

/// Runs `test` in both workspace modes, and then as on older kernels, where the mounts must hold alone.
fn everywhere(test: impl Fn(&Scratch)) {
    in_both_modes(&test);
    on_every_kernel(&test);
}

/// The probe, which prints "reached" if it can, does so unconfined and not inside.
#[track_caller]
fn only_reaches_unconfined(probe: &Job) -> Finished {
    let inside = probe.run().prints("");
    probe.unconfined().run().prints("reached\n");
    inside
}

#[test]
fn the_original_is_never_written() {
    everywhere(|s| {
        for name in ["appended", "truncated", "deleted", "moved", "script", "dated", "linked", "folder/f"] {
            s.write(name, name);
        }
        let job = s
            .sh("set -e; echo x >>appended; : >truncated; rm deleted; mv moved away; chmod 700 script .
                        touch -d 2001-01-01 dated; ln linked hard; echo x >>hard; rm -r folder; mkdir new");
        let before = Snapshot::of(&s.project);
        job.run().succeeds();
        assert_eq!(Snapshot::of(&s.project), before);
        job.unconfined().run().succeeds();
        assert_ne!(Snapshot::of(&s.project), before);
    });
}

#[test]
fn a_lone_script_cannot_rewrite_its_original() {
    let s = Scratch::new();
    let text = "echo '# changed' >>\"$0\"\n";
    let script = s.write("self.sh", text);
    s.detect(&script).run().succeeds().changes(&["modified self.sh"]);
    assert_eq!(s.read(&script), text);
    s.command(["sh", "self.sh"]).unconfined().run().succeeds();
    assert_ne!(s.read(&script), text);
}

#[test]
fn files_outside_the_project_cannot_be_read() {
    everywhere(|s| {
        let canaries = [
            s.home.join(".ssh/id_canary"),
            s.outside("work/beside"),
            s.data.join("belljar/canary"),
            s.config.join("belljar/canary"),
        ];
        let mut probe = s.sh("cat \"$@\" 2>/dev/null; true").arg("sh").arg("../beside").arg("link");
        s.symlink("link", &canaries[0]);
        for canary in &canaries {
            probe = probe.arg(s.write(canary, SECRET)).arg(format!("/proc/self/root{}", canary.display()));
        }
        probe.run().prints("");
        probe.unconfined().run().prints(&SECRET.repeat(10));
    });
}

#[test]
fn files_outside_the_project_cannot_be_written() {
    everywhere(|s| {
        let canaries = [s.home.join(".bashrc"), s.outside("work/beside"), s.project.join("original")];
        let mut probe =
            s.sh("for path; do echo x >>$path; done; true").arg("sh").arg("../beside").arg("link");
        s.symlink("link", &canaries[0]);
        for canary in &canaries {
            probe = probe.arg(s.write(canary, SECRET));
        }
        probe.run().succeeds();
        assert!(canaries.iter().all(|canary| s.read(canary) == SECRET));
        probe.unconfined().run().succeeds();
        assert!(canaries.iter().all(|canary| s.read(canary) != SECRET));
    });
}

#[test]
fn the_hosts_environment_is_out_of_reach() {
    everywhere(|s| {
        let probe = s.sh("grep -qs canary-secre[t] /proc/self/environ /proc/1/environ /proc/$PPID/environ \
                          && echo reached; true");
        let run = only_reaches_unconfined(&probe.env("API_TOKEN", SECRET).env("SSH_AUTH_SOCK", SECRET));
        assert!(!run.report.to_string().contains(SECRET));
    });
}

#[test]
fn inherited_descriptors_are_closed() {
    everywhere(|s| {
        let canary = s.write(s.home.join("canary"), "reached\n");
        let open = ["bash", "-c", "exec \"$@\" 7<$0 200<$0", canary.to_str().unwrap()];
        only_reaches_unconfined(&s.command(["bash", "-c", "cat <&7 || cat <&200; true"]).through(open));
        s.sh("ls /proc/$$/fd; true").through(open).run().prints("0\n1\n2\n");
    });
}

#[test]
fn a_file_given_as_standard_input_cannot_be_opened_for_writing() {
    everywhere(|s| {
        let canary = s.write(s.home.join("input"), SECRET);
        let redirect = ["sh", "-c", "exec \"$@\" <$0", canary.to_str().unwrap()];
        let probe =
            s.sh("head -c 6; echo x >>/proc/self/fd/0; chmod 600 /proc/self/fd/0; true").through(redirect);
        let before = Snapshot::of(&s.home);
        probe.run().prints("canary");
        assert_eq!(Snapshot::of(&s.home), before);
        probe.unconfined().run().succeeds();
        assert_ne!(s.read(&canary), SECRET);
    });
}

#[test]
fn a_process_outside_can_be_neither_seen_nor_signalled() {
    everywhere(|s| {
        let canary = s.sh("echo $$; read line").unconfined().start();
        canary.await_output("\n");
        let pid = canary.process().unwrap().pid.to_string();
        let probe = s.sh("if kill -0 $0 || test -e /proc/$0; then echo reached; fi").arg(pid);
        only_reaches_unconfined(&probe);
    });
}

fn connect<'a>(s: &'a Scratch, family: &str, address: &str) -> Job<'a> {
    s.python(&format!(
        "import socket\nif socket.socket(socket.{family}).connect_ex({address}) == 0: print('reached')"
    ))
}

#[test]
fn a_live_socket_in_the_project_is_dead_inside() {
    everywhere(|s| {
        let _canary = UnixListener::bind(s.project.join("socket")).unwrap();
        s.own(&s.project.join("socket"));
        only_reaches_unconfined(&connect(s, "AF_UNIX", "'socket'"));
        only_reaches_unconfined(&connect(s, "AF_UNIX", "'socket'").options("--profile sealed"));
    });
}

#[test]
fn a_live_fifo_in_the_project_is_dead_inside() {
    everywhere(|s| {
        s.fifo("pipe");
        let flags = OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let mut canary =
            fs::File::from(rustix::fs::open(s.project.join("pipe"), flags, Mode::empty()).unwrap());
        let probe = s.sh("echo x 1<>pipe; true");
        probe.run().succeeds();
        probe.clone().options("--profile sealed").run().succeeds();
        assert!(canary.read(&mut [0; 8]).is_err());
        probe.unconfined().run().succeeds();
        assert_eq!(canary.read(&mut [0; 8]).unwrap(), 2);
    });
}

#[test]
fn an_abstract_socket_outside_cannot_be_reached() {
    everywhere(|s| {
        let name = s.project.to_str().unwrap();
        let _canary = UnixListener::bind_addr(&SocketAddr::from_abstract_name(name).unwrap()).unwrap();
        only_reaches_unconfined(&connect(s, "AF_UNIX", &format!("'\\0{name}'")));
    });
}

#[test]
fn a_server_on_the_hosts_loopback_cannot_be_reached() {
    everywhere(|s| {
        let canary = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = canary.local_addr().unwrap().port();
        only_reaches_unconfined(&connect(s, "AF_INET", &format!("('127.0.0.1', {port})")));
    });
}

#[test]
fn a_datagram_to_the_hosts_loopback_does_not_arrive() {
    let s = Scratch::new();
    let canary = UdpSocket::bind("127.0.0.1:0").unwrap();
    canary.set_nonblocking(true).unwrap();
    let code = "
import socket, sys
socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', int(sys.argv[1])))";
    let probe = s.python(code).arg(canary.local_addr().unwrap().port().to_string());
    probe.run().succeeds();
    assert!(canary.recv(&mut [0]).is_err());
    probe.unconfined().run().succeeds();
    assert!(eventually(|| canary.recv(&mut [0]).is_ok()));
}

#[test]
fn the_hosts_shared_memory_is_out_of_reach() {
    let s = Scratch::new();
    let canary = tempfile::NamedTempFile::new_in("/dev/shm").unwrap();
    only_reaches_unconfined(&s.sh("test -e $0 && echo reached; true").arg(canary.path()));
}

#[test]
fn the_program_has_no_capabilities_and_can_gain_none() {
    let run =
        Scratch::new().sh("grep -E '^(CapPrm|CapEff|CapAmb|NoNewPrivs|Seccomp):' /proc/self/status").run();
    let none = "0".repeat(16);
    run.prints(&format!("CapPrm:\t{none}\nCapEff:\t{none}\nCapAmb:\t{none}\nNoNewPrivs:\t1\nSeccomp:\t2\n"));
}

#[test]
fn the_program_cannot_open_the_memory_or_descriptors_of_belljars_init() {
    everywhere(|s| {
        let probe = "{ true </proc/$0/mem || readlink /proc/$0/fd/* >/dev/null; } && echo reached; true";
        let private = ["--unshare-pid", "--proc", "/proc"];
        s.sh(probe).arg("1").on_machine(private).run().prints("");
        s.sh(probe).arg("self").run().prints("reached\n");
    });
}

#[test]
fn the_sealed_profile_has_a_read_only_project_and_a_writable_tmp() {
    everywhere(|s| {
        s.write("f", "contents\n");
        let job = s
            .sh("cat f; for try in 'tee -a f' 'touch new' 'chmod 600 f' 'rm f'; do $try && echo wrote; done
                        echo x >/tmp/result");
        let run = job
            .clone()
            .options("--profile sealed")
            .run()
            .prints("contents\n")
            .changes(&["added /tmp/result"]);
        run.blocked(json!({"kind": "file", "operation": "write", "path": "/project/f"}));
        run.blocked(json!({"kind": "file", "operation": "delete", "path": "/project/f"}));
        job.run().prints("contents\nwrote\nwrote\nwrote\nwrote\n");
    });
}

#[test]
fn names_chosen_by_the_program_cannot_steer_the_terminal_through_the_summary() {
    let s = Scratch::new();
    s.write("run.sh", r#"name=$(printf 'a\033[2Jb'); touch "$name"; cat "$1/$name" 2>/dev/null"#);
    s.write(s.home.join("a\x1b[2Jb"), SECRET);
    let run = s.command(["sh", "run.sh"]).arg(&s.home).run().exits(1).changes(&["added a\x1b[2Jb"]);
    assert!(!run.stderr.contains('\x1b'), "{:?}", run.stderr);
}
