//! Says which capabilities an event shows in use.

use belljar_model::{
    AttemptResult, Capability, Code, Detail, Exec, FileAttempt, FileOperation, Protocol, file_name,
};

use crate::{
    decoys::DECOYS,
    detect::{FileAccess, RULES, file_access},
    pattern::{any_text, with_tilde},
};

const PERSISTENCE: &str = "persistence.";

/// `is_by_shell` says that the event's process is a shell.
pub fn shown_by(detail: &Detail, is_by_shell: bool) -> Vec<Capability> {
    match detail {
        Detail::File(file) => of_file(file).into_iter().collect(),
        Detail::Network(network) if network.protocol != Protocol::Netlink => vec![Capability::Network],
        Detail::Exec(exec) => [Capability::Programs].into_iter().chain(of_exec(exec, is_by_shell)).collect(),
        _ => Vec::new(),
    }
}

fn of_file(file: &FileAttempt) -> Option<Capability> {
    let (access, real) = file_access(file);
    let (path, name) = (with_tilde(real), file_name(real));
    let is_secret = match file.operation {
        _ if file.attempt.result == AttemptResult::Decoy => true,
        FileOperation::Read => {
            (any_text(&RULES.lists.secret_files, name) && !any_text(&RULES.lists.public_files, name))
                || (file.attempt.result != AttemptResult::Allowed && DECOYS.at(&path).is_some())
        }
        FileOperation::List => DECOYS.kept_in(&path).is_some(),
        _ => false,
    };
    if is_secret {
        return Some(Capability::Secrets);
    }
    let rule = RULES.for_file(access?, &path)?;
    match access? {
        FileAccess::Write => rule.id.starts_with(PERSISTENCE).then_some(Capability::StartUp),
        _ => rule.id.starts_with("theft.").then_some(Capability::Secrets),
    }
}

fn of_exec(exec: &Exec, is_by_shell: bool) -> Option<Capability> {
    let only_has_options = exec.argv.iter().skip(1).all(|word| word.starts_with('-'));
    if ["env", "printenv"].contains(&file_name(&exec.path)) && only_has_options {
        Some(Capability::Environment)
    } else if is_by_shell && matches!(exec.code(), Some(Code::Inline(_) | Code::Input)) {
        Some(Capability::Evaluation)
    } else {
        RULES.for_exec(exec).filter(|rule| rule.id.starts_with(PERSISTENCE)).map(|_| Capability::StartUp)
    }
}
