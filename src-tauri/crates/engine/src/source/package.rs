//! Fetches a package's published file from the registry that the user's own tool uses.

use std::{
    io::{self, Read},
    sync::Arc,
};

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, SHA512};
use belljar_ecosystems::releases::{Digest, Lookup, PackageName, PageReader, Release, ReleaseSearch};
use belljar_gateway::{Rules, Upstream};
use belljar_model::{NetworkPolicy, Problem, ProblemCode};
use belljar_profiles::DEFAULT_PROFILE;
use belljar_tasks::blocking;
use url::Url;

use super::{CURL, Fetch, FetchedFiles, confined::host_rule, download::check_onward, failure::FetchError};
use crate::network::PackageManagers;

const MAX_PAGE_BYTES: u64 = 64 << 20;

impl Fetch {
    pub(super) async fn package(mut self, package: &PackageName) -> Result<FetchedFiles, FetchError> {
        let release = self.find_release(package).await?;
        check_onward(&release.index, &release.url)?;
        // Only a private index may keep its files at another private address.
        let policy = NetworkPolicy { allow: vec![host_rule(&release.index)?], ..NetworkPolicy::default() };
        let upstream = Upstream::new(Arc::new(Rules::new(policy, Vec::new(), false, Vec::new())));
        if release.url.origin() != release.index.origin() && upstream.is_private(&release.index).await {
            self.named.push(release.url.clone());
        }

        // A registry's path can hold a token, so only the host is told.
        let mut file = self.file(&release.url, CURL).await.map_err(|mut error| {
            if let FetchError::WebPage(url) = &mut error {
                url.set_path("");
            }
            error
        })?;
        file.url.set_path("");
        if let Some(digest) = release.digest {
            let contents = file.open()?;
            blocking(move || has_digest(contents, &digest))
                .await?
                .then_some(())
                .ok_or(FetchError::WrongHash)?;
        }
        self.name = package.at(&release.version);
        let mut fetched = self.saved_as(file, &release.file_name).await?;
        fetched.source.version = Some(release.version);
        fetched.source.published_at_ms = release.published_at_ms;
        Ok(fetched)
    }

    async fn find_release(&mut self, package: &PackageName) -> Result<Release, Problem> {
        let (engine, ecosystem) = (self.engine.clone(), package.ecosystem());
        let unknown = |cause: &str| {
            let message = format!("Could not fetch {package}, because its registry is not known. {cause}");
            let remedy =
                format!("Belljar asks your own {} for it. Install or repair that.", ecosystem.name());
            Problem::new(ProblemCode::Registry, message, remedy)
        };
        let view = engine.projects.view(&engine.profiles.find(DEFAULT_PROFILE)?);
        let managers =
            PackageManagers { host: &engine.projects.host, view: &view, data: &engine.store.folders.data };
        let protocol = ecosystem.registry().ok_or_else(|| unknown("It has none."))?;
        let settings = managers.ask(protocol).await.map_err(|cause| unknown(&cause))?;
        let program = view.which(protocol.program().as_ref()).filter(|_| !settings.indexes.is_empty());
        let program = program.ok_or_else(|| unknown("Its package manager is not installed."))?;
        self.named.extend(settings.indexes.clone());
        package
            .find(&ReleaseSearch { settings: &settings, tools: &managers, program: &program, pages: &*self })
            .await
    }
}

impl PageReader for Fetch {
    fn read(&self, url: Url, accept: &'static str) -> Lookup<'_, Option<(Url, Vec<u8>)>> {
        Box::pin(async move {
            let page = self.download(url, &[("user-agent", CURL), ("accept", accept)], MAX_PAGE_BYTES).await;
            match page.and_then(|page| Ok((page.url.clone(), page.read(MAX_PAGE_BYTES)?))) {
                Err(FetchError::Status(404 | 410)) => Ok(None),
                page => page.map(Some).map_err(|error| error.explain(&self.name)),
            }
        })
    }
}

fn has_digest(contents: impl Read, digest: &Digest) -> io::Result<bool> {
    let (algorithm, expected) = match digest {
        Digest::Sha1(hash) => (&SHA1_FOR_LEGACY_USE_ONLY, hash),
        Digest::Sha256(hash) => (&SHA256, hash),
        Digest::Sha512(hash) => (&SHA512, hash),
    };
    Ok(belljar_safe_fs::hash_file_with(algorithm, contents)?.eq_ignore_ascii_case(expected))
}
