//! Works out what a call calls, and what a call of unknown code gives.

use super::{
    Interpreter,
    objects::{MAX_MEMBERS, is_environment},
    rules::Act,
    values::{Arguments, Shape, Slot, Taint, Text, Value},
};
use crate::{
    Origin, Sink,
    tree::{Kind, Node},
};

/// How many of a call's arguments are called back.
const MAX_CALLBACKS: usize = 8;

impl<'a> Interpreter<'a> {
    pub(super) fn arguments(&mut self, nodes: &'a [Node]) -> Arguments<'a> {
        let mut arguments = Arguments::from(Vec::with_capacity(nodes.len()));
        for node in nodes {
            let value = self.walk(node);
            match &node.kind {
                Kind::Keyword(name, _) if arguments.named.len() < 64 => arguments.named.push((name, value)),
                Kind::Spread(_) => {
                    match self.items(&value).filter(|_| arguments.positional.len() < MAX_MEMBERS) {
                        Some(items) => arguments.positional.extend(items),
                        None => arguments.positional.push(value.clone().with(self.read_whole(&value))),
                    }
                }
                _ => arguments.positional.push(value),
            }
        }
        arguments
    }

    pub(super) fn taint_of_all(&self, arguments: &Arguments) -> Taint {
        arguments.all().fold(Taint::default(), |taint, value| taint | self.taint_of(value))
    }

    pub(super) fn call_node(&mut self, node: &Node, callee: &'a Node, nodes: &'a [Node]) -> Value<'a> {
        let span = (node.start, node.end);
        let Kind::Member(parts) = &callee.kind else {
            let function = self.walk(callee);
            let arguments = self.arguments(nodes);
            self.frame.span = span;
            let taint = self.check_spelling(&function, callee, nodes);
            let result = self.call(&function, None, &arguments).with(taint);
            return self.unwrap_import(callee, &arguments, result);
        };
        let receiver = self.reference(&parts[0]);
        let key = self.walk(&parts[1]);
        let arguments = self.arguments(nodes);
        self.frame.span = span;
        let function = self.index(&receiver, &key);
        let taint = self.check_spelling(&function, callee, nodes);
        let is_whole = matches!(function.shape, Shape::Api(api) if api.act == Some(Act::Enumerate));
        let receiver = if is_whole { self.mark_environment(receiver, &parts[0]) } else { receiver };
        let result = match key.text() {
            Some(name) if function.is_unknown() => self.method(&parts[0], &receiver, name, &arguments),
            _ => self.call(&function, Some(&receiver), &arguments),
        };
        self.unwrap_import(&parts[1], &arguments, result.with(taint))
    }

    /// Bundlers and compilers pass each import through a helper that gives the module back.
    fn unwrap_import(&mut self, callee: &Node, arguments: &Arguments<'a>, result: Value<'a>) -> Value<'a> {
        let ([module] | [module, Value { shape: Shape::Number(_) | Shape::Boolean(_), .. }]) =
            &arguments.positional[..]
        else {
            return result;
        };
        let is_wrapped = match (&module.shape, &callee.kind) {
            _ if matches!(result.shape, Shape::Api(_)) || self.unit().is_python => false,
            (Shape::Api(api), _) => api.is_module() && api.act != Some(Act::Globals),
            (
                Shape::Object(_) | Shape::Function(_) | Shape::Class(_),
                Kind::Name(name) | Kind::Text(name),
            ) => ["_interop", "__import", "__toESM"].iter().any(|start| name.starts_with(start)),
            (Shape::Number(_) | Shape::Text(_), Kind::Name(name)) if !self.unit().bundled.is_empty() => {
                let key = module.number().map(|number| number.to_string());
                let is_loader = name.contains("require") || name.len() == 1 && module.number() >= Some(100.0);
                let api = key.as_deref().or(module.text()).and_then(|key| self.unit().bundled.get(key));
                return api.filter(|_| is_loader).map_or(result, |api| Shape::Api(api).into());
            }
            _ => false,
        };
        if is_wrapped { module.clone() } else { result }
    }

    /// Looks at how a call is written, and gives the taint that this adds to its result.
    fn check_spelling(&mut self, function: &Value<'a>, callee: &'a Node, arguments: &'a [Node]) -> Taint {
        let Shape::Api(api) = function.shape else { return Taint::default() };
        if (api.is_sensitive || api.act == Some(Act::Import)) && self.unit().has_look_alike(callee) {
            let source = self.source_here(Origin::Hidden, "look-alike letters");
            self.flow(&source, Sink::Name, &api.name, None);
        }
        match api.act {
            Some(Act::Characters | Act::Bytes) if arguments.first().is_some_and(is_xor) => {
                return self.taint(Slot::Decoded, self.source_here(Origin::Decoded, "^"));
            }
            Some(Act::Evaluate | Act::Shell | Act::Start) => {
                if let Some(how) = reflection(callee) {
                    self.disguised(how, api);
                }
                if arguments.first().is_some_and(is_packed) {
                    let source = self.source_here(Origin::Hidden, "function(p,a,c,k,e,d)");
                    self.flow(&source, Sink::Evaluation, &api.name, None);
                }
            }
            _ => {}
        }
        Taint::default()
    }

    pub(super) fn call(
        &mut self,
        function: &Value<'a>,
        receiver: Option<&Value<'a>>,
        arguments: &Arguments<'a>,
    ) -> Value<'a> {
        if self.is_too_deep() && !matches!(function.shape, Shape::Api(api) if api.is_sensitive) {
            return self.taint_of_all(arguments).into();
        }
        self.state.depth += 1;
        let result = match function.shape {
            Shape::Api(api) => self.call_api(api, receiver, arguments),
            Shape::Function(index) => {
                let result = self.call_closure(index, receiver, arguments);
                match self.state.closures[index].members {
                    // It may be a constructor.
                    Some(this) if result.is_unknown() && result.taint.is_empty() => {
                        Shape::Object(this).into()
                    }
                    _ => result,
                }
            }
            Shape::Class(class) => self.construct(class, arguments),
            Shape::Resolver(promise) => {
                let result = arguments.at(0);
                let items = &mut self.state.objects[promise].items;
                items[0] = std::mem::take(&mut items[0]).or(result);
                Value::default()
            }
            _ => self.call_unknown(function.taint, arguments),
        };
        self.state.depth -= 1;
        result
    }

    /// Unknown code may only keep a function for later, as a router or a decorator does.
    pub(super) fn call_unknown(&mut self, own: Taint, arguments: &Arguments<'a>) -> Value<'a> {
        let was_loading = std::mem::take(&mut self.frame.is_loading);
        let result = self.pass_on(own, arguments);
        self.frame.is_loading = was_loading;
        result
    }

    /// Gives back what a call is given, to its caller and to any function among its arguments.
    pub(super) fn pass_on(&mut self, own: Taint, arguments: &Arguments<'a>) -> Value<'a> {
        let mut taint = Taint::default();
        for value in arguments.all() {
            // Code that is handed the environment as an object picks from it, or starts a program with it.
            let is_object = matches!(value.shape, Shape::Object(_)) || is_environment(value);
            taint |= if is_object { self.taint_of(value).without(Slot::Environment) } else { value.taint };
        }
        // Code that is handed a token logs in with it.
        let taint = own | self.without_login(taint, None);
        if !arguments.all().any(is_callable) {
            return taint.into();
        }
        let listed = arguments.by_name("args").and_then(|list| self.items(list));
        let following = arguments.positional.iter().skip_while(|value| !is_callable(value)).skip(1);
        let following =
            following.filter(|value| matches!(value.shape, Shape::Text(_)) || !value.taint.is_empty());
        let mut given = listed.unwrap_or_else(|| following.cloned().collect());
        if given.is_empty() && !taint.is_empty() {
            given = vec![taint.into(); 2];
        }
        let results = self.call_back(arguments, given);
        (taint | self.taint_of(&results)).into()
    }

    /// Calls each function among the arguments, and gives what any of them gives.
    pub(super) fn call_back(&mut self, arguments: &Arguments<'a>, given: Vec<Value<'a>>) -> Value<'a> {
        let given = Arguments::from(given);
        let span = self.frame.span;
        let mut result = Value::default();
        for function in arguments.all().filter(|value| is_callable(value)).take(MAX_CALLBACKS) {
            // An API that is handed over with nothing to work on is not used here.
            let is_idle = matches!(function.shape, Shape::Api(_))
                && given.all().all(|value| value.is_unknown() && value.taint.is_empty());
            if !is_idle {
                result = self.call(function, None, &given).or(result);
                self.frame.span = span;
            }
        }
        result
    }

    /// `getattr`, and its like.
    pub(super) fn reflect(&mut self, arguments: &Arguments<'a>) -> Value<'a> {
        let owner = arguments.at(0);
        let key = arguments.at(1);
        if matches!(key.shape, Shape::Text(Text::Literal(_))) || key.constant().is_some() {
            self.index(&owner, &key).or(arguments.at(2))
        } else {
            owner.taint.without(Slot::Environment).into()
        }
    }
}

fn is_callable(value: &Value) -> bool {
    match value.shape {
        Shape::Function(_) | Shape::Resolver(_) => true,
        Shape::Api(api) => {
            matches!(api.act, Some(Act::Evaluate | Act::Function | Act::Shell | Act::Characters))
        }
        _ => false,
    }
}

/// The reflection by which a callee is found, if its name stands there as a literal.
fn reflection(callee: &Node) -> Option<&str> {
    match &callee.kind {
        Kind::Call(function, arguments) => {
            let (Kind::Name(name) | Kind::Text(name)) = last_name(function) else { return None };
            match (&**name, &arguments[..]) {
                ("getattr" | "getOwnPropertyDescriptor", [_, Node { kind: Kind::Text(_), .. }])
                | ("__import__", [Node { kind: Kind::Text(_), .. }, ..])
                | ("globals" | "vars", _) => Some(name),
                _ => None,
            }
        }
        Kind::Member(parts) => match &parts[1].kind {
            Kind::Text(name) if &**name == "__dict__" => Some(name),
            Kind::Text(_) => reflection(&parts[0]),
            _ => None,
        },
        _ => None,
    }
}

fn last_name(node: &Node) -> &Kind {
    if let Kind::Member(parts) = &node.kind { &parts[1].kind } else { &node.kind }
}

fn is_xor(node: &Node) -> bool {
    match &node.kind {
        Kind::Each(parts) => is_xor(&parts[2]),
        Kind::Sequence(parts) | Kind::Maybe(parts) => parts.last().is_some_and(is_xor),
        kind => matches!(kind, Kind::Binary('^', _)),
    }
}

/// Whether a node is the call that the common packer of JavaScript wraps code in.
fn is_packed(node: &Node) -> bool {
    let Kind::Call(callee, _) = &node.kind else { return false };
    let Kind::Function(function) = &callee.kind else { return false };
    let names = function.parameters.iter().map(|parameter| match &parameter.kind {
        Kind::Name(name) => &**name,
        _ => "",
    });
    names.take(5).eq(["p", "a", "c", "k", "e"])
}
