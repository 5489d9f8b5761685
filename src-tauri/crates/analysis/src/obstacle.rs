//! Names the one thing that stood in a run's way, and its remedy, from `profiles/tables/obstacles.toml`.

use std::sync::LazyLock;

use belljar_model::{Obstacle, StepEnd, StepKind, Verdict};
use belljar_tables::table;
use regex::{Match, Regex, RegexBuilder};
use serde::Deserialize;

use crate::{
    doubts::Doubts, files::SandboxFiles, hints::FailureHints, installers::UNSEEN,
    step_messages::StepMessages, verdict::name_of, wording::shorten,
};

/// What a doubt says of a host that the gateway could not connect to.
pub const OUT_OF_REACH: &str = "which this machine can't reach";

static TABLE: LazyLock<ObstacleTable> = LazyLock::new(|| table!("obstacles.toml"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ObstacleTable {
    error_line: String,
    filler_line: String,
    no_value: String,
    variable_in_source: String,
    cause: Vec<Cause>,
    doubt: Vec<DoubtRemedy>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cause {
    signs: Vec<String>,
    unless: Option<String>,
    unless_line: Option<String>,
    /// The cause is a missing variable, whose name may be only in the source.
    #[serde(default)]
    variable: bool,
    reason: String,
    remedy: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DoubtRemedy {
    words: Vec<String>,
    remedy: String,
}

/// Follows a run's steps up to the first that fails and leaves a doubt.
#[derive(Default)]
pub struct Obstacles {
    failed: Option<FailedStep>,
    /// The doubts that the steps so far have left, and their notes.
    doubts: Vec<String>,
    notes: Vec<String>,
    /// Whether every install so far has succeeded. None before the first.
    installs_passed: Option<bool>,
}

struct FailedStep {
    index: u32,
    /// The step, as the start of a sentence.
    who: String,
    /// The end of its output.
    output: String,
    /// Its doubts, the one that says most first, and then what else is known.
    remarks: Vec<String>,
    /// Whether it came after an install, and nothing before it left a doubt.
    follows_clean_install: bool,
}

impl Obstacles {
    /// `kind` is None for a plain run. `doubts` are all of the run's so far.
    pub fn end_step(
        &mut self,
        end: &StepEnd,
        kind: Option<StepKind>,
        has_failed: bool,
        doubts: &Doubts,
        hints: &FailureHints,
        messages: StepMessages,
    ) {
        let all: Vec<String> = doubts.iter().map(ToString::to_string).collect();
        let mut remarks = messages.doubts;
        remarks.extend(all.iter().filter(|doubt| !self.doubts.contains(doubt)).cloned());
        self.notes.extend(messages.notes);
        // An install can get by without its registry, but what fails after it most likely lacks a package.
        let lacks_downloads = self.doubts.first().is_some_and(|doubt| doubt.contains(OUT_OF_REACH));
        if has_failed && !remarks.is_empty() && self.failed.is_none() && !lacks_downloads {
            remarks.extend(
                hints.notices(true).into_iter().map(|notice| notice.message).chain(self.notes.clone()),
            );
            let who = match kind {
                None => "The program".to_owned(),
                Some(StepKind::Install) => "The install".to_owned(),
                Some(StepKind::Start) => "The start".to_owned(),
                Some(StepKind::Test) => "The tests".to_owned(),
                Some(_) => name_of(end),
            };
            let follows_clean_install = self.installs_passed == Some(true)
                && self.doubts.is_empty()
                && kind != Some(StepKind::Install);
            self.failed = Some(FailedStep {
                index: end.index,
                who,
                output: hints.tail().into_owned(),
                remarks,
                follows_clean_install,
            });
        }
        if kind == Some(StepKind::Install) {
            self.installs_passed = Some(self.installs_passed != Some(false) && !has_failed);
        }
        self.doubts = all;
    }

    /// Forgets a step's failure, once a pass has run the step to its end.
    pub fn forget_failure(&mut self, index: u32) {
        self.failed.take_if(|step| step.index == index);
    }

    /// The first step that failed or, if none did, the first of the run's doubts.
    pub fn first(&self, doubts: &[String], verdict: Verdict, files: &SandboxFiles) -> Option<Obstacle> {
        let failure = self.failed.as_ref().map(|step| step.obstacle(verdict == Verdict::Inconclusive, files));
        failure.or_else(|| Some(of_doubt(doubts.first()?)))
    }
}

/// The patterns are compiled only once a step has failed. They know only ASCII's letters, which is much quicker.
pub fn regex(pattern: &str) -> Regex {
    let pattern = pattern.replace(r"\w", "[0-9A-Za-z_]").replace(r"\b", r"(?-u:\b)").replace(r"\d", "[0-9]");
    RegexBuilder::new(&pattern).multi_line(true).build().expect("tests compile the table")
}

impl FailedStep {
    /// `is_unflagged` says that the run has no finding above a note, without which no install is called clean.
    fn obstacle(&self, is_unflagged: bool, files: &SandboxFiles) -> Obstacle {
        let output = UNSEEN.replace_all(&self.output, "").into_owned();
        let text = format!("{output}\n{}", self.remarks.join("\n"));
        let lead = if self.follows_clean_install && is_unflagged { "The install was clean. " } else { "" };
        let error = error_line(&output);
        for cause in &TABLE.cause {
            let in_source = || Some((variable_in_source(error?, &output, files)?, error));
            let found = cause.find(&text).map(|(name, at)| (name, line_at(&output, at).or(error)));
            if let Some((name, line)) = found.or_else(|| cause.variable.then(in_source).flatten()) {
                let name = shorten(&name);
                return Obstacle {
                    summary: format!("{lead}{} failed: {}.", self.who, cause.reason.replace("{name}", &name)),
                    error: line.map(quote),
                    remedy: cause.remedy.replace("{name}", &name),
                };
            }
        }
        let Obstacle { summary, remedy, .. } = of_doubt(&self.remarks[0]);
        Obstacle { summary: format!("{lead}{summary}"), error: error.map(quote), remedy }
    }
}

impl Cause {
    /// The name in the last place where a sign fits, and where that is.
    fn find(&self, text: &str) -> Option<(String, usize)> {
        let (unless, unless_line) =
            (self.unless.as_deref().map(regex), self.unless_line.as_deref().map(regex));
        let is_allowed = |name: &Match| {
            let line = line_at(text, name.end()).unwrap_or_default();
            !unless.iter().any(|unless| unless.is_match(name.as_str()))
                && !unless_line.iter().any(|unless| unless.is_match(line))
        };
        self.signs.iter().find_map(|sign| {
            let sign = regex(sign);
            let names = sign.captures_iter(text).filter_map(|found| found.name("name").or(found.get(0)));
            names.filter(is_allowed).last().map(|name| (name.as_str().to_owned(), name.end()))
        })
    }
}

/// The obstacle for a doubt that says all that is known.
fn of_doubt(doubt: &str) -> Obstacle {
    let known = TABLE.doubt.iter().find(|known| known.words.iter().any(|words| doubt.contains(words)));
    let remedy = known.map(|known| known.remedy.clone()).unwrap_or_default();
    Obstacle { summary: doubt.to_owned(), error: None, remedy }
}

/// The line of the output that has this position, unless Belljar's own script wrote it.
fn line_at(output: &str, at: usize) -> Option<&str> {
    let start = output.get(..at)?.rfind('\n').map_or(0, |end| end + 1);
    output[start..].lines().next().filter(|line| !line.contains("belljar: "))
}

fn error_line(output: &str) -> Option<&str> {
    let (error, filler) = (regex(&TABLE.error_line), regex(&TABLE.filler_line));
    let lines = || output.lines().rev().filter(|line| !line.trim().is_empty());
    let telling = || lines().filter(|line| !filler.is_match(line));
    telling().find(|line| error.is_match(line)).or_else(|| telling().next()).or_else(|| lines().next_back())
}

fn quote(line: &str) -> String {
    const MAX_LENGTH: usize = 300;
    line.trim().chars().take(MAX_LENGTH).collect()
}

/// The variable that is read on a line of the project's which the error's trace points to.
fn variable_in_source(error: &str, output: &str, files: &SandboxFiles) -> Option<String> {
    const MAX_FRAMES: usize = 20;
    regex(&TABLE.no_value).find(error)?;
    let (frame, variable) =
        (regex(r#"(/project/[^\s:"()]+)(?::|", line )(\d+)"#), regex(&TABLE.variable_in_source));
    let own =
        frame.captures_iter(output).filter(|frame| !belljar_ecosystems::folders::is_in_dependency(&frame[1]));
    own.take(MAX_FRAMES).find_map(|frame| {
        let source = files.read(&frame[1], 1 << 20).ok()?;
        let source = String::from_utf8_lossy(&source);
        let line = source.lines().nth(frame[2].parse::<usize>().ok()?.checked_sub(1)?)?;
        Some(variable.captures(line)?["name"].to_owned())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn obstacle(output: &str) -> Obstacle {
        let step = FailedStep {
            index: 0,
            who: "The start".to_owned(),
            output: output.to_owned(),
            remarks: vec!["It failed.".to_owned()],
            follows_clean_install: false,
        };
        step.obstacle(true, &SandboxFiles::new(|_, _| Some(b"\nconnect(process.env.MONGODB_URL)".to_vec())))
    }

    #[test]
    fn each_tools_error_is_put_as_what_is_needed() {
        for (output, need) in [
            ("KeyError: 'TOKEN'", "TOKEN"),
            ("\x1b[31mError: API_KEY is not set\x1b[0m\r\nnpm error code 1", "API_KEY"),
            ("ImproperlyConfigured: Set the SECRET_KEY environment variable", "SECRET_KEY"),
            ("1 validation error for Settings\ndb_url\n  Field required [type=missing]", "db_url"),
            (
                "Error: `uri` must be a string, got \"undefined\".\n    at a (/project/db.js:2:1)",
                "MONGODB_URL",
            ),
            ("Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'left' imported from a", "the module left"),
            ("ModuleNotFoundError: No module named 'torch'", "the module torch"),
            ("ModuleNotFoundError: No module named 'tkinter'", "tkinter from your system"),
            ("a.c:1:10: fatal error: zlib.h: No such file or directory", "zlib.h from your system"),
            ("Error: connect ECONNREFUSED 127.0.0.1:27017", "a MongoDB server"),
            ("Error: querySrv ENODATA _mongodb._tcp.a.db.test", "the MongoDB server at a.db.test"),
            ("The DNS query name does not exist: _mongodb._tcp.db.test.", "the MongoDB server at db.test"),
            ("connection to server at \"localhost\" (::1), port 5432 failed", "a PostgreSQL server"),
            ("Error 111 connecting to localhost:6379. Connection refused.", "a Redis server"),
            ("Error: connect ECONNREFUSED ::1:9200", "a service on port 9200"),
            ("TclError: no display name and no $DISPLAY environment variable", "a display"),
            ("    a = sys.argv[1]\n        ~~~^^^\nIndexError: list index out of range", "arguments"),
            ("Package 'a' requires a different Python: 3.11.2 not in '>=3.13'", "Python >=3.13"),
            ("package `a` cannot be built because it requires rustc 1.99 or newer", "rustc 1.99"),
            ("EOFError: EOF when reading a line", "someone at a terminal"),
        ] {
            let found = obstacle(output);
            assert_eq!(found.summary, format!("The start failed: it needs {need}."));
            assert!(
                found.error.is_some_and(|line| output.contains(&line) && !line.starts_with("npm")),
                "{output}"
            );
        }
    }

    #[test]
    fn what_only_looks_like_a_cause_is_not_named() {
        for output in [
            "NameError: name 'MAX_SIZE' is not defined",
            "AttributeError: module 'a' has no attribute 'MAX_SIZE'",
            "    kinds = set(ALL_KINDS)\nTypeError: unhashable type",
            "UserWarning: SENTRY_DSN is not set\nZeroDivisionError: division by zero",
            "ValueError: asked for 3 and got 2",
        ] {
            assert_eq!(obstacle(output).summary, "It failed.", "{output}");
        }
    }

    #[test]
    fn a_java_builds_cause_is_quoted_and_not_its_closing_lines() {
        let found = obstacle(
            "Could not compile settings file.\n> startup failed:\n  1 error\nBUILD FAILED in 8s\n\
             belljar: note: It asks for Gradle 8.10.1, and yours is 4.4.1.",
        );
        assert_eq!(found.summary, "The start failed: it asks for Gradle 8.10.1, and yours is 4.4.1.");
        assert_eq!(found.error.unwrap(), "Could not compile settings file.");
        let found =
            obstacle("[ERROR] Bad POM\n[ERROR] \n[ERROR] Re-run Maven using -X\n[ERROR] [Help 1] a.test");
        assert_eq!(found.error.unwrap(), "[ERROR] Bad POM");
    }

    #[test]
    fn an_addon_that_is_compiled_for_want_of_its_download_needs_the_download() {
        let error = "Package liba was not found in the pkg-config search path.\ngyp ERR! not ok";
        let doubt =
            "The install script of a asked for https://a.test/a.tgz and was blocked. If that is code to run";
        assert!(obstacle(error).summary.contains("liba from your system"));
        assert!(obstacle(&format!("{error}\n{doubt}")).summary.contains("https://a.test/a.tgz"));
    }

    #[test]
    fn tests_that_download_the_editor_are_not_told_to_allow_its_host() {
        let remedy =
            |host: &str| obstacle(&format!("The program tried to reach {host} and was blocked.")).remedy;
        assert!(remedy("update.code.visualstudio.com").contains(".vsix"));
        assert!(remedy("a.test").contains("--allow-host a.test"));
    }

    #[test]
    fn yarns_closing_lines_are_not_quoted() {
        let output =
            "sh: 1: a: not found\nerror Command failed with exit code 127.\ninfo Visit https://a.test/";
        assert_eq!(error_line(output), Some("sh: 1: a: not found"));
    }

    #[test]
    fn one_programs_usage_text_does_not_explain_anothers_failure() {
        let found = obstacle("The package's `server -f` ended with: no log\nUsage: client COMMAND");
        assert_eq!(found.summary, "The start failed: `server -f` ended with an error.");
    }

    #[test]
    fn a_python_without_pip_is_not_blamed_on_the_project() {
        assert!(obstacle("/usr/bin/python3: No module named pip").remedy.contains("python3-venv"));
    }

    #[test]
    fn each_doubt_gets_its_own_remedy() {
        for (doubt, remedy) in [
            ("install.sh asked for root, and what it would do as root was not seen.", "--pretend-root"),
            ("The step \"Run it\" had not finished installing when its watch time was up.", "--watch"),
            (
                "It installs the package file a.deb, whose scripts were not run. Vet that file too.",
                "by itself",
            ),
            ("The folder is empty, so there was nothing to scan or run.", "Check the path"),
            ("Could not install the project itself, so that code was not seen.", "--output"),
            ("Go was not found, so the Go package was scanned but not built or run.", "Install that program"),
        ] {
            assert!(of_doubt(doubt).remedy.contains(remedy), "{doubt}");
        }
    }

    #[test]
    fn an_unknown_error_is_quoted_and_not_guessed_at() {
        let found =
            obstacle("TypeError [ERR_INVALID_ARG_TYPE]: The path must be text\n    at a (b.js)\nNode.js v22");
        assert_eq!(found.summary, "It failed.");
        assert_eq!(found.error.unwrap(), "TypeError [ERR_INVALID_ARG_TYPE]: The path must be text");
        assert!(found.remedy.contains("--output"));
    }
}
