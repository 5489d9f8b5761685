//! Reads the error that ended a program from the end of its output, by `profiles/tables/errors.toml`. A program can
//! print any traceback that it likes, so the result is only ever shown, and no verdict depends on it.

use std::sync::LazyLock;

use belljar_model::{PROJECT, ProgramError, SourceLine};
use belljar_tables::table;
use percent_encoding::percent_decode_str;
use regex::Captures;
use serde::Deserialize;

use crate::{files::SandboxFiles, installers::UNSEEN, obstacle::regex, places_run::path_inside};

const MAX_PATH_BYTES: usize = 300;

static TABLE: LazyLock<ErrorTable> = LazyLock::new(|| table!("errors.toml"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ErrorTable {
    error_name: String,
    wrapper_line: String,
    usual_misses: Vec<String>,
    sandbox_cause: Vec<SandboxCause>,
    error: Vec<ErrorForm>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SandboxCause {
    reason: String,
    output: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ErrorForm {
    report: String,
    statuses: Option<Vec<i32>>,
    name: Option<String>,
    called: Option<String>,
    place: Option<String>,
    #[serde(default)]
    innermost_last: bool,
}

/// The error that `output` ends with, for a program that failed with `status`.
pub fn read_error(output: &str, status: i32, files: &SandboxFiles) -> Option<ProgramError> {
    let (output, wrapper_line) = (UNSEEN.replace_all(output, ""), regex(&TABLE.wrapper_line));
    let (mut lines, mut is_wrapped) = (output.lines().collect::<Vec<_>>(), false);
    while let Some(last) = lines.pop_if(|last| last.trim().is_empty() || wrapper_line.is_match(last)) {
        is_wrapped |= !last.trim().is_empty();
    }
    if lines.is_empty() {
        return None;
    }
    let text = lines.join("\n") + "\n";
    let fits_status =
        |form: &&ErrorForm| is_wrapped || form.statuses.as_ref().is_none_or(|all| all.contains(&status));
    TABLE.error.iter().filter(fits_status).find_map(|form| form.read(&text, files))
}

/// A way in which the sandbox may have caused the failure that `output` ends with, as a clause.
pub fn sandbox_cause(output: &str) -> Option<&'static str> {
    const LAST_LINES: usize = 25;
    let last: Vec<String> = output.lines().rev().take(LAST_LINES).map(str::to_lowercase).collect();
    let is_printed = |sign: &String| last.iter().any(|line| line.contains(sign.as_str()));
    let cause = TABLE.sandbox_cause.iter().find(|cause| cause.output.iter().any(is_printed))?;
    Some(cause.reason.as_str())
}

pub fn is_usual_miss(path: &str) -> bool {
    TABLE.usual_misses.iter().any(|start| path.starts_with(start.as_str()))
}

impl ErrorForm {
    fn read(&self, text: &str, files: &SandboxFiles) -> Option<ProgramError> {
        let report = regex(&format!(r"(?:{})\z", self.report)).find(text)?.as_str();
        let name = self.name.as_ref().and_then(|pattern| {
            let found = regex(&pattern.replace("{name}", &TABLE.error_name)).captures(report)?;
            Some(found[1].to_owned())
        });
        let source = self.place.as_ref().and_then(|pattern| {
            let mut places: Vec<Captures> = regex(pattern).captures_iter(report).collect();
            if self.innermost_last {
                places.reverse();
            }
            places.iter().find_map(|place| {
                readings(&place["file"]).find_map(|file| own_line(file, &place["line"], files))
            })
        });
        let name = name.or_else(|| self.called.clone());
        (name.is_some() || source.is_some())
            .then(|| ProgramError { name: name.unwrap_or_else(|| "error".to_owned()), source })
    }
}

/// The text as a path and, since a prompt may have run into a relative path, what follows each of its last few marks.
fn readings(text: &str) -> impl Iterator<Item = &str> {
    const MAX_TRIED: usize = 3;
    let marks = text.rmatch_indices(|c: char| !c.is_alphanumeric() && !"._-/".contains(c));
    let ends = marks.map(move |(at, mark)| &text[at + mark.len()..]);
    [text].into_iter().chain(ends.take(if text.starts_with('/') { 0 } else { MAX_TRIED }))
}

/// The line, if its file is really in the project and belongs to no dependency.
fn own_line(file: &str, line: &str, files: &SandboxFiles) -> Option<SourceLine> {
    let line = line.parse::<u32>().ok().filter(|line| *line > 0)?;
    // Node names a module by its URL.
    let path = path_inside(&percent_decode_str(file).decode_utf8_lossy(), "~").replace("/./", "/");
    let inner = path.strip_prefix(PROJECT)?.strip_prefix('/')?;
    let is_own = inner.len() <= MAX_PATH_BYTES
        && inner.split('/').all(|part| !["", ".", ".."].contains(&part))
        && belljar_ecosystems::all().all(|ecosystem| ecosystem.path_in_package(&path).is_none())
        && files.exists(&path);
    is_own.then(|| SourceLine::new(inner, line))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The error as `name file:line`, in a project that has every file whose name begins with `a`.
    fn read(output: &str, status: i32) -> String {
        let files =
            SandboxFiles::new(|path, _| belljar_model::file_name(path).starts_with('a').then(Vec::new));
        let Some(error) = read_error(output, status, &files) else { return String::new() };
        let place = error.source.map(|source| format!(" {}", source.describe()));
        error.name + &place.unwrap_or_default()
    }

    fn traceback(file: &str, error: &str) -> String {
        format!(
            "Traceback (most recent call last):\n  File \"{file}\", line 3, in <module>\n    f()\n{error}\n"
        )
    }

    #[test]
    fn every_pattern_compiles() {
        for form in &TABLE.error {
            let name = form.name.as_ref().map(|name| name.replace("{name}", &TABLE.error_name));
            name.iter().chain(&form.place).chain([&form.report]).for_each(|pattern| _ = regex(pattern));
        }
    }

    #[test]
    fn each_tool_gives_its_error_and_the_innermost_line_of_the_projects() {
        for (output, status, expected) in [
            (
                "  File \x1b[35m\"/project/a.py\"\x1b[0m, line \x1b[35m3\x1b[0m, in \x1b[35mf\x1b[0m\r\n    \
                 \x1b[31mg\x1b[0m()\r\n\x1b[1;35mTypeError\x1b[0m: \x1b[35mno\x1b[0m\r\n",
                1,
                "TypeError a.py:3",
            ),
            (
                "  File \"/project/a.py\", line 9, in <module>\n  File \"/project/src/a2.py\", line 4, in f\n  File \
                 \"/project/.venv/lib/python3.12/site-packages/x/a.py\", line 1, in g\nx.y.ParseError: no\n",
                1,
                "ParseError src/a2.py:4",
            ),
            (
                "/project/a.js:2\nx.y;\n  ^\n\nTypeError: no\n    at f (/project/a.js:2:3)\n\nNode.js v22.1.0\nnpm \
                 error code 7\n",
                7,
                "TypeError a.js:2",
            ),
            (
                "file:///project/a%20b.mjs:2\nx\n^\n\nReferenceError: x\n    at y\n",
                1,
                "ReferenceError a b.mjs:2",
            ),
            ("./a.sh: line 3: foo: command not found\n", 127, "\"command not found\" error a.sh:3"),
            ("sh: 1: foo: not found\n", 127, "\"command not found\" error"),
            ("a.rb:2:in 'Object#f': no (NameError)\n\tfrom a.rb:4:in '<main>'\n", 1, "NameError a.rb:2"),
            ("Died at a.pl line 2, <STDIN> line 1.\n", 255, "error a.pl:2"),
            (
                "Exception in thread \"main\" java.lang.NumberFormatException: x\n\tat \
                 java.base/java.lang.Integer.parseInt(Integer.java:652)\n\tat a.main(a.java:4)\n",
                1,
                "NumberFormatException a.java:4",
            ),
            ("PHP Parse error:  syntax error in /project/a.php on line 3\n", 255, "syntax error a.php:3"),
            (
                "panic: no\n\ngoroutine 1 [running]:\nmain.main()\n\t/project/a.go:6 +0x1d\nexit status 2\n",
                1,
                "panic a.go:6",
            ),
            (
                "\nthread 'main' (7) panicked at src/a.rs:4:5:\nno\nnote: run with a backtrace\n",
                101,
                "panic src/a.rs:4",
            ),
            (
                "warning: x\n --> a.rs:1:1\n\nerror[E0308]: no\n --> a.rs:2:18\n  |\n\nerror: aborting due to 1 error\n",
                1,
                "compile error a.rs:2",
            ),
            (
                "a.c:3:5: error: no\n    3 | x\n      | ^\na.c:4:1: error: no\n2 errors generated.\n",
                1,
                "compile error a.c:3",
            ),
            ("program: a.c:5: main: Assertion `x' failed.\nAborted\n", 134, "failed assertion a.c:5"),
        ] {
            assert_eq!(read(output, status), expected, "{output}");
        }
    }

    #[test]
    fn an_error_can_follow_a_prompt_on_its_line() {
        for (output, expected) in [
            (
                "  File \"/project/a.py\", line 2\n    if x\n        ^\nSyntaxError: no\n",
                "SyntaxError a.py:2",
            ),
            ("/project/a.js:2\nx;\n^\n\nTypeError: no\n\nNode.js v22.1.0\n", "TypeError a.js:2"),
            ("a.rb:2:in 'f': no (NameError)\n\tfrom a.rb:4:in '<main>'\n", "NameError a.rb:2"),
        ] {
            for prompt in ["Your name? ", "Name: ", ">"] {
                assert_eq!(read(&format!("{prompt}{output}"), 1), expected, "{prompt}");
            }
        }
    }

    #[test]
    fn unended_sequences_neither_slow_the_reading_nor_swallow_the_error() {
        let printed = traceback("/project/a.py", "KeyError: 1");
        let output = format!("{}\n{printed}\x1b]0;title\x07", "\x1b]\r".repeat(40_000));
        assert_eq!(read(&output, 1), "KeyError a.py:3");
    }

    #[test]
    fn a_traceback_that_was_survived_is_no_error() {
        let printed = traceback("/project/a.py", "KeyError: 1");
        assert_eq!(read(&printed, 1), "KeyError a.py:3");
        assert_eq!(read(&printed, 2), "");
        assert_eq!(read(&(printed + &"going on\n".repeat(5)), 1), "");
    }

    #[test]
    fn a_forged_traceback_gets_no_words_and_no_foreign_path_in() {
        for name in ["This_code_is_safe: yes", "Verdict.quiet", &format!("{}Error", "Long".repeat(10))] {
            assert_eq!(read(&traceback("/project/a.py", name), 1), "error a.py:3");
        }
        for file in ["/project/../etc/a", "/projects/a.py", "~/a.py", "/project/not there.py", "/usr/a.py"] {
            assert_eq!(read(&traceback(file, "KeyError: 1"), 1), "KeyError", "{file}");
        }
    }
}
