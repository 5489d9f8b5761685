//! The commands and their flags.

use std::{ffi::OsString, path::PathBuf};

use belljar_model::{AllowRule, units};
use clap::{Args, Parser, Subcommand, ValueEnum, builder::ArgPredicate};

/// Run code you don't trust, and see what it tries.
#[derive(Parser)]
#[command(name = "belljar", version, max_term_width = 110)]
#[command(
    override_usage = "belljar [OPTIONS] <COMMAND>\n       belljar <SOURCE> [OPTIONS]",
    after_help = "`belljar SOURCE` is short for `belljar vet SOURCE`. A RUN is a run's id, the start of it, or `last`."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: CliCommand,
    /// Print the diagnostic log on standard error
    #[arg(long, global = true, help_heading = "Diagnostics")]
    pub verbose: bool,
}

#[derive(Subcommand)]
pub enum CliCommand {
    /// Run a folder, script or executable in the sandbox
    #[command(
        after_help = "Exit status: the program's own (128 + N for signal N); 124 when a limit ended it; 125 when \
                            Belljar could not run it; 123 when --fail-on is met; 122 when the output is not that of --expect.\n\
                            In a terminal, Ctrl-C goes to the program and Ctrl-] stops the run."
    )]
    Run(Box<RunArgs>),
    /// Run what an editor would, install, start, set the code off, and give one verdict
    #[command(
        after_help = "Exit status: 0; 123 when --fail-on is met; 125 when Belljar could not vet a path; 122 when an \
                            exercise did not pass.\n\
                            Several paths make a batch, with a table in place of the programs' output. So do --jobs, \
                            --json, --csv and --expect."
    )]
    Vet(Box<VetArgs>),
    /// Say in one line what a system call, an error or a well-known path is
    Explain {
        /// Such as openat, ENOENT, 13 or /etc/passwd
        #[arg(required = true, value_name = "WORD", allow_negative_numbers = true)]
        words: Vec<String>,
    },
    /// Say what would run and what is concealed, without running anything
    Scan(crate::scan::ScanArgs),
    /// List the stored runs, the newest first
    Runs(crate::history::RunsArgs),
    /// Show a stored run again
    Show(crate::history::ShowArgs),
    /// Show what a run changed
    Diff(crate::diff::DiffArgs),
    /// Delete stored runs
    Rm {
        #[arg(required = true, value_name = "RUN")]
        runs: Vec<String>,
    },
    /// Spare a run when old ones are removed
    Pin {
        run: String,
        /// Unpin it
        #[arg(long)]
        undo: bool,
    },
    /// Record a run's findings as reviewed, in a file for --accept
    Accept(crate::accept::AcceptArgs),
    /// Save a run's files to another folder, or apply them to the original
    Keep(crate::keep::KeepArgs),
    /// Review an upgrade, and say what the second run does that the first didn't
    Compare(crate::compare::CompareArgs),
    /// Write a run as a report to send, as SARIF, or as its events
    Export(crate::export::ExportArgs),
    /// Serve an AI agent over the Model Context Protocol, on standard input and output
    Mcp(crate::mcp::McpArgs),
    /// List the built-in profiles and your own, or make one
    Profiles(crate::profiles::ProfilesArgs),
    /// Try each layer of the sandbox on this system
    Doctor {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the script that completes commands and flags in a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    ManPages { folder: PathBuf },
}

impl CliCommand {
    /// Each argument that names a stored run.
    pub fn runs_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Run(args) => args.from.iter_mut().collect(),
            Self::Vet(args) => args.from.iter_mut().collect(),
            Self::Show(args) => vec![&mut args.run],
            Self::Diff(args) => vec![&mut args.run],
            Self::Rm { runs } => runs.iter_mut().collect(),
            Self::Pin { run, .. } => vec![run],
            Self::Accept(args) => vec![&mut args.run],
            Self::Keep(args) => vec![&mut args.run],
            Self::Compare(args) => vec![&mut args.first, &mut args.second],
            Self::Export(args) => vec![&mut args.run],
            Self::Profiles(args) => args.from.iter_mut().collect(),
            _ => Vec::new(),
        }
    }
}

#[derive(Args)]
pub struct RunArgs {
    /// The folder, archive, script or executable, which is never written. Or a URL, npm:NAME, pip:NAME, cargo:NAME, a
    /// `curl … | sh` line, or - for a script on standard input
    #[arg(required_unless_present = "from", conflicts_with = "from")]
    pub path: Option<PathBuf>,
    /// What to run in it. Without one, Belljar picks the likeliest
    #[arg(last = true)]
    pub command: Vec<OsString>,

    /// Start from the files, decoys and findings that a finished run left
    #[arg(long, value_name = "RUN")]
    pub from: Option<String>,
    /// A built-in profile, one of your own, or a .toml file
    #[arg(long, value_name = "NAME|FILE", default_value = belljar_profiles::DEFAULT_PROFILE)]
    #[arg(default_value_if("expect", ArgPredicate::IsPresent, crate::exercise::PROFILE))]
    pub profile: String,
    /// Open a shell instead of running a command
    #[arg(long, conflicts_with = "command")]
    pub shell: bool,
    /// Show a web server inside in your own browser, where its pages run outside the sandbox
    #[arg(long, value_name = "PORT", value_parser = clap::value_parser!(u16).range(1024..), help_heading = "Network")]
    pub preview: Vec<u16>,
    /// Pass every byte to a pipe, even the sequences that would set a terminal's clipboard
    #[arg(long, help_heading = "Results")]
    pub raw_output: bool,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Args)]
pub struct VetArgs {
    /// The folders, archives, scripts or executables, which are never written. Or a URL, npm:NAME, pip:NAME,
    /// cargo:NAME, a `curl … | sh` line, or - for a script on standard input
    #[arg(required_unless_present = "from", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// What to start in the last step, in place of Belljar's choice
    #[arg(last = true)]
    pub command: Vec<String>,

    /// Start from what a finished run left, and don't repeat the installs that it finished
    #[arg(long, value_name = "RUN", conflicts_with_all = ["paths", "jobs", "json", "csv", "expect"])]
    pub from: Option<String>,
    /// Run the plan's steps, without the passes that set code off
    #[arg(long)]
    pub quick: bool,
    /// Print the plan as TOML, and run nothing
    #[arg(long)]
    pub show_plan: bool,
    /// Follow this plan, such as an edited copy of what --show-plan printed
    #[arg(long, value_name = "FILE", conflicts_with = "expect")]
    pub plan: Option<PathBuf>,
    /// How long each step that need not finish is watched
    #[arg(long, value_name = "SECONDS", value_parser = units::parse_duration, conflicts_with = "expect")]
    pub watch: Option<u64>,
    /// The profile for every step but the install
    #[arg(long, value_name = "NAME|FILE")]
    pub profile: Option<String>,
    /// Print all that the steps and passes print, and fold nothing
    #[arg(long, help_heading = "Results")]
    pub show_output: bool,
    /// How many paths are vetted at once. By default one for each core, up to 4
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256), help_heading = "Batch")]
    pub jobs: Option<u16>,
    /// Print the results as JSON
    #[arg(long, help_heading = "Batch")]
    pub json: bool,
    /// Print the results as CSV
    #[arg(long, conflicts_with = "json", help_heading = "Batch")]
    pub csv: bool,
    #[command(flatten)]
    pub options: Options,
}

// In a vetting, each applies to every step.
#[derive(Args)]
pub struct Options {
    /// Bring the folder that a script is in
    #[arg(long)]
    pub include_folder: bool,
    /// Add a variable to the clean environment
    #[arg(long, value_name = "KEY=VALUE", value_parser = variable)]
    pub env: Vec<(String, String)>,
    /// Let the program read one file of yours, at its own path
    #[arg(long, value_name = "FILE")]
    pub share: Vec<PathBuf>,
    /// Set the variables of a CI job
    #[arg(long)]
    pub pretend_ci: bool,
    /// Be user 0, with a stand-in for sudo and throwaway system folders. There is no real privilege
    #[arg(long)]
    pub pretend_root: bool,
    /// How the project is held
    #[arg(long, value_enum, default_value = "auto")]
    pub workspace: WorkspaceFlag,

    /// A real host that the program may reach, or *.NAME for all under one
    #[arg(long, value_name = "HOST[:PORT]", value_parser = AllowRule::parse, help_heading = "Network")]
    pub allow_host: Vec<AllowRule>,
    /// How long a question about a host waits on the terminal before it is denied
    #[arg(long, value_name = "SECONDS", value_parser = units::parse_duration, default_value = "60", help_heading = "Network")]
    pub answer_time: u64,
    /// Download this one URL for real
    #[arg(long, value_name = "URL", help_heading = "Network")]
    pub fetch: Vec<String>,
    /// Really fetch what the code downloads, git clones included. Those servers will see your address
    #[arg(long, help_heading = "Network")]
    pub follow_downloads: bool,

    /// Time on the clock
    #[arg(long, value_name = "SECONDS", value_parser = units::parse_duration, help_heading = "Limits")]
    pub timeout: Option<u64>,
    /// CPU time of all processes together
    #[arg(long, value_name = "SECONDS", value_parser = units::parse_duration, help_heading = "Limits")]
    pub cpu_time: Option<u64>,
    /// Memory, such as 256M or 2G
    #[arg(long, value_name = "SIZE", value_parser = units::parse_size, help_heading = "Limits")]
    pub memory: Option<u64>,
    /// Processes and threads at once
    #[arg(long, value_name = "N", value_parser = units::parse_count, help_heading = "Limits")]
    pub processes: Option<u64>,
    /// What it may write
    #[arg(long, value_name = "SIZE", value_parser = units::parse_size, help_heading = "Limits")]
    pub disk: Option<u64>,
    /// What it may print
    #[arg(long, value_name = "SIZE", value_parser = units::parse_size, help_heading = "Limits")]
    pub max_output: Option<u64>,

    /// The standard output that is right. One command is run, under classroom by default, and held to it
    #[arg(long, value_name = "FILE", help_heading = "Exercises")]
    pub expect: Option<PathBuf>,
    /// The program's standard input
    #[arg(long, value_name = "FILE", requires = "expect", help_heading = "Exercises")]
    pub input: Option<PathBuf>,

    /// Write the report, as JSON
    #[arg(long, value_name = "FILE", help_heading = "Results")]
    pub report: Option<PathBuf>,
    /// Write the events as they happen, one JSON object a line
    #[arg(long, value_name = "FILE", help_heading = "Results")]
    pub events: Option<PathBuf>,
    /// Record every system call, not only refused ones. Much slower
    #[arg(long, value_enum, help_heading = "Results")]
    pub trace: Option<Trace>,
    /// Print only the program's output, and errors
    #[arg(long, short, help_heading = "Results")]
    pub quiet: bool,
    /// Exit with 123 on this verdict or a worse one, and on an inconclusive one
    #[arg(long, value_enum, value_name = "VERDICT", help_heading = "Results")]
    pub fail_on: Option<FailOn>,
    /// Don't count an inconclusive verdict for --fail-on
    #[arg(long, help_heading = "Results")]
    pub allow_inconclusive: bool,
    /// Findings that you have reviewed, which then don't count toward the verdict. `belljar accept` writes the file
    #[arg(long, value_name = "FILE", help_heading = "Results")]
    pub accept: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum WorkspaceFlag {
    Auto,
    Overlay,
    Copy,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Trace {
    All,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FailOn {
    Suspicious,
    Dangerous,
}

fn variable(text: &str) -> Result<(String, String), String> {
    let (key, value) =
        text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("write it as KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}
