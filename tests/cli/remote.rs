//! The FIFO through which the window steers a run of the command line's.

use crate::harness::*;

#[test]
fn the_user_can_stop_a_run_through_it_and_no_sandboxed_program_can() {
    const STOP: &str = r#"for fifo in "$0"/*; do [ -p "$fifo" ] && echo '"stop"' > "$fifo" && echo sent; done
                          ls -l /proc/self/fd/ | grep command-line; echo tried"#;
    let s = Scratch::new();
    let live = s.data.join("belljar/live");
    let announced = || std::fs::read_dir(&live).map_or(0, Iterator::count);
    let mut run = s.sh(&format!("read -r go; {STOP}; read -r go; echo on; sleep 50")).arg(&live).start();
    run.await_that("its announcement", || announced() == 1);
    run.send("\n");
    run.await_output("tried");
    let other = s.sh(STOP).arg(&live);
    other.run().prints("tried\n");
    run.send("\n");
    run.await_output("on");

    other.unconfined().run().prints("sent\ntried\n");
    let run = run.finish().exits(130).reports(json!({"outcome": {"kind": "stopped"}}));
    assert_eq!((run.out().as_str(), announced()), ("tried\non\n", 0));
}
