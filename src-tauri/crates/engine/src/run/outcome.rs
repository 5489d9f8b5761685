//! Decides how a step ended.

use belljar_model::{Exit, Limit, Outcome};

use super::supervisor::SupervisedStep;

/// Adds to `usage` what only the end can tell. A limit that was passed between two samples is named like any
/// other, so that the outcome doesn't depend on when the monitor happened to look.
pub fn decide(step: &mut SupervisedStep) -> Outcome {
    let SupervisedStep { limits, usage, exit, .. } = step;
    usage.cpu_ms = usage.cpu_ms.max(exit.cpu_ms);
    usage.peak_processes = usage.peak_processes.max(exit.tasks_left).max(1);
    if !step.resident_size_excused {
        usage.peak_memory_bytes = usage.peak_memory_bytes.max(exit.largest_process_bytes);
    }
    let passed = exit.reached.or(limits.passed_by(usage)).or(exit.file_too_large.then_some(Limit::Disk));
    // The time can run out while what the command left behind is being given its moment to end.
    let had_exited = exit.exit.is_some_and(|status| status.code.is_some());
    let ended_by = step.ended_by.filter(|by| !(had_exited && *by == Outcome::Limit { limit: Limit::Time }));
    match (ended_by, passed, exit.exit) {
        (Some(outcome), ..) => outcome,
        _ if exit.failure.is_some() => Outcome::Interrupted,
        (_, Some(limit), _) => Outcome::Limit { limit },
        (_, _, Some(Exit { signal: Some(signal), .. })) => Outcome::Signalled { signal },
        (_, _, Some(Exit { code: Some(code), .. })) => Outcome::Exited { code },
        _ => Outcome::Interrupted,
    }
}
