//! A decoder's answer, which is as hostile as the file that it has decoded.
//!
//! It starts with five little-endian numbers of 32 bits: a status, the file's width and height, and the width and
//! height of the pixels that follow. A refusal is a status alone.

/// A picture is scaled down until neither side is longer than this.
pub const MAX_SIDE: u32 = 1600;
const HEADER_BYTES: usize = 20;
pub const MAX_ANSWER_BYTES: u64 = HEADER_BYTES as u64 + 4 * (MAX_SIDE * MAX_SIDE) as u64;

#[derive(Debug, PartialEq, Eq)]
pub struct Picture {
    /// A part was not drawn, since it is in another file or needs a font.
    pub(super) is_partial: bool,
    /// The width and height that the file gives.
    pub(super) full_size: [u32; 2],
    /// The width and height of `rgba`.
    pub(super) size: [u32; 2],
    pub(super) rgba: Vec<u8>,
}

/// The statuses 0 and 1 are those of a whole and a partial picture.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    UnknownFormat = 2,
    Damaged = 3,
    TooLarge = 4,
    TooComplex = 5,
    /// Also stands for an answer that no sound decoder gives.
    Crashed = 6,
}

impl Picture {
    /// The form that the decoder sends to the host, and the host to the page.
    pub fn to_bytes(&self) -> Vec<u8> {
        let ([full_width, full_height], [width, height]) = (self.full_size, self.size);
        let header = [u32::from(self.is_partial), full_width, full_height, width, height];
        [header.map(u32::to_le_bytes).as_flattened(), &self.rgba[..]].concat()
    }
}

impl Refusal {
    pub fn to_bytes(self) -> Vec<u8> {
        (self as u32).to_le_bytes().to_vec()
    }
}

pub fn parse(answer: &[u8]) -> Result<Picture, Refusal> {
    let Some((header, rgba)) = answer.split_at_checked(HEADER_BYTES) else {
        let mut refusals =
            [Refusal::UnknownFormat, Refusal::Damaged, Refusal::TooLarge, Refusal::TooComplex].into_iter();
        return Err(refusals.find(|refusal| refusal.to_bytes() == answer).unwrap_or(Refusal::Crashed));
    };
    let (numbers, _) = header.as_chunks::<4>();
    let [status, full_width, full_height, width, height] =
        [0, 1, 2, 3, 4].map(|at: usize| u32::from_le_bytes(numbers[at]));
    let is_sound = status <= 1
        && full_width.min(full_height) > 0
        && [width, height].iter().all(|side| (1..=MAX_SIDE).contains(side))
        && rgba.len() == (4 * width * height) as usize;
    if !is_sound {
        return Err(Refusal::Crashed);
    }
    let (full_size, size) = ([full_width, full_height], [width, height]);
    Ok(Picture { is_partial: status == 1, full_size, size, rgba: rgba.to_vec() })
}

/// The size at which to draw a picture: `max_scale` times its own, or as much of that as fits.
pub fn fit(size: [f32; 2], max_scale: f32) -> [u32; 2] {
    let scale = max_scale.min(MAX_SIDE as f32 / size[0].max(size[1]));
    size.map(|side| ((side * scale).round() as u32).clamp(1, MAX_SIDE))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(header: [u32; 5], pixel_bytes: usize) -> Vec<u8> {
        [header.map(u32::to_le_bytes).concat(), vec![7; pixel_bytes]].concat()
    }

    #[test]
    fn the_host_takes_only_bounded_sides_and_exactly_their_pixels() {
        let side = MAX_SIDE as usize;
        for sound in [answer([1, 30, 20, 3, 2], 24), answer([0, 1, 1, MAX_SIDE, MAX_SIDE], 4 * side * side)] {
            assert!(sound.len() as u64 <= MAX_ANSWER_BYTES);
            assert!(parse(&sound).unwrap().to_bytes() == sound);
        }
        for (header, pixel_bytes) in [
            ([0, 3, 2, 3, 2], 23),
            ([0, 3, 2, 3, 2], 28),
            ([0, 3, 2, 0, 2], 0),
            ([0, 0, 2, 3, 2], 24),
            ([2, 3, 2, 3, 2], 24),
            ([0, 3, 2, MAX_SIDE + 1, 1], 4 * (side + 1)),
            ([0, 3, 2, 1 << 16, 1 << 16], 0),
        ] {
            assert_eq!(parse(&answer(header, pixel_bytes)), Err(Refusal::Crashed), "{header:?}");
        }
    }

    #[test]
    fn a_refusal_is_its_status_and_nothing_else() {
        assert_eq!(parse(&Refusal::TooLarge.to_bytes()), Err(Refusal::TooLarge));
        for odd in [&b""[..], &b"\0\0\0\0"[..], &b"\x03\0\0\0 and words"[..]] {
            assert_eq!(parse(odd), Err(Refusal::Crashed));
        }
    }

    #[test]
    fn a_picture_keeps_its_shape_and_at_least_one_pixel() {
        assert_eq!(fit([640.0, 480.0], 1.0), [640, 480]);
        assert_eq!(fit([640.0, 480.0], 2.0), [1280, 960]);
        assert_eq!(fit([4000.0, 3000.0], 1.0), [1600, 1200]);
        assert_eq!(fit([1.0, 1e7], 1.0), [1, 1600]);
    }
}
