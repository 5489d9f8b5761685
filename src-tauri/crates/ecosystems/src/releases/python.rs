//! The wheel or source archive that the user's pip would choose, from simple indexes.

use std::{ffi::OsStr, path::Path, sync::LazyLock};

use belljar_model::Problem;
use belljar_safe_fs::expand_glob;
use pep440_rs::{Version, VersionSpecifiers};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::{Digest, Lookup, PackageName, Release, ReleaseFinder, ReleaseSearch, age, is_name};

/// Prints Python's version, and the wheel tags that it can use, the best first. Its argument is a wheel of pip's, for a
/// system that has pip in no other form.
const DESCRIBE_PYTHON: &str = "import importlib.util as u, sys\n\
                               u.find_spec('pip') or sys.path.append(sys.argv[1])\n\
                               from pip._vendor.packaging.tags import sys_tags\n\
                               print('%d.%d.%d' % sys.version_info[:3], *sys_tags())";

/// pip too prefers the page in JSON, which has each file's date.
const ACCEPT: &str = "application/vnd.pypi.simple.v1+json, text/html; q=0.1";

pub struct PythonReleases;

#[derive(Deserialize)]
struct JsonPage {
    files: Vec<Value>,
}

/// The user's Python.
struct Interpreter {
    version: Version,
    tags: Vec<String>,
}

/// One link on a package's page.
struct ListedFile {
    release: Release,
    version: Version,
    /// A wheel's tags. None for a source archive.
    tags: Option<Vec<String>>,
    /// A wheel's build number, of which the highest wins.
    build: u64,
    requires_python: Option<VersionSpecifiers>,
    is_yanked: bool,
}

impl ReleaseFinder for PythonReleases {
    fn ecosystem(&self) -> &'static str {
        "pip"
    }

    fn separator(&self) -> &'static str {
        "=="
    }

    fn split<'a>(&self, text: &'a str) -> Option<(&'a str, &'a str)> {
        let (name, wanted) = text.split_at(text.find(['=', '<', '>', '~', '!']).unwrap_or(text.len()));
        (is_name(name, "-._") && wanted.parse::<VersionSpecifiers>().is_ok()).then_some((name, wanted))
    }

    fn find<'a>(&self, package: &'a PackageName, search: &'a ReleaseSearch<'a>) -> Lookup<'a, Release> {
        Box::pin(async move {
            let (name, main) = (normalize(&package.name), &search.settings.indexes[0]);
            // pip takes the best file from all of its indexes together.
            let (mut files, mut is_known) = (Vec::new(), false);
            for index in &search.settings.indexes {
                let url = package.page(index, &format!("{name}/"))?;
                if let Some((url, page)) = search.pages.read(url, ACCEPT).await? {
                    is_known = true;
                    files.extend(listed_files(&name, index, &url, &String::from_utf8_lossy(&page)));
                }
            }
            if files.is_empty() {
                let cause = "its page in the index lists no files, and may be a login page";
                let no_files = package.failure(cause, "Check its name, and pip's index.");
                return Err(if is_known { no_files } else { package.unknown(main) });
            }
            let python = describe_python(package, search).await?;
            choose(package, &files, &python).cloned()
        })
    }
}

async fn describe_python(package: &PackageName, search: &ReleaseSearch<'_>) -> Result<Interpreter, Problem> {
    let wheel = expand_glob(Path::new("/usr/share/python-wheels"), "pip-*.whl").pop().unwrap_or_default();
    let args = [OsStr::new("-B"), OsStr::new("-c"), OsStr::new(DESCRIBE_PYTHON), wheel.as_os_str()];
    let printed =
        search.tools.run(search.program, &args, &[]).await.map(|output| output.stdout).unwrap_or_default();
    let printed = String::from_utf8_lossy(&printed);
    let mut words = printed.split_whitespace();
    let version = words.next().and_then(|version| version.parse().ok()).ok_or_else(|| {
        package.failure("your pip did not say which wheels it can use", "Check that `python3 -m pip` works.")
    })?;
    Ok(Interpreter { version, tags: words.map(str::to_owned).collect() })
}

fn normalize(name: &str) -> String {
    name.split(['-', '_', '.']).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("-").to_lowercase()
}

fn listed_files(name: &str, index: &Url, page_url: &Url, page: &str) -> Vec<ListedFile> {
    let file = |entry: Value| {
        let url = page_url.join(entry["url"].as_str()?).ok()?;
        let file_name = percent_encoding::percent_decode_str(url.path_segments()?.next_back()?)
            .decode_utf8()
            .ok()?
            .into_owned();
        let (own_name, version, build, tags) = split_file_name(&file_name)?;
        let version: Version = version.parse().ok().filter(|_| normalize(own_name) == name)?;
        let hash = entry["hashes"]["sha256"].as_str().or_else(|| url.fragment()?.strip_prefix("sha256="));
        let digest = hash.map(|hash| Digest::Sha256(hash.to_owned()));
        let published_at_ms = age::time_ms(&entry["upload-time"]);
        let index = index.clone();
        Some(ListedFile {
            release: Release { version: version.to_string(), index, url, file_name, digest, published_at_ms },
            version,
            tags,
            build,
            requires_python: entry["requires-python"].as_str().and_then(|range| range.parse().ok()),
            is_yanked: entry["yanked"] == true || entry["yanked"].is_string(),
        })
    };
    let entries = serde_json::from_str::<JsonPage>(page).map_or_else(|_| links(page), |page| page.files);
    entries.into_iter().filter_map(file).collect()
}

/// The links of a page in HTML, with the names that their attributes have in JSON.
fn links(page: &str) -> Vec<Value> {
    static ANCHOR: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"<[aA][ \t\r\n](?:[^>"']|"[^"]*"|'[^']*')*>"#));
    static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"([a-z-]+)(?:="([^"]*)"|='([^']*)')?"#));
    let link = |anchor: regex::Match| {
        let attribute = |wanted: &str| {
            let found = ATTRIBUTE.captures_iter(anchor.as_str()).find(|found| &found[1] == wanted)?;
            let value = found.get(2).or(found.get(3)).map_or("", |value| value.as_str());
            Some(value.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"))
        };
        json!({
            "url": attribute("href"),
            "requires-python": attribute("data-requires-python"),
            "yanked": attribute("data-yanked"),
            "upload-time": attribute("data-upload-time"),
        })
    };
    ANCHOR.find_iter(page).map(link).collect()
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// The package's name, the version, and a wheel's build number and tags.
fn split_file_name(file_name: &str) -> Option<(&str, &str, u64, Option<Vec<String>>)> {
    let Some(stem) = file_name.strip_suffix(".whl") else {
        let endings = [".tar.gz", ".zip", ".tgz", ".tar.bz2", ".tar.xz"];
        let (name, version) =
            endings.iter().find_map(|ending| file_name.strip_suffix(ending))?.rsplit_once('-')?;
        return Some((name, version, 0, None));
    };
    let parts: Vec<&str> = stem.split('-').collect();
    let [name, version, build @ .., pythons, abis, platforms] = &parts[..] else { return None };
    let build =
        build.first().and_then(|build| build.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok());
    let mut tags = Vec::new();
    for python in pythons.split('.') {
        for abi in abis.split('.') {
            tags.extend(platforms.split('.').map(|platform| format!("{python}-{abi}-{platform}")));
        }
    }
    Some((*name, *version, build.unwrap_or(0), Some(tags)))
}

/// The highest version that this Python can use, and of its files the most specific wheel, or else the source archive.
/// A preview is taken only if nothing else fits, and a yanked file only if its version is named.
fn choose<'a>(
    package: &PackageName,
    files: &'a [ListedFile],
    python: &Interpreter,
) -> Result<&'a Release, Problem> {
    let range: VersionSpecifiers = package.wanted.parse().unwrap_or_default();
    let is_exact = package.wanted.starts_with("==") && !package.wanted.contains('*');
    let wanted: Vec<&ListedFile> =
        files.iter().filter(|file| range.contains(&file.version) && (is_exact || !file.is_yanked)).collect();
    if wanted.is_empty() {
        let releases = files.iter().filter(|file| !file.is_yanked && !file.version.any_prerelease());
        let latest = releases.max_by_key(|file| &file.version);
        return Err(package.no_version(latest.map(|file| file.release.version.as_str())));
    }
    let ranked = wanted.into_iter().filter_map(|file| {
        let rank = match &file.tags {
            Some(tags) => python.tags.len() - python.tags.iter().position(|tag| tags.contains(tag))?,
            None => 0,
        };
        let fits = file.requires_python.as_ref().is_none_or(|range| range.contains(&python.version));
        fits.then_some((
            (!file.is_yanked, !file.version.any_prerelease(), &file.version, rank, file.build),
            file,
        ))
    });
    ranked.max_by_key(|(order, _)| *order).map(|(_, file)| &file.release).ok_or_else(|| {
        let cause = format!("none of its files suits your Python {} on this machine", python.version);
        package.failure(cause, "Name another version, or give the URL of one of its files.")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_is_the_one_that_pip_would_install() {
        let page = r#"<a href="/f/my_demo-1.9.tar.gz">a</a> <a href='/f/my_demo-1.9-py2.py3-none-any.whl'>b</a>
            <a href="/f/my_demo-1.9-cp311-cp311-linux_x86_64.whl#sha256=ab">c</a>
            <a href="/f/my_demo-1.9-cp311-cp311-win_amd64.whl">d</a> <a href="/f/My.Demo-1.10.tar.gz">e</a>
            <a href="/f/my_demo-1.11.tar.gz" data-yanked="">f</a> <a href="/f/my_demo-2.0rc1.tar.gz">g</a>
            <a data-requires-python="&gt;=3.99" href="/f/my_demo-3.tar.gz">h</a> <a href="/f/other-9.tar.gz">i</a>"#;
        let index: Url = "https://index.test/simple/".parse().unwrap();
        let files = listed_files("my-demo", &index, &index, page);
        let tags = ["cp311-cp311-linux_x86_64", "py3-none-any"].map(str::to_owned).into();
        let python = Interpreter { version: "3.11.2".parse().unwrap(), tags };
        let chosen = |wanted: &str| {
            let package = PackageName::parse(&format!("pip:my-demo{wanted}")).unwrap().unwrap();
            choose(&package, &files, &python)
                .map_or_else(|problem| problem.message, |file| file.file_name.clone())
        };
        assert_eq!(chosen(""), "My.Demo-1.10.tar.gz");
        assert_eq!(chosen("==1.9.0"), "my_demo-1.9-cp311-cp311-linux_x86_64.whl");
        assert_eq!(chosen("==1.11"), "my_demo-1.11.tar.gz");
        assert_eq!(chosen("==2.0rc1"), "my_demo-2.0rc1.tar.gz");
        assert!(chosen("==3").contains("Python 3.11.2") && chosen("==9").contains("no version 9"));
    }

    #[test]
    fn a_page_says_the_same_in_json_as_in_html() {
        let html = r#"<a href="/demo-1.tar.gz#sha256=ab" data-upload-time="1970-01-01T00:00:02Z">a</a>
            <a href="/demo-2.tar.gz" data-yanked="Broken" data-requires-python="&gt;=3.9">b</a>"#;
        let json = json!({"files": [
            {"url": "/demo-1.tar.gz", "hashes": {"sha256": "ab"}, "yanked": false, "upload-time": "1970-01-01T00:00:02Z"},
            {"url": "/demo-2.tar.gz", "hashes": {}, "yanked": "Broken", "requires-python": ">=3.9"},
        ]});
        let index: Url = "https://index.test/simple/".parse().unwrap();
        for page in [html.to_owned(), json.to_string()] {
            let facts = |file: ListedFile| {
                (
                    file.release.digest,
                    file.release.published_at_ms,
                    file.is_yanked,
                    file.requires_python.is_some(),
                )
            };
            let files: Vec<_> = listed_files("demo", &index, &index, &page).into_iter().map(facts).collect();
            let first = (Some(Digest::Sha256("ab".to_owned())), Some(2000), false, false);
            assert_eq!(files, [first, (None, None, true, true)], "{page}");
        }
    }
}
