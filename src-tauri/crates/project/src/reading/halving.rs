//! Finds the files on which a reader fails, so that only those are skipped.

use belljar_model::{Problem, SkippedFile};
use belljar_syntax::{Facts, SourceFile};

pub enum Failure {
    /// It died, ran out of memory, or gave a bad answer.
    Crashed,
    TooSlow,
    /// Nothing more is to be read.
    Halted(Problem),
}

#[derive(Default)]
pub struct Parsed {
    pub facts: Facts,
    /// Whether a reader failed on the way.
    pub has_failed: bool,
}

type Ask<'a> = dyn FnMut(&[&SourceFile]) -> Result<Facts, Failure> + 'a;

pub fn read(files: &[&SourceFile], ask: &mut Ask) -> Result<Parsed, Problem> {
    let (mut parsed, mut lost) = (Parsed::default(), Vec::new());
    read_in_halves(files, ask, &mut parsed, &mut lost)?;
    if parsed.has_failed {
        // A flow from one half to the other shows only when they are read together.
        let mut rest = files.to_vec();
        rest.retain(|file| lost.iter().all(|skipped| skipped.file != file.path));
        match (rest.len() > 1).then(|| ask(&rest)) {
            Some(Ok(facts)) => parsed.facts = facts,
            Some(Err(Failure::Halted(problem))) => return Err(problem),
            _ => {}
        }
    }
    parsed.facts.skipped.extend(lost);
    Ok(parsed)
}

fn read_in_halves(
    files: &[&SourceFile],
    ask: &mut Ask,
    parsed: &mut Parsed,
    lost: &mut Vec<SkippedFile>,
) -> Result<(), Problem> {
    let reason = match ask(files) {
        Ok(facts) => {
            merge(&mut parsed.facts, facts);
            return Ok(());
        }
        Err(Failure::Halted(problem)) => return Err(problem),
        Err(Failure::Crashed) => "crashed the parser, or took too much memory",
        Err(Failure::TooSlow) => "took too long to parse",
    };
    parsed.has_failed = true;
    if files.len() <= 1 {
        lost.extend(
            files.iter().map(|file| SkippedFile { file: file.path.clone(), reason: reason.to_owned() }),
        );
        return Ok(());
    }
    let (first, second) = files.split_at(files.len() / 2);
    read_in_halves(first, ask, parsed, lost)?;
    read_in_halves(second, ask, parsed, lost)
}

pub fn merge(all: &mut Facts, more: Facts) {
    all.places.extend(more.places);
    all.flows.extend(more.flows);
    all.urls.extend(more.urls);
    all.imports.extend(more.imports);
    all.skipped.extend(more.skipped);
}

#[cfg(test)]
mod tests {
    use belljar_syntax::Language;

    use super::*;

    /// Reads files with these names. An answer lists, as its one URL, the files that were read together.
    fn read_named(names: &str, failure: impl Fn(&[&str]) -> Option<Failure>) -> Result<Parsed, Problem> {
        let file =
            |name: &str| SourceFile { path: name.to_owned(), language: Language::Shell, bytes: Vec::new() };
        let files: Vec<SourceFile> = names.split(' ').map(file).collect();
        read(&files.iter().collect::<Vec<_>>(), &mut |files: &[&SourceFile]| {
            let names: Vec<&str> = files.iter().map(|file| file.path.as_str()).collect();
            failure(&names).map_or_else(|| Ok(Facts { urls: vec![names.join(" ")], ..Facts::default() }), Err)
        })
    }

    #[test]
    fn only_the_files_that_fail_are_skipped_and_the_rest_are_read_together() {
        let failure = |names: &[&str]| match () {
            () if names.contains(&"crash") => Some(Failure::Crashed),
            () => names.contains(&"hang").then_some(Failure::TooSlow),
        };
        let Parsed { facts, has_failed } = read_named("a b crash c d hang e", failure).unwrap();
        let skipped: Vec<_> = facts.skipped.iter().map(|it| (it.file.as_str(), &it.reason[..7])).collect();
        assert_eq!(skipped, [("crash", "crashed"), ("hang", "took to")]);
        assert_eq!(facts.urls, ["a b c d e"]);
        assert!(has_failed && !read_named("a b", failure).unwrap().has_failed);
    }

    #[test]
    fn files_that_fail_only_together_are_read_apart() {
        let parsed = read_named("a b c d", |names| (names.len() > 2).then_some(Failure::Crashed)).unwrap();
        assert_eq!(parsed.facts.urls, ["a b", "c d"]);
        assert!(parsed.facts.skipped.is_empty());
    }

    #[test]
    fn a_halt_blames_no_file() {
        let halt = super::super::cut_short("it was cancelled");
        let read = read_named("a b", |_| Some(Failure::Halted(halt.clone())));
        assert_eq!(read.err(), Some(halt));
    }
}
