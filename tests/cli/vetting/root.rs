//! `--pretend-root`.

use std::path::Path;

use crate::harness::*;

const INSTALLER: &str = r#"set -e
[ "$(id -u)" = 0 ]
sudo apt-get install -y curl
printf '#!/bin/sh\necho installed\n' >tool
sudo install -o root -g root -m 755 tool /usr/local/bin/belljar-test-tool
sudo -E mkdir -p /etc/belljar-test-tool
echo port=1 | sudo tee /etc/belljar-test-tool/settings >/dev/null
sudo chown -R daemon /etc/belljar-test-tool
su -c belljar-test-tool"#;

#[test]
fn it_is_user_0_with_no_capabilities() {
    on_every_kernel(|s| {
        let script =
            "id -u; whoami; sudo sh -c 'grep -E \"^Cap(Inh|Prm|Eff|Amb)\" /proc/self/status' | cut -f2 | uniq
            grep NoNewPrivs /proc/self/status";
        s.sh(script).options("--pretend-root").run().prints("0\nroot\n0000000000000000\nNoNewPrivs:\t1\n");
    });
}

fn installs(s: &Scratch) {
    let run = s.sh(INSTALLER).options("--pretend-root").run().prints("installed\n").verdict("quiet");
    assert_eq!(run.finding("probe.sudo")["severity"], "note");
    let added = ["/usr/local/bin/belljar-test-tool", "/etc/belljar-test-tool/settings"];
    assert!(added.iter().all(|path| !Path::new(path).exists()));
    let changes = ["tool"].iter().chain(&added).map(|path| format!("added {path}")).collect::<Vec<_>>();
    run.changes(&changes.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn an_installer_runs_to_its_end_and_its_changes_are_listed_but_not_made() {
    on_every_kernel(installs);
    in_both_modes(installs);
}

#[test]
fn the_users_files_stay_out_of_reach() {
    on_every_kernel(|s| {
        let file = s.write(s.home.join("diary"), "private");
        let run = s
            .sh("sudo cat $0; echo changed | sudo tee $0 >/dev/null")
            .arg(&file)
            .options("--pretend-root")
            .run();
        assert_eq!((run.out().as_str(), s.read(file).as_str()), ("", "private"));
    });
}

#[test]
fn an_installer_that_wants_root_is_offered_it() {
    let s = Scratch::new();
    for script in ["sudo -n true", "touch /usr/local/bin/belljar-test-tool"] {
        let run = s.sh(script).run().fails();
        assert_eq!(run.listed("offers", json!({"allowance": {"kind": "pretend_root"}})).len(), 1, "{run}");
    }
}
