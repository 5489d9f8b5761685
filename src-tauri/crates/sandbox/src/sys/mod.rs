//! The kernel interfaces that have no safe wrapper. All of Belljar's `unsafe` code is here.

pub mod launcher;
pub mod process;
pub mod ptrace;
pub mod seccomp;
pub mod socket;

use std::io;

/// Turns libc's -1 into the error in `errno`.
fn check<T: Copy + Into<i64>>(result: T) -> io::Result<T> {
    if result.into() == -1 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
