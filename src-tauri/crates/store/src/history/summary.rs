//! A run's line in the history, in a small file of its own so that listing opens no database.

use std::{fs, io, path::Path};

use belljar_model::{EntryKind, FORMAT, Limit, Outcome, Problem, Report, RunInfo, RunSummary};
use serde::{Deserialize, Serialize};

use super::{lineage::Lineage, recover, tool_output::ToolOutput};
use crate::{InheritedState, Lock, RecordReader, format::too_new};

pub const FILE: &str = "summary.json";
pub const PIN: &str = "pinned";

/// The contents of `summary.json`.
#[derive(Serialize, Deserialize)]
pub struct SummaryFile {
    format: u32,
    /// The shared copy of its original, if it needs one.
    pub base: Option<String>,
    /// None in a summary that the first release wrote.
    contents: Option<RunContents>,
    #[serde(flatten)]
    pub run: RunSummary,
}

/// What would be lost with a run's files, including those that it inherited.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunContents {
    BatchResult,
    Nothing,
    /// Only what tools can make again, such as installed packages and caches.
    Bulk,
    Work,
}

impl RunContents {
    fn of(report: &Report, folder: &Path, inherited_state: Option<&InheritedState>) -> Self {
        let inherited_state = match inherited_state {
            Some(inherited_state) if inherited_state.is_batch => return Self::BatchResult,
            // Nothing can be kept from a run that was cut off.
            None => return Self::Nothing,
            Some(inherited_state) => inherited_state,
        };
        let inherited = Lineage::before(folder, report.info.from.as_deref()).ok();
        let Some(mut lineage) = inherited.filter(|lineage| lineage.lost.is_none()) else { return Self::Work };
        let records: Vec<_> = lineage.take_net_changes().into_iter().map(|change| change.record).collect();
        let inherited = lineage.list(&records);
        let own = report.changes.iter().map(|change| (change, !report.info.plan.is_empty()));
        let all = own.chain(inherited.iter().map(|change| (change, true)));
        let mut files = all.filter(|(change, _)| change.entry != EntryKind::Directory).peekable();
        let mut tool_output = ToolOutput::of_run(folder, inherited_state);
        if files.peek().is_none() {
            Self::Nothing
        } else if files.all(|(file, may_be_vetting)| tool_output.includes(file, may_be_vetting)) {
            Self::Bulk
        } else {
            Self::Work
        }
    }
}

#[derive(Deserialize)]
struct FormatOnly {
    format: u32,
}

impl SummaryFile {
    pub fn begun(info: &RunInfo) -> Self {
        let run = RunSummary {
            id: info.id.clone(),
            started_at_ms: info.started_at_ms,
            path: info.path.clone(),
            source: info.source.clone(),
            command: info.command.clone(),
            profile: info.profile.name.clone(),
            is_vetting: !info.plan.is_empty(),
            from: info.from.clone(),
            input_sha256: None,
            outcome: None,
            reached_bound: false,
            failure: None,
            verdict: None,
            findings: Vec::new(),
            hosts: Vec::new(),
            changes: 0,
            disk_bytes: 0,
            pinned: false,
        };
        Self { format: FORMAT, base: None, contents: None, run }
    }

    pub fn finished(report: &Report, folder: &Path, inherited_state: Option<&InheritedState>) -> Self {
        const FEW: usize = 10;
        let mut hosts: Vec<String> =
            report.hosts.iter().take(FEW * 5).map(|used| used.host.clone()).collect();
        hosts.dedup();
        let run = RunSummary {
            input_sha256: report.input_sha256.clone(),
            outcome: Some(report.outcome),
            reached_bound: report.reached_bound(),
            failure: report.has_failure().then(|| report.summary.clone()),
            verdict: Some(report.verdict),
            findings: report.findings.iter().take(FEW).map(|finding| finding.summary.clone()).collect(),
            hosts,
            changes: report.changes.len() as u64,
            disk_bytes: belljar_safe_fs::size_on_disk(folder),
            ..Self::begun(&report.info).run
        };
        let base = inherited_state.and_then(|inherited_state| inherited_state.base.clone());
        Self { format: FORMAT, base, contents: Some(RunContents::of(report, folder, inherited_state)), run }
    }

    pub fn contents(&self) -> RunContents {
        let has_changes = self.run.changes > 0 || self.run.from.is_some();
        self.contents.unwrap_or(if has_changes { RunContents::Work } else { RunContents::Nothing })
    }

    pub fn write(&self, folder: &Path) -> io::Result<()> {
        belljar_config::write_atomically(&folder.join(FILE), &serde_json::to_vec(self)?)
    }
}

/// Reads a run's summary. None for a run that has yet to start, or never did. A run that was cut off is finished now.
pub fn of(folder: &Path) -> Result<Option<SummaryFile>, Problem> {
    let read = || {
        let bytes = fs::read(folder.join(FILE)).unwrap_or_default();
        match serde_json::from_slice::<SummaryFile>(&bytes) {
            Ok(entry) if entry.format <= FORMAT => Ok(Some(entry)),
            _ => match serde_json::from_slice::<FormatOnly>(&bytes) {
                Ok(FormatOnly { format }) if format > FORMAT => Err(too_new(folder, format)),
                _ => Ok(None),
            },
        }
    };
    let is_open =
        |entry: &Option<SummaryFile>| entry.as_ref().is_none_or(|entry| entry.run.outcome.is_none());
    let mut entry = read()?;
    // The lock is shared, so two processes may recover the run at once. They come to the same report.
    if is_open(&entry)
        && let Ok(Some(_lock)) = Lock::shared(folder)
    {
        entry = read()?;
        if is_open(&entry) {
            entry = recover::finish(folder)?.map(|(_, entry)| entry);
        }
    }
    if let Some(SummaryFile { run, contents, .. }) = &mut entry {
        run.pinned = folder.join(PIN).exists();
        // The first release kept this only in the report.
        if contents.is_none() && run.is_vetting && run.outcome == Some(Outcome::Limit { limit: Limit::Time })
        {
            let report = RecordReader::open(folder).and_then(|reader| reader.get::<Report>("report"));
            run.reached_bound = matches!(report, Ok(Some(report)) if report.reached_bound());
        }
    }
    Ok(entry)
}

/// Brings a finished run's size up to date. On a full disk the old size stays.
pub fn update_disk_usage(folder: &Path) {
    if let Ok(Some(mut entry)) = of(folder) {
        let before = std::mem::replace(&mut entry.run.disk_bytes, belljar_safe_fs::size_on_disk(folder));
        if entry.run.disk_bytes != before
            && let Err(error) = entry.write(folder)
        {
            tracing::warn!(?folder, %error, "could not update a run's size");
        }
    }
}

pub fn matches(run: &RunSummary, search: &str) -> bool {
    if search.trim().is_empty() {
        return true;
    }
    let words = [
        run.verdict.map(|verdict| format!("{verdict:?}")).unwrap_or_default(),
        match run.outcome {
            None => "running".to_owned(),
            Some(_) if run.reached_bound => "watched".to_owned(),
            Some(outcome) => format!("{outcome:?}"),
        },
        if run.pinned { "pinned".to_owned() } else { String::new() },
    ];
    let fields = [&run.id, &run.path, &run.profile].into_iter().chain(&run.input_sha256).chain(&words);
    let all: Vec<String> = fields
        .chain(run.source.iter().flat_map(|source| &source.commit))
        .chain(&run.command)
        .chain(&run.hosts)
        .chain(&run.findings)
        .chain(&run.failure)
        .map(|text| text.to_lowercase())
        .collect();
    search.to_lowercase().split_whitespace().all(|word| all.iter().any(|text| text.contains(word)))
}
