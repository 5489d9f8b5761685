//! How much disk a run has taken. Only a walk can tell, so walks are spaced by their cost.

use std::{
    collections::HashSet,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use rustix::fs::OFlags;

use super::{
    Workspace,
    area::{Area, Base},
    depths,
    effort::Effort,
    locked::{self, Size},
    tree::{Gap, Meta, Tree},
};
use crate::reserve::{Reserve, Room};

pub struct DiskMeter {
    workspace: Arc<Workspace>,
    limit: u64,
    used: u64,
    reserve: Reserve,
    free_at_walk: u64,
    inodes_at_walk: u64,
    next_walk: Instant,
    earliest_walk: Instant,
}

/// Even an empty file costs something, so a flood of them ends.
const LEAST: u64 = 512;

/// Sums sizes, counting a hard-linked file once.
#[derive(Default)]
struct Tally {
    bytes: u64,
    seen: HashSet<(u64, u64)>,
}

impl Tally {
    fn add(&mut self, path: &Path, meta: &Meta) {
        // The run's record holds each path several times.
        let least = LEAST.max(4 * path.as_os_str().len() as u64);
        if !path.as_os_str().is_empty() {
            self.add_at_least(least, meta);
        }
    }

    fn add_at_least(&mut self, least: u64, meta: &Meta) {
        let is_new = !meta.hard_linked || self.seen.insert(meta.identity);
        self.bytes += if is_new { meta.allocated.max(least) } else { least };
    }

    /// Adds what lies under a folder that is too deep for a walk. False if some of it could not be seen.
    fn add_depths(&mut self, tree: &Tree, folder: &Path) -> bool {
        let add = |_: &_, _: &_, meta: &Meta| {
            self.add_at_least(LEAST, meta);
            Ok(())
        };
        tree.open(folder, OFlags::PATH).and_then(|root| depths::descend(root, add, |_, _| Ok(()))).is_ok()
    }
}

/// What a folder in the store takes on disk. Folders that a program left locked are opened.
pub fn size_on_disk(folder: &Path) -> u64 {
    let mut tally = Tally::default();
    let add = |folder: &_, name: &_, meta: &Meta| {
        tally.add_at_least(0, meta);
        depths::unlock(folder, name, meta, 0o500)
    };
    let root = Tree::at(folder).and_then(|tree| tree.open(Path::new(""), OFlags::PATH));
    let _ = root.and_then(|root| depths::descend(root, add, |_, _| Ok(())));
    tally.bytes
}

/// What an area took before the run.
pub fn of_filling(area: &Area) -> u64 {
    let mut tally = Tally::default();
    if let Base::Own(filling) = &area.base {
        filling.entries.iter().for_each(|(path, copied)| tally.add(path, &copied.copy));
    }
    tally.bytes
}

/// What the areas take now.
pub fn walk(areas: &[Arc<Area>]) -> Size {
    let size = add_up(areas.iter().map(|area| &area.written));
    if !size.is_partial {
        return size;
    }
    locked::measure(areas.iter().map(|area| &*area.folder)).unwrap_or(size)
}

/// What this process can see of the trees.
pub fn add_up<'a>(trees: impl IntoIterator<Item = &'a Tree>) -> Size {
    let (mut tally, mut is_partial) = (Tally::default(), false);
    for tree in trees {
        let gaps = tree.walk(Path::new(""), |path, meta| {
            tally.add(path, meta);
            true
        });
        for Gap { path, .. } in gaps {
            is_partial |= Gap::if_too_deep(&path).is_none() || !tally.add_depths(tree, &path);
        }
    }
    Size { bytes: tally.bytes, is_partial, effort: Duration::ZERO }
}

impl DiskMeter {
    const INTERVAL: Duration = Duration::from_millis(200);

    pub fn new(workspace: Arc<Workspace>, limit: u64) -> Self {
        let (free, now) = (workspace.free_bytes(), Instant::now());
        let (free_at_walk, next_walk) = (free, now + Self::INTERVAL);
        let (total, inodes_at_walk) =
            rustix::fs::statvfs(&workspace.home).map_or((0, 0), |fs| (fs.f_blocks * fs.f_frsize, fs.f_ffree));
        let reserve = Reserve::new(Room { total, free });
        Self {
            workspace,
            limit,
            used: 0,
            reserve,
            free_at_walk,
            inodes_at_walk,
            next_walk,
            earliest_walk: now,
        }
    }

    /// Whether it is time for a walk, or the disk has lost enough space that the limit may have been reached.
    pub fn is_due(&self) -> bool {
        let (now, lost) = (Instant::now(), self.free_at_walk.saturating_sub(self.workspace.free_bytes()));
        let lost = lost + self.inodes_at_walk.saturating_sub(self.free_inodes()) * LEAST;
        now >= self.next_walk || (now >= self.earliest_walk && self.used + lost >= self.limit)
    }

    fn free_inodes(&self) -> u64 {
        rustix::fs::statvfs(&self.workspace.home).map_or(0, |fs| fs.f_ffree)
    }

    /// Walks the writable trees. `unnamed` is the size of files that are deleted but open.
    pub fn measure(&mut self, unnamed: u64) -> u64 {
        let effort = Effort::begin();
        (self.free_at_walk, self.inodes_at_walk) = (self.workspace.free_bytes(), self.free_inodes());
        let size = walk(&self.workspace.areas);
        self.used = (size.bytes + unnamed).saturating_sub(self.workspace.baseline_bytes);
        self.used = self.used.max(self.reserve.blame(self.free_at_walk));
        if size.is_partial {
            // Something can't be seen, so all that the disk has lost is laid to the run.
            self.used = self.used.max(self.workspace.free_at_start.saturating_sub(self.free_at_walk));
        }
        let effort = effort.so_far() + size.effort;
        self.earliest_walk = Instant::now() + effort;
        self.next_walk = Instant::now() + Self::INTERVAL.max(effort * 50);
        self.used
    }
}
