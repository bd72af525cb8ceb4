//! The verdicts of `pdfa score`, and their reasons in words.

use std::fmt;

use pdfa_core::anomaly::{Anomaly, Detector, SetDifference};
use pdfa_core::escape::STOP;
use pdfa_core::{Alphabet, Outcome, Symbol, TraceScore};

/// A reason names at most this many symbols of a kind.
const MAX_NAMED: usize = 5;

/// How many traces failed each check.
#[derive(Default)]
pub struct Tally {
    impossible: u64,
    rare_steps: u64,
    new_sets: u64,
    threshold: f64,
}

/// Judges traces, and counts the verdicts.
pub struct Verdicts<'a> {
    detector: Detector<'a>,
    /// The size of the source's own alphabet.
    known_symbols: usize,
    pub tally: Tally,
}

impl<'a> Verdicts<'a> {
    pub fn new(detector: Detector<'a>, alphabet: &Alphabet) -> Self {
        let tally =
            Tally { threshold: detector.threshold().unwrap_or_default(), ..Tally::default() };
        Self { detector, known_symbols: alphabet.len(), tally }
    }

    #[inline]
    pub fn judge(&mut self, trace: &[Symbol], score: &TraceScore) -> Option<Anomaly> {
        let anomaly = self.detector.check(trace, score)?;
        *match anomaly {
            Anomaly::Impossible => &mut self.tally.impossible,
            Anomaly::RareStep => &mut self.tally.rare_steps,
            Anomaly::NewSymbolSet => &mut self.tally.new_sets,
        } += 1;
        Some(anomaly)
    }

    /// Where and why a trace failed.
    pub fn reason(
        &self,
        anomaly: Anomaly,
        trace: &[Symbol],
        score: &TraceScore,
        alphabet: &Alphabet,
    ) -> String {
        let (name, is_known) = match score.worst.outcome {
            Outcome::Stop => (STOP, true),
            Outcome::Symbol(symbol) => (alphabet.name(symbol), symbol.index() < self.known_symbols),
        };
        let step = format!("{name} at {}", score.worst.position + 1);
        match anomaly {
            Anomaly::Impossible if is_known => format!("impossible step: {step}"),
            Anomaly::Impossible => format!("unknown symbol: {step}"),
            Anomaly::RareStep => {
                format!(
                    "rare step: {step} has a chance of 1 in {:.0}",
                    (-score.worst.log_probability).exp()
                )
            }
            Anomaly::NewSymbolSet => match self.detector.difference(trace) {
                Some(difference) => {
                    format!("new set of symbols: {}", in_words(&difference, alphabet))
                }
                None => "new set of symbols".to_owned(),
            },
        }
    }
}

fn in_words(SetDifference { extra, missing }: &SetDifference, alphabet: &Alphabet) -> String {
    let extra =
        extra.iter().map(|&(at, symbol)| format!("{} at {}", alphabet.name(symbol), at + 1));
    let missing = missing.iter().map(|&symbol| alphabet.name(symbol).to_owned());
    let parts: Vec<_> =
        [listed("has", extra), listed("lacks", missing)].into_iter().flatten().collect();
    format!("unlike the nearest normal traces it {}", parts.join(" and "))
}

fn listed(verb: &str, items: impl ExactSizeIterator<Item = String>) -> Option<String> {
    let more = (items.len() > MAX_NAMED).then(|| format!("{} more", items.len() - MAX_NAMED));
    let items: Vec<_> = items.take(MAX_NAMED).chain(more).collect();
    (!items.is_empty()).then(|| format!("{verb} {}", items.join(", ")))
}

impl Tally {
    pub fn total(&self) -> u64 {
        self.impossible + self.rare_steps + self.new_sets
    }
}

impl fmt::Display for Tally {
    /// The checks that some trace failed.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rare = format!("with a step of log-probability below {:.2}", self.threshold);
        let kinds = [
            (self.impossible, "impossible"),
            (self.rare_steps, &rare),
            (self.new_sets, "with a set of symbols that no training trace had"),
        ];
        let failed = kinds.iter().filter(|(count, _)| *count > 0);
        let parts: Vec<_> = failed.map(|(count, kind)| format!("{count} {kind}")).collect();
        formatter.write_str(&parts.join(", "))
    }
}
