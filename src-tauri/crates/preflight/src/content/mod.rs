//! Looks for concealment in one file's bytes.

mod agents;
mod binary;
mod encoded;
mod padding;
mod unicode;

use std::{io, path::Path};

use belljar_model::text;
pub use padding::blanks;

use crate::{
    files::{Files, LARGEST_CODE},
    found::Sight,
    lines,
    rules::{NAMES, SIGNS},
};

/// Enough to tell what a file is.
const HEAD: u64 = 4096;
const LARGEST_OTHER: u64 = 2 << 20;

/// In lower case. For a name such as `.envrc`, the name itself.
pub fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let extension =
        if name.starts_with(".env.") { "env" } else { name.rsplit_once('.').map_or("", |(_, end)| end) };
    extension.to_ascii_lowercase()
}

pub fn is_shell(path: &Path, text: &[u8]) -> bool {
    let extension = extension(path);
    if NAMES.code.contains(&extension) {
        return false;
    }
    match lines::rest(text, 0, 100).strip_prefix(b"#!") {
        Some(line) => line.split(|byte| b" \r".contains(byte)).any(|word| word.ends_with(b"sh")),
        None => extension.is_empty() || NAMES.shell.contains(&extension),
    }
}

#[derive(Default)]
pub struct Examined {
    pub sights: Vec<Sight>,
    /// Why it could not be read, or not all of it.
    pub fault: Option<String>,
}

/// Reads as much of a file as its kind calls for. `obeyed` is whether some tool loads it.
pub fn examine(files: &Files, path: &Path, size: u64, obeyed: bool) -> Examined {
    let mut fault = None;
    match read_and_search(files, path, size, obeyed, &mut fault) {
        Ok(sights) => Examined { sights, fault },
        Err(cause) => Examined { sights: Vec::new(), fault: Some(cause) },
    }
}

fn read_and_search(
    files: &Files,
    path: &Path,
    size: u64,
    obeyed: bool,
    fault: &mut Option<String>,
) -> Result<Vec<Sight>, String> {
    if size == 0 {
        return Ok(Vec::new());
    }
    let cause = |error: io::Error| text::cause(&error);
    let (file, extension, mut bytes) = (files.open(path).map_err(cause)?, extension(path), Vec::new());
    let is_named_code = NAMES.code.contains(&extension) || NAMES.shell.contains(&extension);
    files.fill(&file, &mut bytes, size.min(if is_named_code { 16 * HEAD } else { HEAD })).map_err(cause)?;
    if let Some(sight) = binary::executable(&bytes, &extension) {
        return Ok(vec![sight]);
    }

    let is_pickle = binary::is_pickle(&bytes, &extension);
    let is_code = (is_named_code && !binary::is_video(&bytes)) || bytes.starts_with(b"#!/");
    // A file that comes alone is there to be run.
    let obeyed = obeyed || (files.is_lone() && extension.is_empty());
    let is_text =
        memchr::memchr(0, &bytes).is_none() || matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    let is_read = NAMES.prose.contains(&extension) || NAMES.media.contains(&extension);
    if !(is_pickle || is_code || (is_text && (obeyed || is_read))) {
        return Ok(Vec::new());
    }
    let most = if is_code { LARGEST_CODE } else { LARGEST_OTHER };
    let ahead = size.min(most).saturating_sub(bytes.len() as u64);
    files.fill(&file, &mut bytes, ahead).map_err(cause)?;

    let mut sights = if is_pickle {
        vec![binary::pickle(&bytes)]
    } else {
        let is_code = is_code || (obeyed && extension != "txt");
        search(path, &lines::decode(bytes), is_code)
    };
    if size > most && is_code {
        *fault = Some(format!("it is larger than {} MiB", most >> 20));
    } else if size > most {
        sights.push(Sight::new("scan.partly-read", 1, format!("{} MiB", most >> 20)));
    }
    Ok(sights)
}

pub fn search(path: &Path, text: &[u8], is_code: bool) -> Vec<Sight> {
    let extension = extension(path);
    let disguise = binary::disguised_script(text, &extension);
    let is_code = is_code || disguise.is_some();
    let mut sights = Vec::from_iter(disguise);
    if NAMES.media.contains(&extension) && !is_code {
        return sights;
    }
    sights.extend(unicode::search(text, is_code).into_iter().map(|(_, sight)| sight));
    if is_code {
        let shell = is_shell(path, text);
        sights.extend(padding::off_screen(text).map(|(_, sight)| sight));
        sights.extend(encoded::address(text).map(|(_, sight)| sight));
        sights.extend(encoded::obfuscation(text).map(|(_, sight)| sight));
        sights.extend(
            SIGNS
                .runs_decoded
                .in_code(text, shell)
                .map(|at| at_place("concealed.encoded-code", text, at, "")),
        );
        if !NAMES.is_installed(path) {
            sights.extend(
                SIGNS
                    .runs_download
                    .in_code(text, shell)
                    .map(|at| at_place("script.runs-download", text, at, "")),
            );
        }
    } else {
        sights.extend(agents::hidden_instructions(path, text));
    }
    sights
}

/// Where in a long line there is something to see.
pub fn focus(line: &[u8]) -> Option<usize> {
    let concealed = padding::off_screen(line)
        .or_else(|| unicode::search(line, true).pop())
        .or_else(|| encoded::address(line))
        .or_else(|| encoded::obfuscation(line));
    let signs = [&SIGNS.runs_decoded, &SIGNS.runs_download, &SIGNS.remote_shell, &SIGNS.secrets];
    concealed.map(|(at, _)| at).or_else(|| signs.iter().find_map(|sign| sign.in_code(line, true)))
}

pub fn at_place(rule: &'static str, text: &[u8], at: usize, what: impl Into<String>) -> Sight {
    Sight::new(rule, lines::number_at(text, at), what).showing(&lines::snippet(text, at))
}
