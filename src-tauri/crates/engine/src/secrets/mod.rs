//! The secrets that lie in a project: finding them, keeping them from package registries, and keeping them out of
//! reports.
//!
//! A registry is reached without the user's naming it, and a package's name can spell anything. So until the last
//! step that reaches registries has ended, no process of a run sees a real value.

mod copies;
mod notices;
mod redact;
mod search;
mod stand_ins;
mod table;
mod trace;
mod values;

use std::{
    collections::{BTreeSet, HashSet},
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
};

use belljar_model::{EntryPointKind, NetworkPolicy, Problem, ProblemCode, Scan, text};
use belljar_sandbox::{RunFile, Source};
use serde::{Deserialize, Serialize};

pub(crate) use self::{redact::Redactor, trace::Tracer};
use self::{search::Effort, values::Value};

/// In a run's folder.
const FILE: &str = "secrets.json";

#[derive(Clone, Serialize, Deserialize)]
struct Secret {
    /// Relative to the project.
    file: OsString,
    /// Such as "a private key".
    file_kind: String,
    value: Value,
    stand_in: String,
}

/// A project's secrets, and what a run and those that it went on from have done with them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct ProjectSecrets {
    secrets: Vec<Secret>,
    /// The files that get stand-ins: the project's that hold a real value, and those that a step copied one into.
    holders: Vec<RunFile>,
    /// The project's files that git tracks, and that hold a secret.
    tracked: Vec<String>,
    is_partial: bool,
    /// Some step has seen the real values, and could have left them anywhere in any form.
    pub is_exposed: bool,
    /// The project's files from which a step removed a stand-in, so that they lack a real value.
    pub incomplete_files: Vec<OsString>,
}

/// How many of a run's first steps see stand-ins. A step that may send anything to a named host needs none.
pub(crate) fn steps_with_stand_ins(policies: &[&NetworkPolicy]) -> usize {
    policies
        .iter()
        .rposition(|policy| policy.registries && policy.allow.is_empty())
        .map_or(0, |last| last + 1)
}

/// Takes the secrets out of what preflight quotes. A command stays whole, since a plan may be made from it.
pub(crate) fn redact_scan(source: &Source, scan: &mut Scan) -> Result<(), Problem> {
    if let Some(redactor) = Redactor::new(&ProjectSecrets::search(source, &[])?) {
        redactor.all(&mut scan.findings);
        let quoted = scan.entry_points.iter_mut().filter(|entry| entry.kind != EntryPointKind::Command);
        quoted.for_each(|entry| redactor.text(&mut entry.command));
    }
    Ok(())
}

impl ProjectSecrets {
    /// For a run whose steps have these policies. `earlier` is the folder of the run that it goes on from.
    pub fn new(
        source: &Source,
        earlier: Option<&Path>,
        policies: &[&NetworkPolicy],
    ) -> Result<Self, Problem> {
        let mut all = match earlier.map(Self::load).transpose()?.flatten() {
            Some(inherited) => inherited,
            None => Self { is_exposed: earlier.is_some(), ..Self::search(source, policies)? },
        };
        all.is_exposed &= !all.is_empty();
        if all.is_exposed && steps_with_stand_ins(policies) > 0 {
            let message = format!(
                "A step that reaches package registries can't go on from this run. The run saw the real secrets in {}, \
                 and could have left them among its files in a form that Belljar can't replace.",
                all.list_files()
            );
            let remedy = "Install first, from the original, and go on from that run. Or, if you trust the code with \
                          those secrets, allow your registry's host by name, with --allow-host.";
            return Err(Problem::new(ProblemCode::Credentials, message, remedy));
        }
        Ok(all)
    }

    fn search(source: &Source, policies: &[&NetworkPolicy]) -> Result<Self, Problem> {
        let can_leave = policies.iter().any(|policy| policy.has_real_hosts());
        let found = search::search(source, if can_leave { Effort::THOROUGH } else { Effort::QUICK });
        let mut all = Self { is_partial: found.is_partial, ..Self::default() };
        if !found.files.is_empty() && steps_with_stand_ins(policies) > 0 {
            let values = found.files.iter().flat_map(|file| &file.values);
            let copies = copies::holding(&source.folder, found.nearest, values);
            let paths: BTreeSet<PathBuf> =
                found.files.iter().map(|file| file.path.clone()).chain(copies).collect();
            all.tracked = search::tracked(source, paths.iter().map(PathBuf::as_path));
            all.holders = paths.into_iter().map(|path| ("project".to_owned(), path.into())).collect();
        }
        for file in found.files {
            for value in file.values {
                let stand_in = match all.secrets.iter().find(|known| known.value.text == value.text) {
                    Some(known) => known.stand_in.clone(),
                    None => stand_ins::make(&value.text).map_err(|error| {
                        Problem::sandbox("make stand-ins for the project's secrets", error)
                    })?,
                };
                let (file, file_kind) = (file.path.clone().into(), file.what.to_owned());
                all.secrets.push(Secret { file, file_kind, value, stand_in });
            }
        }
        Ok(all)
    }

    /// None for a run that recorded nothing of them.
    pub fn load(run_folder: &Path) -> Result<Option<Self>, Problem> {
        let read = || -> io::Result<_> { Ok(serde_json::from_slice(&fs::read(run_folder.join(FILE))?)?) };
        match read() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => {
                read.map_err(|error| Problem::storage("read which secrets the run's project held", &error))
            }
        }
    }

    /// Assumes the worst, in case the run never gets to say better.
    pub fn save_at_start(&self, run_folder: &Path) -> Result<(), Problem> {
        let incomplete_files = self.secrets.iter().map(|secret| secret.file.clone()).collect();
        Self { is_exposed: true, incomplete_files, ..self.clone() }.save(run_folder)
    }

    /// Replaces the file whole, so that it is never found half written.
    pub fn save(&self, run_folder: &Path) -> Result<(), Problem> {
        let write = || -> io::Result<()> {
            let new = run_folder.join(FILE).with_extension("new");
            fs::write(&new, serde_json::to_vec(self)?)?;
            fs::rename(new, run_folder.join(FILE))
        };
        write().map_err(|error| Problem::storage("record the run", &error))
    }

    pub fn is_empty(&self) -> bool {
        self.secrets.is_empty()
    }

    /// Each secret once, however many files have it.
    fn distinct(&self) -> impl Iterator<Item = &Secret> {
        let mut seen = HashSet::new();
        self.secrets.iter().filter(move |secret| seen.insert(&secret.value.text))
    }

    fn list_files(&self) -> String {
        const SHOWN: usize = 5;
        let describe = |secret: &Secret| format!("{} ({})", text::from_os(&secret.file), secret.file_kind);
        let mut files: Vec<String> = self.secrets.iter().map(describe).collect();
        files.dedup();
        let more = files.len().saturating_sub(SHOWN);
        files.truncate(SHOWN);
        files.extend((more > 0).then(|| format!("and {more} more")));
        files.join(", ")
    }
}
