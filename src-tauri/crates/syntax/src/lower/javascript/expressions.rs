//! Lowers JavaScript's expressions, with JSX.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::Lowering;
use crate::{
    lower::{
        chain::{self, Link, Operator},
        nodes::{self, node},
    },
    tree::{Kind, Node},
};

/// An expression that goes on from the one at its left.
#[derive(Clone, Copy)]
enum Suffix<'a> {
    Member(&'a MemberExpression<'a>),
    Call(&'a CallExpression<'a>),
    Template(&'a TaggedTemplateExpression<'a>),
    Operator(Span, Operator, &'a Expression<'a>),
}

impl<'a> Lowering<'a> {
    pub(super) fn expression(&mut self, expression: &'a Expression<'a>) -> Node {
        let span = expression.span();
        self.nested(span.start, |this| this.chain(expression)).unwrap_or(nodes::nothing(span))
    }

    /// Goes down the left side in a loop, to the expression that the others go on from.
    fn chain(&mut self, mut left: &'a Expression<'a>) -> Node {
        let mut suffixes = Vec::new();
        let first = loop {
            let span = left.span();
            let member = |member: &'a MemberExpression<'a>| (member.object(), Some(Suffix::Member(member)));
            let (next, suffix) = match left {
                match_member_expression!(Expression) => member(left.to_member_expression()),
                Expression::CallExpression(call) => (&call.callee, Some(Suffix::Call(call))),
                Expression::ChainExpression(chain) => match &chain.expression {
                    match_member_expression!(ChainElement) => member(chain.expression.to_member_expression()),
                    ChainElement::CallExpression(call) => (&call.callee, Some(Suffix::Call(call))),
                    ChainElement::TSNonNullExpression(inner) => (&inner.expression, None),
                },
                Expression::TaggedTemplateExpression(tagged) => (&tagged.tag, Some(Suffix::Template(tagged))),
                Expression::BinaryExpression(binary) => {
                    (&binary.left, Some(Suffix::Operator(span, operator(binary.operator), &binary.right)))
                }
                Expression::LogicalExpression(logical) => {
                    (&logical.left, Some(Suffix::Operator(span, Operator::Logical, &logical.right)))
                }
                Expression::AwaitExpression(inner) => (&inner.argument, None),
                Expression::ParenthesizedExpression(inner) => (&inner.expression, None),
                Expression::TSAsExpression(inner) => (&inner.expression, None),
                Expression::TSSatisfiesExpression(inner) => (&inner.expression, None),
                Expression::TSTypeAssertion(inner) => (&inner.expression, None),
                Expression::TSNonNullExpression(inner) => (&inner.expression, None),
                Expression::TSInstantiationExpression(inner) => (&inner.expression, None),

                Expression::BooleanLiteral(literal) => break node(span, Kind::Boolean(literal.value)),
                Expression::NumericLiteral(literal) => break node(span, Kind::Number(literal.value)),
                Expression::StringLiteral(literal) => {
                    break text(span, &literal.value, literal.lone_surrogates);
                }
                Expression::TemplateLiteral(literal) => {
                    break nodes::template(span, self.template_parts(literal));
                }
                Expression::NullLiteral(_)
                | Expression::BigIntLiteral(_)
                | Expression::RegExpLiteral(_)
                | Expression::NewTarget(_) => break nodes::nothing(span),
                Expression::Identifier(identifier) => {
                    self.has_await_name |= identifier.name == "await";
                    break nodes::name(span, &identifier.name);
                }
                Expression::ThisExpression(_) => break nodes::name(span, "this"),
                Expression::Super(_) => break nodes::name(span, "super"),
                Expression::ImportMeta(_) => break nodes::member(span, nodes::name(span, "import"), "meta"),
                Expression::ArrayExpression(array) => break self.array(array),
                Expression::ObjectExpression(object) => break self.object(object),
                Expression::FunctionExpression(function) => break self.function(function),
                Expression::ArrowFunctionExpression(arrow) => break self.arrow(arrow),
                Expression::ClassExpression(class) => break self.class(class),
                Expression::AssignmentExpression(assignment) => break self.assignment(assignment),
                Expression::UpdateExpression(update) => {
                    let target = self.simple_target(&update.argument);
                    break chain::update(span, target, Operator::Other('-'), nodes::nothing(span));
                }
                Expression::ConditionalExpression(_) => break self.conditional(left),
                Expression::UnaryExpression(unary) => break self.unary(unary),
                Expression::PrivateInExpression(test) => {
                    break nodes::test(span, [self.expression(&test.right)]);
                }
                Expression::SequenceExpression(sequence) => break self.sequence(sequence),
                Expression::YieldExpression(inner) => {
                    break nodes::returned(span, inner.argument.as_ref().map(|value| self.expression(value)));
                }
                Expression::NewExpression(new) => {
                    break nodes::call(span, self.expression(&new.callee), self.arguments(&new.arguments));
                }
                Expression::ImportExpression(import) => {
                    let arguments = [&import.source].into_iter().chain(&import.options);
                    let arguments = arguments.map(|argument| self.expression(argument)).collect();
                    break nodes::call(span, nodes::name(span, "require"), arguments);
                }
                Expression::V8IntrinsicExpression(call) => {
                    break nodes::test(span, self.arguments(&call.arguments));
                }
                Expression::JSXElement(element) => break self.element(element),
                Expression::JSXFragment(fragment) => break self.markup(span, &[], &fragment.children),
            };
            suffixes.extend(suffix);
            left = next;
        };
        if suffixes.is_empty() {
            return first;
        }
        chain::chain(first, suffixes.into_iter().rev().map(|suffix| self.link(suffix)))
    }

    fn link(&mut self, suffix: Suffix<'a>) -> (Span, Link) {
        match suffix {
            Suffix::Member(member) => (member.span(), Link::Member(self.member_key(member))),
            Suffix::Call(call) => (call.span, Link::Call(self.arguments(&call.arguments))),
            Suffix::Template(tagged) => {
                let parts = self.template_parts(&tagged.quasi);
                (tagged.span, Link::Call(vec![node(tagged.quasi.span, Kind::Concat(parts.into()))]))
            }
            Suffix::Operator(span, operator, right) => {
                (span, Link::Operator(operator, self.expression(right)))
            }
        }
    }

    pub(super) fn member_key(&mut self, member: &'a MemberExpression<'a>) -> Node {
        match member {
            MemberExpression::ComputedMemberExpression(member) => self.expression(&member.expression),
            MemberExpression::StaticMemberExpression(member) => {
                nodes::text(member.property.span, &member.property.name)
            }
            MemberExpression::PrivateFieldExpression(member) => private_key(&member.field),
        }
    }

    pub(super) fn key(&mut self, key: &'a PropertyKey<'a>) -> Node {
        match key {
            PropertyKey::StaticIdentifier(key) => nodes::text(key.span, &key.name),
            PropertyKey::PrivateIdentifier(key) => private_key(key),
            match_expression!(PropertyKey) => self.expression(key.to_expression()),
        }
    }

    fn arguments(&mut self, arguments: &'a [Argument<'a>]) -> Vec<Node> {
        let lower = |argument: &'a Argument<'a>| match argument {
            Argument::SpreadElement(spread) => self.spread(spread),
            match_expression!(Argument) => self.expression(argument.to_expression()),
        };
        arguments.iter().map(lower).collect()
    }

    fn spread(&mut self, spread: &'a SpreadElement<'a>) -> Node {
        nodes::spread(spread.span, self.expression(&spread.argument))
    }

    pub(super) fn template_parts(&mut self, template: &'a TemplateLiteral<'a>) -> Vec<Node> {
        let mut parts = Vec::new();
        for (index, piece) in template.quasis.iter().enumerate() {
            let value = piece.value.cooked.as_ref().unwrap_or(&piece.value.raw);
            parts.push(text(piece.span, value, piece.lone_surrogates));
            parts.extend(template.expressions.get(index).map(|value| self.expression(value)));
        }
        parts
    }

    fn array(&mut self, array: &'a ArrayExpression<'a>) -> Node {
        let items = array.elements.iter().map(|item| match item {
            ArrayExpressionElement::SpreadElement(spread) => self.spread(spread),
            ArrayExpressionElement::Elision(hole) => nodes::nothing(hole.span),
            match_expression!(ArrayExpressionElement) => self.expression(item.to_expression()),
        });
        node(array.span, Kind::List(items.collect()))
    }

    fn object(&mut self, object: &'a ObjectExpression<'a>) -> Node {
        let entries = object.properties.iter().map(|property| match property {
            ObjectPropertyKind::SpreadProperty(spread) => [nodes::nothing(spread.span), self.spread(spread)],
            ObjectPropertyKind::ObjectProperty(property) => {
                let (key, value) = (self.key(&property.key), self.expression(&property.value));
                match property.kind {
                    PropertyKind::Get => [key, nodes::call(property.span, value, Vec::new())],
                    PropertyKind::Init | PropertyKind::Set => [key, value],
                }
            }
        });
        node(object.span, Kind::Object(entries.collect()))
    }

    fn assignment(&mut self, mut assignment: &'a AssignmentExpression<'a>) -> Node {
        let (span, operator) = (assignment.span, assignment.operator);
        let mut defaults = Vec::new();
        let target = self.target(&assignment.left, &mut defaults);
        if !operator.is_assign() {
            let operator = operator.to_binary_operator().map_or(Operator::Logical, self::operator);
            return chain::update(span, target, operator, self.expression(&assignment.right));
        }
        let mut links = vec![(span, Link::AssignTo(target))];
        while let Expression::AssignmentExpression(inner) = &assignment.right
            && inner.operator.is_assign()
        {
            links.push((inner.span, Link::AssignTo(self.target(&inner.left, &mut defaults))));
            assignment = inner;
        }
        let assigned = chain::chain(self.expression(&assignment.right), links.into_iter().rev());
        match defaults.pop() {
            None => assigned,
            Some(last) => {
                defaults.insert(0, assigned);
                nodes::after(span, defaults, last)
            }
        }
    }

    fn conditional(&mut self, mut rest: &'a Expression<'a>) -> Node {
        let (span, mut conditions, mut values) = (rest.span(), Vec::new(), Vec::new());
        while let Expression::ConditionalExpression(conditional) = rest {
            conditions.push(self.expression(&conditional.test));
            values.push(self.expression(&conditional.consequent));
            rest = &conditional.alternate;
        }
        values.push(self.expression(rest));
        nodes::conditional(span, conditions, values)
    }

    fn unary(&mut self, unary: &'a UnaryExpression<'a>) -> Node {
        let (span, value) = (unary.span, self.expression(&unary.argument));
        match (unary.operator, &value.kind) {
            // Minifiers write `!0` for `true`.
            (UnaryOperator::LogicalNot, Kind::Number(number)) => node(span, Kind::Boolean(*number == 0.0)),
            (UnaryOperator::UnaryNegation, _) => nodes::negative(span, value),
            (UnaryOperator::UnaryPlus, _) => nodes::negative(span, nodes::negative(span, value)),
            (UnaryOperator::BitwiseNot, _) => nodes::inverted(span, value),
            (
                UnaryOperator::LogicalNot
                | UnaryOperator::Typeof
                | UnaryOperator::Void
                | UnaryOperator::Delete,
                _,
            ) => nodes::test(span, [value]),
        }
    }

    fn sequence(&mut self, sequence: &'a SequenceExpression<'a>) -> Node {
        let (mut statements, mut last) = (Vec::new(), nodes::nothing(sequence.span));
        for part in &sequence.expressions {
            nodes::push(&mut statements, std::mem::replace(&mut last, self.expression(part)));
        }
        nodes::after(sequence.span, statements, last)
    }

    fn element(&mut self, element: &'a JSXElement<'a>) -> Node {
        self.markup(element.span, &element.opening_element.attributes, &element.children)
    }

    /// An element is the list of the expressions in it.
    fn markup(
        &mut self,
        span: Span,
        attributes: &'a [JSXAttributeItem<'a>],
        children: &'a [JSXChild<'a>],
    ) -> Node {
        let mut parts = Vec::new();
        self.nested(span.start, |this| {
            parts.extend(attributes.iter().filter_map(|attribute| match attribute {
                JSXAttributeItem::SpreadAttribute(spread) => Some(this.expression(&spread.argument)),
                JSXAttributeItem::Attribute(attribute) => match attribute.value.as_ref()? {
                    JSXAttributeValue::StringLiteral(_) => None,
                    JSXAttributeValue::ExpressionContainer(braces) => this.braces(braces),
                    JSXAttributeValue::Element(element) => Some(this.element(element)),
                    JSXAttributeValue::Fragment(inner) => Some(this.markup(inner.span, &[], &inner.children)),
                },
            }));
            parts.extend(children.iter().filter_map(|child| match child {
                JSXChild::Text(_) => None,
                JSXChild::Spread(spread) => Some(this.expression(&spread.expression)),
                JSXChild::ExpressionContainer(braces) => this.braces(braces),
                JSXChild::Element(element) => Some(this.element(element)),
                JSXChild::Fragment(inner) => Some(this.markup(inner.span, &[], &inner.children)),
            }));
        });
        node(span, Kind::List(parts.into()))
    }

    fn braces(&mut self, braces: &'a JSXExpressionContainer<'a>) -> Option<Node> {
        braces.expression.as_expression().map(|expression| self.expression(expression))
    }
}

fn operator(operator: BinaryOperator) -> Operator {
    if operator.is_arithmetic() || operator.is_bitwise() {
        Operator::arithmetic(operator.as_str())
    } else {
        Operator::Comparison
    }
}

fn private_key(key: &PrivateIdentifier) -> Node {
    nodes::text(key.span, &format!("#{}", key.name))
}

/// The parser writes a lone surrogate as a replacement character and four digits, and the digits are dropped here.
fn text(span: Span, value: &str, has_lone_surrogates: bool) -> Node {
    if !has_lone_surrogates {
        return nodes::text(span, value);
    }
    let pieces = value.split(char::REPLACEMENT_CHARACTER).enumerate();
    let pieces =
        pieces.map(|(index, piece)| if index == 0 { piece } else { piece.get(4..).unwrap_or(piece) });
    nodes::text(span, &pieces.collect::<Vec<_>>().join("\u{fffd}"))
}
