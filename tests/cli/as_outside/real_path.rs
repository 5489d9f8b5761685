//! The project is at its real path too, so absolute paths into it hold on both sides.

use crate::harness::*;

#[test]
fn a_projects_own_virtual_environment_can_be_activated() {
    in_both_modes(|s| {
        let make =
            "python3 -m venv --without-pip .venv && cd .venv/lib/*/site-packages && echo 'print(7)' >mine.py";
        s.sh(make).unconfined().run().succeeds();
        s.sh(". .venv/bin/activate; python3 -Bc 'import mine'").same_as_unconfined().prints("7\n");
    });
}

#[test]
fn a_virtual_environment_that_was_made_inside_works_once_applied() {
    let s = Scratch::new();
    let run = s.sh("python3 -m venv .venv").run().succeeds();
    // Links to the system's Python and files that it runs at its start are kept only by name.
    let guarded = |path: &&str| path.starts_with(".venv/bin/python") || path.ends_with(".pth");
    let changed = run.listed("changes", json!({})).into_iter().map(|change| change["path"].as_str().unwrap());
    let keep = ["keep", run.report["id"].as_str().unwrap(), "--apply", ".venv"];
    s.belljar(keep.into_iter().chain(changed.filter(guarded))).run().succeeds();
    let outside = s.sh(". .venv/bin/activate; pip --version").unconfined().run().succeeds();
    assert!(outside.out().contains(s.project.join(".venv").to_str().unwrap()), "{outside}");
}

#[test]
fn both_paths_are_one_project_and_events_say_project() {
    in_both_modes(|s| {
        s.write("d/f", "x");
        let tool = s.executable("tool", "#!/bin/sh\npwd; find /project -name g; cat /project/e/h\n");
        let code = "
import os, sys
os.rename('d', '/project/e'); os.rename('/project/e/f', 'e/g'); os.link('e/g', '/project/e/h')
os.execv(sys.argv[1], [sys.argv[1]])";
        let run =
            s.python(code).arg(&tool).run().prints(&format!("{}\n/project/e/g\nx", s.project.display()));
        run.event(
            json!({"kind": "exec", "path": "/project/tool", "argv": ["/project/tool"], "cwd": "/project"}),
        );
        run.event(
            json!({"operation": "rename", "path": "/project/d", "target": "/project/e", "result": "allowed"}),
        );
        s.command([&tool]).run().fails().says("e/h");
    });
}

#[test]
fn a_vetting_starts_in_project_and_has_the_real_path_too() {
    let s = Scratch::new();
    s.write("f", "contents\n");
    let run = s.sh("pwd; cat $0").arg(s.project.join("f")).vet().run();
    assert!(run.out().contains("/project\ncontents\n") && !run.out().contains("work/project\n"), "{run}");
}

#[test]
fn nothing_else_shows_of_the_home_that_a_project_is_in() {
    let s = Scratch::new();
    let project = s.mkdir(s.home.join("code/app"));
    for name in ["diary", "code/other/file"] {
        s.write(s.home.join(name), "private");
    }
    let job = s.sh("cd ../..; find . | sort; cat diary package.json; touch new; true").path(project);
    let run = job.run().prints(".\n./code\n./code/app\n").changes(&[]);
    run.blocked(json!({"operation": "read", "path": s.home.join("diary")}));
    run.blocked(json!({"operation": "create", "path": s.home.join("new")}));
    run.event(json!({"path": s.home.join("package.json"), "result": "missing"}));
    assert!(job.unconfined().run().out().contains("private"));
}

#[test]
fn a_read_only_project_is_so_at_both_paths() {
    on_every_kernel(|s| {
        let job = s.sh("for f in a /project/b; do touch $f 2>/dev/null && echo $f; done; true");
        job.run().prints("a\n/project/b\n");
        job.options("--profile sealed").run().prints("").changes(&[]);
    });
}
