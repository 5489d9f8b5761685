//! The window's settings, and the choices that it remembers.

use serde::{Deserialize, Serialize};

use crate::Problem;

/// The table `window` of the settings. A value that can't be used is at its default here, and is named in `problems`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct WindowSettings {
    pub theme: Theme,
    pub text_size: TextSize,
    /// The profile that one command starts with. Empty for the one that was used last.
    pub default_profile: String,
    pub problems: Vec<Problem>,
}

/// One key of the table `window`, with its value.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum WindowSetting {
    Theme(Theme),
    TextSize(TextSize),
    DefaultProfile(String),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Theme {
    #[default]
    Desktop,
    Light,
    Dark,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum TextSize {
    Small,
    #[default]
    Normal,
    Large,
    Larger,
    Largest,
}

impl TextSize {
    /// The factor by which everything in the window is enlarged.
    pub fn zoom(self) -> f64 {
        match self {
            Self::Small => 0.9,
            Self::Normal => 1.0,
            Self::Large => 1.125,
            Self::Larger => 1.25,
            Self::Largest => 1.5,
        }
    }
}

/// How the user chose to run something. A vetting's steps have profiles of their own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum RunChoice {
    Vetting,
    Command { profile: String },
}

/// An earlier choice, and what it was made for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PastChoice {
    pub choice: RunChoice,
    /// It was for the project that is asked about, and not for another that once had the same path.
    pub is_same_project: bool,
    /// It was for a snippet or a lone file, which Belljar neither fetched nor unpacked.
    pub is_script: bool,
}
