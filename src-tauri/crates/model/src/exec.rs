//! What an exec really starts: an interpreter is better known by the code that it is given.

use crate::Exec;

const SHELLS: [&str; 7] = ["sh", "bash", "dash", "zsh", "ksh", "ash", "fish"];
const INTERPRETERS: [&str; 9] = ["python", "node", "nodejs", "perl", "ruby", "php", "lua", "bun", "pypy"];
/// Interpreters' options whose value is the next word.
const OPTIONS_WITH_VALUE: [&str; 15] = [
    "-W",
    "-X",
    "-o",
    "+o",
    "-O",
    "-r",
    "-C",
    "--require",
    "--import",
    "--loader",
    "--rcfile",
    "--input-type",
    "--conditions",
    "--title",
    "--env-file",
];
/// Option letters that take no value, and so can stand before one that does.
const FLAG_LETTERS: &str = "abBdEIlnOpPqRsStTuvwx0";
/// The last word of an `argv` that was too long to record whole.
pub const CUT_HERE: &str = "(cut here)";

/// Where an interpreter gets its code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Code<'a> {
    File(&'a str),
    /// A module's name, as in `python -m http.server`.
    Module(&'a str),
    Inline(&'a str),
    Input,
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

impl Exec {
    /// The program's path, with every link resolved.
    pub fn real_path(&self) -> &str {
        self.target.as_ref().unwrap_or(&self.path)
    }

    /// The real file's name without a version, such as `python` for `python3.11` and `node` for `node-22`.
    pub fn family(&self) -> &str {
        file_name(self.real_path()).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-')
    }

    pub fn is_shell(&self) -> bool {
        SHELLS.contains(&self.family()) || SHELLS.contains(&file_name(&self.path))
    }

    /// Where the program gets its code, or None if it is no interpreter. `argv[0]` is never looked at, since the program
    /// chooses it.
    pub fn code(&self) -> Option<Code<'_>> {
        let is_shell = self.is_shell();
        (is_shell || INTERPRETERS.contains(&self.family())).then_some(())?;
        let is_python = self.family().starts_with("py");
        let mut without_file = Code::Input;
        let mut words = self.argv.iter().skip(1).map(String::as_str);
        while let Some(word) = words.next() {
            let letters =
                word.strip_prefix('-').filter(|letters| !letters.starts_with('-')).unwrap_or_default();
            // The letter that takes code, and whatever follows it in the same word.
            let after = |wanted: &[char]| {
                let rest = letters.trim_start_matches(|c| FLAG_LETTERS.contains(c) && !wanted.contains(&c));
                rest.strip_prefix(wanted)
            };
            let long = |name: &str| {
                let rest = word.strip_prefix(name)?;
                rest.strip_prefix('=').or(rest.is_empty().then_some(rest))
            };
            let inline = match self.family() {
                _ if is_shell => letters.contains('c').then_some(""),
                _ if is_python => after(&['c']),
                "php" => after(&['r']),
                "node" | "nodejs" | "bun" if word == "-p" => Some(""),
                _ => after(&['e', 'E']).or(long("--eval")).or(long("--print")),
            };
            if let Some(attached) = inline {
                let is_code = |word: &&str| *word != "--" && !(is_shell && word.starts_with('-'));
                let next = || words.find(is_code).unwrap_or_default();
                return Some(Code::Inline(
                    Some(attached).filter(|code| !code.is_empty()).unwrap_or_else(next),
                ));
            }
            if let Some(attached) = after(&['m']).filter(|_| is_python) {
                let next = || words.next().unwrap_or_default();
                return Some(Code::Module(
                    Some(attached).filter(|name| !name.is_empty()).unwrap_or_else(next),
                ));
            }
            match word {
                "-" | "/dev/stdin" => return Some(Code::Input),
                // Node's test runner finds its own files.
                "--test" if self.family().starts_with("node") => without_file = Code::Module("node:test"),
                _ if word.starts_with("--no-test") || word.starts_with("--no_test") => {
                    without_file = Code::Input;
                }
                _ if is_shell && letters.contains('s') => break,
                _ if OPTIONS_WITH_VALUE.contains(&word) && !(is_python && word == "-O") => _ = words.next(),
                _ if word.starts_with('-') || (is_shell && word.starts_with('+')) => {}
                _ => return Some(Code::File(word)),
            }
        }
        Some(without_file)
    }

    /// The file that an interpreter is given, as written.
    pub fn script(&self) -> Option<&str> {
        match self.code()? {
            Code::File(script) => Some(script),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Attempt;

    #[test]
    fn an_interpreters_code_is_found_among_its_options() {
        for (line, code) in [
            ("/bin/bash -eu -o pipefail x.sh -c", Some(Code::File("x.sh"))),
            ("/bin/sh -ec ls", Some(Code::Inline("ls"))),
            ("/bin/sh -s -- -y", Some(Code::Input)),
            ("/usr/bin/python3.11 -W ignore -Im timeit pass", Some(Code::Module("timeit"))),
            ("/usr/bin/node -r a.js --no-warnings b.js", Some(Code::File("b.js"))),
            ("/usr/bin/node-22 /usr/bin/pnpm install", Some(Code::File("/usr/bin/pnpm"))),
            ("/usr/bin/node --test", Some(Code::Module("node:test"))),
            ("/usr/bin/node --test a.js", Some(Code::File("a.js"))),
            ("/usr/bin/node - --test", Some(Code::Input)),
            ("/usr/bin/node --test --no-test", Some(Code::Input)),
            ("/usr/bin/node --test --no_test=1", Some(Code::Input)),
            ("/usr/bin/node -e 1", Some(Code::Inline("1"))),
            ("/usr/bin/node --input-type module --eval=1", Some(Code::Inline("1"))),
            ("/usr/bin/node -pe 1", Some(Code::Inline("1"))),
            ("/usr/bin/python3 -Wignore::Magic -ucpass", Some(Code::Inline("pass"))),
            ("/usr/bin/python3 -mtimeit", Some(Code::Module("timeit"))),
            ("/usr/bin/perl -Mvalue -leprint", Some(Code::Inline("print"))),
            ("/usr/bin/php -r 1;", Some(Code::Inline("1;"))),
            ("/bin/sh +x -c -e ls", Some(Code::Inline("ls"))),
            ("/usr/bin/cat x.sh", None),
        ] {
            let mut argv: Vec<String> = line.split(' ').map(Into::into).collect();
            let path = std::mem::replace(&mut argv[0], "forged".into());
            let exec = Exec {
                parent: 1,
                path,
                target: None,
                argv,
                cwd: None,
                input: None,
                package_script: None,
                attempt: Attempt::ALLOWED,
            };
            assert_eq!(exec.code(), code, "{line}");
        }
    }
}
