//! Follows data through files, descriptors and the commands that move it between them.

use std::{mem::take, rc::Rc};

use belljar_model::Capability;

use super::{
    reader::Reader,
    script::Redirect,
    table::{Call, TABLE, Use},
    values::{is_unknown, plain},
};
use crate::{Origin, texts};

const MAX_PATH_BYTES: usize = 4096;
/// How many files of a folder are looked at when the folder is read.
const MAX_FOLDER_FILES: usize = 64;

/// What a descriptor is open on.
#[derive(Clone)]
pub enum Target {
    File { path: Rc<str>, appends: bool },
    Text(Rc<str>),
    Elsewhere,
}

pub fn base_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

/// The `host:port` of one of bash's paths for a connection.
fn socket(path: &str) -> Option<String> {
    Some(path.strip_prefix("/dev/tcp/").or(path.strip_prefix("/dev/udp/"))?.replace('/', ":"))
}

/// A file is known by one name whether or not it is compressed.
fn unpacked_name(path: &str) -> &str {
    TABLE.packed_endings.iter().fold(path, |path, ending| path.strip_suffix(ending).unwrap_or(path))
}

impl Reader {
    /// A path from the folder that the script starts in, without `.` and `..`.
    pub fn resolve(&mut self, path: &str) -> String {
        let path = self.symbols.reveal(path, MAX_PATH_BYTES);
        let is_whole =
            self.folders.0.is_empty() || path.starts_with(|first| "/~".contains(first) || is_unknown(first));
        let path = if is_whole { path } else { format!("{}/{path}", self.folders.0) };
        if !self.spend(path.len()) || path.len() > MAX_PATH_BYTES {
            return self.symbols.unknown(path);
        }
        let mut parts = Vec::new();
        for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
            if part == ".." && parts.last().is_some_and(|last| !matches!(*last, ".." | "~")) {
                parts.pop();
            } else {
                parts.push(part);
            }
        }
        [if path.starts_with('/') { "/" } else { "" }, &parts.join("/")].concat()
    }

    /// What the script has put at a path that is resolved, itself or by unpacking a folder above it.
    pub fn written(&mut self, path: &str) -> Option<String> {
        let above = || path.rmatch_indices('/').take(8).find_map(|(at, _)| self.files.get(&path[..=at]));
        let text = self.files.get(unpacked_name(path)).or_else(above)?.clone();
        self.spend(text.len()).then_some(text)
    }

    /// What a file, a folder or the files that fit a pattern may hold.
    pub fn read_file(&mut self, path: &str) -> String {
        if matches!(path, "-" | "/dev/stdin" | "/dev/fd/0") {
            return take(&mut self.input);
        }
        let path = self.resolve(path);
        if let Some(address) = socket(&path) {
            return self.exchange(&path[..8], &[&address], Vec::new());
        }
        let mut text = self.written(&path).unwrap_or_default();
        let start = path.split_once('*').map_or_else(|| format!("{path}/"), |(start, _)| start.into());
        let inside = self.files.range(start.clone()..).take_while(|(known, _)| known.starts_with(&start));
        let inside: Vec<_> = inside.take(MAX_FOLDER_FILES).map(|(_, text)| text.clone()).collect();
        for other in inside {
            self.append(&mut text, &other);
        }
        if texts::is_secret(&plain(&path)) {
            let is_environment = path.starts_with("/proc/");
            text += &self.source(if is_environment { Origin::Environment } else { Origin::Secret }, &path);
        }
        if text.is_empty() && path != "/dev/null" {
            self.symbols.unknown(("file", path)) + "\n"
        } else {
            text
        }
    }

    /// What these files hold, or the standard input if there are none.
    pub fn read_files<'a>(&mut self, paths: impl IntoIterator<Item = &'a str>) -> String {
        let mut text = None;
        for path in paths {
            let more = self.read_file(path);
            self.append(text.get_or_insert_default(), &more);
        }
        text.unwrap_or_else(|| take(&mut self.input))
    }

    /// Gives the text back if the path is the standard output.
    pub fn write_file(&mut self, path: &str, text: &str, appends: bool) -> String {
        if matches!(path, "-" | "/dev/stdout" | "/dev/fd/1") {
            return text.into();
        }
        let path = self.resolve(path);
        if !self.spend(text.len()) {
        } else if let Some(address) = socket(&path) {
            self.exchange(&path[..8], &[&address], self.symbols.marks(text));
        } else if let Some(consumer) = self.consumers.get(&path).cloned() {
            return self.with_input(text.into(), |this| this.run(&consumer, true));
        } else if !path.starts_with("/dev/") || path.starts_with("/dev/shm/") {
            if texts::is_start_up_file(&plain(&path)) {
                self.add_to_start_up(&path, text);
            }
            self.has_fed_fifo |= self.fifos.contains(&path);
            // A program in such a folder can be started by its name alone.
            if let Some((_, name)) = path.rsplit_once("bin/") {
                self.files.insert(format!("$PATH/{name}"), text.into());
            }
            let name = unpacked_name(&path);
            let mut whole = self.files.remove(name).filter(|_| appends).unwrap_or_default();
            self.append(&mut whole, text);
            self.files.insert(name.into(), whole);
        }
        String::new()
    }

    pub fn write_to(&mut self, target: &Target, text: &str) {
        if let Target::File { path, appends } = target {
            self.write_file(path, text, *appends);
        }
    }

    /// Opens a command's redirections. It gives the command's input and where its output goes, if they change those.
    pub fn redirect(&mut self, redirects: &[Redirect], is_lasting: bool) -> (Option<String>, Option<Target>) {
        let mut open = std::collections::BTreeMap::new();
        for Redirect { descriptor, operator, target } in redirects {
            let word = self.text(target);
            let descriptor = descriptor.unwrap_or(u32::from(!operator.starts_with('<')));
            let target = match word.parse::<u32>() {
                _ if operator == "<<<" => Target::Text((word + "\n").into()),
                Ok(other) if operator.ends_with('&') => {
                    open.get(&other).or(self.descriptors.get(&other)).cloned().unwrap_or(Target::Elsewhere)
                }
                _ if word.is_empty() || word == "-" => Target::Elsewhere,
                _ if word == "/dev/stdout" => continue,
                _ => {
                    if socket(&word).is_some() {
                        self.read_file(&word);
                    } else if descriptor > 1
                        && operator.contains('>')
                        && texts::is_start_up_file(&plain(&word))
                    {
                        self.place(Capability::StartUp, &word);
                    }
                    Target::File { path: word.into(), appends: operator.ends_with(">>") }
                }
            };
            open.insert(descriptor, target);
        }
        let input = open.get(&0).map(|target| match target {
            Target::File { path, .. } => self.read_file(path),
            Target::Text(text) => text.to_string(),
            Target::Elsewhere => String::new(),
        });
        let output = open.get(&1).cloned();
        if is_lasting {
            self.descriptors.extend(open);
            self.input = input.unwrap_or_else(|| take(&mut self.input));
            return (None, output);
        }
        (input, output)
    }

    /// Writes a file's text to a path that may be a file or a folder.
    pub fn copy_to(&mut self, destination: &str, source: &str, text: &str) {
        let is_folder = destination.ends_with(['/', '.', '~']);
        if !is_folder {
            self.write_file(destination, text, false);
        }
        if is_folder || !texts::is_start_up_file(&plain(destination)) {
            self.write_file(&format!("{destination}/{}", base_name(source)), text, false);
        }
    }

    pub fn copy(&mut self, call: &Call) {
        let folder = call.value(Use::Folder).map(|folder| format!("{folder}/"));
        let last = call.operands.split_last();
        let Some((destination, sources)) =
            folder.as_ref().map(|folder| (folder, &call.operands[..])).or(last)
        else {
            return;
        };
        for source in sources {
            let text = self.read_file(source);
            self.copy_to(destination, source, &text);
        }
    }

    fn archive<'a>(call: &'a Call) -> &'a str {
        let operand = || Some(call.operands.get(call.entry.skip.checked_sub(1)?)?.as_str());
        call.value(Use::Output).or_else(operand).unwrap_or("-")
    }

    pub fn pack(&mut self, call: &Call) -> String {
        let text = self.subshell(|this| {
            if let Some(folder) = call.value(Use::Folder) {
                this.folders.0 = this.resolve(folder);
            }
            this.read_files(call.rest().iter().map(String::as_str))
        });
        let packed = self.symbols.derived("archive", &text);
        self.write_file(Self::archive(call), &packed, true)
    }

    pub fn unpack(&mut self, call: &Call) -> String {
        let archive = Self::archive(call);
        let packed = self.read_file(archive);
        let text = self.symbols.derived("member", &packed);
        let mut folder = self.resolve(call.value(Use::Folder).unwrap_or("."));
        // Such a folder has much else in it, so only a folder named like the archive is taken to come from it.
        if matches!(folder.as_str(), "" | "~" | "/" | "/usr" | "/usr/local" | "/opt") {
            let name = unpacked_name(base_name(archive));
            let name = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
            folder = if folder.is_empty() { name.into() } else { format!("{folder}/{name}") };
        }
        if !self.symbols.marks(&text).is_empty() {
            self.files.insert(folder + "/", text.clone());
        }
        if call.has("-O") || call.has("-p") && call.entry.skip > 0 { text } else { String::new() }
    }
}
