//! Lowers what JavaScript declares and assigns to. A target has no room for defaults, so they are added to `defaults`,
//! as statements to put after the assignment.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::Lowering;
use crate::{
    lower::nodes::{self, node},
    tree::{Kind, Node},
};

impl<'a> Lowering<'a> {
    pub(super) fn binding(&mut self, pattern: &'a BindingPattern<'a>, defaults: &mut Vec<Node>) -> Node {
        let span = pattern.span();
        let lower = |this: &mut Self| match pattern {
            BindingPattern::BindingIdentifier(identifier) => nodes::name(span, &identifier.name),
            BindingPattern::AssignmentPattern(pattern) => {
                let target = this.binding(&pattern.left, defaults);
                this.with_default(target, &pattern.right, defaults)
            }
            BindingPattern::ArrayPattern(array) => {
                let items =
                    array.elements.iter().map(|item| Some(this.binding(item.as_ref()?, defaults))).collect();
                list(span, items, array.rest.as_ref().map(|rest| this.binding(&rest.argument, defaults)))
            }
            BindingPattern::ObjectPattern(pattern) => {
                let entries = pattern.properties.iter();
                let entries = entries
                    .map(|entry| [this.key(&entry.key), this.binding(&entry.value, defaults)])
                    .collect();
                object(
                    span,
                    entries,
                    pattern.rest.as_ref().map(|rest| this.binding(&rest.argument, defaults)),
                )
            }
        };
        self.nested(span.start, lower).unwrap_or(nodes::nothing(span))
    }

    pub(super) fn target(&mut self, target: &'a AssignmentTarget<'a>, defaults: &mut Vec<Node>) -> Node {
        let span = target.span();
        let lower = |this: &mut Self| match target {
            match_simple_assignment_target!(AssignmentTarget) => {
                this.simple_target(target.to_simple_assignment_target())
            }
            AssignmentTarget::ArrayAssignmentTarget(array) => {
                let items =
                    array.elements.iter().map(|item| Some(this.item(item.as_ref()?, defaults))).collect();
                list(span, items, array.rest.as_ref().map(|rest| this.target(&rest.target, defaults)))
            }
            AssignmentTarget::ObjectAssignmentTarget(pattern) => {
                let entries = pattern.properties.iter().map(|entry| this.entry(entry, defaults)).collect();
                object(span, entries, pattern.rest.as_ref().map(|rest| this.target(&rest.target, defaults)))
            }
        };
        self.nested(span.start, lower).unwrap_or(nodes::nothing(span))
    }

    pub(super) fn simple_target(&mut self, target: &'a SimpleAssignmentTarget<'a>) -> Node {
        match target {
            SimpleAssignmentTarget::AssignmentTargetIdentifier(name) => nodes::name(name.span, &name.name),
            match_member_expression!(SimpleAssignmentTarget) => {
                let member = target.to_member_expression();
                let parts = [self.expression(member.object()), self.member_key(member)];
                node(member.span(), Kind::Member(Box::new(parts)))
            }
            SimpleAssignmentTarget::TSAsExpression(inner) => self.expression(&inner.expression),
            SimpleAssignmentTarget::TSSatisfiesExpression(inner) => self.expression(&inner.expression),
            SimpleAssignmentTarget::TSNonNullExpression(inner) => self.expression(&inner.expression),
            SimpleAssignmentTarget::TSTypeAssertion(inner) => self.expression(&inner.expression),
        }
    }

    fn item(&mut self, item: &'a AssignmentTargetMaybeDefault<'a>, defaults: &mut Vec<Node>) -> Node {
        match item {
            AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(item) => {
                let target = self.target(&item.binding, defaults);
                self.with_default(target, &item.init, defaults)
            }
            match_assignment_target!(AssignmentTargetMaybeDefault) => {
                self.target(item.to_assignment_target(), defaults)
            }
        }
    }

    fn entry(&mut self, entry: &'a AssignmentTargetProperty<'a>, defaults: &mut Vec<Node>) -> [Node; 2] {
        match entry {
            AssignmentTargetProperty::AssignmentTargetPropertyProperty(entry) => {
                [self.key(&entry.name), self.item(&entry.binding, defaults)]
            }
            AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(entry) => {
                let (span, name) = (entry.binding.span, &entry.binding.name);
                let mut target = nodes::name(span, name);
                if let Some(default) = &entry.init {
                    target = self.with_default(target, default, defaults);
                }
                [nodes::text(span, name), target]
            }
        }
    }

    fn with_default(&mut self, target: Node, default: &'a Expression<'a>, defaults: &mut Vec<Node>) -> Node {
        let (span, value) = (default.span(), self.expression(default));
        let statement = match target.kind {
            Kind::Name(_) | Kind::Member(_) => nodes::assign(span, nodes::reread(&target), value),
            _ => value,
        };
        defaults.push(nodes::maybe(span, vec![statement]));
        target
    }
}

fn list(span: Span, items: Vec<Option<Node>>, rest: Option<Node>) -> Node {
    let items = items.into_iter().map(|item| item.unwrap_or(nodes::nothing(span)));
    node(span, Kind::List(items.chain(rest.map(|rest| nodes::spread(span, rest))).collect()))
}

fn object(span: Span, mut entries: Vec<[Node; 2]>, rest: Option<Node>) -> Node {
    entries.extend(rest.map(|rest| [nodes::nothing(span), nodes::spread(span, rest)]));
    node(span, Kind::Object(entries.into()))
}
