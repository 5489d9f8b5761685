//! How much disk a run has taken. Only a walk can tell, so walks are spaced by their cost.

use std::{
    collections::HashSet,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use super::{
    Workspace,
    area::{Area, Base},
    tree::Meta,
};
use crate::reserve::{Reserve, Room};

pub struct DiskMeter {
    workspace: Arc<Workspace>,
    limit: u64,
    used: u64,
    free_at_start: u64,
    reserve: Reserve,
    free_at_walk: u64,
    next_walk: Instant,
    earliest_walk: Instant,
}

/// Sums sizes, counting a hard-linked file once. Even an empty file costs something, so a flood of them ends.
#[derive(Default)]
struct Tally {
    bytes: u64,
    seen: HashSet<(u64, u64)>,
}

impl Tally {
    fn add(&mut self, path: &Path, meta: &Meta) {
        const LEAST: u64 = 512;
        let is_new = !meta.hard_linked || self.seen.insert(meta.identity);
        if !path.as_os_str().is_empty() {
            self.bytes += if is_new { meta.allocated.max(LEAST) } else { LEAST };
        }
    }
}

/// What an area took before the run.
pub fn of_filling(area: &Area) -> u64 {
    let mut tally = Tally::default();
    if let Base::Own(filling) = &area.base {
        filling.entries.iter().for_each(|(path, copied)| tally.add(path, &copied.copy));
    }
    tally.bytes
}

/// What the areas take now, and whether a folder in them was locked.
pub fn walk(areas: &[Arc<Area>]) -> (u64, bool) {
    let (mut tally, mut locked) = (Tally::default(), false);
    for area in areas {
        let unreadable = area.written.walk(Path::new(""), |path, meta| {
            tally.add(path, meta);
            true
        });
        locked |= !unreadable.is_empty();
    }
    (tally.bytes, locked)
}

impl DiskMeter {
    const INTERVAL: Duration = Duration::from_millis(200);

    pub fn new(workspace: Arc<Workspace>, limit: u64) -> Self {
        let (free, now) = (workspace.free_bytes(), Instant::now());
        let (free_at_start, free_at_walk, next_walk) = (free, free, now + Self::INTERVAL);
        let total = rustix::fs::statvfs(&workspace.home).map_or(0, |fs| fs.f_blocks * fs.f_frsize);
        let reserve = Reserve::new(Room { total, free });
        Self {
            workspace,
            limit,
            used: 0,
            reserve,
            free_at_start,
            free_at_walk,
            next_walk,
            earliest_walk: now,
        }
    }

    /// Whether it is time for a walk, or the disk has lost enough space that the limit may have been reached.
    pub fn is_due(&self) -> bool {
        let (now, lost) = (Instant::now(), self.free_at_walk.saturating_sub(self.workspace.free_bytes()));
        now >= self.next_walk || (now >= self.earliest_walk && self.used + lost >= self.limit)
    }

    /// Walks the writable trees. `unnamed` is the size of files that are deleted but open.
    pub fn measure(&mut self, unnamed: u64) -> u64 {
        let started = Instant::now();
        self.free_at_walk = self.workspace.free_bytes();
        let (bytes, locked) = walk(&self.workspace.areas);
        self.used = (bytes + unnamed).saturating_sub(self.workspace.baseline_bytes);
        self.used = self.used.max(self.reserve.blame(self.free_at_walk));
        if locked {
            // What a locked folder holds can't be seen, so all that the disk has lost is laid to the run.
            self.used = self.used.max(self.free_at_start.saturating_sub(self.free_at_walk));
        }
        self.earliest_walk = Instant::now() + started.elapsed();
        self.next_walk = Instant::now() + Self::INTERVAL.max(started.elapsed() * 20);
        self.used
    }
}
