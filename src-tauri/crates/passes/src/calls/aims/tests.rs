//! Which places are aimed at, and which are only listed.

use std::collections::BTreeMap;

use belljar_analysis::{CodeFile, LinesRun, SandboxFiles, StepRecord};
use belljar_model::{
    Capability::{self, Network, Programs, Secrets, StartUp},
    CodeReading, Finding, PackageCode, PlanStep, Severity, SourceLine,
};

use super::*;

/// A place in the function `sync`.
fn place(capability: Capability, file: &str, what: &str) -> SensitivePlace {
    SensitivePlace {
        capability,
        file: file.to_owned(),
        line: 3,
        end_line: 3,
        what: what.to_owned(),
        function: Some("sync".to_owned()),
        in_flow: false,
        ran: false,
    }
}

fn key(file: &str) -> SensitivePlace {
    place(Secrets, file, "~/.ssh/id_rsa")
}

fn in_flow(place: SensitivePlace) -> SensitivePlace {
    SensitivePlace { in_flow: true, ..place }
}

fn within(function: &str, place: SensitivePlace) -> SensitivePlace {
    SensitivePlace { function: Some(function.to_owned()), ..place }
}

fn at_top(place: SensitivePlace) -> SensitivePlace {
    SensitivePlace { function: None, ..place }
}

/// A library that has been started and called. That loaded `index.js` and `lib/ran.js`. A hook has told of a read on
/// line 3 of `lib/ran.js`, and of `lib/forged.js`.
fn library(places: Vec<SensitivePlace>, flagged: &[&str]) -> Observed {
    let (installed, own): (Vec<_>, Vec<_>) =
        places.into_iter().partition(|it| it.file.contains("node_modules"));
    let packages = [(None, own), (Some("a".to_owned()), installed)].map(|(name, places)| PackageCode {
        name,
        places,
        ..PackageCode::default()
    });
    let alarm = |file: &&str| Finding {
        source: Some(SourceLine::new(*file, 3)),
        ..Finding::new("flow.sends-secret", Severity::Suspicious, String::new(), "")
    };
    let findings: Vec<Finding> = flagged.iter().map(alarm).collect();
    let code = CodeReading { packages: packages.into(), ..CodeReading::default() };

    let files = SandboxFiles::new(|path, _| {
        (path != "/project/__init__.py").then(|| b"exports.sync = () => {};".to_vec())
    });
    let mut observed = Observed::new(files, BTreeMap::new());
    observed.risky =
        RiskyPlaces::new(&code, &findings, "/home/user".to_owned(), |path| path.ends_with(".npmrc"));
    let planned = PlanStep {
        label: "Start it".to_owned(),
        kind: StepKind::Start,
        line: "node index.js".to_owned(),
        profile: "inspect".to_owned(),
        bound_ms: None,
        pretend_root: false,
        installer: false,
    };
    observed.add(planned.clone(), None, StepRecord::default());
    let calls = PassPlan::repeating(&observed.steps[0], PassMethod::Calls, "", String::new());
    let mut lines = LinesRun::default();
    lines.add(Secrets, "lib/ran.js", 3);
    lines.add(Secrets, "lib/forged.js", 3);
    let loaded = |file: &str| CodeFile { path: format!("/project/{file}"), is_unasked: false };
    let code = vec![loaded("index.js"), loaded("lib/ran.js")];
    observed.add(
        planned,
        Some(calls.into()),
        StepRecord { code, lines_run: lines.into(), ..StepRecord::default() },
    );
    observed
}

#[test]
fn with_no_alarm_only_a_plain_read_of_a_secret_in_a_librarys_module_is_aimed_at() {
    let (file, request) = ("lib/a.js", || place(Network, "lib/a.js", "fetch"));
    for (places, is_aimed_at) in [
        (vec![key(file)], true),
        (vec![key("index.js")], true),
        (vec![key("kit/_keys.py")], true),
        (vec![key(file), request()], true),
        (vec![place(Secrets, file, "~/.npmrc")], true),
        (vec![place(Secrets, file, "~/.npmrc"), request()], false),
        (vec![place(Secrets, file, "~/.npmrc"), place(Network, "node_modules/a/a.js", "fetch")], false),
        (vec![key(file), within("helper", place(StartUp, file, "~/.bashrc"))], false),
        (vec![place(Secrets, file, ".env")], false),
        (vec![in_flow(key(file)), in_flow(request())], false),
        (vec![key(file), at_top(request())], false),
        (vec![key(file), place(Programs, file, "ssh")], false),
        (vec![place(StartUp, file, "~/.bashrc")], false),
        (vec![at_top(key(file))], false),
        (vec![key("lib/ran.js")], false),
        (vec![key("lib/forged.js")], true),
        (vec![key("deploy.js")], false),
        (vec![key("deploy.py")], false),
        (vec![key("lib/keys.sh")], false),
        (vec![key("scripts/release.js")], false),
        (vec![key("lib/a.test.js")], false),
        (vec![key("examples/a.js")], false),
        (vec![key("node_modules/a/lib/a.js")], false),
    ] {
        assert_eq!(choose(&library(places.clone(), &[])).len(), usize::from(is_aimed_at), "{places:?}");
    }
    let mut program = library(vec![key(file)], &[]);
    program.steps.pop();
    assert!(choose(&program).is_empty());
}

#[test]
fn a_flagged_file_is_aimed_at_wherever_it_is_until_its_places_have_run() {
    let flagged = ["node_modules/a/a.js", "scripts/a.py", "my tool.sh", "lib/ran.js", "index.js"];
    let mut places = Vec::from(flagged.map(|file| in_flow(key(file))));
    places[4].function = None;
    let observed = library(places, &flagged);
    let shown: Vec<String> = aims(&observed).into_iter().map(|aim| aim.shown).collect();
    assert_eq!(shown, ["my tool.sh", "node_modules/a/a.js", "scripts/a.py"]);

    let passes = choose(&observed);
    assert_eq!(passes.len(), 3);
    let script = String::from_utf8_lossy(&passes[2].files.last().unwrap().1).into_owned();
    assert!(script.contains("call-function.sh '/project/my tool.sh' sync\n"), "{script}");
}

#[test]
fn flagged_files_come_first_and_their_number_is_bounded() {
    let mut places: Vec<SensitivePlace> = (0..50).map(|number| key(&format!("lib/{number}.js"))).collect();
    places.push(in_flow(key("lib/z.js")));
    let aims = aims(&library(places, &["lib/z.js"]));
    assert_eq!((aims.len(), aims[0].shown.as_str()), (MAX_FILES, "lib/z.js"));
}
