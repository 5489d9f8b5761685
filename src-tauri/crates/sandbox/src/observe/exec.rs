//! Turns `execve` and `execveat` into exec events.

use std::path::Path;

use belljar_model::{AttemptResult, Code, Detail, Exec, PackageScript, StdinKind, text};
use rustix::fs::FileType;
use syscalls::Sysno;

use super::{
    caller::Caller,
    file_call::RawPath,
    hook_messages,
    path_argument::PathArgument,
    resolver::{PathResolver, RequiredAccess},
};

/// The event, and the path of the program.
pub fn inspect(resolver: &PathResolver, caller: &Caller, call: Sysno) -> (Exec, PathArgument) {
    let a = caller.args;
    let (path, argv, env) = if call == Sysno::execve {
        (RawPath(libc::AT_FDCWD, a[0]), a[1], a[2])
    } else {
        (RawPath(a[0] as i32, a[1]), a[2], a[3])
    };
    let argument = PathArgument::of(resolver, caller, path, true);
    let attempt = argument.judge(resolver, RequiredAccess::Execute);
    let argv = if argv == 0 { Vec::new() } else { caller.strings(argv) };
    let argv = argv.into_iter().map(|word| resolver.view.canonical_word(word)).collect();
    let (path, target) = (argument.shown.clone(), argument.real());
    let mut exec = Exec {
        parent: caller.parent,
        path,
        target,
        argv,
        cwd: None,
        input: None,
        package_script: None,
        attempt,
    };
    if exec.attempt.result == AttemptResult::Allowed {
        exec.cwd = caller.path_of(libc::AT_FDCWD).map(|cwd| text::from_os(resolver.view.canonical(&cwd)));
        exec.input = standard_input(caller);
        if exec.is_shell() && matches!(exec.code(), Some(Code::Inline(_))) && env != 0 {
            exec.package_script = package_script(&caller.strings(env));
        }
    }
    (exec, argument)
}

/// What the environment of an exec says of the hooks.
pub fn hook_message(resolver: &PathResolver, caller: &Caller, call: Sysno, exec: &Exec) -> Option<Detail> {
    let env = caller.args[if call == Sysno::execve { 2 } else { 3 }];
    if env == 0 || exec.attempt.result == AttemptResult::Missing {
        return None;
    }
    // This only labels the call, so a failure to read it must not count against the caller.
    let variables = Caller { thread: caller.thread, ..Caller::default() }.strings(env);
    let message = hook_messages::in_variables(&variables, &|path: &Path| resolver.view.canonical(path))?;
    Some(Detail::Hook(Box::new(message)))
}

/// The package's script that this environment belongs to.
fn package_script(env: &[String]) -> Option<PackageScript> {
    let value = |name: &str| {
        env.iter().find_map(|variable| variable.strip_prefix(name)?.strip_prefix('=')).map(str::to_owned)
    };
    crate::view::script_variables().iter().find_map(|names| {
        Some(PackageScript {
            event: value(&names.event)?,
            package: value(&names.package).unwrap_or_default(),
        })
    })
}

/// What standard input is connected to, if that is a pipe or the network.
fn standard_input(caller: &Caller) -> Option<StdinKind> {
    use rustix::net::{AddressFamily, sockopt::socket_domain};
    let input = caller.descriptor(0)?;
    match FileType::from_raw_mode(rustix::fs::fstat(&input).ok()?.st_mode) {
        FileType::Socket if socket_domain(&input).ok()? != AddressFamily::UNIX => Some(StdinKind::Network),
        FileType::Fifo | FileType::Socket => Some(StdinKind::Pipe),
        _ => None,
    }
}
