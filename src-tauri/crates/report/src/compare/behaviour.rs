//! What a run did, less whatever would differ if it were run again.

use std::collections::BTreeSet;

use belljar_ecosystems::generated;
use belljar_model::{
    AttemptResult, Change, Code, Detail, Event, Exec, FileAttempt, FileOperation, Finding, MarkerPlace,
    NetworkAttempt, NetworkOperation, Problem, RunInfo, file_name, is_loopback_name, is_stand_in_host,
};
use belljar_store::StoredRun;

use super::{
    findings::FindingKey,
    name_set::{GroupDifference, NameSet},
    names,
    upgrade::ListedPaths,
};

pub const LISTENING: &str = " (listening)";
/// The kernel hands out ports from here up.
const FIRST_RANDOM_PORT: u16 = 32768;
const MAX_HINTS: usize = 10_000;

#[derive(Default)]
pub struct Behaviour {
    pub hosts: NameSet,
    pub programs: NameSet,
    pub files_read: NameSet,
    pub files_changed: NameSet,
    pub refused_calls: NameSet,
    /// The reads and changes that an upgrade accounts for.
    pub listed_read: NameSet,
    pub listed_changed: NameSet,
    pub findings: Vec<(FindingKey, Finding)>,
}

/// What has to be known of the whole run before any one event can be named.
struct RunFacts<'a> {
    info: &'a RunInfo,
    listed: &'a ListedPaths,
    /// Domains whose names carried a decoy.
    data_domains: BTreeSet<String>,
    markers: BTreeSet<String>,
    /// A look-up says nothing more about these hosts, nor a search of PATH about these programs.
    contacted: BTreeSet<String>,
    started: BTreeSet<String>,
}

impl Behaviour {
    pub fn of(run: &StoredRun, listed: &ListedPaths) -> Result<Self, Problem> {
        let facts = RunFacts::of(run, listed)?;
        let mut all = Self::default();
        run.events(0, |event| {
            all.add(&event, &facts);
            true
        })?;
        run.report.changes.iter().for_each(|change| all.add_change(change, &facts));
        all.findings =
            run.report.findings.iter().map(|found| (facts.match_key(found), found.clone())).collect();
        Ok(all)
    }

    pub fn is_whole(&self) -> bool {
        let kinds = [&self.hosts, &self.programs, &self.files_read, &self.files_changed, &self.refused_calls];
        !kinds.into_iter().chain([&self.listed_read, &self.listed_changed]).any(|seen| seen.overflowed)
    }

    fn add(&mut self, event: &Event, facts: &RunFacts) {
        match &event.detail {
            Detail::Exec(exec) => self.add_program(exec, event.routine.is_some(), facts),
            _ if event.routine.is_some() => {}
            Detail::File(file) => self.add_file(file, facts),
            Detail::Network(network) => self.add_host(network, facts),
            Detail::Syscall(call) if call.attempt.result == AttemptResult::Blocked => {
                self.refused_calls.add(&call.name)
            }
            _ => {}
        }
    }

    fn add_program(&mut self, exec: &Exec, is_routine: bool, facts: &RunFacts) {
        let program = facts.path(exec.real_path());
        let name = match (exec.attempt.result, exec.code()) {
            (AttemptResult::Missing, _) if is_routine => match file_name(&exec.path) {
                name if facts.started.contains(name) => return,
                name => format!("{name} (not found)"),
            },
            (AttemptResult::Missing, _) => format!("{program} (not found)"),
            (AttemptResult::Blocked, _) => format!("{program} (blocked)"),
            (_, Some(Code::File(script))) => {
                let folder = exec.cwd.as_ref().filter(|_| !script.starts_with('/'));
                let whole = folder.map(|folder| format!("{folder}/{}", script.trim_start_matches("./")));
                format!("{program} {}", facts.path(whole.as_deref().unwrap_or(script)))
            }
            (_, Some(Code::Module(module))) => format!("{program} -m {module}"),
            (_, Some(Code::Inline(code))) => format!("{program}: {code}"),
            (_, Some(Code::Input)) => format!("{program}, on its input"),
            (_, None) => program,
        };
        self.programs.add_to(&facts.normalize(&name), GroupDifference::ByNumber, &name, &name);
    }

    fn add_file(&mut self, file: &FileAttempt, facts: &RunFacts) {
        let result = file.attempt.result;
        let (path, action) = match file.operation {
            FileOperation::Read | FileOperation::List => {
                (file.target.as_ref().unwrap_or(&file.path), String::new())
            }
            // What was really written is among the changes.
            _ if matches!(result, AttemptResult::Allowed | AttemptResult::Decoy) => return,
            operation => (&file.path, format!(" (tried to {operation:?})").to_lowercase()),
        };
        let path = facts.path(path);
        let normalized = facts.normalize(&path);
        let may_fold = file.decoy.is_none() && result != AttemptResult::Blocked;
        let is_listed = may_fold
            && ((action.is_empty() && facts.listed.has_own(&path)) || facts.listed.has_installed(&path));
        let seen = if is_listed { &mut self.listed_read } else { &mut self.files_read };
        if !(may_fold && fold(seen, "", &normalized)) {
            seen.add_to(&(normalized + &action), GroupDifference::Never, &(path + &action), "");
        }
    }

    fn add_change(&mut self, change: &Change, facts: &RunFacts) {
        let verb = format!("{:?} ", change.change).to_lowercase();
        let is_listed = facts.listed.has_installed(&change.path);
        let seen = if is_listed { &mut self.listed_changed } else { &mut self.files_changed };
        if !fold(seen, &verb, &facts.normalize(&change.path)) {
            let from = change.from.as_ref().map(|from| format!("{from} → ")).unwrap_or_default();
            let name = format!("{verb}{from}{}", change.path);
            seen.add_to(&facts.normalize(&name), GroupDifference::ByNumber, &name, &name);
        }
    }

    fn add_host(&mut self, network: &NetworkAttempt, facts: &RunFacts) {
        let Some(host) = network.host.as_ref().or(network.address.as_ref()) else { return };
        if is_stand_in_host(host) {
            return;
        }
        let is_listening = network.operation == NetworkOperation::Listen;
        let is_inside = is_listening || is_loopback_name(host) || host == "::1";
        let name = names::without_data(host, &facts.data_domains);
        let place = match (network.operation, network.port) {
            (NetworkOperation::Bind, _) => return,
            (NetworkOperation::Lookup, _) if facts.contacted.contains(host) => return,
            (NetworkOperation::Lookup, _) => name,
            (_, 0) if host.starts_with(['/', '@']) => facts.normalize(host),
            (_, 0) => name,
            (_, FIRST_RANDOM_PORT..) if is_inside => format!("{name}:*"),
            (_, port) => format!("{name}:{port}"),
        };
        self.hosts.add(&(place + if is_listening { LISTENING } else { "" }));
    }
}

/// Adds a path in a cache or a package under that folder's name. It returns false for any other path.
fn fold(seen: &mut NameSet, verb: &str, path: &str) -> bool {
    let cache = generated::hashed_cache_of(path).map(|folder| (folder, GroupDifference::Never));
    let Some((folder, differ)) =
        cache.or_else(|| Some((generated::package_folder_of(path)?, GroupDifference::ByMember)))
    else {
        return false;
    };
    let name = format!("{verb}{folder}…");
    seen.add_to(&name, differ, &name, path);
    true
}

impl<'a> RunFacts<'a> {
    fn of(run: &'a StoredRun, listed: &'a ListedPaths) -> Result<Self, Problem> {
        const FILTER: &str = r#"json LIKE '{"kind":"exec"%' OR json LIKE '{"kind":"network"%'"#;
        let (data_domains, markers, contacted, started) = Default::default();
        let mut facts = Self { info: &run.report.info, listed, data_domains, markers, contacted, started };
        // Without a hint, two names are told apart that need not be. None is hidden.
        let note = |hints: &mut BTreeSet<String>, most: usize, hint: &str| {
            if hints.len() < most && !hint.is_empty() {
                hints.insert(hint.to_owned());
            }
        };
        run.reader.events(0, FILTER, |event| {
            match &event.detail {
                Detail::Exec(exec) if exec.attempt.result == AttemptResult::Allowed => {
                    note(&mut facts.started, MAX_HINTS, file_name(&exec.path))
                }
                Detail::Network(network) => {
                    let host = network.host.as_deref().unwrap_or_default();
                    if network.operation != NetworkOperation::Lookup {
                        note(&mut facts.contacted, MAX_HINTS, host);
                    }
                    for hit in network.traffic.markers.iter().flatten() {
                        note(&mut facts.markers, 100, &hit.marker);
                        if matches!(hit.place, MarkerPlace::Name | MarkerPlace::Pieces) {
                            note(&mut facts.data_domains, MAX_HINTS, belljar_model::domain(host));
                        }
                    }
                }
                _ => {}
            }
            true
        })?;
        Ok(facts)
    }

    /// A path as a report's changes write it.
    fn path(&self, path: &str) -> String {
        let under = |folder: &str| path.strip_prefix(folder)?.strip_prefix('/');
        match (under(belljar_model::PROJECT), under(&self.info.home)) {
            (Some(rest), _) if !rest.starts_with('~') => rest.to_owned(),
            (_, Some(rest)) => format!("~/{rest}"),
            _ => path.to_owned(),
        }
    }

    fn normalize(&self, text: &str) -> String {
        let mut text = text.replace(&self.info.id, "*");
        // A hit holds only a part of its marker, so the whole word goes.
        let is_word = |c: char| c.is_ascii_alphanumeric();
        for marker in &self.markers {
            while let Some((before, after)) = text.split_once(marker.as_str()) {
                text = format!("{}*{}", before.trim_end_matches(is_word), after.trim_start_matches(is_word));
            }
        }
        names::normalize(&text)
    }

    fn match_key(&self, finding: &Finding) -> FindingKey {
        let word = |word: &str| {
            let host = word.split(':').next().unwrap_or_default().trim_end_matches(['.', ',']);
            // A name full of data is often so long that its domain was cut off.
            let is_cut = host.ends_with('…') && !host.contains('/') && !self.data_domains.is_empty();
            let normalized =
                if is_cut { "*".to_owned() } else { names::without_data(host, &self.data_domains) };
            normalized + &word[host.len()..]
        };
        let summary: Vec<String> = finding.summary.split(' ').map(word).collect();
        let excerpt = finding.excerpt.as_deref().unwrap_or_default();
        let summary = names::without_line_numbers(&summary.join(" "));
        let steady = |text: &str| self.normalize(&names::without_version(text));
        FindingKey {
            text: steady(&format!("{} {:?} {summary} {excerpt}", finding.rule, finding.severity)),
            file: finding.source.as_ref().map(|source| steady(&source.file)),
        }
    }
}
