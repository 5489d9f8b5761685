//! The reader's own end: Belljar's binary, started again as a sandbox's command.
//!
//! It greets the host, and then answers each request with one line of JSON. A request is a line with a [`Header`], and
//! then the files' bytes.

use std::{
    io::{self, BufRead, Read, Write},
    thread,
};

use belljar_syntax::{Language, STACK_BYTES, SourceFile};

use crate::helper;

pub const ARGUMENT: &str = "--sandbox-read";
pub const GREETING: &[u8] = b"ready\n";
const MAX_MEMORY_BYTES: u64 = 1536 << 20;

/// Each file's path, language and size.
pub type Header = Vec<(String, Language, usize)>;

pub fn enter_reader_if_asked() {
    if helper::arguments_after(ARGUMENT).is_some() {
        helper::limit_memory(MAX_MEMORY_BYTES + STACK_BYTES as u64);
        let served = thread::Builder::new().stack_size(STACK_BYTES).spawn(serve).map(|thread| thread.join());
        std::process::exit(i32::from(!matches!(served, Ok(Ok(Ok(()))))));
    }
}

fn serve() -> io::Result<()> {
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    output.write_all(GREETING)?;
    loop {
        output.flush()?;
        let (mut line, mut files) = (String::new(), Vec::new());
        if input.read_line(&mut line)? == 0 {
            return Ok(());
        }
        for (path, language, size) in serde_json::from_str::<Header>(&line)? {
            let mut bytes = vec![0; size];
            input.read_exact(&mut bytes)?;
            files.push(SourceFile { path, language, bytes });
        }
        let mut answer = serde_json::to_vec(&belljar_syntax::read(&files))?;
        answer.push(b'\n');
        output.write_all(&answer)?;
    }
}
