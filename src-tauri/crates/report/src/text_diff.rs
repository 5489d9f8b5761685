//! A run's changes as a diff in plain text. It is for reading, not for `patch`: what could control a terminal is
//! spelled out.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use belljar_model::{
    ChangeDetail, ContentDiff, DiffLineKind, EntryKind, FileDiff, FileState, Hunk,
    text::{count, inert},
    units,
};
use belljar_store::RunChanges;

/// How the changes are written.
#[derive(Default)]
pub struct TextDiff<'a> {
    /// If given, bulk such as `node_modules` is only counted, and this sentence says how to unfold it.
    pub fold_hint: Option<&'a str>,
    /// Leaves out the files' contents.
    pub list_only: bool,
    /// Adds a terminal's colours.
    pub colour: bool,
}

/// Whether a change is at or under `path`, by its old name or its new one.
pub fn is_under(detail: &ChangeDetail, path: &str) -> bool {
    let path = path.trim_start_matches("/project/").trim_start_matches("./").trim_end_matches('/');
    let mut own = [&detail.change.path].into_iter().chain(&detail.change.from);
    path == "."
        || own.any(|own| {
            own.trim_start_matches("./")
                .strip_prefix(path)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        })
}

/// The changes under any of `paths`, or all of them if there is no path.
pub fn select<'a>(changes: &'a RunChanges, paths: &[String]) -> Vec<&'a ChangeDetail> {
    let is_chosen =
        |detail: &&ChangeDetail| paths.is_empty() || paths.iter().any(|path| is_under(detail, path));
    changes.list.iter().filter(is_chosen).collect()
}

impl TextDiff<'_> {
    pub fn write(
        &self,
        out: &mut dyn Write,
        changes: &RunChanges,
        chosen: &[&ChangeDetail],
    ) -> io::Result<()> {
        self.write_with(out, chosen, changes.differ())
    }

    /// The same for changes that are not one run's. `diff` gives each one's contents.
    pub fn write_with(
        &self,
        out: &mut dyn Write,
        chosen: &[&ChangeDetail],
        mut diff: impl FnMut(&ChangeDetail) -> FileDiff,
    ) -> io::Result<()> {
        let mut folded = BTreeMap::<&str, u64>::new();
        for detail in chosen {
            match &detail.bulk {
                Some(bulk) if self.fold_hint.is_some() => *folded.entry(bulk).or_default() += 1,
                _ if self.list_only => writeln!(out, "{}", heading(detail))?,
                _ => self.write_file(out, &diff(detail))?,
            }
        }
        folded.into_iter().try_for_each(|(bulk, files)| {
            let (files, hint) = (count(files, "change", "changes"), self.fold_hint.unwrap_or_default());
            writeln!(out, "{}/: {files}, folded. {hint}", inert(bulk))
        })
    }

    fn write_file(&self, out: &mut dyn Write, FileDiff { detail, contents }: &FileDiff) -> io::Result<()> {
        writeln!(out, "{}", self.styled("1", &heading(detail)))?;
        match contents {
            ContentDiff::Same => return Ok(()),
            ContentDiff::Text { hunks } => {
                return hunks.iter().try_for_each(|hunk| self.write_hunk(out, hunk));
            }
            ContentDiff::Binary { format } => writeln!(out, "  {format}")?,
            ContentDiff::Unknown { reason } => writeln!(out, "  No diff can be shown. {reason}")?,
        }
        for (side, when) in [(&detail.before, "before"), (&detail.after, "after")] {
            if let Some(FileState { size, sha256, .. }) = side {
                writeln!(
                    out,
                    "  {when}: {}, SHA-256 {}",
                    units::show_size(*size),
                    sha256.as_deref().unwrap_or("not known")
                )?;
            }
        }
        Ok(())
    }

    fn write_hunk(&self, out: &mut dyn Write, Hunk { old_start, new_start, lines }: &Hunk) -> io::Result<()> {
        let span =
            |start: u64, other: DiffLineKind| match lines.iter().filter(|line| line.kind != other).count() {
                0 => format!("{},0", start - 1),
                length => format!("{start},{length}"),
            };
        let header = format!(
            "@@ -{} +{} @@",
            span(*old_start, DiffLineKind::Added),
            span(*new_start, DiffLineKind::Removed)
        );
        writeln!(out, "{}", self.styled("36", &header))?;
        for line in lines {
            let text = line
                .text
                .strip_suffix('\n')
                .unwrap_or(&line.text)
                .split('\t')
                .map(inert)
                .collect::<Vec<_>>()
                .join("\t");
            match line.kind {
                DiffLineKind::Same => writeln!(out, " {text}")?,
                DiffLineKind::Added => writeln!(out, "{}", self.styled("32", &format!("+{text}")))?,
                DiffLineKind::Removed => writeln!(out, "{}", self.styled("31", &format!("-{text}")))?,
            }
            if !line.text.ends_with('\n') {
                writeln!(out, "\\ No newline at end of file")?;
            }
        }
        Ok(())
    }

    fn styled(&self, code: &str, text: &str) -> String {
        if self.colour { format!("\x1b[{code}m{text}\x1b[0m") } else { text.to_owned() }
    }
}

fn heading(ChangeDetail { change, before, after, by, .. }: &ChangeDetail) -> String {
    let from = change.from.as_ref().map(|from| format!("{from} to ")).unwrap_or_default();
    let mut facts = Vec::new();
    match (before, after) {
        (Some(old), Some(new)) if old.entry != new.entry => facts.push(format!("was a {}", word(old.entry))),
        (Some(old), Some(new)) if old.mode != new.mode => {
            facts.push(format!("mode {:04o} to {:04o}", old.mode, new.mode))
        }
        (None, Some(new)) if new.entry == EntryKind::File && new.mode & 0o7111 != 0 => {
            facts.push(format!("mode {:04o}", new.mode))
        }
        _ => {}
    }
    facts.extend((change.entry != EntryKind::File).then(|| word(change.entry)));
    for (side, verb) in [(before, "pointed at"), (after, "points at")] {
        facts.extend(
            side.as_ref().and_then(|state| state.target.as_ref()).map(|target| format!("{verb} {target}")),
        );
    }
    facts.extend(by.as_ref().map(|by| format!("by {}, process {}", by.name, by.pid)));
    let facts = if facts.is_empty() { String::new() } else { format!(" ({})", facts.join("; ")) };
    inert(&format!("{} {from}{}{facts}", word(change.change), change.path))
}

/// A variant's name in lower case, which is the word that JSON has for it.
fn word(value: impl std::fmt::Debug) -> String {
    format!("{value:?}").to_lowercase()
}
