//! Lets tests of a debug build imitate an older kernel or a broken layer, through `BELLJAR_PRETEND`.

fn switches() -> Vec<String> {
    let value = if cfg!(debug_assertions) { std::env::var("BELLJAR_PRETEND").ok() } else { None };
    value.iter().flat_map(|value| value.split(',')).map(str::to_owned).collect()
}

fn is_set(name: &str) -> bool {
    switches().iter().any(|switch| switch == name)
}

fn number<T: std::str::FromStr>(name: &str) -> Option<T> {
    switches().iter().find_map(|switch| switch.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
}

/// `landlock=N`: the highest Landlock ABI to use.
pub(crate) fn landlock_abi() -> Option<u32> {
    number("landlock")
}

/// `ecryptfs`: a run whose files are on eCryptfs.
pub(crate) fn ecryptfs() -> bool {
    is_set("ecryptfs")
}

/// `no-gateway`: a kernel without nftables.
pub(crate) fn no_gateway() -> bool {
    is_set("no-gateway")
}

/// `old-kernel`: none of the seccomp and pidfd features that came after Linux 5.15.
pub(crate) fn old_kernel() -> bool {
    is_set("old-kernel")
}

/// `no-refusals`: a seccomp layer that lets every call run.
pub(crate) fn no_refusals() -> bool {
    is_set("no-refusals")
}

/// `no-looking-in`: a system on which a locked folder can't be measured.
pub(crate) fn no_looking_in() -> bool {
    is_set("no-looking-in")
}

/// `crash=NAME`: a bug in the thread of that name.
pub fn crash(name: &str) {
    assert!(!is_set(&format!("crash={name}")), "BELLJAR_PRETEND asked for a crash");
}

/// `record=N`: a cap on the record that a test can reach.
pub fn record_bytes() -> Option<u64> {
    number("record")
}

/// `slow=N`: an emulated machine, on which other programs take N times as long to answer.
pub fn slowness() -> u32 {
    number("slow").unwrap_or(1)
}
