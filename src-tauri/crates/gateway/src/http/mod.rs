//! HTTP/1.1, HTTP/2 and WebSocket from the sandbox: each request is recorded, judged, then faked or forwarded.
//!
//! The [`intake`] records and searches what the program sends, and only then passes it to hyper. So what hyper
//! rejects or skips is on record too.

mod bodies;
mod fake;
pub mod headers;
mod intake;

use std::{convert::Infallible, fmt::Display, sync::Arc, time::Duration};

use belljar_model::{Attempt, AttemptResult, NetworkMode, text};
use bytes::Bytes;
use http_body_util::{BodyExt, Full, combinators::UnsyncBoxBody};
use hyper::{
    Method, Request, Response, StatusCode,
    body::{Body as _, Incoming},
    header::{self, HeaderValue},
    http::{request::Parts, uri::Authority},
    server::conn::{http1, http2},
    service::service_fn,
    upgrade::OnUpgrade,
};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::{
    io::AsyncWriteExt,
    sync::{OwnedSemaphorePermit, mpsc},
};

use self::{
    bodies::{Answer, Outgoing},
    intake::{Intake, Received, Waiting},
};
use crate::{
    connection::{Connection, NAMES_DIFFER, faked},
    exchange::Exchange,
    registry::{Origin, could_be_registry, same_host},
    rules::{Grant, Pass},
    sniff::{Duplex, Peeked, Speech},
    stream, websocket,
};

pub type Failure = Box<dyn std::error::Error + Send + Sync>;
pub type Body = UnsyncBoxBody<Bytes, Failure>;

pub const USER_AGENT: &str = concat!("belljar/", env!("CARGO_PKG_VERSION"));
const LARGEST_HEAD: usize = 64 * 1024;
const MOST_HEADERS: usize = 200;
/// How much may wait between the program and hyper, in each direction.
const BUFFERED: usize = 64 * 1024;
const HEAD_TIME: Duration = Duration::from_secs(60);

pub fn whole(bytes: impl Into<Bytes>) -> Body {
    Full::new(bytes.into()).map_err(|never| match never {}).boxed_unsync()
}

/// The request may have reached the host, so it counts as having gone out.
pub fn broke_off(cause: impl Display) -> Attempt {
    Attempt::because(
        AttemptResult::Allowed,
        format!("It may have gone out, but no proper answer came: {cause}."),
    )
}

/// Held by all that a connection started, so that it keeps its place until its WebSocket has closed too.
type Alive = mpsc::Sender<()>;

/// Returns once all that the client sent has been read.
pub async fn serve(connection: Arc<Connection>, client: &mut Peeked<'_>, speech: Speech) {
    let (from_client, mut to_client) = tokio::io::split(client);
    let ((to_hyper, requests), (answers, from_hyper)) =
        (tokio::io::duplex(BUFFERED), tokio::io::duplex(BUFFERED));
    let waiting = Arc::new(Waiting::default());
    let intake = Intake::new(&connection, from_client, to_hyper, &waiting);
    let parsing = parse(connection.clone(), tokio::io::join(requests, answers), speech, waiting);
    let answering = async {
        let _ = stream::copy(from_hyper, &mut to_client).await;
        let _ = to_client.shutdown().await;
    };
    tokio::join!(
        intake.read(speech),
        connection.gateway.until_closing(async { tokio::join!(parsing, answering) })
    );
}

async fn parse(
    connection: Arc<Connection>,
    client: impl Duplex + 'static,
    speech: Speech,
    waiting: Arc<Waiting>,
) {
    let (alive, mut all_done) = mpsc::channel::<()>(1);
    let service = service_fn(move |mut request: Request<Incoming>| {
        // As a task of its own, a request is judged even if the client leaves at once.
        let answer = waiting
            .take(request.headers_mut())
            .map(|received| tokio::spawn(answer(connection.clone(), request, received, alive.clone())));
        async move {
            Ok::<_, Infallible>(match answer {
                Some(answer) => answer.await.unwrap_or_default(),
                None => fake::refusal(&intake::too_many()).map(whole),
            })
        }
    });
    let client = TokioIo::new(client);
    // The intake records whatever these fail to parse.
    let _ = if speech == Speech::Http2 {
        let mut builder = http2::Builder::new(TokioExecutor::new());
        builder
            .max_concurrent_streams(32)
            .initial_connection_window_size(128 * 1024)
            .initial_stream_window_size(64 * 1024);
        builder
            .max_header_list_size(LARGEST_HEAD as u32)
            .max_send_buf_size(128 * 1024)
            .serve_connection(client, service)
            .await
    } else {
        let mut builder = http1::Builder::new();
        builder
            .timer(TokioTimer::new())
            .header_read_timeout(HEAD_TIME)
            .max_buf_size(2 * LARGEST_HEAD)
            .max_headers(MOST_HEADERS + 1)
            .title_case_headers(true);
        builder.half_close(true).serve_connection(client, service).with_upgrades().await
    };
    all_done.recv().await;
}

async fn answer(
    connection: Arc<Connection>,
    mut request: Request<Incoming>,
    received: Received,
    alive: Alive,
) -> Response<Body> {
    let upgrade = headers::wants_websocket(request.headers()).then(|| hyper::upgrade::on(&mut request));
    let wants_upgrade = upgrade.is_some();
    let mut response = respond(connection, request, received, upgrade, alive).await;
    // The intake reads all that follows such a request as WebSocket frames.
    if wants_upgrade && response.status() != StatusCode::SWITCHING_PROTOCOLS {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

async fn respond(
    connection: Arc<Connection>,
    request: Request<Incoming>,
    Received { exchange, verbatim, logins, place }: Received,
    upgrade: Option<OnUpgrade>,
    alive: Alive,
) -> Response<Body> {
    let (mut head, body) = request.into_parts();
    if let Some(verbatim) = verbatim {
        head.extensions.insert(verbatim);
    }
    let could_download =
        [Method::GET, Method::HEAD].contains(&head.method) && body.is_end_stream() && upgrade.is_none();
    exchange.set_result(Attempt::blocked("The step ended before the gateway had decided about it."));
    let ruling = judge(&connection, &head, could_download).await;

    match &ruling {
        Ok(Pass::Rule) => exchange.set_result(Attempt::ALLOWED),
        Ok(Pass::Download) => exchange.set_download(),
        Err(attempt) => exchange.set_result(attempt.clone()),
    }
    // A project's settings can have npm sign in with NPM_TOKEN. A download goes out without that header.
    if ruling != Ok(Pass::Download) {
        exchange.mark(logins);
    }
    let body = Outgoing::begin(body, exchange.clone(), &connection.gateway.held_bytes).await;
    if ruling.is_ok() && body.is_broken() {
        exchange.set_result(Attempt::blocked("Its body broke off, so it was not passed on."));
    }
    exchange.announce().await;
    let ruling = ruling.and_then(|pass| exchange.may_leave().map(|()| pass));

    let made_up = match (ruling, upgrade) {
        (Ok(pass), upgrade) => {
            match forward(&connection, pass, (head, body), upgrade.zip(Some(alive)), &exchange, place).await {
                Ok(response) => return response,
                Err(attempt) => {
                    exchange.set_result(attempt.clone());
                    fake::refusal(&attempt)
                }
            }
        }
        (Err(attempt), Some(upgrade)) if attempt.result == AttemptResult::Faked => {
            tokio::spawn(async move {
                if let Ok(client) = upgrade.await {
                    websocket::fake(TokioIo::new(client)).await;
                }
                drop(alive);
            });
            fake::websocket(&head)
        }
        (Err(attempt), _) => {
            // A client that is answered early stops sending, and the rest would not be seen.
            body.drain().await;
            exchange.recorded().await;
            if attempt.result == AttemptResult::Faked { fake::empty(&head) } else { fake::refusal(&attempt) }
        }
    };
    exchange.answered(made_up.status().as_u16(), headers::list(made_up.headers()));
    exchange.received(made_up.body().len());
    made_up.map(whole)
}

/// A request's path and query as the program wrote them, where a [`hyper::Uri`] can't hold them so.
#[derive(Clone)]
pub struct Verbatim {
    pub bytes: Vec<u8>,
    text: String,
}

impl Verbatim {
    /// None for a target that a `Uri` holds as it is, and for one that could break a request line.
    fn of(target: &[u8]) -> Option<Self> {
        let fits = hyper::http::uri::PathAndQuery::try_from(target)
            .is_ok_and(|own| own.as_str().as_bytes() == target);
        let is_one_word = target.iter().all(|byte| *byte > b' ' && *byte != 0x7f);
        (!fits && is_one_word && target.starts_with(b"/"))
            .then(|| Self { bytes: target.to_vec(), text: text::from_bytes(target) })
    }
}

/// The path with its query.
pub fn target(head: &Parts) -> &str {
    match head.extensions.get::<Verbatim>() {
        Some(verbatim) => &verbatim.text,
        None => head.uri.path_and_query().map_or("", |target| target.as_str()),
    }
}

fn origin(connection: &Connection) -> Origin<'_> {
    Origin { tls: connection.tls, host: &connection.peer.host, port: connection.peer.port }
}

/// The name that was looked up, the TLS name, the URL's and the Host header must all be one host.
fn names_agree(connection: &Connection, head: &Parts) -> bool {
    let agrees = |claimed: &[u8]| {
        Authority::try_from(claimed).is_ok_and(|claimed| {
            same_host(claimed.host().to_lowercase().trim_end_matches('.'), &connection.peer.host)
                && claimed.port_u16().is_none_or(|port| port == connection.peer.port)
        })
    };
    let mut claims = head
        .headers
        .get_all(header::HOST)
        .iter()
        .map(|host| host.as_bytes())
        .chain(head.uri.authority().map(|own| own.as_str().as_bytes()));
    !connection.names_differ && claims.all(agrees)
}

async fn judge(connection: &Connection, head: &Parts, could_download: bool) -> Result<Pass, Attempt> {
    let rules = &connection.gateway.rules;
    // It starts as a GET, but then carries anything both ways.
    let method = if headers::wants_websocket(&head.headers) { "WEBSOCKET" } else { head.method.as_str() };
    let is_plain = head.method != Method::CONNECT && target(head).starts_with('/');
    let is_download = could_download && names_agree(connection, head);
    if is_download {
        rules.discover(origin(connection), target(head)).await;
    }
    // The host may have become a registry's since the connection was made.
    let is_discovered = is_download
        && rules.mode() == NetworkMode::Fake
        && rules.is_registrys(origin(connection), target(head));
    let may_ask =
        rules.asks_for_downloads() && is_download && could_be_registry(origin(connection), target(head));
    match connection.grant {
        Grant::Nothing if is_discovered => Ok(Pass::Download),
        Grant::Nothing if !may_ask => Err(faked()),
        _ if !names_agree(connection, head) => Err(Attempt::blocked(NAMES_DIFFER)),
        _ if !is_plain => Err(Attempt::blocked("A tunnel through this host could lead to any other.")),
        Grant::Everything => Ok(Pass::Rule),
        _ => match rules.pass(origin(connection), method, target(head), could_download) {
            Some(pass) => Ok(pass),
            None if may_ask && rules.mode() != NetworkMode::Ask => {
                connection.ask(true).await.map(|()| Pass::Download)
            }
            None if connection.grant == Grant::Nothing => Err(faked()),
            None => connection.otherwise().await.map(|()| Pass::Rule),
        },
    }
}

async fn forward(
    connection: &Connection,
    pass: Pass,
    (mut head, body): (Parts, Outgoing),
    upgrade: Option<(OnUpgrade, Alive)>,
    exchange: &Exchange,
    place: OwnedSemaphorePermit,
) -> Result<Response<Body>, Attempt> {
    let (gateway, origin) = (&connection.gateway, origin(connection));
    let scrubber = gateway.rules.scrubber(origin.host);
    let target = target(&head).to_owned();
    let sent = &mut head.headers;
    match pass {
        Pass::Download => *sent = headers::for_download(sent),
        Pass::Rule => headers::for_next_hop(sent, upgrade.is_some()),
    }
    headers::remove_overrides(sent);
    if scrubber.is_needed() {
        headers::ask_for_plain_answer(sent);
    }

    let mut response = gateway.upstream.send(origin, Request::from_parts(head, body.boxed_unsync())).await?;
    if scrubber.is_needed() && headers::is_compressed(response.headers()) {
        return Err(broke_off("it was compressed, so it could not be searched for your secret"));
    }
    let switching = response.status() == StatusCode::SWITCHING_PROTOCOLS;
    let upgrades = upgrade.filter(|_| switching).map(|client| (client, hyper::upgrade::on(&mut response)));
    // This also drops the status line's own words, which a secret could be in.
    response.extensions_mut().clear();
    *response.version_mut() = hyper::Version::HTTP_11;
    headers::scrub(response.headers_mut(), &scrubber);
    headers::for_next_hop(response.headers_mut(), switching);
    exchange.answered(response.status().as_u16(), headers::list(response.headers()));
    if pass == Pass::Download && response.status().is_redirection() {
        gateway.rules.follow(origin, &target, headers::value(response.headers(), &header::LOCATION));
    }

    let exchange = exchange.clone();
    let Some(((client, alive), server)) = upgrades else {
        return Ok(response
            .map(|body| Answer { body, exchange, scrubber, last: None, _place: place }.boxed_unsync()));
    };
    tokio::spawn(async move {
        if let Ok((client, server)) = tokio::try_join!(client, server) {
            let heard = |_: &[u8]| exchange.may_leave().is_ok();
            stream::relay(TokioIo::new(client), TokioIo::new(server), heard, &exchange, scrubber).await;
        }
        drop(alive);
    });
    Ok(response.map(|_| whole("")))
}
