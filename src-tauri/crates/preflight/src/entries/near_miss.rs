//! Dependencies named one slip away from a popular package.

use std::{collections::HashMap, sync::LazyLock};

use belljar_tables::table;
use serde::Deserialize;

use super::Manifest;
use crate::{found::Sight, walk::Scanner};

static LISTS: LazyLock<HashMap<String, Lists>> = LazyLock::new(|| table!("preflight/packages.toml"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Lists {
    popular: Words,
    honest: Words,
}

#[derive(Deserialize)]
#[serde(from = "String")]
struct Words(Vec<String>);

impl From<String> for Words {
    fn from(text: String) -> Self {
        Self(text.split_whitespace().map(str::to_owned).collect())
    }
}

pub fn check(scanner: &mut Scanner, manifest: Manifest, ecosystem: &str, written: &str, line: u32) {
    let lists = &LISTS[ecosystem];
    // Only npm tells `-`, `_` and `.` apart.
    let name =
        if ecosystem == "npm" { written.to_owned() } else { written.to_lowercase().replace(['_', '.'], "-") };
    if lists.popular.0.contains(&name) || lists.honest.0.contains(&name) {
        return;
    }
    if let Some(popular) = lists.popular.0.iter().find(|popular| is_slip(&name, popular)) {
        let what = format!("{written}, which is named almost like the popular package {popular}");
        scanner.found.sight(manifest.file, Sight::new("dependency.near-miss", line, what));
    }
}

/// A letter at either end, as in a plural or a version, makes an honest name too often. So does any change to
/// a short name.
fn is_slip(name: &str, popular: &str) -> bool {
    let (a, b) = (name.as_bytes(), popular.as_bytes());
    if a.len().abs_diff(b.len()) > 1 || b.len() < 5 || strsim::osa_distance(name, popular) != 1 {
        return false;
    }
    let at = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let longer = if a.len() > b.len() { a } else { b };
    let is_swap = a.len() == b.len() && a[at + 1..] != b[at + 1..];
    let is_doubling = a.len() != b.len() && at > 0 && longer[at] == longer[at - 1];
    let is_inside = at > 0 && at + 1 < longer.len() && b.len() >= 6;
    is_swap || is_doubling || is_inside
}
