//! Looks for decoys' markers in a request before any of it goes out.

use belljar_model::MarkerPlace;
use hyper::{header, http::request::Parts};

use super::target;
use crate::{connection::Connection, log::Exchange};

pub fn head(connection: &Connection, head: &Parts, is_download: bool, exchange: &Exchange) {
    let markers = &connection.gateway.log.markers;
    if is_download {
        exchange.set_download();
    }
    for part in [head.uri.to_string(), head.method.to_string()] {
        exchange.mark(markers.search(part.as_bytes(), MarkerPlace::Url));
    }
    for (name, value) in &head.headers {
        let is_login = name == header::AUTHORIZATION;
        let hits =
            markers.search(value.as_bytes(), if is_login { MarkerPlace::Login } else { MarkerPlace::Header });
        // A project's settings can have npm sign in with NPM_TOKEN. A download goes out without that header.
        if is_login && is_download {
            exchange.mention(hits);
        } else {
            exchange.mark(hits);
        }
        exchange.mark(markers.search(name.as_ref(), MarkerPlace::Header));
    }
}

/// Once as much of the body has come as is waited for.
pub fn whole(connection: &Connection, head: &Parts, body: &[u8], exchange: &Exchange) {
    exchange.settle();
    if !exchange.carries_marker() {
        exchange.mark(connection.gateway.log.markers.search_pieces(
            &connection.peer.host,
            target(head),
            body,
        ));
    }
}
