//! Says what a constant text names. `UNKNOWN` stands in it for each part that is not constant.

use std::{collections::BTreeMap, net::IpAddr, sync::LazyLock};

use belljar_tables::table;
use regex::bytes::Regex;
use serde::Deserialize;

/// Stands for a part of a text that is known only at run time. The user's home is written `~`.
pub const UNKNOWN: char = '\u{fffd}';

/// A longer text is taken for no path.
const MAX_PATH_BYTES: usize = 1024;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PathTable {
    file_endings: Vec<String>,
    secret: PathList,
    start_up: PathList,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PathList {
    rules: Vec<String>,
    paths: Vec<String>,
    except: Vec<String>,
}

/// The parts of other tables that name files.
#[derive(Default, Deserialize)]
#[serde(default)]
struct OtherTable {
    rule: Vec<Rule>,
    store: Vec<PathList>,
    templates: Vec<String>,
    files: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
struct Rule {
    id: String,
    #[serde(default)]
    file: PathList,
}

struct Patterns {
    secret: Regex,
    not_secret: Regex,
    start_up: Regex,
}

static TABLE: LazyLock<PathTable> = LazyLock::new(|| table!("syntax/paths.toml"));

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let findings: OtherTable = table!("findings.toml");
    let stores: OtherTable = table!("credential-stores.toml");
    let credentials: OtherTable = table!("credentials.toml");
    let templates: OtherTable = table!("env-templates.toml");
    let paths = |list: &PathList| -> Vec<String> {
        let rule =
            |id: &str| findings.rule.iter().find(|rule| rule.id == id).expect("tests read every table");
        list.rules.iter().flat_map(|id| &rule(id).file.paths).chain(&list.paths).cloned().collect()
    };
    let mut secret = paths(&TABLE.secret);
    let mut not_secret = [TABLE.secret.except.clone(), credentials.templates].concat();
    not_secret.extend(templates.files.into_values().flatten());
    for store in stores.store {
        secret.extend(store.paths.into_iter().filter(|path| !path.starts_with('$')));
        not_secret.extend(store.except.iter().map(|folder| format!("{folder}/**")));
    }
    Patterns {
        secret: any_of(&secret, r"(?:[/\\].*)?"),
        not_secret: any_of(&not_secret, ""),
        start_up: any_of(&paths(&TABLE.start_up), ""),
    }
});

/// One pattern for a path that fits any of the globs, and goes on with `rest`.
fn any_of(globs: &[String], rest: &str) -> Regex {
    let either = |is_whole: bool| {
        let globs = globs.iter().filter(|glob| glob.starts_with('/') == is_whole);
        // The first alternative fits nothing, and stands for an empty list.
        globs.fold(r"[a&&b]".to_owned(), |all, glob| all + "|" + &glob_pattern(glob))
    };
    // A text whose first part has a space in it is a sentence or a command.
    let folders = r"(?:[^\s/\\]*[/\\](?:.*[/\\])?)?";
    let pattern = format!("(?i-u)^(?:{}|{folders}(?:{})){rest}$", either(true), either(false));
    Regex::new(&pattern).expect("tests read every table")
}

fn glob_pattern(glob: &str) -> String {
    let glob = glob.trim_start_matches("~/").trim_start_matches("**/");
    let mut pattern = String::new();
    for character in glob.replace("**", "\0").replace("[!", "[^").chars() {
        match character {
            '\0' => pattern += ".*",
            '*' => pattern += r"[^/\\]*",
            '/' => pattern += r"[/\\]+",
            '.' => pattern += r"\.",
            '{' => pattern += "(?:",
            ',' => pattern += "|",
            '}' => pattern += ")",
            other => pattern.push(other),
        }
    }
    pattern
}

fn fits(pattern: &Regex, path: &str) -> bool {
    path.len() <= MAX_PATH_BYTES && pattern.is_match(path.as_bytes()) && !path.contains("://")
}

/// Whether a path is of a key, a file of credentials or another private file, or of a folder of them.
pub fn is_secret(path: &str) -> bool {
    fits(&PATTERNS.secret, path) && !fits(&PATTERNS.not_secret, path)
}

/// Whether a path is of a file that runs, or grants access, at a later login or start.
pub fn is_start_up_file(path: &str) -> bool {
    fits(&PATTERNS.start_up, path)
}

/// The host of a URL, of `host:port` or of a bare host, if all of it is constant and it is not this machine.
pub fn fixed_host(address: &str) -> Option<&str> {
    let (host, has_scheme) = host_part(address);
    let is_name = || {
        let is_domain = |(_, ending): (&str, &str)| {
            ending.len() > 1
                && ending.starts_with(|first: char| first.is_ascii_alphabetic())
                && !TABLE.file_endings.iter().any(|known| known == ending)
        };
        host.starts_with(char::is_alphanumeric)
            && host.chars().all(|letter| letter.is_alphanumeric() || "-._".contains(letter))
            && (has_scheme || host.rsplit_once('.').is_some_and(is_domain))
    };
    ((is_name() || host.parse::<IpAddr>().is_ok()) && !is_local(address)).then_some(host)
}

/// Whether the host of a URL, of `host:port` or of a bare host is this machine.
pub fn is_local(address: &str) -> bool {
    let (host, _) = host_part(address);
    host.rsplit('.').next().is_some_and(|ending| ending.eq_ignore_ascii_case("localhost"))
        || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

/// What stands where an address has its host, and whether a scheme comes before it.
fn host_part(address: &str) -> (&str, bool) {
    let address = address.trim();
    let (rest, has_scheme) = match address.split_once('/') {
        Some((scheme, rest)) if scheme.ends_with(':') && rest.starts_with('/') => (&rest[1..], true),
        _ => (address, false),
    };
    let authority = rest.split(['/', '\\', '?', '#']).next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default();
    let host = match host.strip_prefix('[') {
        Some(inside) => inside.split(']').next(),
        None if host.contains("::") && host.parse::<IpAddr>().is_ok() => Some(host),
        None => host.split(':').next(),
    };
    (host.unwrap_or_default(), has_scheme)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each list is of texts between `|`, with `?` for an unknown part.
    fn check(test: fn(&str) -> bool, fitting: &str, others: &str) {
        for (list, expected) in [(fitting, true), (others, false)] {
            for text in list.split('|').map(str::trim) {
                assert_eq!(test(&text.replace('?', &UNKNOWN.to_string())), expected, "{text}");
            }
        }
    }

    #[test]
    fn secrets_are_told_from_what_lies_among_them() {
        check(
            is_secret,
            r"~/.ssh | ~/.ssh/ | ?/.ssh/id_rsa | ~/.ssh/? | /home/a b/.aws/credentials | .env | ?/.env.local
            | /etc/shadow | /etc/passwd | /proc/?/environ | ~/.zsh_history | ~/.npmrc | Login Data | a/b.kdbx
            | ?\Google\Chrome\User Data\Default | ~/Library/Keychains/login.keychain-db | ?\\Exodus\\exodus.wallet",
            "~/.ssh/id_rsa.pub | ~/.ssh/known_hosts | ~/.ssh/config | ~/.aws/config | .env.example | .env.tpl
            | .env/bin/python | process.env | ~ | ? | ?/? | ~/.config | https://a.test/.env | docs/etc/passwd
            | Put it in ~/.ssh/id_rsa | ~/.config/chromium/Default/Extensions/a | ~/.sshd | Cookies |",
        );
    }

    #[test]
    fn start_up_files_are_known_on_each_system() {
        check(
            is_start_up_file,
            r"~/.bashrc | ?/.zshrc | /root/.ssh/authorized_keys | /etc/cron.d/? | ~/.config/systemd/user/a.service
            | ~/Library/LaunchAgents/a.plist | ?\Start Menu\Programs\Startup\a.bat",
            "~/.bashrc.bak | ?.profile | ~/.config/a | build/etc/profile | ? |",
        );
    }

    #[test]
    fn a_host_is_fixed_if_it_is_constant_and_elsewhere() {
        check(
            |address| fixed_host(address) == Some("a.test"),
            "https://a.test | http://?:?@a.test:?/? | a.test:80 | a.test | me@a.test:b | a.test/b//c",
            "https://a.test@b.test | https://b.test/@a.test",
        );
        check(
            |address| fixed_host(address).is_some(),
            "192.0.2.1:80 | http://[2001:db8::1]:80/ | http://build/ | localhost.a.test",
            "https://?.a.test | https://a.test? | ?/a | /a.b | ./a.b | a/b | a.json | 1.2 | http://localhost:80
            | 127.0.0.2 | http://[::1]/ | ::1 | 0.0.0.0 | file:///a.b | two words.here |",
        );
    }
}
