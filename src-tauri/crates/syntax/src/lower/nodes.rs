//! Makes the nodes that both languages need, and leaves out those that do nothing.

use oxc_span::Span;

use crate::tree::{Kind, Node};

pub fn node(span: Span, kind: Kind) -> Node {
    Node { start: span.start, end: span.end, kind }
}

pub fn span_of(node: &Node) -> Span {
    Span::new(node.start, node.end)
}

pub fn nothing(span: Span) -> Node {
    node(span, Kind::Nothing)
}

pub fn name(span: Span, name: &str) -> Node {
    node(span, Kind::Name(name.into()))
}

pub fn text(span: Span, text: &str) -> Node {
    node(span, Kind::Text(text.into()))
}

pub fn import(span: Span, module: &str) -> Node {
    node(span, Kind::Import(module.into()))
}

pub fn member(span: Span, object: Node, key: &str) -> Node {
    node(span, Kind::Member(Box::new([object, text(span, key)])))
}

pub fn call(span: Span, callee: Node, arguments: Vec<Node>) -> Node {
    node(span, Kind::Call(Box::new(callee), arguments.into()))
}

pub fn spread(span: Span, value: Node) -> Node {
    node(span, Kind::Spread(Box::new(value)))
}

pub fn assign(span: Span, target: Node, value: Node) -> Node {
    node(span, Kind::Assign(Box::new([target, value])))
}

pub fn declare(span: Span, target: Node, value: Node) -> Node {
    node(span, Kind::Declare(Box::new([target, value])))
}

pub fn returned(span: Span, value: Option<Node>) -> Node {
    node(span, Kind::Return(Box::new(value.unwrap_or(nothing(span)))))
}

/// `-a`.
pub fn negative(span: Span, value: Node) -> Node {
    match value.kind {
        Kind::Number(number) => node(span, Kind::Number(-number)),
        _ => node(span, Kind::Binary('-', Box::new([node(span, Kind::Number(0.0)), value]))),
    }
}

/// `~a`.
pub fn inverted(span: Span, value: Node) -> Node {
    node(span, Kind::Binary('^', Box::new([value, node(span, Kind::Number(-1.0))])))
}

/// A template or an f-string.
pub fn template(span: Span, mut parts: Vec<Node>) -> Node {
    parts.retain(|part| !matches!(&part.kind, Kind::Text(text) if text.is_empty()));
    match parts.as_slice() {
        [] => text(span, ""),
        [Node { kind: Kind::Text(only), .. }] => text(span, only),
        _ => node(span, Kind::Concat(parts.into())),
    }
}

pub fn test(span: Span, parts: impl IntoIterator<Item = Node>) -> Node {
    let mut kept = Vec::new();
    for part in parts {
        match part.kind {
            Kind::Test(inner) => kept.extend(inner),
            _ => push(&mut kept, part),
        }
    }
    if kept.is_empty() { nothing(span) } else { node(span, Kind::Test(kept.into())) }
}

pub fn maybe(span: Span, body: Vec<Node>) -> Node {
    if body.is_empty() { nothing(span) } else { node(span, Kind::Maybe(body.into())) }
}

/// A value that comes after some statements.
pub fn after(span: Span, mut statements: Vec<Node>, value: Node) -> Node {
    if statements.is_empty() {
        return value;
    }
    statements.push(value);
    node(span, Kind::Sequence(statements.into()))
}

/// A whole ladder of conditional expressions.
pub fn conditional(span: Span, conditions: Vec<Node>, values: Vec<Node>) -> Node {
    let mut statements = Vec::new();
    push(&mut statements, test(span, conditions));
    after(span, statements, node(span, Kind::Either(values.into())))
}

/// A loop statement.
pub fn each(span: Span, target: Node, items: Node, mut body: Vec<Node>) -> Node {
    let last = body.pop().unwrap_or(nothing(span));
    node(span, Kind::Each(Box::new([target, items, after(span, body, last)])))
}

/// Adds a node whose value is not used, unless it does nothing.
pub fn push(statements: &mut Vec<Node>, statement: Node) {
    let is_leaf = |node: &Node| {
        matches!(
            node.kind,
            Kind::Text(_) | Kind::Number(_) | Kind::Boolean(_) | Kind::Nothing | Kind::Name(_)
        )
    };
    match statement.kind {
        Kind::Sequence(parts) => parts.into_iter().for_each(|part| push(statements, part)),
        Kind::Either(parts) | Kind::Concat(parts) if parts.iter().all(is_leaf) => {}
        Kind::Binary(_, parts) if parts.iter().all(is_leaf) => {}
        _ if is_leaf(&statement) => {}
        _ => statements.push(statement),
    }
}

/// Reads a target again, as `a += b` does. A part that might act is left out, so that it acts only once.
pub fn reread(target: &Node) -> Node {
    let kind = match &target.kind {
        Kind::Name(name) => Kind::Name(name.clone()),
        Kind::Text(text) => Kind::Text(text.clone()),
        Kind::Number(number) => Kind::Number(*number),
        Kind::Member(parts) => Kind::Member(Box::new(parts.each_ref().map(reread))),
        _ => Kind::Nothing,
    };
    node(span_of(target), kind)
}

/// A variable that no code can name. Each offset has its own.
pub fn temporary(span: Span) -> Node {
    name(span, &format!("<{}>", span.end))
}

pub fn each_child(node: &mut Node, visit: &mut impl FnMut(&mut Node)) {
    let (first, second): (&mut [Node], &mut [Node]) = match &mut node.kind {
        Kind::Text(_)
        | Kind::Number(_)
        | Kind::Boolean(_)
        | Kind::Nothing
        | Kind::Name(_)
        | Kind::Outer(_)
        | Kind::Import(_)
        | Kind::ImportAll(_) => return,
        Kind::Keyword(_, part) | Kind::Spread(part) | Kind::Return(part) => return visit(part),
        Kind::Member(parts) | Kind::Binary(_, parts) | Kind::Assign(parts) | Kind::Declare(parts) => {
            (&mut **parts, &mut [])
        }
        Kind::Each(parts) => (&mut **parts, &mut []),
        Kind::Slice(parts) => (&mut **parts, &mut []),
        Kind::Concat(parts)
        | Kind::Either(parts)
        | Kind::Test(parts)
        | Kind::Sequence(parts)
        | Kind::Maybe(parts)
        | Kind::List(parts) => (parts, &mut []),
        Kind::Object(entries) => (entries.as_flattened_mut(), &mut []),
        Kind::Call(callee, arguments) => (std::slice::from_mut(&mut **callee), arguments),
        Kind::Function(function) => (&mut function.parameters, &mut function.body),
        Kind::Class(class) => (&mut class.bases, &mut class.body),
    };
    first.iter_mut().chain(second).for_each(visit);
}
