//! What is wrong with a trace, as data and in words.

use std::ops::RangeInclusive;

use crate::escape::STOP;
use crate::internal::{counted, figure, grouped, percent};
use crate::log::{Case, FileLine};
use crate::{Alphabet, Outcome, Step, Symbol};

/// Why a trace is unusual.
#[derive(Clone, Debug, PartialEq)]
pub struct Reason {
    /// One to three causes, with the main one first.
    pub causes: Vec<Cause>,
}

/// One thing that is wrong with a trace, and where.
#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    /// The number of symbols before the step to blame. It is the trace's length for the stop.
    pub position: usize,
    /// The line of that step, if the trace came as a [`Case`].
    pub line: FileLine,
    /// What is wrong there.
    pub finding: Finding,
    /// The likeliest outcomes of that step with their probabilities, if another came.
    pub expected: Vec<(Outcome, f64)>,
}

/// What is wrong with a trace.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Finding {
    /// No training trace had this symbol.
    Unknown(Symbol),
    /// The step is unlikely at this point of the trace.
    Step {
        /// What came.
        outcome: Outcome,
        /// Its probability, which may be 0.
        probability: f64,
    },
    /// Few training traces had this symbol.
    Rare {
        /// Which.
        symbol: Symbol,
        /// How many had it.
        spread: u64,
        /// How many there were.
        traces: u64,
    },
    /// The symbol does not go with the trace's more widespread ones.
    Foreign {
        /// Which.
        symbol: Symbol,
        /// The share of such traces that have it, if that is known.
        share: Option<f64>,
    },
    /// The trace lacks a symbol that similar traces have.
    Missing {
        /// Which.
        symbol: Symbol,
        /// The share of such traces that have it, if that is known.
        share: Option<f64>,
    },
    /// A symbol comes too often, or too seldom.
    Count {
        /// Which.
        symbol: Symbol,
        /// How often it comes.
        count: usize,
        /// How often it comes in most similar traces.
        usual: RangeInclusive<usize>,
    },
}

/// What causes have in common if they differ only in their places and figures. Cases can be
/// grouped by it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CauseKey {
    kind: &'static str,
    /// The symbol to blame, or `None` for the stop.
    symbol: Option<Symbol>,
    detail: String,
}

const UNKNOWN: &str = "unknown symbol";

impl CauseKey {
    /// A heading for the causes with this key, such as `missing: Pay`.
    pub fn describe(&self, alphabet: &Alphabet) -> String {
        let name = self.symbol.map_or(STOP, |symbol| alphabet.name(symbol));
        format!("{}: {name}{}", self.kind, self.detail)
    }

    /// Whether the cause is a symbol that no training trace had.
    pub fn is_unknown_symbol(&self) -> bool {
        self.kind == UNKNOWN
    }
}

impl Reason {
    /// Blames a step of a case, for a model with an alphabet of `known` symbols.
    pub fn of_step(step: Step, known: usize, case: Case<'_>) -> Self {
        Self { causes: vec![Cause::of_step(step, known)] }.in_lines_of(case)
    }

    pub(super) fn in_lines_of(mut self, case: Case<'_>) -> Self {
        self.causes.iter_mut().for_each(|cause| cause.line = case.line_of(cause.position));
        self
    }

    /// The main cause.
    pub fn main(&self) -> &Cause {
        &self.causes[0]
    }

    /// All the causes in words. The alphabet is the one that the trace was read in.
    pub fn describe(&self, alphabet: &Alphabet) -> String {
        Vec::from_iter(self.causes.iter().map(|cause| cause.describe(alphabet))).join("; also ")
    }
}

impl Cause {
    pub(super) fn new(position: usize, finding: Finding) -> Self {
        Self { position, line: FileLine::default(), finding, expected: Vec::new() }
    }

    pub(super) fn of_step(Step { position, outcome, log_probability }: Step, known: usize) -> Self {
        let finding = match outcome {
            Outcome::Symbol(symbol) if symbol.index() >= known => Finding::Unknown(symbol),
            _ => Finding::Step { outcome, probability: log_probability.exp() },
        };
        Self::new(position, finding)
    }

    /// What it has in common with like causes in other traces.
    pub fn key(&self) -> CauseKey {
        let symbol_of = |outcome| match outcome {
            Outcome::Stop => None,
            Outcome::Symbol(symbol) => Some(symbol),
        };
        let (kind, symbol) = match self.finding {
            Finding::Unknown(symbol) => (UNKNOWN, Some(symbol)),
            Finding::Step { outcome, probability: 0.0 } => ("impossible step", symbol_of(outcome)),
            Finding::Step { outcome, .. } => ("rare step", symbol_of(outcome)),
            Finding::Rare { symbol, .. } => ("rare symbol", Some(symbol)),
            Finding::Foreign { symbol, .. } => ("out of place", Some(symbol)),
            Finding::Missing { symbol, .. } => ("missing", Some(symbol)),
            Finding::Count { symbol, count, ref usual } => {
                (if count < *usual.start() { "too few" } else { "too many" }, Some(symbol))
            }
        };
        CauseKey { kind, symbol, detail: String::new() }
    }

    /// The cause in words. The alphabet is the one that the trace was read in.
    pub fn describe(&self, alphabet: &Alphabet) -> String {
        let outcome_name = |outcome| match outcome {
            Outcome::Stop => STOP,
            Outcome::Symbol(symbol) => alphabet.name(symbol),
        };
        let name = |symbol| alphabet.name(symbol);
        let at = self.position + 1;
        let finding = match self.finding {
            Finding::Unknown(symbol) => format!("unknown symbol: {} at {at}", name(symbol)),
            Finding::Step { outcome, probability: 0.0 } => {
                format!("impossible step: {} at {at}", outcome_name(outcome))
            }
            Finding::Step { outcome, probability } => {
                let (name, odds) = (outcome_name(outcome), probability.recip());
                let odds = if odds < 1e9 { grouped(odds.round()) } else { figure(odds) };
                format!("rare step: {name} at {at} has a chance of 1 in {odds}")
            }
            Finding::Rare { symbol, spread, traces } => {
                let (name, spread, traces) = (name(symbol), grouped(spread), grouped(traces));
                format!("rare symbol: {name} at {at} is in only {spread} of {traces} traces")
            }
            Finding::Foreign { symbol, share } => {
                let share =
                    share.map_or("few".to_owned(), |share| format!("{} of", percent(share)));
                format!("out of place: {} at {at} is in {share} similar traces", name(symbol))
            }
            Finding::Missing { symbol, share } => {
                let share = share.map_or(String::new(), |share| format!("{} of ", percent(share)));
                format!("missing: {}, which {share}similar traces have", name(symbol))
            }
            Finding::Count { symbol, count, ref usual } => {
                let kind = if count < *usual.start() { "too few" } else { "too many" };
                let usual = match (usual.start(), usual.end()) {
                    (least, most) if least == most => least.to_string(),
                    (least, most) => format!("{least} to {most}"),
                };
                let (name, count) = (name(symbol), counted(count, "time"));
                format!("{kind}: {name} comes {count}, where similar traces have {usual}")
            }
        };
        let expected = self.expected.iter();
        let expected: Vec<_> =
            expected.map(|&(next, p)| format!("{} ({})", outcome_name(next), percent(p))).collect();
        match expected[..] {
            [] => finding,
            _ => format!("{finding}; expected {}", expected.join(" or ")),
        }
    }
}
