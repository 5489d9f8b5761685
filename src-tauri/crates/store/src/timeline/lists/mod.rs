//! One page of one list.

mod changes;
mod events;
mod hosts;
mod lines;
mod processes;
mod source_lines;

use std::collections::VecDeque;

use belljar_model::{
    AttemptResult, LineKey, PageRequest, Problem, ResultCounts, ShownCounts, TimelineLine, TimelineList,
    TimelinePage,
};

use super::{
    bit_set::BitSet,
    filter::Filter,
    index::{Index, NONE, RowKind},
    scope::FocusScope,
};
use crate::RecordReader;

const MAX_LINES: u32 = 1000;

pub struct PageBuilder<'a> {
    pub index: &'a Index,
    pub reader: &'a RecordReader,
    pub scope: &'a FocusScope<'a>,
    pub request: &'a PageRequest,
    /// The list's own filter, apart from the focus's.
    pub filter: Filter<'a>,
}

/// Receives a whole list, and keeps the page that was asked for.
struct PageBuffer<T> {
    lines: VecDeque<T>,
    room: usize,
    /// The page ends here at the latest.
    end: u32,
    total: u32,
    selected: Option<(u32, T)>,
}

impl<T: Copy> PageBuffer<T> {
    fn new(request: &PageRequest) -> Self {
        let room = request.lines.min(MAX_LINES);
        let end = request.from.map_or(u32::MAX, |from| from.saturating_add(room));
        Self { lines: VecDeque::new(), room: room as usize, end, total: 0, selected: None }
    }

    fn push(&mut self, line: T, is_selected: bool) {
        if is_selected {
            self.selected = Some((self.total, line));
        }
        if self.total < self.end {
            self.lines.push_back(line);
            if self.lines.len() > self.room {
                self.lines.pop_front();
            }
        }
        self.total += 1;
    }

    /// Makes the page. `read` is told whether the line is wanted whole.
    fn page(
        self,
        ranks: ResultCounts,
        read: impl Fn(T, bool) -> Result<TimelineLine, Problem>,
    ) -> Result<TimelinePage, Problem> {
        Ok(TimelinePage {
            total: self.total,
            shown: ShownCounts { items: self.total, ..ShownCounts::default() },
            from: self.total.min(self.end) - self.lines.len() as u32,
            lines: self.lines.into_iter().map(|line| read(line, false)).collect::<Result<_, _>>()?,
            selected: self
                .selected
                .map(|(place, line)| read(line, true).map(|line| (place, line)))
                .transpose()?,
            ranks,
        })
    }
}

impl PageBuilder<'_> {
    pub fn page(&self) -> Result<TimelinePage, Problem> {
        match self.request.list {
            TimelineList::Events => self.events(),
            TimelineList::Files => self.attempts(RowKind::File),
            TimelineList::Syscalls => self.attempts(RowKind::Syscall),
            TimelineList::Calls => self.calls(),
            TimelineList::Network => self.hosts(),
            TimelineList::Processes => self.processes(),
            TimelineList::Changes => self.changes(),
        }
    }

    fn selected_row(&self) -> Option<u32> {
        match self.request.selected {
            Some(LineKey::Seq(seq)) => self.index.row_id_at(seq),
            _ => None,
        }
    }

    fn is_selected(&self, name: &str) -> bool {
        matches!(&self.request.selected, Some(LineKey::Name(selected)) if selected == name)
    }

    /// Counts these events, and gives `each` the `seq` and row of those in view. An exchange comes once.
    fn visit(&self, seqs: impl Iterator<Item = u32>, mut each: impl FnMut(u32, u32)) -> ResultCounts {
        let (index, mut ranks, mut exchanges) = (self.index, ResultCounts::default(), BitSet::default());
        for seq in seqs {
            let id = index.entry(seq).row;
            if id == NONE {
                continue;
            }
            let row = &index.rows[id as usize];
            let class = index.class(row);
            if class.kind == RowKind::Change {
                continue;
            }
            ranks.unfocused += u32::from(!class.is_routine() && (!class.is_exchange || row.seq == seq));
            if !self.scope.holds(seq, id) || (class.is_exchange && !exchanges.add(id)) {
                continue;
            }
            *(if class.is_routine() { &mut ranks.routine } else { &mut ranks.others }) += 1;
            match class.notable() {
                Some(AttemptResult::Blocked) => ranks.blocked += 1,
                Some(AttemptResult::Decoy) => ranks.decoy += 1,
                Some(AttemptResult::Allowed) if class.is_exchange => ranks.real += 1,
                Some(AttemptResult::Faked) if class.is_exchange => ranks.faked += 1,
                _ => {}
            }
            each(seq, id);
        }
        ranks
    }

    /// Whether the list's own filters let a row through. Evidence is shown even if it is routine, and so is output
    /// that a search finds.
    fn admits(&self, row: u32) -> bool {
        let class = self.index.class(&self.index.rows[row as usize]);
        let is_wanted = match self.request.only {
            Some(AttemptResult::Allowed | AttemptResult::Faked) if !class.is_exchange => false,
            Some(only) => class.notable() == Some(only),
            None if class.kind == RowKind::Output && self.scope.search.seeks_output() => true,
            None => !class.is_routine() || self.request.routine || self.scope.cited.is_some(),
        };
        is_wanted && self.filter.passes(row)
    }
}
