//! Ends a client's TLS, and accounts for the bytes that never come out of it decrypted.

use std::{
    io::{self, Read},
    pin::Pin,
    sync::{Arc, Mutex},
    task::{Context, Poll, ready},
    time::Duration,
};

use belljar_model::{Attempt, AttemptResult, Doubt, MarkerPlace, NetworkOperation, Protocol, Traffic};
use rustls::server::Acceptor;
use tokio::{
    io::{AsyncRead, ReadBuf},
    time::timeout,
};
use tokio_rustls::{LazyConfigAcceptor, StartHandshake, server::TlsStream};

use crate::{
    connection::{Connection, NAMES_DIFFER, faked},
    exchange::Shown,
    http::Failure,
    lock,
    log::Peer,
    registry::same_host,
    rules::Grant,
    sniff::{Duplex, Peeked},
    stream,
};

const HANDSHAKE_TIME: Duration = Duration::from_secs(20);
/// A client that rejects the certificate sends fewer bytes than this after its hello.
const LONGEST_REJECTION: usize = 100;
/// rustls holds no more than this of what it has read and not decrypted.
const LONGEST_RECORD: usize = 20 * 1024;

/// Keeps a copy of what has lately been read, since rustls doesn't give back what it rejects.
struct Tap<'a, R>(R, &'a Mutex<Vec<u8>>);

impl<R: AsyncRead + Unpin> AsyncRead for Tap<'_, R> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buf: &mut ReadBuf) -> Poll<io::Result<()>> {
        /// No handshake that rustls accepts is longer.
        const MOST_KEPT: usize = 160 * 1024;
        let before = buf.filled().len();
        ready!(Pin::new(&mut self.0).poll_read(cx, buf))?;
        let copy = &mut *lock(self.1);
        if copy.len() > MOST_KEPT {
            copy.drain(..copy.len() - LONGEST_RECORD);
        }
        copy.extend_from_slice(&buf.filled()[before..]);
        Poll::Ready(Ok(()))
    }
}

/// Returns once all that the client sent has been read.
pub async fn serve(connection: &mut Connection, client: &mut Peeked<'_>) {
    let copy = Mutex::default();
    let take = || std::mem::take(&mut *lock(&copy));
    let (from_client, to_client) = tokio::io::split(&mut *client);
    let acceptor =
        LazyConfigAcceptor::new(Acceptor::default(), tokio::io::join(Tap(from_client, &copy), to_client));
    let Ok(Ok(start)) = timeout(HANDSHAKE_TIME, acceptor).await else {
        client.first = [&take()[..], &client.first].concat()[..].into();
        let attempt = Attempt::blocked("It began like TLS, but was not TLS that the gateway can read.");
        return connection.absorb(client, attempt).await;
    };
    let hello = take();
    let name = start.client_hello().server_name().map(str::to_owned);
    let accepted = accept(connection, start).await.ok();
    let after_hello = take();
    let outside = |shown: Shown| {
        connection.exchange(
            Attempt::blocked("This was part of TLS itself, or outside it. It was not passed on."),
            shown,
        )
    };
    let is_cut = accepted.is_none() && after_hello.len() > LONGEST_REJECTION;
    let handshake = outside(if is_cut { Shown::IfAny } else { Shown::IfMarked });
    handshake.sent(&[without(hello, name), after_hello].concat());
    if is_cut {
        handshake.doubt(Doubt::new("It went on sending after a TLS handshake that failed."));
    }

    if let Some(mut decrypted) = { accepted } {
        handshake.finish();
        handshake.recorded().await;
        converse(connection, &mut decrypted).await;
        // rustls reports a bad record or an alert ahead of what it had decrypted before that.
        let (session, mut unread) = (decrypted.get_mut().1, Vec::new());
        let _ = session.reader().read_to_end(&mut unread);
        let is_garbled = session
            .process_new_packets()
            .is_err_and(|error| !matches!(error, rustls::Error::AlertReceived(_)));
        let last = take();
        let end = outside(if is_garbled || !unread.is_empty() { Shown::IfAny } else { Shown::IfMarked });
        end.sent(&unread);
        end.sent(&last[last.len().saturating_sub(LONGEST_RECORD)..]);
        if is_garbled || !unread.is_empty() {
            end.doubt(Doubt::new("Its TLS broke down before all of it had been decrypted and read."));
        }
    }
    drop(handshake);
    let _ = tokio::io::AsyncWriteExt::shutdown(client).await;
    stream::absorb(client, &outside(Shown::IfAny)).await;
}

/// The host's name has had a search of its own, as a look-up or as a handshake.
fn without(mut hello: Vec<u8>, name: Option<String>) -> Vec<u8> {
    let name = name.unwrap_or_default();
    let place = memchr::memmem::find(&hello.to_ascii_lowercase(), name.as_bytes());
    place.into_iter().for_each(|at| _ = hello.drain(at..at + name.len()));
    hello
}

async fn converse(connection: &Connection, decrypted: impl Duplex) {
    let mut client = Peeked::new(decrypted);
    let Some(speech) = connection.hear(&mut client).await else { return };
    if client.first.is_empty() {
        let reason =
            "It left after the TLS handshake and sent nothing, as a client that pins its certificate does.";
        let result =
            if connection.grant == Grant::Nothing { AttemptResult::Faked } else { AttemptResult::Blocked };
        connection.record(NetworkOperation::Handshake, Protocol::Tls, Attempt::because(result, reason)).await;
    }
    connection.converse(&mut client, speech).await;
}

/// Checks the name that the client asked for, and answers as that host. A failure has been recorded.
async fn accept<S: Duplex>(
    connection: &mut Connection,
    start: StartHandshake<S>,
) -> Result<TlsStream<S>, Failure> {
    let hello = start.client_hello();
    let name = hello
        .server_name()
        .map_or_else(|| connection.peer.host.clone(), |name| name.trim_end_matches('.').to_lowercase());
    let offered: Vec<Vec<u8>> = hello.alpn().into_iter().flatten().map(<[u8]>::to_vec).collect();
    connection.tls = true;
    connection.names_differ = !same_host(&name, &connection.peer.host);
    let (log, peer) = (&connection.gateway.log, &mut connection.peer);
    let search = connection.names_differ.then(|| log.markers.search(name.as_bytes(), MarkerPlace::Name));
    let markers = search.and_then(|search| log.hits(peer.pid, &peer.host, search));
    if connection.grant == Grant::Nothing && peer.address.is_some() && markers.is_none() {
        // An address says little, and this says whom it was after.
        peer.host.clone_from(&name);
    } else if connection.names_differ {
        let attempt =
            if connection.grant == Grant::Nothing { faked() } else { Attempt::blocked(NAMES_DIFFER) };
        let detail = Peer { host: name.clone(), ..peer.clone() }.event(
            NetworkOperation::Handshake,
            Protocol::Tls,
            attempt,
            Traffic { markers, ..Traffic::default() },
        );
        log.add(peer.pid, detail).await;
    }

    let accepted = async {
        let authority = connection.gateway.authority.as_ref().ok_or("this run has no gateway")?;
        let mut config = (*authority.server(&name)?).clone();
        config.alpn_protocols = [&b"h2"[..], b"http/1.1"]
            .map(<[u8]>::to_vec)
            .into_iter()
            .filter(|ours| offered.contains(ours))
            .collect();
        Ok::<_, Failure>(timeout(HANDSHAKE_TIME, start.into_stream(Arc::new(config))).await??)
    };
    let accepted = accepted.await;
    if let Err(error) = &accepted {
        let reason = format!(
            "The TLS handshake failed ({error}). A client that trusts only its own certificates does this."
        );
        connection.peer.host = name;
        connection.record(NetworkOperation::Handshake, Protocol::Tls, Attempt::blocked(reason)).await;
    }
    accepted
}
