//! Says what a run's events mean: which are routine, what was found, the verdict, and why a run failed.

mod advice;
mod analyzer;
mod attribution;
mod blockers;
mod coverage_gaps;
mod decoys;
mod detect;
mod doubts;
mod driver_messages;
mod ending;
mod entry_points;
mod event_counts;
mod files;
mod hidden_tasks;
mod hints;
mod indicators;
mod installers;
mod lines_run;
mod listening_ports;
mod obstacle;
mod overview;
mod pattern;
mod places_run;
mod process_failures;
mod process_table;
mod routine;
mod sibling_files;
mod step_conduct;
mod step_messages;
mod step_record;
mod verdict;
mod wording;

pub use analyzer::{Assessment, RunAnalyzer};
pub use decoys::{DecoySeed, DecoySet, is_credential};
pub use detect::{FakedRequest, ScriptPlace};
pub use detect::{LazyRegex, OTHER_SYSTEMS, OtherSystemTable, is_named_as_code};
pub use ending::Ending;
pub use event_counts::EventCounter;
pub use files::SandboxFiles;
pub use indicators::IndicatorCollector;
pub use installers::{END_OF_INPUT, find_question, shown_text};
pub use lines_run::LinesRun;
pub use overview::OverviewCollector;
pub use places_run::path_inside;
pub use process_table::SCRIPT_REPEATER;
pub use routine::RoutineRules;
pub use step_conduct::{InstallScript, StepConduct};
pub use step_record::{CodeFile, StepRecord};
pub use verdict::{Conclusion, conclude};

/// Parses the tables that every run needs, which would otherwise be done at their first use.
pub fn warm_up() {
    std::sync::LazyLock::force(&routine::ROUTINE_TABLE);
    std::sync::LazyLock::force(&detect::RULES);
}
