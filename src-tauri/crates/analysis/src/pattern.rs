//! The globs in the rule files.

use glob::{MatchOptions, Pattern};
use serde::Deserialize;

/// With the plain text in it that any match must contain, which is much quicker to look for.
#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Glob {
    needle: String,
    pattern: Pattern,
}

impl From<String> for Glob {
    fn from(text: String) -> Self {
        Self::new(&text)
    }
}

impl Glob {
    pub fn new(text: &str) -> Self {
        let plain =
            text.split('[').next().unwrap_or_default().split(['*', '?']).max_by_key(|part| part.len());
        let needle = plain.unwrap_or_default().trim_matches('/').to_owned();
        Self { needle, pattern: Pattern::new(text).expect("tests compile the rules") }
    }

    /// `*` stops at a slash.
    pub fn matches(&self, path: &str) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        path.contains(&self.needle) && self.pattern.matches_with(path, options)
    }
}

pub fn any_path(globs: &[Glob], path: &str) -> bool {
    globs.iter().any(|glob| glob.matches(path))
}

/// For text that is no path: `*` stops at nothing. Matching backtracks, so only the start is looked at.
pub fn any_text(globs: &[Glob], text: &str) -> bool {
    let text = &text[..text.floor_char_boundary(300)];
    globs.iter().any(|glob| text.contains(&glob.needle) && glob.pattern.matches(text))
}

/// With `~` for any home: the sandbox's, or a guess at the real one.
pub fn homely(path: &str) -> std::borrow::Cow<'_, str> {
    let in_home = path.strip_prefix("/home/").map(|rest| rest.find('/').map_or("", |slash| &rest[slash..]));
    let in_root = || path.strip_prefix("/root").filter(|rest| rest.is_empty() || rest.starts_with('/'));
    in_home.or_else(in_root).map_or(path.into(), |rest| format!("~{rest}").into())
}
