//! Says what a run's events mean: which are routine, what was found, the verdict, and why a run failed.

mod cast;
mod decoys;
mod exercised;
mod hints;
mod judge;
mod neighbours;
mod obstacles;
mod pattern;
mod review;
mod routine;
mod tally;
mod verdict;

pub use decoys::{Furnishings, Seed, is_credential};
pub use judge::Files;
pub use review::{Assessment, Review};
pub use routine::Routine;
pub use tally::Tally;
pub use verdict::{Conclusion, conclude};
