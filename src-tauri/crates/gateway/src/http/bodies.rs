//! Bodies on their way to and from real hosts.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use aws_lc_rs::digest;
use bytes::{Bytes, BytesMut};
use http_body_util::BodyExt;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{BoxError, headers};
use crate::{
    exchange::{Exchange, KEPT_BYTES},
    secret::Scrubber,
};

type NextFrame = Option<Result<Frame<Bytes>, BoxError>>;

/// A request's body. Each piece has been searched and recorded before it gets here.
pub struct RequestBody {
    /// The beginning of the body, which is read before any of the request goes out.
    start: BytesMut,
    /// The share that `start` takes of what all requests may hold.
    held: Vec<OwnedSemaphorePermit>,
    /// The frame or error that came after `start`, unless reading stopped for another reason.
    next: Option<NextFrame>,
    rest: Incoming,
    exchange: Exchange,
}

impl RequestBody {
    /// Reads as much as is kept, or as comes promptly, so that the request's event can show it. A request that
    /// is to go out is held for longer, so that none of it leaves if it turns out to carry a marker.
    pub async fn begin(mut rest: Incoming, exchange: Exchange, budget: &Arc<Semaphore>) -> Self {
        const BRIEF_HOLD: Duration = Duration::from_millis(250);
        const MAX_HOLD: Duration = Duration::from_secs(3);
        const MAX_HELD_BYTES: usize = 4 << 20;
        let deadline =
            tokio::time::Instant::now() + if exchange.is_worth_holding() { MAX_HOLD } else { BRIEF_HOLD };
        let (mut start, mut held, mut next) = (BytesMut::new(), Vec::new(), None);
        while next.is_none() {
            if start.len() >= KEPT_BYTES * (held.len() + 1) {
                let is_wanted = start.len() < MAX_HELD_BYTES && exchange.is_worth_holding();
                match budget.clone().try_acquire_many_owned(KEPT_BYTES as u32) {
                    Ok(share) if is_wanted => held.push(share),
                    _ => break,
                }
            }
            let Ok(frame) = tokio::time::timeout_at(deadline, rest.frame()).await else { break };
            next = add_data(&mut start, frame);
        }
        Self { start, held, next, rest, exchange }
    }

    /// The whole body, if it is no longer than `most` and ends soon.
    pub async fn whole(&mut self, most: usize) -> Option<&[u8]> {
        let deadline = tokio::time::Instant::now() + Duration::from_secs(10);
        while self.next.is_none() && self.start.len() <= most {
            let frame = tokio::time::timeout_at(deadline, self.rest.frame()).await.ok()?;
            self.next = add_data(&mut self.start, frame);
        }
        (matches!(self.next, Some(None)) && self.start.len() <= most).then_some(&self.start[..])
    }

    /// Whether the program left, or broke the framing, while the body was held.
    pub fn is_broken(&self) -> bool {
        matches!(self.next, Some(Some(Err(_))))
    }

    /// Reads to the end of a body that goes nowhere.
    pub async fn drain(mut self) {
        (self.start, self.held) = Default::default();
        while let Some(Ok(_)) = std::future::poll_fn(|cx| self.poll_rest(cx)).await {}
    }

    fn poll_rest(&mut self, cx: &mut Context) -> Poll<NextFrame> {
        Poll::Ready(match self.next.take() {
            Some(next) => next,
            None => ready!(Pin::new(&mut self.rest).poll_frame(cx)).map(|frame| Ok(frame?)),
        })
    }
}

/// Adds a frame's data to `start`. Anything else is given back: trailers, an error or the end.
fn add_data(start: &mut BytesMut, frame: Option<hyper::Result<Frame<Bytes>>>) -> Option<NextFrame> {
    match frame.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref()) {
        Some(data) => {
            start.extend_from_slice(data);
            None
        }
        None => Some(frame.map(|frame| Ok(frame?))),
    }
}

impl Body for RequestBody {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<NextFrame> {
        if !self.start.is_empty() {
            return Poll::Ready(Some(Ok(Frame::data(std::mem::take(&mut self.start).freeze()))));
        }
        self.held.clear();
        let next = ready!(self.poll_rest(cx));
        Poll::Ready(if self.exchange.may_forward().is_ok() {
            next
        } else {
            Some(Err("it carried a marker".into()))
        })
    }

    fn is_end_stream(&self) -> bool {
        self.start.is_empty() && matches!(self.next, Some(None))
    }

    fn size_hint(&self) -> SizeHint {
        self.rest
            .size_hint()
            .exact()
            .map(|rest| SizeHint::with_exact(rest + self.start.len() as u64))
            .unwrap_or_default()
    }
}

/// The body of a real host's response, with any secret scrubbed out.
pub struct ResponseBody {
    pub body: Incoming,
    pub exchange: Exchange,
    pub scrubber: Scrubber,
    /// The hash so far of a followed download.
    pub hash: Option<digest::Context>,
    /// What follows the scrubber's last piece.
    pub last: Option<NextFrame>,
    pub _permit: OwnedSemaphorePermit,
}

impl ResponseBody {
    fn finish_hash(&mut self) {
        if let Some(hash) = self.hash.take() {
            self.exchange.set_received_sha256(hex::encode(hash.finish()));
        }
    }
}

impl Body for ResponseBody {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<NextFrame> {
        if let Some(last) = self.last.replace(None) {
            return Poll::Ready(last);
        }
        self.last = None;
        let last =
            match ready!(Pin::new(&mut self.body).poll_frame(cx)).map(|frame| frame.map(Frame::into_data)) {
                Some(Ok(Ok(data))) => {
                    self.exchange.received(data.len());
                    if let Some(hash) = &mut self.hash {
                        hash.update(&data);
                    }
                    // A body that says it has ended is not asked for more.
                    if self.body.is_end_stream() {
                        self.finish_hash();
                    }
                    return Poll::Ready(Some(Ok(Frame::data(self.scrubber.pass(data)))));
                }
                // What the scrubber holds may be most of a secret, so it is not passed on.
                Some(Err(error)) => {
                    tracing::debug!(%error, "a real host's response broke off");
                    return Poll::Ready(Some(Err(error.into())));
                }
                Some(Ok(Err(mut trailers))) => {
                    trailers
                        .trailers_mut()
                        .into_iter()
                        .for_each(|trailers| headers::scrub(trailers, &self.scrubber));
                    Some(Ok(trailers))
                }
                None => None,
            };
        self.finish_hash();
        let held = self.scrubber.finish();
        if held.is_empty() {
            return Poll::Ready(last);
        }
        self.last = Some(last);
        Poll::Ready(Some(Ok(Frame::data(held))))
    }

    fn is_end_stream(&self) -> bool {
        !self.scrubber.is_needed() && self.body.is_end_stream()
    }
}
