//! When a table's entry fits a folder, and what its line's placeholders stand for there.

use std::path::{Path, PathBuf};

use belljar_ecosystems::read_project_file;
use belljar_model::{Problem, ProblemCode, text};
use belljar_safe_fs::expand_glob;
use serde::Deserialize;
use serde_json::Value;

use super::{detect::extension, line::quote, makefile::has_target};

/// `profiles/tables/commands.toml` explains the fields.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct FolderCondition {
    has: Vec<String>,
    only: bool,
    lacks: Vec<String>,
    key: Option<String>,
    unless: Option<String>,
    target: Vec<String>,
    fills: Option<String>,
}

fn matching_paths(folder: &Path, patterns: &str) -> Vec<PathBuf> {
    let paths = patterns.split('|').flat_map(|pattern| expand_glob(folder, pattern));
    paths.filter(|path| path.is_file() || path.is_dir()).collect()
}

/// What one of the ecosystems' own placeholders stands for at a path.
pub fn placeholder_value(name: &str, path: &Path) -> Option<String> {
    let mut all = belljar_ecosystems::all().flat_map(|ecosystem| ecosystem.placeholders());
    (all.find(|placeholder| placeholder.name == name)?.value)(path)
}

impl FolderCondition {
    pub fn holds(&self, folder: &Path) -> bool {
        self.fill("", folder, &mut Vec::new()).is_some()
    }

    /// The line for this folder, if the condition holds. `notices` gets the manifests that could not be read.
    pub fn fill(&self, line: &str, folder: &Path, notices: &mut Vec<Problem>) -> Option<String> {
        let found =
            |patterns: &String| Some(matching_paths(folder, patterns)).filter(|paths| !paths.is_empty());
        let matched = self.has.iter().map(found).collect::<Option<Vec<Vec<PathBuf>>>>()?;
        if self.lacks.iter().any(|patterns| !matching_paths(folder, patterns).is_empty())
            || (self.only && matched.last()?.len() > 1)
            || self.fills.as_ref().is_some_and(|name| placeholder_value(name, folder).is_none())
        {
            return None;
        }
        let (mut manifest, mut value) = (Value::Null, Value::Null);
        if let Some(keys) = &self.key {
            manifest = read_manifest(&matched.first()?[0]).map_err(|problem| notices.push(problem)).ok()?;
            let look_up = |key: &str| key.split('.').try_fold(&manifest, |value, part| value.get(part));
            value = keys.split('|').find_map(look_up)?.clone();
            if self.unless.as_ref().is_some_and(|words| only_prints(&value, words)) {
                return None;
            }
        }
        if !self.target.is_empty() {
            let makefile = read_project_file(&matched.first()?[0]).ok()?;
            value = self.target.iter().find(|target| has_target(&makefile, target))?.as_str().into();
        }
        expand(line, matched.last().map(|paths| paths[0].as_path()), &manifest, &value)
    }
}

/// Whether a script does nothing but print these words.
fn only_prints(script: &Value, words: &str) -> bool {
    let Some(script) = script.as_str() else { return false };
    let said = script.trim().trim_end_matches("exit 1").trim_end().trim_end_matches("&&");
    said.starts_with("echo ") && said.contains(words) && !said.contains(|c| "&|;`$<>\n".contains(c))
}

/// Fills in the placeholders in one pass, so that a file named like a placeholder stays a name.
fn expand(line: &str, last: Option<&Path>, manifest: &Value, value: &Value) -> Option<String> {
    let plain = |name: &str, marks: &str| {
        let name = name.trim();
        (!name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || marks.contains(c)))
            .then(|| name.to_owned())
    };
    let name = || manifest["name"].as_str();
    // A lone program is named after its package.
    let program = || match value {
        Value::String(path) => Some((name()?.rsplit('/').next()?, path.as_str())),
        _ => value.as_object()?.iter().find_map(|(name, target)| Some((name.as_str(), target.as_str()?))),
    };
    let function = || program()?.1.split_once(':');
    let mut pieces = line.split('{');
    let mut filled = pieces.next()?.to_owned();
    for piece in pieces {
        let (word, rest) = match piece.split_once('}') {
            Some(("file", rest)) => (quote(last?.file_name()?), rest),
            Some(("stem", rest)) => (quote(last?.file_stem()?), rest),
            Some(("parent", rest)) => (quote(last?.parent()?.file_name()?), rest),
            Some(("value", rest)) => (plain(value.as_str()?, "_.-@/")?, rest),
            Some(("name", rest)) => (plain(name()?, "_.-@/")?, rest),
            Some(("command", rest)) => (plain(program()?.0, "_.-")?, rest),
            Some(("path", rest)) => (quote(program()?.1.trim_start_matches("./").as_ref()), rest),
            Some(("module", rest)) => (plain(function()?.0, "_.")?, rest),
            Some(("function", rest)) => (plain(function()?.1, "_.")?, rest),
            _ => ("{".to_owned(), piece),
        };
        filled.extend([&word, rest]);
    }
    Some(filled)
}

fn read_manifest(path: &Path) -> Result<Value, Problem> {
    let parsed = read_project_file(path).and_then(|text| {
        if extension(path.as_os_str()) == "json" {
            serde_json::from_str(&text).map_err(|error| error.to_string())
        } else {
            toml::from_str(&text).map_err(|error| error.message().trim().to_owned())
        }
    });
    parsed.map_err(|cause| {
        let message =
            format!("Could not read {}: {cause}.", text::from_os(path.file_name().unwrap_or_default()));
        Problem::new(ProblemCode::NoCommand, message, "Fix it, or give a command yourself.")
    })
}
