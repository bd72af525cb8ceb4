//! The rule as the model file's `detector` field holds it.

use serde::{Deserialize, Serialize};

use super::curve::Curve;
use super::families::Families;
use super::rule::{AnomalyRule, Check, Combination, Parts};
use super::views::{View, Vocabulary};
use crate::{Alphabet, Backoff, Edge, Pdfa, PdfaBuilder, StateId, Symbol};

#[derive(Deserialize, Serialize)]
pub(crate) struct RuleFile {
    false_positive_rate: f64,
    calibration_traces: Option<u64>,
    contamination: f64,
    traces: u64,
    spreads: Vec<u64>,
    ranked: Vec<u32>,
    checks: Vec<Check>,
    combination: Combination,
    #[serde(skip_serializing_if = "Option::is_none")]
    families: Option<Families>,
    calibration: Curve,
    order: Option<Vec<State>>,
    counts: Option<Vec<State>>,
    set: Option<Vec<State>>,
}

/// The stop, the edges as (code, probability, state), and the back-off. State 0 is initial.
#[derive(Deserialize, Serialize)]
struct State(f64, Vec<(u32, f64, u32)>, Option<(f64, u32)>);

fn states_of(automaton: &Pdfa) -> Vec<State> {
    let number = |state: StateId| state.index() as u32;
    let edge = |edge: &Edge| (edge.symbol.index() as u32, edge.probability, number(edge.target));
    let state = |state| {
        let backoff = automaton.backoff(state).map(|link| (link.weight, number(link.target)));
        State(automaton.stop(state), automaton.edges(state).iter().map(edge).collect(), backoff)
    };
    automaton.states().map(state).collect()
}

fn automaton_of(states: Vec<State>, vocabulary: &Vocabulary) -> Result<Pdfa, String> {
    let mut builder = PdfaBuilder::new(vocabulary.code_alphabet());
    let state = |number: u32| StateId::new(number as usize);
    for State(stop, edges, backoff) in states {
        let edges = edges.into_iter().map(|(code, probability, target)| Edge {
            symbol: Symbol::new(code as usize),
            target: state(target),
            probability,
        });
        let backoff = backoff.map(|(weight, target)| Backoff { weight, target: state(target) });
        builder.add_state(stop, edges, backoff);
    }
    builder.build().map_err(|fault| format!("has an automaton in which {fault}"))
}

impl RuleFile {
    pub fn new(AnomalyRule(rule): &AnomalyRule) -> Self {
        let [order, counts, set] = rule.automata.each_ref().map(|one| one.as_ref().map(states_of));
        Self {
            false_positive_rate: rule.false_positive_rate,
            calibration_traces: rule.calibration_traces,
            contamination: rule.contamination,
            traces: rule.vocabulary.traces,
            spreads: rule.vocabulary.spreads.clone(),
            ranked: rule.vocabulary.ranked.iter().map(|symbol| symbol.index() as u32).collect(),
            checks: rule.checks.clone(),
            combination: rule.combination,
            families: rule.families.clone(),
            calibration: rule.calibration.clone(),
            order,
            counts,
            set,
        }
    }

    /// The rule, or what is wrong with it.
    pub fn check(self, alphabet: &Alphabet) -> Result<AnomalyRule, String> {
        let Self { false_positive_rate: rate, traces, spreads, checks, calibration, .. } = self;
        if !(0.0..=1.0).contains(&rate) {
            return Err(format!("has the rate {rate}, which is not between 0 and 1"));
        }
        if spreads.len() != alphabet.len() || spreads.iter().any(|&spread| spread > traces) {
            return Err("needs a spread for each symbol, of at most its \"traces\"".to_owned());
        }
        let ranked: Vec<_> = self.ranked.iter().map(|&at| Symbol::new(at as usize)).collect();
        let mut unranked = vec![true; alphabet.len()];
        if !ranked.iter().all(|symbol| unranked.get_mut(symbol.index()).is_some_and(std::mem::take))
        {
            return Err("ranks a symbol twice, or one that is not in the alphabet".to_owned());
        }
        let curves = checks.iter().map(|check| &check.evidence).chain([&calibration]);
        if !curves.chain(self.families.iter().flat_map(Families::curves)).all(Curve::rises) {
            return Err("has a curve that falls, or is negative".to_owned());
        }
        let vocabulary = Vocabulary::new(ranked, traces, spreads);
        if self.families.as_ref().is_some_and(|families| !families.fits(&vocabulary)) {
            return Err("has a damaged table of pairs or slots".to_owned());
        }
        let [order, counts, set] = [self.order, self.counts, self.set]
            .map(|states| states.map(|states| automaton_of(states, &vocabulary)).transpose());
        let automata = [order?, counts?, set?];
        let is_lacking = |view: &View| automata[*view as usize].is_none();
        if checks.iter().filter_map(|check| check.measure.view()).any(|view| is_lacking(&view)) {
            return Err("has a check without its automaton".to_owned());
        }
        Ok(AnomalyRule(Parts {
            alphabet: alphabet.clone(),
            false_positive_rate: rate,
            calibration_traces: self.calibration_traces,
            contamination: self.contamination,
            vocabulary,
            automata,
            checks,
            combination: self.combination,
            families: self.families,
            calibration,
        }))
    }
}
