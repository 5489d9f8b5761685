//! `belljar keep`.

mod applying;
mod command_line;
mod crashes;
mod damage;
mod guards;
mod lineage;
mod random;
mod saving;

use std::{
    collections::BTreeMap,
    fs::{self, Permissions},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
};

use crate::harness::*;

type Tree = BTreeMap<PathBuf, String>;

/// Each path's type, mode, and contents or target. What is locked is opened for a moment.
fn tree(root: &Path) -> Tree {
    fn add(root: &Path, path: &Path, all: &mut Tree) {
        let meta = fs::symlink_metadata(path).unwrap();
        let needed = if meta.is_dir() { 0o500 } else { 0o400 };
        let is_locked = meta.mode() & needed != needed;
        let chmod =
            |mode| is_locked.then(|| fs::set_permissions(path, Permissions::from_mode(mode)).unwrap());
        chmod(meta.mode() | needed);
        let mut contents = String::new();
        if meta.is_dir() {
            fs::read_dir(path).unwrap().for_each(|entry| add(root, &entry.unwrap().path(), all));
        } else if meta.is_file() {
            contents = String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
        } else if meta.is_symlink() {
            contents = format!("{:?}", fs::read_link(path).unwrap());
        }
        chmod(meta.mode());
        all.insert(path.strip_prefix(root).unwrap().to_owned(), format!("{:o} {contents}", meta.mode()));
    }
    let mut all = Tree::new();
    add(root, root, &mut all);
    all
}

fn names(root: &Path) -> Vec<String> {
    tree(root).into_keys().skip(1).map(|path| path.to_string_lossy().into_owned()).collect()
}

fn id_of(run: Finished) -> String {
    run.report["id"].as_str().unwrap_or_else(|| panic!("no report\n{run}")).to_owned()
}

#[track_caller]
fn ran(s: &Scratch, script: &str) -> String {
    id_of(s.sh(&format!("set -e; umask 22; {script}")).run().succeeds())
}

/// The id of a run that goes on from the run `earlier`.
#[track_caller]
fn went_on(s: &Scratch, earlier: &str, script: &str) -> String {
    id_of(s.sh(&format!("set -e; umask 22; {script}")).options(&format!("--from {earlier}")).run().succeeds())
}

fn stored(s: &Scratch, id: &str) -> PathBuf {
    s.data.join("belljar/runs").join(id)
}

/// Takes from a run what the first release did not store.
fn make_old(s: &Scratch, id: &str) {
    let code = "import shutil, sqlite3; shutil.rmtree('inherited', True); db = sqlite3.connect('run.db'); \
                db.executescript('CREATE TABLE old AS SELECT area, path, shown, old_mode, old_size, old_target, \
                old_sha256, new_mode, new_size, new_target FROM changes; DROP TABLE changes; \
                ALTER TABLE old RENAME TO changes'); db.close()";
    s.python(code).path(stored(s, id)).unconfined().run().succeeds();
}

/// `words` are split at spaces.
fn keep<'a>(s: &'a Scratch, id: &str, words: &str) -> Job<'a> {
    s.belljar(["keep", id].into_iter().chain(words.split(' ')))
}

/// What is left out, and whether naming it would keep it.
fn left_out(keeping: &Value) -> Vec<(&str, bool)> {
    let all = keeping["left_out"].as_array().unwrap().iter();
    all.map(|left| (left["path"].as_str().unwrap(), left["can_be_named"] == true)).collect()
}

/// Applying a job's run gives what running it unconfined gives, and an undo gives the first tree back.
#[track_caller]
fn applies_as_unconfined(s: &Scratch, job: &Job) {
    let first = tree(&s.project);
    let run = job.run().succeeds();
    let (id, output) = (run.report["id"].as_str().unwrap(), run.out());
    assert_eq!(tree(&s.project), first);
    let keeping = keep(s, id, "--apply --json --yes").run().succeeds().json();
    assert_eq!(left_out(&keeping), []);
    let applied = tree(&s.project);
    if applied != first {
        keep(s, id, "--undo").run().succeeds();
        assert_eq!(tree(&s.project), first, "after the undo of\n{output}");
    }
    job.unconfined().run().prints(&output);
    assert_eq!(applied, tree(&s.project), "after\n{output}");
}
