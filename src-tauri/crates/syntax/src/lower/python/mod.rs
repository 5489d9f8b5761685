//! Parses Python. The parser goes on after an error, so only what it leaves out is a gap.

mod expressions;
mod magics;
mod statements;

use oxc_span::Span;
use ruff_python_ast::{
    AnyNodeRef, ModModule,
    token::TokenKind,
    visitor::source_order::{SourceOrderVisitor, TraversalSignal},
};
use ruff_python_parser::{LexicalErrorType, Mode, ParseErrorType, Parsed};
use ruff_text_size::{Ranged, TextRange};

use super::{Gaps, notebook::CELL_MARK};
use crate::tree::{MAX_DEPTH, Node};

struct Lowering<'a> {
    /// The whole file.
    text: &'a str,
    /// Where in the file the piece starts that was parsed, such as a cell.
    base: u32,
    depth: usize,
    gaps: &'a mut Gaps,
}

pub fn lower(text: &str, gaps: &mut Gaps) -> Vec<Node> {
    let mut body = Vec::new();
    Lowering { text, base: 0, depth: 0, gaps }.parse(
        Span::sized(0, text.len() as u32),
        Mode::Module,
        &mut body,
    );
    body
}

/// Each cell is parsed alone, so that an error in one hides no other.
pub fn lower_cells(text: &str, gaps: &mut Gaps) -> Vec<Node> {
    let mut lowering = Lowering { text, base: 0, depth: 0, gaps };
    let mut body = Vec::new();
    for cell in text.split(CELL_MARK) {
        lowering.cell(cell.trim(), &mut body);
    }
    body
}

impl Lowering<'_> {
    fn parse(&mut self, piece: Span, mode: Mode, out: &mut Vec<Node>) {
        let source = piece.source_text(self.text);
        let Some(parsed) = ruff_python_parser::parse_unchecked(source, mode.into()).try_into_module() else {
            return;
        };
        if let Some(offset) = first_loss(&parsed, source) {
            self.gaps.syntax_error.get_or_insert(piece.start + offset);
        }
        let outer = std::mem::replace(&mut self.base, piece.start);
        let statements = parsed.into_syntax().body;
        self.block(&statements, out);
        self.base = outer;
    }

    fn span(&self, part: &impl Ranged) -> Span {
        let (start, end) = (self.base + part.start().to_u32(), self.base + part.end().to_u32());
        Span::new(start, end)
    }

    /// Runs a step that may come back to itself, unless the code is nested too deep.
    fn nested<T>(&mut self, offset: u32, step: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MAX_DEPTH {
            self.gaps.too_deep.get_or_insert(offset);
            return None;
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        Some(result)
    }
}

/// The offset of the first name or string that the parser skipped after an error, or that it could not make out.
fn first_loss(parsed: &Parsed<ModModule>, source: &str) -> Option<u32> {
    if parsed.errors().is_empty() {
        return None;
    }
    let mut kept = Leaves(Vec::new());
    kept.visit_body(&parsed.syntax().body);
    kept.0.sort_unstable_by_key(|leaf| leaf.start());
    let is_kept = |range: TextRange| {
        let before = kept.0.partition_point(|leaf| leaf.start() <= range.start());
        kept.0[..before].last().is_some_and(|leaf| leaf.contains_range(range))
    };
    let lost = parsed.tokens().iter().find(|token| match token.kind() {
        TokenKind::Name | TokenKind::String => !is_kept(token.range()),
        TokenKind::Unknown => source[token.range()].contains(char::is_alphabetic),
        _ => false,
    });
    // A string that does not end where it should takes in the code after it.
    let runaway = parsed.errors().iter().find(|error| {
        use LexicalErrorType::{FStringError, TStringError, UnclosedStringError};
        matches!(
            error.error,
            ParseErrorType::Lexical(UnclosedStringError | FStringError(_) | TStringError(_))
        )
    });
    let offsets = lost.map(Ranged::start).into_iter().chain(runaway.map(|error| error.location.start()));
    offsets.min().map(u32::from)
}

/// The ranges of the names and strings in a tree.
struct Leaves(Vec<TextRange>);

impl<'a> SourceOrderVisitor<'a> for Leaves {
    fn enter_node(&mut self, node: AnyNodeRef<'a>) -> TraversalSignal {
        let is_leaf = match node {
            AnyNodeRef::ExprName(_) | AnyNodeRef::Identifier(_) => true,
            AnyNodeRef::StringLiteral(literal) => !literal.flags.is_invalid(),
            AnyNodeRef::BytesLiteral(literal) => !literal.flags.is_invalid(),
            _ => false,
        };
        if is_leaf && !node.range().is_empty() {
            self.0.push(node.range());
        }
        TraversalSignal::Traverse
    }
}
