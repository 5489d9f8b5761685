//! Finds the credentials that `profiles/credentials.toml` describes, lying in a project.

use std::{io::Read, path::Path};

use belljar_model::{Problem, ProblemCode, text};
use belljar_sandbox::{Source, Tree};
use belljar_tables::table;
use glob::{MatchOptions, Pattern};
use serde::Deserialize;

/// Credentials are small, and a project can be huge.
const LARGEST_FILE: u64 = 64 * 1024;
const MOST_ENTRIES: usize = 200_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    skip: Vec<String>,
    kind: Vec<Kind>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Kind {
    what: String,
    names: Vec<String>,
    except: Vec<String>,
    signs: Vec<String>,
    marks: Vec<String>,
}

impl Kind {
    fn shows_in(&self, line: &str) -> bool {
        let lower = line.trim().to_lowercase();
        let value_after = |sign: &String| {
            let value = lower.split_once(sign.as_str())?.1.split_once(['=', ':', ' '])?.1;
            Some(value.trim_matches(['=', ' ', '"', '\'', ',']))
        };
        let has_value = self.signs.iter().filter_map(value_after).any(is_real)
            || (!self.signs.is_empty() && has_login_in_url(&lower));
        self.marks.iter().any(|mark| line.contains(mark)) || (has_value && !lower.starts_with(['#', ';']))
    }
}

/// Not empty, and not a reference to a variable or a note to fill it in.
fn is_real(value: &str) -> bool {
    value.len() >= 6 && !["$", "<", "your", "changeme", "xxx"].iter().any(|start| value.starts_with(start))
}

/// A password or a token before the `@`, not just a user's name.
fn has_login_in_url(line: &str) -> bool {
    let login =
        line.split_once("://").and_then(|(_, rest)| Some(rest.split('/').next()?.rsplit_once('@')?.0));
    login.is_some_and(|login| {
        login.split_once(':').map_or(login.len() >= 30, |(_, password)| is_real(password))
    })
}

/// One notice for all that is found, and one if the project was too large to finish.
pub fn search(source: &Source) -> Vec<Problem> {
    let table: Table = table!("credentials.toml");
    let globs = |names: &[String]| {
        names.iter().flat_map(|name| Pattern::new(&format!("**/{name}"))).collect::<Vec<_>>()
    };
    let kinds: Vec<_> =
        table.kind.iter().map(|kind| (kind, globs(&kind.names), globs(&kind.except))).collect();
    let Ok(tree) = Tree::at(&source.folder) else { return Vec::new() };

    let (mut found, mut entries) = (Vec::new(), 0);
    tree.walk(Path::new(source.only.as_deref().unwrap_or_default()), |path, meta| {
        entries += 1;
        let shown = text::from_os(path);
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let any = |globs: &[Pattern]| globs.iter().any(|glob| glob.matches_with(&shown, options));
        let mut fitting = kinds
            .iter()
            .filter(|(_, names, except)| meta.size <= LARGEST_FILE && any(names) && !any(except))
            .peekable();
        let mut bytes = Vec::new();
        if fitting.peek().is_some()
            && tree.file(path).and_then(|file| file.take(LARGEST_FILE).read_to_end(&mut bytes)).is_ok()
        {
            let contents = String::from_utf8_lossy(&bytes);
            let kind = fitting.find(|(kind, ..)| contents.lines().any(|line| kind.shows_in(line)));
            found.extend(kind.map(|(kind, ..)| format!("{shown} ({})", kind.what)));
        }
        entries < MOST_ENTRIES && !table.skip.iter().any(|name| path.ends_with(name))
    });

    let remedy = "If any is yours, move it out of the project first, or use a profile with no real hosts.";
    let mut notices = Vec::new();
    if !found.is_empty() {
        const SHOWN: usize = 5;
        found.sort();
        let more =
            if found.len() > SHOWN { format!(", and {} more", found.len() - SHOWN) } else { String::new() };
        found.truncate(SHOWN);
        let message = format!(
            "The code can read these, and this run can reach real hosts: {}{more}.",
            found.join(", ")
        );
        notices.push(Problem::new(ProblemCode::Credentials, message, remedy));
    }
    if entries >= MOST_ENTRIES {
        notices.push(Problem::new(
            ProblemCode::Credentials,
            "The project is too large to search all of it for credentials.",
            remedy,
        ));
    }
    notices
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_found(name: &str, text: &str) -> bool {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
        let notices = search(&Source { folder: folder.path().to_owned(), only: None });
        notices.first().is_some_and(|notice| notice.message.contains(name))
    }

    #[test]
    fn credentials_are_found_however_they_are_saved() {
        for (name, text) in [
            (".env", "\u{feff}API_KEY = \"canary-123\"\r\n"),
            ("app/.env.local", "DATABASE_URL=postgres://me:canary-123@db.test/x"),
            ("deploy/id_ed25519", "-----BEGIN OPENSSH PRIVATE KEY-----"),
            (".npmrc", "//mirror.test/:_authToken=canary-123"),
            (".git/config", "[remote]\n\turl = https://me:canary-123@git.test/a"),
            (".netrc", "machine a.test login me password canary-123"),
        ] {
            assert!(is_found(name, text), "{name}");
        }
    }

    #[test]
    fn templates_references_and_other_peoples_test_keys_are_not() {
        for (name, text) in [
            (".env.example", "API_KEY=canary-123"),
            (".env", "API_KEY=\nTOKEN=your-token-here\n# SECRET=canary-123\nPORT=8080808"),
            (".npmrc", "//mirror.test/:_authToken=${NPM_TOKEN}"),
            (".git/config", "url = ssh://git@git.test/a"),
            ("ca.pem", "-----BEGIN CERTIFICATE-----"),
            ("node_modules/a/test.key", "-----BEGIN PRIVATE KEY-----"),
        ] {
            assert!(!is_found(name, text), "{name}");
        }
    }
}
