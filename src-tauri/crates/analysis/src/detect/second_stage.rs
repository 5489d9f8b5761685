//! Rules for code that was not in the project: downloaded, dropped, run from memory, or left running.

mod download;
mod origins;
mod replies;
mod unanswered;

use std::collections::{HashMap, HashSet};

use belljar_model::{
    AttemptResult, Code, Event, EvidenceKind, Exec, Exit, FileAttempt, FileOperation, NetworkAttempt, Pass,
    PassMethod, StdinKind, StepEnd, Survivor, file_name, is_stand_in_host,
};

use self::{
    download::{Download, is_fake_answer, may_hold_answer, place_of, report_download},
    replies::ReplyRules,
    unanswered::UnansweredRequests,
};
pub use self::{
    replies::{REPLY_MARK, ScriptPlace},
    unanswered::FakedRequest,
};
use super::{
    RULES, RuleContext,
    evaluation::DynamicEval,
    finding_set::{FindingDraft, FindingSet},
    loaded_code::{LoadedCode, is_named_as_code},
    network::{host_or_address, is_request, looks_like_code_url, url_of},
};
use crate::{
    files::SandboxFiles,
    installers::INSTALLERS,
    pattern::{any_path, hash},
    process_table::{TrackedProcess, script_path},
    step_record::StepRecord,
    wording::shorten,
};

/// The tables are emptied at these sizes, so that no flood fills memory. That raises a doubt.
const MAX_WRITTEN: usize = 1_000_000;
const MAX_DOWNLOADERS: usize = 50_000;
/// How long after a download a shell that reads a pipe is taken to be reading that.
const PIPELINE_MS: u64 = 500;

/// Follows downloads into files, pipes and interpreters. The maps name a process by its `serial`.
#[derive(Default)]
pub struct SecondStageRules {
    /// Each process's last download.
    downloads: HashMap<u64, Download>,
    /// The last download by any process that was faked or blocked.
    last_undelivered: Option<Download>,
    /// By process, its child that downloaded last.
    downloaders: HashMap<u64, u64>,
    /// By process, its living child that runs what is piped to it, with that child's name and exec event.
    readers: HashMap<u64, (u64, String, u64)>,
    /// By the hash of its path, who wrote each file, and when. Compilers and package managers are left out.
    pub(super) written: HashMap<u64, (u64, u64)>,
    /// What each process opened for writing last. A shell does that for the child that it is about to start.
    last_written: HashMap<u64, u64>,
    /// The events in which a project's own copy of a package manager wrote a wrapper.
    wrapper_writes: HashSet<u64>,
    loaded: LoadedCode,
    /// By the hash of its place, whether each request of the ordinary steps got its real answer.
    asked_in_steps: HashMap<u64, bool>,
    unanswered: UnansweredRequests,
    pub replies: ReplyRules,
    /// Whether the run began on files that another run left, whose downloads are not known here.
    pub continues_earlier_run: bool,
}

impl SecondStageRules {
    pub fn begin(&mut self, pass: Option<&Pass>) {
        // What one pass was refused says nothing of the files that another runs.
        self.last_undelivered.take_if(|_| pass.is_some());
        self.replies.begin(pass);
    }

    /// Adds to the record of a step or pass that has ended.
    pub fn end_step(
        &mut self,
        end: &StepEnd,
        has_failed: bool,
        record: &mut StepRecord,
        files: &SandboxFiles,
        findings: &FindingSet,
    ) {
        let unanswered = std::mem::take(&mut self.unanswered);
        let written_at = |path: &str| self.written.get(&hash(path)).map(|(_, event)| *event);
        let (requests, clearable) =
            unanswered.finish(findings, |interpreters| self.loaded.sources(interpreters, files, written_at));
        record.requests = requests;
        if let Some(pass) = end.pass.as_ref().filter(|pass| pass.method == PassMethod::Reply) {
            record.ran_reply = self.replies.end_pass(pass.repeats, has_failed);
        } else if !has_failed {
            self.replies.add_trials(end.index, clearable);
        }
        self.loaded.end_step();
    }

    pub fn on_file(
        &mut self,
        event: &Event,
        file: &FileAttempt,
        real: &str,
        process: &TrackedProcess,
        (context, files): (&RuleContext, &SandboxFiles),
        findings: &mut FindingSet,
    ) {
        if file.attempt.result != AttemptResult::Allowed
            || process.is_package_manager()
            || process.tool == Some("compiler")
        {
            return;
        }
        match file.operation {
            FileOperation::Read => self.on_read(event, real, process, (context, files), findings),
            FileOperation::Write | FileOperation::Create => {
                if self.written.len() >= MAX_WRITTEN {
                    self.written.clear();
                    findings.doubt(
                        "Too many files were written to follow which of them were then run.".to_owned(),
                    );
                }
                self.written.insert(hash(real), (process.serial, event.seq));
                if self.wrapper_writes.len() < MAX_WRITTEN
                    && RULES.lists.wrapper_writers.iter().any(|name| process.name.starts_with(name.as_str()))
                    && any_path(&RULES.lists.wrapper_folders, real)
                {
                    self.wrapper_writes.insert(event.seq);
                }
                self.last_written.insert(process.serial, hash(real));
                self.downloads
                    .get_mut(&process.serial)
                    .into_iter()
                    .for_each(|download| download.is_saved = true);
            }
            FileOperation::Rename => {
                let writer = self.written.get(&hash(file.path.as_str())).copied();
                self.written.extend(writer.map(|writer| (hash(real), writer)))
            }
            FileOperation::Delete if process.scripts.iter().any(|(script, _)| **script == *real) => {
                let shown = shorten(real.strip_prefix("/project/").unwrap_or(real));
                findings.add(FindingDraft::new("second-stage.self-deletion", process, &shown).link(
                    EvidenceKind::File,
                    &shown,
                    event.seq,
                ));
            }
            _ => {}
        }
    }

    /// A download can be sourced, imported or fed to a shell, with no exec to show for it.
    fn on_read(
        &mut self,
        event: &Event,
        path: &str,
        process: &TrackedProcess,
        (context, files): (&RuleContext, &SandboxFiles),
        findings: &mut FindingSet,
    ) {
        self.loaded.on_read(path, process, event.seq);
        if let Some((writer, _)) = self.written.get(&hash(path)) {
            self.replies.on_read(*writer);
            let saved = self.downloads.get(writer);
            let name = file_name(path);
            let is_module =
                (is_named_as_code(path) && name != "__init__.py") || (saved.is_some() && !name.contains('.'));
            let mut source = saved.filter(|_| process.is_shell || process.name == "cat");
            if source.is_none() && (process.is_shell || (process.is_interpreter && is_module)) {
                let undelivered = self.undelivered_source(path, files).filter(|(_, is_certain)| *is_certain);
                source = undelivered.map(|(download, _)| download);
            }
            if let Some(download) = source.cloned() {
                report_download(&download, None, context, findings);
                self.unanswered.note_code(&download);
            }
        } else if self.continues_earlier_run
            && (process.is_shell || process.scripts.first().is_some_and(|(script, _)| **script == *path))
            && is_fake_answer(path, files) == Ok(true)
        {
            findings.doubt(format!(
                "{} is empty, and may be an earlier run's faked download, which was not seen.",
                shorten(path)
            ));
        }
        // The code that runs an answer can be loaded after the answer has come.
        if let Some(download) = self.downloads.get(&process.serial).cloned() {
            self.check_loaded_code(&download, process, (context, files), findings);
        }
    }

    /// The faked or blocked download that a file may have come from, through any copies and pipes. The flag is false
    /// if the file is gone, so that this is only a guess.
    fn undelivered_source(&self, path: &str, files: &SandboxFiles) -> Option<(&Download, bool)> {
        let download = self.last_undelivered.as_ref()?;
        match is_fake_answer(path, files) {
            Ok(is_fake) => is_fake.then_some((download, true)),
            Err(_) => Some((download, false)),
        }
    }

    /// Reports the start of a file, if its writer had made a request. Returns whether it had.
    fn report_saved(
        &self,
        (path, event): (&str, u64),
        (context, files): (&RuleContext, &SandboxFiles),
        findings: &mut FindingSet,
    ) -> bool {
        let writer = self.written.get(&hash(path));
        let Some(download) = writer.and_then(|(writer, _)| self.downloads.get(writer)) else { return false };
        let runner = Some((file_name(path), event));
        // Tests write programs of their own, run them and delete them, so a file that is gone shows little there.
        let is_guess = context.is_test && is_fake_answer(path, files).is_err();
        if download.result == AttemptResult::Allowed
            || (may_hold_answer(path, files) && (!is_guess || download.is_by_downloader()))
        {
            report_download(download, runner, context, findings);
        } else if findings.pass.is_none() {
            // The file holds something else, so the request may have nothing to do with it.
            let is_named = context.is_asked_for(&download.process);
            report_download(&Download { is_named, ..download.clone() }, runner, context, findings);
        } else {
            return false;
        }
        true
    }

    /// Handles an exec that may have failed. `starter` is what the process was before it.
    pub fn on_exec_attempt(
        &mut self,
        event: &Event,
        exec: &Exec,
        starter: &TrackedProcess,
        (context, files): (&RuleContext, &SandboxFiles),
        findings: &mut FindingSet,
    ) {
        self.unanswered.started_ms.get_or_insert(event.time_ms);
        self.replies.on_exec(event, exec, starter, context, findings);
        // A download that is meant for Windows is not made executable.
        if exec.attempt.result == AttemptResult::Blocked {
            self.report_saved((exec.real_path(), event.seq), (context, files), findings);
        }
    }

    /// Handles an exec. `starter` is what the process was before it.
    pub fn on_exec(
        &mut self,
        event: &Event,
        exec: &Exec,
        (starter, process): (&TrackedProcess, &TrackedProcess),
        (context, files): (&RuleContext, &SandboxFiles),
        findings: &mut FindingSet,
    ) {
        let started = |rule: &str, what: &str| {
            FindingDraft::new(rule, starter, shorten(what)).link(
                EvidenceKind::Process,
                &process.name,
                event.seq,
            )
        };
        if let Some(path) =
            self.last_written.remove(&process.parent_serial).filter(|_| process.tool == Some("downloader"))
        {
            self.written.get_mut(&path).into_iter().for_each(|writer| writer.0 = process.serial);
        }
        self.loaded.on_exec(exec, starter, process);
        if exec.input == Some(StdinKind::Network) && exec.code() == Some(Code::Input) {
            findings.add(started("second-stage.remote-shell", &process.name));
        }
        if exec.real_path().starts_with("/memfd:") || exec.real_path().ends_with(" (deleted)") {
            findings.add(started("second-stage.memory", ""));
        }

        if process.runs_input || exec.code() == Some(Code::Inline("")) {
            self.readers.insert(process.parent_serial, (process.serial, process.name.clone(), event.seq));
            let lives = [
                self.downloaders.get(&process.parent_serial),
                Some(&process.parent_serial),
                self.downloaders.get(&process.serial),
            ];
            let mut near = lives.into_iter().flatten().filter_map(|serial| self.downloads.get(serial));
            let is_fed =
                |download: &&Download| !process.runs_input || event.time_ms <= download.time_ms + PIPELINE_MS;
            if let Some(download) = near.find(|download| !download.is_saved && is_fed(download)) {
                report_download(download, Some((&process.name, event.seq)), context, findings);
            }
        }

        let script = script_path(exec);
        let path = script.as_deref().unwrap_or(exec.real_path());
        let Some((_, written_at)) = self.written.get(&hash(path)) else { return };
        if self.report_saved((path, event.seq), (context, files), findings) {
            return;
        }
        if let Some((download, _)) = self.undelivered_source(path, files) {
            report_download(download, None, context, findings);
        }
        if ["/tmp/", "/dev/shm/", "/var/tmp/"].iter().any(|folder| path.starts_with(folder))
            && !context.command.contains(&format!("exec {path}"))
        {
            let draft = FindingDraft::new("second-stage.temporary", starter, shorten(path)).link(
                EvidenceKind::File,
                path,
                *written_at,
            );
            let is_launcher =
                |word: &str| RULES.lists.test_launchers.iter().any(|name| name == file_name(word));
            let is_launched = context.command.split_whitespace().any(is_launcher);
            let is_runner = |path: &str| {
                is_launched && RULES.lists.test_runners.iter().any(|name| name == file_name(path))
            };
            let is_test = context.is_test
                || is_runner(&starter.name)
                || starter.started_by.as_deref().is_some_and(is_runner)
                || starter.scripts.iter().any(|(own, _)| is_runner(own));
            // A script that begins with `#!` is started by its own name.
            let is_script = script.is_some() || (is_named_as_code(path) && !files.is_compiled(path));
            let is_note = any_path(&RULES.lists.build_folders, path)
                || self.wrapper_writes.contains(written_at)
                || (is_test && is_script && !context.runs_unasked(starter))
                || context.is_installers(starter)
                || context.follows_for(starter);
            findings
                .add(FindingDraft { is_note, ..draft.link(EvidenceKind::Process, &process.name, event.seq) });
        }
    }

    pub fn on_network(
        &mut self,
        event: &Event,
        network: &NetworkAttempt,
        process: &TrackedProcess,
        (context, files): (&RuleContext, &SandboxFiles),
        findings: &mut FindingSet,
    ) {
        self.replies.on_network(network);
        if !is_request(network) {
            return;
        }
        let (place, is_pass) = (hash(place_of(url_of(network))), findings.pass.is_some());
        let arrived_in_step = self.asked_in_steps.get(&place).copied();
        if !is_pass && self.asked_in_steps.len() < MAX_DOWNLOADERS {
            *self.asked_in_steps.entry(place).or_default() |=
                network.attempt.result == AttemptResult::Allowed;
        }
        // A pass is not held against the code for the hosts that it named, nor for what it alone keeps from arriving.
        let is_stand_in = is_stand_in_host(host_or_address(network));
        if is_pass && (is_stand_in || arrived_in_step == Some(true)) {
            return;
        }
        let is_upgrade = network.traffic.headers.iter().flatten().any(|(name, _)| name == "upgrade");
        let is_answerable =
            network.attempt.result == AttemptResult::Faked && network.traffic.method.is_some() && !is_upgrade;
        let download = Download {
            process: process.clone(),
            url: url_of(network).to_owned(),
            host: host_or_address(network).to_owned(),
            result: network.attempt.result,
            is_get: network.port == 53
                || network.traffic.method.as_ref().is_none_or(|method| method == "GET"),
            event: event.seq,
            time_ms: event.time_ms,
            is_saved: self.last_written.contains_key(&process.serial),
            exchange: network.traffic.exchange.filter(|_| is_answerable),
            is_named: is_named(process, (context, files), findings),
            is_new: is_pass && arrived_in_step.is_none() && !process.is_build_tool(),
        };
        if self.replies.is_answering() {
            self.replies.on_request(&download);
        } else if findings.step.is_some() && is_answerable {
            self.unanswered.add(&download, context, is_pass);
            // This lists the code that is loaded. What it finds is kept, and weighed below.
            let written_at = |path: &str| self.written.get(&hash(path)).map(|(_, event)| *event);
            let _ = self.loaded.evaluation(process, &download.host, files, written_at);
        }
        let reader = self
            .readers
            .get(&process.parent_serial)
            .filter(|(serial, ..)| *serial != process.serial && process.tool == Some("downloader"));
        let is_undelivered = download.result != AttemptResult::Allowed;
        let is_key = context.is_installer
            && INSTALLERS.key_endings.iter().any(|ending| download.url.ends_with(ending));
        let is_needed = context.runs_unasked(process) || (context.is_installer && !is_key);
        if let Some((_, name, event)) = reader {
            report_download(&download, Some((name, *event)), context, findings);
        } else if is_undelivered && download.is_get && (is_needed || looks_like_code_url(&download.url)) {
            report_download(&download, None, context, findings);
            if !download.is_named {
                self.unanswered.note_code(&download);
            }
        } else if !is_key {
            self.check_loaded_code(&download, process, (context, files), findings);
        }
        if self.downloads.len() >= MAX_DOWNLOADERS {
            (self.downloads, self.downloaders) = Default::default();
            findings
                .doubt("Too many programs made requests to follow which answers were then run.".to_owned());
        }
        if is_undelivered {
            self.last_undelivered = Some(download.clone());
        }
        self.downloaders.insert(process.parent_serial, process.serial);
        self.downloads.insert(process.serial, download);
    }

    fn check_loaded_code(
        &mut self,
        download: &Download,
        process: &TrackedProcess,
        (context, files): (&RuleContext, &SandboxFiles),
        findings: &mut FindingSet,
    ) {
        let written_at = |path: &str| self.written.get(&hash(path)).map(|(_, event)| *event);
        let is_undelivered = download.result != AttemptResult::Allowed;
        match self.loaded.evaluation(process, &download.host, files, written_at) {
            Ok(DynamicEval::None) => {}
            Ok(found) if is_undelivered => {
                let is_open = found == DynamicEval::OfDownload && download.is_open_script();
                let is_taken = !is_open
                    && download.casts_doubt(findings)
                    && self.unanswered.take_doubt(download, &mut findings.doubts);
                if !is_taken {
                    report_download(download, None, context, findings);
                }
            }
            Ok(DynamicEval::OfDownload) if download.is_get => {
                let what = format!(
                    "downloaded {}, in code that is written to run the answer.",
                    shorten(&download.url)
                );
                let draft = FindingDraft::new("second-stage.download", process, what).about(&download.host);
                let is_note = context.fetch.contains(&download.url) || context.follows_for(process);
                findings.add(FindingDraft {
                    is_note,
                    ..draft.link(EvidenceKind::Request, &download.url, download.event)
                });
            }
            Ok(_) => {}
            // The answer is real, so whatever is done with it is seen.
            Err(_) if !is_undelivered && context.follows_for(process) => {}
            Err(cause) => {
                self.unanswered.note_code(download);
                findings.doubt(format!(
                    "Whether the answer from {} would be run is not known, because {cause}.",
                    shorten(&download.host)
                ))
            }
        }
    }

    pub fn on_exit(
        &mut self,
        event: &Event,
        exit: &Exit,
        process: &TrackedProcess,
        findings: &mut FindingSet,
    ) {
        self.last_written.remove(&process.serial);
        self.replies.on_exit(exit, process);
        if !self.unanswered.needs(process.serial) {
            self.loaded.on_exit(process);
        }
        if self.readers.get(&process.parent_serial).is_some_and(|(serial, ..)| *serial == process.serial) {
            self.readers.remove(&process.parent_serial);
        }
        let rule = match exit.outlived {
            None => return,
            Some(Survivor::Detached) => "second-stage.detached",
            Some(Survivor::Attached) => "second-stage.survivor",
        };
        let doubt = format!(
            "{} was still running when the command ended, and what it would have done next was not seen.",
            process.name
        );
        if matches!(exit.outlived, Some(Survivor::Attached)) {
            findings.doubt(doubt);
        } else if !process.is(&RULES.named(rule).unless) && !findings.is_calling() {
            // The finding can be accepted, and that shows no more of the process.
            findings.doubt_in_any_step(doubt);
        }
        let what = if process.subject() == process.name { "a copy of itself" } else { &process.name };
        findings.add(FindingDraft::new(rule, process, what).link(
            EvidenceKind::Process,
            "still running",
            event.seq,
        ));
    }
}

/// Whether a process does the open work of what the user named. In a vetting, a program that is loaded, called or started
/// is no such thing unless it is an installer, and nor is one that is tested.
fn is_named(
    process: &TrackedProcess,
    (context, files): (&RuleContext, &SandboxFiles),
    findings: &FindingSet,
) -> bool {
    let is_called = findings.pass.as_ref().is_some_and(|scope| scope.calls_exports());
    // Go deletes what it has built as soon as that exits, which can be before a child's request is seen.
    let is_compiled =
        |path: &str| files.is_compiled(path) || (path.starts_with("/tmp/") && !files.exists(path));
    let is_program =
        || process.is_under_interpreter || process.scripts.iter().any(|(path, _)| is_compiled(path));
    context.is_asked_for(process)
        && !is_called
        && !context.is_import
        && (findings.step.is_none() || context.is_installer || !is_program())
}
