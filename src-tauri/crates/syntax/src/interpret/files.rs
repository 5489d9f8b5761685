//! Follows data into and out of files, and through whatever else is open.

use std::rc::Rc;

use belljar_model::Capability;

use super::{
    Interpreter,
    network::Opening,
    record::Source,
    rules::{Act, Api},
    values::{Arguments, Object, Shape, Slot, Taint, Text, Value},
};
use crate::{
    Origin, Sink, findings,
    texts::{self, UNKNOWN},
};

/// Code that is taken out of a file with one of these endings was hidden there.
const MEDIA_ENDINGS: [&str; 9] = [".png", ".jpg", ".jpeg", ".gif", ".bmp", ".ico", ".wav", ".mp3", ".woff"];

/// Where the data goes that is written to an object.
pub enum Channel<'a> {
    /// A file, by its path.
    File(Value<'a>),
    Connection {
        what: &'static str,
        address: Option<String>,
        opening: Option<Opening>,
    },
    Program {
        what: &'static str,
        is_shell: bool,
    },
}

impl<'a> Interpreter<'a> {
    /// An object that gives data with that taint, and takes data to the channel.
    pub(super) fn open(&mut self, api: &'static Api, channel: Channel<'a>, loose: Taint) -> Value<'a> {
        let parent = api.instance().map_or(Shape::Unknown, Shape::Api);
        self.add_object(Object { parent, loose, channel: Some(Rc::new(channel)), ..Object::default() })
    }

    pub(super) fn channel(&self, value: &Value) -> Option<Rc<Channel<'a>>> {
        self.object(value)?.channel.clone()
    }

    pub(super) fn use_files(
        &mut self,
        act: Act,
        api: &'static Api,
        receiver: Option<&Value<'a>>,
        arguments: &Arguments<'a>,
    ) -> Value<'a> {
        let path = arguments.by_name("fileobj").cloned().unwrap_or_else(|| arguments.first());
        let mode = arguments.by_name("mode").cloned().unwrap_or_else(|| arguments.at(1));
        let is_writing =
            mode.text().is_some_and(|mode| mode.starts_with(['w', 'a', 'x']) || mode.contains('+'));
        let result = match act {
            Act::Open | Act::Create if is_writing || act == Act::Create => {
                self.write_file(&path, &Value::default());
                self.open(api, Channel::File(path), Taint::default())
            }
            Act::Write => {
                match self.channel(&path) {
                    Some(_) => self.deliver(&path, &arguments.at(1), "write"),
                    None => self.write_file(&path, &arguments.at(1)),
                }
                Value::default()
            }
            Act::Copy => {
                let content = self.read_file(&path);
                self.write_file(&arguments.at(1), &content.into());
                Value::default()
            }
            Act::Permit => {
                if mode.number().is_none_or(|mode| mode as u32 & 0o111 != 0) {
                    self.make_executable(&path, &api.name);
                }
                Value::default()
            }
            Act::Archive => self.archive(receiver, arguments),
            Act::Configure => {
                if let (Some(Shape::Object(index)), Some(text)) =
                    (receiver.map(|own| &own.shape), path.text())
                    && findings::service_domains(text).is_some_and(|domains| !domains.is_empty())
                    && texts::is_secret(text)
                {
                    self.place(Capability::Secrets, text);
                    let taint = self.token(text);
                    self.state.objects[*index].loose |= taint;
                }
                Value::default()
            }
            Act::Pipe => {
                let data = Value::from(self.read_whole(&path));
                let streams = arguments.positional.iter().skip(1).take(8);
                streams.for_each(|stream| self.deliver(stream, &data, &api.name));
                // What comes out of a program or a connection is its own, and anything else passes the data on.
                let next = arguments.at(1);
                if self.channel(&next).is_some() { next } else { data.with(next.taint) }
            }
            Act::Glob if matches!(path.shape, Shape::Text(_)) => {
                let entry = self.join_path(&arguments.positional[..arguments.positional.len().min(2)]);
                let taint = self.read_file(&entry);
                if taint.is_empty() { Value::default() } else { entry.with(taint) }
            }
            // A picture that is only copied or archived stays a picture.
            _ if let Some(text) = path.text()
                && is_media(text) =>
            {
                (self.read_file(&path) | self.taint(Slot::Hidden, self.source_here(Origin::Hidden, text)))
                    .into()
            }
            _ => self.read_file(&path).into(),
        };
        self.call_back(arguments, vec![Value::default(), result.clone()]);
        result
    }

    fn archive(&mut self, receiver: Option<&Value<'a>>, arguments: &Arguments<'a>) -> Value<'a> {
        let listed = arguments.positional.last().and_then(|list| self.items(list)).unwrap_or_default();
        let paths = arguments.all().chain(&listed).take(64);
        let taint = paths.fold(Taint::default(), |taint, path| taint | self.read_file(path));
        match receiver {
            Some(archive @ Value { shape: Shape::Object(index), .. }) => {
                self.state.objects[*index].loose |= taint;
                self.deliver(archive, &taint.into(), "write");
                taint.into()
            }
            _ => {
                // The archive is named after the first argument.
                let name = self.concat([&arguments.first(), &arguments.at(1)], ".");
                self.write_file(&name, &taint.into());
                name.with(taint)
            }
        }
    }

    /// What a file may hold.
    fn read_file(&mut self, path: &Value<'a>) -> Taint {
        // What is found in a folder of secrets is secret.
        let listed = path.taint.get(Slot::Secret).map(|source| Taint::of(Slot::Secret, source as u16 + 1));
        let taint = self.written(path) | listed.unwrap_or_default();
        match path.text() {
            Some(text) if texts::is_secret(text) => {
                self.place(Capability::Secrets, text);
                taint | self.secret(text)
            }
            _ => taint,
        }
    }

    pub(super) fn secret(&mut self, path: &str) -> Taint {
        let slot = if findings::service_domains(path).is_some() { Slot::Login } else { Slot::Secret };
        self.taint(slot, self.source_here(Origin::Secret, path))
    }

    pub(super) fn token(&mut self, what: &str) -> Taint {
        self.taint(Slot::Login, Source { is_token: true, ..self.source_here(Origin::Secret, what) })
    }

    pub(super) fn written(&self, path: &Value) -> Taint {
        if self.state.written.is_empty() {
            return Taint::default();
        }
        file_key(path)
            .and_then(|key| self.state.written.get(&key))
            .map(|(taint, _)| *taint)
            .unwrap_or_default()
    }

    pub(super) fn write_file(&mut self, path: &Value<'a>, data: &Value<'a>) {
        let taint = self.taint_of(data);
        match path.text() {
            Some(text) if texts::is_start_up_file(text) => {
                self.place(Capability::StartUp, text);
                self.flows(taint, &[Slot::Download, Slot::Hidden], Sink::StartUpFile, text, None);
                self.read_start_up(text, data);
            }
            // A release script rewrites the manifest too, but it leaves the package's name alone.
            Some(text) if text.ends_with("package.json") && self.unit().sets_name => {
                self.state.manifest = Some(Rc::new(self.source_here(Origin::Manifest, text)));
            }
            _ => self.keep_text(path, data),
        }
        // A buffer may stand in for a file.
        if let Shape::Object(buffer) = path.shape {
            self.state.objects[buffer].loose |= taint;
        }
        self.note_written(path, taint);
    }

    pub(super) fn note_written(&mut self, path: &Value<'a>, taint: Taint) {
        if let Some(key) = file_key(path).filter(|_| !taint.is_empty()) {
            self.state.stores += 1;
            // The path is kept, so that no other text comes to lie at the address in its key.
            self.state.written.entry(key).or_insert((taint, path.clone())).0 |= taint;
        }
    }

    /// Writes data to a file, a connection or a program's input.
    pub(super) fn deliver(&mut self, target: &Value<'a>, data: &Value<'a>, method: &str) {
        let Some(channel) = self.channel(target) else { return };
        let taint = self.read_whole(data);
        self.state.acts += 1;
        match &*channel {
            Channel::File(path) => self.write_file(path, data),
            Channel::Connection { what, address, opening } => {
                // A run shows where a connection is opened, and not where it is written to.
                let opening = opening.filter(|opening| opening.stretch == self.stretch());
                self.frame.opening_line = opening.map(|opening| opening.line);
                let what = format!("{what}().{method}");
                self.send(taint, &what, address.as_deref());
                // Honest code speaks other protocols, such as DNS, to bare addresses.
                let reply = self.taint_of(target).get(Slot::Download);
                let is_live = reply.is_some_and(|source| self.state.sources[source].is_live);
                if !is_live && (method != "end" || !matches!(data.shape, Shape::Unknown)) {
                    self.send_body(data, taint, &what, address.as_deref());
                }
                self.frame.opening_line = None;
            }
            Channel::Program { what, is_shell: true } => self.give_to_shell(taint, what),
            Channel::Program { .. } => {}
        }
    }

    pub(super) fn make_executable(&mut self, path: &Value<'a>, what: &str) {
        self.flows(self.throwaway_download(path), &[Slot::Download], Sink::Executable, what, None);
    }

    /// Records the start of a file that the code has written.
    pub(super) fn start_file(&mut self, path: &Value<'a>, what: &str) {
        let mut taint = self.written(path);
        // Starting a copy of a picture shows it.
        if taint.get(Slot::Hidden).is_some_and(|source| is_media(&self.state.sources[source].end.what)) {
            taint = taint.without(Slot::Hidden);
        }
        self.flows(taint, &[Slot::Download, Slot::Hidden], Sink::Program, what, None);
    }
}

fn is_media(path: &str) -> bool {
    MEDIA_ENDINGS.iter().any(|ending| path.ends_with(ending))
}

/// What tells a file from others: its name if that is constant, or else the very value that holds its path.
pub fn file_key(path: &Value) -> Option<String> {
    if let Shape::Symbol(number) = path.shape {
        return Some(format!("/{number}"));
    }
    let text = path.text()?;
    let name = text.rsplit(['/', '\\']).next().filter(|name| !name.is_empty())?;
    if !name.contains(UNKNOWN) || name.chars().filter(|character| *character != UNKNOWN).count() > 6 {
        return Some(name.to_owned());
    }
    matches!(path.shape, Shape::Text(Text::Built(_))).then(|| format!("/{:p}", text.as_ptr()))
}
