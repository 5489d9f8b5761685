//! The program takes from Belljar's standard input only what it reads, and a file stays a file.

use crate::harness::*;

/// Runs a shell script outside, in the project, with Belljar as `$0`.
fn outside<'a>(s: &'a Scratch, script: &str) -> Job<'a> {
    s.command(["bash", "-c", script]).arg(s.binary()).offline().unconfined()
}

/// Starts `script` with `numbers` coming from a pipe, a file and a socket in turn.
fn from_each_source(s: &Scratch, script: &str) -> [Finished; 3] {
    const SOCKET: &str = "import socket, subprocess, sys
ours, theirs = socket.socketpair()
script = subprocess.Popen(sys.argv[1:], stdin=theirs)
ours.sendall(open('numbers', 'rb').read())
ours.close()
sys.exit(script.wait())";
    [
        outside(s, &format!("cat numbers | {{ {script}; }}")),
        outside(s, &format!("{{ {script}; }} <numbers")),
        outside(s, script).through(["python3", "-c", SOCKET]),
    ]
    .map(|job| job.run().succeeds())
}

#[test]
fn a_loop_over_names_vets_every_one() {
    let s = Scratch::new();
    for name in ["a", "b", "c"] {
        s.write(format!("{name}.sh"), format!("echo ran {name}"));
    }
    s.write("numbers", "a.sh\nb.sh\nc.sh\n");
    for run in from_each_source(&s, "while read f; do $0 vet --quiet $f; done") {
        run.prints("ran a\nran b\nran c\n");
    }
}

#[test]
fn what_the_program_did_not_read_is_left_for_the_next_command() {
    let s = Scratch::new();
    let numbers: String = (1..60_000).map(|number| format!("{number}\n")).collect();
    s.write("numbers", &numbers);
    let script = "read first; $0 run -q . -- sh -c 'read line; echo $line; head -c 200001'; echo -n '|'; cat";
    let expected = format!("{}|{}", &numbers[2..200_005], &numbers[200_005..]);
    for run in from_each_source(&s, script) {
        assert!(run.out() == expected, "the mark is at {:?} of {}", run.out().find('|'), run.stdout.len());
    }
}

#[test]
fn each_step_of_a_vetting_reads_on_where_the_last_one_stopped() {
    let s = Scratch::new();
    s.write("numbers", "1\n2\n3\n");
    s.write("plan.toml", "[[step]]\nline = 'read n; echo got $n'\n".repeat(2));
    for run in from_each_source(&s, "$0 vet -q --plan plan.toml .; cat") {
        run.prints("got 1\ngot 2\n3\n");
    }
}

#[test]
fn a_conversation_through_a_pipe_goes_on_line_by_line() {
    let s = Scratch::new();
    let mut running = s.sh("while read word; do echo heard-$word; done; echo end").start();
    for word in ["a", "b", "c"] {
        running.send(&format!("{word}\n"));
        running.await_output(&format!("heard-{word}"));
    }
    running.send_and_close(b"d\n".to_vec());
    running.finish().prints("heard-a\nheard-b\nheard-c\nheard-d\nend\n");
}

/// Prints the input three times, read in ways that work only on a regular file.
pub const READS_A_FILE: &str = "import mmap, os
size = os.fstat(0).st_size
print((os.read(0, size) + mmap.mmap(0, size, prot=mmap.PROT_READ)[:]).decode() + open('/dev/stdin').read(), end='')";

#[test]
fn a_file_is_a_regular_file_to_the_program() {
    let s = Scratch::new();
    s.write("main.py", READS_A_FILE);
    s.write("in", "7\n");
    s.write("out", "7\n7\n7\n");
    for script in
        ["python3 main.py <in", "$0 run . <in", "$0 vet main.py <in", "$0 run . --input in --expect out"]
    {
        outside(&s, script).run().prints("7\n7\n7\n");
    }
    let table = outside(&s, "$0 vet --input in --expect out main.py main.py").run().succeeds().out();
    assert!(table.contains("2 passed"), "{table}");
}

#[test]
fn the_copy_of_a_file_cannot_be_changed_and_is_not_counted_as_the_programs_memory() {
    let s = Scratch::new();
    let code = "import mmap, os, time
for change in (lambda: os.write(0, b'x'), lambda: os.write(os.open('/dev/stdin', os.O_WRONLY), b'x')):
    try: change()
    except OSError: print('refused')
mapped = mmap.mmap(0, 0, prot=mmap.PROT_READ)
print(mapped.find(b'x'))
time.sleep(0.5)";
    s.write("main.py", code);
    outside(&s, "truncate -s 60M in; $0 run --memory 40M main.py <in").run().prints("refused\nrefused\n-1\n");
}

#[test]
fn input_that_cannot_be_read_is_empty() {
    let s = Scratch::new();
    s.write("in", "7\n");
    outside(&s, "$0 run . -- cat 0>>in && $0 run . -- cat <.").run().prints("");
}

#[test]
fn a_file_too_large_to_copy_comes_through_a_pipe_and_a_failure_says_so() {
    let s = Scratch::new();
    s.write("main.py", "import os; print(os.read(0, 2).decode(), flush=True); os.lseek(0, 0, os.SEEK_SET)");
    s.write("in", "abcd");
    let script = "truncate -s 3G in; { $0 run main.py; head -c 2; } <in";
    outside(&s, script).run().prints("ab\ncd").says("gave it through a pipe");
}

#[test]
fn input_that_an_editor_saved_oddly_is_named_when_the_program_fails() {
    let s = Scratch::new();
    s.write("main.sh", r#"read -r n; test "$n" = 7 && echo 7"#);
    s.write("out", "7\n");
    for (input, cause) in [
        (&b"\xef\xbb\xbf7\n"[..], "byte order mark"),
        (b"\xff\xfe7\0\n\0", "UTF-16"),
        (b"7\r\n", "CRLF"),
        (b"7\xa0\n", "not valid UTF-8"),
    ] {
        s.write("in", input);
        outside(&s, "$0 run -q --input in --expect out main.sh").run().exits(1).says(cause);
        let table = outside(&s, "$0 vet --input in --expect out main.sh").run().exits(122).out();
        assert!(table.contains(cause), "{table}");
    }
    s.detect("main.sh").input("\u{feff}7\n").run().exits(1).says("byte order mark").notice("input");
}

#[test]
fn the_input_is_not_blamed_for_a_success_or_by_a_program_that_never_read_it() {
    let s = Scratch::new();
    for (script, input) in [("cat", "\u{feff}7\n"), ("exit 1", "\u{feff}7\n"), ("grep 8", "7\r\n")] {
        let run = s.sh(script).input(input).run();
        assert!(run.listed("notices", json!({"code": "input"})).is_empty(), "{run}");
    }
}

#[test]
fn an_expected_output_that_is_not_utf8_is_named() {
    let s = Scratch::new();
    s.write("main.sh", "echo café");
    s.write("wide", b"c\0a\0f\0e\0\n\0");
    s.write("latin", b"caf\xe9\n");
    outside(&s, "$0 run --expect wide main.sh").run().exits(125).says("UTF-16");
    outside(&s, "$0 run --expect latin main.sh").run().exits(122).says("expected output is not valid UTF-8");
}
