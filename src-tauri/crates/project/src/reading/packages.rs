//! Walks a tree, and groups its files of code into packages.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap, HashSet},
    path::{Path, PathBuf},
    sync::atomic::Ordering::Relaxed,
};

use belljar_ecosystems::installed::{self, InstalledLayout, InstalledPackage, InstalledRoot};
use belljar_model::{EntryKind, PackageCode, Problem, text};
use belljar_preflight::{is_video, shorten};
use belljar_safe_fs::{FileMeta, ReadBudget};
use belljar_syntax::Language;

use super::{
    batches::{LARGE_BYTES, MAX_FILE_BYTES},
    cut_short,
    tree::CodeTree,
};
use crate::ScanProgress;

const MAX_PATHS: u64 = 2_000_000;
const MAX_FILES: u64 = 500_000;
const MAX_MANIFEST_BYTES: u64 = 4 << 20;
/// How much of a `.pth` file is searched for code. PyTorch's models have that extension too.
const MAX_PTH_BYTES: u64 = 64 << 10;
const VIDEO_PACKET_BYTES: u64 = 188;

/// Which of a tree's code is wanted.
pub enum Scope {
    /// All of it. `scripts` are code whatever their names, and a lone file is there to be run.
    Project { is_lone: bool, scripts: HashMap<PathBuf, Language> },
    /// The installed packages under these roots, or under any.
    Installed(Option<HashSet<String>>),
}

pub struct CodeFile {
    /// Its path in the tree.
    pub path: PathBuf,
    /// Its path inside its package.
    pub inner: String,
    pub language: Language,
    pub size: u64,
    changed: (i64, i64),
}

pub struct Package<'a> {
    pub tree: &'a CodeTree,
    /// All that is known of it without reading its code.
    pub code: PackageCode,
    /// What a scan or a report puts before its files' inner paths.
    pub prefix: String,
    pub is_lone: bool,
    /// By path, so that folders stay together, with the large ones last.
    pub files: Vec<CodeFile>,
}

/// What the walk has found under one root of installed packages.
struct Root {
    layout: &'static dyn InstalledLayout,
    files: Vec<CodeFile>,
    /// By their inner paths.
    manifests: BTreeMap<String, (PathBuf, FileMeta)>,
}

/// The project's own code, if that is wanted, and then each installed package.
pub fn find<'a>(
    tree: &'a CodeTree,
    from: &Path,
    scope: &Scope,
    progress: &ScanProgress,
) -> Result<Vec<Package<'a>>, Problem> {
    let (mut own, mut roots) = (Vec::new(), BTreeMap::<String, Root>::new());
    let (mut paths, mut kept) = (0, 0);
    let halt = |paths: u64, kept: u64| match progress.cancelled.load(Relaxed) {
        true => Some("it was cancelled"),
        false => (paths > MAX_PATHS || kept > MAX_FILES).then_some("there are too many files"),
    };
    tree.walk(from, &mut |path: &Path, meta: &FileMeta| {
        paths += 1;
        if halt(paths, kept).is_some() {
            return false;
        } else if meta.kind() != EntryKind::File {
            return true;
        }
        let shown = text::from_os(path);
        let root = installed::root_of(&shown);
        let script = match (scope, root) {
            (Scope::Project { scripts, .. }, _) => scripts.get(path).copied(),
            (Scope::Installed(wanted), Some((_, root)))
                if wanted.as_ref().is_none_or(|it| it.contains(root)) =>
            {
                None
            }
            (Scope::Installed(_), _) => return false,
        };
        let inner = root.map_or(shown.as_str(), |(_, root)| &shown[root.len() + 1..]);
        let file = language_of(tree, path, meta).or(script).map(|language| CodeFile {
            path: path.to_owned(),
            inner: inner.to_owned(),
            language,
            size: meta.size,
            changed: meta.changed,
        });
        kept += u64::from(file.is_some());
        match root {
            None => own.extend(file),
            Some((layout, root)) if file.is_some() || layout.is_manifest(inner) => {
                let new = || Root { layout, files: Vec::new(), manifests: BTreeMap::new() };
                let root = roots.entry(root.to_owned()).or_insert_with(new);
                root.files.extend(file);
                if root.layout.is_manifest(inner) {
                    kept += 1;
                    root.manifests.insert(inner.to_owned(), (path.to_owned(), *meta));
                }
            }
            Some(_) => {}
        }
        false
    });

    let (mut packages, budget) = (Vec::new(), RefCell::new(ReadBudget::default()));
    if let Scope::Project { is_lone, .. } = scope {
        let (code, prefix) = (PackageCode::default(), String::new());
        packages.push(Package { tree, code, prefix, is_lone: *is_lone, files: in_order(own) });
    }
    for (path, root) in roots.into_iter().take_while(|_| halt(paths, kept).is_none()) {
        packages.extend(packages_in(tree, &path, root, &budget));
    }
    halt(paths, kept).map_or(Ok(packages), |cause| Err(cut_short(cause)))
}

fn language_of(tree: &CodeTree, path: &Path, meta: &FileMeta) -> Option<Language> {
    let start = |most: u64| tree.read(path, meta.size, most).unwrap_or_default();
    let ending = path.extension().unwrap_or_default();
    if let Some(named) = Language::of_name(&path.file_name()?.to_string_lossy()) {
        // A video can have TypeScript's extension.
        let may_be_video =
            ending == "ts" && (meta.size.is_multiple_of(VIDEO_PACKET_BYTES) || meta.size > MAX_FILE_BYTES);
        return (!(may_be_video && is_video(&start(4096)))).then_some(named);
    }
    // Code can be hidden among git's files, but its objects and sample hooks are not worth a look.
    if meta.size == 0 || path.iter().any(|name| name == ".git") {
        None
    } else if ending == "pth" {
        // Python runs such lines whenever it starts. The other lines are paths.
        let is_code = |line: &[u8]| line.starts_with(b"import ") || line.starts_with(b"import\t");
        start(MAX_PTH_BYTES).split(|byte| *byte == b'\n').any(is_code).then_some(Language::Python)
    } else if ending.is_empty() || meta.mode & 0o111 != 0 {
        Language::of_start(&start(256))
    } else {
        None
    }
}

fn in_order(mut files: Vec<CodeFile>) -> Vec<CodeFile> {
    files.sort_by(|a, b| (a.size > LARGE_BYTES, &a.inner).cmp(&(b.size > LARGE_BYTES, &b.inner)));
    files
}

fn packages_in<'a>(
    tree: &'a CodeTree,
    path: &str,
    root: Root,
    budget: &RefCell<ReadBudget>,
) -> Vec<Package<'a>> {
    let files = in_order(root.files);
    let manifests: Vec<&(PathBuf, FileMeta)> = root.manifests.values().collect();
    let read = |index: usize| {
        let (path, meta) = manifests[index];
        let is_admitted = budget.borrow_mut().admits(meta);
        let bytes = if is_admitted { tree.read(path, meta.size, MAX_MANIFEST_BYTES).ok() } else { None };
        String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
    };
    let found = root.layout.packages(&InstalledRoot {
        path,
        files: &files.iter().map(|file| file.inner.as_str()).collect::<Vec<_>>(),
        manifests: &root.manifests.keys().map(String::as_str).collect::<Vec<_>>(),
        read: &read,
    });

    let (shown, mut packages) = (tree.show(Path::new(path)), Vec::new());
    let mut unclaimed: Vec<Option<CodeFile>> = files.into_iter().map(Some).collect();
    for InstalledPackage { name, version, install_scripts, folder, files, seeded_before } in found {
        let files: Vec<CodeFile> = files.into_iter().filter_map(|index| unclaimed[index].take()).collect();
        if let (CodeTree::Run(tree), Some(marker)) = (tree, seeded_before)
            && let Some(marker) = tree.meta(Path::new(&marker))
            && files.iter().all(|file| file.changed <= marker.changed)
        {
            continue;
        }
        let code = PackageCode {
            name: Some(name),
            version: version.map(|version| shorten(&version, 100)),
            folder: if folder.is_empty() { shown.clone() } else { format!("{shown}/{folder}") },
            install_scripts: install_scripts.iter().map(|script| shorten(script, 500)).collect(),
            ..PackageCode::default()
        };
        packages.push(Package { tree, code, prefix: format!("{shown}/"), is_lone: false, files });
    }
    packages
}

#[cfg(test)]
mod tests {
    use std::{
        fs,
        os::unix::fs::{PermissionsExt, symlink},
    };

    use belljar_safe_fs::SafeTree;

    use super::*;

    #[test]
    fn code_is_grouped_by_package_and_no_link_is_followed() {
        let root = tempfile::tempdir().unwrap();
        let project = root.path().join("project");
        let video = format!("G{}", "\u{1}".repeat(187)).repeat(20);
        for (path, text) in [
            ("../outside/a.js", ""),
            (".git/hooks/pre-push.sample", "#!/bin/sh\n"),
            (".git/objects/a.js", ""),
            ("bin/page.cgi", "#!/bin/sh\n"),
            ("bin/tool.in", "#!/bin/sh\n"),
            ("clip.sh", video.as_str()),
            ("clip.ts", video.as_str()),
            ("code.pth", "/opt/a\nimport a\n"),
            ("paths.pth", "/opt/a\n"),
            ("LICENSE", "MIT"),
            ("bin/tool", "#!/bin/sh\n"),
            ("icons.woff", "run()"),
            ("src/a.py", ""),
            ("node_modules/@s/a/lib/a.js", ""),
            ("node_modules/@s/a/node_modules/b/package.json", "{}"),
            ("env/site-packages/c-1.dist-info/RECORD", "c/api.py,,\n"),
            ("env/site-packages/c/api.py", ""),
        ] {
            let path = project.join(path);
            fs::create_dir_all(&project).and_then(|()| fs::create_dir_all(path.parent().unwrap())).unwrap();
            fs::write(path, text).unwrap();
        }
        for path in [".git/hooks/pre-push.sample", "bin/page.cgi"] {
            fs::set_permissions(project.join(path), fs::Permissions::from_mode(0o755)).unwrap();
        }
        symlink("../outside", project.join("linked")).unwrap();
        symlink("../outside/a.js", project.join("linked.js")).unwrap();

        let tree = CodeTree::Project(SafeTree::at(&project).unwrap());
        let listed = |scope: Scope| -> Vec<String> {
            let describe = |package: &Package| {
                let files: Vec<&str> = package.files.iter().map(|file| file.inner.as_str()).collect();
                format!("{}: {}", package.code.folder, files.join(" "))
            };
            find(&tree, Path::new(""), &scope, &ScanProgress::default())
                .unwrap()
                .iter()
                .map(describe)
                .collect()
        };
        let scripts = [(PathBuf::from("icons.woff"), Language::JavaScript)].into();
        let all = [
            ": .git/objects/a.js bin/page.cgi bin/tool clip.sh code.pth icons.woff src/a.py",
            "env/site-packages/c: c/api.py",
            "node_modules/@s/a: lib/a.js",
            "node_modules/@s/a/node_modules/b: ",
        ];
        assert_eq!(listed(Scope::Project { is_lone: false, scripts }), all);
        assert_eq!(listed(Scope::Installed(None)), all[1..]);
        assert_eq!(listed(Scope::Installed(Some(["node_modules/@s/a".to_owned()].into()))), [all[2]]);
    }
}
