//! The methods of texts, lists, promises and streams, which are known by their names alone.

use super::{
    Interpreter,
    clipboard::MATCHERS,
    constants::Encoding,
    objects::MAX_MEMBERS,
    values::{Arguments, Shape, Slot, Taint, Value},
};
use crate::tree::{Kind, Node};

impl<'a> Interpreter<'a> {
    pub(super) fn method(
        &mut self,
        node: &'a Node,
        receiver: &Value<'a>,
        name: &str,
        arguments: &Arguments<'a>,
    ) -> Value<'a> {
        if matches!(receiver.shape, Shape::Text(_))
            && let Some(result) = self.text_method(receiver, name, arguments)
        {
            return result;
        }
        if MATCHERS.contains(&name) {
            self.note_match(receiver, arguments);
        } else if let ("shift", Kind::Name(list)) = (name, &node.kind) {
            self.note_rotation(list);
        }
        let is_function = matches!(receiver.shape, Shape::Function(_) | Shape::Api(_));
        let own = self.taint_of(receiver);
        match name {
            "bind" if is_function => receiver.clone(),
            "call" if is_function => {
                let rest = arguments.positional.get(1..).unwrap_or_default().to_vec();
                self.call(receiver, arguments.positional.first(), &rest.into())
            }
            "apply" if is_function => self.apply(receiver, &arguments.at(1)),
            "then" => self.call_back(arguments, vec![receiver.clone()]),
            "catch" | "finally" | "on" | "once" | "addListener" | "addEventListener" => {
                let is_stream = self.object(receiver).is_some_and(|object| object.channel.is_some());
                let event = arguments.positional.first().and_then(Value::text);
                let given = match event {
                    Some("error" | "close" | "exit") => Value::default(),
                    Some("response" | "connection") if is_stream => receiver.clone(),
                    _ => own.into(),
                };
                self.call_back(arguments, vec![given]);
                receiver.clone()
            }
            "map" | "flatMap" | "forEach" => self.map(receiver, arguments),
            "filter" | "find" | "some" | "every" | "sort" => {
                let item = self.any_item(receiver);
                self.call_back(arguments, vec![item.clone()]);
                match name {
                    "some" | "every" => Value::default(),
                    "find" if !self.unit().is_python => item,
                    "find" => Value::default(),
                    _ => receiver.clone(),
                }
            }
            "join" if self.unit().is_python => self.join_list(&arguments.at(0), receiver).with(own),
            "join" => {
                let separator = arguments.positional.first().cloned().unwrap_or(Value::literal(","));
                self.join_list(receiver, &separator)
            }
            "reverse" => self.reverse(receiver),
            "write" | "end" | "send" | "sendall" | "writelines" | "emit" | "communicate"
                if self.object(receiver).is_some_and(|object| object.channel.is_some()) =>
            {
                let data = arguments.first().with(self.taint_of_all(arguments));
                self.deliver(receiver, &data, name);
                self.call_back(arguments, vec![Value::default(), own.into()]);
                receiver.clone()
            }
            "save" if own.has(Slot::Desktop) && matches!(arguments.at(0).shape, Shape::Text(_)) => {
                self.write_file(&arguments.at(0), &own.into());
                Value::default()
            }
            "push" | "unshift" | "append" | "add" | "extend" | "insert" | "update" | "set" | "write"
            | "attach" | "set_content" | "add_file" | "add_field" => {
                self.add_to(node, receiver, name, arguments)
            }
            "get" | "pop" | "getItem" if let Some(key) = arguments.positional.first() => {
                let is_plain = arguments.positional.len() == 1 || self.unit().is_python;
                if is_plain {
                    self.index(receiver, key).or(arguments.at(1))
                } else {
                    self.call_unknown(own, arguments)
                }
            }
            "values"
                if let Some(object) = self.object(receiver).filter(|object| object.members.len() <= 64) =>
            {
                let values = object.members.values().cloned().collect();
                self.new_list(values, receiver.taint | object.loose)
            }
            "items"
                if let Some(object) = self.object(receiver).filter(|object| object.members.len() <= 64) =>
            {
                let (members, loose) = (object.members.clone(), receiver.taint | object.loose);
                let pair = |(key, value): (std::borrow::Cow<str>, _)| {
                    self.new_list(vec![Value::built(&key, Taint::default()), value], Taint::default())
                };
                let pairs = members.into_iter().map(pair).collect();
                self.new_list(pairs, loose)
            }
            "copy" => receiver.clone(),
            "slice" if arguments.all().all(|bound| bound.number().is_some()) => {
                self.slice(receiver, arguments.at(0).number(), arguments.at(1).number(), None)
            }
            // Their arguments only say which part is wanted.
            "slice" | "substring" | "substr" | "subarray" | "charAt" | "charCodeAt" => own.into(),
            "stringify" | "dumps" | "serialize" => self.serialize(arguments),
            "digest" | "hexdigest" | "sign" | "includes" | "has" | "indexOf" | "test" | "startsWith"
            | "endsWith" | "startswith" | "endswith" | "exists" | "is_file" | "is_dir" | "hasOwnProperty"
            | "getsockname" | "address" | "log" | "debug" => Value::default(),
            _ => match self.unit().rules.methods.member(name) {
                // `open` is a method of much else, and only a path's is followed.
                Some(api) if name != "open" || matches!(receiver.shape, Shape::Text(_)) => {
                    let mut arguments = arguments.clone();
                    arguments.positional.insert(0, receiver.clone());
                    self.call_api(api, None, &arguments)
                }
                _ => self.call_unknown(own, arguments),
            },
        }
    }

    pub(super) fn apply(&mut self, function: &Value<'a>, list: &Value<'a>) -> Value<'a> {
        let items = self.items(list).unwrap_or_else(|| vec![self.taint_of(list).into()]);
        self.call(function, None, &items.into())
    }

    /// Calls the function among the arguments for each item of a list.
    pub(super) fn map(&mut self, list: &Value<'a>, arguments: &Arguments<'a>) -> Value<'a> {
        let arguments = &Arguments::from(vec![arguments.at(0)]);
        let bytes = match arguments.at(0).shape {
            Shape::Function(index) => self.state.closures[index].bytes,
            _ => 1,
        };
        if let Some(items) = self.unrolled(list, bytes) {
            let results = items.into_iter().map(|item| self.call_back(arguments, vec![item])).collect();
            return self.new_list(results, Taint::default());
        }
        let item = self.any_item(list);
        let is_followed = matches!(arguments.at(0).shape, Shape::Function(_));
        let result = self.call_back(arguments, vec![item.clone()]);
        if is_followed { self.taint_of(&result).into() } else { (item.taint | result.taint).into() }
    }

    fn add_to(
        &mut self,
        node: &'a Node,
        receiver: &Value<'a>,
        name: &str,
        arguments: &Arguments<'a>,
    ) -> Value<'a> {
        let taint = arguments.all().fold(Taint::default(), |taint, value| taint | self.read_whole(value));
        let owner =
            if !taint.is_empty() && is_plain_path(node) { self.owner(node, taint) } else { receiver.clone() };
        if let Shape::Object(index) = owner.shape {
            let object = &mut self.state.objects[index];
            match &arguments.positional[..] {
                [item] if matches!(name, "push" | "append") && object.items.len() < MAX_MEMBERS => {
                    object.items.push(item.clone());
                    object.held |= taint;
                }
                _ => object.loose |= taint,
            }
            self.state.stores += usize::from(!taint.is_empty());
        }
        self.call_unknown(self.taint_of(receiver), arguments)
    }

    fn text_method(
        &mut self,
        receiver: &Value<'a>,
        name: &str,
        arguments: &Arguments<'a>,
    ) -> Option<Value<'a>> {
        let first = arguments.at(0);
        Some(match name {
            "decode" if let Some(encoding) = first.text().and_then(Encoding::named) => {
                self.decode(receiver, encoding, "decode")
            }
            "toString" | "encode" | "decode" | "trim" | "strip" | "rstrip" | "expanduser" | "resolve"
            | "absolute" | "as_posix" | "read" => receiver.clone(),
            "concat" => self.concat([receiver].into_iter().chain(&arguments.positional), ""),
            "format" => self.format(receiver, arguments),
            "slice" | "substring" if first.number().is_some() => {
                self.slice(receiver, first.number(), arguments.at(1).number(), None)
            }
            "split" => {
                let (text, separator) = (receiver.constant()?, first.constant().unwrap_or(" "));
                let parts = text.split(separator).filter(|part| !separator.is_empty() || !part.is_empty());
                let parts: Vec<_> = parts.take(MAX_MEMBERS + 1).collect();
                if parts.len() > MAX_MEMBERS || !self.may_build(64 * parts.len()) {
                    return None;
                }
                let parts = parts.into_iter().map(|part| Value::built(part, receiver.taint)).collect();
                self.new_list(parts, Taint::default())
            }
            "replace" | "replaceAll" => {
                let new = arguments.at(1);
                let (text, old) = (receiver.text()?, first.constant().filter(|old| !old.is_empty())?);
                let limit = if name == "replace" && !self.unit().is_python { 1 } else { 256 };
                let with =
                    if new.is_unknown() { "\u{fffd}" } else { new.text().filter(|new| new.len() <= 256)? };
                let replaced = text.replacen(old, with, limit);
                self.may_build(replaced.len()).then(|| Value::built(&replaced, receiver.taint | new.taint))?
            }
            _ => return None,
        })
    }
}

/// Whether a node is a name and a few literal members, so that walking it again costs and does nothing.
fn is_plain_path(mut node: &Node) -> bool {
    for _ in 0..8 {
        match &node.kind {
            Kind::Name(_) => return true,
            Kind::Member(parts) if matches!(parts[1].kind, Kind::Text(_) | Kind::Name(_)) => node = &parts[0],
            _ => break,
        }
    }
    false
}
