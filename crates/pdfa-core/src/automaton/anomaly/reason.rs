//! What is wrong with a trace, as data and in words.

use std::ops::RangeInclusive;

use crate::escape::STOP;
use crate::internal::{counted, duration, figure, grouped, percent, rounded};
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
    /// It is a window of time with no events.
    Silence {
        /// How many such windows have now come in a row.
        windows: u64,
        /// The most that came in a row in training, or else in the rest of the log.
        longest: u64,
    },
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
    /// Few training traces, or none, had this step straight after the one before.
    Pair {
        /// The symbol before, or `None` at the start.
        after: Option<Symbol>,
        /// What came.
        outcome: Outcome,
        /// How many had the pair.
        spread: u64,
        /// How many there were.
        traces: u64,
    },
    /// The symbol does not go with the trace's others.
    Foreign {
        /// Which.
        symbol: Symbol,
        /// The estimated share that have it, of the traces whose other symbols are the same.
        share: Option<f64>,
    },
    /// The trace lacks a symbol that similar traces have.
    Missing {
        /// Which.
        symbol: Symbol,
        /// The estimated share that have it, of the traces whose other symbols are the same.
        share: Option<f64>,
    },
    /// The trace lacks a symbol that nearly all traces have.
    Absent {
        /// Which.
        symbol: Symbol,
        /// The share of the training traces that had it.
        share: f64,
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
    /// An event has a word or a code that is new or rare in its slot.
    Value {
        /// The event's symbol.
        symbol: Symbol,
        /// The slot's name.
        slot: String,
        /// The word or code.
        value: String,
        /// How many lines had it in training.
        count: u64,
        /// How many had this symbol and slot.
        lines: u64,
    },
    /// An event has an amount that is far above the usual ones.
    Large {
        /// The event's symbol.
        symbol: Symbol,
        /// The slot's name.
        slot: String,
        /// The amount.
        amount: f64,
        /// The range of 95% of the amounts in training.
        usual: RangeInclusive<f64>,
    },
    /// An event came much later than it usually does.
    Slow {
        /// The event's symbol.
        symbol: Symbol,
        /// That of the event before.
        after: Symbol,
        /// The time between the two.
        wait: f64,
        /// The range of 95% of such waits in training.
        usual: RangeInclusive<f64>,
        /// Whether those are seconds, and not a unit of the log's own.
        in_seconds: bool,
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
const SILENCE: &str = "silence: no events in the window";

impl CauseKey {
    /// A heading for the causes with this key, such as `missing: Pay`.
    pub fn describe(&self, alphabet: &Alphabet) -> String {
        if self.kind == SILENCE {
            return SILENCE.to_owned();
        }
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
        self.in_words(alphabet, ["symbol", "trace"])
    }

    /// The same for a process, where a symbol is called an activity and a trace a case.
    pub fn describe_activities(&self, alphabet: &Alphabet) -> String {
        self.in_words(alphabet, ["activity", "case"])
    }

    fn in_words(&self, alphabet: &Alphabet, nouns: [&str; 2]) -> String {
        let causes = self.causes.iter().map(|cause| cause.in_words(alphabet, nouns));
        Vec::from_iter(causes).join("; also ")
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
            Finding::Silence { .. } => (SILENCE, None),
            Finding::Step { outcome, probability: 0.0 } => ("impossible step", symbol_of(outcome)),
            Finding::Step { outcome, .. } | Finding::Pair { outcome, .. } => {
                ("rare step", symbol_of(outcome))
            }
            Finding::Rare { symbol, .. } => ("rare symbol", Some(symbol)),
            Finding::Foreign { symbol, .. } => ("out of place", Some(symbol)),
            Finding::Missing { symbol, .. } | Finding::Absent { symbol, .. } => {
                ("missing", Some(symbol))
            }
            Finding::Count { symbol, count, ref usual } => {
                (if count < *usual.start() { "too few" } else { "too many" }, Some(symbol))
            }
            Finding::Value { symbol, count: 0, .. } => ("new value", Some(symbol)),
            Finding::Value { symbol, .. } => ("rare value", Some(symbol)),
            Finding::Large { symbol, .. } => ("large value", Some(symbol)),
            Finding::Slow { symbol, .. } => ("slow step", Some(symbol)),
        };
        let detail = match &self.finding {
            Finding::Value { slot, value, .. } => format!(": {slot} is {value}"),
            Finding::Large { slot, .. } => format!(": {slot}"),
            _ => String::new(),
        };
        CauseKey { kind, symbol, detail }
    }

    /// The cause in words. The alphabet is the one that the trace was read in.
    pub fn describe(&self, alphabet: &Alphabet) -> String {
        self.in_words(alphabet, ["symbol", "trace"])
    }

    fn in_words(&self, alphabet: &Alphabet, [symbol_noun, trace]: [&str; 2]) -> String {
        let outcome_name = |outcome| match outcome {
            Outcome::Stop => STOP,
            Outcome::Symbol(symbol) => alphabet.name(symbol),
        };
        let name = |symbol| alphabet.name(symbol);
        let at = self.position + 1;
        let finding = match self.finding {
            Finding::Silence { windows, longest } => {
                let windows = counted(windows, "window");
                format!(
                    "silence: {windows} in a row with no events, where up to {longest} is usual"
                )
            }
            Finding::Unknown(symbol) => format!("unknown {symbol_noun}: {} at {at}", name(symbol)),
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
                format!(
                    "rare {symbol_noun}: {name} at {at} is in only {spread} of {traces} {trace}s"
                )
            }
            Finding::Foreign { symbol, share } => {
                let share = share.map_or("few".to_owned(), |share| format!("{} of", about(share)));
                format!("out of place: {} at {at} is in {share} similar {trace}s", name(symbol))
            }
            Finding::Missing { symbol, share } => {
                let share = share.map_or(String::new(), |share| format!("{} of ", about(share)));
                format!("missing: {}, which {share}similar {trace}s have", name(symbol))
            }
            Finding::Count { symbol, count, ref usual } => {
                let kind = if count < *usual.start() { "too few" } else { "too many" };
                let usual = match (usual.start(), usual.end()) {
                    (least, most) if least == most => least.to_string(),
                    (least, most) => format!("{least} to {most}"),
                };
                let (name, count) = (name(symbol), counted(count, "time"));
                format!("{kind}: {name} comes {count}, where similar {trace}s have {usual}")
            }
            Finding::Absent { symbol, share } => {
                format!("missing: {}, which {} of all {trace}s have", name(symbol), percent(share))
            }
            Finding::Pair { after, outcome, spread, traces } => {
                let place = after
                    .map_or("first".to_owned(), |after| format!("straight after {}", name(after)));
                let (name, share) = (outcome_name(outcome), few_of(spread, traces));
                format!("rare step: {name} at {at} comes {place}, as in {share} {trace}s")
            }
            Finding::Value { symbol, ref slot, ref value, count, lines } => {
                let (kind, share) = (if count == 0 { "new" } else { "rare" }, few_of(count, lines));
                let name = name(symbol);
                format!(
                    "{kind} value: {name} at {at}: {slot} is {value}, which {share} such lines had"
                )
            }
            Finding::Large { symbol, ref slot, amount, ref usual } => {
                let (name, amount, usual) = (name(symbol), number(amount), span(usual, number));
                format!("large value: {name} at {at}: {slot} is {amount}, where {usual} is usual")
            }
            Finding::Slow { symbol, after, wait, ref usual, in_seconds } => {
                let show = if in_seconds { duration } else { number };
                let (name, after, wait, usual) =
                    (name(symbol), name(after), show(wait), span(usual, show));
                format!(
                    "slow step: {name} at {at} comes {wait} after {after}, where {usual} is usual"
                )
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

/// A share that is only an estimate.
fn about(share: f64) -> String {
    match share {
        ..0.01 => "under 1%".to_owned(),
        0.99.. => "over 99%".to_owned(),
        _ => format!("about {}", percent(share)),
    }
}

/// Such as "none of 1,200" or "only 3 of 1,200".
fn few_of(count: u64, total: u64) -> String {
    match count {
        0 => format!("none of {}", grouped(total)),
        _ => format!("only {} of {}", grouped(count), grouped(total)),
    }
}

/// A number with all its whole digits, and at least three digits.
fn number(number: f64) -> String {
    let (sign, size) = (if number < 0.0 { "-" } else { "" }, number.abs());
    match size {
        1e15.. => format!("{sign}{}", figure(size)),
        100.0.. => format!("{sign}{}", grouped(size.round())),
        _ => format!("{sign}{}", rounded(size)),
    }
}

/// Such as "1 to 5", or "1" if both ends read alike.
fn span(range: &RangeInclusive<f64>, show: fn(f64) -> String) -> String {
    match (show(*range.start()), show(*range.end())) {
        (least, most) if least == most => least,
        (least, most) => format!("{least} to {most}"),
    }
}
