//! The user's package registries: their managers' indexes, and the download hosts that those name.

use std::{
    collections::BTreeMap,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io::Write,
    sync::Arc,
    time::{Duration, SystemTime},
};

use belljar_gateway::{Ecosystem, Registry, Rules, Secret, Upstream};
use belljar_model::{NetworkPolicy, Problem, ProblemCode};
use belljar_sandbox::pretend;
use serde::{Deserialize, Serialize};
use url::Url;

use super::managers::{Managers, Settings, name};

/// An index can move its files to another host without any setting changing.
const KEEP_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
const PATIENCE: Duration = Duration::from_secs(15);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Learned {
    pub settings: Settings,
    pub registries: Vec<Registry>,
    /// What is still unknown. Such an answer is not cached.
    #[serde(skip)]
    pub problem: Option<Problem>,
}

#[derive(Serialize, Deserialize)]
struct Cached {
    fingerprint: u64,
    at: SystemTime,
    learned: Learned,
}

pub async fn learn(managers: &Managers<'_>, secrets: &[Secret]) -> Vec<Learned> {
    let file = managers.data.join("registries.json");
    let cache: BTreeMap<String, Cached> =
        fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    let one = async |ecosystem: Ecosystem| {
        let fingerprint = fingerprint(managers, ecosystem);
        let is_current = |old: &&Cached| {
            old.fingerprint == fingerprint && old.at.elapsed().is_ok_and(|age| age < KEEP_FOR)
        };
        let (at, learned) = match cache.get(name(ecosystem)).filter(is_current) {
            Some(old) => (old.at, old.learned.clone()),
            None => (SystemTime::now(), ask(managers, ecosystem, secrets).await),
        };
        (name(ecosystem), Cached { fingerprint, at, learned })
    };
    let all: [_; 3] = tokio::join!(one(Ecosystem::Npm), one(Ecosystem::Pip), one(Ecosystem::Cargo)).into();

    // A cache that can't be written only makes the next start slower.
    let whole: BTreeMap<&str, &Cached> =
        all.iter().filter(|(_, new)| new.learned.problem.is_none()).map(|(name, new)| (*name, new)).collect();
    if crate::private_folder(managers.data).is_ok()
        && let Ok(mut new) = tempfile::NamedTempFile::new_in(managers.data)
        && serde_json::to_vec(&whole).is_ok_and(|bytes| new.write_all(&bytes).is_ok())
    {
        let _ = new.persist(&file);
    }
    all.into_iter().map(|(_, new)| new.learned).collect()
}

fn fingerprint(managers: &Managers, ecosystem: Ecosystem) -> u64 {
    let mut hasher = DefaultHasher::new();
    managers.environment().hash(&mut hasher);
    for path in managers.inputs(ecosystem) {
        (path.metadata().ok().map(|meta| (meta.len(), meta.modified().ok())), path).hash(&mut hasher);
    }
    hasher.finish()
}

async fn ask(managers: &Managers<'_>, ecosystem: Ecosystem, secrets: &[Secret]) -> Learned {
    let unknown = |what: &str, cause: String| {
        let message = format!("Could not learn {what} for {}. {cause}", name(ecosystem));
        let remedy = "You will be asked about downloads from other hosts. A mirror that needs a login needs a [[network.secret]] in the profile.";
        Some(Problem::new(ProblemCode::Registry, message, remedy))
    };
    let settings = match managers.ask(ecosystem).await {
        Ok(settings) => settings,
        Err(cause) => return Learned { problem: unknown("the registry", cause), ..Learned::default() },
    };
    let mut registries: Vec<Registry> = settings
        .indexes
        .iter()
        .map(|index| Registry { ecosystem, index: index.clone(), downloads: Vec::new(), is_private: false })
        .collect();
    let upstream = Upstream::new(Arc::new(Rules::new(
        NetworkPolicy::default(),
        registries.clone(),
        false,
        secrets.to_vec(),
    )));
    let mut problem = None;
    for (position, registry) in registries.iter_mut().enumerate() {
        let found =
            tokio::time::timeout(PATIENCE * pretend::slowness(), downloads(&upstream, registry)).await;
        match found.unwrap_or_else(|_| Err("It took too long to answer.".to_owned())) {
            Ok(downloads) => {
                registry.is_private = upstream.is_private(&registry.index).await;
                registry.downloads = downloads;
            }
            // A private registry beside the main one need not have any well-known package.
            Err(cause) if position == 0 => {
                problem = unknown(&format!("where {} keeps its files", registry.index), cause)
            }
            Err(_) => {}
        }
    }
    Learned { settings, registries, problem }
}

/// Asks an index about one well-known entry, and returns the prefixes that its files are under.
async fn downloads(upstream: &Upstream, registry: &Registry) -> Result<Vec<Url>, String> {
    let fetch = async |path: &str, accept: &'static str| {
        upstream.fetch(registry.index.join(path).map_err(|error| error.to_string())?, accept).await
    };
    let json = async |path: &str| {
        fetch(path, "application/json")
            .await
            .map(|(_, page)| serde_json::from_slice::<serde_json::Value>(&page).unwrap_or_default())
    };
    let root = |file: Url| file.join("/").ok();
    let mut prefixes: Vec<Url> = match registry.ecosystem {
        Ecosystem::Npm => json("npm/latest").await?["dist"]["tarball"]
            .as_str()
            .and_then(|file| root(file.parse().ok()?))
            .into_iter()
            .collect(),
        Ecosystem::Cargo => {
            let config = json("config.json").await?;
            let folder = config["dl"].as_str().map(|dl| {
                dl.split_once('{')
                    .map_or_else(|| format!("{}/", dl.trim_end_matches('/')), |(fixed, _)| fixed.to_owned())
            });
            folder.and_then(|folder| folder.parse::<Url>().ok()?.join(".").ok()).into_iter().collect()
        }
        Ecosystem::Pip => {
            let files_of = |url: Url, page: &[u8]| -> Vec<Url> {
                let is_file = |link: &Url| {
                    [".whl", ".tar.gz", ".zip"].iter().any(|ending| link.path().ends_with(ending))
                };
                links(&url, page).into_iter().filter(is_file).filter_map(root).collect()
            };
            match fetch("pip/", "text/html").await.map(|(url, page)| files_of(url, &page)) {
                Ok(files) if !files.is_empty() => files,
                none => match fetch("", "text/html")
                    .await
                    .ok()
                    .and_then(|(url, page)| links(&url, &page).into_iter().next())
                {
                    Some(first) => {
                        fetch(first.as_str(), "text/html").await.map(|(url, page)| files_of(url, &page))?
                    }
                    None => none?,
                },
            }
        }
    };
    prefixes.sort();
    prefixes.dedup();
    for prefix in &mut prefixes {
        let _ = (prefix.set_username(""), prefix.set_password(None));
    }
    if prefixes.is_empty() { Err("Its answer named none.".to_owned()) } else { Ok(prefixes) }
}

/// A simple index is nothing but links.
fn links(url: &Url, page: &[u8]) -> Vec<Url> {
    let page = String::from_utf8_lossy(page);
    let targets = page.split("href=").skip(1).filter_map(|rest| rest.split(['"', '\'']).nth(1));
    targets.filter_map(|target| url.join(target).ok()).collect()
}
