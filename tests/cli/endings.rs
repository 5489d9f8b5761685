//! The summary says how the program ended, and then what part the sandbox had in it.

use crate::harness::*;

const OWN_ERROR: &str = "Nothing points to the sandbox, so the error may well be its own.";

#[test]
fn an_uncaught_error_is_named_with_its_line_under_pipes_and_in_a_terminal() {
    let s = Scratch::new();
    for (file, code, name, words) in [
        ("sum.py", "print('a')\n1 < 'a'\n", "TypeError", "a TypeError"),
        ("lib.py", "import json\njson.loads('{')\n", "JSONDecodeError", "a JSONDecodeError"),
        ("indent.py", "if 1:\nprint(1)\n", "IndentationError", "an IndentationError"),
        ("late.mjs", "await null;\nthrow new RangeError('no');\n", "RangeError", "a RangeError"),
        ("fi.sh", "if true; then :\ndone\n", "syntax error", "a syntax error"),
    ] {
        s.write(file, code);
        let expected = json!({
            "summary": format!("Your program stopped with {words} at {file}, line 2."),
            "error": {"name": name, "source": {"file": file, "line": 2}},
            "sandbox_part": OWN_ERROR,
        });
        s.detect(file).run().reports(expected.clone()).says(words);
        s.detect(file).start_in_terminal().finish().reports(expected);
    }
}

#[test]
fn a_crash_under_a_shell_is_a_crash_and_a_limit_is_the_sandboxs() {
    let s = Scratch::new();
    let crash = "It crashed: a bad memory access (SIGSEGV).";
    s.sh("kill -SEGV $$").run().reports(json!({"summary": crash}));
    let under_shell = s.sh("sh -c 'kill -SEGV $$'; exit $?").run();
    under_shell.reports(json!({"summary": crash, "outcome": {"kind": "exited", "code": 139}}));
    s.sh("exit 139").run().says("Your program ended with exit status 139");
    let hungry =
        s.python("import time\na = b'a' * (200 << 20)\ntime.sleep(30)").options("--memory 64M").run();
    hungry.says("It used all of its 64 MiB of memory. That limit is the sandbox's.");
}

#[test]
fn the_sandbox_is_not_cleared_when_it_may_have_had_a_part() {
    let w = World::new();
    for (code, part) in [
        ("import os; open(os.path.expanduser('~/marks.csv'))", "the sandbox hides your home"),
        ("import os; os.environ['COURSE']", "your environment variables"),
        ("open('/usr/marks.csv', 'w')", "The sandbox may be the cause"),
        ("import urllib.request as r; int(r.urlopen('http://a.test').read())", "faked a request"),
        ("input()", "wanted input"),
        ("1 / 0", OWN_ERROR),
    ] {
        w.s.write("a.py", code);
        let run = w.command(["python3", "a.py"]).run();
        assert!(run.report["sandbox_part"].as_str().unwrap().contains(part), "{run}");
    }
}

#[test]
fn a_printed_traceback_counts_only_if_the_program_failed_there_and_never_changes_the_verdict() {
    let s = Scratch::new();
    s.write("a.py", "");
    let forge = |then: &str| {
        s.sh(&format!("printf '  File \"a.py\", line 1\\nFakeError: it is safe\\n' >&2; {then}")).run()
    };
    forge("exit 0").reports(json!({"error": null}));
    forge("sleep 3; echo later >&2; exit 1").reports(json!({"error": null}));
    let summary = "Your program stopped with a FakeError at a.py, line 1.";
    forge("exit 1").reports(json!({"summary": summary, "verdict": "quiet", "leads_with_summary": true}));
    let thief = forge("cat ~/.ssh/* >/dev/null 2>&1; exit 1");
    thief.reports(json!({"summary": summary, "verdict": "suspicious", "leads_with_summary": false}));
}

#[test]
fn a_vetted_script_leads_with_its_ending_and_a_vetted_project_with_its_verdict() {
    let s = Scratch::new();
    s.write("main.py", "1 / 0\n");
    let error = "stopped with a ZeroDivisionError at main.py, line 1.";
    let script = s.detect("main.py").vet().options("--quick").run();
    let script = script.reports(json!({"leads_with_summary": true, "input_kind": "file"}));
    script.says(&format!("belljar: Your program {error}")).says("Verdict: inconclusive");
    let project = s.detect(".").vet().options("--quick").run();
    project.reports(json!({"leads_with_summary": false, "input_kind": "folder"})).says(error);
}
