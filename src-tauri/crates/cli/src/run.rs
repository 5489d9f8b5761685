//! `belljar run`, and following any run on the terminal.

use std::{io, os::fd::AsFd, path::Path, sync::Arc, time::Duration};

use belljar_engine::{Control, Engine, RunRequest, StandardInput, Starter, Stdio};
use belljar_model::{Detail, Outcome, Output, Problem, ProblemCode, Report, Update, Verdict, text};
use rustix::process::Signal;
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::{mpsc, oneshot},
};

use crate::{
    args::{FailOn, Options, RunArgs},
    ask::Prompt,
    complain,
    console::{self, Filtering, RawMode, Screen},
    exercise,
    records::Record,
    request, say,
    summary::{self, Highlights},
    verdict,
};

pub const FAIL_ON_MET: u8 = 123;
const LIMIT_REACHED: u8 = 124;
pub const COULD_NOT_RUN: u8 = 125;

pub enum Watched {
    Finished {
        report: Box<Report>,
        stopped_by: Option<Signal>,
    },
    /// A signal ended Belljar before there was a report. This is the exit status.
    Abandoned(u8),
}

pub async fn run(engine: &Engine, args: RunArgs) -> Result<u8, Problem> {
    let expected = args.options.expect.as_deref().map(exercise::expected).transpose()?;
    args.options.input.as_deref().map(exercise::take_input_from).transpose()?;
    // A terminal would echo the input, and mix the errors with the output.
    let stdio = if expected.is_some() { Stdio::default() } else { console::wiring() };
    let request = RunRequest { stdio, expected, ..request::for_run(engine, &args).await? };
    let filtering = Filtering::unless_raw(args.raw_output);
    let (report, stopped_by) =
        match watch(engine, request, &args.options, args.path.as_deref(), &args.preview, filtering).await? {
            Watched::Finished { report, stopped_by } => (report, stopped_by),
            Watched::Abandoned(status) => return Ok(status),
        };
    Ok(match report.outcome {
        Outcome::Interrupted => COULD_NOT_RUN,
        _ if fails(&args.options, report.verdict) => FAIL_ON_MET,
        Outcome::Limit { .. } => LIMIT_REACHED,
        Outcome::Exited { code: 0 } if exercise::has_failed(report.exercise.as_ref()) => exercise::NOT_PASSED,
        Outcome::Exited { code } => code as u8,
        Outcome::Signalled { signal } => signalled(signal),
        Outcome::Stopped => signalled(stopped_by.unwrap_or(Signal::INT).as_raw()),
    })
}

pub fn fails(options: &Options, verdict: Verdict) -> bool {
    options.fail_on.is_some_and(|threshold| match verdict {
        Verdict::Dangerous => true,
        Verdict::Suspicious => threshold == FailOn::Suspicious,
        Verdict::Inconclusive => !options.allow_inconclusive,
        Verdict::Quiet => false,
    })
}

pub async fn watch(
    engine: &Engine,
    request: RunRequest,
    args: &Options,
    project: Option<&Path>,
    previews: &[u16],
    filtering: Filtering,
) -> Result<Watched, Problem> {
    let terminal = Prompt::terminal();
    let answer_time = Duration::from_millis(if terminal.is_some() { args.answer_time } else { 0 });
    let (input, input_guard) = StandardInput::from_descriptor(io::stdin().as_fd())?.unzip();
    let request = RunRequest { answer_time, input, ..request };
    let stdio = request.stdio;
    let open =
        |path: &Option<std::path::PathBuf>| path.as_ref().map(|path| Record::open(path, project)).transpose();
    let (mut report_file, events_file) = (open(&args.report)?, open(&args.events)?);

    let mut signals =
        listen().map_err(|error| Problem::sandbox("listen for signals", text::cause(&error)))?;
    let start = async {
        let outlook = engine.outlook_for(&request).await?;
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
        signal = ending_signal(&mut signals) => return Ok(Watched::Abandoned(signalled(signal.as_raw()))),
    };
    let announcement = engine.announce(&run, Starter::CommandLine);
    if !args.quiet {
        say(&summary::opening(&run.info, stdio));
    }
    for port in previews {
        match run.control.preview(*port).await {
            Ok(preview) => {
                say(&format!("belljar: port {port} is at {}\n         {}", preview.url, preview.warning))
            }
            Err(problem) => complain(&problem),
        }
    }

    let mut raw = RawMode::enter(stdio);
    let prompt = Arc::new(Prompt::new(terminal, stdio, run.control.clone()));
    prompt.listen_if_input_is_elsewhere();
    if input_guard.is_none() {
        console::forward_input(stdio, run.control.clone(), prompt.clone());
    }
    // Writing can block for as long as the reader likes, so it has a thread of its own.
    let (done, mut followed) = oneshot::channel();
    let control = run.control.clone();
    let steps = if args.quiet { 0 } else { run.info.plan.len() };
    let screen = Screen::new(console::wiring().input_from_terminal, filtering);
    std::thread::spawn(move || {
        _ = done.send(follow(run.updates, &control, &prompt, screen, events_file, steps))
    });

    let mut stopped_by = None;
    let followed = loop {
        tokio::select! {
            followed = &mut followed => break followed.ok(),
            Some(signal) = signals.recv() => match signal {
                Signal::WINCH => console::terminal_size().into_iter().for_each(|size| run.control.resize(size)),
                Signal::TSTP => {
                    suspend(std::slice::from_ref(&run.control), || raw = None).await;
                    raw = RawMode::enter(stdio);
                }
                // The run has ended, but whoever reads the output is stuck.
                _ if stopped_by.is_some() => return Ok(Watched::Abandoned(signalled(signal.as_raw()))),
                _ => {
                    stopped_by = Some(signal);
                    run.control.stop();
                }
            },
        }
    };
    drop((raw, announcement, input_guard));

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
        report.outcome == Outcome::Interrupted
            || notice.code == ProblemCode::Input
            || (!succeeded && notice.code == ProblemCode::ScriptEncoding)
    };
    report
        .notices
        .iter()
        .filter(|notice| !said_before.contains(notice) && (!args.quiet || explains(notice)))
        .for_each(complain);
    failure.map_or(written, Err)?;
    if !args.quiet {
        say(&verdict::describe(&report));
    }
    Ok(Watched::Finished { report, stopped_by })
}

/// Adds how to do on the command line what the engine suggests.
fn advise(mut problem: Problem) -> Problem {
    if problem.code == ProblemCode::NoCommand {
        problem.remedy.push_str(" A command goes after `--`, and `--shell` opens a shell.");
    }
    problem
}

pub fn listen() -> io::Result<mpsc::UnboundedReceiver<Signal>> {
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

/// While Belljar is stopped nothing enforces the limits, so the programs are paused first.
pub async fn suspend(controls: &[Control], last: impl FnOnce()) {
    controls.iter().for_each(Control::pause);
    // The supervisor shares this thread, and needs a turn to pass the order on.
    tokio::time::sleep(Duration::from_millis(20)).await;
    last();
    let _ = rustix::process::kill_process(rustix::process::getpid(), Signal::STOP);
    controls.iter().for_each(Control::resume);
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

/// `steps` is how many there are to announce.
fn follow(
    mut updates: mpsc::Receiver<Update>,
    control: &Control,
    prompt: &Prompt,
    screen: Screen,
    mut events_file: Option<Record>,
    steps: usize,
) -> Followed {
    /// While a question is on the terminal, output waits, so that the program can't draw over it.
    const MOST_HELD: usize = 4 << 20;
    let mut seen = Followed { report: None, screen, highlights: Highlights::default(), failure: None };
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
                // The terminal may be raw, and the last step may have left its line open.
                Detail::Step(step) if steps > 0 => say(&format!("\r\n{}\r", summary::step(&step, steps))),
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

pub fn signalled(signal: i32) -> u8 {
    128 + signal as u8
}
