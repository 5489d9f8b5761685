//! Objects and lists, and the members of any value.

use super::{
    Interpreter,
    rules::{Act, Api},
    spend,
    values::{Key, Object, Shape, Slot, Taint, Text, Value},
};
use crate::{
    Origin, Sink, findings,
    tree::{Kind, Node},
};

/// How many members or items of one object are known. The rest are known only by their taint.
pub const MAX_MEMBERS: usize = 1024;

/// How many objects a batch knows. Later ones are known only by their taint.
const MAX_OBJECTS: usize = 300_000;

const MAX_PARENTS: usize = 8;

/// Members that say something about data, and hold none of it.
const CLEAN_MEMBERS: [&str; 8] =
    ["length", "byteLength", "size", "status", "statusCode", "status_code", "ok", "returncode"];

impl<'a> Interpreter<'a> {
    pub(super) fn add_object(&mut self, object: Object<'a>) -> Value<'a> {
        if self.state.objects.len() >= MAX_OBJECTS && object.channel.is_none() {
            return (object.loose | object.held).into();
        }
        self.state.objects.push(object);
        Shape::Object(self.state.objects.len() - 1).into()
    }

    pub(super) fn new_object(&mut self, loose: Taint) -> Value<'a> {
        self.add_object(Object { loose, ..Object::default() })
    }

    pub(super) fn new_instance(&mut self, parent: Shape<'a>) -> Value<'a> {
        self.state.objects.push(Object { parent, is_instance: true, ..Object::default() });
        Shape::Object(self.state.objects.len() - 1).into()
    }

    pub(super) fn new_list(&mut self, mut items: Vec<Value<'a>>, loose: Taint) -> Value<'a> {
        let held = items.iter().fold(Taint::default(), |held, item| held | self.taint_of(item));
        if items.len() > MAX_MEMBERS {
            return self.characters(&items).unwrap_or_default().with(held | loose);
        }
        items.shrink_to_fit();
        self.add_object(Object { items, held, loose, ..Object::default() })
    }

    pub(super) fn object(&self, value: &Value) -> Option<&Object<'a>> {
        if let Shape::Object(index) = value.shape { Some(&self.state.objects[index]) } else { None }
    }

    /// A copy of the known items of a list.
    pub(super) fn items(&mut self, value: &Value) -> Option<Vec<Value<'a>>> {
        let Shape::Object(index) = value.shape else { return None };
        let items = &self.state.objects[index].items;
        (!items.is_empty() && spend(&mut self.state.fuel.building, size_of_val(&items[..])))
            .then(|| items.iter().map(|item| item.clone().with(value.taint)).collect())
    }

    /// All that a value may hold.
    pub(super) fn taint_of(&self, value: &Value) -> Taint {
        match self.object(value) {
            Some(object) if object.is_instance => value.taint | object.loose,
            Some(object) => value.taint | object.loose | object.held,
            None => value.taint,
        }
    }

    /// As `taint_of`, for code that goes through all of a value.
    pub(super) fn read_whole(&mut self, value: &Value) -> Taint {
        if is_environment(value)
            && let Some(source) = value.taint.get(Slot::Environment)
        {
            let source = self.state.sources[source].clone();
            self.record.add_source(&source, false);
        }
        self.taint_of(value)
    }

    pub(super) fn object_literal(&mut self, entries: &'a [[Node; 2]]) -> Value<'a> {
        let object = self.new_object(Taint::default());
        let mut taint = Taint::default();
        for [key, node] in entries {
            if let Kind::Spread(inner) = &node.kind {
                let other = self.walk(inner);
                taint |= self.merge(&object, &other);
                continue;
            }
            let key = self.walk(key);
            let value = self.walk(node);
            if let Kind::Function(function) = &node.kind {
                self.name_closure(&value, None, &key);
                self.note_bundled(&key, &function.body);
            }
            taint |= self.taint_of(&value);
            self.put(&object, &key, value, false);
        }
        if object.is_unknown() { taint.into() } else { object }
    }

    /// A bundler wraps each import in a function that does nothing else, and calls that by its key.
    fn note_bundled(&mut self, key: &Value<'a>, body: &'a [Node]) {
        if let Some(Kind::Assign(parts)) = body.last().filter(|_| body.len() <= 2).map(|node| &node.kind)
            && let Kind::Call(_, arguments) = &parts[1].kind
            && let [Node { kind: Kind::Text(name), .. }] = &arguments[..]
            && matches!(parts[0].kind, Kind::Member(_))
            && !name.starts_with('.')
            && let Shape::Api(api) = self.import(name).shape
            && let Some(key) = key_of(key)
        {
            self.state.units[self.frame.unit].bundled.insert(key.into_owned(), api);
        }
    }

    /// Copies the members of one value to another, and gives what they hold.
    pub(super) fn merge(&mut self, target: &Value<'a>, other: &Value<'a>) -> Taint {
        let taint = self.read_whole(other);
        let Shape::Object(target) = target.shape else { return taint };
        let mut loose = taint;
        if let Shape::Object(other_index) = other.shape {
            let from = &self.state.objects[other_index];
            if from.members.len() <= 64 && spend(&mut self.state.fuel.building, 64 * from.members.len()) {
                loose = other.taint | from.loose;
                let members = from.members.clone();
                self.state.objects[target].members.extend(members);
            }
        }
        self.state.objects[target].loose |= loose;
        self.state.objects[target].held |= taint;
        taint
    }

    pub(super) fn set_member(&mut self, owner: &Value<'a>, key: &Value<'a>, value: Value<'a>) {
        if !self.taint_of(&value).is_empty() {
            self.state.stores += 1;
        }
        self.put(owner, key, value, self.frame.is_maybe || !self.frame.is_loading);
    }

    fn put(&mut self, owner: &Value<'a>, key: &Value<'a>, value: Value<'a>, keeps_old: bool) {
        let index = match (&owner.shape, &key.shape) {
            (Shape::Object(index) | Shape::Class(index), _) => *index,
            (Shape::Function(closure), _) => self.closure_members(*closure),
            (Shape::Module(scope), Shape::Text(Text::Literal(name))) => {
                return self.store(*scope, name, value);
            }
            (Shape::Api(api), Shape::Text(Text::Literal(name))) if api.act == Some(Act::Globals) => {
                return self.store(self.frame.scope, name, value);
            }
            _ => return,
        };
        if let Shape::Function(closure) = value.shape {
            self.state.closures[closure].this.get_or_insert(index);
        }
        let taint = self.taint_of(&value);
        let object = &mut self.state.objects[index];
        object.held |= taint;
        match key_of(key) {
            Some(key) if object.members.len() < MAX_MEMBERS => {
                let member = object.members.entry(key).or_default();
                let old = std::mem::take(member);
                *member = if keeps_old { old.or(value) } else { value.with(old.taint) };
            }
            _ => object.loose |= taint,
        }
    }

    /// The member or item that a key names.
    pub(super) fn index(&mut self, owner: &Value<'a>, key: &Value<'a>) -> Value<'a> {
        if let Shape::Text(Text::Literal(name)) = key.shape
            && key.taint.is_empty()
            && name.len() < 64
            && !name.starts_with('\u{fffd}')
        {
            return self.member(owner, name);
        }
        if let Some(name) = key.constant() {
            let member = self.member(owner, name);
            self.check_name(key, &member);
            return member;
        }
        if let Some(number) = key.number() {
            let known = self.object(owner).and_then(|object| {
                let item = object.items.get(number as usize).filter(|_| number >= 0.0);
                item.or_else(|| object.members.get(&key_of(key).filter(|_| !object.members.is_empty())?))
            });
            if let Some(item) = known {
                return item.clone().with(owner.taint);
            }
        }
        if is_environment(owner) {
            // It is one variable, unless its name is each of them in turn.
            return if key.taint.has(Slot::Environment) { owner.taint.into() } else { Value::default() };
        }
        self.taint_of(owner).into()
    }

    pub(super) fn member(&mut self, owner: &Value<'a>, name: &str) -> Value<'a> {
        let mut taint = owner.taint;
        let mut shape = owner.shape.clone();
        for _ in 0..MAX_PARENTS {
            let index = match shape {
                Shape::Object(index) | Shape::Class(index) => index,
                Shape::Api(api) => match self.api_member(api, name) {
                    Some(member) if is_environment(owner) && is_environment(&member) => return owner.clone(),
                    Some(member) => return member,
                    None => break,
                },
                Shape::Module(scope) => {
                    let variable = self.state.scopes[scope].variables.get(name).cloned();
                    return variable.unwrap_or_else(|| self.submodule(scope, name));
                }
                Shape::Function(_) if name == "constructor" => return self.global("Function"),
                Shape::Function(closure) if name == "prototype" => {
                    return Shape::Object(self.closure_members(closure)).into();
                }
                Shape::Function(closure) => match self.state.closures[closure].members {
                    Some(index) => index,
                    None => break,
                },
                _ => break,
            };
            let object = &self.state.objects[index];
            if let Some(member) = object.members.get(name) {
                return member.clone().with(owner.taint.without(Slot::Environment));
            }
            if object.channel.is_some() && matches!(name, "stdin" | "stdout" | "stderr") {
                return owner.clone();
            }
            taint |= object.loose;
            shape = object.parent.clone();
        }
        match name {
            "prototype" if matches!(owner.shape, Shape::Class(_)) => owner.clone(),
            "default" if !owner.is_unknown() => owner.clone(),
            // A descriptor's `value` is the member that it describes.
            "value" if matches!(owner.shape, Shape::Api(_)) && !is_environment(owner) => owner.clone(),
            "homedir" if taint.has(Slot::Identity) => Value::literal("~"),
            _ if taint.is_empty() || CLEAN_MEMBERS.contains(&name) => Value::default(),
            _ => taint.without(Slot::Environment).into(),
        }
    }

    fn api_member(&mut self, api: &'static Api, name: &str) -> Option<Value<'a>> {
        match self.unit().rules.member(api, name) {
            Some(member) => Some(Shape::Api(member).into()),
            None if api.act == Some(Act::Environment) => Some(self.environment_variable(name)),
            None if api.name == "os" && matches!(name, "EOL" | "linesep") => Some(Value::literal("\n")),
            None if api.act == Some(Act::Globals) => Some(self.variable(name)),
            None if name == "constructor" && api.name == "module" => Some(Shape::Api(api).into()),
            None if name == "constructor" => Some(self.global("Function")),
            None => None,
        }
    }

    pub(super) fn environment_variable(&mut self, name: &str) -> Value<'a> {
        match name {
            "HOME" | "USERPROFILE" => Value::literal("~"),
            "APPDATA" => Value::literal("~/AppData/Roaming"),
            "LOCALAPPDATA" => Value::literal("~/AppData/Local"),
            "XDG_CONFIG_HOME" => Value::literal("~/.config"),
            _ if findings::is_login_variable(name) => self.token(&format!("${name}")).into(),
            _ => Value::default(),
        }
    }

    /// The environment becomes a source where the code names it, and not just one of its variables.
    pub(super) fn mark_environment(&mut self, value: Value<'a>, node: &Node) -> Value<'a> {
        match value.shape {
            Shape::Api(api) if api.act == Some(Act::Environment) => {
                let outer = std::mem::replace(&mut self.frame.span, (node.start, node.end));
                let taint = self.taint(Slot::Environment, self.source_here(Origin::Environment, &api.name));
                self.frame.span = outer;
                Value { shape: value.shape, taint }
            }
            _ => value,
        }
    }

    /// Records a sensitive API that was found by a name which the code hides.
    pub(super) fn check_name(&mut self, name: &Value<'a>, found: &Value<'a>) {
        let Shape::Api(api) = found.shape else { return };
        if !api.is_sensitive {
            return;
        }
        if name.taint.has(Slot::Hidden) {
            self.flows(name.taint, &[Slot::Hidden], Sink::Name, &api.name, None);
        } else if matches!(name.shape, Shape::Text(Text::Pieces(_))) {
            self.disguised("pieces of text", api);
        }
    }

    pub(super) fn disguised(&mut self, how: &str, api: &Api) {
        let source = self.source_here(Origin::Disguise, how);
        self.flow(&source, Sink::Name, &api.name, None);
    }
}

pub fn is_environment(value: &Value) -> bool {
    matches!(value.shape, Shape::Api(api) if api.act == Some(Act::Environment))
}

fn key_of<'a>(key: &Value<'a>) -> Option<Key<'a>> {
    match key.shape {
        Shape::Number(number) => Some(number.to_string().into()),
        Shape::Text(Text::Literal(name)) => key.constant().map(|_| name.into()),
        _ => key.constant().map(|name| name.to_owned().into()),
    }
}
