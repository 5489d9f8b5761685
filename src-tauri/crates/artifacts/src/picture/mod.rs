//! Turns a picture's file into pixels, without parsing any of it in this process.
//!
//! Each picture gets a confined `decoder` of its own, which runs `raster` or `svg`. The host checks its `answer`.

mod answer;
mod decoder;
mod raster;
mod svg;

use std::{fs::File, time::Duration};

use belljar_model::{Artifact, Problem, ProblemCode, units};
use belljar_project::{HelperFailure, HelperProcess, Projects, ScanProgress};
use parking_lot::Mutex;

pub use self::{answer::Picture, decoder::enter_decoder_if_asked};
use self::{answer::Refusal, decoder::DECODER};
use crate::{not_shown, read_start};

const MAX_FILE_BYTES: u64 = 32 << 20;
const MAX_PIXELS: u64 = 50_000_000;
const MAX_TIME: Duration = Duration::from_secs(20);
const WRITE_SMALLER: &str = "Have the program write a smaller one.";
const CHECK_PROGRAM: &str = "Check how the program writes it.";

pub fn decode_picture(projects: &Projects, artifact: &Artifact, file: File) -> Result<Picture, Problem> {
    /// Held while a picture is decoded, so that the limit on memory holds for all pictures together.
    static DECODING: Mutex<()> = Mutex::new(());

    if artifact.size == 0 {
        return Err(not_shown("the file is empty", CHECK_PROGRAM));
    }
    if artifact.size > MAX_FILE_BYTES {
        let cause = format!("it is larger than {}", units::show_size(MAX_FILE_BYTES));
        return Err(not_shown(&cause, WRITE_SMALLER));
    }
    let _turn = DECODING.lock();
    let bytes = read_start(file, MAX_FILE_BYTES)?;
    let length = (bytes.len() as u64).to_le_bytes();
    let mut process = HelperProcess::start(projects, &DECODER).map_err(unstarted)?;
    match process.ask(&[&length[..], &bytes[..]], MAX_TIME, &ScanProgress::default()) {
        Ok(bytes) => answer::parse(&bytes).map_err(explain),
        Err(HelperFailure::TooSlow) => {
            let cause = format!("it took more than {} seconds to draw", MAX_TIME.as_secs());
            Err(not_shown(&cause, WRITE_SMALLER))
        }
        Err(HelperFailure::Crashed | HelperFailure::Cancelled) => Err(explain(Refusal::Crashed)),
    }
}

fn explain(refusal: Refusal) -> Problem {
    match refusal {
        Refusal::UnknownFormat => {
            not_shown("it is not a PNG, JPEG, GIF, WebP, BMP, PNM or SVG picture", CHECK_PROGRAM)
        }
        Refusal::Damaged => not_shown("it is damaged or unfinished", CHECK_PROGRAM),
        Refusal::TooLarge => {
            let cause = format!("it claims to have more than {} million pixels", MAX_PIXELS / 1_000_000);
            not_shown(&cause, WRITE_SMALLER)
        }
        Refusal::TooComplex => {
            not_shown("it has too many shapes, or they are nested too deeply", WRITE_SMALLER)
        }
        Refusal::Crashed => not_shown(
            "it crashed the decoder in its sandbox, or took too much memory",
            "Don't open it in another program unless you trust it.",
        ),
    }
}

fn unstarted(Problem { message, remedy, .. }: Problem) -> Problem {
    let message = format!("It is not shown, because pictures are decoded only in a sandbox. {message}");
    Problem::new(ProblemCode::Sandbox, message, remedy)
}
