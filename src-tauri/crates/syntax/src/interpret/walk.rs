//! Gives the value of each kind of node.

use super::{
    Interpreter, spend,
    values::{Shape, Taint, Value},
};
use crate::tree::{Kind, MAX_DEPTH, Node};

impl<'a> Interpreter<'a> {
    /// Whether another tree can't be entered from here, for fear of the stack.
    pub(super) fn is_too_deep(&self) -> bool {
        self.state.depth > MAX_DEPTH
    }

    pub(super) fn walk(&mut self, node: &'a Node) -> Value<'a> {
        self.state.depth += 1;
        let value = match &node.kind {
            Kind::Text(text) => Value::literal(text),
            Kind::Number(number) => Shape::Number(*number).into(),
            Kind::Boolean(truth) => Shape::Boolean(*truth).into(),
            Kind::Nothing => Value::default(),
            Kind::Name(_) | Kind::Member(_) => {
                let value = self.reference(node);
                self.mark_environment(value, node)
            }
            Kind::Call(callee, arguments) => self.call_node(node, callee, arguments),
            Kind::Test(parts) => {
                self.sequence(parts);
                Value::default()
            }
            Kind::Sequence(parts) => self.sequence(parts),
            Kind::Maybe(parts) => self.maybe(|this| this.sequence(parts)),
            Kind::Assign(parts) => self.assignment(node, parts, false),
            Kind::Declare(parts) => self.assignment(node, parts, true),
            _ => self.walk_rarer(node),
        };
        self.state.depth -= 1;
        value
    }

    fn walk_rarer(&mut self, node: &'a Node) -> Value<'a> {
        match &node.kind {
            Kind::Slice(parts) => {
                let parts = parts.each_ref().map(|part| self.walk(part));
                self.frame.span = (node.start, node.end);
                self.slice(&parts[0], parts[1].number(), parts[2].number(), parts[3].number())
            }
            Kind::Keyword(_, inner) | Kind::Spread(inner) => self.walk(inner),
            Kind::Concat(parts) => self.concat_nodes(parts),
            Kind::Binary(operator, parts) => {
                let [left, right] = parts.each_ref().map(|part| self.walk(part));
                self.binary(*operator, left, right)
            }
            Kind::Either(parts) => self.either(parts),
            Kind::List(parts) => {
                let items = self.arguments(parts).positional;
                self.new_list(items, Taint::default())
            }
            Kind::Object(entries) => self.object_literal(entries),
            Kind::Each(parts) => self.each(parts),
            Kind::Function(function) => self.closure(node, function),
            Kind::Class(class) => self.class(node, class),
            Kind::Import(name) => self.import(name),
            Kind::Return(inner) => {
                let value = self.walk(inner);
                let returned = std::mem::take(&mut self.frame.returned);
                self.frame.returned = self.join(returned, value);
                Value::default()
            }
            Kind::Outer(names) => {
                let variables = &mut self.state.scopes[self.frame.scope].variables;
                names.iter().for_each(|name| _ = variables.entry(name).or_insert(Shape::Outer.into()));
                Value::default()
            }
            Kind::ImportAll(name) => {
                self.import_all(name);
                Value::default()
            }
            _ => Value::default(),
        }
    }

    /// As `walk`, for a node whose member is about to be taken.
    pub(super) fn reference(&mut self, node: &'a Node) -> Value<'a> {
        match &node.kind {
            Kind::Name(name) => self.variable(name),
            Kind::Member(parts) => {
                self.state.depth += 1;
                let mut owner = self.reference(&parts[0]);
                self.state.depth -= 1;
                if let (Kind::Import(folder), Kind::Text(name)) = (&parts[0].kind, &parts[1].kind)
                    && owner.is_unknown()
                    && self.unit().is_python
                {
                    return self.import_from_folder(folder, name);
                }
                if !matches!(parts[1].kind, Kind::Text(_)) {
                    owner = self.mark_environment(owner, &parts[0]);
                }
                let key = self.walk(&parts[1]);
                self.frame.span = (node.start, node.end);
                self.index(&owner, &key)
            }
            _ => self.walk(node),
        }
    }

    pub(super) fn sequence(&mut self, nodes: &'a [Node]) -> Value<'a> {
        nodes.iter().fold(Value::default(), |_, node| self.walk(node))
    }

    /// As `Value::or`, but an object that gives way leaves its taint.
    fn join(&self, one: Value<'a>, other: Value<'a>) -> Value<'a> {
        let taint = self.taint_of(&one) | self.taint_of(&other);
        let value = one.or(other);
        if self.taint_of(&value) == taint { value } else { value.with(taint) }
    }

    fn either(&mut self, parts: &'a [Node]) -> Value<'a> {
        parts.iter().fold(Value::default(), |value, part| {
            let other = self.maybe(|this| this.walk(part));
            self.join(other, value)
        })
    }

    fn assignment(&mut self, node: &Node, [target, source]: &'a [Node; 2], is_new: bool) -> Value<'a> {
        let value = self.walk(source);
        if matches!(source.kind, Kind::Function(_)) {
            let name = match &target.kind {
                Kind::Name(name) => Some(name),
                Kind::Member(parts) => match &parts[1].kind {
                    Kind::Text(name) => Some(name),
                    _ => None,
                },
                _ => None,
            };
            name.inspect(|name| self.name_closure(&value, None, &Value::literal(name)));
        }
        self.frame.span = (node.start, node.end);
        self.bind(target, value.clone(), is_new);
        value
    }

    /// The items to walk a body of that size for, one by one, if they are known and the allowance covers them.
    pub(super) fn unrolled(&mut self, list: &Value<'a>, body_bytes: usize) -> Option<Vec<Value<'a>>> {
        let object = self.object(list)?;
        let is_cheap = object.items.len() * body_bytes <= self.state.fuel.folding;
        if !is_cheap || !object.loose.is_empty() || object.items.first()?.is_unknown() {
            return None;
        }
        self.items(list)
    }

    /// A value that stands for any item of a list.
    pub(super) fn any_item(&mut self, list: &Value<'a>) -> Value<'a> {
        let taint = self.read_whole(list);
        if list.text().is_some_and(|text| text.contains('/')) {
            // A folder's listing is written as the path of an entry.
            return list.clone();
        }
        let items = self.object(list).map_or(&[][..], |list| &list.items);
        let secret = items.iter().take(64).find(|item| item.text().is_some_and(crate::texts::is_secret));
        secret.cloned().unwrap_or_default().with(taint)
    }

    fn each(&mut self, [target, list, body]: &'a [Node; 3]) -> Value<'a> {
        let list = self.walk(list);
        let bytes =
            (body.end.saturating_sub(body.start) + target.end.saturating_sub(target.start)) as usize + 1;
        let known = self.unrolled(&list, bytes);
        let known = known.filter(|items| spend(&mut self.state.fuel.folding, (items.len() - 1) * bytes));
        let is_known = known.is_some();
        let items = known.unwrap_or_else(|| vec![self.any_item(&list)]);
        let values: Vec<_> = items
            .into_iter()
            .map(|item| {
                self.maybe(|this| {
                    this.bind(target, item, true);
                    this.walk(body)
                })
            })
            .collect();
        if is_known { self.new_list(values, Taint::default()) } else { self.taint_of(&values[0]).into() }
    }
}
