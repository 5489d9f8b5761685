//! `settings.toml`. Each part of Belljar reads and changes only its own table.

use std::{
    fs, io,
    ops::Range,
    path::{Path, PathBuf},
};

use belljar_model::{Problem, ProblemCode, text};
use serde::de::DeserializeOwned;
use toml_edit::Value;

use crate::{Folders, toml_editing};

const FILE_REMEDY: &str = "Correct the file, or move it away to use the defaults.";

impl Folders {
    /// Reads the settings as `T`. An absent file is an empty one.
    pub fn settings<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        let text = self.settings_text()?;
        toml::from_str(&text).map_err(|error| self.bad_line(&text, error.span(), error.message()))
    }

    /// Sets these keys of one table. All else in the file stays as it was written.
    pub fn set_settings(&self, table: &str, values: &[(&str, Value)]) -> Result<(), Problem> {
        let text = self.settings_text()?;
        let document = toml_editing::parse(&text);
        let mut document = document.map_err(|error| self.bad_line(&text, error.span(), error.message()))?;
        for (key, value) in values {
            toml_editing::set(&mut document, &[table, key], value.clone())
                .ok_or_else(|| self.bad_settings(&format!("`{table}` is not a table"), FILE_REMEDY))?;
        }
        toml_editing::write(&self.settings_file(), &document.to_string())
            .map_err(|error| Problem::storage("save the settings", &error))
    }

    /// The problem of a settings file that can't be used.
    pub fn bad_settings(&self, cause: &str, remedy: &str) -> Problem {
        let message = format!("Could not read {}: {cause}.", text::from_os(self.settings_file()));
        Problem::new(ProblemCode::BadSettings, message, remedy)
    }

    fn bad_line(&self, text: &str, span: Option<Range<usize>>, cause: &str) -> Problem {
        let line = span.map(|span| 1 + text.bytes().take(span.start).filter(|&byte| byte == b'\n').count());
        let place = line.map(|line| format!(", on line {line}")).unwrap_or_default();
        self.bad_settings(&format!("{}{place}", cause.trim()), FILE_REMEDY)
    }

    fn settings_file(&self) -> PathBuf {
        self.config.join("settings.toml")
    }

    fn settings_text(&self) -> Result<String, Problem> {
        match fs::read(self.settings_file()) {
            Ok(bytes) => match encoding_rs::UTF_8.decode_with_bom_removal(&bytes) {
                (text, false) => Ok(text.into_owned()),
                (_, true) => Err(self.bad_settings("it is not valid UTF-8", FILE_REMEDY)),
            },
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                // The settings behind such a link, as on a disk that is not mounted, may be anything.
                let is_broken = |path: &Path| path.is_symlink() && !path.exists();
                match self.settings_file().ancestors().any(is_broken) {
                    true => Err(self.bad_settings("it is behind a link that leads nowhere", FILE_REMEDY)),
                    false => Ok(String::new()),
                }
            }
            Err(error) => Err(self.bad_settings(&text::cause(&error), FILE_REMEDY)),
        }
    }
}
