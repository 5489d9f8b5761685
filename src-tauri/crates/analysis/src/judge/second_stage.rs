//! Code that was not in the project: downloaded, dropped, run from memory, or left running.

use std::collections::HashMap;

use belljar_model::{
    AttemptResult, Code, Event, EvidenceKind, Exec, Exit, FileAttempt, FileOperation, Input, NetworkAttempt,
    NetworkOperation, Survivor, file_name,
};

use super::{
    Files, RULES, Setting,
    evaluation::Evaluation,
    is_outward,
    ledger::{Charge, Ledger, brief},
    place,
};
use crate::{
    cast::{Actor, script_path},
    pattern::any_path,
};

/// Each table starts afresh at this size, so that no flood fills memory.
const MOST: usize = 50_000;
/// How long after a download a shell that reads a pipe is taken to be reading that.
const PIPELINE_MS: u64 = 500;

#[derive(Clone)]
struct Download {
    actor: Actor,
    url: String,
    host: String,
    result: AttemptResult,
    event: u64,
    time_ms: u64,
    is_saved: bool,
}

/// Processes are known here by their `life`.
#[derive(Default)]
pub struct SecondStage {
    /// Each process's last.
    downloads: HashMap<u64, Download>,
    /// For a process, its child that downloaded last.
    downloaders: HashMap<u64, u64>,
    /// For a process, its living child that runs what is piped to it, and that one's event.
    readers: HashMap<u64, (u64, String, u64)>,
    /// Who wrote each file, and when. Compilers and package managers are left out.
    written: HashMap<String, (u64, u64)>,
    /// What each process opened for writing last. A shell does that for the child that it is about to start.
    last_written: HashMap<u64, String>,
    /// The project's code that each process has loaded, and what the code that it was given inline does with text.
    loaded: HashMap<u64, (Vec<String>, Evaluation)>,
}

fn bounded<K, V>(table: &mut HashMap<K, V>) -> &mut HashMap<K, V> {
    if table.len() >= MOST {
        table.clear();
    }
    table
}

impl SecondStage {
    pub fn on_file(
        &mut self,
        event: &Event,
        file: &FileAttempt,
        real: &str,
        actor: &Actor,
        setting: &Setting,
        ledger: &mut Ledger,
    ) {
        if file.attempt.result != AttemptResult::Allowed
            || actor.is_package_manager()
            || actor.tool == Some("compiler")
        {
            return;
        }
        // A shell can source a download, or be fed it, with no exec to show for it.
        if file.operation == FileOperation::Read
            && (actor.is_shell || actor.name == "cat")
            && let Some(download) = self.written.get(real).and_then(|(writer, _)| self.downloads.get(writer))
        {
            report(download, None, setting, ledger);
        }
        match file.operation {
            FileOperation::Write | FileOperation::Create => {
                bounded(&mut self.written).insert(real.to_owned(), (actor.life, event.seq));
                self.last_written.insert(actor.life, real.to_owned());
                self.downloads.get_mut(&actor.life).into_iter().for_each(|download| download.is_saved = true);
            }
            FileOperation::Rename => {
                self.written.extend(self.written.get(&file.path).map(|writer| (real.to_owned(), *writer)))
            }
            FileOperation::Delete if actor.scripts.iter().any(|(script, _)| **script == *real) => {
                let shown = brief(real.strip_prefix("/project/").unwrap_or(real));
                ledger.file(Charge::new("second-stage.self-deletion", actor, &shown).link(
                    EvidenceKind::File,
                    &shown,
                    event.seq,
                ));
            }
            FileOperation::Read if real.starts_with("/project/") && !real.contains("/node_modules/") => {
                const MOST_FILES: usize = 100;
                let loaded = &mut self.loaded.entry(actor.life).or_default().0;
                let is_code =
                    [".js", ".cjs", ".mjs", ".ts", ".py"].iter().any(|ending| real.ends_with(ending));
                loaded.extend((is_code && loaded.len() < MOST_FILES).then(|| real.to_owned()));
            }
            _ => {}
        }
    }

    /// `starter` is what the process was until now.
    pub fn on_exec(
        &mut self,
        event: &Event,
        exec: &Exec,
        (starter, actor): (&Actor, &Actor),
        setting: &Setting,
        ledger: &mut Ledger,
    ) {
        let started = |rule: &str, what: &str| {
            Charge::new(rule, starter, brief(what)).link(EvidenceKind::Process, &actor.name, event.seq)
        };
        if let Some(path) =
            self.last_written.remove(&actor.parent_life).filter(|_| actor.tool == Some("downloader"))
        {
            self.written.get_mut(&path).into_iter().for_each(|writer| writer.0 = actor.life);
        }
        let inherited = self.loaded.get(&actor.parent_life).map_or(Evaluation::None, |(_, inline)| *inline);
        let own =
            if let Some(Code::Inline(code)) = exec.code() { Evaluation::of(code) } else { Evaluation::None };
        if inherited.max(own) != Evaluation::None {
            self.loaded.entry(actor.life).or_default().1 = inherited.max(own);
        }
        if exec.input == Some(Input::Network) && exec.code() == Some(Code::Input) {
            ledger.file(started("second-stage.remote-shell", &actor.name));
        }
        if exec.real_path().starts_with("/memfd:") || exec.real_path().ends_with(" (deleted)") {
            ledger.file(started("second-stage.memory", ""));
        }

        if actor.runs_input || exec.code() == Some(Code::Inline("")) {
            self.readers.insert(actor.parent_life, (actor.life, actor.name.clone(), event.seq));
            let lives = [
                self.downloaders.get(&actor.parent_life),
                Some(&actor.parent_life),
                self.downloaders.get(&actor.life),
            ];
            let mut near = lives.into_iter().flatten().filter_map(|life| self.downloads.get(life));
            let is_fed =
                |download: &&Download| !actor.runs_input || event.time_ms <= download.time_ms + PIPELINE_MS;
            if let Some(download) = near.find(|download| !download.is_saved && is_fed(download)) {
                report(download, Some((&actor.name, event.seq)), setting, ledger);
            }
        }

        let script = script_path(exec);
        let path = script.as_deref().unwrap_or(exec.real_path());
        let Some((writer, written_at)) = self.written.get(path) else { return };
        if let Some(download) = self.downloads.get(writer) {
            report(download, Some((file_name(path), event.seq)), setting, ledger);
        } else if ["/tmp/", "/dev/shm/", "/var/tmp/"].iter().any(|folder| path.starts_with(folder))
            && !setting.command.contains(&format!("exec {path}"))
        {
            let charge = Charge::new("second-stage.temporary", starter, brief(path)).link(
                EvidenceKind::File,
                path,
                *written_at,
            );
            let is_mild = any_path(&RULES.lists.build_folders, path);
            ledger.file(Charge { is_mild, ..charge.link(EvidenceKind::Process, &actor.name, event.seq) });
        }
    }

    pub fn on_network(
        &mut self,
        event: &Event,
        network: &NetworkAttempt,
        actor: &Actor,
        (setting, files): (&Setting, &Files),
        ledger: &mut Ledger,
    ) {
        let result = network.attempt.result;
        let is_download = match network.operation {
            NetworkOperation::Request => true,
            NetworkOperation::Lookup | NetworkOperation::Connect | NetworkOperation::Handshake => {
                result == AttemptResult::Blocked
            }
            _ => false,
        };
        if !is_download || !is_outward(network) {
            return;
        }
        let host = place(network).to_owned();
        let url = network.traffic.url.clone().unwrap_or(host.clone());
        let is_get = network.traffic.method.as_ref().is_none_or(|method| method == "GET");
        let path = url
            .split(['?', '#'])
            .next()
            .unwrap_or_default()
            .splitn(4, '/')
            .nth(3)
            .map(|path| format!("/{}", path.to_lowercase()));
        let is_code = is_get
            && path.is_some_and(|path| RULES.lists.code_endings.iter().any(|ending| path.ends_with(ending)));
        let is_stopped = result != AttemptResult::Allowed;
        if actor.is_package_manager() || actor.tool == Some("git") {
            if is_stopped && (is_code || url.ends_with("service=git-upload-pack")) {
                ledger.doubt(format!(
                    "{} could not download {}, so that code was not seen.",
                    actor.name,
                    brief(&url)
                ));
            }
            return;
        }

        let download = Download {
            actor: actor.clone(),
            url,
            host,
            result,
            event: event.seq,
            time_ms: event.time_ms,
            is_saved: self.last_written.contains_key(&actor.life),
        };
        let reader = self
            .readers
            .get(&actor.parent_life)
            .filter(|(life, ..)| *life != actor.life && actor.tool == Some("downloader"));
        let is_first = !self.downloads.contains_key(&actor.life);
        if let Some((_, name, event)) = reader {
            report(&download, Some((name, *event)), setting, ledger);
        } else if is_stopped {
            let is_unasked =
                setting.is_unasked || actor.origin.as_ref().is_some_and(|origin| origin.is_unasked);
            if is_code
                || (is_get && is_unasked)
                || (is_first && self.evaluation(actor, files) != Evaluation::None)
            {
                report(&download, None, setting, ledger);
            }
        } else if is_get && is_first && self.evaluation(actor, files) == Evaluation::OfDownload {
            let what =
                format!("downloaded {}, in code that is written to run the answer.", brief(&download.url));
            let charge = Charge::new("second-stage.download", actor, what).about(&download.host);
            let is_mild = setting.fetch.contains(&download.url);
            ledger.file(Charge { is_mild, ..charge.link(EvidenceKind::Request, &download.url, event.seq) });
        }
        bounded(&mut self.downloaders).insert(actor.parent_life, actor.life);
        bounded(&mut self.downloads).insert(actor.life, download);
    }

    /// An answer that is run inside the process makes no system call, so the code itself has to tell.
    fn evaluation(&self, actor: &Actor, files: &Files) -> Evaluation {
        let (loaded, inline) = self
            .loaded
            .get(&actor.life)
            .map_or((&[][..], Evaluation::None), |(loaded, inline)| (loaded, *inline));
        let paths =
            actor.scripts.iter().take(1).map(|(path, _)| &**path).chain(loaded.iter().map(String::as_str));
        paths
            .filter_map(|path| String::from_utf8(files(path)?).ok())
            .map(|code| Evaluation::of(&code))
            .fold(inline, Ord::max)
    }

    pub fn on_exit(&mut self, event: &Event, exit: &Exit, actor: &Actor, ledger: &mut Ledger) {
        self.last_written.remove(&actor.life);
        self.loaded.remove(&actor.life);
        if self.readers.get(&actor.parent_life).is_some_and(|(life, ..)| *life == actor.life) {
            self.readers.remove(&actor.parent_life);
        }
        let rule = match exit.outlived {
            None => return,
            Some(Survivor::Detached) => "second-stage.detached",
            Some(Survivor::Attached) => {
                ledger.doubt(format!("{} was still running when the command ended, and what it would have done next was not seen.", actor.name));
                "second-stage.survivor"
            }
        };
        let what = if actor.subject() == actor.name { "a copy of itself" } else { &actor.name };
        ledger.file(Charge::new(rule, actor, what).link(EvidenceKind::Process, "still running", event.seq));
    }
}

/// `runner` is the program that it was given to, and its event. None where it only looks meant to be run.
fn report(download: &Download, runner: Option<(&str, u64)>, setting: &Setting, ledger: &mut Ledger) {
    let Download { actor, result, .. } = download;
    let url = brief(&download.url);
    if *result != AttemptResult::Allowed {
        let fate = if *result == AttemptResult::Faked { "got a fake, empty answer" } else { "was blocked" };
        ledger.doubt(format!(
            "{} asked for {url} and {fate}. If that is code to run, it was not seen.",
            actor.subject()
        ));
    }
    let Some((runner, event)) = runner else { return };
    let what = match result {
        AttemptResult::Allowed => format!("downloaded {url} and ran it."),
        _ => format!("tried to download {url} and run it."),
    };
    // Installers that the user runs by name do this honestly. What they fetch is then watched, or is in doubt.
    let is_unasked = setting.is_unasked || actor.origin.is_some();
    let is_mild = setting.fetch.contains(&download.url) || (!is_unasked && *result != AttemptResult::Allowed);
    let charge =
        Charge { is_mild, ..Charge::new("second-stage.download", actor, what) }.about(&download.host);
    ledger.file(charge.link(EvidenceKind::Request, &url, download.event).link(
        EvidenceKind::Process,
        runner,
        event,
    ));
}
