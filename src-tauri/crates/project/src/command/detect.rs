//! Chooses commands for a file or folder from `profiles/tables/commands.toml`. It reads, and runs nothing.

use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    sync::LazyLock,
};

use belljar_model::{Problem, text};
use belljar_safe_fs::{FileHead, ProgramFormat, expand_glob, is_executable};
use belljar_sandbox::View;
use belljar_tables::table;
use serde::Deserialize;

use super::{condition::FolderCondition, line::quote};

pub static COMMANDS: LazyLock<CommandTable> = LazyLock::new(|| table!("commands.toml"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CommandTable {
    pub rejects_crlf: Vec<String>,
    pub rejects_bom: Vec<String>,
    pub archives: Vec<String>,
    pub manifests: Vec<String>,
    kept_whole: Vec<String>,
    entry_names: Vec<String>,
    file: Vec<FileRule>,
    pub folder: Vec<FolderRule>,
}

#[derive(Deserialize)]
struct FileRule {
    extensions: Vec<String>,
    #[serde(flatten)]
    command: ProposedCommand,
}

#[derive(Deserialize)]
pub struct FolderRule {
    /// The name by which `plans.toml` uses the rule.
    pub id: Option<String>,
    #[serde(flatten)]
    when: FolderCondition,
    #[serde(flatten)]
    command: ProposedCommand,
}

#[derive(Clone, Deserialize)]
pub struct ProposedCommand {
    pub label: String,
    pub line: String,
    /// Programs that it needs besides the one that its line starts with.
    #[serde(default)]
    pub needs: Vec<String>,
}

impl ProposedCommand {
    pub fn new(label: &str, line: String) -> Self {
        Self { label: label.to_owned(), line, needs: Vec::new() }
    }
}

pub fn extension(name: &OsStr) -> String {
    text::from_os(Path::new(name).extension().unwrap_or_default()).to_lowercase()
}

/// Whether a file of this name is run or opened as it is, even if it is an archive inside.
pub fn is_kept_whole(name: &OsStr) -> bool {
    let runnable = COMMANDS.file.iter().flat_map(|rule| &rule.extensions);
    let extension = extension(name);
    runnable.chain(&COMMANDS.kept_whole).any(|known| *known == extension)
}

pub fn for_file(folder: &Path, name: &OsStr, view: &View) -> Vec<ProposedCommand> {
    let path = folder.join(name);
    let Ok(head) = FileHead::of(&path) else { return Vec::new() };
    let dotted = quote(Path::new(".").join(name).as_os_str());
    let file = if name.as_encoded_bytes().first().is_some_and(u8::is_ascii_alphanumeric) {
        quote(name)
    } else {
        dotted.clone()
    };
    let executable = is_executable(&path);

    let mut commands = Vec::new();
    if matches!(head.format, ProgramFormat::Elf64 | ProgramFormat::Elf32) {
        let copied = || format!("install -m 755 {dotted} /tmp/program && exec /tmp/program");
        return vec![ProposedCommand::new("Run it", if executable { dotted.clone() } else { copied() })];
    }
    if let Some(interpreter) = interpreter(&head, view) {
        let direct = executable && head.starts_directly() && view.is_shared(Path::new(&head.interpreter[0]));
        let direct = direct && Path::new(&head.interpreter[0]).exists();
        let words: Vec<String> = interpreter.iter().map(|word| quote(word)).collect();
        let line = if direct { dotted } else { format!("{} {file}", words.join(" ")) };
        commands.push(ProposedCommand {
            needs: vec![text::from_os(&interpreter[0])],
            ..ProposedCommand::new("Run the script", line)
        });
    }
    let extension = extension(name);
    let rules = COMMANDS.file.iter().filter(|rule| rule.extensions.contains(&extension));
    commands.extend(rules.map(|rule| ProposedCommand {
        line: rule.command.line.replace("{file}", &file),
        ..rule.command.clone()
    }));
    if commands.is_empty() && head.format == ProgramFormat::Text && (executable || extension.is_empty()) {
        commands.push(ProposedCommand::new("Run as a shell script", format!("sh {file}")));
    }
    commands
}

/// What a `#!` line asks for, without `env`, and by name alone if this machine keeps that program elsewhere.
pub fn interpreter(head: &FileHead, view: &View) -> Option<Vec<OsString>> {
    let (first, rest) = head.interpreter.split_first()?;
    let name = Path::new(first).file_name()?;
    if name == "env" {
        let words = super::line::words(rest.first()?.to_str()?);
        let words: Vec<OsString> = words
            .into_iter()
            .skip_while(|word| word.starts_with('-') || word.contains('='))
            .map(Into::into)
            .collect();
        return (!words.is_empty()).then_some(words);
    }
    let is_there = view.is_shared(Path::new(first)) && is_executable(Path::new(first));
    let program = if !is_there && view.which(name).is_some() { name } else { first };
    Some([&[program.to_owned()], rest].concat())
}

/// The commands that fit a folder, and a notice for each manifest that could not be read.
pub fn for_folder(folder: &Path, view: &View) -> (Vec<ProposedCommand>, Vec<Problem>) {
    let mut notices = Vec::new();
    let mut commands: Vec<ProposedCommand> =
        COMMANDS.folder.iter().filter_map(|rule| rule.apply(folder, &mut notices)).collect();
    notices.dedup();
    commands.extend(scripts(folder, view));
    (commands, notices)
}

/// The regular files at the top of a folder, in order.
fn regular_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    let mut names: Vec<String> = files.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort_unstable();
    names.into_iter().map(move |name| folder.join(name))
}

/// The scripts to choose from in a folder where none is the main one: those at its top, and then one folder down.
pub fn other_scripts(folder: &Path, view: &View) -> Vec<ProposedCommand> {
    const MAX_FILES: usize = 400;
    const MAX_SCRIPTS: usize = 12;
    let is_plain = |path: &PathBuf| {
        path.ancestors().take(2).all(|part| part == folder || !part.is_symlink()) && path.is_file()
    };
    let deeper = std::iter::once_with(|| expand_glob(folder, "*/*")).flatten().filter(is_plain);
    let scripts = regular_files(folder).chain(deeper).take(MAX_FILES).filter_map(|path| {
        let name = path
            .strip_prefix(folder)
            .ok()
            .filter(|name| !name.as_os_str().as_encoded_bytes().starts_with(b"."))?;
        let command = for_file(folder, name.as_os_str(), view)
            .into_iter()
            .find(|command| !command.line.starts_with("sh "))?;
        Some(ProposedCommand { label: format!("Run {}", text::from_os(name)), ..command })
    });
    scripts.take(MAX_SCRIPTS).collect()
}

/// A folder's only script, or those whose names mark them as the main one.
pub fn scripts(folder: &Path, view: &View) -> Vec<ProposedCommand> {
    const MAX_FILES: usize = 200;
    let files = regular_files(folder).take(MAX_FILES);
    // A README with no extension is not a script, though it would be tried as one if it came alone.
    let scripts = files.filter_map(|path| {
        let name = path.file_name()?.to_owned();
        let command = for_file(folder, &name, view)
            .into_iter()
            .next()
            .filter(|command| !command.line.starts_with("sh "))?;
        let stem = text::from_os(path.file_stem()?).to_lowercase();
        let rank = COMMANDS.entry_names.iter().position(|entry| *entry == stem);
        Some((rank, ProposedCommand { label: format!("Run {}", text::from_os(name)), ..command }))
    });
    let mut scripts: Vec<(Option<usize>, ProposedCommand)> = scripts.collect();
    if scripts.len() > 1 {
        scripts.retain(|(rank, _)| rank.is_some());
        scripts.sort_by_key(|(rank, _)| *rank);
    }
    scripts.into_iter().map(|(_, command)| command).collect()
}

impl FolderRule {
    pub fn apply(&self, folder: &Path, notices: &mut Vec<Problem>) -> Option<ProposedCommand> {
        Some(ProposedCommand {
            line: self.when.fill(&self.command.line, folder, notices)?,
            ..self.command.clone()
        })
    }
}
