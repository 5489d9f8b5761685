//! `--input` and `--expect`.

use crate::harness::*;

const SUM: &str = "import sys; print('adding', file=sys.stderr); print(sum(map(int, sys.stdin)))";

fn classroom() -> Scratch {
    let s = Scratch::new();
    s.write(s.outside("work/in.txt"), "1\n2\n");
    s.write(s.outside("work/out.txt"), "\u{feff}3 \r\n\r\n");
    s
}

#[test]
fn a_folder_of_submissions_is_checked_under_classroom() {
    let s = classroom();
    let result = |result: &str| json!({"exercise": {"result": result}});
    let limit = |limit: &str| json!({"exercise": {"result": "limit"}, "outcome": {"limit": limit}});
    let mismatch = json!({"line": 1, "expected": "3", "actual": "12"});
    let submissions = [
        ("right/main.py", SUM, result("passed")),
        ("wrong/main.py", "print(input() + input())", json!({"exercise": {"mismatch": mismatch}})),
        ("raises/main.py", "print(3); 1 / 0", result("crashed")),
        ("signalled/main.sh", "echo 3; kill -SEGV $$", result("crashed")),
        ("greedy/main.py", "a = b'x' * (300 << 20); print(3)", limit("memory")),
        ("chatty/main.sh", "yes 3", limit("output")),
    ];
    let words = ["vet", "--input", "in.txt", "--expect", "out.txt", "--memory", "100M", "--json"];
    let mut job = s.belljar(words).bounded();
    for (file, code, _) in &submissions {
        job = job.arg(s.write(file, code).parent().unwrap());
    }
    let results = job.run().exits(122).json()["results"].take();
    for (index, (_, _, expected)) in submissions.iter().enumerate() {
        assert!(matches(&results[index], expected), "{}", results[index]);
    }
    let usage = &results[0]["usage"];
    assert!(
        usage["cpu_ms"].as_u64() > Some(0) && usage["peak_memory_bytes"].as_u64() > Some(1 << 20),
        "{usage}"
    );
    let stored = s.belljar(["show", "--json", results[1]["id"].as_str().unwrap()]).run().json();
    assert!(matches(&stored, &json!({"profile": {"name": "classroom"}, "exercise": {"mismatch": mismatch}})));
}

#[test]
fn the_table_names_the_line_or_the_limit() {
    let s = classroom();
    s.write("a.sh", r"printf '3\n\033[2J'");
    s.write("b.sh", "while :; do :; done");
    s.write("c.py", SUM);
    let check = |paths: &[&str]| {
        s.belljar(["vet", "--input", "in.txt", "--expect", "out.txt", "--cpu-time", "1"].iter().chain(paths))
    };
    let out = check(&["project/a.sh", "project/b.sh"]).bounded().run().exits(122).out();
    for words in
        ["\nwrong output ", r#"line 2: expected the end, got "\u{1b}[2J""#, "\ncpu limit ", "1 at a limit."]
    {
        assert!(out.contains(words), "{words}: {out}");
    }
    assert!(check(&["project/c.py"]).run().succeeds().out().contains("\npassed "));
    assert!(check(&["project", "--", "echo", "3"]).run().succeeds().out().contains("\npassed "));
}

#[test]
fn one_run_shows_its_output_and_says_whether_it_is_right() {
    let s = classroom();
    let sum = s.python(SUM).options("--expect out.txt");
    let passed = json!({"exercise": {"result": "passed"}, "profile": {"name": "classroom"}});
    sum.clone().options("--input in.txt").input("5\n").run().prints("3\n").reports(passed.clone());
    sum.clone().options("--input in.txt").start_in_terminal().finish().succeeds().reports(passed);
    sum.input("5\n").run().exits(122).says(r#"line 1: expected "3", got "5""#);
    s.sh("echo 3; exit 7").options("--expect out.txt").run().exits(7).says("crashed");
    assert!(s.sh("echo 3").run().report.get("exercise").is_none());
}

#[test]
fn files_that_cannot_be_used_are_named_before_anything_runs() {
    let s = classroom();
    s.write(s.outside("work/wide.txt"), b"\xff\xfe3\0");
    let cases = [
        ("--expect absent.txt", "absent.txt: no such file"),
        ("--expect out.txt --input project", "project: is a directory"),
        ("--expect wide.txt", "UTF-16"),
        ("--expect /dev/zero", "larger than"),
        ("--input in.txt", "--expect"),
    ];
    for (options, cause) in cases {
        for verb in ["run", "vet"] {
            s.belljar([verb, "project"].into_iter().chain(options.split(' '))).run().exits(125).says(cause);
        }
    }
}
