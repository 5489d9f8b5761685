//! Reads files and evaluated texts, and finds what an import names.

use std::{cell::OnceCell, mem};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    BATCH_BYTES, Frame, Interpreter,
    rules::{self, Api, Rules},
    values::{Shape, Value},
};
use crate::{Language, SourceFile, lower, tree::Node};

/// How deep evaluated texts may lie in one another.
const MAX_EVALUATIONS: u8 = 8;

/// A larger file's functions are not all walked a second time.
const MAX_SECOND_ROUND_BYTES: usize = 128 << 10;

const JAVASCRIPT_ENDINGS: [&str; 9] =
    ["", ".js", ".ts", ".cjs", ".mjs", ".tsx", ".jsx", "/index.js", "/index.ts"];

pub struct Package<'a> {
    files: &'a [SourceFile],
    by_path: FxHashMap<&'a str, usize>,
    /// The names of the folders that directly hold a file.
    folders: FxHashSet<&'a str>,
}

impl<'a> Package<'a> {
    pub fn new(files: &'a [SourceFile]) -> Self {
        let code = files.iter().enumerate().filter(|(_, file)| file.language != Language::Shell);
        let folders = files.iter().filter_map(|file| file.path.rsplit('/').nth(1)).collect();
        Self { files, folders, by_path: code.map(|(index, file)| (file.path.as_str(), index)).collect() }
    }

    fn find(&self, folder: &str, relative: &str, endings: &[&str]) -> Option<usize> {
        let mut parts = Vec::new();
        for part in folder.split('/').chain(relative.split('/')) {
            match part {
                "" | "." => {}
                ".." => _ = parts.pop()?,
                name => parts.push(name),
            }
        }
        let path = parts.join("/");
        endings
            .iter()
            .find_map(|ending| self.by_path.get(format!("{path}{ending}").trim_start_matches('/')))
            .copied()
    }

    fn find_javascript(&self, folder: &str, name: &str) -> Option<usize> {
        // TypeScript names a file by what it is compiled to.
        let source = || self.find(folder, name.strip_suffix(".js")?, &[".ts", ".tsx"]);
        self.find(folder, name, &JAVASCRIPT_ENDINGS).or_else(source)
    }

    fn find_python(&self, folder: &str, name: &str) -> Option<usize> {
        let dotted = name.trim_start_matches('.');
        let path = dotted.replace('.', "/");
        let find = |folder: &str, path: &str| self.find(folder, path, &["/__init__.py", ".py"]);
        if let Some(ups) = (name.len() - dotted.len()).checked_sub(1) {
            return find(folder, &("../".repeat(ups) + &path));
        }
        let above = folder.rmatch_indices('/').take(8).map(|(end, _)| &folder[..end]);
        // A module's own package is not on the search path.
        let mut roots = [folder].into_iter().chain(above).filter(|root| find(root, "__init__").is_none());
        roots.find_map(|root| find(root, &path)).or_else(|| find("", &path))
    }
}

/// Keeps the trees of a batch, while the values borrow from them.
#[derive(Default)]
pub struct Shelf {
    body: Vec<Node>,
    next: OnceCell<Box<Shelf>>,
}

/// A file, or a text that a file evaluates.
pub struct Unit<'a> {
    pub path: &'a str,
    pub is_python: bool,
    pub rules: &'static Rules,
    pub lines: Lines,
    /// How many evaluations it lies in.
    evaluations: u8,
    /// The APIs that a bundle imports, by the keys of its table of modules.
    pub bundled: FxHashMap<String, &'static Api>,
    /// How many names it declares in the manner of an obfuscator.
    pub obfuscated_names: usize,
    /// As in `Lowered`.
    look_alikes: Vec<u32>,
    /// Whether it has assigned to the member `name` of a value that it did not make.
    pub sets_name: bool,
}

impl Unit<'_> {
    pub fn has_look_alike(&self, node: &Node) -> bool {
        let first = self.look_alikes.partition_point(|offset| *offset < node.start);
        self.look_alikes.get(first).is_some_and(|offset| *offset < node.end)
    }
}

pub enum Lines {
    /// The offset at which each line after the first starts.
    Starts(Vec<u32>),
    /// The first and last line of the call that evaluates the text.
    Pinned(u32, u32),
}

impl<'a> Interpreter<'a> {
    pub(super) fn unit(&self) -> &Unit<'a> {
        &self.state.units[self.frame.unit]
    }

    /// What a file exports. It is read the first time that this is asked.
    pub(super) fn module(&mut self, index: usize) -> Value<'a> {
        let file = &self.package.files[index];
        let is_python = file.language != Language::JavaScript;
        self.is_read[index] = true;
        self.state.bytes_read += file.bytes.len();
        self.state.fuel.add_file(file.bytes.len());

        let text = lower::text_of(file.language, &file.bytes);
        let lowered = lower::lower(file.language, &file.path, &text);
        if let Some(gap) = lowered.gap {
            self.record.skip(&file.path, &gap);
        }
        let body = self.shelve(lowered.body);
        let unit = self.add_unit(&file.path, is_python, line_starts(text.as_bytes()), 0);
        self.state.units[unit].look_alikes = lowered.look_alikes;
        drop(text);

        let scope = self.new_scope(None);
        let outer =
            mem::replace(&mut self.frame, Frame { unit, scope, is_loading: true, ..Frame::default() });
        let outer_pending = mem::take(&mut self.state.pending);
        let module = if is_python { Shape::Module(scope).into() } else { self.declare_exports() };
        self.state.modules.insert(index, module);
        let stores = self.state.stores;
        self.sequence(body);
        let walked = self.walk_pending();
        if self.state.stores > stores && file.bytes.len() <= MAX_SECOND_ROUND_BYTES {
            walked.into_iter().for_each(|closure| self.walk_again(closure));
            self.walk_pending();
        }
        let exports = self.exports(index);
        self.state.pending = outer_pending;
        self.frame = outer;
        exports
    }

    fn declare_exports(&mut self) -> Value<'a> {
        let exports = self.new_instance(Shape::Unknown);
        let module = self.new_instance(self.global("module").shape);
        self.set_member(&module, &Value::literal("exports"), exports.clone());
        self.declare("exports", exports);
        self.declare("module", module.clone());
        module
    }

    fn exports(&mut self, index: usize) -> Value<'a> {
        match self.state.modules[&index].clone() {
            module @ Value { shape: Shape::Module(_), .. } => module,
            module => self.member(&module, "exports"),
        }
    }

    fn shelve(&mut self, body: Vec<Node>) -> &'a [Node] {
        self.shelf = self.shelf.next.get_or_init(|| Box::new(Shelf { body, next: OnceCell::new() }));
        &self.shelf.body
    }

    fn add_unit(&mut self, path: &'a str, is_python: bool, lines: Lines, evaluations: u8) -> usize {
        let rules = if is_python { &*rules::PYTHON } else { &*rules::JAVASCRIPT };
        let bundled = FxHashMap::default();
        self.state.units.push(Unit {
            path,
            is_python,
            rules,
            lines,
            evaluations,
            bundled,
            obfuscated_names: 0,
            look_alikes: Vec::new(),
            sets_name: false,
        });
        self.state.units.len() - 1
    }

    /// Reads a constant text as code of the call that evaluates it.
    pub(super) fn read_evaluated(&mut self, text: &str, is_python: bool) -> Value<'a> {
        let Unit { path, evaluations, .. } = *self.unit();
        if evaluations == MAX_EVALUATIONS || self.is_too_deep() {
            self.skip("evaluates text that lies too deep in other evaluated text to be read");
            return Value::default();
        }
        if !self.may_parse(text) {
            return Value::default();
        }
        let (language, name) =
            if is_python { (Language::Python, "text.py") } else { (Language::JavaScript, "text.js") };
        let lowered = lower::lower(language, name, text);
        let body = self.shelve(lowered.body);
        let (line, end_line) = self.lines();
        let unit = self.add_unit(path, is_python, Lines::Pinned(line, end_line), evaluations + 1);
        self.state.units[unit].look_alikes = lowered.look_alikes;
        let outer = (self.frame.unit, self.frame.span, mem::take(&mut self.frame.returned));
        self.frame.unit = unit;
        let value = self.sequence(body).or(mem::take(&mut self.frame.returned));
        (self.frame.unit, self.frame.span, self.frame.returned) = outer;
        value
    }

    pub(super) fn import(&mut self, name: &str) -> Value<'a> {
        let Unit { path, is_python, rules, .. } = *self.unit();
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let file = if name.starts_with('.') && !is_python {
            self.package.find_javascript(folder, name)
        } else {
            let name = name.trim_start_matches("node:");
            let api = match rules.root.member(name) {
                None => name.split(['.', '/']).try_fold(&rules.root, |api, part| rules.member(api, part)),
                whole => whole,
            };
            if let Some(api) = api {
                return Shape::Api(api).into();
            }
            is_python.then(|| self.package.find_python(folder, name)).flatten()
        };
        file.map(|index| self.import_file(index)).unwrap_or_default()
    }

    /// A module in the Python package whose `__init__.py` has that scope.
    pub(super) fn submodule(&mut self, scope: usize, name: &str) -> Value<'a> {
        let path = self.state.units[self.state.scopes[scope].unit].path;
        let file = path
            .strip_suffix("__init__.py")
            .and_then(|folder| self.package.find(folder, name, &["/__init__.py", ".py"]));
        file.map(|index| self.import_file(index)).unwrap_or_default()
    }

    /// What `from folder import name` gives, if the folder has no `__init__.py`.
    pub(super) fn import_from_folder(&mut self, folder: &str, name: &str) -> Value<'a> {
        match folder.rsplit('.').next().unwrap_or_default() {
            "" => self.import(&format!("{folder}{name}")),
            last if self.package.folders.contains(last) => self.import(&format!("{folder}.{name}")),
            _ => Value::default(),
        }
    }

    fn import_file(&mut self, index: usize) -> Value<'a> {
        self.record.add_import(self.state.units[self.frame.unit].path, &self.package.files[index].path);
        if self.state.modules.contains_key(&index) {
            return self.exports(index);
        }
        let bytes = self.package.files[index].bytes.len();
        let again = if self.is_read[index] { bytes } else { 0 };
        // A file that is left out here is still read by itself.
        if self.is_too_deep()
            || self.state.bytes_read + bytes > 2 * BATCH_BYTES
            || self.state.bytes_read_again + again > BATCH_BYTES / 4
        {
            return Value::default();
        }
        self.state.bytes_read_again += again;
        self.module(index)
    }

    pub(super) fn import_all(&mut self, name: &str) {
        let module = self.import(name);
        let scope = self.frame.scope;
        if self.unit().is_python {
            self.state.scopes[scope].add_source(module);
        } else if let Shape::Object(exports) = self.variable("exports").shape {
            self.state.objects[exports].parent = module.shape;
        }
    }
}

fn line_starts(text: &[u8]) -> Lines {
    let ends = memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n"));
    Lines::Starts(ends.map(|at| at as u32 + 1).collect())
}
