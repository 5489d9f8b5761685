//! What happens between the fork and bubblewrap's exec: a new user and network namespace, with the name
//! server's socket opened in it and passed out.
//!
//! Port 53 needs a capability, and Ubuntu's AppArmor profile for bubblewrap denies those to all that
//! bubblewrap starts, so this can't be left to init.

use std::{
    ffi::CStr,
    io,
    net::{Ipv4Addr, SocketAddrV4},
    os::{
        fd::{AsFd, AsRawFd, BorrowedFd, RawFd},
        unix::process::CommandExt,
    },
    process::{Child, Command},
};

use rustix::{
    fs::{Mode, OFlags},
    io::FdFlags,
    net::{AddressFamily, SocketFlags, SocketType},
    process::{getegid, geteuid},
};

use super::check;
use crate::{
    view::{ID, NAME_SERVER},
    wire,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Exec,
    Namespaces,
    Network,
    Descriptors,
}

/// A failed `pre_exec` can hand back only one number, so the step travels above the errno.
const STEP_SHIFT: u32 = 16;

/// Starts `command` in the new namespaces. Of all descriptors above 2, only `keep` stay open.
pub fn spawn(
    mut command: Command,
    link: BorrowedFd,
    keep: &[BorrowedFd],
) -> Result<Child, (Step, io::Error)> {
    let uid_map = format!("{ID} {} 1", geteuid().as_raw());
    let gid_map = format!("{ID} {} 1", getegid().as_raw());
    let link = link.as_raw_fd();
    let keep: Vec<RawFd> = keep.iter().map(AsRawFd::as_raw_fd).collect();
    let prepare = move || {
        // SAFETY: the caller's borrows outlast `spawn`, and the child has its own copies from then on.
        let borrow = |fd: RawFd| unsafe { BorrowedFd::borrow_raw(fd) };
        let at = |step: Step| {
            move |e: io::Error| {
                io::Error::from_raw_os_error((step as i32) << STEP_SHIFT | e.raw_os_error().unwrap_or(0))
            }
        };
        enter_namespaces(&uid_map, &gid_map).map_err(at(Step::Namespaces))?;
        open_network(borrow(link)).map_err(at(Step::Network))?;
        keep_only(keep.iter().copied().map(borrow)).map_err(at(Step::Descriptors))
    };
    // SAFETY: `prepare` only makes system calls on data built above. It allocates nothing and takes no lock.
    unsafe { command.pre_exec(prepare) }.spawn().map_err(|error| {
        let number = error.raw_os_error().unwrap_or(0);
        let steps = [Step::Namespaces, Step::Network, Step::Descriptors];
        match steps.into_iter().find(|step| *step as i32 == number >> STEP_SHIFT) {
            Some(step) => (step, io::Error::from_raw_os_error(number & ((1 << STEP_SHIFT) - 1))),
            None => (Step::Exec, error),
        }
    })
}

fn enter_namespaces(uid_map: &str, gid_map: &str) -> io::Result<()> {
    // Out of the user's session, so that neither the terminal nor its signals reach the sandbox.
    rustix::process::setsid()?;
    // SAFETY: these flags change no memory and no descriptor table.
    check(unsafe { libc::unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNET) })?;
    write(c"/proc/self/setgroups", "deny")?;
    write(c"/proc/self/uid_map", uid_map)?;
    write(c"/proc/self/gid_map", gid_map)
}

fn write(path: &CStr, text: &str) -> io::Result<()> {
    let file = rustix::fs::open(path, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?;
    rustix::io::write(file, text.as_bytes())?;
    Ok(())
}

fn open_network(link: BorrowedFd) -> io::Result<()> {
    let socket =
        rustix::net::socket_with(AddressFamily::INET, SocketType::DGRAM, SocketFlags::CLOEXEC, None)?;
    configure(socket.as_fd(), b"lo", libc::SIOCSIFFLAGS, |request| {
        request.ifr_ifru.ifru_flags = libc::IFF_UP as i16
    })?;
    // With no address but 127.0.0.1, glibc gives up on some look-ups without making them.
    configure(socket.as_fd(), b"lo:1", libc::SIOCSIFADDR, |request| {
        request.ifr_ifru.ifru_addr = address(NAME_SERVER)
    })?;
    rustix::net::bind(&socket, &SocketAddrV4::new(NAME_SERVER, 53))?;
    wire::send_packet(link, wire::NETWORK_PACKET, &[socket.as_fd()])
}

fn address(ip: Ipv4Addr) -> libc::sockaddr {
    let mut sa_data = [0; 14];
    sa_data[2..6].copy_from_slice(&ip.octets().map(|octet| octet as libc::c_char));
    libc::sockaddr { sa_family: libc::AF_INET as u16, sa_data }
}

fn configure(
    socket: BorrowedFd,
    name: &[u8],
    code: libc::c_ulong,
    fill: impl Fn(&mut libc::ifreq),
) -> io::Result<()> {
    // SAFETY: all zeroes is a valid `ifreq`.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    request.ifr_name.iter_mut().zip(name).for_each(|(slot, byte)| *slot = *byte as libc::c_char);
    fill(&mut request);
    // SAFETY: both requests that are used read one `ifreq`.
    check(unsafe { libc::ioctl(socket.as_raw_fd(), code as _, &request) }).map(drop)
}

/// bubblewrap hands every open descriptor to the program, including any that Belljar's own parent leaked.
fn keep_only<'a>(keep: impl Iterator<Item = BorrowedFd<'a>>) -> io::Result<()> {
    super::process::close_all_on_exec()?;
    for fd in keep {
        rustix::io::fcntl_setfd(fd, FdFlags::empty())?;
    }
    Ok(())
}
