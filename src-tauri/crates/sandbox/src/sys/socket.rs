//! A socket's counters.

use std::{
    io,
    os::fd::{AsFd, AsRawFd},
};

use super::check;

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
