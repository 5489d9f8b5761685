//! An npm package's tarball.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::{
    Digest, Lookup, PackageName, PageReader, Release, ReleaseFinder, ReleaseSearch, age, is_name,
    semver_range,
};
use crate::registry::RegistrySettings;

/// The short form of a package's entry, which leaves out every version's README.
const ACCEPT: &str = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8";

pub struct NpmReleases;

#[derive(Deserialize)]
struct FullEntry {
    time: Value,
}

impl ReleaseFinder for NpmReleases {
    fn ecosystem(&self) -> &'static str {
        "npm"
    }

    fn separator(&self) -> &'static str {
        "@"
    }

    fn split<'a>(&self, text: &'a str) -> Option<(&'a str, &'a str)> {
        let versioned = text.rsplit_once('@').filter(|(name, _)| !name.is_empty());
        let is_version = |wanted| is_name(wanted, "-._+") || semver_range(wanted).is_some();
        let (name, wanted) = versioned.unwrap_or((text, ""));
        let is_valid = match name.strip_prefix('@') {
            Some(scoped) => {
                scoped.split_once('/').is_some_and(|(a, b)| is_name(a, "-._") && is_name(b, "-._"))
            }
            None => is_name(name, "-._"),
        };
        (is_valid && (versioned.is_none() || is_version(wanted))).then_some((name, wanted))
    }

    fn find<'a>(&self, package: &'a PackageName, search: &'a ReleaseSearch<'a>) -> Lookup<'a, Release> {
        Box::pin(async move {
            let index = index_of(&package.name, search.settings);
            let url = package.page(&index, &package.name.replace('/', "%2f"))?;
            let page = search.pages.read(url.clone(), ACCEPT).await?;
            let (reached, page) = page.ok_or_else(|| package.unknown(&index))?;
            let entry = serde_json::from_slice::<Value>(&page).ok().filter(Value::is_object);
            let entry = entry.ok_or_else(|| package.odd_answer(&index))?;
            let version = choose(&entry, &package.wanted)
                .ok_or_else(|| package.no_version(entry["dist-tags"]["latest"].as_str()))?;
            let dist = &entry["versions"][version]["dist"];
            let file = dist["tarball"].as_str().and_then(|file| reached.join(file).ok());
            let published_at_ms = published_at_ms(&entry, version, search.pages, url, age::now_ms()).await;
            Ok(Release {
                version: version.to_owned(),
                url: file.ok_or_else(|| package.odd_answer(&index))?,
                file_name: format!(
                    "{}-{version}.tgz",
                    package.name.trim_start_matches('@').replace('/', "-")
                ),
                digest: digest(dist),
                published_at_ms,
                index,
            })
        })
    }
}

/// A scope that has a registry of its own is never looked for in the main one, where anybody could have its name.
fn index_of(name: &str, settings: &RegistrySettings) -> Url {
    let key = name.split_once('/').map(|(scope, _)| format!("{scope}:registry="));
    let mut lines = settings.files.values().flat_map(|file| file.lines());
    let own = key.and_then(|key| lines.find_map(|line| line.strip_prefix(&key)?.parse().ok()));
    own.unwrap_or_else(|| settings.indexes[0].clone())
}

/// As in npm, a range means the version tagged `latest` if that fits, and else the highest that does.
fn choose<'a>(entry: &'a Value, wanted: &str) -> Option<&'a str> {
    let versions = entry["versions"].as_object()?;
    let tagged =
        |tag: &str| entry["dist-tags"][tag].as_str().filter(|version| versions.contains_key(*version));
    if let Some(version) = tagged(if wanted.is_empty() { "latest" } else { wanted }) {
        return Some(version);
    }
    let range = semver_range(if wanted.is_empty() { "*" } else { wanted.trim_start_matches('v') })?;
    let fitting = |version: &'a str| {
        Some((semver::Version::parse(version).ok().filter(|parsed| range.matches(parsed))?, version))
    };
    let highest = || versions.keys().filter_map(|version| fitting(version)).max();
    tagged("latest").and_then(fitting).or_else(highest).map(|(_, version)| version)
}

/// Only the full entry has each version's date. It can be very large, so it is not asked for if the short one says that
/// nothing has changed for a week. The package can be had without it.
async fn published_at_ms(
    entry: &Value,
    version: &str,
    pages: &dyn PageReader,
    url: Url,
    now_ms: u64,
) -> Option<u64> {
    let is_old = age::time_ms(&entry["modified"]).is_some_and(|at| now_ms.saturating_sub(at) >= age::WEEK_MS);
    if is_old || entry["time"].is_object() {
        return age::time_ms(&entry["time"][version]);
    }
    let (_, page) = pages.read(url, "application/json").await.ok()??;
    age::time_ms(&serde_json::from_slice::<FullEntry>(&page).ok()?.time[version])
}

fn digest(dist: &Value) -> Option<Digest> {
    let mut listed = dist["integrity"].as_str().unwrap_or_default().split_whitespace();
    let sha512 = listed.find_map(|hash| STANDARD.decode(hash.strip_prefix("sha512-")?).ok());
    let sha1 = || Some(Digest::Sha1(dist["shasum"].as_str()?.to_owned()));
    sha512.map(|hash| Digest::Sha512(hex::encode(hash))).or_else(sha1)
}

#[cfg(test)]
mod tests {
    use std::task::{Context, Poll, Waker};

    use serde_json::json;

    use super::*;

    struct OnePage(&'static str);

    impl PageReader for OnePage {
        fn read(&self, url: Url, _: &'static str) -> Lookup<'_, Option<(Url, Vec<u8>)>> {
            Box::pin(async move { Ok(Some((url, self.0.as_bytes().to_vec()))) })
        }
    }

    #[test]
    fn the_full_entry_is_read_only_for_a_date_that_may_be_recent() {
        let date = |short: Value, full: &'static str, now_ms: u64| {
            let (pages, url) = (OnePage(full), "https://npm.test/demo".parse().unwrap());
            let mut asking = Box::pin(published_at_ms(&short, "1.0.0", &pages, url, now_ms));
            asking.as_mut().poll(&mut Context::from_waker(Waker::noop()))
        };
        let full = r#"{"time": {"1.0.0": "1970-01-01T00:00:02Z"}}"#;
        let short = || json!({"modified": "1970-01-01T00:00:03Z"});
        assert_eq!(date(short(), full, 4000), Poll::Ready(Some(2000)));
        assert_eq!(date(short(), full, 3000 + age::WEEK_MS), Poll::Ready(None));
        assert_eq!(date(json!({}), full, 3000 + age::WEEK_MS), Poll::Ready(Some(2000)));
        assert_eq!(
            date(json!({"time": {"1.0.0": "1970-01-01T00:00:01Z"}}), full, 4000),
            Poll::Ready(Some(1000))
        );
        for lacking in ["{}", r#"{"time": 1}"#, "<html>"] {
            assert_eq!(date(short(), lacking, 4000), Poll::Ready(None), "{lacking}");
        }
    }

    #[test]
    fn a_version_is_chosen_as_npm_would() {
        let versions = json!({"1.2.0": {}, "1.10.0": {}, "2.0.0": {}, "2.1.0": {}, "3.0.0-rc.1": {}});
        let entry = json!({"dist-tags": {"latest": "2.0.0", "next": "3.0.0-rc.1"}, "versions": versions});
        for (wanted, chosen) in [
            ("", Some("2.0.0")),
            ("next", Some("3.0.0-rc.1")),
            ("3.0.0-rc.1", Some("3.0.0-rc.1")),
            ("1", Some("1.10.0")),
            ("1.2", Some("1.2.0")),
            ("^2", Some("2.0.0")),
            ("2.1.0", Some("2.1.0")),
            ("1.1.0", None),
            ("beta", None),
        ] {
            assert_eq!(choose(&entry, wanted), chosen, "{wanted}");
        }
    }
}
