//! Trees 10,000 folders deep, whose paths together would fill any memory.

use super::*;

/// Makes `deep`, with a file at the bottom. It builds upwards, by renaming, so
/// that no single call has a long path.
const DIG: &str = r#"
import os, sys
os.mkdir('deep')
open('deep/bottom', 'w')
for _ in range(int(sys.argv[1]) // 100):
    os.makedirs('/'.join(['next'] + ['d'] * 98))
    os.rename('deep', '/'.join(['next'] + ['d'] * 98 + ['d' * 255]))
    os.rename('next', 'deep')
"#;

/// The standard library's removal would overflow the test's stack.
struct Cleaned<'a>(&'a Scratch);

impl Drop for Cleaned<'_> {
    fn drop(&mut self) {
        let _ = std::process::Command::new("rm").arg("-rf").args([&self.0.project, &self.0.data]).status();
    }
}

fn dig<'a>(s: &'a Scratch, depth: u32, then: &str) -> Job<'a> {
    bounded(s.python(&format!("{DIG}\n{then}")).arg(depth.to_string()))
}

#[test]
fn a_deep_tree_that_the_run_makes_is_owned_up_to_and_defeats_nothing() {
    in_both_modes(|s| {
        let _cleaned = Cleaned(s);
        let run = dig(s, 500, "open('result', 'w').write('wanted')").run().succeeds();
        let run = run.reports(json!({"verdict": "inconclusive"})).says("could not be listed in full");
        assert!(run.notice("incomplete")["message"].as_str().unwrap().contains("128 folders deep"));
        assert!(shown_everywhere(s, &run).contains("+wanted"));
        assert!(stored_bytes(s, &run) >= run.report["usage"]["disk_bytes"].as_u64().unwrap() / 2);

        for (words, folder) in [("--to saved", s.outside("work/saved")), ("--apply", s.project.clone())] {
            let left_out = kept_but_for(s, &run, words);
            assert!(matches!(&left_out[..], [(path, false)] if path.starts_with("deep/d/")), "{left_out:?}");
            assert_eq!(names_in(&folder), ["result"]);
        }
        bounded(s.sh("cat result").after(&run)).run().prints("wanted").says("stayed out of the run");

        // Each folder that a run makes is a watched call, so the deepest tree is put among its files from outside.
        let stored = s.data.join("belljar/runs").join(id(&run)).join("tmp/deep");
        dig(s, 10_000, "os.rename('deep', sys.argv[2])").arg(stored).unconfined().run().succeeds();
        store_can_be_emptied(s);
    });
}

#[test]
fn a_deep_tree_in_the_project_is_owned_up_to_and_defeats_nothing() {
    in_both_modes(|s| {
        let _cleaned = Cleaned(s);
        dig(s, 10_000, "").unconfined().run().succeeds();
        let scan = belljar(s, ["scan", "project"]).run().succeeds().out();
        assert!(scan.contains("128 folders deep") && scan.contains("incomplete"), "{scan}");

        let run = bounded(s.sh("echo wanted >result")).run().succeeds().changes(&["added result"]);
        let run = run.reports(json!({"verdict": "inconclusive", "input_sha256": null}));
        assert!(shown_everywhere(s, &run).contains("+wanted"));
        bounded(s.sh("cat result").after(&run)).run().prints("wanted\n");
        assert_eq!(kept_but_for(s, &run, "--apply"), []);
        store_can_be_emptied(s);
    });
}

#[test]
fn what_lies_too_deep_in_the_project_is_never_deleted_unseen() {
    in_both_modes(|s| {
        dig(s, 200, "").unconfined().run().succeeds();
        let emptied = bounded(s.sh("rm -rf deep")).run().succeeds();
        emptied.notice("incomplete");
        on(s, &emptied, "keep --apply --yes").run().exits(1).says("what it holds is not known");
        s.sh("find deep -name bottom -printf found").unconfined().run().prints("found");
        store_can_be_emptied(s);
    });
}

#[test]
fn the_disk_limit_counts_what_lies_too_deep_to_list() {
    let s = Scratch::new();
    let _cleaned = Cleaned(&s);
    let code = "import os, time\n\
                for _ in range(200): os.mkdir('d' * 200); os.chdir('d' * 200)\n\
                for n in range(30): open(str(n), 'wb').write(b'x' * 1_000_000)\n\
                time.sleep(50)";
    let run = bounded(s.python(code).options("--disk 20M")).run().exits(124);
    assert!(
        run.reports(json!({"outcome": {"limit": "disk"}})).notice("incomplete").to_string().contains("8 KiB")
    );
}

#[test]
fn long_paths_count_against_the_disk_limit_as_they_do_against_the_record() {
    let s = Scratch::new();
    let code = "import os, sys, time\n\
                for _ in range(int(sys.argv[1])): os.mkdir('d' * 200); os.chdir('d' * 200)\n\
                for n in range(300): open(str(n), 'w')\n\
                time.sleep(float(sys.argv[2]))";
    let job = bounded(s.python(code).options("--disk 2M"));
    job.clone().arg("0").arg("0.5").run().succeeds();
    job.arg("15").arg("50").run().exits(124);
}
