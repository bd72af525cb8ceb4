//! One event, and the columns that hold many.

use super::time::Time;
use super::values::{Slot, Value, Values};
use crate::Symbol;

/// A line of one of a log's files. The default stands for no line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileLine(u64);

impl FileLine {
    const LINE_BITS: u32 = 44;

    /// A line, from 1, of the file with this index in [`Report::files`](super::Report::files).
    pub fn new(file: usize, line: u64) -> Self {
        Self((file as u64) << Self::LINE_BITS | line)
    }

    /// The file's index.
    pub fn file(self) -> usize {
        (self.0 >> Self::LINE_BITS) as usize
    }

    /// The line, from 1.
    pub fn line(self) -> u64 {
        self.0 & ((1 << Self::LINE_BITS) - 1)
    }
}

/// Something that happened in a case.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Event<'a> {
    /// What happened.
    pub symbol: Symbol,
    /// When it happened, or when it ended if it has a start.
    pub time: Option<Time>,
    /// When it started, if it took time.
    pub start: Option<Time>,
    /// Its lifecycle transition, such as `start`, or nothing. Only
    /// [`Log::activities`](super::Log::activities) looks at it.
    pub transition: &'a str,
    /// What tells this execution of the activity from others in its case, or nothing.
    pub instance: &'a str,
    /// Where it is written.
    pub line: FileLine,
    /// What else it says.
    pub values: &'a [(Slot, Value<'a>)],
}

impl Event<'_> {
    /// An event of which only the symbol is known.
    pub fn new(symbol: Symbol) -> Self {
        Self { symbol, ..Self::default() }
    }
}

/// The lines, times, starts and values of some events. A [`Case`](super::Case) shows them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Details {
    // Each of these three is empty while no event has one, and then has an entry for every event.
    pub(crate) lines: Vec<FileLine>,
    pub(crate) times: Vec<Option<Time>>,
    pub(crate) starts: Vec<Option<Time>>,
    pub(super) values: Values,
    /// What few logs have, in the slots below.
    lifecycle: Values,
}

const TRANSITION: usize = 0;
const INSTANCE: usize = 1;
const SUSPENDED: usize = 2;

/// Adds the entry for the event with index `at`, unless it and all before it are the default.
#[inline]
pub(crate) fn push_sparse<T: Copy + Default + PartialEq>(column: &mut Vec<T>, at: usize, entry: T) {
    if !column.is_empty() || entry != T::default() {
        if column.len() < at {
            column.resize(at, T::default());
        }
        column.push(entry);
    }
}

impl Details {
    /// Adds those of the next event, whose index is `at`.
    #[inline]
    pub(crate) fn push(&mut self, at: usize, event: &Event<'_>) {
        push_sparse(&mut self.lines, at, event.line);
        push_sparse(&mut self.times, at, event.time);
        push_sparse(&mut self.starts, at, event.start);
        event.values.iter().for_each(|&value| self.values.push(at, value));
        // An event means `complete` by default.
        if !event.transition.is_empty() && !event.transition.eq_ignore_ascii_case("complete") {
            self.lifecycle.push(at, (Slot::new(TRANSITION), Value::Text(event.transition)));
        }
        if !event.instance.is_empty() {
            self.lifecycle.push(at, (Slot::new(INSTANCE), Value::Text(event.instance)));
        }
    }

    /// Notes for how many seconds the last event's activity was suspended.
    pub(super) fn set_suspended(&mut self, at: usize, seconds: f64) {
        if seconds > 0.0 {
            self.lifecycle.push(at, (Slot::new(SUSPENDED), Value::Number(seconds)));
        }
    }

    /// An event's transition, its instance, and the seconds for which it was suspended.
    #[inline]
    pub(super) fn lifecycle(&self, event: usize) -> (&str, &str, f64) {
        let mut found = ("", "", 0.0);
        for (slot, value) in self.lifecycle.of(event) {
            match (slot.index(), value) {
                (TRANSITION, Value::Text(text)) => found.0 = text,
                (_, Value::Text(text)) => found.1 = text,
                (_, Value::Number(seconds)) => found.2 = seconds,
            }
        }
        found
    }

    /// Whether any event has a transition other than `complete`.
    pub(super) fn has_lifecycle(&self) -> bool {
        self.lifecycle.has(Slot::new(TRANSITION))
    }

    /// Like [`Self::push`], for the event that has this index in other columns.
    #[inline]
    pub(super) fn copy(&mut self, at: usize, other: &Self, event: usize) {
        push_sparse(&mut self.lines, at, other.lines.get(event).copied().unwrap_or_default());
        push_sparse(&mut self.times, at, other.time(event));
        push_sparse(&mut self.starts, at, other.starts.get(event).copied().flatten());
        for (own, other) in
            [(&mut self.values, &other.values), (&mut self.lifecycle, &other.lifecycle)]
        {
            if !other.is_empty() {
                other.of(event).for_each(|value| own.push(at, value));
            }
        }
    }

    /// Adds to the values of each of so many events those that `more` gives for its index.
    /// A slot that the event has already keeps its value.
    #[cfg(feature = "raw-logs")]
    pub(crate) fn add_values(
        &mut self,
        events: usize,
        mut more: impl FnMut(usize, &mut dyn FnMut((Slot, Value<'_>))),
    ) {
        // Mostly there are none, and the buffers can stay.
        let before = if self.values.is_empty() {
            Values::default()
        } else {
            std::mem::take(&mut self.values)
        };
        for event in 0..events {
            before.of(event).for_each(|value| self.values.push(event, value));
            more(event, &mut |value| {
                if before.of(event).all(|(slot, _)| slot != value.0) {
                    self.values.push(event, value);
                }
            });
        }
    }

    #[inline]
    pub(crate) fn has_times_or_values(&self) -> bool {
        !self.times.is_empty() || !self.values.is_empty()
    }

    #[inline]
    pub(crate) fn time(&self, event: usize) -> Option<Time> {
        self.times.get(event).copied().flatten()
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.lines.clear();
        self.times.clear();
        self.starts.clear();
        self.values.clear();
        self.lifecycle.clear();
    }
}
