//! Carries the program's input in and its output out.

use std::{
    io,
    os::fd::OwnedFd,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use belljar_model::{Detail, Limit, Output, Stream};
use belljar_sandbox::Sightings;
use tokio::{
    io::AsyncWriteExt,
    net::unix::pipe,
    sync::{Mutex, mpsc},
};

use super::control::{Control, Order};

/// A terminal's master is not a pipe, but reads and writes like one.
pub fn reader(fd: OwnedFd) -> io::Result<pipe::Receiver> {
    rustix::io::ioctl_fionbio(&fd, true)?;
    pipe::Receiver::from_owned_fd_unchecked(fd)
}

pub fn writer(fd: OwnedFd) -> io::Result<pipe::Sender> {
    rustix::io::ioctl_fionbio(&fd, true)?;
    pipe::Sender::from_owned_fd_unchecked(fd)
}

/// None once it has ended.
pub type Input = Option<mpsc::Receiver<Option<Vec<u8>>>>;

pub async fn feed(mut to: pipe::Sender, input: Arc<Mutex<Input>>) {
    let mut input = input.lock().await;
    while let Some(receiver) = &mut *input {
        match receiver.recv().await.flatten() {
            Some(bytes) if to.write_all(&bytes).await.is_err() => return,
            Some(_) => {}
            None => *input = None,
        }
    }
}

/// What the output streams share: one count, held against one limit.
#[derive(Clone)]
pub struct Printed {
    pub bytes: Arc<AtomicU64>,
    pub limit: u64,
    pub control: Control,
    pub sightings: Sightings,
}

impl Printed {
    /// Reads until every writer is gone. What is past the limit is counted and not kept.
    pub async fn drain(self, from: pipe::Receiver, stream: Stream) {
        let mut buffer = vec![0; 16 * 1024];
        while from.readable().await.is_ok()
            && !self.control.closed_outputs[stream as usize].load(Ordering::Relaxed)
        {
            let length = match from.try_read(&mut buffer) {
                Ok(length @ 1..) => length,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => continue,
                // A terminal reports its end as an error.
                _ => return,
            };
            let room = self.limit.saturating_sub(self.bytes.fetch_add(length as u64, Ordering::Relaxed));
            let kept = (length as u64).min(room) as usize;
            if kept < length {
                self.control.order(Order::Reached(Limit::Output));
            }
            if kept > 0 {
                let output = Output { stream, chunk: buffer[..kept].to_vec().into() };
                let _ = self.sightings.send(Detail::Output(output).into()).await;
            }
        }
    }
}
