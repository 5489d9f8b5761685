//! What `run` says before and after the program. Every name in it came from inside, and is made inert.

use std::{
    collections::{BTreeMap, HashSet},
    io::IsTerminal,
};

use belljar_engine::Stdio;
use belljar_model::{
    AttemptResult, ChangeKind, Detail, Event, Exercise, HostUse, InstalledItem, Layer, LayerState,
    NetworkAttempt, NetworkOperation, Protocol, RealHost, Report, RunInfo, StepEnd, StepStart,
    is_stand_in_host,
    text::{self, count, inert},
    units,
};

use crate::page;

/// How many lines of each kind are shown.
const MAX_SHOWN: usize = 6;

/// The first few different things of one kind, and how often each happened.
#[derive(Clone, Default)]
struct TopLines {
    first: Vec<(String, u64)>,
    others: u64,
}

impl TopLines {
    fn add(&mut self, line: String) {
        match self.first.iter().position(|(known, _)| *known == line) {
            Some(index) => self.first[index].1 += 1,
            None if self.first.len() < MAX_SHOWN => self.first.push((line, 1)),
            None => self.others += 1,
        }
    }

    fn lines(&self) -> Vec<String> {
        let line = |(line, times): &(String, u64)| {
            if *times == 1 { shorten(line) } else { format!("{} ({times} times)", shorten(line)) }
        };
        self.first
            .iter()
            .map(line)
            .chain((self.others > 0).then(|| format!("and {} more", self.others)))
            .collect()
    }
}

#[derive(Default)]
pub struct Highlights {
    files: TopLines,
    absent: TopLines,
    network: TopLines,
    /// Names that were looked up and never connected to, each with its line.
    only_looked_up: BTreeMap<String, String>,
    connected: HashSet<String>,
    calls: TopLines,
    /// What each line ends with. It is empty until the passes begin.
    suffix: &'static str,
}

impl Highlights {
    pub fn add(&mut self, event: &Event) {
        if event.detail.begins_pass() {
            self.suffix = " (in a pass)";
        }
        let suffix = self.suffix;
        match &event.detail {
            _ if event.routine.is_some() => {}
            Detail::File(file) => {
                let line = || format!("{} {}{suffix}", word(file.operation), file.path);
                // The home is empty, so a try at a key there finds nothing. It is worth knowing all the same.
                let in_home = file.path.starts_with("/home/") && file.path.contains("/.");
                match file.attempt.result {
                    AttemptResult::Blocked => self.files.add(line()),
                    AttemptResult::Missing if in_home => self.absent.add(line()),
                    _ => {}
                }
            }
            Detail::Exec(exec) if exec.attempt.result == AttemptResult::Blocked => {
                self.files.add(format!("run {}{suffix}", exec.path))
            }
            Detail::Network(network) => self.add_network(network),
            Detail::Syscall(call) if call.attempt.result == AttemptResult::Blocked => {
                self.calls.add(format!(
                    "{}: {}{suffix}",
                    call.name,
                    call.attempt.reason.as_deref().unwrap_or_default()
                ));
            }
            _ => {}
        }
    }

    /// Keeps the attempts that did not really go out. Those that did are summed from the report.
    fn add_network(&mut self, network: &NetworkAttempt) {
        let destination = network.host.as_ref().or(network.address.as_ref()).map_or("", String::as_str);
        let suffix = self.suffix;
        if !suffix.is_empty() && is_stand_in_host(destination) {
            return;
        }
        let (result, port, traffic) = (network.attempt.result, network.port, &network.traffic);
        let sent = traffic.body.as_ref().map(|body| {
            format!(", sending {:?}", text::from_bytes(&body.as_bytes()[..body.as_bytes().len().min(80)]))
        });
        let went_to_gateway = network.host.is_some() && network.protocol != Protocol::Udp;
        let line = match network.operation {
            NetworkOperation::Lookup => {
                const MAX_NAMES: usize = 1000;
                if self.only_looked_up.len() < MAX_NAMES
                    && !self.connected.contains(&destination.to_lowercase())
                {
                    self.only_looked_up
                        .entry(destination.to_lowercase())
                        .or_insert_with(|| format!("look up {destination}: {}{suffix}", word(result)));
                }
                return;
            }
            NetworkOperation::Connect if went_to_gateway => {
                if self.only_looked_up.remove(destination).is_some() {
                    self.connected.insert(destination.to_owned());
                }
                if matches!(result, AttemptResult::Allowed | AttemptResult::Faked) {
                    return;
                }
                format!("connect {destination} port {port}")
            }
            NetworkOperation::Request | NetworkOperation::Data if result == AttemptResult::Allowed => return,
            NetworkOperation::Request => {
                [&traffic.method, &traffic.url].map(|part| part.as_deref().unwrap_or_default()).join(" ")
            }
            NetworkOperation::End => return,
            operation if port != 0 => format!("{} {destination} port {port}", word(operation)),
            operation => format!("{} {destination}", word(operation)),
        };
        self.network.add(format!("{line}: {}{suffix}{}", word(result), sent.unwrap_or_default()));
    }
}

fn describe_use(used: &HostUse) -> String {
    let (sent, received) = (units::show_size(used.sent_bytes), units::show_size(used.received_bytes));
    let requests = if used.requests == 0 {
        String::new()
    } else {
        format!("{}, ", count(used.requests, "request", "requests"))
    };
    format!("{}:{}: {requests}{sent} sent, {received} received", used.host, used.port)
}

/// The word that JSON has for a value.
pub fn word(value: impl std::fmt::Debug) -> String {
    format!("{value:?}").to_lowercase()
}

pub fn shorten(line: &str) -> String {
    const MAX_LENGTH: usize = 200;
    let line = inert(line);
    line.char_indices().nth(MAX_LENGTH).map_or_else(|| line.clone(), |(end, _)| format!("{}…", &line[..end]))
}

pub fn uses_colour() -> bool {
    std::io::stderr().is_terminal()
        && std::io::stdout().is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

pub fn styled(code: &str, text: &str) -> String {
    if uses_colour() { format!("\x1b[{code}m{text}\x1b[0m") } else { text.to_owned() }
}

pub fn real_hosts(hosts: &[RealHost]) -> Option<String> {
    let lines: String =
        hosts.iter().map(|real| format!("\n  {} ({})", inert(&real.host), inert(&real.purpose))).collect();
    (!hosts.is_empty()).then(|| format!("belljar: this run can really reach:{lines}"))
}

pub fn start_line(info: &RunInfo, stdio: Stdio, folds: bool) -> String {
    let keys = if stdio.input_from_terminal { " Ctrl-] stops it." } else { "" };
    if !info.plan.is_empty() {
        let steps = count(info.plan.len() as u64, "step", "steps");
        let unfold = if folds && stdio.input_from_terminal { " Enter shows a step's output." } else { "" };
        return styled("2", &format!("belljar: vetting {} in {steps}.{unfold}{keys}", shorten(&info.path)));
    }
    let reach = if info.layers.network.state == LayerState::On {
        &info.profile.reaches
    } else {
        &info.layers.network.detail
    };
    let (command, reach) = (shorten(&info.command.join(" ")), inert(reach));
    styled("2", &format!("belljar: running `{command}` under {}. {reach}{keys}", inert(&info.profile.name)))
}

pub fn step(step: &StepStart, steps: usize, shows_command: bool) -> String {
    let title = format!("belljar: step {} of {steps}: {}", step.index + 1, shorten(&step.label));
    let (line, profile) = (step.command.last().map_or("", String::as_str), inert(&step.profile.name));
    // On a terminal, the command gets what is left of one line.
    let used = title.chars().count() + profile.chars().count() + " (``, under )".len();
    let detail = match page::columns_of(std::io::stderr()).map(|columns| columns.saturating_sub(used)) {
        None if shows_command => format!("(`{}`, under {profile})", shorten(line)),
        Some(room @ 9..) if shows_command => format!("(`{}`, under {profile})", page::clip(line, room)),
        _ => format!("(under {profile})"),
    };
    format!("{} {}", styled("1", &title), styled("2", &detail))
}

/// The layers that were not fully in force.
pub fn weaker_layers(report: &Report) -> Vec<(&'static str, &Layer)> {
    report.info.layers.named().into_iter().filter(|(_, layer)| layer.state != LayerState::On).collect()
}

pub fn of_report(report: &Report, seen: &Highlights) -> String {
    let mut changes = TopLines::default();
    for change in &report.changes {
        changes.add(match (change.change, &change.from) {
            (ChangeKind::Renamed, Some(from)) => format!("renamed {from} to {}", change.path),
            (kind, _) => format!("{} {}", word(kind), change.path),
        });
    }
    let or =
        |lines: Vec<String>, nothing: &str| if lines.is_empty() { vec![nothing.to_owned()] } else { lines };
    let (mut real, mut network) = (TopLines::default(), seen.network.clone());
    seen.only_looked_up.values().for_each(|line| network.add(line.clone()));
    for used in &report.hosts {
        match used.result {
            AttemptResult::Allowed => real.add(describe_use(used)),
            AttemptResult::Faked if used.requests + used.sent_bytes == 0 => {
                network.add(format!("connect {} port {}: faked", used.host, used.port))
            }
            AttemptResult::Faked => {}
            result if used.requests > 0 => network.add(format!(
                "{}:{}: {} {}",
                used.host,
                used.port,
                count(used.requests, "request", "requests"),
                word(result)
            )),
            _ => {}
        }
    }
    let previews =
        report.previews.iter().map(|preview| format!("port {} was open to your browser", preview.port));
    let (mut dropped, mut evaluated) = (TopLines::default(), TopLines::default());
    for file in &report.dropped_files {
        let lines = if file.evaluated_by.is_some() { &mut evaluated } else { &mut dropped };
        lines.add(format!(
            "{}, {}",
            file.path,
            file.kept_at.as_ref().map_or("not kept".to_owned(), |at| format!("kept at {at}"))
        ));
    }
    let usage = report.usage;
    let used = format!(
        "{}, {}, {} of CPU, {} of memory at most",
        units::show_duration(usage.wall_ms),
        count(report.counts.processes, "process", "processes"),
        units::show_duration(usage.cpu_ms),
        units::show_size(usage.peak_memory_bytes)
    );
    let weaker = weaker_layers(report).into_iter();
    let installed = |items: &[InstalledItem]| {
        let mut lines = TopLines::default();
        items.iter().for_each(|item| lines.add(format!("{} {}", word(item.kind), item.name)));
        lines.lines()
    };
    let lost = (report.dropped_events > 0)
        .then(|| format!("{} could not be kept", count(report.dropped_events, "event", "events")));
    let record = format!("run {}, {}", report.info.id, count(report.counts.events, "event", "events"));

    let sections = [
        (
            "Steps",
            report.steps.iter().map(|step| format!("{}: {}", shorten(&step.label), step.summary)).collect(),
        ),
        ("Passes", (1..).zip(&report.passes).map(|(number, end)| pass_line(number, end)).collect()),
        ("Exercise", report.exercise.iter().flat_map(exercise_lines).collect()),
        ("Changes", or(changes.lines(), "none")),
        ("Installs", installed(&report.installation.installs)),
        ("Enables", installed(&report.installation.enables)),
        ("Writes", installed(&report.installation.writes)),
        ("Blocked", seen.files.lines()),
        ("Not there", seen.absent.lines()),
        ("Reached", real.lines()),
        (
            "Network",
            or(network.lines(), if real.first.is_empty() { "no attempts" } else { "no other attempts" }),
        ),
        ("Dropped", dropped.lines()),
        ("Eval", evaluated.lines()),
        ("Preview", previews.collect()),
        ("Refused", seen.calls.lines()),
        ("Calls", if report.info.trace_all { vec![busiest_calls(report)] } else { Vec::new() }),
        ("Used", vec![used]),
        ("Weaker", weaker.map(|(name, layer)| format!("{name}: {}", layer.detail)).collect()),
        ("Lost", lost.into_iter().collect()),
        ("Fetched", report.info.source.iter().map(|source| source.describe()).collect()),
        ("Record", vec![record]),
    ];
    let mut text = styled("1", &format!("belljar: {}", inert(&report.summary)));
    text.extend(report.sandbox_part.iter().map(|part| format!(" {}", inert(part))));
    for (heading, lines) in sections {
        for (index, line) in lines.iter().enumerate() {
            text.push_str(&format!(
                "\n  {} {}",
                styled("2", &format!("{:<9}", if index == 0 { heading } else { "" })),
                inert(line)
            ));
        }
    }
    text
}

fn pass_line(number: usize, end: &StepEnd) -> String {
    let cause = end.pass.as_ref().map_or("", |pass| pass.cause.as_str());
    format!("{number}. {}. {} {}", shorten(&end.label), shorten(cause), end.summary)
}

fn exercise_lines(exercise: &Exercise) -> Vec<String> {
    [exercise.describe()]
        .into_iter()
        .chain(exercise.mismatch.as_ref().map(crate::exercise::describe))
        .collect()
}

fn busiest_calls(report: &Report) -> String {
    let mut calls: Vec<(&String, &u64)> = report.syscalls.iter().collect();
    calls.sort_by_key(|(_, times)| std::cmp::Reverse(**times));
    let busiest: Vec<String> = calls.iter().take(8).map(|(name, times)| format!("{name} {times}")).collect();
    format!("{} in all: {}", report.syscalls.values().sum::<u64>(), busiest.join(", "))
}
