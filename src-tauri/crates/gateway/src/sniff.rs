//! Tells what a connection speaks from its first bytes.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use bytes::{Buf, BytesMut};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};

#[cfg(test)]
mod properties;

pub trait Duplex: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Duplex for T {}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Speech {
    Tls,
    Http1,
    Http2,
    Other,
}

/// None while more bytes could change the answer.
fn classify(bytes: &[u8]) -> Option<Speech> {
    let method = bytes.iter().take_while(|byte| byte.is_ascii_uppercase() || **byte == b'-').count();
    Some(match bytes.split_at(method) {
        _ if method > 20 => Speech::Other,
        ([], [0x16]) | (_, [] | [b' ']) => return None,
        ([], [0x16, 3, ..]) => Speech::Tls,
        (b"PRI", [b' ', b'*', ..]) => Speech::Http2,
        (b"CONNECT", [b' ', ..]) | ([_, _, _, ..], [b' ', b'/' | b'*', ..]) => Speech::Http1,
        ([_, _, _, ..], [b' ', target @ ..])
            if target.starts_with(b"http://") || target.starts_with(b"https://") =>
        {
            Speech::Http1
        }
        ([_, _, _, ..], [b' ', target @ ..])
            if b"http://".starts_with(target) || b"https://".starts_with(target) =>
        {
            return None;
        }
        _ => Speech::Other,
    })
}

/// A stream whose first bytes can be looked at, and are still there to be read.
pub struct Peeked<'a> {
    pub first: BytesMut,
    /// Ignore failed writes, so that all that a client sent before it left is still read.
    pub hear_out: bool,
    stream: Box<dyn Duplex + 'a>,
}

impl<'a> Peeked<'a> {
    pub fn new(stream: impl Duplex + 'a) -> Self {
        Self { first: BytesMut::new(), hear_out: false, stream: Box::new(stream) }
    }

    /// Adds to `first`. False if the other side has left, or has paused in the middle of what it was saying.
    pub async fn peek_more(&mut self) -> bool {
        let patience = if self.first.is_empty() { Duration::MAX } else { Duration::from_secs(2) };
        self.first.reserve(4096);
        matches!(tokio::time::timeout(patience, self.stream.read_buf(&mut self.first)).await, Ok(Ok(1..)))
    }

    /// Waits for the client to speak or leave. Nothing is lost if this is cancelled.
    pub async fn speech(&mut self) -> Speech {
        while classify(&self.first).is_none() && self.peek_more().await {}
        classify(&self.first).unwrap_or(Speech::Other)
    }

    fn excuse<T>(&self, result: io::Result<T>, instead: T) -> io::Result<T> {
        result.or_else(|error| if self.hear_out { Ok(instead) } else { Err(error) })
    }
}

/// Spots HTTP or TLS that was spelled or paced so as to pass for something else, and so to avoid the check of
/// its host name. Servers forgive blank lines, odd spacing and lower case.
#[derive(Default)]
pub struct Disguise {
    /// The end of the first line so far.
    tail: Vec<u8>,
    seen: usize,
    cleared: bool,
}

impl Disguise {
    /// Takes a stream piece by piece. True as soon as a piece must not be passed on.
    pub fn is_in(&mut self, piece: &[u8]) -> bool {
        // Rust's white space lacks the vertical tab, which a server may take for a space.
        let is_blank = |byte: &u8| byte.is_ascii_whitespace() || *byte == 0x0b;
        for byte in piece {
            self.cleared |= *byte == b'\n' && self.seen > 0;
            if self.cleared {
                return false;
            }
            self.seen += usize::from(!is_blank(byte));
            self.tail.drain(..self.tail.len().saturating_sub(5));
            self.tail.push(byte.to_ascii_uppercase());
            let is_http = matches!(&self.tail[..], [space, b'H', b'T', b'T', b'P', b'/'] if is_blank(space));
            if is_http || self.tail == [0x16, 3] {
                return true;
            }
        }
        false
    }
}

impl AsyncRead for Peeked<'_> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buf: &mut ReadBuf) -> Poll<io::Result<()>> {
        if self.first.is_empty() {
            return Pin::new(&mut self.stream).poll_read(cx, buf);
        }
        let length = self.first.len().min(buf.remaining());
        buf.put_slice(&self.first[..length]);
        self.first.advance(length);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Peeked<'_> {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context, buf: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, buf).map(|result| self.excuse(result, buf.len()))
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        bufs: &[io::IoSlice],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream)
            .poll_write_vectored(cx, bufs)
            .map(|result| self.excuse(result, bufs.iter().map(|buf| buf.len()).sum()))
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx).map(|result| self.excuse(result, ()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn disguised_http_and_tls_are_spotted_one_byte_at_a_time() {
        let is_spotted = |bytes: &[u8]| {
            let mut disguise = Disguise::default();
            bytes.chunks(1).any(|piece| disguise.is_in(piece))
        };
        assert!(
            [&b"\r\n\r\nGET / HTTP/1.1"[..], b"get\t/\thttp/1.1", b"\x16\x03\x01"]
                .into_iter()
                .all(is_spotted)
        );
        assert!(
            ![&b"SSH-2.0-x\r\n"[..], b"EHLO me\r\nDATA\r\nabout HTTP/2", b"\0\x16\x03"]
                .into_iter()
                .any(is_spotted)
        );
    }

    #[test]
    fn the_answer_is_the_same_however_few_bytes_have_come() {
        let cases: [(&[u8], Speech); 8] = [
            (b"\x16\x03\x01\x02", Speech::Tls),
            (b"GET / HTTP/1.1\r\n", Speech::Http1),
            (b"POST http://a.test/ HTTP/1.1", Speech::Http1),
            (b"CONNECT a.test:1 HTTP/1.1", Speech::Http1),
            (b"PRI * HTTP/2.0", Speech::Http2),
            (b"SSH-2.0-x\r\n", Speech::Other),
            (b"GET hkey\r\n", Speech::Other),
            (b"EHLO me\r\n", Speech::Other),
        ];
        for (bytes, speech) in cases {
            assert_eq!(classify(bytes), Some(speech));
            assert!(
                (0..bytes.len()).all(|length| classify(&bytes[..length]).is_none_or(|early| early == speech))
            );
        }
    }
}
