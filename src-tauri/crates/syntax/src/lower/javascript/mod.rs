//! Parses JavaScript and TypeScript. The parser keeps nothing of a file that it gives up on, so such a file is mended
//! and parsed again.

mod expressions;
mod functions;
mod modules;
mod statements;
mod targets;

use std::borrow::Cow;

use oxc_allocator::Allocator;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};

use super::{Gaps, nodes};
use crate::tree::Node;

/// How often one file may be mended, and how much may be parsed again to that end.
const MAX_REPAIRS: usize = 64;
const MAX_REPAIR_BYTES: usize = 16 << 20;
/// Turns a call into something that can be assigned to.
const MEMBER: &str = ".x";

struct Lowering<'a> {
    depth: usize,
    too_deep: Option<u32>,
    /// The object that `export` adds to, which in a TypeScript namespace is the namespace.
    exports: &'a str,
    /// The current function's `var a;`, which must not undo an earlier assignment.
    bare_variables: Vec<Node>,
    /// Whether `await` was taken for a name. A module reads what follows it otherwise.
    has_await_name: bool,
}

struct Failure {
    source_type: SourceType,
    offset: usize,
    /// Where a call ends that is assigned to. Node minds that only when it gets there.
    assigned_call_end: Option<usize>,
    /// The closing bracket that the parser expected.
    bracket: Option<char>,
}

pub fn lower(path: &str, text: &str, gaps: &mut Gaps) -> Vec<Node> {
    let extension = path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    // Most of Flow's types are also TypeScript's.
    let [usual, other] = match extension.as_str() {
        "ts" | "mts" | "cts" => [SourceType::ts(), SourceType::tsx()],
        "tsx" => [SourceType::tsx(), SourceType::ts()],
        _ => [SourceType::jsx(), SourceType::tsx()],
    };
    let mut furthest = match parse(text, usual.with_unambiguous(true), gaps) {
        Ok(body) => return body,
        Err(failure) => failure,
    };
    for source_type in [usual.with_module(true), other.with_unambiguous(true)] {
        match parse(text, source_type, gaps) {
            Ok(body) => return body,
            Err(failure) if failure.offset > furthest.offset => furthest = failure,
            Err(_) => {}
        }
    }
    repair(text, furthest, gaps)
}

fn parse(text: &str, source_type: SourceType, gaps: &mut Gaps) -> Result<Vec<Node>, Failure> {
    let allocator = Allocator::default();
    let options = ParseOptions {
        allow_return_outside_function: true,
        preserve_parens: false,
        allow_v8_intrinsics: true,
        enable_ident_hashes: false,
    };
    let parsed = Parser::new(&allocator, text, source_type).with_options(options).parse();
    // An error among the statements takes nothing from them. One that comes after them is where the parser stopped.
    let end = parsed.program.body.last().map_or(0, |last| last.span().end);
    let mut errors =
        parsed.diagnostics.iter().filter_map(|error| Some((error, error.labels.first()?.span())));
    let error = errors.rfind(|(_, span)| span.start >= end);
    if parsed.panicked || error.is_some() {
        let assigned = error.filter(|(error, span)| {
            error.message.starts_with("Cannot assign") && span.source_text(text).ends_with(')')
        });
        return Err(Failure {
            source_type,
            offset: error.map_or(0, |(_, span)| span.start as usize),
            assigned_call_end: assigned.map(|(_, span)| span.end as usize),
            bracket: error.and_then(|(error, _)| error.message.chars().find(|c| ")]}".contains(*c))),
        });
    }

    let mut lowering = Lowering {
        depth: 0,
        too_deep: None,
        exports: "exports",
        bare_variables: Vec::new(),
        has_await_name: false,
    };
    let mut body = lowering.function_body(&parsed.program.body, Vec::new());
    gaps.too_deep = gaps.too_deep.or(lowering.too_deep);
    let is_ambiguous = lowering.has_await_name && !source_type.is_module();
    drop(parsed);
    drop(allocator);
    if is_ambiguous {
        body.extend(parse(text, source_type.with_module(true), gaps).unwrap_or_default());
    }
    Ok(body)
}

/// Blanks each line that the parser stops at, and closes the brackets that are open at the end.
fn repair(original: &str, mut failure: Failure, gaps: &mut Gaps) -> Vec<Node> {
    let mut text = Cow::Borrowed(original);
    let mut insertions = Vec::new();
    let original_offset = |insertions: &[usize], offset: usize| {
        let undo = |offset: usize, at: &usize| offset - offset.saturating_sub(*at).min(MEMBER.len());
        insertions.iter().rev().fold(offset, undo).min(original.len()) as u32
    };
    for _ in 0..MAX_REPAIRS.min(MAX_REPAIR_BYTES / original.len().max(1)) {
        if let Some(end) = failure.assigned_call_end {
            text.to_mut().insert_str(end, MEMBER);
            insertions.push(end);
        } else {
            gaps.syntax_error.get_or_insert(original_offset(&insertions, failure.offset));
            let last = text.trim_end().len();
            if let Some(bracket) = failure.bracket.filter(|_| failure.offset >= last) {
                text.to_mut().extend(['\n', bracket]);
            } else {
                let (before, rest) = text.split_at(text.floor_char_boundary(failure.offset.min(last)));
                let start = before.rfind('\n').map_or(0, |end| end + 1);
                let line = start..before.len() + rest.find('\n').unwrap_or(rest.len());
                text.to_mut().replace_range(line.clone(), &" ".repeat(line.len()));
            }
        }
        match parse(&text, failure.source_type, gaps) {
            Ok(mut body) => {
                body.iter_mut().for_each(|node| shift(node, &|offset| original_offset(&insertions, offset)));
                return body;
            }
            Err(next) => failure = next,
        }
    }
    gaps.syntax_error.get_or_insert(original_offset(&insertions, failure.offset));
    Vec::new()
}

fn shift(node: &mut Node, moved: &impl Fn(usize) -> u32) {
    (node.start, node.end) = (moved(node.start as usize), moved(node.end as usize));
    nodes::each_child(node, &mut |child| shift(child, moved));
}

impl Lowering<'_> {
    /// Runs a step that may come back to itself, unless the code is nested too deep.
    fn nested<T>(&mut self, offset: u32, step: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= crate::tree::MAX_DEPTH {
            self.too_deep.get_or_insert(offset);
            return None;
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        Some(result)
    }
}
