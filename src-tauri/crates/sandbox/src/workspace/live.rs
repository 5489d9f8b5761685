//! Changes while the program runs. inotify says where to look, and a comparison says what changed there.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    ffi::OsString,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, PoisonError,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use belljar_model::{ChangeKind, Detail, EntryKind, LiveChange, Problem, ProblemCode};
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::{
    Workspace,
    area::{Area, under},
    effort::Effort,
    pace::Pace,
    tree::Gap,
};
use crate::Sightings;

const INTERVAL: Duration = Duration::from_millis(60);
/// Larger files are judged by their times until the run ends.
const READ_UP_TO: u64 = 1 << 20;
const MOST_PENDING: usize = 50_000;

/// Watches until it is dropped.
pub struct LiveChanges {
    _stop: mpsc::Sender<()>,
    /// Taken on drop, so that the stream can end without waiting for the kernel to close the watches.
    sightings: Arc<Mutex<Option<Sightings>>>,
}

impl LiveChanges {
    /// The project, the home and `/tmp`, which last through every step.
    pub fn start(workspace: &Workspace, sightings: Sightings) -> Self {
        Self::of(workspace.areas[..3].to_vec(), sightings)
    }

    /// One step's throwaway system folders, if it has them.
    pub fn of_system(workspace: &Workspace, sightings: Sightings) -> Option<Self> {
        let area = workspace.system.as_ref().and(workspace.areas.last())?;
        Some(Self::of(vec![area.clone()], sightings))
    }

    fn of(areas: Vec<Arc<Area>>, sightings: Sightings) -> Self {
        let (_stop, stopped) = mpsc::channel();
        let sightings = Arc::new(Mutex::new(Some(sightings)));
        let shared = sightings.clone();
        let send = move |detail: Detail| {
            let sightings = shared.lock().unwrap_or_else(PoisonError::into_inner).clone();
            sightings.is_some_and(|sightings| sightings.blocking_send(detail.into()).is_ok())
        };
        thread::spawn(move || {
            if let Err(problem) = crate::vital("watcher of files", || watch(&areas, &stopped, &send)) {
                send(Detail::Notice(problem));
            }
        });
        Self { _stop, sightings }
    }
}

impl Drop for LiveChanges {
    fn drop(&mut self) {
        self.sightings.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}

fn watch(areas: &[Arc<Area>], stopped: &mpsc::Receiver<()>, send: impl Fn(Detail) -> bool) {
    let wait = |time: Duration| stopped.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
    // A run that is over by now needs no watches, which are slow to close. The first pass looks everywhere.
    if !wait(INTERVAL) {
        return;
    }
    let roots: BTreeSet<PathBuf> = areas.iter().map(|area| area.folder.clone()).collect();
    let pending = Arc::new(Mutex::new(HashSet::new()));
    // A flood of events holds up the subscription for as long as it lasts.
    let ((sender, subscribed), wanted) = (mpsc::channel(), (roots.clone(), pending.clone()));
    thread::spawn(move || _ = sender.send(subscribe(wanted.0, wanted.1)));

    let (mut shown, mut watcher) = (vec![BTreeMap::new(); areas.len()], None);
    loop {
        let effort = Effort::begin();
        let paths = std::mem::take(&mut *pending.lock().unwrap_or_else(PoisonError::into_inner));
        let paths = match &watcher {
            Some(Ok(_)) => paths.into_iter().map(PathBuf::from).collect(),
            Some(Err(_)) => roots.clone(),
            None => {
                watcher = subscribed.recv_timeout(INTERVAL).ok();
                if let Some(Err(error)) = &watcher {
                    send(Detail::Notice(not_watched(error)));
                }
                roots.clone()
            }
        };
        let mut done: Option<&Path> = None;
        for path in &paths {
            if done.is_some_and(|done| path.starts_with(done)) {
                continue;
            }
            done = Some(path);
            for (area, shown) in areas.iter().zip(&mut shown) {
                let Ok(inner) = path.strip_prefix(&area.folder) else { continue };
                if inner.parent().and_then(Gap::if_too_deep).is_some() {
                    continue;
                }
                if !refresh(area, inner, shown).into_iter().all(|change| send(Detail::Change(change))) {
                    return;
                }
            }
        }
        // Looking takes at most a tenth of one core, however much there is to see.
        if !wait(INTERVAL.max(effort.so_far() * 9)) {
            return;
        }
    }
}

fn not_watched(error: &notify::Error) -> Problem {
    let message = format!("File changes are shown late, because they could not be watched: {error}.");
    let remedy =
        "The final list is complete. Raising fs.inotify.max_user_watches and max_user_instances may help.";
    Problem::new(ProblemCode::Incomplete, message, remedy)
}

fn subscribe(
    roots: BTreeSet<PathBuf>,
    pending: Arc<Mutex<HashSet<OsString>>>,
) -> notify::Result<RecommendedWatcher> {
    let everything = roots.clone();
    let mut pace = Pace::new();
    let note = move |event: notify::Result<notify::Event>| {
        let is_behind = pace.is_behind();
        let mut pending = pending.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Ok(event) if !is_behind && !event.need_rescan() && pending.len() < MOST_PENDING => {
                pending.extend(event.paths.into_iter().map(OsString::from))
            }
            _ => pending.extend(everything.iter().map(Into::into)),
        }
    };
    let config = Config::default().with_follow_symlinks(false).with_event_kinds(EventKindMask::CORE);
    let mut watcher = RecommendedWatcher::new(note, config)?;
    roots.iter().try_for_each(|root| watcher.watch(root, RecursiveMode::Recursive))?;
    Ok(watcher)
}

/// What has to be said to bring `shown` up to date at and under `path`.
fn refresh(area: &Area, path: &Path, shown: &mut BTreeMap<PathBuf, ChangeKind>) -> Vec<LiveChange> {
    // Reading a decoy to compare it would look like the program's doing.
    let differences = area.differences(path, if area.prefix == "~/" { 0 } else { READ_UP_TO }).into_iter();
    let differences =
        differences.flat_map(|(path, whole)| whole.split().into_iter().map(move |part| (path.clone(), part)));
    let files = differences.filter(|(path, difference)| {
        difference.entry() != EntryKind::Directory && !Area::is_being_lifted(path)
    });
    let now: BTreeMap<PathBuf, ChangeKind> =
        files.map(|(path, difference)| (path, difference.kind())).collect();

    let undone =
        under(shown, path).filter(|(path, _)| !now.contains_key(*path)).map(|(path, _)| (path.clone(), None));
    let new = now
        .iter()
        .filter(|(path, kind)| shown.get(*path) != Some(kind))
        .map(|(path, kind)| (path.clone(), Some(*kind)));
    let news: Vec<(PathBuf, Option<ChangeKind>)> = undone.chain(new).collect();
    let announce = |(path, change): (PathBuf, Option<ChangeKind>)| {
        let announcement = LiveChange { path: area.show(&path), change };
        match change {
            Some(kind) => shown.insert(path, kind),
            None => shown.remove(&path),
        };
        announcement
    };
    news.into_iter().map(announce).collect()
}
