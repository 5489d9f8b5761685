//! Variables, and the targets that values are assigned to.

use rustc_hash::FxHashMap;

use super::{
    Interpreter,
    values::{Shape, Taint, Value},
};
use crate::{
    Origin, Sink,
    tree::{Kind, Node},
};

/// A minifier gives names of at most this length to unrelated variables in neighbouring blocks.
const MAX_MINIFIED_NAME: usize = 2;

/// How many names such as `_0x1f3a` show that an obfuscator has been at work.
const OBFUSCATED_NAMES: usize = 20;

/// How many of them show it, if a list with such a name is rotated too, as its table of strings is.
const OBFUSCATED_NAMES_WITH_TABLE: usize = 4;

const MAX_SOURCES: usize = 16;

#[derive(Default)]
pub struct Scope<'a> {
    pub unit: usize,
    parent: Option<usize>,
    pub variables: FxHashMap<&'a str, Value<'a>>,
    /// The modules of `from m import *`.
    sources: Vec<Value<'a>>,
}

impl<'a> Scope<'a> {
    pub fn add_source(&mut self, module: Value<'a>) {
        if !module.is_unknown() && self.sources.len() < MAX_SOURCES {
            self.sources.push(module);
        }
    }
}

impl<'a> Interpreter<'a> {
    pub(super) fn new_scope(&mut self, parent: Option<usize>) -> usize {
        let unit = self.state.units.len() - 1;
        self.state.scopes.push(Scope { unit, parent, ..Scope::default() });
        self.state.scopes.len() - 1
    }

    /// A variable's scope and value, or else the outermost scope.
    fn find(&self, name: &str) -> (usize, Option<&Value<'a>>) {
        let mut index = self.frame.scope;
        loop {
            let scope = &self.state.scopes[index];
            match (scope.variables.get(name), scope.parent) {
                (Some(value), _) if !matches!(value.shape, Shape::Outer) => return (index, Some(value)),
                (_, Some(parent)) => index = parent,
                (_, None) => return (index, None),
            }
        }
    }

    pub(super) fn variable(&self, name: &str) -> Value<'a> {
        let (scope, value) = self.find(name);
        let imported = || {
            self.state.scopes[scope].sources.iter().find_map(|module| match module.shape {
                Shape::Api(api) => api.member(name).map(|api| Shape::Api(api).into()),
                Shape::Module(scope) => self.state.scopes[scope].variables.get(name).cloned(),
                _ => None,
            })
        };
        value.cloned().or_else(imported).unwrap_or_else(|| self.global(name))
    }

    /// A global, or the module of that name: code may get its imports from elsewhere.
    pub(super) fn global(&self, name: &str) -> Value<'a> {
        self.unit().rules.root.member(name).map(|api| Shape::Api(api).into()).unwrap_or_default()
    }

    fn identify(&mut self, mut value: Value<'a>) -> Value<'a> {
        if matches!(value.shape, Shape::Unknown) {
            self.state.symbols = self.state.symbols.wrapping_add(1);
            value.shape = Shape::Symbol(self.state.symbols);
        }
        value
    }

    pub(super) fn declare(&mut self, name: &'a str, value: Value<'a>) {
        let value = self.identify(value);
        let scope = self.frame.scope;
        let shadows = self.frame.is_maybe && name.len() <= MAX_MINIFIED_NAME && self.find(name).1.is_some();
        let old = self.state.scopes[scope].variables.insert(name, value);
        if shadows {
            self.state.shadowed.push((scope, name, old));
        } else if name.starts_with("_0x") {
            self.count_obfuscated(name);
        }
    }

    fn count_obfuscated(&mut self, name: &str) {
        let names = &mut self.state.units[self.frame.unit].obfuscated_names;
        *names += 1;
        if *names == OBFUSCATED_NAMES {
            let source = self.source_here(Origin::Disguise, name);
            self.flow(&source, Sink::Obfuscation, name, None);
        }
    }

    pub(super) fn note_rotation(&mut self, list: &str) {
        let names = &mut self.state.units[self.frame.unit].obfuscated_names;
        if list.starts_with("_0x") && (OBFUSCATED_NAMES_WITH_TABLE..OBFUSCATED_NAMES).contains(names) {
            *names = OBFUSCATED_NAMES - 1;
            self.count_obfuscated(list);
        }
    }

    /// Walks code that may not run. The short names that it declares are its own.
    pub(super) fn maybe<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let was_maybe = std::mem::replace(&mut self.frame.is_maybe, true);
        let shadowed = self.state.shadowed.len();
        self.frame.branchings += 1;
        let result = walk(self);
        self.frame.branchings += 1;
        for (scope, name, old) in self.state.shadowed.drain(shadowed..).rev() {
            let variables = &mut self.state.scopes[scope].variables;
            match old {
                Some(value) => variables.insert(name, value),
                None => variables.remove(name),
            };
        }
        self.frame.is_maybe = was_maybe;
        result
    }

    fn assign(&mut self, name: &'a str, value: Value<'a>) {
        let own = self.state.scopes[self.frame.scope].variables.get(name);
        let is_local = self.unit().is_python && !own.is_some_and(|own| matches!(own.shape, Shape::Outer));
        let scope = if is_local { self.frame.scope } else { self.find(name).0 };
        self.store(scope, name, value);
    }

    /// Only code that surely runs, in the variable's own function, replaces what the variable held.
    pub(super) fn store(&mut self, scope: usize, name: &'a str, value: Value<'a>) {
        let value = self.identify(value);
        let is_own = scope == self.frame.scope;
        if !is_own && !self.taint_of(&value).is_empty() {
            self.state.stores += 1;
        }
        let variable = self.state.scopes[scope].variables.entry(name).or_default();
        *variable = if is_own && !self.frame.is_maybe { value } else { std::mem::take(variable).or(value) };
    }

    /// Gives a value to a target, whose names may be new.
    pub(super) fn bind(&mut self, target: &'a Node, value: Value<'a>, is_new: bool) {
        match &target.kind {
            Kind::Name(name) if is_new => self.declare(name, value),
            Kind::Name(name) => self.assign(name, value),
            Kind::Member(parts) => {
                let owner = self.owner(&parts[0], self.taint_of(&value));
                let key = self.walk(&parts[1]);
                if owner.is_unknown() && key.text() == Some("name") {
                    self.state.units[self.frame.unit].sets_name = true;
                }
                if matches!(key.text(), Some("onmessage" | "onload")) && self.channel(&owner).is_some() {
                    self.call_back(&vec![value.clone()].into(), vec![self.taint_of(&owner).into()]);
                }
                self.set_member(&owner, &key, value);
            }
            Kind::List(targets) => {
                for (index, target) in targets.iter().enumerate() {
                    let item = self.index(&value, &Shape::Number(index as f64).into());
                    self.bind(target, item, is_new);
                }
            }
            Kind::Object(entries) => {
                for [key, target] in entries {
                    let key = self.walk(key);
                    let member = self.index(&value, &key);
                    self.bind(target, member, is_new);
                }
            }
            Kind::Spread(target) => self.bind(target, self.taint_of(&value).into(), is_new),
            Kind::Assign(parts) => self.bind(&parts[0], value, is_new),
            _ => {}
        }
    }

    /// The value of a node that something is put in. What leads to it is made to hold the taint too.
    pub(super) fn owner(&mut self, node: &'a Node, taint: Taint) -> Value<'a> {
        match &node.kind {
            Kind::Name(name) => {
                let value = self.variable(name);
                if value.text().is_some() && !taint.is_empty() {
                    // Only a URL is taken for a text and can be added to.
                    self.store(self.find(name).0, name, value.clone().with(taint));
                }
                if !value.is_unknown() || taint.is_empty() && &**name != "this" {
                    return value;
                }
                let object = self.new_object(value.taint);
                let scope = match self.find(name) {
                    (scope, Some(_)) => scope,
                    _ => self.frame.scope,
                };
                self.state.scopes[scope].variables.insert(name, object.clone());
                object
            }
            Kind::Member(parts) if !taint.is_empty() => {
                let outer = self.owner(&parts[0], taint);
                let key = self.walk(&parts[1]);
                let mut value = self.index(&outer, &key);
                if value.is_unknown() {
                    value = self.new_object(value.taint);
                    self.set_member(&outer, &key, value.clone());
                }
                if let Shape::Object(outer) = outer.shape {
                    self.state.objects[outer].held |= taint;
                }
                value
            }
            _ => self.walk(node),
        }
    }
}
