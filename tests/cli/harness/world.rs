//! A private network with mock servers in it. Nothing started here can reach any other.
//!
//! Every `.test` name is 192.0.2.10, except `private.*` (127.0.0.10), `rebind.*` (the one, then the other) and
//! `missing.*`. `tests/fixtures/world/servers.js` lists the ports.

use std::{
    cell::{Cell, RefCell},
    ffi::OsStr,
    path::PathBuf,
};

use super::{Job, Running, Scratch, Value, finished::read_events, json, matches};

pub struct World {
    servers: RefCell<Running>,
    rounds: Cell<u32>,
    pub s: Scratch,
}

impl World {
    pub fn new() -> Self {
        Self::around(Scratch::new())
    }

    pub fn around(s: Scratch) -> Self {
        let folder = s.outside("world");
        s.write(folder.join("servers.js"), include_str!("../../fixtures/world/servers.js"));
        s.write(folder.join("resolv.conf"), "nameserver 192.0.2.10\nsearch .\n");
        s.write(folder.join("nsswitch.conf"), "hosts: files dns\n");
        let start = s.executable(folder.join("start"), include_str!("../../fixtures/world/start"));
        let job = s.command([start]).path(folder).env("PATH", "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin");
        let servers = job.through(["unshare", "--map-current-user", "--keep-caps", "--net"]).unconfined();
        let world = Self { servers: servers.start().into(), rounds: 0.into(), s };
        world.settle();
        world
    }

    fn file(&self, name: &str) -> PathBuf {
        self.s.outside("world").join(name)
    }

    /// Waits until the servers have logged what has been sent to them.
    fn settle(&self) {
        let line = format!("round {}\n", self.rounds.replace(self.rounds.get() + 1));
        self.servers.borrow_mut().send(&line);
        self.servers.borrow().await_output(&line);
    }

    /// Moves a job into this network, with its name server and its certificate authority.
    pub fn enter<'a>(&self, job: Job<'a>) -> Job<'a> {
        let target = format!("--target={}", self.servers.borrow().process().expect("the servers").pid);
        let binds = ["resolv.conf", "nsswitch.conf"]
            .map(|name| ["--ro-bind".into(), self.file(name), PathBuf::from("/etc").join(name)]);
        job.through(["nsenter", &target, "--user", "--net", "--preserve-credentials"])
            .on_machine(binds.concat())
            .env("SSL_CERT_FILE", self.file("ca.pem"))
    }

    /// A run with no controlling terminal, even when the tests have one.
    pub fn command(&self, command: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Job<'_> {
        self.enter(self.s.command(command)).through(["setsid"])
    }

    pub fn sh(&self, script: &str) -> Job<'_> {
        self.command(["sh", "-c", script])
    }

    /// Python, with `os`, `socket` and `ssl` imported.
    pub fn python(&self, code: &str) -> Job<'_> {
        self.command(["python3", "-u", "-c", &format!("import os, socket, ssl\n{code}")])
    }

    /// curl, with these arguments as a shell reads them.
    pub fn curl(&self, arguments: &str) -> Job<'_> {
        self.sh(&format!("exec curl -sS {arguments}"))
    }

    /// Writes the profile `mine`: `inspect`, with these lines under `[network]`.
    pub fn network(&self, lines: &str) {
        self.s.profile("mine", &format!("extends = \"inspect\"\n[network]\n{lines}\n"));
    }

    /// Puts a file at `HOST/PATH`.
    pub fn publish(&self, place: &str, contents: impl AsRef<[u8]>) {
        self.s.write(self.file("site").join(place), contents);
    }

    /// All that has reached the servers and [`matches`] `pattern`.
    pub fn arrivals(&self, pattern: Value) -> Vec<Value> {
        self.settle();
        let all = read_events(&self.file("arrivals.jsonl"));
        all.into_iter().filter(|arrival| matches(arrival, &pattern)).collect()
    }

    pub fn forget_arrivals(&self) {
        self.settle();
        self.s.write(self.file("arrivals.jsonl"), "");
    }

    #[track_caller]
    pub fn received(&self, pattern: Value) -> Value {
        let first = self.arrivals(pattern.clone()).into_iter().next();
        first.unwrap_or_else(|| panic!("nothing like {pattern} in {}", json!(self.arrivals(json!({})))))
    }

    #[track_caller]
    pub fn received_no(&self, pattern: Value) {
        let arrivals = self.arrivals(pattern);
        assert!(arrivals.is_empty(), "this got out: {}", json!(arrivals));
    }

    /// Not even a look-up.
    #[track_caller]
    pub fn received_nothing(&self) {
        self.received_no(json!({}));
    }

    /// Every request that has arrived, as "GET a.test/path".
    pub fn requests(&self) -> Vec<String> {
        let describe = |request: &Value| {
            let [method, host, path] = ["method", "host", "path"].map(|key| request[key].as_str().unwrap());
            format!("{method} {host}{path}")
        };
        self.arrivals(json!({"kind": "request"})).iter().map(describe).collect()
    }
}
