//! The flat lists: everything in order, attempts with their repeats folded, and calls by name.

use std::{cmp::Reverse, collections::BTreeMap};

use belljar_model::{AttemptResult, CallLine, LineKey, Problem, ShownCounts, TimelineLine, TimelinePage};

use super::{BitSet, PageBuffer, PageBuilder, RowKind};

impl PageBuilder<'_> {
    pub(super) fn events(&self) -> Result<TimelinePage, Problem> {
        let (index, mut buffer) = (self.index, PageBuffer::new(self.request));
        let exchange = self.selected_row().filter(|row| index.network.exchanges.contains_key(row));
        let ranks = self.visit(1..=index.seq(), |seq, row| {
            if self.admits(row) {
                let is_selected = self.request.selected == Some(LineKey::Seq(seq.into()));
                buffer.push(seq, is_selected || exchange == Some(row));
            }
        });
        buffer.page(ranks, |seq, whole| Ok(TimelineLine::Event(self.event_line(seq, whole)?)))
    }

    pub(super) fn attempts(&self, kind: RowKind) -> Result<TimelinePage, Problem> {
        let (mut buffer, mut listed, selected) =
            (PageBuffer::new(self.request), BitSet::default(), self.selected_row());
        let mut items = 0;
        let ranks = self.visit(self.index.stream(kind).iter().copied(), |seq, row| {
            if self.admits(row) {
                items += 1;
                if listed.add(row) {
                    buffer.push(seq, selected == Some(row));
                }
            }
        });
        let shown = buffer.lines.iter().chain(buffer.selected.iter().map(|(_, seq)| seq));
        let repeats = self.repeats(kind, shown.copied());
        let page = buffer
            .page(ranks, |seq, whole| Ok(TimelineLine::Event(repeats.fold(self.event_line(seq, whole)?))))?;
        Ok(TimelinePage { shown: ShownCounts { items, ..ShownCounts::default() }, ..page })
    }

    pub(super) fn calls(&self) -> Result<TimelinePage, Problem> {
        let index = self.index;
        let mut by_class = vec![0; index.classes.len()];
        let ranks = self.visit(index.stream(RowKind::Syscall).iter().copied(), |_, row| {
            by_class[index.rows[row as usize].class as usize] += u32::from(self.filter.passes(row));
        });
        let mut by_name = BTreeMap::<&str, CallLine>::new();
        for (class, calls) in index.classes.iter().zip(by_class).filter(|(_, calls)| *calls > 0) {
            let line = by_name.entry(&class.name).or_default();
            line.calls += calls;
            line.refused += if class.result == Some(AttemptResult::Blocked) { calls } else { 0 };
            line.notable |= class.notable() == Some(AttemptResult::Blocked);
        }
        let most = by_name.values().map(|line| line.calls).max().unwrap_or(0);
        let mut lines: Vec<_> = by_name.iter().collect();
        lines.sort_by_key(|(_, line)| Reverse((line.notable, line.calls)));
        let mut buffer = PageBuffer::new(self.request);
        lines.into_iter().for_each(|line| buffer.push(line, self.is_selected(line.0)));
        let items: u32 = by_name.values().map(|line| line.calls).sum();
        let page = buffer.page(ranks, |(name, line), _| {
            Ok(TimelineLine::Call(CallLine { name: (*name).to_owned(), most, ..*line }))
        })?;
        Ok(TimelinePage { shown: ShownCounts { items, ..ShownCounts::default() }, ..page })
    }
}
