//! Lowers JavaScript's `import` and `export` statements.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::{Lowering, statements::is_only_a_type};
use crate::{
    lower::nodes::{self, node},
    tree::{Kind, Node},
};

impl<'a> Lowering<'a> {
    pub(super) fn import_or_export(&mut self, statement: &'a ModuleDeclaration<'a>, out: &mut Vec<Node>) {
        let span = statement.span();
        match statement {
            ModuleDeclaration::ImportDeclaration(statement) => import(statement, out),
            ModuleDeclaration::ExportAllDeclaration(export) if export.export_kind.is_type() => {}
            ModuleDeclaration::ExportAllDeclaration(export) => out.push(match &export.exported {
                Some(name) => self.export(span, &name.name(), nodes::import(span, &export.source.value)),
                None => node(span, Kind::ImportAll(export.source.value.as_str().into())),
            }),
            ModuleDeclaration::ExportFromDeclaration(export) if export.export_kind.is_type() => {}
            ModuleDeclaration::ExportFromDeclaration(export) => {
                let module = |span| nodes::import(span, &export.source.value);
                out.extend(export.specifiers.is_empty().then(|| module(span)));
                self.export_list(
                    &export.specifiers,
                    |span, name| nodes::member(span, module(span), name),
                    out,
                );
            }
            ModuleDeclaration::ExportNamedDeclaration(export) if export.export_kind.is_type() => {}
            ModuleDeclaration::ExportNamedDeclaration(export) => {
                self.export_list(&export.specifiers, nodes::name, out);
            }
            ModuleDeclaration::ExportDeclaration(export) if is_only_a_type(&export.declaration) => {}
            ModuleDeclaration::ExportDeclaration(export) => {
                self.declaration(&export.declaration, out);
                let ids = match &export.declaration {
                    Declaration::VariableDeclaration(variables) => variables
                        .declarations
                        .iter()
                        .flat_map(|one| one.id.get_binding_identifiers())
                        .collect(),
                    other => Vec::from_iter(other.id()),
                };
                out.extend(ids.into_iter().map(|id| self.export_variable(id)));
            }
            ModuleDeclaration::ExportDefaultDeclaration(export) => {
                let (id, mut value) = match &export.declaration {
                    ExportDefaultDeclarationKind::FunctionDeclaration(function)
                        if function.body.is_none() =>
                    {
                        return;
                    }
                    ExportDefaultDeclarationKind::FunctionDeclaration(function) => {
                        (function.id.as_ref(), self.function(function))
                    }
                    ExportDefaultDeclarationKind::ClassDeclaration(class) => {
                        (class.id.as_ref(), self.class(class))
                    }
                    ExportDefaultDeclarationKind::TSInterfaceDeclaration(_) => return,
                    match_expression!(ExportDefaultDeclarationKind) => {
                        (None, self.expression(export.declaration.to_expression()))
                    }
                };
                if let Some(id) = id {
                    out.push(nodes::declare(span, nodes::name(id.span, &id.name), value));
                    value = nodes::name(id.span, &id.name);
                }
                out.push(self.export(span, "default", value));
            }
            ModuleDeclaration::TSExportAssignment(export) => {
                let target = nodes::member(span, nodes::name(span, "module"), "exports");
                out.push(nodes::assign(span, target, self.expression(&export.expression)));
            }
            ModuleDeclaration::TSNamespaceExportDeclaration(_) => {}
        }
    }

    fn export(&self, span: Span, name: &str, value: Node) -> Node {
        nodes::assign(span, nodes::member(span, nodes::name(span, self.exports), name), value)
    }

    pub(super) fn export_variable(&self, id: &BindingIdentifier) -> Node {
        self.export(id.span, &id.name, nodes::name(id.span, &id.name))
    }

    fn export_list(&self, list: &[ExportSpecifier], value: impl Fn(Span, &str) -> Node, out: &mut Vec<Node>) {
        for one in list.iter().filter(|one| one.export_kind.is_value()) {
            out.push(self.export(one.span, &one.exported.name(), value(one.span, &one.local.name())));
        }
    }

    /// The right side of TypeScript's `import a = require("m")` or `import a = b.c`.
    pub(super) fn module_reference(&mut self, reference: &TSModuleReference) -> Node {
        match reference {
            TSModuleReference::ExternalModuleReference(module) => {
                nodes::import(module.span, &module.expression.value)
            }
            TSModuleReference::IdentifierReference(name) => nodes::name(name.span, &name.name),
            TSModuleReference::QualifiedName(name) => self.qualified_name(name),
        }
    }

    fn qualified_name(&mut self, name: &TSQualifiedName) -> Node {
        let object = self.nested(name.span.start, |this| match &name.left {
            TSTypeName::IdentifierReference(left) => nodes::name(left.span, &left.name),
            TSTypeName::QualifiedName(left) => this.qualified_name(left),
            TSTypeName::ThisExpression(left) => nodes::name(left.span, "this"),
        });
        nodes::member(name.span, object.unwrap_or(nodes::nothing(name.span)), &name.right.name)
    }
}

fn import(statement: &ImportDeclaration, out: &mut Vec<Node>) {
    if statement.import_kind.is_type() {
        return;
    }
    let module = |span| nodes::import(span, &statement.source.value);
    let count = out.len();
    for specifier in statement.specifiers.iter().flatten() {
        let span = specifier.span();
        let value = match specifier {
            ImportDeclarationSpecifier::ImportSpecifier(named) if named.import_kind.is_type() => continue,
            ImportDeclarationSpecifier::ImportSpecifier(named) => {
                nodes::member(span, module(span), &named.imported.name())
            }
            ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => {
                nodes::member(span, module(span), "default")
            }
            ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => module(span),
        };
        out.push(nodes::declare(span, nodes::name(span, &specifier.local().name), value));
    }
    if out.len() == count {
        out.push(module(statement.span));
    }
}
