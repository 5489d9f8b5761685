//! Adds up what each package's batches hold, and merges that into a scan.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use belljar_model::{
    Capability, CapabilityUse, CodeReading, Finding, PackageCode, Problem, ProblemCode, Scan, SkippedFile,
    Trigger, text,
};
use belljar_preflight::shorten;
use belljar_safe_fs::hash_file;
use belljar_syntax::Standing;

use super::{
    batches::{BatchReading, MAX_PLACES},
    cut_short,
    findings::{self, FlowFinding},
};

const MAX_SKIPPED: usize = 500;
const MAX_URLS: usize = 200;
const MAX_NOTICES: usize = 10;

pub struct PackageReading {
    code: PackageCode,
    findings: Vec<FlowFinding>,
    urls: Vec<String>,
    skipped: Vec<(SkippedFile, Standing)>,
}

pub struct Readings {
    pub packages: Vec<PackageReading>,
    /// Why some packages, or some of their files, are missing.
    pub notices: Vec<Problem>,
}

impl From<Problem> for Readings {
    fn from(notice: Problem) -> Self {
        Self { packages: Vec::new(), notices: vec![notice] }
    }
}

impl PackageReading {
    pub fn of(code: &PackageCode, batches: impl Iterator<Item = BatchReading>) -> Self {
        let mut all =
            Self { code: code.clone(), findings: Vec::new(), urls: Vec::new(), skipped: Vec::new() };
        let (mut listing, mut counts) = (String::new(), BTreeMap::<Capability, u32>::new());
        for batch in batches {
            listing += &batch.listing;
            batch
                .counts
                .iter()
                .for_each(|(capability, count)| *counts.entry(*capability).or_default() += count);
            all.code.files += batch.files;
            all.code.places.extend(batch.places);
            all.findings.extend(batch.findings);
            all.urls.extend(batch.urls);
            all.skipped.extend(batch.skipped);
        }
        all.code.keep_places(MAX_PLACES);
        all.code.sha256 = hash_file(listing.as_bytes()).unwrap_or_default();
        let usage = |(capability, places)| CapabilityUse { capability, places, ran: 0, did: false };
        all.code.capabilities = counts.into_iter().map(usage).collect();
        all
    }
}

/// Tools keep links and caches in hidden folders among the packages. Such a folder is listed only for what it can do.
fn is_worth_listing(package: &PackageCode) -> bool {
    package.name.as_ref().is_none_or(|name| !name.starts_with('.') || !package.places.is_empty())
}

impl Readings {
    /// Merges the packages into the scan's code, and adds the notices. It gives the new findings, which are not numbered.
    /// `is_same_file` says whether a file that one of the scan's findings names is the one that a flow ends in.
    pub fn add_to(
        self,
        scan: &mut Scan,
        mut is_same_file: impl FnMut(&str, &FlowFinding) -> bool,
    ) -> Vec<Finding> {
        let CodeReading { packages, skipped, urls } = &mut scan.code;
        let key = |package: &PackageCode| (package.name.clone(), package.folder.clone());
        let mut all: HashMap<_, _> = packages.drain(..).map(|package| (key(&package), package)).collect();
        let (mut found, mut notices) = (Vec::new(), self.notices);
        let mut unseen = Vec::new();
        for PackageReading { code, findings, urls: more, skipped: left_out } in self.packages {
            for (file, standing) in left_out {
                unseen.extend((standing == Standing::Own && !file.is_malformed()).then(|| file.clone()));
                skipped.push(file);
            }
            let is_known = all.get(&key(&code)).is_some_and(|old| {
                (&old.sha256, &old.version, &old.install_scripts)
                    == (&code.sha256, &code.version, &code.install_scripts)
            });
            if !is_known {
                found.extend(findings);
                urls.extend(more);
                all.insert(key(&code), code);
            }
        }
        packages.extend(all.into_values().filter(is_worth_listing));
        packages.sort_by(|a, b| (&a.name, &a.folder).cmp(&(&b.name, &b.folder)));

        let mut seen = BTreeSet::new();
        urls.retain(|url| seen.len() < MAX_URLS && seen.insert(url.clone()));
        skipped.sort_by(|a, b| (a.is_malformed(), &a.file).cmp(&(b.is_malformed(), &b.file)));
        skipped.dedup();
        if skipped.get(MAX_SKIPPED).is_some_and(|file| !file.is_malformed()) {
            notices.push(cut_short(&format!("more than {MAX_SKIPPED} files had to be skipped")));
        }
        skipped.truncate(MAX_SKIPPED);

        notices.extend(notices_of(unseen, &scan.notices));
        scan.notices.extend(notices);
        findings::listed(found, &scan.findings, &mut is_same_file)
    }

    /// Gives the project's own code the scripts that run when it is installed, which preflight has found.
    pub fn with_own_scripts(mut self, scan: &Scan) -> Self {
        let at_top = scan
            .entry_points
            .iter()
            .filter(|entry| entry.trigger == Trigger::Install && !entry.file.contains('/'));
        let scripts =
            at_top.filter_map(|entry| Some(format!("{}: {}", entry.script.as_ref()?, entry.command)));
        if let Some(own) = self.packages.iter_mut().find(|package| package.code.name.is_none()) {
            own.code.install_scripts = scripts.map(|script| shorten(&script, 500)).collect();
        }
        self
    }
}

/// The notices for files of the project's own that were skipped, less those that preflight could not read either.
fn notices_of(mut files: Vec<SkippedFile>, known: &[Problem]) -> Vec<Problem> {
    files.retain(|file| {
        let words = format!("could not read {}:", file.file);
        !known.iter().any(|notice| notice.message.contains(&words))
    });
    let notice = |SkippedFile { file, reason }: &SkippedFile| {
        let message = format!("Not all of the code was parsed: {file} {reason}.");
        Problem::new(ProblemCode::Incomplete, message, "Read it yourself: what it can do may not be listed.")
    };
    let more = files.len().saturating_sub(MAX_NOTICES) as u64;
    let more = (more > 0)
        .then(|| cut_short(&format!("{} skipped", text::count(more, "more file was", "more files were"))));
    files.iter().take(MAX_NOTICES).map(notice).chain(more).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn readings(packages: &[(&str, &str)], skipped: &[(&str, &str, Standing)]) -> Readings {
        let package = |&(name, listing): &(&str, &str)| {
            let skipped = skipped.iter().map(|&(file, reason, standing)| {
                (SkippedFile { file: file.to_owned(), reason: reason.to_owned() }, standing)
            });
            let batch = BatchReading {
                listing: listing.to_owned(),
                skipped: skipped.collect(),
                ..Default::default()
            };
            let name = Some(name.to_owned()).filter(|name| !name.is_empty());
            PackageReading::of(&PackageCode { name, ..PackageCode::default() }, [batch].into_iter())
        };
        Readings { packages: packages.iter().map(package).collect(), notices: Vec::new() }
    }

    #[test]
    fn a_changed_package_takes_the_place_of_the_old_one_and_an_unchanged_one_stays_as_it_is() {
        let mut scan = Scan::default();
        readings(&[("c", "1"), ("b", "1"), ("", "1"), (".bin", "1")], &[]).add_to(&mut scan, |_, _| false);
        scan.code.packages.iter_mut().for_each(|package| package.files = 7);
        readings(&[("a", "1"), ("b", "1"), ("c", "2")], &[]).add_to(&mut scan, |_, _| false);
        let listed: Vec<_> = scan.code.packages.iter().map(|it| (it.name.as_deref(), it.files)).collect();
        assert_eq!(listed, [(None, 7), (Some("a"), 0), (Some("b"), 7), (Some("c"), 0)]);
    }

    #[test]
    fn every_skipped_file_is_listed_and_only_what_the_project_could_run_is_a_notice() {
        let (mut scan, large) = (Scan::default(), "is larger than 16 MiB");
        let skipped = [
            ("own.js", large, Standing::Own),
            ("broken.js", "has a syntax error on line 1", Standing::Own),
            ("test/a.js", large, Standing::Aside),
            ("node_modules/a/a.js", large, Standing::Dependency),
        ];
        readings(&[("", "")], &skipped).add_to(&mut scan, |_, _| false);
        let messages: Vec<&str> = scan.notices.iter().map(|notice| notice.message.as_str()).collect();
        assert_eq!(messages, ["Not all of the code was parsed: own.js is larger than 16 MiB."]);
        assert_eq!(scan.code.skipped.len(), 4);
    }
}
