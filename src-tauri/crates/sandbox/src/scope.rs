//! A cgroup v2 scope from the user's systemd, in which the kernel itself holds a run to its memory and processes.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use belljar_model::{Limit, Limits};

use crate::procfs;

const CGROUPS: &str = "/sys/fs/cgroup";
const PATIENCE: Duration = Duration::from_secs(5);

/// systemd removes it once its processes have ended.
#[derive(Clone)]
pub struct Scope(PathBuf);

impl Scope {
    /// Moves the command, which has not started, into a new scope. None unless its limits can be read back.
    ///
    /// bubblewrap goes with it, to keep the scope there until its counts have been read. Init stays outside, where
    /// no flood can keep it from carrying out Stop.
    pub fn around(command: u32, bubblewrap: u32, limits: &Limits) -> Option<Self> {
        let name = format!("belljar-{}-{bubblewrap}.scope", std::process::id());
        // Room for bubblewrap, and for the one task that shows the limit to be passed.
        let tasks = limits.processes.saturating_add(2);
        request(&name, [command, bubblewrap], limits.memory_bytes, tasks)?;

        let asked = Instant::now();
        let scope = loop {
            let cgroups = procfs::read(command, "cgroup")?;
            match cgroups.lines().find_map(|line| line.strip_prefix("0::/")) {
                Some(path) if path.ends_with(&name) => break Self(Path::new(CGROUPS).join(path)),
                _ if asked.elapsed() > PATIENCE => return None,
                _ => thread::sleep(Duration::from_millis(1)),
            }
        };
        // A controller that was not delegated to the user has no file.
        let at_most =
            |file: &str, most: u64| scope.read(file).trim().parse().is_ok_and(|set: u64| set <= most);
        (at_most("memory.max", limits.memory_bytes) && at_most("pids.max", tasks)).then_some(scope)
    }

    /// The limit at which the kernel has refused something.
    pub fn reached(&self) -> Option<Limit> {
        let counters = [(Limit::Processes, "pids.events", "max"), (Limit::Memory, "memory.events", "oom")];
        counters.into_iter().find(|(_, file, key)| self.count(file, key) > 0).map(|(limit, ..)| limit)
    }

    /// Of every process that has been in it.
    pub fn cpu_ms(&self) -> u64 {
        self.count("cpu.stat", "usage_usec") / 1000
    }

    fn count(&self, file: &str, key: &str) -> u64 {
        let value = |line: &str| line.strip_prefix(key)?.strip_prefix(' ')?.parse().ok();
        self.read(file).lines().find_map(value).unwrap_or(0)
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.join(file)).unwrap_or_default()
    }
}

fn request(name: &str, [first, second]: [u32; 2], memory_bytes: u64, tasks: u64) -> Option<()> {
    // An MCP client or cron starts Belljar without the variable, though the user's session is there all the same.
    let usual = || format!("/run/user/{}", rustix::process::getuid().as_raw()).into();
    let runtime = PathBuf::from(std::env::var_os("XDG_RUNTIME_DIR").unwrap_or_else(usual));
    let is_offered =
        runtime.join("systemd").is_dir() && Path::new(CGROUPS).join("cgroup.controllers").exists();
    // From inside a container, these ids would name other processes of the user's.
    let shares_ids = || procfs::read(1, "comm").is_some_and(|name| name == "systemd\n");
    if !is_offered || !shares_ids() {
        return None;
    }
    let properties = [
        format!("PIDs au 2 {first} {second}"),
        format!("MemoryMax t {memory_bytes}"),
        "MemorySwapMax t 0".to_owned(),
        format!("TasksMax t {tasks}"),
        // All of the run together gets half the share of one other program.
        "CPUWeight t 50".to_owned(),
        // Otherwise systemd 253 and later remove the scope, and its counts, at the first memory kill.
        "Delegate b true".to_owned(),
        "CollectMode s inactive-or-failed".to_owned(),
    ];
    let mut call = Command::new("/usr/bin/busctl");
    call.args(["--user", &format!("--timeout={}", PATIENCE.as_secs()), "call", "org.freedesktop.systemd1"])
        .args(["/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager", "StartTransientUnit"])
        .args(["ssa(sv)a(sa(sv))", name, "fail", &properties.len().to_string()])
        .args(properties.iter().flat_map(|property| property.split(' ')))
        .arg("0");
    call.env_clear().env("XDG_RUNTIME_DIR", runtime);
    call.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    call.status().ok()?.success().then_some(())
}
