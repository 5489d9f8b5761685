//! Reads the arguments of a waiting call. Another thread can change them afterwards, so they are for display.

use std::{
    cell::Cell,
    ffi::OsString,
    fs::File,
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::{ffi::OsStringExt, fs::FileExt},
    },
    path::PathBuf,
    sync::Arc,
};

use belljar_model::text;
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use crate::{pretend, sys::process::read_memory};

/// Stands in for an argument that could not be read.
pub const UNREADABLE: &str = "(unreadable)";

#[derive(Default)]
pub struct Caller {
    /// The thread and its process, by their ids outside the sandbox.
    pub thread: u32,
    pub process: u32,
    /// The process and its parent, by their ids inside. 0 if it died before it could be identified.
    pub pid: u32,
    pub parent: u32,
    pub pidfd: Option<Arc<OwnedFd>>,
    pub args: [u64; 6],
    /// Whether [`Self::bytes`] has failed.
    pub was_unreadable: Cell<bool>,
}

impl Caller {
    /// Memory that the call needs.
    pub fn bytes(&self, address: u64, length: usize) -> Option<Vec<u8>> {
        let bytes = self.peek(address, length);
        self.was_unreadable.update(|was| was || bytes.is_none());
        bytes
    }

    /// Memory that need not be there.
    pub fn peek(&self, address: u64, length: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length];
        if read_memory(self.thread, address, &mut bytes).ok() != Some(length) {
            // This slower way also reads pages that are mapped for writing alone.
            File::open(format!("/proc/{}/mem", self.thread)).ok()?.read_exact_at(&mut bytes, address).ok()?;
        }
        Some(bytes)
    }

    pub fn word(&self, address: u64) -> Option<u64> {
        Some(u64::from_ne_bytes(self.bytes(address, 8)?.try_into().ok()?))
    }

    /// A C string, cut once it is longer than `most`.
    pub fn string(&self, mut address: u64, most: usize) -> Option<Vec<u8>> {
        // Aligned pieces never cross into a page that may not be there.
        const PIECE: u64 = 512;
        let mut string = Vec::new();
        while string.len() <= most {
            let length = PIECE - address % PIECE;
            let piece = self.bytes(address, length as usize)?;
            let end = piece.iter().position(|byte| *byte == 0);
            string.extend(&piece[..end.unwrap_or(piece.len())]);
            if end.is_some() {
                break;
            }
            address = address.checked_add(length)?;
        }
        Some(string)
    }

    pub fn path(&self, address: u64) -> Option<PathBuf> {
        self.string(address, libc::PATH_MAX as usize).map(|bytes| OsString::from_vec(bytes).into())
    }

    /// An `argv`. What lies past the first 256 KiB is replaced by a mark.
    pub fn strings(&self, address: u64) -> Vec<String> {
        let mut room: usize = 256 * 1024;
        let mut strings = Vec::new();
        for slot in (address..u64::MAX).step_by(8) {
            let string = match self.word(slot) {
                Some(0) => break,
                pointer => pointer.and_then(|pointer| self.string(pointer, room)),
            };
            let Some(string) = string else { return [strings, vec![UNREADABLE.to_owned()]].concat() };
            room = room.saturating_sub(string.len() + 8);
            strings.push(text::from_bytes(&string));
            if room == 0 {
                strings.push("(cut here)".to_owned());
                break;
            }
        }
        strings
    }

    /// What a descriptor refers to, as a path inside the sandbox.
    pub fn path_of(&self, fd: i32) -> Option<PathBuf> {
        if fd == libc::AT_FDCWD {
            return std::fs::read_link(format!("/proc/{}/cwd", self.thread)).ok();
        }
        // The list of descriptors is closed to us once a process makes itself not dumpable.
        let by_copy =
            || std::fs::read_link(format!("/proc/self/fd/{}", self.descriptor(fd)?.as_raw_fd())).ok();
        std::fs::read_link(format!("/proc/{}/fd/{fd}", self.thread)).ok().or_else(by_copy)
    }

    /// The kernel's name for a socket's protocol, such as `TCPv6`, for when no copy can be had.
    pub fn protocol_of(&self, fd: i32) -> Option<Vec<u8>> {
        let (link, mut name) = (format!("/proc/{}/fd/{fd}", self.thread), [0; 32]);
        let length = rustix::fs::getxattr(link, "system.sockprotoname", &mut name).ok()?;
        Some(name[..length].to_vec())
    }

    /// A copy of one of the caller's descriptors (Linux 5.6).
    pub fn descriptor(&self, fd: i32) -> Option<OwnedFd> {
        // A thread can have descriptors of its own, or outlive the first one. It has a pidfd from Linux 6.9.
        let of_thread = PidfdFlags::from_bits_retain(libc::PIDFD_THREAD);
        let thread = Pid::from_raw(self.thread as i32)
            .filter(|_| self.thread != self.process && !pretend::old_kernel());
        let own = thread.and_then(|thread| pidfd_open(thread, of_thread).ok());
        pidfd_getfd(own.as_ref().or(self.pidfd.as_deref())?, fd, PidfdGetfdFlags::empty()).ok()
    }
}
