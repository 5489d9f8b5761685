//! One profile's TOML, with errors that name the file, the line and the fix.

use std::{collections::BTreeMap, fmt};

use belljar_model::{Problem, ProblemCode, ProjectAccess, units};
use serde::{Deserialize, Deserializer, de};
use toml::{Spanned, Value};

use crate::{network::NetworkTable, variable_name::VariableName};

/// One profile as its file has it. Whatever is left out is inherited.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProfileFile {
    pub summary: Option<String>,
    pub extends: Option<Spanned<String>>,
    pub project: Option<ProjectAccess>,
    pub toolchains: Option<bool>,
    pub decoys: Option<bool>,
    pub hooks: Option<bool>,
    pub share: Option<Vec<String>>,
    pub pretend: PretendTable,
    pub network: NetworkTable,
    pub limits: LimitsTable,
    pub env: BTreeMap<VariableName, ScalarText>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a [pretend] table")]
pub struct PretendTable {
    pub ci: Option<bool>,
    pub root: Option<bool>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a [limits] table")]
pub struct LimitsTable {
    #[serde(deserialize_with = "duration")]
    pub time: Option<u64>,
    #[serde(deserialize_with = "duration")]
    pub cpu: Option<u64>,
    #[serde(deserialize_with = "size")]
    pub memory: Option<u64>,
    #[serde(deserialize_with = "number")]
    pub processes: Option<u64>,
    #[serde(deserialize_with = "size")]
    pub disk: Option<u64>,
    #[serde(deserialize_with = "size")]
    pub output: Option<u64>,
}

/// A value as text, whether or not it was put in quotes.
#[derive(Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct ScalarText(pub String);

impl TryFrom<Value> for ScalarText {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value {
            Value::String(text) if text.contains('\0') => {
                Err("a value can't hold a NUL character".to_owned())
            }
            Value::String(text) => Ok(Self(text)),
            Value::Integer(_) | Value::Float(_) | Value::Boolean(_) => Ok(Self(value.to_string())),
            _ => Err(format!("expected text or a number, not {}", value.type_str())),
        }
    }
}

fn parsed<'de, D: Deserializer<'de>>(
    input: D,
    parse: fn(&str) -> Result<u64, String>,
) -> Result<Option<u64>, D::Error> {
    parse(&ScalarText::deserialize(input)?.0).map(Some).map_err(de::Error::custom)
}

fn duration<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u64>, D::Error> {
    parsed(input, units::parse_duration)
}

fn size<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u64>, D::Error> {
    parsed(input, units::parse_size)
}

fn number<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u64>, D::Error> {
    parsed(input, units::parse_count)
}

/// A profile's text, and the name to give it in errors.
pub struct ProfileSource {
    pub label: String,
    pub text: String,
}

impl ProfileSource {
    pub fn decode(label: String, bytes: Vec<u8>) -> Result<Self, Problem> {
        match encoding_rs::UTF_8.decode_with_bom_removal(&bytes) {
            (text, false) if !text.contains('\0') => Ok(Self { label, text: text.into_owned() }),
            _ => Err(Problem::new(
                ProblemCode::BadProfile,
                format!("{label} is not UTF-8 text."),
                "Save it as UTF-8.",
            )),
        }
    }

    pub fn parse(&self) -> Result<ProfileFile, Problem> {
        toml::from_str(&self.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let (cause, remedy) = explain(error.message().trim());
            self.problem(offset, cause, remedy)
        })
    }

    pub fn problem(&self, offset: usize, cause: impl fmt::Display, remedy: String) -> Problem {
        let line = self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
        Problem::new(ProblemCode::BadProfile, format!("{}, line {line}: {cause}.", self.label), remedy)
    }
}

/// The cause and the remedy for a parser's message. serde says "unknown field `a`, expected one of `b`, `c`", and
/// likewise for a variant.
fn explain(message: &str) -> (String, String) {
    const LIMITS: [&str; 6] = ["time", "cpu", "memory", "processes", "disk", "output"];
    let what = [("unknown field", "key"), ("unknown variant", "value")]
        .into_iter()
        .find(|(start, _)| message.starts_with(start));
    let mut quoted = message.split('`').skip(1).step_by(2);
    match (what, quoted.next()) {
        (Some((_, "key")), Some(wrong)) if LIMITS.contains(&wrong) => {
            (format!("`{wrong}` is in the wrong place"), "Put it under [limits].".to_owned())
        }
        (Some((_, what)), Some(wrong)) => {
            (format!("unknown {what} `{wrong}`"), choose_from(wrong, &quoted.collect::<Vec<_>>()))
        }
        _ => (
            message.replace('\n', ": "),
            "Correct that line. Text goes in straight quotes, as in memory = \"512M\".".to_owned(),
        ),
    }
}

/// A remedy that names the nearest of the right words.
pub fn choose_from(wrong: &str, right: &[&str]) -> String {
    let likeness = |word: &str| strsim::jaro_winkler(&wrong.to_lowercase(), word);
    let nearest =
        right.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).filter(|word| likeness(word) > 0.7);
    let guess = nearest.map(|word| format!("Did you mean `{word}`? ")).unwrap_or_default();
    format!("{guess}The choices are: {}.", right.join(", "))
}
