//! Random file operations end the same through Belljar as without it.

use super::*;

fn operations<'a>(s: &'a Scratch, seed: u64, how: &str) -> Job<'a> {
    s.python(include_str!("operations.py")).arg(seed.to_string()).arg("40").arg(how)
}

fn agree_in(mode: &'static str) {
    let seeds = std::env::var("BELLJAR_KEEP_SEEDS").map_or(6, |seeds| seeds.parse().expect("a number"));
    for seed in 0..seeds {
        println!("With the seed {seed}:");
        let s = Scratch::in_mode(mode);
        operations(&s, seed, "builds").unconfined().run().succeeds();
        applies_as_unconfined(&s, &operations(&s, seed + 1000, "locks"));
    }
}

#[test]
fn applying_an_overlay_gives_the_unconfined_tree() {
    agree_in(if expects_overlay() { "overlay" } else { "copy" });
}

#[test]
fn applying_a_copy_gives_the_unconfined_tree() {
    agree_in("copy");
}
