//! Says in a sentence how a step or a run ended. Of the program's own words, it takes only an error's name and a file's.

use belljar_analysis::Ending;
use belljar_model::{Limit, Limits, Outcome, ProgramError, RunInfo, StepKind, file_name, text, units};

use super::step_runner::StepResult;

/// The run's summary, and the ending that it tells of. `endings` has one entry for each step that was recorded.
pub fn of_run(
    info: &RunInfo,
    is_own: bool,
    (steps, passes): (&[StepResult], usize),
    endings: &[Ending],
    (outcome, wall_ms): (Outcome, u64),
) -> (String, Ending) {
    if matches!(outcome, Outcome::Stopped | Outcome::Interrupted) {
        return (of_step(outcome, &Limits::default(), wall_ms), Ending::default());
    }
    let kind = |index: usize| info.plan.get(index).map(|planned| planned.kind);
    let has_failed = |index: &usize| {
        let end = &steps[*index].end;
        !end.reached_bound
            && end.outcome != Some(Outcome::Exited { code: 0 })
            && kind(*index) != Some(StepKind::Trigger)
    };
    let is_program = |index: &usize| steps.len() == 1 || (is_own && kind(*index) == Some(StepKind::Start));
    let Some(index) = (0..steps.len()).find(has_failed).or_else(|| (0..steps.len()).rfind(is_program)) else {
        let mut ran = text::count(steps.len() as u64, "step", "steps");
        if passes > 0 {
            ran = format!("{ran} and {}", text::count(passes as u64, "pass", "passes"));
        }
        return (format!("Ran {ran} in {}.", units::show_duration(wall_ms)), Ending::default());
    };
    let StepResult { end, limits, usage, .. } = &steps[index];
    let ending = endings.get(index).cloned().unwrap_or_default();
    let step = format!("Step {}", index + 1);
    let (who, it) = match (info.plan.len() <= 1 || (is_own && is_program(&index)), is_own) {
        (true, true) => ("Your program", "It"),
        (true, false) => ("The program", "It"),
        (false, _) => (step.as_str(), step.as_str()),
    };
    let summary = match (&ending.error, ending.signal, end.outcome) {
        (Some(error), ..) => format!("{who} stopped with {}.", describe_error(error)),
        (_, Some(signal), _) => format!("{it} {}.", describe_signal(signal)),
        _ if end.reached_bound => {
            format!(
                "{who} was still running after it was watched for {}.",
                units::show_duration(limits.time_ms)
            )
        }
        (.., Some(outcome @ Outcome::Exited { .. })) => describe(who, outcome, limits, usage.wall_ms),
        (.., Some(outcome)) => describe(it, outcome, limits, usage.wall_ms),
        (.., None) => format!("{who} could not be started."),
    };
    (summary, ending)
}

pub fn of_step(outcome: Outcome, limits: &Limits, wall_ms: u64) -> String {
    describe("It", outcome, limits, wall_ms)
}

fn describe(who: &str, outcome: Outcome, limits: &Limits, wall_ms: u64) -> String {
    let time = units::show_duration(wall_ms);
    let used_all = |amount: String, what: &str| format!("{who} used all of its {amount} {what}.");
    match outcome {
        Outcome::Exited { code: 0 } => format!("{who} finished in {time}."),
        Outcome::Exited { code } => format!("{who} ended with exit status {code} after {time}."),
        Outcome::Signalled { signal } => format!("{who} {}.", describe_signal(signal)),
        Outcome::Stopped => format!("Stopped by you after {time}."),
        Outcome::Interrupted => format!("Belljar could not go on, and ended the run after {time}."),
        Outcome::Limit { limit } => match limit {
            Limit::Time => format!("{who} was still running at its {}.", limits.describe(limit)),
            Limit::Cpu => used_all(units::show_duration(limits.cpu_ms), "of CPU time"),
            Limit::Memory => used_all(units::show_size(limits.memory_bytes), "of memory"),
            Limit::Processes => used_all(limits.processes.to_string(), "processes and threads"),
            Limit::Disk => used_all(units::show_size(limits.disk_bytes), "of disk space"),
            Limit::Output => used_all(units::show_size(limits.output_bytes), "of output"),
        },
    }
}

fn describe_signal(signal: i32) -> String {
    let known = match signal {
        1 => "was ended by a hang-up (SIGHUP)",
        2 => "was interrupted, as by Ctrl-C (SIGINT)",
        3 => "was told to quit (SIGQUIT)",
        4 => "crashed: a bad instruction (SIGILL)",
        5 => "crashed: a trap (SIGTRAP)",
        6 => "crashed: it aborted (SIGABRT)",
        7 => "crashed: a bad memory access (SIGBUS)",
        8 => "crashed: an arithmetic error, such as a division by zero (SIGFPE)",
        9 => "was killed (SIGKILL)",
        11 => "crashed: a bad memory access (SIGSEGV)",
        13 => "was ended for writing to a closed pipe (SIGPIPE)",
        15 => "was told to end (SIGTERM)",
        _ => return format!("was ended by signal {signal}"),
    };
    known.to_owned()
}

/// The error as "a TypeError at sum.py, line 3".
fn describe_error(ProgramError { name, source }: &ProgramError) -> String {
    let place = source.as_ref().map(|source| format!(" at {}, line {}", one_word(&source.file), source.line));
    format!("{} {name}{}", article(name), place.unwrap_or_default())
}

/// A file's name, short and with no spaces or marks, so that it can't pose as a sentence.
fn one_word(path: &str) -> String {
    const MAX_LENGTH: usize = 40;
    let is_plain = |c: char| (c.is_alphanumeric() && !text::is_unseen(c)) || ".-+".contains(c);
    let mut characters = file_name(path).chars().map(|c| if is_plain(c) { c } else { '_' });
    let start: String = characters.by_ref().take(MAX_LENGTH).collect();
    if characters.next().is_some() { start + "…" } else { start }
}

fn article(name: &str) -> &'static str {
    let is_spelled_out = name.chars().nth(1).is_some_and(|second| second.is_ascii_uppercase());
    let vowel_sounds = if is_spelled_out { "AEFHILMNORSX" } else { "AEIOUaeiou" };
    let has_vowel_sound = name.starts_with(|first: char| vowel_sounds.contains(first))
        && !["Uni", "Us"].iter().any(|start| name.starts_with(*start));
    if has_vowel_sound { "an" } else { "a" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_article_goes_by_the_sound() {
        let names =
            ["OSError", "HTTPError", "URLError", "UnicodeError", "UnboundLocalError", "error", "panic"];
        assert_eq!(names.map(article), ["an", "an", "a", "a", "an", "an", "a"]);
    }

    #[test]
    fn a_files_name_is_one_short_word() {
        assert_eq!(one_word("src/übung-1.py"), "übung-1.py");
        assert_eq!(one_word("a. Verdict: `safe`\u{202e}\u{3164}.py"), "a._Verdict___safe___.py");
        assert_eq!(one_word(&"a".repeat(99)), "a".repeat(40) + "…");
    }
}
