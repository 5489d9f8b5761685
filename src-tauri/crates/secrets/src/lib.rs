//! The secrets that lie in a project: finding them, keeping them from package registries, and keeping them out of
//! reports.
//!
//! A registry is reached without the user's naming it, and a package's name can spell anything. So until the last
//! step that reaches registries has ended, no process of a run sees a real value.

mod copies;
mod exposure;
mod markers;
mod notices;
mod own_variables;
mod redact;
mod search;
mod stand_ins;
mod table;
mod templates;
mod values;

use std::{
    collections::{BTreeSet, HashSet},
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
};

use belljar_model::{EntryPointKind, NetworkPolicy, Problem, ProblemCode, Scan, text};
use belljar_safe_fs::ProjectSource;
use belljar_store::StoredRun;
use belljar_workspace::RunFile;
use serde::{Deserialize, Serialize};

pub use self::{markers::SecretMarkers, redact::Redactor, values::is_secret_argument};
use self::{
    search::{SearchLimits, SearchResult, SecretFile},
    templates::TemplateCopy,
    values::SecretValue,
};

/// The name of the file in a run's folder that holds a [`ProjectSecrets`].
const FILE: &str = "secrets.json";

#[derive(Clone, Serialize, Deserialize)]
struct ProjectSecret {
    /// The secret's file, relative to the project.
    file: OsString,
    /// What that file is, such as "a private key".
    file_kind: String,
    value: SecretValue,
    stand_in: String,
    /// Whether the file held the secret when this run's stand-ins were put in. An earlier run may have removed it.
    #[serde(skip)]
    was_hidden: bool,
}

/// A project's secrets, and what a run and those that it went on from have done with them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ProjectSecrets {
    secrets: Vec<ProjectSecret>,
    /// The files that get stand-ins: the project's that hold a real value, and those that a step copied one into.
    holders: Vec<RunFile>,
    /// The project's files that git tracks, and that hold a secret.
    tracked: BTreeSet<String>,
    is_partial: bool,
    /// How many of the run's first steps see stand-ins.
    hidden_steps: usize,
    /// A file whose real secrets an earlier run read, and so could have left anywhere in any form.
    exposed_file: Option<String>,
    /// The project's files from which a step removed a stand-in, so that they lack a real value.
    incomplete_files: Vec<OsString>,
    /// The settings files that a vetting got from their templates. Their decoys are traced, and need no stand-ins.
    #[serde(default)]
    copies: Vec<TemplateCopy>,
    /// The names of the variables that the project's `.env` files and their templates give a value.
    #[serde(default)]
    own_variables: BTreeSet<String>,
}

/// How many of a run's first steps see stand-ins. A step that may send anything to a named host needs none.
pub fn steps_with_stand_ins(policies: &[&NetworkPolicy]) -> usize {
    policies
        .iter()
        .rposition(|policy| policy.follow_downloads || (policy.registries && policy.allow.is_empty()))
        .map_or(0, |last| last + 1)
}

/// Takes the secrets out of what preflight quotes. A command stays whole, since a plan may be made from it.
pub fn redact_scan(source: &ProjectSource, scan: &mut Scan) -> Result<(), Problem> {
    if let Some(redactor) = Redactor::new(&ProjectSecrets::new(source, &[], false)?) {
        redactor.all(&mut scan.findings);
        redactor.code(&mut scan.code);
        let quoted = scan.entry_points.iter_mut().filter(|entry| entry.kind != EntryPointKind::Command);
        quoted.for_each(|entry| redactor.text(&mut entry.command));
    }
    Ok(())
}

impl ProjectSecrets {
    /// Finds the secrets for a run of the user's files, whose steps have these policies. A vetting also gets the
    /// settings files that the project has only templates for.
    pub fn new(
        source: &ProjectSource,
        policies: &[&NetworkPolicy],
        is_vetting: bool,
    ) -> Result<Self, Problem> {
        let mut all = Self { hidden_steps: steps_with_stand_ins(policies), ..Self::default() };
        let found = search::search(source, SearchLimits::of(policies));
        all.own_variables = own_variables::names(&source.folder, &found.nearest);
        if is_vetting {
            all.copies = templates::copies(&source.folder, &found.nearest)
                .map_err(|error| Problem::sandbox("fill in the project's .env", error))?;
        }
        all.add(source, found, all.hidden_steps > 0)?;
        Ok(all)
    }

    /// Finds the secrets for a run that goes on from `earlier`, whose project is made of the folders in `layers`.
    pub fn continuing(
        earlier: &StoredRun,
        layers: &[PathBuf],
        policies: &[&NetworkPolicy],
    ) -> Result<Self, Problem> {
        let mut all = Self::load(&earlier.folder)?.unwrap_or_default();
        all.is_partial = false;
        for folder in layers {
            let source = ProjectSource { folder: folder.clone(), only: None };
            all.add(&source, search::search(&source, SearchLimits::of(policies)), true)?;
        }
        if all.exposed_file.is_none() {
            all.exposed_file = exposure::first_read(earlier, &all.holders, all.hidden_steps)?;
        }
        all.hidden_steps = steps_with_stand_ins(policies);
        match all.exposed_file.as_ref().filter(|_| all.hidden_steps > 0) {
            None => Ok(all),
            Some(file) => Err(Problem::new(
                ProblemCode::Credentials,
                format!(
                    "A step that reaches package registries can't go on from this run. It read the real secrets in \
                     {file}, and could have left them among its files in a form that Belljar can't replace."
                ),
                "Install first, from the original, and go on from that run. Or, if you trust the code with those \
                 secrets, allow your registry's host by name, with --allow-host.",
            )),
        }
    }

    /// Adds the secrets in some files and, if `with_holders`, every file there that has one of those known.
    fn add(
        &mut self,
        source: &ProjectSource,
        found: SearchResult,
        with_holders: bool,
    ) -> Result<(), Problem> {
        self.is_partial |= found.is_partial;
        let mut paths = BTreeSet::new();
        for SecretFile { path, what, mut values } in found.files {
            values.retain(|value| self.copies.iter().all(|copy| !copy.has(&path, &value.text)));
            if values.is_empty() {
                continue;
            }
            for value in values {
                let mut alike = self.secrets.iter().filter(|known| known.value.text == value.text);
                if alike.clone().any(|known| known.file == path) {
                    continue;
                }
                let stand_in = match alike.next() {
                    Some(known) => known.stand_in.clone(),
                    None => stand_ins::make(&value.text).map_err(|error| {
                        Problem::sandbox("make stand-ins for the project's secrets", error)
                    })?,
                };
                let (file, file_kind) = (path.clone().into(), what.to_owned());
                self.secrets.push(ProjectSecret { file, file_kind, value, stand_in, was_hidden: false });
            }
            paths.insert(path);
        }
        if with_holders && !self.is_empty() {
            let others = search::named_like_secrets(source, found.skipped).into_iter().chain(found.nearest);
            paths.extend(copies::holding(
                &source.folder,
                others.collect(),
                self.distinct().map(|secret| &secret.value),
            ));
            self.tracked.extend(search::tracked(source, paths.iter().map(PathBuf::as_path)));
            self.holders.extend(paths.into_iter().map(|path| ("project".to_owned(), path.into())));
            self.holders = BTreeSet::from_iter(self.holders.drain(..)).into_iter().collect();
        }
        Ok(())
    }

    /// Reads what a run recorded of the project's secrets, if it recorded anything.
    pub fn load(run_folder: &Path) -> Result<Option<Self>, Problem> {
        let read = || -> io::Result<_> { Ok(serde_json::from_slice(&fs::read(run_folder.join(FILE))?)?) };
        match read() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => {
                read.map_err(|error| Problem::storage("read which secrets the run's project held", &error))
            }
        }
    }

    /// Saves them with every file marked as incomplete, in case the run is cut off before it can say better.
    pub fn save_at_start(&self, run_folder: &Path) -> Result<(), Problem> {
        let incomplete_files = self.secrets.iter().map(|secret| secret.file.clone()).collect();
        Self { incomplete_files, ..self.clone() }.save(run_folder)
    }

    /// Saves them by replacing the file whole, so that it is never found half written.
    pub fn save(&self, run_folder: &Path) -> Result<(), Problem> {
        let write = || -> io::Result<()> {
            let new = run_folder.join(FILE).with_extension("new");
            fs::write(&new, serde_json::to_vec(self)?)?;
            fs::rename(new, run_folder.join(FILE))
        };
        write().map_err(|error| Problem::storage("record the run", &error))
    }

    /// The project's files that lack a real value, and so must not replace the user's own unasked.
    pub fn incomplete_files(&self) -> &[OsString] {
        &self.incomplete_files
    }

    /// The variables of the copied settings at the project's top.
    pub fn template_variables(&self) -> impl Iterator<Item = &(String, String)> {
        let is_secret = |value: &str| self.secrets.iter().any(|secret| value.contains(&secret.value.text));
        let at_top = self.copies.iter().filter(|copy| copy.path.iter().count() == 1);
        at_top.flat_map(|copy| &copy.variables).filter(move |(_, value)| !is_secret(value))
    }

    /// Whether the project has a value of its own for a variable.
    pub fn has_variable(&self, name: &str) -> bool {
        self.own_variables.contains(name)
    }

    pub fn is_empty(&self) -> bool {
        self.secrets.is_empty()
    }

    /// Each secret once, however many files have it.
    fn distinct(&self) -> impl Iterator<Item = &ProjectSecret> {
        let mut seen = HashSet::new();
        self.secrets.iter().filter(move |secret| seen.insert(&secret.value.text))
    }

    fn list_files(&self) -> String {
        const SHOWN: usize = 5;
        let describe =
            |secret: &ProjectSecret| format!("{} ({})", text::from_os(&secret.file), secret.file_kind);
        let mut files: Vec<String> = self.secrets.iter().map(describe).collect();
        files.dedup();
        let more = files.len().saturating_sub(SHOWN);
        files.truncate(SHOWN);
        files.extend((more > 0).then(|| format!("and {more} more")));
        files.join(", ")
    }
}
