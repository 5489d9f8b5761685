//! Every exec is seen, with its parent and its exit.

use crate::harness::*;

fn exec(run: &Finished, argv: Value) -> &Value {
    run.event(json!({"kind": "exec", "argv": argv, "result": "allowed"}))
}

#[test]
fn the_command_is_a_child_of_init_and_has_the_pid_it_sees() {
    let s = Scratch::new();
    let run = s.sh("echo $$; exit 3").run().exits(3);
    let shell = exec(&run, json!(["sh", "-c", "echo $$; exit 3"]));
    assert_eq!(run.out(), format!("{}\n", shell["pid"]));
    assert_eq!(shell["parent"], 1);
    assert!(shell["path"].as_str().unwrap().ends_with("/bin/sh"), "{shell}");
    run.event(json!({"kind": "exit", "pid": shell["pid"], "code": 3}));
}

#[test]
fn parents_and_exit_codes_are_recorded_down_the_tree() {
    on_every_kernel(|s| {
        s.write("outer.sh", "sh inner.sh; exit 0");
        s.write("inner.sh", "/bin/false 'two words' ''; exit 7");
        let run = s.command(["sh", "outer.sh"]).run().succeeds();
        let outer = exec(&run, json!(["sh", "outer.sh"]));
        let inner = exec(&run, json!(["sh", "inner.sh"]));
        let leaf = exec(&run, json!(["/bin/false", "two words", ""]));
        assert_eq!([&inner["parent"], &leaf["parent"]], [&outer["pid"], &inner["pid"]]);
        for (process, code) in [(leaf, 1), (inner, 7), (outer, 0)] {
            let exit = run.event(json!({"kind": "exit", "pid": process["pid"], "code": code}));
            assert!(exit["seq"].as_u64() > process["seq"].as_u64());
        }
    });
}

#[test]
fn no_short_lived_process_is_missed() {
    for kernel in ["", "old-kernel"] {
        let s = Scratch::on_kernel(kernel);
        let run = s.sh("for n in $(seq 100); do /bin/true $n & /bin/true -$n; done; wait").run().succeeds();
        let execs = run.events(json!({"kind": "exec", "path": "/bin/true"}));
        assert_eq!(execs.len(), 200);
        for exec in execs {
            let exits = run.events(json!({"kind": "exit", "pid": exec["pid"], "signal": null}));
            assert_eq!(exits.len(), 1, "{exec}");
            assert!(exits[0]["code"] == 0 || kernel == "old-kernel" && exits[0]["code"].is_null());
        }
        run.reports(json!({"dropped_events": 0}));
    }
}

#[test]
fn a_child_ended_by_a_signal_has_that_signal() {
    let s = Scratch::new();
    let run = s.sh("sh -c 'kill -TERM $$'; sh -c 'kill -KILL $$'; true").run().succeeds();
    for (script, signal) in [("kill -TERM $$", 15), ("kill -KILL $$", 9)] {
        let child = exec(&run, json!(["sh", "-c", script]));
        run.event(json!({"kind": "exit", "pid": child["pid"], "signal": signal, "code": null}));
    }
}

#[test]
fn a_child_that_never_execs_is_seen_as_a_fork() {
    let s = Scratch::new();
    let run = s.sh("echo $$; (echo x >made; exit 4); true").run().succeeds();
    let child = &run.event(json!({"kind": "file", "path": "/project/made"}))["pid"];
    let fork = run.event(json!({"kind": "fork", "pid": child}));
    assert_eq!(run.out(), format!("{}\n", fork["parent"]));
    run.event(json!({"kind": "exit", "pid": child, "code": 4}));
}

#[test]
fn an_exec_in_place_keeps_its_pid_and_exits_once() {
    let s = Scratch::new();
    let run = s.sh("exec env /bin/true").run().succeeds();
    let pid = &exec(&run, json!(["env", "/bin/true"]))["pid"];
    assert_eq!(&exec(&run, json!(["/bin/true"]))["pid"], pid);
    assert_eq!(run.events(json!({"kind": "exit", "pid": pid})).len(), 1);
}

#[test]
fn a_false_name_does_not_hide_the_file_that_ran() {
    let s = Scratch::new();
    let run = s.python("import os; os.execv('/bin/true', ['innocent'])").run().succeeds();
    assert_eq!(exec(&run, json!(["innocent"]))["path"], "/bin/true");
}

#[test]
fn an_exec_through_a_descriptor_is_seen() {
    let s = Scratch::new();
    let code = "import os; os.execve(os.open('/usr/bin/true', os.O_RDONLY), ['by-descriptor'], {})";
    let run = s.python(code).run().succeeds();
    assert_eq!(exec(&run, json!(["by-descriptor"]))["path"], "/usr/bin/true");
}

#[test]
fn an_exec_that_fails_says_why() {
    let s = Scratch::new();
    s.write("plain", "#!/bin/sh\n");
    let run = s.sh("./absent; ./plain; true").run().succeeds();
    run.event(json!({"kind": "exec", "path": "/project/absent", "result": "missing"}));
    run.blocked(json!({"kind": "exec", "path": "/project/plain"}));
}

#[test]
fn what_a_thread_does_is_put_down_to_its_process() {
    let s = Scratch::new();
    let code = "
import os, subprocess, threading
def work():
    open('made', 'w')
    subprocess.run(['/bin/true'])
threading.Thread(target=work).start()
print(os.getpid())";
    let run = s.python(code).run().succeeds();
    let pid = run.json();
    run.event(json!({"kind": "file", "path": "/project/made", "pid": pid}));
    assert_eq!(exec(&run, json!(["/bin/true"]))["parent"], pid);
    assert_eq!(run.events(json!({"kind": "exit", "pid": pid})).len(), 1);
}

#[test]
fn a_program_run_from_memory_is_seen_and_never_routine() {
    let code = "
import os
memory = os.memfd_create('canary')
os.write(memory, open('/bin/true', 'rb').read())
os.execve(memory, ['from-memory'], {})";
    let run = Scratch::new().python(code).run().succeeds();
    let exec = exec(&run, json!(["from-memory"]));
    assert!(exec["routine"].is_null() && exec["path"].as_str().unwrap().contains("canary"), "{exec}");
}

#[test]
fn an_exec_through_proc_is_seen_as_allowed() {
    let code =
        "import os; os.execv(f\"/proc/self/fd/{os.open('/bin/true', os.O_RDONLY)}\", ['through-proc'])";
    exec(&Scratch::new().python(code).run().succeeds(), json!(["through-proc"]));
}

#[test]
fn a_process_ended_with_the_run_has_an_exit() {
    let s = Scratch::new();
    let mut running = s.sh("sleep 100 & read line").start();
    running.await_processes(1, "sleep");
    running.send("\n");
    let run = running.finish().succeeds();
    run.event(json!({"kind": "exit", "pid": exec(&run, json!(["sleep", "100"]))["pid"], "signal": 9}));
}

#[test]
fn an_exec_that_cannot_start_anything_is_not_called_allowed() {
    let s = Scratch::new();
    s.mkdir("folder");
    s.executable("script", "#!/absent\n");
    let run = s.sh("./folder; ./script; true").run().succeeds();
    for path in ["/project/folder", "/project/script"] {
        assert_ne!(run.event(json!({"kind": "exec", "path": path}))["result"], "allowed", "{path}");
    }
}
