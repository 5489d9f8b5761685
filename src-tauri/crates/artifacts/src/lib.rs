//! Shows and saves the pictures and tables that a run wrote. Only the window uses this crate, so the command line
//! carries no decoder. Every function blocks.

mod picture;
mod save;
mod table;

use std::{fs::File, io::Read};

use belljar_model::{Problem, ProblemCode, text};

pub use picture::{Picture, decode_picture, enter_decoder_if_asked};
pub use save::{check_can_save, proposed_name, save};
pub use table::read_table;

fn read_start(file: File, max_bytes: u64) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::new();
    file.take(max_bytes).read_to_end(&mut bytes).map_err(|error| {
        let message = format!("The run's copy could not be read: {}.", text::cause(&error));
        Problem::new(ProblemCode::BadRun, message, "Run it again.")
    })?;
    Ok(bytes)
}

/// `cause` completes "It is not shown, because …".
fn not_shown(cause: &str, remedy: &str) -> Problem {
    Problem::new(ProblemCode::Unseen, format!("It is not shown, because {cause}."), remedy)
}
