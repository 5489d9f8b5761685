//! Makes up a stand-in for each secret, and exchanges the two in a run's files.

use std::{io, path::Path};

use aho_corasick::{AhoCorasick, MatchKind};
use belljar_model::{PROJECT, Problem};
use belljar_workspace::{ProvidedFile, Workspace};
use rustix::rand::{GetRandomFlags, getrandom};

use super::{ProjectSecret, ProjectSecrets, table::token_prefix};

/// A line with fewer random characters could turn up by chance in a file, and have a real value put in its place.
const MIN_LENGTH: usize = 12;

/// Makes a stand-in. As far as it can be, it is as long as the real value and of its alphabet, so that checks of its
/// form pass.
pub fn make(real: &str) -> io::Result<String> {
    let line = |line: &str| {
        let prefix = token_prefix(line).unwrap_or_default();
        let body = line[prefix.len()..].trim_end_matches('=');
        let is_hex = body.len() >= 2 * MIN_LENGTH && body.bytes().all(|c| c.is_ascii_hexdigit());
        let alphabet: &[u8] = if is_hex { b"0123456789abcdef" } else { b"0123456789abcdefghijklmnopqrstuv" };
        let mut random = vec![0; body.len().max(MIN_LENGTH)];
        // The kernel always fills a request of up to 256 bytes.
        random.chunks_mut(256).try_for_each(|part| getrandom(part, GetRandomFlags::empty()).map(drop))?;
        let made: String =
            random.iter().map(|byte| alphabet[usize::from(*byte) % alphabet.len()] as char).collect();
        Ok(format!("{prefix}{made}{}", &line[prefix.len() + body.len()..]))
    };
    Ok(real.split('\n').map(line).collect::<io::Result<Vec<_>>>()?.join("\n"))
}

/// Replaces each of some texts with another.
struct Replacer<'a> {
    finder: AhoCorasick,
    replacements: Vec<&'a str>,
}

impl<'a> Replacer<'a> {
    fn new(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let (texts, replacements): (Vec<&str>, _) = pairs.unzip();
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(texts);
        Self { finder: finder.expect("the number and length of secrets are limited"), replacements }
    }

    fn apply(&self, old: &[u8]) -> Option<Vec<u8>> {
        self.finder.find(old)?;
        // A binary file would not survive a change of its length.
        let is_binary = old.contains(&0);
        let mut new = Vec::with_capacity(old.len());
        self.finder.replace_all_with_bytes(old, &mut new, |found, text, new| {
            let replacement = self.replacements[found.pattern()].as_bytes();
            new.extend(if is_binary && replacement.len() != text.len() { text } else { replacement });
            true
        });
        (new != old).then_some(new)
    }
}

impl ProjectSecret {
    fn is_in_its_file(&self, workspace: &Workspace) -> bool {
        const MAX_READ: u64 = 1 << 20;
        let project = Path::new(PROJECT);
        let bytes = workspace.read(&project.join(&self.file), project, MAX_READ).unwrap_or_default();
        self.value.text.split('\n').all(|line| memchr::memmem::find(&bytes, line.as_bytes()).is_some())
    }
}

impl ProjectSecrets {
    /// Each real value with its stand-in. A private key goes line by line, since files end their lines differently.
    fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.distinct().flat_map(|secret| secret.value.text.split('\n').zip(secret.stand_in.split('\n')))
    }

    /// The workspace with stand-ins in place of the real values, before any step has run in it.
    pub fn hide(&mut self, workspace: &Workspace) -> Result<Workspace, Problem> {
        self.secrets.iter_mut().for_each(|secret| secret.was_hidden = secret.is_in_its_file(workspace));
        let replacer = Replacer::new(self.pairs());
        workspace.with_stand_ins(&self.holders, &|bytes| replacer.apply(bytes))
    }

    /// Gives the workspace the copies of the templates, with stand-ins if it `hides` the secrets.
    pub fn copy_templates(&self, workspace: &Workspace, hides: bool) -> Result<(), Problem> {
        let files = self.copies.iter().filter(|copy| !copy.text.is_empty()).map(|copy| {
            let mut first = copy.text.clone();
            if hides {
                self.hide_in(&mut first);
            }
            ProvidedFile { path: &copy.path, beside: &copy.template, versions: [first, copy.text.clone()] }
        });
        workspace.provide(files)
    }

    /// A command line with stand-ins in place of the real values.
    pub fn hide_in(&self, line: &mut String) {
        if let Some(hidden) = Replacer::new(self.pairs()).apply(line.as_bytes()) {
            *line = String::from_utf8_lossy(&hidden).into_owned();
        }
    }

    fn restorer(&self) -> Replacer<'_> {
        Replacer::new(self.pairs().map(|(real, stand_in)| (stand_in, real)))
    }

    /// A file's contents as [`Self::restore`] would leave them. None if they hold no stand-in.
    pub fn restored(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        self.restorer().apply(bytes)
    }

    /// Puts the real values wherever their stand-ins are, once no process is left.
    pub fn restore(&mut self, workspace: &Workspace) -> Result<(), Problem> {
        let replacer = self.restorer();
        let restored = workspace.restore(&|bytes| replacer.apply(bytes));
        for secret in self.secrets.iter().filter(|secret| secret.was_hidden) {
            let file = &secret.file;
            let is_restored = restored.files.iter().any(|(area, path)| area == "project" && path == file);
            if !(self.incomplete_files.contains(file) || is_restored && secret.is_in_its_file(workspace)) {
                self.incomplete_files.push(file.clone());
            }
        }
        self.holders = restored.files;
        restored.failure.map_or(Ok(()), Err)
    }
}
