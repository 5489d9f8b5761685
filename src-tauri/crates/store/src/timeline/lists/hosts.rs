//! The network's list: each host with its attempts below it, among the attempts that have no host.

use belljar_model::{AttemptResult, HostLine, Problem, ShownCounts, TimelineLine, TimelinePage};

use super::{BitSet, PageBuffer, PageBuilder, RowKind};
use crate::timeline::index::Row;

/// A folded host still shows this many of its requests that were not real, and as many with a marker.
const SHOWN_WHEN_FOLDED: u32 = 3;

#[derive(Clone, Copy)]
enum HostItem {
    Host { id: u32, open: bool },
    Attempt(u32),
}

impl PageBuilder<'_> {
    pub(super) fn hosts(&self) -> Result<TimelinePage, Problem> {
        let index = self.index;
        let (hosts, row_of) = (&index.network.hosts, |seq| &index.rows[index.entry(seq).row as usize]);
        // Each attempt's `seq`, after the `seq` at which its host, or else it, is listed.
        let (mut attempts, mut listed, mut host_places) =
            (Vec::new(), BitSet::default(), vec![None; hosts.len()]);
        let mut counts = ShownCounts::default();
        let ranks = self.visit(index.stream(RowKind::Network).iter().copied(), |seq, row| {
            if !self.admits(row) {
                return;
            }
            if index.network.exchanges.get(&row).is_some_and(|exchange| exchange.is_request) {
                counts.requests += 1;
            } else if hosts.get(index.rows[row as usize].link as usize).is_none() {
                counts.items += 1;
            }
            if listed.add(row) {
                let host = host_places.get_mut(index.rows[row as usize].link as usize);
                attempts.push((host.map_or(seq, |place| *place.get_or_insert(seq)), seq));
            }
        });
        attempts.sort_unstable();

        let is_filtered = !self.filter.is_empty()
            || self.request.only.is_some()
            || !self.scope.search.is_empty()
            || self.scope.cited.is_some();
        let (mut buffer, selected) = (PageBuffer::new(self.request), self.selected_row());
        for group in attempts.chunk_by(|a, b| a.0 == b.0) {
            let id = row_of(group[0].1).link;
            let mut open = true;
            if let Some(host) = hosts.get(id as usize) {
                counts.hosts += 1;
                open = is_filtered || self.request.unfolded.iter().any(|name| **name == *host.name);
                buffer.push(HostItem::Host { id, open }, self.is_selected(&host.name));
            }
            let (mut marked, mut unreal) = (0, 0);
            for &(_, seq) in group {
                let class = index.class(row_of(seq));
                let shown_count = match () {
                    () if !class.markers.is_empty() => Some(&mut marked),
                    () if class.is_exchange && class.result != Some(AttemptResult::Allowed) => {
                        Some(&mut unreal)
                    }
                    () => None,
                };
                let is_shown_folded =
                    shown_count.is_some_and(|count| std::mem::replace(count, *count + 1) < SHOWN_WHEN_FOLDED);
                let is_selected = selected == Some(index.entry(seq).row);
                if open || is_shown_folded || is_selected {
                    buffer.push(HostItem::Attempt(seq), is_selected);
                }
            }
        }

        let shown = buffer.lines.iter().chain(buffer.selected.iter().map(|(_, item)| item));
        let firsts = shown
            .clone()
            .filter_map(|item| if let HostItem::Attempt(seq) = item { Some(*seq) } else { None });
        let repeats = self.repeats(RowKind::Network, firsts);
        let totals = self.totals(shown.copied());
        let page = buffer.page(ranks, |item, whole| {
            Ok(match item {
                HostItem::Host { id, .. } => {
                    TimelineLine::Host(totals[totals.partition_point(|it| it.0 < id)].1.clone())
                }
                HostItem::Attempt(seq) => {
                    let mut line = repeats.fold(self.event_line(seq, whole)?);
                    line.under = hosts.get(row_of(seq).link as usize).map(|host| host.name.to_string());
                    TimelineLine::Event(line)
                }
            })
        })?;
        Ok(TimelinePage { shown: counts, ..page })
    }

    /// The totals of the hosts among `items`, by id. They cover all that is under the focus, whatever the list's own
    /// filters.
    fn totals(&self, items: impl Iterator<Item = HostItem>) -> Vec<(u32, HostLine)> {
        let index = self.index;
        let blank = |id: u32, open| HostLine {
            name: index.network.hosts[id as usize].name.to_string(),
            open,
            results: Vec::new(),
            approach: AttemptResult::Missing,
            connections: 0,
            requests: 0,
            sent: 0,
            received: 0,
            marked: false,
        };
        let host =
            |item| if let HostItem::Host { id, open } = item { Some((id, blank(id, open))) } else { None };
        let mut totals: Vec<_> = items.filter_map(host).collect();
        totals.sort_by_key(|(id, _)| *id);
        totals.dedup_by_key(|(id, _)| *id);
        self.visit(index.stream(RowKind::Network).iter().copied(), |_, id| {
            let row = &index.rows[id as usize];
            if let Ok(place) = totals.binary_search_by_key(&row.link, |(id, _)| *id) {
                self.add_to(&mut totals[place].1, id, row);
            }
        });
        totals
    }

    fn add_to(&self, host: &mut HostLine, id: u32, row: &Row) {
        let class = self.index.class(row);
        let Some(result) = class.result else { return };
        host.marked |= !class.markers.is_empty();
        let counts = match (self.index.network.exchanges.get(&id), &*class.operation) {
            (Some(exchange), _) => {
                host.requests += u32::from(exchange.is_request);
                host.sent += exchange.sent;
                host.received += exchange.received;
                true
            }
            (None, "lookup") => {
                host.approach = if host.connections == 0 { result } else { host.approach };
                false
            }
            (None, "connect") => {
                host.connections += 1;
                host.approach = result;
                matches!(result, AttemptResult::Blocked | AttemptResult::Missing)
            }
            (None, _) => true,
        };
        match host.results.iter_mut().find(|(known, _)| *known == result) {
            _ if !counts => {}
            Some((_, count)) => *count += 1,
            None => {
                host.results.push((result, 1));
                host.results.sort_by_key(|(result, _)| {
                    (*result != AttemptResult::Allowed, *result != AttemptResult::Faked, *result)
                });
            }
        }
    }
}
