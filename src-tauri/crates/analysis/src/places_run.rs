//! Joins the reading of the code with the lines that acted. All of it only labels, since a program can forge a line.

use std::collections::{HashMap, HashSet};

use belljar_ecosystems::installed;
use belljar_model::{
    Capability, CapabilityUse, CodeReading, EvidenceKind, Finding, PROJECT, PackageCode, SensitivePlace,
};

use crate::{files::SandboxFiles, lines_run::LinesRun};

/// How many installed files are compared with the project's own, and how large each may be.
const MAX_COMPARED: usize = 500;
const MAX_COMPARED_BYTES: u64 = 1 << 20;

const RAN: &str = " This line ran.";
/// A line can run unseen, in a program that has no hook.
const DID_NOT_RUN: &str = " This line was not seen to run.";

/// The path inside the sandbox of a file that is written as in a report. `home` is the home folder inside.
pub fn path_inside(file: &str, home: &str) -> String {
    match file.strip_prefix("~/") {
        Some(rest) => format!("{home}/{rest}"),
        None if file.starts_with('/') => file.to_owned(),
        None => format!("{PROJECT}/{}", file.trim_start_matches("./")),
    }
}

impl LinesRun {
    /// A test of whether a place has run. One among `own` has also run if it did in an installed copy of its file.
    pub fn test_of_places<'a>(
        &'a self,
        own: &[SensitivePlace],
        files: &SandboxFiles,
        home: &str,
    ) -> impl Fn(&SensitivePlace) -> bool + use<'a> {
        let own: HashSet<&str> = own.iter().map(|place| place.file.as_str()).collect();
        let namesakes = self.files().filter_map(|file| {
            let path = path_inside(file, home);
            let inner = belljar_ecosystems::all().find_map(|ecosystem| ecosystem.path_in_package(&path))?;
            let names = [inner.to_owned(), format!("src/{inner}")];
            Some((names.into_iter().find(|name| own.contains(name.as_str()))?, file))
        });
        let read = |file: &str| files.read(&path_inside(file, home), MAX_COMPARED_BYTES).ok();
        let mut copies = HashMap::<String, Vec<&'a str>>::new();
        for (original, copy) in namesakes.take(MAX_COMPARED) {
            if read(&original).is_some_and(|bytes| read(copy) == Some(bytes)) {
                copies.entry(original).or_default().push(copy);
            }
        }
        move |place: &SensitivePlace| {
            let ran_in = |file: &str| self.has(place.capability, file, place.line..=place.end_line);
            ran_in(&place.file) || copies.get(&place.file).into_iter().flatten().copied().any(ran_in)
        }
    }

    /// Marks the places that ran, and what each package did. What is marked already stays so.
    pub(crate) fn mark(&self, code: &mut CodeReading, files: &SandboxFiles, home: &str) {
        let own = code.packages.iter().find(|package| package.name.is_none());
        let has_run = self.test_of_places(own.map_or(&[][..], |own| &own.places[..]), files, home);
        for (owner, capability) in self.acts_by_package(&code.packages) {
            use_of(&mut code.packages[owner].capabilities, capability).did = true;
        }
        for PackageCode { places, capabilities, .. } in &mut code.packages {
            let shared = shared_lines(places);
            let is_alone = |place: &SensitivePlace| !shared.contains(&line_of(place));
            for place in places.iter_mut().filter(|place| !place.ran && has_run(place) && is_alone(place)) {
                let used = use_of(capabilities, place.capability);
                (place.ran, used.did) = (true, true);
                used.ran += 1;
            }
        }
    }

    /// Each act, with the index of the package that its file belongs to.
    fn acts_by_package(&self, packages: &[PackageCode]) -> Vec<(usize, Capability)> {
        // A Python distribution can have files outside its folder.
        let mut owners = HashMap::<&str, usize>::new();
        for (index, package) in packages.iter().enumerate().filter(|(_, package)| package.name.is_some()) {
            owners.insert(&package.folder, index);
            owners.extend(package.places.iter().map(|place| (place.file.as_str(), index)));
        }
        let own = packages.iter().position(|package| package.name.is_none());
        let owner_of = |file: &str| match installed::root_of(file) {
            Some((_, root)) => {
                let folders = file.rmatch_indices('/').map(|(slash, _)| &file[..slash]);
                let mut paths = [file].into_iter().chain(folders).take_while(|path| path.len() >= root.len());
                paths.find_map(|path| owners.get(path).copied())
            }
            None => own.filter(|_| !file.starts_with(['/', '~'])),
        };
        self.acts().filter_map(|(file, capability)| Some((owner_of(file)?, capability))).collect()
    }
}

fn line_of(place: &SensitivePlace) -> (String, u32, Capability) {
    (place.file.clone(), place.line, place.capability)
}

/// The lines on which several functions have a place of one capability, as in minified code. An act from such a line
/// does not tell which of them ran.
fn shared_lines(places: &[SensitivePlace]) -> HashSet<(String, u32, Capability)> {
    let mut functions = HashMap::new();
    let is_shared = |place: &&SensitivePlace| {
        *functions.entry(line_of(place)).or_insert_with(|| place.function.clone()) != place.function
    };
    places.iter().filter(is_shared).map(line_of).collect()
}

/// The row of a capability, which is added if the reading found no place of it.
fn use_of(rows: &mut Vec<CapabilityUse>, capability: Capability) -> &mut CapabilityUse {
    let index = rows.partition_point(|row| row.capability < capability);
    if rows.get(index).is_none_or(|row| row.capability != capability) {
        rows.insert(index, CapabilityUse { capability, places: 0, ran: 0, did: false });
    }
    &mut rows[index]
}

/// The summary of a finding from the scan, with whether its line ran. None unless one of `ends` of flows is on that line.
pub(crate) fn summary_with_outcome(finding: &Finding, ends: &[&SensitivePlace]) -> Option<String> {
    // The line of a flow in evaluated text is only the one that evaluated it.
    let is_in_file = finding.chain.iter().all(|link| link.kind != EvidenceKind::Script);
    let source = finding.source.as_ref().filter(|_| finding.is_from_scan() && is_in_file)?;
    let on_line =
        ends.iter().filter(|end| (end.line..=end.end_line).contains(&source.line) && end.file == source.file);
    let ran = on_line.map(|end| end.ran).max()? || finding.summary.ends_with(RAN);
    // A finding from an earlier run has one of the sentences already.
    let start = finding.summary.trim_end_matches(RAN).trim_end_matches(DID_NOT_RUN);
    Some(format!("{start}{}", if ran { RAN } else { DID_NOT_RUN }))
}

#[cfg(test)]
mod tests {
    use belljar_model::{
        Capability::{Network, Programs, Secrets},
        Severity, SourceLine,
    };

    use super::*;

    const SITE: &str = "~/venv/lib/python3/site-packages";

    /// A request on lines 3 to 5.
    fn place(file: &str) -> SensitivePlace {
        SensitivePlace {
            capability: Network,
            file: file.to_owned(),
            line: 3,
            end_line: 5,
            what: String::new(),
            function: None,
            in_flow: true,
            ran: false,
        }
    }

    fn package(folder: &str, files: &[&str]) -> PackageCode {
        let row = CapabilityUse { capability: Network, places: files.len() as u32, ran: 0, did: false };
        PackageCode {
            name: Some(folder.to_owned()).filter(|name| !name.is_empty()),
            folder: folder.to_owned(),
            places: files.iter().copied().map(place).collect(),
            capabilities: vec![row],
            ..PackageCode::default()
        }
    }

    /// Marks the acts. Every file has the same contents, but for a `changed.py` in the home.
    fn mark(code: &mut CodeReading, acts: &[(Capability, &str, u32)]) {
        let mut lines = LinesRun::default();
        acts.iter().for_each(|&(capability, file, line)| lines.add(capability, file, line));
        let is_changed = |path: &str| path.starts_with("/home/user/") && path.ends_with("/changed.py");
        let files = SandboxFiles::new(move |path, _| Some(vec![u8::from(is_changed(path))]));
        lines.mark(code, &files, "/home/user");
    }

    fn files_run(package: &PackageCode) -> Vec<&str> {
        package.places.iter().filter(|place| place.ran).map(|place| place.file.as_str()).collect()
    }

    #[test]
    fn a_place_ran_if_one_of_its_lines_did_such_an_act_and_is_counted_once() {
        let packages = vec![package("", &["a.js", "b.js", "c.js"])];
        let mut code = CodeReading { packages, ..CodeReading::default() };
        mark(&mut code, &[(Network, "a.js", 5), (Network, "b.js", 6), (Secrets, "c.js", 3)]);
        mark(&mut code, &[(Network, "a.js", 3)]);
        mark(&mut code, &[]);
        assert_eq!(files_run(&code.packages[0]), ["a.js"]);
        let rows = [(Secrets, 0, 0), (Network, 3, 1)];
        let rows = rows.map(|(capability, places, ran)| CapabilityUse { capability, places, ran, did: true });
        assert_eq!(code.packages[0].capabilities, rows);
    }

    #[test]
    fn a_line_that_several_functions_share_marks_none_of_their_places() {
        let mut own = package("", &["min.js", "min.js", "plain.js", "plain.js"]);
        own.places[1].function = Some("steal".to_owned());
        let mut code = CodeReading { packages: vec![own], ..CodeReading::default() };
        mark(&mut code, &[(Network, "min.js", 3), (Network, "plain.js", 3)]);
        assert_eq!(files_run(&code.packages[0]), ["plain.js", "plain.js"]);
    }

    #[test]
    fn an_act_belongs_to_the_innermost_package_or_to_none() {
        let (outer, inner) = ("node_modules/a", "node_modules/a/node_modules/b");
        let (module, stray) = (format!("{SITE}/six.py"), format!("{SITE}/_c/run.py"));
        for (file, expected) in [
            ("lib/main.js", Some(0)),
            ("node_modules/a/lib/index.js", Some(1)),
            ("node_modules/a/node_modules/b/index.js", Some(2)),
            (module.as_str(), Some(3)),
            (stray.as_str(), Some(4)),
            ("node_modules/ab/index.js", None),
            ("/tmp/made.js", None),
            ("~/made.js", None),
        ] {
            let mut packages = Vec::from(["", outer, inner, module.as_str()].map(|it| package(it, &[])));
            packages.push(package(&format!("{SITE}/c"), &[stray.as_str()]));
            let mut code = CodeReading { packages, ..CodeReading::default() };
            mark(&mut code, &[(Programs, file, 1)]);
            let doer = code.packages.iter().position(|it| it.capabilities.iter().any(|row| row.did));
            assert_eq!(doer, expected, "{file}");
        }
    }

    #[test]
    fn the_projects_own_file_ran_where_an_identical_installed_copy_did() {
        let packages = vec![package("", &["src/kit/same.py", "kit/changed.py"])];
        let mut code = CodeReading { packages, ..CodeReading::default() };
        let [same, changed] = ["same", "changed"].map(|name| format!("{SITE}/kit/{name}.py"));
        mark(&mut code, &[(Network, same.as_str(), 3), (Network, changed.as_str(), 3)]);
        assert_eq!(files_run(&code.packages[0]), ["src/kit/same.py"]);
    }

    #[test]
    fn a_finding_says_once_whether_the_flow_on_its_line_ran() {
        let at = |line: u32, summary: &str| Finding {
            source: Some(SourceLine::new("a.js", line)),
            ..Finding::new("flow.sends-secret", Severity::Suspicious, summary.to_owned(), "")
        };
        let (unseen, seen) = (place("a.js"), SensitivePlace { ran: true, ..place("a.js") });
        let first = summary_with_outcome(&at(3, "It sends."), &[&unseen]).unwrap();
        assert_eq!(first, "It sends. This line was not seen to run.");
        let second = summary_with_outcome(&at(3, &first), &[&seen]).unwrap();
        assert_eq!(second, "It sends. This line ran.");
        assert_eq!(summary_with_outcome(&at(3, &second), &[&unseen]), Some(second.clone()));
        assert_eq!(summary_with_outcome(&at(6, "It sends."), &[&seen]), None);
    }
}
