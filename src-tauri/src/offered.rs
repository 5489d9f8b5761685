//! The allowances that reports have offered.
//!
//! The page may ask for no others, so it can't share a file or open a host of its own choosing.

use std::sync::{Arc, Mutex, PoisonError};

use belljar_model::{Allowance, Offer, Problem, ProblemCode};

#[derive(Clone, Default)]
pub struct Offered(Arc<Mutex<Vec<Allowance>>>);

impl Offered {
    pub fn add(&self, offers: &[Offer]) {
        let mut offered = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        offered.extend(offers.iter().map(|offer| offer.allowance.clone()));
    }

    pub fn check(&self, allowances: &[Allowance]) -> Result<(), Problem> {
        let offered = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_switch = |allowance: &_| matches!(allowance, &Allowance::PretendCi | &Allowance::PretendRoot);
        if allowances.iter().all(|allowance| is_switch(allowance) || offered.contains(allowance)) {
            return Ok(());
        }
        Err(Problem::new(
            ProblemCode::BadOption,
            "The window asked for an allowance that no run has offered.",
            "Remove it, or put it in a profile of your own.",
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_switches_and_what_was_offered_are_allowed() {
        let share = |path: &str| Allowance::Share { path: path.into() };
        let offered = Offered::default();
        offered.add(&[Offer { because: String::new(), label: String::new(), allowance: share("/a") }]);
        assert_eq!(offered.check(&[Allowance::PretendRoot, share("/a")]), Ok(()));
        assert!(offered.check(&[share("/a"), share("/b")]).is_err());
    }
}
