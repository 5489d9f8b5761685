//! Belljar's command line. The names, exit statuses and JSON here are a public interface.

mod accept;
mod args;
mod batch;
mod brief;
mod code;
mod compare;
mod console;
mod diff;
mod doctor;
mod escapes;
mod exercise;
mod exit_status;
mod explain;
mod export;
mod history;
mod host_prompt;
mod keep;
mod manual;
mod mcp;
mod page;
mod profiles;
mod request;
mod result_file;
mod run;
mod scan;
mod shorthand;
mod signals;
mod source;
mod status_line;
mod step_display;
mod summary;
mod upgrade;
mod verdict;
mod vet;
mod watch;

use std::{ffi::OsString, io::Write, process::ExitCode};

use belljar_engine::Engine;
use belljar_model::{Problem, text};
use clap::Parser;

use self::args::{Cli, CliCommand};

fn main() -> ExitCode {
    belljar_engine::enter_init_if_asked();
    let words = shorthand::expand(std::env::args_os().collect());
    // `run` hands on the program's own status, so its failures have one that programs rarely use.
    let command = words.iter().skip(1).find(|word| *word != "--verbose");
    let is_run = command.is_some_and(|word| word == "run" || word == "vet");
    let status = match Cli::try_parse_from(&words) {
        Ok(cli) => {
            belljar_logging::init(cli.verbose);
            let outcome = dispatch(cli.command);
            belljar_logging::flush();
            outcome.unwrap_or_else(|problem| {
                print_problem(&problem);
                if is_run { exit_status::COULD_NOT_RUN } else { 1 }
            })
        }
        Err(error) => {
            print_usage(&error, &words);
            if is_run && error.use_stderr() { exit_status::COULD_NOT_RUN } else { error.exit_code() as u8 }
        }
    };
    ExitCode::from(status)
}

/// A usage error quotes arguments, and a shell's `*` makes arguments of a project's names.
fn print_usage(error: &clap::Error, words: &[OsString]) {
    let words = || words.iter().map(text::from_os);
    if !words().any(|word| word.contains(text::is_unseen)) {
        let _ = error.print();
    } else if let Err(spelled) = Cli::try_parse_from(words().map(|word| text::inert(&word))) {
        let _ = spelled.print();
    } else {
        error.to_string().lines().for_each(|line| say(&text::inert(line)));
    }
}

fn dispatch(mut command: CliCommand) -> Result<u8, Problem> {
    let engine = Engine::from_env()?;
    // This is settled once, so that a run which starts meanwhile can't take the place of the one that was meant.
    for run in command.runs_mut().into_iter().filter(|run| *run == "last") {
        *run = engine.store.last_run()?;
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Problem::sandbox("start", text::cause(&error)))?;
    let status = match command {
        CliCommand::Run(args) => runtime.block_on(run::run(&engine, *args)),
        CliCommand::Vet(args) => runtime.block_on(vet::vet(&engine, *args)),
        CliCommand::Explain { words } => explain::explain(&engine, &words),
        CliCommand::Scan(args) => runtime.block_on(scan::scan(&engine, args)),
        CliCommand::Runs(args) => history::runs(&engine, args),
        CliCommand::Show(args) => history::show(&engine, args),
        CliCommand::Diff(args) => diff::diff(&engine, args),
        CliCommand::Rm { runs } => engine.store.remove_runs(&runs).map(|()| 0),
        CliCommand::Pin { run, undo } => engine.store.set_pinned(&run, !undo).map(|()| 0),
        CliCommand::Accept(args) => accept::accept(&engine, args),
        CliCommand::Keep(args) => keep::keep(&engine, args),
        CliCommand::Compare(args) => compare::compare(&engine, args),
        CliCommand::Export(args) => export::export(&engine, args),
        CliCommand::Mcp(args) => runtime.block_on(mcp::serve(&engine, args)),
        CliCommand::Profiles(args) => profiles::profiles(&engine, args),
        CliCommand::Doctor { json } => Ok(runtime.block_on(doctor::doctor(&engine, json))),
        CliCommand::Completions { shell } => manual::completions(shell),
        CliCommand::ManPages { folder } => manual::man_pages(&folder),
    };
    runtime.shutdown_background();
    status
}

/// Writes to standard error, which may be closed.
fn say(words: &str) {
    let _ = writeln!(std::io::stderr(), "{words}");
}

/// Writes a command's result to standard output, whose reader may leave early.
fn print(write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<u8, Problem> {
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            let message = format!("Could not write the result: {}.", text::cause(&error));
            Err(Problem::new(belljar_model::ProblemCode::Storage, message, "Check where it is sent."))
        }
        _ => Ok(0),
    }
}

fn print_json(value: &impl serde::Serialize) -> Result<u8, Problem> {
    print(|out| {
        serde_json::to_writer_pretty(text::InertJson(&mut *out), value)?;
        writeln!(out)
    })
}

/// Prints a list as JSON. Each item is made only when it is written.
fn print_json_list(items: impl Iterator<Item = impl serde::Serialize>) -> Result<u8, Problem> {
    print(|out| {
        serde::Serializer::collect_seq(
            &mut serde_json::Serializer::pretty(text::InertJson(&mut *out)),
            items,
        )?;
        writeln!(out)
    })
}

fn print_problem(problem: &Problem) {
    say(&format!("belljar: {}\n         {}", text::inert(&problem.message), text::inert(&problem.remedy)));
}
