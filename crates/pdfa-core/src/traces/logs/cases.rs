//! Events in any order, gathered into their cases once all have come.

use super::events::{EventFile, Timing};
use super::time::clock::{Clock, or_file_order};
use super::time::dates::unix_units;
use super::time::running::RunningClock;
use super::time::stamp::{DAY, Kind, Stamp, YEAR};
use crate::internal::Groups;
use crate::traces::error::{Setting, TraceError, ambiguous, quote, too_large};
use crate::traces::options::{DateOrder, ReadOptions, Window};
use crate::traces::source::{Findings, Need, Next};
use crate::traces::trace::{Place, Trace};
use crate::{Alphabet, Symbol};

const MAX_EVENTS: usize = 4_000_000_000;

/// A log's events, in flat arrays by their place in the input.
#[derive(Default)]
pub(super) struct Gathered {
    timing: Timing,
    clock: Clock,
    /// The cases' ids, in the order in which they first come, and where they do.
    ids: Alphabet,
    starts: Vec<Place>,
    cases: Vec<Symbol>,
    pub symbols: Vec<Symbol>,
    /// Each of these has one for each event, or none at all.
    places: Vec<Place>,
    stamps: Vec<Stamp>,
    /// Whether an event whose time cannot be read gets a neighbour's, as in a raw log.
    is_lenient: bool,
    /// What was wrong with the first such time, and how many there are.
    untimed: Option<(TraceError, usize)>,
}

impl Gathered {
    pub fn new(options: &ReadOptions, file: &EventFile<'_>) -> Self {
        let (timing, is_lenient) = (file.timing.clone(), file.has_messages);
        Self { timing, clock: Clock::new(options), is_lenient, ..Self::default() }
    }

    /// Whether the last event was of this case.
    pub fn was_last(&self, id: &str) -> bool {
        self.cases.last().is_some_and(|&last| self.ids.name(last) == id)
    }

    /// Adds an event, whose time comes next.
    #[inline]
    pub fn add(
        &mut self,
        id: &str,
        symbol: Symbol,
        place: Place,
        keeps_place: bool,
    ) -> Result<(), TraceError> {
        if self.symbols.len() == MAX_EVENTS {
            let problem = "the log has more than 4 billion events, which is the limit";
            return Err(too_large(problem).at(place.line()));
        }
        let same = self.cases.last().copied().filter(|&last| self.ids.name(last) == id);
        let case = same.unwrap_or_else(|| self.ids.intern(id));
        if case.index() == self.starts.len() {
            self.starts.push(place);
        }
        self.cases.push(case);
        self.symbols.push(symbol);
        self.places.extend(keeps_place.then_some(place));
        Ok(())
    }

    /// Gives the last event its time: the `text` of its field, or in a text log that of the `running` clock.
    #[inline]
    pub fn add_time(
        &mut self,
        text: &str,
        running: &RunningClock,
        line: u64,
    ) -> Result<(), TraceError> {
        let stamp = match (&self.timing, running.seconds) {
            (Timing::None, _) | (Timing::Logged, None) => return Ok(()),
            (Timing::Logged, Some(seconds)) => Ok(Stamp::from_seconds(seconds)),
            (Timing::Sorted | Timing::Watched(_), _) => self.clock.read(text, line),
        };
        match stamp {
            // Any events before the first readable time get that one too.
            Ok(stamp) => self.stamps.resize(self.symbols.len(), stamp),
            Err(_) if matches!(self.timing, Timing::Watched(_)) => {
                (self.timing, self.stamps) = (Timing::None, Vec::new());
            }
            Err(error) if self.is_lenient && self.clock.is_unreadable(text) => {
                self.untimed.get_or_insert((error, 0)).1 += 1;
                self.stamps.extend(self.stamps.last().copied());
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Groups the events, and settles their order. What the file leaves open is an error if it
    /// changes any trace.
    pub fn into_cases(
        mut self,
        window: Option<Window>,
        findings: &mut Findings,
    ) -> Result<Cases, TraceError> {
        let report = &mut findings.report;
        match self.untimed.take() {
            Some((error, count)) if 2 * count > self.symbols.len() => return Err(error),
            Some((_, count)) => report.untimed += count as u64,
            None => {}
        }
        let cases = std::mem::take(&mut self.cases);
        let members = Groups::new(self.ids.len(), cases.iter().map(|case| case.index()).zip(0..));
        drop(cases);
        let first = self.stamps.first().filter(|_| self.clock.kind() == Some(Kind::Number));
        let units = first.map_or(Some(1.0), |number| unix_units(number.seconds as f64));
        if self.timing != Timing::Logged {
            report.has_dates = units.is_some() && !self.stamps.is_empty();
        }
        let (units, is_reversed, next, first_open) = (units.unwrap_or(1.0), false, 0, usize::MAX);
        let mut cases = Cases { events: self, members, units, is_reversed, next, first_open };
        cases.settle_order()?;
        let clock = &cases.events.clock;
        if window.is_some_and(cuts_across_days) {
            clock.check_dates("the events", |orders| cases.first_to_shift(orders, |_| 0))?;
        } else if findings.need == Need::Waits {
            clock.check_dates("the waits", |orders| cases.first_to_shift(orders, |first| first))?;
        }
        report.newest_first |= cases.is_reversed;
        report.spanning += (0..cases.len()).filter(|&case| cases.spans_files(case)).count() as u64;
        Ok(cases)
    }
}

/// Whether a date decides where such windows end.
fn cuts_across_days(window: Window) -> bool {
    matches!(window, Window::Milliseconds(size) if DAY as u64 * 1_000 % size != 0)
}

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
    fn len(&self) -> usize {
        self.events.ids.len()
    }

    fn spans_files(&self, case: usize) -> bool {
        let last =
            self.members[case].last().and_then(|&last| self.events.places.get(last as usize));
        last.is_some_and(|last| last.file() != self.events.starts[case].file())
    }

    fn settle_order(&mut self) -> Result<(), TraceError> {
        let clock = &self.events.clock;
        let sorting_moves = |order| self.first_to_differ([None, Some(order)]);
        match &self.events.timing {
            Timing::None | Timing::Logged => {}
            Timing::Sorted => {
                clock.check_sorting(|| sorting_moves(clock.orders[0]))?;
                clock.check_dates("the order", |orders| self.first_to_differ(orders.map(Some)))?;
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
        if order.is_some() || merges_files {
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

    /// The id of the first case with an event whose time moves, between two orders, by other than is
    /// `allowed`, given how far the case's first event moves.
    fn first_to_shift(&self, orders: [DateOrder; 2], allowed: fn(i64) -> i64) -> Option<&str> {
        let shift = |&event: &u32| {
            let stamp = self.events.stamps.get(event as usize);
            stamp.map_or(0, |stamp| stamp.key(orders[0]).0 - stamp.key(orders[1]).0)
        };
        let case = (0..self.len()).find(|&case| {
            let allowed = allowed(shift(&self.members[case][0]));
            self.members[case].iter().any(|event| shift(event) != allowed)
        })?;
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
            trace.places.extend(places.get(event));
            let time = (seconds as f64 + f64::from(nanoseconds) / 1e9) / self.units;
            trace.times.extend((!stamps.is_empty()).then_some(time));
        }
        trace.id.push_str(ids.name(Symbol::new(case)));
        (trace.file, trace.line, trace.open) =
            (start.file(), start.line(), case >= self.first_open);
        self.next += 1;
        Next::Trace
    }
}
