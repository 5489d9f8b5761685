//! Reads code by its syntax, without parsing any of it in this process.
//!
//! `packages` walks a tree and groups its code. `batches` hashes each package's files, and takes what they hold from
//! the cache or from a `reader`, which keeps a confined process that runs `parser`. `results` adds all that to a scan.

mod answer;
mod batches;
mod evaluated;
mod findings;
mod halving;
mod packages;
mod parser;
mod reader;
mod results;
mod tree;

use std::{
    collections::{HashMap, HashSet},
    num::NonZero,
    path::{Path, PathBuf},
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::Instant,
};

use belljar_ecosystems::installed;
use belljar_model::{EntryPoint, Finding, Problem, ProblemCode, Scan, file_name, text};
use belljar_safe_fs::{ProjectSource, SafeTree, UnreadPath, hash_file};
use belljar_store::CodeCache;
use belljar_syntax::{Facts, Language, SourceFile};
use belljar_workspace::{RunTree, Workspace};

pub use self::parser::enter_reader_if_asked;
use self::{
    batches::{BatchReading, MAX_FILE_BYTES},
    findings::FlowFinding,
    packages::{CodeFile, Package, Scope},
    reader::{Budget, Reader},
    results::{PackageReading, Readings},
    tree::CodeTree,
};
use crate::{Projects, ScanProgress};

/// Less code than this is not worth a second reader.
const BYTES_FOR_TWO: u64 = 1 << 20;

/// A notice that not all of the code was read. `cause` ends the sentence.
fn cut_short(cause: &str) -> Problem {
    let message = format!("Not all of the code was parsed, because {cause}.");
    Problem::new(ProblemCode::Incomplete, message, "Scan its folders one at a time.")
}

/// Whether a syntax error in a file should stop a program that loads it. Tests keep broken files on purpose, and a shell
/// runs a script as far as it can.
pub fn must_be_well_formed(file: &str) -> bool {
    !batches::is_aside(file)
        && matches!(Language::of_name(file_name(file)), Some(Language::JavaScript | Language::Python))
}

impl Projects {
    /// Reads the project's own code, and the dependencies in its folder.
    pub(crate) fn read_project(
        &self,
        source: &ProjectSource,
        entry_points: &[EntryPoint],
        progress: &ScanProgress,
    ) -> Readings {
        let started = Instant::now();
        let tree = match SafeTree::at(&source.folder) {
            Ok(tree) => CodeTree::Project(tree),
            Err(error) => return Problem::unreadable(&text::from_os(&source.folder), &error).into(),
        };
        let from = Path::new(source.only.as_deref().unwrap_or_default());
        let scope = Scope::Project { is_lone: source.only.is_some(), scripts: named_scripts(entry_points) };
        let readings = packages::find(&tree, from, &scope, progress)
            .map_or_else(Readings::from, |packages| self.read_packages(&packages, progress));
        tracing::debug!(ms = started.elapsed().as_millis() as u64, "the project's code has been read");
        readings
    }

    /// Adds to a scan the dependencies that a run has installed or changed, and gives their new findings. It blocks.
    pub fn read_installed(
        &self,
        workspace: &Workspace,
        scan: &mut Scan,
        progress: &ScanProgress,
    ) -> Vec<Finding> {
        let in_home = installed::layouts().flat_map(|layout| layout.home_folders());
        let trees = [(workspace.project_tree(), "")]
            .into_iter()
            .chain(in_home.map(|folder| (workspace.home_tree(), *folder)));
        // A run that was stored without its code has had none of its dependencies read.
        let is_unread = scan.code.packages.is_empty();
        let (mut scopes, mut notices, mut packages) = (Vec::new(), Vec::new(), Vec::new());
        for (tree, from) in trees {
            let roots = written_roots(&tree, Path::new(from), &mut notices);
            if is_unread || !roots.is_empty() {
                scopes.push((CodeTree::Run(tree), from, Scope::Installed((!is_unread).then_some(roots))));
            }
        }
        for (tree, from, scope) in &scopes {
            match packages::find(tree, Path::new(from), scope, progress) {
                Ok(found) => packages.extend(found),
                Err(notice) => notices.push(notice),
            }
        }
        let mut readings = self.read_packages(&packages, progress);
        readings.notices.extend(notices);
        readings.add_to(scan, same_contents(workspace))
    }

    /// Reads texts that are in no file, such as those that a program evaluated. Nothing of them is cached. It blocks.
    pub fn read_texts(&self, texts: &[SourceFile], progress: &ScanProgress) -> Result<Facts, Problem> {
        let read = || -> Result<Facts, Problem> {
            let budget = Budget::default();
            let (mut reader, mut facts) = (Reader::new(self, progress, &budget), Facts::default());
            for batch in batches::split(texts, |text| text.bytes.len() as u64) {
                halving::merge(&mut facts, reader.read(batch)?.facts);
            }
            Ok(facts)
        };
        // A reader has a runtime of its own, which can't be driven from inside the caller's.
        thread::scope(|scope| scope.spawn(read).join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn read_packages(&self, packages: &[Package], progress: &ScanProgress) -> Readings {
        let mut batches: Vec<(usize, &[CodeFile], OnceLock<BatchReading>)> = Vec::new();
        for (index, package) in packages.iter().enumerate() {
            let parts = batches::split(&package.files, |file| file.size);
            batches.extend(parts.into_iter().map(|files| (index, files, OnceLock::new())));
        }
        let cache = CodeCache::of(&self.store, self.init.as_deref());
        let (budget, next, halt) = (Budget::default(), AtomicUsize::new(0), OnceLock::<Problem>::new());
        let work = || {
            let mut reader = Reader::new(self, progress, &budget);
            while halt.get().is_none()
                && let Some((package, files, result)) = batches.get(next.fetch_add(1, Relaxed))
            {
                match batches::read(&packages[*package], files, &mut reader, cache.as_ref()) {
                    Ok(reading) => _ = result.set(reading),
                    Err(problem) => _ = halt.set(problem),
                }
            }
        };
        let sizes = packages.iter().flat_map(|package| &package.files).map(|file| file.size);
        let is_large = sizes.fold(0, u64::saturating_add) > BYTES_FOR_TWO;
        let threads =
            if is_large { thread::available_parallelism().map_or(1, NonZero::get).min(2) } else { 1 };
        // A reader has a runtime of its own, which can't be driven from inside the caller's.
        thread::scope(|scope| {
            for _ in 0..threads.min(batches.len()) {
                if let Err(error) = thread::Builder::new().spawn_scoped(scope, work) {
                    let _ =
                        halt.set(cut_short(&format!("no thread could be started: {}", text::cause(&error))));
                }
            }
        });
        if let Some(cache) = cache {
            cache.finish();
        }

        let mut parts = batches.into_iter().map(|(index, _, result)| (index, result.into_inner())).peekable();
        let mut readings =
            Readings { packages: Vec::new(), notices: halt.into_inner().into_iter().collect() };
        for (index, package) in packages.iter().enumerate() {
            let own = std::iter::from_fn(|| parts.next_if(|(owner, _)| *owner == index));
            readings.packages.push(PackageReading::of(&package.code, own.filter_map(|(_, part)| part)));
        }
        readings
    }
}

/// A test of whether a flow ends in a copy of one of the project's files. A project can be installed from its own files,
/// or have them evaluated, and their findings are not said twice.
fn same_contents(workspace: &Workspace) -> impl FnMut(&str, &FlowFinding) -> bool {
    let (project, mut digests) = (CodeTree::Run(workspace.project_tree()), HashMap::new());
    move |file: &str, found: &FlowFinding| {
        let digest = digests.entry(file.to_owned()).or_insert_with(|| {
            project.read(Path::new(file), 0, MAX_FILE_BYTES).and_then(|bytes| hash_file(&bytes[..])).ok()
        });
        file != found.flow.to.file && digest.as_ref() == Some(&found.digest)
    }
}

/// The files that entry points give straight to an interpreter, which runs them whatever they are called.
fn named_scripts(entry_points: &[EntryPoint]) -> HashMap<PathBuf, Language> {
    let mut scripts = HashMap::new();
    for entry in entry_points {
        let words: Vec<&str> = entry
            .command
            .split([' ', '\t', '\n', ';', '&', '|', '"', '\''])
            .filter(|word| !word.is_empty() && !word.starts_with('-'))
            .collect();
        for (program, script) in words.iter().zip(words.iter().skip(1)) {
            if let Some(language) = Language::of_start(format!("#!{program}\n").as_bytes()) {
                scripts.insert(Path::new(&entry.folder).join(script.trim_start_matches("./")), language);
            }
        }
    }
    scripts
}

/// The roots of installed packages in which a run has written anything but compiled copies.
fn written_roots(tree: &RunTree, from: &Path, notices: &mut Vec<Problem>) -> HashSet<String> {
    let mut roots = HashSet::<String>::new();
    let unread = tree.walk_written(from, |path| {
        let path = text::from_os(path);
        if let Some((_, root)) = installed::root_of(&path)
            && !roots.contains(root)
            && belljar_ecosystems::all().all(|ecosystem| ecosystem.source_of_cached(&path).is_none())
        {
            roots.insert(root.to_owned());
        }
    });
    let is_installed = |gap: &&UnreadPath| installed::root_of(&text::from_os(gap.path.join("_"))).is_some();
    notices.extend(unread.iter().find(is_installed).map(|gap| {
        cut_short(&format!("{} could not be read: {}", UnreadPath::shorten(&tree.show(&gap.path)), gap.cause))
    }));
    roots
}
