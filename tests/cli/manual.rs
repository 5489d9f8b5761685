//! `belljar completions` and `belljar man-pages`.

use crate::harness::*;

#[test]
fn bash_completes_commands_flags_and_their_values() {
    let s = Scratch::new();
    let script = s.belljar(["completions", "bash"]).run().succeeds().out();
    let complete = |words: &str| {
        let ask = r#"COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _belljar belljar "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}""#;
        let mut bash = std::process::Command::new("bash");
        bash.args(["-c", &format!("{script}\n{ask}"), "bash"]).args(words.split(' '));
        String::from_utf8(bash.output().unwrap().stdout).unwrap()
    };
    assert_eq!(complete("belljar doc"), "doctor\n");
    assert_eq!(complete("belljar run --allow-h"), "--allow-host\n");
    assert_eq!(complete("belljar vet --fail-on d"), "dangerous\n");
    s.belljar(["completions", "csh"]).run().exits(2).says("zsh");
}

#[test]
fn each_command_has_a_man_page_and_a_folder_that_cannot_be_made_is_named() {
    let s = Scratch::new();
    let folder = s.home.join("man/man1");
    s.belljar(["man-pages", folder.to_str().unwrap()]).run().prints("");
    assert!(s.read(folder.join("belljar.1")).contains(r"belljar\-run(1)"));
    assert!(s.read(folder.join("belljar-run.1")).contains(r"\-\-allow\-host"));
    let under_a_file = folder.join("belljar.1/below");
    s.belljar(["man-pages", under_a_file.to_str().unwrap()]).run().exits(1).says("belljar.1/below");
}
