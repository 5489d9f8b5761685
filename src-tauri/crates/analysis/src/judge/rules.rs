//! The rules in `profiles/findings.toml`, and those of them that one event can fire.

use std::{collections::BTreeMap, net::IpAddr, sync::LazyLock};

use belljar_model::{Exec, NetworkAttempt, NetworkOperation, OWN_ADDRESS, Protocol, Severity, file_name};
use belljar_tables::table;
use serde::Deserialize;

use crate::pattern::{Glob, any_path, any_text};

pub static RULES: LazyLock<Rules> = LazyLock::new(|| table!("findings.toml"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    pub tools: BTreeMap<String, Vec<Glob>>,
    pub lists: Lists,
    pub afterwards: BTreeMap<String, String>,
    pub rule: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lists {
    pub package_managers: Vec<String>,
    pub couriers: Vec<String>,
    pub credential_options: Vec<String>,
    pub fetchers: Vec<String>,
    pub paging_parameters: Vec<Glob>,
    pub code_endings: Vec<String>,
    pub source_endings: Vec<String>,
    pub evaluators: Vec<String>,
    pub shell_evaluators: Vec<String>,
    pub questions: Vec<String>,
    pub build_folders: Vec<Glob>,
    pub potent_variables: Vec<Glob>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    pub severity: Severity,
    pub summary: String,
    pub why: String,
    #[serde(default)]
    pub unless: Vec<String>,
    #[serde(default)]
    pub note_for: Vec<String>,
    file: Option<FileTest>,
    exec: Option<ExecTest>,
    syscall: Option<SyscallTest>,
    network: Option<NetworkTest>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileTest {
    access: Access,
    paths: Vec<Glob>,
    #[serde(default)]
    except: Vec<Glob>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Read,
    Write,
    Any,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ExecTest {
    names: Vec<String>,
    /// On the command line in lower case. Empty for any.
    lines: Vec<Glob>,
    except: Vec<Glob>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SyscallTest {
    names: Vec<Glob>,
}

/// Any one of these will do, with one of `methods` if there are any.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct NetworkTest {
    methods: Vec<String>,
    addresses: Option<Addresses>,
    hosts: Vec<Glob>,
    urls: Vec<Glob>,
    sockets: Vec<Glob>,
    sends: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Addresses {
    LinkLocal,
    Private,
    OddPort,
}

fn classify(address: IpAddr, port: u16) -> Option<Addresses> {
    let (link_local, private, own) = match address {
        IpAddr::V4(v4) => (
            v4.is_link_local(),
            v4.is_private() || v4.is_broadcast() || matches!(v4.octets(), [100, 64..=127, ..]),
            v4 == OWN_ADDRESS || matches!(v4.octets(), [198, 18 | 19, ..]),
        ),
        IpAddr::V6(v6) => (v6.is_unicast_link_local(), v6.is_unique_local(), false),
    };
    match () {
        () if own || address.is_loopback() || address.is_unspecified() => None,
        () if link_local => Some(Addresses::LinkLocal),
        () if private || address.is_multicast() => Some(Addresses::Private),
        () => (![0, 53, 80, 123, 443].contains(&port)).then_some(Addresses::OddPort),
    }
}

/// The program's name and its arguments.
pub fn command_line(exec: &Exec) -> String {
    let words = exec.argv.iter().skip(1).map(String::as_str);
    [file_name(&exec.path)].into_iter().chain(words).collect::<Vec<_>>().join(" ")
}

impl Rules {
    pub fn named(&self, id: &str) -> &Rule {
        self.rule.iter().find(|rule| rule.id == id).expect("tests fire every rule")
    }

    pub fn for_file(&self, access: Access, path: &str) -> Option<&Rule> {
        let fits = |test: &FileTest| {
            [access, Access::Any].contains(&test.access)
                && any_path(&test.paths, path)
                && !any_path(&test.except, path)
        };
        self.rule.iter().find(|rule| rule.file.as_ref().is_some_and(fits))
    }

    pub fn for_exec(&self, exec: &Exec) -> Option<&Rule> {
        let names = [file_name(&exec.path), file_name(exec.real_path())];
        let fits = |test: &ExecTest| {
            let line = || command_line(exec).to_lowercase();
            test.names.iter().any(|name| names.contains(&name.as_str()))
                && (test.lines.is_empty() || any_text(&test.lines, &line()))
                && !any_text(&test.except, &line())
        };
        self.rule.iter().find(|rule| rule.exec.as_ref().is_some_and(fits))
    }

    pub fn for_syscall(&self, name: &str) -> Option<&Rule> {
        self.rule.iter().find(|rule| rule.syscall.as_ref().is_some_and(|test| any_text(&test.names, name)))
    }

    /// `is_users` is for a place that the user allowed, whose address then says nothing against it.
    pub fn for_network(&self, network: &NetworkAttempt, is_users: bool) -> impl Iterator<Item = &Rule> {
        let lower = |text: Option<&String>| text.map(|text| text.to_lowercase()).unwrap_or_default();
        let (host, url) = (lower(network.host.as_ref()), lower(network.traffic.url.as_ref()));
        let body =
            network.traffic.body.as_ref().map(|body| String::from_utf8_lossy(body.as_bytes()).to_lowercase());
        let address = network.address.as_deref().unwrap_or_default();
        // Programs connect a UDP socket to learn their own address, and send nothing.
        let is_probe = network.protocol == Protocol::Udp && network.operation == NetworkOperation::Connect;
        let class =
            address.parse().ok().filter(|_| !is_users && !is_probe).and_then(|ip| classify(ip, network.port));
        let is_outside = network.protocol == Protocol::Unix && !is_users;
        let fits = move |test: &NetworkTest| {
            (test.methods.is_empty()
                || network.traffic.method.as_ref().is_some_and(|own| test.methods.contains(own)))
                && ((class.is_some() && class == test.addresses)
                    || any_text(&test.hosts, &host)
                    || any_text(&test.urls, &url)
                    || (is_outside && any_text(&test.sockets, address))
                    || body.as_ref().is_some_and(|body| test.sends.iter().any(|sign| body.contains(sign))))
        };
        self.rule.iter().filter(move |rule| rule.network.as_ref().is_some_and(&fits))
    }
}

#[cfg(test)]
mod tests {
    use super::{Addresses::*, *};

    #[test]
    fn addresses_are_told_apart() {
        for (address, port, class) in [
            ("169.254.169.254", 80, Some(LinkLocal)),
            ("fe80::1", 80, Some(LinkLocal)),
            ("192.168.1.1", 443, Some(Private)),
            ("10.0.0.5", 22, Some(Private)),
            ("fd00::1", 80, Some(Private)),
            ("239.255.255.250", 1900, Some(Private)),
            ("192.0.2.7", 4444, Some(OddPort)),
            ("192.0.2.7", 443, None),
            ("127.0.0.1", 4444, None),
            ("198.18.0.9", 4444, None),
        ] {
            assert_eq!(classify(address.parse().unwrap(), port), class, "{address}");
        }
    }

    #[test]
    fn every_tool_that_a_rule_or_a_decoy_names_exists_and_every_kind_of_rule_has_advice() {
        let rules = RULES.rule.iter().flat_map(|rule| rule.unless.iter().chain(&rule.note_for));
        for tool in rules.chain(crate::decoys::TABLE.decoy.iter().flat_map(|kind| &kind.owners)) {
            assert!(
                RULES.tools.contains_key(tool) || ["requests", "interactive shell"].contains(&&**tool),
                "{tool}"
            );
        }
        assert!(
            RULES.rule.iter().all(|rule| RULES.afterwards.contains_key(rule.id.split('.').next().unwrap()))
        );
    }
}
