//! Reads some files of one package, from the cache if they have been read before.

use std::{
    collections::{BTreeMap, HashMap},
    io,
    path::Path,
    sync::LazyLock,
};

use belljar_ecosystems::folders;
use belljar_model::{Capability, PackageCode, Problem, SensitivePlace, SkippedFile, text};
use belljar_safe_fs::hash_file;
use belljar_store::CodeCache;
use belljar_syntax::{Facts, Language, SourceFile, Standing};
use regex::bytes::Regex;

use super::{
    findings::{self, FlowFinding},
    packages::{CodeFile, Package},
    reader::Reader,
};

pub const MAX_FILE_BYTES: u64 = 16 << 20;
/// A larger file is a bundle, which imports nothing, and so goes in a batch of its own.
pub const LARGE_BYTES: u64 = 4 << 20;
const MAX_BATCH_BYTES: u64 = 8 << 20;
const MAX_BATCH_FILES: usize = 10_000;
/// How many of a package's places are kept.
pub const MAX_PLACES: usize = 2000;

/// What some files hold. Its paths are those of a scan or a report.
#[derive(Default)]
pub struct BatchReading {
    pub files: u32,
    /// The hash, language and inner path of each file that was read.
    pub listing: String,
    /// How many places there are of each capability, with those that are not kept.
    pub counts: BTreeMap<Capability, u32>,
    pub places: Vec<SensitivePlace>,
    pub findings: Vec<FlowFinding>,
    pub urls: Vec<String>,
    pub skipped: Vec<(SkippedFile, Standing)>,
}

/// Cuts a list into batches, and keeps its order.
pub fn split<T>(items: &[T], size_of: impl Fn(&T) -> u64) -> Vec<&[T]> {
    let (mut batches, mut start, mut bytes) = (Vec::new(), 0, 0u64);
    for (index, item) in items.iter().enumerate() {
        let size = size_of(item);
        let is_full = bytes.saturating_add(size) > MAX_BATCH_BYTES || index - start == MAX_BATCH_FILES;
        if index > start && (is_full || size > LARGE_BYTES) {
            batches.push(&items[start..index]);
            (start, bytes) = (index, 0);
        }
        bytes = bytes.saturating_add(size);
    }
    batches.extend((start < items.len()).then(|| &items[start..]));
    batches
}

/// Whether a file is among tests, examples or documentation.
pub fn is_aside(file: &str) -> bool {
    belljar_preflight::is_among_tests(Path::new(file)) || folders::is_example(Path::new(file))
}

impl Package<'_> {
    /// Whose code a file is, by its inner path.
    pub fn standing(&self, inner: &str) -> Standing {
        if !self.is_lone && is_aside(inner) { Standing::Aside } else { self.main_standing() }
    }

    /// Whose code the files outside the tests and examples are.
    pub fn main_standing(&self) -> Standing {
        if self.code.name.is_some() { Standing::Dependency } else { Standing::Own }
    }
}

/// An error ends the whole reading.
pub fn read(
    package: &Package,
    files: &[CodeFile],
    reader: &mut Reader,
    cache: Option<&CodeCache>,
) -> Result<BatchReading, Problem> {
    let (mut reading, mut sources, mut digests) = (BatchReading::default(), Vec::new(), Vec::new());
    let mut skipped = Vec::new();
    for file in files {
        let mut skip = |reason: String| skipped.push(SkippedFile { file: file.inner.clone(), reason });
        if file.size > MAX_FILE_BYTES {
            skip(format!("is larger than {} MiB", MAX_FILE_BYTES >> 20));
            continue;
        }
        reader.spend(file.size, 0)?;
        let loaded = package.tree.read(&file.path, file.size, MAX_FILE_BYTES);
        match loaded.and_then(|bytes| Ok((hash_file(&bytes[..])?, bytes))) {
            Ok((digest, mut bytes)) => {
                if file.language == Language::Shell
                    && let Some(length) = length_before_payload(&bytes)
                {
                    bytes.truncate(length);
                    let line = memchr::memchr_iter(b'\n', &bytes).count() + 1;
                    skip(format!(
                        "is not valid shell from line {line} on, where binary data follows its end"
                    ));
                }
                reading.listing += &format!("{digest} {:?} {}\0", file.language, file.inner);
                sources.push(SourceFile { path: file.inner.clone(), language: file.language, bytes });
                digests.push(digest);
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => skip(format!("could not be read: {}", text::cause(&error))),
        }
    }

    let facts = facts_of(&sources, &reading.listing, reader, cache)?;
    let contents: HashMap<&str, (&[u8], &str)> = sources
        .iter()
        .zip(&digests)
        .map(|(source, digest)| (source.path.as_str(), (source.bytes.as_slice(), digest.as_str())))
        .collect();
    reading.files = sources.len() as u32;
    reading.findings = findings::of_flows(package, facts.flows, &facts.imports, &contents);
    reading.urls = if package.code.name.is_none() {
        facts.urls
    } else {
        let addresses = reading.findings.iter().filter_map(|found| found.flow.address.clone());
        addresses.filter(|address| address.contains("://")).collect()
    };
    for mut file in skipped.into_iter().chain(facts.skipped) {
        let standing = package.standing(&file.file);
        file.file.insert_str(0, &package.prefix);
        reading.skipped.push((file, standing));
    }
    facts.places.iter().for_each(|place| *reading.counts.entry(place.capability).or_default() += 1);
    let mut kept = PackageCode { places: facts.places, ..PackageCode::default() };
    kept.keep_places(MAX_PLACES);
    kept.places.iter_mut().for_each(|place| place.file.insert_str(0, &package.prefix));
    reading.places = kept.places;
    reader.spend(
        0,
        reading.places.len() + reading.findings.len() + reading.urls.len() + reading.skipped.len(),
    )?;
    Ok(reading)
}

/// The length of the script at the start of a self-extracting installer, which ends itself just before its binary data.
fn length_before_payload(bytes: &[u8]) -> Option<usize> {
    static END: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m-u)^(?:[^\s#].*; *)?(?:exit|exec)\b").expect("the pattern is valid")
    });
    let script = &bytes[..=memchr::memrchr(b'\n', &bytes[..memchr::memchr(0, bytes)?])?];
    END.find_at(script, script.len().saturating_sub(4096)).map(|_| script.len())
}

fn facts_of(
    sources: &[SourceFile],
    listing: &str,
    reader: &mut Reader,
    cache: Option<&CodeCache>,
) -> Result<Facts, Problem> {
    if sources.iter().all(|source| source.bytes.is_empty()) {
        return Ok(Facts::default());
    }
    if let Some(facts) = cache.and_then(|cache| cache.read::<Facts>(listing)) {
        return Ok(facts);
    }
    let parsed = reader.read(sources)?;
    // A failure may be the machine's, and so is tried again the next time.
    if let Some(cache) = cache.filter(|_| !parsed.has_failed) {
        cache.write(listing, &parsed.facts);
    }
    Ok(parsed.facts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_binary_data_after_a_scripts_end_is_a_payload() {
        for (script, is_installer) in [
            ("tail -n +3 $0 | tar xz\nexit 0\n", true),
            ("eval $finish; exit $res\n# The archive follows.\n", true),
            ("exec java -jar $0\n", true),
            ("if [ -z $1 ]; then\n    exit 1\nfi\n", false),
            ("# Then; exit\n", false),
            ("", false),
        ] {
            let length = length_before_payload(format!("{script}PK\0\nexit\n").as_bytes());
            assert_eq!(length, is_installer.then_some(script.len()), "{script}");
            assert_eq!(length_before_payload(script.as_bytes()), None);
        }
    }

    #[test]
    fn a_batch_is_bounded_and_a_large_file_begins_its_own() {
        let mebibytes: [u64; 7] = [3, 3, 2, 1, 5, 16, u64::MAX >> 20];
        let batches = split(&mebibytes, |size| size << 20);
        assert_eq!(batches, [&[3, 3, 2][..], &[1], &[5], &[16], &[u64::MAX >> 20]]);
        let empty_files = vec![0; MAX_BATCH_FILES + 1];
        assert_eq!(split(&empty_files, |size| *size).len(), 2);
        assert!(split(&mebibytes[..0], |size| *size).is_empty());
    }
}
