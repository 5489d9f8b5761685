//! What the code can do and did, as JSON that has yet to be bounded.

use belljar_model::CodeReading;
use belljar_report::{CodeRow, CodeSummary};
use serde_json::{Value, json};

use crate::paging;

/// The bytes of JSON that the short form may take.
pub const BRIEF_BYTES: usize = 2 << 10;
/// How many items each list of the short form has.
const MAX_LISTED: usize = 8;

/// A row of the table. The project's own code has a null `package`.
pub fn row(CodeRow { package, did, can }: &CodeRow) -> Value {
    json!({"package": package.name, "version": package.version, "did": did, "can": can})
}

/// The first items of each list and their totals, in no more than `room` bytes. None if no code was read.
pub fn brief(code: &CodeReading, room: usize) -> Option<Value> {
    let summary = CodeSummary::of(code);
    let risky = summary
        .risky
        .iter()
        .take(MAX_LISTED)
        .map(|place| json!({"file": place.file, "line": place.line, "capability": place.capability}));
    let lists = json!({
        "packages": summary.rows.iter().take(MAX_LISTED).map(row).collect::<Value>(),
        "risky": risky.collect::<Value>(),
        "totals": {"packages": summary.rows.len(), "risky": summary.risky_total, "skipped": code.skipped.len()},
    });
    (summary.line().is_some() || !code.skipped.is_empty()).then(|| paging::fit(lists, room))
}
