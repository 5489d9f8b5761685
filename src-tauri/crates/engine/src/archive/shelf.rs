//! Keeps what an archive held in `archives/HASH` among Belljar's data. That folder appears whole, by one rename.

use std::{
    fs::{self, File, Metadata},
    io::{self, Read},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::Duration,
};

use belljar_model::{EntryKind, Problem, text};
use belljar_sandbox::{Tree, remove_all, script::open_regular};
use ring::digest::{Context, SHA256};
use rustix::fs::OFlags;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::{
    Unpacked,
    outcome::{Fault, LeftOut, MOST_BYTES},
};

const FILES: &str = "files";
const RECORD: &str = "record.json";
/// Far longer than unpacking may take.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

pub struct Fingerprint {
    sha256: String,
    stamp: [i64; 4],
}

fn stamp(meta: &Metadata) -> [i64; 4] {
    [meta.ino() as i64, meta.size() as i64, meta.ctime(), meta.ctime_nsec()]
}

impl Fingerprint {
    pub fn of(archive: &Path) -> Result<Self, Fault> {
        let unreadable = |error| Fault::Unreadable(text::cause(&error));
        let mut file = open_regular(archive, OFlags::RDONLY).map_err(unreadable)?;
        let meta = file.metadata().map_err(unreadable)?;
        if meta.size() > MOST_BYTES {
            return Err(Fault::TooLarge);
        }
        let (mut hash, mut buffer) = (Context::new(&SHA256), vec![0; 1 << 16]);
        while let count @ 1.. = file.read(&mut buffer).map_err(unreadable)? {
            hash.update(&buffer[..count]);
        }
        let sha256 = hash.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        Ok(Self { sha256, stamp: stamp(&meta) })
    }

    /// What was unpacked must be what was hashed.
    pub fn check(&self, archive: &Path) -> Result<(), Fault> {
        let is_same = archive.metadata().is_ok_and(|meta| stamp(&meta) == self.stamp);
        if is_same { Ok(()) } else { Err(Fault::Changing) }
    }
}

#[derive(Serialize, Deserialize)]
struct Record {
    left_out: LeftOut,
    /// Shows files that were lost since, to a power cut or a clean-up.
    census: (u64, u64),
}

#[derive(Clone)]
pub struct Shelf {
    archives: PathBuf,
    place: PathBuf,
}

impl Shelf {
    pub fn new(data: &Path, fingerprint: &Fingerprint) -> Result<Self, Problem> {
        let archives = data.join("archives");
        let made = crate::private_folder(&archives).and_then(|()| archives.canonicalize());
        let archives =
            made.map_err(|error| Problem::storage(&format!("write in {}", text::from_os(data)), &error))?;
        Ok(Self { place: archives.join(&fingerprint.sha256), archives })
    }

    /// Blocks.
    pub fn get(&self) -> Option<Unpacked> {
        let record: Record = serde_json::from_slice(&fs::read(self.place.join(RECORD)).ok()?).ok()?;
        let files = self.place.join(FILES);
        (census(&files).ok()? == record.census)
            .then(|| Unpacked { folder: project_in(files), findings: record.left_out.findings() })
    }

    /// A folder to unpack in. Those that a killed Belljar left are removed.
    pub fn scratch(&self) -> Result<TempDir, Problem> {
        for entry in fs::read_dir(&self.archives).into_iter().flatten().flatten() {
            let age = entry.metadata().ok().and_then(|meta| meta.modified().ok()?.elapsed().ok());
            if entry.file_name().as_encoded_bytes().starts_with(b".") && age > Some(ABANDONED_AFTER) {
                let _ = remove_all(&entry.path());
            }
        }
        crate::scratch_folder(&self.archives)
    }

    /// Blocks. If another process was quicker, its files stay: a run may be using them.
    pub fn put(&self, scratch: TempDir, files: &Path, left_out: LeftOut) -> Result<Unpacked, Problem> {
        let put = || {
            let whole = scratch.path().join("whole");
            crate::private_folder(&whole)?;
            fs::rename(files, whole.join(FILES))?;
            let record = Record { left_out, census: census(&whole.join(FILES))? };
            fs::write(whole.join(RECORD), serde_json::to_vec(&record)?)?;

            let turn = File::open(&self.archives)?;
            turn.lock()?;
            if let Some(unpacked) = self.get() {
                return Ok(unpacked);
            }
            let _ = fs::rename(&self.place, scratch.path().join("spoilt"));
            fs::rename(whole, &self.place)?;
            Ok(Unpacked { folder: project_in(self.place.join(FILES)), findings: record.left_out.findings() })
        };
        put().map_err(|error: io::Error| Problem::storage("keep the archive's files", &error))
    }
}

/// How many entries a folder holds, and how many bytes.
fn census(folder: &Path) -> io::Result<(u64, u64)> {
    if !folder.symlink_metadata()?.is_dir() {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    let (mut entries, mut bytes) = (0, 0);
    Tree::at(folder)?.walk(Path::new(""), |_, meta| {
        entries += 1;
        bytes += if meta.kind() == EntryKind::File { meta.size } else { 0 };
        true
    });
    Ok((entries, bytes))
}

/// The single top folder, if there is one. A link is no folder, and `.vscode` or a wheel's metadata means
/// something only under its own name.
fn project_in(files: PathBuf) -> PathBuf {
    let paths = fs::read_dir(&files).into_iter().flatten().flatten().map(|entry| entry.path());
    let tops: Vec<PathBuf> = paths.filter(|path| !is_finder_metadata(path)).take(2).collect();
    let is_wrapper = |top: &Path| {
        let name = text::from_os(top.file_name().unwrap_or_default());
        top.symlink_metadata().is_ok_and(|meta| meta.is_dir())
            && !name.starts_with('.')
            && !name.ends_with(".dist-info")
    };
    match &tops[..] {
        [top] if is_wrapper(top) => top.clone(),
        _ => files,
    }
}

/// What macOS adds beside a folder that it compresses, as long as it holds nothing else.
fn is_finder_metadata(path: &Path) -> bool {
    let Some(tree) =
        (path.ends_with("__MACOSX") && !path.is_symlink()).then(|| Tree::at(path).ok()).flatten()
    else {
        return false;
    };
    let mut is_all = true;
    tree.walk(Path::new(""), |path, meta| {
        is_all &= meta.is_folder()
            || path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
        is_all
    });
    is_all
}
