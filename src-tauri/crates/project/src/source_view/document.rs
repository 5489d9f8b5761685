//! Turns a file into the text that is shown, with its lines numbered as events and findings number them.

use std::{
    fs::File,
    io::{self, Read, Seek},
};

use belljar_model::{Problem, SourceDocument, ViewedFile, text};
use belljar_preflight::decode;
use belljar_store::{SourceContents, SourceTree, SourceVersion};
use belljar_syntax::Language;

const MAX_BYTES: usize = 16 << 20;
/// This much of a file tells whether it is text, and is all that is read of one that is not.
const HEAD_BYTES: usize = 64 << 10;
const LONE_RETURNS: &str = "A carriage return ends a line here, as it does for this file's interpreter. Some of \
                            preflight's findings count only line feeds, and so name an earlier line.";

pub fn read_source(tree: &SourceTree, file: &ViewedFile) -> Result<SourceDocument, Problem> {
    let (ViewedFile::Path(name) | ViewedFile::Dropped(name)) = file;
    let SourceVersion { contents, mut notes } = tree.open(file)?;
    let document = match contents {
        SourceContents::Link(target) => {
            SourceDocument { link_target: Some(text::from_os(target)), ..SourceDocument::default() }
        }
        SourceContents::File(open) => {
            // What was dropped has run, whatever it looks like.
            let is_code = matches!(file, ViewedFile::Dropped(_)) || Language::of_name(name).is_some();
            read(&open, name, is_code, &mut notes).map_err(|error| Problem::unreadable(name, &error))?
        }
    };
    Ok(SourceDocument { note: (!notes.is_empty()).then(|| notes.join(" ")), ..document })
}

fn read(
    mut file: &File,
    name: &str,
    is_code: bool,
    notes: &mut Vec<&'static str>,
) -> io::Result<SourceDocument> {
    let (size, mut bytes) = (file.metadata()?.len(), Vec::new());
    // Comparing two versions moves the position.
    file.rewind()?;
    file.take(HEAD_BYTES as u64).read_to_end(&mut bytes)?;
    let language = Language::of_name(name).or_else(|| Language::of_start(&bytes));
    let is_binary = bytes.starts_with(b"\x7fELF") || (!is_code && looks_binary(&decode(bytes.clone())));
    if !is_binary {
        file.take((MAX_BYTES - bytes.len()) as u64).read_to_end(&mut bytes)?;
    }
    let is_whole = bytes.len() as u64 >= size;

    let mut text =
        String::from_utf8(decode(bytes)).unwrap_or_else(|error| text::from_bytes(error.as_bytes()));
    if text.contains('\r') {
        text = text.replace("\r\n", "\n");
    }
    // To a shell, a lone carriage return is a part of a word.
    if language.is_some_and(|language| language != Language::Shell) && text.contains('\r') {
        text = text.replace('\r', "\n");
        notes.push(LONE_RETURNS);
    }
    // Spelling out bytes makes a text longer.
    let cut = !is_whole || text.len() > MAX_BYTES;
    text.truncate(text.floor_char_boundary(MAX_BYTES));
    Ok(SourceDocument { text, size, is_binary, cut, link_target: None, note: None })
}

/// A script can have a NUL in it or an archive after it, so a file that starts with a line of text counts as text.
fn looks_binary(head: &[u8]) -> bool {
    let unreadable = |bytes: &[u8]| -> usize {
        let controls = bytes.iter().filter(|byte| matches!(**byte, 0..=8 | 14..=26 | 28..=31)).count();
        controls + bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum::<usize>()
    };
    let first_line = head.split(|byte| *byte == b'\n').next().unwrap_or_default();
    !head.starts_with(b"#!") && unreadable(first_line) > 0 && unreadable(head) > head.len() / 10 + 4
}

#[cfg(test)]
mod tests {
    use super::{super::project_of, *};

    fn document(name: &str, bytes: &[u8]) -> SourceDocument {
        let (tree, _root) = project_of(&[(name, bytes)]);
        read_source(&tree, &ViewedFile::Path(name.to_owned())).unwrap()
    }

    #[test]
    fn lines_end_where_the_files_interpreter_ends_them() {
        let cases: [(&str, &[u8], &str); 6] = [
            ("a.txt", b"\xef\xbb\xbfone\r\ntwo", "one\ntwo"),
            ("a.txt", b"\xff\xfea\0\r\0\n\0\xe9\0", "a\né"),
            ("a.txt", b"caf\xe9\n", "caf\\xe9\n"),
            ("a.sh", b"# one\rtwo\n", "# one\rtwo\n"),
            ("a.py", b"# one\rtwo\r\n", "# one\ntwo\n"),
            ("a", b"#!/usr/bin/node\n// one\rtwo", "#!/usr/bin/node\n// one\ntwo"),
        ];
        for (name, bytes, text) in cases {
            let document = document(name, bytes);
            assert_eq!((&*document.text, document.is_binary, document.cut), (text, false, false));
        }
        assert!(document("a.py", b"a\rb").note.is_some() && document("a.py", b"a\r\nb").note.is_none());
    }

    #[test]
    fn a_script_with_binary_data_in_it_is_text() {
        let with_payload = |start: &str| [start.as_bytes(), &[0; 100_000][..], &b"\nlast"[..]].concat();
        for (name, start) in [("a", "echo one\nexit\n"), ("a", "#!/bin/sh "), ("a.js", "//")] {
            let document = document(name, &with_payload(start));
            assert!(!document.is_binary && !document.cut && document.text.ends_with("last"), "{start}");
        }
        let archive = document("a", &with_payload("PK"));
        assert!(archive.is_binary && archive.cut && archive.text.starts_with("PK"));
    }

    #[test]
    fn only_a_file_past_the_limit_is_cut() {
        for (size, cut) in [(MAX_BYTES, false), (MAX_BYTES + 1, true)] {
            let document = document("a.txt", &vec![b'a'; size]);
            assert_eq!((document.text.len(), document.size, document.cut), (MAX_BYTES, size as u64, cut));
        }
    }
}
