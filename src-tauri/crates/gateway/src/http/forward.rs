//! Sends an allowed request to its real host, and passes the response back.

use aws_lc_rs::digest;
use belljar_model::Attempt;
use http_body_util::BodyExt;
use hyper::{Method, Request, Response, StatusCode, header, http::request::Parts, upgrade::OnUpgrade};
use hyper_util::rt::TokioIo;
use tokio::sync::OwnedSemaphorePermit;

use super::{
    Body, ConnectionGuard, bodies::ResponseBody, full_body, headers, origin, sent_without_response, target,
};
use crate::{connection::Connection, exchange::Exchange, follow::LIST_REFS, rules::AllowedAs, stream};

pub async fn forward(
    connection: &Connection,
    allowed_as: AllowedAs,
    (mut head, body): (Parts, Body),
    upgrade: Option<(OnUpgrade, ConnectionGuard)>,
    exchange: &Exchange,
    permit: OwnedSemaphorePermit,
) -> Result<Response<Body>, Attempt> {
    let (gateway, origin) = (&connection.gateway, origin(connection));
    let scrubber = gateway.rules.scrubber(origin.host);
    let target = target(&head).to_owned();
    // What git fetches is no file, and differs each time.
    let is_file =
        allowed_as == AllowedAs::Followed && head.method == Method::GET && !target.ends_with(LIST_REFS);
    let sent = &mut head.headers;
    match allowed_as {
        AllowedAs::Download => *sent = headers::for_download(sent),
        AllowedAs::Followed => {}
        AllowedAs::Rule => headers::for_next_hop(sent, upgrade.is_some()),
    }
    headers::remove_overrides(sent);
    if scrubber.is_needed() {
        headers::ask_for_plain_response(sent);
    }

    let mut response = gateway.upstream.send(origin, Request::from_parts(head, body)).await?;
    if scrubber.is_needed() && headers::is_compressed(response.headers()) {
        return Err(sent_without_response("it was compressed, so it could not be searched for your secret"));
    }
    let switching = response.status() == StatusCode::SWITCHING_PROTOCOLS;
    let upgrades = upgrade.filter(|_| switching).map(|client| (client, hyper::upgrade::on(&mut response)));
    // This also drops the status line's reason phrase, which could hold a secret.
    response.extensions_mut().clear();
    *response.version_mut() = hyper::Version::HTTP_11;
    headers::scrub(response.headers_mut(), &scrubber);
    headers::for_next_hop(response.headers_mut(), switching);
    exchange.set_response(response.status().as_u16(), headers::list(response.headers()));
    if allowed_as == AllowedAs::Download && response.status().is_redirection() {
        gateway.rules.follow_redirect(origin, &target, headers::value(response.headers(), &header::LOCATION));
    }

    let exchange = exchange.clone();
    let hash =
        (is_file && response.status() == StatusCode::OK).then(|| digest::Context::new(&digest::SHA256));
    let Some(((client, guard), server)) = upgrades else {
        return Ok(response.map(|body| {
            ResponseBody { body, exchange, scrubber, hash, last: None, _permit: permit }.boxed_unsync()
        }));
    };
    tokio::spawn(async move {
        if let Ok((client, server)) = tokio::try_join!(client, server) {
            let may_forward = |_: &[u8]| exchange.may_forward().is_ok();
            stream::relay(TokioIo::new(client), TokioIo::new(server), may_forward, &exchange, scrubber).await;
        }
        drop(guard);
    });
    Ok(response.map(|_| full_body("")))
}
