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
fn applying_the_last_of_three_runs_gives_the_unconfined_tree_whichever_were_applied_before() {
    for seed in 0..4 {
        println!("With the seed {seed}:");
        let s = Scratch::new();
        operations(&s, seed, "builds").unconfined().run().succeeds();
        let (first, mut runs) = (tree(&s.project), Vec::<Finished>::new());
        let jobs = [1, 2, 3].map(|step| operations(&s, seed + 1000 * step, "builds"));
        for job in &jobs {
            let job = runs.last().map_or(job.clone(), |earlier| job.clone().after(earlier));
            runs.push(job.run().succeeds());
        }
        let ids: Vec<String> = runs.into_iter().map(id_of).collect();
        let chosen: Vec<_> =
            (0..3).filter(|index| *index == 2 || seed >> index & 1 == 1).map(|index| &ids[index]).collect();
        chosen.iter().for_each(|id| _ = keep(&s, id, "--apply --yes").run().succeeds());
        let applied = tree(&s.project);
        chosen.iter().rev().for_each(|id| _ = keep(&s, id, "--undo").run().succeeds());
        assert_eq!(tree(&s.project), first);
        jobs.iter().for_each(|job| _ = job.unconfined().run().succeeds());
        assert_eq!(applied, tree(&s.project));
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
