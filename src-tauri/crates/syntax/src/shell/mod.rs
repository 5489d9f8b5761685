//! Reads shell scripts and command lines.

use crate::{Facts, Origin};

/// Adds a script's places and flows to `facts`, as those of `file` from `first_line` on. It gives what the script's
/// standard output may hold, with what was used to get it.
pub fn read(_file: &str, _first_line: u32, _text: &str, _facts: &mut Facts) -> Vec<(Origin, String)> {
    todo!()
}
