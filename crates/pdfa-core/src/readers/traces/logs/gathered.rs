//! All the events of a log, held until its input ends.

use super::cuts::Windows;
use super::events::{EventFile, Timing};
use super::time::clock::Clock;
use super::time::running::RunningClock;
use super::time::stamp::Stamp;
use crate::log::FileLine;
use crate::traces::error::{TraceError, too_large};
use crate::traces::source::Findings;
use crate::traces::{DateOrder, ReadOptions};
use crate::{Alphabet, Symbol};

const MAX_EVENTS: usize = 4_000_000_000;
/// A text log's dates are not in an order under which it lasts this many times as long as under
/// another. Taking days for months or for years stretches it far more.
const MAX_STRETCH: i64 = 4;

/// A log's events, in flat arrays by their place in the input.
#[derive(Default)]
pub(super) struct Gathered {
    pub timing: Timing,
    pub clock: Clock,
    /// The cases' ids, in the order in which they first come, and where they do.
    pub ids: Alphabet,
    pub starts: Vec<FileLine>,
    pub cases: Vec<Symbol>,
    pub symbols: Vec<Symbol>,
    /// Each of these has one for each event, or none at all.
    pub places: Vec<FileLine>,
    pub stamps: Vec<Stamp>,
    /// Whether an event whose time cannot be read gets a neighbour's, as in a raw log.
    is_lenient: bool,
    /// Whether a text log has shown dates in two orders, as when its files come from two machines.
    mixes_orders: bool,
    /// What was wrong with the first time that could not be read, and how many there are.
    pub untimed: Option<(TraceError, usize)>,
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
        place: FileLine,
        keeps_place: bool,
    ) -> Result<(), TraceError> {
        if self.symbols.len() == MAX_EVENTS {
            let problem = "the log has more than 4 billion events, which is the limit";
            return Err(too_large(problem).at(place.line()));
        }
        self.join(id, place);
        self.symbols.push(symbol);
        self.places.extend(keeps_place.then_some(place));
        Ok(())
    }

    /// Notes the next event's case.
    #[inline]
    fn join(&mut self, id: &str, place: FileLine) {
        let same = self.cases.last().copied().filter(|&last| self.ids.name(last) == id);
        let case = same.unwrap_or_else(|| self.ids.intern(id));
        if case.index() == self.starts.len() {
            self.starts.push(place);
        }
        self.cases.push(case);
    }

    /// Gives the last event its time: the `text` of its field, or in a text log that of the `running` clock.
    #[inline]
    pub fn add_time(
        &mut self,
        text: &str,
        running: &RunningClock,
        place: FileLine,
    ) -> Result<(), TraceError> {
        let stamp = match (&self.timing, running.stamp) {
            (Timing::None, _) | (Timing::Logged, None) => return Ok(()),
            (Timing::Logged, Some(stamp)) => {
                self.mixes_orders =
                    self.mixes_orders || self.clock.narrow(stamp, &running.text, place).is_err();
                // With no one order to settle on, the running clock's guess is the best there is.
                let guess = running.seconds.filter(|_| self.mixes_orders);
                Ok(guess.map_or(stamp, Stamp::from_seconds))
            }
            (Timing::Sorted | Timing::Watched(_), _) => self.clock.read(text, place),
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

    /// The seconds from the first time to the last, with dates read in this order.
    fn span(&self, order: DateOrder) -> i64 {
        let times = self.stamps.iter().map(|stamp| stamp.key(order).0);
        times.clone().max().unwrap_or(0) - times.min().unwrap_or(0)
    }

    /// A text log is written as things happen, which rules out more orders than its dates alone do.
    pub fn rule_out_stretched_orders(&mut self) {
        if self.timing == Timing::Logged && self.stamps.iter().any(|it| it.open_date.is_some()) {
            let spans: Vec<_> = self.clock.orders.iter().map(|&order| self.span(order)).collect();
            let least = *spans.iter().min().expect("an order is left");
            let mut spans = spans.into_iter();
            self.clock.orders.retain(|_| spans.next() <= Some(MAX_STRETCH.saturating_mul(least)));
        }
    }

    /// Windows of time were cut as the events came, by a guess at the order of each date's parts.
    /// This cuts them by what all the dates show. Every event must have its place.
    pub fn cut_again(&mut self, windows: &mut Windows, findings: &Findings) {
        // Orders that are still open differ only in the windows' numbers, or else are an error.
        let orders = self.clock.orders.iter().copied();
        let order = orders.min_by_key(|&order| self.span(order)).expect("an order is left");
        (self.ids, self.starts, self.cases) = Default::default();
        for event in 0..self.stamps.len() {
            let (place, stamp) = (self.places[event], self.stamps[event]);
            if event == 0
                || (findings.keeps_files_apart && place.file() != self.places[event - 1].file())
            {
                windows.restart();
            }
            let (id, _) = windows.of(Some(stamp.seconds(order)), stamp.open_date.is_none());
            self.join(&findings.qualified(id, place.file()), place);
        }
    }
}
