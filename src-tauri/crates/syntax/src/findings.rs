//! Says what a flow means.

use belljar_model::Finding;

use crate::Flow;

/// Whose code a flow is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Own,
    /// Among tests, examples or documentation.
    Aside,
    Dependency,
}

/// A flow's finding, with its `source` at the flow's end. None for a flow that is not worth a word.
pub fn finding(_flow: &Flow, _standing: Standing) -> Option<Finding> {
    todo!()
}
