//! A command that has been started. Dropping it ends whatever is left of it.

use std::{
    fs::File,
    io::{self, Read, Write},
    os::{
        fd::OwnedFd,
        unix::{fs::fchown, process::CommandExt},
    },
    process::{Child, Command},
    sync::{Arc, Mutex},
    thread::{self, JoinHandle},
};

use rustix::{
    pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt},
    termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize},
};

use super::{
    Finished, Process, Signal, Value, eventually,
    finished::read_events,
    job::Record,
    matches,
    scratch::{spawn, user},
};

/// Everything read so far from one stream.
struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Capture {
    /// The stream is closed after this much, which ends a runaway writer.
    const MOST: u64 = 64 << 20;

    fn of(stream: impl Read + Send + 'static) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::clone(&bytes);
        let reader = thread::spawn(move || {
            let (mut stream, mut chunk) = (stream.take(Self::MOST), vec![0; 1 << 16]);
            while let Ok(length @ 1..) = stream.read(&mut chunk) {
                shared.lock().unwrap().extend(&chunk[..length]);
            }
        });
        Self { bytes, reader }
    }

    fn bytes(&self) -> Vec<u8> {
        self.bytes.lock().unwrap().clone()
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes()).into_owned()
    }
}

pub struct Running {
    child: Child,
    line: String,
    input: Option<File>,
    stdout: Capture,
    stderr: Capture,
    record: Option<Record>,
    /// Descendants seen so far, remembered in case they lose their parent.
    seen: Vec<Process>,
}

impl Running {
    pub(super) fn on_pipes(mut command: Command, record: Option<Record>) -> Self {
        let [(stdin, input), (stdout, out), (stderr, err)] = [(); 3].map(|()| {
            let pipe = io::pipe().unwrap();
            // Only a pipe's owner can open it again as /dev/stderr.
            fchown(&pipe.0, user(), user()).unwrap();
            pipe
        });
        command.stdin(stdin).stdout(out).stderr(err).process_group(0);
        Self::start(command, record, input.into(), Capture::of(stdout), Capture::of(stderr))
    }

    pub(super) fn on_terminal(mut command: Command, record: Option<Record>) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let master = openpt(flags).unwrap();
        unlockpt(&master).unwrap();
        tcsetwinsize(&master, Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
        let terminal = ioctl_tiocgptpeer(&master, flags).unwrap();
        fchown(&terminal, user(), user()).unwrap();
        command.stdin(terminal.try_clone().unwrap()).stdout(terminal.try_clone().unwrap()).stderr(terminal);
        let screen = Capture::of(File::from(master.try_clone().unwrap()));
        Self::start(command, record, master, screen, Capture::of(io::empty()))
    }

    fn start(
        mut command: Command,
        record: Option<Record>,
        input: OwnedFd,
        stdout: Capture,
        stderr: Capture,
    ) -> Self {
        let line = format!("{:?} {:?}", command.get_program(), command.get_args().collect::<Vec<_>>());
        let child = spawn(&mut command);
        Self { child, line, input: Some(input.into()), stdout, stderr, record, seen: Vec::new() }
    }

    pub fn send(&mut self, text: &str) {
        self.input.as_ref().unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub fn send_and_close(&mut self, bytes: Vec<u8>) {
        let mut input = self.input.take().unwrap();
        thread::spawn(move || input.write_all(&bytes));
    }

    pub fn resize(&self, ws_row: u16, ws_col: u16) {
        let size = Winsize { ws_row, ws_col, ws_xpixel: 0, ws_ypixel: 0 };
        tcsetwinsize(self.input.as_ref().unwrap(), size).unwrap();
    }

    pub fn terminal_modes(&self) -> LocalModes {
        tcgetattr(self.input.as_ref().unwrap()).unwrap().local_modes
    }

    /// The process that was started, unless it has ended.
    pub fn process(&self) -> Option<Process> {
        Process::find(self.child.id())?.now()
    }

    /// Signals the process that was started, and no other.
    pub fn signal(&self, signal: Signal) {
        self.process().expect("it has already ended").signal(signal);
    }

    /// Waits for `condition`, and fails at once if the command ends without it.
    #[track_caller]
    pub fn await_that(&self, what: &str, mut condition: impl FnMut() -> bool) {
        let mut held = false;
        let _ = eventually(|| {
            let ended = self.process().is_none() && self.stdout.reader.is_finished();
            held = condition();
            held || ended
        });
        let (stdout, stderr) = (self.stdout.text(), self.stderr.text());
        assert!(held, "waited in vain for {what}\n{}\nstdout: {stdout:?}\nstderr: {stderr}", self.line);
    }

    #[track_caller]
    pub fn await_output(&self, text: &str) {
        self.await_that(&format!("the output {text:?}"), || self.stdout.text().contains(text));
    }

    /// Standard output so far, or all that a terminal has shown.
    pub fn out(&self) -> String {
        self.stdout.text()
    }

    /// What the `--events` file holds so far.
    pub fn events(&self) -> Vec<Value> {
        read_events(&self.record.as_ref().unwrap().events)
    }

    /// Waits for an event that [`matches`] `pattern`.
    #[track_caller]
    pub fn await_event(&self, pattern: Value) -> Value {
        let find = || self.events().into_iter().find(|event| matches(event, &pattern));
        self.await_that(&format!("the event {pattern}"), || find().is_some());
        find().unwrap()
    }

    /// Waits until `count` descendants have this name, and returns every descendant.
    #[track_caller]
    pub fn await_processes(&mut self, count: usize, name: &str) -> Vec<Process> {
        let mut tree = Vec::new();
        self.await_that(&format!("{count} × {name}"), || {
            tree = Process::descendants(self.child.id());
            tree.iter().filter(|process| process.name == name && process.state != 'Z').count() == count
        });
        self.seen.extend(tree.clone());
        tree
    }

    /// Waits for the command to end, and for everything that holds its output open.
    #[track_caller]
    pub fn finish(&mut self) -> Finished {
        let ended = || self.stdout.reader.is_finished() && self.stderr.reader.is_finished();
        self.await_that("the end", || self.process().is_none());
        assert!(eventually(ended), "something still holds the output of {}", self.line);
        let status = self.child.wait().unwrap();
        Finished::new(self.line.clone(), status, self.stdout.bytes(), self.stderr.text(), self.record.clone())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.seen.extend(Process::descendants(self.child.id()));
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
        for process in &self.seen {
            process.signal(Signal::KILL);
        }
    }
}
