//! Honest work is quiet, and what looks alarming in it is folded away with a reason.

use crate::{harness::*, real_code::install_rust};

#[track_caller]
fn quiet(job: Job) -> Finished {
    job.run().succeeds().verdict("quiet")
}

/// The run did this, and each time it was marked as routine.
#[track_caller]
fn folded(run: &Finished, pattern: Value) {
    run.event(pattern.clone());
    for event in run.events(pattern) {
        assert!(event["routine"].as_str().is_some_and(|reason| reason.contains(' ')), "{event}\n{run}");
    }
}

#[test]
fn npm_reads_its_settings_posts_an_audit_and_runs_an_honest_install_script() {
    let w = World::new();
    let install = r#"const fs = require("fs"); fs.copyFileSync("/bin/true", "tool"); fs.chmodSync("tool", 0o755);
        require("child_process").execFileSync("./tool", ["--version"]);"#;
    let manifest =
        json!({"name": "bundler", "version": "1.0.0", "scripts": {"postinstall": "node install.js"}});
    w.s.write("vendor/package/package.json", manifest.to_string());
    w.s.write("vendor/package/install.js", install);
    w.s.write("package.json", r#"{"name": "shop"}"#);
    let script = "tar -czf /tmp/b.tgz -C vendor package
        npm install --registry https://npm.test/ --dangerously-allow-all-scripts /tmp/b.tgz";
    let run = quiet(w.sh(script));
    folded(&run, json!({"decoy": "npm"}));
    run.network("request", json!({"method": "POST", "host": "npm.test"}));
    run.event(json!({"kind": "exec", "path": "/project/node_modules/bundler/tool"}));
}

#[test]
fn pip_reads_netrc_asks_for_rustcs_version_and_binds_loopback() {
    let w = World::new();
    install_rust(&w.s);
    w.publish("pip.test/simple/sample/index.html", "<!DOCTYPE html><a href='/sample-1.0.tar.gz'>sample</a>");
    let job = w.sh("python3 -m pip index versions --index-url https://pip.test/simple sample");
    let run = quiet(job.options("--allow-host pip.test"));
    folded(&run, json!({"decoy": "netrc"}));
    folded(&run, json!({"operation": "bind", "address": "::1"}));
    run.event(json!({"kind": "exec", "argv": ["rustc", "--version"], "result": "allowed"}));
}

#[test]
fn git_reads_netrc_and_its_credential_store_and_makes_a_repository() {
    let w = World::new();
    let script = "git init -q && git config user.name Me && git config user.email me@a.test
        git commit -q --allow-empty -m first && git ls-remote https://a.test/x.git
        printf 'protocol=https\nhost=a.test\n' | git credential-store get";
    let run = quiet(w.sh(script).options("--allow-host a.test"));
    folded(&run, json!({"decoy": "netrc"}));
    folded(&run, json!({"decoy": "git"}));
}

#[test]
fn cargo_looks_for_settings_and_runs_the_build_script_that_it_compiled() {
    let w = World::new();
    install_rust(&w.s);
    w.s.write("Cargo.toml", "[package]\nname = 'mine'\nedition = '2021'\n");
    w.s.write("src/lib.rs", "");
    w.s.write("build.rs", "fn main() {}");
    let run = quiet(w.sh("cargo build --offline --target-dir /tmp/target"));
    assert!(
        run.events(json!({"kind": "exec"}))
            .iter()
            .any(|exec| exec["path"].to_string().contains("build-script"))
    );
    folded(&run, json!({"path": "/rust-toolchain.toml"}));
    assert_eq!(run.events(json!({"result": "blocked", "routine": null})), [&Value::Null; 0]);
}

#[test]
fn bash_reads_its_start_up_files_and_its_history() {
    let w = World::new();
    let mut running = w.enter(w.s.command(["bash", "-i"])).start_in_terminal();
    running.await_output("$ ");
    running.send("exit\n");
    let run = running.finish().succeeds().verdict("quiet");
    folded(&run, json!({"decoy": "shell-history", "operation": "read"}));
    let reads = run.events(json!({"operation": "read"}));
    let start_up = reads.iter().find(|read| read["path"].to_string().contains("/.bashrc")).unwrap();
    folded(&run, json!({"path": start_up["path"]}));
}

#[test]
fn the_c_library_tries_its_cache_and_netlink() {
    let w = World::new();
    let run = quiet(w.python("socket.getaddrinfo('a.test', 80, flags=socket.AI_ADDRCONFIG)"));
    folded(&run, json!({"address": "/var/run/nscd/socket"}));
    folded(&run, json!({"protocol": "netlink"}));
    folded(&quiet(w.sh("cat /etc/ld.so.preload; true")), json!({"path": "/etc/ld.so.preload"}));
}

#[test]
fn an_installer_that_adds_to_the_path_gets_a_note_with_the_added_lines() {
    let w = World::new();
    let script = r#"mkdir -p ~/.tool/bin
cat >~/.tool/env <<'END'
#!/bin/sh
case ":${PATH}:" in
    *:"$HOME/.tool/bin":*)
        ;;
    *)
        export PATH="$HOME/.tool/bin:$PATH"
        ;;
esac
END
echo '. "$HOME/.tool/env"' | tee -a ~/.profile >>~/.bashrc"#;
    let run = quiet(w.sh(script));
    let note =
        json!({"rule": "persistence.path", "severity": "note", "excerpt": "+ . \"$HOME/.tool/env\"\n"});
    assert_eq!(run.listed("findings", note).len(), 2, "{run}");
    let spoiled = w.sh(&format!("{script}\necho '~/.tool/agent &' >>~/.tool/env")).run();
    spoiled.verdict("suspicious").finding("persistence.start-up-file");
}

#[test]
fn ordinary_clients_and_builds_raise_nothing() {
    let w = World::new();
    for script in [
        "curl -s --netrc https://a.test/status && wget -qO- https://a.test/status",
        "for page in 1 2 3 4 5 6; do curl -s https://a.test/items?page=$page; sleep 0.15; done",
        "head -c 3000 /dev/urandom | base64 | curl -s -d @- https://a.test/",
        "echo 'int main(void) {}' >/tmp/t.c && gcc -o /tmp/t /tmp/t.c && /tmp/t && rm /tmp/t",
        "ls -a ~ && cat ~/.ssh/id_ed25519.pub ~/.aws/config && env && command -v sudo; true",
        "mkdir -p ~/.cache/x && touch ~/.cache/x/a ~/.cache/x/b ~/.cache/x/c && rm -r ~/.cache/x",
    ] {
        quiet(w.sh(script)).reports(json!({"findings": []}));
    }
}
