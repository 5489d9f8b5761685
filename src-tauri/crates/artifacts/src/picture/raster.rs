//! Decodes PNG, JPEG, GIF, WebP, BMP and PNM. It runs only in the confined decoder.

use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, imageops};

use super::{
    MAX_PIXELS,
    answer::{Picture, Refusal, fit},
};

/// An animation gives its first frame.
pub fn decode(bytes: &[u8], format: ImageFormat) -> Result<Picture, Refusal> {
    if !format.reading_enabled() {
        return Err(Refusal::UnknownFormat);
    }
    let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(refusal)?;
    let (width, height) = decoder.dimensions();
    match u64::from(width) * u64::from(height) {
        0 => return Err(Refusal::Damaged),
        pixels if pixels > MAX_PIXELS => return Err(Refusal::TooLarge),
        _ => {}
    }
    let orientation = decoder.orientation().map_err(refusal)?;
    let mut decoded = DynamicImage::from_decoder(decoder).map_err(refusal)?;
    decoded.apply_orientation(orientation);
    let mut pixels = decoded.into_rgba8();
    let full_size = [pixels.width(), pixels.height()];
    let size = fit(full_size.map(|side| side as f32), 1.0);
    if size != full_size {
        pixels = imageops::thumbnail(&pixels, size[0], size[1]);
    }
    Ok(Picture { is_partial: false, full_size, size, rgba: pixels.into_raw() })
}

fn refusal(error: ImageError) -> Refusal {
    if matches!(error, ImageError::Limits(_)) { Refusal::TooLarge } else { Refusal::Damaged }
}
