//! Finds files by a pattern with `*`.
//!
//! Start-up expands a dozen patterns, so this uses `glob`, which compiles no regular expression.

use std::{
    fs::DirEntry,
    path::{Path, PathBuf},
};

/// The paths under `root` that match a glob, in order. Only `pattern` has wildcards.
pub fn expand_glob(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let mut parts = pattern.split('/').filter(|part| !["", "."].contains(part)).peekable();
    // Each path comes with whether it is known to exist, since a folder can hold too many to ask about each.
    let mut found = vec![(root.to_owned(), false)];
    while let Some(part) = parts.next() {
        let Some(glob) = glob::Pattern::new(part).ok().filter(|_| part.contains('*')) else {
            found = found.into_iter().map(|(path, _)| (path.join(part), false)).collect();
            continue;
        };
        let is_last = parts.peek().is_none();
        let matching = |entry: DirEntry| {
            let (name, kind) = (entry.file_name().into_string().ok()?, entry.file_type().ok()?);
            ((is_last || !kind.is_file()) && glob.matches(&name)).then_some((name, !kind.is_symlink()))
        };
        for (folder, _) in std::mem::take(&mut found) {
            let entries = std::fs::read_dir(&folder).into_iter().flatten().flatten();
            let mut names: Vec<(String, bool)> = entries.filter_map(&matching).collect();
            names.sort_unstable();
            found.extend(names.into_iter().map(|(name, exists)| (folder.join(name), exists)));
        }
    }
    found.into_iter().filter(|(path, exists)| *exists || path.exists()).map(|(path, _)| path).collect()
}

#[cfg(test)]
mod tests {
    use std::{fs, os::unix::fs::symlink};

    use super::*;

    #[test]
    fn matches_exist_and_come_in_order() {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        for folder in ["a", "a-b", "empty"] {
            fs::create_dir(at(folder)).unwrap();
        }
        for file in ["a/x", "a-b/x", "file"] {
            fs::write(at(file), "").unwrap();
        }
        symlink("a", at("link")).unwrap();
        symlink("nowhere", at("broken")).unwrap();
        assert_eq!(expand_glob(root.path(), "*"), ["a", "a-b", "empty", "file", "link"].map(at));
        for pattern in ["*/x", "./*/*"] {
            assert_eq!(expand_glob(root.path(), pattern), ["a/x", "a-b/x", "link/x"].map(at));
        }
    }
}
