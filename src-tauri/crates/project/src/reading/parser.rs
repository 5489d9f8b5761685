//! The reader's own end: Belljar's binary, started again as a sandbox's command.
//!
//! A request is a line with a [`Header`], and then the files' bytes. The answer is JSON.

use std::io::{self, BufRead};

use belljar_syntax::{Language, STACK_BYTES, SourceFile};

use crate::Helper;

pub const PARSER: Helper = Helper {
    name: "parser",
    argument: "--sandbox-read",
    memory_bytes: 1536 << 20,
    stack_bytes: STACK_BYTES,
    max_answer_bytes: 32 << 20,
};

/// Each file's path, language and size.
pub type Header = Vec<(String, Language, usize)>;

pub fn enter_reader_if_asked() {
    PARSER.enter_if_asked(answer);
}

fn answer(input: &mut dyn BufRead) -> io::Result<Vec<u8>> {
    let (mut line, mut files) = (String::new(), Vec::new());
    input.read_line(&mut line)?;
    for (path, language, size) in serde_json::from_str::<Header>(&line)? {
        let mut bytes = vec![0; size];
        input.read_exact(&mut bytes)?;
        files.push(SourceFile { path, language, bytes });
    }
    Ok(serde_json::to_vec(&belljar_syntax::read(&files))?)
}
