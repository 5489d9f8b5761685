//! Works out why a step ended as it did: the program's error or crash, and the sandbox's part in it.

mod errors;

use std::collections::BTreeSet;

use belljar_model::{
    AttemptResult, Detail, Event, Exec, FileAttempt, Outcome, OutputChannel, Problem, ProblemCode,
    ProgramError, StepEnd,
};

use crate::{files::SandboxFiles, hints::FailureHints, process_table::TrackedProcess};

/// How much of the end of each stream is kept. A stack overflow's trace is long.
const TAIL: usize = 64 * 1024;
/// A program that went on for this long after it printed an error has survived it.
const SURVIVED_MS: u64 = 2000;
const SIGABRT: i32 = 6;

/// What is known of a step's end, beyond its outcome.
#[derive(Debug, Clone, Default)]
pub struct Ending {
    pub error: Option<ProgramError>,
    /// The signal that ended the program, where a shell has turned it into an exit status.
    pub signal: Option<i32>,
    /// What was seen of the sandbox's part, as a sentence with no text from the project.
    pub sandbox_part: Option<String>,
}

#[derive(Default)]
struct StreamTail {
    bytes: Vec<u8>,
    last_ms: u64,
}

/// Follows one step.
#[derive(Default)]
pub struct EndingEvidence {
    /// Standard error or the terminal, and then standard output.
    tails: [StreamTail; 2],
    /// When a process last printed or ended.
    last_ms: u64,
    /// The signals that have ended processes. None stands for an end that the kernel did not explain.
    signals: BTreeSet<Option<i32>>,
    has_blocked_or_faked: bool,
    has_missed_file: bool,
    /// An earlier step had something blocked or faked, such as a download that this one needs.
    follows_blocked_step: bool,
}

impl EndingEvidence {
    /// Takes what was seen of the step that has ended, and gets ready for the next.
    pub fn take_step(&mut self) -> Self {
        let follows_blocked_step = self.follows_blocked_step || self.has_blocked_or_faked;
        std::mem::replace(self, Self { follows_blocked_step, ..Self::default() })
    }

    pub fn add(&mut self, event: &Event, process: &TrackedProcess) {
        let result = match &event.detail {
            Detail::Output(output) => {
                let tail = &mut self.tails[usize::from(matches!(output.stream, OutputChannel::Stdout))];
                if event.time_ms.saturating_sub(tail.last_ms) >= SURVIVED_MS {
                    tail.bytes.clear();
                }
                tail.bytes.extend(output.chunk.as_bytes());
                if tail.bytes.len() > 2 * TAIL {
                    tail.bytes.drain(..tail.bytes.len() - TAIL);
                }
                (tail.last_ms, self.last_ms) = (event.time_ms, event.time_ms);
                return;
            }
            Detail::Exit(exit) if exit.outlived.is_none() => {
                self.last_ms = event.time_ms;
                self.signals.extend(exit.code.is_none().then_some(exit.signal));
                return;
            }
            _ if event.routine.is_some() => return,
            Detail::File(FileAttempt { attempt, .. }) | Detail::Exec(Exec { attempt, .. }) => attempt.result,
            Detail::Network(network) => network.attempt.result,
            Detail::Syscall(call) => call.attempt.result,
            _ => return,
        };
        match result {
            AttemptResult::Allowed => {}
            // A compiler's search for its libraries says nothing about the program.
            AttemptResult::Missing => {
                self.has_missed_file |= !process.scripts.is_empty()
                    && matches!(&event.detail, Detail::File(file) if !errors::is_usual_miss(&file.path));
            }
            AttemptResult::Blocked | AttemptResult::Decoy | AttemptResult::Faked => {
                self.has_blocked_or_faked = true
            }
        }
    }

    /// `notices` are those that the step's end has led to. `was_blocked` says that a blocker is tied to its failure.
    pub fn finish(
        self,
        end: &StepEnd,
        notices: &[Problem],
        was_blocked: bool,
        hints: &FailureHints,
        files: &SandboxFiles,
    ) -> Ending {
        let only_part = |part: &str| Ending { sandbox_part: Some(part.to_owned()), ..Ending::default() };
        let (status, signal) = match end.outcome {
            None | Some(Outcome::Stopped | Outcome::Interrupted) => return Ending::default(),
            Some(Outcome::Limit { .. }) if end.reached_bound => {
                return only_part("The sandbox ended it there, as planned.");
            }
            Some(Outcome::Limit { .. }) => return only_part("That limit is the sandbox's."),
            Some(Outcome::Exited { code: 0 }) if self.has_blocked_or_faked => {
                return only_part("The sandbox blocked or faked some of what it tried.");
            }
            Some(Outcome::Exited { code: 0 }) if self.follows_blocked_step => {
                return only_part("The sandbox blocked or faked something in an earlier step.");
            }
            Some(Outcome::Exited { code: 0 }) => {
                return only_part("The sandbox was not seen to block or fake anything.");
            }
            Some(Outcome::Exited { code }) => (code, self.signal_behind(code)),
            Some(Outcome::Signalled { signal }) => (128 + signal, Some(signal)),
        };
        let recent = self.tails.iter().filter(|tail| self.last_ms.saturating_sub(tail.last_ms) < SURVIVED_MS);
        let outputs: Vec<_> = recent.map(|tail| String::from_utf8_lossy(&tail.bytes)).collect();
        // Of the signals, only an abort follows a message.
        let can_have_error = signal.is_none_or(|signal| signal == SIGABRT);
        let error = outputs
            .iter()
            .filter(|_| can_have_error)
            .find_map(|output| errors::read_error(output, status, files));
        let cause = known_cause(notices, was_blocked, hints)
            .or_else(|| outputs.iter().find_map(|output| errors::sandbox_cause(output)))
            .or_else(|| errors::sandbox_cause(&hints.tail()));
        Ending { error, signal, sandbox_part: Some(self.part_in_failure(cause)) }
    }

    /// The signal for which a shell reports this status, unless no process can have been ended by it.
    fn signal_behind(&self, status: i32) -> Option<i32> {
        let signal = Some(status - 128).filter(|signal| (1..32).contains(signal))?;
        let may_have_crashed = matches!(signal, 4..=8 | 11) && self.signals.contains(&None);
        (may_have_crashed || self.signals.contains(&Some(signal))).then_some(signal)
    }

    fn part_in_failure(&self, cause: Option<&str>) -> String {
        let seen = match cause {
            Some(cause) => return format!("The sandbox may be the cause: {cause}."),
            None if self.has_blocked_or_faked => "The sandbox blocked or faked some of what it tried",
            None if self.follows_blocked_step => "The sandbox blocked or faked something in an earlier step",
            None if self.has_missed_file => "It looked for a file that the sandbox does not have",
            None => return "Nothing points to the sandbox, so the error may well be its own.".to_owned(),
        };
        format!("{seen}, which may have played a part.")
    }
}

/// The cause that the blockers, the notices or the hints point to, as a clause.
fn known_cause(notices: &[Problem], was_blocked: bool, hints: &FailureHints) -> Option<&'static str> {
    let has = |code: ProblemCode| notices.iter().any(|notice| notice.code == code);
    let causes = [
        (has(ProblemCode::WantsFolder), "a lone script runs without the files beside it"),
        (has(ProblemCode::WantsDisplay), "it has no display"),
        (has(ProblemCode::WantsSound), "it has no sound device"),
        (has(ProblemCode::DiskFull), "a disk was full"),
        (has(ProblemCode::WantsNetwork), "it blocked or faked a request to the network"),
        (was_blocked, "it blocked or faked something that the program tried"),
        (hints.mentions_missing_input(), "the program wanted input or a terminal, and got none"),
    ];
    causes.into_iter().find_map(|(applies, cause)| applies.then_some(cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sandbox_is_not_cleared_after_it_blocked_an_earlier_step() {
        for has_blocked_or_faked in [false, true] {
            let mut evidence = EndingEvidence { has_blocked_or_faked, ..EndingEvidence::default() };
            assert!(!evidence.take_step().follows_blocked_step);
            for _ in 0..2 {
                let part = evidence.take_step().part_in_failure(None);
                assert_eq!(part.contains("in an earlier step"), has_blocked_or_faked, "{part}");
            }
        }
    }
}
