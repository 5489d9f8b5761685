//! Says what a run's events mean: which are routine, how many of each there were, and why a run failed.

mod hints;
mod lineage;
mod routine;
mod tally;

pub use hints::Hints;
pub use lineage::Lineage;
pub use routine::Routine;
pub use tally::Tally;
