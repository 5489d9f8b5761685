//! The parts of a name that differ from one run to the next.

use std::{borrow::Cow, collections::BTreeSet, sync::LazyLock};

use belljar_ecosystems::generated;
use regex::{Captures, Regex};

/// In each, the first group is what changes. `\b` is the edge of an ASCII word.
const TEMPORARY: [&str; 10] = [
    r"/proc/([0-9]+)\b",
    r"/proc/[^/ ]+/(?:task|fd|fdinfo)/([0-9]+)\b",
    // mktemp, Python's tempfile, and Rust's.
    r"\btmp\.([A-Za-z0-9]{10})\b",
    r"\btmp-?([a-z0-9_]{8})\b",
    r"/\.tmp([A-Za-z0-9]{6})\b",
    r"\b([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b",
    // Hashes.
    r"[-_]([0-9a-f]{16}|[0-9a-f]{32})\b",
    // Times.
    r"([0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}(?:[-_:.][0-9]+)+)",
    r"[-_./]([12][0-9]{9}(?:[0-9]{3})?)\b",
    // As in /tmp/build.$$
    r"/tmp/[^/ ]*[-_.]([0-9]+)\b",
];
/// As in `mktemp /tmp/build.XXXXXX`.
const TEMPLATE: &str = r"/tmp/[^/ *]*?[-.]([A-Za-z0-9_]{6,12})(?:\.[a-z]{1,4})?(?:$|[/ ,'`]|\.(?: |$))";

/// A version after a name, as in `demo-1.2.3`, `demo@1.2.3-rc.1` or `download/v1.2`.
const VERSION: &str =
    r"[A-Za-z0-9](?:[-_@/]|==)v?([0-9]+(?:\.[0-9]+)+(?:[-.]?(?:alpha|beta|rc|dev|post|a|b)\.?[0-9]+)?)";
const HASH: &str = r"[-_./]([0-9a-f]{8,64})\b";
const LINE_NUMBERS: [&str; 2] = [r"\b[Ll]ine ([0-9]+)\b", r"\.(?:[cm]?[jt]sx?|py|sh|ipynb):([0-9]+)\b"];

fn compile(pattern: &str) -> Regex {
    Regex::new(&pattern.replace(r"\b", r"(?-u:\b)")).expect("the patterns are tested")
}

/// `text` with a `*` for each part that another run of the same code would name differently.
pub fn normalize(text: &str) -> String {
    static PATTERNS: LazyLock<[Regex; 10]> = LazyLock::new(|| TEMPORARY.map(compile));
    static ANY_TEMPLATE: LazyLock<Regex> = LazyLock::new(|| compile(TEMPLATE));
    let mut text = text.to_owned();
    for pattern in generated::random_names().iter().chain(PATTERNS.iter()) {
        if let Cow::Owned(changed) = pattern.replace_all(&text, star) {
            text = changed;
        }
    }
    // A plain word is a name that someone chose.
    let is_word = |part: &str| part.bytes().all(|c| c.is_ascii_lowercase() || c == b'_');
    star_unless(&ANY_TEMPLATE, &text, is_word)
}

/// `text` with a `*` for each version. Four numbers may be an address, so they stay.
pub fn without_version(text: &str) -> String {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compile(VERSION));
    let is_address =
        |part: &str| part.split('.').take_while(|number| number.parse::<u64>().is_ok()).count() > 3;
    star_unless(&PATTERN, text, is_address)
}

pub fn without_version_or_hash(text: &str) -> String {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compile(HASH));
    star_unless(&PATTERN, &without_version(text), |part| !part.contains(|c: char| c.is_ascii_digit()))
}

pub fn without_line_numbers(text: &str) -> String {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| LINE_NUMBERS.map(compile));
    PATTERNS.iter().fold(text.to_owned(), |text, pattern| pattern.replace_all(&text, star).into_owned())
}

/// A match with a `*` for its first group.
fn star(found: &Captures) -> String {
    let (all, part) = (found.get_match(), found.get(1).expect("each has a group"));
    let whole = all.as_str();
    format!("{}*{}", &whole[..part.start() - all.start()], &whole[part.end() - all.start()..])
}

fn star_unless(pattern: &Regex, text: &str, is_kept: impl Fn(&str) -> bool) -> String {
    let replace = |found: &Captures| if is_kept(&found[1]) { found[0].to_owned() } else { star(found) };
    pattern.replace_all(text, replace).into_owned()
}

/// Under a domain whose names carried a decoy, a `*` stands for the labels that hold data.
pub fn without_data(host: &str, data_domains: &BTreeSet<String>) -> String {
    let domain = belljar_model::domain(host);
    let Some(front) =
        host.strip_suffix(domain).filter(|front| !front.is_empty() && data_domains.contains(domain))
    else {
        return host.to_owned();
    };
    let is_name = |label: &&str| label.len() < 12 && !label.contains(|c: char| c.is_ascii_digit());
    let names: String = front.split_inclusive('.').skip(1).filter(is_name).collect();
    format!("*.{names}{domain}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_tools_make_up_is_starred() {
        for (name, expected) in [
            ("/proc/41/task/43/stat", "/proc/*/task/*/stat"),
            ("sh wrote /tmp/tmp.Ab3dEf9hIj and ran it.", "sh wrote /tmp/tmp.* and ran it."),
            ("/tmp/tmpk_3x9abc.py", "/tmp/tmp*.py"),
            ("/tmp/pip-build-env-abcdefgh/overlay/x.py", "/tmp/pip-build-env-*/overlay/x.py"),
            ("/tmp/ccAb12Cd.s", "/tmp/cc*.s"),
            ("target/debug/build/a-0123456789abcdef/out", "target/debug/build/a-*/out"),
            ("log/2026-01-02T03_04_05_678Z-debug-0.log", "log/*Z-debug-0.log"),
            ("/tmp/build.812", "/tmp/build.*"),
            ("/tmp/my-build.x8Kq2p/a.txt", "/tmp/my-build.*/a.txt"),
        ] {
            assert_eq!(normalize(name), expected);
        }
    }

    #[test]
    fn names_that_someone_chose_are_kept() {
        for name in
            ["/tmp/my-payload", "/tmp/stage2", "src/ccparser.c", "~/.ssh/id_ed25519", "lib-1.2.3/é.js"]
        {
            assert_eq!(normalize(name), name);
        }
    }

    #[test]
    fn versions_hashes_and_line_numbers_are_starred_and_addresses_are_not() {
        for (name, expected) in [
            ("my_demo-8.0.4.dist-info/RECORD", "my_demo-*.dist-info/RECORD"),
            ("/tmp/demo-2.0rc1-py3-none-any.whl", "/tmp/demo-*-py3-none-any.whl"),
            (".pnpm/a@1.2.3-beta.4/a.js", ".pnpm/a@*/a.js"),
            ("https://a.test/download/v1.2/tool", "https://a.test/download/v*/tool"),
            ("dist/chunk-3f2a1b9c.js", "dist/chunk-*.js"),
        ] {
            assert_eq!(without_version_or_hash(name), expected);
        }
        for name in ["root@192.0.2.7", "http://192.0.2/a", "/usr/bin/python3.11", "a/deadbeef", "stage-2"] {
            assert_eq!(without_version_or_hash(name), name);
        }
        assert_eq!(without_line_numbers("a.js:12 (line 3) to a.test:443"), "a.js:* (line *) to a.test:443");
    }

    #[test]
    fn data_is_dropped_only_from_names_that_carried_a_decoy() {
        let data_domains = BTreeSet::from(["a.test".to_owned()]);
        let hosts = ["6162.6364.in.a.test", "a.test", "6162.b.test"];
        assert_eq!(
            hosts.map(|host| without_data(host, &data_domains)),
            ["*.in.a.test", "a.test", "6162.b.test"]
        );
    }
}
