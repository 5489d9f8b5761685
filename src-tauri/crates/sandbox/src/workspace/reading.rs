//! Holes and hard links cost a program nothing, and can make terabytes to read. This keeps reading in bounds.

use std::{collections::HashSet, fs::File, io, os::unix::fs::FileExt};

use rustix::{fs::SeekFrom, io::Errno};

use super::tree::Meta;

/// Lets one task read what its files take on disk, and a fixed amount more.
pub struct Ration {
    spare: u64,
    seen: HashSet<(u64, u64)>,
}

impl Default for Ration {
    fn default() -> Self {
        Self { spare: 1 << 30, seen: HashSet::new() }
    }
}

impl Ration {
    /// Whether all of this file may be read. If so, it is counted.
    pub fn admits(&mut self, meta: &Meta) -> bool {
        /// A small file can lie in its inode.
        const ALWAYS: u64 = 4096;
        let is_first_name = !meta.hard_linked || self.seen.insert(meta.identity);
        let paid_for = if is_first_name { meta.allocated.max(ALWAYS) } else { ALWAYS };
        let left = self.spare.checked_sub(meta.size.saturating_sub(paid_for));
        left.inspect(|left| self.spare = *left).is_some()
    }

    /// As [`Self::admits`], for a reader that passes over holes.
    pub(super) fn admits_data_of(&mut self, meta: &Meta) -> bool {
        self.admits(&Meta { size: meta.size.min(meta.allocated), ..*meta })
    }
}

/// What is a hole in both is not read.
pub fn same_contents(a: &File, b: &File) -> io::Result<bool> {
    const PIECE: u64 = 64 * 1024;
    let size = a.metadata()?.len();
    if b.metadata()?.len() != size {
        return Ok(false);
    }
    let next_data = |file: &File, from: u64| match rustix::fs::seek(file, SeekFrom::Data(from)) {
        Err(Errno::NXIO) => size,
        found => found.unwrap_or(from),
    };
    let (mut left, mut right) = (vec![0; size.min(PIECE) as usize], vec![0; size.min(PIECE) as usize]);
    let mut at = 0;
    while at < size {
        let length = (size - at).min(PIECE) as usize;
        a.read_exact_at(&mut left[..length], at)?;
        b.read_exact_at(&mut right[..length], at)?;
        if left[..length] != right[..length] {
            return Ok(false);
        }
        at += length as u64;
        if at < size {
            at = next_data(a, at).min(next_data(b, at));
        }
    }
    Ok(true)
}
