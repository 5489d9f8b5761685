//! The events that a focus leaves in view.

use std::ops::RangeInclusive;

use belljar_model::{AttemptResult, HistogramBin, TimelineFilter};

use super::{
    bit_set::BitSet,
    filter::Filter,
    index::{Index, NONE, RowKind},
};

const BINS: usize = 120;

pub struct FocusScope<'a> {
    index: &'a Index,
    pub search: Filter<'a>,
    /// The `seq`s in the focus's range.
    pub during: RangeInclusive<u32>,
    pub range: Option<(u64, u64)>,
    /// The chosen process and all below it.
    pub family: Option<BitSet>,
    pub cited: Option<BitSet>,
    pub period: Option<(u64, u64)>,
}

impl<'a> FocusScope<'a> {
    pub fn new(index: &'a Index, focus: &TimelineFilter, search: Filter<'a>) -> Self {
        let time = |seq: u32| u64::from(index.entry(seq).time_ms);
        let (from, to) = focus.range.unwrap_or((0, u64::MAX));
        let first = index.entries.partition_point(|entry| u64::from(entry.time_ms) < from) + 1;
        let last = index.entries.partition_point(|entry| u64::from(entry.time_ms) <= to);
        let mut period = None;

        let family = focus.process.map(|seq| {
            let mut family = BitSet::default();
            let (all, images) = (&index.processes.all, &index.processes.images);
            let head = index.row_at(seq).map_or(NONE, |row| images[row.image as usize].process);
            for (id, process) in (0..).zip(all).skip(head as usize) {
                if id == head || family.has(process.parent) {
                    family.add(id);
                    let end = u64::from(process.end.map_or(index.now_ms(), |(end, _)| end));
                    period = Some(period.map_or((time(process.seq), end), |(from, to)| (from, end.max(to))));
                }
            }
            family
        });
        let cited = focus.events.as_ref().map(|events| {
            let known = events.iter().filter(|seq| index.row_id_at(**seq).is_some()).map(|seq| *seq as u32);
            period = known.clone().min().map(time).zip(known.clone().max().map(time));
            let mut cited = BitSet::default();
            known.for_each(|seq| _ = cited.add(seq));
            cited
        });
        let (during, range) = (first as u32..=last as u32, focus.range);
        Self { index, search, during, range, family, cited, period: range.or(period) }
    }

    pub fn is_narrowed(&self) -> bool {
        self.range.is_some() || self.family.is_some() || self.cited.is_some() || !self.search.is_empty()
    }

    /// Whether the event, whose row is `row`, is in view.
    pub fn holds(&self, seq: u32, row: u32) -> bool {
        self.during.contains(&seq) && self.fits(seq, row)
    }

    /// Whether the event would be in view, whatever the range.
    fn fits(&self, seq: u32, row: u32) -> bool {
        let process = || self.index.processes.images[self.index.rows[row as usize].image as usize].process;
        self.family.as_ref().is_none_or(|family| family.has(process())) && self.is_sought(seq, row)
    }

    /// Whether the event would be in view, whatever the range and the process.
    pub fn is_sought(&self, seq: u32, row: u32) -> bool {
        self.cited.as_ref().is_none_or(|cited| cited.has(seq)) && self.search.passes_event(seq, row)
    }

    pub fn bins(&self, span_ms: u64) -> Vec<HistogramBin> {
        let index = self.index;
        let mut bins = vec![HistogramBin::default(); BINS];
        let (mut place, mut end_ms) = (0, 0);
        for (seq, entry) in (1..).zip(&index.entries).filter(|(_, entry)| entry.row != NONE) {
            let row = &index.rows[entry.row as usize];
            let class = index.class(row);
            if class.is_routine() || class.kind == RowKind::Change {
                continue;
            }
            if u64::from(entry.time_ms) >= end_ms {
                place = (u64::from(entry.time_ms) * BINS as u64 / span_ms) as usize;
                end_ms = ((place as u64 + 1) * span_ms).div_ceil(BINS as u64);
            }
            let bin = &mut bins[place];
            bin.all += 1;
            if self.fits(seq, entry.row) {
                bin.fitting += 1;
                bin.blocked += u32::from(class.result == Some(AttemptResult::Blocked));
                bin.lured +=
                    u32::from(matches!(class.result, Some(AttemptResult::Decoy | AttemptResult::Faked)));
            }
        }
        bins
    }
}
