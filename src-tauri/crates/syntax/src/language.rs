//! Tells which parser a file needs.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    /// JavaScript or TypeScript.
    JavaScript,
    Python,
    Notebook,
    Shell,
}

impl Language {
    /// The language that a file's name gives, if it gives one.
    pub fn of_name(name: &str) -> Option<Self> {
        let name = name.rsplit('/').next()?.to_ascii_lowercase();
        if matches!(name.as_str(), "pkgbuild" | "apkbuild") {
            return Some(Self::Shell);
        }
        match name.rsplit_once('.')? {
            // A declaration file holds only types.
            (stem, "ts" | "mts" | "cts") if stem.ends_with(".d") => None,
            (_, "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx") => Some(Self::JavaScript),
            (_, "py" | "pyw") => Some(Self::Python),
            (_, "ipynb") => Some(Self::Notebook),
            (_, "sh" | "bash" | "zsh" | "ksh" | "command")
            | ("", "bashrc" | "bash_profile" | "bash_login" | "bash_logout" | "bash_aliases" | "profile")
            | ("", "zshrc" | "zshenv" | "zprofile" | "zlogin" | "zlogout" | "kshrc" | "envrc") => {
                Some(Self::Shell)
            }
            _ => None,
        }
    }

    /// The language that a `#!` line at the start of a file gives.
    pub fn of_start(start: &[u8]) -> Option<Self> {
        let line = start.strip_prefix(b"\xef\xbb\xbf").unwrap_or(start).strip_prefix(b"#!")?;
        let line = String::from_utf8_lossy(line.split(|byte| *byte == b'\n').next()?);
        let mut words = line.split_ascii_whitespace();
        let program = loop {
            let word = words.next()?;
            let word =
                ["-S", "--split-string="].iter().find_map(|mark| word.strip_prefix(mark)).unwrap_or(word);
            let name = word.trim_matches(['"', '\'']).rsplit('/').next()?;
            if matches!(word, "-u" | "--unset" | "-C" | "--chdir") {
                words.next();
            } else if !(word.starts_with('-')
                || word.contains('=')
                || matches!(name, "" | "env" | "busybox" | "npx"))
            {
                break name;
            }
        };
        // What follows a digit is a version, as in `python3.13t`.
        match program.split(|c: char| c.is_ascii_digit()).next()?.trim_end_matches('-') {
            "node" | "nodejs" | "bun" | "deno" | "tsx" | "ts-node" | "zx" => Some(Self::JavaScript),
            "python" | "pythonw" | "pypy" => Some(Self::Python),
            "uv" if words.next() == Some("run") => Some(Self::Python),
            "sh" | "bash" | "dash" | "ash" | "zsh" | "ksh" | "mksh" => Some(Self::Shell),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Language::{self, JavaScript, Notebook, Python, Shell};

    #[test]
    fn a_name_gives_its_language() {
        for (language, names) in [
            (Some(JavaScript), "a.js A.MJS a.cjs a.jsx a.ts a.mts a.cts a.tsx d.ts a.d.js lib/a.min.js"),
            (Some(Python), "setup.py a.PYW"),
            (Some(Notebook), "a.ipynb"),
            (Some(Shell), "a.sh a.bash a.zsh a.ksh a.command aur/PKGBUILD .bashrc home/.profile .envrc"),
            (None, "a.d.ts a.D.MTS a.d.cts a.json a.pyc js a.js/README cpu.profile"),
        ] {
            for name in names.split(' ') {
                assert_eq!(Language::of_name(name), language, "{name}");
            }
        }
    }

    #[test]
    fn a_first_line_gives_its_language() {
        for (start, language) in [
            ("#!/bin/sh", Some(Shell)),
            ("#! /bin/bash -e\n", Some(Shell)),
            ("#!/bin/busybox ash\n", Some(Shell)),
            ("\u{feff}#!/usr/bin/env node\r\n", Some(JavaScript)),
            ("#!/usr/bin/env -S deno run --allow-all\n", Some(JavaScript)),
            ("#!/usr/bin/env -Stsx\n", Some(JavaScript)),
            ("#!/usr/bin/env -S -u sh HOME=/a/bash python3.13t -u\n", Some(Python)),
            ("#!/usr/bin/python3.11\n", Some(Python)),
            ("#!/usr/bin/env -S uv run --script\n", Some(Python)),
            ("#!/usr/bin/perl python\n", None),
            ("#!/usr/bin/env\nnode", None),
            ("\n#!/bin/sh", None),
        ] {
            assert_eq!(Language::of_start(start.as_bytes()), language, "{start}");
        }
    }
}
