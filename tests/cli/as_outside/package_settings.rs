//! The settings that packages bring, and the list of those packages.

use std::fs;

use crate::harness::*;

#[test]
fn debians_matplotlib_finds_its_settings() {
    let s = Scratch::new();
    let code = "import matplotlib; print(matplotlib.rcParamsDefault['lines.linewidth'])";
    s.command(["/usr/bin/python3", "-c", code]).run().prints("1.5\n");
}

#[test]
fn installed_packages_and_their_settings_are_there() {
    let s = Scratch::new();
    let job = s.sh(
        "set -e; dpkg -s bash; cat /etc/shells /etc/skel/.bashrc /etc/dpkg/origins/debian; ps -p 1 | wc -l",
    );
    let run = job.same_as_unconfined();
    job.options("--pretend-root").run().prints(&run.out());
    run.reports(json!({"verdict": "quiet"}));
}

#[test]
fn a_setting_that_was_changed_or_added_stays_hidden() {
    let s = Scratch::new();
    s.write(s.outside("skel/.bashrc"), "private\n");
    s.write(s.outside("skel/added"), "private\n");
    s.write(s.outside("skel/.profile"), fs::read("/etc/skel/.profile").unwrap());
    let job = s.sh("cd /etc/skel; ls -A; cat .bashrc added; true");
    let job = job.on_machine(["--ro-bind".into(), s.outside("skel"), "/etc/skel".into()]);
    let run = job.run().prints(".profile\n");
    assert_eq!(
        run.events(json!({"operation": "read", "result": "blocked", "routine": null})).len(),
        2,
        "{run}"
    );
    job.unconfined().run().prints(".bashrc\n.profile\nadded\nprivate\nprivate\n");
}
