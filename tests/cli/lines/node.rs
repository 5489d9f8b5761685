//! The hook inside Node.

use std::path::Path;

use crate::harness::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/fixtures/lines/node");

fn with_fixture(name: &str) -> Scratch {
    let s = Scratch::new();
    s.copy_tree(&Path::new(FIXTURES).join(name), &s.project);
    s
}

/// The one line of a project's file that has this text.
#[track_caller]
fn line_with(s: &Scratch, file: &str, text: &str) -> Value {
    let code = s.read(file);
    let lines: Vec<_> = (1..).zip(code.lines()).filter(|(_, line)| line.contains(text)).collect();
    let [(line, _)] = lines[..] else { panic!("{file} has {text} in {lines:?}") };
    json!({"file": file, "line": line})
}

#[test]
fn a_node_program_does_the_same_with_the_hook_as_unconfined() {
    let s = with_fixture("same");
    let run = s.command(["node", "probes.cjs"]).offline().same_as_unconfined();
    assert!(run.out().ends_with("\ndone\n") && !run.out().contains("FAILED"), "{run}");
    // Only the hook can give an event its line.
    run.event(
        json!({"kind": "exec", "source": line_with(&s, "probes.cjs", "childProcess.spawnSync(process")}),
    );
}

#[test]
fn events_have_their_lines_in_commonjs_and_in_a_module_in_a_worker() {
    let s = with_fixture("acts");
    s.write(
        "node_modules/helper/index.js",
        "exports.save = (name) => require('fs').writeFileSync(name, '');\n",
    );
    let run = s.command(["node", "acts.cjs"]).offline().run().succeeds();

    let has_line = |pattern: Value, source: Value| {
        let event = run.event(pattern);
        assert!(matches(&event["source"], &source), "{event} lacks {source}");
    };
    let made = |name: &str| json!({"operation": "create", "path": format!("/project/{name}")});
    let started = |program: &str| json!({"kind": "exec", "path": program});
    let requested = |url: &str| json!({"operation": "request", "url": url});

    for name in ["sync", "callback", "promise", "stream", "eval", "function", "script", "frozen"] {
        let name = format!("{name}.txt");
        has_line(made(&name), line_with(&s, "acts.cjs", &name));
    }
    for program in ["/usr/bin/true", "/usr/bin/false"] {
        has_line(started(program), line_with(&s, "acts.cjs", program));
    }
    // The second goes over the connection of the first.
    for url in ["http://kept.test/first", "http://kept.test/second"] {
        has_line(requested(url), line_with(&s, "acts.cjs", url));
    }
    has_line(json!({"operation": "lookup", "host": "lookup.test"}), line_with(&s, "acts.cjs", "lookup.test"));
    has_line(
        made("helper.txt"),
        json!({"file": "node_modules/helper/index.js", "line": 1, "package": "helper"}),
    );

    for name in ["named.txt", "url.txt"] {
        has_line(made(name), line_with(&s, "acts.mjs", name));
    }
    has_line(started("/usr/bin/env"), line_with(&s, "acts.mjs", "/usr/bin/env"));
    has_line(requested("http://fetch.test/fetched"), line_with(&s, "acts.mjs", "fetch.test"));

    // A listing of the names is no read of the environment, and nor is the copy that Node makes for a child.
    let reads: Vec<_> = run
        .events(json!({"kind": "environment"}))
        .iter()
        .map(|read| json!([read["name"], read["source"]]))
        .collect();
    let [one, all] = ["env.GITHUB_TOKEN", "JSON.stringify"].map(|text| line_with(&s, "acts.cjs", text));
    assert_eq!(reads, [json!(["GITHUB_TOKEN", one]), json!([null, all])], "{run}");

    let texts = [
        ("acts.cjs", "eval.txt"),
        ("acts.cjs", "function.txt"),
        ("acts.cjs", "script.txt"),
        ("acts.mjs", "data:"),
    ];
    for (file, text) in texts {
        run.event(json!({"evaluated_at": line_with(&s, file, text)}));
    }
}
