//! Belljar's desktop app: a window and a tray icon over the engine.

mod app_engine;
mod appearance;
mod arguments;
mod browser;
mod commands;
mod desktop;
mod dropped_path;
mod grants;
mod page;
mod placement;
mod quit;
mod run_streams;
mod save_watch;
mod webview_recovery;
mod window;

use std::process::ExitCode;

use belljar_engine::Engine;
use belljar_store::ReaderCache;
use tauri::{Manager, RunEvent, async_runtime::block_on};

use crate::{
    app_engine::AppEngine,
    arguments::Invocation,
    commands::{profiles::OpenProfile, scans::ActiveScans},
    desktop::{Desktop, graphics, single_instance, theme},
    grants::{Destinations, OfferedAllowances, OpenedBy, OpenedPaths},
    page::PageChannel,
    quit::UnsavedWork,
    run_streams::RunStreams,
};

fn main() -> ExitCode {
    belljar_artifacts::enter_decoder_if_asked();
    belljar_engine::enter_init_if_asked();

    let (paths, verbose) = match arguments::parse(std::env::args_os().skip(1)) {
        Invocation::Open { paths, verbose } => (paths, verbose),
        Invocation::Print(text) => {
            println!("{text}");
            return ExitCode::SUCCESS;
        }
        Invocation::UsageError(text) => {
            eprintln!("{text}");
            return ExitCode::from(2);
        }
    };
    if !window::has_display() {
        eprintln!("Could not open the window: there is no display. Use `belljar run PATH` in a terminal.");
        return ExitCode::FAILURE;
    }
    graphics::avoid_blank_window();
    theme::take_variable();
    desktop::set_program_name();
    belljar_logging::init(verbose);

    let engine = Engine::from_env();
    let bus = block_on(desktop::session_bus());
    let data = engine.as_ref().ok().map(|engine| engine.store.folders.data.as_path());
    let Some(later_launches) = block_on(single_instance::claim(bus.as_ref(), data, &paths)) else {
        belljar_logging::flush();
        return ExitCode::SUCCESS;
    };
    let page = PageChannel::default();
    let opened = OpenedPaths::new(page.clone());
    opened.open(paths, OpenedBy::User);

    let app = tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .manage(AppEngine::new(engine))
        .manage(Desktop::new(bus))
        .manage(page)
        .manage(opened)
        .manage(UnsavedWork::default())
        .manage(Destinations::default())
        .manage(commands::keep::LastPreview::default())
        .manage(OfferedAllowances::default())
        .manage(RunStreams::default())
        .manage(ActiveScans::default())
        .manage(commands::source_view::LatestSearch::default())
        .manage(OpenProfile::default())
        .manage(ReaderCache::default())
        .invoke_handler(tauri::generate_handler![
            commands::startup::attach,
            commands::opening::pick_path,
            commands::startup::doctor,
            commands::startup::profiles,
            commands::profiles::open_profile,
            commands::profiles::duplicate_profile,
            commands::profiles::import_profile,
            commands::profiles::propose_profile,
            commands::profiles::edit_profile,
            commands::profiles::share_file,
            commands::profiles::save_profile,
            commands::profiles::export_profile,
            commands::profiles::delete_profile,
            commands::startup::glossary,
            commands::startup::examples,
            commands::opening::choose_example,
            commands::opening::prepare_path,
            commands::opening::open_snippet,
            commands::opening::open_source,
            commands::opening::open_again,
            commands::opening::close_path,
            commands::editing::read_snippet,
            commands::editing::copy_script,
            commands::editing::save_script,
            commands::editing::discard_copy,
            commands::editing::export_script,
            commands::editing::watch_saves,
            commands::settings::settings,
            commands::settings::set_opens_scripts,
            commands::settings::window_settings,
            commands::settings::set_window_setting,
            commands::choices::past_choices,
            commands::choices::remember_choice,
            commands::settings::set_unsaved,
            commands::settings::quit,
            commands::project::inspect,
            commands::project::preflight,
            commands::scans::cancel_scan,
            commands::source_view::list_folder,
            commands::source_view::read_source,
            commands::source_view::search_source,
            commands::source_view::line_events,
            commands::project::check_command,
            commands::project::outlook,
            commands::running::start,
            commands::running::watch_external_run,
            commands::running::send_run_command,
            commands::running::preview,
            commands::running::open_preview,
            commands::running::write_input,
            commands::running::acknowledge,
            commands::history::history,
            commands::history::pin,
            commands::history::remove,
            commands::history::set_retention,
            commands::history::compare,
            commands::history::compare_file,
            commands::acceptance::reviewed,
            commands::acceptance::set_reviewed,
            commands::history::report,
            commands::history::events,
            commands::history::query_timeline,
            commands::history::locate_event,
            commands::changes::changes,
            commands::changes::count_changes,
            commands::changes::diff,
            commands::changes::diff_since_start,
            commands::history::release,
            commands::artifacts::list_artifacts,
            commands::artifacts::find_artifact,
            commands::artifacts::decode_picture,
            commands::artifacts::read_table,
            commands::artifacts::save_artifact,
            commands::keep::choose_destination,
            commands::keep::preview_keep,
            commands::keep::page_keep_preview,
            commands::keep::keep,
            commands::keep::can_undo,
            commands::keep::undo,
            commands::keep::export,
        ])
        .setup(|app| {
            window::create(app.handle())?;
            app.state::<Desktop>().start_tray_and_notifications(app.handle());
            run_streams::watch_external(app.handle().clone());
            tauri::async_runtime::spawn(later_launches.serve(app.handle().clone()));
            Ok(())
        })
        .build(tauri::generate_context!());

    match app {
        Ok(app) => {
            app.run(|app, event| {
                if let RunEvent::Exit = event {
                    block_on(app.state::<Desktop>().close_bus());
                    block_on(run_streams::shut_down(app));
                    belljar_logging::flush();
                }
            });
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("Could not open the window: {error}. Use `belljar run PATH` in a terminal.");
            ExitCode::FAILURE
        }
    }
}
