//! The host's end of one confined reader. Its methods block, and can't be called inside a runtime.

use std::{io, time::Duration};

use belljar_model::{Problem, text};
use belljar_sandbox::{ProgramInput, ProgramOutput, Sandbox, SandboxControl, SandboxExit};
use belljar_syntax::{Facts, SourceFile};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, BufWriter},
    runtime::{self, Runtime},
    sync::{mpsc, oneshot},
};

use super::{
    answer, cut_short,
    halving::Failure,
    parser::{ARGUMENT, GREETING, Header},
};
use crate::{Projects, ScanProgress, helper};

const MAX_ANSWER_BYTES: u64 = 32 << 20;
/// A reader has no reason to write a file.
const MAX_DISK_BYTES: u64 = 1 << 20;
const TIME_TO_START: Duration = Duration::from_secs(30);
const TIME_TO_END: Duration = Duration::from_secs(5);
const PIPE_BYTES: usize = 64 << 10;

pub struct ReaderProcess {
    control: Box<dyn SandboxControl>,
    input: BufWriter<ProgramInput>,
    output: BufReader<ProgramOutput>,
    /// None once it has been waited for.
    ended: Option<oneshot::Receiver<SandboxExit>>,
    runtime: Runtime,
    _scratch: TempDir,
}

impl ReaderProcess {
    pub fn start(projects: &Projects) -> Result<Self, Problem> {
        let scratch = belljar_config::scratch_folder(&projects.store.folders.data)?;
        let (backend, spec) =
            helper::prepare(projects, scratch.path(), None, vec![ARGUMENT.into()], MAX_DISK_BYTES)?;
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Problem::sandbox("start the parser", text::cause(&error)))?;
        let (sightings, mut sighted) = mpsc::channel(1024);
        let launch = backend.launch(spec, sightings, Box::new(|_| None));
        runtime.spawn(async move { while sighted.recv().await.is_some() {} });
        let Sandbox { control, mut streams, ended, .. } = runtime.block_on(launch)?;
        let output = BufReader::with_capacity(PIPE_BYTES, streams.outputs.remove(0).1);
        let input = BufWriter::with_capacity(PIPE_BYTES, streams.input);
        let mut process = Self { control, input, output, ended: Some(ended), runtime, _scratch: scratch };

        // The greeting tells a reader that can't start from one that a file has crashed.
        let mut greeting = vec![0; GREETING.len()];
        let greeted = process.output.read_exact(&mut greeting);
        let heard =
            process.runtime.block_on(async { tokio::time::timeout(patiently(TIME_TO_START), greeted).await });
        if matches!(heard, Ok(Ok(_))) && greeting == GREETING {
            return Ok(process);
        }
        let failure = process.end().and_then(|exit| exit.failure);
        Err(failure.unwrap_or_else(|| Problem::sandbox("start the parser", "it did not answer")))
    }

    /// After a failure, the process is of no more use.
    pub fn ask(
        &mut self,
        files: &[&SourceFile],
        limit: Duration,
        progress: &ScanProgress,
    ) -> Result<Facts, Failure> {
        let line = self.runtime.block_on(async {
            tokio::select! {
                line = exchange(&mut self.input, &mut self.output, files) => line.map_err(|_| Failure::Crashed),
                () = tokio::time::sleep(patiently(limit)) => Err(Failure::TooSlow),
                () = helper::cancelled(progress) => Err(Failure::Halted(cut_short("it was cancelled"))),
            }
        })?;
        answer::parse(&line, files).ok_or(Failure::Crashed)
    }

    fn end(&mut self) -> Option<SandboxExit> {
        let ended = self.ended.take()?;
        self.control.stop();
        self.runtime.block_on(async { tokio::time::timeout(TIME_TO_END, ended).await }).ok()?.ok()
    }
}

/// Its folders are removed only once nothing is left that could write in them.
impl Drop for ReaderProcess {
    fn drop(&mut self) {
        self.end();
    }
}

fn patiently(limit: Duration) -> Duration {
    limit * belljar_test_hooks::pretend::slowness()
}

async fn exchange(
    input: &mut BufWriter<ProgramInput>,
    output: &mut BufReader<ProgramOutput>,
    files: &[&SourceFile],
) -> io::Result<Vec<u8>> {
    let header: Header =
        files.iter().map(|file| (file.path.clone(), file.language, file.bytes.len())).collect();
    input.write_all(&serde_json::to_vec(&header)?).await?;
    input.write_all(b"\n").await?;
    for file in files {
        input.write_all(&file.bytes).await?;
    }
    input.flush().await?;
    let mut line = Vec::new();
    output.take(MAX_ANSWER_BYTES).read_until(b'\n', &mut line).await?;
    if line.ends_with(b"\n") { Ok(line) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}
