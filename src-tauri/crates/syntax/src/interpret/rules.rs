//! The APIs that matter, as a tree of names that is built from the tables.

use std::{collections::BTreeMap, sync::LazyLock};

use belljar_tables::table;
use rustc_hash::FxHashMap;
use serde::Deserialize;

/// What an API is, or what a call of it does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Act {
    /// The object whose members are the globals.
    Globals,
    Import,
    /// Gives its first argument, or as good as that.
    Pass,
    /// Gives a member of its first argument.
    Member,
    /// Calls its first argument with a list.
    Apply,
    Promise,
    /// Calls a function soon, by itself.
    Schedule,
    /// The object whose members are the environment's variables.
    Environment,
    /// Gives one of the environment's variables.
    Variable,
    /// Replaces the variables in a path.
    Expand,
    Home,
    Temporary,
    /// Gives the folder that Python's packages are installed in.
    Packages,
    /// Gives a list of such folders.
    AllPackages,
    Identity,
    Desktop,
    SetClipboard,
    Read,
    /// Gives the names in a folder.
    List,
    /// Gives the whole paths that are in a folder, or that fit a pattern.
    Glob,
    /// Opens a file, in a mode that follows its path.
    Open,
    /// Opens a file for writing.
    Create,
    /// Opens a new file for writing, under a name that it picks.
    CreateTemporary,
    Write,
    Copy,
    /// Sets a file's permissions.
    Permit,
    Archive,
    /// Reads settings from a file into its object.
    Configure,
    /// Writes its first argument to its last stream.
    Pipe,
    Request,
    /// Gives an object that remembers an address and data for later requests.
    Client,
    /// Sends its arguments to its client's address.
    Send,
    /// Downloads a URL to a path.
    Save,
    Socket,
    Connect,
    Listen,
    LookUp,
    /// Stands for a stream that leads nowhere.
    Discard,
    /// Makes a connection a standard stream.
    Duplicate,
    /// Starts a command line.
    Shell,
    /// Starts a program with arguments.
    Start,
    /// Runs a file in this process.
    Load,
    /// Runs its first argument as code.
    Evaluate,
    /// Makes a function of its last argument.
    Function,
    /// Makes code of its first argument, and does not run it.
    Compile,
    Unpickle,
    /// Makes a text of all that is in its argument.
    Serialize,
    /// As `Serialize`, but a text stays what it is.
    Text,
    /// Lists or copies all that is in its argument.
    Enumerate,
    /// Copies its other arguments into its first.
    Merge,
    JoinPath,
    /// Makes a text of character codes.
    Characters,
    Bytes,
    Map,
    Reverse,
    /// Decodes its first argument from the encoding that its second names.
    Decode,
    Base64,
    Hex,
    Percent,
    OtherEncoding,
    Unpack,
    Decrypt,
    /// A class that is a step of the install.
    Installer,
    /// Gives something that holds nothing of its arguments.
    Clean,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    transparent: Vec<String>,
    acts: BTreeMap<Act, Vec<String>>,
}

/// A module, or a member of one.
#[derive(Default)]
pub struct Api {
    /// Its dotted path.
    pub name: String,
    pub act: Option<Act>,
    /// Whether it, or a member of it, starts programs, evaluates text, makes requests or is the environment.
    pub is_sensitive: bool,
    members: FxHashMap<String, Api>,
}

impl Api {
    pub fn member(&self, name: &str) -> Option<&Api> {
        self.members.get(name)
    }

    /// What a call of it gives.
    pub fn instance(&self) -> Option<&Api> {
        self.member("()")
    }

    pub fn is_module(&self) -> bool {
        !self.name.contains('.') && !self.members.is_empty()
    }

    fn add(&mut self, name: &str, act: Act) {
        let is_sensitive = matches!(
            act,
            Act::Shell | Act::Start | Act::Evaluate | Act::Function | Act::Request | Act::Environment
        );
        let mut api = self;
        for part in name.replace("()", ".()").split('.') {
            let name = format!("{}.{part}", api.name).replace(".()", "()");
            let name = name.trim_start_matches(['.', '*']).to_owned();
            api = api.members.entry(part.to_owned()).or_insert_with(|| Api { name, ..Api::default() });
            api.is_sensitive |= is_sensitive;
        }
        api.act = Some(act);
    }
}

pub struct Rules {
    /// Its members are the modules and the globals.
    pub root: Api,
    /// Its members are the methods that mean the same on any value.
    pub methods: Api,
    transparent: Vec<String>,
}

pub static JAVASCRIPT: LazyLock<Rules> = LazyLock::new(|| Rules::new(table!("syntax/javascript.toml")));
pub static PYTHON: LazyLock<Rules> = LazyLock::new(|| Rules::new(table!("syntax/python.toml")));

impl Rules {
    fn new(table: Table) -> Self {
        let mut root = Api::default();
        for (act, patterns) in table.acts {
            patterns.iter().flat_map(|pattern| expand(pattern)).for_each(|name| root.add(&name, act));
        }
        let methods = root.members.remove("*").unwrap_or_default();
        Self { root, methods, transparent: table.transparent }
    }

    pub fn member(&'static self, api: &'static Api, name: &str) -> Option<&'static Api> {
        let owner = if api.act == Some(Act::Globals) { &self.root } else { api };
        owner.member(name).or_else(|| self.transparent.iter().any(|other| other == name).then_some(api))
    }
}

/// Each name that a pattern with `{a,b}` in it stands for.
fn expand(pattern: &str) -> Vec<String> {
    let Some((before, (choices, after))) =
        pattern.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    else {
        return vec![pattern.to_owned()];
    };
    choices.split(',').flat_map(|choice| expand(&format!("{before}{choice}{after}"))).collect()
}
