//! Bodies that are recorded as they stream past.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use bytes::{Bytes, BytesMut};
use http_body_util::BodyExt;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use tokio::sync::OwnedSemaphorePermit;

use super::{Failure, headers};
use crate::{
    log::{Exchange, KEPT_BYTES},
    secret::Scrubber,
};

type Next = Option<Result<Frame<Bytes>, Failure>>;

/// A request's body.
pub struct Outgoing {
    pub start: BytesMut,
    /// What ended the start, if it was not a pause.
    next: Option<Next>,
    rest: Incoming,
    exchange: Exchange,
}

impl Outgoing {
    /// Reads as much as is kept, or as comes promptly, so that the request's event can show it. A request that
    /// is to go out is held for longer, so that none of it leaves if it turns out to carry a marker.
    pub async fn begin(mut rest: Incoming, exchange: Exchange) -> Self {
        const PROMPTLY: Duration = Duration::from_millis(250);
        const LONGEST_HOLD: Duration = Duration::from_secs(3);
        let deadline =
            tokio::time::Instant::now() + if exchange.is_worth_holding() { LONGEST_HOLD } else { PROMPTLY };
        let (mut start, mut next) = (BytesMut::new(), None);
        while (start.len() < KEPT_BYTES || exchange.is_worth_holding())
            && next.is_none()
            && let Ok(frame) = tokio::time::timeout_at(deadline, rest.frame()).await
        {
            match frame.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref()) {
                Some(data) => {
                    exchange.sent(data);
                    start.extend_from_slice(data);
                }
                None => next = Some(frame.map(|frame| Ok(frame?))),
            }
        }
        Self { start, next, rest, exchange }
    }

    /// Reads to the end of a body that goes nowhere.
    pub async fn drain(&mut self) {
        while let Some(Ok(_)) = std::future::poll_fn(|cx| self.poll_rest(cx)).await {}
    }

    fn poll_rest(&mut self, cx: &mut Context) -> Poll<Next> {
        let next = match self.next.take() {
            Some(next) => next,
            None => ready!(Pin::new(&mut self.rest).poll_frame(cx)).map(|frame| Ok(frame?)),
        };
        if let Some(Ok(frame)) = &next {
            frame.data_ref().into_iter().for_each(|data| self.exchange.sent(data));
            // Trailers are sent too, so they are shown, after the body.
            let trailers = frame.trailers_ref().into_iter().flat_map(headers::list);
            trailers.for_each(|(name, value)| self.exchange.sent(format!("\n{name}: {value}").as_bytes()));
        }
        Poll::Ready(next)
    }
}

impl Body for Outgoing {
    type Data = Bytes;
    type Error = Failure;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Next> {
        if !self.start.is_empty() {
            return Poll::Ready(Some(Ok(Frame::data(std::mem::take(&mut self.start).freeze()))));
        }
        let next = ready!(self.poll_rest(cx));
        Poll::Ready(if self.exchange.carries_marker() {
            Some(Err("it carried a marker".into()))
        } else {
            next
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

/// A real host's answer.
pub struct Answer {
    pub body: Incoming,
    pub exchange: Exchange,
    pub scrubber: Scrubber,
    /// What follows the scrubber's last piece.
    pub last: Option<Next>,
    pub _place: OwnedSemaphorePermit,
}

impl Body for Answer {
    type Data = Bytes;
    type Error = Failure;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Next> {
        if let Some(last) = self.last.replace(None) {
            return Poll::Ready(last);
        }
        self.last = None;
        let last =
            match ready!(Pin::new(&mut self.body).poll_frame(cx)).map(|frame| frame.map(Frame::into_data)) {
                Some(Ok(Ok(data))) => {
                    self.exchange.received(data.len());
                    return Poll::Ready(Some(Ok(Frame::data(self.scrubber.pass(data)))));
                }
                // What is held may be most of a secret.
                Some(Err(error)) => return Poll::Ready(Some(Err(error.into()))),
                Some(Ok(Err(mut trailers))) => {
                    trailers
                        .trailers_mut()
                        .into_iter()
                        .for_each(|trailers| headers::scrub(trailers, &self.scrubber));
                    Some(Ok(trailers))
                }
                None => None,
            };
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
