//! The code's own functions and classes, and when a call walks one again.

use std::{mem, rc::Rc};

use super::{
    Frame, Interpreter,
    record::Source,
    rules::Act,
    spend,
    values::{Arguments, Shape, Slot, Taint, Text, Value},
};
use crate::{
    Origin, findings,
    tree::{Class, Function, Kind, Node},
};

/// A function of at most this many bytes is walked again for constants, since it may decode or join them.
const MAX_HELPER_BYTES: usize = 300;

/// How often one helper is walked again for constants, if it reaches nothing sensitive.
const MAX_FOLDS: u16 = 256;

/// How many calls with tainted data one closure remembers the result of.
const MAX_REMEMBERED: usize = 8;

/// What is known of a function's text.
#[derive(Default)]
pub struct Definition {
    is_walked: bool,
    is_active: bool,
    /// Whether a walk of it has called a sensitive API.
    is_sensitive: bool,
    folds: u16,
}

pub struct Closure<'a> {
    function: &'a Function,
    pub bytes: usize,
    unit: usize,
    scope: usize,
    name: Option<(Option<&'a str>, &'a str)>,
    /// The object that it is a method of.
    pub this: Option<usize>,
    /// The object that holds its own members, and its prototype's.
    pub members: Option<usize>,
    installer: Option<Rc<Source>>,
    is_walked: bool,
    /// What it gave for arguments that were known only by their taint.
    results: Vec<(Vec<Taint>, Value<'a>)>,
}

impl<'a> Interpreter<'a> {
    pub(super) fn closure(&mut self, node: &Node, function: &'a Function) -> Value<'a> {
        let index = self.state.closures.len();
        self.state.closures.push(Closure {
            function,
            bytes: node.end.saturating_sub(node.start) as usize + 1,
            unit: self.frame.unit,
            scope: self.frame.scope,
            name: self.frame.function.or(function.name.as_deref().map(|name| (None, name))),
            this: None,
            members: None,
            installer: None,
            is_walked: false,
            results: Vec::new(),
        });
        if !self.definition(function).is_walked {
            self.state.pending.push(index);
        }
        Shape::Function(index).into()
    }

    fn definition(&mut self, function: &Function) -> &mut Definition {
        self.state.definitions.entry(function).or_default()
    }

    pub(super) fn name_closure(&mut self, value: &Value, class: Option<&'a str>, name: &Value<'a>) {
        if let (Shape::Function(index), Shape::Text(Text::Literal(name))) = (&value.shape, &name.shape)
            && self.frame.function.is_none()
        {
            let own = &mut self.state.closures[*index].name;
            *own = Some((class, own.map_or(name, |(_, own)| own)));
        }
    }

    pub(super) fn closure_members(&mut self, closure: usize) -> usize {
        if self.state.closures[closure].members.is_none() {
            self.new_instance(Shape::Unknown);
        }
        *self.state.closures[closure].members.get_or_insert(self.state.objects.len() - 1)
    }

    pub(super) fn class(&mut self, node: &Node, class: &'a Class) -> Value<'a> {
        let parent = class.bases.iter().fold(Value::default(), |parent, base| self.walk(base).or(parent));
        let installer = match parent.shape {
            Shape::Api(api) if api.act == Some(Act::Installer) => {
                self.frame.span = (node.start, node.start);
                Some(Rc::new(self.source_here(Origin::Installer, &api.name)))
            }
            _ => None,
        };
        let instance = self.new_instance(parent.shape);
        let index = self.state.objects.len() - 1;
        let closures = self.state.closures.len();
        self.class_body(&instance, class.name.as_deref(), &class.body);
        for closure in self.state.closures[closures..].iter_mut().take(256) {
            // A decorated method is not itself a member.
            closure.this.get_or_insert(index);
            closure.installer.clone_from(&installer);
        }
        Shape::Class(index).into()
    }

    fn class_body(&mut self, instance: &Value<'a>, class: Option<&'a str>, body: &'a [Node]) {
        for node in body {
            match &node.kind {
                Kind::Assign(parts) if let Kind::Name(name) = &parts[0].kind => {
                    let (key, value) = (Value::literal(name), self.walk(&parts[1]));
                    self.name_closure(&value, class, &key);
                    self.set_member(instance, &key, value);
                }
                Kind::Sequence(body) | Kind::Maybe(body) => self.class_body(instance, class, body),
                _ => _ = self.walk(node),
            }
        }
    }

    /// An instance that is given tainted data is kept apart, so that the class's other instances stay clean.
    pub(super) fn construct(&mut self, class: usize, arguments: &Arguments<'a>) -> Value<'a> {
        let mut instance: Value = Shape::Object(class).into();
        let name = if self.unit().is_python { "__init__" } else { "constructor" };
        let taint = self.taint_of_all(arguments);
        let Shape::Function(constructor) = self.member(&instance, name).shape else {
            return instance.with(taint.without(Slot::Environment));
        };
        if !taint.is_empty() {
            instance = self.new_instance(instance.shape);
        }
        self.call_closure(constructor, Some(&instance), arguments);
        instance
    }

    pub(super) fn call_closure(
        &mut self,
        index: usize,
        this: Option<&Value<'a>>,
        arguments: &Arguments<'a>,
    ) -> Value<'a> {
        let Closure { function, bytes, is_walked, .. } = self.state.closures[index];
        let this = this.filter(|this| matches!(this.shape, Shape::Object(_)));
        let own =
            this.and_then(|this| self.object(this)).filter(|this| matches!(this.parent, Shape::Object(_)));
        let own_taint = own.map_or_else(Taint::default, |this| this.held);
        let taint = self.taint_of_all(arguments);
        let is_tainted = !(taint | own_taint).is_empty();
        let has_shapes = arguments.all().any(|value| !value.is_unknown());
        let unwalked = Value::from(taint.without(Slot::Environment));

        let is_too_deep = self.is_too_deep();
        let definition = self.state.definitions.entry(function).or_default();
        if definition.is_active || is_too_deep {
            return unwalked;
        }
        let is_sensitive = definition.is_sensitive;
        let is_folded =
            has_shapes && (is_sensitive || bytes <= MAX_HELPER_BYTES && definition.folds < MAX_FOLDS);
        let is_first = !definition.is_walked;
        definition.folds = definition.folds.saturating_add(u16::from(is_folded));

        let mut key = Vec::new();
        if is_tainted {
            key.extend(arguments.all().map(|value| self.taint_of(value)).chain([own_taint]));
        }
        let remembered = self.state.closures[index].results.iter().find(|(other, _)| *other == key);
        let remembered = remembered.map(|(_, result)| result.clone());
        let fuel = &mut self.state.fuel;
        let is_following = remembered.is_none() && (is_tainted || self.frame.is_following && !is_walked);
        if is_following && !is_first {
            if !spend(&mut fuel.following, bytes) {
                if is_sensitive {
                    self.skip("passes sensitive data through more calls than are followed");
                }
                return unwalked;
            }
        } else if !is_first {
            let allowance = if is_sensitive && is_tainted { &mut fuel.following } else { &mut fuel.folding };
            if !((is_folded || remembered.is_none()) && spend(allowance, bytes)) {
                self.state.acts += usize::from(is_sensitive);
                return remembered.unwrap_or(unwalked);
            }
        }

        let result = self.walk_closure(index, this, arguments, self.frame.is_loading, is_following);
        if remembered.is_none() {
            // What it made of one call's constants says nothing of another call.
            let is_general = !has_shapes || matches!(result.shape, Shape::Function(_) | Shape::Api(_));
            let general = if is_general { result.clone() } else { self.taint_of(&result).into() };
            let results = &mut self.state.closures[index].results;
            if results.len() == MAX_REMEMBERED {
                results.pop();
            }
            results.push((key, general));
        }
        result
    }

    fn walk_closure(
        &mut self,
        index: usize,
        this: Option<&Value<'a>>,
        arguments: &Arguments<'a>,
        is_loading: bool,
        is_following: bool,
    ) -> Value<'a> {
        let closure = &mut self.state.closures[index];
        closure.is_walked = true;
        let Closure { function, unit, scope, name, .. } = *closure;
        let this = this.cloned().or(closure.this.or(closure.members).map(|this| Shape::Object(this).into()));
        let installer = closure.installer.clone().or_else(|| self.frame.installer.clone());
        let definition = self.definition(function);
        (definition.is_walked, definition.is_active) = (true, true);

        let scope = self.new_scope(Some(scope));
        let frame =
            Frame { unit, scope, function: name, is_loading, is_following, installer, ..Frame::default() };
        let outer = mem::replace(&mut self.frame, frame);
        let (acts, closures, modules) =
            (self.state.acts, self.state.closures.len(), self.state.modules.len());
        self.bind_parameters(&function.parameters, this, arguments);
        self.sequence(&function.body);
        let result = mem::replace(&mut self.frame, outer).returned;

        if self.state.closures.len() == closures && self.state.modules.len() == modules {
            self.state.scopes.truncate(scope);
        }
        let is_sensitive = self.state.acts > acts;
        let definition = self.definition(function);
        definition.is_active = false;
        definition.is_sensitive |= is_sensitive;
        result
    }

    fn bind_parameters(
        &mut self,
        mut parameters: &'a [Node],
        this: Option<Value<'a>>,
        arguments: &Arguments<'a>,
    ) {
        if !self.unit().is_python {
            this.into_iter().for_each(|this| self.declare("this", this));
        } else if let (Some(this), [Node { kind: Kind::Name(name), .. }, rest @ ..]) = (this, parameters)
            && matches!(&**name, "self" | "cls")
        {
            self.declare(name, this);
            parameters = rest;
        }
        for (index, parameter) in parameters.iter().enumerate() {
            let (target, default) = match &parameter.kind {
                Kind::Assign(parts) => (&parts[0], self.walk(&parts[1])),
                Kind::Spread(target) => {
                    let rest = arguments.positional.get(index..).unwrap_or_default().to_vec();
                    let named = arguments
                        .named
                        .iter()
                        .fold(Taint::default(), |all, (_, value)| all | self.taint_of(value));
                    let list = self.new_list(rest, named);
                    self.bind(target, list, true);
                    continue;
                }
                _ => (parameter, Value::default()),
            };
            let named = if let Kind::Name(name) = &target.kind { arguments.by_name(name) } else { None };
            let mut value = named.or(arguments.positional.get(index)).cloned().unwrap_or(default);
            // A bundle's wrapper is given these by code that is not followed.
            if let Kind::Name(name) = &target.kind
                && value.is_unknown()
                && matches!(&**name, "require" | "process" | "global")
            {
                value = self.global(name);
            }
            if let Kind::Name(name) = &target.kind
                && value.is_unknown()
                && findings::is_recovery_phrase(name)
            {
                self.frame.span = (target.start, target.end);
                value.taint |= self.token("recovery phrase");
            }
            self.bind(target, value, true);
        }
    }

    /// Walks each function that nothing has called, and gives all that were pending.
    pub(super) fn walk_pending(&mut self) -> Vec<usize> {
        let mut next = 0;
        while let Some(&index) = self.state.pending.get(next) {
            if !self.definition(self.state.closures[index].function).is_walked {
                let result = self.walk_closure(index, None, &Arguments::default(), false, false);
                self.state.closures[index].results.push((Vec::new(), result));
            }
            next += 1;
        }
        mem::take(&mut self.state.pending)
    }

    /// Walks a function once more, since it may use data that a later function stores.
    pub(super) fn walk_again(&mut self, index: usize) {
        let Closure { function, bytes, .. } = self.state.closures[index];
        if self.definition(function).is_sensitive && spend(&mut self.state.fuel.following, bytes) {
            self.walk_closure(index, None, &Arguments::default(), false, true);
        }
    }
}
