//! How much is kept, and removing the rest.

use std::{collections::HashMap, fs, path::Path, time::Duration};

use belljar_model::{Problem, ProblemCode, Retention, units};
use serde::Deserialize;
use toml::Value;

use super::{bases, is_hidden, lock::Lock, summary::Entry};
use crate::Engine;

const USUAL: Retention = Retention { runs: 1000, bytes: 10 << 30 };
/// Sizes are added up at least this often, and after any large run.
const INTERVAL: Duration = Duration::from_secs(600);
/// For what a Belljar that died left half made.
const ABANDONED: Duration = Duration::from_secs(3600);

/// For an unpacked archive. It can be unpacked again, and a run on it has a copy of its own.
const UNUSED: Duration = Duration::from_secs(7 * 24 * 3600);

const UNDO_KEPT: Duration = Duration::from_secs(30 * 24 * 3600);

/// Other tables are left for the releases that know them.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    history: Table,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Table {
    runs: Option<Value>,
    size: Option<Value>,
}

fn age(path: &Path) -> Duration {
    path.metadata()
        .and_then(|meta| meta.modified())
        .map_or(Duration::MAX, |time| time.elapsed().unwrap_or_default())
}

impl Engine {
    pub fn retention(&self) -> Result<Retention, Problem> {
        let Table { runs, size } = self.settings::<Settings>()?.history;
        let read = |value: Option<Value>, parse: fn(&str) -> Result<u64, String>, usual: u64| {
            let value = value.map(|value| parse(&value.as_str().map_or(value.to_string(), str::to_owned)));
            value.unwrap_or(Ok(usual)).map_err(|cause| self.bad_settings(&cause))
        };
        Ok(Retention {
            runs: read(runs, units::parse_count, USUAL.runs)?,
            bytes: read(size, units::parse_size, USUAL.bytes)?,
        })
    }

    /// Takes effect at once.
    pub fn set_retention(&self, retention: Retention) -> Result<(), Problem> {
        self.check_format()?;
        if retention.runs == 0 || retention.bytes < 1 << 20 {
            return Err(Problem::new(
                ProblemCode::BadOption,
                "So small a limit would delete every run.",
                "Give a size with its unit, such as 10G.",
            ));
        }
        let runs = i64::try_from(retention.runs).unwrap_or(i64::MAX);
        let size = units::write_size(retention.bytes);
        self.set_settings("history", &[("runs", runs.into()), ("size", size.into())])?;
        self.prune(retention, "");
        Ok(())
    }

    /// After the run `newest`, which took `bytes`. With settings that can't be read, nothing is removed.
    pub(crate) fn make_room(&self, newest: &str, bytes: u64) {
        let (Ok(retention), stamp) = (self.retention(), self.data.join("pruned")) else { return };
        if self.folders().count() as u64 > retention.runs
            || bytes > retention.bytes / 200
            || age(&stamp) > INTERVAL
        {
            let _ = fs::write(stamp, newest);
            self.prune(retention, newest);
        }
    }

    fn prune(&self, retention: Retention, newest: &str) {
        let mut entries: Vec<Entry> = self.entries().flatten().collect();
        entries.sort_by_key(|entry| entry.run.started_at_ms);
        let mut users = HashMap::<&String, u64>::new();
        entries.iter().flat_map(|entry| &entry.base).for_each(|base| *users.entry(base).or_default() += 1);
        let mut runs = entries.len() as u64;
        let mut bytes = entries
            .iter()
            .map(|entry| entry.run.disk_bytes)
            .chain(users.keys().map(|base| bases::bytes_of(self, base)))
            .sum::<u64>();

        let latest = entries.last().map(|entry| entry.run.id.as_str());
        for Entry { run, base, .. } in &entries {
            if runs <= retention.runs && bytes <= retention.bytes {
                break;
            }
            let is_spared = run.pinned || run.id == newest || Some(run.id.as_str()) == latest;
            // An undo's copies are the only ones left of the files that were replaced.
            let has_undo =
                || self.can_undo(&run.id) && age(&self.run_folder(&run.id).join("keep")) < UNDO_KEPT;
            if !is_spared && !has_undo() && self.discard(&self.run_folder(&run.id)).is_ok() {
                let users = base.as_ref().and_then(|base| Some((base, users.get_mut(base)?)));
                let freed = users.map_or(0, |(base, users)| {
                    *users -= 1;
                    if *users == 0 { bases::bytes_of(self, base) } else { 0 }
                });
                (runs, bytes) = (runs - 1, bytes.saturating_sub(run.disk_bytes + freed));
            }
        }
        bases::sweep(self);
        let unpacked = fs::read_dir(self.data.join("archives"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        unpacked
            .filter(|folder| age(folder) > UNUSED)
            .for_each(|folder| _ = belljar_sandbox::remove_all(&folder));

        let all = fs::read_dir(self.run_folder("")).into_iter().flatten().flatten().map(|entry| entry.path());
        for folder in all.filter(|folder| !folder.join("summary.json").exists() || is_hidden(folder)) {
            let never_started =
                || age(&folder) > ABANDONED && matches!(super::summary::of(&folder), Ok(None));
            if (is_hidden(&folder) || never_started())
                && Lock::exclusive(&folder).is_ok_and(|lock| lock.is_some())
            {
                let _ = belljar_sandbox::remove_all(&folder);
            }
        }
    }
}
