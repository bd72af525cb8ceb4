//! A trace as a file gives it.

use crate::{Alphabet, Symbol};

/// A line of one of the files that are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place(u64);

impl Place {
    const LINE_BITS: u32 = 44;

    pub(super) fn new(file: usize, line: u64) -> Self {
        Self((file as u64) << Self::LINE_BITS | line)
    }

    /// The file's index in [`Report::files`](super::Report::files).
    pub fn file(self) -> usize {
        (self.0 >> Self::LINE_BITS) as usize
    }

    /// The line, from 1.
    pub fn line(self) -> u64 {
        self.0 & ((1 << Self::LINE_BITS) - 1)
    }
}

/// A trace as a file gives it. [`TraceReader::read`](super::TraceReader::read) reuses its buffers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    /// Its symbols, from the reader's alphabet.
    pub symbols: Vec<Symbol>,
    /// Its case id, or nothing if the file gives it none.
    pub id: String,
    /// Its place among all the traces read, from 1.
    pub number: u64,
    /// How many traces it stands for: 1, unless JSON lines say otherwise.
    pub count: u64,
    /// Its Abbadingo label.
    pub label: Option<i64>,
    /// The file in which it starts, as an index in [`Report::files`](super::Report::files).
    pub file: usize,
    /// The line on which it starts, from 1.
    pub line: u64,
    /// Where each event stands, or nothing if the whole trace is one row.
    pub places: Vec<Place>,
    /// Each event's time, or nothing. These are seconds since 1970 if the file
    /// [has dates](super::Report::has_dates), and else the file's own numbers.
    pub times: Vec<f64>,
    /// Whether the input stopped before the trace was known to have ended.
    pub open: bool,
}

impl Trace {
    /// Whether to learn from it: it is not labelled as negative (0) or unknown (-1).
    pub fn is_positive(&self) -> bool {
        !matches!(self.label, Some(0 | -1))
    }

    /// Where the event with this index stands. Past the end, that is where the last event does.
    pub fn place_of(&self, step: usize) -> Place {
        let own = self.places.get(step).or(self.places.last());
        own.copied().unwrap_or(Place::new(self.file, self.line))
    }

    /// Puts the events in the order of their times, keeping that of equal ones. Returns whether any moved.
    pub(super) fn sort_by_time(&mut self) -> bool {
        if self.times.is_sorted() {
            return false;
        }
        let mut order: Vec<_> = (0..self.times.len()).collect();
        order.sort_by(|&a, &b| self.times[a].total_cmp(&self.times[b]));
        self.symbols = order.iter().map(|&event| self.symbols[event]).collect();
        self.places = order.iter().map(|&event| self.places[event]).collect();
        self.times.sort_by(f64::total_cmp);
        true
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.symbols.clear();
        self.id.clear();
        self.places.clear();
        self.times.clear();
        (self.count, self.label, self.open) = (1, None, false);
    }
}

/// A name that is not in an alphabet.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not in the alphabet")]
pub struct UnknownSymbol(pub String);

impl Alphabet {
    /// The trace whose symbols have these names.
    ///
    /// ```
    /// let alphabet = pdfa_core::Alphabet::new(["open", "close"])?;
    /// assert_eq!(alphabet.trace("open close open".split(' '))?.len(), 3);
    /// assert!(alphabet.trace(["read"]).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn trace(
        &self,
        names: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Vec<Symbol>, UnknownSymbol> {
        let symbol = |name: &str| self.get(name).ok_or_else(|| UnknownSymbol(name.to_owned()));
        names.into_iter().map(|name| symbol(name.as_ref())).collect()
    }
}
