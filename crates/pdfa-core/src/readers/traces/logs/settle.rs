//! Settling what a whole log's times left open. That is an error if it changes any case.

use std::num::NonZeroU64;

use hashbrown::HashSet;

use super::events::Timing;
use super::time::clock::{Clock, or_file_order};
use super::time::stamp::YEAR;
use super::windows::window_at;
use crate::log::grouper::{Grouper, Sorting};
use crate::log::{CaseKey, Report, Time};
use crate::traces::DateOrder;
use crate::traces::error::{Setting, TraceError, ambiguous, quote};

/// Puts the early dates of a case into the next year, if they have no year and the case seems to
/// last over half of one.
pub(super) fn run_into_next_year(grouper: &mut Grouper) {
    grouper.settle_direction();
    let mut events = Vec::new();
    for key in grouper.keys() {
        grouper.arrange(key, Sorting::Never, |event| grouper.details.time(event), &mut events);
        let latest = events.iter().filter_map(|event| event.0).max();
        let Some(latest) = latest.filter(|_| !events.is_sorted_by_key(|event| event.0)) else {
            continue;
        };
        for &(_, event) in &events {
            let time = &mut grouper.details.times[event as usize];
            if let Some(time) = time.as_mut().filter(|time| latest.since(**time) > YEAR / 2.0) {
                *time = time.plus_seconds(YEAR as i64);
            }
        }
    }
}

/// A whole log whose dates may still be read in several orders.
pub(super) struct Unsettled<'a> {
    pub grouper: &'a Grouper,
    pub clock: &'a Clock,
    pub report: &'a Report,
}

impl Unsettled<'_> {
    fn time(&self, event: usize, order: DateOrder) -> Option<Time> {
        self.clock.resolve(event, self.grouper.details.time(event)?, order)
    }

    fn first_case(&self, mut test: impl FnMut(CaseKey) -> bool) -> Option<&str> {
        self.grouper.keys().find(|&key| test(key)).map(|key| self.grouper.id(key))
    }

    /// Fails if the order of some case's events is in doubt.
    pub fn check_order(&self, timing: &Timing) -> Result<(), TraceError> {
        let (Self { clock, report, .. }, sorting) = (self, timing.sorting());
        let sorting_moves =
            |order| self.first_to_differ([(Sorting::Never, order), (Sorting::ByTime, order)]);
        let dates_move = |orders: [_; 2]| self.first_to_differ(orders.map(|it| (sorting, it)));
        match timing {
            Timing::None => Ok(()),
            Timing::Logged => clock.check_dates(report, "the order", dates_move),
            Timing::Sorted => {
                clock.check_sorting(report, || sorting_moves(clock.orders[0]))?;
                clock.check_dates(report, "the order", dates_move)
            }
            Timing::Watched(heading) => {
                let moved: Option<Vec<_>> =
                    clock.orders.iter().copied().map(sorting_moves).collect();
                let Some(cases) = moved else { return Ok(()) };
                let (column, case) = (quote(heading), quote(cases[0]));
                let error = ambiguous(format!(
                    "the column {column} has times, and the rows of case {case} are not in their order"
                ));
                Err(or_file_order(error.or_set(Setting::Time, heading, "sorts by them")))
            }
        }
    }

    /// The id of the first case whose trace is not the same in two readings.
    fn first_to_differ(&self, readings: [(Sorting, DateOrder); 2]) -> Option<&str> {
        let mut arranged = [Vec::new(), Vec::new()];
        self.first_case(|key| {
            for ((sorting, order), events) in readings.into_iter().zip(&mut arranged) {
                self.grouper.arrange(key, sorting, |event| self.time(event, order), events);
            }
            let symbol = |&(_, event): &(_, u32)| self.grouper.symbols[event as usize];
            arranged[0].iter().map(symbol).ne(arranged[1].iter().map(symbol))
        })
    }

    /// Fails if the time between some case's events is in doubt.
    pub fn check_waits(&self) -> Result<(), TraceError> {
        self.clock.check_dates(self.report, "the waits", |[one, other]| {
            let shift =
                |event| Some(self.time(event, one)?.seconds() - self.time(event, other)?.seconds());
            self.first_case(|key| {
                let mut shifts = self.grouper.events(key).filter_map(shift);
                shifts.next().is_some_and(|first| shifts.any(|shift| shift != first))
            })
        })
    }

    /// Fails if it is in doubt which events share a window of so many milliseconds.
    pub fn check_windows(&self, size: NonZeroU64) -> Result<(), TraceError> {
        self.clock.check_dates(self.report, "the events", |orders| {
            let (mut pairs, mut seen) = (HashSet::new(), [HashSet::new(), HashSet::new()]);
            // The two orders' windows pair off one to one while each new pair has two new windows.
            let mut parts = |event| {
                let pair = orders.map(|order| Some(window_at(self.time(event, order)?, size)));
                pairs.insert(pair) && !(seen[0].insert(pair[0]) && seen[1].insert(pair[1]))
            };
            self.first_case(|key| self.grouper.events(key).any(&mut parts))
        })
    }
}
