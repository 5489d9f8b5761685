//! Seeks a text, in any case, in all of a project's files.

use std::{
    collections::VecDeque,
    path::Path,
    time::{Duration, Instant},
};

use belljar_ecosystems::folders;
use belljar_model::{
    FolderEntry, FolderEntryKind, Problem, ProblemCode, SourceMatch, SourceMatches, ViewedFile,
};
use belljar_safe_fs::UnreadPath;
use belljar_store::SourceTree;
use regex::bytes::Regex;

use super::read_source;

const MAX_QUERY_CHARACTERS: usize = 200;
const MAX_MATCHES: usize = 500;
const MAX_BYTES: usize = 1 << 30;
const MAX_TIME: Duration = Duration::from_secs(10);
/// How much of its line a match comes with.
const BYTES_BEFORE: usize = 40;
const BYTES_AFTER: usize = 100;

/// It ends early once `is_cancelled` says so.
pub fn search_source(
    tree: &SourceTree,
    query: &str,
    is_cancelled: impl Fn() -> bool,
) -> Result<SourceMatches, Problem> {
    let (pattern, started) = (pattern_of(query)?, Instant::now());
    let must_end = || is_cancelled() || started.elapsed() > MAX_TIME;
    let (mut found, mut bytes) = (SourceMatches::default(), 0);
    // The folders that tools have filled wait until the project's own are done.
    let (mut own, mut others) = (VecDeque::from([String::new()]), VecDeque::<String>::new());
    while let Some((folder, is_own)) =
        own.pop_front().map(|folder| (folder, true)).or_else(|| Some((others.pop_front()?, false)))
    {
        if must_end() {
            found.is_cut = true;
            break;
        }
        let entries = match tree.list(&folder) {
            Ok(entries) if UnreadPath::if_too_deep(Path::new(&folder)).is_none() => entries,
            _ => {
                found.unsearched += 1;
                continue;
            }
        };
        for FolderEntry { name, kind } in entries {
            let path = if folder.is_empty() { name } else { format!("{folder}/{name}") };
            match kind {
                FolderEntryKind::Folder if is_own && !is_filled_by_tool(&path) => own.push_back(path),
                FolderEntryKind::Folder => others.push_back(path),
                // The walk goes on past a limit, to count the files that are left.
                FolderEntryKind::File if found.is_cut || bytes > MAX_BYTES || must_end() => {
                    found.is_cut = true;
                    found.unsearched += 1;
                }
                FolderEntryKind::File => bytes += search_file(tree, &path, &pattern, &mut found),
                FolderEntryKind::Link | FolderEntryKind::Special => {}
            }
        }
    }
    Ok(found)
}

fn is_filled_by_tool(folder: &str) -> bool {
    folder.rsplit('/').next() == Some(".git")
        || folders::is_bulk(folder)
        || folders::is_installed(&Path::new(folder).join("file"))
}

/// A pattern for the query's own bytes, with each letter in either case.
fn pattern_of(query: &str) -> Result<Regex, Problem> {
    if !(1..=MAX_QUERY_CHARACTERS).contains(&query.chars().count()) {
        let message = format!("A search takes from 1 to {MAX_QUERY_CHARACTERS} characters.");
        return Err(Problem::new(ProblemCode::BadOption, message, "Search for a word or a short phrase."));
    }
    let escaped = |text: String| text.bytes().map(|byte| format!(r"\x{byte:02x}")).collect::<String>();
    let either_case = |letter: char| {
        let cases =
            [letter.to_string(), letter.to_lowercase().to_string(), letter.to_uppercase().to_string()];
        format!("(?-u:{})", cases.map(escaped).join("|"))
    };
    Ok(Regex::new(&query.chars().map(either_case).collect::<String>())
        .expect("the pattern is short, and all escaped"))
}

/// Adds a file's matches, and returns how many bytes were read.
fn search_file(tree: &SourceTree, path: &str, pattern: &Regex, found: &mut SourceMatches) -> usize {
    let Ok(document) = read_source(tree, &ViewedFile::Path(path.to_owned())) else {
        found.unsearched += 1;
        return 0;
    };
    let text = if document.is_binary { "" } else { document.text.as_str() };
    let (mut from, mut line) = (0, 1);
    // `from` is the end of the last line that had a match, or the text's start.
    while let Some(hit) = pattern.find_at(text.as_bytes(), from) {
        if found.matches.len() == MAX_MATCHES {
            found.is_cut = true;
            break;
        }
        let lines_in = |text: &str| memchr::memchr_iter(b'\n', text.as_bytes()).count() as u32;
        line += lines_in(&text[from..hit.start()]);
        let start = text[..hit.start()].rfind('\n').map_or(0, |end| end + 1);
        from = text[hit.end()..].find('\n').map_or(text.len(), |end| hit.end() + end);
        let shown = window(&text[start..from], hit.start() - start, hit.end() - start);
        found.matches.push(SourceMatch { file: path.to_owned(), line, text: shown });
        line += lines_in(&text[hit.range()]);
    }
    found.unsearched += usize::from(document.is_binary || document.cut || found.is_cut);
    document.text.len()
}

/// The part of a line around a match.
fn window(line: &str, start: usize, end: usize) -> String {
    let from = line.floor_char_boundary(start.saturating_sub(BYTES_BEFORE));
    let to = line.floor_char_boundary(end + BYTES_AFTER);
    let gap = |is_left_out: bool| if is_left_out { "…" } else { "" };
    format!("{}{}{}", gap(from > 0), line[from..to].trim(), gap(to < line.len()))
}

#[cfg(test)]
mod tests {
    use super::{super::project_of, *};

    fn describe(found: &SourceMatches) -> Vec<String> {
        found.matches.iter().map(|SourceMatch { file, line, text }| format!("{file}:{line} {text}")).collect()
    }

    #[test]
    fn a_search_is_literal_ignores_case_and_puts_the_projects_own_files_first() {
        let long = format!("{}é.*{}", "a".repeat(1000), "b".repeat(1000));
        let (tree, root) = project_of(&[
            (".git/config", "é.*".as_bytes()),
            ("node_modules/a.js", long.as_bytes()),
            ("src/deep/a.py", "one\r  É.* é.*\r\néxx\nlast é.*".as_bytes()),
            ("picture", &[0; 100]),
        ]);
        std::os::unix::fs::symlink("src", root.path().join("link")).unwrap();
        let found = search_source(&tree, "é.*", || false).unwrap();
        let window = format!("node_modules/a.js:1 …{}é.*{}…", "a".repeat(40), "b".repeat(100));
        assert_eq!(
            describe(&found),
            ["src/deep/a.py:2 É.* é.*", "src/deep/a.py:4 last é.*", ".git/config:1 é.*", window.as_str()]
        );
        assert_eq!((found.is_cut, found.unsearched), (false, 1));
    }

    #[test]
    fn a_search_that_ends_early_says_so() {
        let many = "a\n".repeat(MAX_MATCHES + 1);
        let (tree, _root) = project_of(&[("a", many.as_bytes()), ("b", b"a"), ("c/d", b"a")]);
        let found = search_source(&tree, "a", || false).unwrap();
        assert_eq!((found.matches.len(), found.is_cut, found.unsearched), (MAX_MATCHES, true, 3));
        let cancelled = search_source(&tree, "a", || true).unwrap();
        assert!(cancelled.is_cut && cancelled.matches.is_empty());
        assert!(search_source(&tree, &"a".repeat(MAX_QUERY_CHARACTERS + 1), || false).is_err());
    }
}
