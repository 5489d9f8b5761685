//! Chooses the passes that a project gives cause for, and drives them. The engine runs each as a step of its own.

mod activity;
mod answer;
mod calls;
mod client;
mod commands;
mod env_file;
mod mcp;
mod observed;
mod plan;
mod prompts;
mod requests;
mod world;

pub use activity::Activity;
pub use calls::aims::RiskyPlaces;
pub use client::{Client, ClientLinks};
pub use observed::Observed;
pub use plan::PassPlan;
pub use prompts::{OutputTail, Respondent};

/// The passes that the ordinary steps give cause for, the likeliest to show something first. It blocks.
pub fn choose(observed: &Observed) -> Vec<PassPlan> {
    let choosers =
        [prompts::choose, mcp::choose, requests::choose, commands::choose, calls::choose, world::choose];
    let mut plans: Vec<PassPlan> = choosers.into_iter().flat_map(|choose| choose(observed)).collect();
    plans.iter_mut().for_each(|plan| env_file::add(observed, plan));
    plans
}

/// The passes that follow the first, which show what code is used. They aim at the risky places that have still not run,
/// and repeat a library's calls in other worlds. It blocks.
pub fn choose_follow_ups(observed: &Observed) -> Vec<PassPlan> {
    let mut plans = calls::aims::choose(observed);
    plans.iter_mut().for_each(|plan| env_file::add(observed, plan));
    plans.extend(world::choose_for_calls(observed));
    plans
}

/// The passes that answer the requests of the ordinary steps, and of the passes that have run. It blocks.
pub fn choose_answers(observed: &Observed) -> Vec<PassPlan> {
    answer::choose(observed)
}
