//! Reads what the hooks inside Python, Node and bash say.
//!
//! A hook opens `/run/belljar/tell/at/KIND/SUBJECT/FRAME/...` just before an act, and sends text that it is about to
//! evaluate as `/run/belljar/tell/text/ID/PIECE/...`. The parts are percent-encoded, and an empty one is `-`. A frame is
//! `LINE:PATH`. No path in a message is ever looked up.

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use belljar_model::{FileAttempt, HOOKED_INTERPRETERS, HookMessage, HookedAct, StackFrame, text};
use percent_encoding::percent_decode;

use super::resolver::normalize;

const ACTS: &[u8] = b"/run/belljar/tell/at/";
const TEXTS: &[u8] = b"/run/belljar/tell/text/";
/// The read-only folder that the hooks are loaded from.
const HOOKS: &str = "/run/belljar/hooks";
const MAX_FRAMES: usize = 16;
const MAX_FRAME_BYTES: usize = 1024;

/// Gives a path in the project by way of `/project`.
type Canonical<'a> = &'a dyn Fn(&Path) -> PathBuf;

pub fn is_message(path: &Path) -> bool {
    [ACTS, TEXTS].iter().any(|start| path.as_os_str().as_bytes().starts_with(start))
}

/// Whether a read is of a hook's own file, which is no act of the program's.
pub fn loads_hook(read: &FileAttempt) -> bool {
    [&read.path].into_iter().chain(&read.target).all(|path| Path::new(path).starts_with(HOOKS))
}

/// None for a message that makes no sense.
pub fn parse(path: &Path, canonical: Canonical) -> Option<HookMessage> {
    let path = path.as_os_str().as_bytes();
    if let Some(rest) = path.strip_prefix(TEXTS) {
        let (id, pieces) = str::from_utf8(rest).ok()?.split_once('/')?;
        let id = text::from_bytes(&decode(id.as_bytes()));
        return Some(HookMessage::Text { id, digits: pieces.replace('/', "") });
    }
    let mut parts = path.strip_prefix(ACTS)?.split(|byte| *byte == b'/').map(decode);
    let (kind, subject) = (parts.next()?, parts.next()?);
    let kind = match &kind[..] {
        b"start" => {
            let name = HOOKED_INTERPRETERS.into_iter().find(|name| name.as_bytes() == subject.as_slice());
            return name.map(HookMessage::Started);
        }
        b"file" => HookedAct::File,
        b"network" => HookedAct::Network,
        b"exec" => HookedAct::Exec,
        b"command" => HookedAct::Command,
        b"env" => HookedAct::Environment,
        b"eval" => HookedAct::Evaluation,
        _ => return None,
    };
    let subject =
        if kind == HookedAct::File { shown(&subject, canonical)? } else { text::from_bytes(&subject) };
    let frames = parts.take(MAX_FRAMES).filter_map(|part| frame(&part, canonical)).collect();
    Some(HookMessage::Act { kind, subject, frames })
}

/// What the environment of an exec says of the hooks, if anything.
pub fn in_variables(variables: &[String], canonical: Canonical) -> Option<HookMessage> {
    let line = variables.iter().find_map(|variable| variable.strip_prefix("BELLJAR_AT="));
    let line = line.and_then(|line| frame(line.as_bytes(), canonical));
    let is_hooked = line.is_some() || variables.iter().any(|variable| variable.contains(HOOKS));
    is_hooked.then_some(HookMessage::Variables(line))
}

fn decode(part: &[u8]) -> Vec<u8> {
    if part == b"-" { Vec::new() } else { percent_decode(part).collect() }
}

fn frame(part: &[u8], canonical: Canonical) -> Option<StackFrame> {
    let colon = part.iter().position(|byte| *byte == b':').filter(|_| part.len() <= MAX_FRAME_BYTES)?;
    let line = str::from_utf8(&part[..colon]).ok()?.parse::<u32>().ok().filter(|line| *line > 0)?;
    Some(StackFrame { path: shown(&part[colon + 1..], canonical)?, line })
}

/// An absolute path as events show it.
fn shown(path: &[u8], canonical: Canonical) -> Option<String> {
    let path = Path::new(OsStr::from_bytes(path));
    path.is_absolute().then(|| text::from_os(canonical(&normalize(path))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn canonical(path: &Path) -> PathBuf {
        path.strip_prefix("/work/shop").map_or(path.to_owned(), |inner| Path::new("/project").join(inner))
    }

    fn told(rest: &str) -> Option<HookMessage> {
        parse(Path::new(&format!("/run/belljar/tell/{rest}")), &canonical)
    }

    fn at(line: u32, path: &str) -> StackFrame {
        StackFrame { path: path.to_owned(), line }
    }

    #[test]
    fn paths_are_decoded_and_written_as_in_events() {
        let frames = vec![at(3, "/project/a:b 100%.js"), at(9, "/tmp/c.js")];
        assert_eq!(
            told("at/file/%2Fwork%2Fshop%2Fx%2F..%2F.env/3:%2Fwork%2Fshop%2Fa:b 100%25.js/9%3A%2Ftmp%2Fc.js"),
            Some(HookMessage::Act { kind: HookedAct::File, subject: "/project/.env".into(), frames })
        );
        assert_eq!(told("at/start/node"), Some(HookMessage::Started("node")));
        assert_eq!(told("text/7/YWJj/-"), Some(HookMessage::Text { id: "7".into(), digits: "YWJj-".into() }));
    }

    #[test]
    fn nonsense_is_no_message_and_a_frame_in_no_file_is_left_out() {
        for rest in ["at/", "at/file", "at/file/relative", "at/start/perl", "at/clear/all", "text/7"] {
            assert_eq!(told(rest), None, "{rest}");
        }
        let long = format!("1:%2F{}", "x".repeat(MAX_FRAME_BYTES));
        assert_eq!(
            told(&format!("at/exec/-/1:<string>/0:%2Fa/-1:%2Fa/99999999999:%2Fa/../{long}")),
            Some(HookMessage::Act { kind: HookedAct::Exec, subject: String::new(), frames: Vec::new() })
        );
    }

    #[test]
    fn only_the_hooks_two_folders_hold_messages() {
        assert!(is_message(Path::new("/run/belljar/tell/at/start/bash")));
        for path in ["/run/belljar/tell/stimulus/x", "/run/belljar/tell/attack", "/tmp/run/belljar/tell/at/x"]
        {
            assert!(!is_message(Path::new(path)), "{path}");
        }
    }

    #[test]
    fn an_environment_says_whether_it_has_hooks_and_where_bash_is() {
        let of = |variable: &str| in_variables(&["A=1".to_owned(), variable.to_owned()], &canonical);
        assert_eq!(of("BASH_ENV=/run/belljar/hooks/x"), Some(HookMessage::Variables(None)));
        let line = Some(at(4, "/project/a.sh"));
        assert_eq!(of("BELLJAR_AT=4:/work/shop/a.sh"), Some(HookMessage::Variables(line)));
        assert_eq!(of("BELLJAR_AT=4:"), None);
    }
}
