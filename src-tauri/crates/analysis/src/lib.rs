//! Says what a run's events mean: which are routine, what was found, the verdict, and why a run failed.

mod cast;
mod decoys;
mod exercised;
mod hints;
mod judge;
mod obstacles;
mod pattern;
mod routine;
mod tally;
mod verdict;

pub use decoys::{Furnishings, Seed, is_credential};
pub use exercised::Exercised;
pub use hints::Hints;
pub use judge::{Files, Judge, Judgement};
pub use obstacles::Obstacles;
pub use routine::Routine;
pub use tally::Tally;
pub use verdict::{Conclusion, conclude, doubt_about};
