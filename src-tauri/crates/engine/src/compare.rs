//! What one run does that another didn't.

use belljar_model::{Comparison, Problem};

use crate::Engine;

impl Engine {
    pub fn compare(&self, _first: &str, _second: &str) -> Result<Comparison, Problem> {
        todo!()
    }
}
