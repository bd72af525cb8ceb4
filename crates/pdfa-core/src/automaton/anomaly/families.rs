//! The families of evidence against a case. The strongest speaks for it, so that one wrong step,
//! value or wait is enough, and a family that an input lacks is simply left out.

use serde::{Deserialize, Serialize};

use super::curve::Curve;
use super::pairs::{PairTable, Pairs};
use super::slots::{Oddity, SlotTable};
use super::views::{Measure, Novelty, Vocabulary};
use crate::{Alphabet, Symbol};

/// Where no symbol was in just one of n training traces, a new symbol is ln n plus so many nats of
/// evidence. The second number is the same for lines at the level of an error.
const NEW_SYMBOL: f64 = 2.0;
const NEW_ERROR: f64 = 6.0;

/// Whether a symbol is a line that was logged at the level of an error.
pub fn is_error(alphabet: &Alphabet, symbol: Symbol) -> bool {
    symbol.index() < alphabet.len() && alphabet.name(symbol).starts_with("ERROR ")
}

/// What turns each family's measure into evidence on one scale: about the negative logarithm of the
/// share of normal cases that are as unusual in that way.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Families {
    /// For the score that the rule's checks give the whole trace.
    pub whole: Curve,
    /// For the surprise of its least likely step alone, which in that score the other checks can drown.
    pub worst_step: Family,
    /// For the logarithm of the oddness of its oddest pair of neighbours.
    pub step: Family,
    /// Those pairs. There are none if odd ones are too routine to tell anything.
    pub pairs: Option<Pairs>,
    /// For its most surprising code, amount and wait.
    pub details: [Family; 3],
    /// What is usual for those.
    pub slots: SlotTable,
    /// How many symbols that are [errors](is_error) were each in just one training trace.
    pub single_errors: u64,
}

/// From a measure to its evidence.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Family {
    /// By the measure's ranks among the training cases.
    pub curve: Curve,
    /// This is added, to favour the family or to hold it back.
    pub offset: f64,
}

impl Family {
    /// The evidence that a value of the measure gives.
    #[inline]
    pub fn evidence(&self, measure: f64) -> f64 {
        self.curve.at(measure) + self.offset
    }
}

/// What a rule's checks found in a trace. Each number comes with the measure that did most for it.
#[derive(Clone, Copy, Debug)]
pub struct Checked {
    /// The evidence of all the checks together.
    pub score: (f64, Measure),
    /// The surprise of the least likely step.
    pub worst_step: (f64, Measure),
}

/// What the families make of a case.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Evidence {
    /// From the whole trace.
    pub whole: f64,
    /// From its oddest pair of neighbours.
    pub step: f64,
    /// From its values, its waits and its new errors.
    pub details: f64,
    /// The measure that did most for [`Self::whole`].
    pub measure: Measure,
}

impl Evidence {
    /// No evidence at all.
    pub const NONE: Self =
        Self { whole: 0.0, step: 0.0, details: 0.0, measure: Measure::ModelStep };

    /// That of the strongest family.
    #[inline]
    pub fn strongest(self) -> f64 {
        self.whole.max(self.step).max(self.details)
    }
}

/// The evidence of something that no training trace had, if `singles` such things were each in one.
fn novelty(vocabulary: &Vocabulary, singles: u64, own: u64, bonus: f64) -> f64 {
    let others = |count: u64| (count.saturating_sub(own) as f64 + 1.0).ln();
    others(vocabulary.traces) + bonus - 2.0 * others(singles)
}

impl Families {
    /// The evidence from a whole trace, given its new symbols too, and the measure
    /// that did most for it. Here and below, `own` is 1 for a training trace, which must not count itself.
    #[inline]
    pub fn of_whole(
        &self,
        Checked { score: checks, worst_step: step }: Checked,
        vocabulary: &Vocabulary,
        new_symbols: Novelty,
        own: u64,
    ) -> (f64, Measure) {
        let (by_checks, by_step) = (self.whole.at(checks.0), self.worst_step.evidence(step.0));
        let (evidence, measure) =
            if by_step > by_checks { (by_step, step.1) } else { (by_checks, checks.1) };
        if new_symbols == Novelty::None {
            return (evidence, measure);
        }
        let by_novelty = novelty(vocabulary, vocabulary.singles, own, NEW_SYMBOL);
        // Every check is upset by a new symbol. If training had such one-offs, they show that this
        // is no more than one rare thing, and must not outrank the real faults of later traces.
        let most = match vocabulary.singles > 0 && new_symbols == Novelty::OneOff {
            true => novelty(vocabulary, 0, own, NEW_SYMBOL) + evidence.max(0.0).ln_1p() / 10.0,
            false => f64::INFINITY,
        };
        (evidence.min(most).max(by_novelty), measure)
    }

    /// The evidence from a trace's errors that no training trace had.
    pub fn of_errors(
        &self,
        trace: &[Symbol],
        alphabet: &Alphabet,
        vocabulary: &Vocabulary,
        own: u64,
    ) -> f64 {
        let is_new =
            |&symbol: &Symbol| vocabulary.spread(symbol) <= own && is_error(alphabet, symbol);
        match trace.iter().any(is_new) {
            true => novelty(vocabulary, self.single_errors, own, NEW_ERROR),
            false => 0.0,
        }
    }

    /// The evidence from each of a case's [oddities](SlotTable::oddities), given their surprises.
    pub fn of_surprises(&self, surprises: [f64; 3]) -> [f64; 3] {
        std::array::from_fn(|kind| match surprises[kind] {
            0.0 => 0.0,
            surprise => self.details[kind].evidence(surprise),
        })
    }

    /// The same, given the oddities themselves.
    pub fn of_oddities(&self, oddities: [Oddity<'_>; 3]) -> [f64; 3] {
        self.of_surprises(oddities.map(|oddity| oddity.surprise))
    }

    pub(super) fn curves(&self) -> impl Iterator<Item = &Curve> {
        self.details
            .iter()
            .chain([&self.step, &self.worst_step])
            .map(|family| &family.curve)
            .chain([&self.whole])
    }

    /// Whether its tables are in order, and are for this vocabulary.
    pub(super) fn fits(&self, vocabulary: &Vocabulary) -> bool {
        let codes = vocabulary.code_count();
        self.slots.is_valid()
            && self
                .pairs
                .as_ref()
                .is_none_or(|pairs| codes <= PairTable::MAX_CODES && pairs.fits(codes))
    }
}
