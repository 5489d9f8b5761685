//! The questions that the rest of Belljar asks of an ecosystem, where a table can't give the answer.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use belljar_model::{Code, EntryPoint, Exec, Problem};
use belljar_safe_fs::HostEnv;

use crate::{
    entry_points::ManifestReader, installed::InstalledLayout, registry::RegistryProtocol,
    scripts::ScriptRunner,
};

/// A family of package managers that share a kind of manifest and registry. Only `name` is required.
#[expect(unused_variables, reason = "the default methods name their parameters for the reader")]
pub trait Ecosystem: Sync {
    /// The name of its package manager under `[tools]` in `findings.toml`. It is shown and stored, so it never changes.
    fn name(&self) -> &'static str;

    // Registries

    /// Without one, no request is taken for a download of this ecosystem's, and none reaches a real host as such.
    fn registry(&self) -> Option<&'static dyn RegistryProtocol> {
        None
    }

    // The plan. Packages, workspaces, and the lines that install, start and test them are in `plans.toml`.

    /// Placeholders of its own for the lines in `plans.toml`.
    fn placeholders(&self) -> &'static [Placeholder] {
        &[]
    }

    /// Files that a step gets if its line names them, each as its path in the sandbox and its text.
    fn step_files(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// How to get the package managers that these packages need and the user lacks, from the user's registry.
    fn tool_download(&self, packages: &[&Path], is_installed: &dyn Fn(&str) -> bool) -> Option<ToolDownload> {
        None
    }

    /// What every command needs in order to work on this package with the tools that the user has.
    fn environment(&self, package: &Path, host: &HostEnv) -> PackageEnvironment {
        PackageEnvironment::default()
    }

    /// The folders of the dependencies that lie in the project. Installing the package runs their install scripts too.
    fn local_dependencies(&self, package: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether the only folder of an archive is a package as a registry serves it.
    fn is_published_package(&self, folder: &Path) -> bool {
        false
    }

    /// Whether an entry point of a published package runs for someone who depends on the package.
    fn runs_for_dependents(&self, entry_point: &EntryPoint) -> bool {
        true
    }

    /// How the named scripts in a manifest are run, if there are such scripts.
    fn script_runner(&self) -> Option<&'static dyn ScriptRunner> {
        None
    }

    // Processes in a run. The file names of its tools are in `findings.toml`.

    /// Whether its tools are scripts, so that code which the interpreter loads first would run in their name.
    fn tools_are_scripts(&self) -> bool {
        false
    }

    /// Whether a process says that it is the package manager, for one that has no read-only file to be known by.
    fn claims_to_be_manager(&self, code: Option<Code>, process_name: &str) -> bool {
        false
    }

    /// Whether reading this file bears out that claim.
    fn is_managers_code(&self, path: &str) -> bool {
        false
    }

    /// The library that this file belongs to, if rules treat a process that loads it as a tool of that name.
    fn library_of(&self, path: &str) -> Option<&'static str> {
        None
    }

    /// The package's script that an exec by the package manager starts, if it starts one.
    fn started_script<'a>(&self, exec: &'a Exec) -> Option<StartedScript<'a>> {
        None
    }

    // Preflight. The files to read, and the keys in them that are entry points, are in `preflight/places.toml`.

    /// The code that a `reader` in that table names.
    fn manifest_reader(&self, name: &str) -> Option<ManifestReader> {
        None
    }

    /// How its installed packages are told apart. Without it, their code is read as the project's own.
    fn installed_layout(&self) -> Option<&'static dyn InstalledLayout> {
        None
    }

    // Generated files. Their names are in `folders.toml` and `generated.toml`.

    /// The path that an installed file has inside its package.
    fn path_in_package<'a>(&self, path: &'a str) -> Option<&'a str> {
        None
    }

    /// The source file that an interpreter runs when it reads this compiled copy.
    fn source_of_cached(&self, path: &str) -> Option<String> {
        None
    }

    /// How a generated file writes the project's absolute path, which has to be replaced when the file is kept.
    fn path_syntax(&self, file: &Path, exists: &dyn Fn(&Path) -> bool) -> Option<PathSyntax> {
        None
    }

    /// Whether a link that leaves the project leads to an installed toolchain, and so is safe to keep.
    fn is_toolchain_link(
        &self,
        link: &Path,
        exists: &dyn Fn(&Path) -> bool,
        target_of: &dyn Fn(&Path) -> Option<OsString>,
    ) -> bool {
        false
    }

    /// Whether a generated file runs by itself though nothing needs it, so that it is kept only when asked for by name.
    fn is_needless_hook(&self, path: &Path) -> bool {
        false
    }
}

pub struct Placeholder {
    /// With its braces.
    pub name: &'static str,
    /// Its value for a package's folder, safe to put in a shell line. With None, the line doesn't fit the package.
    pub value: fn(&Path) -> Option<String>,
}

/// What is downloaded is trusted as the tool, so the project may choose nothing in it but a version.
pub struct ToolDownload {
    /// The tools and their versions, for the step's label.
    pub names: String,
    /// A shell line that installs them under its working folder, with their programs in `bin`. That folder is empty,
    /// and is its home too. It is moved afterwards, so links in it must be relative.
    pub line: String,
}

#[derive(Default)]
pub struct PackageEnvironment {
    pub variables: Vec<(&'static str, String)>,
    /// Says what was used in place of something that the package asks for.
    pub notice: Option<Problem>,
}

pub struct StartedScript<'a> {
    pub package: &'a str,
    /// Such as "postinstall" or "build".
    pub name: &'a str,
    /// It runs as a side effect of installing or building.
    pub is_unasked: bool,
}

/// The language in which a generated file holds a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PathSyntax {
    Bare,
    /// A shell script, or any other program's `#!` line.
    Script,
    PythonString,
    Url,
    /// Several syntaxes at once, which agree only on a path that needs no quoting.
    CMake,
}
