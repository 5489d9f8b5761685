//! What a vetting has shown so far, which is where a pass finds its cause.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use belljar_analysis::{SandboxFiles, StepRecord};
use belljar_model::{PassKind, PlanStep};

use crate::{RiskyPlaces, plan::PassPlan};

/// The largest file that is searched for a cause, and how much is read in all.
const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_BYTES: u64 = 256 << 20;

pub struct Observed {
    /// The ordinary steps, and then the passes that have run. A step's position is its index.
    pub(crate) steps: Vec<ObservedStep>,
    /// The run's files, as the ordinary steps left them.
    pub(crate) files: SandboxFiles,
    /// By name, the decoys that are neither files nor variables, and that a pass hands to the code itself.
    pub(crate) decoys: BTreeMap<String, String>,
    /// What reading the code has found to aim at.
    pub risky: RiskyPlaces,
    contents: RefCell<HashMap<String, Option<Arc<[u8]>>>>,
    bytes_read: Cell<u64>,
}

pub(crate) struct ObservedStep {
    pub planned: PlanStep,
    /// None for an ordinary step.
    pub pass: Option<Arc<PassPlan>>,
    pub record: StepRecord,
}

impl Observed {
    pub fn new(files: SandboxFiles, decoys: BTreeMap<String, String>) -> Self {
        Self {
            steps: Vec::new(),
            files,
            decoys,
            risky: RiskyPlaces::default(),
            contents: RefCell::default(),
            bytes_read: Cell::default(),
        }
    }

    /// Adds the step or pass that has just ended.
    pub fn add(&mut self, planned: PlanStep, pass: Option<Arc<PassPlan>>, record: StepRecord) {
        self.steps.push(ObservedStep { planned, pass, record });
    }

    /// Whether a pass would only answer requests again whose reply has been seen to run.
    pub fn has_settled(&self, plan: &PassPlan) -> bool {
        let has_run = |step: &ObservedStep| {
            step.record.ran_reply
                && step.pass.as_ref().is_some_and(|ran| ran.pass.repeats == plan.pass.repeats)
        };
        self.steps.iter().any(has_run)
    }

    /// Puts last what is best left out: the worlds of steps that don't end by themselves, and after those the worlds that
    /// another step's pass has the same cause for.
    pub fn in_order(&self, plans: Vec<PassPlan>) -> Vec<PassPlan> {
        let mut known = HashSet::new();
        let mut ranked: Vec<_> = plans
            .into_iter()
            .map(|plan| {
                let is_repeat = plan.world_and_cause().is_some_and(|key| !known.insert(key));
                let is_slow = plan.pass.kind == PassKind::ChangeItsWorld
                    && self.steps[plan.pass.repeats as usize].record.reached_bound;
                ((is_repeat, is_slow), plan)
            })
            .collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, plan)| plan).collect()
    }

    /// Whether a pass has run that showed the same code the same world.
    pub fn has_tried(&self, plan: &PassPlan) -> bool {
        let mut tried = self.steps.iter().filter_map(|step| step.pass.as_ref()?.world_and_cause());
        plan.world_and_cause().is_some_and(|key| tried.any(|known| known == key))
    }

    /// A file's contents, by its path inside. Each is read once. None for one that is gone, too large or past the budget.
    pub(crate) fn read(&self, path: &str) -> Option<Arc<[u8]>> {
        let read = || {
            let room = MAX_BYTES.saturating_sub(self.bytes_read.get()).min(MAX_FILE_BYTES);
            let bytes = self.files.read(&self.files.resolve(path), room).ok()?;
            self.bytes_read.set(self.bytes_read.get() + bytes.len() as u64);
            Some(bytes.into())
        };
        self.contents.borrow_mut().entry(path.to_owned()).or_insert_with(read).clone()
    }
}
