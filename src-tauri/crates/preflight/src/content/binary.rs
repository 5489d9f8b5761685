//! What a file really is, whatever its name says.

use memchr::memmem;

use super::at_place;
use crate::{
    found::Sight,
    rules::{NAMES, SIGNS},
};

pub fn executable(head: &[u8], extension: &str) -> Option<Sight> {
    let system = match head {
        [0x7f, b'E', b'L', b'F', 1 | 2, 1 | 2, ..] => "Linux",
        [b'M', b'Z', ..] if memmem::find(head, b"PE\0\0").is_some() => "Windows",
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] | [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 1..=8, ..] => "macOS",
        _ => return None,
    };
    // `MZ=0/*…` is a valid start for a script.
    if system == "Windows" && (NAMES.code.contains(extension) || NAMES.shell.contains(extension)) {
        return None;
    }
    Some(if NAMES.media.contains(extension) {
        Sight::new("concealed.disguised", 1, format!("a compiled program for {system}"))
    } else {
        Sight::new("file.executable", 1, system)
    })
}

/// A video stream shares `.ts` with TypeScript.
pub fn is_video(head: &[u8]) -> bool {
    head.len() > 1880 && head.iter().step_by(188).all(|byte| *byte == 0x47) && head.contains(&0)
}

pub fn is_pickle(head: &[u8], extension: &str) -> bool {
    NAMES.pickles.contains(extension)
        && match head {
            [0x80, 2..=5, ..] => true,
            [b'P', b'K', 3, 4, ..] => memmem::find(head, b"data.pkl").is_some(),
            [0x93, b'N', b'U', b'M', ..] => memmem::find(head, b"'|O'").is_some(),
            _ => matches!(extension, "pkl" | "pickle" | "joblib" | "dill"),
        }
}

pub fn pickle(bytes: &[u8]) -> Sight {
    Sight::new(if SIGNS.pickled_call.fits(bytes) { "file.pickle-runs-code" } else { "file.pickle" }, 1, "")
}

pub fn disguised_script(text: &[u8], extension: &str) -> Option<Sight> {
    let body = text.trim_ascii_start();
    let head = &body[..body.len().min(1024)];
    let is_plain =
        !head.contains(&0) && str::from_utf8(head).err().is_none_or(|error| error.error_len().is_none());
    // Drawings, error pages saved by mistake and PDFs are text that may quote scripts.
    if !NAMES.media.contains(extension) || !is_plain || body.starts_with(b"<") || body.starts_with(b"%") {
        return None;
    }
    let found = SIGNS.script.matches(body, true).next()?;
    Some(at_place("concealed.disguised", text, text.len() - body.len() + found.start(), "a script"))
}
