//! What the program prints, on its way to a file, a pipe or a socket.

use crate::harness::*;

const CLIPBOARD: &str = "\x1b]52;c;Y2FuYXJ5\x07";

/// Runs a shell script outside, in the project, with Belljar as `$0`. `main.sh` sets the clipboard on both streams.
fn outside<'a>(s: &'a Scratch, script: &str) -> Job<'a> {
    s.write("main.sh", format!("echo 'a{CLIPBOARD}b'; echo 'c{CLIPBOARD}d' >&2"));
    s.sh(script).arg(s.binary()).offline().unconfined()
}

#[test]
fn vet_filters_what_it_prints_wherever_that_goes() {
    let s = Scratch::new();
    assert!(outside(&s, "sh main.sh 2>&1 | tee log").start_in_terminal().finish().out().contains(CLIPBOARD));
    let screen = outside(&s, "$0 vet main.sh 2>&1 | tee log").start_in_terminal().finish().succeeds().out();
    outside(&s, "$0 vet main.sh >file 2>&1").run().succeeds();
    for shown in [screen.replace('\r', ""), s.read("log"), s.read("file")] {
        assert!(shown.contains("ab\ncd\n") && !shown.contains("\x1b]"), "{shown:?}");
    }
}

#[test]
fn run_and_show_keep_the_clipboard_out_of_a_pipe_and_say_so() {
    let s = Scratch::new();
    let run = outside(&s, "$0 run --quiet --report report.json main.sh").run().prints("ab\n");
    let id = serde_json::from_str::<Value>(&s.read("report.json")).unwrap()["id"].take();
    let shown = outside(&s, "$0 show --output $1").arg(id.as_str().unwrap()).run().prints("ab\n");
    for ended in [run, shown] {
        assert!(ended.stderr.starts_with("cd\n"), "{ended}");
        ended.says("removed 2 escape sequences").says("--raw-output");
    }
    let whole = format!("a{CLIPBOARD}b\n");
    for command in ["run -q main.sh", "show --output $1"] {
        for script in [format!("$0 {command} --raw-output"), format!("$0 {command} >file 2>errors; cat file")]
        {
            let ended = outside(&s, &script).arg(id.as_str().unwrap()).run().prints(&whole);
            assert!(!ended.stderr.contains("Removed"), "{ended}");
        }
    }
}

#[test]
fn a_socket_is_guarded_like_a_pipe() {
    let s = Scratch::new();
    let parent = "import socket, subprocess, sys
ours, theirs = socket.socketpair()
subprocess.run(sys.argv[1:], stdout=theirs)
theirs.close()
sys.stdout.buffer.write(ours.makefile('rb').read())";
    outside(&s, "$0 run main.sh").through(["python3", "-c", parent]).run().prints("ab\n");
}

#[test]
fn a_sequence_cannot_be_put_together_from_pieces_or_from_both_streams() {
    let s = Scratch::new();
    let pieces = r"printf '\033]5'; sleep 0.2; printf '2;c;b25l\007'; printf '\033'; sleep 0.2; printf ']52;c;dHdv\007' >&2";
    s.write("pieces.sh", pieces);
    let screen =
        |command: &str| outside(&s, &format!("{command} pieces.sh | cat")).start_in_terminal().finish().out();
    assert!(screen("sh").contains("\x1b]52;c;b25l"));
    let guarded = screen("$0 run -q");
    assert!(!guarded.contains("\x1b]") && guarded.contains("]52;c;dHdv"), "{guarded:?}");
}

#[test]
fn reports_and_events_in_a_pipe_hold_no_sequence() {
    let s = Scratch::new();
    let out =
        outside(&s, "$0 run -q --events /dev/stdout --report /dev/stdout main.sh").run().succeeds().out();
    assert!(out.contains(r"\u001b]52;c;") && !out.contains('\x1b'), "{out}");
}

#[test]
fn binary_data_and_colours_go_through_a_pipe_unchanged() {
    let s = Scratch::new();
    let code = r"import random, sys
sys.stdout.buffer.write(b'\x1b[31mred\x1b[0m' + random.Random(1).randbytes(8 << 20) + b'\x1b')";
    let job = s.python(code).options("--quiet");
    let run = job.run().succeeds();
    assert!(run.stdout == job.unconfined().run().stdout, "{} bytes arrived", run.stdout.len());
    assert_eq!(run.stderr, "");
}
