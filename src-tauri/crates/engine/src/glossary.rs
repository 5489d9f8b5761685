//! One-line explanations of system calls, errors and well-known paths.

use belljar_model::Glossary;

use crate::Engine;

impl Engine {
    pub fn glossary(&self) -> Glossary {
        Glossary::default()
    }
}
