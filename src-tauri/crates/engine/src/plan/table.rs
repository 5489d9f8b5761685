//! `profiles/plans.toml`, and which of its entries fit a package.

use std::{ffi::OsStr, path::Path, sync::LazyLock};

use belljar_sandbox::View;
use belljar_tables::table;
use serde::Deserialize;

use super::modules;
use crate::command::{
    condition::Condition,
    detect::{self, Candidate},
};

pub static TABLE: LazyLock<Table> = LazyLock::new(|| table!("plans.toml"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub open_seconds: u64,
    pub start_seconds: u64,
    pub script_seconds: u64,
    pub most_open_steps: usize,
    pub most_packages: usize,
    pub folder_variables: Vec<String>,
    pub parts: Vec<String>,
    pub not_code: Vec<String>,
    pub not_modules: Vec<String>,
    pub kind: Vec<Kind>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Kind {
    pub name: String,
    pub is: Condition,
    #[serde(default)]
    pub last_resort: bool,
    #[serde(default)]
    pub workspace: Vec<Condition>,
    #[serde(default)]
    prefix: String,
    install: Vec<Entry>,
    #[serde(default)]
    also: Vec<Entry>,
    pub then: Vec<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Entry {
    #[serde(rename = "use")]
    pub uses: Option<String>,
    #[serde(flatten)]
    when: Condition,
    tool: Option<String>,
    packed: Option<String>,
    role: Role,
    load_first: bool,
    help: Option<String>,
    label: String,
    line: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    #[default]
    Start,
    Test,
    Load,
}

/// What is done with a package once it is installed.
pub struct Then {
    pub role: Role,
    /// Comes first, where `command` might never load the package's library.
    pub load: Option<Candidate>,
    pub command: Candidate,
}

/// Where entries are tried.
pub struct Place<'a> {
    pub folder: &'a Path,
    /// The folder is all that an archive held.
    pub packed: bool,
    pub view: &'a View,
}

impl Kind {
    pub fn install(&self, place: &Place) -> Option<Candidate> {
        let first = self.install.iter().find_map(|entry| entry.apply(place))?;
        let rest = self.also.iter().filter_map(|entry| entry.apply(place));
        Some(
            rest.fold(first, |all, next| Candidate { line: format!("{} && {}", all.line, next.line), ..all }),
        )
    }

    pub fn then(&self, place: &Place) -> Option<Then> {
        let apply = |entry: &Entry| {
            let command = entry.apply(place)?;
            Some(Candidate { line: format!("{}{}", self.prefix, entry.or_help(&command.line)), ..command })
        };
        let (entry, command) = self.then.iter().find_map(|entry| Some((entry, apply(entry)?)))?;
        let load =
            self.then.iter().filter(|other| entry.load_first && other.role == Role::Load).find_map(apply);
        Some(Then { role: entry.role, load, command })
    }
}

impl Entry {
    /// Only a usage text excuses a failure: a program that crashes may well have a `--help` that works. The text is
    /// looked for in a second try, since a pipe would keep the first open for as long as anything it left running.
    fn or_help(&self, line: &str) -> String {
        match &self.help {
            Some(help) => format!("{line} || ({line} 2>&1 | grep -i '^ *usage' >/dev/null && {line} {help})"),
            None => line.to_owned(),
        }
    }

    fn apply(&self, place: &Place) -> Option<Candidate> {
        let is_packed = |top: &String| place.packed && place.folder.ends_with(top);
        if !self.packed.iter().all(is_packed) || !self.tool.iter().all(|tool| is_installed(tool, place.view))
        {
            return None;
        }
        // A manifest that can't be read fails the install, which says so, and preflight reports it.
        let unread = &mut Vec::new();
        if self.uses.is_some() {
            let mut rules = detect::TABLE.folder.iter().filter(|rule| rule.id == self.uses);
            return rules.find_map(|rule| rule.apply(place.folder, unread));
        }
        let mut line = self.line.clone();
        if line.contains("{modules}") {
            line = line.replace("{modules}", &modules::top_level(place.folder)?);
        }
        Some(Candidate::new(&self.label, self.when.fill(&line, place.folder, unread)?))
    }
}

/// Corepack's stand-ins don't count: they would have to download the tool first.
fn is_installed(tool: &str, view: &View) -> bool {
    let program = view.which(OsStr::new(tool)).and_then(|path| path.canonicalize().ok());
    program.is_some_and(|path| path.iter().all(|part| part != "corepack"))
}
