//! A batch's results, for reading. What came from a project is made inert, and stands last on its line.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use belljar_model::{
    BatchResult, ExerciseResult, Outcome, ProblemCode, Verdict,
    text::{count, inert},
    units,
};

use crate::{
    exercise,
    summary::{shorten, styled, word},
    verdict,
};

const NOT_RUN: &str = "not run";

pub fn write(out: &mut dyn Write, results: &[BatchResult]) -> io::Result<()> {
    let has_exercises = results.iter().any(|result| result.exercise.is_some());
    let graded = |words: &str| if has_exercises { format!("{words:<16} ") } else { String::new() };
    let heading =
        format!("{}{:<13} {:>8} {:>10}  {:<11} PATH", graded("EXERCISE"), "VERDICT", "CPU", "MEMORY", "RUN");
    writeln!(out, "{heading}")?;
    for result in results {
        let colour = result.verdict.map_or("1", verdict::colour);
        let verdict = styled(colour, &format!("{:<13}", result.verdict.map_or(NOT_RUN.to_owned(), word)));
        let cpu = result.usage.map(|usage| units::show_duration(usage.cpu_ms)).unwrap_or_default();
        let memory = result.usage.map(|usage| units::show_size(usage.peak_memory_bytes)).unwrap_or_default();
        let (grade, id) = (graded(&grade(result)), result.id.as_deref().unwrap_or_default());
        writeln!(out, "{grade}{verdict} {cpu:>8} {memory:>10}  {id:<11} {}", inert(&result.path))?;
        for line in details(result) {
            writeln!(out, "    {}", styled("2", &shorten(&line)))?;
        }
    }
    writeln!(out, "\n{}", totals(results))
}

fn grade(result: &BatchResult) -> String {
    match (&result.exercise, result.outcome) {
        (None, _) => String::new(),
        (_, Some(Outcome::Limit { limit })) => format!("{} limit", word(limit)),
        (Some(exercise), _) => name(exercise.result).to_owned(),
    }
}

fn name(result: ExerciseResult) -> &'static str {
    match result {
        ExerciseResult::Passed => "passed",
        ExerciseResult::WrongOutput => "wrong output",
        ExerciseResult::Crashed => "crashed",
        ExerciseResult::Limit => "at a limit",
        ExerciseResult::Unfinished => "unfinished",
    }
}

/// Why a result is not a plain success, the gravest reason first.
pub fn details(result: &BatchResult) -> Vec<String> {
    let mut alarms = result.findings.iter().filter(|finding| finding.counts());
    let alarm = alarms.next().map(|worst| match alarms.count() {
        0 => crate::verdict::summary_with_line(worst),
        others => {
            format!("The worst of {} findings: {}", others + 1, crate::verdict::summary_with_line(worst))
        }
    });
    let reason = match &result.exercise {
        _ if result.error.is_some() => result.error.as_ref().map(ToString::to_string),
        Some(exercise) if exercise.result != ExerciseResult::Passed => {
            exercise.mismatch.as_ref().map(exercise::describe).or(result.summary.clone())
        }
        _ => result.doubts.first().filter(|_| result.verdict == Some(Verdict::Inconclusive)).cloned(),
    };
    let causes = result
        .notices
        .iter()
        .filter(|notice| matches!(notice.code, ProblemCode::Input | ProblemCode::AcceptanceLapsed));
    let accepted = result.findings.iter().filter(|finding| finding.accepted).count() as u64;
    let accepted = (accepted > 0)
        .then(|| format!("{} accepted as reviewed.", count(accepted, "finding was", "findings were")));
    alarm
        .into_iter()
        .chain(reason)
        .chain(causes.map(|notice| notice.message.clone()))
        .chain(accepted)
        .collect()
}

fn totals(results: &[BatchResult]) -> String {
    let verdicts = tally(results.iter().filter_map(|result| result.verdict), word);
    let not_run = results.iter().filter(|result| result.verdict.is_none()).count();
    let verdicts: Vec<String> =
        verdicts.chain((not_run > 0).then(|| format!("{not_run} {NOT_RUN}"))).collect();
    let grades = results.iter().filter_map(|result| Some(result.exercise.as_ref()?.result));
    let grades: Vec<String> = tally(grades, |result| name(result).to_owned()).collect();
    let grades =
        if grades.is_empty() { String::new() } else { format!(" Exercises: {}.", grades.join(", ")) };
    let paths = count(results.len() as u64, "path", "paths");
    format!("{paths}: {}.{grades}\n`belljar show RUN` gives a run's whole report.", verdicts.join(", "))
}

fn tally<T: Ord>(all: impl Iterator<Item = T>, name: impl Fn(T) -> String) -> impl Iterator<Item = String> {
    let mut counts = BTreeMap::<T, usize>::new();
    all.for_each(|one| *counts.entry(one).or_default() += 1);
    counts.into_iter().map(move |(one, count)| format!("{count} {}", name(one)))
}
