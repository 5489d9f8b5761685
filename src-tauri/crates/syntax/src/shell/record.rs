//! Collects a script's places and flows, each once however often its line is read.

use std::collections::{BTreeMap, BTreeSet};

use belljar_model::{Capability, SensitivePlace, SkippedFile};

use super::{
    script::Lines,
    values::{Mark, is_unknown},
};
use crate::{Facts, Flow, FlowEnd, Origin, Sink};

const MAX_WHAT_CHARACTERS: usize = 120;

/// A place, or an end of a flow that is no capability.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct End {
    pub lines: Lines,
    pub capability: Option<Capability>,
    pub what: String,
}

impl End {
    pub fn new(lines: Lines, capability: Option<Capability>, what: &str) -> Self {
        let shown = |character| if is_unknown(character) { '…' } else { character };
        Self { lines, capability, what: what.chars().take(MAX_WHAT_CHARACTERS).map(shown).collect() }
    }
}

#[derive(Default)]
pub struct Record {
    /// Each place, with the function that holds it.
    pub places: BTreeMap<End, Option<String>>,
    /// Each flow, with its address.
    flows: BTreeMap<(End, Sink, End, Origin), Option<String>>,
    pub urls: BTreeSet<String>,
    /// Why some of the script was not read.
    pub gap: Option<&'static str>,
}

impl Record {
    pub fn flow(&mut self, mark: &Mark, sink: Sink, to: &End, address: Option<&String>) {
        let is_repeated = sink == Sink::StartUpFile && mark.origin == Origin::Download && mark.is_at_start_up;
        let sink = if is_repeated { Sink::StartUpCommand } else { sink };
        let known = self.flows.entry((to.clone(), sink, mark.from.clone(), mark.origin)).or_default();
        if known.is_none() {
            *known = address.cloned();
        }
    }

    pub fn add_to(self, facts: &mut Facts, file: &str) {
        let in_flows: BTreeSet<_> = self.flows.keys().flat_map(|(to, _, from, _)| [to, from]).collect();
        facts.places.extend(self.places.into_iter().filter_map(|(end, function)| {
            Some(SensitivePlace {
                capability: end.capability?,
                file: file.into(),
                line: end.lines.0,
                end_line: end.lines.1,
                in_flow: in_flows.contains(&end),
                what: end.what,
                function,
                ran: false,
            })
        }));
        let end =
            |End { lines: (line, end_line), what, .. }| FlowEnd { file: file.into(), line, end_line, what };
        facts.flows.extend(self.flows.into_iter().map(|((to, sink, from, origin), address)| Flow {
            origin,
            from: end(from),
            sink,
            to: end(to),
            address,
        }));
        facts.urls.extend(self.urls);
        facts.skipped.extend(self.gap.map(|reason| SkippedFile { file: file.into(), reason: reason.into() }));
    }
}
