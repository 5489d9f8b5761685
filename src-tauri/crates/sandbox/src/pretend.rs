//! Lets tests of a debug build imitate an older kernel or a broken layer, through `BELLJAR_PRETEND`.

fn switches() -> Vec<String> {
    let value = if cfg!(debug_assertions) { std::env::var("BELLJAR_PRETEND").ok() } else { None };
    value.iter().flat_map(|value| value.split(',')).map(str::to_owned).collect()
}

/// `landlock=N`: the highest Landlock ABI to use.
pub fn landlock_abi() -> Option<u32> {
    switches().iter().find_map(|switch| switch.strip_prefix("landlock=")?.parse().ok())
}

/// `no-gateway`: a kernel without nftables.
pub fn no_gateway() -> bool {
    switches().iter().any(|switch| switch == "no-gateway")
}

/// `old-kernel`: none of the seccomp and pidfd features that came after Linux 5.15.
pub fn old_kernel() -> bool {
    switches().iter().any(|switch| switch == "old-kernel")
}

/// `no-refusals`: a seccomp layer that lets every call run.
pub fn no_refusals() -> bool {
    switches().iter().any(|switch| switch == "no-refusals")
}
