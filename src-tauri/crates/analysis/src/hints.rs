//! Explains failures that the sandbox may have caused. The patterns are in `profiles/tables/hints.toml`.

use std::borrow::Cow;

use belljar_model::{AttemptResult, Detail, Event, NetworkOperation, Problem, ProblemCode, file_name};
use belljar_tables::table;
use serde::Deserialize;

use crate::wording::shorten;

/// How much of the end of the output is searched.
const TAIL: usize = 8 * 1024;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HintTable {
    missing_code: Vec<String>,
    missing_input: Vec<String>,
    denials: Vec<String>,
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

pub struct FailureHints {
    hints: Vec<Hint>,
    missing_code: Vec<String>,
    missing_input: Vec<String>,
    denials: Vec<String>,
    tail: Vec<u8>,
    /// The first program that a shell said it could not find, in the output that has left the tail.
    missed_earlier: Option<String>,
    /// Whether a program was built with a sanitizer that looks for leaks.
    has_leak_checker: bool,
    /// The first host that the program did not really reach, and what it got instead.
    first_host: Option<(String, AttemptResult)>,
    thirty_two_bit_pid: Option<u32>,
}

impl Default for FailureHints {
    fn default() -> Self {
        let table: HintTable = table!("hints.toml");
        Self {
            hints: table.hint,
            missing_code: table.missing_code,
            missing_input: table.missing_input,
            denials: table.denials,
            tail: Vec::new(),
            missed_earlier: None,
            has_leak_checker: false,
            first_host: None,
            thirty_two_bit_pid: None,
        }
    }
}

impl FailureHints {
    pub fn add(&mut self, event: &Event) {
        match &event.detail {
            Detail::Output(output) => {
                self.tail.extend(output.chunk.as_bytes());
                if self.tail.len() > 2 * TAIL {
                    self.missed_earlier = self.missed_earlier.take().or_else(|| not_found(&self.tail));
                    self.tail.drain(..self.tail.len() - TAIL);
                }
            }
            Detail::File(file) if file.attempt.result == AttemptResult::Allowed => {
                let name = file_name(&file.path);
                self.has_leak_checker |= name.starts_with("lib")
                    && ["libasan.", "liblsan.", "libclang_rt.asan"]
                        .iter()
                        .any(|library| name.starts_with(library));
            }
            Detail::Network(network) if network.attempt.result != AttemptResult::Allowed => {
                let place = network.host.as_ref().or(network.address.as_ref()).map_or("", String::as_str);
                for hint in &mut self.hints {
                    hint.socket_tried |= hint.sockets.iter().any(|prefix| place.starts_with(prefix));
                }
                // A faked look-up blocks nothing by itself: a real connection can follow.
                let is_blocker = match network.attempt.result {
                    AttemptResult::Faked => {
                        network.operation != NetworkOperation::Lookup && network.port != 53
                    }
                    result => result == AttemptResult::Blocked && network.port != 0,
                };
                if is_blocker {
                    self.first_host.get_or_insert_with(|| (place.to_owned(), network.attempt.result));
                }
            }
            Detail::Syscall(call) if call.name.starts_with("syscall32_") => {
                self.thirty_two_bit_pid = Some(event.pid)
            }
            _ => {}
        }
    }

    /// Takes back the advice to allow a host, if that would not help.
    pub fn forget_host_if(&mut self, is_unreachable: impl Fn(&str) -> bool) {
        self.first_host.take_if(|(host, _)| is_unreachable(host.as_str()));
    }

    /// The end of the program's output.
    pub fn tail(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.tail[self.tail.len().saturating_sub(TAIL)..])
    }

    /// Whether the output ends with words about a program or a module that is missing or does not compile.
    pub fn mentions_missing_code(&self) -> bool {
        let tail = self.tail().to_lowercase();
        self.missing_code.iter().any(|sign| tail.contains(sign))
    }

    /// Whether the last lines printed have one of the errors that the sandbox's refusals give.
    pub fn mentions_denial(&self) -> bool {
        const LAST_LINES: usize = 12;
        let tail = self.tail().to_lowercase();
        tail.lines().rev().take(LAST_LINES).any(|line| self.denials.iter().any(|sign| line.contains(sign)))
    }

    /// The first program that a shell said it could not find. A script can exit with 0 all the same.
    pub fn missing_program(&self) -> Option<String> {
        self.missed_earlier.clone().or_else(|| not_found(&self.tail))
    }

    /// Whether the last thing printed is a question, with its line still open.
    pub fn ends_at_prompt(&self) -> bool {
        let tail = self.tail().to_lowercase();
        let open = tail.rsplit('\n').next().unwrap_or_default();
        open.trim_end().ends_with(['?', ':'])
            || ["y/n", "yes/no", "? "].iter().any(|sign| open.contains(sign))
    }

    /// Whether the output ends with the error of a program that found no input or no terminal.
    pub fn mentions_missing_input(&self) -> bool {
        let tail = self.tail().to_lowercase();
        self.missing_input.iter().any(|sign| tail.contains(sign))
    }

    /// The notice, if any, that a lone script failed without one of `names`, the files beside it.
    pub fn missing_sibling(&self, names: &[String]) -> Option<Problem> {
        crate::sibling_files::notice(&self.tail(), names)
    }

    pub fn notices(&self, failed: bool) -> Vec<Problem> {
        let mut notices: Vec<Problem> = self
            .thirty_two_bit_pid
            .iter()
            .map(|pid| Problem::thirty_two_bit(&format!("process {pid}")))
            .collect();
        if self.has_leak_checker {
            let message = "LeakSanitizer is off in the sandbox, because it works as a debugger does. Leaks were not reported.";
            let remedy = "The sanitizer's other checks work. To look for leaks in code that you trust, run it outside.";
            notices.push(Problem::new(ProblemCode::Unsupported, message, remedy));
        }
        if failed {
            let tail = self.tail().to_lowercase();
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

fn not_found(output: &[u8]) -> Option<String> {
    memchr::memmem::find_iter(output, b" not found").find_map(|at| {
        let start = memchr::memrchr(b'\n', &output[at.saturating_sub(TAIL)..at]).map_or(0, |end| end + 1);
        let line = String::from_utf8_lossy(&output[at.saturating_sub(TAIL) + start..at]);
        let dash = || {
            line.strip_suffix(':').filter(|start| start.split(": ").any(|part| part.parse::<u32>().is_ok()))
        };
        let ends_line = matches!(output.get(at + " not found".len()), None | Some(b'\r' | b'\n'));
        let start = line.strip_suffix(": command").or_else(dash).filter(|_| ends_line)?;
        Some(shorten(start.rsplit(": ").next()?))
    })
}

#[cfg(test)]
mod tests {
    use belljar_model::{Output, OutputChannel};

    use super::*;

    #[test]
    fn a_complaint_split_across_writes_is_explained_only_when_the_run_failed() {
        let mut hints = FailureHints::default();
        for text in ["Error: Can't open ", "display: \n"] {
            let detail = Detail::Output(Output {
                stream: OutputChannel::Stderr,
                chunk: text.as_bytes().to_vec().into(),
            });
            hints.add(&Event { seq: 1, time_ms: 0, pid: 0, detail, routine: None, source: None });
        }
        assert_eq!(hints.notices(true)[0].code, ProblemCode::WantsDisplay);
        assert_eq!(hints.notices(false), []);
    }
}
