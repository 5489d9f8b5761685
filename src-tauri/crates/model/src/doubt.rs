//! What was not seen. A read, decode or parse on the way to a verdict returns its result or one of these.

use std::fmt;

use crate::{Detail, Problem, ProblemCode};

/// A whole sentence that says what was not seen, and why. A run that has one is never quiet.
#[must_use]
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Doubt(String);

impl Doubt {
    pub fn new(sentence: impl Into<String>) -> Self {
        Self(sentence.into())
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A sensor reports a doubt by putting it in the run's stream, as a notice.
impl From<Doubt> for Detail {
    fn from(doubt: Doubt) -> Self {
        Self::Notice(Problem::new(ProblemCode::Unseen, doubt.0, "This run can't be called quiet."))
    }
}
