//! Which installed package a file belongs to.

/// How a package manager lays out what it installs. Paths are relative to the project or the home.
pub trait InstalledLayout: Sync {
    /// If a file is an installed one, the folder that its package's own paths start from.
    fn root_of<'a>(&self, path: &'a str) -> Option<&'a str>;

    /// Whether a path in such a folder is of a file that describes a package.
    fn is_manifest(&self, inner: &str) -> bool;

    /// The packages in such a folder. Each of its files of code is in exactly one.
    fn packages(&self, root: &InstalledRoot) -> Vec<InstalledPackage>;

    /// The folders of a run's home in which packages are installed.
    fn home_folders(&self) -> &'static [&'static str] {
        &[]
    }
}

/// A folder that [`InstalledLayout::root_of`] gave. The paths in its lists are relative to it.
pub struct InstalledRoot<'a> {
    pub path: &'a str,
    pub files: &'a [&'a str],
    pub manifests: &'a [&'a str],
    /// Gives the text of the manifest with this index. It is empty for one that can't be read.
    pub read: &'a dyn Fn(usize) -> String,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct InstalledPackage {
    pub name: String,
    pub version: Option<String>,
    /// Each is written as `postinstall: node setup.js`.
    pub install_scripts: Vec<String>,
    /// Where most of its files are, relative to the root. Empty for the root itself.
    pub folder: String,
    /// Indexes into the root's files.
    pub files: Vec<usize>,
    /// For a package that a new environment comes with, the path of a file that is written just after it.
    pub seeded_before: Option<String>,
}

pub fn layouts() -> impl Iterator<Item = &'static dyn InstalledLayout> {
    crate::all().filter_map(|ecosystem| ecosystem.installed_layout())
}

/// The innermost root that holds a file, with its layout.
pub fn root_of(path: &str) -> Option<(&'static dyn InstalledLayout, &str)> {
    layouts().filter_map(|layout| Some((layout, layout.root_of(path)?))).max_by_key(|(_, root)| root.len())
}

/// The innermost folder of this name that a path leads through.
pub(crate) fn folder_named<'a>(path: &'a str, name: &str) -> Option<&'a str> {
    let ends = path.rmatch_indices(name).filter(|(at, _)| *at == 0 || path[..*at].ends_with('/'));
    ends.map(|(at, _)| at + name.len()).find(|end| path[*end..].starts_with('/')).map(|end| &path[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packages(root: &str, files: &[&str], manifests: &[(&str, &str)]) -> Vec<InstalledPackage> {
        let names: Vec<&str> = manifests.iter().map(|(name, _)| *name).collect();
        let (layout, _) = root_of(&format!("{root}/a")).unwrap();
        assert!(names.iter().all(|name| layout.is_manifest(name)));
        let read = |index: usize| manifests[index].1.to_owned();
        layout.packages(&InstalledRoot { path: root, files, manifests: &names, read: &read })
    }

    #[test]
    fn a_file_belongs_to_the_innermost_root() {
        for (root, inner) in [
            ("node_modules/a", "lib/b.js"),
            ("app/node_modules/@s/a", "b.js"),
            ("node_modules/a/node_modules/b", "c.js"),
            ("node_modules/.pnpm/a@1.0.0/node_modules/a", "b.js"),
            (".yarn/unplugged/a-npm-1.0.0-00/node_modules/a", "b.js"),
            ("node_modules", "loose.js"),
            ("node_modules/@s", "loose.js"),
            ("venv/lib/python3.13/site-packages", "requests/api.py"),
            ("node_modules/a/dist-packages", "b.py"),
            ("site-packages/a/node_modules/b", "c.js"),
        ] {
            assert_eq!(root_of(&format!("{root}/{inner}")).map(|(_, root)| root), Some(root));
        }
        for own in
            ["a.js", "node_modules", "my_node_modules/a/b.js", "node_modules.js", "x-site-packages/a.py"]
        {
            assert!(root_of(own).is_none(), "{own}");
        }
    }

    #[test]
    fn a_node_package_is_named_by_its_folder_and_lists_what_runs_at_install() {
        let manifest = "\u{feff}{\"name\": \"other\", \"version\": \"1.2.0\",\r\n\
                        \"scripts\": {\"test\": \"tap\", \"postinstall\": \"node setup.js\"}}";
        let found =
            packages("node_modules/@s/a", &["setup.js"], &[("binding.gyp", ""), ("package.json", manifest)]);
        let expected = InstalledPackage {
            name: "@s/a".into(),
            version: Some("1.2.0".into()),
            install_scripts: vec!["install: node-gyp rebuild".into(), "postinstall: node setup.js".into()],
            files: vec![0],
            ..Default::default()
        };
        assert_eq!(found, [expected]);
    }

    #[test]
    fn a_distribution_has_the_files_of_its_record_and_those_that_lie_among_them() {
        let files = ["ns/a/x.py", "ns/a/y/z.py", "ns/b/x.py", "pip/a.py", "pip/added.py", "stray.py"];
        let manifests = [
            ("ns_a-1.0.dist-info/RECORD", "ns/a/x.py,sha256=x,1\r\n\"ns/a/y/z.py\",,\r\n"),
            ("ns_b-2.0.dist-info/RECORD", "ns/b/x.py,sha256=x,1\n../../../bin/b,,\n"),
            ("pip-25.0.dist-info/RECORD", "pip/a.py,,\n"),
        ];
        let found = packages("venv/lib/python3.13/site-packages", &files, &manifests);
        let listed: Vec<_> = found
            .iter()
            .map(|it| (it.name.as_str(), it.version.as_deref(), it.folder.as_str(), it.files.clone()))
            .collect();
        let expected = [
            ("ns_a", Some("1.0"), "ns/a", vec![0, 1]),
            ("ns_b", Some("2.0"), "ns/b", vec![2]),
            ("pip", Some("25.0"), "pip", vec![3, 4]),
            ("stray", None, "stray.py", vec![5]),
        ];
        assert_eq!(listed, expected);
        let seeded: Vec<_> = found.iter().map(|it| it.seeded_before.as_deref()).collect();
        assert_eq!(seeded, [None, None, Some("venv/bin/activate"), None]);
    }
}
