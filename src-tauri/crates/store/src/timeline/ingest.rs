//! Reads new events from the record into the index.

use std::{borrow::Cow, sync::mpsc, thread};

use belljar_model::{AttemptResult, Detail, Event, Problem, SourceLine, file_name};
use serde::Deserialize;

use super::{
    index::{Index, IndexedEvent, NONE, Row, RowClass, RowKind},
    replay::is_replayed,
    templates::AttemptClass,
};
use crate::{RecordReader, record::RawEvent};

const BATCH_BYTES: usize = 256 << 10;

/// Events on their way from the thread that reads to the one that parses.
#[derive(Default)]
struct EventBatch {
    /// `seq`, `time_ms`, `pid`, and the lengths of the JSON and the output in `bytes`.
    heads: Vec<(u64, u64, u32, usize, Option<usize>)>,
    bytes: Vec<u8>,
}

impl EventBatch {
    fn push(&mut self, RawEvent { seq, time_ms, pid, json, output }: RawEvent) {
        self.heads.push((seq, time_ms, pid, json.len(), output.map(<[u8]>::len)));
        self.bytes.extend_from_slice(json);
        self.bytes.extend_from_slice(output.unwrap_or_default());
    }

    fn events(&self) -> impl Iterator<Item = RawEvent<'_>> {
        let mut rest = &self.bytes[..];
        let mut take = move |length| rest.split_off(..length).unwrap_or_default();
        self.heads.iter().map(move |&(seq, time_ms, pid, json, output)| RawEvent {
            seq,
            time_ms,
            pid,
            json: take(json),
            output: output.map(&mut take),
        })
    }
}

/// Reads up to `most` events, and returns whether it stopped at that limit.
pub fn read(index: &mut Index, reader: &mut RecordReader, most: u64) -> Result<bool, Problem> {
    let after = u64::from(index.seq());
    let (read, parsed) = thread::scope(|threads| {
        let (sender, batches) = mpsc::sync_channel(4);
        let reader = &mut *reader;
        let reading = threads.spawn(move || {
            let (mut batch, mut count) = (EventBatch::default(), 0);
            let read = reader.raw_events(after, "1", |event| {
                batch.push(event);
                count += 1;
                let is_received =
                    batch.bytes.len() < BATCH_BYTES || sender.send(std::mem::take(&mut batch)).is_ok();
                Ok(is_received && count < most)
            });
            let _ = sender.send(batch);
            read.map(|()| count == most)
        });
        let parsed =
            batches.into_iter().try_for_each(|batch| batch.events().try_for_each(|raw| index.take(raw)));
        (reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), parsed)
    });
    parsed.map_err(|error| reader.damaged(error))?;
    read
}

/// Text that is borrowed unless it has escapes. Serde does that for a `Cow` only where it is the field itself.
#[derive(Default, Deserialize)]
struct BorrowedText<'a>(#[serde(borrow)] Cow<'a, str>);

/// A file attempt or a system call. Nearly all events are one of these, and this is read several times faster than
/// an [`Event`], whose tag and flattened fields make Serde copy everything first.
#[derive(Deserialize)]
struct BorrowedAttempt<'a> {
    #[serde(borrow, default)]
    operation: BorrowedText<'a>,
    #[serde(borrow, default)]
    path: BorrowedText<'a>,
    #[serde(borrow, default)]
    target: BorrowedText<'a>,
    #[serde(borrow, default)]
    mode: BorrowedText<'a>,
    #[serde(borrow, default)]
    name: BorrowedText<'a>,
    #[serde(borrow, default)]
    errno: BorrowedText<'a>,
    result: AttemptResult,
    #[serde(borrow, default)]
    reason: BorrowedText<'a>,
    #[serde(borrow)]
    routine: Option<BorrowedText<'a>>,
    source: Option<SourceLine>,
}

impl Index {
    fn take(&mut self, raw: RawEvent) -> Result<(), Box<dyn std::error::Error>> {
        // Events that could not be stored leave a gap, of no more than a few batches.
        if raw.seq - u64::from(self.seq()) > 1 << 24 || raw.seq >= u64::from(NONE) {
            return Err(format!("its event {} is out of order", raw.seq).into());
        }
        if let Some((attempt_class, path)) = self.templates.fit(raw.json) {
            self.enter(raw);
            self.set_line(attempt_class.line);
            self.take_file(raw.pid, attempt_class.class, attempt_class.writes.then_some(path), &[path]);
            return Ok(());
        }
        let kind =
            [(RowKind::File, &br#"{"kind":"file","#[..]), (RowKind::Syscall, br#"{"kind":"syscall","#)]
                .into_iter()
                .find_map(|(kind, start)| raw.json.starts_with(start).then_some(kind));
        match kind {
            Some(kind) => {
                let attempt = serde_json::from_str(str::from_utf8(raw.json)?)?;
                self.enter(raw);
                self.take_attempt(kind, raw, attempt);
            }
            None => {
                let event = raw.parse()?;
                self.enter(raw);
                self.take_event(event);
            }
        }
        Ok(())
    }

    fn enter(&mut self, raw: RawEvent) {
        let time_ms = u32::try_from(raw.time_ms).unwrap_or(u32::MAX).max(self.now_ms());
        self.entries.resize(raw.seq as usize, IndexedEvent { time_ms, row: NONE });
    }

    /// A row for the event that is being taken in.
    pub fn draft(&mut self, pid: u32, class: RowClass) -> Row {
        Row { seq: self.seq(), image: self.processes.image(pid), class: self.class_id(class), link: NONE }
    }

    fn take_attempt(&mut self, kind: RowKind, raw: RawEvent, attempt: BorrowedAttempt) {
        let BorrowedAttempt { operation, path, target, mode, name, errno, result, reason, routine, source } =
            attempt;
        let line = self.line_id(source.as_ref());
        self.set_line(line);
        let (path, target) = (&*path.0, &*target.0);
        let written = match &*operation.0 {
            _ if !matches!(result, AttemptResult::Allowed | AttemptResult::Decoy) => None,
            "" | "read" | "list" => None,
            "link" | "symlink" => Some(path),
            _ => Some(if target.is_empty() { path } else { target }),
        };
        let class = RowClass {
            kind,
            operation: if kind == RowKind::Syscall { "call".into() } else { operation.0 },
            name: Cow::Borrowed(&name.0),
            result: Some(result),
            reason: if errno.0.is_empty() { reason.0 } else { format!("{} {}", errno.0, reason.0).into() },
            routine: routine.map(|routine| routine.0),
            ..RowClass::default()
        };
        if kind == RowKind::File {
            let class = self.class_id(class);
            if target.is_empty() && mode.0.is_empty() {
                self.templates.learn(raw.json, path, AttemptClass { class, writes: written.is_some(), line });
                return self.take_file(raw.pid, class, written, &[path]);
            }
            return self.take_file(raw.pid, class, written, &[path, target, &mode.0]);
        }
        let notable = class.notable();
        let row = self.draft(raw.pid, class);
        self.processes.count_result(row.image, notable);
        // Traced calls differ in their arguments.
        let row = match result {
            AttemptResult::Allowed => self.new_row(row, &[&name.0]),
            _ => self.shared_row(row, &[&name.0]),
        };
        self.list(row);
    }

    fn take_file(&mut self, pid: u32, class: u32, written: Option<&str>, text: &[&str]) {
        let link = written.map_or(NONE, |path| self.path_link(path));
        let row = Row { seq: self.seq(), image: self.processes.image(pid), class, link };
        self.processes.count_result(row.image, self.classes[class as usize].notable());
        let row = self.shared_row(row, text);
        self.list(row);
    }

    fn take_event(&mut self, event: Event) {
        let (seq, pid, now) = (self.seq(), event.pid, self.now_ms());
        let line = self.line_id(event.source.as_deref());
        self.set_line(line);
        if is_replayed(&event) {
            self.replay.add(&event);
        }
        let plain = |kind, operation: &'static str| RowClass {
            kind,
            operation: operation.into(),
            ..RowClass::default()
        };
        let (class, text): (RowClass, Cow<str>) = match &event.detail {
            Detail::Exec(exec) if exec.attempt.result != AttemptResult::Allowed => {
                let class = RowClass {
                    result: Some(exec.attempt.result),
                    reason: exec.attempt.reason.as_deref().unwrap_or_default().into(),
                    routine: event.routine.as_deref().map(Cow::from),
                    ..plain(RowKind::File, "run")
                };
                let notable = class.notable();
                let row = self.draft(pid, class);
                self.processes.count_result(row.image, notable);
                let row = self.shared_row(row, &[&exec.path]);
                return self.list(row);
            }
            Detail::Exec(exec) => {
                self.processes.begin(seq, pid, exec.parent, Some(file_name(&exec.path)));
                (plain(RowKind::Process, "run"), format!("{} {}", exec.path, exec.argv.join(" ")).into())
            }
            Detail::Fork { parent } => {
                self.processes.begin(seq, pid, *parent, None);
                (plain(RowKind::Process, "fork"), "".into())
            }
            Detail::Exit(exit) => {
                self.processes.end(pid, now, *exit);
                (plain(RowKind::Process, "exit"), "".into())
            }
            Detail::Network(attempt) => return self.take_network(pid, attempt, event.routine.as_deref()),
            Detail::Change(change) => return self.take_change(change),
            Detail::Output(output) => {
                let (text, routine) = self.output.take(seq, output);
                (RowClass { routine: routine.map(Cow::from), ..plain(RowKind::Output, "print") }, text.into())
            }
            Detail::Environment(read) => {
                (plain(RowKind::Note, "environment"), Cow::from(read.name.as_deref().unwrap_or_default()))
            }
            Detail::Dropped(file) if file.evaluated_by.is_some() => {
                (plain(RowKind::Note, "evaluate"), Cow::from(&file.path))
            }
            Detail::Dropped(file) => (plain(RowKind::Dropped, "dropped"), Cow::from(&file.path)),
            Detail::Step(step) => {
                self.processes.begin_step(seq, step.index, now);
                (plain(RowKind::Note, "step"), Cow::from(&step.label))
            }
            Detail::StepEnd(end) => {
                self.processes.end_all(now);
                (plain(RowKind::Note, "step"), Cow::from(&end.summary))
            }
            Detail::Stimulus(stimulus) if !stimulus.text.is_empty() => {
                (plain(RowKind::Note, "stimulus"), Cow::from(&stimulus.text))
            }
            Detail::Finding(finding)
                if self.replay.findings.insert(finding.id, finding.severity) != Some(finding.severity) =>
            {
                (plain(RowKind::Note, "finding"), Cow::from(&finding.summary))
            }
            Detail::Question(question) => (plain(RowKind::Note, "question"), Cow::from(&question.text)),
            Detail::Answer(_) => (plain(RowKind::Note, "answer"), "".into()),
            Detail::Preview(preview) => (plain(RowKind::Note, "preview"), Cow::from(&preview.url)),
            Detail::Notice(notice) => (plain(RowKind::Note, "notice"), Cow::from(&notice.message)),
            Detail::Finding(_)
            | Detail::Sample(_)
            | Detail::State(_)
            | Detail::Resize(_)
            | Detail::Stimulus(_) => return,
            Detail::File(_) | Detail::Syscall(_) | Detail::Client(_) | Detail::Hook(_) => return,
        };
        let row = self.draft(pid, class);
        let row = self.new_row(row, &[&text]);
        self.list(row);
    }
}
