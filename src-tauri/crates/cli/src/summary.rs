//! What `run` says before and after the program. Every name in it came from inside, and is made inert.

use std::io::IsTerminal;

use belljar_engine::Stdio;
use belljar_model::{
    AttemptResult, ChangeKind, Detail, Event, LayerState, NetworkOperation, Protocol, Report, RunInfo,
    text::{count, inert},
    units,
};

/// How many lines of each kind are shown.
const SHOWN: usize = 6;

/// The first few different things of one kind, and how often each happened.
#[derive(Default)]
struct Few {
    first: Vec<(String, u64)>,
    others: u64,
}

impl Few {
    fn add(&mut self, line: String) {
        match self.first.iter().position(|(known, _)| *known == line) {
            Some(index) => self.first[index].1 += 1,
            None if self.first.len() < SHOWN => self.first.push((line, 1)),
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
    files: Few,
    absent: Few,
    network: Few,
    calls: Few,
}

impl Highlights {
    pub fn add(&mut self, event: &Event) {
        match &event.detail {
            _ if event.routine.is_some() => {}
            Detail::File(file) => {
                let line = || format!("{} {}", word(file.operation), file.path);
                // The home is empty, so a try at a key there finds nothing. It is worth knowing all the same.
                let in_home = file.path.starts_with("/home/") && file.path.contains("/.");
                match file.attempt.result {
                    AttemptResult::Blocked => self.files.add(line()),
                    AttemptResult::Missing if in_home => self.absent.add(line()),
                    _ => {}
                }
            }
            Detail::Exec(exec) if exec.attempt.result == AttemptResult::Blocked => {
                self.files.add(format!("run {}", exec.path))
            }
            Detail::Network(network) => {
                let place = network.host.as_ref().or(network.address.as_ref()).map_or("", String::as_str);
                let result = word(network.attempt.result);
                self.network.add(match (network.operation, network.protocol) {
                    (NetworkOperation::Lookup, _) => format!("look up {place}: {result}"),
                    (operation, Protocol::Tcp | Protocol::Udp) => {
                        format!("{} {place} port {}: {result}", word(operation), network.port)
                    }
                    (operation, _) => format!("{} {place}: {result}", word(operation)),
                });
            }
            Detail::Syscall(call) if call.attempt.result == AttemptResult::Blocked => {
                self.calls.add(format!(
                    "{}: {}",
                    call.name,
                    call.attempt.reason.as_deref().unwrap_or_default()
                ));
            }
            _ => {}
        }
    }
}

/// The word that JSON has for a value.
fn word(value: impl std::fmt::Debug) -> String {
    format!("{value:?}").to_lowercase()
}

fn shorten(line: &str) -> String {
    const LONGEST: usize = 200;
    let line = inert(line);
    line.char_indices().nth(LONGEST).map_or_else(|| line.clone(), |(end, _)| format!("{}…", &line[..end]))
}

fn styled(code: &str, text: &str) -> String {
    let colour =
        std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    if colour { format!("\x1b[{code}m{text}\x1b[0m") } else { text.to_owned() }
}

pub fn opening(info: &RunInfo, stdio: Stdio) -> String {
    let keys = if stdio.input_from_terminal { " Ctrl-] stops it." } else { "" };
    let command = shorten(&info.command.join(" "));
    styled(
        "2",
        &format!("belljar: running `{command}` under {}, with no network.{keys}", inert(&info.profile.name)),
    )
}

pub fn closing(report: &Report, seen: &Highlights) -> String {
    let mut changes = Few::default();
    for change in &report.changes {
        changes.add(match (change.change, &change.from) {
            (ChangeKind::Renamed, Some(from)) => format!("renamed {from} to {}", change.path),
            (kind, _) => format!("{} {}", word(kind), change.path),
        });
    }
    let or =
        |lines: Vec<String>, nothing: &str| if lines.is_empty() { vec![nothing.to_owned()] } else { lines };
    let usage = report.usage;
    let used = format!(
        "{}, {} of CPU, {} of memory at most",
        count(report.counts.processes, "process", "processes"),
        units::show_duration(usage.cpu_ms),
        units::show_size(usage.peak_memory_bytes)
    );
    let weaker = report.info.layers.named().into_iter().filter(|(_, layer)| layer.state != LayerState::On);
    let lost = (report.dropped_events > 0)
        .then(|| format!("{} could not be kept", count(report.dropped_events, "event", "events")));
    let record = format!(
        "run {}, {}. Recorded, not judged: this shows only what this run did.",
        report.info.id,
        count(report.counts.events, "event", "events")
    );

    let sections = [
        ("Changes", or(changes.lines(), "none")),
        ("Blocked", seen.files.lines()),
        ("Not there", seen.absent.lines()),
        ("Network", or(seen.network.lines(), "no attempts")),
        ("Refused", seen.calls.lines()),
        ("Calls", if report.info.trace_all { vec![busiest_calls(report)] } else { Vec::new() }),
        ("Used", vec![used]),
        ("Weaker", weaker.map(|(name, layer)| format!("{name}: {}", layer.detail)).collect()),
        ("Lost", lost.into_iter().collect()),
        ("Record", vec![record]),
    ];
    let mut text = styled("1", &format!("belljar: {}", report.summary));
    for (heading, lines) in sections {
        for (index, line) in lines.iter().enumerate() {
            text.push_str(&format!(
                "\n  {} {line}",
                styled("2", &format!("{:<9}", if index == 0 { heading } else { "" }))
            ));
        }
    }
    text
}

fn busiest_calls(report: &Report) -> String {
    let mut calls: Vec<(&String, &u64)> = report.syscalls.iter().collect();
    calls.sort_by_key(|(_, times)| std::cmp::Reverse(**times));
    let busiest: Vec<String> = calls.iter().take(8).map(|(name, times)| format!("{name} {times}")).collect();
    format!("{} in all: {}", report.syscalls.values().sum::<u64>(), busiest.join(", "))
}
