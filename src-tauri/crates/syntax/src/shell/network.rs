//! The commands that send and fetch.

use std::mem::take;

use belljar_model::Capability;

use super::{
    files::base_name,
    reader::Reader,
    table::{Call, Role, TABLE, Use, entries},
    values::{Marks, is_unknown, plain},
};
use crate::{Origin, Sink, findings, texts};

const MAX_ADDRESS_BYTES: usize = 4096;

pub fn mentions(text: &str, words: &[String]) -> bool {
    let text = text.to_lowercase();
    words.iter().any(|word| text.contains(word))
}

/// Whether what was used to fetch something keeps a connection open.
pub fn is_connection(what: &str) -> bool {
    what.starts_with("/dev/")
        || entries(what).iter().any(|entry| matches!(entry.role, Role::Connect | Role::Relay))
}

/// An address whose host is fixed, up to and with its first unknown part.
fn fixed_address(address: &str) -> Option<String> {
    let host = texts::fixed_host(address)?;
    let start = address.split_whitespace().next()?.split_inclusive(texts::UNKNOWN).next()?;
    // What comes before an `@` may be a password.
    let is_plain = start.split_once(host).is_some_and(|(before, _)| !before.contains('@'));
    Some(if is_plain { start } else { host }.into())
}

/// The file in curl's `@file`, `name@file`, `name=@file;type=…` or `name=<file`.
fn attached_file(data: &str) -> Option<&str> {
    let (name, rest) = data.split_once(['@', '<'])?;
    let is_name = !name.trim_end_matches('=').contains(['=', ' ', '"', '{']);
    rest.split(';').next().filter(|_| is_name).map(|path| path.trim_matches('"'))
}

impl Reader {
    /// Records a contact that sends what `sent` marks, and gives its reply.
    pub fn exchange(&mut self, what: &str, addresses: &[&str], mut sent: Marks) -> String {
        let to = self.place(Capability::Network, what);
        let mut shown = Vec::new();
        for address in addresses {
            sent.extend(self.symbols.marks(&Self::telling_part(address)));
            shown.push(plain(&self.symbols.reveal(address, MAX_ADDRESS_BYTES)));
            self.spend(shown.last().map_or(0, String::len));
        }
        if !shown.is_empty() && shown.iter().all(|address| texts::is_local(address)) {
            return self.symbols.unknown(addresses);
        }
        let mut fixed: Vec<_> = shown.iter().filter_map(|address| fixed_address(address)).collect();
        fixed.sort_by_key(|address| !address.contains("://"));
        let urls = fixed.iter().filter(|address| address.contains("://"));
        self.record.urls.extend(urls.map(|url| url.replace(texts::UNKNOWN, "")));
        let address = fixed.first().map(String::as_str);
        let is_login = |what: &str| what.starts_with('$') && findings::may_be_service(what, address);
        for mark in sent.iter().filter(|mark| !mark.may_be_code() && !is_login(&mark.from.what)) {
            self.record.flow(mark, Sink::Request, &to, fixed.first());
        }
        let mark = self.mark(Origin::Download, what, fixed.into_iter().next());
        self.symbols.marked(addresses, vec![mark], None)
    }

    /// The part of an address that tells someone else something. A value that is the host, the port or the login doesn't,
    /// but one in front of a constant domain does.
    fn telling_part(address: &str) -> String {
        let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
        let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let host = authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
        let domain = host.rsplit(is_unknown).next().unwrap_or_default();
        let has_domain =
            domain.matches('.').count() > 1 || host.matches(is_unknown).count() > 1 && host.contains('.');
        [if has_domain { host } else { "" }, path].concat()
    }

    /// The marks of a text that is presented in order to log in, less those of what is made for that.
    fn beyond_login(&self, text: &str) -> Marks {
        let mut marks = self.symbols.marks(text);
        marks.retain(|mark| match mark.origin {
            Origin::Secret => !mentions(&mark.from.what, &TABLE.token_sources),
            origin => origin != Origin::Identity,
        });
        marks
    }

    pub fn request(&mut self, call: &Call) -> String {
        let addresses: Vec<_> =
            call.operands.iter().map(String::as_str).chain(call.values(Use::Address)).collect();
        let Some(first) = addresses.iter().find(|address| address.contains("://")).or(addresses.first())
        else {
            return self.symbols.unknown(call.name);
        };
        let mut sent = Marks::new();
        let is_login =
            |header: &&str| mentions(header.split(':').next().unwrap_or_default(), &TABLE.login_headers);
        let (logins, headers): (Vec<_>, Vec<_>) = call.values(Use::Header).partition(is_login);
        for login in call.values(Use::Login).chain(logins) {
            sent.extend(self.beyond_login(login));
        }
        let data: Vec<_> = call.values(Use::Data).chain(headers).collect();
        for path in data.iter().copied().filter_map(attached_file).chain(call.values(Use::Input)) {
            let text = self.read_file(path);
            sent.extend(self.symbols.marks(&text));
        }
        sent.extend(self.symbols.marks(&data.concat()));
        let url = self.symbols.reveal(first, MAX_ADDRESS_BYTES);
        let has_body = call.value(Use::Input).is_some()
            || call.values(Use::Data).any(|data| data.contains(is_unknown) || attached_file(data).is_some());
        let is_drop_site = || fixed_address(&plain(&url)).is_some_and(|url| findings::is_drop_site(&url));
        if has_body && sent.is_empty() && is_drop_site() {
            sent.push(self.mark(Origin::Data, call.name, None));
        }
        let reply = self.exchange(call.name, &addresses, sent);
        let saves = call.entry.saves || call.has("-O") || call.has("--remote-name");
        let own_name = saves.then(|| base_name(url.split(['?', '#']).next().unwrap_or_default()));
        let path = match (call.value(Use::Output).or(own_name), call.value(Use::Folder)) {
            (None | Some("-"), _) => return reply,
            (Some(name), Some(folder)) => format!("{folder}/{name}"),
            (Some(name), None) => name.into(),
        };
        self.write_file(&path, &reply, false)
    }

    /// A command that joins its input and output, or those of a program, to a connection.
    pub fn connect(&mut self, call: &Call) -> String {
        let mut address = call.value(Use::Address).or(call.rest().first().map(String::as_str));
        let mut program = call.value(Use::Code);
        let mut sent = take(&mut self.input);
        if call.entry.role == Role::Relay {
            address = None;
            for (kind, rest) in call.operands.iter().filter_map(|operand| operand.split_once(':')) {
                let rest = rest.split(',').next().unwrap_or_default();
                match kind.to_lowercase().trim_end_matches(['4', '6']) {
                    "exec" | "system" => program = Some(rest),
                    "file" | "open" | "gopen" => sent += &self.read_file(rest),
                    kind if ["tcp", "udp", "ssl", "openssl"].iter().any(|start| kind.starts_with(start)) => {
                        address = Some(rest);
                    }
                    _ => {}
                }
            }
        }
        let Some(address) = address.or(call.has("-l").then_some("")).filter(|_| !call.has("-U")) else {
            return self.symbols.unknown(call.name);
        };
        let mut marks = self.symbols.marks(&sent);
        if call.entry.role == Role::Login {
            marks = self.beyond_login(&(sent + &call.operands.concat()));
        }
        let reply = self.exchange(call.name, &[address], marks);
        let Some(program) = program else { return reply };
        let output = self.with_input(reply, |this| this.read_text(program));
        self.exchange(call.name, &[address], self.symbols.marks(&output));
        String::new()
    }

    /// A copy in which a path may be `host:path`.
    pub fn transfer(&mut self, call: &Call) {
        let host =
            |path: &str| Some(path.split_once(':').filter(|(host, _)| !host.contains('/'))?.0.to_owned());
        let Some((destination, sources)) = call.operands.split_last() else { return };
        for source in sources {
            let text = match host(source) {
                Some(host) => self.exchange(call.name, &[&host], Marks::new()),
                None => self.read_file(source),
            };
            match host(destination) {
                // A project's own settings are deployed this way.
                Some(host) if !source.starts_with(['~', '/']) => {
                    _ = self.exchange(call.name, &[&host], self.beyond_login(&text))
                }
                Some(host) => _ = self.exchange(call.name, &[&host], self.symbols.marks(&text)),
                None => self.copy_to(destination, source, &text),
            }
        }
    }
}
