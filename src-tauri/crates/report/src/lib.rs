//! Turns stored runs into something to read: [`compare`] sets two side by side, and [`export`] writes one to a file.
//! [`explain`] and [`glossary`] say what the calls, errors and paths in them mean.

mod code;
mod compare;
mod export;
mod glossary;
mod overview;
pub mod text_diff;

pub use code::{
    CAN_MEANS, CAPABILITIES, CodeRow, CodeSummary, DID_MEANS, NO_READING, capability_phrase,
    indicator_groups, place_purpose,
};
pub use compare::{Inputs, compare};
pub use export::{Transcript, export, export_name, finding_text};
pub use glossary::{explain, glossary};
pub use overview::{OverviewRow, describe_group, overview_rows};
