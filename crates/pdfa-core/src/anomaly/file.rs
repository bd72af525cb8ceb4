//! The rule as the model file's `anomaly` field holds it.

use serde::{Deserialize, Serialize};

use super::AnomalyRule;
use super::symbol_sets::{SymbolSets, set_of};
use super::thresholds::Thresholds;
use crate::{Alphabet, Symbol};

#[derive(Deserialize, Serialize)]
pub(crate) struct RuleFile {
    false_positive_rate: f64,
    thresholds: Vec<(f64, f64)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    symbol_sets: Option<SetsFile>,
}

#[derive(Deserialize, Serialize)]
struct SetsFile {
    novelty: f64,
    sets: Vec<Vec<String>>,
}

impl RuleFile {
    pub fn new(rule: &AnomalyRule, alphabet: &Alphabet) -> Self {
        let names = |set: &Vec<Symbol>| set.iter().map(|&s| alphabet.name(s).to_owned()).collect();
        Self {
            false_positive_rate: rule.false_positive_rate,
            thresholds: rule.thresholds.0.clone(),
            symbol_sets: rule.symbol_sets.as_ref().map(|SymbolSets { novelty, sets }| SetsFile {
                novelty: *novelty,
                sets: sets.iter().map(names).collect(),
            }),
        }
    }

    /// The rule, or what is wrong with it.
    pub fn check(self, alphabet: &Alphabet) -> Result<AnomalyRule, String> {
        let Self { false_positive_rate, thresholds, symbol_sets } = self;
        let novelty = symbol_sets.iter().map(|sets| sets.novelty);
        let mut rates =
            thresholds.iter().map(|point| point.0).chain(novelty).chain([false_positive_rate]);
        if let Some(rate) = rates.find(|rate| !(0.0..=1.0).contains(rate)) {
            return Err(format!("has the rate {rate}, which is not between 0 and 1"));
        }
        let rises = thresholds.is_sorted_by(|a, b| a.0 < b.0 && a.1 <= b.1);
        if !rises || thresholds.first().is_some_and(|first| first.0 == 0.0) {
            return Err(
                "needs thresholds that rise with their rates, from a rate above 0".to_owned()
            );
        }
        let symbol = |name: &String| {
            alphabet.get(name).ok_or_else(|| format!("has {name:?}, which is not in the alphabet"))
        };
        let set = |names: &Vec<String>| {
            names.iter().map(symbol).collect::<Result<Vec<_>, _>>().map(|set| set_of(&set))
        };
        let symbol_sets = match symbol_sets {
            Some(SetsFile { novelty, sets }) => {
                Some(SymbolSets { novelty, sets: sets.iter().map(set).collect::<Result<_, _>>()? })
            }
            None => None,
        };
        Ok(AnomalyRule { false_positive_rate, thresholds: Thresholds(thresholds), symbol_sets })
    }
}
