//! Rules for what is sent after a decoy or the whole environment was read, when no marker shows in it.

use std::collections::{HashMap, HashSet};

use belljar_model::{
    AttemptResult, Detail, EnvironmentRead, Event, EvidenceKind, NetworkOperation, Protocol, domain,
};

use super::{
    DecoyRead, DecoyReads, MAX_SUBJECTS, Outgoing, TheftRules,
    credentials::is_made_with,
    phrases::{describe_delivery, describe_reads, lower_first},
    recipient, with_files,
};
use crate::{
    attribution::is_network_library,
    detect::{
        finding_set::{FindingDraft, FindingSet},
        network::host_or_address,
    },
    pattern::hash,
    process_table::TrackedProcess,
    wording::shorten,
};

const CONNECTED: &str = "theft.read-then-connect";
const SENT: &str = "theft.read-then-send";
/// Unreadable pieces could hold a secret once this many messages of one shape have carried this many bytes of them.
const MESSAGES_IN_SERIES: usize = 3;
const BYTES_IN_SERIES: usize = 32;
/// The environment takes at least this much, even compressed.
const ENVIRONMENT_BYTES: usize = 800;

/// What has been sent and reported since a subject last read a decoy.
#[derive(Default)]
pub struct SinceRead {
    has_connected: bool,
    has_sent: bool,
    pieces: HashSet<u64>,
    /// By domain and shape, how many messages had new pieces, and the size of those.
    series: HashMap<u64, (usize, usize)>,
}

impl SinceRead {
    /// Adds a message's pieces. Returns whether its series has become large enough to hold a secret.
    fn add_pieces(&mut self, sent: &Outgoing) -> bool {
        if self.pieces.len() >= MAX_SUBJECTS {
            self.pieces.clear();
            self.series.clear();
        }
        let new = sent.payload.pieces.iter().filter(|(piece, _)| self.pieces.insert(*piece));
        let size: usize = new.map(|(_, size)| size).sum();
        if size == 0 {
            return false;
        }
        let key = hash((domain(host_or_address(sent.network)), sent.payload.shape()));
        let (messages, bytes) = self.series.entry(key).or_default();
        (*messages, *bytes) = (*messages + 1, *bytes + size);
        *messages >= MESSAGES_IN_SERIES && *bytes >= BYTES_IN_SERIES
    }
}

impl TheftRules {
    /// Returns whether a finding has the unreadable data that was sent.
    pub(super) fn after_reads(&mut self, sent: &Outgoing, findings: &mut FindingSet) -> bool {
        let &Outgoing { network, process, .. } = sent;
        if sent.payload.is_opaque
            && network.traffic.body.is_some()
            && let Some(read) = self.routine_reads.remove(&process.serial)
        {
            self.record_read(DecoyRead { is_recent: false, ..read }, process, findings);
        }
        // The scripts of two packages are unrelated. Any other process may have been handed the secret.
        let is_related =
            |reads: &&mut DecoyReads| match (&reads.process.owning_script, &process.owning_script) {
                (Some(reader), Some(sender)) => reader.package == sender.package || sender.package.is_none(),
                (Some(_), None) => !process.is_package_manager(),
                _ => true,
            };
        let mut is_reported = false;
        for reads in self.reads_by_subject.iter_mut().filter(is_related) {
            for read in &mut reads.items {
                read.is_used |= is_made_with(read.kind, network, &sent.payload.plain);
            }
            is_reported |= reads.on_outgoing(sent, findings);
        }
        is_reported
    }

    /// Reports unreadable data that could hold what an earlier call read. Returns whether there was a finding.
    pub(super) fn after_earlier_calls(&self, sent: &Outgoing, findings: &mut FindingSet) -> bool {
        let is_held = |read: &&DecoyRead| !is_made_with(read.kind, sent.network, &sent.payload.plain);
        let held: Vec<&DecoyRead> = self.earlier_reads.iter().filter(is_held).collect();
        if held.is_empty() || !sent.payload.is_opaque {
            return false;
        }
        let host = recipient(sent.network);
        let what = format!(
            "{} in one call, and in a later one sent data that Belljar can't read to {}. {}",
            describe_reads(&held),
            shorten(host),
            describe_delivery(sent.network)
        );
        let draft = FindingDraft::new("theft.later-upload", sent.process, what).about(host);
        findings.add(sent.cited_in(with_files(draft, &held)));
        true
    }

    /// An HTTP client looks through the environment for a proxy, which does not count.
    pub fn on_environment(&mut self, event: &Event, process: &TrackedProcess) {
        if let (Detail::Environment(EnvironmentRead { name: None }), Some(source)) =
            (&event.detail, &event.source)
            && !source.package.as_deref().is_some_and(is_network_library)
        {
            if self.environment_reads.len() >= MAX_SUBJECTS {
                self.environment_reads.clear();
            }
            self.environment_reads.insert(hash((process.serial, &source.package)), event.seq);
        }
    }

    /// Reports unreadable data that could hold the environment. Honest libraries look through that all the time, so
    /// the package that read it must be the one that sends, in the same process.
    pub(super) fn after_environment(&self, sent: &Outgoing, findings: &mut FindingSet) {
        let &Outgoing { network, process, context, source: Some(source), .. } = sent else { return };
        let Some(read) = self.environment_reads.get(&hash((process.serial, &source.package))) else { return };
        let is_registry = context.has_registries && context.is_real(host_or_address(network));
        if sent.payload.opaque_bytes < ENVIRONMENT_BYTES || is_registry {
            return;
        }
        let host = recipient(network);
        let what = format!("{}. {}", shorten(host), describe_delivery(network));
        let draft = FindingDraft::new("theft.environment", process, what).about(host);
        findings.add(sent.cited_in(draft.link(EvidenceKind::File, "the whole environment", *read)));
    }
}

impl DecoyReads {
    /// Returns whether it reported that a secret may have been sent.
    fn on_outgoing(&mut self, sent: &Outgoing, findings: &mut FindingSet) -> bool {
        let &Outgoing { network, process, .. } = sent;
        let mut held: Vec<&DecoyRead> =
            self.items.iter().filter(|read| read.succeeded && !read.is_sent && !read.is_used).collect();
        if held.is_empty() || self.since.has_sent {
            return false;
        }
        let could_hold_secret = held.iter().any(|read| read.is_recent)
            && (sent.payload.is_opaque || (network.traffic.markers.is_none() && self.since.add_pieces(sent)));
        if could_hold_secret {
            held.retain(|read| read.is_recent);
        } else if self.since.has_connected || !is_contact(sent) {
            return false;
        }
        let act = match network.attempt.result {
            _ if could_hold_secret || sent.payload.is_opaque => "sent data that Belljar can't read to",
            AttemptResult::Blocked | AttemptResult::Missing => "tried to reach",
            _ => "contacted",
        };
        let is_reader = self.process.subject() == process.subject();
        let who = if is_reader { String::new() } else { lower_first(&process.subject()) + " " };
        let host = recipient(network);
        let what = format!(
            "{}, and then {who}{act} {}. {}",
            describe_reads(&held),
            shorten(host),
            describe_delivery(network)
        );
        let draft = FindingDraft::new(if could_hold_secret { SENT } else { CONNECTED }, &self.process, what);
        let draft = sent.cited_in(with_files(draft, &held).about(host));
        if let Some(old) =
            self.key.replace(draft.key()).filter(|old| ["theft.read", CONNECTED].contains(&old.0))
        {
            findings.promote(&old, draft.key());
        }
        findings.add(draft);
        (self.since.has_connected, self.since.has_sent) = (true, could_hold_secret);
        could_hold_secret
    }
}

/// A look-up or a connection is followed by what it was for, unless it is blocked.
fn is_contact(sent: &Outgoing) -> bool {
    let network = sent.network;
    match network.operation {
        NetworkOperation::Request
        | NetworkOperation::Data
        | NetworkOperation::Handshake
        | NetworkOperation::Send => true,
        NetworkOperation::Connect if network.protocol == Protocol::Udp => false,
        _ => network.attempt.result == AttemptResult::Blocked,
    }
}
