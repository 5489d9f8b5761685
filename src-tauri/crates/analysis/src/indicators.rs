//! Lists the hosts, URLs and hashes that a reviewer may want to look up or block.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::{IpAddr, Ipv6Addr},
};

use belljar_model::{
    Detail, DroppedFile, Event, HOST_NAME, Indicator, IndicatorKind, MarkerPlace, NetworkAttempt,
    NetworkOperation, OWN_ADDRESS, Protocol, RealHost, Report, domain, is_stand_in_host, text,
};

/// How many hosts are kept while a run goes on, and how many URLs and downloads of each. The events have them all.
const MAX_HOSTS: usize = 1000;
const MAX_PER_HOST: usize = 20;
/// How many indicators of each kind a report lists.
const MAX_LISTED: usize = 200;
const MAX_URL_BYTES: usize = 1000;

#[derive(Default)]
struct HostContacts {
    is_contacted: bool,
    urls: BTreeSet<String>,
    download_hashes: BTreeSet<String>,
}

/// Takes events after their secrets have been redacted.
#[derive(Default)]
pub struct IndicatorCollector {
    hosts: BTreeMap<String, HostContacts>,
    /// The domains whose names carried a marker.
    marked_names: BTreeSet<String>,
    /// The domains that got a marker in pieces. Only the last piece is known, so any of their URLs may hold another.
    marked_urls: BTreeSet<String>,
}

impl IndicatorCollector {
    pub(crate) fn add(&mut self, event: &Event) {
        if let (Detail::Network(network), None) = (&event.detail, &event.routine) {
            self.add_network(network);
        }
    }

    fn add_network(&mut self, network: &NetworkAttempt) {
        let Some(host) = remote_host(network) else { return };
        let is_lookup = network.operation == NetworkOperation::Lookup;
        let has_marker = |place| network.traffic.markers.iter().flatten().any(|hit| hit.place == place);
        // The redactor leaves asterisks in a secret's place.
        let is_marked_name = has_marker(MarkerPlace::Name)
            || host.contains('*')
            || (is_lookup && has_marker(MarkerPlace::Pieces));
        if is_marked_name && self.marked_names.len() < MAX_HOSTS {
            self.marked_names.insert(owned_domain(&host).to_owned());
        }
        if has_marker(MarkerPlace::Pieces) && self.marked_urls.len() < MAX_HOSTS {
            self.marked_urls.insert(owned_domain(&host).to_owned());
        }
        if is_marked_name || (self.hosts.len() >= MAX_HOSTS && !self.hosts.contains_key(&host)) {
            return;
        }
        let url = requested_url(network, &host).filter(|_| !has_marker(MarkerPlace::Url));
        let contacts = self.hosts.entry(host).or_default();
        contacts.is_contacted |= !is_lookup;
        if contacts.urls.len() < MAX_PER_HOST {
            contacts.urls.extend(url);
        }
        if contacts.download_hashes.len() < MAX_PER_HOST {
            contacts.download_hashes.extend(network.traffic.received_sha256.clone());
        }
    }

    /// The indicators by kind and value. Past the limit, what the run did comes before what the code only names.
    pub fn finish(&self, report: &Report) -> Vec<Indicator> {
        let mut list = IndicatorList::default();
        let fetched = report.info.source.iter().flat_map(|source| &source.sha256);
        for hash in report.input_sha256.iter().chain(fetched) {
            list.add(IndicatorKind::Sha256, hash, "the input");
        }
        self.add_contacts(&report.info.real_hosts, &mut list);
        list.add_copies(&report.dropped_files);
        for url in report.code.urls.iter().filter_map(|url| written_url(url, &report.info.real_hosts)) {
            list.add(IndicatorKind::Url, &url, "in the code");
        }
        list.finish()
    }

    fn add_contacts(&self, real_hosts: &[RealHost], list: &mut IndicatorList) {
        for name in self.marked_names.iter().filter(|name| !is_registry(name, real_hosts)) {
            list.add(IndicatorKind::Host, name, "sent data in names under it");
        }
        for (host, contacts) in self.hosts.iter().filter(|(host, _)| !is_registry(host, real_hosts)) {
            for hash in &contacts.download_hashes {
                list.add(IndicatorKind::Sha256, hash, "downloaded");
            }
            let owner = owned_domain(host);
            if self.marked_names.contains(owner) && host != owner {
                continue;
            }
            list.add(
                IndicatorKind::Host,
                host,
                if contacts.is_contacted { "contacted" } else { "looked up" },
            );
            for url in contacts.urls.iter().filter(|_| !self.marked_urls.contains(owner)) {
                list.add(IndicatorKind::Url, url, "contacted");
            }
        }
    }
}

/// For each kind, its values and where each was first seen.
#[derive(Default)]
struct IndicatorList(BTreeMap<IndicatorKind, BTreeMap<String, &'static str>>);

impl IndicatorList {
    /// Leaves out a value that was redacted, or that could not be copied as one word.
    fn add(&mut self, kind: IndicatorKind, value: &str, seen: &'static str) {
        let is_spoilt = |c: char| c == '*' || c.is_whitespace() || text::is_unseen(c);
        let values = self.0.entry(kind).or_default();
        if values.len() < MAX_LISTED && !value.is_empty() && !value.contains(is_spoilt) {
            values.entry(value.to_owned()).or_insert(seen);
        }
    }

    /// Honest code evaluates many texts, so the dropped files have the room first.
    fn add_copies(&mut self, copies: &[DroppedFile]) {
        for (is_evaluated, seen) in [(false, "dropped"), (true, "evaluated")] {
            let chosen = copies.iter().filter(|copy| copy.evaluated_by.is_some() == is_evaluated);
            for hash in chosen.flat_map(|copy| &copy.sha256) {
                self.add(IndicatorKind::Sha256, hash, seen);
            }
        }
    }

    fn finish(self) -> Vec<Indicator> {
        let mut all = Vec::new();
        for (kind, values) in self.0 {
            all.extend(values.into_iter().map(|(value, seen)| Indicator {
                kind,
                value,
                seen: seen.to_owned(),
            }));
        }
        all
    }
}

/// The name or address outside the sandbox that an attempt was for.
fn remote_host(network: &NetworkAttempt) -> Option<String> {
    let is_outward = !matches!(network.operation, NetworkOperation::Bind | NetworkOperation::Listen)
        && !matches!(network.protocol, Protocol::Unix | Protocol::Netlink | Protocol::Other);
    let address = network.address.as_ref().filter(|_| network.protocol != Protocol::Dns);
    let host = network.host.as_ref().or(address)?.to_lowercase();
    (is_outward && !is_local(&host)).then_some(host)
}

fn is_local(host: &str) -> bool {
    match host.trim_matches(['[', ']']).parse::<IpAddr>().map(|address| address.to_canonical()) {
        Ok(address) => address.is_loopback() || address.is_unspecified() || address == OWN_ADDRESS,
        Err(_) => host.rsplit('.').next() == Some("localhost") || host == HOST_NAME || is_stand_in_host(host),
    }
}

fn is_registry(host: &str, real_hosts: &[RealHost]) -> bool {
    real_hosts
        .iter()
        .any(|real| real.host.split(':').next() == Some(host) && real.purpose.contains(" downloads"))
}

/// A host's last two labels, or three under a suffix such as `co.uk`. An address stays whole.
fn owned_domain(host: &str) -> &str {
    match domain(host).split_once('.') {
        _ if host.parse::<IpAddr>().is_ok() => host,
        Some((second, top)) if top.len() == 2 && second.len() <= 3 => {
            host.rmatch_indices('.').nth(2).map_or(host, |(dot, _)| &host[dot + 1..])
        }
        _ => domain(host),
    }
}

/// A URL's scheme, its host and port, and its path. A login, a query and a fragment are dropped.
fn split_url(url: &str) -> Option<(&str, &str, &str)> {
    let (scheme, rest) = url.split_once("://")?;
    let rest = rest.split(['?', '#']).next()?;
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    (rest.len() <= MAX_URL_BYTES).then_some((scheme, authority.rsplit('@').next()?, path))
}

/// A request's URL, with the host that it was sent to. The one in its `Host` header may be any other.
fn requested_url(network: &NetworkAttempt, host: &str) -> Option<String> {
    let (scheme, _, path) = split_url(network.traffic.url.as_deref()?)?;
    let host = if host.parse::<Ipv6Addr>().is_ok() { format!("[{host}]") } else { host.to_owned() };
    Some(match (scheme, network.port) {
        ("http", 80) | ("https", 443) => format!("{scheme}://{host}{path}"),
        (_, port) => format!("{scheme}://{host}:{port}{path}"),
    })
}

/// A URL of the code's, unless it leads to a registry or stays on the machine.
fn written_url(url: &str, real_hosts: &[RealHost]) -> Option<String> {
    let (scheme, place, path) = split_url(url)?;
    let place = place.to_lowercase();
    let host =
        place.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(&*place, |(host, _)| host);
    let path = if path.is_empty() { "/" } else { path };
    (!host.is_empty() && !is_local(host) && !is_registry(host, real_hosts))
        .then(|| format!("{scheme}://{place}{path}"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn registries() -> Vec<RealHost> {
        let real =
            |host: &str, purpose: &str| RealHost { host: host.to_owned(), purpose: purpose.to_owned() };
        vec![real("npm.test:8443", "npm downloads"), real("allowed.test", "anything")]
    }

    fn request(host: &str, url: &str) -> Value {
        json!({"operation": "request", "protocol": "https", "host": host, "port": 443, "result": "faked", "url": url})
    }

    fn lookup(host: &str) -> Value {
        json!({"operation": "lookup", "protocol": "dns", "host": host, "port": 53, "result": "faked"})
    }

    fn connect(protocol: &str, address: &str) -> Value {
        json!({"operation": "connect", "protocol": protocol, "address": address, "port": 80, "result": "blocked"})
    }

    fn marked(mut attempt: Value, place: &str) -> Value {
        attempt["markers"] = json!([{"decoy": "a", "what": "a key", "place": place, "encodings": [], "marker": "m", "context": "m"}]);
        attempt
    }

    fn listed(attempts: impl IntoIterator<Item = Value>) -> Vec<String> {
        let (mut collector, mut list) = (IndicatorCollector::default(), IndicatorList::default());
        for attempt in attempts {
            collector.add_network(&serde_json::from_value(attempt).unwrap());
        }
        collector.add_contacts(&registries(), &mut list);
        list.finish().into_iter().map(|indicator| indicator.value).collect()
    }

    #[test]
    fn only_hosts_outside_the_sandbox_and_the_registries_are_listed_each_once() {
        let attempts = [
            lookup("B.test"),
            request("b.test", "https://b.test/in?key=1"),
            request("b.test", "https://me:word@innocent.test/in?key=2"),
            request("npm.test", "https://npm.test/left-pad"),
            lookup("allowed.test"),
            lookup("app.localhost"),
            lookup("a.stand-in.test"),
            connect("tcp", "192.0.2.7"),
            connect("tcp", "127.0.0.2"),
            connect("tcp", "::1"),
            connect("unix", "/run/a.sock"),
        ];
        assert_eq!(listed(attempts), ["192.0.2.7", "allowed.test", "b.test", "https://b.test/in"]);
    }

    #[test]
    fn nothing_that_carried_a_marker_or_a_secret_is_listed() {
        let attempts = [
            marked(request("a.test", "https://a.test/marker"), "url"),
            marked(request("a.test", "https://a.test/body"), "body"),
            request("a.test", "https://a.test/*****"),
            lookup("first.b.test"),
            marked(lookup("second.b.test"), "pieces"),
            request("c.test", "https://c.test/first"),
            marked(request("c.test", "https://c.test/second"), "pieces"),
            lookup("*****.d.test"),
        ];
        assert_eq!(listed(attempts), ["a.test", "b.test", "c.test", "d.test", "https://a.test/body"]);
        assert_eq!(["x.a.co.zz", "x.shop.zz"].map(owned_domain), ["a.co.zz", "shop.zz"]);
    }

    #[test]
    fn a_flood_to_one_host_leaves_room_for_the_next() {
        let flood = (0..500).map(|number| request("a.test", &format!("https://a.test/{number}")));
        let all = listed(flood.chain([request("b.test", "https://b.test/last")]));
        assert_eq!((all.len(), all.last().unwrap().as_str()), (MAX_PER_HOST + 3, "https://b.test/last"));
        assert_eq!(listed((0..2000).map(|number| lookup(&format!("h{number}.test")))).len(), MAX_LISTED);
    }

    #[test]
    fn an_ipv6_address_has_brackets_in_a_url() {
        let all = listed([request("2001:db8::7", "https://[2001:db8::7]/in")]);
        assert_eq!(all, ["2001:db8::7", "https://[2001:db8::7]/in"]);
    }

    #[test]
    fn evaluated_text_is_not_called_dropped_and_crowds_out_no_file() {
        let copy = |number: usize| DroppedFile {
            path: String::new(),
            size: 1,
            sha256: Some(format!("{number:03}")),
            kept_at: None,
            evaluated_by: (number < MAX_LISTED).then(|| "node".to_owned()),
            evaluated_at: None,
        };
        let mut list = IndicatorList::default();
        list.add_copies(&(0..=MAX_LISTED).map(copy).collect::<Vec<_>>());
        let all = list.finish();
        assert_eq!([all[0].seen.as_str(), all[MAX_LISTED - 1].seen.as_str()], ["evaluated", "dropped"]);
    }

    #[test]
    fn a_url_in_the_code_loses_its_login_and_its_query() {
        for (url, expected) in [
            ("https://me:word@A.test:8443/In?key=1#top", Some("https://a.test:8443/In")),
            ("https://a.test", Some("https://a.test/")),
            ("http://localhost:3000/api", None),
            ("http://[::1]/", None),
            ("https://npm.test/left-pad", None),
            ("file:///etc/hosts", None),
        ] {
            assert_eq!(written_url(url, &registries()).as_deref(), expected);
        }
    }
}
