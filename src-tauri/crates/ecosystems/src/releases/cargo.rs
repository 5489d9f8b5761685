//! A crate's file, from a sparse index.

use serde::Deserialize;
use serde_json::Value;

use super::{Digest, Lookup, PackageName, Release, ReleaseFinder, ReleaseSearch, age, is_name, semver_range};

pub struct CargoReleases;

/// One line of a crate's entry.
#[derive(Deserialize)]
struct IndexLine {
    name: String,
    vers: String,
    cksum: String,
    #[serde(default)]
    yanked: bool,
    #[serde(default)]
    pubtime: Value,
}

impl ReleaseFinder for CargoReleases {
    fn ecosystem(&self) -> &'static str {
        "cargo"
    }

    fn separator(&self) -> &'static str {
        "@"
    }

    fn split<'a>(&self, text: &'a str) -> Option<(&'a str, &'a str)> {
        let (name, wanted) = match text.split_once('@') {
            Some((name, wanted)) => semver_range(wanted).map(|_| (name, wanted))?,
            None => (text, ""),
        };
        is_name(name, "-_").then_some((name, wanted))
    }

    fn find<'a>(&self, package: &'a PackageName, search: &'a ReleaseSearch<'a>) -> Lookup<'a, Release> {
        Box::pin(async move {
            let (index, lower) = (&search.settings.indexes[0], package.name.to_lowercase());
            let url = package.page(index, &format!("{}/{lower}", folders(&lower)))?;
            let (_, page) = search.pages.read(url, "*/*").await?.ok_or_else(|| package.unknown(index))?;
            let lines: Result<Vec<IndexLine>, _> =
                serde_json::Deserializer::from_slice(&page).into_iter().collect();
            let lines = lines.map_err(|_| package.odd_answer(index))?;
            let line = choose(&lines, &package.wanted)
                .ok_or_else(|| package.no_version(choose(&lines, "").map(|line| line.vers.as_str())))?;

            let config = search.pages.read(package.page(index, "config.json")?, "application/json").await?;
            let config: Option<Value> = config.and_then(|(_, config)| serde_json::from_slice(&config).ok());
            let template = config.as_ref().and_then(|config| config["dl"].as_str());
            let template = template.filter(|_| line.name.eq_ignore_ascii_case(&lower));
            let url = template.and_then(|template| file_url(template, line).parse().ok());
            Ok(Release {
                version: line.vers.clone(),
                index: index.clone(),
                url: url.ok_or_else(|| package.odd_answer(index))?,
                file_name: format!("{}-{}.crate", line.name, line.vers),
                digest: Some(Digest::Sha256(line.cksum.clone())),
                published_at_ms: age::time_ms(&line.pubtime),
            })
        })
    }
}

/// The folders that a crate's entry is in. The name is ASCII, and not empty.
fn folders(name: &str) -> String {
    match name.len() {
        length @ (1 | 2) => length.to_string(),
        3 => format!("3/{}", &name[..1]),
        _ => format!("{}/{}", &name[..2], &name[2..4]),
    }
}

/// A yanked version is taken only when it is named in full.
fn choose<'a>(lines: &'a [IndexLine], wanted: &str) -> Option<&'a IndexLine> {
    let range = semver_range(if wanted.is_empty() { "*" } else { wanted })?;
    let listed = lines.iter().filter(|line| !line.yanked || line.vers == wanted);
    let parsed = listed.filter_map(|line| Some((semver::Version::parse(&line.vers).ok()?, line)));
    parsed.filter(|(version, _)| range.matches(version)).max_by(|a, b| a.0.cmp(&b.0)).map(|(_, line)| line)
}

fn file_url(template: &str, line: &IndexLine) -> String {
    if !template.contains('{') {
        return format!("{}/{}/{}/download", template.trim_end_matches('/'), line.name, line.vers);
    }
    template
        .replace("{crate}", &line.name)
        .replace("{version}", &line.vers)
        .replace("{prefix}", &folders(&line.name))
        .replace("{lowerprefix}", &folders(&line.name.to_lowercase()))
        .replace("{sha256-checksum}", &line.cksum)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(vers: &str, yanked: bool) -> IndexLine {
        IndexLine {
            name: "Demo".to_owned(),
            vers: vers.to_owned(),
            cksum: "00".to_owned(),
            yanked,
            pubtime: Value::Null,
        }
    }

    #[test]
    fn yanked_versions_and_previews_are_taken_only_by_name() {
        let lines =
            [line("1.9.0", false), line("1.10.0", false), line("1.11.0", true), line("2.0.0-rc.1", false)];
        let chosen =
            ["", "1", "1.9", "1.11.0", "2.0.0-rc.1"].map(|wanted| &*choose(&lines, wanted).unwrap().vers);
        assert_eq!(chosen, ["1.10.0", "1.10.0", "1.9.0", "1.11.0", "2.0.0-rc.1"]);
        assert!(choose(&lines, "1.8.0").is_none());
    }

    #[test]
    fn a_download_address_follows_the_indexs_template() {
        let line = line("1.0.0", false);
        assert_eq!(file_url("https://a.test/dl", &line), "https://a.test/dl/Demo/1.0.0/download");
        assert_eq!(file_url("{prefix} {lowerprefix} {crate}-{version}", &line), "De/mo de/mo Demo-1.0.0");
    }
}
