//! Migrates the `anomaly` field of release 0.1 into a rule that flags the same traces.
//!
//! That release flagged a trace if its least likely step was below a threshold that depended on the
//! rate, or if no training trace had its set of symbols. A trace's p-value becomes the least rate
//! at which it was flagged.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::curve::Curve;
use super::rule::{AnomalyRule, Check, Combination, Parts};
use super::views::{Measure, Vocabulary};
use crate::{Alphabet, Edge, Pdfa, PdfaBuilder, StateId, Symbol};

/// No finite surprise reaches this.
const IMPOSSIBLE: f64 = 1e300;
/// Moves a p-value off a rate that it equals, to the side that rounding must not change.
const NUDGE: f64 = 1e-12;

#[derive(Deserialize)]
pub(crate) struct ReleasedRule {
    false_positive_rate: f64,
    /// Rising rates, each with the log-probability below which a step was flagged.
    thresholds: Vec<(f64, f64)>,
    symbol_sets: Option<SymbolSets>,
}

#[derive(Deserialize)]
struct SymbolSets {
    /// The estimated chance that a normal trace has none of the sets.
    novelty: f64,
    /// The most frequent comes first.
    sets: Vec<Vec<String>>,
}

impl ReleasedRule {
    /// The rule, or what is wrong with the field.
    pub fn migrate(self, alphabet: &Alphabet) -> Result<AnomalyRule, String> {
        let (rate, novelty) = (self.false_positive_rate, self.novelty());
        let mut rates = self.thresholds.iter().map(|point| point.0).chain([novelty, rate]);
        if let Some(rate) = rates.find(|rate| !(0.0..=1.0).contains(rate)) {
            return Err(format!("has the rate {rate}, which is not between 0 and 1"));
        }
        let rises = self.thresholds.is_sorted_by(|a, b| a.0 < b.0 && a.1 <= b.1);
        if !rises || self.thresholds.first().is_some_and(|first| first.0 == 0.0) {
            return Err("needs thresholds that rise with their rates, from above 0".to_owned());
        }

        let sets = self.symbol_sets.iter().flat_map(|sets| &sets.sets);
        let sets: Result<Vec<_>, _> = sets.map(|names| alphabet.trace(names)).collect();
        let sets =
            sets.map_err(|name| format!("has {:?}, which is not in the alphabet", name.0))?;
        let mut unranked = vec![true; alphabet.len()];
        let listed = sets.iter().flatten().copied();
        let ranked = listed.filter(|symbol| std::mem::take(&mut unranked[symbol.index()]));
        let vocabulary = Vocabulary::new(ranked.collect(), 0, vec![0; alphabet.len()]);

        let mut checks = vec![Check { measure: Measure::ModelStep, evidence: self.step_curve() }];
        let set = self.symbol_sets.is_some().then(|| trie(&sets, &vocabulary));
        if set.is_some() {
            let knots = vec![(IMPOSSIBLE, self.new_set_evidence())];
            checks.push(Check { measure: Measure::Set, evidence: Curve { knots, slope: 0.0 } });
        }
        Ok(AnomalyRule(Parts {
            alphabet: alphabet.clone(),
            false_positive_rate: rate,
            calibration_traces: None,
            contamination: 0.0,
            vocabulary,
            automata: [None, None, set],
            checks,
            combination: Combination::Max,
            families: None,
            calibration: Curve { knots: vec![(0.0, 0.0)], slope: 1.0 },
        }))
    }

    fn novelty(&self) -> f64 {
        self.symbol_sets.as_ref().map_or(0.0, |sets| sets.novelty)
    }

    /// Sets were checked from 1.5 times the novelty up. That may miss a round rate by its last bit.
    fn new_set_evidence(&self) -> f64 {
        let least = 1.5 * self.novelty();
        let misses_round_rate = (least / NUDGE).round() / NUDGE.recip() < least;
        let evidence = -least.ln() + if misses_round_rate { -NUDGE } else { NUDGE };
        evidence.clamp(0.0, IMPOSSIBLE)
    }

    /// The threshold at a positive rate, of which new sets took three times the novelty.
    fn threshold(&self, rate: f64) -> f64 {
        let rate = (rate - 3.0 * self.novelty()).max(rate.min(self.novelty()));
        let points = &self.thresholds;
        let (below, above) = points.split_at(points.partition_point(|point| point.0 <= rate));
        match (below.last(), above.first()) {
            (Some(low), Some(high)) => {
                low.1 + (high.1 - low.1) * (rate / low.0).ln() / (high.0 / low.0).ln()
            }
            (Some(last), None) => last.1,
            (None, Some(first)) => first.1 + (rate / first.0).ln(),
            (None, None) => -IMPOSSIBLE,
        }
    }

    /// The inverse of [`Self::threshold`]. It has a knot at each corner, at the default rate, and
    /// at each rate with two digits.
    fn step_curve(&self) -> Curve {
        let novelty = self.novelty();
        let corners = self.thresholds.iter().flat_map(|point| [point.0, point.0 + 3.0 * novelty]);
        let round = (2..=6).flat_map(|places| {
            (10..=100).map(move |digits| f64::from(digits) / 10f64.powi(places))
        });
        let others = [novelty, 4.0 * novelty, self.false_positive_rate];
        let mut rates: Vec<f64> = corners.chain(round).chain(others).collect();
        rates.retain(|&rate| rate > 0.0 && rate <= 1.0);
        rates.sort_by(|a, b| b.total_cmp(a));
        rates.dedup();
        let mut surprise = f64::MIN;
        let knot = |rate: f64| {
            surprise = surprise.max((-self.threshold(rate)).next_up());
            (surprise, NUDGE - rate.ln())
        };
        Curve { knots: rates.into_iter().map(knot).collect(), slope: 1.0 }
    }
}

/// An automaton of the set view that holds all but these sets impossible. Earlier ones are likelier.
fn trie(sets: &[Vec<Symbol>], vocabulary: &Vocabulary) -> Pdfa {
    #[derive(Default)]
    struct Node {
        weight: f64,
        stop: f64,
        children: BTreeMap<Symbol, usize>,
    }
    let mut nodes = vec![Node::default()];
    for (set, rank) in sets.iter().zip(1..) {
        let mut codes: Vec<_> = set.iter().map(|&symbol| vocabulary.code(symbol)).collect();
        codes.sort_unstable();
        codes.dedup();
        let (mut at, weight) = (0, f64::from(rank).powi(-2));
        for code in codes {
            let new = nodes.len();
            nodes[at].weight += weight;
            at = *nodes[at].children.entry(code).or_insert(new);
            nodes.resize_with(new.max(at + 1), Node::default);
        }
        nodes[at].weight += weight;
        nodes[at].stop += weight;
    }
    let mut builder = PdfaBuilder::new(vocabulary.code_alphabet());
    if sets.is_empty() {
        let symbol = Symbol::new(0);
        builder.add_state(0.0, [Edge { symbol, target: StateId::new(0), probability: 1.0 }], None);
    }
    for node in nodes.iter().filter(|node| node.weight > 0.0) {
        let edges = node.children.iter().map(|(&symbol, &child)| Edge {
            symbol,
            target: StateId::new(child),
            probability: nodes[child].weight / node.weight,
        });
        builder.add_state(node.stop / node.weight, edges, None);
    }
    builder.build_unchecked()
}
