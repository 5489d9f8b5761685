//! Says when a failure looks like the sandbox's doing. The signs are in `profiles/hints.toml`.

use belljar_model::{AttemptResult, Detail, Event, NetworkOperation, Problem, ProblemCode};
use belljar_tables::table;
use serde::Deserialize;

/// How much of the end of the output is searched.
const TAIL: usize = 8 * 1024;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    failed_start: Vec<String>,
    hint: Vec<Hint>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Hint {
    code: ProblemCode,
    message: String,
    remedy: String,
    output: Vec<String>,
    #[serde(default)]
    sockets: Vec<String>,
    #[serde(skip)]
    socket_tried: bool,
}

pub struct Hints {
    hints: Vec<Hint>,
    failed_start: Vec<String>,
    tail: Vec<u8>,
    /// The first host that the program did not really reach, and what it got instead.
    first_host: Option<(String, AttemptResult)>,
    foreign_caller: Option<u32>,
}

impl Default for Hints {
    fn default() -> Self {
        let table: Table = table!("hints.toml");
        Self {
            hints: table.hint,
            failed_start: table.failed_start,
            tail: Vec::new(),
            first_host: None,
            foreign_caller: None,
        }
    }
}

impl Hints {
    pub fn add(&mut self, event: &Event) {
        match &event.detail {
            Detail::Output(output) => {
                self.tail.extend(output.chunk.as_bytes());
                self.tail.drain(..self.tail.len().saturating_sub(TAIL));
            }
            Detail::Network(network) if network.attempt.result != AttemptResult::Allowed => {
                let place = network.host.as_ref().or(network.address.as_ref()).map_or("", String::as_str);
                for hint in &mut self.hints {
                    hint.socket_tried |= hint.sockets.iter().any(|prefix| place.starts_with(prefix));
                }
                // A made-up address is no obstacle in itself: a real connection can follow.
                let is_obstacle = match network.attempt.result {
                    AttemptResult::Faked => {
                        network.operation != NetworkOperation::Lookup && network.port != 53
                    }
                    result => result == AttemptResult::Blocked && network.port != 0,
                };
                if is_obstacle {
                    self.first_host.get_or_insert_with(|| (place.to_owned(), network.attempt.result));
                }
            }
            Detail::Syscall(call) if call.name.starts_with("syscall32_") => {
                self.foreign_caller = Some(event.pid)
            }
            _ => {}
        }
    }

    /// Whether the output ends as that of a program which never got going.
    pub fn failed_to_start(&self) -> bool {
        let tail = String::from_utf8_lossy(&self.tail).to_lowercase();
        self.failed_start.iter().any(|sign| tail.contains(sign))
    }

    /// The first program that a shell said it could not find. A script can exit with 0 all the same.
    pub fn missing_program(&self) -> Option<String> {
        let tail = String::from_utf8_lossy(&self.tail);
        tail.lines().find_map(|line| {
            let dash = || {
                line.strip_suffix(": not found")
                    .filter(|start| start.split(": ").any(|part| part.parse::<u32>().is_ok()))
            };
            let start = line.strip_suffix(": command not found").or_else(dash)?;
            Some(crate::judge::brief(start.rsplit(": ").next()?))
        })
    }

    /// Whether the last thing printed is a question, with its line still open.
    pub fn ends_at_prompt(&self) -> bool {
        let tail = String::from_utf8_lossy(&self.tail).to_lowercase();
        let open = tail.rsplit('\n').next().unwrap_or_default();
        open.trim_end().ends_with(['?', ':'])
            || ["y/n", "yes/no", "? "].iter().any(|sign| open.contains(sign))
    }

    /// `names` are those in a lone script's folder.
    pub fn missing_neighbour(&self, names: &[String]) -> Option<Problem> {
        crate::neighbours::notice(&String::from_utf8_lossy(&self.tail), names)
    }

    pub fn notices(&self, failed: bool) -> Vec<Problem> {
        let mut notices: Vec<Problem> = self
            .foreign_caller
            .iter()
            .map(|pid| Problem::thirty_two_bit(&format!("process {pid}")))
            .collect();
        if failed {
            let tail = String::from_utf8_lossy(&self.tail).to_lowercase();
            let seen = self
                .hints
                .iter()
                .filter(|hint| hint.socket_tried || hint.output.iter().any(|sign| tail.contains(sign)));
            notices.extend(seen.map(|hint| Problem::new(hint.code, &hint.message, &hint.remedy)));
            notices.extend(self.first_host.iter().map(|(host, result)| {
                let fate = if *result == AttemptResult::Faked { "got a fake, empty answer" } else { "was blocked" };
                let message = format!("The program tried to reach {host} and {fate}. That may be why it failed.");
                let remedy = "The install profile downloads real packages, and the online profile asks about each host.";
                Problem::new(ProblemCode::WantsNetwork, message, remedy)
            }));
        }
        notices
    }
}

#[cfg(test)]
mod tests {
    use belljar_model::{Output, Stream};

    use super::*;

    #[test]
    fn a_complaint_split_across_writes_is_explained_only_when_the_run_failed() {
        let mut hints = Hints::default();
        for text in ["Error: Can't open ", "display: \n"] {
            let detail =
                Detail::Output(Output { stream: Stream::Stderr, chunk: text.as_bytes().to_vec().into() });
            hints.add(&Event { seq: 1, time_ms: 0, pid: 0, detail, routine: None });
        }
        assert_eq!(hints.notices(true)[0].code, ProblemCode::WantsDisplay);
        assert_eq!(hints.notices(false), []);
    }
}
