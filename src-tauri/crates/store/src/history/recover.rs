//! Finishes a run whose Belljar died, from what it had recorded.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
};

use belljar_analysis::{Conclusion, EventCounter, conclude};
use belljar_model::{
    Change, Detail, EntryKind, Finding, Outcome, Problem, ProblemCode, Report, RunInfo, Usage, units,
};

use super::summary::SummaryFile;
use crate::{InheritedState, RecordReader, RecordWriter};

/// Makes and stores the run's report and summary. None for a run that never started. What can't be stored, as on a
/// full disk, is worked out again next time.
pub fn finish(folder: &Path) -> Result<Option<(Report, SummaryFile)>, Problem> {
    let reader = match RecordReader::open(folder) {
        Err(problem) if problem.code == ProblemCode::NewerStore || folder.join("summary.json").exists() => {
            return Err(problem);
        }
        reader => reader.ok(),
    };
    let Some((info, reader)) = reader.and_then(|reader| Some((reader.get::<RunInfo>("info").ok()??, reader)))
    else {
        return Ok(None);
    };
    if let Err(error) = belljar_workspace::remove_fork(folder) {
        tracing::warn!(?folder, %error, "could not remove the files of an interrupted pass");
    }
    let inherited_state = reader.get::<InheritedState>("legacy")?;
    let report = match reader.get("report")? {
        Some(report) => report,
        None => {
            let report = replay(info, &reader)?;
            drop(reader);
            tracing::info!(run = report.info.id, "recovered an interrupted run");
            if let Err(problem) = RecordWriter::reopen(folder).and_then(|writer| writer.finish(&report)) {
                tracing::warn!(cause = problem.message, "could not store the report of a recovered run");
            }
            report
        }
    };
    let entry = SummaryFile::finished(&report, folder, inherited_state.as_ref());
    if let Err(error) = entry.write(folder) {
        tracing::warn!(?folder, %error, "could not store the summary of a recovered run");
    }
    Ok(Some((report, entry)))
}

fn replay(info: RunInfo, reader: &RecordReader) -> Result<Report, Problem> {
    let (mut tally, mut usage) = (EventCounter::default(), Usage::default());
    let (mut findings, mut changes) = (HashMap::<u64, Finding>::new(), BTreeMap::new());
    let (mut notices, mut steps, mut dropped_files) = (Vec::new(), Vec::new(), Vec::new());
    reader.events(0, "1", |event| {
        tally.add(&event);
        usage.wall_ms = event.time_ms;
        match event.detail {
            Detail::Finding(finding) => _ = findings.insert(finding.id, *finding),
            Detail::Change(live) => _ = changes.insert(live.path, live.change),
            Detail::Notice(notice) => notices.push(notice),
            Detail::StepEnd(end) => steps.push(end),
            Detail::Dropped(file) => dropped_files.push(file),
            Detail::Output(output) => usage.output_bytes += output.chunk.as_bytes().len() as u64,
            Detail::Sample(sample) => {
                (usage.cpu_ms, usage.disk_bytes) = (sample.cpu_ms, sample.disk_bytes);
                usage.peak_memory_bytes = usage.peak_memory_bytes.max(sample.memory_bytes);
                usage.peak_processes = usage.peak_processes.max(sample.processes);
            }
            _ => {}
        }
        true
    })?;

    let (passes, steps) = steps.into_iter().partition(|end| end.pass.is_some());
    let mut findings: Vec<Finding> = findings.into_values().collect();
    findings.sort_by_key(|finding| (finding.severity, finding.id));
    let doubts =
        vec!["Belljar itself was ended during the run, so the last moments may not be recorded.".to_owned()];
    let Conclusion { verdict, headline, advice } = conclude(&findings, &doubts, &[], &[]);
    let message = "Only the changes that were seen before the interruption are listed. They can't be kept, and no run \
                   can go on from this one.";
    notices.push(Problem::new(ProblemCode::Incomplete, message, "Run it again."));
    let change = |(path, change): (String, Option<_>)| {
        Some(Change { path, change: change?, from: None, entry: EntryKind::File })
    };
    Ok(Report {
        passes,
        info,
        input_sha256: None,
        input_kind: None,
        outcome: Outcome::Interrupted,
        summary: format!(
            "Belljar was ended, and the run with it, after {}.",
            units::show_duration(usage.wall_ms)
        ),
        error: None,
        sandbox_part: None,
        leads_with_summary: false,
        usage,
        changes: changes.into_iter().filter_map(change).collect(),
        installation: Default::default(),
        hosts: tally.hosts(),
        previews: tally.previews,
        counts: tally.counts,
        syscalls: tally.syscalls,
        notices,
        verdict,
        headline,
        doubts,
        obstacle: None,
        advice,
        findings,
        code: Default::default(),
        indicators: Vec::new(),
        entry_points: Vec::new(),
        steps,
        offers: Vec::new(),
        dropped_files,
        dropped_events: 0,
        overview: None,
        exercise: None,
    })
}
