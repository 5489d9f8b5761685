//! Lowers Python's expressions. A target is lowered as the expression that it looks like.

use oxc_span::Span;
use ruff_python_ast::{
    ArgOrKeyword, Arguments, Comprehension, Expr, ExprSlice, ExprUnaryOp, FStringPart,
    InterpolatedStringElement, Number, UnaryOp,
};

use super::Lowering;
use crate::{
    lower::{
        chain::{self, Link, Operator},
        nodes::{self, node},
    },
    tree::{Function, Kind, Node},
};

/// An expression that goes on from the one at its left.
#[derive(Clone, Copy)]
enum Suffix<'a> {
    Attribute(&'a ruff_python_ast::Identifier),
    Index(&'a Expr),
    Call(&'a Arguments),
    Operator(Operator, &'a Expr),
}

impl Lowering<'_> {
    pub(super) fn expression(&mut self, expression: &Expr) -> Node {
        let span = self.span(expression);
        self.nested(span.start, |this| this.chain(expression)).unwrap_or(nodes::nothing(span))
    }

    pub(super) fn expressions<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expr>) -> Vec<Node> {
        expressions.into_iter().map(|expression| self.expression(expression)).collect()
    }

    /// Goes down the left side in a loop, to the expression that the others go on from.
    fn chain(&mut self, mut left: &Expr) -> Node {
        let mut suffixes = Vec::new();
        let first = loop {
            let span = self.span(left);
            let (next, suffix) = match left {
                Expr::Attribute(attribute) => (&attribute.value, Suffix::Attribute(&attribute.attr)),
                Expr::Subscript(subscript) => (&subscript.value, Suffix::Index(&subscript.slice)),
                Expr::Call(call) => (&call.func, Suffix::Call(&call.arguments)),
                Expr::BinOp(binary) => {
                    (&binary.left, Suffix::Operator(Operator::arithmetic(binary.op.as_str()), &binary.right))
                }

                Expr::Name(name) => break nodes::name(span, self.identifier(span, &name.id)),
                Expr::StringLiteral(literal) => break nodes::text(span, literal.value.to_str()),
                Expr::BytesLiteral(literal) => {
                    break node(span, Kind::Text(literal.value.bytes().map(char::from).collect()));
                }
                Expr::NumberLiteral(literal) => break node(span, number(&literal.value)),
                Expr::BooleanLiteral(literal) => break node(span, Kind::Boolean(literal.value)),
                Expr::NoneLiteral(_) | Expr::EllipsisLiteral(_) => break nodes::nothing(span),
                Expr::FString(string) => {
                    let mut parts = Vec::new();
                    for part in &string.value {
                        match part {
                            FStringPart::Literal(literal) => parts.push(nodes::text(span, &literal.value)),
                            FStringPart::FString(inner) => parts.extend(self.fields(&inner.elements)),
                        }
                    }
                    break nodes::template(span, parts);
                }
                Expr::TString(string) => break nodes::template(span, self.fields(string.value.elements())),
                Expr::List(list) => break node(span, Kind::List(self.expressions(&list.elts).into())),
                Expr::Tuple(tuple) => break node(span, Kind::List(self.expressions(&tuple.elts).into())),
                Expr::Set(set) => break node(span, Kind::List(self.expressions(&set.elts).into())),
                Expr::Slice(slice) => break node(span, Kind::List(self.bounds(slice).into())),
                Expr::Dict(dictionary) => {
                    let entries = dictionary.iter().map(|item| self.entry(item.key.as_ref(), &item.value));
                    break node(span, Kind::Object(entries.collect()));
                }
                Expr::ListComp(list) => break self.comprehension(span, &list.generators, &list.elt),
                Expr::SetComp(set) => break self.comprehension(span, &set.generators, &set.elt),
                Expr::Generator(items) => break self.comprehension(span, &items.generators, &items.elt),
                Expr::DictComp(dictionary) => {
                    let pair = Kind::List(self.entry(dictionary.key.as_deref(), &dictionary.value).into());
                    let pairs = self.loops(span, &dictionary.generators, node(span, pair));
                    break nodes::call(span, nodes::name(span, "dict"), vec![pairs]);
                }
                Expr::Starred(starred) => break nodes::spread(span, self.expression(&starred.value)),
                Expr::BoolOp(logical) => {
                    break node(span, Kind::Either(self.expressions(&logical.values).into()));
                }
                Expr::Compare(comparison) => {
                    let sides = [&*comparison.left].into_iter().chain(&comparison.comparators);
                    break nodes::test(span, self.expressions(sides));
                }
                Expr::UnaryOp(unary) => break self.unary(unary),
                Expr::If(_) => break self.conditional(left),
                Expr::Named(named) => {
                    break nodes::assign(span, self.expression(&named.target), self.expression(&named.value));
                }
                Expr::Lambda(lambda) => {
                    let parameters =
                        lambda.parameters.as_ref().map(|list| self.parameters(list)).unwrap_or_default();
                    let body = Box::new([nodes::returned(span, Some(self.expression(&lambda.body)))]);
                    break node(span, Kind::Function(Box::new(Function { name: None, parameters, body })));
                }
                Expr::Await(inner) => break self.expression(&inner.value),
                Expr::Yield(inner) => {
                    break nodes::returned(span, inner.value.as_ref().map(|value| self.expression(value)));
                }
                Expr::YieldFrom(inner) => break nodes::returned(span, Some(self.expression(&inner.value))),
                Expr::IpyEscapeCommand(_) => break self.line_magic(span),
            };
            suffixes.push((span, suffix));
            left = next;
        };
        if suffixes.is_empty() {
            return first;
        }
        chain::chain(first, suffixes.into_iter().rev().map(|(span, suffix)| (span, self.link(suffix))))
    }

    /// The parser has normalized the name, as Python does.
    fn identifier<'n>(&mut self, span: Span, name: &'n str) -> &'n str {
        let is_respelled = |written: &str| !written.is_ascii() && name.is_ascii();
        if span.size() as usize != name.len()
            && self.text.get(span.start as usize..span.end as usize).is_some_and(is_respelled)
        {
            self.gaps.look_alikes.push(span.start);
        }
        name
    }

    fn link(&mut self, suffix: Suffix) -> Link {
        match suffix {
            Suffix::Attribute(name) => {
                let span = self.span(name);
                Link::Member(nodes::text(span, self.identifier(span, name)))
            }
            Suffix::Index(Expr::Slice(slice)) => Link::Slice(self.bounds(slice)),
            Suffix::Index(key) => Link::Member(self.expression(key)),
            Suffix::Call(arguments) => {
                Link::Call(arguments.iter_source_order().map(|argument| self.argument(argument)).collect())
            }
            Suffix::Operator(operator, right) => Link::Operator(operator, self.expression(right)),
        }
    }

    fn argument(&mut self, argument: ArgOrKeyword) -> Node {
        let keyword = match argument {
            ArgOrKeyword::Arg(value) => return self.expression(value),
            ArgOrKeyword::Keyword(keyword) => keyword,
        };
        let (span, value) = (self.span(keyword), self.expression(&keyword.value));
        match &keyword.arg {
            Some(name) => node(span, Kind::Keyword(name.as_str().into(), Box::new(value))),
            None => nodes::spread(span, value),
        }
    }

    fn bounds(&mut self, slice: &ExprSlice) -> [Node; 3] {
        let span = self.span(slice);
        [&slice.lower, &slice.upper, &slice.step]
            .map(|bound| bound.as_ref().map_or(nodes::nothing(span), |bound| self.expression(bound)))
    }

    fn entry(&mut self, key: Option<&Expr>, value: &Expr) -> [Node; 2] {
        let span = self.span(value);
        match key {
            Some(key) => [self.expression(key), self.expression(value)],
            None => [nodes::nothing(span), nodes::spread(span, self.expression(value))],
        }
    }

    /// The parts of an f-string. A format may have fields of its own, as in `{a:{b()}}`.
    fn fields<'e>(&mut self, elements: impl IntoIterator<Item = &'e InterpolatedStringElement>) -> Vec<Node> {
        let lower = |element: &InterpolatedStringElement| {
            let span = self.span(element);
            let field = match element {
                InterpolatedStringElement::Literal(literal) => return nodes::text(span, &literal.value),
                InterpolatedStringElement::Interpolation(field) => field,
            };
            let mut statements = Vec::new();
            if let Some(format) = &field.format_spec {
                let parts = self.nested(span.start, |this| this.fields(&format.elements));
                nodes::push(&mut statements, nodes::test(span, parts.unwrap_or_default()));
            }
            nodes::after(span, statements, self.expression(&field.expression))
        };
        elements.into_iter().map(lower).collect()
    }

    fn comprehension(&mut self, span: Span, loops: &[Comprehension], item: &Expr) -> Node {
        let item = self.expression(item);
        self.loops(span, loops, item)
    }

    fn loops(&mut self, span: Span, loops: &[Comprehension], item: Node) -> Node {
        loops.iter().rfold(item, |item, each| {
            let mut conditions = Vec::new();
            nodes::push(&mut conditions, nodes::test(span, self.expressions(&each.ifs)));
            let body = nodes::after(span, conditions, item);
            node(
                span,
                Kind::Each(Box::new([self.expression(&each.target), self.expression(&each.iter), body])),
            )
        })
    }

    fn unary(&mut self, unary: &ExprUnaryOp) -> Node {
        let (span, value) = (self.span(unary), self.expression(&unary.operand));
        match unary.op {
            UnaryOp::Not => nodes::test(span, [value]),
            UnaryOp::USub => nodes::negative(span, value),
            UnaryOp::Invert => nodes::inverted(span, value),
            UnaryOp::UAdd => value,
        }
    }

    fn conditional(&mut self, mut rest: &Expr) -> Node {
        let (span, mut conditions, mut values) = (self.span(rest), Vec::new(), Vec::new());
        while let Expr::If(conditional) = rest {
            conditions.push(self.expression(&conditional.test));
            values.push(self.expression(&conditional.body));
            rest = &conditional.orelse;
        }
        values.push(self.expression(rest));
        nodes::conditional(span, conditions, values)
    }
}

fn number(number: &Number) -> Kind {
    match number {
        Number::Int(integer) => {
            integer.as_u64().map_or(Kind::Nothing, |integer| Kind::Number(integer as f64))
        }
        Number::Float(float) => Kind::Number(*float),
        Number::Complex { .. } => Kind::Nothing,
    }
}
