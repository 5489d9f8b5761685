//! The decoder's own end: the window's binary, started again as a sandbox's command.
//!
//! A request is the file's length in eight bytes, and then its bytes.

use std::io::{self, BufRead};

use belljar_project::Helper;

use super::{
    answer::{MAX_ANSWER_BYTES, Picture, Refusal},
    raster, svg,
};

pub const DECODER: Helper = Helper {
    name: "decoder",
    argument: "--sandbox-decode",
    memory_bytes: 1 << 30,
    stack_bytes: 64 << 20,
    max_answer_bytes: MAX_ANSWER_BYTES,
};

/// Becomes the decoder and never returns, if a sandbox started this process as one.
pub fn enter_decoder_if_asked() {
    DECODER.enter_if_asked(answer);
}

fn answer(input: &mut dyn BufRead) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    input.read_exact(&mut length)?;
    let mut bytes = vec![0; u64::from_le_bytes(length) as usize];
    input.read_exact(&mut bytes)?;
    Ok(decode(&bytes).map_or_else(Refusal::to_bytes, |picture| picture.to_bytes()))
}

/// The contents decide the format, since programs often give a picture the wrong extension.
fn decode(bytes: &[u8]) -> Result<Picture, Refusal> {
    match image::guess_format(bytes) {
        Ok(format) => raster::decode(bytes, format),
        Err(_) => svg::draw(bytes),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn svg_of(body: &str) -> Picture {
        let svg = format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="2" height="1">{body}</svg>"#);
        decode(svg.as_bytes()).unwrap()
    }

    #[test]
    fn a_large_picture_is_scaled_down() {
        let picture = decode(&[b"P5 3200 2 255\n".to_vec(), vec![9; 6400]].concat()).unwrap();
        assert_eq!((picture.full_size, picture.size), ([3200, 2], [1600, 1]));
        assert_eq!(picture.rgba[..4], [9, 9, 9, 255]);
    }

    #[test]
    fn a_bad_file_is_refused_with_its_cause() {
        for (file, refusal) in [
            ("P6 60000 60000 255\n", Refusal::TooLarge),
            ("P6 2 2 255\nabc", Refusal::Damaged),
            ("<svg><rect", Refusal::Damaged),
            ("<html></html>", Refusal::UnknownFormat),
            ("II*\0 a TIFF", Refusal::UnknownFormat),
        ] {
            assert_eq!(decode(file.as_bytes()), Err(refusal), "{file}");
        }
    }

    #[test]
    fn an_svg_loads_no_other_file_and_says_so() {
        let rectangle = r#"<rect width="2" height="1" fill="red"/>"#;
        let whole = svg_of(rectangle);
        assert_eq!((whole.is_partial, &whole.rgba[..4]), (false, &[255, 0, 0, 255][..]));

        let folder = tempfile::tempdir().unwrap();
        let other = folder.path().join("other.svg");
        let svg = format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 1">{rectangle}</svg>"#);
        std::fs::write(&other, svg).unwrap();
        let partial = svg_of(&format!(r#"<image href="{}" width="2" height="1"/>"#, other.display()));
        assert!(partial.is_partial && partial.rgba.iter().all(|byte| *byte == 0));
    }
}
