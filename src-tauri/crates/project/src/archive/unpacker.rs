//! The unpacker: Belljar's own binary, started again as a sandbox's command. Its answer is JSON on standard output.

use std::{
    ffi::{OsStr, OsString},
    fs::File,
    path::Path,
};

use belljar_model::{PROJECT, text};

use super::{
    archive_format::ArchiveFormat,
    outcome::{MAX_MEMORY_BYTES, SkippedEntries, UnpackError},
    readers,
    writer::{EntryWriter, UnpackBudget},
};
use crate::helper;

const ARGUMENT: &str = "--sandbox-unpack";
pub const OUTPUT: &str = "/tmp/unpacked";

pub fn arguments(kind: ArchiveFormat, name: &OsStr) -> Vec<OsString> {
    let kind = serde_json::to_string(&kind).unwrap_or_default();
    vec![ARGUMENT.into(), kind.into(), Path::new(PROJECT).join(name).into()]
}

pub fn enter_unpacker_if_asked() {
    if let Some([kind, archive]) = helper::arguments_after(ARGUMENT).as_deref()
        && let Ok(kind) = serde_json::from_slice(kind.as_encoded_bytes())
    {
        let answer = serde_json::to_string(&unpack(kind, Path::new(archive)));
        println!("{}", answer.unwrap_or_default());
        std::process::exit(0);
    }
}

fn unpack(kind: ArchiveFormat, archive: &Path) -> Result<SkippedEntries, UnpackError> {
    // A header can ask for a name or a dictionary of any size.
    helper::limit_memory(MAX_MEMORY_BYTES);
    let unreadable = |error| UnpackError::Unreadable(text::cause(&error));
    let file = File::open(archive).map_err(unreadable)?;
    let budget = UnpackBudget::for_archive_of(file.metadata().map_err(unreadable)?.len());
    let mut writer = EntryWriter::new(Path::new(OUTPUT), budget)?;
    readers::read(kind, file, &mut writer)?;
    writer.finish()
}
