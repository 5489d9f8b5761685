//! How each of the latest projects was run, kept from one launch to the next.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::PathBuf,
    time::{SystemTime, UNIX_EPOCH},
};

use belljar_engine::{Engine, Start};
use belljar_model::{PastChoice, Problem, RunChoice, RunSubject};
use belljar_project::Target;
use gtk::glib;
use serde::{Deserialize, Serialize};
use tauri::State;

use super::listed_profile;
use crate::{app_engine::AppEngine, grants::OpenedPaths};

const MAX_PROJECTS: usize = 100;

#[derive(Serialize, Deserialize)]
struct StoredChoice {
    project: String,
    is_script: bool,
    choice: RunChoice,
}

/// Tells a project from whatever is later downloaded to the same path. A file that is written to becomes another.
fn identity(target: &Target) -> Option<String> {
    if let Some(source) = target.fetched() {
        return Some(source.pin());
    }
    let found = fs::metadata(&target.path).ok()?;
    let born: Option<SystemTime> = found.created().ok().filter(|_| found.is_dir());
    let time = born.or(found.modified().ok())?.duration_since(UNIX_EPOCH).ok()?;
    Some(format!("inode {} of {}", found.ino(), time.as_nanos()))
}

fn file(engine: &Engine) -> PathBuf {
    engine.store.folders.data.join("choices.json")
}

/// The file is only a convenience, so one that is missing or damaged means that nothing is remembered.
fn load(engine: &Engine) -> Vec<StoredChoice> {
    fs::read(file(engine)).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default()
}

/// The last choice for each project, the latest first.
#[tauri::command]
pub async fn past_choices(
    engine: State<'_, AppEngine>,
    opened: State<'_, OpenedPaths>,
    subject: RunSubject,
) -> Result<Vec<PastChoice>, Problem> {
    let Start::Target(target) = opened.resolve(subject)? else { return Ok(Vec::new()) };
    let list = move |engine: Engine| {
        let project = identity(&target);
        let compare = |stored: StoredChoice| PastChoice {
            is_same_project: project.as_ref() == Some(&stored.project),
            is_script: stored.is_script,
            choice: stored.choice,
        };
        Ok(load(&engine).into_iter().map(compare).collect::<Vec<_>>())
    };
    engine.blocking(list).await
}

#[tauri::command]
pub async fn remember_choice(
    engine: State<'_, AppEngine>,
    opened: State<'_, OpenedPaths>,
    subject: RunSubject,
    choice: RunChoice,
) -> Result<(), Problem> {
    let Start::Target(target) = opened.resolve(subject)? else { return Ok(()) };
    let remember = move |engine: Engine| -> Result<(), Problem> {
        if let RunChoice::Command { profile } = &choice {
            listed_profile(&engine, profile)?;
        }
        let Some(project) = identity(&target) else { return Ok(()) };
        let mut all = load(&engine);
        all.retain(|stored| stored.project != project);
        let is_script = target.unpacked.is_none() && target.path.is_file();
        all.insert(0, StoredChoice { project, is_script, choice });
        all.truncate(MAX_PROJECTS);
        if let Ok(json) = serde_json::to_vec(&all)
            && let Err(error) = glib::file_set_contents(file(&engine), &json)
        {
            tracing::debug!(%error, "could not remember the choice");
        }
        Ok(())
    };
    engine.blocking(remember).await
}
