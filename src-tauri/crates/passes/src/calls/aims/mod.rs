//! The passes that aim at risky places which have not run. Each loads a place's file, and calls the function that holds it.

mod places;
#[cfg(test)]
mod tests;

use std::{borrow::Cow, collections::HashSet, sync::Arc};

use belljar_analysis::path_inside;
use belljar_model::{PROJECT, PassMethod, SensitivePlace, StepKind, file_name, text};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::json;

pub use self::places::RiskyPlaces;
use super::{node, plan, python, settings};
use crate::{
    Observed, PassPlan,
    client::{quoted, signs::holds},
    commands,
    observed::ObservedStep,
};

const PYTHON_LINE: &str = "PATH=~/venv/bin:$PATH PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}/run/belljar/python \
                           python3 /run/belljar/calls/call_places.py";
const SHELL_LINE: &str = ". /run/belljar/calls/places.sh";
/// How many files one pass aims at, and at how many functions of each.
const MAX_FILES: usize = 6;
const MAX_FUNCTIONS: usize = 8;

/// The languages that have a driver.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Language {
    JavaScript,
    Python,
    Shell,
}

impl Language {
    /// That of a file in which the reading has found a place. None for a notebook.
    fn of(path: &str, code: &[u8]) -> Option<Self> {
        let first = code.split(|byte| *byte == b'\n').next().unwrap_or_default();
        let is_run_by = |program: &str| first.starts_with(b"#!") && holds(first, program);
        Some(match path.rsplit_once('.').map_or("", |(_, ending)| ending) {
            "ipynb" => return None,
            ending if matches!(ending, "py" | "pyw") || is_run_by("python") => Self::Python,
            ending if matches!(ending, "jsx" | "tsx") || node::is_script(path) || is_run_by("node") => {
                Self::JavaScript
            }
            _ => Self::Shell,
        })
    }
}

/// One file, as the drivers are told of it.
#[derive(Serialize)]
struct Aim {
    /// Its path in a report, and inside the sandbox.
    shown: String,
    path: String,
    #[serde(skip)]
    language: Language,
    /// The line of its first place.
    line: u32,
    /// Each as `name` or `Class.method`.
    functions: Vec<String>,
    /// Whether the scan has an alarm about it. Its other functions are then called too, since one of them may be what
    /// hands the data from one place to the next.
    is_flagged: bool,
}

/// At most one pass for each language.
pub(crate) fn choose(observed: &Observed) -> Vec<PassPlan> {
    let steps = || observed.steps.iter().filter(|step| step.pass.is_none());
    let start = steps().find(|step| step.planned.kind == StepKind::Start && !step.planned.installer);
    let Some(step) = start.or(steps().next_back()) else { return Vec::new() };
    let all = aims(observed);
    let plan_in = |language: Language| {
        let aims: Vec<&Aim> = all.iter().filter(|aim| aim.language == language).collect();
        plan_for(observed, step, &aims)
    };
    [Language::JavaScript, Language::Python, Language::Shell].into_iter().filter_map(plan_in).collect()
}

fn aims(observed: &Observed) -> Vec<Aim> {
    let RiskyPlaces { places, flagged, home } = &observed.risky;
    let Some(last) = observed.steps.last().filter(|_| !places.is_empty()) else { return Vec::new() };
    let lines = &last.record.lines_run;
    let has_run = lines.test_of_places(places, &observed.files, home);
    let loaded_by = |is_wanted: fn(&ObservedStep) -> bool| {
        let code = observed.steps.iter().filter(|step| is_wanted(step)).flat_map(|step| &step.record.code);
        code.map(|file| file.path.as_str()).collect::<HashSet<&str>>()
    };
    let (loaded, called) = (loaded_by(|_| true), loaded_by(is_calls_pass));
    let is_library = observed.steps.iter().any(is_calls_pass);
    let manifest = node::manifest_in(observed, PROJECT).unwrap_or_default();

    let mut aims = Vec::<Aim>::new();
    for in_file in places.chunk_by(|a, b| a.file == b.file) {
        let (file, path) = (&in_file[0].file, path_inside(&in_file[0].file, home));
        let copy = installed_copy(observed, file, home, manifest["name"].as_str());
        let is_among =
            |paths: &HashSet<&str>| copy.iter().chain([&path]).any(|it| paths.contains(it.as_str()));
        let is_loaded = is_among(&loaded);
        let is_due = |place: &&SensitivePlace| {
            // No line can have run in a file that the kernel did not see opened.
            let is_forged = !is_loaded && lines.has(place.capability, file, place.line..=place.end_line);
            // Loading a file again would get no further in what it does at once.
            (is_forged || !has_run(place)) && (place.function.is_some() || !is_loaded)
        };
        let due: Vec<&SensitivePlace> = in_file.iter().filter(is_due).collect();
        let (Some(first), is_flagged) = (due.first(), flagged.contains(file)) else { continue };
        let Some(language) = observed.read(&path).and_then(|code| Language::of(&path, &code)) else {
            continue;
        };
        let is_calm = || is_library && is_module(observed, &path, language, is_among(&called));
        if aims.iter().filter(|aim| aim.language == language).count() < MAX_FILES && (is_flagged || is_calm())
        {
            let mut known = HashSet::new();
            let names = due.iter().filter_map(|place| place.function.clone());
            let functions = names.filter(|name| known.insert(name.clone())).take(MAX_FUNCTIONS).collect();
            aims.push(Aim {
                shown: text::inert(file),
                path: copy.unwrap_or(path),
                language,
                line: first.line,
                functions,
                is_flagged,
            });
        }
    }
    aims
}

/// The path of a file in the installed copy of a published npm package. Only there can it load its dependencies.
fn installed_copy(observed: &Observed, file: &str, home: &str, package: Option<&str>) -> Option<String> {
    let copy = format!("{home}/app/node_modules/{}/{file}", package?);
    (observed.read(&copy)? == observed.read(&path_inside(file, home))?).then_some(copy)
}

fn is_calls_pass(step: &ObservedStep) -> bool {
    step.pass.as_ref().is_some_and(|plan| plan.pass.method == PassMethod::Calls)
}

/// Whether a file is a part of a library, and no program. `was_called` says that the library's calls have loaded it.
fn is_module(observed: &Observed, path: &str, language: Language, was_called: bool) -> bool {
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    match language {
        Language::JavaScript if !was_called => {
            folder != PROJECT
                && node::exports_code(observed, path)
                && observed.read(path).is_some_and(|code| !code.starts_with(b"#!"))
        }
        Language::Python if !was_called => {
            file_name(path) != "__main__.py" && observed.read(&format!("{folder}/__init__.py")).is_some()
        }
        Language::JavaScript | Language::Python => true,
        Language::Shell => false,
    }
}

/// The pass for some files of one language.
fn plan_for(observed: &Observed, step: &ObservedStep, aims: &[&Aim]) -> Option<PassPlan> {
    let first = aims.first()?;
    let cause = format!("A risky place has not run: {}:{}.", first.shown, first.line);
    let mut settings = settings(observed);
    let (mut pass, what) = match first.language {
        Language::JavaScript => {
            let library = |aim: &&Aim| json!({"name": aim.shown, "files": [aim.path], "aim": aim});
            settings["libraries"] = aims.iter().map(library).collect();
            (plan(step, cause, node::LINE.to_owned(), &node::DRIVER, &settings), "JavaScript")
        }
        Language::Python => {
            settings["aims"] = json!(aims);
            let driver = [&python::DRIVER[..], &[("call_places.py", include_str!("../call_places.py"))][..]];
            (plan(step, cause, PYTHON_LINE.to_owned(), &driver.concat(), &settings), "Python")
        }
        Language::Shell => {
            let driver = [("call-function.sh", include_str!("../call-function.sh"))];
            let mut pass = plan(step, cause, SHELL_LINE.to_owned(), &driver, &settings);
            pass.files.push(("calls/places.sh".to_owned(), Cow::Owned(shell_script(aims).into_bytes())));
            pass.client = Some(Arc::new(commands::UntilEnd));
            (pass, "shell code")
        }
    };
    pass.step.label = format!("{}: call the risky {what} that did not run", pass.pass.kind.name());
    pass.has_terminal = false;
    Some(pass)
}

/// Runs each script, and then calls each of its functions.
fn shell_script(aims: &[&Aim]) -> String {
    let mut script = commands::DRIVER.to_owned();
    let mut add = |stimulus: String, words: &[&str]| {
        let Ok(words) = shlex::try_join(words.iter().copied()) else { return };
        script += &format!("try {} bash {words}\n", utf8_percent_encode(&stimulus, NON_ALPHANUMERIC));
    };
    for Aim { shown, path, functions, .. } in aims.iter().copied() {
        add(format!("when Belljar ran {shown}"), &[path.as_str()]);
        for name in functions {
            let words = ["/run/belljar/calls/call-function.sh", path.as_str(), name.as_str()];
            add(format!("when Belljar called {} in {shown}", quoted(name)), &words);
        }
    }
    // The last wait is for what a script has left running.
    script + "sleep 0.3\n"
}
