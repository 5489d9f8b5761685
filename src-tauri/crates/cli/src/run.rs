//! `belljar run`.

use std::{io, sync::Arc, time::Duration};

use belljar_engine::{Command, Control, Engine, RunRequest, Stdio};
use belljar_model::{
    Detail, Outcome, Output, Problem, ProblemCode, Report, Update, Verdict, WorkspaceMode, text,
};
use rustix::process::Signal;
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::{mpsc, oneshot},
};

use crate::{
    args::{FailOn, RunArgs, Workspace},
    ask::Prompt,
    complain,
    console::{self, RawMode, Screen},
    records::Record,
    say,
    summary::{self, Highlights},
};

const FAIL_ON_MET: u8 = 123;
const LIMIT_REACHED: u8 = 124;
pub const COULD_NOT_RUN: u8 = 125;

pub async fn run(engine: &Engine, args: RunArgs) -> Result<u8, Problem> {
    let terminal = Prompt::terminal();
    let answer_time = Duration::from_millis(if terminal.is_some() { args.answer_time } else { 0 });
    let request = RunRequest { answer_time, ..request(engine, &args).await? };
    let stdio = request.stdio;
    let open = |path: &Option<std::path::PathBuf>| {
        path.as_ref().map(|path| Record::open(path, &args.path)).transpose()
    };
    let (mut report_file, events_file) = (open(&args.report)?, open(&args.events)?);

    let mut signals =
        listen().map_err(|error| Problem::sandbox("listen for signals", text::cause(&error)))?;
    let start = async {
        let belljar_engine::Start::Target(target) = &request.start else { todo!() };
        let outlook = engine.outlook(target, &request.steps[0].profile).await?;
        if !args.quiet {
            summary::real_hosts(&outlook.hosts).iter().for_each(|words| say(words));
        }
        // A credential is at stake, so that much is said even with --quiet.
        outlook
            .notices
            .iter()
            .filter(|notice| !args.quiet || notice.code == ProblemCode::Credentials)
            .for_each(complain);
        Ok((engine.start(request).await.map_err(advise)?, outlook.notices))
    };
    let (run, said_before) = tokio::select! {
        started = start => started?,
        signal = ending_signal(&mut signals) => return Ok(signalled(signal.as_raw())),
    };
    if !args.quiet {
        say(&summary::opening(&run.info, stdio));
        warning(&args).iter().for_each(complain);
    }
    for port in &args.preview {
        match run.control.preview(*port).await {
            Ok(preview) => {
                say(&format!("belljar: port {port} is at {}\n         {}", preview.url, preview.warning))
            }
            Err(problem) => complain(&problem),
        }
    }

    let mut raw = RawMode::enter(stdio);
    let prompt = Arc::new(Prompt::new(terminal, stdio, run.control.clone()));
    console::forward_input(stdio, run.control.clone(), prompt.clone());
    // Writing can block for as long as the reader likes, so it has a thread of its own.
    let (done, mut followed) = oneshot::channel();
    let control = run.control.clone();
    std::thread::spawn(move || _ = done.send(follow(run.updates, &control, &prompt, events_file)));

    let mut stopped_by = None;
    let followed = loop {
        tokio::select! {
            followed = &mut followed => break followed.ok(),
            Some(signal) = signals.recv() => match signal {
                Signal::WINCH => console::terminal_size().into_iter().for_each(|size| run.control.resize(size)),
                Signal::TSTP => suspend(&run.control, stdio, &mut raw).await,
                // The run has ended, but whoever reads the output is stuck.
                _ if stopped_by.is_some() => return Ok(signalled(signal.as_raw())),
                _ => {
                    stopped_by = Some(signal);
                    run.control.stop();
                }
            },
        }
    };
    drop(raw);

    let Some(Followed { report: Some(report), screen, highlights, failure }) = followed else {
        return Err(Problem::sandbox("finish the run", "it gave no report"));
    };
    screen.finish(stdio, !args.quiet);
    let written = report_file.as_mut().map_or(Ok(()), |file| file.write_report(&report));
    if !args.quiet {
        say(&summary::closing(&report, &highlights));
    }
    // With --quiet, only what explains a failure.
    let succeeded = report.outcome == Outcome::Exited { code: 0 };
    let explains = |notice: &&Problem| {
        report.outcome == Outcome::Interrupted || (!succeeded && notice.code == ProblemCode::ScriptEncoding)
    };
    report
        .notices
        .iter()
        .filter(|notice| !said_before.contains(notice) && (!args.quiet || explains(notice)))
        .for_each(complain);
    failure.map_or(written, Err)?;
    Ok(status(&args, &report, stopped_by))
}

async fn request(engine: &Engine, args: &RunArgs) -> Result<RunRequest, Problem> {
    let mut profile = engine.profile(&args.profile)?;
    profile.env.extend(args.env.iter().cloned());
    profile.network.allow.extend(args.allow_host.iter().cloned());
    profile.reaches = profile.network.describe();
    let limits = &mut profile.limits;
    for (limit, given) in [
        (&mut limits.time_ms, args.timeout),
        (&mut limits.cpu_ms, args.cpu_time),
        (&mut limits.memory_bytes, args.memory),
        (&mut limits.processes, args.processes),
        (&mut limits.disk_bytes, args.disk),
        (&mut limits.output_bytes, args.max_output),
    ] {
        *limit = given.unwrap_or(*limit);
    }
    let command = match &args.command[..] {
        [] if args.shell => Command::Shell,
        [] => Command::Detect,
        argv => Command::Argv(argv.to_vec()),
    };
    let workspace = match args.workspace {
        Workspace::Auto => None,
        Workspace::Overlay => Some(WorkspaceMode::Overlay),
        Workspace::Copy => Some(WorkspaceMode::Copy),
    };
    let target = engine.open(args.path.clone(), args.include_folder).await?;
    Ok(RunRequest {
        trace_all: args.trace.is_some(),
        stdio: console::wiring(),
        workspace,
        ..RunRequest::new(target, command, profile)
    })
}

/// Adds how to do on the command line what the engine suggests.
fn advise(mut problem: Problem) -> Problem {
    if problem.code == ProblemCode::NoCommand {
        problem.remedy.push_str(" A command goes after `--`, and `--shell` opens a shell.");
    }
    problem
}

/// For a pair of flags that promises more than it can give.
fn warning(args: &RunArgs) -> Option<Problem> {
    let message =
        "--fail-on can't be met: Belljar doesn't judge what it records, so every verdict is inconclusive.";
    let remedy = "Don't take a pass as a sign that the code is harmless.";
    (args.fail_on.is_some() && args.allow_inconclusive)
        .then(|| Problem::new(ProblemCode::BadOption, message, remedy))
}

fn listen() -> io::Result<mpsc::UnboundedReceiver<Signal>> {
    let (sender, receiver) = mpsc::unbounded_channel();
    for kind in [Signal::INT, Signal::TERM, Signal::HUP, Signal::TSTP, Signal::WINCH] {
        let (mut stream, sender) = (signal(SignalKind::from_raw(kind.as_raw()))?, sender.clone());
        tokio::spawn(async move { while stream.recv().await.is_some() && sender.send(kind).is_ok() {} });
    }
    Ok(receiver)
}

async fn ending_signal(signals: &mut mpsc::UnboundedReceiver<Signal>) -> Signal {
    loop {
        match signals.recv().await {
            Some(Signal::TSTP | Signal::WINCH) => {}
            signal => return signal.unwrap_or(Signal::TERM),
        }
    }
}

/// While Belljar is stopped nothing enforces the limits, so the program is paused first.
async fn suspend(control: &Control, stdio: Stdio, raw: &mut Option<RawMode>) {
    control.pause();
    // The supervisor shares this thread, and needs a turn to pass the order on.
    tokio::time::sleep(Duration::from_millis(20)).await;
    *raw = None;
    let _ = rustix::process::kill_process(rustix::process::getpid(), Signal::STOP);
    *raw = RawMode::enter(stdio);
    control.resume();
}

struct Followed {
    report: Option<Box<Report>>,
    screen: Screen,
    highlights: Highlights,
    /// Why output or events could not be written.
    failure: Option<Problem>,
}

impl Followed {
    fn show(&mut self, output: &Output, control: &Control) {
        match self.screen.show(output) {
            Ok(()) => {}
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => control.close_output(output.stream),
            Err(error) => {
                let message = format!("Could not write the program's output: {}.", text::cause(&error));
                self.failure = Some(Problem::new(ProblemCode::Storage, message, "Check where it is sent."));
            }
        }
    }
}

fn follow(
    mut updates: mpsc::Receiver<Update>,
    control: &Control,
    prompt: &Prompt,
    mut events_file: Option<Record>,
) -> Followed {
    /// While a question is on the terminal, output waits, so that the program can't draw over it.
    const MOST_HELD: usize = 4 << 20;
    let mut seen =
        Followed { report: None, screen: Screen::new(), highlights: Highlights::default(), failure: None };
    let (mut held, mut held_bytes) = (Vec::new(), 0);
    while let Some(update) = updates.blocking_recv() {
        let events = match update {
            Update::Events(events) => events,
            Update::Finished(report) => {
                held.iter().for_each(|output| seen.show(output, control));
                return Followed { report: Some(report), ..seen };
            }
        };
        if let Some(Err(problem)) = events_file.as_mut().map(|file| file.write_events(&events)) {
            seen.failure = Some(problem);
        }
        for event in events {
            seen.highlights.add(&event);
            match event.detail {
                Detail::Question(question) => prompt.ask(question),
                Detail::Answer(answer) => prompt.settled(answer),
                Detail::Output(output) => {
                    held_bytes += output.chunk.as_bytes().len();
                    held.push(output);
                }
                _ => {}
            }
            if !prompt.is_open() {
                held.drain(..).for_each(|output| seen.show(&output, control));
                held_bytes = 0;
            } else if held_bytes > MOST_HELD {
                prompt.deny_all();
            }
        }
        if seen.failure.is_some() {
            control.stop();
        }
    }
    seen
}

fn signalled(signal: i32) -> u8 {
    128 + signal as u8
}

fn status(args: &RunArgs, report: &Report, stopped_by: Option<Signal>) -> u8 {
    let met = args.fail_on.is_some_and(|threshold| match report.verdict {
        Verdict::Dangerous => true,
        Verdict::Suspicious => threshold == FailOn::Suspicious,
        Verdict::Inconclusive => !args.allow_inconclusive,
        Verdict::Quiet => false,
    });
    match report.outcome {
        Outcome::Interrupted => COULD_NOT_RUN,
        _ if met => FAIL_ON_MET,
        Outcome::Limit { .. } => LIMIT_REACHED,
        Outcome::Exited { code } => code as u8,
        Outcome::Signalled { signal } => signalled(signal),
        Outcome::Stopped => signalled(stopped_by.unwrap_or(Signal::INT).as_raw()),
    }
}
