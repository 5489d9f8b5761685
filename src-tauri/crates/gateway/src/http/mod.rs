//! HTTP/1.1, HTTP/2 and WebSocket from the sandbox: each request is judged, recorded, then faked or forwarded.

mod bodies;
mod fake;
pub mod headers;
mod search;

use std::{
    convert::Infallible,
    fmt::Display,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use belljar_model::{Attempt, AttemptResult, NetworkMode, NetworkOperation, Protocol, Traffic, text};
use bytes::Bytes;
use http_body_util::{BodyExt, Full, combinators::UnsyncBoxBody};
use hyper::{
    Method, Request, Response, StatusCode,
    body::{Body as _, Incoming},
    header,
    http::{request::Parts, uri::Authority},
    server::conn::{http1, http2},
    service::service_fn,
    upgrade::OnUpgrade,
};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::sync::{OwnedSemaphorePermit, mpsc};

use self::bodies::{Answer, Outgoing};
use crate::{
    MOST_REQUESTS,
    connection::{Connection, NAMES_DIFFER, faked},
    log::{Exchange, kept_back},
    registry::{Origin, could_be_registry, same_host},
    rules::{Grant, Pass},
    sniff::{Peeked, Speech},
    stream, websocket,
};

pub type Failure = Box<dyn std::error::Error + Send + Sync>;
pub type Body = UnsyncBoxBody<Bytes, Failure>;

pub const USER_AGENT: &str = concat!("belljar/", env!("CARGO_PKG_VERSION"));
const LARGEST_HEAD: usize = 64 * 1024;
const HEAD_TIME: Duration = Duration::from_secs(60);

pub fn whole(bytes: impl Into<Bytes>) -> Body {
    Full::new(bytes.into()).map_err(|never| match never {}).boxed_unsync()
}

/// The request may have reached the host, so it counts as having gone out.
pub fn broke_off(cause: impl Display) -> Attempt {
    Attempt::because(AttemptResult::Allowed, format!("It went out, but no proper answer came: {cause}."))
}

/// Held by all that a connection started, so that it keeps its place until its WebSocket has closed too.
type Alive = mpsc::Sender<()>;

pub async fn serve(connection: Arc<Connection>, client: Peeked, speech: Speech) {
    let first = client.first.clone();
    let (alive, mut all_done) = mpsc::channel::<()>(1);
    let shared = connection.clone();
    let service = service_fn(move |request| {
        let (connection, alive) = (shared.clone(), alive.clone());
        connection.has_asked.store(true, Ordering::Relaxed);
        async move {
            Ok::<_, Infallible>(match connection.gateway.requests.clone().try_acquire_owned() {
                // As a task of its own, a request is recorded even if the client leaves at once.
                Ok(place) => {
                    tokio::spawn(answer(connection, request, alive, place)).await.unwrap_or_default()
                }
                Err(_) => turn_away(&connection, request.into_parts().0).await,
            })
        }
    });
    let client = TokioIo::new(client);
    let served = if speech == Speech::Http2 {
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
            .max_buf_size(LARGEST_HEAD)
            .title_case_headers(true);
        builder.half_close(true).serve_connection(client, service).with_upgrades().await
    };
    all_done.recv().await;

    let never_asked = !connection.has_asked.load(Ordering::Relaxed);
    if let Some(error) = served.err().filter(|error| never_asked || error.is_parse()) {
        let attempt = Attempt::blocked(format!(
            "It began like HTTP, but could not be read ({error}). This part went nowhere."
        ));
        let exchange = Exchange::new(
            &connection.gateway.log,
            &connection.peer,
            connection.stream_protocol(),
            attempt,
            None,
        );
        exchange.sent(if never_asked { &first } else { &[] });
    }
}

async fn turn_away(connection: &Connection, head: Parts) -> Response<Body> {
    let attempt = Attempt::blocked(format!("The gateway takes at most {MOST_REQUESTS} requests at once."));
    let response = fake::refusal(&attempt).map(whole);
    let traffic = Traffic { headers: None, ..describe(connection, &head) };
    drop(head);
    let detail = connection.peer.event(NetworkOperation::Request, protocol(connection), attempt, traffic);
    connection.gateway.log.add(connection.peer.pid, detail).await;
    response
}

fn protocol(connection: &Connection) -> Protocol {
    if connection.tls { Protocol::Https } else { Protocol::Http }
}

async fn answer(
    connection: Arc<Connection>,
    mut request: Request<Incoming>,
    alive: Alive,
    place: OwnedSemaphorePermit,
) -> Response<Body> {
    let gateway = &connection.gateway;
    let upgrade = headers::wants_websocket(request.headers()).then(|| hyper::upgrade::on(&mut request));
    let (head, body) = request.into_parts();
    let could_download =
        [Method::GET, Method::HEAD].contains(&head.method) && body.is_end_stream() && upgrade.is_none();
    let ruling = judge(&connection, &head, could_download).await;

    let attempt = match &ruling {
        Ok(Pass::Rule) => Attempt::ALLOWED,
        Ok(Pass::Download) => {
            Attempt::because(AttemptResult::Allowed, "A download. Only standard headers went with it.")
        }
        Err(attempt) => attempt.clone(),
    };
    let protocol = if upgrade.is_some() { Protocol::Websocket } else { protocol(&connection) };
    let exchange =
        Exchange::new(&gateway.log, &connection.peer, protocol, attempt, Some(describe(&connection, &head)));
    search::head(&connection, &head, ruling == Ok(Pass::Download), &exchange);
    let mut body = Outgoing::begin(body, exchange.clone()).await;
    search::whole(&connection, &head, &body.start, &exchange);
    let ruling = ruling.and_then(|pass| if exchange.carries_marker() { Err(kept_back()) } else { Ok(pass) });
    exchange.announce().await;

    let made_up = match (ruling, upgrade) {
        (Ok(pass), upgrade) => match forward(
            &connection,
            pass,
            Request::from_parts(head, body),
            upgrade.zip(Some(alive)),
            &exchange,
            place,
        )
        .await
        {
            Ok(response) => return response,
            Err(attempt) => {
                exchange.set_result(attempt.clone());
                fake::refusal(&attempt)
            }
        },
        (Err(attempt), _) if attempt.result != AttemptResult::Faked => fake::refusal(&attempt),
        (Err(_), Some(upgrade)) => {
            let exchange = exchange.clone();
            tokio::spawn(async move {
                if let Ok(client) = upgrade.await {
                    websocket::fake(TokioIo::new(client), exchange).await;
                }
                drop(alive);
            });
            fake::websocket(&head)
        }
        (Err(_), None) => {
            // All of it is counted, however long it goes on, and no more than the start is held.
            body.drain().await;
            exchange.recorded().await;
            fake::empty(&head)
        }
    };
    exchange.answered(made_up.status().as_u16(), headers::list(made_up.headers()));
    exchange.received(made_up.body().len());
    made_up.map(whole)
}

fn target(head: &Parts) -> &str {
    head.uri.path_and_query().map_or("", |target| target.as_str())
}

fn origin(connection: &Connection) -> Origin<'_> {
    Origin { tls: connection.tls, host: &connection.peer.host, port: connection.peer.port }
}

fn describe(connection: &Connection, head: &Parts) -> Traffic {
    let claimed = head
        .uri
        .authority()
        .map(Authority::to_string)
        .or_else(|| Some(text::from_bytes(head.headers.get(header::HOST)?.as_bytes())));
    let authority = claimed.unwrap_or_else(|| format!("{}:{}", connection.peer.host, connection.peer.port));
    Traffic {
        method: Some(head.method.to_string()),
        url: Some(format!("{}://{authority}{}", if connection.tls { "https" } else { "http" }, target(head))),
        version: Some(format!("{:?}", head.version)),
        headers: Some(headers::list(&head.headers)),
        ..Traffic::default()
    }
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
    mut request: Request<Outgoing>,
    upgrade: Option<(OnUpgrade, Alive)>,
    exchange: &Exchange,
    place: OwnedSemaphorePermit,
) -> Result<Response<Body>, Attempt> {
    let (gateway, origin) = (&connection.gateway, origin(connection));
    let scrubber = gateway.rules.scrubber(origin.host);
    let target = request.uri().path_and_query().map(ToString::to_string).unwrap_or_default();
    let sent = request.headers_mut();
    match pass {
        Pass::Download => *sent = headers::for_download(sent),
        Pass::Rule => headers::for_next_hop(sent, upgrade.is_some()),
    }
    headers::remove_overrides(sent);
    if scrubber.is_needed() {
        headers::ask_for_plain_answer(sent);
    }
    request.extensions_mut().clear();

    let mut response = gateway.upstream.send(origin, request.map(BodyExt::boxed_unsync)).await?;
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
            let mut frames = websocket::Frames::default();
            let heard = |bytes: &[u8]| {
                frames.read(bytes, |payload| exchange.sent(payload));
                !exchange.carries_marker()
            };
            stream::relay(TokioIo::new(client), TokioIo::new(server), heard, &exchange, scrubber).await;
        }
        drop(alive);
    });
    Ok(response.map(|_| whole("")))
}
