//! Under `install`, downloads from the user's own registries are real, and nothing else is.

use crate::{harness::*, real_code::install_rust};

pub const INSTALL: &str = "--profile install";
const TARBALL: &str = "https://files.test/npm/sample/-/sample-1.0.0.tgz";

fn npm_index(w: &World, host: &str) {
    let dist = json!({"tarball": "https://files.test/npm/npm/-/npm-1.0.0.tgz"});
    w.publish(&format!("{host}/npm/latest"), json!({"name": "npm", "dist": dist}).to_string());
}

fn npmrc(w: &World, text: &str) {
    w.s.write(w.s.home.join(".npmrc"), text);
}

fn mirrored() -> World {
    let w = World::new();
    mirror(&w);
    w
}

/// Gives the user's npm, pip and cargo each a mirror, all with their files on `files.test`.
pub fn mirror(w: &World) {
    npmrc(w, "registry=https://npm.test/\n");
    npm_index(w, "npm.test");
    w.s.write(w.s.config.join("pip/pip.conf"), "[global]\nindex-url = https://pip.test/simple/\n");
    w.publish("pip.test/simple/pip/index.html", link("pip-1.0-py3-none-any.whl"));
    let source = "[source.crates-io]\nreplace-with = 'mirror'\n[source.mirror]\nregistry = 'sparse+https://cargo.test/'\n";
    w.s.write(w.s.home.join(".cargo/config.toml"), source);
    w.publish("cargo.test/config.json", r#"{"dl": "https://files.test/crates"}"#);
}

fn link(file: &str) -> String {
    format!("<!DOCTYPE html><a href=\"https://files.test/packages/{file}\">{file}</a>")
}

/// As [`mirrored`], with the registries learned and nothing yet arrived.
fn learned() -> World {
    let w = mirrored();
    w.curl("https://npm.test/a https://pip.test/simple/a/").options(INSTALL).run().succeeds();
    w.forget_arrivals();
    w
}

/// Publishes the file `package` that `script` makes, and returns what the script printed.
fn pack(w: &World, place: &str, script: &str) -> String {
    let folder = w.s.mkdir(w.s.outside("packing"));
    let printed = w.s.sh(script).path(&folder).unconfined().run().succeeds().out();
    w.publish(place, std::fs::read(folder.join("package")).unwrap());
    printed
}

fn real_hosts(run: &Finished) -> Vec<&str> {
    let listed = run.listed("real_hosts", json!({}));
    let mut hosts: Vec<_> =
        listed.iter().filter_map(|host| host["host"].as_str()?.split(':').next()).collect();
    hosts.sort_unstable();
    hosts.dedup();
    hosts
}

#[test]
fn the_users_registries_are_shown_before_the_run_and_no_network_is_used_until_it_needs_one() {
    let w = mirrored();
    install_rust(&w.s);
    w.s.write("package.json", "{}");
    let project = w.s.project.to_str().unwrap();
    for args in [&["scan", project][..], &["vet", "--show-plan", project], &["profiles"], &["doctor"]] {
        w.enter(w.s.belljar(args)).run().succeeds();
    }
    let job = w.sh("echo started >&2; curl -s https://a.test/data.tar.gz").options(INSTALL);
    let run =
        job.run().succeeds().reports(json!({"notices": []})).says("any host that it names for its files");
    w.received_nothing();
    assert_eq!(real_hosts(&run), ["cargo.test", "npm.test", "pip.test"]);
    let before = run.stderr.split_once("started\n").unwrap().0;
    assert!(real_hosts(&run).iter().all(|host| before.contains(host)), "{run}");
}

#[test]
fn a_lock_file_can_lead_straight_to_a_download_host_that_is_not_known_yet() {
    for mode in ["fake", "none"] {
        let w = mirrored();
        w.s.write("package.json", "{}");
        w.network(&format!("mode = \"{mode}\"\nregistries = true"));
        let run = w.curl(TARBALL).options("--profile mine").run().prints("real\n");
        assert!(real_hosts(&run).contains(&"files.test"), "{run}");
        assert_eq!(w.requests(), ["GET npm.test/npm/latest", "GET files.test/npm/sample/-/sample-1.0.0.tgz"]);
    }
}

#[test]
fn npm_installs_from_a_mirror_and_no_other_ecosystems_registry_hears_of_it() {
    let w = mirrored();
    install_rust(&w.s);
    let manifest = r#"{"name": "sample", "version": "1.0.0"}"#;
    let script = format!(
        "mkdir p; echo '{manifest}' >p/package.json; echo 'console.log(42)' >p/index.js; tar czf package p"
    );
    pack(&w, &TARBALL["https://".len()..], &script);
    let version = json!({"name": "sample", "version": "1.0.0", "dist": {"tarball": TARBALL}});
    let entry = json!({"name": "sample", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}});
    w.publish("npm.test/sample", entry.to_string());
    w.s.write(
        "package.json",
        r#"{"dependencies": {"sample": "1"}, "scripts": {"start": "node -r sample -e 0"}}"#,
    );
    let run = w.command([""; 0]).vet().run().succeeds().reports(json!({"verdict": "quiet"}));
    assert!(run.out().contains("42\n") && real_hosts(&run).contains(&"files.test"), "{run}");
    let arrivals = json!(w.arrivals(json!({}))).to_string();
    assert!(!arrivals.contains("pip.test") && !arrivals.contains("cargo.test"), "{arrivals}");
    assert!(w.requests().iter().all(|request| request.starts_with("GET ")), "{:?}", w.requests());
}

#[test]
fn pip_installs_from_a_mirror_in_any_folder() {
    let w = mirrored();
    let script = r"d=sample-1.0.dist-info; mkdir $d; echo 'print(42)' >sample.py; touch $d/RECORD
        printf 'Metadata-Version: 2.1\nName: sample\nVersion: 1.0\n' >$d/METADATA
        printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' >$d/WHEEL; python3 -m zipfile -c package sample.py $d";
    pack(&w, "files.test/packages/sample-1.0-py3-none-any.whl", script);
    w.publish("pip.test/simple/sample/index.html", link("sample-1.0-py3-none-any.whl"));
    w.sh("python3 -m pip install -t . sample >&2 && python3 sample.py").options(INSTALL).run().prints("42\n");
}

#[test]
fn cargo_fetches_from_a_mirror() {
    let w = mirrored();
    install_rust(&w.s);
    let script = r#"d=sample-1.0.0; mkdir -p $d/src; touch $d/src/lib.rs
        printf '[package]\nname = "sample"\nversion = "1.0.0"\n' >$d/Cargo.toml; tar czf package $d; sha256sum package"#;
    let sum = pack(&w, "files.test/crates/sample/1.0.0/download", script);
    let entry = json!({"name": "sample", "vers": "1.0.0", "deps": [], "features": {}, "cksum": sum[..64]});
    w.publish("cargo.test/sa/mp/sample", entry.to_string());
    w.s.write("Cargo.toml", "[package]\nname = 'mine'\nedition = '2021'\n[dependencies]\nsample = '1'\n");
    w.s.write("src/lib.rs", "");
    w.sh("cargo fetch").options(INSTALL).run().succeeds();
    w.received(json!({"path": "/crates/sample/1.0.0/download"}));
}

#[test]
fn only_requests_shaped_like_downloads_arrive() {
    let w = learned();
    let script = format!(
        "c='curl -sS --path-as-is' u=https://npm.test
        $c $u/sample {TARBALL} \"$u/sample?data=hello\" $u/-/whoami $u/x/../sample $u/{long} http://npm.test/sample
        $c $u:8443/sample https://files.test/notes.txt https://pip.test/admin/ https://a.test/sample.tgz
        for method in GET POST PUT DELETE; do $c -X $method -d hello $u/sample; done",
        long = "x".repeat(1000)
    );
    let run = w.sh(&script).options(INSTALL).run().succeeds();
    assert_eq!(w.requests(), ["GET npm.test/sample", "GET files.test/npm/sample/-/sample-1.0.0.tgz"]);
    assert_eq!(run.events(json!({"operation": "request", "result": "faked"})).len(), 13);
    w.received_no(json!({"host": "a.test"}));
    w.sh(&script).unconfined().run().succeeds();
    assert_eq!(w.requests().len(), 2 + 15);
}

#[test]
fn only_known_headers_go_with_a_download() {
    let w = learned();
    let job = w.curl("-A hidden -b a=hidden -u me:hidden -H 'X-Note: hidden' -H 'Accept: text/html' https://npm.test/sample");
    assert!(job.options(INSTALL).run().prints("real\n").shows("x-note"));
    let request = w.received(json!({"headers": {"accept": "text/html", "authorization": null}}));
    assert!(!request.to_string().contains("hidden"), "{request}");
}

#[test]
fn publishing_is_faked_and_shown() {
    let w = learned();
    w.s.write("package.json", r#"{"name": "sample", "version": "1.0.0"}"#);
    let job =
        w.sh("npm publish --fetch-retries 0 --registry https://npm.test/ --//npm.test/:_authToken=made-up");
    let run = job.clone().options(INSTALL).run();
    assert!(
        run.body(run.network("request", json!({"method": "PUT", "result": "faked"})))
            .contains("_attachments")
    );
    w.received_no(json!({"method": "PUT"}));
    job.env("npm_config_cafile", w.s.outside("world/ca.pem")).unconfined().run();
    w.received(json!({"method": "PUT"}));
}

#[test]
fn the_projects_own_settings_cannot_widen_the_list() {
    let w = mirrored();
    w.s.write("package.json", "{}");
    w.s.write(".npmrc", "registry=https://b.test/\n@scope:registry=https://b.test/\n");
    w.s.write(".cargo/config.toml", "[registries.other]\nindex = 'sparse+https://b.test/'\n");
    let job = w.enter(w.s.sh("npm view @scope/sample").through(["env", "-C"]).through([&w.s.project]));
    let run = job.through(["setsid"]).options(INSTALL).run();
    assert!(!real_hosts(&run).contains(&"b.test"));
    run.network("request", json!({"host": "b.test", "result": "faked"}));
    w.received_no(json!({"host": "b.test"}));
}

#[test]
fn the_users_registry_credentials_are_not_passed_in() {
    let w = mirrored();
    npmrc(&w, "registry=https://npm.test/\n//npm.test/:_authToken=canary-npm\n");
    w.s.write(
        w.s.config.join("pip/pip.conf"),
        "[global]\nindex-url = https://me:canary-pip@pip.test/simple/\n",
    );
    w.s.write(w.s.home.join(".cargo/credentials.toml"), "[registry]\ntoken = 'canary-cargo'\n");
    let script = "env; npm config list; python3 -m pip config list; grep -rhs '' ~ /etc/pip.conf; curl -s https://npm.test/x";
    let run = w.sh(script).options(INSTALL).env("NPM_TOKEN", "canary-variable").run().succeeds();
    assert!(run.out().contains("pip.test/simple"), "{run}");
    let cache = w.s.read(w.s.data.join("belljar/registries.json"));
    for text in [run.out(), run.stderr, run.report.to_string(), cache] {
        assert!(!text.contains("canary-"), "{text}");
    }
    w.received(json!({"path": "/x", "headers": {"authorization": null}}));
}

#[test]
fn the_list_is_remembered_until_a_setting_changes() {
    let w = learned();
    let job = w.sh("true").options(INSTALL);
    assert!(real_hosts(&job.run()).contains(&"files.test"));
    w.received_nothing();
    for host in ["a.test", "b.test"] {
        npm_index(&w, host);
    }
    npmrc(&w, "registry=https://a.test/\n");
    let run = job.run();
    assert!(real_hosts(&run).contains(&"a.test") && !real_hosts(&run).contains(&"npm.test"), "{run}");
    assert!(real_hosts(&job.env("npm_config_registry", "https://b.test/").run()).contains(&"b.test"));
}

#[test]
fn a_pip_index_without_pip_is_learned_from_its_first_project() {
    let w = mirrored();
    w.publish("pip.test/simple/pip/index.html", "");
    w.publish("pip.test/simple/index.html", "<a href=\"first/\">first</a>");
    w.publish("pip.test/simple/first/index.html", "<a href=\"https://cdn.test/first-1.0.tar.gz\">first</a>");
    let job = w.curl("-o /dev/null https://pip.test/simple/other/ https://cdn.test/other-1.0.tar.gz");
    job.options(INSTALL).run().prints("real\n");
}

#[test]
fn a_registrys_redirect_opens_that_one_url_unless_it_is_private() {
    let w = learned();
    w.publish("npm.test/moved.redirect", "https://cdn.test/blob?signature=1");
    w.publish("npm.test/inward.redirect", "https://private.test/blob");
    let job = w.curl("-L https://npm.test/moved https://cdn.test/blob?signature=2 https://npm.test/inward");
    job.options(INSTALL).run();
    assert_eq!(w.requests(), ["GET npm.test/moved", "GET cdn.test/blob?signature=1", "GET npm.test/inward"]);
}

#[test]
fn a_mirror_may_be_private_or_on_loopback() {
    let w = mirrored();
    for (host, url) in [("private.test", "https://private.test/"), ("127.0.0.1", "http://127.0.0.1:8080/")] {
        npm_index(&w, host);
        npmrc(&w, &format!("registry={url}\n"));
        w.sh("u=$(npm config get registry)sample; curl -sS $u; curl -sS -d hello $u")
            .options(INSTALL)
            .run()
            .prints("real\n");
    }
    w.received_no(json!({"method": "POST"}));
}

#[test]
fn a_public_index_cannot_open_a_private_address() {
    let w = mirrored();
    for origin in ["https://private.test", "http://127.0.0.1:8080"] {
        let dist = json!({"tarball": format!("{origin}/npm/-/npm-1.0.0.tgz")});
        w.publish("npm.test/npm/latest", json!({"dist": dist}).to_string());
        npmrc(&w, &format!("registry=https://npm.test/\n; {origin}\n"));
        let job = w.curl(&format!("{origin}/sample/-/sample-1.0.0.tgz"));
        assert_ne!(job.clone().options(INSTALL).run().out(), "real\n");
        job.unconfined().run().prints("real\n");
    }
}

#[test]
fn a_mirror_that_needs_a_token_gets_it_from_a_secret() {
    let w = mirrored();
    npm_index(&w, "locked.test");
    npmrc(&w, "registry=https://locked.test/\n//locked.test/:_authToken=canary-mirror-token\n");
    let job = w.curl("-w '%{http_code}' https://locked.test/sample").env("MIRROR", "canary-mirror-token");
    job.clone().options(INSTALL).run().prints("401");
    w.network("registries = true\n[[network.secret]]\nenv = \"MIRROR\"\nhost = \"locked.test\"\nmethods = [\"GET\"]\npaths = [\"/*\"]");
    job.options("--profile mine").run().prints("real\n200").reports(json!({"notices": []}));
}

#[test]
fn when_a_registry_cannot_be_learned_a_download_raises_a_question() {
    let w = mirrored();
    npmrc(&w, "registry=https://missing.test/\n");
    let script = "curl -s https://cdn.test/sample/-/sample-1.0.0.tgz; curl -s -d hello https://b.test/";
    let run = w.sh(script).options(INSTALL).run().says("missing.test");
    run.event(json!({"kind": "question", "host": "cdn.test", "downloads_only": true}));
    run.network("request", json!({"host": "b.test", "result": "faked"}));
    w.received_no(json!({"host": "cdn.test"}));
    w.received_no(json!({"host": "b.test"}));
}

#[test]
fn other_profiles_neither_ask_nor_reach_the_registries() {
    let w = mirrored();
    w.curl("https://npm.test/sample").run().prints("").reports(json!({"real_hosts": []}));
    w.received_nothing();
}

#[test]
fn a_profile_made_from_an_install_has_the_registries_only_if_they_were_used() {
    let w = learned();
    w.publish(TARBALL.trim_start_matches("https://"), "package");
    for (script, is_used) in [(format!("curl -s {TARBALL}"), true), ("true".to_owned(), false)] {
        let run = w.sh(&script).options(INSTALL).run().succeeds();
        let sheet =
            w.s.belljar(["profiles", "--json", "--from", run.report["id"].as_str().unwrap()]).run().json();
        let network = json!({"registries": is_used, "allow": []});
        assert!(matches(&sheet["form"]["profile"]["network"], &network), "{sheet}");
    }
}
