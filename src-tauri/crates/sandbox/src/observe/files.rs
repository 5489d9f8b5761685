//! Turns calls on paths into file events.

use std::path::{Path, PathBuf};

use belljar_model::{Attempt, AttemptResult, Detail, FileAttempt, FileOperation as Op, text};
use syscalls::Sysno;

use super::{
    caller::{Caller, UNREADABLE},
    file_call::{FileCall, RawPath, decode, opened},
    hook_messages,
    path_argument::PathArgument,
    resolver::{PathResolver, RequiredAccess, ResolvedPath},
};
use crate::wire::Relink;

const CROSS_DEVICE: &str = "The sandbox keeps the project, the home folder, /tmp and the system's folders on separate \
                          file systems, so this fails with EXDEV (invalid cross-device link). A copy would work.";

/// The first of two rulings that is not `allowed`.
fn first_denial(first: Attempt, second: Attempt) -> Attempt {
    if first.result == AttemptResult::Allowed { second } else { first }
}

/// The ruling on a rename or link, given those on its two paths. The kernel can do neither between two mounts.
/// Between the project's own two, init does it instead.
fn across_mounts(
    resolver: &PathResolver,
    [from, to]: [&PathArgument; 2],
    attempt: Attempt,
    rename_flags: Option<u32>,
) -> (Attempt, Option<Relink>) {
    let (Some(old), Some(new)) = (&from.resolved, &to.resolved) else { return (attempt, None) };
    if attempt.result == AttemptResult::Allowed && resolver.view.are_on_separate_mounts(&old.real, &new.real)
    {
        return (Attempt::blocked(CROSS_DEVICE), None);
    }
    let crosses = from.is_by_real_path != to.is_by_real_path
        && [old, new].iter().all(|end| end.real.starts_with(belljar_model::PROJECT));
    let relink = || Relink { from: old.real.clone().into(), to: new.real.clone().into(), rename_flags };
    (attempt, crosses.then(relink))
}

/// A call on a file that has yet to run: its event, and what must happen before it does.
pub struct InspectedCall {
    pub attempt: FileAttempt,
    /// The folders that the call is about to move.
    pub moved_folders: Vec<PathBuf>,
    /// The files with several names that the call is about to change.
    pub hard_links: Vec<PathBuf>,
    /// What the call is about to delete, write or replace.
    pub destroyed: Option<ResolvedPath>,
    /// The rename or link that init has to make in the call's place.
    pub relink: Option<Relink>,
    /// The user and group that the call gives an existing file to.
    pub new_owner: Option<[u64; 2]>,
}

/// Looks at a call before it runs. None if it is not a call on a file.
pub fn inspect(resolver: &PathResolver, caller: &Caller, call: Sysno) -> Option<InspectedCall> {
    let argument = |path: RawPath, follow: bool| PathArgument::of(resolver, caller, path, follow);
    let simple = |argument: PathArgument, operation: Op, access: RequiredAccess| {
        let attempt = argument.judge(resolver, access);
        argument.event(operation, attempt)
    };
    let make = |new: RawPath, operation: Op| {
        let new = argument(new, false);
        let attempt = new.judge_new(resolver);
        new.event(operation, attempt)
    };
    let (mut moved_folders, mut hard_links) = (Vec::new(), Vec::new());
    let (mut destroyed, mut relink, mut new_owner) = (None, None, None);
    let attempt = match decode(caller, call)? {
        FileCall::Open(path, flags) => {
            let argument = argument(path, flags & libc::O_NOFOLLOW == 0);
            if classify_open(&argument, flags).0 == Op::Write {
                destroyed.clone_from(&argument.resolved);
                hard_links.extend(argument.hard_link());
            }
            open_event(resolver, argument, flags)
        }
        FileCall::Make(operation, path) => make(path, operation),
        FileCall::Delete(path) => {
            let argument = argument(path, false);
            destroyed.clone_from(&argument.resolved);
            simple(argument, Op::Delete, RequiredAccess::Remove)
        }
        FileCall::Rename { from, to, flags } => {
            let (from, to) = (argument(from, false), argument(to, false));
            let mut attempt = first_denial(
                from.judge(resolver, RequiredAccess::Remove),
                to.judge(resolver, RequiredAccess::Create),
            );
            (attempt, relink) = across_mounts(resolver, [&from, &to], attempt, Some(flags));
            for moved in [&from].into_iter().chain((flags & libc::RENAME_EXCHANGE != 0).then_some(&to)) {
                moved_folders.extend(moved.folder());
                hard_links.extend(moved.hard_link());
            }
            destroyed.clone_from(&to.resolved);
            let decoy = from.decoy.clone().or(to.decoy.clone());
            FileAttempt {
                target: Some(to.real().unwrap_or(to.shown)),
                decoy,
                ..from.event(Op::Rename, attempt)
            }
        }
        FileCall::Link { old, new, follow } => {
            let (old, new) = (argument(old, follow), argument(new, false));
            let mut attempt =
                first_denial(old.judge(resolver, RequiredAccess::Alter), new.judge_new(resolver));
            (attempt, relink) = across_mounts(resolver, [&old, &new], attempt, None);
            hard_links.extend(old.hard_link());
            FileAttempt { target: Some(old.shown), decoy: old.decoy, ..new.event(Op::Link, attempt) }
        }
        FileCall::Symlink { target, new } => {
            let target = caller.path(target).map_or_else(|| UNREADABLE.to_owned(), text::from_os);
            FileAttempt { target: Some(resolver.view.canonical_word(target)), ..make(new, Op::Symlink) }
        }
        FileCall::Chmod(path, mode) => {
            let argument = argument(path, true);
            hard_links.extend(argument.hard_link());
            FileAttempt {
                mode: Some(format!("{:04o}", mode & 0o7777)),
                ..simple(argument, Op::Chmod, RequiredAccess::Alter)
            }
        }
        FileCall::Chown { path, follow, ids } => {
            let argument = argument(path, follow);
            new_owner = argument.exists().then_some(ids);
            hard_links.extend(argument.hard_link());
            simple(argument, Op::Chown, RequiredAccess::Alter)
        }
    };
    if attempt.attempt.result != AttemptResult::Allowed {
        (moved_folders, hard_links, destroyed, new_owner) = Default::default();
    }
    Some(InspectedCall { attempt, moved_folders, hard_links, destroyed, relink, new_owner })
}

/// An open that changes nothing, of a path that can be looked up afterwards.
pub struct DeferredRead {
    pub pid: u32,
    path: PathBuf,
    flags: i32,
}

impl DeferredRead {
    pub fn of(caller: &Caller, call: Sysno) -> Option<Self> {
        /// Paths whose target depends on the caller's state at this moment.
        const VOLATILE: [&str; 3] = ["/proc", "/dev", "/etc/mtab"];
        let FileCall::Open(_, flags) = decode(caller, call)? else { return None };
        if flags & (libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC) != libc::O_RDONLY {
            return None;
        }
        let (path, _) = opened(caller, call)?;
        let can_wait =
            !caller.was_unreadable.get() && !VOLATILE.iter().any(|folder| path.starts_with(folder));
        can_wait.then_some(Self { pid: caller.pid, path, flags })
    }

    pub fn is_hook_message(&self) -> bool {
        hook_messages::is_message(&self.path)
    }

    /// The read's event, or the message that it carries. None if it only loads a hook, or its message makes no sense.
    pub fn judge(self, resolver: &PathResolver) -> Option<Detail> {
        if self.is_hook_message() {
            let message = hook_messages::parse(&self.path, &|path: &Path| resolver.view.canonical(path))?;
            return Some(Detail::Hook(Box::new(message)));
        }
        let argument = PathArgument::at(resolver, &self.path, self.flags & libc::O_NOFOLLOW == 0, self.pid);
        let read = open_event(resolver, argument, self.flags);
        (!hook_messages::loads_hook(&read)).then_some(Detail::File(read))
    }
}

fn open_event(resolver: &PathResolver, argument: PathArgument, flags: i32) -> FileAttempt {
    let (operation, access) = classify_open(&argument, flags);
    let mut attempt = argument.judge(resolver, access);
    let can_read = flags & libc::O_ACCMODE != libc::O_WRONLY && flags & (libc::O_TRUNC | libc::O_PATH) == 0;
    if argument.decoy.is_some() && can_read && attempt.result == AttemptResult::Allowed {
        attempt =
            Attempt::because(AttemptResult::Decoy, "Belljar made this file up. Your own was out of reach.");
    }
    argument.event(operation, attempt)
}

fn classify_open(argument: &PathArgument, flags: i32) -> (Op, RequiredAccess) {
    let has = |flag: i32| flags & flag == flag;
    let look = if has(libc::O_DIRECTORY) || argument.folder().is_some() { Op::List } else { Op::Read };
    if has(libc::O_PATH) {
        (look, RequiredAccess::Exist)
    } else if has(libc::O_TMPFILE) {
        (Op::Create, RequiredAccess::Write)
    } else if has(libc::O_CREAT) && !argument.exists() {
        (Op::Create, RequiredAccess::Create)
    } else if flags & libc::O_ACCMODE != libc::O_RDONLY || has(libc::O_TRUNC) {
        (Op::Write, RequiredAccess::Write)
    } else {
        (look, RequiredAccess::Read)
    }
}
