//! The things of one kind that a run was seen to do, in bounded memory.

use std::{
    collections::{BTreeMap, HashSet},
    hash::{BuildHasher, RandomState},
    sync::LazyLock,
};

use belljar_model::{Differences, text::count};

const MAX_BYTES: usize = 24 << 20;
const MAX_SHOWN_LENGTH: usize = 300;

/// When two groups with the same key still differ.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum GroupDifference {
    Never,
    /// Temporary names say nothing, but one more of them is one more file.
    ByNumber,
    /// A package holds a file that the other's doesn't.
    ByMember,
}

#[derive(Default)]
pub struct NameSet {
    groups: BTreeMap<(String, GroupDifference), NameGroup>,
    bytes: usize,
    pub overflowed: bool,
}

struct NameGroup {
    /// The first real name in the group.
    shown: String,
    members: HashSet<u64>,
}

/// Hashes with a random key, so that a program can't choose two names that collide.
fn hash(text: &str) -> u64 {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    KEY.hash_one(text)
}

fn short(text: &str) -> String {
    text.char_indices()
        .nth(MAX_SHOWN_LENGTH)
        .map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

impl NameSet {
    pub fn add(&mut self, name: &str) {
        self.add_to(name, GroupDifference::Never, name, "");
    }

    pub fn add_to(&mut self, key: &str, differ: GroupDifference, shown: &str, member: &str) {
        const GROUP_BYTES: usize = 150;
        const MEMBER_BYTES: usize = 20;
        let key = (key.to_owned(), differ);
        let member = (differ != GroupDifference::Never).then(|| hash(member));
        let known = self.groups.get(&key);
        if known.is_some_and(|group| member.is_none_or(|member| group.members.contains(&member))) {
            return;
        }
        self.bytes += if known.is_some() { MEMBER_BYTES } else { GROUP_BYTES + 2 * key.0.len() };
        self.overflowed = self.bytes > MAX_BYTES;
        if !self.overflowed {
            let new = || NameGroup { shown: short(shown), members: HashSet::new() };
            self.groups.entry(key).or_insert_with(new).members.extend(member);
        }
    }

    pub fn since(&self, first: &Self) -> Differences {
        let is_same = |(key, group): &(&(String, GroupDifference), &NameGroup)| {
            first.groups.get(*key).is_some_and(|other| match key.1 {
                GroupDifference::ByNumber => group.members.len() == other.members.len(),
                _ => group.members == other.members,
            })
        };
        let same = self.groups.iter().filter(is_same).count() as u64;
        Differences { new: self.beyond(first), gone: first.beyond(self), same, ..Differences::default() }
    }

    fn beyond(&self, other: &Self) -> Vec<String> {
        let line = |(key, group): (&(String, GroupDifference), &NameGroup)| {
            let (shown, here) = (&group.shown, group.members.len());
            let files = |number: usize| count(number as u64, "file", "files");
            match (key.1, other.groups.get(key).map(|group| &group.members)) {
                (GroupDifference::ByMember, None) => Some(format!("{shown} ({})", files(here))),
                (GroupDifference::ByNumber, None) if here > 1 => {
                    Some(format!("{shown} (and {} like it)", here - 1))
                }
                (_, None) => Some(shown.clone()),
                (GroupDifference::Never, Some(_)) => None,
                (GroupDifference::ByNumber, Some(there)) => (here > there.len())
                    .then(|| format!("{} ({here} of these, against {})", short(&key.0), there.len())),
                (GroupDifference::ByMember, Some(there)) => {
                    let only = group.members.difference(there).count();
                    (only > 0).then(|| format!("{shown} ({only} of its {})", files(here)))
                }
            }
        };
        self.groups.iter().filter_map(line).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_names_is_cut_off_and_known_to_be() {
        let mut seen = NameSet::default();
        (0..4000).for_each(|number| seen.add(&format!("{number}{}", "x".repeat(4000))));
        assert!(seen.overflowed);
        assert!(seen.groups.keys().map(|key| key.0.len()).sum::<usize>() < MAX_BYTES);
    }
}
