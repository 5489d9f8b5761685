//! Looks for concealment in one file's bytes.

mod agents;
mod binary;
mod dormant;
mod encoded;
mod flow;
mod hidden_text;
mod padding;
mod pickle;
mod unicode;

use std::{fs::File, io, path::Path};

use belljar_ecosystems::{entry_points::MAX_CODE_BYTES, folders};
use belljar_model::text;
pub use binary::{could_be_script, is_video};
pub use dormant::{compares_name, is_among_tests};

use crate::{
    files::ProjectReader,
    hit::ScanHit,
    lines,
    rules::{FILE_NAMES, PATTERNS},
};

/// How much of a file's start is enough to tell what it is.
const HEAD_BYTES: u64 = 4096;
/// Text that is not code is searched in pieces of this size, which overlap by `HEAD_BYTES`. Of a file that is
/// too large, only the first is.
const PIECE_BYTES: u64 = 2 << 20;

/// A file's extension, in lower case. For a name such as `.envrc`, it is the name itself.
pub fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let extension =
        if name.starts_with(".env.") { "env" } else { name.rsplit_once('.').map_or("", |(_, end)| end) };
    extension.to_ascii_lowercase()
}

/// Whether a file is named as a test.
pub fn is_test(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    stem.starts_with("test_") || ["tests", "_test", ".test", ".spec"].iter().any(|end| stem.ends_with(end))
}

pub fn is_shell(path: &Path, text: &[u8]) -> bool {
    let extension = extension(path);
    if FILE_NAMES.code.contains(&extension) {
        return false;
    }
    match lines::rest_of_line(text, 0, 100).strip_prefix(b"#!") {
        Some(line) => line.split(|byte| b" \r".contains(byte)).any(|word| word.ends_with(b"sh")),
        None => {
            extension.is_empty()
                || FILE_NAMES.shell.contains(&extension)
                || FILE_NAMES.shell_endings.iter().any(|ending| extension.ends_with(ending))
        }
    }
}

#[derive(Default)]
pub struct ContentScan {
    pub hits: Vec<ScanHit>,
    /// Why the file could not be read, or not all of it.
    pub unread_cause: Option<String>,
    /// The `#!` line, if the file has one.
    pub interpreter_line: Option<String>,
}

/// Reads and searches as much of a file as its kind calls for. `is_tool_file` is whether some tool loads it.
pub fn examine(files: &ProjectReader, path: &Path, size: u64, is_tool_file: bool) -> ContentScan {
    let mut scan = ContentScan::default();
    scan.unread_cause =
        read_and_search(files, path, size, is_tool_file, &mut scan).err().map(|error| text::cause(&error));
    scan
}

fn read_and_search(
    files: &ProjectReader,
    path: &Path,
    size: u64,
    is_tool_file: bool,
    ContentScan { hits, interpreter_line, .. }: &mut ContentScan,
) -> io::Result<()> {
    if size == 0 {
        return Ok(());
    }
    let (file, extension, mut bytes) = (files.open(path)?, extension(path), Vec::new());
    let is_named_code = FILE_NAMES.code.contains(&extension) || FILE_NAMES.shell.contains(&extension);
    files.fill(&file, &mut bytes, size.min(if is_named_code { 16 * HEAD_BYTES } else { HEAD_BYTES }))?;
    let first_line = lines::rest_of_line(&bytes, 0, 200).strip_prefix(b"#!");
    *interpreter_line =
        first_line.filter(|line| line.trim_ascii_start().starts_with(b"/")).map(text::from_bytes);
    if let Some(hit) = binary::executable(&bytes, &extension) {
        hits.push(hit);
        return Ok(());
    }
    if pickle::is_pickle(&bytes, &extension) {
        hits.push(pickle::examine(files, file, &bytes)?);
        return Ok(());
    }

    // A file that comes alone is there to be run.
    let is_tool_file = is_tool_file || (files.is_lone() && extension.is_empty());
    let is_text = could_be_script(&bytes) || memchr::memchr(0, &bytes).is_none() || lines::is_utf16(&bytes);
    let is_code = (is_named_code && !binary::is_video(&bytes))
        || bytes.starts_with(b"#!/")
        || (is_tool_file && is_text && extension != "txt");
    let searched = if size > MAX_CODE_BYTES { PIECE_BYTES } else { size };
    if is_code {
        let remaining = searched.saturating_sub(bytes.len() as u64);
        files.fill(&file, &mut bytes, remaining)?;
        let code = lines::decode(bytes);
        hits.extend(search(path, &code, true));
        if is_named_code || interpreter_line.is_some() {
            let more = dormant::search(files, path, &code, hits);
            hits.extend(more);
        }
        if size > MAX_CODE_BYTES {
            return Err(too_large());
        }
        let is_python = extension.starts_with("py")
            || memchr::memmem::find(lines::rest_of_line(&code, 0, 200), b"python").is_some();
        return if is_python {
            encoded::check_declared_encoding(&code).map_err(io::Error::other)
        } else {
            Ok(())
        };
    }
    let is_disguise =
        FILE_NAMES.media.contains(&extension) && (could_be_script(&bytes) || lines::is_utf16(&bytes));
    if !is_disguise && !FILE_NAMES.prose.contains(&extension) {
        return Ok(());
    }
    search_in_pieces(files, path, (&file, searched), bytes, hits)?;
    match size > MAX_CODE_BYTES {
        // Plain text of that size is a table or a corpus, and data is not searched.
        true if extension == "txt" => {
            hits.push(ScanHit::new("scan.partly-read", 1, format!("{} MiB", PIECE_BYTES >> 20)))
        }
        true => return Err(too_large()),
        false => {}
    }
    Ok(())
}

fn too_large() -> io::Error {
    io::Error::other(format!("it is larger than {} MiB", MAX_CODE_BYTES >> 20))
}

/// Searches a long text a piece at a time. `piece` is the start of the file, which has been read already.
fn search_in_pieces(
    files: &ProjectReader,
    path: &Path,
    (file, size): (&File, u64),
    mut piece: Vec<u8>,
    hits: &mut Vec<ScanHit>,
) -> io::Result<()> {
    let bom = if lines::is_utf16(&piece) { piece[..2].to_vec() } else { Vec::new() };
    let (mut left, mut lines_before) = (size.saturating_sub(piece.len() as u64), 0);
    loop {
        files.fill(file, &mut piece, left.min(PIECE_BYTES))?;
        left = left.saturating_sub(PIECE_BYTES);
        let overlap = [&bom, &piece[piece.len().saturating_sub(HEAD_BYTES as usize)..]].concat();
        let text = lines::decode(piece);
        for hit in search(path, &text, false) {
            if hits.iter().all(|known| known.rule != hit.rule || hit.severity() < known.severity()) {
                hits.push(ScanHit { line: hit.line.saturating_add(lines_before), ..hit });
            }
        }
        if left == 0 || files.is_spent() {
            return Ok(());
        }
        let overlap_text = lines::decode(overlap.clone());
        let passed = lines::number_at(&text, text.len())
            .saturating_sub(lines::number_at(&overlap_text, overlap_text.len()));
        (piece, lines_before) = (overlap, lines_before.saturating_add(passed));
    }
}

pub fn search(path: &Path, text: &[u8], is_code: bool) -> Vec<ScanHit> {
    let extension = extension(path);
    let disguise = binary::disguised_script(text, &extension);
    let is_code = is_code || disguise.is_some();
    let mut hits = Vec::from_iter(disguise);
    if FILE_NAMES.media.contains(&extension) && !is_code {
        return hits;
    }
    hits.extend(unicode::search(text, is_code));
    if is_code {
        let shell = is_shell(path, text);
        hits.extend(padding::off_screen(text));
        hits.extend(encoded::address(text));
        hits.extend(encoded::obfuscation(text));
        hits.extend(
            PATTERNS
                .runs_decoded
                .find_in_code(text, shell)
                .map(|at| hit_at("concealed.encoded-code", text, at, "")),
        );
        if !folders::is_installed(path) {
            hits.extend(
                PATTERNS
                    .runs_download
                    .find_in_code(text, shell)
                    .map(|at| hit_at("script.runs-download", text, at, "")),
            );
        }
    } else {
        hits.extend(agents::hidden_instructions(path, text));
    }
    hits
}

pub fn hit_at(rule: &'static str, text: &[u8], at: usize, what: impl Into<String>) -> ScanHit {
    ScanHit::new(rule, lines::number_at(text, at), what).with_excerpt(&lines::snippet(text, at))
}
