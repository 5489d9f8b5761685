//! Notes places and flows, each of them once.

use std::{collections::BTreeSet, rc::Rc};

use belljar_model::{Capability, SensitivePlace, SkippedFile};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Interpreter,
    modules::Lines,
    spend,
    values::{Slot, Taint},
};
use crate::{Facts, Flow, FlowEnd, Origin, Sink};

/// How many bytes of a path, a command or a name are kept.
const MAX_WHAT: usize = 200;

/// How many places, and how many flows, one file may have.
const MAX_PER_FILE: usize = 5000;

/// A place that data comes from.
pub struct Source {
    pub origin: Origin,
    pub end: FlowEnd,
    pub function: Option<String>,
    pub address: Option<String>,
    /// Whether it is a connection that stays open.
    pub is_live: bool,
    /// Whether it is what honest code logs in with, so that only its going to some other fixed host counts.
    pub is_token: bool,
}

/// What has been found in a package.
#[derive(Default)]
pub struct Record {
    files: FxHashMap<String, FileRecord>,
    urls: BTreeSet<String>,
    skipped: BTreeSet<(String, String)>,
    /// The files that import each file.
    importers: FxHashMap<String, BTreeSet<String>>,
}

#[derive(Default)]
struct FileRecord {
    places: FxHashMap<(Capability, u32, u32, String), SensitivePlace>,
    flows: Vec<Flow>,
    flow_keys: FxHashSet<(Origin, Sink, u32, u32, String, Option<String>)>,
}

impl Record {
    pub fn skip(&mut self, file: &str, reason: &str) {
        self.skipped.insert((file.to_owned(), reason.to_owned()));
    }

    pub fn add_import(&mut self, importer: &str, imported: &str) {
        self.importers.entry(imported.to_owned()).or_default().insert(importer.to_owned());
    }

    pub fn add_url(&mut self, address: &str) {
        if address.contains("://") {
            let fixed = address.split(crate::texts::UNKNOWN).next().unwrap_or(address);
            self.urls.insert(fixed.to_owned());
        }
    }

    fn add_place(&mut self, capability: Capability, end: FlowEnd, function: Option<String>, in_flow: bool) {
        let FlowEnd { file, line, end_line, what } = end;
        let places = &mut self.files.entry(file.clone()).or_default().places;
        if places.len() >= MAX_PER_FILE && !in_flow {
            return self.skip(&file, "has more sensitive places than are listed");
        }
        let key = (capability, line, end_line, what.clone());
        let place = SensitivePlace { capability, file, line, end_line, what, function, in_flow, ran: false };
        places.entry(key).or_insert(place).in_flow |= in_flow;
    }

    pub fn add_source(&mut self, source: &Source, in_flow: bool) {
        let capability = match source.origin {
            Origin::Secret => Capability::Secrets,
            Origin::Environment => Capability::Environment,
            Origin::Download => Capability::Network,
            _ => return,
        };
        self.add_place(capability, source.end.clone(), source.function.clone(), in_flow);
    }

    /// Whether the flow is new.
    fn add_flow(&mut self, flow: Flow) -> bool {
        let file = self.files.entry(flow.to.file.clone()).or_default();
        if file.flows.len() >= MAX_PER_FILE {
            self.skip(&flow.to.file, "has more flows than are listed");
            return false;
        }
        let key = (
            flow.origin,
            flow.sink,
            flow.from.line,
            flow.to.line,
            flow.from.what.clone(),
            flow.address.clone(),
        );
        let is_new = file.flow_keys.insert(key);
        if is_new {
            file.flows.push(flow);
        }
        is_new
    }

    pub fn add_to(mut self, facts: &mut Facts) {
        for mut file in self.files.into_values() {
            // That a file is started says more than that it could be.
            let started = file.flows.iter().filter(|flow| flow.sink == Sink::Program);
            let started: FxHashSet<_> = started.map(|flow| flow.address.clone()).collect();
            file.flows.retain(|flow| flow.sink != Sink::Executable || !started.contains(&flow.address));
            facts.places.extend(file.places.into_values());
            facts.flows.extend(file.flows);
        }
        facts.places.sort_by(|a, b| {
            (&a.file, a.line, a.end_line, a.capability, &a.what).cmp(&(
                &b.file,
                b.line,
                b.end_line,
                b.capability,
                &b.what,
            ))
        });
        facts.flows.sort_by(|a, b| (&a.to.file, a.to.line).cmp(&(&b.to.file, b.to.line)));
        let ends = facts.flows.iter().flat_map(|flow| [&flow.from.file, &flow.to.file]);
        let mut reached: Vec<String> = ends.cloned().collect();
        while let Some(imported) = reached.pop() {
            for importer in self.importers.remove(&imported).unwrap_or_default() {
                facts.imports.push((importer.clone(), imported.clone()));
                reached.push(importer);
            }
        }
        facts.urls.extend(self.urls);
        facts.urls.sort();
        facts.urls.dedup();
        facts.skipped.extend(self.skipped.into_iter().map(|(file, reason)| SkippedFile { file, reason }));
    }
}

impl Interpreter<'_> {
    /// The first and last line of the call that is being judged.
    pub(super) fn lines(&self) -> (u32, u32) {
        match &self.unit().lines {
            Lines::Pinned(line, end_line) => (*line, *end_line),
            Lines::Starts(starts) => {
                let line = |offset: u32| starts.partition_point(|start| *start <= offset) as u32 + 1;
                let (start, end) = self.frame.span;
                (line(start), line(end.saturating_sub(1).max(start)))
            }
        }
    }

    fn end_here(&self, what: &str) -> FlowEnd {
        let (line, end_line) = self.lines();
        FlowEnd { file: self.unit().path.to_owned(), line, end_line, what: shortened(what).to_owned() }
    }

    fn function_name(&self) -> Option<String> {
        self.frame.function.map(|(class, name)| match class {
            Some(class) => format!("{}.{}", shortened(class), shortened(name)),
            None => shortened(name).to_owned(),
        })
    }

    pub(super) fn source_here(&self, origin: Origin, what: &str) -> Source {
        Source {
            origin,
            end: self.end_here(what),
            function: self.function_name(),
            address: None,
            is_live: false,
            is_token: false,
        }
    }

    /// The taint of data that comes from a source.
    pub(super) fn taint(&mut self, slot: Slot, source: Source) -> Taint {
        let detail = source.address.clone().unwrap_or_else(|| source.end.what.clone());
        let key = (self.frame.unit, self.frame.span, slot, detail);
        if let Some(number) = self.state.source_numbers.get(&key) {
            return Taint::of(slot, *number);
        }
        let Ok(number) = u16::try_from(self.state.sources.len() + 1) else {
            self.skip("has more sources of sensitive data than are followed");
            return Taint::default();
        };
        self.state.sources.push(Rc::new(source));
        self.state.source_numbers.insert(key, number);
        Taint::of(slot, number)
    }

    pub(super) fn skip(&mut self, reason: &str) {
        self.record.skip(self.state.units[self.frame.unit].path, reason);
    }

    pub(super) fn may_parse(&mut self, text: &str) -> bool {
        let may = spend(&mut self.state.fuel.parsing, text.len() + 32);
        if !may {
            self.skip("evaluates more text, or starts more commands, than are read");
        }
        may
    }

    pub(super) fn place(&mut self, capability: Capability, what: &str) {
        self.state.acts += 1;
        self.record.add_place(capability, self.end_here(what), self.function_name(), false);
    }

    /// Records a flow to here from each source that the taint has in those slots.
    pub(super) fn flows(
        &mut self,
        taint: Taint,
        slots: &[Slot],
        sink: Sink,
        what: &str,
        address: Option<&str>,
    ) {
        for index in slots.iter().filter_map(|slot| taint.get(*slot)) {
            let source = self.state.sources[index].clone();
            self.flow(&source, sink, what, address.map(str::to_owned).or_else(|| source.address.clone()));
        }
    }

    pub(super) fn flow(&mut self, source: &Source, sink: Sink, what: &str, address: Option<String>) {
        let to = self.end_here(what);
        if !self.record.add_flow(Flow {
            origin: source.origin,
            from: source.end.clone(),
            sink,
            to: to.clone(),
            address,
        }) {
            return;
        }
        self.record.add_source(source, true);
        let capability = match sink {
            Sink::Request => Capability::Network,
            Sink::StartUpFile => Capability::StartUp,
            Sink::Name | Sink::Obfuscation | Sink::Executable | Sink::Clipboard => return,
            _ => {
                // The call has its place already, unless it only imports a file or writes to a shell.
                let places = &mut self.record.files.entry(to.file.clone()).or_default().places;
                let key = (Capability::Evaluation, to.line, to.end_line, to.what.clone());
                if places.contains_key(&key) { Capability::Evaluation } else { Capability::Programs }
            }
        };
        let line = self.frame.opening_line.map_or(to.line, |opening| opening.min(to.line));
        self.record.add_place(capability, FlowEnd { line, ..to }, self.function_name(), true);
    }

    /// Takes what was found in a command line for part of the call that starts it.
    pub(super) fn add_command_facts(&mut self, facts: Facts) {
        for place in
            facts.places.into_iter().filter(|place| place.capability != Capability::Programs || place.in_flow)
        {
            self.record.add_place(
                place.capability,
                self.end_here(&place.what),
                self.function_name(),
                place.in_flow,
            );
        }
        for flow in facts.flows {
            self.record.add_flow(Flow {
                from: self.end_here(&flow.from.what),
                to: self.end_here(&flow.to.what),
                ..flow
            });
        }
        facts.urls.iter().for_each(|url| self.record.add_url(url));
        facts.skipped.iter().for_each(|skipped| self.skip(&skipped.reason));
    }
}

fn shortened(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_WHAT)]
}
