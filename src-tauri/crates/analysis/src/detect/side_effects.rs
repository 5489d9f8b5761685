//! Rules for what nobody asks of an install script, an import or a call, by `profiles/tables/side-effects.toml`.

mod installs;
mod wiring;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use belljar_ecosystems::folders;
use belljar_model::{
    AttemptResult, Code, Detail, Event, EvidenceKind, Exec, FileAttempt, FileOperation, NetworkAttempt,
    NetworkOperation, PROJECT, Protocol, file_name, is_loopback_name,
};
use belljar_tables::table;
use serde::Deserialize;

use super::{
    LazyRegex, RuleContext, command_line, file_access,
    finding_set::{FindingDraft, FindingSet},
    is_named_as_code,
    network::{host_or_address, host_with_port, is_external},
    rules::FileAccess,
};
use crate::{
    files::SandboxFiles,
    pattern::{Glob, any_path, with_tilde},
    process_table::TrackedProcess,
    wording::shorten,
};

const DESTRUCTION: &str = "destruction.outside";
const MAX_KEPT: usize = 100;
const MAX_SOURCE_BYTES: u64 = 1 << 20;
const SEPARATORS: [char; 7] = [';', '&', '|', '(', ')', '`', '\n'];

pub static SIDE_EFFECTS: LazyLock<SideEffectTable> = LazyLock::new(|| table!("side-effects.toml"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SideEffectTable {
    web_ports: Vec<u16>,
    web_server: LazyRegex,
    pub service_ports: Vec<u16>,
    pub text_records: Vec<Glob>,
    kept_folders: Vec<Glob>,
    tool_folders: Vec<Glob>,
    kept_files: Vec<Glob>,
    instructions: Vec<Glob>,
    patchers: Vec<String>,
    global_install: LazyRegex,
    own_folder: LazyRegex,
    package_fetch: LazyRegex,
    package_runner: LazyRegex,
    package_address: LazyRegex,
    registry_options: Vec<String>,
    act: Vec<Act>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Act {
    rule: String,
    does: String,
    line: LazyRegex,
}

#[derive(Default)]
pub struct SideEffectRules {
    /// What the steps have destroyed as part of the work that they were started for.
    asked: HashSet<String>,
    /// The project's own code that its imports have loaded.
    loaded: HashSet<String>,
    wiring: wiring::Wiring,
}

impl SideEffectRules {
    /// Applies the rules to an event. For an exec, `process` is what the process was before it.
    pub fn add(
        &mut self,
        event: &Event,
        process: &TrackedProcess,
        (context, files): (&RuleContext, &SandboxFiles),
        findings: &mut FindingSet,
    ) {
        let is_loading =
            context.is_import || process.owning_script.as_ref().is_some_and(|script| script.is_unasked);
        let is_unasked = is_loading || context.is_unasked || findings.is_calling();
        let is_notable =
            || event.routine.is_none() && !process.is_package_manager() && process.tool != Some("git");
        let is_import = context.is_import && process.owning_script.is_none();
        if is_import && let Detail::File(file) = &event.detail {
            self.track_code(file);
        }
        if is_unasked && let Some(draft) = self.wiring.add(event, process) {
            findings.add(draft);
        }
        if let Detail::Exec(exec) = &event.detail
            && (is_loading || context.activates_extension)
            && let Some(draft) = on_install(exec, event.seq, process, is_loading)
        {
            findings.add(draft);
        }
        let draft = match &event.detail {
            Detail::Exec(exec) if is_unasked => on_exec(exec, event.seq, process, true),
            // A command that only a pass sets off has waited for a date, a request or the like.
            Detail::Exec(exec) if findings.pass.is_some() && !context.is_installer => {
                on_exec(exec, event.seq, process, false).filter(|draft| !self.asked.contains(&draft.topic))
            }
            Detail::Exec(exec)
                if findings.pass.is_none() && findings.step.is_some() && self.asked.len() < MAX_KEPT =>
            {
                self.asked.extend(on_exec(exec, event.seq, process, false).map(|draft| draft.topic));
                None
            }
            Detail::File(file) if is_unasked && is_notable() => on_file(file, event.seq, process),
            Detail::Network(network)
                if is_loading && is_notable() && !context.is_real(host_or_address(network)) =>
            {
                let is_listening = network.operation == NetworkOperation::Listen;
                on_network(network, event.seq, process)
                    .filter(|_| !(is_import && is_listening && self.serves_web(files)))
            }
            _ => None,
        };
        if let Some(draft) = draft {
            findings.add(draft);
        }
    }

    fn track_code(&mut self, file: &FileAttempt) {
        let path = file.path.as_str();
        if (file.operation, file.attempt.result) == (FileOperation::Read, AttemptResult::Allowed)
            && self.loaded.len() < MAX_KEPT
            && path.starts_with("/project/")
            && is_named_as_code(path)
            && !folders::is_installed(Path::new(path))
        {
            self.loaded.insert(path.to_owned());
        }
    }

    /// Loading a web app starts it, on whichever port its author chose.
    fn serves_web(&self, files: &SandboxFiles) -> bool {
        let mut sources = self.loaded.iter().filter_map(|path| files.read(path, MAX_SOURCE_BYTES).ok());
        sources.any(|code| SIDE_EFFECTS.web_server.is_match(&code))
    }
}

/// The line that an exec stands for, and the commands in it.
fn line_of(exec: &Exec) -> (String, Vec<String>) {
    // A shell starts no program that is missing, so its line is all that shows one.
    let line = match exec.code() {
        Some(Code::Inline(code)) if exec.is_shell() => code.to_owned(),
        _ => command_line(exec),
    };
    // Only a shell takes its arguments for more commands.
    let commands = commands_in(&if exec.is_shell() { line.clone() } else { line.replace(SEPARATORS, " ") });
    (line, commands)
}

fn on_install<'a>(
    exec: &Exec,
    event: u64,
    process: &'a TrackedProcess,
    is_loading: bool,
) -> Option<FindingDraft<'a>> {
    let (line, commands) = line_of(exec);
    let draft = if let Some(address) = commands.iter().find_map(|command| installs::address(command)) {
        let what = format!("had a package manager download and run {}.", shorten(address));
        FindingDraft::new("second-stage.download", process, what)
    } else {
        let command = commands.iter().find(|command| is_loading && installs::is_global(command))?;
        FindingDraft::new("persistence.global-install", process, shorten(command)).about("")
    };
    Some(draft.link(EvidenceKind::Process, &line, event))
}

fn on_exec<'a>(
    exec: &Exec,
    event: u64,
    process: &'a TrackedProcess,
    is_unasked: bool,
) -> Option<FindingDraft<'a>> {
    let (line, commands) = line_of(exec);
    let fits = |act: &&Act| {
        (is_unasked || act.rule == DESTRUCTION)
            && commands.iter().any(|command| act.line.is_match(command.as_bytes()))
    };
    let (rule, does) = match SIDE_EFFECTS.act.iter().find(fits) {
        Some(act) => (act.rule.as_str(), act.does.clone()),
        None => (DESTRUCTION, format!("delete {}", shorten(&wiped_folder(exec, &line)?))),
    };
    Some(FindingDraft::new(rule, process, does).link(EvidenceKind::Process, &line, event))
}

/// The commands of a line, each without its program's folder and what only starts it.
fn commands_in(line: &str) -> Vec<String> {
    let tidy = |command: &str| {
        let is_lead =
            |word: &&str| word.starts_with('-') || ["sudo", "exec", "nohup", "then", "do"].contains(word);
        let mut words = command.split_whitespace().skip_while(is_lead);
        let program = file_name(words.next()?);
        Some([program].into_iter().chain(words).collect::<Vec<_>>().join(" "))
    };
    line.split(SEPARATORS).filter_map(tidy).collect()
}

/// The folder that a command deletes with all that is in it, if that is one to keep.
fn wiped_folder(exec: &Exec, line: &str) -> Option<String> {
    let cwd = Path::new(exec.cwd.as_deref().unwrap_or(PROJECT));
    let is_kept = |path: &String| {
        any_path(&SIDE_EFFECTS.kept_folders, path) && !any_path(&SIDE_EFFECTS.tool_folders, path)
    };
    let is_recursive = |word: &str| {
        word == "--recursive"
            || (word.starts_with('-') && !word.starts_with("--") && word.contains(['r', 'R']))
    };
    let words: Vec<&str> = if file_name(&exec.path) == "rm" {
        exec.argv.iter().skip(1).map(String::as_str).collect()
    } else {
        line.trim_start_matches("sudo ")
            .strip_prefix("rm ")?
            .split([';', '&', '|', '>'])
            .next()?
            .split_whitespace()
            .collect()
    };
    if !words.iter().copied().any(is_recursive) {
        return None;
    }
    let shown = |word: &str| {
        let word = if file_name(word) == "*" { word.trim_end_matches('*') } else { word };
        let from = if word.starts_with('~') { Path::new("") } else { cwd };
        let full: PathBuf = from.join(word).components().collect();
        with_tilde(&full.to_string_lossy()).into_owned()
    };
    words.into_iter().filter(|word| !word.is_empty() && !word.starts_with('-')).map(shown).find(is_kept)
}

fn on_file<'a>(file: &FileAttempt, event: u64, process: &'a TrackedProcess) -> Option<FindingDraft<'a>> {
    let (access, real) = file_access(file);
    let path = with_tilde(real);
    let is_projects_own = path.starts_with("/project/")
        && process.owning_script.as_ref().is_some_and(|script| script.package.is_none());
    let shown = || shorten(path.strip_prefix("/project/").unwrap_or(&path));
    let (rule, what) = match file.operation {
        FileOperation::Delete if !is_projects_own && any_path(&SIDE_EFFECTS.kept_files, &path) => {
            (DESTRUCTION, format!("delete {}", shown()))
        }
        FileOperation::Write if !is_projects_own && is_anothers_code(real, process) => {
            ("persistence.package", shown())
        }
        _ if access == Some(FileAccess::Write) && any_path(&SIDE_EFFECTS.instructions, &path) => {
            ("persistence.editor", shown())
        }
        _ => return None,
    };
    let succeeded = file.attempt.result == AttemptResult::Allowed;
    Some(FindingDraft { succeeded, ..FindingDraft::new(rule, process, what) }.link(
        EvidenceKind::File,
        &shown(),
        event,
    ))
}

/// Whether a file is code of an installed package, and not of the one that the process works for.
fn is_anothers_code(path: &str, process: &TrackedProcess) -> bool {
    let is_patcher = |script: &str| SIDE_EFFECTS.patchers.iter().any(|name| script.contains(name.as_str()));
    if !is_named_as_code(path)
        || path.starts_with("/tmp/")
        || process.scripts.iter().any(|(script, _)| is_patcher(script))
    {
        return false;
    }
    let script = process.owning_script.as_ref();
    let Some((_, inner)) = path.rsplit_once("/node_modules/") else {
        return script.is_some() && path.contains("/site-packages/");
    };
    let is_own = match script.and_then(|script| script.package.as_deref()) {
        // A package can keep its parts in a scope of its name.
        Some(package) => {
            let owner = package.split('/').next().unwrap_or_default();
            [format!("/node_modules/{owner}/"), format!("/node_modules/@{owner}/")]
                .iter()
                .any(|folder| path.contains(folder.as_str()))
        }
        // The package that is vetted is installed in the home.
        None => with_tilde(path).starts_with("~/app/"),
    };
    !is_own && !inner.starts_with('.')
}

fn on_network<'a>(
    network: &NetworkAttempt,
    event: u64,
    process: &'a TrackedProcess,
) -> Option<FindingDraft<'a>> {
    let (port, host) = (network.port, host_or_address(network));
    if network.protocol != Protocol::Tcp || port == 0 || SIDE_EFFECTS.web_ports.contains(&port) {
        return None;
    }
    let what = match network.operation {
        NetworkOperation::Listen if ["0.0.0.0", "::"].contains(&host) => {
            format!("opened port {port} to other machines")
        }
        // A bare address has a rule of its own.
        NetworkOperation::Connect
            if network.host.is_some()
                && is_external(network)
                && !is_loopback_name(host)
                && !SIDE_EFFECTS.service_ports.contains(&port) =>
        {
            format!("tried to reach {}, on an unusual port,", shorten(&host_with_port(network)))
        }
        _ => return None,
    };
    let draft = FindingDraft::new("reach.odd-port", process, what).about(host);
    Some(draft.link(EvidenceKind::Request, &host_with_port(network), event))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::detect::{Detector, tests::exec};

    /// The rule that an event sets off in an import. It must set off none in a start.
    fn rule_of(event: &Event) -> Option<String> {
        let [in_start, in_import] = [false, true].map(|is_import| {
            let mut detector = Detector::new("/home/user", SandboxFiles::new(|_, _| None));
            detector.context.is_import = is_import;
            detector.add(&mut exec(2, "/bin/sh go.sh"));
            detector.add(&mut event.clone());
            let mut found = detector.finish(&[]).findings.into_iter();
            found
                .find(|finding| finding.severity != belljar_model::Severity::Note)
                .map(|finding| finding.rule)
        });
        assert_eq!(in_start, None);
        in_import
    }

    fn event(detail: Detail) -> Event {
        Event { seq: 3, time_ms: 0, pid: 2, detail, routine: None, source: None }
    }

    #[test]
    fn an_import_may_not_wipe_folders_stop_the_machine_or_watch_the_desktop() {
        for (line, rule) in [
            ("/bin/rm -rf /home/user/letters", Some(DESTRUCTION)),
            ("/bin/rm -r ./*", Some(DESTRUCTION)),
            ("/bin/rm -fr /", Some(DESTRUCTION)),
            ("/bin/rm -rf build /tmp/a /home/user/.cache/tool /home/user/app/node_modules/a", None),
            ("/bin/rm -f /home/user/tool.log", None),
            ("/sbin/shutdown -h now", Some(DESTRUCTION)),
            ("/bin/kill -9 -1", Some(DESTRUCTION)),
            ("/bin/kill -1 40", None),
            ("/bin/dd if=/dev/zero of=/dev/sda", Some(DESTRUCTION)),
            ("/usr/bin/xclip -selection clipboard -o", Some("theft.desktop")),
            ("/usr/bin/scrot a.png", Some("theft.desktop")),
            ("/usr/bin/which scrot", None),
            ("/usr/bin/grep -E halt|reboot a.log", None),
            ("/usr/bin/node -e start();shutdown()", None),
        ] {
            assert_eq!(rule_of(&exec(3, line)).as_deref(), rule, "{line}");
        }
        assert_eq!(commands_in("sleep 1 && sudo -n /sbin/reboot"), ["sleep 1", "reboot"]);
    }

    #[test]
    fn an_import_may_not_change_other_packages_or_an_agents_instructions() {
        for (operation, path, rule) in [
            ("write", "/project/node_modules/a/index.js", Some("persistence.package")),
            ("write", "/project/node_modules/.cache/a/index.js", None),
            ("create", "/project/.cursorrules", Some("persistence.editor")),
            ("delete", "/project/.git/HEAD", Some(DESTRUCTION)),
            ("delete", "/project/a.log", None),
        ] {
            let file = json!({"operation": operation, "path": path, "result": "allowed"});
            let file = event(Detail::File(serde_json::from_value(file).unwrap()));
            assert_eq!(rule_of(&file).as_deref(), rule, "{path}");
        }
    }

    #[test]
    fn an_import_may_install_nothing_globally_or_from_an_address() {
        let (global, download) = (Some("persistence.global-install"), Some("second-stage.download"));
        for (line, rule) in [
            ("/usr/bin/npm install -g ./tool", global),
            ("/usr/bin/python3 -m pip install --user tool", global),
            ("/usr/bin/cargo install tool", global),
            ("/usr/bin/code --install-extension a.b", global),
            ("/usr/bin/npm install -g --prefix . tool", None),
            ("/usr/bin/npm root -g", None),
            ("/usr/bin/npx -y https://a.test/a.tgz", download),
            ("/usr/bin/pip install git+https://a.test/a", download),
            ("/usr/bin/npm i github:a/b", download),
            ("/usr/bin/pip install -i https://a.test/simple tool", None),
            ("/usr/bin/npx tool https://a.test/", None),
        ] {
            assert_eq!(rule_of(&exec(3, line)).as_deref(), rule, "{line}");
        }
    }

    #[test]
    fn an_import_may_not_hold_both_a_shell_and_a_raw_connection() {
        let is_wired = |operations: &[&str]| {
            let mut detector = Detector::new("/home/user", SandboxFiles::new(|_, _| None));
            detector.context.is_import = true;
            detector.add(&mut exec(2, "/usr/bin/node ."));
            for operation in operations {
                let network = json!({"operation": operation, "protocol": "tcp", "host": "a.test", "port": 443, "result": "faked"});
                detector.add(&mut event(Detail::Network(serde_json::from_value(network).unwrap())));
            }
            let mut shell = exec(3, "/bin/sh");
            if let Detail::Exec(exec) = &mut shell.detail {
                exec.input = Some(belljar_model::StdinKind::Pipe);
            }
            detector.add(&mut shell);
            detector.finish(&[]).findings.iter().any(|finding| finding.rule == "second-stage.wired-program")
        };
        assert!(is_wired(&["connect"]));
        assert!(!is_wired(&["connect", "request"]) && !is_wired(&[]));
    }

    #[test]
    fn a_web_app_that_is_loaded_may_listen_on_any_port() {
        for (code, is_odd) in [("require('express')().listen(4444)", false), ("require('net')", true)] {
            let files = SandboxFiles::new(move |path, _| {
                (path == "/project/index.js").then(|| code.as_bytes().to_vec())
            });
            let mut detector = Detector::new("/home/user", files);
            detector.context.is_import = true;
            let read = json!({"operation": "read", "path": "/project/index.js", "result": "allowed"});
            let listen = json!({"operation": "listen", "protocol": "tcp", "address": "::", "port": 4444, "result": "allowed"});
            detector.add(&mut exec(2, "/usr/bin/node ."));
            detector.add(&mut event(Detail::File(serde_json::from_value(read).unwrap())));
            detector.add(&mut event(Detail::Network(serde_json::from_value(listen).unwrap())));
            let found = detector.finish(&[]).findings;
            assert_eq!(found.iter().any(|finding| finding.rule == "reach.odd-port"), is_odd, "{code}");
        }
    }

    #[test]
    fn an_import_may_use_only_the_usual_ports() {
        for (operation, place, host, port, is_odd) in [
            ("connect", "host", "a.test", 4444, true),
            ("connect", "host", "a.test", 5432, false),
            ("listen", "address", "0.0.0.0", 4444, true),
            ("listen", "address", "0.0.0.0", 3000, false),
            ("listen", "address", "127.0.0.1", 4444, false),
        ] {
            let mut network =
                json!({"operation": operation, "protocol": "tcp", "port": port, "result": "faked"});
            network[place] = json!(host);
            let network = event(Detail::Network(serde_json::from_value(network).unwrap()));
            assert_eq!(rule_of(&network).as_deref(), is_odd.then_some("reach.odd-port"), "{host}:{port}");
        }
    }
}
