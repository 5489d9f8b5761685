//! Words what a project's code can do and did, for the command line, the exports and agents. Names in it are the
//! project's own, and have yet to be made inert.

use std::{cmp::Reverse, collections::BTreeMap};

use belljar_model::{
    Capability, CodeReading, Indicator, IndicatorKind, PackageCode, SensitivePlace, text::count,
};

/// Each capability with its column's heading and its phrase. Honest code has the first ones least often.
pub const CAPABILITIES: [(Capability, &str, &str); 6] = [
    (Capability::Secrets, "secrets", "read secrets"),
    (Capability::StartUp, "start-up", "write start-up files"),
    (Capability::Environment, "environment", "read the whole environment"),
    (Capability::Evaluation, "eval", "evaluate text"),
    (Capability::Programs, "programs", "start programs"),
    (Capability::Network, "network", "use the network"),
];

/// The capabilities whose every place in the project's own code is risky.
const RISKY: [Capability; 3] = [Capability::Secrets, Capability::StartUp, Capability::Environment];

/// What the table's words do and don't claim.
pub const CAN_MEANS: &str =
    "What it can do was found by reading JavaScript, Python and shell, which can miss things.";
pub const DID_MEANS: &str = "What it did is what the run traced to its lines, even if that was blocked.";

/// For a run that was cut off, or stored by a release that did not read code.
pub const NO_READING: &str = "This run has no record of what its code can do.";

pub fn capability_phrase(capability: Capability) -> &'static str {
    CAPABILITIES.iter().find(|(known, ..)| *known == capability).map_or("", |(_, _, phrase)| *phrase)
}

/// The project or one dependency, as a row of the table.
pub struct CodeRow<'a> {
    pub package: &'a PackageCode,
    /// What the run saw it do.
    pub did: Vec<Capability>,
    /// What reading found besides.
    pub can: Vec<Capability>,
}

impl<'a> CodeRow<'a> {
    fn of(package: &'a PackageCode) -> Self {
        let (mut did, mut can) = (Vec::new(), Vec::new());
        for (capability, ..) in CAPABILITIES {
            match package.capabilities.iter().find(|used| used.capability == capability) {
                Some(used) if used.did => did.push(capability),
                Some(used) if used.places > 0 => can.push(capability),
                _ => {}
            }
        }
        Self { package, did, can }
    }

    pub fn name(&self) -> String {
        match (&self.package.name, &self.package.version) {
            (Some(name), Some(version)) => format!("{name} {version}"),
            (Some(name), None) => name.clone(),
            (None, _) => "the project".to_owned(),
        }
    }

    fn is_listed(&self) -> bool {
        !self.did.is_empty()
            || !self.can.is_empty()
            || (self.package.name.is_none() && self.package.files > 0)
    }
}

pub struct CodeSummary<'a> {
    /// The project, then the dependencies that have flows or did something, then those with the rarer capabilities.
    pub rows: Vec<CodeRow<'a>>,
    /// The risky places that were not seen to run: the ends of flows, and the project's own uses of secrets, start-up
    /// files and the whole environment.
    pub risky: Vec<&'a SensitivePlace>,
    /// How many such places there are. The reading lists only so many of a package's places, and counts the rest.
    pub risky_total: usize,
    dependencies: usize,
    /// How many of the dependencies have no row and no file that was read, as a native program has none.
    unread: usize,
}

impl<'a> CodeSummary<'a> {
    pub fn of(code: &'a CodeReading) -> Self {
        let own = code.packages.iter().find(|package| package.name.is_none());
        let is_copy = |package: &PackageCode| own.is_some_and(|own| only_repeats(package, own));
        let packages: Vec<&PackageCode> = code.packages.iter().filter(|package| !is_copy(package)).collect();
        let mut rows: Vec<CodeRow> =
            packages.iter().copied().map(CodeRow::of).filter(CodeRow::is_listed).collect();
        rows.sort_by_cached_key(|row| {
            let flags = |list: &[Capability]| CAPABILITIES.map(|(capability, ..)| list.contains(&capability));
            let has_flow = row.package.places.iter().any(|place| place.in_flow);
            Reverse((row.package.name.is_none(), has_flow, flags(&row.did), flags(&row.can)))
        });
        let (mut risky, mut unlisted) = (Vec::<&SensitivePlace>::new(), 0);
        for package in packages.iter().copied() {
            let kinds: &[Capability] = if package.name.is_none() { &RISKY } else { &[] };
            let unseen = || package.places.iter().filter(|place| !place.ran);
            risky.extend(unseen().filter(|place| place.in_flow || kinds.contains(&place.capability)));
            let uses = package.capabilities.iter().filter(|used| kinds.contains(&used.capability));
            let counted: usize = uses.map(|used| used.places.saturating_sub(used.ran) as usize).sum();
            unlisted +=
                counted.saturating_sub(unseen().filter(|place| kinds.contains(&place.capability)).count());
        }
        risky.sort_by_key(|place| !place.in_flow);
        let all = || packages.iter().copied().filter(|package| package.name.is_some());
        let unread = all().filter(|package| package.files == 0 && !CodeRow::of(package).is_listed()).count();
        Self { rows, risky_total: risky.len() + unlisted, risky, dependencies: all().count(), unread }
    }

    /// One short line, with none of the project's words. None if no code was read.
    pub fn line(&self) -> Option<String> {
        let has_project = self.rows.iter().any(|row| row.package.name.is_none());
        let dependencies = count(self.dependencies as u64, "dependency", "dependencies");
        let read = match (has_project, self.dependencies) {
            (false, 0) => return None,
            (false, _) => dependencies,
            (true, 0) => "the project".to_owned(),
            (true, _) => format!("the project and {dependencies}"),
        };
        Some(match self.risky_total {
            0 => read,
            some => format!("{read}; {} not seen to run", count(some as u64, "risky place", "risky places")),
        })
    }

    /// A sentence or two on the dependencies that have no row, if there are any.
    pub fn without_row(&self) -> Option<String> {
        let rest = self.dependencies - self.rows.iter().filter(|row| row.package.name.is_some()).count();
        let sentence = |start: &str, number: usize| {
            (number > 0).then(|| format!("{start} {}.", count(number as u64, "dependency", "dependencies")))
        };
        let sentences = [
            sentence("None of these was found in", rest - self.unread),
            sentence("No code was read in", self.unread),
        ];
        sentences.into_iter().flatten().reduce(|first, second| format!("{first} {second}"))
    }
}

/// Whether a package is the project's own code as a vetting installed it, and did nothing that the project's row lacks.
fn only_repeats(package: &PackageCode, own: &PackageCode) -> bool {
    let is_said = |capability| own.capabilities.iter().any(|used| used.capability == capability && used.did);
    package.name.is_some()
        && package.files > 0
        && package.sha256 == own.sha256
        && package.capabilities.iter().all(|used| !used.did || is_said(used.capability))
}

/// What a place would do, as in "read secrets, as part of a flow".
pub fn place_purpose(place: &SensitivePlace) -> String {
    let flow = if place.in_flow { ", as part of a flow" } else { "" };
    format!("{}{flow}", capability_phrase(place.capability))
}

/// The indicators' values, under headings such as "Hosts (contacted)".
pub fn indicator_groups(indicators: &[Indicator]) -> Vec<(String, Vec<&str>)> {
    let mut groups = BTreeMap::<(IndicatorKind, &str), Vec<&str>>::new();
    for indicator in indicators {
        groups.entry((indicator.kind, indicator.seen.as_str())).or_default().push(indicator.value.as_str());
    }
    let noun = |kind| match kind {
        IndicatorKind::Host => "Hosts",
        IndicatorKind::Url => "URLs",
        IndicatorKind::Sha256 => "SHA-256",
    };
    groups.into_iter().map(|((kind, seen), values)| (format!("{} ({seen})", noun(kind)), values)).collect()
}

#[cfg(test)]
mod tests {
    use belljar_model::{
        Capability::{Environment, Network, Programs, Secrets},
        CapabilityUse,
    };

    use super::*;

    /// Each place has its capability, whether it is in a flow, and whether it ran. The project has no name.
    fn package(name: &str, places: &[(Capability, bool, bool)]) -> PackageCode {
        let mut package = PackageCode { files: 1, sha256: name.to_owned(), ..PackageCode::default() };
        package.name = (!name.is_empty()).then(|| name.to_owned());
        for &(capability, in_flow, ran) in places {
            package.capabilities.push(CapabilityUse { capability, places: 1, ran: ran.into(), did: ran });
            let (file, what) = (format!("{name}/a.js"), String::new());
            let place =
                SensitivePlace { capability, file, line: 1, end_line: 1, what, function: None, in_flow, ran };
            package.places.push(place);
        }
        package
    }

    fn reading() -> CodeReading {
        let packages = vec![
            package("", &[(Environment, false, false), (Programs, false, false), (Secrets, false, true)]),
            package("common", &[(Network, false, false)]),
            package("did", &[(Network, false, true)]),
            package("flow", &[(Network, true, false)]),
            package("plain", &[]),
            package("rare", &[(Secrets, false, false)]),
            PackageCode { files: 0, ..package("native", &[]) },
        ];
        CodeReading { packages, ..CodeReading::default() }
    }

    #[test]
    fn the_project_comes_first_and_then_flows_acts_and_rare_capabilities() {
        let code = reading();
        let summary = CodeSummary::of(&code);
        let names: Vec<String> = summary.rows.iter().map(CodeRow::name).collect();
        assert_eq!(names, ["the project", "flow", "did", "rare", "common"]);
        assert_eq!(summary.rows[0].did, [Secrets]);
        assert_eq!(summary.rows[0].can, [Environment, Programs]);
        let rest = "None of these was found in 1 dependency. No code was read in 1 dependency.";
        assert_eq!(summary.without_row().unwrap(), rest);
    }

    #[test]
    fn the_installed_project_is_no_dependency_unless_it_did_more() {
        let line = |ran: bool| {
            let copy = PackageCode { sha256: String::new(), ..package("demo", &[(Network, true, ran)]) };
            let packages = vec![package("", &[(Network, true, false)]), copy];
            let code = CodeReading { packages, ..CodeReading::default() };
            CodeSummary::of(&code).line().unwrap()
        };
        assert_eq!(line(false), "the project; 1 risky place not seen to run");
        assert_eq!(line(true), "the project and 1 dependency; 1 risky place not seen to run");
    }

    #[test]
    fn risky_places_that_did_not_run_are_listed_or_counted() {
        let mut code = reading();
        code.packages[0].capabilities[0].places = 4;
        let summary = CodeSummary::of(&code);
        let risky: Vec<_> =
            summary.risky.iter().map(|place| (place.file.as_str(), place.capability)).collect();
        assert_eq!(risky, [("flow/a.js", Network), ("/a.js", Environment)]);
        assert_eq!(summary.line().unwrap(), "the project and 6 dependencies; 5 risky places not seen to run");
        assert_eq!(CodeSummary::of(&CodeReading::default()).line(), None);
    }
}
