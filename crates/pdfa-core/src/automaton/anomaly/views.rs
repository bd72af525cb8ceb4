//! The three views of a trace, and the measures of surprise that are taken of them.

use serde::{Deserialize, Serialize};

use crate::{Alphabet, Symbol};

/// A run is written so many symbols at a time, and the next run overwrites the excess. Most runs
/// then take one write, and the processor need not guess their lengths.
const CHUNK: usize = 8;
/// A symbol is *usual* if this share of the traces have it.
const USUAL_SHARE: f64 = 0.95;

/// A way to write a trace down. Each has an automaton of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// As it is.
    Order,
    /// Sorted, with the most widespread symbols first, so that each count is a run of repeats.
    Counts,
    /// Sorted likewise, with each symbol once.
    Set,
}

impl View {
    /// The views, in the order in which tables hold them.
    pub const ALL: [Self; 3] = [Self::Order, Self::Counts, Self::Set];
}

/// One number that says how surprising a trace is, in nats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// The least likely step under the model that holds the rule.
    ModelStep,
    /// The least likely step of [`View::Order`].
    OrderStep,
    /// The mean step of [`View::Order`].
    Order,
    /// The least likely run of [`View::Counts`].
    Counts,
    /// The mean step of [`View::Set`].
    Set,
    /// The rarest symbol that the trace has, or the most widespread one that it lacks.
    Presence,
}

impl Measure {
    /// The view whose automaton it needs.
    pub fn view(self) -> Option<View> {
        match self {
            Self::OrderStep | Self::Order => Some(View::Order),
            Self::Counts => Some(View::Counts),
            Self::Set => Some(View::Set),
            Self::ModelStep | Self::Presence => None,
        }
    }

    /// Its value, given the log-probabilities of the steps of its view, with the stop last.
    #[inline]
    pub fn of_steps(self, views: &Views, steps: impl Iterator<Item = f64>) -> f64 {
        match self {
            Self::Order | Self::Set => {
                let (sum, count) = steps.fold((0.0, 0.0), |(sum, n), step| (sum - step, n + 1.0));
                sum / count
            }
            Self::Counts => views.worst_run(steps),
            _ => steps.fold(0.0, |worst, step| worst.max(-step)),
        }
    }
}

/// The symbols of a trace that no training trace had.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Novelty {
    /// There are none.
    #[default]
    None,
    /// They are an event or two added to all the usual symbols, as when a key is renewed once a day.
    OneOff,
    /// They are more, or take the place of a usual symbol.
    More,
}

/// The symbols that the views tell apart, and how widespread each symbol was in training.
///
/// The views are written in *codes*. A symbol's code is its place in `ranked`, and the next code
/// stands for all other symbols, unseen ones included.
#[derive(Clone, Debug, PartialEq)]
pub struct Vocabulary {
    /// The most widespread come first.
    pub(super) ranked: Vec<Symbol>,
    /// The number of training traces. It is 0 if the spreads are not known.
    pub(super) traces: u64,
    /// How many of them had each symbol of the alphabet.
    pub(super) spreads: Vec<u64>,
    /// How many symbols were in just one.
    pub(super) singles: u64,
    codes: Vec<Symbol>,
}

impl Vocabulary {
    /// There is a spread for each symbol of the alphabet, and `ranked` holds no other symbol.
    pub fn new(ranked: Vec<Symbol>, traces: u64, spreads: Vec<u64>) -> Self {
        let mut codes = vec![Symbol::new(ranked.len()); spreads.len()];
        for (code, symbol) in ranked.iter().enumerate() {
            codes[symbol.index()] = Symbol::new(code);
        }
        let singles = spreads.iter().filter(|&&spread| spread == 1).count() as u64;
        Self { ranked, traces, spreads, singles, codes }
    }

    /// The number of codes.
    pub fn code_count(&self) -> usize {
        self.ranked.len() + 1
    }

    /// The alphabet of the views' automata.
    pub fn code_alphabet(&self) -> Alphabet {
        Alphabet::new((0..self.code_count()).map(|code| code.to_string())).expect("numbers differ")
    }

    /// A symbol's code.
    #[inline]
    pub fn code(&self, symbol: Symbol) -> Symbol {
        self.codes.get(symbol.index()).copied().unwrap_or(Symbol::new(self.ranked.len()))
    }

    /// How many training traces had a symbol.
    #[inline]
    pub fn spread(&self, symbol: Symbol) -> u64 {
        self.spreads.get(symbol.index()).copied().unwrap_or(0)
    }

    /// What a trace has that no other training trace had. `own` is 1 for a training trace, and else 0.
    pub fn novelty(&self, trace: &[Symbol], own: u64) -> Novelty {
        let is_usual =
            |symbol: &&Symbol| self.spread(**symbol) as f64 >= USUAL_SHARE * self.traces as f64;
        let lacks_nothing = || self.ranked.iter().take_while(is_usual).all(|it| trace.contains(it));
        match trace.iter().filter(|&&symbol| self.spread(symbol) <= own).count() {
            0 => Novelty::None,
            1 | 2 if lacks_nothing() => Novelty::OneOff,
            _ => Novelty::More,
        }
    }

    /// The most widespread symbol that a trace lacks.
    #[inline]
    pub(super) fn first_absent(&self, views: &Views) -> Option<Symbol> {
        let set = views.of(View::Set).iter().enumerate();
        self.ranked.get(set.take_while(|(at, code)| code.index() == *at).count()).copied()
    }

    /// [`Measure::Presence`]. `own` is 1 for a training trace, which must not count itself. What
    /// a cut trace lacks may be in the part that is cut off.
    #[inline]
    pub fn presence(&self, views: &Views, own: u64, is_cut: bool) -> f64 {
        let absent = self.first_absent(views).filter(|_| !is_cut);
        let lacking = self.traces - absent.map_or(0, |symbol| self.spread(symbol));
        let alike = lacking.min(views.least_spread) - own;
        (((self.traces - own) as f64 + 1.0) / (alike as f64 + 0.5)).ln()
    }
}

/// One trace in all three views. Its buffers serve trace after trace.
#[derive(Clone, Debug, Default)]
pub struct Views {
    sequences: [Vec<Symbol>; 3],
    least_spread: u64,
    novelty: Novelty,
    /// A count and a bit for each code, all 0 between traces. They sort without comparisons.
    tallies: Vec<usize>,
    present: Vec<u64>,
}

impl Views {
    /// Makes these the views of `trace`.
    #[inline]
    pub fn arrange(&mut self, trace: &[Symbol], vocabulary: &Vocabulary) {
        self.tallies.resize(vocabulary.code_count(), 0);
        self.present.resize(vocabulary.code_count().div_ceil(64), 0);
        self.sequences.iter_mut().for_each(Vec::clear);
        let [order, counts, set] = &mut self.sequences;
        let mut least_spread = u64::MAX;
        order.extend(trace.iter().map(|&symbol| {
            let code = vocabulary.code(symbol);
            least_spread = least_spread.min(vocabulary.spread(symbol));
            self.tallies[code.index()] += 1;
            self.present[code.index() / 64] |= 1 << (code.index() % 64);
            code
        }));
        self.least_spread = least_spread;
        self.novelty = if least_spread == 0 { vocabulary.novelty(trace, 0) } else { Novelty::None };
        counts.resize(trace.len() + CHUNK, Symbol::default());
        let mut end = 0;
        for (word, bits) in self.present.iter_mut().enumerate() {
            while *bits != 0 {
                let code = Symbol::new(64 * word + bits.trailing_zeros() as usize);
                *bits &= *bits - 1;
                let length = std::mem::take(&mut self.tallies[code.index()]);
                set.push(code);
                for start in (end..end + length).step_by(CHUNK) {
                    counts[start..start + CHUNK].fill(code);
                }
                end += length;
            }
        }
        counts.truncate(end);
    }

    /// The trace in one view, as codes.
    #[inline]
    pub fn of(&self, view: View) -> &[Symbol] {
        &self.sequences[view as usize]
    }

    /// What it has that no training trace had.
    pub(super) fn novelty(&self) -> Novelty {
        self.novelty
    }

    /// The runs of [`View::Counts`].
    pub(super) fn runs(&self) -> impl Iterator<Item = &[Symbol]> {
        self.of(View::Counts).chunk_by(|a, b| a == b)
    }

    /// The surprise of the least likely run, given the steps of [`View::Counts`]. A run's steps
    /// are its repeats, and the one that ends it.
    #[inline]
    fn worst_run(&self, mut steps: impl Iterator<Item = f64>) -> f64 {
        let (mut last, mut run, mut worst) = (None, 0.0, 0.0);
        steps.next();
        for (code, step) in self.of(View::Counts).iter().zip(steps) {
            let goes_on = last.replace(code) == Some(code);
            run = std::hint::select_unpredictable(goes_on, run, 0.0) - step;
            worst = if run > worst { run } else { worst };
        }
        worst
    }
}
