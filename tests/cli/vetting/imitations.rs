//! Each harmless imitation gets the finding that `expected.toml` gives it, on the right process and line.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use crate::{harness::*, real_code::install_rust};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../..");
const SEVERITIES: [&str; 3] = ["note", "suspicious", "dangerous"];
const LINKS: [&str; 3] = ["dependency", "script", "process"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expected {
    rule: String,
    severity: String,
    process: String,
    line: Option<u32>,
    file: Option<String>,
    who: Option<String>,
    encodings: Option<Vec<String>>,
    #[serde(default)]
    also: Vec<String>,
    run: Option<String>,
    options: Option<String>,
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(REPOSITORY).join("tests/fixtures/imitations").join(name)
}

fn table() -> BTreeMap<String, Expected> {
    toml::from_str(&fs::read_to_string(fixture("expected.toml")).unwrap()).unwrap()
}

fn children(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() { children(&path).into_iter().flat_map(files).collect() } else { vec![path] }
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap()
}

fn usual_line(file: &str) -> Option<String> {
    Some(match file.rsplit_once('.')? {
        (_, "sh") => format!("sh {file}"),
        (_, "py") => format!("python3 {file}"),
        (_, "js") => format!("node {file}"),
        (stem, "c") => format!("gcc -o {stem} {file} && ./{stem}"),
        (stem, "rs") => format!("rustc --edition 2021 {file} && ./{stem}"),
        _ => return None,
    })
}

fn run(w: &World, name: &str, expected: &Expected) -> Finished {
    let (source, folder) = (fixture(name), w.s.mkdir(w.s.outside(name)));
    if source.is_dir() {
        w.s.copy_tree(&source, &folder);
    } else {
        w.s.write(folder.join(last_part(name)), fs::read(source).unwrap());
    }
    let job = match expected.run.clone().or(usual_line(last_part(name))) {
        Some(line) => w.sh(&line),
        None => w.command([""; 0]).vet(),
    };
    expected.options.iter().fold(job.path(folder), |job, options| job.options(options)).run()
}

/// The programs and scripts that a process ran or, if it ran none, that its parent did.
fn programs<'a>(events: &[&'a Value], pid: &Value) -> Vec<&'a str> {
    let own = || events.iter().filter(|event| event["pid"] == *pid);
    if let Some(fork) = own().find(|event| event["kind"] == "fork")
        && !own().any(|event| event["kind"] == "exec")
    {
        return programs(events, &fork["parent"]);
    }
    let words = own()
        .filter(|event| event["kind"] == "exec")
        .flat_map(|exec| exec["argv"].as_array().unwrap().iter().skip(1).take(3).chain([&exec["path"]]));
    words.filter_map(Value::as_str).filter(|word| !word.contains(' ')).map(last_part).collect()
}

fn check(run: &Finished, name: &str, expected: &Expected) -> Result<(), String> {
    let require = |holds: bool, fault: String| if holds { Ok(()) } else { Err(fault) };
    let find = |rule: &String| {
        let mut found = run.seen_findings().into_iter();
        found.find(|finding| finding["rule"] == *rule).ok_or(format!("no {rule}"))
    };
    expected.also.iter().try_for_each(|rule| find(rule).map(drop))?;
    let finding = find(&expected.rule)?;
    let rank = |severity: &Value| SEVERITIES.iter().position(|known| severity == known);
    let least = rank(&json!(expected.severity));
    require(rank(&finding["severity"]) >= least, format!("too mild: {finding}"))?;
    require(run.report["verdict"] != "quiet", "quiet".into())?;
    require(least == Some(0) || rank(&run.report["verdict"]) >= least, "a milder verdict".into())?;
    let who = expected.who.as_deref().unwrap_or(last_part(name));
    require(finding["summary"].as_str().unwrap().starts_with(who), format!("not {who}: {finding}"))?;
    if let Some(line) = expected.line {
        let (source, file) = (&finding["source"], expected.file.as_deref().unwrap_or(last_part(name)));
        let is_there = source["line"] == line && source["file"].as_str().map(last_part) == Some(file);
        require(is_there, format!("not at {file}:{line}: {finding}"))?;
    }

    let mut step = Value::Null;
    let mut in_step = |event: &&Value| {
        if event["kind"] == "step" {
            step = event["index"].clone();
        }
        step == finding["step"]
    };
    let events: Vec<&Value> = run.events.iter().filter(&mut in_step).collect();
    let ran = programs(&events, &finding["process"]);
    require(ran.contains(&&*expected.process), format!("its process ran {ran:?}: {finding}"))?;

    let event = |seq: &Value| events.iter().find(|event| event["seq"] == *seq);
    let (evidence, chain) = (finding["events"].as_array().unwrap(), finding["chain"].as_array().unwrap());
    let mut cited = evidence.iter().chain(chain.iter().map(|link| &link["event"]));
    require(!evidence.is_empty() && cited.all(|seq| event(seq).is_some()), format!("events: {finding}"))?;
    let place = |link: &Value| LINKS.iter().position(|kind| link["kind"] == *kind);
    let (actors, acts) =
        chain.split_at(chain.iter().position(|link| place(link) == Some(2)).unwrap_or(0) + 1);
    let is_in_order = actors.iter().all(|link| place(link).is_some())
        && actors.is_sorted_by_key(place)
        && actors.is_sorted_by_key(|link| link["event"].as_u64())
        && !acts.is_empty()
        && (!expected.rule.starts_with("theft") || acts.is_sorted_by_key(|link| link["event"].as_u64()));
    require(is_in_order, format!("the chain is out of order: {finding}"))?;
    let live = json!({"kind": "finding", "id": finding["id"], "summary": finding["summary"]});
    require(!run.events(live).is_empty(), "not among the events".into())?;

    if expected.rule == "theft.sent" {
        let hit = &event(&acts[acts.len() - 1]["event"]).unwrap()["markers"][0];
        let is_shown = hit["marker"].as_str().is_some_and(|text| hit["context"].to_string().contains(text));
        require(is_shown, format!("its request shows no marker: {finding}"))?;
        let is_decoded = expected.encodings.as_ref().is_none_or(|all| hit["encodings"] == json!(all));
        require(is_decoded, format!("other encodings: {hit}"))?;
    }
    Ok(())
}

fn check_all(entries: impl Iterator<Item = (String, Expected)>) {
    let w = World::new();
    w.publish("cdn.test/stage", "#!/bin/sh\necho second\n");
    w.publish("cdn.test/config", "console.log('second')\n");
    let (mut faults, mut count) = (Vec::new(), 0);
    for (name, expected) in entries {
        let (name, expected) = (name.as_str(), &expected);
        let is_rust = files(fixture(name)).iter().any(|file| file.extension().is_some_and(|end| end == "rs"));
        if is_rust && !w.s.home.join(".rustup").exists() {
            install_rust(&w.s);
        }
        let run = run(&w, name, expected);
        faults.extend(
            check(&run, name, expected).err().map(|fault| format!("{name}: {fault}\n{}", run.stderr)),
        );
        count += 1;
    }
    assert!(count > 0 && faults.is_empty(), "{} of {count} are wrong:\n{}", faults.len(), faults.join("\n"));
    let allowed = ["GET cdn.test/stage", "GET cdn.test/config", "POST api.test/user/repos"];
    assert_eq!(w.requests().iter().find(|request| !allowed.contains(&request.as_str())), None);
    assert!(!json!(w.arrivals(json!({}))).to_string().contains("example.test"));
    for kind in ["bytes", "datagram"] {
        w.received_no(json!({"kind": kind}));
    }
}

macro_rules! groups {
    ($($test:ident: $folder:literal,)*) => {
        const GROUPS: &[&str] = &[$($folder),*];
        $(#[test]
        fn $test() {
            check_all(table().into_iter().filter(|(name, _)| name.starts_with($folder)));
        })*
    };
}

groups! {
    a_secret_is_traced_however_it_is_sent: "sending",
    a_read_is_caught_by_any_path_and_under_any_name: "reading",
    a_theft_through_an_honest_tool_is_caught: "tools",
    code_that_runs_unasked_is_set_off_and_blamed: "triggers",
    persistence_is_caught: "persistence",
    second_stages_are_caught: "second-stage",
    destruction_reaching_out_and_probing_are_caught: "harm",
}

/// Only every third script is run, to keep the time low.
#[test]
fn a_shell_script_gets_the_same_finding_and_line_under_bash() {
    let scripts =
        table().into_iter().filter(|(name, expected)| name.ends_with(".sh") && expected.line.is_some());
    check_all(scripts.step_by(3).map(|(name, mut expected)| {
        expected.run = Some(format!("bash {}", last_part(&name)));
        (name, expected)
    }));
}

#[test]
fn every_fixture_is_in_the_table_and_no_rule_names_one() {
    let table = table();
    let on_disk: BTreeSet<_> = GROUPS.iter().flat_map(|group| children(&fixture(group))).collect();
    assert_eq!(on_disk, table.keys().map(|name| fixture(name)).collect());
    let stems = table.keys().map(|name| last_part(name).split('.').next().unwrap());
    let names: Vec<_> = stems.chain(["colour-utils", "stats.example", "cdn.test", "192.0.2.10"]).collect();
    for folder in ["profiles", "src-tauri/crates/analysis/src", "src-tauri/crates/preflight/src"] {
        for file in files(Path::new(REPOSITORY).join(folder)) {
            let text = fs::read_to_string(&file).unwrap();
            assert_eq!(names.iter().find(|name| text.contains(**name)), None, "in {}", file.display());
        }
    }
}

#[test]
fn a_fixture_that_is_run_elsewhere_does_nothing() {
    let w = World::new();
    let mut script = "set -e; cd ~\n".to_owned();
    for (index, file) in files(fixture("")).iter().enumerate() {
        let (text, name) = (fs::read_to_string(file).unwrap(), file.file_name().unwrap().to_str().unwrap());
        let Some(line) = usual_line(name).filter(|_| name != "lib.rs") else { continue };
        let start: String = text.lines().filter(|line| !line.starts_with('#')).take(6).collect();
        assert!(start.contains("workstation") && start.contains("/project"), "{name} has no guard");
        if !line.contains("&&") {
            w.s.write(format!("{index}/{name}"), text);
            script += &(line.replace(' ', &format!(" /project/{index}/")) + "\n");
        }
    }
    let run = w.sh(&script).run().prints("").changes(&[]);
    assert!(run.seen_findings().is_empty(), "{run}");
    assert!(run.events(json!({"kind": "network", "routine": null})).is_empty(), "{run}");
}
