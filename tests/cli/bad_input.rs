//! Bad input gets a message with the cause and the remedy, and nothing runs.

use std::path::Path;

use crate::harness::*;

/// A command that leaves a trace whether it runs inside or outside.
fn telltale(s: &Scratch) -> Job<'_> {
    s.sh("echo ran; touch $0").arg(s.outside("ran"))
}

/// Each of `cause` and `remedy` is a choice of phrases, as in [`Finished::says`].
#[track_caller]
fn refused(s: &Scratch, job: Job, cause: &str, remedy: &str) -> Finished {
    let run = job.run().exits(125).says(cause).says(remedy);
    assert!(run.stdout.is_empty() && !s.outside("ran").exists(), "something ran\n{run}");
    assert!(!run.stderr.contains("panicked") && !run.stderr.contains("os error"), "{run}");
    run
}

#[test]
fn a_missing_path_is_named() {
    let s = Scratch::new();
    s.symlink("dangling", "nowhere");
    for name in ["absent", "dangling"] {
        refused(&s, telltale(&s).path(name), "no such|not exist|not there", "check|choose").says(name);
    }
}

#[test]
fn an_unreadable_file_or_folder_is_named() {
    let s = Scratch::new();
    for path in [s.write("locked.sh", "echo ran"), s.mkdir("locked")] {
        let job = telltale(&s).path(s.chmod(path, 0));
        refused(&s, job, "permission|not readable", "check|chmod|make").says("locked");
    }
}

#[test]
fn a_fifo_or_a_device_is_not_a_project() {
    let s = Scratch::new();
    s.fifo("pipe");
    for path in ["pipe", "/dev/null"] {
        refused(&s, s.detect(path), path, "file|folder");
    }
}

#[test]
fn an_unknown_interpreter_is_named() {
    let s = Scratch::new();
    for shebang in ["#!/usr/bin/env frobnicate\n", "#!/opt/none/frobnicate\n"] {
        refused(&s, s.detect(s.executable("script", shebang)), "frobnicate", "install");
    }
}

#[test]
fn a_missing_toolchain_is_named() {
    let s = Scratch::new();
    s.write("Cargo.toml", "[package]\nname = \"a\"\n");
    let system =
        ["/usr/bin/cargo", "/usr/local/bin/cargo"].into_iter().filter(|path| Path::new(path).exists());
    let without_cargo = system.flat_map(|path| ["--ro-bind", "/dev/null", path]).chain(["--unshare-net"]);
    refused(&s, s.detect(".").on_machine(without_cargo), "cargo", "install");
}

#[test]
fn a_command_that_cannot_be_found_is_named() {
    let s = Scratch::new();
    for command in ["frobnicate", "./frobnicate"] {
        refused(&s, s.command([command]), "frobnicate", "install|check");
    }
}

#[test]
fn a_folder_with_nothing_to_run_points_to_a_command_or_a_shell() {
    let s = Scratch::new();
    s.write("notes.txt", "echo ran");
    refused(&s, s.detect("."), "command|nothing", "--shell");
}

#[test]
fn a_typo_in_a_profile_gets_the_file_the_line_and_the_nearest_key() {
    let s = Scratch::new();
    s.profile("typo", "extends = \"inspect\"\n\n[limits]\nmemroy = \"1G\"\n");
    let run = refused(&s, telltale(&s).options("--profile typo"), "memroy", "memory");
    run.says("typo.toml").says("line 4|toml:4");
}

#[test]
fn a_bad_value_in_a_profile_gets_the_file_and_the_line() {
    let s = Scratch::new();
    for (toml, cause, remedy) in [
        ("[limits]\nmemory = \"lots\"", "lots", "256M"),
        ("\nproject = \"writable\"", "writable", "copy-on-write"),
        ("[network]\nmode = \"all\"", "all", "none"),
    ] {
        s.profile("bad", toml);
        refused(&s, telltale(&s).options("--profile bad"), cause, remedy)
            .says("bad.toml")
            .says("line 2|toml:2");
    }
}

#[test]
fn an_unknown_profile_gets_the_nearest_name() {
    let s = Scratch::new();
    refused(&s, telltale(&s).options("--profile seeled"), "seeled", "sealed");
}

#[test]
fn profiles_that_extend_each_other_are_refused() {
    let s = Scratch::new();
    s.profile("hen", "extends = \"egg\"");
    s.profile("egg", "extends = \"hen\"");
    refused(&s, telltale(&s).options("--profile hen"), "hen.toml|egg.toml", "extend");
}

#[test]
fn without_bubblewrap_nothing_runs() {
    let s = Scratch::new();
    refused(&s, telltale(&s).env("BELLJAR_BWRAP", s.outside("absent")), "bubblewrap", "BELLJAR_BWRAP");
    let uninstalled = telltale(&s).on_machine(["--ro-bind", "/dev/null", "/usr/bin/bwrap"]);
    refused(&s, uninstalled, "bubblewrap", "install");
}

#[test]
fn a_bubblewrap_that_confines_nothing_is_refused() {
    let s = Scratch::new();
    let hollow = s.executable(s.outside("bin/hollow-bwrap"), include_str!("../fixtures/hollow-bwrap"));
    for bwrap in [hollow.as_path(), Path::new("/bin/true")] {
        let job = telltale(&s).env("BELLJAR_BWRAP", bwrap);
        let job = job.on_machine(["--unshare-net", "--unshare-pid", "--proc", "/proc"]);
        refused(&s, job, "sandbox|bubblewrap", "doctor|BELLJAR_BWRAP");
    }
}

#[test]
fn a_bwrap_in_the_project_is_not_taken_for_bubblewrap() {
    let s = Scratch::new();
    s.executable("bwrap", format!("#!/bin/sh\ntouch {}\n", s.outside("ran").display()));
    let job = s.belljar(["run", ".", "--", "true"]).through(["env", "-C", "project"]);
    job.env("PATH", ".:/usr/bin:/bin").run().succeeds();
    assert!(!s.outside("ran").exists());
}

#[test]
fn without_user_namespaces_nothing_runs() {
    let s = Scratch::new();
    refused(&s, telltale(&s).on_machine(["--disable-userns"]), "user namespace", "sysctl|AppArmor");
}

/// Belljar's data on a private disk of 4 MiB.
fn on_small_disk<'a>(s: &Scratch, job: Job<'a>) -> Job<'a> {
    job.on_machine(["--size", "4194304", "--tmpfs", s.data.to_str().unwrap()])
}

#[test]
fn a_full_disk_is_named() {
    in_both_modes(|s| {
        let fill = ["sh", "-c", "head -c 5M /dev/zero >$XDG_DATA_HOME/filler 2>&-; exec \"$@\"", "sh"];
        refused(s, on_small_disk(s, telltale(s)).through(fill), "full", "XDG_DATA_HOME");
    });
}

#[test]
fn a_disk_too_small_for_the_copy_is_named() {
    let s = Scratch::in_mode("copy");
    s.write("big", vec![1; 8 << 20]);
    refused(&s, on_small_disk(&s, telltale(&s)), "full", "XDG_DATA_HOME");
}

#[test]
fn a_disk_that_fills_during_the_run_is_named() {
    let s = Scratch::new();
    let job = s.sh("head -c 8M /dev/zero >big 2>&-; seq 100000; false");
    on_small_disk(&s, job).run().fails().says("full").says("XDG_DATA_HOME");
}

#[test]
fn a_data_folder_that_cannot_be_written_is_named() {
    let s = Scratch::new();
    s.chmod(&s.data, 0o555);
    refused(&s, telltale(&s), "permission", "XDG_DATA_HOME");
}

#[test]
fn a_report_that_cannot_be_written_is_refused_before_the_run() {
    let s = Scratch::new();
    for option in ["--report", "--events"] {
        let job = s.belljar(["run", option, "absent/file", "project", "--", "echo", "ran"]);
        refused(&s, job, "absent/file", "check|choose|folder");
    }
}

#[test]
fn the_home_and_any_folder_that_holds_it_are_refused() {
    let s = Scratch::new();
    for path in [s.home.clone(), s.outside("users"), s.symlink("link", &s.home), s.home.join("../me")] {
        refused(&s, telltale(&s).path(path), "home", "choose|move|put|instead");
    }
}

#[test]
fn a_script_in_the_home_runs_alone_but_not_with_its_folder() {
    let s = Scratch::new();
    let job = s.detect(s.write(s.home.join("a.sh"), "echo hello"));
    job.run().prints("hello\n");
    refused(&s, job.options("--include-folder"), "home", "choose|move|put|instead");
}

#[test]
fn belljars_data_and_any_folder_that_holds_it_are_refused() {
    let s = Scratch::new();
    refused(&s, telltale(&s).path(s.outside("state")), "data", "choose|move|put|instead");
    s.sh("true").run().succeeds();
    for path in [s.data.clone(), s.data.join("belljar"), s.data.join("belljar/runs")] {
        refused(&s, telltale(&s).path(path), "data", "choose|move|put|instead");
    }
}

#[test]
fn a_program_that_wants_a_display_is_explained() {
    let s = Scratch::new();
    for code in [
        "import sys; sys.exit('Error: cannot open display: ')",
        "import socket; socket.socket(socket.AF_UNIX).connect('/tmp/.X11-unix/X0')",
    ] {
        // The machine's own /tmp, where a real display would be, is out of sight even if Belljar shares it.
        let root = s.outside("").to_str().unwrap().to_owned();
        let job = s.python(code).on_machine(["--unshare-net", "--tmpfs", "/tmp", "--bind", &root, &root]);
        job.run().exits(1).says("display").notice("wants_display");
    }
}
