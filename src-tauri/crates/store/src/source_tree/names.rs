//! Turns a path that is written as in a report back into a path, and a file's name into such text.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Component, PathBuf},
};

use belljar_model::text;

/// A name as a report writes it. One that looks escaped already has its backslashes escaped, so that it can't hide a
/// file whose name is not UTF-8.
pub fn spell(name: &OsStr) -> String {
    let bytes = name.as_bytes();
    if !bytes.windows(2).any(|pair| pair == br"\x") {
        return text::from_bytes(bytes);
    }
    bytes.split(|byte| *byte == b'\\').map(text::from_bytes).collect::<Vec<_>>().join(r"\x5c")
}

fn unescape(name: &str) -> PathBuf {
    let mut parts = name.split(r"\x");
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        match part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte @ (b'\\' | 0x80..)) => {
                bytes.push(byte);
                bytes.extend_from_slice(&part.as_bytes()[2..]);
            }
            _ => bytes.extend_from_slice(format!(r"\x{part}").as_bytes()),
        }
    }
    OsString::from_vec(bytes).into()
}

/// The paths that a name can stand for. Each of `roots` is how a name may begin, and the folder that it is then in.
/// A name with `..` in it stands for none.
pub fn resolve(name: &str, roots: &[(PathBuf, PathBuf)]) -> Vec<PathBuf> {
    let mut spellings = vec![unescape(name), PathBuf::from(name)];
    spellings.dedup();
    let inside = |spelling: &PathBuf, (start, folder): &(PathBuf, PathBuf)| {
        let mut path = folder.clone();
        for part in spelling.strip_prefix(start).ok()?.components() {
            match part {
                Component::Normal(part) => path.push(part),
                Component::CurDir => {}
                _ => return None,
            }
        }
        Some(path)
    };
    let mut paths = Vec::new();
    for spelling in &spellings {
        paths.extend(roots.iter().filter_map(|root| inside(spelling, root)));
    }
    paths
}
