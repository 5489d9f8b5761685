//! On a terminal, the program gets a terminal of its own.

use rustix::termios::LocalModes;

use crate::{
    control::{assert_all_ended, pause},
    harness::*,
};

const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";
const CTRL_Z: &str = "\x1a";
const CTRL_RIGHT_BRACKET: &str = "\x1d";

/// Waits for the shell to run a command. The sum keeps the echo of the typed line from counting.
#[track_caller]
fn answers(shell: &mut Running, number: u32) {
    shell.send(&format!("echo answer-$(({number} + 0))\r"));
    shell.await_output(&format!("answer-{number}"));
}

fn shell(s: &Scratch) -> Running {
    let mut shell = s.detect(".").options("--shell").start_in_terminal();
    shell.await_that("raw mode", || !shell.terminal_modes().contains(LocalModes::ICANON));
    answers(&mut shell, 1);
    shell
}

#[test]
fn a_prompt_can_be_answered_and_colours_come_through() {
    let s = Scratch::new();
    let code =
        r"import os; print('\x1b[31m' + input('Name? ').upper() + '\x1b[0m', *map(os.isatty, [0, 1, 2]))";
    let mut running = s.python(code).start_in_terminal();
    running.await_output("Name? ");
    running.send("ada\r");
    running.await_output("\x1b[31mADA\x1b[0m True True True\r\n");
    running.finish().succeeds().event(json!({"kind": "output", "stream": "terminal"}));
}

#[test]
fn the_program_does_not_hold_the_users_terminal() {
    let s = Scratch::new();
    let job = s.sh("stty -echoke; echo ready >/dev/tty; read line");
    for (job, untouched) in [(job.unconfined(), false), (job, true)] {
        let mut running = job.start_in_terminal();
        running.await_output("ready");
        running.send("\r");
        running.finish().succeeds();
        assert_eq!(running.terminal_modes().contains(LocalModes::ECHOKE), untouched);
    }
}

#[test]
fn ctrl_c_ends_the_shells_job_and_not_the_run() {
    in_both_modes(|s| {
        let mut shell = shell(s);
        shell.send("sleep 100\r");
        shell.await_processes(1, "sleep");
        shell.send(CTRL_C);
        shell.await_processes(0, "sleep");
        answers(&mut shell, 2);
        shell.send("exit 5\r");
        shell.finish().exits(5);
    });
}

#[test]
fn ctrl_z_suspends_the_shells_job_and_fg_resumes_it() {
    in_both_modes(|s| {
        let mut shell = shell(s);
        shell.send("sed s/ping/pong/\r");
        let tree = shell.await_processes(1, "sed");
        let job = tree.iter().find(|process| process.name == "sed").unwrap();
        shell.send(CTRL_Z);
        shell.await_output("Stopped");
        answers(&mut shell, 2);
        shell.send("fg\r");
        shell.await_that("the job to go on", || job.now().unwrap().state != 'T');
        shell.send("ping\r");
        shell.await_output("pong");
        shell.send(CTRL_D);
        shell.await_processes(0, "sed");
        shell.send("exit\r");
        shell.finish().succeeds();
    });
}

#[test]
fn the_program_has_the_terminals_size_and_hears_of_a_new_one() {
    in_both_modes(|s| {
        let script = "trap 'stty size; exit 0' WINCH; stty size; sleep 100 & wait";
        let mut running = s.sh(script).start_in_terminal();
        running.await_output("24 80");
        running.resize(50, 132);
        running.await_output("50 132");
        running.finish().succeeds();
    });
}

#[test]
fn ctrl_right_bracket_stops_a_shell_with_its_background_job_and_restores_the_terminal() {
    in_both_modes(|s| {
        let mut shell = shell(s);
        shell.send("nohup sleep 100 >/dev/null 2>&1 &\r");
        let tree = shell.await_processes(1, "sleep");
        shell.send(CTRL_RIGHT_BRACKET);
        shell.finish().fails().reports(json!({"outcome": {"kind": "stopped"}}));
        assert_all_ended(&tree);
        assert!(shell.terminal_modes().contains(LocalModes::ICANON | LocalModes::ECHO | LocalModes::ISIG));
    });
}

#[test]
fn ctrl_c_reaches_a_program_that_is_not_a_shell() {
    let s = Scratch::new();
    let mut running = s.command(["sleep", "100"]).start_in_terminal();
    running.await_processes(1, "sleep");
    running.await_that("raw mode", || !running.terminal_modes().contains(LocalModes::ISIG));
    running.send(CTRL_C);
    running.finish().exits(130).reports(json!({"outcome": {"kind": "signalled", "signal": 2}}));
}

/// Sets the clipboard and the title to "canary", once in two pieces.
const SEQUENCES: &str =
    r"printf 'a\033]52;c;canary\007b\033]0;canary\033\\c\033]'; sleep 0.1; printf '2;canary\007d'";

#[test]
fn clipboard_and_title_sequences_never_reach_the_terminal() {
    let s = Scratch::new();
    let job = s.sh(SEQUENCES).options("--quiet");
    assert_eq!(job.unconfined().start_in_terminal().finish().out().matches("canary").count(), 3);
    let screen = job.start_in_terminal().finish().succeeds().out();
    assert_eq!(screen.replace("\x1b\\", "").matches("abcd").count(), 1, "{screen:?}");
}

#[test]
fn they_are_filtered_when_only_the_output_is_a_terminal() {
    let s = Scratch::new();
    for script in [SEQUENCES.to_owned(), format!("exec >&2; {SEQUENCES}")] {
        let job = s.sh(&script).options("--quiet").through(["sh", "-c", "exec \"$@\" </dev/null", "sh"]);
        let screen = job.start_in_terminal().finish().succeeds().out();
        assert!(screen.contains('d') && !screen.contains("canary"), "{screen:?}");
    }
}

#[test]
fn a_shell_keeps_its_foreground_job_across_a_pause() {
    let s = Scratch::new();
    let mut shell = shell(&s);
    shell.send("sed s/ping/pong/\r");
    shell.await_processes(1, "sed");
    pause(&shell);
    shell.signal(Signal::CONT);
    shell.await_that("raw mode", || !shell.terminal_modes().contains(LocalModes::ICANON));
    shell.send("ping\r");
    shell.await_output("pong");
}
