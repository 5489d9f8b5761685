//! Names a process and what started it, for sentences such as "curl, started by install.sh".

use std::collections::HashMap;

use belljar_model::{AttemptResult, Detail, Event, Exec, Question};

/// Programs that are better known by the script that they run.
const INTERPRETERS: [&str; 9] = ["sh", "bash", "dash", "zsh", "python", "node", "perl", "ruby", "php"];
/// A process can be named after its end, since the gateway hears of it a moment late.
const MOST_KEPT: usize = 20_000;

#[derive(Clone, Default)]
struct Process {
    name: String,
    started_by: Option<String>,
    /// It only starts another program, as `sh -c` and `env` do.
    is_go_between: bool,
    ended: bool,
}

#[derive(Default)]
pub struct Lineage(HashMap<u32, Process>);

impl Lineage {
    pub fn add(&mut self, event: &Event) {
        match &event.detail {
            Detail::Fork { parent } => {
                _ = self.0.insert(event.pid, self.0.get(parent).cloned().unwrap_or_default())
            }
            Detail::Exec(exec) if exec.attempt.result == AttemptResult::Allowed => {
                let (name, is_go_between) = name(exec);
                let before = self
                    .0
                    .get(&event.pid)
                    .filter(|own| !own.ended)
                    .or(self.0.get(&exec.parent))
                    .cloned()
                    .unwrap_or_default();
                let passed_over = before.is_go_between || before.name.is_empty() || before.name == name;
                let started_by = if passed_over { before.started_by } else { Some(before.name) };
                let started_by = started_by.filter(|starter| *starter != name);
                self.0.insert(event.pid, Process { name, started_by, is_go_between, ended: false });
            }
            Detail::Exit(_) if self.0.len() > MOST_KEPT => {
                self.0.retain(|pid, process| !process.ended && *pid != event.pid)
            }
            Detail::Exit(_) => {
                self.0.get_mut(&event.pid).into_iter().for_each(|process| process.ended = true)
            }
            _ => {}
        }
    }

    pub fn phrase(&self, pid: u32, question: &Question) -> String {
        let who = match self.0.get(&pid).filter(|process| !process.name.is_empty()) {
            Some(Process { name, started_by: Some(starter), .. }) => format!("{name}, started by {starter},"),
            Some(process) => process.name.clone(),
            None => "The program".to_owned(),
        };
        let what = if question.downloads_only { "wants to download from" } else { "wants" };
        format!("{who} {what} {}:{}", question.host, question.port)
    }
}

/// By the file that was run: `argv[0]` is the program's to choose. A name can't be long enough to pose as a sentence.
fn name(exec: &Exec) -> (String, bool) {
    let last = |path: &str| {
        path.rsplit('/')
            .next()
            .unwrap_or_default()
            .replace(char::is_whitespace, "_")
            .chars()
            .take(40)
            .collect::<String>()
    };
    let program = last(&exec.path);
    let is_interpreter =
        INTERPRETERS.contains(&program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'));
    let mut arguments = exec.argv.iter().skip(1);
    let inline =
        |word: &String| word.starts_with('-') && !word.starts_with("--") && word.ends_with(['c', 'e']);
    match arguments.find(|word| inline(word) || !word.starts_with('-')).filter(|_| is_interpreter) {
        Some(word) if !inline(word) => (last(word), false),
        inline => (program.clone(), program == "env" || (inline.is_some() && program.ends_with("sh"))),
    }
}

#[cfg(test)]
mod tests {
    use belljar_model::Attempt;

    use super::*;

    /// Each command line is started by the one before.
    fn asks(lines: &[&str]) -> String {
        let mut lineage = Lineage::default();
        for (pid, line) in (2..).zip(lines) {
            let mut argv: Vec<String> = line.split(' ').map(Into::into).collect();
            let path = std::mem::replace(&mut argv[0], "forged".into());
            let detail = Detail::Exec(Exec {
                parent: pid - 1,
                path,
                target: None,
                argv,
                cwd: None,
                input: None,
                attempt: Attempt::ALLOWED,
            });
            lineage.add(&Event { seq: 0, time_ms: 0, pid, detail, routine: None });
        }
        let question = Question {
            question: 1,
            host: "a.test".into(),
            port: 443,
            text: String::new(),
            downloads_only: false,
            timeout_ms: 0,
        };
        lineage.phrase(lines.len() as u32 + 1, &question)
    }

    #[test]
    fn a_process_is_named_by_its_file_and_the_script_that_started_it() {
        assert_eq!(
            asks(&["/bin/bash -x ./install.sh", "/bin/sh -c x", "/usr/bin/curl -s"]),
            "curl, started by install.sh, wants a.test:443"
        );
        assert_eq!(asks(&["/usr/bin/python3.11 -u -c x"]), "python3.11 wants a.test:443");
        assert_eq!(asks(&[]), "The program wants a.test:443");
    }
}
