//! What is known of one process.

use std::sync::Arc;

use belljar_ecosystems::EcosystemId;
use belljar_model::{Evidence, EvidenceKind, FileAttempt, file_name};

use crate::detect::RULES;

/// Belljar's scripts that call a library's exports. What their processes do is the library's doing.
const CALLING_DRIVERS: [&str; 4] =
    ["call-exports.mjs", "call_exports.py", "call_places.py", "call-function.sh"];

#[derive(Clone, Default)]
pub struct TrackedProcess {
    pub pid: u32,
    /// The `seq` of its first event. A pid can be used again, but no other process has this number.
    pub serial: u64,
    pub parent_serial: u64,
    /// The `seq` of the event that gave it its present program.
    pub since: u64,
    pub name: String,
    /// The tool that it is, from the rules' table.
    pub tool: Option<&'static str>,
    /// The package's script that it is, or is part of.
    pub owning_script: Option<Arc<OwningScript>>,
    /// The run's own files that it and its nearest ancestors run, its own first.
    pub scripts: Vec<(Arc<str>, u64)>,
    /// It is an interpreter, and runs what is piped to it.
    pub runs_input: bool,
    pub is_shell: bool,
    /// It is an interpreter or a program of the run's own, and so may run what it reads.
    pub is_interpreter: bool,
    /// The `serial` of each such process whose code it acts for, from the nearest that runs a script down to itself.
    pub interpreters: Arc<[u64]>,
    /// It is an interpreter other than a shell, or descends from one.
    pub is_under_interpreter: bool,
    pub ended: bool,
    /// Its parent's id, until it starts a program of its own.
    pub copy_of: Option<u32>,
    pub started_by: Option<String>,
    /// It only starts another program, as `sh -c` and `env` do.
    pub(super) is_wrapper: bool,
    /// The ecosystem whose package manager its arguments say it is. It must prove that by loading the manager's code.
    pub(super) claimed_manager: Option<EcosystemId>,
    /// It is an interpreter that has yet to read the tool's script. What it loads first runs in the tool's name.
    pub(super) is_loading_tool: bool,
    /// Its arguments, if it is a tool that copies whatever file it is given.
    pub(super) courier_argv: Arc<[String]>,
    /// It is a part of git that has no use for a password.
    pub(super) only_handles_files: bool,
    /// It has loaded Python's module for reading `.netrc`.
    pub(super) has_netrc_parser: bool,
}

/// A package's script, which answers for every process that it starts.
#[derive(PartialEq, Eq)]
pub struct OwningScript {
    /// The dependency that the script belongs to. None for the project itself.
    pub package: Option<String>,
    /// The script's name, such as "postinstall script".
    pub script: String,
    /// It runs as a side effect of installing or building.
    pub is_unasked: bool,
    pub event: u64,
}

impl TrackedProcess {
    pub fn is(&self, tools: &[String]) -> bool {
        let is_tool = |tool: &String| Some(tool.as_str()) == self.tool;
        tools.iter().any(|tool| is_tool(tool) || (tool == "package manager" && self.is_package_manager()))
    }

    /// Whether it opens a credential of its own because it was told to copy it, and not to sign in.
    pub fn is_carrying(&self, file: &FileAttempt, is_at_home: bool) -> bool {
        let is_named = self.courier_argv.windows(2).any(|pair| {
            pair[1].contains(file_name(&file.path)) && !RULES.lists.credential_options.contains(&pair[0])
        });
        self.only_handles_files || is_named || (!self.courier_argv.is_empty() && !is_at_home)
    }

    /// Whether it passes for pip or Requests, and yet has not loaded the module with which those read `.netrc`.
    pub fn lacks_netrc_parser(&self) -> bool {
        matches!(self.tool, Some("pip" | "requests")) && self.is_interpreter && !self.has_netrc_parser
    }

    /// Some tools have no file name to be known by, and are known by the code that they load.
    pub(super) fn note_library(&mut self, path: &str) {
        self.has_netrc_parser |= file_name(path).starts_with("netrc.") && path.contains("/lib");
        if let Some(ecosystem) = self.claimed_manager.filter(|ecosystem| ecosystem.is_managers_code(path)) {
            self.tool = Some(ecosystem.name());
        } else if self.tool.is_none() {
            self.tool = belljar_ecosystems::all().find_map(|ecosystem| ecosystem.library_of(path));
        }
    }

    pub fn is_package_manager(&self) -> bool {
        self.is(&RULES.lists.package_managers)
    }

    /// Whether it fetches dependencies and also runs the project's code in its own process.
    pub fn is_build_tool(&self) -> bool {
        self.is(&RULES.lists.build_tools)
    }

    /// The script or program that is responsible for the process, as the subject of a sentence.
    pub fn subject(&self) -> String {
        match (self.owning_script.as_deref(), self.scripts.first()) {
            (Some(OwningScript { package: Some(package), script, .. }), _) => {
                format!("The {script} of {package}")
            }
            (Some(OwningScript { script, .. }), _) => format!("The project's {script}"),
            (None, Some((path, _))) => display_name(file_name(path)),
            (None, None) if self.name.is_empty() => "The program".to_owned(),
            (None, None) if CALLING_DRIVERS.contains(&self.name.as_str()) => "The library".to_owned(),
            (None, None) if self.name == "use-extension.mjs" => "The extension".to_owned(),
            (None, None) => self.name.clone(),
        }
    }

    /// The chain of evidence from dependency to script to process, as far as each is known.
    pub fn chain(&self) -> Vec<Evidence> {
        let link =
            |kind: EvidenceKind, label: String, event: u64| Evidence { kind, label, event: Some(event) };
        let mut chain = Vec::new();
        if let Some(owning_script) = &self.owning_script {
            chain.extend(
                owning_script
                    .package
                    .clone()
                    .map(|name| link(EvidenceKind::Dependency, name, owning_script.event)),
            );
            chain.push(link(EvidenceKind::Script, owning_script.script.clone(), owning_script.event));
        } else if let Some((path, event)) = self.scripts.first().filter(|(_, event)| *event != self.since) {
            chain.push(link(EvidenceKind::Script, display_name(file_name(path)), *event));
        }
        chain.extend((self.pid != 0).then(|| link(EvidenceKind::Process, self.name.clone(), self.since)));
        chain
    }
}

/// Shortens a name and takes out its spaces, so that it can't pose as a sentence.
pub(super) fn display_name(name: &str) -> String {
    name.replace(char::is_whitespace, "_").chars().take(60).collect()
}
