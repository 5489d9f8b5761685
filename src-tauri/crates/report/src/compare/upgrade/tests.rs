use belljar_model::{
    Capability::{self, Network, Secrets},
    CapabilityUse, Change, ChangeDetail, ChangeKind, DependencyChangeKind, EntryKind, EntryPoint,
    InstallScripts, PackageCode, ScriptChange, SensitivePlace,
};

use super::*;

const SITE: &str = "~/venv/lib/site-packages";

/// The project has no name.
fn package(name: &str, version: &str, sha256: &str) -> PackageCode {
    let own = PackageCode { files: 1, sha256: sha256.to_owned(), ..PackageCode::default() };
    if name.is_empty() {
        return own;
    }
    let folder = format!("node_modules/{name}");
    PackageCode { name: Some(name.to_owned()), version: Some(version.to_owned()), folder, ..own }
}

fn distribution(name: &str, version: &str) -> PackageCode {
    PackageCode { folder: format!("{SITE}/yaml"), ..package(name, version, version) }
}

fn with_scripts(package: PackageCode, scripts: &[&str]) -> PackageCode {
    PackageCode { install_scripts: scripts.iter().map(|script| (*script).to_owned()).collect(), ..package }
}

fn with_place(mut package: PackageCode, capability: Capability, line: u32, ran: bool) -> PackageCode {
    let (file, what) = (format!("{}/a.js", package.folder), String::new());
    package.capabilities.push(CapabilityUse { capability, places: 1, ran: ran.into(), did: ran });
    let place =
        SensitivePlace { capability, file, line, end_line: line, what, function: None, in_flow: false, ran };
    package.places.push(place);
    package
}

fn reviewed(before: Vec<PackageCode>, after: Vec<PackageCode>) -> (Upgrade, ListedPaths) {
    let (mut upgrade, mut listed) = (Upgrade::default(), ListedPaths::default());
    add_packages(&mut upgrade, &mut listed, &Packages::matched(before, after));
    (upgrade, listed)
}

fn described(scripts: &[ScriptChange]) -> Vec<String> {
    scripts.iter().map(|script| format!("{:?} {}", script.change, script.script)).collect()
}

#[test]
fn dependencies_are_matched_by_name_as_their_registry_would() {
    let (upgrade, listed) = reviewed(
        vec![
            package("a-b", "1.0.0", "1"),
            package("edited", "1.0.0", "2"),
            package("kept", "1.0.0", "3"),
            package("twice", "1.0.0", "4"),
            distribution("PyYAML", "5.4"),
        ],
        vec![
            package("a_b", "1.0.0", "1"),
            package("edited", "1.0.0", "other"),
            package("kept", "1.0.0", "3"),
            package("twice", "1.0.0", "4"),
            package("twice", "2.0.0", "5"),
            distribution("pyyaml", "6.0"),
        ],
    );
    let changes: Vec<_> = upgrade.dependencies.iter().map(|it| (it.change, it.name.as_str())).collect();
    let expected = [
        (DependencyChangeKind::Content, "edited"),
        (DependencyChangeKind::Added, "a_b"),
        (DependencyChangeKind::Version, "pyyaml"),
        (DependencyChangeKind::Version, "twice"),
        (DependencyChangeKind::Removed, "a-b"),
    ];
    assert_eq!(changes, expected);
    assert_eq!(upgrade.dependencies[3].after, ["1.0.0", "2.0.0"]);
    assert_eq!(upgrade.same_dependencies, 1);

    assert!(listed.has_installed("node_modules/a-b") && listed.has_installed("node_modules/twice/lib/a.js"));
    assert!(listed.has_installed(&format!("{SITE}/PyYAML-5.4.dist-info/RECORD")));
    for other in
        ["node_modules/kept/tool", "node_modules/twice/node_modules/kept/a", "node_modules/.bin/twice"]
    {
        assert!(!listed.has_installed(other), "{other}");
    }
}

#[test]
fn a_capability_is_new_only_to_its_own_package_and_the_installed_project_is_no_dependency() {
    let before = vec![
        with_place(package("", "", "old"), Network, 1, false),
        package("demo", "1.0.0", "old"),
        package("dep", "1.0.0", "1"),
    ];
    let own = with_place(package("", "", "new"), Network, 9, false);
    let after = vec![
        with_place(own, Secrets, 2, false),
        with_place(package("demo", "1.1.0", "new"), Secrets, 2, true),
        with_place(package("dep", "1.1.0", "2"), Network, 3, false),
    ];
    let (upgrade, _) = reviewed(before, after);
    assert_eq!(upgrade.dependencies.iter().map(|it| it.name.as_str()).collect::<Vec<_>>(), ["dep"]);
    let found: Vec<_> = upgrade
        .capabilities
        .iter()
        .map(|new| (new.package.as_deref(), new.capability, new.did, new.place.as_ref().unwrap().line))
        .collect();
    assert_eq!(found, [(None, Secrets, true, 2), (Some("dep"), Network, false, 3)]);
}

#[test]
fn a_dependencys_scripts_are_listed_if_anything_of_it_has_changed() {
    let kept = with_scripts(package("kept", "1.0.0", "1"), &["install: make"]);
    let before = with_scripts(package("dep", "1.0.0", "own"), &["install: a", "postinstall: b"]);
    let after = with_scripts(before.clone(), &["preinstall: c", "install: a", "postinstall: d"]);
    let own = package("", "", "own");
    let (upgrade, _) = reviewed(vec![own.clone(), before, kept.clone()], vec![own, after, kept.clone()]);
    assert_eq!(upgrade.dependencies[0].change, DependencyChangeKind::Content);
    let expected = ["Same install: a", "Changed postinstall: d", "New preinstall: c"];
    assert_eq!(described(&upgrade.install_scripts), expected);
    assert_eq!(upgrade.install_scripts[1].before.as_deref(), Some("postinstall: b"));

    let ran =
        |package: &str| InstallScripts { package: package.to_owned(), scripts: vec!["build".to_owned()] };
    let found = scripts::newly_run(&[ran("old")], &[ran("old"), ran("kept"), ran("new")], &[kept]);
    assert_eq!(found.iter().map(|it| it.package.as_deref()).collect::<Vec<_>>(), [Some("new")]);
}

#[test]
fn the_projects_script_has_changed_if_a_file_that_it_names_has() {
    let entry = |file: &str, kind: &str, script: Option<&str>, command: &str| -> EntryPoint {
        let entry = serde_json::json!({
            "file": file, "line": 1, "trigger": "install", "kind": kind, "script": script, "command": command,
            "when": "", "folder": "",
        });
        serde_json::from_value(entry).unwrap()
    };
    let entries = [
        entry("package.json", "command", Some("install"), "node ./setup.js;true"),
        entry("package.json", "command", Some("prepare"), "node other.js"),
        entry("setup.py", "code", None, "setup()"),
        entry(".npmrc", "setting", None, "registry"),
        entry("node_modules/a/package.json", "command", Some("install"), "make"),
    ];
    let files = ["setup.js", "setup.py"].map(|path| {
        let change = Change {
            path: path.to_owned(),
            change: ChangeKind::Modified,
            from: None,
            entry: EntryKind::File,
        };
        ChangeDetail { change, before: None, after: None, by: None, bulk: None }
    });
    let expected =
        ["Changed install: node ./setup.js;true", "Same prepare: node other.js", "Changed setup.py"];
    assert_eq!(described(&scripts::of_project(&entries, &entries, &files)), expected);
}
