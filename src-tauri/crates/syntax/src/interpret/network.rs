//! Requests and connections, with their addresses and what is sent over them.

use std::rc::Rc;

use belljar_model::Capability;

use super::{
    Interpreter,
    files::Channel,
    record::Source,
    rules::{Act, Api},
    values::{Arguments, Shape, Slot, Taint, Value},
};
use crate::{
    Origin, Sink, findings,
    texts::{self, UNKNOWN},
};

const ADDRESS_OPTIONS: [&str; 7] = ["url", "uri", "baseURL", "base_url", "hostname", "host", "address"];

/// The options that are used on this machine, and not sent.
const LOCAL_OPTIONS: [&str; 9] =
    ["cert", "ca", "pfx", "agent", "httpsAgent", "verify", "context", "ssl", "proxies"];

/// The options with which a client logs in.
const LOGIN_OPTIONS: [&str; 2] = ["headers", "auth"];

/// The options that hold a request's body.
const BODY_OPTIONS: [&str; 6] = ["body", "data", "json", "files", "content", "form"];

/// What honest code keeps to itself.
const PRIVATE: [Slot; 4] = [Slot::Secret, Slot::Login, Slot::Environment, Slot::Desktop];

/// Where a connection was opened.
#[derive(Clone, Copy)]
pub struct Opening {
    pub line: u32,
    pub stretch: (usize, usize, u32),
}

impl<'a> Interpreter<'a> {
    /// Names the stretch of code that is being walked. No branch, loop or function begins or ends inside one.
    pub(super) fn stretch(&self) -> (usize, usize, u32) {
        (self.frame.unit, self.frame.scope, self.frame.branchings)
    }

    pub(super) fn use_network(
        &mut self,
        act: Act,
        api: &'static Api,
        receiver: Option<&Value<'a>>,
        arguments: &Arguments<'a>,
    ) -> Value<'a> {
        let what = api.name.as_str();
        let client = receiver.filter(|receiver| self.channel(receiver).is_some());
        let address = self.address(arguments).or_else(|| self.address_of(client?));
        let sent = self.sent(arguments);
        if matches!(act, Act::Request | Act::Client)
            && let Some(body) = self.body(what, arguments)
        {
            self.send_body(&body, sent, what, address.as_deref());
        }
        if act == Act::Client {
            return self.open(api, Channel::Connection { what, address, opening: None }, sent);
        }
        let is_live = matches!(act, Act::Socket | Act::Connect | Act::Listen);
        let source = Source { address: address.clone(), is_live, ..self.source_here(Origin::Download, what) };
        let received = self.taint(Slot::Download, source);
        if act != Act::Socket {
            self.place(Capability::Network, what);
            let own = client.map(|client| self.taint_of(client)).unwrap_or_default();
            // A machine's own name is looked up all the time.
            if act != Act::LookUp || address.is_some() {
                self.send(sent | own, what, address.as_deref());
            }
            if let Some(address) = &address {
                self.record.add_url(address);
            }
            if let Some(installer) = self.frame.installer.clone() {
                self.flow(&installer, Sink::Request, what, address.clone());
            }
        }
        // An address that the code hides, and that can't be worked out, hides what comes from there.
        let hidden = arguments.first().taint.get(Slot::Hidden).filter(|_| address.is_none());
        let received =
            received | hidden.map(|source| Taint::of(Slot::Hidden, source as u16 + 1)).unwrap_or_default();
        if act == Act::Save {
            let path = arguments.by_name("filename").cloned().unwrap_or_else(|| arguments.at(1));
            self.write_file(&path, &received.into());
            return path;
        }
        let owner = what.split_once("()").map_or(what, |(owner, _)| owner);
        let opening = Some(Opening { line: self.lines().0, stretch: self.stretch() });
        let channel = Channel::Connection { what: owner, address, opening };
        // A session makes many requests, each with a reply of its own.
        let is_single_use = is_live || owner.ends_with("Connection") || owner == "XMLHttpRequest";
        let connection = match client {
            Some(client @ Value { shape: Shape::Object(index), .. }) if is_single_use => {
                let object = &mut self.state.objects[*index];
                object.loose = object.loose.without(Slot::Download) | received;
                object.channel = Some(Rc::new(channel));
                client.clone()
            }
            _ => self.open(api, channel, received),
        };
        self.call_back(arguments, vec![connection.clone(), received.into(), received.into()]);
        connection
    }

    /// Records the flows of data that is sent.
    pub(super) fn send(&mut self, taint: Taint, what: &str, address: Option<&str>) {
        self.flows(self.without_login(taint, address), &PRIVATE, Sink::Request, what, address);
        let Some(host) = address.and_then(texts::fixed_host).filter(|_| taint.has(Slot::Identity)) else {
            return;
        };
        let is_name = what.starts_with("dns") || what.starts_with("socket.get");
        // A client that says who it is when its user calls it is no scout.
        if self.frame.is_loading || self.frame.installer.is_some() || is_name || findings::is_throwaway(host)
        {
            self.flows(taint, &[Slot::Identity], Sink::Request, what, address);
        }
    }

    /// Leaves out a token, if the address may be that of its service.
    pub(super) fn without_login(&self, taint: Taint, address: Option<&str>) -> Taint {
        match taint.get(Slot::Login).map(|source| &self.state.sources[source]) {
            Some(source) if source.is_token && findings::may_be_service(&source.end.what, address) => {
                taint.without(Slot::Login)
            }
            _ => taint,
        }
    }

    fn body(&self, what: &str, arguments: &Arguments<'a>) -> Option<Value<'a>> {
        let in_place = || match what.rsplit('.').next()? {
            "post" | "put" | "patch" | "sendBeacon" | "urlopen" | "Request" => arguments.positional.get(1),
            _ if what.ends_with("Connection().request") => arguments.positional.get(2),
            _ => None,
        };
        BODY_OPTIONS.iter().find_map(|name| self.option(arguments, name)).or_else(|| in_place().cloned())
    }

    /// Records a body that goes to a drop site, unless `send` says what is in it.
    pub(super) fn send_body(&mut self, body: &Value<'a>, sent: Taint, what: &str, address: Option<&str>) {
        let is_data = body.constant().is_none() && !matches!(body.shape, Shape::Function(_));
        let is_known = sent.has(Slot::Identity) || PRIVATE.iter().any(|slot| sent.has(*slot));
        if is_data && !is_known && address.is_some_and(findings::is_drop_site) {
            let source = self.source_here(Origin::Data, what);
            self.flow(&source, Sink::Request, what, address.map(str::to_owned));
        }
    }

    fn sent(&mut self, arguments: &Arguments<'a>) -> Taint {
        let of_option = |name: &str, taint: Taint| match name {
            _ if LOCAL_OPTIONS.contains(&name) => Taint::default(),
            _ if LOGIN_OPTIONS.contains(&name) => taint.without(Slot::Login),
            _ => taint,
        };
        let named = arguments.named.iter().map(|(name, value)| of_option(name, self.taint_of(value)));
        let positional = arguments.positional.iter().map(|value| match self.object(value) {
            Some(object)
                if !object.held.is_empty() && object.items.is_empty() && object.members.len() <= 64 =>
            {
                let is_tls = object.members.contains_key("cert");
                let members = object.members.iter().filter(|(name, _)| !is_tls || *name != "key");
                let taints = members.map(|(name, member)| of_option(name, self.taint_of(member)));
                taints.fold(value.taint | object.loose, |all, taint| all | taint)
            }
            _ => self.taint_of(value),
        });
        named.chain(positional).fold(Taint::default(), |all, taint| all | taint)
    }

    /// The address among the arguments, if its host is fixed.
    fn address(&self, arguments: &Arguments<'a>) -> Option<String> {
        let first = arguments.positional.first().and_then(|first| self.address_of(first));
        // The address may follow a method, a port or the data.
        let later = || {
            let is_method =
                arguments.at(0).text().is_some_and(|text| text.chars().all(|c| c.is_ascii_alphabetic()));
            let mut later = arguments.positional.windows(2).take(4).enumerate();
            later.find_map(|(index, pair)| {
                let is_pair = self.object(&pair[1]).is_some_and(|pair| pair.items.len() == 2);
                let follows = index == 0 && is_method || is_pair || pair[0].number().is_some();
                follows.then(|| self.address_of(&pair[1])).flatten()
            })
        };
        let is_host_next = arguments.at(0).is_unknown()
            && arguments.at(1).constant().is_some_and(|text| !text.contains(' '));
        first
            .or_else(later)
            .or_else(|| is_host_next.then(|| self.address_of(&arguments.at(1))).flatten())
            .or_else(|| {
                ADDRESS_OPTIONS.iter().find_map(|name| self.address_of(&self.option(arguments, name)?))
            })
    }

    fn address_of(&self, value: &Value<'a>) -> Option<String> {
        let text = match self.object(value) {
            Some(object) => match object.channel.as_deref() {
                Some(Channel::Connection { address, .. }) => return address.clone(),
                _ => object.items.first()?.text()?,
            },
            None => value.text()?,
        };
        if texts::fixed_host(text).is_some() {
            return Some(text.to_owned());
        }
        // Data may be sent as the first part of a name in a fixed domain.
        let host = text.split_once("://").map_or(text, |(_, rest)| rest).split('/').next()?;
        let domain = host.rsplit_once(UNKNOWN)?.1.split_once('.')?.1;
        texts::fixed_host(domain).filter(|domain| domain.contains('.')).map(str::to_owned)
    }
}
