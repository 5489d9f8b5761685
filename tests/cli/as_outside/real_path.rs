//! The project is at its real path too, so absolute paths into it hold on both sides.

use std::path::Path;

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

/// `belljar keep`, with each change named, since links that are absolute and `.pth` files have to be.
fn keep_all<'a>(s: &'a Scratch, run: &Finished, how: &[&str]) -> Job<'a> {
    let changed = run.listed("changes", json!({})).into_iter().map(|change| change["path"].as_str().unwrap());
    let in_project = changed.filter(|path| !path.starts_with(['/', '~']));
    s.belljar(["keep", run.report["id"].as_str().unwrap()].iter().chain(how).copied().chain(in_project))
}

#[test]
fn a_virtual_environment_that_was_made_inside_works_once_kept() {
    let s = Scratch::new();
    s.write("src/mine.py", "print('mine')");
    let make = "python3 -m venv .venv; ln -s $PWD/src link; cd .venv/lib/*/site-packages; echo /project/src >mine.pth";
    let run = s.sh(make).run().succeeds();
    let works_in = |folder: &Path| {
        let job = s.sh(". .venv/bin/activate; pip --version; readlink link").path(folder);
        let said = job.env("PYTHONDONTWRITEBYTECODE", "1").unconfined().run().succeeds().out();
        let folder = folder.display();
        assert!(
            said.contains(&format!("from {folder}/.venv/")) && said.ends_with(&format!("{folder}/src\n")),
            "{said}"
        );
    };
    let awkward = s.outside("it's a $copy");
    keep_all(&s, &run, &["--to", awkward.to_str().unwrap()]).run().succeeds();
    works_in(&awkward);

    keep_all(&s, &run, &["--apply"]).run().succeeds();
    works_in(&s.project);
    s.sh(".venv/bin/python -Bc 'import mine'").unconfined().run().prints("mine\n");
}

#[test]
fn a_plain_virtual_environment_is_applied_with_no_path_named_and_a_link_that_poses_as_python_is_not() {
    let s = Scratch::new();
    let apply = |run: Finished| s.belljar(["keep", run.report["id"].as_str().unwrap(), "--apply"]).run();
    for script in ["ln -s /usr/bin/env v/bin/python", "ln -s /usr/bin/python3 v/bin/git"] {
        let run = s.sh(&format!("mkdir -p v/bin; touch v/pyvenv.cfg; {script}")).run().succeeds();
        apply(run).exits(1).says("leads out of the folder");
    }
    apply(s.sh("python3 -m venv .venv").run().succeeds()).succeeds();
    let said =
        s.sh(".venv/bin/pip --version; .venv/bin/python -c 'import pip'").unconfined().run().succeeds().out();
    assert!(said.contains(&format!("from {}/.venv/", s.project.display())), "{said}");
}

#[test]
fn only_generated_files_are_relocated_and_a_damaged_one_is_refused() {
    let s = Scratch::new();
    let generated = ["node_modules/.bin/tool", "build/CMakeCache.txt", "build/CMakeFiles/a.make"];
    let others = ["notes.txt", "bin/tool", "a.pth", "Makefile"];
    let script = "for f; do mkdir -p $(dirname $f); echo A=$PWD/x >$f; done";
    let run = s.command(["sh", "-c", script, "sh"].iter().chain(&generated).chain(&others)).run().succeeds();
    let stored = s.data.join(format!("belljar/runs/{}/project", run.report["id"].as_str().unwrap()));
    s.write(stored.join(generated[0]), "A=/project/y\n");
    keep_all(&s, &run, &["--apply"]).run().exits(1).says("damaged");
    s.write(stored.join(generated[0]), "A=/project/x\n");
    keep_all(&s, &run, &["--apply"]).run().succeeds();
    assert_eq!(
        generated.map(|name| s.read(name)),
        generated.map(|_| format!("A={}/x\n", s.project.display()))
    );
    assert_eq!(others.map(|name| s.read(name)), ["A=/project/x\n"; 4]);
    keep_all(&s, &run, &["--apply", "--dry-run"]).run().succeeds();
    s.belljar(["keep", run.report["id"].as_str().unwrap(), "--undo"]).run().succeeds();
    s.sh("ls -A").unconfined().run().prints("");
}

#[test]
fn a_later_run_can_change_what_an_earlier_runs_apply_relocated() {
    for name in ["plain", "with space"] {
        let s = Scratch::new();
        let project = s.mkdir(s.outside("work").join(name));
        let make = "mkdir -p v/bin; echo $PWD >v/pyvenv.cfg; ln -s $PWD/a link
            echo \"#!$PWD/v/bin/python\" | tee v/bin/gone >v/bin/tool; echo A=$PWD/v >v/bin/activate";
        let first = s.sh(make).path(&project).run().succeeds();
        let change = "rm v/bin/gone; echo more | tee -a v/bin/tool >>v/bin/activate; ln -sf $PWD/b link";
        let second = s.sh(change).after(&first).run().succeeds();
        keep_all(&s, &first, &["--apply"]).run().succeeds();
        let applied = s.read(project.join("v/bin/tool"));
        s.write(project.join("v/bin/tool"), format!("{applied}mine\n"));
        keep_all(&s, &second, &["--apply"]).run().exits(1).says("`v/bin/tool`");
        s.write(project.join("v/bin/tool"), &applied);
        keep_all(&s, &second, &["--apply"]).run().succeeds();
        assert_eq!(s.read(project.join("v/bin/tool")), applied + "more\n");
        assert_eq!(project.join("link").read_link().unwrap(), project.join("b"));
        assert!(!project.join("v/bin/gone").exists());
    }
}

#[test]
fn both_paths_are_one_project_and_events_say_project() {
    in_both_modes(|s| {
        s.write("d/f", "x");
        let tool = s.executable("tool", "#!/bin/sh\npwd -P; find /project -name g; cat /project/e/h\n");
        let code = "
import os, sys
os.chdir(os.path.dirname(sys.argv[1]))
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
fn a_project_in_var_tmp_has_its_real_path() {
    let s = Scratch::new();
    s.write(s.home.join("app/f"), "contents\n");
    let job = s.sh("cat /var/tmp/me/app/f").path("/var/tmp/me/app").env("HOME", "/var/tmp/me");
    let run = job.on_machine(["--bind".into(), s.outside("users"), "/var/tmp".into()]).run();
    run.prints("contents\n").changes(&[]).event(json!({"operation": "read", "path": "/project/f"}));
}

#[test]
fn nothing_else_shows_of_the_home_that_a_project_is_in() {
    let s = Scratch::new();
    let project = s.mkdir(s.home.join("code/app"));
    for name in ["diary", "code/other/file"] {
        s.write(s.home.join(name), "private");
    }
    let job = s.sh("cd $0 && find . | sort; cat diary; touch new; true").arg(&s.home).path(project);
    let run = job.run().prints(".\n./code\n./code/app\n").changes(&[]);
    run.blocked(json!({"operation": "read", "path": s.home.join("diary")}));
    run.blocked(json!({"operation": "create", "path": s.home.join("new")}));
    assert!(job.unconfined().run().out().contains("private"));
}

#[test]
fn a_read_only_project_is_so_at_both_paths() {
    on_every_kernel(|s| {
        let job = s.sh("touch a && echo a; touch $0/b && echo b; true").arg(&s.project);
        job.run().prints("a\nb\n");
        job.options("--profile sealed").run().prints("").changes(&[]);
    });
}
