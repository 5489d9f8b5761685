//! What a report shows of the events, gathered in one pass and in bounded memory.

use std::collections::{BTreeMap, HashMap, HashSet};

use belljar_model::{
    AttemptResult, Detail, Event, Exec, Exit, NetworkAttempt, NetworkOperation, Problem, text, units,
};
use belljar_store::StoredRun;

use super::{
    document::{Block, Colour, Span, clip, command, left_out, result_chip, word},
    output::Transcript,
};

const MAX_PROCESSES: usize = 300;
/// The most downloads, and the most other requests, so that an install's downloads don't crowd out what was sent.
const MAX_REQUESTS: usize = 60;
const MAX_ATTEMPTS: usize = 100;
const BODY_BYTES: usize = 4096;

#[derive(Default)]
pub struct Activity {
    /// How each event that is evidence is shown, by `seq`.
    pub evidence: HashMap<u64, Vec<Block>>,
    pub output: Transcript,
    processes: Vec<ProcessRow>,
    /// Each living process's depth, and its place in `processes`.
    running: HashMap<u32, (usize, Option<usize>)>,
    more_processes: usize,
    requests: Vec<RequestItem>,
    open: HashMap<u64, usize>,
    /// How many plain downloads there were, and how many others.
    request_counts: [usize; 2],
    attempts: BTreeMap<(AttemptResult, String), u64>,
    more_attempts: usize,
    is_in_pass: bool,
}

struct ProcessRow {
    time_ms: u64,
    pid: u32,
    depth: usize,
    line: String,
    end: String,
}

struct RequestItem {
    first: NetworkAttempt,
    body: Vec<u8>,
    sent_bytes: u64,
    status: Option<u16>,
    is_in_pass: bool,
}

impl Activity {
    pub fn of(run: &StoredRun, evidence: &HashSet<u64>) -> Result<Self, Problem> {
        let mut all = Self::default();
        run.events(0, |event| {
            if evidence.contains(&event.seq) {
                all.evidence.insert(event.seq, as_evidence(&event));
            }
            all.add(&event);
            true
        })?;
        Ok(all)
    }

    fn add(&mut self, event: &Event) {
        self.is_in_pass |= event.detail.begins_pass();
        match &event.detail {
            // It would crowd out the end of the last step's output.
            Detail::Output(_) if self.is_in_pass => {}
            Detail::Output(output) => self.output.add(output),
            Detail::Step(_) => {
                self.running.clear();
                self.open.clear();
            }
            Detail::Fork { parent } => _ = self.running.insert(event.pid, (self.depth_under(*parent), None)),
            Detail::Exec(exec) if exec.attempt.result == AttemptResult::Allowed => {
                self.add_process(event, exec)
            }
            Detail::Exit(exit) => {
                if let Some((_, Some(index))) = self.running.remove(&event.pid) {
                    self.processes[index].end = ending(exit);
                }
            }
            Detail::Network(network) if network.traffic.exchange.is_some() => self.add_traffic(network),
            _ if event.routine.is_some() => {}
            detail => match attempt(detail) {
                Some((AttemptResult::Allowed | AttemptResult::Missing, _)) | None => {}
                Some(key) if self.attempts.len() < MAX_ATTEMPTS || self.attempts.contains_key(&key) => {
                    *self.attempts.entry(key).or_default() += 1
                }
                Some(_) => self.more_attempts += 1,
            },
        }
    }

    fn depth_under(&self, parent: u32) -> usize {
        self.running.get(&parent).map_or(0, |(depth, _)| depth + 1)
    }

    fn add_process(&mut self, event: &Event, exec: &Exec) {
        let (depth, before) =
            self.running.get(&event.pid).copied().unwrap_or((self.depth_under(exec.parent), None));
        if let Some(index) = before {
            self.processes[index].end = "became another".to_owned();
        }
        let index = Some(self.processes.len()).filter(|index| *index < MAX_PROCESSES);
        self.running.insert(event.pid, (depth, index));
        if index.is_some() {
            let (time_ms, pid, line) = (event.time_ms, event.pid, clip(&exec_line(exec), 500));
            self.processes.push(ProcessRow { time_ms, pid, depth, line, end: String::new() });
        } else {
            self.more_processes += 1;
        }
    }

    fn add_traffic(&mut self, network: &NetworkAttempt) {
        let (traffic, exchange) = (&network.traffic, network.traffic.exchange.unwrap_or_default());
        let is_end = network.operation == NetworkOperation::End;
        let index = match self.open.get(&exchange) {
            Some(index) => *index,
            None => {
                let is_download = traffic.method.as_deref() == Some("GET")
                    && network.attempt.result == AttemptResult::Allowed;
                let count = &mut self.request_counts[usize::from(!is_download)];
                *count += 1;
                let index = if *count > MAX_REQUESTS { usize::MAX } else { self.requests.len() };
                if index != usize::MAX {
                    let (first, is_in_pass) = (network.clone(), self.is_in_pass);
                    self.requests.push(RequestItem {
                        first,
                        body: Vec::new(),
                        sent_bytes: 0,
                        status: None,
                        is_in_pass,
                    });
                }
                self.open.insert(exchange, index);
                index
            }
        };
        if is_end {
            self.open.remove(&exchange);
        }
        let Some(request) = self.requests.get_mut(index) else { return };
        let bytes = traffic.body.as_ref().map_or(&[][..], |body| body.as_bytes());
        request.body.extend(bytes.iter().take(BODY_BYTES - request.body.len()));
        request.sent_bytes = traffic.sent_bytes.unwrap_or(request.sent_bytes + bytes.len() as u64);
        if is_end {
            (request.status, request.first.attempt) = (traffic.status, network.attempt.clone());
        }
    }

    pub fn processes(&self) -> Vec<Block> {
        let row = |process: &ProcessRow| {
            vec![
                Span::Faint(units::show_duration(process.time_ms)),
                Span::Faint(process.pid.to_string()),
                Span::Code(format!("{}{}", "· ".repeat(process.depth.min(12)), process.line)),
                Span::Faint(process.end.clone()),
            ]
        };
        let table = Block::Table(&["At", "Pid", "Command", "End"], self.processes.iter().map(row).collect());
        [table].into_iter().chain(left_out(self.more_processes, "later program", "later programs")).collect()
    }

    pub fn requests(&self) -> Vec<Block> {
        let item = |request: &RequestItem| {
            let mut title =
                vec![result_chip(request.first.attempt.result), Span::Code(target(&request.first))];
            title.extend(request.status.map(|status| Span::Faint(format!("answered {status}"))));
            title.extend(request.is_in_pass.then(|| Span::Faint("in a pass".to_owned())));
            Block::Item(title, sent(&request.first, &request.body, request.sent_bytes))
        };
        let more = self.request_counts.iter().sum::<usize>() - self.requests.len();
        self.requests.iter().map(item).chain(left_out(more, "later request", "later requests")).collect()
    }

    pub fn attempts(&self) -> Vec<Block> {
        let row = |((result, what), times): (&(AttemptResult, String), &u64)| {
            vec![
                result_chip(*result),
                Span::Code(what.clone()),
                Span::Faint(text::count(*times, "time", "times")),
            ]
        };
        let table =
            Block::Table(&["Result", "Attempt", "How often"], self.attempts.iter().map(row).collect());
        [table].into_iter().chain(left_out(self.more_attempts, "later attempt", "later attempts")).collect()
    }
}

/// The command line, with the file that was run in place of `argv[0]`, which the program can make up.
fn exec_line(exec: &Exec) -> String {
    command(&[&exec.path].into_iter().chain(exec.argv.iter().skip(1)).cloned().collect::<Vec<_>>())
}

fn ending(exit: &Exit) -> String {
    match (exit.outlived, exit.code, exit.signal) {
        (Some(_), ..) => "outlived the command".to_owned(),
        (_, Some(code), _) => format!("exit {code}"),
        (_, _, Some(signal)) => format!("signal {signal}"),
        _ => "ended".to_owned(),
    }
}

fn target(network: &NetworkAttempt) -> String {
    if let (Some(method), Some(url)) = (&network.traffic.method, &network.traffic.url) {
        return format!("{method} {url}");
    }
    let host = network.host.as_ref().or(network.address.as_ref()).map_or("", String::as_str);
    let has_port = network.port > 0 && network.operation != NetworkOperation::Lookup;
    let port = if has_port { format!(":{}", network.port) } else { String::new() };
    format!("{} {host}{port}", word(network.operation))
}

fn attempt(detail: &Detail) -> Option<(AttemptResult, String)> {
    Some(match detail {
        Detail::Exec(exec) => (exec.attempt.result, format!("run {}", clip(&exec_line(exec), 1000))),
        Detail::File(file) => {
            let target = file.target.as_ref().map(|target| format!(" → {target}")).unwrap_or_default();
            (file.attempt.result, format!("{} {}{target}", word(file.operation), file.path))
        }
        Detail::Network(network) => (network.attempt.result, target(network)),
        Detail::Syscall(call) => (call.attempt.result, format!("call {}", call.name)),
        _ => return None,
    })
}

fn sent(network: &NetworkAttempt, body: &[u8], sent_bytes: u64) -> Vec<Block> {
    let headers =
        network.traffic.headers.iter().flatten().filter(|_| network.operation != NetworkOperation::End);
    let headers: Vec<String> = headers.map(|(name, value)| format!("{name}: {value}")).collect();
    let parts = [clip(&headers.join("\n"), 2000), text::from_bytes(body)];
    let parts: Vec<String> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    let cut = sent_bytes.saturating_sub(body.len() as u64);
    let cut = (cut > 0).then(|| Block::Aside(format!("Left out: {} of the body.", units::show_size(cut))));
    (!parts.is_empty()).then(|| Block::Lines(parts.join("\n\n"))).into_iter().chain(cut).collect()
}

fn as_evidence(event: &Event) -> Vec<Block> {
    let plain = |label: &str| Span::Chip(Colour::Plain, label.to_owned());
    let (chip, what) = match (&event.detail, attempt(&event.detail)) {
        (_, Some((result, what))) => (result_chip(result), what),
        (Detail::Exit(exit), _) => (plain("process"), ending(exit)),
        (Detail::Change(change), _) => (plain("changed"), change.path.clone()),
        (Detail::Dropped(text), _) if text.evaluated_by.is_some() => (plain("kept"), text.path.clone()),
        (Detail::Dropped(file), _) => (plain("dropped"), file.path.clone()),
        (Detail::Environment(read), _) => {
            (plain("read"), read.name.clone().unwrap_or_else(|| "the whole environment".to_owned()))
        }
        _ => return Vec::new(),
    };
    let when = format!("event {}, pid {}, at {}", event.seq, event.pid, units::show_duration(event.time_ms));
    let mut details = Vec::new();
    details.extend(
        event.source.as_ref().map(|source| Block::Facts(vec![("From", Span::Code(source.describe()))])),
    );
    if let Detail::Network(network) = &event.detail {
        for hit in network.traffic.markers.iter().flatten().take(5) {
            let how = hit.encodings.iter().map(|encoding| format!(", under {encoding}")).collect::<String>();
            let decoy = if hit.is_decoy() { "the decoy of " } else { "" };
            details.push(Block::Aside(format!("It carried {decoy}{}{how}.", hit.what)));
        }
        let body = network.traffic.body.as_ref().map_or(&[][..], |body| body.as_bytes());
        details.extend(sent(network, &body[..body.len().min(BODY_BYTES / 4)], body.len() as u64));
    }
    vec![Block::Item(vec![chip, Span::Code(what), Span::Faint(when)], details)]
}
