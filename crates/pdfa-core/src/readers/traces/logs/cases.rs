//! The cases of a whole log, each with its events in order.

use std::num::NonZeroU64;

use hashbrown::HashSet;

use super::cuts::{cuts_across_days, window_at};
use super::events::Timing;
use super::gathered::Gathered;
use super::time::clock::or_file_order;
use super::time::dates::unix_units;
use super::time::stamp::{Kind, YEAR};
use crate::Symbol;
use crate::internal::Groups;
use crate::log::Report;
use crate::log::Trace;
use crate::traces::error::{Setting, TraceError, ambiguous, quote};
use crate::traces::source::{Findings, Need, Next};
use crate::traces::{DateOrder, Window};

/// The cases of a whole log, which come out one by one.
pub(super) struct Cases {
    events: Gathered,
    /// Each case's events, in the order of the input.
    members: Groups<u32>,
    /// How many units of the times make a second.
    units: f64,
    /// Whether the rows are newest first.
    is_reversed: bool,
    next: usize,
    first_open: usize,
}

impl Cases {
    /// Groups the events, and settles their order. What the file leaves open is an error if it
    /// changes any trace.
    pub fn new(
        mut events: Gathered,
        window: Option<Window>,
        findings: &mut Findings,
    ) -> Result<Self, TraceError> {
        let report = &mut findings.report;
        match events.untimed.take() {
            Some((error, count)) if 2 * count > events.symbols.len() => return Err(error),
            Some((_, count)) => report.untimed += count as u64,
            None => {}
        }
        let cases = std::mem::take(&mut events.cases);
        let members = Groups::new(events.ids.len(), cases.iter().map(|case| case.index()).zip(0..));
        drop(cases);
        let first = events.stamps.first().filter(|_| events.clock.kind() == Some(Kind::Number));
        let units = first.map_or(Some(1.0), |number| unix_units(number.seconds as f64));
        if events.timing != Timing::Logged {
            report.has_dates = units.is_some() && !events.stamps.is_empty();
        }
        let (units, is_reversed, next, first_open) = (units.unwrap_or(1.0), false, 0, usize::MAX);
        let mut cases = Self { events, members, units, is_reversed, next, first_open };
        cases.settle_order(report)?;
        let clock = &cases.events.clock;
        if let Some(Window::Milliseconds(size)) = window.filter(|&size| cuts_across_days(size)) {
            clock.check_dates(report, "the events", |orders| cases.first_to_part(orders, size))?;
        }
        if findings.need == Need::Waits {
            clock.check_dates(report, "the waits", |orders| cases.first_to_stretch(orders))?;
        }
        report.newest_first |= cases.is_reversed;
        report.spanning += (0..cases.len()).filter(|&case| cases.spans_files(case)).count() as u64;
        Ok(cases)
    }

    fn len(&self) -> usize {
        self.events.ids.len()
    }

    fn spans_files(&self, case: usize) -> bool {
        let last =
            self.members[case].last().and_then(|&last| self.events.places.get(last as usize));
        last.is_some_and(|last| last.file() != self.events.starts[case].file())
    }

    fn settle_order(&mut self, report: &Report) -> Result<(), TraceError> {
        let clock = &self.events.clock;
        let sorting_moves = |order| self.first_to_differ([None, Some(order)]);
        let dates_move = |orders: [DateOrder; 2]| self.first_to_differ(orders.map(Some));
        match &self.events.timing {
            Timing::Logged if (0..self.len()).any(|case| self.spans_files(case)) => {
                clock.check_dates(report, "the order", dates_move)?;
            }
            Timing::None | Timing::Logged => {}
            Timing::Sorted => {
                clock.check_sorting(report, || sorting_moves(clock.orders[0]))?;
                clock.check_dates(report, "the order", dates_move)?;
                self.is_reversed = self.is_newest_first(clock.orders[0]);
            }
            Timing::Watched(heading) => {
                let moved: Option<Vec<_>> =
                    clock.orders.iter().copied().map(sorting_moves).collect();
                let Some(cases) = moved else { return Ok(()) };
                let (column, case) = (quote(heading), quote(cases[0]));
                let error = ambiguous(format!(
                    "the column {column} has times, and the rows of case {case} are not in their order"
                ));
                return Err(or_file_order(error.or_set(Setting::Time, heading, "sorts by them")));
            }
        }
        Ok(())
    }

    /// Whether time falls within cases and hardly ever rises. One case that is out of order among
    /// many with equal times shows nothing, unless time falls from case to case too.
    fn is_newest_first(&self, order: DateOrder) -> bool {
        let key = |event: u32| self.events.stamps[event as usize].key(order);
        let (mut falls, mut rises, mut long_cases) = (0, 0, 0);
        for case in 0..self.len() {
            long_cases += usize::from(self.members[case].len() > 1);
            for pair in self.members[case].windows(2) {
                let (before, after) = (key(pair[0]), key(pair[1]));
                falls += usize::from(after < before);
                rises += usize::from(after > before);
            }
        }
        let always_falls =
            || self.events.stamps.iter().rev().map(|stamp| stamp.key(order)).is_sorted();
        falls > 20 * rises && (2 * falls >= long_cases || always_falls())
    }

    /// A case's events with their times, sorted with dates read in this order, or else as they came.
    /// A text log is never sorted, but its files are merged.
    fn arrange(&self, case: usize, order: Option<DateOrder>) -> Vec<((i64, u32), usize)> {
        let Gathered { stamps, clock, places, timing, .. } = &self.events;
        let key = |event: usize| {
            stamps.get(event).map_or((0, 0), |stamp| stamp.key(order.unwrap_or(clock.orders[0])))
        };
        let mut events: Vec<_> =
            self.members[case].iter().map(|&event| (key(event as usize), event as usize)).collect();
        if self.is_reversed {
            events.reverse();
        }
        if clock.kind() == Some(Kind::Yearless) && !events.is_sorted_by_key(|event| event.0) {
            // A case that seems to last over half a year has run into the next.
            let latest = events.iter().map(|event| event.0.0).max().unwrap_or(0);
            let early = events.iter_mut().filter(|event| latest - event.0.0 > YEAR as i64 / 2);
            early.for_each(|event| event.0.0 += YEAR as i64);
        }
        let merges_files = *timing == Timing::Logged && self.spans_files(case);
        for at in (1..events.len()).filter(|_| merges_files) {
            // Each file keeps its own order.
            if places[events[at].1].file() == places[events[at - 1].1].file() {
                events[at].0 = events[at].0.max(events[at - 1].0);
            }
        }
        if merges_files || (order.is_some() && *timing != Timing::Logged) {
            // The sort is stable, so the file decides between equal times.
            events.sort_by_key(|event| event.0);
        }
        events
    }

    /// The id of the first case whose trace is not the same in two orders.
    fn first_to_differ(&self, orders: [Option<DateOrder>; 2]) -> Option<&str> {
        let symbols = |case, order| {
            self.arrange(case, order).into_iter().map(|(_, event)| self.events.symbols[event])
        };
        let case =
            (0..self.len()).find(|&case| symbols(case, orders[0]).ne(symbols(case, orders[1])))?;
        Some(self.events.ids.name(Symbol::new(case)))
    }

    /// The id of the first case whose waits are not the same in two orders.
    fn first_to_stretch(&self, orders: [DateOrder; 2]) -> Option<&str> {
        let shift = |&event: &u32| {
            let stamp = self.events.stamps.get(event as usize);
            stamp.map_or(0, |stamp| stamp.key(orders[0]).0 - stamp.key(orders[1]).0)
        };
        let case = (0..self.len()).find(|&case| {
            let first = shift(&self.members[case][0]);
            self.members[case].iter().any(|event| shift(event) != first)
        })?;
        Some(self.events.ids.name(Symbol::new(case)))
    }

    /// The id of the first case with an event that shares its window with other events in one
    /// order than in the other. A window is so many milliseconds long.
    fn first_to_part(&self, orders: [DateOrder; 2], size: NonZeroU64) -> Option<&str> {
        let (mut pairs, mut seen) = (HashSet::new(), [HashSet::new(), HashSet::new()]);
        // The windows pair off one to one as long as each new pair has two new windows.
        let mut parts = |&event: &u32| {
            let stamp = self.events.stamps.get(event as usize).copied().unwrap_or_default();
            let pair = orders.map(|order| window_at(stamp.seconds(order), size));
            pairs.insert(pair) && !(seen[0].insert(pair[0]) && seen[1].insert(pair[1]))
        };
        let case = (0..self.len()).find(|&case| self.members[case].iter().any(&mut parts))?;
        Some(self.events.ids.name(Symbol::new(case)))
    }

    /// Marks all the cases, or the last one, as cut off.
    pub fn leave_open(&mut self, all: bool, last: bool) {
        self.first_open = if all { 0 } else { self.len().saturating_sub(usize::from(last)) };
    }

    pub fn next(&mut self, trace: &mut Trace) -> Next {
        let Gathered { ids, starts, symbols, places, stamps, clock, timing, .. } = &self.events;
        let (case, order) = (self.next, (*timing == Timing::Sorted).then_some(clock.orders[0]));
        let Some(start) = starts.get(case) else { return Next::End };
        for ((seconds, nanoseconds), event) in self.arrange(case, order) {
            trace.symbols.push(symbols[event]);
            trace.details.lines.extend(places.get(event));
            let time = Some(
                super::time::stamp::Stamp::from_seconds(
                    (seconds as f64 + f64::from(nanoseconds) / 1e9) / self.units,
                )
                .time(),
            );
            trace.details.times.extend((!stamps.is_empty()).then_some(time));
        }
        trace.id.push_str(ids.name(Symbol::new(case)));
        (trace.file, trace.line, trace.cut.end) =
            (start.file(), start.line(), case >= self.first_open);
        self.next += 1;
        Next::Trace
    }
}
