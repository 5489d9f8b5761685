//! A run whose output is held against the output that was expected.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Exercise {
    pub result: ExerciseResult,
    /// Null unless the result is `wrong_output`.
    pub mismatch: Option<Mismatch>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ExerciseResult {
    Passed,
    WrongOutput,
    /// A signal ended it, or its exit status was not 0.
    Crashed,
    /// The outcome names which.
    Limit,
    /// It was stopped, or Belljar could not go on.
    Unfinished,
}

/// The first line that differs. A long one is cut to the stretch around the difference.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Mismatch {
    /// From 1.
    pub line: u64,
    /// Null where the program printed more than was expected.
    pub expected: Option<String>,
    /// Null where its output ended early.
    pub actual: Option<String>,
}

impl Exercise {
    /// With nothing of the program's in it.
    pub fn describe(&self) -> String {
        match (self.result, &self.mismatch) {
            (ExerciseResult::Passed, _) => "passed".to_owned(),
            (ExerciseResult::WrongOutput, Some(at)) => format!("wrong output at line {}", at.line),
            (ExerciseResult::WrongOutput, None) => "wrong output".to_owned(),
            (ExerciseResult::Crashed, _) => "crashed".to_owned(),
            (ExerciseResult::Limit, _) => "ended at a limit".to_owned(),
            (ExerciseResult::Unfinished, _) => "unfinished".to_owned(),
        }
    }
}
