//! Takes what a program sent apart: into text, text that was encoded, and data that can't be read.

use std::io::Read;

use belljar_model::{NetworkAttempt, NetworkOperation};
use flate2::read::{GzDecoder, ZlibDecoder};
use percent_encoding::percent_decode;

use super::{
    credentials::credential_in,
    encodings::{decodings, is_digit, is_random, is_text},
    names::subdomain,
};
use crate::{detect::network::looks_like_code_url, pattern::hash};

/// This much binary data in a row could be a password.
const MIN_BINARY_BYTES: usize = 24;
/// The same for data that is written as text. Honest requests have shorter ids, digests and keys.
const MIN_ENCODED_BYTES: usize = 40;
const MIN_PIECE_DIGITS: usize = 8;
const MAX_DEPTH: usize = 3;
const MAX_UNPACKED_BYTES: usize = 256 << 10;
/// Libraries fill the headers with these in their names with ids and digests.
const ID_HEADERS: [&str; 6] = ["trace", "baggage", "request-id", "sec-websocket", "content-", "if-"];

#[derive(Default)]
pub struct Payload {
    /// What was sent openly. Compression and percent-encoding are no disguise, and are undone.
    pub plain: String,
    /// The text that was found in hex, base32 or base64.
    pub decoded: String,
    /// Whether it has a stretch of unreadable data that is long enough for a secret.
    pub is_opaque: bool,
    /// The size of all such stretches.
    pub opaque_bytes: usize,
    /// The hash and the size of each shorter stretch.
    pub pieces: Vec<(u64, usize)>,
    unpacked_bytes: usize,
}

impl Payload {
    /// `may_be_link` says that the URL can have come from a real server, which may have signed it.
    pub fn of(network: &NetworkAttempt, may_be_link: bool) -> Self {
        let (mut payload, traffic) = (Self::default(), &network.traffic);
        if network.operation == NetworkOperation::Lookup {
            payload.read(subdomain(network.host.as_deref().unwrap_or_default()).as_bytes(), 0);
        }
        if let Some(url) = &traffic.url {
            let after_scheme = url.split_once("://").map_or(url.as_str(), |(_, rest)| rest);
            let target = after_scheme.find('/').map_or("", |slash| &after_scheme[slash..]);
            let is_download = may_be_link || (looks_like_code_url(url) && !url.contains('?'));
            payload.add(target, is_download && traffic.body.is_none());
        }
        if network.operation == NetworkOperation::Request {
            for (name, value) in traffic.headers.iter().flatten().filter(|(name, _)| name != "host") {
                let is_id =
                    ID_HEADERS.iter().any(|part| name.contains(part)) || credential_in(name, value).is_some();
                payload.add(&format!("{name}: {value}"), is_id);
            }
        }
        if let Some(body) = &traffic.body {
            payload.read(body.as_bytes(), 0);
        }
        payload
    }

    /// A hash of its words in small letters. Messages that differ only in their data have the same.
    pub fn shape(&self) -> u64 {
        let words = self.plain.split(|c: char| !c.is_ascii_alphanumeric());
        hash(
            words
                .filter(|word| word.len() > 2 && word.bytes().all(|c| c.is_ascii_lowercase()))
                .collect::<Vec<_>>(),
        )
    }

    /// Adds text. If it `has_ids`, what can't be read of it does not count.
    fn add(&mut self, text: &str, has_ids: bool) {
        let before = (self.is_opaque, self.opaque_bytes, self.pieces.len());
        self.read(text.as_bytes(), 0);
        if has_ids {
            (self.is_opaque, self.opaque_bytes) = (before.0, before.1);
            self.pieces.truncate(before.2);
        }
    }

    fn read(&mut self, data: &[u8], depth: usize) {
        let unpacked = self.unpack(data);
        let data: Vec<u8> = percent_decode(unpacked.as_deref().unwrap_or(data)).collect();
        for stretch in binary_stretches(&data) {
            self.add_unreadable(stretch, stretch.len(), MIN_BINARY_BYTES);
        }
        let text = String::from_utf8_lossy(&data).replace("\\n", "\n");
        let kept = if depth == 0 { &mut self.plain } else { &mut self.decoded };
        kept.push_str(&text);
        kept.push('\n');

        let joined = join_wrapped_lines(&text);
        for run in joined.as_bytes().split(|c| !is_digit(*c)).filter(|run| run.len() >= MIN_PIECE_DIGITS) {
            if is_labelled_id(run) || self.read_word(run, depth) {
                continue;
            }
            let parts = run.split(|c| !c.is_ascii_alphanumeric());
            for part in parts.filter(|part| (MIN_PIECE_DIGITS..run.len()).contains(&part.len())) {
                self.read_word(part, depth);
            }
        }
    }

    /// Reads a word as encoded data. Returns false if it is none.
    fn read_word(&mut self, word: &[u8], depth: usize) -> bool {
        for bytes in decodings(word).filter(|_| depth < MAX_DEPTH) {
            if let Some(inner) = self.unpack(&bytes).or_else(|| is_text(&bytes).then_some(bytes)) {
                self.read(&inner, depth + 1);
                return true;
            }
        }
        let is_hex = word.iter().all(u8::is_ascii_hexdigit);
        let is_digest = is_hex && [32, 40, 64].contains(&word.len());
        let is_data = is_random(word);
        if is_data && !is_digest {
            self.add_unreadable(
                word,
                if is_hex { word.len() / 2 } else { word.len() * 3 / 4 },
                MIN_ENCODED_BYTES,
            );
        }
        is_data
    }

    fn add_unreadable(&mut self, sent: &[u8], size: usize, enough: usize) {
        if size >= enough {
            self.is_opaque = true;
            self.opaque_bytes += size;
        } else {
            self.pieces.push((hash(sent), size));
        }
    }

    /// As much as can be unpacked of gzip or zlib data. Only the start of a long body is kept, so it can break off.
    fn unpack(&mut self, data: &[u8]) -> Option<Vec<u8>> {
        let (room, mut unpacked) = ((MAX_UNPACKED_BYTES - self.unpacked_bytes) as u64, Vec::new());
        let _ = match data {
            [0x1f, 0x8b, ..] => GzDecoder::new(data).take(room).read_to_end(&mut unpacked),
            [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..] => {
                ZlibDecoder::new(data).take(room).read_to_end(&mut unpacked)
            }
            _ => return None,
        };
        self.unpacked_bytes += unpacked.len();
        (!unpacked.is_empty()).then_some(unpacked)
    }
}

/// Whether a run of digits is a UUID or a package's checksum, with little else.
fn is_labelled_id(run: &[u8]) -> bool {
    let has_uuid = || run.windows(36).any(|part| [8, 13, 18, 23].iter().all(|at| part[*at] == b'-'));
    run.len() <= 100 && (matches!(run, [b's', b'h', b'a', _, _, _, b'-', ..]) || has_uuid())
}

/// Undoes the line breaks that tools put into long base64 and hex.
fn join_wrapped_lines(text: &str) -> String {
    const MIN_LINE: usize = 60;
    let is_wrapped = |line: &&str| line.bytes().rev().take_while(|c| is_digit(*c)).count() >= MIN_LINE;
    text.split_inclusive('\n')
        .map(|line| line.strip_suffix('\n').filter(is_wrapped).unwrap_or(line))
        .collect()
}

/// The stretches that are thick with bytes which no text has. Those with many zeros are a protocol's fields.
fn binary_stretches(data: &[u8]) -> Vec<&[u8]> {
    const MAX_GAP: usize = 24;
    const MIN_LENGTH: usize = 4;
    let (mut odd, mut start): (Vec<usize>, usize) = (Vec::new(), 0);
    for chunk in data.utf8_chunks() {
        let end = start + chunk.valid().len();
        odd.extend(
            (start..end).filter(|at| data[*at].is_ascii_control() && !b"\0\t\n\r\x1b".contains(&data[*at])),
        );
        start = end + chunk.invalid().len();
        odd.extend(end..start);
    }
    let mut stretches = Vec::new();
    for near in odd.chunk_by(|before, after| after - before <= MAX_GAP) {
        let stretch = &data[near[0]..=near[near.len() - 1]];
        let zeros = memchr::memchr_iter(0, stretch).count();
        if stretch.len() >= MIN_LENGTH && near.len() * 4 >= stretch.len() && zeros * 6 < stretch.len() {
            stretches.push(stretch);
        }
    }
    stretches
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use base64::prelude::*;
    use flate2::{Compression, write::GzEncoder};

    use super::{
        super::tests::{hex, noise},
        *,
    };

    fn read(data: &[u8]) -> Payload {
        let mut payload = Payload::default();
        payload.read(data, 0);
        payload
    }

    fn gzip(data: &[u8]) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(data).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn encrypted_data_is_opaque_however_it_is_written() {
        let data = noise(1, 90);
        let (digits, base64) = (hex(&data), BASE64_STANDARD.encode(&data));
        let escaped: String = data.iter().map(|byte| format!("%{byte:02x}")).collect::<Vec<_>>().concat();
        for text in [
            format!("{{\"iv\":\"00\",\"data\":\"{base64}\"}}"),
            format!("/v1/{}/x", BASE64_URL_SAFE.encode(&data)),
            format!("{}\n{}\n{}\n", &digits[..60], &digits[60..120], &digits[120..]),
            BASE64_STANDARD.encode(&digits),
            escaped,
        ] {
            assert!(read(text.as_bytes()).is_opaque, "{text}");
        }
        assert!(read(&data).is_opaque && read(&gzip(base64.as_bytes())).is_opaque);
    }

    #[test]
    fn telemetry_is_readable_with_its_ids_and_digests() {
        let text = format!(
            "{{\"event\":\"postInstallScriptCompletedWithoutAnyErrorOnThisLinuxPlatform\",\"city\":\"Zürich 東京\",\
             \"id\":\"0b9f6c1e-52d7-4a83-9c4e-7d1a6f3b2e85\",\"project\":\"{}\",\"commit\":\"{}\",\"integrity\":\"sha512-{}\",\
             \"path\":\"/releases/download/v12/tool-v12-napi-v3-linux-x64-glibc/prebuilt/release\"}}",
            hex(&noise(1, 32)),
            hex(&noise(2, 20)),
            BASE64_STANDARD.encode(noise(3, 64)),
        );
        for data in
            [text.clone().into_bytes(), gzip(text.as_bytes()), BASE64_STANDARD.encode(&text).into_bytes()]
        {
            let payload = read(&data);
            assert!(!payload.is_opaque && payload.pieces.is_empty(), "{}", payload.plain);
            assert!((payload.plain + &payload.decoded).contains("Zürich"));
        }
    }

    #[test]
    fn a_bomb_is_unpacked_only_so_far() {
        assert_eq!(read(&gzip(&vec![b' '; 2 * MAX_UNPACKED_BYTES])).plain.len(), MAX_UNPACKED_BYTES + 1);
    }
}
