//! Parses JavaScript, TypeScript and Python, and keeps of each only what `tree` can say.

mod chain;
mod encoding;
mod javascript;
mod nodes;
mod notebook;
mod python;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use crate::{
    Language,
    tree::{Kind, MAX_DEPTH, Node},
};

pub struct Lowered {
    pub body: Vec<Node>,
    /// Why some or all of the text is missing from `body`, as the end of a sentence about the file.
    pub gap: Option<String>,
    /// The offsets, in order, of the names that Python reads as ASCII though they are written in other letters.
    pub look_alikes: Vec<u32>,
}

/// A file's text, without its byte order mark, and with `\n` at the end of each line. For a notebook, it is IPython's
/// kind of Python, whose lines are those of the file.
pub fn text_of(language: Language, bytes: &[u8]) -> Cow<'_, str> {
    match language {
        Language::JavaScript => encoding::text(bytes),
        Language::Python => encoding::python_text(bytes),
        Language::Notebook => notebook::code_of(&encoding::text(bytes)).into(),
        Language::Shell => encoding::shell_text(bytes),
    }
}

/// Lowers what [`text_of`] gave. The path tells TypeScript from JavaScript.
pub fn lower(language: Language, path: &str, text: &str) -> Lowered {
    let mut gaps = Gaps::default();
    let text = &*without_deep_brackets(text, &mut gaps);
    let mut body = match language {
        Language::JavaScript => javascript::lower(path, text, &mut gaps),
        Language::Python => python::lower(text, &mut gaps),
        Language::Notebook if text == notebook::NOT_JSON => {
            return Lowered {
                body: Vec::new(),
                gap: Some("is not valid JSON, so it was not read".to_owned()),
                look_alikes: Vec::new(),
            };
        }
        Language::Notebook => python::lower_cells(text, &mut gaps),
        // A shell script has no tree. `shell` reads it.
        Language::Shell => Vec::new(),
    };
    for node in &mut body {
        cut_to_depth(node, MAX_DEPTH, &mut gaps);
    }
    let foreign = (language == Language::Python).then(|| encoding::unknown_python_encoding(text)).flatten();
    let foreign = foreign.map(|name| format!("declares the encoding `{name:.40}`, which Belljar can't read"));
    gaps.look_alikes.sort_unstable();
    Lowered { body, gap: foreign.or_else(|| gaps.reason(text)), look_alikes: gaps.look_alikes }
}

/// What the tree does not show: the offsets at which code was first left out, and those of respelled names.
#[derive(Default)]
struct Gaps {
    syntax_error: Option<u32>,
    too_deep: Option<u32>,
    look_alikes: Vec<u32>,
}

impl Gaps {
    fn reason(&self, text: &str) -> Option<String> {
        let line = |offset: u32| {
            let before = &text.as_bytes()[..text.trim_end().len().min(offset as usize)];
            memchr::memchr_iter(b'\n', before).count() + 1
        };
        let cause = match (self.syntax_error, self.too_deep) {
            (_, Some(offset)) => format!("is nested more than {MAX_DEPTH} deep on line {}", line(offset)),
            (Some(offset), None) => format!("has a syntax error on line {}", line(offset)),
            (None, None) => return None,
        };
        Some(format!("{cause}, so not all of it was read"))
    }
}

/// Blanks what would use up a parser's stack. Brackets in strings and comments count too, so the limit is a generous one.
fn without_deep_brackets<'a>(text: &'a str, gaps: &mut Gaps) -> Cow<'a, str> {
    const MAX_BRACKETS: usize = 10 * MAX_DEPTH;
    let too_deep = || {
        text.bytes().scan(0_usize, |open, byte| {
            let before = *open;
            *open += usize::from(matches!(byte, b'(' | b'[' | b'{'));
            *open = open.saturating_sub(usize::from(matches!(byte, b')' | b']' | b'}')));
            Some(before.max(*open) > MAX_BRACKETS)
        })
    };
    let Some(first) = too_deep().position(|is_too_deep| is_too_deep) else { return text.into() };
    gaps.too_deep = Some(first as u32);
    let bytes = text.bytes().zip(too_deep());
    let bytes = bytes.map(|(byte, is_too_deep)| if is_too_deep && byte != b'\n' { b' ' } else { byte });
    String::from_utf8_lossy(&bytes.collect::<Vec<u8>>()).into_owned().into()
}

/// Leaves a tree with no more than so many levels.
fn cut_to_depth(node: &mut Node, levels: usize, gaps: &mut Gaps) {
    if levels > 1 {
        nodes::each_child(node, &mut |child| cut_to_depth(child, levels - 1, gaps));
    } else {
        gaps.too_deep.get_or_insert(node.start);
        node.kind = Kind::Nothing;
    }
}
