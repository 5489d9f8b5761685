//! A profile while it is being edited.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Limit, NetworkMode, Problem, Profile, ProjectAccess};

/// Everything that the editor shows of one profile.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ProfileDocument {
    pub name: String,
    pub standing: ProfileStatus,
    pub text: String,
    /// Whether the text differs from what is saved.
    pub edited: bool,
    /// The parsed profile. Null while the text has an error, which is then in `problem`.
    pub form: Option<ProfileForm>,
    pub problem: Option<Problem>,
    /// Set for a profile that was made from a run.
    pub proposal: Option<ProfileProposal>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ProfileStatus {
    BuiltIn,
    Saved,
    New,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ProfileForm {
    pub profile: Profile,
    /// The profile that this one extends. Its hosts and secrets come first in `profile`, and can't be removed.
    pub base: Profile,
    /// The limits as they would be typed, such as `90s`.
    pub limits: BTreeMap<Limit, String>,
    /// The variables that the file itself sets.
    pub own_variables: Vec<String>,
    /// The profile's risks, the grave ones first.
    pub risks: Vec<ProfileRisk>,
}

/// A warning about something that a profile grants.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ProfileRisk {
    /// Whether it puts more than the project at risk.
    pub grave: bool,
    pub message: String,
    pub remedy: String,
}

/// One change to a profile's text. No edit can share a file of the user's.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ProfileEdit {
    /// Renames a profile that has not been saved yet.
    Name {
        name: String,
    },
    /// Replaces the whole text.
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
    /// Allows a real host, written as `HOST[:PORT]`.
    Allow {
        host: String,
    },
    /// Removes an allowed host. Here and in `RemoveSecret`, `index` counts the file's own entries, from 0.
    Disallow {
        index: usize,
    },
    RemoveSecret {
        index: usize,
    },
    Unshare {
        path: String,
    },
    /// Sets an environment variable. A null value removes it.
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
    Hooks,
    Registries,
    PretendCi,
    PretendRoot,
}

/// Notes on a profile that was made from a run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ProfileProposal {
    pub run: String,
    /// What the run used or tried, and the profile doesn't grant.
    pub left_out: Vec<OmittedGrant>,
    /// Where the profile grants more than the run had, or may grant too little.
    pub caveats: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct OmittedGrant {
    /// A host or a path.
    pub what: String,
    pub why: String,
}
