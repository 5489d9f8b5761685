//! Both ends of a helper that takes hostile bytes on its standard input, in a sealed sandbox with an empty project.
//!
//! The helper greets the host, and then answers each request. An answer is its length in eight bytes, and then its
//! contents.

use std::{
    io::{self, BufRead, Write},
    thread,
    time::Duration,
};

use belljar_model::{Problem, text};
use belljar_sandbox::{ProgramInput, ProgramOutput, Sandbox, SandboxControl, SandboxExit};
use tempfile::TempDir;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader, BufWriter},
    runtime::{self, Runtime},
    sync::{mpsc, oneshot},
};

use crate::{Projects, ScanProgress, helper};

const GREETING: &[u8] = b"ready\n";
/// Such a helper has no reason to write a file.
const MAX_DISK_BYTES: u64 = 1 << 20;
const TIME_TO_START: Duration = Duration::from_secs(30);
const TIME_TO_END: Duration = Duration::from_secs(5);
const PIPE_BYTES: usize = 64 << 10;

/// One kind of helper, and its limits.
pub struct Helper {
    /// What messages call it, such as "parser".
    pub name: &'static str,
    /// The first argument with which Belljar's binary becomes this helper.
    pub argument: &'static str,
    pub memory_bytes: u64,
    pub stack_bytes: usize,
    pub max_answer_bytes: u64,
}

/// Reads one request, and gives its answer.
type Answerer = fn(&mut dyn BufRead) -> io::Result<Vec<u8>>;

impl Helper {
    /// Answers requests and never returns, if a sandbox started this process as this helper.
    pub fn enter_if_asked(&self, answer: Answerer) {
        if helper::arguments_after(self.argument).is_some() {
            helper::limit_memory(self.memory_bytes + self.stack_bytes as u64);
            let server = thread::Builder::new().stack_size(self.stack_bytes).spawn(move || serve(answer));
            std::process::exit(i32::from(!matches!(server.map(|thread| thread.join()), Ok(Ok(Ok(()))))));
        }
    }
}

fn serve(answer: Answerer) -> io::Result<()> {
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    output.write_all(GREETING)?;
    loop {
        output.flush()?;
        if input.fill_buf()?.is_empty() {
            return Ok(());
        }
        let contents = answer(&mut input)?;
        output.write_all(&(contents.len() as u64).to_le_bytes())?;
        output.write_all(&contents)?;
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HelperFailure {
    /// It died, ran out of memory, or gave too long an answer.
    Crashed,
    TooSlow,
    Cancelled,
}

/// The host's end. Its methods block, and can't be called inside a runtime.
pub struct HelperProcess {
    control: Box<dyn SandboxControl>,
    input: BufWriter<ProgramInput>,
    output: BufReader<ProgramOutput>,
    max_answer_bytes: u64,
    /// None once it has been waited for.
    ended: Option<oneshot::Receiver<SandboxExit>>,
    runtime: Runtime,
    _scratch: TempDir,
}

impl HelperProcess {
    pub fn start(projects: &Projects, kind: &Helper) -> Result<Self, Problem> {
        let step = format!("start the {}", kind.name);
        let scratch = belljar_config::scratch_folder(&projects.store.folders.data)?;
        let (backend, spec) =
            helper::prepare(projects, scratch.path(), None, vec![kind.argument.into()], MAX_DISK_BYTES)?;
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Problem::sandbox(&step, text::cause(&error)))?;
        let (sightings, mut sighted) = mpsc::channel(1024);
        let launch = backend.launch(spec, sightings, Box::new(|_| None));
        runtime.spawn(async move { while sighted.recv().await.is_some() {} });
        let Sandbox { control, mut streams, ended, .. } = runtime.block_on(launch)?;
        let mut process = Self {
            control,
            output: BufReader::with_capacity(PIPE_BYTES, streams.outputs.remove(0).1),
            input: BufWriter::with_capacity(PIPE_BYTES, streams.input),
            max_answer_bytes: kind.max_answer_bytes,
            ended: Some(ended),
            runtime,
            _scratch: scratch,
        };

        // The greeting tells a helper that can't start from one that a request has crashed.
        let mut greeting = vec![0; GREETING.len()];
        let greeted = process.output.read_exact(&mut greeting);
        let heard =
            process.runtime.block_on(async { tokio::time::timeout(patiently(TIME_TO_START), greeted).await });
        if matches!(heard, Ok(Ok(_))) && greeting == GREETING {
            return Ok(process);
        }
        let failure = process.end().and_then(|exit| exit.failure);
        Err(failure.unwrap_or_else(|| Problem::sandbox(&step, "it did not answer")))
    }

    /// Sends the parts of a request. The answer is as hostile as the request. After a failure, the process is of no
    /// more use.
    pub fn ask(
        &mut self,
        request: &[&[u8]],
        limit: Duration,
        progress: &ScanProgress,
    ) -> Result<Vec<u8>, HelperFailure> {
        let Self { input, output, max_answer_bytes, runtime, .. } = self;
        let exchange = async {
            for part in request {
                input.write_all(part).await?;
            }
            input.flush().await?;
            read_answer(output, *max_answer_bytes).await
        };
        runtime.block_on(async {
            tokio::select! {
                answer = exchange => answer.map_err(|_| HelperFailure::Crashed),
                () = tokio::time::sleep(patiently(limit)) => Err(HelperFailure::TooSlow),
                () = helper::cancelled(progress) => Err(HelperFailure::Cancelled),
            }
        })
    }

    fn end(&mut self) -> Option<SandboxExit> {
        let ended = self.ended.take()?;
        self.control.stop();
        self.runtime.block_on(async { tokio::time::timeout(TIME_TO_END, ended).await }).ok()?.ok()
    }
}

/// Its folders are removed only once nothing is left that could write in them.
impl Drop for HelperProcess {
    fn drop(&mut self) {
        self.end();
    }
}

fn patiently(limit: Duration) -> Duration {
    limit * belljar_test_hooks::pretend::slowness()
}

async fn read_answer(output: &mut (impl AsyncRead + Unpin), max_bytes: u64) -> io::Result<Vec<u8>> {
    let length = output.read_u64_le().await?;
    if length > max_bytes {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut answer = vec![0; length as usize];
    output.read_exact(&mut answer).await?;
    Ok(answer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_is_taken_only_whole_and_within_its_bound() {
        let runtime = runtime::Builder::new_current_thread().build().unwrap();
        let read = |length: u64, contents: &[u8]| {
            let sent = [&length.to_le_bytes()[..], contents].concat();
            runtime.block_on(read_answer(&mut &sent[..], 4)).ok()
        };
        assert_eq!(read(4, b"four"), Some(b"four".to_vec()));
        assert_eq!([read(4, b"cut"), read(5, b"large"), read(u64::MAX, b"")], [None, None, None]);
    }
}
