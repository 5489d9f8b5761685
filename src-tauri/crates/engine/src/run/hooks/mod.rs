//! Puts hooks inside Python, Node and bash, which tell Belljar the lines behind a program's acts.
//!
//! Each hook speaks by opening a path under `/run/belljar/tell` that doesn't exist, just before the act.

use std::{ffi::OsStr, path::Path};

use belljar_safe_fs::expand_glob;
use belljar_sandbox::View;

const FOLDER: &str = "/run/belljar/hooks";
const FILES: [(&str, &str); 5] = [
    ("bash.bash", include_str!("bash.bash")),
    ("node.cjs", include_str!("node.cjs")),
    ("python_acts.py", include_str!("python_acts.py")),
    ("python_start.py", include_str!("python_start.py")),
    ("sitecustomize.py", include_str!("python_site.py")),
];

/// Debian's Pythons and their virtual environments load these even with `-I`, or with a `PYTHONPATH` of the program's.
const SYSTEM_START_UP_FILES: &str = "etc/python3*/sitecustomize.py";
/// Starts the hook, unless it has started and so replaced one of these two functions. It leaves no name behind.
const START_PYTHON_HOOK: &str = r#"
if hasattr(__import__("sys"), "audit") and __import__("os").environ.encodekey is __import__("os").environ.encodevalue:
    exec(__loader__.get_data("/run/belljar/hooks/python_start.py"), {})
"#;

/// Call it once the view has its other variables. The hooks load first, and what those name is loaded next.
pub(super) fn add_to_view(view: &mut View) {
    for (name, text) in FILES {
        view.provide(&Path::new(FOLDER).join(name), text.as_bytes().to_vec());
    }
    put_first(view, "NODE_OPTIONS", &format!("--require={FOLDER}/node.cjs"), " ");
    put_first(view, "PYTHONPATH", FOLDER, ":");
    for file in expand_glob(Path::new("/"), SYSTEM_START_UP_FILES) {
        view.append_to(&file, START_PYTHON_HOOK.as_bytes());
    }
    if let Some(own) = view.variable("BASH_ENV").map(OsStr::to_owned) {
        view.set("BELLJAR_BASH_ENV", own);
    }
    view.set("BASH_ENV", format!("{FOLDER}/bash.bash"));
}

fn put_first(view: &mut View, name: &str, first: &str, separator: &str) {
    let mut parts = vec![OsStr::new(first)];
    parts.extend(view.variable(name).filter(|value| !value.is_empty()));
    let value = parts.join(OsStr::new(separator));
    view.set(name, value);
}
