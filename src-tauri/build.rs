use std::path::Path;

use tauri_build::{AppManifest, Attributes};

/// Naming the commands here makes Tauri check each call against `capabilities/`.
const COMMANDS: &[&str] = &[
    "attach",
    "pick_path",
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
    "prepare_path",
    "open_snippet",
    "open_source",
    "open_again",
    "close_path",
    "read_snippet",
    "copy_script",
    "save_script",
    "discard_copy",
    "export_script",
    "watch_saves",
    "settings",
    "set_opens_scripts",
    "quit",
    "inspect",
    "preflight",
    "cancel_scan",
    "excerpt",
    "check_command",
    "outlook",
    "start",
    "watch_external_run",
    "send_run_command",
    "preview",
    "open_preview",
    "write_input",
    "acknowledge",
    "history",
    "pin",
    "remove",
    "set_retention",
    "compare",
    "compare_file",
    "reviewed",
    "set_reviewed",
    "report",
    "events",
    "query_timeline",
    "locate_event",
    "changes",
    "count_changes",
    "diff",
    "diff_since_start",
    "release",
    "choose_destination",
    "preview_keep",
    "page_keep_preview",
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
