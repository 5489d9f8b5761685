//! Turns the paths that were chosen into changes that hold together, less those that are left out.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    path::{Path, PathBuf},
};

use belljar_analysis::DecoySet;
use belljar_model::{Change, ChangeKind, EntryKind, Exclusion, KeepRequest, Problem, text};
use belljar_safe_fs::SafeTree;
use belljar_secrets::ProjectSecrets;
use belljar_store::{InheritedState, NetChange, StoredRun, is_same_version};
use belljar_workspace::{ChangeRecord, FileVersion};

use super::{
    candidates::{Candidate, Candidates, SelectedBy, apply_guards, exclusion},
    check,
    guards::{Guards, OriginalFiles},
    operation::{DesiredChange, PathState, SET_ID},
    refusal,
    relocate::Relocation,
    target_folder::TargetFolder,
};

const PROJECT: &str = "project";

pub struct Selection {
    /// The changes to make, in order of their paths.
    pub desired_changes: Vec<DesiredChange>,
    pub kept: Vec<Change>,
    pub left_out: Vec<Exclusion>,
    pub set_id_dropped: Vec<String>,
}

pub fn select(
    run: &StoredRun,
    request: &KeepRequest,
    files: &SafeTree,
    target_folder: &TargetFolder,
    target: &Path,
) -> Result<Selection, Problem> {
    let (inherited, mut lineage, is_save) = (run.inherited_state()?, run.lineage()?, request.to.is_some());
    let mut relocation = Relocation::new(files, target_folder, target);
    let net_changes = lineage.take_net_changes().into_iter();
    let rebased =
        net_changes.map(|change| if is_save { change } else { rebase(change, target_folder, &relocation) });
    let records: Vec<ChangeRecord> = rebased.filter_map(NetChange::into_record).collect();
    let changes = lineage.list(&records);
    let is_all = request.paths.is_empty() && request.ticked.is_empty();
    let (named, ticked) =
        (selections(&records, &request.paths, is_all)?, selections(&records, &request.ticked, false)?);
    let mut selections: Vec<SelectedBy> = named
        .into_iter()
        .zip(ticked)
        .map(|(named, ticked)| named.max(ticked.min(SelectedBy::Folder)))
        .collect();
    let index: HashMap<&str, usize> = records.iter().map(|record| &*record.shown).zip(0..).collect();
    let ends = |change: &Change| Some((*index.get(&**change.from.as_ref()?)?, *index.get(&*change.path)?));
    let renames: Vec<(usize, usize)> = changes.iter().filter_map(ends).collect();
    let is_within =
        |(old, new): &&(usize, usize)| [old, new].iter().all(|end| records[**end].area == PROJECT);
    let moves: Vec<(usize, usize)> = renames.iter().filter(is_within).filter(|_| !is_save).copied().collect();
    for &(old, new) in &moves {
        selections[old] = selections[old].max(selections[new]);
        selections[new] = selections[new].max(selections[old].min(SelectedBy::Folder));
    }

    let decoys = decoys(&inherited, &records, &renames);
    let (mut candidates, mut left_out) = (Candidates::new(), Vec::new());
    for &(old, new) in renames.iter().filter(|ends| !is_save && !is_within(ends)) {
        if records[old].area == PROJECT && [SelectedBy::All, SelectedBy::Folder].contains(&selections[old]) {
            selections[old] = SelectedBy::Nothing;
            let reason = format!(
                "It was moved out of the project, to `{}`. Applying that would only delete it.",
                records[new].shown
            );
            left_out.push(exclusion(&records[old].shown, &reason, true));
        }
    }
    let subfolders = Subfolders::beside(&records);
    for (number, (record, mut selected_by)) in records.iter().zip(selections).enumerate() {
        let is_file = record.after.as_ref().is_none_or(|after| after.kind() != EntryKind::Directory);
        let refused = if decoys.contains(&number) {
            Some(("It is one of Belljar's decoys.", true))
        } else if !is_save && record.area != PROJECT {
            Some(("It is outside the project, so it can only be saved to another folder.", is_file))
        } else if is_save && record.after.is_none() {
            Some(("It was deleted, so there is nothing to save.", selected_by == SelectedBy::Name))
        } else {
            None
        };
        if let Some((reason, is_worth_saying)) = refused {
            left_out.extend(
                (selected_by != SelectedBy::Nothing && is_worth_saying)
                    .then(|| exclusion(&record.shown, reason, false)),
            );
            continue;
        }
        if !is_save
            && selected_by == SelectedBy::All
            && inherited.only.as_ref().is_some_and(|only| record.path != *only)
        {
            left_out
                .extend(is_file.then(|| {
                    exclusion(&record.shown, "The run was of one file, and this is another.", true)
                }));
            selected_by = SelectedBy::Nothing;
        }
        if selected_by != SelectedBy::Name
            && record.before.is_none()
            && belljar_ecosystems::all().any(|ecosystem| ecosystem.is_needless_hook(&record.path))
        {
            selected_by = SelectedBy::Nothing;
        }
        let mut candidate = candidate(record, subfolders.place(record), selected_by, is_save);
        if selected_by != SelectedBy::Nothing && record.area == PROJECT {
            relocation.apply_to(&mut candidate.desired);
        }
        candidates.insert(candidate.desired.path.clone(), candidate);
    }
    if is_save {
        add_folders(&mut candidates);
    }

    let moves: Vec<(&Path, &Path)> =
        moves.iter().map(|(old, new)| (&*records[*old].path, &*records[*new].path)).collect();
    let original = OriginalFiles::of(&inherited);
    let secrets = ProjectSecrets::load(&run.folder)?.unwrap_or_default();
    let guards =
        Guards::new(&original, files, target_folder, &lineage.real_hosts, secrets.incomplete_files());
    let (kept, excluded) = apply_guards(&candidates, &moves, &guards);
    left_out.extend(excluded.into_values());
    let with_set_id = kept.keys().map(|path| &candidates[*path]).filter(|candidate| candidate.has_set_id);
    let set_id_dropped = with_set_id.map(|candidate| candidate.desired.shown.clone()).collect();
    left_out.extend(lineage.lost.iter().map(|lost| exclusion(".", &run.explain_lost(lost), false)));
    left_out.sort_by(|a, b| a.path.cmp(&b.path));

    let shown: HashSet<&str> = kept.values().map(|desired| &*desired.shown).collect();
    let changes = changes.iter().filter_map(|change| kept_part(change, &shown, is_save)).collect();
    let paths: BTreeSet<PathBuf> = kept.into_keys().map(Path::to_owned).collect();
    let desired_changes = candidates
        .into_iter()
        .filter(|(path, _)| paths.contains(path))
        .map(|(_, candidate)| candidate.desired)
        .collect();
    Ok(Selection { desired_changes, kept: changes, left_out, set_id_dropped })
}

/// Where the original is as an earlier run left it, because that run was applied, the change starts from there.
fn rebase(mut change: NetChange, target_folder: &TargetFolder, relocation: &Relocation) -> NetChange {
    let NetChange { record, between } = &mut change;
    let relocated =
        between.iter().flatten().filter_map(|side| relocation.as_applied(&record.path, side).map(Some));
    let is_there = |side: &Option<FileVersion>| {
        !is_same_version(side, &record.after)
            && check::is_in_state(target_folder, &record.path, &side.as_ref().map(PathState::of))
    };
    if record.area == PROJECT
        && let Some(found) = between.iter().cloned().chain(relocated).find(is_there)
    {
        record.before = found;
    }
    change
}

/// What selected each record. A name may be given as a report has it, or as a terminal is shown it.
fn selections(records: &[ChangeRecord], paths: &[String], is_all: bool) -> Result<Vec<SelectedBy>, Problem> {
    fn plain(path: &str) -> &str {
        let inner = path.strip_prefix("./").filter(|inner| !inner.is_empty() && !inner.starts_with('~'));
        inner.unwrap_or(path).trim_end_matches('/')
    }
    // A folder of the project's that is called `~` is not the home.
    fn exact(record: &ChangeRecord) -> String {
        let prefix = if record.area == PROJECT && record.shown.starts_with('~') { "./" } else { "" };
        format!("{prefix}{}", record.shown)
    }
    let mut unused: HashSet<&str> = paths.iter().map(|path| plain(path)).collect();
    let takes_all = unused.remove(".") || is_all;
    unused.remove("");
    let at_first = |record: &ChangeRecord| {
        if takes_all && record.area == PROJECT { SelectedBy::All } else { SelectedBy::Nothing }
    };
    let mut selections: Vec<SelectedBy> = records.iter().map(at_first).collect();
    // One file's name can be another's looser spelling, so that counts only for a path that has selected nothing yet.
    let spellings: [fn(&ChangeRecord) -> String; 3] =
        [exact, |record| record.shown.clone(), |record| text::inert(&record.shown)];
    for spell in spellings {
        let wanted = unused.clone();
        if wanted.is_empty() {
            break;
        }
        for (record, selected_by) in records.iter().zip(&mut selections) {
            let shown = spell(record);
            for end in shown.match_indices('/').map(|(end, _)| end).chain([shown.len()]) {
                if let Some(path) = wanted.get(&shown[..end]) {
                    unused.remove(*path);
                    let by = if end == shown.len() { SelectedBy::Name } else { SelectedBy::Folder };
                    *selected_by = by.max(*selected_by);
                }
            }
        }
    }
    match paths.iter().find(|path| plain(path).is_empty() || unused.contains(plain(path))) {
        Some(path) => Err(refusal(
            format!("The run changed nothing at `{path}`."),
            "Give paths as its changes list them: relative to the project, or beginning with ~/ or /tmp/.",
        )),
        None => Ok(selections),
    }
}

/// The records of decoys that were changed or moved.
fn decoys(
    inherited: &InheritedState,
    records: &[ChangeRecord],
    renames: &[(usize, usize)],
) -> HashSet<usize> {
    let was_in_home = |record: &ChangeRecord| record.area == "home" && record.before.is_some();
    let Some(seed) = inherited.seed.as_ref().filter(|_| records.iter().any(was_in_home)) else {
        return HashSet::new();
    };
    let files = DecoySet::new(seed).files.into_iter();
    let paths: HashSet<PathBuf> = files.filter_map(|(path, _, decoy)| decoy.map(|_| path.into())).collect();
    let is_decoy = |number: &usize| was_in_home(&records[*number]) && paths.contains(&records[*number].path);
    let moved = renames.iter().filter(|(old, _)| is_decoy(old)).map(|(_, new)| *new);
    (0..records.len()).filter(is_decoy).chain(moved).collect()
}

/// Where files from outside the project are saved. No file of the project's has these names.
struct Subfolders(String);

impl Subfolders {
    fn beside(records: &[ChangeRecord]) -> Self {
        let mut prefix = "sandbox-".to_owned();
        let is_taken = |prefix: &str| {
            let names = ["home", "tmp", "system"].map(|name| format!("{prefix}{name}"));
            records.iter().any(|record| {
                record.area == PROJECT && names.iter().any(|name| record.path.starts_with(name))
            })
        };
        while is_taken(&prefix) {
            prefix.push('-');
        }
        Self(prefix)
    }

    fn place(&self, record: &ChangeRecord) -> PathBuf {
        match record.area.split('-').next().unwrap_or_default() {
            PROJECT => record.path.clone(),
            area => Path::new(&format!("{}{area}", self.0)).join(&record.path),
        }
    }
}

fn candidate(record: &ChangeRecord, path: PathBuf, selected_by: SelectedBy, is_save: bool) -> Candidate {
    let after = record.after.as_ref().map(PathState::of);
    let has_set_id =
        after.as_ref().is_some_and(|after| after.kind() == EntryKind::File && after.mode & SET_ID != 0);
    let desired = DesiredChange {
        path,
        shown: record.shown.clone(),
        before: record.before.as_ref().filter(|_| !is_save).map(PathState::of),
        after: after.map(|after| PathState { mode: after.mode & !SET_ID, ..after }),
        source: Path::new(&record.area).join(&record.path),
        contents: None,
    };
    Candidate { desired, selected_by, has_set_id }
}

/// Adds the folders above each change. A save needs even those that the run left alone.
fn add_folders(candidates: &mut Candidates) {
    let mut missing = BTreeMap::new();
    for Candidate { desired, .. } in candidates.values() {
        let above = desired.path.ancestors().zip(desired.source.ancestors()).skip(1);
        let absent =
            above.take_while(|(path, _)| !path.as_os_str().is_empty() && !candidates.contains_key(*path));
        missing.extend(absent.map(|(path, source)| (path.to_owned(), source.to_owned())));
    }
    for (path, source) in missing {
        let (shown, after) = (text::from_os(&path), Some(PathState::FOLDER));
        let desired =
            DesiredChange { path: path.clone(), shown, before: None, after, source, contents: None };
        candidates.insert(path, Candidate { desired, selected_by: SelectedBy::Nothing, has_set_id: false });
    }
}

/// The part of a change that is kept. Half of a rename is an addition or a deletion.
fn kept_part(change: &Change, kept: &HashSet<&str>, is_save: bool) -> Option<Change> {
    let half =
        |path: &String, kind| Change { path: path.clone(), change: kind, from: None, entry: change.entry };
    let has = |path: &String| kept.contains(&**path);
    match &change.from {
        Some(from) if has(&change.path) && (is_save || !has(from)) => {
            Some(half(&change.path, ChangeKind::Added))
        }
        Some(from) if !has(&change.path) => (!is_save && has(from)).then(|| half(from, ChangeKind::Deleted)),
        _ => {
            (has(&change.path) && !(is_save && change.change == ChangeKind::Deleted)).then(|| change.clone())
        }
    }
}
