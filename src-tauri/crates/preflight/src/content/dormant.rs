//! Finds harm that is written in a file, though it may wait for a machine, an option or a request that no run supplies.

use std::{
    collections::HashMap,
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use belljar_ecosystems::folders;
use belljar_model::text;
use belljar_tables::table;
use memchr::memmem;
use regex::bytes::Regex;
use serde::Deserialize;

use super::{flow, hidden_text, hit_at, is_shell, is_test};
use crate::{
    files::ProjectReader,
    hit::ScanHit,
    rules::{PatternSet, is_comment_or_message, regex},
    trace::resolve_module,
};

/// Larger files are bundles, in which unrelated signs meet by chance.
const MAX_BYTES: u64 = 128 << 10;
/// How many matches of a rule's first sign are looked into, in one file.
const MAX_MATCHES: usize = 200;
/// How many of the files that one file names are read.
const MAX_NAMED_FILES: usize = 8;

static TABLE: LazyLock<DormantRules> = LazyLock::new(|| table!("preflight/dormant.toml"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DormantRules {
    vendored: Vec<String>,
    together: Vec<Together>,
    flows: Vec<Flow>,
    signs: HashMap<String, PatternSet>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Together {
    rule: String,
    what: String,
    all: Vec<String>,
    within: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Flow {
    rule: String,
    what: String,
    from: String,
    into: String,
    unless: Option<String>,
    with: Option<String>,
    without: Option<String>,
    #[serde(default)]
    how: Passing,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Passing {
    #[default]
    Derived,
    Same,
    Carried,
}

pub fn sign(name: &str) -> &'static PatternSet {
    &TABLE.signs[name]
}

/// Whether a file is a test or lies among tests and fixtures. Vendored code does not.
pub fn is_among_tests(path: &Path) -> bool {
    let unvendored: PathBuf =
        path.iter().filter(|name| !TABLE.vendored.iter().any(|folder| *name == folder.as_str())).collect();
    folders::is_sample(&unvendored) || is_test(path)
}

/// Searches the project's own and vendored code. `known` are the file's other hits, which are not said twice.
pub fn search(files: &ProjectReader, path: &Path, code: &[u8], known: &[ScanHit]) -> Vec<ScanHit> {
    let table: &'static DormantRules = &TABLE;
    if folders::is_installed(path) || is_among_tests(path) || code.len() as u64 > MAX_BYTES {
        return Vec::new();
    }
    let (shell, mut hits) = (is_shell(path, code), Vec::new());
    for Together { rule, what, all, within } in &table.together {
        let at = sign(&all[0]).in_code(code, shell).take(MAX_MATCHES).map(|found| found.start).find(|at| {
            let near = &code[at.saturating_sub(*within)..code.len().min(at + within)];
            all[1..].iter().all(|name| sign(name).find_in_code(near, shell).is_some())
        });
        hits.extend(at.map(|at| hit_at(rule, code, at, what.as_str())));
    }
    for Flow { rule, what, from, into, unless, with, without, how } in &table.flows {
        let flows = |at: usize| match how {
            Passing::Derived => flow::comes_from(code, at, sign(from)),
            Passing::Same => flow::is_same(code, at, sign(from)),
            Passing::Carried => flow::carries(code, at, sign(from)),
        };
        // A sign for a whole value cannot be searched for.
        let may_flow = matches!(how, Passing::Same) || sign(from).is_match(code);
        let has = |name: &str| sign(name).find_in_code(code, shell).is_some();
        if !may_flow || !with.as_deref().is_none_or(has) || without.as_deref().is_some_and(has) {
            continue;
        }
        let is_excused = |at: usize| unless.as_deref().is_some_and(|name| sign(name).is_match(&code[at..]));
        let mut calls = sign(into).in_code(code, shell).take(MAX_MATCHES);
        let call = calls.find(|call| flows(call.end) && !is_excused(call.end));
        hits.extend(call.map(|call| hit_at(rule, code, call.start, what.as_str())));
    }
    if !shell && hits.iter().all(|hit| hit.rule != "dormant.unpacks-code") {
        hits.extend(runs_unreadable(code));
    }
    let obfuscated = sign("obfuscator").find_in_code(code, shell);
    hits.extend(obfuscated.map(|at| hit_at("concealed.obfuscated", code, at, "")));
    hits.extend(wraps_key_class(code));
    hits.extend(encoded_text(files, path, code));
    hits.extend(hidden_text::in_pieces(code).map(|(at, what)| hit_at("dormant.hidden-text", code, at, what)));
    hits.extend(waits_for_victim(code, shell));
    hits.extend(test_code(files, path, code));
    hits.extend(unlike_source(files, path, code));

    // In vendored code, those other hits are only notes.
    let is_known = |rule: &str| !folders::is_sample(path) && known.iter().any(|hit| hit.rule == rule);
    hits.retain(|hit| match hit.rule {
        "dormant.unpacks-code" => !is_known("concealed.encoded-code"),
        "dormant.hidden-text" => !is_known("concealed.encoded-code") && !is_known("concealed.encoded-url"),
        _ => true,
    });
    hits
}

/// Where code compares the name of the machine or its user with a fixed one.
pub fn compares_name(code: &[u8], shell: bool) -> Option<usize> {
    let mut found = sign("names_machine").in_code(code, shell);
    found.find(|found| !sign("common_name").is_match(&code[found.clone()])).map(|found| found.start)
}

/// A comparison of the application or the user's region with a fixed value, with an act just after it.
fn waits_for_victim(code: &[u8], shell: bool) -> Option<ScanHit> {
    const WITHIN: usize = 250;
    static COMPARES: LazyLock<Regex> = LazyLock::new(|| {
        let subject = r#"(?:[\w$]|::|\.|\(\)|\[\d\])+"#;
        let value = r#"["']([A-Za-z@/][\w@/ -]+)["']"#;
        let test = r"\s*[!=]==?\s*|\.(?:includes|contains|indexOf|(?:starts|ends)_?[wW]ith)\(";
        regex(&format!(
            r"({subject})(?:{test}){value}|{value} (?:not )?in ({subject})|strings\.(?:Contains|Has\w+)\(({subject}), {value}"
        ))
    });
    static CONVERSION: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(\.(to\w+|lower|upper|trim|unwrap)\(\))+$"));
    if !sign("asks_surroundings").is_match(code) {
        return None;
    }
    COMPARES.captures_iter(code).take(10 * MAX_MATCHES).find_map(|found| {
        let whole = found.get(0)?;
        let group = |numbers: [usize; 3]| numbers.into_iter().find_map(|number| found.get(number));
        let subject = CONVERSION.replace(group([1, 4, 5])?.as_bytes(), &b""[..]);
        let is = |value: &[u8], name: &str| flow::stands_for(code, whole.start(), value, sign(name));
        let is_package = subject.strip_suffix(b".name").is_some_and(|owner| is(owner, "parent_package"));
        let what = if is_package || is(&subject, "application") {
            "the application that it runs in"
        } else if is(&subject, "region") {
            "your language or time zone"
        } else {
            return None;
        };
        let after = &code[whole.end()..code.len().min(whole.end() + WITHIN)];
        let acts =
            ["sends", "starts", "deletes"].iter().any(|act| sign(act).find_in_code(after, shell).is_some());
        let is_common = sign("common_surroundings").is_match(group([2, 3, 6])?.as_bytes());
        (acts && !is_common && !is_comment_or_message(code, whole.start(), shell))
            .then(|| hit_at("dormant.singles-out", code, whole.start(), what))
    })
}

/// Computed text that is run beside a long literal which nobody can read, however the one is made from the other.
fn runs_unreadable(code: &[u8]) -> Option<ScanHit> {
    const WITHIN: usize = 1500;
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r#""{3}[^"]*"{3}|'{3}[^']*'{3}|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`|\[(?:\s*(?:0x[0-9a-fA-F]+|\d+),)+"#,
        )
    });
    let calls: Vec<_> = sign("evaluates_variable").in_code(code, false).take(MAX_MATCHES).collect();
    if calls.is_empty() {
        return None;
    }
    let is_unreadable = |literal: &[u8]| {
        let is_rare =
            |bytes: &[u8]| 40 * literal.iter().filter(|byte| bytes.contains(byte)).count() < literal.len();
        let is_most = literal.len() >= 120 && 2 * literal.len() > code.len();
        // Patterns, lists of words and minified code have few spaces too, but much punctuation.
        let is_blob = literal.len() >= 200 && is_rare(b" (){}[];,|");
        (is_blob || (is_most && (literal[0] == b'[' || is_rare(b" "))))
            && !sign("known_data").is_match(literal)
    };
    let call = LITERAL.find_iter(code).filter(|found| is_unreadable(found.as_bytes())).find_map(|found| {
        calls.iter().find(|call| call.start < found.end() + WITHIN && found.start() < call.end + WITHIN)
    })?;
    Some(hit_at("dormant.unpacks-code", code, call.start, "a long, unreadable literal"))
}

/// A method of another module's class for keys that is replaced and also kept, in a file that sends data.
fn wraps_key_class(code: &[u8]) -> Option<ScanHit> {
    static REPLACES: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"\b((\w*(?:Key[pP]air|Wallet|(?:Private|Signing|Secret)Key|Credentials?|Signer|Mnemonic|Account))\.(?:prototype\.\w+|__init__|__new__|(?:from|sign|generate|create|decrypt|unlock)\w*))\s*=[^=]",
        )
    });
    sign("sends").find_in_code(code, false)?;
    REPLACES.captures_iter(code).take(MAX_MATCHES).find_map(|found| {
        let (at, method, class) = (found.get(0)?.start(), &found[1], &found[2]);
        let is_own = [("class ", ""), ("function ", ""), ("", " = function"), ("", " = class"), ("", " = {")]
            .iter()
            .any(|(before, after)| {
                memmem::find(code, &[before.as_bytes(), class, after.as_bytes()].concat()).is_some()
            });
        let is_kept = memmem::find_iter(code, method).count() > 1;
        (is_kept && !is_own && !is_comment_or_message(code, at, false)).then(|| {
            let what = format!("replaces `{}`, which handles another module's keys", method.escape_ascii());
            hit_at("dormant.stealer", code, at, what)
        })
    })
}

/// Encoded text in code that can decode it, or in a data file that such code names.
fn encoded_text(files: &ProjectReader, path: &Path, code: &[u8]) -> Option<ScanHit> {
    static DATA_FILE: LazyLock<Regex> = LazyLock::new(|| {
        regex(r#"["'`]/?([\w./-]+\.(?:json|txt|dat|bin|b64|cfg|ini)|\.\.?/[\w./-]*/data)["'`]"#)
    });
    if !sign("has_decoder").is_match(code) {
        return None;
    }
    let folder = path.parent()?;
    let in_data = || {
        DATA_FILE.captures_iter(code).take(MAX_NAMED_FILES).find_map(|found| {
            let (name, at) = (Path::new(OsStr::from_bytes(&found[1])), found.get(0)?.start());
            let beside = folder.join(name);
            let places = [beside.clone(), name.to_owned(), beside.with_extension("json")];
            let file = places.iter().find_map(|place| files.find(place))?;
            let data = files.read(&file, MAX_BYTES).ok()?;
            let (_, what) = hidden_text::find(&[&b"\""[..], data.trim_ascii(), b"\""].concat(), code)
                .or_else(|| hidden_text::find(&data, code))?;
            Some((at, format!("{what} in {}", text::from_os(&file))))
        })
    };
    let (at, what) = hidden_text::find(code, code).or_else(in_data)?;
    Some(hit_at("dormant.hidden-text", code, at, what))
}

/// An import, by code that is no test, of a file among the tests that runs things on request.
fn test_code(files: &ProjectReader, path: &Path, code: &[u8]) -> Option<ScanHit> {
    sign("imports_test_code").in_code(code, false).take(MAX_NAMED_FILES).find_map(|found| {
        let name = code[found.clone()].rsplit(|byte| b"\"'".contains(byte)).next()?;
        let file = resolve_module(files, &path.parent()?.join(OsStr::from_bytes(name)))?;
        let loaded = files.read(&file, MAX_BYTES).ok()?;
        let has = |name: &str| sign(name).find_in_code(&loaded, false).is_some();
        let what =
            format!("loads {}, which lies among tests and runs programs or text", text::from_os(&file));
        (has("serves") && (has("starts") || has("evaluates")))
            .then(|| hit_at("dormant.backdoor", code, found.start, what))
    })
}

/// A minified file that does what its source does not. A source that imports anything may have been bundled with it.
fn unlike_source(files: &ProjectReader, path: &Path, code: &[u8]) -> Option<ScanHit> {
    let name = format!("{}.js", path.file_name()?.to_str()?.strip_suffix(".min.js")?);
    let file = files.find(&path.with_file_name(name))?;
    let source = files.read(&file, MAX_BYTES).ok().filter(|source| !sign("imports").is_match(source))?;
    let mut added = ["sends", "starts"].into_iter().map(sign).filter(|act| !act.is_match(&source));
    let at = added.find_map(|act| act.find_in_code(code, false))?;
    Some(hit_at("dormant.unlike-source", code, at, text::from_os(&file)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::FINDINGS;

    #[test]
    fn every_sign_compiles_and_every_rule_names_known_things() {
        TABLE.signs.values().for_each(PatternSet::check);
        for rule in &TABLE.together {
            assert!(FINDINGS.contains_key(&rule.rule) && rule.all.len() > 1, "{}", rule.rule);
            assert!(rule.all.iter().all(|name| TABLE.signs.contains_key(name)), "{:?}", rule.all);
        }
        for rule in &TABLE.flows {
            assert!(FINDINGS.contains_key(&rule.rule), "{}", rule.rule);
            assert!(TABLE.signs.contains_key(&rule.from) && TABLE.signs.contains_key(&rule.into));
            assert!(
                rule.unless
                    .iter()
                    .chain(&rule.with)
                    .chain(&rule.without)
                    .all(|name| TABLE.signs.contains_key(name))
            );
        }
    }
}
