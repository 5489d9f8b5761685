//! The history's limits, in the table `history` of the settings.

use belljar_model::{Problem, ProblemCode, Retention, units};
use serde::Deserialize;
use toml::Value;

use crate::Store;

const DEFAULT_LIMITS: Retention = Retention { runs: 1000, bytes: 10 << 30 };
/// A smaller size is taken for one whose unit was forgotten.
const MIN_BYTES: u64 = 1 << 20;
const REMEDY: &str = "Under [history], write limits such as runs = 1000 and size = \"10G\".";

#[derive(Default, Deserialize)]
#[serde(default)]
struct SettingsFile {
    history: HistorySettings,
    /// Other tables are left for the releases that know them.
    #[serde(flatten)]
    others: toml::Table,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct HistorySettings {
    runs: Option<Value>,
    size: Option<Value>,
}

fn parse_size(text: &str) -> Result<u64, String> {
    let bytes = units::parse_size(text)?;
    if bytes < MIN_BYTES {
        return Err(format!(
            "a size of {} would delete every run, so its unit may be missing",
            units::show_size(bytes)
        ));
    }
    Ok(bytes)
}

impl Store {
    /// The history's limits.
    pub fn retention(&self) -> Result<Retention, Problem> {
        let SettingsFile { history: HistorySettings { runs, size }, others } = self.folders.settings()?;
        // A misplaced limit is an error, since the default may be far below the one that was meant.
        let is_limit = |key: &String| key == "runs" || key == "size";
        let holds_only_limits = |table: &toml::Table| !table.is_empty() && table.keys().all(is_limit);
        if let Some((key, _)) = others
            .iter()
            .find(|(key, value)| is_limit(key) || value.as_table().is_some_and(holds_only_limits))
        {
            return Err(self
                .folders
                .bad_settings(&format!("`{key}` sets limits outside the table [history]"), REMEDY));
        }
        let read = |value: Option<Value>, parse: fn(&str) -> Result<u64, String>, default: u64| {
            let value = value.map(|value| parse(&value.as_str().map_or(value.to_string(), str::to_owned)));
            value.unwrap_or(Ok(default)).map_err(|cause| self.folders.bad_settings(&cause, REMEDY))
        };
        Ok(Retention {
            runs: read(runs, units::parse_count, DEFAULT_LIMITS.runs)?,
            bytes: read(size, parse_size, DEFAULT_LIMITS.bytes)?,
        })
    }

    /// Sets the limits that are given, which take effect at once. The notices say what came of that.
    pub fn set_retention(&self, runs: Option<u64>, bytes: Option<u64>) -> Result<Vec<Problem>, Problem> {
        self.check_format()?;
        if runs == Some(0) || bytes.is_some_and(|bytes| bytes < MIN_BYTES) {
            return Err(Problem::new(
                ProblemCode::BadOption,
                "A limit that small would delete every run.",
                "Give a size with its unit, such as 10G.",
            ));
        }
        let runs = runs.map(|runs| ("runs", i64::from(u32::try_from(runs).unwrap_or(u32::MAX)).into()));
        let size = bytes.map(|bytes| ("size", units::write_size(bytes).into()));
        self.folders.set_settings("history", &runs.into_iter().chain(size).collect::<Vec<_>>())?;
        Ok(self.prune(self.retention()?, ""))
    }
}
