//! The tools that scan and run.

use std::sync::Arc;

use belljar_engine::{PlanOverrides, PoolSlot, RunPool, RunRequest, Start, Step};
use belljar_model::{
    Allowance, Detail, OutputChannel, PlanStep, Problem, ProblemCode, Profile, SnippetLanguage, StepKind,
    units,
};
use belljar_project::{Command, Source};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::{
    code,
    paging::{self, HeadAndTail},
    progress::CallProgress,
    reply::{self, ToolReply},
    scope::AccessScope,
    tools::{self, Seconds},
};

/// The kernel allows one argument no more than 128 KiB.
const MAX_ARGUMENT_LENGTH: usize = 120 << 10;

pub struct ToolCall {
    pub pool: Arc<RunPool>,
    pub scope: Arc<AccessScope>,
    pub progress: Arc<CallProgress>,
    /// Cancelled when the client cancels the call, stops its job, or goes.
    pub stop: CancellationToken,
}

fn bad_argument(message: impl Into<String>, remedy: &str) -> Problem {
    Problem::new(ProblemCode::BadOption, message, remedy)
}

/// A call can shorten the time limit of the step's profile, and never lengthen it, by a timeout or by a watch.
fn with_timeout(mut step: Step, profile: &Profile, timeout: Option<Seconds>) -> Step {
    step.set_time_limit(Some(profile.limits.time_ms.min(timeout.map_or(u64::MAX, Seconds::ms))));
    step
}

fn check_length(text: String) -> Result<String, Problem> {
    if text.len() <= MAX_ARGUMENT_LENGTH {
        return Ok(text);
    }
    let message =
        format!("A command or code for it can take {}.", units::show_size(MAX_ARGUMENT_LENGTH as u64));
    Err(bad_argument(message, "Pass the text as `input`, to a command such as `cat > main.py`."))
}

impl ToolCall {
    async fn acquire_slot(&self) -> Result<PoolSlot<'_>, Problem> {
        let slot = self.pool.acquire(self.stop.clone()).await?;
        self.progress.scanning(slot.scan_progress.clone());
        Ok(slot)
    }

    /// The profile for a run of one command.
    fn profile(&self, name: Option<&str>, follows_downloads: bool) -> Result<Profile, Problem> {
        let mut profile = self.scope.profile(name)?.clone();
        if self.scope.check_downloads(follows_downloads)? {
            profile.allow(&Allowance::FollowDownloads);
        }
        Ok(profile)
    }

    pub async fn scan(&self, args: tools::ScanParams) -> Result<ToolReply, Problem> {
        let slot = self.acquire_slot().await?;
        let scan = slot.scan(&slot.open(self.scope.source(&args.path)?, false).await?).await?;
        let findings = scan.findings.iter().map(|finding| json!(finding));
        let (mut findings, next) =
            paging::list(findings.chain(scan.entry_points.iter().map(|it| json!(it))), args.offset);
        let entry_points =
            findings.split_off(scan.findings.len().saturating_sub(args.offset as usize).min(findings.len()));
        let own = json!({
            "files": scan.files,
            "complete": scan.notices.is_empty(),
            "counts": {"findings": scan.findings.len(), "entry_points": scan.entry_points.len()},
            "next_offset": next,
        });
        let mut untrusted = json!({
            "findings": findings,
            "entry_points": entry_points,
            "commands": paging::fit(scan.commands.iter().map(|command| &command.line).collect::<Vec<_>>(), 2 << 10),
            "notices": paging::fit(scan.notices.iter().map(ToString::to_string).collect::<Vec<_>>(), 2 << 10),
        });
        scan.source.iter().for_each(|source| untrusted["source"] = reply::of_source(source));
        if let Some(brief) = code::brief(&scan.code, code::BRIEF_BYTES) {
            untrusted["code"] = brief;
        }
        Ok(ToolReply::new(own, untrusted))
    }

    pub async fn vet(&self, args: tools::VetParams) -> Result<ToolReply, Problem> {
        let chosen = self.scope.profile(args.profile.as_deref())?;
        let follows_downloads = self.scope.check_downloads(args.follow_downloads)?;
        let slot = self.acquire_slot().await?;
        let target = slot.open(self.scope.source(&args.path)?, false).await?;
        let mut plan = slot.plan(&target).await?;
        let start_line = args.command.map(check_length).transpose()?;
        PlanOverrides { start_line, watch_ms: args.watch_seconds.map(Seconds::ms), profile: None }
            .apply(&mut plan);
        let step = |planned: PlanStep| {
            // Where the user has not allowed the registries, an install is tried without them.
            let own =
                self.scope.profile(Some(&planned.profile)).ok().filter(|_| planned.kind == StepKind::Install);
            let profile = own.unwrap_or(chosen);
            let planned = PlanStep { profile: profile.name.clone(), ..planned };
            with_timeout(Step::planned(planned, profile.clone()), profile, args.timeout_seconds)
        };
        let mut request = RunRequest::of(Start::Target(target), plan.into_iter().map(step).collect());
        request.is_quick = args.quick;
        if follows_downloads {
            request.allow(&Allowance::FollowDownloads);
            // That lengthens an installer's watch, which must stay within the profile's limit and the call's.
            for step in &mut request.steps {
                let allowed_ms = self.scope.profile(Some(&step.profile.name))?.limits.time_ms;
                let most_ms = allowed_ms.min(args.timeout_seconds.map_or(u64::MAX, Seconds::ms));
                step.profile.limits.time_ms = step.profile.limits.time_ms.min(most_ms);
            }
        }
        self.execute(&slot, request, None).await
    }

    pub async fn run(&self, args: tools::RunParams) -> Result<ToolReply, Problem> {
        let command = args.command.map(check_length).transpose()?.map_or(Command::Detect, Command::Line);
        let profile = self.profile(args.profile.as_deref(), args.follow_downloads)?;
        let step = with_timeout(Step::plain(command, profile.clone()), &profile, args.timeout_seconds);
        let slot = self.acquire_slot().await?;
        let start = self.starting_files(&slot, args.path, args.from).await?;
        let start = start
            .ok_or_else(|| bad_argument("Give `path` or `from`.", "For code alone, use `run_snippet`."))?;
        self.execute(&slot, RunRequest::of(start, vec![step]), args.input).await
    }

    pub async fn run_snippet(&self, args: tools::RunSnippetParams) -> Result<ToolReply, Problem> {
        let (engine, profile) =
            (self.pool.engine(), self.profile(args.profile.as_deref(), args.follow_downloads)?);
        let step =
            |command| with_timeout(Step::plain(command, profile.clone()), &profile, args.timeout_seconds);
        let slot = self.acquire_slot().await?;
        if let Some(start) = self.starting_files(&slot, args.path, args.from).await? {
            let code = check_length(args.code)?;
            let command = match args.language {
                SnippetLanguage::Shell => Command::Argv(["bash", "-c", "--", &code].map(Into::into).into()),
                SnippetLanguage::Python => Command::Argv(["python3", "-c", &code].map(Into::into).into()),
                SnippetLanguage::Javascript => {
                    Command::Argv(vec!["node".into(), format!("--eval={code}").into()])
                }
            };
            let request = RunRequest::of(start, vec![step(command)]);
            return self.execute(&slot, request, args.input).await;
        }
        let file = engine.store.save_snippet(&args.code, args.language)?;
        let execute = async {
            let request = RunRequest::of(
                Start::Target(slot.open(Source::Path(file.clone()), false).await?),
                vec![step(Command::Detect)],
            );
            self.execute(&slot, request, args.input).await
        };
        let reply = execute.await;
        // The run has a copy, and an agent writes them by the thousand.
        engine.store.remove_snippet(&file);
        reply
    }

    async fn starting_files(
        &self,
        slot: &PoolSlot<'_>,
        path: Option<String>,
        from: Option<String>,
    ) -> Result<Option<Start>, Problem> {
        Ok(match (path, from) {
            (Some(path), None) => Some(Start::Target(slot.open(self.scope.source(&path)?, false).await?)),
            (None, Some(run)) => Some(Start::Run(self.scope.run(&run)?)),
            (None, None) => None,
            _ => {
                return Err(bad_argument(
                    "Give `path` or `from`, not both.",
                    "A run starts from one set of files.",
                ));
            }
        })
    }

    async fn execute(
        &self,
        slot: &PoolSlot<'_>,
        request: RunRequest,
        input: Option<String>,
    ) -> Result<ToolReply, Problem> {
        let mut outputs = [HeadAndTail::default(), HeadAndTail::default()];
        let mut is_in_pass = false;
        let report = slot.run(request, input.as_deref().map(str::as_bytes), |info, events| {
            self.progress.running(info, events);
            for event in events {
                is_in_pass |= event.detail.begins_pass();
                if !is_in_pass && let Detail::Output(output) = &event.detail {
                    outputs[usize::from(output.stream == OutputChannel::Stderr)].add(output.chunk.as_bytes());
                }
            }
        });
        let report = report.await?;
        self.scope.add_run(&report.info.id);
        Ok(reply::of_run(&report, outputs))
    }
}
