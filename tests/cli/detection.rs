//! With no command given, one is detected and really runs.

use crate::{harness::*, real_code::install_rust};

const C: &str = "#include <math.h>\n#include <stdio.h>\n\
                 int main(int n, char **_) { puts(sqrt(n) == 1 ? \"hello\" : \"\"); }\n";
const GO: &str = "package main\n\nimport \"os\"\n\nfunc main() { os.Stdout.WriteString(\"hello\\n\") }\n";
const RUST: &str = "fn main() { println!(\"hello\"); }\n";

#[track_caller]
fn file_greets(name: &str, source: &str) {
    let s = Scratch::new();
    s.detect(s.write(name, source)).offline().run().prints("hello\n");
}

/// The project's own line is among whatever its build tool prints.
#[track_caller]
fn project_greets(s: &Scratch) {
    let run = s.detect(".").offline().run().succeeds();
    assert!(run.out().lines().any(|line| line == "hello"), "{run}");
}

#[test]
fn a_shebang_is_followed_whatever_the_extension() {
    file_greets("python.sh", "#!/usr/bin/env python3\nprint('hello')\n");
    file_greets("bash.py", "#!/bin/bash\n[[ a ]] && echo hello\n");
}

#[test]
fn a_shebangs_arguments_are_kept() {
    file_greets("direct", "#!/bin/sh -e\ncase $- in *e*) echo hello; esac\n");
    file_greets("split", "#!/usr/bin/env -S python3 -O -B\nassert False\nprint('hello')\n");
}

#[test]
fn a_script_is_known_by_its_extension() {
    file_greets("a.py", "print('hello')");
    file_greets("a.js", "console.log('hello')");
    file_greets("a.mjs", "import 'fs'; console.log('hello')");
    file_greets("a.sh", "echo hello");
    file_greets("a.pl", "print \"hello\\n\";");
}

#[test]
fn an_executable_runs_with_or_without_its_execute_bit() {
    let s = Scratch::new();
    let program = s.compile("program", "#include <stdio.h>\nint main(void) { puts(\"hello\"); }");
    s.detect(&program).run().prints("hello\n").changes(&[]);
    s.detect(s.chmod(program, 0o644)).run().prints("hello\n");
}

#[test]
fn a_c_file_is_compiled_inside_and_run() {
    let s = Scratch::new();
    let run = s.detect(s.write("a.c", C)).run().prints("hello\n");
    let execs = run.events(json!({"kind": "exec", "result": "allowed"}));
    assert!(execs.iter().any(|exec| exec["path"].as_str().unwrap().ends_with("cc")));
}

#[test]
fn a_file_that_does_not_compile_shows_the_compilers_error() {
    let s = Scratch::new();
    s.detect(s.write("a.c", "int main(void) { return undeclared; }")).run().exits(1).says("undeclared");
}

#[test]
fn a_cpp_file_is_compiled_and_run() {
    file_greets("a.cpp", "#include <cstdio>\nint main() { delete new int; std::puts(\"hello\"); }\n");
}

#[test]
fn a_rust_file_is_compiled_and_run() {
    let s = Scratch::new();
    install_rust(&s);
    s.detect(s.write("a.rs", RUST)).offline().run().prints("hello\n");
}

#[test]
fn a_go_file_is_compiled_and_run() {
    file_greets("a.go", GO);
}

#[test]
fn a_java_file_is_compiled_and_run() {
    file_greets("Hello.java", include_str!("../fixtures/Hello.java"));
}

#[test]
fn a_package_json_runs_its_start_script_or_else_its_tests() {
    for scripts in [json!({"start": "echo hello", "test": "false"}), json!({"test": "echo hello"})] {
        let s = Scratch::new();
        s.write("package.json", json!({"name": "a", "version": "1.0.0", "scripts": scripts}).to_string());
        project_greets(&s);
    }
}

#[test]
fn a_pyproject_runs_its_tests() {
    let s = Scratch::new();
    s.write("pyproject.toml", "[project]\nname = \"a\"\nversion = \"1\"\n\n[tool.pytest.ini_options]\n");
    s.write("tests/test_a.py", "def test_a():\n    open('tested', 'w')\n");
    let run = s.detect(".").offline().run().succeeds();
    run.event(json!({"kind": "file", "operation": "create", "path": "/project/tested"}));
}

#[test]
fn a_cargo_project_is_built_and_run() {
    let s = Scratch::new();
    install_rust(&s);
    s.write("Cargo.toml", "[package]\nname = \"a\"\nversion = \"1.0.0\"\nedition = \"2021\"\n");
    s.write("src/main.rs", RUST);
    project_greets(&s);
}

#[test]
fn a_go_module_is_built_and_run() {
    let s = Scratch::new();
    s.write("go.mod", "module a.test/a\n\ngo 1.18\n");
    s.write("main.go", GO);
    project_greets(&s);
}

#[test]
fn a_makefile_is_made_inside_and_never_read_by_make_outside() {
    let s = Scratch::new();
    let canary = s.outside("canary");
    s.write("Makefile", format!("X := $(shell touch {})\nall:\n\t@echo hello\n", canary.display()));
    project_greets(&s);
    assert!(!canary.exists());
    s.command(["make"]).unconfined().run().succeeds();
    assert!(canary.exists());
}

#[test]
fn a_fifo_named_like_a_manifest_hangs_nothing() {
    let s = Scratch::new();
    s.fifo("package.json");
    s.write("Makefile", "all:\n\t@echo hello\n");
    project_greets(&s);
}

#[test]
fn a_shell_can_be_opened_in_any_folder() {
    Scratch::new().detect(".").options("--shell").input("pwd\n").run().prints("/project\n");
}
