//! `belljar explain`.

use std::io::Write;

use belljar_engine::Engine;

use crate::complain;

/// A word that is unknown doesn't keep the rest from being explained.
pub fn explain(engine: &Engine, words: &[String]) -> u8 {
    let mut status = 0;
    for word in words {
        match engine.explain(word) {
            Ok((entry, line)) => _ = writeln!(std::io::stdout(), "{entry}: {line}"),
            Err(problem) => {
                complain(&problem);
                status = 1;
            }
        }
    }
    status
}
