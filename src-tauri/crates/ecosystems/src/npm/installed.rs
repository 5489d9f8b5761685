//! The packages in `node_modules`. pnpm's store and Yarn's unplugged packages have such a folder for each.

use super::{MANIFEST, Npm};
use crate::{
    document::{self, DocumentFormat},
    installed::{InstalledLayout, InstalledPackage, InstalledRoot, folder_named},
};

const MODULES: &str = "node_modules";
const ADDON: &str = "binding.gyp";

impl InstalledLayout for Npm {
    fn root_of<'a>(&self, path: &'a str) -> Option<&'a str> {
        let modules = folder_named(path, MODULES)?;
        let rest = &path[modules.len() + 1..];
        // A file that lies loose there can be required too.
        let name_end = rest.match_indices('/').take(1 + usize::from(rest.starts_with('@'))).last();
        Some(name_end.map_or(modules, |(end, _)| &path[..modules.len() + 1 + end]))
    }

    fn is_manifest(&self, inner: &str) -> bool {
        inner == MANIFEST || inner == ADDON
    }

    fn packages(&self, root: &InstalledRoot) -> Vec<InstalledPackage> {
        let text =
            root.manifests.iter().position(|name| *name == MANIFEST).map(root.read).unwrap_or_default();
        let (manifest, _) = document::parse(DocumentFormat::Jsonc, text.trim_start_matches('\u{feff}'));
        let field = |path: &str| manifest.as_ref()?.text_at(path).map(str::to_owned);
        let [before, mut install, after] =
            ["scripts/preinstall", "scripts/install", "scripts/postinstall"].map(field);
        if before.is_none() && install.is_none() && root.manifests.contains(&ADDON) {
            install = Some("node-gyp rebuild".to_owned());
        }
        let scripts = [("preinstall", before), ("install", install), ("postinstall", after)];
        // A package chooses the name that it states, but not the folder that it is installed in.
        let name = folder_named(root.path, MODULES).map_or(MODULES, |above| &root.path[above.len() + 1..]);
        vec![InstalledPackage {
            name: name.to_owned(),
            version: field("version"),
            install_scripts: scripts
                .into_iter()
                .filter_map(|(name, line)| Some(format!("{name}: {}", line?)))
                .collect(),
            files: (0..root.files.len()).collect(),
            ..Default::default()
        }]
    }

    /// A vetting installs a published package in the first, and `npx` installs in the second.
    fn home_folders(&self) -> &'static [&'static str] {
        &["app", ".npm/_npx"]
    }
}
