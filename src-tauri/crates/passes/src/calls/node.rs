//! Finds the Node libraries of a project: its packages, its local dependencies and the code that it has copied in.

use std::sync::LazyLock;

use belljar_model::{PROJECT, file_name};
use regex::bytes::RegexSet;
use serde_json::{Value, json};

use super::{folders_above, plan, settings, vendored_part};
use crate::{Observed, PassPlan, observed::ObservedStep};

pub(super) const LINE: &str = "node /run/belljar/calls/call-exports.mjs /run/belljar/load-config.mjs";
pub(super) const DRIVER: [(&str, &str); 10] = [
    ("aims.mjs", include_str!("aims.mjs")),
    ("languages.mjs", include_str!("languages.mjs")),
    ("use-extension.mjs", include_str!("use-extension.mjs")),
    ("patches.mjs", include_str!("patches.mjs")),
    ("persisting.mjs", include_str!("persisting.mjs")),
    ("telling.mjs", include_str!("telling.mjs")),
    ("call-exports.mjs", include_str!("call-exports.mjs")),
    ("exports.mjs", include_str!("exports.mjs")),
    ("settling.mjs", include_str!("settling.mjs")),
    ("stand-ins.mjs", include_str!("stand-ins.mjs")),
];
const MAX_LIBRARIES: usize = 16;
/// How many of one package's exported files are loaded.
const MAX_FILES: usize = 24;

struct Library {
    name: String,
    files: Vec<String>,
}

pub(super) fn choose(observed: &Observed, starts: &[&ObservedStep]) -> Option<PassPlan> {
    let (mut first, mut libraries) = (None, Vec::<Library>::new());
    for step in starts {
        for library in libraries_of(observed, step) {
            if libraries.len() < MAX_LIBRARIES && libraries.iter().all(|known| known.files != library.files) {
                first = first.or(Some(*step));
                libraries.push(library);
            }
        }
    }
    let (step, name) = (first?, &libraries.first()?.name);
    let cause = match libraries.len() - 1 {
        0 => format!("{name} exports functions, which loading it does not call."),
        more => format!("{name} and {more} more export functions, which loading them does not call."),
    };
    let mut settings = settings(observed);
    settings["libraries"] =
        libraries.iter().map(|library| json!({"name": library.name, "files": library.files})).collect();
    Some(plan(step, cause, LINE.to_owned(), &DRIVER, &settings))
}

pub(super) fn is_script(path: &str) -> bool {
    [".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"].iter().any(|ending| path.ends_with(ending))
}

fn libraries_of(observed: &Observed, step: &ObservedStep) -> Vec<Library> {
    let scripts = || step.record.code.iter().filter(|file| is_script(&file.path));
    let own: Vec<&str> =
        scripts().filter(|file| file.is_projects_own()).map(|file| file.path.as_str()).collect();
    if scripts().next().is_none() && !step.planned.line.contains("npm ") {
        return Vec::new();
    }

    // A published package is used where it was installed, beside its dependencies.
    let top = manifest_in(observed, PROJECT).unwrap_or_default();
    let copy = format!("/app/node_modules/{}", top["name"].as_str().unwrap_or_default());
    let mut others = scripts().filter(|file| !file.path.starts_with(PROJECT));
    let installed = others.find_map(|file| folders_above(&file.path).find(|folder| folder.ends_with(&copy)));
    let mut folders = vec![installed.unwrap_or(PROJECT).to_owned()];

    // Each has the part of its path that makes it one library.
    let mut loose: Vec<(&str, &str)> = Vec::new();
    for &path in &own {
        let is_package = |folder: &&str| {
            *folder == PROJECT || manifest_in(observed, folder).is_some_and(|own| own["name"].is_string())
        };
        let package = folders_above(path).find(is_package).unwrap_or(PROJECT);
        let part = vendored_part(path).filter(|part| part.len() > package.len());
        match part.or((own.len() == 1 && top.is_null() && package == PROJECT).then_some(path)) {
            Some(part) if loose.iter().all(|(known, _)| *known != part) => loose.push((part, path)),
            None if folders.len() < MAX_LIBRARIES && folders.iter().all(|known| known != package) => {
                folders.push(package.to_owned())
            }
            _ => {}
        }
    }
    let local: Vec<String> = folders.iter().flat_map(|folder| local_dependencies(observed, folder)).collect();

    let packages = folders.iter().chain(&local).filter_map(|folder| package_in(observed, folder));
    let loose = loose.into_iter().filter(|(_, path)| exports_code(observed, path)).map(|(part, path)| {
        let name = file_name(part).split('.').next().unwrap_or_default();
        Library { name: name.to_owned(), files: vec![path.to_owned()] }
    });
    packages.chain(loose).take(MAX_LIBRARIES).collect()
}

pub(super) fn manifest_in(observed: &Observed, folder: &str) -> Option<Value> {
    let bytes = observed.read(&format!("{folder}/package.json"))?;
    serde_json::from_str(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}')).ok()
}

/// The folders in which the dependencies that a package names by their paths were installed.
fn local_dependencies(observed: &Observed, folder: &str) -> Vec<String> {
    let manifest = manifest_in(observed, folder).unwrap_or_default();
    let is_local =
        |version: &str| ["file:", "link:", "./", "../"].iter().any(|start| version.starts_with(start));
    let lists = ["dependencies", "optionalDependencies", "devDependencies"];
    let listed = lists.into_iter().filter_map(|list| manifest[list].as_object()).flatten();
    let local = listed.filter(|(_, version)| version.as_str().is_some_and(is_local));
    local.take(MAX_LIBRARIES).map(|(name, _)| format!("{folder}/node_modules/{name}")).collect()
}

fn package_in(observed: &Observed, folder: &str) -> Option<Library> {
    // An editor's extension has a step of its own, against a stub of the editor.
    let manifest = manifest_in(observed, folder).filter(|own| own["engines"]["vscode"].is_null())?;
    let find = |file: &String| {
        let paths = ["", ".js", "/index.js"].map(|ending| format!("{folder}/{file}{ending}"));
        let path = paths.into_iter().find(|path| is_script(path) && observed.read(path).is_some())?;
        exports_code(observed, &path).then(|| observed.files.resolve(&path))
    };
    let exported = belljar_ecosystems::npm_exported_files(&manifest);
    let files: Vec<String> = exported.iter().take(MAX_FILES).filter_map(find).collect();
    let name = manifest["name"].as_str().unwrap_or(file_name(folder)).chars().take(60).collect();
    (!files.is_empty()).then_some(Library { name, files })
}

/// Whether a file exports something, and has functions of its own or of another file's.
pub(super) fn exports_code(observed: &Observed, path: &str) -> bool {
    static SIGNS: LazyLock<RegexSet> = LazyLock::new(|| {
        let signs =
            [r"(?-u)exports|export[\s{*]|module\[", r#"(?-u)function|=>|class|require|from\s*["']|\)\s*\{"#];
        RegexSet::new(signs).expect("tests compile the patterns")
    });
    observed.read(path).is_some_and(|code| SIGNS.matches(&code).matched_all())
}
