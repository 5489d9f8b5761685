//! The globs in the rule files.

use std::{
    hash::{BuildHasher, Hash, RandomState},
    sync::{LazyLock, OnceLock},
};

use glob::{MatchOptions, Pattern};
use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

/// With the plain text in it that any match must contain, which is much quicker to look for.
#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Glob {
    needle: String,
    pattern: Pattern,
    /// The same pattern for long text, on which a glob would backtrack without end.
    regex: OnceLock<Regex>,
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
        Self { needle, pattern: Pattern::new(text).expect("tests compile the rules"), regex: OnceLock::new() }
    }

    /// `*` stops at a slash.
    pub fn matches(&self, path: &str) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        path.contains(&self.needle) && self.pattern.matches_with(path, options)
    }

    fn matches_text(&self, text: &str) -> bool {
        const SHORT: usize = 300;
        let compile = || {
            let escaped = regex::escape(self.pattern.as_str());
            let wildcards = [(r"\*", ".*"), (r"\?", "."), (r"\[", "["), (r"\]", "]"), (r"\-", "-")];
            let source = wildcards.iter().fold(escaped, |source, (glob, regex)| source.replace(glob, regex));
            RegexBuilder::new(&format!("(?s)^{source}$"))
                .unicode(false)
                .build()
                .expect("tests compile the rules")
        };
        text.contains(&self.needle)
            && if text.len() <= SHORT {
                self.pattern.matches(text)
            } else {
                self.regex.get_or_init(compile).is_match(text.as_bytes())
            }
    }
}

pub fn any_path(globs: &[Glob], path: &str) -> bool {
    globs.iter().any(|glob| glob.matches(path))
}

/// For text that is no path: `*` stops at nothing.
pub fn any_text(globs: &[Glob], text: &str) -> bool {
    globs.iter().any(|glob| glob.matches_text(text))
}

/// Stands in for a path or a command line in a table. Its key is secret, so a program can't make two of them collide.
pub fn hash(value: impl Hash) -> u64 {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    KEY.hash_one(value)
}

/// With `~` for any home: the sandbox's, or a guess at the real one.
pub fn homely(path: &str) -> std::borrow::Cow<'_, str> {
    let in_home = path.strip_prefix("/home/").map(|rest| rest.find('/').map_or("", |slash| &rest[slash..]));
    let in_root = || path.strip_prefix("/root").filter(|rest| rest.is_empty() || rest.starts_with('/'));
    in_home.or_else(in_root).map_or(path.into(), |rest| format!("~{rest}").into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_changes_no_match() {
        let globs = ["* config *core.pager ?*", "gem[0-9]*", "*--dry-run"].map(Glob::new);
        for padding in [0, 100_000].map(|length| "x".repeat(length)) {
            for (text, fits) in [
                (format!("git -c a={padding} config core.pager ./run"), true),
                (format!("git -c a={padding} config core-pager ./run"), false),
                (format!("gem3{padding}"), true),
                (format!("gemx{padding}"), false),
                (format!("{padding}\n --dry-run"), true),
            ] {
                assert_eq!(any_text(&globs, &text), fits, "{text:.30}");
            }
        }
    }
}
