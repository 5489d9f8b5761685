//! The process tree, with a heading where each step's part of it begins.

use belljar_model::{Problem, ProcessLine, ResultCounts, ShownCounts, TimelineLine, TimelinePage};

use super::{BitSet, NONE, PageBuffer, PageBuilder, RowKind};

const MAX_EXECS: usize = 20;

#[derive(Clone, Copy)]
enum ProcessItem {
    Step(u32),
    Process { id: u32, depth: u32, dimmed: bool },
}

impl PageBuilder<'_> {
    /// Lists the process tree. A chosen process hides no other, since the tree is where the next is chosen.
    pub(super) fn processes(&self) -> Result<TimelinePage, Problem> {
        let (index, scope) = (self.index, self.scope);
        let all = &index.processes.all;
        let is_sought = scope.cited.is_some() || !scope.search.is_empty();
        let involved =
            is_sought.then(|| self.behind(scope.during.clone(), |seq, row| scope.is_sought(seq, row)));
        let own = index.stream(RowKind::Process).iter().copied();
        let named = (!self.filter.is_empty()).then(|| self.behind(own, |_, row| self.filter.passes(row)));

        let mut ranks = ResultCounts { unfocused: all.len() as u32, ..ResultCounts::default() };
        let (mut wanted, mut listed) = (BitSet::default(), BitSet::default());
        for (id, process) in all.iter().enumerate().rev().map(|(id, process)| (id as u32, process)) {
            let (start, end) = (index.entry(process.seq).time_ms, process.end.map_or(u32::MAX, |end| end.0));
            let is_in_view =
                scope.range.is_none_or(|(from, to)| u64::from(start) <= to && u64::from(end) >= from)
                    && involved.as_ref().is_none_or(|involved| involved.has(id));
            let is_of_family = scope.family.as_ref().is_none_or(|family| family.has(id));
            ranks.others += u32::from(is_in_view && is_of_family);
            if is_in_view && named.as_ref().is_none_or(|named| named.has(id)) {
                listed.add(id);
                _ = is_of_family && wanted.add(id);
            }
            if listed.has(id) && process.parent != NONE {
                listed.add(process.parent);
            }
        }

        let selected = self.selected_row();
        let selected_process = selected.map(|row| self.process_of(row));
        let (mut buffer, mut step) = (PageBuffer::new(self.request), None);
        let mut shown = ShownCounts::default();
        for (id, depth) in index.processes.tree().into_iter().filter(|(id, _)| listed.has(*id)) {
            shown.items += u32::from(wanted.has(id));
            let own_step = all[id as usize].step;
            if let Some((seq, _)) = own_step.filter(|_| std::mem::replace(&mut step, own_step) != own_step) {
                buffer.push(ProcessItem::Step(seq), selected == Some(index.entry(seq).row));
            }
            buffer.push(
                ProcessItem::Process { id, depth, dimmed: !wanted.has(id) },
                selected_process == Some(id),
            );
        }
        let page = buffer.page(ranks, |item, whole| match item {
            ProcessItem::Step(seq) => Ok(TimelineLine::Event(self.event_line(seq, whole)?)),
            ProcessItem::Process { id, depth, dimmed } => {
                Ok(TimelineLine::Process(ProcessLine { depth, dimmed, ..self.process_line(id, whole)? }))
            }
        })?;
        Ok(TimelinePage { shown, ..page })
    }

    fn process_of(&self, row: u32) -> u32 {
        self.index.processes.images[self.index.rows[row as usize].image as usize].process
    }

    /// The processes behind those of `seqs` that pass `test`.
    fn behind(&self, seqs: impl Iterator<Item = u32>, test: impl Fn(u32, u32) -> bool) -> BitSet {
        let mut processes = BitSet::default();
        for (seq, row) in seqs.map(|seq| (seq, self.index.entry(seq).row)) {
            if row != NONE && self.process_of(row) != NONE && test(seq, row) {
                processes.add(self.process_of(row));
            }
        }
        processes
    }

    fn process_line(&self, id: u32, whole: bool) -> Result<ProcessLine, Problem> {
        let index = self.index;
        let (all, images) = (&index.processes.all, &index.processes.images);
        let process = &all[id as usize];
        let image = &images[process.image as usize];
        let mut execs: Vec<u32> = process.last_exec.into_iter().collect();
        if whole && process.execs > 1 {
            let is_own_exec = |seq: &u32| {
                let row = index.entry(*seq).row;
                self.process_of(row) == id && index.class(&index.rows[row as usize]).operation == "run"
            };
            execs = index.stream(RowKind::Process).iter().copied().filter(is_own_exec).collect();
            execs.drain(1..execs.len().max(MAX_EXECS) - (MAX_EXECS - 1));
        }
        Ok(ProcessLine {
            id: process.seq.into(),
            pid: image.pid,
            name: image.name.to_string(),
            parent: all
                .get(process.parent as usize)
                .map(|above| images[above.image as usize].name.to_string()),
            execs: execs.into_iter().map(|seq| self.event(seq, whole)).collect::<Result<_, _>>()?,
            exec_count: process.execs,
            start_ms: index.entry(process.seq).time_ms.into(),
            end: process.end.map(|(time_ms, exit)| (time_ms.into(), exit)),
            step: process.step.map(|(_, index)| index),
            blocked: process.blocked,
            faked: process.faked,
            decoys: process.decoys,
            marked: process.marked,
            ..ProcessLine::default()
        })
    }
}
