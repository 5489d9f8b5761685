//! What a run may reach, and what the gateway saw of it.

use std::net::Ipv4Addr;

use serde::{Deserialize, Serialize};

use crate::{Attempt, AttemptResult, Chunk, MarkerHit, Problem};

/// The sandbox's own address. With none but 127.0.0.1, glibc would give up on some look-ups without making them.
/// Development servers expect a private one, and few real networks are likely to use this.
pub const OWN_ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 213, 74, 15);
/// The sandbox's host name. The rules look for it in what a program sends.
pub const HOST_NAME: &str = "workstation";

/// What happens to a host that no rule allows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum NetworkMode {
    /// The host can't be found or reached.
    #[default]
    None,
    /// The gateway answers in the host's place.
    Fake,
    /// The user is asked.
    Ask,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct NetworkPolicy {
    pub mode: NetworkMode,
    /// Whether packages may be downloaded from the user's own registries.
    pub registries: bool,
    pub allow: Vec<AllowRule>,
    /// Single URLs that may be downloaded, wherever they redirect to.
    pub fetch: Vec<String>,
    /// Whether any download from a public host is really fetched, by its URL alone.
    #[serde(default)]
    pub follow_downloads: bool,
    pub secrets: Vec<SecretRule>,
}

impl NetworkPolicy {
    /// Whether anything can leave the machine.
    pub fn has_real_hosts(&self) -> bool {
        self.mode == NetworkMode::Ask
            || self.registries
            || self.follow_downloads
            || !self.allow.is_empty()
            || !self.fetch.is_empty()
    }

    pub fn needs_gateway(&self) -> bool {
        self.mode != NetworkMode::None || self.has_real_hosts()
    }

    /// A sentence or two on what the code can reach.
    pub fn describe(&self) -> String {
        let hosts: Vec<String> = self.allow.iter().map(AllowRule::place).collect();
        let downloads = self.registries.then(|| "downloads from your package registries".to_owned());
        let followed = self.follow_downloads.then(|| "downloads from any public host".to_owned());
        let real: Vec<String> =
            downloads.into_iter().chain(followed).chain(hosts).chain(self.fetch.clone()).collect();
        match (self.mode, real.join(", ").as_str()) {
            (NetworkMode::None, "") => "No network. Attempts are shown, with the host names.".to_owned(),
            (NetworkMode::Fake, "") => "A fake internet. Nothing leaves this machine.".to_owned(),
            (NetworkMode::Ask, "") => "Real hosts, each only after you allow it.".to_owned(),
            (NetworkMode::None, real) => format!("Only {real}."),
            (NetworkMode::Fake, real) => format!("For real: {real}. The rest is fake."),
            (NetworkMode::Ask, real) => format!("For real: {real}. Other hosts only after you allow each."),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct AllowRule {
    /// A name in lower case, an IPv4 address, `*.name` for every name under one, or `*` for all.
    pub host: String,
    /// The allowed port. Null for any port.
    pub port: Option<u16>,
    /// The allowed HTTP methods. Empty for any method, and for traffic that is not HTTP.
    pub methods: Vec<String>,
    /// Globs of the allowed URL paths. Empty for any path.
    pub paths: Vec<String>,
}

impl AllowRule {
    /// Reads `HOST[:PORT]`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let fault = |why: &str| format!("`{text}` {why}");
        let lower = text.trim().to_lowercase();
        if lower.contains('/') {
            return Err(fault("is a URL. Give only its host, such as example.test or example.test:443"));
        }
        if lower.matches(':').count() > 1 {
            return Err(fault("is an IPv6 address, and the sandbox has only IPv4. Give the host's name"));
        }
        let (host, port) = lower.split_once(':').map_or((&*lower, None), |(host, port)| (host, Some(port)));
        let port = port.map(|port| port.parse::<u16>().ok().filter(|port| *port > 0));
        let port = port
            .map(|port| port.ok_or_else(|| fault("has no port from 1 to 65535 after its colon")))
            .transpose()?;
        let host = host.strip_suffix('.').unwrap_or(host);
        if host != "*" && !is_host_name(host.strip_prefix("*.").unwrap_or(host)) {
            return Err(fault(
                "is not a host such as example.test or *.example.test. Write other scripts as xn--",
            ));
        }
        if is_loopback_name(host) && port.is_none() {
            return Err(fault(
                "is the sandbox's own loopback. To reach one port of your machine's, give that port",
            ));
        }
        Ok(Self { host: host.to_owned(), port, ..Self::default() })
    }

    /// The rule as `HOST[:PORT]`.
    pub fn place(&self) -> String {
        self.port.map_or_else(|| self.host.clone(), |port| format!("{}:{port}", self.host))
    }
}

/// Whether this is a plain name or IPv4 address, with nothing in it that another parser could read differently.
pub fn is_host_name(host: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'))
    };
    // The C library reads `0x7f.1` and `2130706433` as addresses.
    let last = host.rsplit('.').next().unwrap_or_default();
    let numeric = last.starts_with("0x") || last.bytes().all(|c| c.is_ascii_digit());
    host.len() <= 253 && host.split('.').all(is_label) && (!numeric || host.parse::<Ipv4Addr>().is_ok())
}

/// A host's last two labels.
pub fn domain(host: &str) -> &str {
    host.rmatch_indices('.').nth(1).map_or(host, |(dot, _)| &host[dot + 1..])
}

/// The two ways to write the loopback address that programs use.
pub fn is_loopback_name(host: &str) -> bool {
    host == "localhost" || host == "127.0.0.1"
}

/// Whether a host is of the kind that Belljar makes up for the arguments and answers of a pass.
pub fn is_stand_in_host(host: &str) -> bool {
    domain(host) == "stand-in.test"
}

/// A token that the gateway adds to some requests. The token itself is never part of a profile.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct SecretRule {
    /// The variable that holds the token in the user's environment, and a placeholder in the program's.
    pub env: String,
    pub requests: AllowRule,
    pub header: String,
    /// The header's value, with `{token}` in it.
    pub value: String,
    /// Set for HTTP basic authentication, where the token is this user's password.
    pub user: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema), ts(optional_fields))]
pub struct NetworkAttempt {
    pub operation: NetworkOperation,
    pub protocol: Protocol,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// An IP address, a socket's path, or `@name` for an abstract socket.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// The port, or 0 for a socket that has no ports.
    pub port: u16,
    #[serde(flatten)]
    pub attempt: Attempt,
    #[serde(flatten)]
    pub traffic: Box<Traffic>,
}

/// What the gateway adds to a `request`, `data` or `end` event.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema), ts(optional_fields))]
#[serde(default)]
pub struct Traffic {
    /// An id shared by the events of one request and its answer, or of one stream that is not HTTP.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exchange: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The HTTP version, such as `HTTP/2.0`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The request's headers as the program sent them or, on `end`, the answer's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub headers: Option<Vec<(String, String)>>,
    /// What the program sent. An exchange keeps its first 64 KiB, over its `request` and `data` events.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<Chunk>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// On `end`: the size of the whole body or stream, kept or not. `received_bytes` is the same for the other
    /// direction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub received_bytes: Option<u64>,
    /// On `end`: the hash of a followed download that arrived whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub received_sha256: Option<String>,
    /// The markers that were found in this event. A look-up can have them too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub markers: Option<Vec<MarkerHit>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum NetworkOperation {
    Lookup,
    Connect,
    Send,
    Bind,
    Listen,
    /// A TLS handshake that led nowhere, as with a client that pins its certificate, or that was for another
    /// host than the connection. `host` is the name it asked for.
    Handshake,
    /// An HTTP request, with as much of its body as came promptly.
    Request,
    /// More that the program sent: the rest of a body, a WebSocket message, or a stream that is not HTTP.
    Data,
    /// An exchange is over. This event's `result` is the final one.
    End,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Protocol {
    Tcp,
    Udp,
    Dns,
    Tls,
    Http,
    Https,
    Websocket,
    Unix,
    Netlink,
    Other,
}

/// A question about a host. The program waits until the user answers.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema), schemars(rename = "Question"))]
pub struct HostQuestion {
    pub question: u64,
    pub host: String,
    pub port: u16,
    /// The question in words, such as "curl, started by install.sh, wants example.test:443".
    pub text: String,
    /// Whether allowing the host lets through only requests that look like package downloads.
    pub downloads_only: bool,
    /// The time to answer in. After it, the host is denied.
    pub timeout_ms: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema), schemars(rename = "Choice"))]
#[serde(rename_all = "snake_case")]
pub enum HostChoice {
    Allow,
    Deny,
    Fake,
}

/// How a question was settled. It holds for that host and port for the rest of the run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema), schemars(rename = "Answer"))]
pub struct HostAnswer {
    pub question: u64,
    pub choice: HostChoice,
    /// False when nobody answered.
    pub by_user: bool,
}

/// A port in the sandbox that the user forwarded to their own browser.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Preview {
    pub port: u16,
    pub url: String,
    pub warning: String,
}

/// One host, port and result, summed over a run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct HostUse {
    pub host: String,
    pub port: u16,
    pub result: AttemptResult,
    pub requests: u64,
    pub sent_bytes: u64,
    pub received_bytes: u64,
    /// No ordinary step tried it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_in_pass: bool,
}

/// The real hosts that a run could reach, and the warnings to show before it starts.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct ReachableHosts {
    pub hosts: Vec<RealHost>,
    /// Credentials in the project, and registries that could not be learned.
    pub notices: Vec<Problem>,
}

/// A host that a run can really reach without asking.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct RealHost {
    /// The host, as `HOST[:PORT]`.
    pub host: String,
    /// What the host is for, such as "npm downloads".
    pub purpose: String,
}

impl RealHost {
    /// What the purpose of a registry's index says about the other hosts that it can open.
    pub const FILE_HOSTS: &str = ", also from any host that it names for its files";
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_read_however_it_is_typed() {
        let place = |text: &str| AllowRule::parse(text).unwrap().place();
        assert_eq!(
            [" Example.TEST. ", "*.a.test:8443", "192.0.2.1"].map(place),
            ["example.test", "*.a.test:8443", "192.0.2.1"]
        );
    }

    #[test]
    fn what_is_not_plainly_a_host_is_refused() {
        let texts = [
            "",
            "https://a.test",
            "a.test:0",
            "a.test:x",
            "a b",
            "*a.test",
            "a.*",
            "[::1]:80",
            "localhost",
            "0x7f.1",
            "2130706433",
            "é.test",
            "u@a.test",
        ];
        for text in texts {
            assert!(AllowRule::parse(text).is_err(), "{text}");
        }
    }
}
