//! What a run can't get onto the machine unasked. Each guard has a canary, and a control that is kept.

use super::*;

#[test]
fn changed_entry_points_are_left_out_until_they_are_named() {
    let s = Scratch::new();
    s.write(".git/config", "[core]\nhooksPath = tools/hooks\n");
    s.write("tools/hooks/README", "");
    s.write("package.json", r#"{"scripts": {"postinstall": "node tools/setup.js"}}"#);
    s.write("tools/setup.js", "");
    s.write("crate/Cargo.toml", "[package]\nname = 'a'\n");
    s.write("shared/README", "");
    s.symlink("app/.vscode", "../shared");
    s.write("guarded/.npmrc", "ignore-scripts=true\n");
    let written = [
        ".claude/settings.json",
        ".envrc",
        ".git/config",
        ".git/hooks/pre-commit",
        ".git/info/attributes",
        ".git/modules/a/refs/config",
        ".vscode/tasks.json",
        "AGENTS.md",
        "bare/config",
        "crate/build.rs",
        "lib/site-packages/a.pth",
        "shared/settings.json",
        "sub/.git",
        "tools/hooks/pre-push",
        "tools/setup.js",
    ];
    let controls = [
        ".git/HEAD",
        ".git/objects/ab/cd",
        ".git/refs/heads/main",
        "bare/HEAD",
        "src/a.js",
        "tools/other.js",
    ];
    let script = format!(
        r#"for path in {} {}; do mkdir -p $(dirname $path); echo 'import canary' >>$path; done
        mkdir bare/objects bare/refs; rm guarded/.npmrc; ln -s ../shared crate/.vscode; ln -s README tools/hooks/pre-commit
        echo '{{"scripts": {{"postinstall": "echo canary"}}}}' >package.json"#,
        written.join(" "),
        controls.join(" ")
    );
    let id = ran(&s, &script);
    let mut guarded =
        [&written[..], &["crate/.vscode", "guarded/.npmrc", "package.json", "tools/hooks/pre-commit"]]
            .concat();
    guarded.sort_unstable();

    let first = tree(&s.project);
    let keeping = keep(&s, &id, ". .git tools --apply --json --yes --partial").run().succeeds().json();
    assert_eq!(left_out(&keeping), guarded.iter().map(|path| (*path, true)).collect::<Vec<_>>());
    let applied = tree(&s.project);
    assert!(guarded.iter().all(|path| applied.get(Path::new(path)) == first.get(Path::new(path))));
    assert!(
        controls.iter().all(|path| s.read(path).contains("canary")) && !s.project.join(".vscode").exists()
    );

    keep(&s, &id, "--to out --yes --partial")
        .run()
        .succeeds()
        .says(".git/hooks/pre-commit: It changes what runs");
    assert!(written.iter().all(|path| !s.outside("work/out").join(path).exists()));

    keep(&s, &id, &format!("{} --apply --yes", guarded.join(" "))).run().succeeds();
    assert!(written.iter().all(|path| s.read(path).contains("canary")));
}

#[test]
fn an_install_is_kept_whole_but_for_a_lock_file_that_names_a_new_host() {
    let s = Scratch::new();
    s.write("package.json", r#"{"scripts": {"prepare": "true"}}"#);
    s.write("package-lock.json", r#"{"resolved": "https://known.test/z.tgz"}"#);
    let script = r#"mkdir -p node_modules/a/.vscode node_modules/.bin; cd node_modules/a
        echo '{"scripts": {"postinstall": "true"}}' >package.json; echo {} | tee binding.gyp Makefile .vscode/tasks.json
        ln -s ../a/Makefile ../.bin/a; cd ../..
        echo '{"scripts": {"prepare": "true"}, "dependencies": {"a": "1"}}' >package.json
        echo '{"resolved": "https://known.test/a.tgz"}' >package-lock.json
        echo 'resolved "https://other.test/a.tgz"' >yarn.lock"#;
    let keeping = keep(&s, &ran(&s, script), "--apply --json --yes --partial").run().succeeds().json();
    assert_eq!(left_out(&keeping), [("yarn.lock", true)]);
    assert!(s.read("package.json").contains("dependencies") && s.read("node_modules/.bin/a") == "{}\n");
}

#[test]
fn a_manifest_too_large_to_read_and_a_rename_onto_an_entry_point_are_left_out() {
    let s = Scratch::new();
    s.write("notes", "echo canary");
    let id = ran(&s, "mv notes .envrc; (printf '%2000000s' ''; echo {}) >package.json; touch control");
    let keeping = keep(&s, &id, "--apply --json --yes --partial").run().json();
    assert_eq!(left_out(&keeping), [(".envrc", true), ("notes", true), ("package.json", true)]);
    assert_eq!(names(&s.project), ["control", "notes"]);
}

#[test]
fn links_that_leave_are_left_out_until_they_are_named() {
    let s = Scratch::new();
    let canary = s.write(s.outside("work/canary"), "canary");
    s.symlink("own", "..");
    let script = format!(
        "mkdir d; ln -s {} absolute; ln -s ../../canary d/up; ln -s .. d/top; ln -s d/top/../canary chain
         ln -s own/canary through; ln -s absent/../../canary dangling; ln -s circle circle",
        canary.display()
    );
    let id = ran(&s, &script);
    let keeping = keep(&s, &id, "--apply --json --yes --partial").run().json();
    assert_eq!(
        left_out(&keeping),
        ["absolute", "chain", "d/up", "dangling", "through"].map(|path| (path, true))
    );
    assert_eq!(names(&s.project), ["circle", "d", "d/top", "own"]);
    keep(&s, &id, "chain --apply --yes").run().succeeds();
    assert_eq!(s.read("chain"), "canary");
}

#[test]
fn no_link_in_the_written_folder_is_followed() {
    let s = Scratch::new();
    s.write("a/b/file", "old");
    let id = ran(&s, "echo new | tee a/b/file a/b/added");
    for (moved, target) in [("a", "../canary"), ("a/b", "../../canary"), ("a/b/file", "../../../canary")] {
        let (inside, canary) = (s.project.join(moved), s.outside("work/canary"));
        fs::rename(&inside, &canary).unwrap();
        s.symlink(moved, target);
        let first = tree(&canary);
        keep(&s, &id, "--apply").run().exits(1).says("Nothing was changed");
        keep(&s, &id, "--to project").run().exits(1).says("Nothing was changed");
        assert_eq!(tree(&canary), first);
        fs::remove_file(&inside).unwrap();
        fs::rename(canary, inside).unwrap();
    }
    let aside = s.outside("work/aside");
    fs::rename(&s.project, &aside).unwrap();
    std::os::unix::fs::symlink(&aside, &s.project).unwrap();
    keep(&s, &id, "--apply").run().exits(1).says("link");
    fs::remove_file(&s.project).unwrap();
    fs::rename(aside, &s.project).unwrap();
    keep(&s, &id, "--apply").run().succeeds();
    assert_eq!(s.read("a/b/file"), "new\n");
}

#[test]
fn a_link_that_the_run_made_into_a_folder_is_replaced_and_not_entered() {
    in_both_modes(|s| {
        let canary = s.write(s.outside("work/canary/file"), "canary");
        s.symlink("link", "../canary");
        keep(s, &ran(s, "rm link; mkdir link; echo new >link/file"), "--apply").run().succeeds();
        assert_eq!([s.read(canary), s.read("link/file")], ["canary", "new\n"]);
    });
}

#[test]
fn no_link_among_the_runs_files_is_followed() {
    let s = Scratch::new();
    let id = ran(&s, "mkdir d; echo new >d/file");
    let stored = s.data.join(format!("belljar/runs/{id}/project/d"));
    let canary = s.outside("work/canary");
    fs::rename(&stored, &canary).unwrap();
    s.symlink(&stored, &canary);
    keep(&s, &id, "--apply").run().exits(1);
    assert!(names(&s.project).is_empty());
    fs::remove_file(&stored).unwrap();
    fs::rename(canary, stored).unwrap();
    keep(&s, &id, "--apply").run().succeeds();
    assert_eq!(s.read("d/file"), "new\n");
}

#[test]
fn nothing_is_written_through_a_hard_link() {
    let s = Scratch::new();
    let canaries = s.outside("work/canaries");
    for name in ["edited", "moded"] {
        fs::hard_link(s.write(canaries.join(name), "canary"), s.project.join(name)).unwrap();
    }
    let first = tree(&canaries);
    keep(&s, &ran(&s, "echo new >edited; chmod 700 moded"), "--apply").run().succeeds();
    assert_eq!(tree(&canaries), first);
    assert_eq!([&*s.read("edited"), &tree(&s.project)[Path::new("moded")]], ["new\n", "100700 canary"]);
}

#[test]
fn set_id_bits_pipes_and_vast_holes_are_dropped() {
    let s = Scratch::new();
    let id =
        ran(&s, "touch tool; chmod 6755 tool; mkfifo pipe; truncate -s 1100M vast; truncate -s 1M small");
    let keeping = keep(&s, &id, ". pipe tool --apply --json --yes --partial").run().succeeds().json();
    assert_eq!(left_out(&keeping), [("pipe", false), ("vast", true)]);
    assert_eq!(names(&s.project), ["small", "tool"]);
    assert_eq!(tree(&s.project)[Path::new("tool")], "100755 ");
}

#[test]
fn a_dropped_set_id_bit_is_told_and_needs_no_choice() {
    let s = Scratch::new();
    let id = ran(&s, "touch tool; chmod 4755 tool");
    keep(&s, &id, "--to saved --yes").run().succeeds().says("set-id bit of tool is dropped");
    let keeping = keep(&s, &id, "--apply --json --yes").run().succeeds().json();
    assert_eq!((left_out(&keeping), &keeping["set_id_dropped"]), (vec![], &json!(["tool"])));
    assert_eq!(tree(&s.project)[Path::new("tool")], "100755 ");
}
