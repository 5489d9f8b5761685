//! The only way out of a sandbox's network.
//!
//! Every name is given a made-up address, and every TCP connection ends here. The gateway then answers it
//! itself or, where a rule or the user allows, makes a connection of its own. No packet is ever passed on.

mod ask;
mod authority;
mod connection;
mod discovery;
mod http;
mod log;
mod names;
mod preview;
mod registry;
mod rules;
mod secret;
mod sniff;
mod stream;
mod upstream;
mod websocket;

use std::{
    io,
    net::{SocketAddr, TcpListener, UdpSocket},
    sync::{Arc, Mutex, MutexGuard, PoisonError, atomic::AtomicU64},
    time::Duration,
};

pub use ask::Questions;
pub use authority::Authority;
use belljar_markers::Markers;
use belljar_model::{Protocol, Sighting};
pub use discovery::Discovery;
pub use names::AddressBook;
pub use preview::Forward;
pub use registry::{Ecosystem, Registry};
pub use rules::{Rules, is_public};
pub use secret::Secret;
use tokio::sync::{Semaphore, watch};
pub use upstream::Upstream;

use self::log::Log;

/// More at once are refused, and recorded.
const MOST_CONNECTIONS: usize = 512;
/// Likewise. Only HTTP/2 can have more requests than connections.
const MOST_REQUESTS: usize = MOST_CONNECTIONS;

/// Names the process that sends from a port, and the address that it asked for.
pub type Sender = Box<dyn Fn(Protocol, u16) -> Option<(u32, SocketAddr)> + Send + Sync>;

pub struct Config {
    pub rules: Arc<Rules>,
    /// None for a run with no network, whose connections never arrive.
    pub authority: Option<Authority>,
    pub questions: Arc<Questions>,
    pub sender: Sender,
    pub book: Arc<AddressBook>,
    pub markers: Arc<Markers>,
    /// The number of the last exchange. A run's steps share it.
    pub exchanges: Arc<AtomicU64>,
}

/// Sockets in the sandbox's network namespace. All redirected traffic arrives at these two.
pub struct Sockets {
    pub udp: UdpSocket,
    pub tcp: TcpListener,
}

struct Gateway {
    rules: Arc<Rules>,
    authority: Option<Authority>,
    questions: Arc<Questions>,
    sender: Sender,
    book: Arc<AddressBook>,
    upstream: Upstream,
    log: Log,
    connections: Arc<Semaphore>,
    requests: Arc<Semaphore>,
}

/// Serves until `ended`, and then through what the program had already sent.
///
/// The work is done on a thread of its own, so that no flood can keep the caller's runtime from its limits.
/// `record` may block. The program gets no answer until what it asked has been through there.
pub async fn serve(
    config: Config,
    sockets: Sockets,
    record: impl Fn(Sighting) + Send + 'static,
    ended: impl Future<Output = ()>,
) -> io::Result<()> {
    let (end, is_over) = watch::channel(false);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let Config { rules, authority, questions, sender, book, markers, exchanges } = config;
    let (log, backlog) = Log::new(markers, exchanges);
    questions.open();
    let gateway = Arc::new(Gateway {
        upstream: Upstream::new(rules.clone()),
        rules,
        authority,
        questions,
        sender,
        book,
        log,
        connections: Arc::new(Semaphore::new(MOST_CONNECTIONS)),
        requests: Arc::new(Semaphore::new(MOST_REQUESTS)),
    });
    let (report, result) = tokio::sync::oneshot::channel();
    std::thread::Builder::new().name("gateway".to_owned()).spawn(move || {
        let _ = report.send(runtime.block_on(gateway.run(sockets, is_over)));
        // This drops every task, and each exchange that is still open records its end.
        runtime.shutdown_background();
    })?;

    let passing_on = tokio::task::spawn_blocking(move || backlog.pass_to(record));
    ended.await;
    let _ = end.send(true);
    passing_on.await.map_err(io::Error::other)?;
    result.await.map_err(io::Error::other)?
}

impl Gateway {
    async fn run(self: Arc<Self>, sockets: Sockets, mut is_over: watch::Receiver<bool>) -> io::Result<()> {
        let (names, connections) = (
            names::serve(&self, sockets.udp, is_over.clone()),
            connection::accept(&self, sockets.tcp, is_over.clone()),
        );
        let close_questions = async {
            let _ = is_over.wait_for(|over| *over).await;
            self.questions.close();
            self.rules.discoveries.iter().for_each(Discovery::cancel);
            Ok(())
        };
        tokio::try_join!(names, connections, close_questions)?;
        // So that questions which have just been closed record their answers.
        tokio::task::yield_now().await;
        // The program's sockets are closed, so only a connection that waits for a real host can linger.
        let all_closed = || self.connections.acquire_many(MOST_CONNECTIONS as u32);
        while tokio::time::timeout(Duration::from_millis(250), all_closed()).await.is_err()
            && self.log.was_busy()
        {}
        Ok(())
    }
}

/// No lock here is held across a step that could leave its data half-changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[expect(
    deprecated,
    reason = "it has no post-quantum key exchange, but the other provider is a large C library"
)]
fn cryptography() -> Arc<rustls::crypto::CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

fn random_hex(bytes: usize) -> io::Result<String> {
    let mut random = vec![0; bytes];
    ring::rand::SecureRandom::fill(&ring::rand::SystemRandom::new(), &mut random)
        .map_err(|_| io::Error::other("there is no randomness"))?;
    Ok(random.iter().map(|byte| format!("{byte:02x}")).collect())
}
