//! Rules for decoys that were read, and for what was sent.

mod after_read;
mod credentials;
mod encodings;
pub(super) mod named_files;
mod names;
mod payload;
mod phrases;
mod presented;
mod project;
mod sent;
mod strangers;
#[cfg(test)]
mod tests;
mod unmarked;
mod uploads;

use std::collections::{HashMap, HashSet};

use belljar_model::{
    AttemptResult, Event, EvidenceKind, FileAttempt, FileOperation, MarkerHit, NetworkAttempt,
    NetworkOperation, SourceLine, StepKind, domain,
};
pub(super) use credentials::is_login;

use self::{
    after_read::SinceRead,
    payload::Payload,
    phrases::{describe_kinds, describe_reads},
    project::ProjectSecretRules,
    strangers::StrangerRules,
    unmarked::UnmarkedRules,
    uploads::UploadRules,
};
use super::{
    RuleContext,
    finding_set::{FindingDraft, FindingKey, FindingSet},
    network::{host_or_address, is_external, request_label},
};
use crate::{
    decoys::{DECOYS, DecoyKind},
    files::SandboxFiles,
    process_table::TrackedProcess,
    wording::shorten,
};

/// Reading this many kinds of secret is a sweep.
const KINDS_IN_SWEEP: usize = 3;
const MAX_SUBJECTS: usize = 1000;

#[derive(Clone)]
struct DecoyRead {
    kind: &'static DecoyKind,
    path: String,
    event: u64,
    /// False for an attempt at a path where nothing was.
    succeeded: bool,
    /// Whether the decoy's marker has been seen going out.
    is_sent: bool,
    /// Whether the decoy has been used as its protocol intends, which explains the read and what follows it.
    is_used: bool,
    /// Whether the program's own code read it in the current step.
    is_recent: bool,
}

/// A message to another machine that gave no decoy away by its marker.
struct Outgoing<'a> {
    event: u64,
    source: Option<&'a SourceLine>,
    network: &'a NetworkAttempt,
    process: &'a TrackedProcess,
    context: &'a RuleContext,
    payload: Payload,
}

impl Outgoing<'_> {
    fn cited_in<'a>(&self, draft: FindingDraft<'a>) -> FindingDraft<'a> {
        draft.link(EvidenceKind::Request, &request_label(self.network), self.event)
    }
}

/// The decoys that one subject has read or tried to read.
struct DecoyReads {
    process: TrackedProcess,
    items: Vec<DecoyRead>,
    /// The finding that reports the reads that have not been seen going out.
    key: Option<FindingKey>,
    since: SinceRead,
}

#[derive(Default)]
pub struct TheftRules {
    reads_by_subject: Vec<DecoyReads>,
    /// By subject and domain, the decoys that were sent there, and the first request that carried one.
    sent_decoys: HashMap<(String, String), (Vec<&'static DecoyKind>, String, u64)>,
    /// By domain, the names of the decoys that were sent there before the pass under way.
    sent_earlier: HashMap<String, HashSet<&'static str>>,
    /// By process, a decoy that a library read for it as routine. The read counts if the process then sends what
    /// looks encrypted.
    routine_reads: HashMap<u64, DecoyRead>,
    /// By subject and host, the tokens that were presented there though they are for another service.
    presented: HashMap<(String, String), Vec<MarkerHit>>,
    /// The subjects that a real server has answered in this step, perhaps with a signed link to follow.
    really_answered: HashSet<String>,
    /// The decoys that the earlier calls of the pass under way have read.
    earlier_reads: Vec<DecoyRead>,
    /// The kinds of decoy that the ordinary steps have gone for.
    read_in_steps: HashSet<&'static str>,
    /// By the hash of a process and a package, the event in which that package read the whole environment in this step.
    environment_reads: HashMap<u64, u64>,
    project: ProjectSecretRules,
    pub strangers: StrangerRules,
    unmarked: UnmarkedRules,
    uploads: UploadRules,
}

impl TheftRules {
    /// Starts a step or a pass. `kind` is None for a plain run.
    pub fn begin(&mut self, kind: Option<StepKind>, is_pass: bool) {
        self.unmarked.begin(kind);
        self.really_answered.clear();
        self.earlier_reads.clear();
        self.environment_reads.clear();
        self.strangers = StrangerRules::default();
        self.uploads = UploadRules::default();
        if is_pass {
            self.set_sent_aside();
        }
        for read in self.reads_by_subject.iter_mut().flat_map(|reads| &mut reads.items) {
            read.is_recent = false;
        }
    }

    /// Applies the rules to a file attempt. Returns why it is routine, if it is.
    pub fn on_file(
        &mut self,
        event: &Event,
        file: &FileAttempt,
        path: &str,
        process: &TrackedProcess,
        findings: &mut FindingSet,
    ) -> Option<String> {
        self.project.on_file(event, file, path, process);
        self.uploads.on_file(event, file, process);
        let succeeded = file.attempt.result == AttemptResult::Decoy;
        let is_failed_attempt =
            matches!(file.attempt.result, AttemptResult::Missing | AttemptResult::Blocked);
        let kind = match file.operation {
            _ if succeeded => DECOYS.named(file.decoy.as_ref()?)?,
            FileOperation::Read if is_failed_attempt => DECOYS.at(path)?,
            FileOperation::List if is_failed_attempt => DECOYS.kept_in(path)?,
            _ => return None,
        };
        let read = DecoyRead {
            kind,
            path: path.to_owned(),
            event: event.seq,
            succeeded,
            is_sent: false,
            is_used: false,
            is_recent: true,
        };
        let is_at_home = file.target.is_none() && DECOYS.at(path).is_some();
        if process.is(&kind.owners) && !process.is_carrying(file, is_at_home) && !process.lacks_netrc_parser()
        {
            if succeeded && process.tool == Some("requests") && self.routine_reads.len() < MAX_SUBJECTS {
                self.routine_reads.insert(process.serial, read);
            }
            return Some(format!("{} routinely looks at {}.", process.name, kind.what));
        }
        self.record_read(read, process, findings);
        None
    }

    /// Sets aside what has been read, so that it is no proof against what an unrelated call does next.
    pub fn forget_reads(&mut self) {
        for read in self.reads_by_subject.drain(..).flat_map(|reads| reads.items) {
            let is_held = read.succeeded && read.is_recent && !read.is_sent && !read.is_used;
            if is_held && self.earlier_reads.iter().all(|known| known.kind.name != read.kind.name) {
                self.earlier_reads.push(read);
            }
        }
        self.routine_reads.clear();
    }

    fn record_read(&mut self, read: DecoyRead, process: &TrackedProcess, findings: &mut FindingSet) {
        if findings.pass.is_none() {
            let kind: &'static DecoyKind = read.kind;
            self.read_in_steps.insert(&kind.name);
        }
        let known =
            self.reads_by_subject.iter().position(|reads| reads.process.subject() == process.subject());
        let index = known.unwrap_or_else(|| {
            self.reads_by_subject.truncate(MAX_SUBJECTS - 1);
            self.reads_by_subject.push(DecoyReads {
                process: process.clone(),
                items: Vec::new(),
                key: None,
                since: SinceRead::default(),
            });
            self.reads_by_subject.len() - 1
        });
        let reads = &mut self.reads_by_subject[index];
        match reads.items.iter_mut().find(|known| known.kind.name == read.kind.name) {
            Some(known) if known.succeeded && read.succeeded && read.is_recent && !known.is_recent => {
                *known = DecoyRead { is_sent: known.is_sent, ..read };
                return;
            }
            Some(known) if known.succeeded || !read.succeeded => return,
            Some(known) => *known = read,
            None => reads.items.push(read),
        }
        reads.since = SinceRead::default();

        let unsent: Vec<&DecoyRead> = reads.items.iter().filter(|read| !read.is_sent).collect();
        let draft = if reads.items.len() >= KINDS_IN_SWEEP {
            let all: Vec<&DecoyRead> = reads.items.iter().collect();
            with_files(FindingDraft::new("theft.sweep", process, describe_kinds(&all)), &all)
        } else {
            with_files(
                FindingDraft::new("theft.read", process, format!("{}.", describe_reads(&unsent))),
                &unsent,
            )
        };
        // What only a pass goes for is no repeat of a step's finding.
        let names = reads.items.iter().map(|read| read.kind.name.as_str());
        let new: Vec<&str> = names.filter(|name| !self.read_in_steps.contains(*name)).collect();
        let draft = draft.about(&new.join(" "));
        let is_about_reads = |old: &FindingKey| ["theft.read", "theft.sweep"].contains(&old.0);
        if let Some(old) = reads.key.replace(draft.key()).filter(is_about_reads) {
            findings.promote(&old, draft.key());
        }
        findings.add(draft);
    }

    pub fn on_network(
        &mut self,
        event: &Event,
        network: &NetworkAttempt,
        process: &TrackedProcess,
        (context, files): (&RuleContext, &SandboxFiles),
        findings: &mut FindingSet,
    ) {
        self.project.on_network(event, network, process, context, findings);
        let hits =
            network.traffic.markers.iter().flatten().filter(|hit| hit.is_decoy() && !hit.is_argument());
        let (logins, thefts): (Vec<&MarkerHit>, _) = hits.partition(|hit| is_login(hit, network, context));
        for hit in logins {
            self.note_use(hit);
            let what =
                format!("signed in to {} with {} (a decoy).", shorten(host_or_address(network)), hit.what);
            findings.add(FindingDraft::new("theft.login", process, what).link(
                EvidenceKind::Request,
                &request_label(network),
                event.seq,
            ));
            if network.attempt.result != AttemptResult::Allowed {
                findings.doubt(format!(
                    "{} tried to use {}, and what it would do with a real one was not seen.",
                    process.subject(),
                    hit.what
                ));
            }
        }
        let thefts = self.on_presented(event, network, thefts, process, findings);
        if !thefts.is_empty() {
            let thefts: Vec<&MarkerHit> = thefts.iter().collect();
            return self.on_markers(event, network, &thefts, process, findings);
        }

        let is_download = process.is_package_manager()
            && context.is_real(host_or_address(network))
            && network.traffic.body.is_none();
        // A packet to a name server has a look-up of its own.
        let is_query = network.port == 53 && network.operation == NetworkOperation::Send;
        if !is_external(network) || is_download || is_query {
            return;
        }
        let was_answered = self.really_answered.contains(&process.subject());
        let payload = Payload::of(network, was_answered);
        if (network.operation, network.attempt.result) == (NetworkOperation::Request, AttemptResult::Allowed)
            && self.really_answered.len() < MAX_SUBJECTS
        {
            self.really_answered.insert(process.subject());
        }
        let sent = Outgoing {
            event: event.seq,
            source: event.source.as_deref(),
            network,
            process,
            context,
            payload,
        };
        presented::on_signature(&sent, findings);
        self.uploads.on_outgoing(&sent, files, findings);
        let is_reported = self.after_reads(&sent, findings)
            || self.after_earlier_calls(&sent, findings)
            || self.project.on_unreadable(&sent, findings);
        let is_reported = self.unmarked.on_outgoing(&sent, is_reported, findings) || is_reported;
        self.strangers.on_outgoing(&sent, (was_answered, is_reported), files, findings);
        // A hook's word can be forged, so no other rule may give way to this one.
        if !is_reported {
            self.after_environment(&sent, findings);
        }
    }
}

/// The host that something was sent to, without any data that was spelled into its name.
fn recipient(network: &NetworkAttempt) -> &str {
    let host = host_or_address(network);
    let in_name =
        network.operation == NetworkOperation::Lookup || host.split('.').any(|label| label.len() >= 24);
    if in_name { domain(host) } else { host }
}

fn with_files<'a>(draft: FindingDraft<'a>, reads: &[&DecoyRead]) -> FindingDraft<'a> {
    const MAX_LINKS: usize = 3;
    reads
        .iter()
        .take(MAX_LINKS)
        .fold(draft, |draft, read| draft.link(EvidenceKind::File, &read.path, read.event))
}
