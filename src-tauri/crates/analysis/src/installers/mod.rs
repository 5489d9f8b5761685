//! What installers ask and leave behind, by `profiles/tables/installers.toml`.

mod listing;
mod started;
mod tricks;

use std::sync::{LazyLock, OnceLock};

use belljar_model::InstalledKind;
use belljar_tables::table;
use regex::{Regex, RegexSet};
use serde::Deserialize;

pub use self::{
    listing::InstallationList,
    started::{LeftFiles, find_called, find_started},
    tricks::{FoundTrick, HOOK, PROGRAM_RULE, find_hook_trick, find_trick, is_own_command},
};
use crate::pattern::Glob;

pub const END_OF_INPUT: &str = "\x04";

/// What a terminal acts on and does not show. An escape ends a string, so no search reads past the next sequence.
pub static UNSEEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\x1b(\[[0-9;?]*[A-Za-z]|\(B|\][^\x07\x1b]*\x07|[=>])|[\r\x0f]").expect("tests compile it")
});
pub static INSTALLERS: LazyLock<InstallerTable> = LazyLock::new(|| table!("installers.toml"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InstallerTable {
    pub trusted_programs: Vec<String>,
    pub common_programs: Vec<String>,
    password_programs: Vec<String>,
    pub hook_managers: Vec<Glob>,
    pub hook_tools: Vec<Glob>,
    pub hook_names: Vec<String>,
    pub setuid_programs: Vec<Glob>,
    own_commands: Vec<Glob>,
    own_commands_as_root: Vec<Glob>,
    pub key_endings: Vec<String>,
    package_files: Vec<Glob>,
    shared_folders: Vec<Glob>,
    temporary_folders: Vec<Glob>,
    trick: Vec<Trick>,
    question: Vec<Question>,
    command: Vec<ListedCommand>,
    file: Vec<ListedFile>,
}

/// Regular expressions that are compiled at their first use.
#[derive(Deserialize)]
#[serde(transparent)]
struct Patterns {
    sources: Vec<String>,
    #[serde(skip)]
    compiled: OnceLock<RegexSet>,
}

impl Patterns {
    fn fit(&self, text: &str) -> bool {
        let compile = || RegexSet::new(&self.sources).expect("tests compile every pattern");
        self.compiled.get_or_init(compile).is_match(text)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Trick {
    because: String,
    #[serde(default)]
    rules: Vec<String>,
    lines: Patterns,
    file_also: Option<Patterns>,
}

impl Trick {
    fn fits(&self, line: &str, file: &str) -> bool {
        self.lines.fit(line) && self.file_also.as_ref().is_none_or(|also| also.fit(file))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Question {
    lines: Patterns,
    answer: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ListedCommand {
    names: Vec<String>,
    #[serde(default)]
    verbs: Vec<String>,
    #[serde(default)]
    valued: Vec<String>,
    #[serde(default)]
    except: Vec<String>,
    take: Option<Take>,
    kind: InstalledKind,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Take {
    First,
    Last,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ListedFile {
    paths: Vec<Glob>,
    kind: InstalledKind,
}

/// A terminal's output without its escape sequences and carriage returns.
pub fn shown_text(output: &[u8]) -> String {
    UNSEEN.replace_all(&String::from_utf8_lossy(output), "").into_owned()
}

/// The question that a terminal's output ends at, if it does, and what to type.
pub fn find_question(output: &[u8]) -> Option<(String, &'static str)> {
    let (text, output) = (shown_text(output), String::from_utf8_lossy(output));
    let question = INSTALLERS.question.iter().find(|question| question.lines.fit(&text));
    // A shell's line editor turns bracketed paste on while it waits, whatever its prompt looks like.
    let is_editing = output.rfind("\x1b[?2004h") > output.rfind("\x1b[?2004l");
    let is_shell = is_editing && (question.is_none() || text.trim_end().ends_with(['$', '#', '%']));
    let answer = if is_shell { END_OF_INPUT } else { question?.answer.as_str() };
    Some((text.lines().last().unwrap_or_default().trim().to_owned(), answer))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_gets_the_answer_that_lets_the_install_go_on() {
        for (output, answer) in [
            ("\x1b[35m?\x1b(B\x1b[m Install it? \x1b[1m[y/N]\x1b[0m ", Some("y\n")),
            ("Go on (yes/no)? ", Some("yes\n")),
            ("Replace it? [Y/n]\r\n", Some("y\n")),
            ("1) Proceed (default)\r\n2) Cancel\r\n>", Some("\n")),
            ("Folder [/opt/tool]: ", Some("\n")),
            ("Press RETURN to continue\r\n", Some("\n")),
            ("Go on? [y/N] y\r\n", None),
            ("Go on? [y/N] y\r\nDownloading:\r\n", None),
            ("####### 45.0%", None),
            ("➜  ~ \x1b[K\x1b[?2004h", Some(END_OF_INPUT)),
            ("\x1b[?2004h12:00:01 ~$ ", Some(END_OF_INPUT)),
            ("\x1b[?2004hFolder: ", Some("\n")),
            ("\x1b[?2004hFolder: \r\n\x1b[?2004lCopying", None),
            ("--- Type one of the keys in parentheses --- ", Some("q")),
            ("", None),
        ] {
            assert_eq!(find_question(output.as_bytes()).map(|found| found.1), answer, "{output:?}");
        }
    }
}
