//! Does what the rules say that a call of an API does.

use belljar_model::Capability;

use super::{
    Interpreter,
    constants::Encoding,
    files::Channel,
    rules::{Act, Api},
    values::{Arguments, Shape, Slot, Taint, Value},
};
use crate::{Origin, Sink};

const PACKAGES: &str = "\u{fffd}/site-packages";

impl<'a> Interpreter<'a> {
    pub(super) fn call_api(
        &mut self,
        api: &'static Api,
        receiver: Option<&Value<'a>>,
        arguments: &Arguments<'a>,
    ) -> Value<'a> {
        let first = arguments.first();
        let Some(act) = api.act else { return self.instantiate(api, arguments) };
        match act {
            Act::Import => {
                self.start_file(&first, &api.name);
                let module = first.constant().map(|name| self.import(name)).unwrap_or_default();
                self.check_name(&first, &module);
                module
            }
            Act::Pass if arguments.positional.is_empty() && api.name == "vars" => self.global("builtins"),
            Act::Pass if arguments.positional.is_empty() && api.name.starts_with("io.") => {
                self.new_object(Taint::default())
            }
            Act::Pass if arguments.at(1).text().is_some() => self.concat([&arguments.at(1), &first], ""),
            Act::Pass => first,
            Act::Member => self.reflect(arguments),
            Act::Apply => self.apply(&first, &arguments.positional.last().cloned().unwrap_or_default()),
            Act::Promise => {
                self.new_instance(Shape::Unknown);
                let promise = self.state.objects.len() - 1;
                self.state.objects[promise].items.push(Value::default());
                self.call_back(arguments, vec![Shape::Resolver(promise).into()]);
                self.state.objects[promise].items[0].clone()
            }
            Act::Schedule => self.pass_on(Taint::default(), arguments),
            Act::Variable => first
                .text()
                .map(|name| self.environment_variable(name))
                .unwrap_or_default()
                .or(arguments.at(1)),
            Act::Expand => match first.text() {
                Some(path) => Value::built(&path.replace("${HOME}", "~").replace("$HOME", "~"), first.taint),
                None => first,
            },
            Act::Home => Value::literal("~"),
            Act::Temporary => Value::literal("/tmp"),
            Act::Packages => Value::literal(PACKAGES),
            Act::AllPackages => self.new_list(vec![Value::literal(PACKAGES)], Taint::default()),
            Act::Identity => self.taint(Slot::Identity, self.source_here(Origin::Identity, &api.name)).into(),
            Act::Desktop => {
                let taint = self.taint(Slot::Desktop, self.source_here(Origin::Desktop, &api.name));
                if matches!(first.shape, Shape::Text(_)) {
                    self.write_file(&first, &taint.into());
                }
                self.call_back(arguments, vec![taint.into(); 2]);
                taint.into()
            }
            Act::SetClipboard => {
                self.set_clipboard(&api.name, &first);
                Value::default()
            }
            Act::Read
            | Act::List
            | Act::Glob
            | Act::Open
            | Act::Create
            | Act::Write
            | Act::Copy
            | Act::Permit
            | Act::Archive
            | Act::Configure
            | Act::Pipe => {
                self.state.acts += 1;
                self.use_files(act, api, receiver, arguments)
            }
            Act::CreateTemporary => {
                // Its number tells it from other files, even as a word of a command line.
                let number = self.state.objects.len();
                let path = Value::built(&format!("/tmp/tmp{number:04}\u{fffd}"), Taint::default());
                let file = self.open(api, Channel::File(path.clone()), Taint::default());
                self.set_member(&file, &Value::literal("name"), path);
                file
            }
            Act::Request
            | Act::Client
            | Act::Send
            | Act::Save
            | Act::Socket
            | Act::Connect
            | Act::Listen
            | Act::LookUp => {
                self.state.acts += 1;
                self.use_network(act, api, receiver, arguments)
            }
            Act::Duplicate => {
                self.state.standard_streams = Some((self.frame.unit, first.taint));
                Value::default()
            }
            Act::Shell | Act::Start => self.start(act, api, arguments),
            Act::Load => {
                self.place(Capability::Evaluation, &api.name);
                arguments.all().take(2).for_each(|path| self.start_file(path, &api.name));
                Value::default()
            }
            Act::Evaluate => self.evaluate(&api.name, &first, self.unit().is_python),
            Act::Function => {
                let code = arguments.positional.last().cloned().unwrap_or_default();
                self.evaluate(&api.name, &code, false);
                Value::default()
            }
            Act::Compile => {
                self.place(Capability::Evaluation, &api.name);
                first
            }
            Act::Unpickle => {
                let taint = self.taint_of(&first);
                self.place(Capability::Evaluation, &api.name);
                self.flows(taint, &[Slot::Download, Slot::Hidden], Sink::Unpickling, &api.name, None);
                // An importer loads the compiled files that it is given, but honest code has none written in it.
                let is_own_code = api.name.starts_with("marshal") && matches!(first.shape, Shape::Text(_));
                if is_own_code {
                    self.decode(&first, Encoding::Compressed, &api.name)
                } else {
                    taint.without(Slot::Decoded).into()
                }
            }
            Act::Text if matches!(first.shape, Shape::Text(_) | Shape::Symbol(_)) => first,
            Act::Serialize | Act::Text => self.serialize(arguments),
            Act::Enumerate if api.name.ends_with(".keys") && self.object(&first).is_some() => {
                // The names of an object's members hold nothing of their values.
                let is_environment =
                    self.object(&first).is_some_and(|object| object.loose.has(Slot::Environment));
                if is_environment { self.taint_of(&first).into() } else { Value::default() }
            }
            Act::Enumerate => {
                let copy = self.new_object(Taint::default());
                let own = receiver.filter(|_| arguments.positional.is_empty());
                let taint = own.into_iter().chain(&arguments.positional).map(|value| self.read_whole(value));
                let taint = taint.fold(Taint::default(), |all, taint| all | taint);
                for (name, value) in &arguments.named {
                    self.set_member(&copy, &Value::literal(name), value.clone());
                }
                if let Shape::Object(index) = copy.shape {
                    self.state.objects[index].loose = taint;
                    return copy;
                }
                taint.into()
            }
            Act::Merge => {
                let others = arguments.positional.iter().skip(1);
                let taint = others.fold(Taint::default(), |taint, other| taint | self.merge(&first, other));
                if self.object(&first).is_some() { first } else { first.with(taint) }
            }
            Act::JoinPath => self.join_path(&arguments.positional),
            Act::Characters => {
                self.characters(&arguments.positional).unwrap_or_else(|| self.taint_of_all(arguments).into())
            }
            Act::Map => self.map(&arguments.at(1), arguments),
            Act::Reverse => self.reverse(&first),
            Act::Decode if let Some(encoding) = arguments.at(1).text().and_then(Encoding::named) => {
                self.decode(&first, encoding, &api.name)
            }
            Act::Decode | Act::Bytes => match self.items(&first) {
                Some(codes) => self.characters(&codes).unwrap_or(first),
                None => first,
            },
            Act::Base64 => self.decode(&first, Encoding::Base64, &api.name),
            Act::Hex => self.decode(&first, Encoding::Hex, &api.name),
            Act::Percent => self.decode(&first, Encoding::Percent, &api.name),
            Act::OtherEncoding => self.decode(&first, Encoding::Other, &api.name),
            Act::Unpack => {
                let unpacked = self.decode(&first, Encoding::Compressed, &api.name);
                self.call_back(arguments, vec![Value::default(), unpacked.clone()]);
                unpacked
            }
            Act::Decrypt => self.decode(&first, Encoding::Encrypted, &api.name),
            Act::Clean => Value::default(),
            Act::Globals | Act::Environment | Act::Installer | Act::Discard => {
                self.instantiate(api, arguments)
            }
        }
    }

    /// A call of an API that matters only for its members, or for those of what it gives.
    fn instantiate(&mut self, api: &'static Api, arguments: &Arguments<'a>) -> Value<'a> {
        match api.instance() {
            Some(instance) if instance.act.is_some() => Shape::Api(instance).into(),
            Some(instance) => self.new_instance(Shape::Api(instance)),
            None => self.call_unknown(Taint::default(), arguments),
        }
    }

    pub(super) fn serialize(&mut self, arguments: &Arguments<'a>) -> Value<'a> {
        Value::some_text(
            arguments.all().fold(Taint::default(), |taint, value| taint | self.read_whole(value)),
        )
    }

    pub(super) fn evaluate(&mut self, what: &str, code: &Value<'a>, is_python: bool) -> Value<'a> {
        self.place(Capability::Evaluation, what);
        let taint = self.taint_of(code);
        let decoding = if taint.has(Slot::Hidden) { Slot::Hidden } else { Slot::Decoded };
        self.flows(taint, &[Slot::Download, decoding], Sink::Evaluation, what, None);
        let text = self.long_text(code).filter(|text| !text.contains(crate::texts::UNKNOWN));
        text.map(|text| self.read_evaluated(text, is_python)).unwrap_or_default()
    }

    /// An argument that is given by name, or as a member of an object among the arguments.
    pub(super) fn option(&self, arguments: &Arguments<'a>, name: &str) -> Option<Value<'a>> {
        let member =
            || arguments.positional.iter().take(4).find_map(|value| self.object(value)?.members.get(name));
        arguments.by_name(name).or_else(member).cloned()
    }
}
