//! The answers that a source gave, as a graph of prefixes.

use crate::analysis::{AnalysisError, Chain};
use crate::{Alphabet, Distribution, StateId, Symbol};

/// What a source said after a prefix.
#[derive(Clone, Debug, PartialEq)]
pub struct Measurement {
    /// How the probability that is neither `open` nor `lost` is shared out.
    pub next: Distribution,
    /// The probability that is unaccounted for. It may belong to any outcome.
    pub open: f64,
    /// The probability of a step that breaks the constraint, for a conditioned source.
    pub lost: f64,
    /// The symbols after which the source was asked too, in alphabet order, and its answers' places
    /// in [`Measured::prefixes`].
    pub children: Vec<(Symbol, usize)>,
}

impl Measurement {
    /// A whole answer, after which nothing was asked.
    pub fn new(next: Distribution) -> Self {
        Self { next, open: 0.0, lost: 0.0, children: Vec::new() }
    }

    /// The probability that `next` shares out.
    pub(super) fn known(&self) -> f64 {
        (1.0 - self.open - self.lost).max(0.0)
    }

    /// Each symbol, the least that its probability can be, and the answer after it if there is one.
    pub(super) fn steps(&self) -> impl Iterator<Item = (Symbol, f64, Option<usize>)> {
        let (known, mut children) = (self.known(), self.children.iter().peekable());
        self.next.next().iter().map(move |&(symbol, probability)| {
            while children.next_if(|child| child.0 < symbol).is_some() {}
            let child = children.next_if(|child| child.0 == symbol);
            (symbol, known * probability, child.map(|child| child.1))
        })
    }
}

/// All that is known of a source. Prefixes of which the same is known may share one entry, so a
/// whole automaton fits too.
#[derive(Clone, Debug, PartialEq)]
pub struct Measured {
    /// The source's symbols.
    pub alphabet: Alphabet,
    /// The answers. The first is for the empty prefix.
    pub prefixes: Vec<Measurement>,
    /// Whether some of the source's traces may never end. A language model's are taken to end.
    pub may_not_end: bool,
}

impl Measured {
    /// The answers of a source whose traces all end.
    pub fn new(alphabet: Alphabet, prefixes: Vec<Measurement>) -> Self {
        Self { alphabet, prefixes, may_not_end: false }
    }

    /// For each prefix, the least and the most probability that a text from there keeps to the
    /// constraint and ends.
    pub fn valid_mass(&self) -> Result<[Vec<f64>; 2], AnalysisError> {
        let (mut chain, mut shares) = (Chain::default(), Vec::new());
        for prefix in &self.prefixes {
            let stop = prefix.known() * prefix.next.stop();
            let unasked = prefix.steps().filter(|step| step.2.is_none()).map(|step| step.1);
            let possible = stop + prefix.open + unasked.sum::<f64>();
            let exit = possible + prefix.lost;
            let arcs = prefix.steps().filter_map(|(_, p, child)| Some((StateId::new(child?), p)));
            chain.add_state(exit, arcs);
            shares.push([stop, possible].map(|part| if exit > 0.0 { part / exit } else { 0.0 }));
        }
        let solve = |side: usize| chain.absorption(|prefix| shares[prefix.index()][side]);
        Ok([solve(0)?, solve(1)?])
    }
}
