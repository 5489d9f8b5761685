//! A profile while it is being edited.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Limit, NetworkMode, Problem, Profile, ProjectAccess};

/// All that an editor shows of one profile.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ProfileSheet {
    pub name: String,
    pub standing: Standing,
    pub text: String,
    /// Whether it differs from what is saved.
    pub edited: bool,
    /// Null while the text has a fault, which is then in `problem`.
    pub form: Option<ProfileForm>,
    pub problem: Option<Problem>,
    /// For a profile that was made from a run.
    pub proposal: Option<Proposal>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    BuiltIn,
    Saved,
    New,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ProfileForm {
    pub profile: Profile,
    /// The profile that it extends. That one's hosts and secrets come first in `profile`, and can't be removed.
    pub base: Profile,
    /// As they would be typed, such as `90s`.
    pub limits: BTreeMap<Limit, String>,
    /// The variables that the file itself sets.
    pub own_variables: Vec<String>,
    /// The grave ones first.
    pub risks: Vec<Risk>,
}

/// A grant to think twice about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Risk {
    /// It puts more than the project at stake.
    pub grave: bool,
    pub message: String,
    pub remedy: String,
}

/// One change to a profile's text. None of them can add a file of the user's.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ProfileEdit {
    /// Only until it is first saved.
    Name {
        name: String,
    },
    /// All of it.
    Text {
        text: String,
    },
    Summary {
        text: String,
    },
    Extends {
        name: String,
    },
    Project {
        access: ProjectAccess,
    },
    Switch {
        switch: ProfileSwitch,
        on: bool,
    },
    Mode {
        mode: NetworkMode,
    },
    Limit {
        limit: Limit,
        text: String,
    },
    /// `HOST[:PORT]`.
    Allow {
        host: String,
    },
    /// These two count the file's own, from 0.
    Disallow {
        index: usize,
    },
    RemoveSecret {
        index: usize,
    },
    Unshare {
        path: String,
    },
    /// A null value removes it.
    Variable {
        name: String,
        value: Option<String>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ProfileSwitch {
    Toolchains,
    Decoys,
    Registries,
    PretendCi,
    PretendRoot,
}

/// What to know about a profile that was made from a run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Proposal {
    pub run: String,
    /// What the run used or tried, and the profile doesn't grant.
    pub left_out: Vec<LeftOut>,
    /// Where it goes beyond what the run had, or may fall short.
    pub caveats: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LeftOut {
    /// A host or a path.
    pub what: String,
    pub why: String,
}
