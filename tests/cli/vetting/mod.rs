//! Findings, verdicts and steps. Whatever uses the network runs in a [`World`].

mod accepting;
mod acts;
mod allowances;
mod blame;
mod builds;
mod decoys;
mod disguises;
mod entry_points;
mod env_templates;
mod followed_downloads;
mod going_on;
mod imitations;
mod installers;
mod leftovers;
mod markers;
mod not_run;
mod notebooks;
mod obstacles;
mod one_screen;
mod own_address;
mod packages;
mod project_secrets;
mod proof;
mod python;
mod root;
mod routine;
mod steps;
mod unearned;
mod unparsed;
mod unsearched;
mod unseen;
mod verdicts;

use crate::harness::*;

impl Finished {
    #[track_caller]
    pub fn verdict(self, verdict: &str) -> Self {
        assert_eq!(self.report["verdict"], verdict, "{self}");
        self
    }

    #[track_caller]
    fn finding(&self, rule: &str) -> &Value {
        let found = self.listed("findings", json!({"rule": rule}));
        found.first().unwrap_or_else(|| panic!("no finding {rule}\n{self}"))
    }

    /// It is inconclusive, for a reason with these words in it.
    #[track_caller]
    pub fn doubts(self, words: &str) -> Self {
        self.has_doubt(words).verdict("inconclusive")
    }

    #[track_caller]
    pub fn has_doubt(self, words: &str) -> Self {
        assert!(self.report["doubts"].to_string().contains(words), "no doubt with {words:?}\n{self}");
        self
    }
}
