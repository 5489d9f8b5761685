//! Walks the tree of each JavaScript and Python file, and follows its values.
//!
//! Every branch and every function is walked once. A function is walked again for a call that gives it something worth
//! following, for as long as an allowance that grows with the size of the code lasts. So the cost is linear.

mod acts;
mod calls;
mod clipboard;
mod constants;
mod files;
mod functions;
mod methods;
mod modules;
mod network;
mod objects;
mod programs;
mod record;
mod rules;
mod scopes;
mod scripts;
#[cfg(test)]
mod tests;
mod values;
mod walk;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::{
    clipboard::Watch,
    functions::{Closure, Definition},
    modules::{Package, Shelf, Unit},
    record::{Record, Source},
    scopes::Scope,
    values::{Object, Slot, Taint, Value},
};
use crate::{Facts, Language, SourceFile, lower, shell, tree::Function};

/// Once this much code has been read, all that is known of it is dropped before the next file.
const BATCH_BYTES: usize = 2 << 20;

/// A part of a file, by its byte offsets.
type Span = (u32, u32);

pub fn read(files: &[SourceFile], facts: &mut Facts) {
    for file in files.iter().filter(|file| file.language == Language::Shell) {
        shell::read(&file.path, 1, &lower::text_of(file.language, &file.bytes), facts);
    }
    let package = Package::new(files);
    let mut record = Record::default();
    let mut is_read: Vec<bool> = files.iter().map(|file| file.language == Language::Shell).collect();
    let mut next = 0;
    while next < files.len() {
        let shelf = Shelf::default();
        let mut interpreter = Interpreter::new(&package, &shelf, &mut is_read, &mut record);
        while next < files.len() && interpreter.state.bytes_read < BATCH_BYTES {
            if !interpreter.is_read[next] {
                interpreter.module(next);
            }
            next += 1;
        }
    }
    record.add_to(facts);
}

/// Reads one batch of files.
struct Interpreter<'a> {
    package: &'a Package<'a>,
    /// Where the next tree is kept.
    shelf: &'a Shelf,
    is_read: &'a mut [bool],
    record: &'a mut Record,
    frame: Frame<'a>,
    state: State<'a>,
}

impl<'a> Interpreter<'a> {
    fn new(package: &'a Package, shelf: &'a Shelf, is_read: &'a mut [bool], record: &'a mut Record) -> Self {
        Self { package, shelf, is_read, record, frame: Frame::default(), state: State::default() }
    }
}

/// The walk of one function's body, or of a file's top level.
#[derive(Default)]
struct Frame<'a> {
    unit: usize,
    scope: usize,
    /// The outermost named function, after its class.
    function: Option<(Option<&'a str>, &'a str)>,
    /// The call that is being judged.
    span: Span,
    returned: Value<'a>,
    /// Whether the code may not run.
    is_maybe: bool,
    /// How often the walk has entered or left such code.
    branchings: u32,
    /// While data is written to a connection, the line that opened it, if that line always leads here.
    opening_line: Option<u32>,
    /// Whether the file's top level leads here.
    is_loading: bool,
    /// Whether this is a further walk, for the sake of tainted data.
    is_following: bool,
    /// The installer class whose method leads here.
    installer: Option<Rc<Source>>,
}

/// All that is known of a batch.
#[derive(Default)]
struct State<'a> {
    units: Vec<Unit<'a>>,
    /// What each file exports, by its index.
    modules: FxHashMap<usize, Value<'a>>,
    scopes: Vec<Scope<'a>>,
    /// The short names that the open blocks have shadowed, each with its scope and the value that it had there.
    shadowed: Vec<(usize, &'a str, Option<Value<'a>>)>,
    objects: Vec<Object<'a>>,
    closures: Vec<Closure<'a>>,
    definitions: FxHashMap<*const Function, Definition>,
    /// The closures that are walked at the end of their file, if nothing has called them by then.
    pending: Vec<usize>,
    sources: Vec<Rc<Source>>,
    source_numbers: FxHashMap<(usize, Span, Slot, String), u16>,
    /// What has been written to each file.
    written: FxHashMap<String, (Taint, Value<'a>)>,
    /// The texts that have been written to each file, until it is started.
    texts: FxHashMap<String, (Vec<Value<'a>>, Value<'a>)>,
    watch: Option<Watch>,
    /// The last place that gave the package another name.
    manifest: Option<Rc<Source>>,
    /// The connection that a file last made its standard streams.
    standard_streams: Option<(usize, Taint)>,
    symbols: u32,
    bytes_read: usize,
    /// How much of `bytes_read` an earlier batch had read too.
    bytes_read_again: usize,
    /// How many nodes are being walked, one inside the other.
    depth: usize,
    /// How many sensitive APIs have been called.
    acts: usize,
    /// How often tainted data has been put where another function can find it.
    stores: usize,
    fuel: Fuel,
}

/// What is left of the allowances, in bytes.
struct Fuel {
    /// For code that is walked again with tainted data.
    following: usize,
    /// For code that is walked again with constants.
    folding: usize,
    /// For long texts and lists that are built.
    building: usize,
    /// For texts that are parsed as code or commands.
    parsing: usize,
}

impl Fuel {
    fn add_file(&mut self, bytes: usize) {
        self.following += (16 << 10) + 2 * bytes;
        self.folding += (2 << 10) + bytes / 4;
        self.building += (64 << 10) + 4 * bytes;
        self.parsing += (2 << 10) + bytes;
    }
}

impl Default for Fuel {
    fn default() -> Self {
        Self { following: 1 << 20, folding: 128 << 10, building: 8 << 20, parsing: 1 << 20 }
    }
}

/// Takes an amount from an allowance, if that much is left.
fn spend(fuel: &mut usize, amount: usize) -> bool {
    fuel.checked_sub(amount).map(|left| *fuel = left).is_some()
}
