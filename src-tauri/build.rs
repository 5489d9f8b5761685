use std::path::Path;

use tauri_build::{AppManifest, Attributes};

/// Naming the commands here makes Tauri check each call against `capabilities/`.
const COMMANDS: &[&str] = &[
    "attach",
    "choose",
    "doctor",
    "profiles",
    "open_profile",
    "duplicate_profile",
    "import_profile",
    "propose_profile",
    "edit_profile",
    "share_file",
    "save_profile",
    "export_profile",
    "delete_profile",
    "glossary",
    "examples",
    "choose_example",
    "open",
    "open_snippet",
    "open_again",
    "forget",
    "settings",
    "set_opens_scripts",
    "quit",
    "inspect",
    "preflight",
    "cancel_preflight",
    "excerpt",
    "check_command",
    "outlook",
    "start",
    "watch_guest",
    "steer",
    "preview",
    "open_preview",
    "write",
    "acknowledge",
    "history",
    "pin",
    "remove",
    "set_retention",
    "compare",
    "report",
    "events",
    "look",
    "place",
    "changes",
    "count_changes",
    "diff",
    "release",
    "choose_destination",
    "preview_keep",
    "keep",
    "can_undo",
    "undo",
    "export",
];

fn main() {
    println!("cargo::rerun-if-changed=../ui/dist");
    assert!(
        Path::new("../ui/dist/index.html").exists(),
        "The window's page is not built. Run `npm ci && npm run build` in ui/, then build again."
    );
    tauri_build::try_build(Attributes::new().app_manifest(AppManifest::new().commands(COMMANDS)))
        .expect("could not process tauri.conf.json and capabilities/");
}
