//! Changes to a shell's start-up files, judged by the lines that were added.

use std::collections::BTreeMap;

use belljar_model::{EvidenceKind, text};

use super::{
    Files, RULES,
    ledger::{Charge, Ledger},
};
use crate::{cast::Actor, decoys::TABLE, pattern::any_text};

pub const RULE: &str = "persistence.start-up-file";
const MOST_FILES: usize = 100;
const LONGEST_EXCERPT: usize = 2000;

/// By path: who wrote it last, and when.
#[derive(Default)]
pub struct StartUp(BTreeMap<String, (Actor, u64)>);

impl StartUp {
    pub fn note(&mut self, path: &str, actor: &Actor, event: u64) {
        if self.0.len() < MOST_FILES || self.has(path) {
            self.0.insert(path.to_owned(), (actor.clone(), event));
        }
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    pub fn was_written_by(&self, actor: &Actor) -> bool {
        self.0.values().any(|(writer, _)| writer.life == actor.life)
    }

    pub fn review(&self, files: &Files, home: &str, ledger: &mut Ledger) {
        let read = |path: &str| {
            files(&format!("{home}{}", path.strip_prefix('~')?)).map(|bytes| text::from_bytes(&bytes))
        };
        for (path, (actor, event)) in &self.0 {
            let before = TABLE.plain_text(path.trim_start_matches("~/"));
            // What can't be read, such as a link, could be anything.
            let now = read(path);
            let is_new = |line: &&str| !line.trim().is_empty() && !before.lines().any(|old| old == *line);
            let added: Vec<&str> = now.iter().flat_map(|now| now.lines()).filter(is_new).collect();
            if now.is_some() && added.is_empty() {
                continue;
            }
            let sourced = |file: &str| {
                let inner =
                    ["$HOME", "${HOME}", "~", home].iter().find_map(|home| file.strip_prefix(home))?;
                read(&format!("~{inner}"))
            };
            let is_harmless = |line: &&str| match source_of(line) {
                Some(file) => sourced(file).is_some_and(|text| text.lines().all(only_sets_variables)),
                None => only_sets_variables(line),
            };
            let mild = Charge::new("persistence.path", actor, path);
            let mut charge = Charge::new(RULE, actor, path);
            if now.is_some() && added.iter().all(is_harmless) {
                charge = mild;
            } else {
                ledger.promote(&mild.key(), charge.key());
            }
            let excerpt: String = added
                .iter()
                .flat_map(|line| ["+ ", line, "\n"])
                .flat_map(str::chars)
                .take(LONGEST_EXCERPT)
                .collect();
            charge.excerpt = Some(excerpt).filter(|excerpt| !excerpt.is_empty());
            ledger.file(charge.link(EvidenceKind::File, path, *event));
        }
    }
}

/// The file that a line does nothing but run.
fn source_of(line: &str) -> Option<&str> {
    let file = line
        .trim()
        .strip_prefix(". ")
        .or(line.trim().strip_prefix("source "))?
        .trim_matches(['"', '\'', ' ']);
    (!file.contains([' ', ';', '&', '|', '`', '('])).then_some(file)
}

/// True for comments too, and for the `case` with which installers avoid adding to PATH twice.
fn only_sets_variables(line: &str) -> bool {
    let line = line.trim();
    if line.is_empty() || line.starts_with('#') || [";;", "esac"].contains(&line) {
        return true;
    }
    if line.contains(['`', '(', ';', '&', '|', '<', '>', '\\']) {
        return false;
    }
    let is_case = (line.starts_with("case ") && line.ends_with(" in"))
        || (line.starts_with('*') && line.ends_with(')'));
    let is_setting =
        line.strip_prefix("export ").unwrap_or(line).split_once('=').is_some_and(|(name, value)| {
            // Words after the value would be a command.
            let is_one_word = !value.contains(char::is_whitespace)
                || (value.starts_with('"') && value.matches('"').count() == 2 && value.ends_with('"'));
            name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
                && is_one_word
                && !any_text(&RULES.lists.potent_variables, name)
        });
    is_case || is_setting
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn setting_a_path_is_told_from_running_code() {
        for line in [
            "export PATH=\"$HOME/my tools:$PATH\"",
            "# added",
            "  *:\"$HOME/bin\":*)",
            "case \":${PATH}:\" in",
            "A=1",
        ] {
            assert!(only_sets_variables(line), "{line}");
        }
        for line in [
            "A=1 ./run",
            "A=\"1\" ./run \"\"",
            "A=$(./run)",
            "A=1; ./run",
            "export LD_PRELOAD=/a.so",
            "alias sudo=x",
            "./run",
        ] {
            assert!(!only_sets_variables(line), "{line}");
        }
    }
}
