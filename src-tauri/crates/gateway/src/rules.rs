//! Which hosts and requests may be real. Only a discovery that a request sets off touches the network.

use std::{collections::HashSet, net::IpAddr, sync::Mutex};

use belljar_model::{AllowRule, NetworkMode, NetworkPolicy, is_host_name, is_loopback_name};
use hyper::header::{HeaderName, HeaderValue};
use url::Url;

use crate::{
    Discovery, Registry, Secret, lock,
    registry::{Origin, ecosystem_of_file, is_at, same_host},
    secret::Scrubber,
};

#[cfg(test)]
mod properties;

#[derive(Default)]
pub struct Rules {
    policy: NetworkPolicy,
    registries: Vec<Registry>,
    /// Not every registry could be learned, so the user is asked about downloads from other hosts.
    ask_for_downloads: bool,
    pub(crate) discoveries: Vec<Discovery>,
    secrets: Vec<Secret>,
    /// Single URLs that may be downloaded: the user's, and where those and the registries have redirected to.
    single_urls: Mutex<HashSet<Url>>,
}

/// How much of a host and port the rules allow.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grant {
    Nothing,
    SomeRequests,
    Everything,
}

/// Why a request may go out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    Rule,
    /// Only known headers go with it.
    Download,
}

impl Rules {
    pub fn new(
        policy: NetworkPolicy,
        registries: Vec<Registry>,
        ask_for_downloads: bool,
        secrets: Vec<Secret>,
    ) -> Self {
        let single_urls = Mutex::new(fetched(&policy).collect());
        Self { policy, registries, ask_for_downloads, discoveries: Vec::new(), secrets, single_urls }
    }

    pub fn with_discoveries(self, discoveries: Vec<Discovery>) -> Self {
        Self { discoveries, ..self }
    }

    /// Finds the download hosts of each ecosystem that a request is for, unless they are known.
    pub(crate) async fn discover(&self, origin: Origin<'_>, target: &str) {
        let serving = || self.registries.iter().filter(|registry| registry.serves(origin, target));
        // A lock file can lead straight to a package's file, with no request to the index.
        let ecosystem = serving()
            .max_by_key(|registry| registry.index.path().len())
            .map(|registry| registry.ecosystem)
            .or_else(|| ecosystem_of_file(target));
        if let Some(discovery) = self.discoveries.iter().find(|own| Some(own.ecosystem) == ecosystem) {
            discovery.run().await;
        }
    }

    pub(crate) fn asks_for_downloads(&self) -> bool {
        self.ask_for_downloads || self.discoveries.iter().any(Discovery::has_failed)
    }

    /// Whether a path names an entry or a file of one of the registries.
    pub(crate) fn is_registrys(&self, origin: Origin, target: &str) -> bool {
        self.registries().any(|registry| registry.serves(origin, target))
    }

    fn registries(&self) -> impl Iterator<Item = &Registry> {
        self.registries.iter().chain(self.discoveries.iter().flat_map(Discovery::registries))
    }

    pub(crate) fn mode(&self) -> NetworkMode {
        self.policy.mode
    }

    fn registry_urls(&self) -> impl Iterator<Item = &Url> {
        self.registries().flat_map(Registry::urls)
    }

    /// A public index must not be able to name a download host that is private.
    fn own_urls(&self) -> impl Iterator<Item = &Url> {
        self.registries()
            .flat_map(|registry| registry.urls().take(if registry.is_private { usize::MAX } else { 1 }))
    }

    /// Ports of the machine's loopback that the user named, and that so lead out of the sandbox.
    pub fn loopback_ports(&self) -> Vec<u16> {
        let named =
            self.policy.allow.iter().filter(|rule| is_loopback_name(&rule.host)).filter_map(|rule| rule.port);
        let mirrors = self.own_urls().filter(|url| url.host_str().is_some_and(is_loopback_name));
        named.chain(mirrors.filter_map(Url::port_or_known_default)).collect()
    }

    /// Whether any port of this host may be real.
    pub fn knows_name(&self, host: &str) -> bool {
        let is_host = |url: &Url| url.host_str().is_some_and(|own| same_host(own, host));
        self.policy.allow.iter().any(|rule| covers_host(rule, host))
            || self.registry_urls().any(is_host)
            || lock(&self.single_urls).iter().any(is_host)
    }

    pub(crate) fn grant(&self, host: &str, port: u16) -> Grant {
        let rules = || self.policy.allow.iter().filter(|rule| covers(rule, host, port));
        let is_there = |url: &Url| is_at(url, host, port);
        if rules().any(|rule| rule.methods.is_empty() && rule.paths.is_empty()) {
            Grant::Everything
        } else if rules().next().is_some()
            || self.registry_urls().any(is_there)
            || lock(&self.single_urls).iter().any(is_there)
        {
            Grant::SomeRequests
        } else {
            Grant::Nothing
        }
    }

    /// Only a host that the user wrote out, or their own mirror, may turn out to be on a private network.
    pub(crate) fn may_be_private(&self, host: &str, port: u16) -> bool {
        self.policy.allow.iter().any(|rule| same_host(&rule.host, host) && covers(rule, host, port))
            || self.own_urls().any(|url| is_at(url, host, port))
    }

    /// `target` is the path with its query. `could_download` is a GET or HEAD with no body and no upgrade.
    pub(crate) fn pass(
        &self,
        origin: Origin,
        method: &str,
        target: &str,
        could_download: bool,
    ) -> Option<Pass> {
        if self.policy.allow.iter().any(|rule| covers_request(rule, origin, method, target)) {
            return Some(Pass::Rule);
        }
        let was_sent_there = || {
            url_of(origin, target).is_some_and(|url| {
                lock(&self.single_urls).contains(&url) && url[url::Position::BeforePath..] == *target
            })
        };
        (could_download && (self.is_registrys(origin, target) || was_sent_there())).then_some(Pass::Download)
    }

    /// The headers that carry secrets for a request. They go over TLS only.
    pub(crate) fn secret_headers(
        &self,
        origin: Origin,
        method: &str,
        target: &str,
    ) -> Vec<(HeaderName, HeaderValue)> {
        let fits =
            |secret: &&Secret| origin.tls && covers_request(&secret.rule.requests, origin, method, target);
        self.secrets.iter().filter(fits).map(|secret| secret.header.clone()).collect()
    }

    /// For anything from a host that has been given a secret: it may echo it in answer to any request.
    pub(crate) fn scrubber(&self, host: &str) -> Scrubber {
        Scrubber::new(self.secrets.iter().filter(|secret| same_host(&secret.rule.requests.host, host)))
    }

    /// A download's own redirect makes that one URL a download.
    pub(crate) fn follow(&self, origin: Origin, target: &str, location: &str) {
        const MOST: usize = 10_000;
        let mut single_urls = lock(&self.single_urls);
        if single_urls.len() == MOST {
            *single_urls = fetched(&self.policy).collect();
        }
        if let Some(mut url) = url_of(origin, target).and_then(|from| from.join(location).ok()) {
            url.set_fragment(None);
            single_urls.insert(url);
        }
    }
}

fn fetched(policy: &NetworkPolicy) -> impl Iterator<Item = Url> {
    policy.fetch.iter().flat_map(|url| Url::parse(url)).map(|mut url| {
        url.set_fragment(None);
        url
    })
}

fn url_of(Origin { tls, host, port }: Origin, target: &str) -> Option<Url> {
    format!("{}://{host}:{port}{target}", if tls { "https" } else { "http" }).parse().ok()
}

fn covers_host(rule: &AllowRule, host: &str) -> bool {
    let under =
        |ending: &str| host.ends_with(ending) && !is_loopback_name(host) && !crate::names::is_made_up(host);
    is_host_name(host) && (same_host(&rule.host, host) || rule.host.strip_prefix('*').is_some_and(under))
}

fn covers(rule: &AllowRule, host: &str, port: u16) -> bool {
    covers_host(rule, host) && rule.port.is_none_or(|own| own == port)
}

fn covers_request(rule: &AllowRule, origin: Origin, method: &str, target: &str) -> bool {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    // Some frameworks take this parameter for the real method.
    let overridden = url::form_urlencoded::parse(query.as_bytes()).any(|(key, _)| key == "_method");
    covers(rule, origin.host, origin.port)
        && (rule.methods.is_empty() || (!overridden && rule.methods.iter().any(|own| own == method)))
        && (rule.paths.is_empty() || rule.paths.iter().any(|glob| covers_path(glob, path)))
}

/// Servers differ in how they decode and shorten a path, so one that any of them could read as lying elsewhere
/// matches nothing.
fn covers_path(glob: &str, path: &str) -> bool {
    let decoded = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    let devious = decoded.contains(['\\', ';', '%', '?', '#'])
        || decoded.contains(char::is_control)
        || decoded.contains("//");
    let climbs =
        decoded.split('/').any(|part| part.starts_with('.') && part.trim_matches(['.', ' ']).is_empty());
    !devious
        && !climbs
        && glob::Pattern::new(glob).is_ok_and(|glob| glob.matches(path) && glob.matches(&decoded))
}

/// False for loopback, private, link-local, shared, multicast and reserved addresses, in any IPv6 disguise.
pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(v4) => {
            let shared = matches!(v4.octets(), [100, 64..=127, ..]);
            let reserved = matches!(v4.octets(), [0 | 224.., ..] | [192, 0, 0, _] | [168, 63, 129, 16]);
            !(v4.is_loopback() || v4.is_private() || v4.is_link_local() || shared || reserved)
        }
        IpAddr::V6(v6) => match v6.segments() {
            // NAT64 and 6to4 carry an IPv4 address.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_public(std::net::Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)).into())
            }
            // Teredo.
            [0x2001, 0, ..] => false,
            [first, ..] => first & 0xe000 == 0x2000,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Ecosystem;

    fn rules(hosts: &[&str]) -> Rules {
        let allow = hosts.iter().map(|host| AllowRule::parse(host).unwrap()).collect();
        Rules::new(NetworkPolicy { allow, ..Default::default() }, Vec::new(), false, Vec::new())
    }

    fn https(host: &str) -> Origin<'_> {
        Origin { tls: true, host, port: 443 }
    }

    #[test]
    fn a_wildcard_covers_names_under_it_and_no_others() {
        let rules = rules(&["*.a.test:443"]);
        for host in ["x.a.test", "y.x.a.test"] {
            assert_eq!(rules.grant(host, 443), Grant::Everything, "{host}");
        }
        for host in ["a.test", "xa.test", "a.test.b.test", "b.test\\.a.test", "b.test/.a.test", ".a.test"] {
            assert_eq!(rules.grant(host, 443), Grant::Nothing, "{host}");
        }
        assert_eq!(rules.grant("x.a.test", 80), Grant::Nothing);
    }

    #[test]
    fn only_a_host_that_was_written_out_may_be_private() {
        let rules = rules(&["*", "*.a.test", "b.test:8080", "localhost:81"]);
        assert!(rules.may_be_private("b.test", 8080) && rules.may_be_private("127.0.0.1", 81));
        assert!(
            !rules.may_be_private("b.test", 22)
                && !rules.may_be_private("x.a.test", 80)
                && !rules.may_be_private("10.0.0.1", 80)
        );
        assert_eq!(rules.loopback_ports(), [81]);
    }

    #[test]
    fn private_addresses_are_known_in_every_spelling() {
        let private = [
            "127.0.0.1",
            "127.9.9.9",
            "0.0.0.0",
            "10.1.2.3",
            "172.16.0.1",
            "172.31.255.255",
            "192.168.1.1",
            "169.254.169.254",
            "100.64.0.1",
            "224.0.0.1",
            "255.255.255.255",
            "::1",
            "::",
            "fe80::1",
            "fd00::1",
            "ff02::1",
            "::ffff:10.0.0.1",
            "::127.0.0.1",
            "64:ff9b::a9fe:a9fe",
            "2002:c0a8:101::1",
        ];
        for address in private {
            assert!(!is_public(address.parse().unwrap()), "{address}");
        }
        for address in ["192.0.2.1", "172.32.0.1", "100.128.0.1", "2001:db8::1", "64:ff9b::c000:201"] {
            assert!(is_public(address.parse().unwrap()), "{address}");
        }
    }

    #[test]
    fn methods_and_paths_narrow_a_rule_and_no_spelling_gets_round_them() {
        let rule = AllowRule {
            methods: vec!["GET".into()],
            paths: vec!["/v1/*".into()],
            ..AllowRule::parse("a.test").unwrap()
        };
        let covered = |method: &str, target: &str| covers_request(&rule, https("a.test"), method, target);
        assert!(
            covered("GET", "/v1/a/b?q=../..")
                && covered("GET", "/v1/@scope%2fname")
                && covered("GET", "/v1/.well-known")
        );
        assert!(!covered("POST", "/v1/a"));
        for target in [
            "/v2/a",
            "/v1/../admin",
            "/v1/%2e%2e/admin",
            "/v1/..%2fadmin",
            "/v1/..;/admin",
            "/v1/%252e%252e/x",
            "/v1/..\\x",
            "/admin?/v1/",
        ] {
            assert!(!covered("GET", target), "{target}");
        }
    }

    #[test]
    fn a_registrys_redirect_opens_that_one_url() {
        let registry = Registry {
            ecosystem: Ecosystem::Npm,
            index: "https://index.test/".parse().unwrap(),
            downloads: vec!["http://localhost:81/".parse().unwrap()],
            is_private: false,
        };
        let rules = Rules::new(NetworkPolicy::default(), vec![registry], false, Vec::new());
        let pass = |target: &str| rules.pass(https("cdn.test"), "GET", target, true);
        assert_eq!(pass("/blob?sig=1"), None);
        rules.follow(https("index.test"), "/a/-/a-1.tgz", "https://cdn.test/blob?sig=1");
        assert_eq!(
            [pass("/blob?sig=1"), pass("/blob?sig=2"), pass("/leak/../blob?sig=1")],
            [Some(Pass::Download), None, None]
        );
        assert!(!rules.may_be_private("cdn.test", 443) && !rules.may_be_private("localhost", 81));
        assert!(rules.loopback_ports().is_empty());
    }
}
