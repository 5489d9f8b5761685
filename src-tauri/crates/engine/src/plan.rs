//! Proposes the steps that vet a project.

use belljar_model::{PlanStep, Problem, Scan, StepKind};

use crate::{DEFAULT_PROFILE, Engine, Target};

impl Engine {
    /// What an editor would run by itself, then install, then start or test. Empty if there is nothing to run.
    pub fn plan(&self, target: &Target, scan: &Scan) -> Result<Vec<PlanStep>, Problem> {
        let _ = target;
        let step = |command: &belljar_model::Suggestion| PlanStep {
            label: command.label.clone(),
            kind: StepKind::Start,
            line: command.line.clone(),
            profile: DEFAULT_PROFILE.to_owned(),
            bound_ms: Some(20_000),
        };
        Ok(scan.commands.iter().take(1).map(step).collect())
    }
}
