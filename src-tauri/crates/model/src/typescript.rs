//! Generates `ui/src/model.ts`, and checks that it is current.

use ts_rs::{Config, TS};

use crate::*;

macro_rules! declarations {
    ($($name:ty),* $(,)?) => {{
        let config = Config::new().with_large_int("number");
        [$(format!("{}export {}\n", <$name>::docs().unwrap_or_default(), <$name>::decl(&config))),*]
    }};
}

#[test]
fn the_typescript_types_are_current() {
    #[rustfmt::skip]
    let declarations = declarations![
        ProfileDocument, ProfileStatus, ProfileForm, ProfileRisk, ProfileEdit, ProfileSwitch, ProfileProposal, OmittedGrant,
        TimelineFilter, TimelineList, LineKey, PageRequest, TimelineSnapshot, HistogramBin, TimelinePage, ResultCounts, ShownCounts, TimelineLine, EventLine, HostLine, ProcessLine, CallLine, LineLocation,
        FolderListing, FolderEntry, FolderEntryKind, ViewedFile, SourceDocument, SourceMatches, SourceMatch, LineEvents,
        Problem, ProblemCode, Event, Detail, AttemptResult, Attempt, Output, OutputChannel, Chunk, Exec, Exit,
        FileAttempt, FileOperation, EnvironmentRead, LiveChange, NetworkAttempt, NetworkOperation, Protocol, Syscall, Sample,
        RunState, Profile, ProfileList, ProjectAccess, NetworkMode, Limits, Limit, Project, ProjectKind,
        SuggestedCommand, DoctorCheck, Diagnosis, RunInfo, Report, Outcome, Layers, Layer, LayerState, BubblewrapLayer,
        Exercise, ExerciseResult, Mismatch, Obstacle, ProgramError,
        Installation, InstalledItem, InstalledKind, Overview, ContactedHost, InstallScripts, ChangeGroup,
        LandlockLayer, LimitsLayer, Enforcer, WorkspaceLayer, WorkspaceMode, Usage, Counts, Change, ChangeKind, EntryKind, Verdict,
        Finding, Severity, Update, NetworkPolicy, AllowRule, SecretRule, Traffic, HostQuestion, HostChoice, HostAnswer,
        Preview, HostUse, ReachableHosts, RealHost, StdinKind, PackageScript, Survivor, PretendOptions, Allowance, Evidence, EvidenceKind,
        SourceLine, RetryOffer, MarkerHit, MarkerPlace, DroppedFile, Glossary, Scan, Language, EntryPoint, Trigger,
        EntryPointKind, Example, PlanStep, StepKind, StepStart, StepEnd, Pass, PassKind, PassMethod, Stimulus, RunSummary, History, RemovedRun, Retention,
        ChangeDetail, FileState, ChangeAuthor, FileDiff, ContentDiff, Hunk, DiffLine, DiffLineKind, KeepRequest, KeepSummary,
        ChangePage, ChangeRow, TickedLeaves, KeepPage,
        Exclusion, Comparison, Differences, ExportFormat, TerminalSize,
        Artifact, ArtifactKind, ArtifactList, TableExcerpt,
        Upgrade, DependencyChange, DependencyChangeKind, ScriptChange, ScriptChangeKind, NewCapability,
        WindowSettings, WindowSetting, Theme, TextSize, RunChoice, PastChoice,
        RunCommand, Frontend, SnippetLanguage, RunSubject, StartRequest, RunTask, RunMessage, AppEvent, OpenedPath,
        CodeReading, PackageCode, Capability, CapabilityUse, SensitivePlace, SkippedFile, Indicator, IndicatorKind,
        KeepSelection, DesktopSettings, FetchedSource, SourceKind,
    ];
    let constants = format!("export const DEFAULT_WATCH_MS = {DEFAULT_WATCH_MS};\n");
    let update = "UPDATE_TYPES=1 cargo test -p belljar-model";
    let generated = format!(
        "// Generated from the Rust types by `{update}`.\n\n{constants}\n{}",
        declarations.join("\n")
    );
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../ui/src/model.ts");
    if std::env::var_os("UPDATE_TYPES").is_some() {
        std::fs::write(path, &generated).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == generated, "ui/src/model.ts is stale: run `{update}`");
}
