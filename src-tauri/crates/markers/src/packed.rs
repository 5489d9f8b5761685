//! Unpacks compressed data wherever it begins, and as far as it has arrived.

use std::io::Read;

use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};

#[derive(Debug, Clone, Copy)]
pub enum Format {
    Gzip,
    /// Also each object of a git push.
    Zlib,
    /// It has no signature, so it is tried only where data begins.
    Deflate,
    /// One entry.
    Zip,
    Xz,
    Bzip2,
}

pub fn starts(data: &[u8]) -> impl Iterator<Item = (usize, Format)> {
    (0..data.len()).filter_map(|at| {
        let format = match data[at..] {
            [0x1f, 0x8b, 8, ..] => Format::Gzip,
            [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..] => Format::Zlib,
            [b'P', b'K', 3, 4, _, _, _, _, 8, 0, ..] => Format::Zip,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Format::Xz,
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, ..] => Format::Bzip2,
            [first, ..] if at == 0 && matches!(first & 6, 2 | 4) => Format::Deflate,
            _ => return None,
        };
        Some((at, format))
    })
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zlib => "zlib",
            Self::Deflate => "deflate",
            Self::Zip => "zip",
            Self::Xz => "xz",
            Self::Bzip2 => "bzip2",
        }
    }

    /// Takes what it yields out of `room`, and something for the try itself.
    pub fn unpack(self, data: &[u8], room: &mut usize) -> Vec<u8> {
        const LARGEST: usize = 16 << 20;
        const TRY: usize = 4096;
        /// Enough for `xz -9`, whose dictionary is touched only as far as it is filled.
        const XZ_MEMORY_KB: u32 = 70 * 1024;
        let Some(left) = room.checked_sub(TRY) else { return Vec::new() };
        let reader: Box<dyn Read> = match self {
            Self::Gzip => Box::new(MultiGzDecoder::new(data)),
            Self::Zlib => Box::new(ZlibDecoder::new(data)),
            Self::Deflate => Box::new(DeflateDecoder::new(data)),
            Self::Zip => Box::new(DeflateDecoder::new(zip_contents(data).unwrap_or_default())),
            Self::Xz => Box::new(lzma_rust2::XzReader::new_mem_limit(data, true, XZ_MEMORY_KB)),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(data)),
        };
        let mut unpacked = Vec::new();
        // An error comes after whatever could be read.
        let _ = reader.take(left.min(LARGEST) as u64).read_to_end(&mut unpacked);
        *room = left - unpacked.len();
        unpacked
    }
}

/// What follows an entry's header, its name and its extra field.
fn zip_contents(entry: &[u8]) -> Option<&[u8]> {
    let length = |at: usize| Some(usize::from(u16::from_le_bytes(*entry.get(at..)?.first_chunk()?)));
    entry.get(30 + length(26)? + length(28)?..)
}
