//! What one run does that another didn't, and how their code differs.

mod behaviour;
mod findings;
mod headline;
mod name_set;
mod names;
mod upgrade;

use std::collections::{HashMap, HashSet};

use belljar_model::{Comparison, Differences, Problem};
use belljar_store::Store;

pub use self::upgrade::Inputs;
use self::{behaviour::Behaviour, findings::only_in};

/// Compares two runs by their ids. It blocks while it reads their inputs and their events.
pub fn compare(store: &Store, first: &str, second: &str) -> Result<Comparison, Problem> {
    let (first, second) = (store.open_run(first)?, store.open_run(second)?);
    let (upgrade, listed) = upgrade::review(store, &first, &second).unzip();
    let listed = listed.unwrap_or_default();
    let (old, new) = (Behaviour::of(&first, &listed)?, Behaviour::of(&second, &listed)?);
    let mut comparison = Comparison {
        first: first.summary.clone(),
        second: second.summary.clone(),
        headline: String::new(),
        upgrade,
        new_findings: only_in(&new.findings, &old.findings),
        gone_findings: only_in(&old.findings, &new.findings),
        hosts: new.hosts.since(&old.hosts),
        programs: new.programs.since(&old.programs),
        files_read: with_folded(
            new.files_read.since(&old.files_read),
            new.listed_read.since(&old.listed_read),
        ),
        files_changed: with_folded(
            new.files_changed.since(&old.files_changed),
            new.listed_changed.since(&old.listed_changed),
        ),
        refused_calls: new.refused_calls.since(&old.refused_calls),
    };
    // Without a list of the dependencies, a version in a name may be the only sign that one has changed.
    if comparison.upgrade.is_some() && [&first.report, &second.report].into_iter().all(upgrade::has_reading) {
        let Comparison { programs, files_read, files_changed, .. } = &mut comparison;
        [programs, files_read, files_changed].into_iter().for_each(fold_versions);
    }
    let is_whole = old.is_whole() && new.is_whole();
    comparison.headline = headline::write(&comparison, &first.report, &second.report, is_whole);
    Ok(comparison)
}

fn with_folded(shown: Differences, folded: Differences) -> Differences {
    Differences { same: shown.same + folded.same, folded_new: folded.new, folded_gone: folded.gone, ..shown }
}

/// Folds each pair of a new item and a gone one that differ only by a version or a hash. An item with an ellipsis stands
/// for more than it says, so it stays.
fn fold_versions(Differences { new, gone, folded_new, folded_gone, .. }: &mut Differences) {
    let key = |item: &str| names::normalize(&names::without_version_or_hash(item));
    let mut waiting = HashMap::<String, Vec<usize>>::new();
    for (index, item) in gone.iter().enumerate().filter(|(_, item)| !item.contains('…')) {
        waiting.entry(key(item)).or_default().push(index);
    }
    let mut paired = HashSet::new();
    for item in std::mem::take(new) {
        let other = waiting.get_mut(&key(&item)).and_then(Vec::pop);
        paired.extend(other);
        if other.is_some() { folded_new.push(item) } else { new.push(item) }
    }
    for (index, item) in std::mem::take(gone).into_iter().enumerate() {
        if paired.contains(&index) { folded_gone.push(item) } else { gone.push(item) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_gone_item_accounts_for_one_new_item_with_another_version() {
        let list = |items: &[&str]| items.iter().map(|item| (*item).to_owned()).collect::<Vec<_>>();
        let mut differences = Differences {
            new: list(&["/tmp/a-2.0.whl", "/tmp/a-3.0.whl", "/tmp/b-2.0.whl", "sh: c-2.0 …"]),
            gone: list(&["/tmp/a-1.0.whl", "sh: c-1.0 …"]),
            ..Differences::default()
        };
        fold_versions(&mut differences);
        let expected = Differences {
            new: list(&["/tmp/a-3.0.whl", "/tmp/b-2.0.whl", "sh: c-2.0 …"]),
            gone: list(&["sh: c-1.0 …"]),
            same: 0,
            folded_new: list(&["/tmp/a-2.0.whl"]),
            folded_gone: list(&["/tmp/a-1.0.whl"]),
        };
        assert_eq!(differences, expected);
    }
}
