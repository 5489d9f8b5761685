//! Says what a flow means.

use std::{collections::BTreeMap, net::IpAddr, sync::LazyLock};

use belljar_model::{Finding, Severity, SourceLine, text::inert};
use belljar_tables::table;
use serde::Deserialize;

use crate::{
    Flow, FlowEnd, Language, Origin, Sink,
    texts::{self, UNKNOWN},
};

/// How many characters of the code's own text a summary shows in one place.
const MAX_SHOWN: usize = 80;

/// A webhook's address has its token in it if this many constant bytes follow its start.
const MIN_TOKEN_BYTES: usize = 24;

/// Whose code a flow is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Own,
    /// Among tests, examples or documentation.
    Aside,
    Dependency,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    bins: Vec<String>,
    rented: Vec<String>,
    webhooks: Vec<String>,
    numbered_services: Vec<String>,
    releases: Vec<String>,
    key_servers: Vec<String>,
    repository_files: Vec<String>,
    recovery_phrases: Vec<String>,
    build_tools: Vec<String>,
    services: BTreeMap<String, Vec<String>>,
    rules: BTreeMap<String, Wording>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wording {
    summary: String,
    why: String,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| table!("syntax/findings.toml"));

/// A flow's finding, with its `source` at the flow's end. None for a flow that is not worth a word.
pub fn finding(flow: &Flow, standing: Standing) -> Option<Finding> {
    let (rule, is_suspicious) = judge(flow, standing != Standing::Dependency)?;
    let severity =
        if is_suspicious && standing != Standing::Aside { Severity::Suspicious } else { Severity::Note };
    let wording = &TABLE.rules[rule];
    let mut finding = Finding::new(rule, severity, summary(&wording.summary, flow), &wording.why);
    finding.source = Some(SourceLine::new(&flow.to.file, flow.to.line));
    Some(finding)
}

/// A flow's rule, and whether honest code rarely has such a flow.
fn judge(flow: &Flow, is_own: bool) -> Option<(&'static str, bool)> {
    let host = host_of(flow);
    let is_fixed = host.is_some();
    let is_odd = host.is_some_and(is_throwaway);
    let is_script =
        matches!(Language::of_name(&flow.to.file), None | Some(Language::Shell)) && is_downloader(&flow.from);
    Some(match (flow.origin, flow.sink) {
        (Origin::Secret, Sink::Request) => {
            let is_theft = match service_domains(&flow.from.what) {
                Some([]) => is_odd || is_own && is_fixed,
                Some(domains) => host.is_some_and(|host| !is_under(host, domains)),
                None => is_own || is_fixed,
            };
            ("flow.sends-secret", is_theft)
        }
        (Origin::Environment, Sink::Request) => ("flow.sends-environment", is_own || is_fixed),
        (Origin::Identity, Sink::Request) if is_fixed => ("flow.sends-identity", true),
        (Origin::Desktop, Sink::Request) => ("flow.sends-desktop", is_own || is_fixed),
        (Origin::Data, Sink::Request) => ("flow.sends-to-drop-site", true),
        (Origin::Desktop, Sink::Clipboard) => ("flow.swaps-clipboard", true),
        // The scan already has a note for a script that pipes a download to a shell.
        (Origin::Download, Sink::Evaluation) if is_script && !is_odd => return None,
        (Origin::Download, Sink::Evaluation) => (
            "flow.runs-download",
            host.is_some_and(|host| is_own || !is_under(host, &TABLE.repository_files)),
        ),
        (Origin::Download, Sink::Unpickling) if is_fixed => ("flow.runs-download", is_own || is_odd),
        (Origin::Download, Sink::Program) => {
            let address = flow.address.as_deref().unwrap_or_default();
            // Install scripts often start what they download, but they don't hide it.
            let is_hidden = flow.to.what.rsplit('/').next().is_some_and(|name| name.starts_with('.'));
            let is_installer = is_release(address) || (is_script || address.contains(UNKNOWN)) && !is_hidden;
            ("flow.starts-download", is_odd || is_own && is_fixed && !is_installer)
        }
        (Origin::Download, Sink::Executable) => ("flow.executable-download", is_odd),
        (Origin::Download, Sink::StartUpCommand) => ("flow.start-up-download", is_own || is_fixed),
        (Origin::Download, Sink::Shell) => ("flow.remote-shell", is_own || is_fixed),
        (Origin::Download, Sink::StartUpFile) => {
            let lets_in = flow.to.what.contains("authorized_keys")
                && host.is_some_and(|host| !is_under(host, &TABLE.key_servers));
            ("flow.start-up-file", is_odd || lets_in || is_fixed && !is_script)
        }
        (Origin::Hidden, Sink::StartUpFile) => ("flow.start-up-file", true),
        (Origin::Hidden, Sink::Evaluation | Sink::Program) => ("flow.runs-hidden", true),
        (Origin::Hidden, Sink::Unpickling) => ("flow.runs-hidden", false),
        (Origin::Decoded, Sink::Evaluation) => ("flow.runs-hidden", is_own),
        (Origin::Hidden, Sink::Name) => ("flow.disguised-name", true),
        (Origin::Disguise, Sink::Name) => ("flow.disguised-name", is_own),
        (Origin::Disguise, Sink::Obfuscation) => ("flow.obfuscated", true),
        (Origin::Loading, Sink::Program) => ("flow.unseen-program", is_own),
        (Origin::Manifest, Sink::Program) => ("flow.publishes", true),
        (Origin::Installer, Sink::Program) => ("flow.installer-runs", is_own),
        (Origin::Installer, Sink::Request) => ("flow.installer-fetches", is_own || is_odd),
        _ => return None,
    })
}

/// Whether an address is like that of a published release, by its words or by a folder such as `v1.2.3`.
fn is_release(address: &str) -> bool {
    let is_version = |folder: &str| {
        let numbers = folder.trim_start_matches('v').split('.');
        numbers.map(|number| number.parse::<u32>().is_ok()).eq([true; 3])
    };
    TABLE.releases.iter().any(|part| address.contains(part)) || address.split('/').any(is_version)
}

fn is_downloader(end: &FlowEnd) -> bool {
    end.what.contains("curl") || end.what.contains("wget")
}

fn host_of(flow: &Flow) -> Option<&str> {
    flow.address.as_deref().map(host)
}

fn host(address: &str) -> &str {
    texts::fixed_host(address).unwrap_or(address)
}

fn is_under(host: &str, domains: &[String]) -> bool {
    let host = host.to_ascii_lowercase();
    domains
        .iter()
        .filter_map(|domain| host.strip_suffix(domain))
        .any(|rest| rest.is_empty() || rest.ends_with('.'))
}

fn is_public_number(host: &str) -> bool {
    match host.trim_matches(['[', ']']).parse() {
        Ok(IpAddr::V4(address)) => {
            // Carriers, clouds and private networks share the first range. The second is of groups and broadcasts.
            let is_reserved = matches!(address.octets(), [100, 64..128, ..] | [224..=255, ..]);
            !address.is_private() && !address.is_link_local() && !is_reserved
        }
        Ok(IpAddr::V6(address)) => !address.is_unique_local() && !address.is_unicast_link_local(),
        Err(_) => false,
    }
}

/// Whether a fixed address is at a request bin, a tunnel or a bare public number.
pub(crate) fn is_throwaway(address: &str) -> bool {
    let host = host(address);
    is_public_number(host) || is_under(host, &TABLE.bins) || is_under(host, &TABLE.rented)
}

/// Whether honest code sends no data at all to a fixed address.
pub(crate) fn is_drop_site(address: &str) -> bool {
    let constant = address.split(UNKNOWN).next().unwrap_or_default();
    let has_token =
        |start: &String| constant.split_once(start).is_some_and(|(_, rest)| rest.len() >= MIN_TOKEN_BYTES);
    let is_service = TABLE.numbered_services.iter().any(|part| address.contains(part));
    is_public_number(host(address)) && !is_service
        || is_under(host(address), &TABLE.bins)
        || TABLE.webhooks.iter().any(has_token)
}

/// Whether a variable of the environment holds the credentials of a known service.
pub(crate) fn is_login_variable(name: &str) -> bool {
    TABLE.services.keys().any(|known| known.strip_prefix('$') == Some(name))
}

/// Whether an address may be that of the service which a file or a variable has the credentials of.
pub(crate) fn may_be_service(source: &str, address: Option<&str>) -> bool {
    service_domains(source)
        .is_some_and(|domains| address.is_none_or(|address| is_under(host(address), domains)))
}

/// The domains of the service whose clients read a file of credentials, if it is such a file.
pub(crate) fn service_domains(path: &str) -> Option<&'static [String]> {
    TABLE.services.iter().find(|(part, _)| path.contains(*part)).map(|(_, domains)| &domains[..])
}

/// Whether a path names a file of credentials that the clients of some service sign in with.
pub fn is_login_file(path: &str) -> bool {
    service_domains(path).is_some()
}

/// Whether a parameter is named for the words that restore a wallet.
pub(crate) fn is_recovery_phrase(name: &str) -> bool {
    TABLE.recovery_phrases.iter().any(|known| known == name)
}

pub(crate) fn is_build_tool(program: &str) -> bool {
    TABLE.build_tools.iter().any(|tool| tool == program)
}

/// Fills in a wording in one pass, so that the code's own text is never taken for a placeholder.
fn summary(wording: &str, flow: &Flow) -> String {
    let end = |end: &FlowEnd| {
        let file = if end.file == flow.to.file { String::new() } else { format!(" of {}", inert(&end.file)) };
        format!("`{}` (line {}{file})", shown(&end.what), end.line)
    };
    let pieces = wording.split(['{', '}']).map(|piece| match piece {
        "file" => inert(&flow.to.file),
        "from" => end(&flow.from),
        "to" => end(&flow.to),
        "address" => host_of(flow).map(|host| format!(" at {}", shown(host))).unwrap_or_default(),
        words => words.to_owned(),
    });
    pieces.collect()
}

fn shown(text: &str) -> String {
    let mut short: String = text.chars().take(MAX_SHOWN).collect();
    if short.len() < text.len() {
        short.push('…');
    }
    inert(&short.replace(UNKNOWN, "…").replace('`', "'"))
}
