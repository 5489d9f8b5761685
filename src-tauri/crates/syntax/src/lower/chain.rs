//! Builds `a.b().c()`, `a + b - c` and `a = b = c`, which look flat and which parsers nest, to a bounded depth.

use oxc_span::Span;

use super::nodes::{self, node};
use crate::tree::{Kind, Node};

/// After so many links, the value so far is put in a variable and the chain goes on from there.
const MAX_LINKS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Logical,
    Comparison,
    Other(char),
}

impl Operator {
    pub fn arithmetic(symbol: &str) -> Self {
        symbol.chars().next().filter(|first| *first != '+').map_or(Self::Add, Self::Other)
    }
}

/// What is done with the value so far.
pub enum Link {
    Member(Node),
    Slice([Node; 3]),
    Call(Vec<Node>),
    Operator(Operator, Node),
    AssignTo(Node),
}

/// Each link comes with the span of the chain as far as that link.
pub fn chain(first: Node, links: impl IntoIterator<Item = (Span, Link)>) -> Node {
    let mut links = links.into_iter().peekable();
    let (mut value, mut length, mut statements) = (first, 0, Vec::new());
    while let Some((mut span, link)) = links.next() {
        let is_method_call = matches!((&value.kind, &link), (Kind::Member(_), Link::Call(_)));
        if length >= MAX_LINKS && !is_method_call {
            let so_far = nodes::span_of(&value);
            statements.push(nodes::declare(so_far, nodes::temporary(so_far), value));
            (value, length) = (nodes::temporary(so_far), 0);
        }
        let kind = match link {
            Link::Member(key) => Kind::Member(Box::new([value, key])),
            Link::Slice([from, to, step]) => Kind::Slice(Box::new([value, from, to, step])),
            Link::Call(arguments) => Kind::Call(Box::new(value), arguments.into()),
            Link::AssignTo(target) => Kind::Assign(Box::new([target, value])),
            Link::Operator(Operator::Other(symbol), right) => Kind::Binary(symbol, Box::new([value, right])),
            Link::Operator(operator, right) => {
                let mut parts = vec![value, right];
                let is_same =
                    |(_, next): &(Span, Link)| matches!(next, Link::Operator(next, _) if *next == operator);
                while let Some((longer, Link::Operator(_, right))) = links.next_if(is_same) {
                    span = longer;
                    parts.push(right);
                }
                match operator {
                    Operator::Add => Kind::Concat(parts.into()),
                    Operator::Logical => Kind::Either(parts.into()),
                    _ => nodes::test(span, parts).kind,
                }
            }
        };
        (value, length) = (node(span, kind), length + 1);
    }
    nodes::after(nodes::span_of(&value), statements, value)
}

/// `a += b` and its like.
pub fn update(span: Span, target: Node, operator: Operator, right: Node) -> Node {
    let value = chain(nodes::reread(&target), [(span, Link::Operator(operator, right))]);
    nodes::assign(span, target, value)
}
