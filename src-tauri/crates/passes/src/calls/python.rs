//! Finds the Python libraries of a project: what a step imported, its local dependencies and the code that it has copied
//! in.

use std::sync::LazyLock;

use belljar_model::{PROJECT, file_name};
use regex::bytes::Regex;

use super::{folders_above, plan, settings, vendored_part};
use crate::{Observed, PassPlan, observed::ObservedStep};

/// The driver takes the place of this in a step's line, and so gets the same folder, environment and modules.
const IMPORTER: &str = "python3 /run/belljar/python/import_all.py";
const COMMAND: &str =
    "PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}/run/belljar/python python3 /run/belljar/calls/call_exports.py";
pub(super) const DRIVER: [(&str, &str); 4] = [
    ("belljar_patches.py", include_str!("belljar_patches.py")),
    ("belljar_settling.py", include_str!("belljar_settling.py")),
    ("belljar_stand_ins.py", include_str!("belljar_stand_ins.py")),
    ("call_exports.py", include_str!("call_exports.py")),
];
const MAX_PASSES: usize = 3;
const MAX_MODULES: usize = 16;

pub(super) fn choose(observed: &Observed, starts: &[&ObservedStep]) -> Vec<PassPlan> {
    let importing = starts.iter().copied().filter(|step| step.planned.line.contains(IMPORTER));
    let mut lines: Vec<(&ObservedStep, String)> = importing
        .take(MAX_PASSES)
        .map(|step| (step, step.planned.line.replacen(IMPORTER, COMMAND, 1)))
        .collect();
    let is_imported = !lines.is_empty();
    for &step in starts {
        let modules = modules_of(observed, step, is_imported);
        if lines.is_empty() && (!modules.is_empty() || uses_local_dependency(observed, step)) {
            lines.push((step, format!("PATH=~/venv/bin:$PATH {COMMAND}")));
        }
        let Some((_, line)) = lines.first_mut() else { continue };
        for module in modules {
            let Ok(word) = shlex::try_quote(module) else { continue };
            if line.split(' ').all(|known| known != word && known != file_name(module)) {
                line.push(' ');
                line.push_str(&word);
            }
        }
    }
    let cause = "Its Python modules define functions, which importing them does not call.";
    let to_plan = |(step, line)| plan(step, cause.to_owned(), line, &DRIVER, &settings(observed));
    lines.into_iter().map(to_plan).collect()
}

/// The paths of the outermost packages and modules that a step loaded, and that are libraries. `is_imported` says that
/// another step imports the project's own.
fn modules_of<'a>(observed: &Observed, step: &'a ObservedStep, is_imported: bool) -> Vec<&'a str> {
    let own = step.record.code.iter().filter(|file| file.path.ends_with(".py") && file.is_projects_own());
    let own: Vec<&str> = own.map(|file| file.path.as_str()).collect();
    // A server's code is set off by requests.
    let takes_own = !is_imported && step.record.ports.is_empty();
    let mut modules = Vec::new();
    for &path in &own {
        let is_package =
            |folder: &&str| *folder != PROJECT && observed.read(&format!("{folder}/__init__.py")).is_some();
        let package = folders_above(path).take_while(is_package).last();
        let is_library = vendored_part(path).is_some()
            || (takes_own && (package.is_some() || (own.len() == 1 && only_defines(observed, path))));
        let module = package.unwrap_or(path);
        if is_library && modules.len() < MAX_MODULES && !modules.contains(&module) {
            modules.push(module);
        }
    }
    modules
}

/// Whether a file defines a public function or class that it never uses, and is no program.
fn only_defines(observed: &Observed, path: &str) -> bool {
    let Some(code) = observed.read(path) else { return false };
    let code = String::from_utf8_lossy(&code);
    let is_statement = |line: &str| {
        let after_name = line.trim_start_matches(|c: char| c.is_alphanumeric() || "_.".contains(c));
        after_name.starts_with('(') || ["for ", "while ", "with "].iter().any(|start| line.starts_with(start))
    };
    let is_unused = |line: &str| {
        let rest = ["def ", "async def ", "class "].into_iter().find_map(|start| line.strip_prefix(start));
        let name = rest.and_then(|rest| rest.split(['(', ':', '[']).next());
        name.is_some_and(|name| !name.starts_with('_') && code.matches(name).nth(1).is_none())
    };
    let lines = || code.trim_start_matches('\u{feff}').lines().take(5000);
    !code.contains("__main__") && !lines().any(is_statement) && lines().any(is_unused)
}

/// Whether a step ran Python, and a manifest names a dependency by its path. The driver finds which they are.
fn uses_local_dependency(observed: &Observed, step: &ObservedStep) -> bool {
    static BY_PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m-u)^(-e +)?((\./)?[\w-]+/|\./\w|file:)|@ *file:|[{,] *path *=")
            .expect("tests compile it")
    });
    let names_one = |name: &&str| {
        observed.read(&format!("{PROJECT}/{name}")).is_some_and(|manifest| BY_PATH.is_match(&manifest))
    };
    step.record.code.iter().any(|file| file.path.ends_with(".py"))
        && ["requirements.txt", "pyproject.toml", "Pipfile"].iter().any(names_one)
}
