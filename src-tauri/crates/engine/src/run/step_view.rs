//! What a step sees: its files and its variables.

use belljar_analysis::DecoySet;
use belljar_model::{Problem, StepKind};
use belljar_project::{PackageVariables, set_step_variables, use_installed_programs};
use belljar_sandbox::View;

use super::{context::RunContext, request::Step, starting_point::StartedFrom};
use crate::network::NetworkPlan;

impl RunContext {
    /// The step's view, and notices about what is used in place of something that the project asks for.
    pub(super) fn step_view(
        &mut self,
        index: usize,
        step: &Step,
        network: &NetworkPlan,
    ) -> Result<(View, Vec<Problem>), Problem> {
        let mut view = self.engine.projects.view(&step.profile);
        let input = self
            .request
            .input
            .as_ref()
            .filter(|input| step.pass.is_none() && !(step.is_installer() && input.is_empty()));
        view.input = input.map(|input| input.file.clone());
        // Unpacked files and a lone one have no folder of their own among the user's.
        let source = self.starting_point.source();
        if source.only.is_none() && !self.starting_point.inherited.is_archive {
            view.show_project_at(&source.folder);
        }
        if step.profile.network.registries {
            self.starting_point.inherited.settings = network.settings();
        }
        network.add_to_view(&mut view, &self.starting_point.inherited.settings);
        self.add_variables(step, &mut view);
        let host = &self.engine.projects.host;
        let find = || PackageVariables::of(host, &source, step.planned.is_some());
        let packages = self.package_variables.get_or_insert_with(find);
        packages.add_to(&mut view);
        let notices = if index == 0 { packages.notices.clone() } else { Vec::new() };
        self.share_downloaded_tools(index, &mut view)?;
        step.pass.iter().for_each(|plan| super::passes::add_to_view(plan, &mut view));
        if step.profile.hooks {
            super::hooks::add_to_view(&mut view);
        }
        Ok((view, notices))
    }

    /// The first to set a variable wins, so the project's template can't replace a decoy.
    fn add_variables(&self, step: &Step, view: &mut View) {
        if step.is_installer() {
            view.suggest("PAGER", "cat");
            view.suggest("TERM", "xterm");
        }
        // A hostile project could otherwise hide a decoy from its install script by naming it in a `.env`.
        let is_unasked = step
            .planned
            .as_ref()
            .is_some_and(|planned| matches!(planned.kind, StepKind::Open | StepKind::Install));
        for (name, value) in self.decoy_set.variables.iter().filter(|_| step.profile.decoys) {
            if is_unasked || !self.secrets.has_variable(name) || !DecoySet::gives_way(name) {
                view.suggest(name, value);
            }
        }
        if let Some(planned) = &step.planned {
            set_step_variables(view);
            for (name, value) in self.secrets.template_variables().filter(|_| planned.kind == StepKind::Start)
            {
                view.suggest(name, value);
            }
        }
        if let StartedFrom::Run(earlier, _) = &self.starting_point.from
            && !step.profile.env.contains_key("PATH")
        {
            use_installed_programs(view, &earlier.folder.join("home"));
        }
    }
}
