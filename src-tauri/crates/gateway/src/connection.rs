//! A connection from the sandbox: where it was going, whether that may be real, and what it speaks.

use std::{
    io,
    net::{IpAddr, Ipv4Addr, SocketAddr, SocketAddrV4},
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use belljar_model::{
    Attempt, AttemptResult, Choice, MarkerPlace, NetworkMode, NetworkOperation, Protocol, Traffic,
    is_host_name,
};
use rustls::server::Acceptor;
use tokio::{
    net::{TcpListener, TcpStream},
    sync::watch,
    time::timeout,
};
use tokio_rustls::LazyConfigAcceptor;

use crate::{
    Gateway, MOST_CONNECTIONS, http,
    log::{self, Exchange, Peer},
    names,
    registry::same_host,
    rules::{Grant, is_public},
    sniff::{Disguise, Peeked, Speech},
    stream,
    upstream::PRIVATE,
};

pub const FAKED: &str = "The gateway answered in its place. Nothing left this machine.";
pub const NAMES_DIFFER: &str =
    "It connected to one host and asked for another, which could reach a host that is not allowed.";
const HANDSHAKE_TIME: Duration = Duration::from_secs(20);
/// How long a client has to speak before the server is given the chance to.
const FIRST_WORD: Duration = Duration::from_millis(200);

pub fn faked() -> Attempt {
    Attempt::because(AttemptResult::Faked, FAKED)
}

pub struct Connection {
    pub gateway: Arc<Gateway>,
    pub peer: Peer,
    pub grant: Grant,
    pub tls: bool,
    /// The TLS name was not the host's.
    pub names_differ: bool,
    /// An HTTP request has arrived on it.
    pub has_asked: AtomicBool,
}

pub async fn accept(
    gateway: &Arc<Gateway>,
    socket: std::net::TcpListener,
    mut is_over: watch::Receiver<bool>,
) -> io::Result<()> {
    socket.set_nonblocking(true)?;
    let waiter = TcpListener::from_std(socket.try_clone()?)?;
    loop {
        let accepted = tokio::select! {
            accepted = waiter.accept() => Some(accepted),
            _ = is_over.wait_for(|over| *over) => None,
        };
        // After the end, only what is queued.
        let queued = || {
            socket.accept().and_then(|(stream, from)| {
                Ok((stream.set_nonblocking(true).and_then(|()| TcpStream::from_std(stream))?, from))
            })
        };
        let (stream, from) = match accepted.unwrap_or_else(queued) {
            Ok(accepted) => accepted,
            Err(_) if *is_over.borrow() => return Ok(()),
            // Out of descriptors, for now.
            Err(_) => {
                tokio::time::sleep(Duration::from_millis(10)).await;
                continue;
            }
        };
        let peer = destination(gateway, &stream, from.port());
        match gateway.connections.clone().try_acquire_owned() {
            Ok(place) => {
                let gateway = gateway.clone();
                tokio::spawn(async move {
                    serve(gateway, peer, stream).await;
                    drop(place);
                });
            }
            Err(_) => {
                let full = Attempt::blocked(format!(
                    "The gateway takes at most {MOST_CONNECTIONS} connections at once."
                ));
                gateway
                    .log
                    .add(
                        peer.pid,
                        peer.event(NetworkOperation::Connect, Protocol::Tcp, full, Traffic::default()),
                    )
                    .await;
                reset(stream);
            }
        }
    }
}

/// The kernel remembers where a connection was going before it was redirected.
fn destination(gateway: &Gateway, stream: &TcpStream, from_port: u16) -> Peer {
    let (pid, asked_for) = (gateway.sender)(Protocol::Tcp, from_port).unzip();
    let pid = pid.unwrap_or(0);
    // It has nothing to remember in a run with no network, and can forget a connection that was reset.
    let original = match (rustix::net::sockopt::ip_original_dst(stream), asked_for) {
        (Ok(original), _) | (_, Some(SocketAddr::V4(original))) => original,
        _ => SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0),
    };
    let (address, port) = (*original.ip(), original.port());
    match gateway.book.name(address).or(address.is_loopback().then(|| "localhost".to_owned())) {
        Some(host) => Peer { pid, host, address: None, port },
        None => Peer { pid, host: address.to_string(), address: Some(address), port },
    }
}

fn reset(stream: TcpStream) {
    let _ = rustix::net::sockopt::set_socket_linger(&stream, Some(Duration::ZERO));
}

async fn serve(gateway: Arc<Gateway>, peer: Peer, stream: TcpStream) {
    let _ = stream.set_nodelay(true);
    let mut connection = Connection {
        grant: gateway.rules.grant(&peer.host, peer.port),
        gateway,
        peer,
        tls: false,
        names_differ: false,
        has_asked: false.into(),
    };
    if connection.peer.port == 53 {
        return connection.serve_names(Peeked::new(stream)).await;
    }
    let attempt = connection.admit().await;
    let refused = matches!(attempt.result, AttemptResult::Blocked | AttemptResult::Missing);
    connection.record(NetworkOperation::Connect, Protocol::Tcp, attempt).await;
    if refused {
        return reset(stream);
    }

    let mut client = Peeked::new(stream);
    client.hear_out = connection.grant == Grant::Nothing;
    let Some(mut speech) = connection.hear(&mut client).await else { return };
    if speech == Speech::Tls {
        let Some(decrypted) = connection.shake_hands(client).await else { return };
        client = decrypted;
        let Some(inner) = connection.hear(&mut client).await else { return };
        speech = inner;
        if client.first.is_empty() {
            let reason = "It left after the TLS handshake, as a client that pins its certificate does. Nothing left this machine.";
            let result = if connection.grant == Grant::Nothing {
                AttemptResult::Faked
            } else {
                AttemptResult::Blocked
            };
            connection
                .record(NetworkOperation::Handshake, Protocol::Tls, Attempt::because(result, reason))
                .await;
        }
    }
    match speech {
        Speech::Http1 | Speech::Http2 => http::serve(Arc::new(connection), client, speech).await,
        Speech::Tls | Speech::Other => connection.carry(client).await,
    }
}

impl Connection {
    async fn record(&self, operation: NetworkOperation, protocol: Protocol, attempt: Attempt) {
        self.gateway
            .log
            .add(self.peer.pid, self.peer.event(operation, protocol, attempt, Traffic::default()))
            .await;
    }

    async fn serve_names(&self, mut client: Peeked) {
        if self.peer.host != "localhost" {
            self.record(NetworkOperation::Connect, Protocol::Tcp, faked()).await;
        }
        names::serve_stream(&self.gateway, self.peer.pid, &mut client).await;
        if !client.first.is_empty() {
            self.absorb(&mut client, faked()).await;
        }
    }

    async fn admit(&mut self) -> Attempt {
        // Finding the real address would tell the name to its owner.
        if self.gateway.book.is_marked(&self.peer.host) {
            self.grant = Grant::Nothing;
            return log::kept_back();
        }
        if self.grant == Grant::Nothing {
            match self.otherwise().await {
                Ok(()) => self.grant = Grant::Everything,
                Err(attempt) => return attempt,
            }
        }
        if self.grant == Grant::SomeRequests {
            return Attempt::because(
                AttemptResult::Allowed,
                "Some requests to this host are allowed. Each is checked.",
            );
        }
        self.gateway.upstream.check(&self.peer.host, self.peer.port).await.err().unwrap_or(Attempt::ALLOWED)
    }

    /// What becomes of something that no rule allows. Ok if the user allows it.
    pub async fn otherwise(&self) -> Result<(), Attempt> {
        match self.gateway.rules.mode() {
            NetworkMode::None => Err(Attempt::blocked("The profile doesn't allow this.")),
            NetworkMode::Fake => Err(faked()),
            NetworkMode::Ask => self.ask(false).await,
        }
    }

    pub async fn ask(&self, downloads_only: bool) -> Result<(), Attempt> {
        if self.gateway.book.is_marked(&self.peer.host) {
            return Err(log::kept_back());
        }
        if !is_host_name(&self.peer.host) {
            return Err(Attempt::blocked("That is not a name that a real host could have."));
        }
        if names::is_made_up(&self.peer.host)
            || self.peer.host.parse::<IpAddr>().is_ok_and(|address| !is_public(address))
        {
            return Err(Attempt::blocked(PRIVATE));
        }
        match self
            .gateway
            .questions
            .ask(&self.gateway.log, &self.peer, downloads_only)
            .await
            .map(|answer| (answer.choice, answer.by_user))
        {
            Some((Choice::Allow, _)) => Ok(()),
            Some((Choice::Fake, _)) => Err(faked()),
            Some((Choice::Deny, true)) => Err(Attempt::blocked("You denied this host.")),
            Some((Choice::Deny, false)) => {
                Err(Attempt::blocked("Nobody answered the question about this host, which means no."))
            }
            None => Err(Attempt::blocked(
                "It could not be asked about: too many questions were open, or the run was over.",
            )),
        }
    }

    /// Whether bytes that are not HTTP may go to the real host. On the web's own ports they may not, since a
    /// lenient server could take them for a request to another host.
    fn may_stream(&self) -> bool {
        self.grant == Grant::Everything && !self.names_differ && ![80, 443].contains(&self.peer.port)
    }

    pub fn stream_protocol(&self) -> Protocol {
        if self.tls { Protocol::Tls } else { Protocol::Tcp }
    }

    /// What the client speaks. None if a real server spoke first, as in SSH or SMTP, and that has been seen through.
    async fn hear(&self, client: &mut Peeked) -> Option<Speech> {
        if !self.may_stream() {
            return Some(client.speech().await);
        }
        let server_speaks = async {
            tokio::time::sleep(FIRST_WORD).await;
            let mut server =
                Peeked::new(self.gateway.upstream.open(&self.peer.host, self.peer.port, self.tls).await?);
            server.peek_more().await;
            Ok(server)
        };
        let server: Result<Peeked, Attempt> = tokio::select! {
            speech = client.speech() => return Some(speech),
            server = server_speaks => server,
        };
        self.relay(client, server).await;
        None
    }

    /// A stream that is not HTTP.
    async fn carry(&self, mut client: Peeked) {
        if client.first.is_empty() {
            return;
        }
        let attempt = match self.grant {
            _ if self.may_stream() => {
                let server = self.gateway.upstream.open(&self.peer.host, self.peer.port, self.tls).await;
                return self.relay(&mut client, server.map(Peeked::new)).await;
            }
            Grant::Nothing => faked(),
            _ if self.names_differ => Attempt::blocked(NAMES_DIFFER),
            _ => Attempt::blocked("Only HTTP may go to this host and port."),
        };
        self.absorb(&mut client, attempt).await;
    }

    async fn relay(&self, client: &mut Peeked, server: Result<Peeked, Attempt>) {
        let server = match server {
            Ok(server) => server,
            Err(attempt) => return self.absorb(client, attempt).await,
        };
        let exchange =
            Exchange::new(&self.gateway.log, &self.peer, self.stream_protocol(), Attempt::ALLOWED, None);
        let scrubber = self.gateway.rules.scrubber(&self.peer.host);
        let mut disguise = Disguise::default();
        let heard = |bytes: &[u8]| {
            exchange.sent(bytes);
            let disguised = disguise.is_in(bytes);
            if disguised {
                exchange.set_result(Attempt::blocked(
                    "This was HTTP or TLS in a form whose host name can't be checked, so it was cut off.",
                ));
            }
            !disguised && !exchange.carries_marker()
        };
        stream::relay(client, server, heard, &exchange, scrubber).await;
    }

    /// A fake host listens for as long as the client talks. A refused one hears only its first words.
    async fn absorb(&self, client: &mut Peeked, attempt: Attempt) {
        let is_fake = attempt.result == AttemptResult::Faked;
        let exchange = Exchange::new(&self.gateway.log, &self.peer, self.stream_protocol(), attempt, None);
        if is_fake {
            stream::absorb(client, |bytes| exchange.sent(bytes)).await
        } else {
            exchange.sent(&client.first)
        }
    }

    async fn shake_hands(&mut self, client: Peeked) -> Option<Peeked> {
        let first = client.first.clone();
        let Ok(Ok(start)) =
            timeout(HANDSHAKE_TIME, LazyConfigAcceptor::new(Acceptor::default(), client)).await
        else {
            let attempt = Attempt::blocked("It began like TLS, but was not TLS that the gateway can read.");
            Exchange::new(&self.gateway.log, &self.peer, Protocol::Tcp, attempt, None).sent(&first);
            return None;
        };
        let hello = start.client_hello();
        let name = hello
            .server_name()
            .map_or_else(|| self.peer.host.clone(), |name| name.trim_end_matches('.').to_lowercase());
        let offered: Vec<Vec<u8>> = hello.alpn().into_iter().flatten().map(<[u8]>::to_vec).collect();
        self.tls = true;
        self.names_differ = !same_host(&name, &self.peer.host);
        let markers =
            self.names_differ.then(|| self.gateway.log.markers.search(name.as_bytes(), MarkerPlace::Name));
        let markers = markers.and_then(log::some);
        if self.grant == Grant::Nothing && self.peer.address.is_some() && markers.is_none() {
            // An address says little, and this says whom it was after.
            self.peer.host.clone_from(&name);
        } else if self.names_differ {
            let attempt = if self.grant == Grant::Nothing { faked() } else { Attempt::blocked(NAMES_DIFFER) };
            let detail = Peer { host: name.clone(), ..self.peer.clone() }.event(
                NetworkOperation::Handshake,
                Protocol::Tls,
                attempt,
                Traffic { markers, ..Traffic::default() },
            );
            self.gateway.log.add(self.peer.pid, detail).await;
        }

        let accept = async {
            let mut config =
                (*self.gateway.authority.as_ref().ok_or("this run has no gateway")?.server(&name)?).clone();
            config.alpn_protocols = [&b"h2"[..], b"http/1.1"]
                .map(<[u8]>::to_vec)
                .into_iter()
                .filter(|ours| offered.contains(ours))
                .collect();
            Ok::<_, Box<dyn std::error::Error + Send + Sync>>(
                timeout(HANDSHAKE_TIME, start.into_stream(Arc::new(config))).await??,
            )
        };
        match accept.await {
            Ok(decrypted) => Some(Peeked::new(decrypted)),
            Err(error) => {
                let reason = format!(
                    "The TLS handshake failed ({error}). A client that trusts only its own certificates does this. Nothing left this machine."
                );
                self.peer.host = name;
                self.record(NetworkOperation::Handshake, Protocol::Tls, Attempt::blocked(reason)).await;
                None
            }
        }
    }
}
