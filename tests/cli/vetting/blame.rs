//! The sandbox is blamed for a failure only on evidence, and ordinary programs raise no alarm.

use crate::harness::*;

#[test]
fn a_failure_is_not_blamed_on_what_the_program_passed_over() {
    let s = Scratch::new();
    s.write("package.json", json!({"scripts": {"test": "exit 1"}}).to_string());
    let passes_over = "try:\n    open('/etc/mine', 'w')\nexcept OSError:\n    pass\n";
    for job in [
        s.sh("ps -p 1; exit 3"),
        s.sh("cat /proc/1/environ"),
        s.sh("touch /etc/mine 2>/dev/null; echo wrong answer; exit 3"),
        s.python(&format!("{passes_over}1 / 0")),
        s.sh("npm test"),
    ] {
        let run = job.offline().run().fails();
        assert_eq!(
            json!([run.report["notices"], run.report["offers"], run.report["doubts"]]),
            json!([[], [], []]),
            "{run}"
        );
    }
}

#[test]
fn a_failure_is_blamed_on_what_the_program_names_or_ends_at() {
    let s = Scratch::new();
    for job in [
        s.sh("touch /etc/mine; exit 3"),
        s.sh("touch /etc/mine 2>/dev/null"),
        s.python("open('/etc/mine', 'w')"),
    ] {
        let run = job.run().doubts("stood in its way");
        assert!(run.notice("blocked")["message"].to_string().contains("/etc/mine"), "{run}");
    }
}

#[test]
fn an_audio_error_is_named_as_the_lack_of_sound() {
    let code = "import os\ntry:\n    open('/etc/mine', 'w')\nexcept OSError:\n    pass\nexit('error: dsp: No such audio device')";
    let run = Scratch::new().python(code).run().fails();
    run.notice("wants_sound");
    assert_eq!(run.listed("notices", json!({})).len(), 1, "{run}");
}

#[test]
fn a_script_that_ran_is_not_said_to_have_failed_to_start() {
    let run = Scratch::new().sh("echo started; nosuchtool").run().doubts("`nosuchtool` was not found");
    assert!(!run.stderr.contains("failed to start"), "{run}");
}

#[test]
fn sanitizers_console_probes_and_nested_sandboxes_are_notes_at_most() {
    let s = Scratch::new();
    s.write("hello.c", "#include <stdio.h>\nint main(void) { puts(\"hello\"); }");
    let sanitized = s.sh("gcc -fsanitize=address hello.c && ./a.out");
    let run = sanitized.run().prints("hello\n").verdict("quiet");
    assert!(run.notice("unsupported")["message"].to_string().contains("LeakSanitizer"), "{run}");

    let ask = |fd: i32| s.python(&format!("import ctypes\nctypes.CDLL(None).ioctl({fd}, 0x541c, b'\\x06')"));
    let nested = s.sh("bwrap --ro-bind / / true");
    for job in [sanitized.options("--env LSAN_OPTIONS=detect_leaks=1"), ask(-1), ask(0), nested] {
        let run = job.run();
        assert!(!run.events(json!({"kind": "syscall", "errno": "EPERM"})).is_empty(), "{run}");
        assert_eq!(
            run.listed("findings", json!({})),
            run.listed("findings", json!({"severity": "note"})),
            "{run}"
        );
    }
    s.sh("bwrap --ro-bind / / true || true").run().doubts("bwrap can't work inside");
    s.python("import ctypes\nctypes.CDLL(None).ioctl(0, 0x5412, b'a')").run().verdict("suspicious");
}
