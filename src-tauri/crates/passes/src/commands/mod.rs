//! The pass that runs a project's command-line program with the subcommands and options that it names.

mod invocations;
mod programs;
#[cfg(test)]
mod tests;

use std::{
    borrow::Cow,
    sync::{Arc, LazyLock},
};

use belljar_egress::BoxFuture;
use belljar_model::{PassMethod, StepKind};
use belljar_tables::table;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use self::invocations::Word;
use crate::{
    Client, ClientLinks, Observed, PassPlan,
    client::{
        own_code::OwnFile,
        quoted,
        signs::{Pattern, Sign, holds, shows},
        stand_ins::{StandIns, ValueKind},
    },
    mcp,
    observed::ObservedStep,
};

const LINE: &str = ". /run/belljar/commands/run.sh";
pub(crate) const DRIVER: &str = include_str!("run.sh");
/// The driver keeps to its own time. This leaves room for a Go program to be linked first.
const WATCH_MS: u64 = 20_000;
const MAX_INVOCATIONS: usize = 32;
const FILE: &str = "/tmp/stand-in/notes.txt";

static TABLE: LazyLock<CommandTable> = LazyLock::new(|| table!("passes/commands.toml"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CommandTable {
    reads_arguments: Vec<String>,
    compiled_sources: Vec<String>,
    ignored: Vec<String>,
    last: Vec<String>,
    text_names: Vec<String>,
    left_out: Vec<String>,
    flag: Pattern,
    required: Pattern,
    capability: Vec<Sign>,
    import: Vec<Sign>,
    subcommand: Vec<Sign>,
    option: Vec<Sign>,
    argument: Vec<Sign>,
}

pub fn choose(observed: &Observed) -> Vec<PassPlan> {
    let is_start = |step: &&ObservedStep| {
        step.pass.is_none() && step.planned.kind == StepKind::Start && !step.planned.installer
    };
    observed.steps.iter().filter(is_start).find_map(|step| plan_for(observed, step)).into_iter().collect()
}

fn reads_arguments(file: &OwnFile) -> bool {
    TABLE.reads_arguments.iter().any(|hint| holds(&file.bytes, hint))
}

fn plan_for(observed: &Observed, step: &ObservedStep) -> Option<PassPlan> {
    let (setup, programs) = programs::started_by(observed, step);
    let stand_ins = StandIns(observed.decoys.clone());
    let (mut tries, mut cause) = (Vec::new(), None);
    for program in &programs {
        let files = program.sources(observed, step);
        let has_cause = files.iter().any(reads_arguments)
            && files.iter().any(|file| shows(&TABLE.capability, &file.bytes))
            && !files.iter().any(mcp::is_server);
        if !has_cause {
            continue;
        }
        for (rank, words) in invocations::named(observed, &files, &program.names).iter().enumerate() {
            let (shown, given): (Vec<String>, Vec<String>) =
                words.iter().map(|word| fill(word, &stand_ins)).unzip();
            let Ok(arguments) = shlex::try_join(given.iter().map(String::as_str)) else { continue };
            let stimulus = format!("when it is run with {}", quoted(&shown.join(" ")));
            let stimulus = utf8_percent_encode(&stimulus, NON_ALPHANUMERIC).to_string();
            tries.push((rank, format!("try {stimulus} {} {arguments}\n", program.command)));
            cause = cause.or(program.names.first());
        }
    }
    let cause = format!("{} takes arguments, which starting it does not give.", quoted(cause?));
    // Each program gets its likeliest arguments before any gets its next.
    tries.sort_by_key(|(rank, _)| *rank);
    let tries: String = tries.into_iter().take(MAX_INVOCATIONS).map(|(_, line)| line).collect();
    let notes = format!("{}\n{}", stand_ins.for_name("url"), stand_ins.for_name(""));
    let notes = shlex::try_quote(&notes).ok()?;
    // The last wait is for what a command has left running.
    let script = format!("{DRIVER}\nnotes={notes}\n{setup} || exit\nSECONDS=0\n{tries}sleep 0.3\n");

    let mut plan = PassPlan::repeating(step, PassMethod::Commands, "run its commands", cause);
    (plan.step.line, plan.step.bound_ms) = (LINE.to_owned(), Some(WATCH_MS));
    plan.files.push(("commands/run.sh".to_owned(), Cow::Owned(script.into_bytes())));
    plan.client = Some(Arc::new(UntilEnd));
    Some(plan)
}

/// A word as the stimulus shows it, and as the program gets it.
fn fill(word: &Word, stand_ins: &StandIns) -> (String, String) {
    let name = match word {
        Word::Literal(text) => return (text.clone(), text.clone()),
        Word::Value(name) => name.to_lowercase(),
    };
    let value = if ["cmd", "command"].contains(&name.as_str()) {
        "true".to_owned()
    } else if ValueKind::named(&name).is_some()
        || TABLE.text_names.iter().any(|text| name.contains(text.as_str()))
    {
        // A program may write where it is told to.
        stand_ins.for_name(&name).replace("/run/belljar/documents", "/tmp/stand-in")
    } else {
        FILE.to_owned()
    };
    // The rules read a stimulus for the command's job, so a value's own name stays out of it.
    let shown = match value.as_str() {
        FILE => "FILE",
        "/tmp/stand-in" => "FOLDER",
        _ if value.starts_with("https:") => "URL",
        _ => "VALUE",
    };
    (shown.to_owned(), value)
}

/// Keeps the pass going while a command stands still, since the driver ends that command and has more to run.
#[derive(Debug)]
pub(crate) struct UntilEnd;

impl Client for UntilEnd {
    fn run(&self, links: ClientLinks) -> BoxFuture<'static, ()> {
        let mut output = links.output;
        Box::pin(async move { while output.recv().await.is_some() {} })
    }
}
