//! What the first bytes of a file say about how to run it.

use std::{
    ffi::OsString,
    fs::File,
    io::{self, Read},
    os::unix::{ffi::OsStringExt, fs::PermissionsExt},
    path::Path,
};

use rustix::fs::{Mode, OFlags};

/// Opens a regular file without ever waiting on a FIFO.
pub fn open_regular(path: &Path, flags: OFlags) -> io::Result<File> {
    let not_regular = || io::Error::other("it is not a regular file");
    if !path.metadata()?.is_file() {
        return Err(not_regular());
    }
    let flags = flags | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    if file.metadata()?.is_file() { Ok(file) } else { Err(not_regular()) }
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|meta| meta.is_file() && meta.permissions().mode() & 0o111 != 0)
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Head {
    pub format: Format,
    /// The interpreter and its argument, from a `#!` line.
    pub interpreter: Vec<OsString>,
    pub bom: bool,
    pub crlf: bool,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    #[default]
    Text,
    Utf16,
    Elf64,
    Elf32,
    Binary,
}

impl Head {
    pub fn of(path: &Path) -> io::Result<Self> {
        let mut bytes = Vec::new();
        open_regular(path, OFlags::RDONLY)?.take(1024).read_to_end(&mut bytes)?;
        Ok(Self::parse(&bytes))
    }

    fn parse(bytes: &[u8]) -> Self {
        let text = bytes.strip_prefix(b"\xef\xbb\xbf");
        let bom = text.is_some();
        let line = text.unwrap_or(bytes).split(|byte| *byte == b'\n').next().unwrap_or_default();
        let format = match bytes {
            [0x7f, b'E', b'L', b'F', 1, ..] => Format::Elf32,
            [0x7f, b'E', b'L', b'F', ..] => Format::Elf64,
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Format::Utf16,
            // An installer is often a script with an archive after it.
            _ if bytes.contains(&0) && !line.starts_with(b"#!") => Format::Binary,
            _ => Format::Text,
        };
        if format != Format::Text {
            return Self { format, ..Self::default() };
        }
        // As the kernel does: all that follows the interpreter is one argument.
        let shebang = line.strip_prefix(b"#!").unwrap_or_default().trim_ascii();
        let words = shebang
            .splitn(2, u8::is_ascii_whitespace)
            .map(<[u8]>::trim_ascii)
            .filter(|word| !word.is_empty());
        let interpreter = words.map(|word| OsString::from_vec(word.to_vec())).collect();
        Self { format, interpreter, bom, crlf: line.ends_with(b"\r") }
    }

    /// Whether the kernel can start it as it is, given an execute bit.
    pub fn starts_directly(&self) -> bool {
        self.format != Format::Text || !(self.interpreter.is_empty() || self.bom || self.crlf)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shebang_saved_on_windows_names_the_same_interpreter() {
        let clean = Head::parse(b"#! /usr/bin/env  python3\nprint(1)\n");
        let windows = Head::parse(b"\xef\xbb\xbf#!/usr/bin/env python3\r\nprint(1)\r\n");
        assert_eq!(clean.interpreter, ["/usr/bin/env", "python3"]);
        assert_eq!(windows.interpreter, clean.interpreter);
        assert!(clean.starts_directly() && windows.bom && windows.crlf && !windows.starts_directly());
    }

    #[test]
    fn formats_are_told_apart() {
        let format = |bytes: &[u8]| Head::parse(bytes).format;
        assert_eq!(format(b"\x7fELF\x02"), Format::Elf64);
        assert_eq!(format(b"\x7fELF\x01"), Format::Elf32);
        assert_eq!(format(b"\xff\xfee\0"), Format::Utf16);
        assert_eq!(format(b"PK\x03\x04\0"), Format::Binary);
        assert_eq!(format(b"#!/bin/sh\nexit\n\0\0"), Format::Text);
        assert_eq!(format(b""), Format::Text);
    }
}
