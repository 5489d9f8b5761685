use std::fs;

use super::id;
use crate::harness::*;

fn diff(s: &Scratch, run: &Finished, options: &[&str]) -> String {
    s.belljar([&["diff", id(run)], options].concat()).run().succeeds().out()
}

#[track_caller]
fn has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}

#[test]
fn each_kind_of_change_is_shown_with_its_process_even_after_the_original_is_gone() {
    in_both_modes(|s| {
        s.write("text", "one\ntwo\nthree\n");
        s.write("gone", "last words\n");
        s.write("old/name", "same\n");
        s.write("tool", "x\n");
        s.symlink("link", "text");
        let script = "sed -i s/two/2/ text; rm gone; mv old new; chmod 755 tool; ln -sf tool link
            printf '\\177ELF\\0' >program; echo 'export A=1' >>~/.profile; echo t >/tmp/t";
        let run = s.sh(script).run().succeeds();
        let shown = diff(s, &run, &[]);
        has(&shown, &["modified text (by sed, process", "@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n"]);
        has(
            &shown,
            &[
                "deleted gone (by rm",
                "-last words",
                "renamed old/name to new/name (by mv",
                "mode 0644 to 0755",
            ],
        );
        has(&shown, &["pointed at text; points at tool", "ELF program", "after: 5 B", "SHA-256 "]);
        has(&shown, &["modified ~/.profile", " export EDITOR=nano\n+export A=1", "added /tmp/t"]);

        s.write("text", "edited since");
        assert_eq!(diff(s, &run, &[]), shown);
        fs::remove_dir_all(&s.project).unwrap();
        assert_eq!(diff(s, &run, &[]), shown);
    });
}

#[test]
fn an_original_that_is_edited_during_the_run_gives_the_true_diff_or_none() {
    in_both_modes(|s| {
        s.write("text", "before\n");
        let mut running = s.sh("echo inside >text; echo ready; read line").start();
        running.await_output("ready");
        s.write("text", "users edit\n");
        running.send("\n");
        let shown = diff(s, &running.finish(), &[]);
        assert!(shown.contains("-before\n+inside") || shown.contains("No diff can be shown"), "{shown}");
        assert!(!shown.contains("users edit"), "{shown}");
    });
}

#[test]
fn bulk_is_folded_until_it_is_named() {
    let s = Scratch::new();
    let run = s.sh("mkdir -p app/node_modules/a; cd app; echo hidden | tee node_modules/a/1 node_modules/a/2; echo seen >own").run();
    let folded = diff(&s, &run, &[]);
    has(&folded, &["+seen", "app/node_modules/: 2 changes"]);
    assert!(!folded.contains("hidden"));
    has(&diff(&s, &run, &["app/node_modules/a/"]), &["+hidden"]);
    assert_eq!(diff(&s, &run, &["--list", "--all"]).lines().count(), 3);
    s.belljar(["diff", id(&run), "ap"]).run().exits(1).says("nothing at");
}

#[test]
fn what_the_program_chose_can_not_mislead_or_hang_a_diff() {
    in_both_modes(|s| {
        let canary = s.write(s.outside("canary"), "canary-text");
        let script = r#"printf 'a\033[2J\rb\n' >"$(printf 'odd\nname\377')"; ln -s $0 link; mkfifo pipe
            truncate -s 3G holes; mkdir locked; echo secret >locked/file; chmod 0 locked/file locked"#;
        let shown = diff(s, &s.sh(script).arg(canary).run().succeeds(), &[]);
        has(&shown, &[r"added odd\nname\xff", r"+a\u{1b}[2J\rb", "pipe (special", "after: 3 GiB", "+secret"]);
        assert!(!shown.contains("canary-text") && !shown.contains(['\x1b', '\r']), "{shown}");
    });
}
