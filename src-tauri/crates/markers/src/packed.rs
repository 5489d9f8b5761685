//! Unpacks compressed data wherever it begins in a stream, and as it arrives.

use std::{collections::HashSet, ops::Range};

use belljar_model::Doubt;
use flate2::Crc;

use crate::{
    budget::Reservation,
    index::Found,
    layer::{Context, Layer, Lineage, Window},
    signatures::{self, Format, Start},
};

/// A decoder that began in the wrong place can run this far into data that is really compressed before it fails.
const OVERRUN: usize = 256;
/// A pattern that passes for deflate does so at each repeat, so only this many decoders read the same bytes.
const MOST_AT_ONCE: usize = 4;
/// What it costs to try a decoder, as a number of bytes to unpack.
const TRY: usize = 512;
/// Enough for `xz -9`, whose dictionary is touched only as far as it is filled.
const XZ_MEMORY_KB: u32 = 70 * 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Going,
    Ended,
    Failed,
}

enum Decoder {
    /// Unlike flate2's default decoder, this one fails at a reference to before its start, as wrong guesses make.
    Deflate(zlib_rs::Inflate),
    Xz(Box<lzma_rust2::XzStream>),
    Bzip2(bzip2::Decompress),
}

impl Decoder {
    /// Returns how many bytes it read and wrote.
    fn run(&mut self, input: &[u8], output: &mut [u8]) -> (usize, usize, Progress) {
        let (read, written) = self.totals();
        let has_ended = match self {
            Self::Deflate(decoder) => decoder
                .decompress(input, output, zlib_rs::InflateFlush::NoFlush)
                .map(|status| status == zlib_rs::Status::StreamEnd)
                .ok(),
            Self::Xz(decoder) => decoder
                .process(input, output, lzma_rust2::Action::Run)
                .map(|result| result.status == lzma_rust2::Status::StreamEnd)
                .ok(),
            Self::Bzip2(decoder) => {
                decoder.decompress(input, output).map(|status| status == bzip2::Status::StreamEnd).ok()
            }
        };
        let progress =
            has_ended.map_or(Progress::Failed, |ended| if ended { Progress::Ended } else { Progress::Going });
        ((self.totals().0 - read) as usize, (self.totals().1 - written) as usize, progress)
    }

    fn totals(&self) -> (u64, u64) {
        match self {
            Self::Deflate(decoder) => (decoder.total_in(), decoder.total_out()),
            Self::Xz(decoder) => (decoder.total_in(), decoder.total_out()),
            Self::Bzip2(decoder) => (decoder.total_in(), decoder.total_out()),
        }
    }
}

/// One stretch of compressed data.
struct Unpacker {
    format: Format,
    decoder: Decoder,
    progress: Progress,
    /// Where its header begins.
    start: usize,
    /// What the decoder has read.
    input: Range<usize>,
    /// Whether a failure shows that the data is damaged, and not that a guess was wrong.
    is_certain: bool,
    checksum: Crc,
    layer: Layer,
    _memory: Reservation,
}

impl Unpacker {
    fn new(format: Format, header: Range<usize>, lineage: Lineage, context: &Context) -> Result<Self, Doubt> {
        let budget = &context.markers.budget;
        budget.spend(TRY)?;
        let (_memory, decoder) = match format {
            Format::Xz => (
                budget.reserve(32 << 20)?,
                Decoder::Xz(lzma_rust2::XzStream::new_mem_limit(false, XZ_MEMORY_KB).into()),
            ),
            Format::Bzip2 => (budget.reserve(4 << 20)?, Decoder::Bzip2(bzip2::Decompress::new(false))),
            _ => (budget.reserve(48 << 10)?, Decoder::Deflate(zlib_rs::Inflate::new(false, 15))),
        };
        let lineage = Lineage { is_guess: lineage.is_guess || format.is_guess(), ..lineage };
        Ok(Self {
            format,
            decoder,
            progress: Progress::Going,
            start: header.start,
            input: header.end..header.end,
            is_certain: !lineage.is_guess,
            checksum: Crc::new(),
            layer: Layer::below(lineage, context)?,
            _memory,
        })
    }

    /// Unpacks and searches as much as has arrived. False once there is no more to do.
    fn advance(&mut self, window: &Window, context: &mut Context, found: &mut Vec<Found>) -> bool {
        let mut output = vec![0; 16 * 1024];
        let mut is_affordable = true;
        while self.progress == Progress::Going && is_affordable {
            let (read, written, progress) = self.decoder.run(window.from(self.input.end), &mut output);
            let is_idle = read + written == 0;
            let is_stuck = is_idle && window.end - self.input.end > OVERRUN;
            let progress = if is_stuck && progress == Progress::Going { Progress::Failed } else { progress };
            (self.input.end, self.progress) = (self.input.end + read, progress);
            is_affordable = context.check(context.markers.budget.spend(read.max(written))).is_some();
            self.checksum.update(&output[..written]);
            let is_last = progress != Progress::Going || !is_affordable || (is_idle && window.is_last);
            let inner = self.layer.feed(&output[..written], is_last, context).into_iter();
            found.extend(inner.map(|inner| inner.within(Some(self.format.name()), self.start..window.end)));
            if is_idle {
                break;
            }
        }
        let is_whole = match (self.progress, self.format) {
            _ if !is_affordable => return false,
            (Progress::Going, _) if !window.is_last => return true,
            // Deflate yields all that has arrived of it. The others hold back a part of a block.
            (Progress::Going, _) => matches!(self.decoder, Decoder::Deflate(_)),
            (Progress::Ended, Format::Gzip) => match window.from(self.input.end).first_chunk() {
                Some(checksum) => u32::from_le_bytes(*checksum) == self.checksum.sum(),
                None => return !window.is_last,
            },
            (progress, _) => progress == Progress::Ended,
        };
        // A program that reads a format has its signature in it, with nothing behind that decodes.
        let has_begun = self.start == 0
            || self.progress == Progress::Ended
            || self.layer.length().max(self.input.len()) >= OVERRUN;
        let damage =
            || Doubt::new(format!("It holds {} data that is damaged or cut short.", self.format.name()));
        match (is_whole, self.is_certain) {
            _ if self.format.is_guess() || !has_begun => {}
            (true, _) => context.guesses.has_whole = true,
            (false, true) => _ = context.doubt.get_or_insert_with(damage),
            (false, false) => context.guesses.damage = Some(damage()),
        }
        false
    }

    /// Whether it has read too much for a wrong guess.
    fn is_established(&self) -> bool {
        self.input.len() > OVERRUN
    }
}

/// A layer's decoders of compressed data.
#[derive(Default)]
pub struct Packed {
    going: Vec<Unpacker>,
    /// Where to look next for a header, and for raw deflate.
    next_header: usize,
    next_deflate: usize,
}

/// What one window has brought so far.
#[derive(Default)]
struct Round {
    found: Vec<Found>,
    /// Where the input of each unpacker begins.
    starts: HashSet<usize>,
    /// What the established ones have read, less what may be an overrun.
    explained: Vec<Range<usize>>,
}

impl Round {
    /// Where each established unpacker that has read this byte stops.
    fn readers_of(&self, at: usize) -> impl Iterator<Item = usize> {
        self.explained.iter().filter(move |range| range.contains(&at)).map(|range| range.end)
    }
}

impl Packed {
    pub fn feed(&mut self, window: &Window, lineage: Lineage, context: &mut Context) -> Vec<Found> {
        let mut round = Round::default();
        let mut guesses = 0;
        for unpacker in std::mem::take(&mut self.going) {
            let is_guess = unpacker.format == Format::Deflate && unpacker.is_established();
            guesses += usize::from(is_guess);
            if !is_guess || guesses <= MOST_AT_ONCE {
                self.advance(unpacker, window, context, &mut round);
            }
        }
        self.find_headers(window, lineage, context, &mut round);
        self.find_deflate(window, lineage, context, &mut round);
        round.found
    }

    fn advance(&mut self, mut unpacker: Unpacker, window: &Window, context: &mut Context, round: &mut Round) {
        let is_going = unpacker.advance(window, context, &mut round.found);
        let Range { start, end } = unpacker.input;
        round.starts.insert(start);
        round.explained.extend(unpacker.is_established().then(|| start..end - OVERRUN));
        self.going.extend(is_going.then_some(unpacker));
    }

    fn find_headers(&mut self, window: &Window, lineage: Lineage, context: &mut Context, round: &mut Round) {
        let could_begin = |byte: &u8| signatures::could_begin_header(*byte);
        while let Some(skipped) = window.from(self.next_header).iter().position(could_begin) {
            let at = self.next_header + skipped;
            self.next_header = at + 1;
            match signatures::header(window.from(at)) {
                Start::Undecided if !window.is_last => return self.next_header = at,
                Start::Nothing | Start::Undecided => {}
                Start::Unreadable(doubt) => _ = context.doubt.get_or_insert(doubt),
                Start::Packed(format, length) => {
                    // What other compressed data stores as it is, it also cuts into blocks.
                    let lineage = Lineage {
                        is_guess: lineage.is_guess || round.readers_of(at).next().is_some(),
                        ..lineage
                    };
                    if let Some(unpacker) =
                        context.check(Unpacker::new(format, at..at + length, lineage, context))
                    {
                        self.advance(unpacker, window, context, round);
                    }
                }
            }
        }
        self.next_header = window.end;
    }

    fn find_deflate(&mut self, window: &Window, lineage: Lineage, context: &mut Context, round: &mut Round) {
        let (mut at, end) = (self.next_deflate.max(window.start), self.next_header);
        while at < end {
            match signatures::deflate(window.from(at)) {
                Start::Undecided if !window.is_last => break,
                Start::Packed(..) if round.readers_of(at).count() >= MOST_AT_ONCE => {
                    at = round.readers_of(at).min().unwrap_or(end)
                }
                Start::Packed(format, _) if !round.starts.contains(&at) => {
                    if let Some(unpacker) = context.check(Unpacker::new(format, at..at, lineage, context)) {
                        self.advance(unpacker, window, context, round);
                    }
                    at += 1;
                }
                _ if at % 64 == 0 => at += signatures::text_to_skip(window.from(at)).clamp(1, end - at),
                _ => at += 1,
            }
        }
        self.next_deflate = at;
    }
}
