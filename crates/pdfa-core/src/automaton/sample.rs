//! Weighted samples of traces.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::reading::SavedReading;
use crate::internal::spread;
use crate::job::checkpoint;
use crate::{Alphabet, Symbol};

/// Counts stay exact in an `f64` up to here.
const MAX_OBSERVATIONS: u64 = 1 << 53;
/// Positions in the flat array, with one more for each trace's end, fit in 32 bits up to here.
const MAX_POSITIONS: usize = 4_000_000_000;

/// A sample is past a limit of size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SampleTooLarge {
    /// With their counts, the traces hold more than 2⁵³ symbols and ends.
    #[error("with their counts, the traces hold more than 2^53 symbols, which is the limit")]
    Counts,
    /// The distinct traces hold more than 4 billion symbols and ends.
    #[error("the distinct traces hold more than 4 billion symbols, which is the limit")]
    Symbols,
}

/// Distinct traces with their counts, in one flat array.
///
/// The alphabet and the traces are sorted, so a sample does not depend on the order in which its
/// traces came. Names that are whole numbers sort by value, before all other names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    alphabet: Alphabet,
    symbols: Vec<Symbol>,
    /// Trace i is `symbols[starts[i]..starts[i + 1]]`.
    starts: Vec<u32>,
    counts: Vec<u64>,
    separator: String,
    reading: Option<SavedReading>,
}

impl Sample {
    fn empty(alphabet: Alphabet) -> Self {
        Self {
            alphabet,
            symbols: Vec::new(),
            starts: vec![0],
            counts: Vec::new(),
            separator: " ".to_owned(),
            reading: None,
        }
    }

    /// The sample of these traces, each given as the names of its symbols.
    ///
    /// ```
    /// let sample = pdfa_core::Sample::from_traces(["b a", "a", "b a"].map(str::split_whitespace))?;
    /// assert_eq!((sample.trace_count(), sample.distinct_count()), (3, 2));
    /// # Ok::<(), pdfa_core::SampleTooLarge>(())
    /// ```
    pub fn from_traces(
        traces: impl IntoIterator<Item: IntoIterator<Item: AsRef<str>>>,
    ) -> Result<Self, SampleTooLarge> {
        let (mut alphabet, mut builder) = (Alphabet::default(), SampleBuilder::default());
        let mut symbols = Vec::new();
        for trace in traces {
            symbols.clear();
            symbols.extend(trace.into_iter().map(|name| alphabet.intern(name.as_ref())));
            builder.add(&symbols, 1)?;
        }
        Ok(builder.build(&alphabet))
    }

    fn push(&mut self, trace: impl Iterator<Item = Symbol>, count: u64) {
        self.symbols.extend(trace);
        self.starts.push(self.symbols.len() as u32);
        self.counts.push(count);
    }

    /// The symbols, seen or only declared.
    pub fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    /// What stands between symbols when a trace is read as text: nothing if they are characters.
    pub fn separator(&self) -> &str {
        &self.separator
    }

    /// The same sample with another [`separator`](Self::separator).
    pub fn with_separator(self, separator: impl Into<String>) -> Self {
        Self { separator: separator.into(), ..self }
    }

    /// How its files were read, if new files cannot be read without that.
    pub fn reading(&self) -> Option<&SavedReading> {
        self.reading.as_ref()
    }

    pub(crate) fn with_reading(self, reading: Option<SavedReading>) -> Self {
        Self { reading, ..self }
    }

    /// The index of a trace among the distinct ones.
    pub fn position(&self, trace: &[Symbol]) -> Option<usize> {
        let (mut low, mut high) = (0, self.distinct_count());
        while low < high {
            let middle = low.midpoint(high);
            match self.trace(middle).cmp(trace) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return Some(middle),
                Ordering::Greater => high = middle,
            }
        }
        None
    }

    /// The number of distinct traces.
    pub fn distinct_count(&self) -> usize {
        self.counts.len()
    }

    /// The number of traces, repeats included.
    pub fn trace_count(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// The number of symbols in all the traces, repeats included.
    pub fn symbol_count(&self) -> u64 {
        self.iter().map(|(trace, count)| trace.len() as u64 * count).sum()
    }

    /// One of the distinct traces.
    #[inline]
    pub fn trace(&self, index: usize) -> &[Symbol] {
        &self.symbols[self.starts[index] as usize..self.starts[index + 1] as usize]
    }

    /// How often one of the distinct traces came.
    #[inline]
    pub fn count(&self, index: usize) -> u64 {
        self.counts[index]
    }

    /// The distinct traces with their counts, in lexicographic order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&[Symbol], u64)> + Clone {
        (0..self.distinct_count()).map(|index| {
            // Most long jobs spend their time in passes over a sample.
            if index.is_multiple_of(256) {
                checkpoint();
            }
            (self.trace(index), self.count(index))
        })
    }
}

/// A distinct trace in the builder's table. It has enough to grow the table and to find the trace's
/// symbols with no other visit to memory, which is most of the cost in a large sample.
#[derive(Debug)]
struct Slot {
    hash: u32,
    index: u32,
    start: u32,
    end: u32,
}

/// Takes traces as a stream, and keeps each distinct one once.
#[derive(Debug)]
pub struct SampleBuilder {
    unsorted: Sample,
    slots: HashTable<Slot>,
    hasher: RandomState,
    observations: u64,
}

impl Default for SampleBuilder {
    fn default() -> Self {
        let unsorted = Sample::empty(Alphabet::default());
        Self { unsorted, slots: HashTable::new(), hasher: RandomState::default(), observations: 0 }
    }
}

impl SampleBuilder {
    /// Adds a trace `count` times.
    pub fn add(&mut self, trace: &[Symbol], count: u64) -> Result<(), SampleTooLarge> {
        if count == 0 {
            return Ok(());
        }
        let observations =
            count.saturating_mul(trace.len() as u64 + 1).saturating_add(self.observations);
        if observations > MAX_OBSERVATIONS {
            return Err(SampleTooLarge::Counts);
        }
        let Self { unsorted, slots, hasher, .. } = self;
        let hash = hasher.hash_one(trace) as u32;
        let is_same = |slot: &Slot| {
            slot.hash == hash && &unsorted.symbols[slot.start as usize..slot.end as usize] == trace
        };
        if let Some(slot) = slots.find(spread(hash), is_same) {
            unsorted.counts[slot.index as usize] += count;
        } else {
            let index = unsorted.distinct_count();
            if unsorted.symbols.len() + trace.len() + index >= MAX_POSITIONS {
                return Err(SampleTooLarge::Symbols);
            }
            unsorted.push(trace.iter().copied(), count);
            let (start, end) = (unsorted.starts[index], unsorted.starts[index + 1]);
            let slot = Slot { hash, index: index as u32, start, end };
            slots.insert_unique(spread(hash), slot, |slot| spread(slot.hash));
        }
        self.observations = observations;
        Ok(())
    }

    /// The sample, given the alphabet that the traces' symbols are from. The sample's own alphabet
    /// has the same names, sorted.
    pub fn build(self, alphabet: &Alphabet) -> Sample {
        let Self { mut unsorted, slots, .. } = self;
        drop(slots);
        let mut by_name: Vec<Symbol> = alphabet.symbols().collect();
        by_name.sort_unstable_by(|&a, &b| natural_order(alphabet.name(a), alphabet.name(b)));
        let mut sorted = Alphabet::default();
        let mut renamed = vec![Symbol::default(); alphabet.len()];
        for old in by_name {
            renamed[old.index()] = sorted.intern(alphabet.name(old));
        }
        let texts = alphabet.unusual_texts.iter();
        sorted.unusual_texts =
            texts.map(|(old, text)| (renamed[old.index()], text.clone())).collect();
        unsorted.symbols.iter_mut().for_each(|symbol| *symbol = renamed[symbol.index()]);

        let mut sample = Sample::empty(sorted);
        sample.symbols.reserve_exact(unsorted.symbols.len());
        for (_, index) in lexicographic_order(&unsorted, alphabet.len()) {
            sample.push(unsorted.trace(index).iter().copied(), unsorted.count(index));
        }
        sample
    }
}

pub(crate) fn natural_order(a: &str, b: &str) -> Ordering {
    let digits =
        |name: &str| if name.bytes().all(|b| b.is_ascii_digit()) { name.len() } else { usize::MAX };
    (digits(a), a).cmp(&(digits(b), b))
}

/// Sorts the traces' indices. Each comes with its first symbols packed into a word, which settles
/// most comparisons without a visit to the flat array.
fn lexicographic_order(sample: &Sample, alphabet_size: usize) -> Vec<(u64, usize)> {
    let bits = (alphabet_size | 1).ilog2() + 1;
    let head = |trace: &[Symbol]| {
        let code = |at: u32| trace.get(at as usize).map_or(0, |symbol| symbol.index() as u64 + 1);
        (0..u64::BITS / bits).fold(0, |packed, at| packed << bits | code(at))
    };
    let mut order: Vec<_> = sample.iter().map(|(trace, _)| head(trace)).zip(0..).collect();
    order.sort_unstable_by(|a, b| {
        a.0.cmp(&b.0).then_with(|| sample.trace(a.1).cmp(sample.trace(b.1)))
    });
    order
}
