//! npm, and the other managers of `package.json`: pnpm, Yarn and Bun.

mod installed;
mod managers;
mod manifests;
mod package;
mod placeholders;
mod registry;
mod scripts;

use std::path::{Path, PathBuf};

use belljar_model::{EntryPoint, Exec, Trigger};
use belljar_safe_fs::HostEnv;

use self::package::Package;
pub use self::package::exported_files;
use crate::{
    Ecosystem, PackageEnvironment, PathSyntax, Placeholder, StartedScript, ToolDownload,
    entry_points::ManifestReader, installed::InstalledLayout, registry::RegistryProtocol,
    scripts::ScriptRunner,
};

const MANIFEST: &str = "package.json";

pub struct Npm;

impl Ecosystem for Npm {
    fn name(&self) -> &'static str {
        "npm"
    }

    fn registry(&self) -> Option<&'static dyn RegistryProtocol> {
        Some(&Self)
    }

    fn placeholders(&self) -> &'static [Placeholder] {
        placeholders::ALL
    }

    fn step_files(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("/run/belljar/install-rest.mjs", include_str!("install-rest.mjs")),
            ("/run/belljar/load-config.mjs", include_str!("load-config.mjs")),
            ("/run/belljar/pnpm-rest.mjs", include_str!("pnpm-rest.mjs")),
            ("/run/belljar/run-extension.mjs", include_str!("run-extension.mjs")),
            ("/run/belljar/vscode.mjs", include_str!("vscode.mjs")),
            ("/run/belljar/without-remote.mjs", include_str!("without-remote.mjs")),
            ("/run/belljar/yarn-classic.mjs", include_str!("yarn-classic.mjs")),
        ]
    }

    fn tool_download(&self, packages: &[&Path], is_installed: &dyn Fn(&str) -> bool) -> Option<ToolDownload> {
        managers::download(packages, is_installed)
    }

    fn environment(&self, package: &Path, _: &HostEnv) -> PackageEnvironment {
        managers::environment(&Package::at(package))
    }

    fn local_dependencies(&self, package: &Path) -> Vec<PathBuf> {
        let own = Package::at(package);
        let versions = own.dependencies().map(|(_, version)| version);
        let paths =
            versions.filter_map(|version| version.strip_prefix("file:").or(version.strip_prefix("./")));
        paths.map(|path| package.join(path)).collect()
    }

    fn is_published_package(&self, folder: &Path) -> bool {
        (folder.ends_with("package") && folder.join(MANIFEST).is_file())
            || Package::at(folder).is_packaged_extension()
    }

    fn runs_for_dependents(&self, entry_point: &EntryPoint) -> bool {
        entry_point.trigger == Trigger::Install
            && entry_point.script.as_ref().is_some_and(|script| script.ends_with("install"))
    }

    fn script_runner(&self) -> Option<&'static dyn ScriptRunner> {
        Some(&Self)
    }

    fn tools_are_scripts(&self) -> bool {
        true
    }

    fn started_script<'a>(&self, exec: &'a Exec) -> Option<StartedScript<'a>> {
        // A package chooses the name that it states, but not the folder that it is installed in.
        let installed_as = exec.cwd.as_deref().and_then(|cwd| cwd.rsplit_once("/node_modules/"));
        let Some(script) = &exec.package_script else {
            // Yarn Berry runs a script's programs itself, with no shell whose variables would name the script.
            return installed_as.map(|(_, package)| StartedScript {
                package,
                name: "install",
                is_unasked: true,
            });
        };
        Some(StartedScript {
            package: installed_as.map_or(&script.package, |(_, name)| name),
            name: &script.event,
            is_unasked: script.event.ends_with("install") || script.event.ends_with("prepare"),
        })
    }

    fn manifest_reader(&self, name: &str) -> Option<ManifestReader> {
        match name {
            "npm-package" => Some(ManifestReader::Parsed(manifests::package)),
            _ => None,
        }
    }

    fn installed_layout(&self) -> Option<&'static dyn InstalledLayout> {
        Some(&Self)
    }

    fn path_in_package<'a>(&self, path: &'a str) -> Option<&'a str> {
        let (_, rest) = path.rsplit_once("/node_modules/")?;
        rest.splitn(2 + usize::from(rest.starts_with('@')), '/').last()
    }

    fn path_syntax(&self, file: &Path, _: &dyn Fn(&Path) -> bool) -> Option<PathSyntax> {
        file.parent()?.ends_with("node_modules/.bin").then_some(PathSyntax::Script)
    }
}
