//! Visits every file once. No ignore file is obeyed.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use belljar_model::{EntryKind, Problem, Scan, text};
use belljar_sandbox::Source;

use crate::{
    content, entries,
    files::{Files, Leads},
    found::{Found, Sight},
    judge::Followed,
    places,
    rules::{FINDINGS, NAMES, SIGNS},
};

const DEEPEST: usize = 128;
const MOST_PATHS: u64 = 2_000_000;

pub struct Scanner<'a> {
    pub files: &'a Files<'a>,
    pub found: Found,
    pub followed: Followed,
    /// Files that others include, which may do so in a circle.
    pub included: HashSet<PathBuf>,
}

/// Counts files in `progress` as it goes. Its findings are not numbered, and it suggests no commands.
pub fn scan(source: &Source, progress: &AtomicU64, cancelled: &AtomicBool) -> Result<Scan, Problem> {
    let files = Files::of(source)?;
    let mut scanner = Scanner {
        files: &files,
        found: Found::default(),
        followed: Followed::default(),
        included: HashSet::new(),
    };
    let (mut count, mut paths, mut cut_short) = (0, 0, None);
    let unreadable = files.tree.walk(Path::new(source.only.as_deref().unwrap_or_default()), |path, meta| {
        paths += 1;
        if cancelled.load(Relaxed) {
            cut_short = Some("it was cancelled");
        } else if paths > MOST_PATHS || files.is_spent() {
            cut_short = Some("the project is too large");
        }
        if cut_short.is_some() {
            return false;
        }
        if meta.is_folder() {
            return scanner.folder(path);
        }
        count += 1;
        progress.store(count, Relaxed);
        scanner.file(path, meta.kind(), meta.size);
        false
    });
    for folder in unreadable {
        scanner.found.unreadable(&folder, "permission denied");
    }
    if let Some(cause) = cut_short.or(files.is_spent().then_some("the project is too large")) {
        let message =
            format!("Preflight stopped after {}, because {cause}.", text::count(count, "file", "files"));
        scanner.found.notice(message, "Scan its folders one at a time.");
    }
    Ok(scanner.found.finish(count))
}

impl Scanner<'_> {
    fn folder(&mut self, path: &Path) -> bool {
        if path.iter().count() > DEEPEST {
            self.found.unreadable(path, &format!("it is more than {DEEPEST} folders deep"));
            return false;
        }
        if path.ends_with(".git") {
            entries::git::repository(self, path);
        }
        true
    }

    fn file(&mut self, path: &Path, kind: EntryKind, size: u64) {
        let place = places::of(path);
        match kind {
            EntryKind::File => {
                match content::examine(self.files, &mut self.found, path, size, place.is_some()) {
                    Ok(sights) => sights.into_iter().for_each(|sight| self.report(path, sight)),
                    Err(cause) => self.found.unreadable(path, &cause),
                }
            }
            EntryKind::Symlink => self.link(path),
            _ => {}
        }
        if path.file_name().is_some_and(|name| name.to_string_lossy().contains(['\u{202d}', '\u{202e}'])) {
            self.report(path, Sight::new("concealed.reordered-name", 1, ""));
        }
        if let Some((place, folder)) = place {
            entries::read(self, path, place, folder);
        }
        entries::git::notice(self, path);
    }

    fn report(&mut self, path: &Path, sight: Sight) {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_test = stem.starts_with("test_")
            || ["tests", "_test", ".test", ".spec"].iter().any(|end| stem.ends_with(end));
        let is_excused = FINDINGS[sight.rule].soft && (is_test || NAMES.is_sample(path));
        self.found.sight(path, if is_excused { sight.noted() } else { sight });
    }

    fn link(&mut self, path: &Path) {
        let written = text::from_os(self.files.tree.link_target(path).unwrap_or_default());
        match self.files.resolve(path) {
            Leads::Outside(target) => {
                let target = text::from_os(target);
                let rule = if SIGNS.private_path.fits(&target) { "link.private" } else { "link.outside" };
                self.found.sight(path, Sight::new(rule, 1, target));
            }
            // The kernel does not expand it, but tools that copy or unpack links may.
            Leads::Nowhere if written.starts_with(['~', '$']) && SIGNS.private_path.fits(&written) => {
                self.found.sight(path, Sight::new("link.private", 1, written));
            }
            Leads::To(real, EntryKind::Directory) if places::lie_in(path) => {
                self.linked_settings(path, &real)
            }
            _ => {}
        }
    }

    /// Tools follow a link such as `.vscode` to a folder of any name.
    pub fn linked_settings(&mut self, link: &Path, real: &Path) {
        let files = self.files;
        files.tree.walk(real, |path, meta| {
            let alias = link.join(path.strip_prefix(real).unwrap_or(path));
            let place = places::of(&alias).filter(|_| !meta.is_folder() && places::of(path).is_none());
            if let Some((place, folder)) = place {
                entries::read(self, &alias, place, folder);
            }
            path == real || places::lie_in(&alias)
        });
    }
}
