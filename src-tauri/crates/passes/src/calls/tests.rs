//! Which projects give cause to call their exports.

use std::collections::{BTreeMap, HashMap};

use belljar_analysis::{CodeFile, SandboxFiles, StepRecord};
use belljar_model::PlanStep;

use super::*;

const FUNCTION: &str = "exports.pad = (text) => text;";

/// The passes after a start with this line, which loaded `loaded`. A relative path is in the project.
fn passes(line: &str, loaded: &[&str], files: &[(&str, &str)]) -> Vec<PassPlan> {
    let full = |path: &str| if path.starts_with('/') { path.to_owned() } else { format!("/project/{path}") };
    let files: HashMap<String, Vec<u8>> =
        files.iter().map(|&(path, text)| (full(path), text.as_bytes().to_vec())).collect();
    let reader = SandboxFiles::new(move |path, _| files.get(path).cloned())
        .with_links(|path| path.replace("/./", "/"));
    let decoys = BTreeMap::from([("argument-key".to_owned(), "0123".to_owned())]);
    let planned = PlanStep {
        label: "Start it".to_owned(),
        kind: StepKind::Start,
        line: line.to_owned(),
        profile: "inspect".to_owned(),
        bound_ms: None,
        pretend_root: false,
        installer: false,
    };
    let code = loaded.iter().map(|&path| CodeFile { path: full(path), is_unasked: false }).collect();
    let mut observed = Observed::new(reader, decoys);
    observed.add(planned, None, StepRecord { code, ..StepRecord::default() });
    choose(&observed)
}

fn node_files(loaded: &[&str], files: &[(&str, &str)]) -> Vec<String> {
    let Some(pass) = passes("npm start", loaded, files).pop() else { return Vec::new() };
    let settings: Value = serde_json::from_slice(&pass.files.last().unwrap().1).unwrap();
    assert_eq!(settings["values"]["key"], "0123");
    let files =
        settings["libraries"].as_array().unwrap().iter().flat_map(|own| own["files"].as_array().unwrap());
    files.map(|file| file.as_str().unwrap().trim_start_matches("/project/").to_owned()).collect()
}

fn python_lines(line: &str, loaded: &[&str], files: &[(&str, &str)]) -> Vec<String> {
    let lines = passes(line, loaded, files).into_iter().map(|pass| pass.step.line);
    let start = "PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}/run/belljar/python python3 /run/belljar/calls/";
    lines.map(|line| line.replace(start, "")).collect()
}

#[test]
fn a_started_package_gives_its_exports_its_local_dependencies_and_what_it_has_copied_in() {
    let manifest =
        "\u{feff}{\"main\": \"lib\", \"dependencies\": {\"near\": \"file:near.tgz\", \"far\": \"1\"}}";
    let files = [
        ("package.json", manifest),
        ("lib/index.js", FUNCTION),
        ("cli.js", FUNCTION),
        ("node_modules/near/package.json", r#"{"exports": {".": "./a.js", "./b": "./b.js"}}"#),
        ("node_modules/near/a.js", FUNCTION),
        ("node_modules/near/b.js", FUNCTION),
        ("node_modules/far/package.json", "{}"),
        ("node_modules/far/index.js", FUNCTION),
        ("vendor/copy/main.js", FUNCTION),
        ("vendor/copy/part.js", FUNCTION),
    ];
    let loaded = ["cli.js", "node_modules/far/index.js", "vendor/copy/main.js", "vendor/copy/part.js"];
    assert_eq!(
        node_files(&loaded, &files),
        ["lib/index.js", "node_modules/near/a.js", "node_modules/near/b.js", "vendor/copy/main.js"]
    );
}

#[test]
fn a_published_package_is_called_where_it_was_installed() {
    let (manifest, main) = (r#"{"name": "@a/b"}"#, "/home/user/app/node_modules/@a/b/index.js");
    let copy = main.replace("index.js", "package.json");
    let files =
        [("package.json", manifest), ("index.js", FUNCTION), (copy.as_str(), manifest), (main, FUNCTION)];
    assert_eq!(node_files(&[main], &files), [main]);
}

#[test]
fn a_lone_script_gives_cause_only_if_it_is_a_library() {
    assert_eq!(node_files(&["a.js"], &[("a.js", FUNCTION)]), ["a.js"]);
    for program in ["console.log([1].map((n) => n));", "module.exports = 1;"] {
        assert!(node_files(&["a.js"], &[("a.js", program)]).is_empty(), "{program}");
    }
    let python = |code: &str| python_lines("python3 a.py", &["a.py"], &[("a.py", code)]);
    let function = "def shout(text):\r\n    print(text)\r\n";
    assert_eq!(python(function), ["PATH=~/venv/bin:$PATH call_exports.py /project/a.py"]);
    for end in ["print(1)\n", "done = shout(1)\n", "if __name__ == '__main__':\n    pass\n"] {
        assert!(python(&format!("{function}{end}")).is_empty(), "{end}");
    }
}

#[test]
fn python_is_called_as_it_was_imported_and_with_its_local_dependencies() {
    let files =
        [("kit/__init__.py", ""), ("kit/_vendor/__init__.py", ""), ("vendor/my copy/__init__.py", "")];
    let loaded = ["kit/_vendor/a.py", "vendor/my copy/__init__.py"];
    assert_eq!(
        python_lines("cd api && python3 /run/belljar/python/import_all.py kit", &loaded[..1], &files),
        ["cd api && call_exports.py kit"]
    );
    assert_eq!(
        python_lines("python3 main.py", &loaded, &files),
        ["PATH=~/venv/bin:$PATH call_exports.py /project/kit '/project/vendor/my copy'"]
    );
    for (needs, count) in [("./libs/kit\n", 1), ("-e libs/kit\n", 1), ("kit==1\n-e .\n", 0)] {
        let lines = python_lines("python3 main.py", &["main.py"], &[("requirements.txt", needs)]);
        assert_eq!(lines.len(), count, "{needs}");
    }
}
