//! What package.json and lock files say beyond their listed keys.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
};

use belljar_model::{Trigger, text};

use super::{Manifest, load, named_code, near_miss};
use crate::{
    document::{self, Format, Node},
    files::{Files, LARGEST_CODE, LARGEST_MANIFEST},
    walk::Scanner,
};

pub fn package(scanner: &mut Scanner, manifest: Manifest, root: &Node) {
    if let Some(obeyed) = &mut scanner.found.obeyed {
        // Any script can be called by one that npm runs.
        for (name, script) in root.select("scripts/*") {
            obeyed.line(manifest.file, script.show(), format!("npm runs this as the {name} script."));
        }
    }
    for (name, version) in root.select("*ependencies/*") {
        let spec = version.as_text().unwrap_or_default();
        // An alias installs another package under this name.
        let alias = spec.strip_prefix("npm:").map(|real| real.split('@').next().unwrap_or(real));
        if alias.is_some() || !spec.contains([':', '/']) {
            near_miss::check(scanner, manifest, "npm", alias.unwrap_or(name), version.line);
        }
    }
    if root.get("scripts/start").is_none() {
        let when = "`npm start` runs this file, since the package has no start script.";
        named_code(scanner, manifest, Path::new("server.js"), Trigger::Start, when, "");
    }
}

/// One entry for each host, since a lock file overrides the registry that you chose.
pub fn lock(scanner: &mut Scanner, manifest: Manifest) {
    const MOST_HOSTS: usize = 1000;
    let Some(text) = load(scanner, manifest.file, LARGEST_CODE) else { return };
    let mut hosts = BTreeMap::new();
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| line.contains("://")) {
        let after = ["resolved", "resolution", "tarball"].into_iter().flat_map(|key| line.split(key).skip(1));
        for rest in after {
            let url = rest
                .trim_start_matches(['"', ':', ' '])
                .split(['"', ' ', ',', '}'])
                .next()
                .unwrap_or_default();
            let host = url.split_once("://").and_then(|(_, rest)| rest.split('/').next()?.rsplit('@').next());
            if let Some(host) = host.filter(|host| hosts.len() < MOST_HOSTS || hosts.contains_key(host)) {
                hosts.entry(host).or_insert((number, url, 0)).2 += 1;
            }
        }
    }
    for (host, (line, url, count)) in hosts {
        let when =
            format!("The lock file has {} fetched from {host}.", text::count(count, "package", "packages"));
        scanner.add(manifest.entry(line, Trigger::Install, &super::keys::without_password(url), &when));
    }
}

/// The scripts of one package, for following `npm run`.
#[derive(Default)]
pub struct Scripts {
    file: PathBuf,
    by_name: HashMap<String, (u32, String)>,
}

impl Scripts {
    /// The walk reports a package.json that can't be read.
    pub fn of(files: &Files, folder: &Path) -> Self {
        let read = || {
            let file = files.find(&folder.join("package.json"))?;
            let bytes = files.read(&file, LARGEST_MANIFEST).ok()?;
            files.spend(bytes.len());
            let root = document::parse(Format::Jsonc, &String::from_utf8_lossy(&bytes)).0?;
            let scripts = root.get("scripts")?.fields().iter();
            Some(Self {
                file,
                by_name: scripts.map(|(name, node)| (name.clone(), (node.line, node.show()))).collect(),
            })
        };
        read().unwrap_or_default()
    }

    /// The file, line and command of a script and of those that npm runs around it.
    pub fn run_by(&self, name: &str) -> impl Iterator<Item = (PathBuf, u32, String)> {
        let scripts = ["pre", "", "post"].map(|prefix| self.by_name.get(&format!("{prefix}{name}")));
        scripts.into_iter().flatten().map(|(line, command)| (self.file.clone(), *line, command.clone()))
    }
}

/// The words of a command that may name scripts.
pub fn scripts_called(command: &str) -> impl Iterator<Item = &str> {
    const RUNNERS: [&str; 7] = ["npm", "yarn", "pnpm", "bun", "run-s", "run-p", "npm-run-all"];
    command.split([';', '&', '|', '\n']).flat_map(|part| {
        let words = part.split([' ', '\t', '"', '\'']).skip_while(|word| !RUNNERS.contains(word)).skip(1);
        words.filter(|word| {
            !word.is_empty() && !word.starts_with('-') && !["run", "run-script"].contains(word)
        })
    })
}
