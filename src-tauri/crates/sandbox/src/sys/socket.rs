//! Socket options that rustix lacks.

use std::{
    io,
    os::fd::{AsFd, AsRawFd},
};

use super::check;

/// Marks a socket's packets for the firewall. It needs rights over the socket's network namespace, which Belljar has
/// as its owner and the program has not.
pub fn set_mark(socket: impl AsFd, mark: u32) -> io::Result<()> {
    let (fd, length) = (socket.as_fd().as_raw_fd(), size_of_val(&mark) as libc::socklen_t);
    // SAFETY: the kernel reads `length` bytes of `mark`, which outlives the call.
    check(unsafe { libc::setsockopt(fd, libc::SOL_SOCKET, libc::SO_MARK, (&raw const mark).cast(), length) })
        .map(drop)
}

/// How many datagrams the kernel has thrown away because the socket's queue was full. It needs Linux 4.12.
pub fn dropped_datagrams(socket: impl AsFd) -> io::Result<u32> {
    let mut counters = [0u32; libc::SK_MEMINFO_DROPS as usize + 1];
    let (fd, mut length) = (socket.as_fd().as_raw_fd(), size_of_val(&counters) as libc::socklen_t);
    // SAFETY: the kernel writes at most `length` bytes to `counters`, and any bytes are valid there.
    check(unsafe {
        libc::getsockopt(fd, libc::SOL_SOCKET, libc::SO_MEMINFO, counters.as_mut_ptr().cast(), &mut length)
    })?;
    Ok(counters[libc::SK_MEMINFO_DROPS as usize])
}
