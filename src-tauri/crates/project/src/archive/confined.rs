//! Runs the unpacker in a sealed sandbox.

use std::{
    io,
    path::{Path, PathBuf},
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use belljar_model::{Detail, FileOperation, Problem, ProblemCode, Sighting, text};
use belljar_safe_fs::ProjectSource;
use belljar_sandbox::Sandbox;
use belljar_tasks::blocking;
use tokio::{io::AsyncReadExt, sync::mpsc};

use super::{
    archive_format::ArchiveFormat,
    outcome::{MAX_BYTES, MAX_MS, SkippedEntries, UnpackError},
    unpacker,
};
use crate::{Projects, ScanProgress, helper};

const MAX_ANSWER_LENGTH: u64 = 1 << 20;

/// Gives the folder in `scratch` that holds the files. The outer error is the sandbox's, the inner the archive's.
pub async fn unpack(
    projects: &Projects,
    scratch: &Path,
    source: ProjectSource,
    kind: ArchiveFormat,
    progress: Arc<ScanProgress>,
) -> Result<Result<(PathBuf, SkippedEntries), UnpackError>, Problem> {
    let (projects, folder) = (projects.clone(), scratch.to_owned());
    let arguments = unpacker::arguments(kind, source.only.as_deref().unwrap_or_default());
    let (backend, spec) =
        blocking(move || helper::prepare(&projects, &folder, Some(&source), arguments, MAX_BYTES)).await?;
    let (sightings, mut sighted) = mpsc::channel(1024);
    let counted = progress.clone();
    tokio::spawn(async move {
        while let Some(Sighting { detail, .. }) = sighted.recv().await {
            let is_new = matches!(detail, Detail::File(file) if file.operation == FileOperation::Create);
            counted.files.fetch_add(is_new.into(), Ordering::Relaxed);
        }
    });
    let Sandbox { control, mut streams, ended, .. } =
        backend.launch(spec, sightings, Box::new(|_| None)).await?;

    let (_, stdout) = streams.outputs.remove(0);
    let read_answer = async {
        let mut answer = Vec::new();
        stdout.take(MAX_ANSWER_LENGTH).read_to_end(&mut answer).await?;
        io::Result::Ok(answer)
    };
    let heard = tokio::select! {
        heard = tokio::time::timeout(Duration::from_millis(MAX_MS), read_answer) => Some(heard),
        () = helper::cancelled(&progress) => None,
    };
    // The files are taken only once nothing is left that could change them.
    control.stop();
    let exit = ended.await.map_err(|error| Problem::sandbox("wait for the unpacker", error))?;
    exit.failure.map_or(Ok(()), Err)?;

    let heard = heard.ok_or_else(|| {
        Problem::new(ProblemCode::BadArchive, "Unpacking was cancelled.", "Open the archive again.")
    })?;
    let Ok(answer) = heard else { return Ok(Err(UnpackError::TooSlow)) };
    let answer =
        answer.map_err(|error| Problem::sandbox("read the unpacker's answer", text::cause(&error)))?;
    let outcome: Result<SkippedEntries, UnpackError> =
        serde_json::from_slice(&answer).unwrap_or(Err(UnpackError::Crashed));
    // A workspace keeps the sandbox's /tmp under that name.
    let files = scratch.join(unpacker::OUTPUT.trim_start_matches('/'));
    Ok(outcome.map(|left_out| (files, left_out)))
}
