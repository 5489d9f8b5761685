//! Python's packages, as pip and uv install them.

mod applications;
mod imports;
mod installed;
mod manifests;
mod modules;
mod registry;
mod venv;

use std::{ffi::OsString, path::Path};

use belljar_model::{Code, Exec, file_name};

use crate::{
    Ecosystem, PathSyntax, Placeholder, StartedScript, ToolDownload, entry_points::ManifestReader,
    installed::InstalledLayout, registry::RegistryProtocol,
};

pub struct Python;

/// Each of the scripts in `steps`, by its path in the sandbox.
macro_rules! step_files {
    ($($name:literal),*) => {
        &[$((concat!("/run/belljar/python/", $name), include_str!(concat!("steps/", $name)))),*]
    };
}

impl Ecosystem for Python {
    fn name(&self) -> &'static str {
        "pip"
    }

    fn registry(&self) -> Option<&'static dyn RegistryProtocol> {
        Some(&Self)
    }

    fn placeholders(&self) -> &'static [Placeholder] {
        &[
            Placeholder { name: "{modules}", value: modules::top_level },
            Placeholder { name: "{imports}", value: imports::undeclared },
            Placeholder { name: "{console_scripts}", value: applications::console_scripts },
            Placeholder { name: "{main_script}", value: applications::main_script },
            Placeholder { name: "{second_script}", value: applications::second_script },
            Placeholder { name: "{server_script}", value: applications::server_script },
            Placeholder { name: "{django}", value: applications::django },
            Placeholder { name: "{flask}", value: applications::flask },
            Placeholder { name: "{asgi}", value: applications::asgi },
            Placeholder { name: "{streamlit}", value: applications::streamlit },
        ]
    }

    fn step_files(&self) -> &'static [(&'static str, &'static str)] {
        step_files![
            "belljar_manifests.py",
            "belljar_steps.py",
            "belljar_versions.py",
            "import_all.py",
            "install.py",
            "make_venv.py",
            "run_notebook.py",
            "run_scripts.py",
            "run_tool.py"
        ]
    }

    fn tool_download(&self, packages: &[&Path], is_installed: &dyn Fn(&str) -> bool) -> Option<ToolDownload> {
        // The brackets keep what follows the `;` from running in the project, if the step could not leave it.
        let line = "({ python3 -m pip --version || { python3 -m venv env && . env/bin/activate; }; } >/dev/null 2>&1; \
                    python3 -m pip install --no-compile --only-binary :all: --target . uv && rm -rf env)";
        let uses_uv =
            |package: &&Path| package.join("uv.lock").exists() && !package.join("PKG-INFO").exists();
        let is_needed = packages.iter().any(uses_uv) && !is_installed("uv");
        is_needed.then(|| ToolDownload { names: "uv".to_owned(), line: line.to_owned() })
    }

    // pip mostly runs from a virtual environment, which the run can write.
    fn claims_to_be_manager(&self, code: Option<Code>, process_name: &str) -> bool {
        match code {
            Some(Code::Module(module)) => module == "pip",
            Some(Code::Inline(code)) => code.contains("run_module(\"pip\""),
            _ => {
                process_name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') == "pip"
                    || process_name == "__pip-runner__.py"
            }
        }
    }

    fn is_managers_code(&self, path: &str) -> bool {
        path.contains("/pip/_internal/") || (path.contains("/pip-") && path.contains(".whl"))
    }

    fn library_of(&self, path: &str) -> Option<&'static str> {
        // An editable install and a vendored copy are outside site-packages.
        let signs = ["-packages/requests/", "/requests/sessions.py", "/requests/__pycache__/sessions."];
        signs.iter().any(|sign| path.contains(sign)).then_some("requests")
    }

    fn started_script<'a>(&self, exec: &'a Exec) -> Option<StartedScript<'a>> {
        // pip names a script, and uv passes code that calls the backend.
        let signs = [
            "_in_process.py",
            "setup.py",
            "backend.build_",
            "get_requires_for_build_",
            "prepare_metadata_for_",
        ];
        let is_build = exec.argv.iter().any(|word| signs.iter().any(|sign| word.contains(sign)));
        // pip builds in a folder named NAME_HASH, and uv in NAME/VERSION/HASH/src.
        let cwd = exec.cwd.as_deref().unwrap_or_default();
        let of_uv = cwd.rsplit('/').nth(3).filter(|_| cwd.contains("/uv/sdists-"));
        let folder = file_name(cwd);
        let package = of_uv.unwrap_or(folder.rsplit_once('_').map_or(folder, |(name, _)| name));
        is_build.then_some(StartedScript { package, name: "build", is_unasked: true })
    }

    fn manifest_reader(&self, name: &str) -> Option<ManifestReader> {
        match name {
            "python-project" => Some(ManifestReader::Parsed(manifests::project)),
            "python-requirements" => Some(ManifestReader::Unparsed(manifests::requirements)),
            "python-pth" => Some(ManifestReader::Unparsed(manifests::pth_file)),
            _ => None,
        }
    }

    fn installed_layout(&self) -> Option<&'static dyn InstalledLayout> {
        Some(&Self)
    }

    fn path_in_package<'a>(&self, path: &'a str) -> Option<&'a str> {
        path.rsplit_once("-packages/").map(|(_, rest)| rest)
    }

    // Python opens only the cache of a module that it has compiled before.
    fn source_of_cached(&self, path: &str) -> Option<String> {
        let (folder, name) = path.rsplit_once("/__pycache__/").filter(|_| path.ends_with(".pyc"))?;
        Some(format!("{folder}/{}.py", name.split('.').next().unwrap_or_default()))
    }

    fn path_syntax(&self, file: &Path, exists: &dyn Fn(&Path) -> bool) -> Option<PathSyntax> {
        venv::path_syntax(file, exists)
    }

    fn is_toolchain_link(
        &self,
        link: &Path,
        exists: &dyn Fn(&Path) -> bool,
        target_of: &dyn Fn(&Path) -> Option<OsString>,
    ) -> bool {
        venv::is_interpreter_link(link, exists, target_of)
    }

    // setuptools puts this file in a virtual environment, where it runs code at every start of Python.
    fn is_needless_hook(&self, path: &Path) -> bool {
        path.ends_with("site-packages/distutils-precedence.pth")
    }
}
