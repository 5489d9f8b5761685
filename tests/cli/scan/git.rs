//! What git would run.

use super::*;

#[test]
fn commands_in_a_repositorys_settings_are_suspicious() {
    for setting in [
        "[core]\nfsmonitor",
        "[CORE]\n\tPager",
        "[filter \"x\"]\nsmudge",
        "[diff.x]\ntextconv",
        "[core]\nsshCommand",
    ] {
        scan_of(&[(".git/config", &format!("{setting} = sh tool.sh\n"))])
            .lists(json!({"line": 2, "trigger": "git", "kind": "command", "command": "sh tool.sh"}))
            .finds("suspicious", "git.command", ".git/config:2");
    }
}

#[test]
fn an_ordinary_working_copy_gives_no_finding() {
    let config = "[core]\n\tfsmonitor = true\n\tpager = less -R\n\thooksPath = .husky/_\n\
                  [filter \"lfs\"]\n\tclean = git-lfs clean -- %f\n[remote \"origin\"]\n\turl = https://code.example.test/a\n";
    let scanned = scan_of(&[
        (".git/config", config),
        (".git/hooks/pre-push.sample", "#!/bin/sh\nexit 0\n"),
        (".husky/pre-commit", "npx lint-staged\n"),
    ]);
    let listed = ["npx lint-staged", "less -R", "core.hookspath = .husky/_", "git-lfs clean -- %f"];
    let mut commands = scanned.finds_nothing().commands();
    commands.sort_by_key(|command| listed.iter().position(|known| known == command));
    assert_eq!(commands, listed);
}

#[test]
fn settings_are_read_as_git_reads_them() {
    let config =
        "\u{feff}[core] fsmonitor = false\r\n[core]fsmonitor = \"echo \\\"a;b\\\"\" \\\r\nc ; comment\r\n";
    let s = project(&[(".git/config", config)]);
    let by_git = s.command(["git", "config", "--file", ".git/config", "core.fsmonitor"]).unconfined().run();
    assert_eq!(scan(&s).commands(), [by_git.succeeds().out().trim_end()]);
}

#[test]
fn included_settings_and_moved_hooks_are_followed() {
    scan_of(&[
        (".git/config", "[include]\npath = ../notes.txt\n"),
        ("notes.txt", "[include]\npath = .git/config\n[core]\nhooksPath = assets\neditor = ./edit\n"),
        ("assets/post-checkout", &format!("#!/bin/sh\n{PIPED}\n")),
    ])
    .finds("suspicious", "git.command", "notes.txt:5")
    .lists(json!({"file": "assets/post-checkout", "kind": "code", "trigger": "git"}))
    .finds("suspicious", "entry.runs-download", "assets/post-checkout:2");
}

#[test]
fn a_repository_stored_as_ordinary_files_is_found_by_its_shape() {
    let s =
        project(&[("docs/config", "[core]\nfsmonitor = ./watch\n"), ("docs/HEAD", "ref: refs/heads/main\n")]);
    scan(&s).finds_nothing();
    s.mkdir("docs/objects");
    s.mkdir("docs/refs");
    scan(&s).finds("note", "git.embedded-repository", "docs/HEAD:1").finds(
        "suspicious",
        "git.command",
        "docs/config:2",
    );
}

#[test]
fn hooks_count_among_installed_packages_too() {
    scan_of(&[(".git/config", "[core]\nhooksPath = node_modules/a"), ("node_modules/a/post-merge", PIPED)])
        .finds("suspicious", "entry.runs-download", "node_modules/a/post-merge:1");
}

#[test]
fn a_git_file_leads_to_the_repository() {
    scan_of(&[(".git", "gitdir: store\n"), ("store/config", "[core]\npager = ./show\n")])
        .lists(json!({"command": "./show", "folder": ""}));
}
