//! Manifests as people save them, and as their own tools read them.

use super::*;

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

/// A fingerprint or a hash is of a file's very bytes, since a carriage return can change what a script does.
fn without_fingerprints(mut scan: Value) -> Value {
    for finding in scan["findings"].as_array_mut().unwrap() {
        finding.as_object_mut().unwrap().remove("fingerprint");
    }
    scan["code"]["packages"][0].as_object_mut().unwrap().remove("sha256");
    scan
}

#[test]
fn marks_line_ends_and_encodings_change_nothing() {
    let package = script("postinstall", PIPED);
    let files = [
        ("package.json", package.as_str()),
        (".npmrc", "; café\nregistry=https://mirror.example.test\n"),
        (".yarnrc.yml", "# pinned\nyarnPath: yarn.cjs\n"),
        ("requirements.txt", "flask\n-i \\\nhttps://index.example.test\n"),
        (".cargo/config.toml", "[build]\nrustc = 'x'\n"),
        (".git/config", "[core]\n\tpager = ./show\n"),
        ("setup.py", "import a\nsetup()\n"),
    ];
    let clean = scan_of(&files);
    assert_eq!(clean.commands().len(), files.len());
    let forms: [fn(&str) -> Vec<u8>; 4] = [
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
    ];
    for form in forms {
        let s = Scratch::new();
        for (file, text) in files {
            s.write(file, form(text));
        }
        assert_eq!(without_fingerprints(scan(&s).0), without_fingerprints(clean.0.clone()));
    }
}

#[test]
fn an_editors_files_may_have_comments_and_trailing_commas() {
    let tasks = "{ // \"tasks\": [],\r\"tasks\": [ /* one */\n{\"command\": \"echo //a\", \"runOptions\": {\"runOn\": \"folderOpen\",},},],}";
    assert_eq!(scan_of(&[(".vscode/tasks.json", tasks)]).finds_nothing().commands(), ["echo //a"]);
}

#[test]
fn duplicate_keys_and_escapes_are_read_as_node_reads_them() {
    let package = r#"{"name": "\ud800", "scripts": {"install": "first"},
        "scr\u0069pts": {"postinstall": "second", "post\u0069nstall": "\u0065cho \"third\""}}"#;
    let s = project(&[("package.json", package)]);
    let by_node = s
        .command(["node", "-p", "Object.values(require('./package.json').scripts).join()"])
        .unconfined()
        .run();
    assert_eq!(scan(&s).is_calm().commands(), [by_node.succeeds().out().trim_end()]);
}

#[test]
fn npm_settings_and_yaml_aliases_are_resolved() {
    scan_of(&[
        (".npmrc", "git=git\n\"g\\u0069t\" = ./tool ; why\nregistry=https://me:private@mirror.example.test/"),
        (".yarnrc.yml", "base: &base\n  yarnPath: own.cjs\n<<: *base\n"),
    ])
    .lists(json!({"command": "git = ./tool", "line": 2}))
    .lists(json!({"command": "registry = https://me:…@mirror.example.test/"}))
    .lists(json!({"command": "yarnPath = own.cjs"}));
}

#[test]
fn a_false_utf16_mark_hides_nothing() {
    let s = Scratch::new();
    s.write(".envrc", [b"\xff\xfe\n", PIPED.as_bytes()].concat());
    scan(&s).finds("suspicious", "entry.runs-download", ".envrc:2");
}

#[test]
fn a_manifest_that_cannot_be_parsed_is_reported() {
    for file in [
        "package.json",
        "apps/web/package.json",
        ".vscode/tasks.json",
        "Cargo.toml",
        ".yarnrc.yml",
        ".git/config",
    ] {
        scan_of(&[(file, "{\"a\": [")]).admits(&format!("could not read {file}"));
    }
    scan_of(&[("package.json", r#"{"scripts": {"install": "true",}}"#)])
        .admits("line 1")
        .lists(json!({"command": "true"}));
}

#[test]
fn a_broken_fixture_is_only_a_note() {
    scan_of(&[("test/fixtures/bad/package.json", "{")])
        .finds("note", "scan.broken-sample", "test/fixtures/bad/package.json:1")
        .is_calm();
}
