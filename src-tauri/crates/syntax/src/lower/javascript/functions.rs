//! Lowers JavaScript's functions and classes.

use std::mem;

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::Lowering;
use crate::{
    lower::nodes::{self, node},
    tree::{self, Kind, Node},
};

impl<'a> Lowering<'a> {
    pub(super) fn function(&mut self, function: &'a Function<'a>) -> Node {
        let mut body = Vec::new();
        let parameters = self.parameters(&function.params, &mut body);
        let body =
            self.function_body(function.body.as_ref().map_or(&[], |body| &body.statements), body).into();
        let name = function.id.as_ref().map(|id| id.name.as_str().into());
        node(function.span, Kind::Function(Box::new(tree::Function { name, parameters, body })))
    }

    pub(super) fn arrow(&mut self, arrow: &'a ArrowFunctionExpression<'a>) -> Node {
        let mut body = Vec::new();
        let parameters = self.parameters(&arrow.params, &mut body);
        match &arrow.body {
            ArrowFunctionBody::FunctionBody(block) => body = self.function_body(&block.statements, body),
            match_expression!(ArrowFunctionBody) => {
                let value = arrow.body.to_expression();
                body.push(nodes::returned(value.span(), Some(self.expression(value))));
            }
        }
        node(
            arrow.span,
            Kind::Function(Box::new(tree::Function { name: None, parameters, body: body.into() })),
        )
    }

    /// Lowers statements that have variables of their own, after those that `body` has already.
    pub(super) fn function_body(
        &mut self,
        statements: &'a [Statement<'a>],
        mut body: Vec<Node>,
    ) -> Vec<Node> {
        let outer = mem::take(&mut self.bare_variables);
        self.block(statements, &mut body);
        body.splice(..0, mem::replace(&mut self.bare_variables, outer));
        body
    }

    /// A function that is called at once, which gives some statements variables of their own.
    pub(super) fn scope(&mut self, span: Span, statements: &'a [Statement<'a>]) -> Node {
        let body = self.function_body(statements, Vec::new()).into();
        let function = tree::Function { name: None, parameters: Box::new([]), body };
        nodes::call(span, node(span, Kind::Function(Box::new(function))), Vec::new())
    }

    /// Adds to `body` what the parameters do when the function starts.
    fn parameters(&mut self, parameters: &'a FormalParameters<'a>, body: &mut Vec<Node>) -> Box<[Node]> {
        let mut targets = Vec::with_capacity(parameters.items.len());
        for parameter in &parameters.items {
            self.decorators(&parameter.decorators, body);
            let (span, target) = (parameter.span, self.binding(&parameter.pattern, body));
            // TypeScript's `constructor(private a)` sets a field.
            if let Kind::Name(name) = &target.kind
                && (parameter.accessibility.is_some() || parameter.readonly)
            {
                let field = nodes::member(span, nodes::name(span, "this"), name);
                body.push(nodes::assign(span, field, nodes::name(span, name)));
            }
            targets.push(match &parameter.initializer {
                Some(default) => nodes::assign(span, target, self.expression(default)),
                None => target,
            });
        }
        if let Some(rest) = &parameters.rest {
            self.decorators(&rest.decorators, body);
            targets.push(nodes::spread(rest.span, self.binding(&rest.rest.argument, body)));
        }
        targets.into()
    }

    pub(super) fn class(&mut self, class: &'a Class<'a>) -> Node {
        let bases = class.heritage.iter().map(|base| self.expression(&base.expression)).collect();
        let mut body = Vec::new();
        self.decorators(&class.decorators, &mut body);
        for element in &class.body.body {
            let (decorators, key, value) = match element {
                ClassElement::MethodDefinition(method) => {
                    let function = method.value.body.is_some().then(|| self.function(&method.value));
                    (&method.decorators, &method.key, function)
                }
                ClassElement::PropertyDefinition(field) => {
                    (&field.decorators, &field.key, field.value.as_ref().map(|value| self.expression(value)))
                }
                ClassElement::AccessorProperty(field) => {
                    (&field.decorators, &field.key, field.value.as_ref().map(|value| self.expression(value)))
                }
                ClassElement::StaticBlock(block) => {
                    self.block(&block.body, &mut body);
                    continue;
                }
                ClassElement::TSIndexSignature(_) => continue,
            };
            self.decorators(decorators, &mut body);
            let key = self.key(key);
            let span = nodes::span_of(&key);
            let target = match key.kind {
                Kind::Text(name) => node(span, Kind::Name(name)),
                _ => {
                    nodes::push(&mut body, key);
                    nodes::temporary(span)
                }
            };
            body.extend(value.map(|value| nodes::assign(element.span(), target, value)));
        }
        let name = class.id.as_ref().map(|id| id.name.as_str().into());
        node(class.span, Kind::Class(Box::new(tree::Class { name, bases, body: body.into() })))
    }

    fn decorators(&mut self, decorators: &'a [Decorator<'a>], out: &mut Vec<Node>) {
        for decorator in decorators {
            out.push(nodes::call(decorator.span, self.expression(&decorator.expression), Vec::new()));
        }
    }
}
