//! Decides whether an entry point is worth a finding, from its command and the project's code that it starts.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    rc::Rc,
    sync::LazyLock,
};

use belljar_model::{EntryPoint, EntryPointKind, Severity, Trigger, text};
use regex::bytes::Regex;

use crate::{
    content::{self, at_place},
    entries::{Entry, npm},
    files::{Files, LARGEST_CODE},
    found::Sight,
    lines,
    rules::{NAMES, SIGNS, regex},
    walk::Scanner,
};

/// The longest command that is kept whole.
const LONGEST: usize = 16 << 10;

/// What has been read already, since many entry points lead to the same files.
#[derive(Default)]
pub struct Followed {
    files: HashMap<PathBuf, Rc<Reading>>,
    scripts: Option<(PathBuf, Rc<npm::Scripts>)>,
}

#[derive(Default)]
struct Reading {
    sights: Vec<Sight>,
    leads_to: Vec<PathBuf>,
}

impl Scanner<'_> {
    pub fn add(&mut self, entry: Entry) {
        let is_automatic = entry.trigger <= Trigger::Install && !entry.chosen;
        if let Some(obeyed) = &mut self.found.obeyed {
            obeyed.entry(&entry);
            if is_automatic {
                self.trace(&entry);
            }
            return;
        }
        let sights = self.trace(&entry);
        let mut flagged = entry.flagged;
        for (file, sight) in sights {
            let is_concealment = sight.rule.starts_with("concealed.");
            let what = match (file == entry.file, is_concealment) {
                (_, true) => sight.what.clone(),
                (true, _) => entry.subject(),
                (false, _) => format!("{}, through {},", entry.subject(), text::from_os(&file)),
            };
            let sight = Sight { what, ..sight };
            let sight = match sight.rule {
                "entry.fetches" if entry.trigger > Trigger::Git || entry.chosen => continue,
                "entry.secrets" if !is_automatic => continue,
                "entry.runs-download" if entry.chosen => {
                    Sight { rule: "script.runs-download", what: String::new(), ..sight }
                }
                "entry.runs-download" | "entry.runs-decoded" if entry.hidden => {
                    Sight { rule: "entry.hidden-download", ..sight }
                }
                "entry.remote-shell" if !is_automatic => {
                    Sight { severity: Some(Severity::Suspicious), ..sight }
                }
                "concealed.disguised" | "concealed.off-screen" if is_automatic && file != entry.file => {
                    let what = format!("{}, through {},", entry.subject(), text::from_os(&file));
                    self.found.sight(&file, Sight { rule: "entry.runs-concealed", what, ..sight.clone() });
                    sight
                }
                _ => sight,
            };
            flagged |= sight.severity() < Severity::Note;
            self.found.sight(&file, sight);
        }

        let is_cut = entry.command.len() > LONGEST && entry.kind == EntryPointKind::Command;
        if is_cut {
            self.found
                .unreadable(&entry.file, &format!("the command on line {} is too long to list", entry.line));
        }
        let kind = if is_cut { EntryPointKind::Setting } else { entry.kind };
        let listed = EntryPoint {
            file: text::from_os(&entry.file),
            line: entry.line,
            trigger: entry.trigger,
            kind,
            command: lines::shorten(
                &entry.command,
                if kind == EntryPointKind::Command { LONGEST } else { 500 },
            ),
            when: lines::shorten(&entry.when, 400),
            folder: text::from_os(&entry.folder),
            script: entry.script,
            runnable: false,
            exercised: false,
        };
        self.found.entry(listed, flagged);
    }

    /// Every sign in an entry point and in what it leads to, with the file that it is in.
    fn trace(&mut self, entry: &Entry) -> Vec<(PathBuf, Sight)> {
        let (mut sights, mut files, mut commands) = (Vec::new(), VecDeque::new(), VecDeque::new());
        if entry.is_whole_file {
            files.push_back(entry.file.clone());
        } else {
            commands.push_back((entry.file.clone(), entry.line, entry.command.clone()));
        }
        let mut named = HashSet::new();
        while let Some((file, line, command)) = commands.pop_front() {
            self.files.spend(command.len());
            if self.files.is_spent() {
                break;
            }
            let mut found = signs(command.as_bytes(), true, true);
            found.retain(|sight| {
                sight.rule != "entry.fetches" || (named.is_empty() && !SIGNS.local.fits(&command))
            });
            sights.extend(
                found.into_iter().map(|sight| (file.clone(), Sight { line, ..sight }.showing(&command))),
            );
            files.extend(started_by(self.files, &entry.folder, &command));
            for name in npm::scripts_called(&command) {
                let scripts = self.scripts_in(&entry.folder);
                if named.insert(name.to_owned()) {
                    commands.extend(scripts.run_by(name));
                }
            }
        }
        let mut seen: HashSet<PathBuf> = files.iter().cloned().collect();
        while let Some(file) = files.pop_front().filter(|_| !self.files.is_spent()) {
            self.found.obeyed.iter_mut().for_each(|obeyed| obeyed.started(&file, entry));
            let reading = self.reading(&file, &entry.folder);
            sights.extend(reading.sights.iter().map(|sight| (file.clone(), sight.clone())));
            // Many entry points that lead into the same web of files would otherwise make endless work.
            self.files.spend(16 * (1 + reading.leads_to.len() + 16 * reading.sights.len()));
            for next in &reading.leads_to {
                if !entry.chosen && seen.insert(next.clone()) {
                    files.push_back(next.clone());
                }
            }
        }
        sights
    }

    fn scripts_in(&mut self, folder: &Path) -> Rc<npm::Scripts> {
        let known = self.followed.scripts.take().filter(|(known, _)| known == folder);
        let known =
            known.unwrap_or_else(|| (folder.to_owned(), Rc::new(npm::Scripts::of(self.files, folder))));
        self.followed.scripts.insert(known).1.clone()
    }

    fn reading(&mut self, file: &Path, folder: &Path) -> Rc<Reading> {
        if let Some(known) = self.followed.files.get(file) {
            return known.clone();
        }
        let is_compiled = self.files.head(file, 4).is_ok_and(|head| head == b"\x7fELF")
            && !NAMES.shell.contains(&content::extension(file));
        let text = if is_compiled { Ok(Vec::new()) } else { self.files.read(file, LARGEST_CODE) };
        let reading = Rc::new(match text {
            Ok(text) => read(self.files, file, folder, &text),
            Err(cause) => {
                self.found.unreadable(file, &cause);
                Reading::default()
            }
        });
        if self.followed.files.len() >= 4096 {
            self.followed.files.clear();
        }
        self.followed.files.insert(file.to_owned(), reading.clone());
        reading
    }
}

fn read(files: &Files, file: &Path, folder: &Path, text: &[u8]) -> Reading {
    static IMPORT: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"\b(?:require\s*\(|import\s*\(?|from|fork\()\s*["'](\.\.?/[^"'\n]+)["']"#));
    let shell = content::is_shell(file, text);
    let mut sights = signs(text, shell, false);
    let concealed = content::search(file, text, true).into_iter();
    sights.extend(
        concealed
            .filter(|sight| sight.rule.starts_with("concealed.") && sight.rule != "concealed.encoded-code"),
    );

    let beside = file.parent().unwrap_or(file);
    let leads_to = if shell {
        files.spend(text.len());
        started_by(files, folder, &String::from_utf8_lossy(text))
    } else if memchr::memmem::find(text, b"./").is_some() {
        let names = IMPORT.captures_iter(text);
        names.filter_map(|found| module(files, &beside.join(OsStr::from_bytes(&found[1])))).collect()
    } else {
        Vec::new()
    };
    Reading { sights, leads_to }
}

fn signs(text: &[u8], shell: bool, is_command: bool) -> Vec<Sight> {
    let saved = || SIGNS.saves_and_runs.in_code(text, true).filter(|_| is_command);
    let download = SIGNS.runs_download.in_code(text, shell).or_else(saved);
    let fetch = || SIGNS.fetches.in_code(text, shell);
    let places = [
        ("entry.runs-download", download),
        ("entry.runs-decoded", SIGNS.runs_decoded.in_code(text, shell)),
        ("entry.remote-shell", SIGNS.remote_shell.in_code(text, shell)),
        ("entry.secrets", SIGNS.secrets.in_code(text, shell).filter(|_| fetch().is_some())),
        ("entry.fetches", (is_command && download.is_none()).then(fetch).flatten()),
    ];
    places.into_iter().filter_map(|(rule, at)| Some(at_place(rule, text, at?, ""))).collect()
}

/// The project's files that a shell line runs: its programs, and what it gives to an interpreter.
fn started_by(files: &Files, folder: &Path, command: &str) -> Vec<PathBuf> {
    const WRAPPERS: [&str; 12] =
        ["env", "cross-env", "sudo", "nohup", "exec", "npx", "setsid", "then", "do", "else", "run", "="];
    const INTERPRETERS: [&str; 17] = [
        "node", "nodejs", "nodemon", "bun", "deno", "tsx", "ts-node", "sh", "bash", "zsh", "source", ".",
        "python", "python3", "perl", "ruby", "php",
    ];
    let (mut started, mut tried) = (Vec::new(), HashSet::new());
    for part in
        command.split([';', '&', '|', '\n', '(', ')', '`']).filter(|part| !part.trim_start().starts_with('#'))
    {
        // A setting is written as `key = value`.
        let part = part.split_once(" = ").map_or(part, |(_, value)| value);
        let words = part.split([' ', '\t', '\r', '"', '\'']).filter(|word| !word.is_empty());
        let mut is_interpreted = false;
        for word in words {
            let word = word.strip_prefix("--require=").or(word.strip_prefix("--import=")).unwrap_or(word);
            if word.starts_with('-') || word.contains('=') || WRAPPERS.contains(&word) {
                continue;
            }
            let names_interpreter = INTERPRETERS.contains(&word.rsplit('/').next().unwrap_or(word));
            if (is_interpreted || word.contains('/')) && tried.insert(word) {
                let path = folder.join(word);
                let file = if is_interpreted { module(files, &path) } else { files.find(&path) };
                // Without an interpreter, a line of a list of files looks like a command.
                let is_code =
                    |file: &PathBuf| is_interpreted || !NAMES.prose.contains(&content::extension(file));
                if let Some(file) = file.filter(is_code) {
                    started.push(file);
                    break;
                }
            }
            is_interpreted |= names_interpreter;
            if !is_interpreted {
                break;
            }
        }
    }
    started
}

/// As Node.js finds a module. Data that is only loaded is left out.
fn module(files: &Files, path: &Path) -> Option<PathBuf> {
    let file = ["", ".js", ".cjs", ".mjs", ".ts", "/index.js", "/index.ts"].iter().find_map(|ending| {
        let mut name = path.as_os_str().to_owned();
        name.push(ending);
        files.find(Path::new(&name))
    })?;
    let extension = content::extension(&file);
    // A file whose start can't be read is followed, so that the failure is reported.
    let is_media = || files.head(&file, 1024).is_ok_and(|head| !content::could_be_script(&head));
    let is_data =
        matches!(&*extension, "json" | "node" | "wasm") || (NAMES.media.contains(&extension) && is_media());
    (!is_data).then_some(file)
}
