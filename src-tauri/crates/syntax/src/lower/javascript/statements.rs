//! Lowers JavaScript's statements and declarations. Each function adds its nodes to `out`.

use std::mem;

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::Lowering;
use crate::{
    lower::nodes::{self, node},
    tree::{Kind, Node},
};

/// When a statement takes effect in its block.
#[derive(Clone, Copy, PartialEq)]
enum Turn {
    Import,
    Function,
    InOrder,
    /// `export { a }` may come before `a` has its value.
    ExportList,
}

impl Turn {
    fn of(statement: &Statement) -> Self {
        match statement {
            Statement::ImportDeclaration(_) => Self::Import,
            Statement::FunctionDeclaration(_) => Self::Function,
            Statement::ExportDeclaration(export)
                if matches!(export.declaration, Declaration::FunctionDeclaration(_)) =>
            {
                Self::Function
            }
            Statement::ExportDefaultDeclaration(export)
                if matches!(export.declaration, ExportDefaultDeclarationKind::FunctionDeclaration(_)) =>
            {
                Self::Function
            }
            Statement::ExportNamedDeclaration(_) => Self::ExportList,
            _ => Self::InOrder,
        }
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn block(&mut self, statements: &'a [Statement<'a>], out: &mut Vec<Node>) {
        for turn in [Turn::Import, Turn::Function, Turn::InOrder, Turn::ExportList] {
            for statement in statements.iter().filter(|statement| Turn::of(statement) == turn) {
                self.statement(statement, out);
            }
        }
    }

    fn statement(&mut self, statement: &'a Statement<'a>, out: &mut Vec<Node>) {
        let span = statement.span();
        self.nested(span.start, |this| match statement {
            Statement::ExpressionStatement(inner) => nodes::push(out, this.expression(&inner.expression)),
            Statement::BlockStatement(block) => this.block(&block.body, out),
            Statement::LabeledStatement(labelled) => this.statement(&labelled.body, out),
            Statement::ReturnStatement(inner) => {
                out.push(nodes::returned(span, inner.argument.as_ref().map(|value| this.expression(value))));
            }
            Statement::ThrowStatement(throw) => this.test(Some(&throw.argument), out),
            Statement::IfStatement(ladder) => this.ladder(ladder, out),
            Statement::SwitchStatement(switch) => {
                this.test(Some(&switch.discriminant), out);
                for case in &switch.cases {
                    this.test(case.test.as_ref(), out);
                    this.maybe(case.span, out, |this, body| this.block(&case.consequent, body));
                }
            }
            Statement::TryStatement(attempt) => {
                this.block(&attempt.block.body, out);
                if let Some(handler) = &attempt.handler {
                    this.maybe(handler.span, out, |this, body| {
                        if let Some(error) = &handler.param {
                            this.declare(error.span, &error.pattern, nodes::nothing(error.span), body);
                        }
                        this.block(&handler.body.body, body);
                    });
                }
                attempt.finalizer.iter().for_each(|block| this.block(&block.body, out));
            }
            Statement::WithStatement(with) => {
                this.test(Some(&with.object), out);
                this.statement(&with.body, out);
            }
            Statement::WhileStatement(repeat) => {
                this.test(Some(&repeat.test), out);
                this.maybe(span, out, |this, body| this.statement(&repeat.body, body));
            }
            Statement::DoWhileStatement(repeat) => {
                this.statement(&repeat.body, out);
                this.test(Some(&repeat.test), out);
            }
            Statement::ForStatement(repeat) => {
                match &repeat.init {
                    Some(ForStatementInit::VariableDeclaration(variables)) => this.variables(variables, out),
                    Some(start) => nodes::push(out, this.expression(start.to_expression())),
                    None => {}
                }
                this.test(repeat.test.as_ref(), out);
                this.maybe(span, out, |this, body| {
                    this.statement(&repeat.body, body);
                    repeat.update.iter().for_each(|update| nodes::push(body, this.expression(update)));
                });
            }
            Statement::ForInStatement(each) => {
                let at = each.right.span();
                let keys = nodes::member(at, nodes::name(at, "Object"), "keys");
                let keys = nodes::call(at, keys, vec![this.expression(&each.right)]);
                this.each(span, &each.left, keys, &each.body, out);
            }
            Statement::ForOfStatement(each) => {
                let items = this.expression(&each.right);
                this.each(span, &each.left, items, &each.body, out);
            }
            match_declaration!(Statement) => this.declaration(statement.to_declaration(), out),
            match_module_declaration!(Statement) => {
                this.import_or_export(statement.to_module_declaration(), out)
            }
            Statement::BreakStatement(_)
            | Statement::ContinueStatement(_)
            | Statement::DebuggerStatement(_)
            | Statement::EmptyStatement(_) => {}
        });
    }

    fn test(&mut self, condition: Option<&'a Expression<'a>>, out: &mut Vec<Node>) {
        if let Some(condition) = condition {
            nodes::push(out, nodes::test(condition.span(), [self.expression(condition)]));
        }
    }

    fn maybe(&mut self, span: Span, out: &mut Vec<Node>, fill: impl FnOnce(&mut Self, &mut Vec<Node>)) {
        let mut body = Vec::new();
        fill(self, &mut body);
        nodes::push(out, nodes::maybe(span, body));
    }

    /// The branches of `if` and `else if` stand side by side.
    fn ladder(&mut self, first: &'a IfStatement<'a>, out: &mut Vec<Node>) {
        self.test(Some(&first.test), out);
        self.maybe(first.consequent.span(), out, |this, body| this.statement(&first.consequent, body));
        let mut rest = &first.alternate;
        while let Some(Statement::IfStatement(next)) = rest {
            self.maybe(next.span, out, |this, body| {
                this.test(Some(&next.test), body);
                this.statement(&next.consequent, body);
            });
            rest = &next.alternate;
        }
        if let Some(last) = rest {
            self.maybe(last.span(), out, |this, body| this.statement(last, body));
        }
    }

    fn each(
        &mut self,
        span: Span,
        left: &'a ForStatementLeft<'a>,
        items: Node,
        statement: &'a Statement<'a>,
        out: &mut Vec<Node>,
    ) {
        let mut body = Vec::new();
        let mut target = nodes::nothing(span);
        match left {
            ForStatementLeft::VariableDeclaration(variables) => {
                for variable in &variables.declarations {
                    // Outside strict mode, `for (var a = b() in c)` is allowed.
                    self.test(variable.init.as_ref(), out);
                    target = self.binding(&variable.id, &mut body);
                }
            }
            match_assignment_target!(ForStatementLeft) => {
                target = self.target(left.to_assignment_target(), &mut body);
            }
        }
        self.statement(statement, &mut body);
        out.push(nodes::each(span, target, items, body));
    }

    pub(super) fn declaration(&mut self, declaration: &'a Declaration<'a>, out: &mut Vec<Node>) {
        let (id, value) = match declaration {
            _ if is_only_a_type(declaration) => return,
            Declaration::VariableDeclaration(variables) => return self.variables(variables, out),
            Declaration::TSNamespaceDeclaration(namespace) => return self.namespace(namespace, out),
            Declaration::FunctionDeclaration(function) => (function.id.as_ref(), self.function(function)),
            Declaration::ClassDeclaration(class) => (class.id.as_ref(), self.class(class)),
            Declaration::TSEnumDeclaration(enumeration) => {
                (Some(&enumeration.id), self.enumeration(enumeration))
            }
            Declaration::TSImportEqualsDeclaration(import) => {
                (Some(&import.id), self.module_reference(&import.module_reference))
            }
            Declaration::TSTypeAliasDeclaration(_)
            | Declaration::TSInterfaceDeclaration(_)
            | Declaration::TSExternalModuleDeclaration(_)
            | Declaration::TSGlobalDeclaration(_) => return,
        };
        out.push(match id {
            Some(id) => nodes::declare(declaration.span(), nodes::name(id.span, &id.name), value),
            None => value,
        });
    }

    fn variables(&mut self, variables: &'a VariableDeclaration<'a>, out: &mut Vec<Node>) {
        for variable in &variables.declarations {
            let span = variable.span;
            if variable.init.is_none() && variables.kind.is_var() {
                let target = self.binding(&variable.id, out);
                self.bare_variables.push(nodes::declare(span, target, nodes::nothing(span)));
            } else {
                let value =
                    variable.init.as_ref().map_or(nodes::nothing(span), |value| self.expression(value));
                self.declare(span, &variable.id, value, out);
            }
        }
    }

    fn declare(&mut self, span: Span, pattern: &'a BindingPattern<'a>, value: Node, out: &mut Vec<Node>) {
        let mut defaults = Vec::new();
        out.push(nodes::declare(span, self.binding(pattern, &mut defaults), value));
        out.append(&mut defaults);
    }

    fn enumeration(&mut self, enumeration: &'a TSEnumDeclaration<'a>) -> Node {
        let entries = enumeration.body.members.iter().map(|member| {
            let key = match &member.id {
                TSEnumMemberName::Identifier(key) => nodes::text(key.span, &key.name),
                TSEnumMemberName::String(key) | TSEnumMemberName::ComputedString(key) => {
                    nodes::text(key.span, &key.value)
                }
                TSEnumMemberName::ComputedTemplateString(key) => {
                    nodes::template(key.span, self.template_parts(key))
                }
            };
            [
                key,
                member
                    .initializer
                    .as_ref()
                    .map_or(nodes::nothing(member.span), |value| self.expression(value)),
            ]
        });
        node(enumeration.span, Kind::Object(entries.collect()))
    }

    fn namespace(&mut self, namespace: &'a TSNamespaceDeclaration<'a>, out: &mut Vec<Node>) {
        let (span, name) = (namespace.id.span, namespace.id.name.as_str());
        // A namespace adds to a class, a function or another namespace of its name.
        let object =
            Kind::Either(Box::new([nodes::name(span, name), node(span, Kind::Object(Box::new([])))]));
        out.push(nodes::declare(span, nodes::name(span, name), node(span, object)));
        let outer = mem::replace(&mut self.exports, name);
        match &namespace.body {
            TSNamespaceDeclarationBody::TSModuleBlock(block) => out.push(self.scope(block.span, &block.body)),
            TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => {
                self.nested(span.start, |this| this.namespace(inner, out));
                out.push(self.export_variable(&inner.id));
            }
        }
        self.exports = outer;
    }
}

/// Whether TypeScript compiles a declaration to nothing.
pub(super) fn is_only_a_type(declaration: &Declaration) -> bool {
    match declaration {
        Declaration::FunctionDeclaration(function) => function.body.is_none(),
        Declaration::TSImportEqualsDeclaration(import) => import.import_kind.is_type(),
        Declaration::TSTypeAliasDeclaration(_) | Declaration::TSInterfaceDeclaration(_) => true,
        _ => declaration.declare(),
    }
}
