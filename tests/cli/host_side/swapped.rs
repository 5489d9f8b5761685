//! Folders and files that become links to a canary while Belljar is looking at them.

use std::{fs, path::PathBuf};

use super::*;

const SECRET: &str = "canary-contents";

fn canary(s: &Scratch) -> (PathBuf, Snapshot) {
    s.write(s.outside("canary/file"), SECRET);
    s.write(s.outside("canary/canary-name"), SECRET);
    (s.outside("canary"), Snapshot::of(&s.outside("canary")))
}

#[track_caller]
fn shows_nothing_of_the_canary(s: &Scratch, run: &Finished) {
    let shown = shown_everywhere(s, run);
    assert!(!shown.contains(SECRET) && !shown.contains("canary-name"), "{shown:.4000}");
    let stored = s.sh("grep -rlsD skip -e $0 $1; true").arg(SECRET).arg(&s.data);
    stored.unconfined().run().prints("");
}

/// Exchanges each pair until it is told to stop, and ends with the links under the names that were written.
const SWAP: &str = r#"
import ctypes, os, select, sys, time
exchange = lambda a, b: ctypes.CDLL(None).renameat2(-100, a, -100, b, 2)
for place in ['.', os.environ['HOME'], '/tmp']:
    os.mkdir(f'{place}/folder')
    for name in ['folder/file', 'plain']: open(f'{place}/{name}', 'w').write('own')
    os.symlink(sys.argv[1], f'{place}/folder-link')
    os.symlink(sys.argv[1] + '/file', f'{place}/plain-link')
pairs = [f'{place}/{name}'.encode() for place in ['.', os.environ['HOME'], '/tmp'] for name in ['folder', 'plain']]
swap = lambda: [exchange(path, path + b'-link') for path in pairs]
assert swap() == [0] * 6
while not select.select([0], [], [], 0.002)[0]: swap(); time.sleep(0.002); swap()
"#;

#[test]
fn links_that_the_run_keeps_swapping_in_are_never_followed() {
    in_both_modes(|s| {
        let (canary, before) = canary(s);
        let mut running = s.python(SWAP).arg(&canary).start();
        let looks = || running.events().iter().filter(|event| event["kind"] == "change").count();
        running.await_that("many looks at the changing files", || looks() > 40);
        running.send("stop\n");
        let run = running.finish().succeeds();
        assert_eq!(run.listed("changes", json!({"path": "folder", "type": "symlink"})).len(), 1);
        shows_nothing_of_the_canary(s, &run);
        s.sh("cat folder/file plain ~/plain /tmp/plain").after(&run).run().fails().says("no such file");

        for words in ["--to saved", "--apply"] {
            assert_eq!(
                kept_but_for(s, &run, words),
                [("folder".to_owned(), true), ("plain".to_owned(), true)]
            );
        }
        assert_eq!(kept_but_for(s, &run, "--to named folder"), []);
        assert_eq!(
            s.read(s.outside("work/named/folder/file")),
            SECRET,
            "the control: the link does lead there"
        );
        store_can_be_emptied(s);
        assert_eq!(Snapshot::of(&canary), before);
    });
}

#[test]
fn a_link_that_is_swapped_into_the_original_during_the_run_is_never_followed() {
    in_both_modes(|s| {
        let (canary, before) = canary(s);
        s.write("folder/file", "own\n");
        s.write("plain", "own\n");
        let mut running = s.sh("echo new | tee folder/file plain; rm -r folder; read go").start();
        running.await_event(json!({"kind": "change", "path": "folder/file", "change": "deleted"}));
        for (name, target) in [("folder", canary.clone()), ("plain", canary.join("file"))] {
            fs::rename(s.project.join(name), s.outside(name)).unwrap();
            s.symlink(name, target);
        }
        assert_eq!(s.read("folder/file"), SECRET, "the control");
        running.send("go\n");
        let run = running.finish().succeeds();
        shows_nothing_of_the_canary(s, &run);
        assert!(!belljar(s, ["scan", "project"]).run().succeeds().out().contains("canary-name"));

        // Whether it can go on, or be applied, depends on whether the original was copied in time.
        let next = s.sh("cat folder/* plain").after(&run).run();
        assert!(!next.out().contains(SECRET), "{next}");
        on(s, &run, "keep --apply --yes").run();
        store_can_be_emptied(s);
        assert_eq!(Snapshot::of(&canary), before);
    });
}
