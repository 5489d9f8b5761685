//! Parses JavaScript, TypeScript and Python, and keeps of each only what `tree` can say.

use crate::{Language, tree::Node};

pub struct Lowered {
    pub body: Vec<Node>,
    /// Why some or all of the text is missing from `body`, as the end of a sentence about the file.
    pub gap: Option<String>,
}

/// A file's text, without its byte order mark. For a notebook, it is Python whose lines are those of the file.
pub fn text_of(_language: Language, _bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    todo!()
}

/// Lowers what [`text_of`] gave. The path tells TypeScript from JavaScript.
pub fn lower(_language: Language, _path: &str, _text: &str) -> Lowered {
    todo!()
}
