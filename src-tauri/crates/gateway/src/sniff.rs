//! Tells what a connection speaks from its first bytes.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use bytes::{Buf, BytesMut};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};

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
        ([], [0x16]) | (_, [] | [b' ']) if method <= 20 => return None,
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
pub struct Peeked {
    pub first: BytesMut,
    stream: Box<dyn Duplex>,
}

impl Peeked {
    pub fn new(stream: impl Duplex + 'static) -> Self {
        Self { first: BytesMut::new(), stream: Box::new(stream) }
    }

    /// Waits for the other side to send anything at all, or leave.
    pub async fn wait_for_bytes(&mut self) {
        self.first.reserve(4096);
        let _ = self.stream.read_buf(&mut self.first).await;
    }

    /// Waits for the client to speak or leave. Nothing is lost if this is cancelled.
    pub async fn speech(&mut self) -> Speech {
        const PATIENCE: Duration = Duration::from_secs(2);
        loop {
            if let Some(speech) = classify(&self.first) {
                return speech;
            }
            let wait = if self.first.is_empty() { Duration::MAX } else { PATIENCE };
            self.first.reserve(4096);
            if !matches!(tokio::time::timeout(wait, self.stream.read_buf(&mut self.first)).await, Ok(Ok(1..)))
            {
                return Speech::Other;
            }
        }
    }
}

impl AsyncRead for Peeked {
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

impl AsyncWrite for Peeked {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context, buf: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, buf)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        bufs: &[io::IoSlice],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(cx, bufs)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
