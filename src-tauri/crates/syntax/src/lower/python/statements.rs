//! Lowers Python's statements. Each function adds its nodes to `out`.

use oxc_span::Span;
use ruff_python_ast::{
    Decorator, ExceptHandler, Expr, Identifier, ParameterWithDefault, Parameters, Pattern, Stmt,
    StmtClassDef, StmtFunctionDef, StmtImport, StmtImportFrom, StmtMatch, StmtTry, TypeParam, TypeParams,
};

use super::Lowering;
use crate::{
    lower::{
        chain::{self, Link, Operator},
        nodes::{self, node},
    },
    tree::{Class, Function, Kind, Node},
};

impl Lowering<'_> {
    pub(super) fn block(&mut self, statements: &[Stmt], out: &mut Vec<Node>) {
        let mut statements = statements.iter().peekable();
        while let Some(statement) = statements.next() {
            let span = self.span(statement);
            // Python 2's `exec code in names` is parsed as two statements.
            if span.source_text(self.text) == "exec"
                && let Some(Stmt::Expr(next)) = statements.next_if(|next| next.is_expr_stmt())
            {
                let arguments = match &*next.value {
                    Expr::Compare(code) => {
                        self.expressions([&*code.left].into_iter().chain(&code.comparators))
                    }
                    code => vec![self.expression(code)],
                };
                out.push(nodes::call(span.merge(self.span(next)), nodes::name(span, "exec"), arguments));
            } else {
                self.nested(span.start, |this| this.statement(span, statement, out));
            }
        }
    }

    fn statement(&mut self, span: Span, statement: &Stmt, out: &mut Vec<Node>) {
        match statement {
            Stmt::Expr(inner) => nodes::push(out, self.expression(&inner.value)),
            Stmt::Assign(assignment) => {
                let value = self.expression(&assignment.value);
                let links = assignment
                    .targets
                    .iter()
                    .rev()
                    .map(|target| (span, Link::AssignTo(self.expression(target))));
                nodes::push(out, chain::chain(value, links));
            }
            Stmt::AugAssign(update) => {
                let (target, value) = (self.expression(&update.target), self.expression(&update.value));
                out.push(chain::update(span, target, Operator::arithmetic(update.op.as_str()), value));
            }
            Stmt::AnnAssign(assignment) => {
                self.annotations([&*assignment.annotation], out);
                match &assignment.value {
                    Some(value) => out.push(nodes::assign(
                        span,
                        self.expression(&assignment.target),
                        self.expression(value),
                    )),
                    None => self.annotations([&*assignment.target], out),
                }
            }
            Stmt::TypeAlias(alias) => {
                self.type_parameters(alias.type_params.as_deref(), out);
                self.annotations([&*alias.value], out);
            }
            Stmt::FunctionDef(function) => self.function(span, function, out),
            Stmt::ClassDef(class) => self.class(span, class, out),
            Stmt::Return(inner) => {
                out.push(nodes::returned(span, inner.value.as_ref().map(|value| self.expression(value))));
            }
            Stmt::Delete(delete) => self.test(span, &delete.targets, out),
            Stmt::Raise(raise) => {
                self.test(span, raise.exc.as_deref().into_iter().chain(raise.cause.as_deref()), out)
            }
            Stmt::Assert(assert) => {
                self.test(span, [&*assert.test].into_iter().chain(assert.msg.as_deref()), out)
            }
            Stmt::If(ladder) => {
                self.test(self.span(&*ladder.test), [&*ladder.test], out);
                self.maybe(span, Vec::new(), &ladder.body, out);
                for branch in &ladder.elif_else_clauses {
                    let (span, mut condition) = (self.span(branch), Vec::new());
                    self.test(span, &branch.test, &mut condition);
                    self.maybe(span, condition, &branch.body, out);
                }
            }
            Stmt::While(repeat) => {
                self.test(self.span(&*repeat.test), [&*repeat.test], out);
                self.maybe(span, Vec::new(), &repeat.body, out);
                self.maybe(span, Vec::new(), &repeat.orelse, out);
            }
            Stmt::For(each) => {
                let (target, items, mut body) =
                    (self.expression(&each.target), self.expression(&each.iter), Vec::new());
                self.block(&each.body, &mut body);
                out.push(nodes::each(span, target, items, body));
                self.maybe(span, Vec::new(), &each.orelse, out);
            }
            Stmt::With(with) => {
                for item in &with.items {
                    let (span, value) = (self.span(item), self.expression(&item.context_expr));
                    match &item.optional_vars {
                        Some(target) => out.push(nodes::assign(span, self.expression(target), value)),
                        None => nodes::push(out, value),
                    }
                }
                self.block(&with.body, out);
            }
            Stmt::Match(statement) => self.cases(statement, out),
            Stmt::Try(attempt) => self.attempt(span, attempt, out),
            Stmt::Import(import) => self.import(import, out),
            Stmt::ImportFrom(import) => self.import_from(import, out),
            Stmt::Global(global) => out.push(outer(span, &global.names)),
            Stmt::Nonlocal(nonlocal) => out.push(outer(span, &nonlocal.names)),
            Stmt::IpyEscapeCommand(_) => nodes::push(out, self.line_magic(span)),
            Stmt::Pass(_) | Stmt::Break(_) | Stmt::Continue(_) => {}
        }
    }

    fn test<'e>(&mut self, span: Span, parts: impl IntoIterator<Item = &'e Expr>, out: &mut Vec<Node>) {
        nodes::push(out, nodes::test(span, self.expressions(parts)));
    }

    /// A branch, after the nodes that `body` has already.
    fn maybe(&mut self, span: Span, mut body: Vec<Node>, statements: &[Stmt], out: &mut Vec<Node>) {
        self.block(statements, &mut body);
        nodes::push(out, nodes::maybe(span, body));
    }

    fn name(&self, name: &Identifier) -> Node {
        nodes::name(self.span(name), name)
    }

    /// Python evaluates types, so one that holds a call is kept.
    fn annotations<'e>(&mut self, annotations: impl IntoIterator<Item = &'e Expr>, out: &mut Vec<Node>) {
        for annotation in annotations {
            let mut lowered = self.expression(annotation);
            if holds_call(&mut lowered) {
                out.push(nodes::test(self.span(annotation), [lowered]));
            }
        }
    }

    fn type_parameters(&mut self, parameters: Option<&TypeParams>, out: &mut Vec<Node>) {
        for parameter in parameters.into_iter().flatten() {
            let bound = parameter.as_type_var().and_then(|variable| variable.bound.as_deref());
            self.annotations(bound.into_iter().chain(TypeParam::default(parameter)), out);
        }
    }

    fn function(&mut self, span: Span, function: &StmtFunctionDef, out: &mut Vec<Node>) {
        self.type_parameters(function.type_params.as_deref(), out);
        let annotations = function.parameters.iter().filter_map(|parameter| parameter.annotation());
        self.annotations(annotations.chain(function.returns.as_deref()), out);
        let (parameters, mut body) = (self.parameters(&function.parameters), Vec::new());
        self.block(&function.body, &mut body);
        let value = Function { name: Some(function.name.as_str().into()), parameters, body: body.into() };
        self.define(
            &function.name,
            node(span, Kind::Function(Box::new(value))),
            &function.decorator_list,
            out,
        );
    }

    pub(super) fn parameters(&mut self, list: &Parameters) -> Box<[Node]> {
        let named = |this: &mut Self, one: &ParameterWithDefault| match &one.default {
            Some(default) => nodes::assign(this.span(one), this.name(one.name()), this.expression(default)),
            None => this.name(one.name()),
        };
        let mut targets: Vec<Node> =
            list.posonlyargs.iter().chain(&list.args).map(|one| named(self, one)).collect();
        targets
            .extend(list.vararg.iter().map(|rest| nodes::spread(self.span(&**rest), self.name(&rest.name))));
        targets.extend(list.kwonlyargs.iter().map(|one| named(self, one)));
        targets
            .extend(list.kwarg.iter().map(|rest| nodes::spread(self.span(&**rest), self.name(&rest.name))));
        targets.into()
    }

    fn class(&mut self, span: Span, class: &StmtClassDef, out: &mut Vec<Node>) {
        self.type_parameters(class.type_params.as_deref(), out);
        self.test(span, class.keywords().iter().map(|keyword| &keyword.value), out);
        let (bases, mut body) = (self.expressions(class.bases()).into(), Vec::new());
        self.block(&class.body, &mut body);
        let value = Class { name: Some(class.name.as_str().into()), bases, body: body.into() };
        self.define(&class.name, node(span, Kind::Class(Box::new(value))), &class.decorator_list, out);
    }

    /// The name keeps the plain function or class, which nearly every decorator goes on to call.
    fn define(&mut self, name: &Identifier, value: Node, decorators: &[Decorator], out: &mut Vec<Node>) {
        out.push(nodes::assign(nodes::span_of(&value), self.name(name), value));
        for decorator in decorators.iter().rev() {
            let callee = self.expression(&decorator.expression);
            out.push(nodes::call(self.span(decorator), callee, vec![self.name(name)]));
        }
    }

    fn attempt(&mut self, span: Span, attempt: &StmtTry, out: &mut Vec<Node>) {
        self.block(&attempt.body, out);
        for ExceptHandler::ExceptHandler(handler) in &attempt.handlers {
            let (span, mut start) = (self.span(handler), Vec::new());
            self.test(span, handler.type_.as_deref(), &mut start);
            start.extend(
                handler.name.iter().map(|name| nodes::assign(span, self.name(name), nodes::nothing(span))),
            );
            self.maybe(span, start, &handler.body, out);
        }
        self.maybe(span, Vec::new(), &attempt.orelse, out);
        self.block(&attempt.finalbody, out);
    }

    /// Each name that a pattern captures is given the whole subject. A pattern can hold no call.
    fn cases(&mut self, statement: &StmtMatch, out: &mut Vec<Node>) {
        let subject = self.span(&*statement.subject);
        out.push(nodes::declare(subject, nodes::temporary(subject), self.expression(&statement.subject)));
        for case in &statement.cases {
            let (span, mut start, mut patterns) = (self.span(case), Vec::new(), vec![&case.pattern]);
            while let Some(pattern) = patterns.pop() {
                let captured = captured(pattern, &mut patterns);
                start.extend(
                    captured.map(|name| nodes::assign(span, self.name(name), nodes::temporary(subject))),
                );
            }
            self.test(span, case.guard.as_deref(), &mut start);
            self.maybe(span, start, &case.body, out);
        }
    }

    fn import(&self, import: &StmtImport, out: &mut Vec<Node>) {
        for alias in &import.names {
            let (span, module) = (self.span(alias), alias.name.as_str());
            let (name, bound) = match (&alias.asname, module.split_once('.')) {
                (Some(name), _) => (name.as_str(), module),
                (None, None) => (module, module),
                (None, Some((package, _))) => {
                    out.push(nodes::import(span, module));
                    (package, package)
                }
            };
            out.push(nodes::assign(span, nodes::name(span, name), nodes::import(span, bound)));
        }
    }

    fn import_from(&self, import: &StmtImportFrom, out: &mut Vec<Node>) {
        let module =
            ".".repeat(import.level as usize) + import.module.as_ref().map_or("", Identifier::as_str);
        for alias in &import.names {
            let span = self.span(alias);
            out.push(if alias.name.as_str() == "*" {
                node(span, Kind::ImportAll(module.as_str().into()))
            } else {
                let value = nodes::member(span, nodes::import(span, &module), &alias.name);
                nodes::assign(span, self.name(alias.asname.as_ref().unwrap_or(&alias.name)), value)
            });
        }
    }
}

fn outer(span: Span, names: &[Identifier]) -> Node {
    node(span, Kind::Outer(names.iter().map(|name| name.as_str().into()).collect()))
}

fn holds_call(node: &mut Node) -> bool {
    let mut found = matches!(node.kind, Kind::Call(..));
    nodes::each_child(node, &mut |child| found = found || holds_call(child));
    found
}

/// The name that a pattern itself captures. The patterns in it are added to `inner`.
fn captured<'a>(pattern: &'a Pattern, inner: &mut Vec<&'a Pattern>) -> Option<&'a Identifier> {
    match pattern {
        Pattern::MatchValue(_) | Pattern::MatchSingleton(_) => {}
        Pattern::MatchSequence(sequence) => inner.extend(&sequence.patterns),
        Pattern::MatchOr(choice) => inner.extend(&choice.patterns),
        Pattern::MatchClass(class) => {
            inner.extend(&class.arguments.patterns);
            inner.extend(class.arguments.keywords.iter().map(|keyword| &keyword.pattern));
        }
        Pattern::MatchMapping(mapping) => {
            inner.extend(&mapping.patterns);
            return mapping.rest.as_ref();
        }
        Pattern::MatchAs(capture) => {
            inner.extend(capture.pattern.as_deref());
            return capture.name.as_ref();
        }
        Pattern::MatchStar(rest) => return rest.name.as_ref(),
    }
    None
}
