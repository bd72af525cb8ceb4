//! Events in any order, gathered into their cases once all have come.

use super::events::Timing;
use super::time::clock::{Clock, or_file_order};
use super::time::dates::unix_units;
use super::time::stamp::{DAY, Kind, Stamp, YEAR};
use crate::internal::Groups;
use crate::traces::error::{Fault, Setting, TraceError, ambiguous, quote};
use crate::traces::options::{DateOrder, ReadOptions, Window};
use crate::traces::source::{Findings, Next};
use crate::traces::trace::{Place, Trace};
use crate::{Alphabet, Symbol};

const MAX_EVENTS: usize = 4_000_000_000;

/// A log's events, in flat arrays by their place in the input.
pub(super) struct Gathered {
    timing: Timing,
    clock: Clock,
    /// The cases' ids, in the order in which they first come, and where they do.
    ids: Alphabet,
    starts: Vec<Place>,
    cases: Vec<Symbol>,
    symbols: Vec<Symbol>,
    /// Each of these has one for each event, or none at all.
    places: Vec<Place>,
    stamps: Vec<Stamp>,
    /// Whether an event whose time cannot be read gets a neighbour's, as in a raw log.
    is_lenient: bool,
    /// What was wrong with the first such time, and how many there are.
    untimed: Option<(TraceError, usize)>,
    /// Whether windows of time are cut across days, so that a date decides where they end.
    cuts_across_days: bool,
}

impl Gathered {
    pub fn new(options: &ReadOptions, timing: Timing, is_lenient: bool) -> Self {
        let (ids, starts, cases, symbols, places, stamps, untimed) = Default::default();
        let cuts_across_days = matches!(options.window,
            Some(Window::Milliseconds(size)) if DAY as u64 * 1_000 % size != 0);
        Self {
            timing,
            clock: Clock::new(options),
            ids,
            starts,
            cases,
            symbols,
            places,
            stamps,
            is_lenient,
            untimed,
            cuts_across_days,
        }
    }

    /// Whether the last event was of this case.
    pub fn was_last(&self, id: &str) -> bool {
        self.cases.last().is_some_and(|&last| self.ids.name(last) == id)
    }

    /// `time` is the event's own text, and the seconds that a running clock made of it, if one ran.
    #[inline]
    pub fn add(
        &mut self,
        id: &str,
        symbol: Symbol,
        place: Place,
        keeps_place: bool,
        (time, seconds): (&str, Option<f64>),
    ) -> Result<(), TraceError> {
        if self.symbols.len() == MAX_EVENTS {
            let problem = "the log has more than 4 billion events, which is the limit";
            return Err(Fault::TooLarge(problem.to_owned()).at(place.line()));
        }
        let same = self.cases.last().copied().filter(|&last| self.ids.name(last) == id);
        let case = same.unwrap_or_else(|| self.ids.intern(id));
        if case.index() == self.starts.len() {
            self.starts.push(place);
        }
        self.cases.push(case);
        self.symbols.push(symbol);
        self.places.extend(keeps_place.then_some(place));
        match (&self.timing, seconds) {
            (Timing::None, _) | (Timing::Logged, None) => {}
            (Timing::Logged, Some(seconds)) => {
                self.stamps.resize(self.symbols.len(), Stamp::from_seconds(seconds))
            }
            (Timing::Sorted, _) => match self.clock.read(time, place.line()) {
                Ok(stamp) if self.untimed.is_none() => self.stamps.push(stamp),
                // The events before the first readable time get that one.
                Ok(stamp) => self.stamps.resize(self.symbols.len(), stamp),
                Err(error) if self.is_lenient && self.clock.is_unreadable(time) => {
                    self.untimed.get_or_insert((error, 0)).1 += 1;
                    self.stamps.extend(self.stamps.last().copied());
                }
                Err(error) => return Err(error),
            },
            (Timing::Watched(_), _) => match self.clock.read(time, place.line()) {
                Ok(stamp) => self.stamps.push(stamp),
                Err(_) => (self.timing, self.stamps) = (Timing::None, Vec::new()),
            },
        }
        Ok(())
    }

    pub fn symbols_mut(&mut self) -> &mut [Symbol] {
        &mut self.symbols
    }

    /// Groups the events, and settles their order. What the file leaves open is an error if it
    /// changes any trace.
    pub fn into_cases(mut self, findings: &mut Findings) -> Result<Cases, TraceError> {
        let report = &mut findings.report;
        match self.untimed.take() {
            Some((error, count)) if 2 * count > self.symbols.len() => return Err(error),
            Some((_, count)) => report.untimed += count as u64,
            None => {}
        }
        let cases = std::mem::take(&mut self.cases);
        let members = Groups::new(self.ids.len(), cases.iter().map(|case| case.index()).zip(0..));
        drop(cases);
        let order = self.clock.orders[0];
        let first = self.stamps.first().filter(|_| self.clock.kind() == Some(Kind::Number));
        let units = first.map_or(Some(1.0), |number| unix_units(number.seconds(order)));
        if self.timing != Timing::Logged {
            report.has_dates = units.is_some() && !self.stamps.is_empty();
        }
        let (units, is_reversed, next, first_open) = (units.unwrap_or(1.0), false, 0, usize::MAX);
        let mut cases = Cases {
            events: self,
            members,
            order: Some(order),
            units,
            is_reversed,
            next,
            first_open,
        };
        cases.settle_order()?;
        let Gathered { clock, cuts_across_days, .. } = &cases.events;
        if *cuts_across_days {
            clock.check_dates("the events", |orders| cases.first_to_shift(orders, |_| 0))?;
        } else if findings.wants_waits {
            clock.check_dates("the waits", |orders| cases.first_to_shift(orders, |first| first))?;
        }
        report.newest_first |= cases.is_reversed;
        report.spanning += (0..cases.len()).filter(|&case| cases.spans_files(case)).count() as u64;
        Ok(cases)
    }
}

pub(super) struct Cases {
    events: Gathered,
    /// Each case's events, in the order of the input.
    members: Groups<u32>,
    /// How to read the dates that sort a case's events. With none, the input's order holds.
    order: Option<DateOrder>,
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
        match &self.events.timing {
            Timing::None | Timing::Logged => self.order = None,
            Timing::Sorted => {
                clock.check(|orders| self.first_to_differ(orders))?;
                self.is_reversed = self.is_newest_first(clock.orders[0]);
            }
            Timing::Watched(heading) => {
                let differing =
                    clock.orders.iter().map(|&order| self.first_to_differ([None, Some(order)]));
                if let Some(cases) = differing.collect::<Option<Vec<_>>>() {
                    let (column, case) = (quote(heading), quote(cases[0]));
                    let problem = format!(
                        "the column {column} has times, and the rows of case {case} are not in their order"
                    );
                    return Err(or_file_order(ambiguous(problem).or_set(
                        Setting::Time,
                        heading,
                        "sorts by them",
                    )));
                }
                self.order = None;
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
                (falls, rises) =
                    (falls + usize::from(after < before), rises + usize::from(after > before));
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
        let (Gathered { ids, starts, symbols, places, stamps, .. }, case) =
            (&self.events, self.next);
        let Some(start) = starts.get(case) else { return Next::End };
        for ((seconds, nanoseconds), event) in self.arrange(case, self.order) {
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
