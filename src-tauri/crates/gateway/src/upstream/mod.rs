//! The gateway as a client of real hosts.

mod dial;
mod verbatim;

use std::{
    error::Error,
    io,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use belljar_model::Attempt;
use bytes::Bytes;
use http_body_util::{BodyExt, Limited};
use hyper::{Request, Response, Uri, body::Incoming, header, rt::ReadBufCursor};
use hyper_util::{
    client::legacy::{
        Client,
        connect::{Connected, Connection},
    },
    rt::{TokioExecutor, TokioIo, TokioTimer},
};
use url::Url;

use self::dial::{Dialler, Purpose, Refusal, unreachable};
use crate::{
    Rules,
    http::{self, Body, Verbatim},
    registry::Origin,
    sniff::Duplex,
};

pub const PRIVATE: &str =
    "That is an address on your own machine or network. Only a host that you wrote out exactly may have one.";

pub struct Upstream {
    dialler: Arc<Dialler>,
    client: Client<Connector, Body>,
    upgrades: Client<Connector, Body>,
}

impl Upstream {
    pub fn new(rules: Arc<Rules>) -> Self {
        let dialler = Arc::new(Dialler::new(rules));
        let client = |purpose: Purpose| {
            let mut builder = Client::builder(TokioExecutor::new());
            builder
                .pool_timer(TokioTimer::new())
                .pool_max_idle_per_host(16)
                .http1_title_case_headers(true)
                .http1_max_buf_size(128 * 1024);
            builder.build(Connector(dialler.clone(), purpose))
        };
        Self { client: client(Purpose::Http), upgrades: client(Purpose::Http1), dialler }
    }

    /// Whether a host has an address that it may have. It is not contacted.
    pub(crate) async fn check(&self, host: &str, port: u16) -> Result<(), Attempt> {
        if self.dialler.rules.may_be_private(host, port) {
            return Ok(());
        }
        self.dialler.addresses(host, port).await.map(drop).map_err(|refusal| refusal.0)
    }

    /// Whether a registry's index is on the user's own machine or network. One that only a proxy can find is.
    pub async fn is_private(&self, url: &Url) -> bool {
        let addresses = self
            .dialler
            .addresses(url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or(0))
            .await;
        !addresses
            .is_ok_and(|addresses| addresses.iter().any(|address| crate::rules::is_public(address.ip())))
    }

    pub(crate) async fn open(&self, host: &str, port: u16, tls: bool) -> Result<Box<dyn Duplex>, Attempt> {
        self.dialler
            .dial(host, port, tls, Purpose::Stream)
            .await
            .map(|dialled| dialled.stream)
            .map_err(|refusal| refusal.0)
    }

    /// Sends a request to `origin`, whatever its URI and Host header said, with any secret that is due.
    pub(crate) async fn send(
        &self,
        origin: Origin<'_>,
        request: Request<Body>,
    ) -> Result<Response<Incoming>, Attempt> {
        let Origin { tls, host, port } = origin;
        let (mut head, body) = request.into_parts();
        let target = http::target(&head).to_owned();
        let verbatim = std::mem::take(&mut head.extensions).remove::<Verbatim>();
        let mut request = Request::from_parts(head, body);
        let is_upgrade = request.headers().contains_key(header::UPGRADE);
        let secrets = if is_upgrade {
            Vec::new()
        } else {
            self.dialler.rules.secret_headers(origin, request.method().as_str(), &target)
        };
        let by_proxy = self.dialler.proxy(host, port, tls).filter(|_| {
            !tls && !is_upgrade && verbatim.is_none() && self.dialler.rules.may_be_private(host, port)
        });

        let headers = request.headers_mut();
        headers.remove(header::HOST);
        for (name, value) in secrets.into_iter().chain(
            by_proxy.and_then(|proxy| Some((header::PROXY_AUTHORIZATION, proxy.basic_auth()?.clone()))),
        ) {
            headers.insert(name, value);
        }
        let authority =
            if port == if tls { 443 } else { 80 } { host.to_owned() } else { format!("{host}:{port}") };
        *request.version_mut() = hyper::Version::HTTP_11;
        if let Some(Verbatim { bytes, .. }) = verbatim {
            let server =
                self.dialler.dial(host, port, tls, Purpose::Http1).await.map_err(|refusal| refusal.0)?;
            return verbatim::send(server.stream, &authority, &bytes, request).await.map_err(http::broke_off);
        }
        let uri = Uri::builder()
            .scheme(if tls { "https" } else { "http" })
            .authority(authority)
            .path_and_query(target)
            .build();
        *request.uri_mut() = uri.map_err(|error| unreachable(error).0)?;

        let client = if is_upgrade { &self.upgrades } else { &self.client };
        client.request(request).await.map_err(|error| {
            let causes = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
            let refusal = causes.clone().find_map(|cause| cause.downcast_ref::<Refusal>()).cloned();
            refusal.map_or_else(|| http::broke_off(causes.last().unwrap_or(&error)), |refusal| refusal.0)
        })
    }

    /// Reads a page of a registry's, through its redirects. The result has the URL that it ended at.
    pub async fn fetch(&self, mut url: Url, accept: &'static str) -> Result<(Url, Bytes), String> {
        const LARGEST: usize = 16 << 20;
        for _ in 0..5 {
            let origin = Origin {
                tls: url.scheme() == "https",
                host: url.host_str().unwrap_or_default(),
                port: url.port_or_known_default().unwrap_or(0),
            };
            let request = Request::get(&url[url::Position::BeforePath..url::Position::AfterQuery])
                .header(header::ACCEPT, accept);
            let request = request
                .header(header::USER_AGENT, http::USER_AGENT)
                .body(http::whole(""))
                .map_err(|error| error.to_string())?;
            let response =
                self.send(origin, request).await.map_err(|attempt| attempt.reason.unwrap_or_default())?;
            match response
                .headers()
                .get(header::LOCATION)
                .and_then(|location| url.join(location.to_str().ok()?).ok())
            {
                Some(next) if response.status().is_redirection() => url = next,
                _ if !response.status().is_success() => {
                    return Err(format!("It answered {}.", response.status()));
                }
                _ => {
                    return Ok((
                        url,
                        Limited::new(response.into_body(), LARGEST)
                            .collect()
                            .await
                            .map_err(|error| format!("{error}."))?
                            .to_bytes(),
                    ));
                }
            }
        }
        Err("It redirected too often.".to_owned())
    }
}

#[derive(Clone)]
struct Connector(Arc<Dialler>, Purpose);

impl tower_service::Service<Uri> for Connector {
    type Response = Link;
    type Error = Refusal;
    type Future = Pin<Box<dyn Future<Output = Result<Link, Refusal>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Refusal>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let Self(dialler, purpose) = self.clone();
        Box::pin(async move {
            let tls = uri.scheme_str() == Some("https");
            let port = uri.port_u16().unwrap_or(if tls { 443 } else { 80 });
            let dialled = dialler.dial(uri.host().unwrap_or_default(), port, tls, purpose).await?;
            Ok(Link { io: TokioIo::new(dialled.stream), http2: dialled.http2, is_proxy: dialled.is_proxy })
        })
    }
}

/// A connection as hyper's pool wants it.
struct Link {
    io: TokioIo<Box<dyn Duplex>>,
    http2: bool,
    is_proxy: bool,
}

impl Connection for Link {
    fn connected(&self) -> Connected {
        let connected = Connected::new().proxy(self.is_proxy);
        if self.http2 { connected.negotiated_h2() } else { connected }
    }
}

impl hyper::rt::Read for Link {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buf: ReadBufCursor) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_read(cx, buf)
    }
}

impl hyper::rt::Write for Link {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context, buf: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.io).poll_write(cx, buf)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_shutdown(cx)
    }
}
