//! Streams, exit statuses and options that scripts are written against.

use crate::harness::*;

#[test]
fn every_byte_passes_from_standard_input_to_standard_output() {
    let bytes: Vec<u8> = (0..=255).chain(*b"\r\n\x1b]0;title\x07").cycle().take(1 << 20).collect();
    let run = Scratch::new().command(["cat"]).input(&bytes).run().succeeds();
    assert!(run.stdout == bytes, "{} bytes arrived", run.stdout.len());
}

#[test]
fn output_arrives_while_the_program_waits_for_input() {
    let s = Scratch::new();
    let mut running = s.sh("printf 'Name? '; read name; echo $name").start();
    running.await_output("Name? ");
    running.send("Ada\n");
    running.finish().prints("Name? Ada\n");
}

#[test]
fn a_program_may_leave_its_input_unread() {
    Scratch::new().sh("head -c 1").input(vec![b'x'; 1 << 20]).run().prints("x");
}

#[test]
fn a_reader_that_goes_away_ends_the_program_as_in_any_pipeline() {
    let s = Scratch::new();
    let job = s.command(["yes"]).options("--max-output 1G").bounded();
    let run = job.through(["sh", "-c", "\"$@\" | head -n 1", "sh"]).run().prints("y\n");
    run.reports(json!({"outcome": {"kind": "signalled", "signal": 13}}));
}

#[test]
fn belljars_own_words_go_to_standard_error_and_end_with_a_summary() {
    let run = Scratch::new().sh("echo out; echo err >&2; echo x >$0").arg("made.txt").run().prints("out\n");
    let summary = run.stderr.split_once("err\n").expect("the program's standard error").1;
    assert!(summary.contains("made.txt") && summary.lines().count() < 25, "{summary}");
    assert!(!summary.to_lowercase().contains("safe"), "{summary}");
}

#[test]
fn quiet_drops_belljars_words_and_keeps_the_programs() {
    let run = Scratch::new().sh("echo out; echo err >&2; touch made").options("--quiet").run();
    assert_eq!(run.prints("out\n").stderr, "err\n");
}

#[test]
fn arguments_arrive_exactly() {
    let s = Scratch::new();
    let job = s.command(["printf", "[%s]", "two words", "", "$HOME", "*", "--quiet", "--", "a\nb"]);
    job.same_as_unconfined().prints("[two words][][$HOME][*][--quiet][--][a\nb]");
}

#[test]
fn the_program_starts_with_no_signal_blocked_or_ignored() {
    let s = Scratch::new();
    let run = s.command(["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]).run();
    run.prints("SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
}

#[test]
fn the_status_is_the_programs_own() {
    let s = Scratch::new();
    for code in [0, 1, 42, 125, 127, 255] {
        let run = s.sh(&format!("exit {code}")).run().exits(code);
        run.reports(json!({"outcome": {"kind": "exited", "code": code}}));
    }
}

#[test]
fn a_signal_gives_128_plus_its_number() {
    let s = Scratch::new();
    for signal in [9, 11, 15] {
        let run = s.sh(&format!("kill -{signal} $$")).run().exits(128 + signal).changes(&[]);
        run.reports(json!({"outcome": {"kind": "signalled", "signal": signal}}));
    }
}

#[test]
fn fail_on_is_met_by_an_inconclusive_run_before_any_other_status() {
    let s = Scratch::new();
    s.sh("true").options("--fail-on suspicious").run().exits(0);
    s.sh("exit 3").options("--fail-on suspicious").run().exits(3);
    s.sh("exit 127").options("--fail-on dangerous").run().exits(123);
    s.sh("sleep 20").options("--fail-on suspicious --timeout 0.2").run().exits(123);
    s.sh("exit 127").options("--fail-on suspicious --allow-inconclusive").run().exits(127);
}

#[test]
fn env_sets_variables_for_the_program() {
    let s = Scratch::new();
    let job = s.sh("echo \"$A|${B-unset}|$LANG\"").options("--env A=1=2 --env B= --env LANG=C");
    job.run().prints("1=2||C\n");
}

#[test]
fn env_does_not_reach_the_programs_that_build_the_sandbox() {
    let s = Scratch::new();
    let job = s.command(["/bin/true"]).options("--quiet --env LD_PRELOAD=/absent/canary.so");
    assert_eq!(job.run().succeeds().stderr.matches("canary.so").count(), 1);
}

#[test]
fn wrong_usage_of_run_gives_125() {
    let s = Scratch::new();
    for (options, culprit) in [
        ("--no-such-option", "--no-such-option"),
        ("--memory lots", "lots"),
        ("--timeout 0", "--timeout"),
        ("--processes 0", "--processes"),
        ("--env NAME", "NAME"),
        ("--trace some", "some"),
        ("--workspace other", "other"),
        ("--fail-on quiet", "quiet"),
    ] {
        assert_eq!(s.sh("echo ran").options(options).run().exits(125).says(culprit).out(), "");
    }
    s.belljar(["run"]).run().exits(125).says("PATH");
}

#[test]
fn wrong_usage_of_other_commands_gives_2() {
    let s = Scratch::new();
    for args in [&["no-such-command"][..], &["doctor", "--no-such-option"], &["profiles", "extra"]] {
        s.belljar(args).run().exits(2);
    }
}

#[test]
fn help_and_version_succeed() {
    let s = Scratch::new();
    assert!(s.belljar(["--help"]).run().succeeds().out().contains("doctor"));
    assert!(s.belljar(["run", "--help"]).run().succeeds().out().contains("--profile"));
    s.belljar(["--version"]).run().prints(&format!("belljar {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn data_and_settings_default_to_their_usual_places_in_the_home() {
    let s = Scratch::new();
    s.write(s.home.join(".config/belljar/profiles/mine.toml"), "extends = \"inspect\"\n");
    let job = s.sh("true").options("--profile mine").env("XDG_DATA_HOME", "").env("XDG_CONFIG_HOME", "");
    let id = job.run().succeeds().report["id"].as_str().unwrap().to_owned();
    assert!(s.home.join(format!(".local/share/belljar/runs/{id}/run.db")).is_file());
}

#[test]
fn a_closed_standard_input_reads_as_empty() {
    let s = Scratch::new();
    s.sh("cat; echo done").through(["sh", "-c", "exec \"$@\" <&-", "sh"]).run().prints("done\n");
}

#[test]
fn output_that_cannot_be_written_is_not_called_a_success() {
    let s = Scratch::new();
    s.sh("echo lost").through(["sh", "-c", "exec \"$@\" >/dev/full", "sh"]).run().fails();
}
