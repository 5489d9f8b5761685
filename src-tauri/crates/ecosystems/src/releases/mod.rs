//! Finds the file that a registry publishes for a package, from the index's pages alone. No package manager fetches
//! it, since one may build a package in order to learn about it.

mod age;
mod cargo;
mod npm;
mod python;

use std::{fmt, path::Path, pin::Pin};

use belljar_model::{Problem, ProblemCode};
use url::Url;

pub use self::age::{new_version_note, now_ms};
use crate::{
    EcosystemId,
    registry::{RegistrySettings, UserTools},
};

pub type Lookup<'a, T> = Pin<Box<dyn Future<Output = Result<T, Problem>> + Send + 'a>>;

static FINDERS: [&dyn ReleaseFinder; 3] = [&npm::NpmReleases, &python::PythonReleases, &cargo::CargoReleases];

trait ReleaseFinder: Sync {
    /// The ecosystem's name, which is also the word before the colon.
    fn ecosystem(&self) -> &'static str;

    /// What stands between a name and an exact version.
    fn separator(&self) -> &'static str;

    /// Splits a name from the version that is asked for, which may be empty. None if either is malformed.
    fn split<'a>(&self, text: &'a str) -> Option<(&'a str, &'a str)>;

    fn find<'a>(&self, package: &'a PackageName, search: &'a ReleaseSearch<'a>) -> Lookup<'a, Release>;
}

/// A package as the user named it, such as `npm:left-pad@1.3.0`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PackageName {
    finder: usize,
    name: String,
    /// A version, a range or a tag. Empty for the latest release.
    wanted: String,
}

/// What a search for a release can use.
pub struct ReleaseSearch<'a> {
    /// The user's own settings. They name at least one index.
    pub settings: &'a RegistrySettings,
    pub tools: &'a dyn UserTools,
    /// The user's program that gave the settings.
    pub program: &'a Path,
    pub pages: &'a dyn PageReader,
}

pub trait PageReader: Sync {
    /// A page's address after any redirects, and its body. None if there is no such page.
    fn read(&self, url: Url, accept: &'static str) -> Lookup<'_, Option<(Url, Vec<u8>)>>;
}

/// One published file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Release {
    pub version: String,
    /// The index that lists it.
    pub index: Url,
    pub url: Url,
    pub file_name: String,
    /// The hash that the index gives for it, if it gives one.
    pub digest: Option<Digest>,
    /// When the index says that it was published, in milliseconds since 1970.
    pub published_at_ms: Option<u64>,
}

/// A hash, in hexadecimal.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Digest {
    Sha1(String),
    Sha256(String),
    Sha512(String),
}

/// Whether a word, followed by a colon, introduces a package's name.
pub fn is_package_prefix(word: &str) -> bool {
    FINDERS.iter().any(|finder| finder.ecosystem() == word)
}

impl PackageName {
    /// None if the text does not begin with an ecosystem's name and a colon.
    pub fn parse(text: &str) -> Option<Result<Self, Problem>> {
        const MAX_LENGTH: usize = 300;
        let (prefix, rest) = text.split_once(':')?;
        let finder = FINDERS.iter().position(|finder| finder.ecosystem() == prefix)?;
        let parts = FINDERS[finder].split(rest).filter(|_| rest.len() <= MAX_LENGTH);
        let package =
            parts.map(|(name, wanted)| Self { finder, name: name.to_owned(), wanted: wanted.to_owned() });
        Some(package.ok_or_else(|| {
            let shown: String = text.chars().take(MAX_LENGTH).collect();
            let remedy =
                format!("Write {prefix}:NAME or {prefix}:NAME{}VERSION.", FINDERS[finder].separator());
            Problem::new(
                ProblemCode::BadSource,
                format!("`{shown}` is not a valid package name or version."),
                remedy,
            )
        }))
    }

    pub fn ecosystem(&self) -> EcosystemId {
        EcosystemId::named(FINDERS[self.finder].ecosystem()).expect("each finder is of an ecosystem")
    }

    /// The name with an exact version, as it could be given again.
    pub fn at(&self, version: &str) -> String {
        format!("{self}{}{version}", FINDERS[self.finder].separator())
    }

    pub fn find<'a>(&'a self, search: &'a ReleaseSearch<'a>) -> Lookup<'a, Release> {
        FINDERS[self.finder].find(self, search)
    }

    fn failure(&self, cause: impl fmt::Display, remedy: &str) -> Problem {
        Problem::new(ProblemCode::BadSource, format!("Could not fetch {self}: {cause}."), remedy)
    }

    fn unknown(&self, index: &Url) -> Problem {
        let cause = format!("the registry at {} has no such package (404)", host(index));
        self.failure(cause, "Check its spelling. A private package needs a login, which Belljar never uses.")
    }

    fn no_version(&self, latest: Option<&str>) -> Problem {
        let latest = latest.map(|latest| format!(", and its latest is {latest}")).unwrap_or_default();
        match self.wanted.trim_start_matches('=') {
            "" => self.failure("it has no release, or all were withdrawn", "Name a version."),
            wanted => self.failure(format!("it has no version {wanted}{latest}"), "Check the version."),
        }
    }

    fn odd_answer(&self, index: &Url) -> Problem {
        let cause = format!("the answer from {} is not a registry's, and may be a login page", host(index));
        self.failure(
            cause,
            "Check your package manager's registry, or download the package yourself and give the file.",
        )
    }

    fn page(&self, index: &Url, path: &str) -> Result<Url, Problem> {
        index.join(&format!("./{path}")).map_err(|_| self.odd_answer(index))
    }
}

/// The ecosystem and the name, without the version.
impl fmt::Display for PackageName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", FINDERS[self.finder].ecosystem(), self.name)
    }
}

/// Only the host is shown, since an index's path can hold a token.
fn host(index: &Url) -> &str {
    index.host_str().unwrap_or_default()
}

/// Whether a name is made of letters, digits and `others`, and can't be taken for a hidden file or an option.
fn is_name(name: &str, others: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c))
}

/// A range of semantic versions. A bare `1.2` means any `1.2.x`, and a bare `1.2.3` only itself.
fn semver_range(wanted: &str) -> Option<semver::VersionReq> {
    let is_bare = wanted.starts_with(|c: char| c.is_ascii_digit());
    format!("{}{wanted}", if is_bare { "=" } else { "" }).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_split_from_their_versions() {
        for (text, name, wanted) in [
            ("npm:left-pad", "left-pad", ""),
            ("npm:@types/node@20.1.0", "@types/node", "20.1.0"),
            ("npm:JSONStream@next", "JSONStream", "next"),
            ("pip:zope.interface==5.0", "zope.interface", "==5.0"),
            ("pip:six>=1,<2", "six", ">=1,<2"),
            ("cargo:serde_json@1", "serde_json", "1"),
        ] {
            let package = PackageName::parse(text).unwrap().unwrap();
            assert_eq!((&*package.name, &*package.wanted), (name, wanted));
        }
    }

    #[test]
    fn a_name_that_could_lead_elsewhere_is_refused() {
        let bad = "npm: npm:../a npm:a/b npm:@a npm:@a/../b npm:a@ npm:a?b npm:-g npm:a@git+https://a.test/b npm:a==1 \
                   pip: pip:a@1 pip:a== pip:a[b] pip:a/b pip:. cargo: cargo:a/b cargo:é cargo:a@x.y cargo:a@";
        for text in bad.split(' ') {
            assert!(PackageName::parse(text).unwrap().is_err(), "{text}");
        }
        assert!(PackageName::parse("gem:rake").is_none());
    }
}
