//! Loads `profiles/tables/syntax/shell.toml`, and sorts a command's arguments by it.

use std::{collections::BTreeMap, sync::LazyLock};

use belljar_tables::table;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::decode::Encoding;
use crate::{Language, Origin};

pub static TABLE: LazyLock<ShellTable> = LazyLock::new(|| table!("syntax/shell.toml"));

static BY_NAME: LazyLock<FxHashMap<&str, Vec<&Entry>>> = LazyLock::new(|| {
    let mut by_name = FxHashMap::<_, Vec<_>>::default();
    for entry in &TABLE.command {
        entry.names.iter().for_each(|name| by_name.entry(name.as_str()).or_default().push(entry));
    }
    by_name
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ShellTable {
    pub variables: BTreeMap<String, String>,
    pub identity_variables: Vec<String>,
    pub secret_words: Vec<String>,
    pub login_headers: Vec<String>,
    pub token_sources: Vec<String>,
    pub packed_endings: Vec<String>,
    command: Vec<Entry>,
}

/// The table says what each role and each field means.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    names: Vec<String>,
    pub role: Role,
    #[serde(default)]
    when: Vec<String>,
    #[serde(default)]
    pub skip: usize,
    #[serde(default)]
    options: BTreeMap<Use, Vec<String>>,
    #[serde(default)]
    pub saves: bool,
    #[serde(default)]
    bundles: bool,
    #[serde(default)]
    long_options: bool,
    pub origin: Option<Origin>,
    pub encoding: Option<Encoding>,
    pub language: Option<Language>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Wrap,
    Xargs,
    Find,
    Which,
    Echo,
    Printf,
    Emit,
    Pass,
    Filter,
    Select,
    Search,
    Opaque,
    Silent,
    Variable,
    Decode,
    Tee,
    Edit,
    Copy,
    Pack,
    Unpack,
    Temporary,
    Fifo,
    Schedule,
    Request,
    Connect,
    Relay,
    Login,
    Transfer,
    Lookup,
    Contact,
    Shell,
    Interpreter,
    Eval,
    Source,
    Defer,
    Declare,
    Read,
    Set,
    Shift,
    Cd,
}

/// What an option's value is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Use {
    Other,
    Input,
    Output,
    Folder,
    Address,
    Data,
    Header,
    Login,
    Code,
    Encoded,
    Name,
    Last,
}

pub struct Call<'a> {
    pub name: &'a str,
    pub entry: &'static Entry,
    pub flags: Vec<String>,
    pub operands: Vec<String>,
    values: Vec<(Use, String)>,
}

/// A program's name without its folder, its version or `.exe`.
pub fn program_name(word: &str) -> &str {
    let name = word.rsplit('/').next().unwrap_or(word);
    let name = name.strip_suffix(".exe").unwrap_or(name);
    if name.starts_with("python") {
        name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.')
    } else {
        name
    }
}

pub fn entries(word: &str) -> &'static [&'static Entry] {
    let name = program_name(word);
    let lower = || name.contains(char::is_uppercase).then(|| BY_NAME.get(name.to_lowercase().as_str()))?;
    BY_NAME.get(name).or_else(lower).map_or(&[], Vec::as_slice)
}

impl<'a> Call<'a> {
    /// None for a command that the table lacks.
    pub fn new(word: &'a str, arguments: &[String]) -> Option<Self> {
        use Role::*;
        let entries = entries(word);
        let ends_at_operand = entries.iter().any(|entry| {
            matches!(
                entry.role,
                Wrap | Xargs | Echo | Printf | Shell | Interpreter | Eval | Source | Login | Set
            )
        });
        let mut calls =
            entries.iter().map(|entry| Self::sort(program_name(word), entry, arguments, ends_at_operand));
        calls.find(|call| {
            let is_met = |words: &String| {
                call.has(words) || call.operands.iter().take(words.split(' ').count()).eq(words.split(' '))
            };
            call.entry.when.is_empty() || call.entry.when.iter().any(is_met)
        })
    }

    fn sort(name: &'a str, entry: &'static Entry, arguments: &[String], ends_at_operand: bool) -> Self {
        let mut call = Self { name, entry, flags: Vec::new(), operands: Vec::new(), values: Vec::new() };
        let use_of = |option: &str| {
            let is_it =
                |known: &String| known == option || option.len() > 2 && known.eq_ignore_ascii_case(option);
            entry.options.iter().find(|(_, options)| options.iter().any(is_it)).map(|(how, _)| *how)
        };
        let mut rest = arguments.iter();
        let mut may_be_bundle = entry.bundles;
        while let Some(argument) = rest.next() {
            let is_bundle = std::mem::take(&mut may_be_bundle) && !argument.starts_with('-');
            let (option, attached) =
                argument.split_once('=').map_or((&**argument, None), |(a, b)| (a, Some(b)));
            if argument == "--" {
                break;
            } else if use_of(option) == Some(Use::Last) {
                return call;
            } else if let Some(how) = use_of(option) {
                call.values.extend(
                    attached.map(str::to_owned).or_else(|| rest.next().cloned()).map(|value| (how, value)),
                );
            } else if argument.starts_with(if entry.long_options { "-" } else { "--" }) && argument != "-" {
                call.flags.push(option.into());
            } else if is_bundle
                || argument.len() > 1 && argument.starts_with('-') && !argument.starts_with("- ")
            {
                for (at, letter) in argument.char_indices().skip(usize::from(!is_bundle)).take(32) {
                    let flag = format!("-{letter}");
                    let attached = &argument[at + letter.len_utf8()..];
                    match use_of(&flag) {
                        Some(how) if is_bundle || attached.is_empty() => {
                            call.values.extend(rest.next().map(|value| (how, value.clone())));
                        }
                        Some(how) => {
                            call.values.push((how, attached.into()));
                            break;
                        }
                        None => call.flags.push(flag),
                    }
                }
            } else {
                call.operands.push(argument.clone());
                if ends_at_operand && call.operands.len() > entry.skip {
                    break;
                }
            }
        }
        call.operands.extend(rest.cloned());
        call
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|known| known == flag)
    }

    pub fn values(&self, how: Use) -> impl Iterator<Item = &str> {
        self.values.iter().filter(move |value| value.0 == how).map(|value| value.1.as_str())
    }

    pub fn value(&self, how: Use) -> Option<&str> {
        self.values(how).next()
    }

    /// The operands after those that the table skips. An option that gives code takes their place.
    pub fn rest(&self) -> &[String] {
        let skip = if self.value(Use::Code).is_some() { 0 } else { self.entry.skip };
        self.operands.get(skip..).unwrap_or_default()
    }
}
