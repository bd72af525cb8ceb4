//! The answers that a source gave, as a graph of prefixes.

use std::sync::Arc;

use crate::automaton::solver::{AnalysisError, Chain};
use crate::{Alphabet, Distribution, Edge, Pdfa, StateId, Symbol};

/// What a source said after a prefix.
#[derive(Clone, Debug, PartialEq)]
pub struct Measurement {
    /// How the `known` probability is shared out.
    pub next: Arc<Distribution>,
    /// The probability that is accounted for. What is neither known nor `open` breaks the
    /// constraint on which the source is conditioned.
    pub known: f64,
    /// The probability that is unaccounted for. It may belong to any outcome.
    pub open: f64,
    /// The symbols after which the source was asked too, in alphabet order, and its answers' places
    /// in [`Measured::prefixes`].
    pub children: Vec<(Symbol, usize)>,
}

impl Measurement {
    /// A whole answer, after which nothing was asked.
    pub fn new(next: impl Into<Arc<Distribution>>) -> Self {
        Self { next: next.into(), known: 1.0, open: 0.0, children: Vec::new() }
    }

    /// The probability of breaking the constraint.
    pub(super) fn lost(&self) -> f64 {
        (1.0 - self.open - self.known).max(0.0)
    }

    /// Each symbol, the least that its probability can be, and the answer after it if there is one.
    pub(super) fn steps(&self) -> impl Iterator<Item = (Symbol, f64, Option<usize>)> {
        let (known, mut children) = (self.known, self.children.iter().peekable());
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
    /// What stands between them in a text, or `None` for the extracted model's own separator.
    pub separator: Option<String>,
    /// The answers. The first is for the empty prefix.
    pub prefixes: Vec<Measurement>,
    /// Whether some of the source's traces may never end. A language model's are taken to end.
    pub may_not_end: bool,
    /// Whether the source is these answers conditioned on keeping to the constraint.
    pub is_conditioned: bool,
}

impl Default for Measured {
    /// Nothing is known.
    fn default() -> Self {
        Self { may_not_end: true, ..Self::new(Alphabet::default(), Vec::new()) }
    }
}

impl Measured {
    /// The answers of an automaton. Of a large one, only those of the states nearest the start.
    pub fn of(source: &Pdfa) -> Self {
        const PROBABILITIES: usize = 2_000_000;
        let (order, mut places) = (source.reachable(), vec![usize::MAX; source.state_count()]);
        let (mut prefixes, mut size) = (Vec::new(), 0);
        while let Some(&state) = order.get(prefixes.len()).filter(|_| size < PROBABILITIES) {
            places[state.index()] = prefixes.len();
            prefixes.push(Measurement::new(source.distribution(state)));
            size += 4 + prefixes[prefixes.len() - 1].next.next().len();
        }
        for (prefix, &state) in prefixes.iter_mut().zip(&order) {
            let link = |edge: Edge| (edge.symbol, places[edge.target.index()]);
            let links = source.row(state).into_iter().map(link);
            prefix.children.extend(links.filter(|link| link.1 != usize::MAX));
        }
        let (alphabet, separator) = (source.alphabet().clone(), Some(source.separator().into()));
        let may_not_end = source.terminates() != Ok(true);
        Self { alphabet, separator, prefixes, may_not_end, is_conditioned: false }
    }

    /// The answers of a source whose traces all end.
    pub fn new(alphabet: Alphabet, prefixes: Vec<Measurement>) -> Self {
        Self { alphabet, separator: None, prefixes, may_not_end: false, is_conditioned: false }
    }

    /// For each prefix, the least and the most probability that a text from there keeps to the
    /// constraint and ends.
    pub fn valid_mass(&self) -> Result<[Vec<f64>; 2], AnalysisError> {
        let (mut chain, mut shares) = (Chain::default(), Vec::new());
        for prefix in &self.prefixes {
            let stop = prefix.known * prefix.next.stop();
            let unasked = prefix.steps().filter(|step| step.2.is_none()).map(|step| step.1);
            let possible = stop + prefix.open + unasked.sum::<f64>();
            let exit = possible + prefix.lost();
            let arcs = prefix.steps().filter_map(|(_, p, child)| Some((StateId::new(child?), p)));
            chain.add_state(exit, arcs);
            shares.push([stop, possible].map(|part| if exit > 0.0 { part / exit } else { 0.0 }));
        }
        let solve = |side: usize| chain.absorption(|prefix| shares[prefix.index()][side]);
        Ok([solve(0)?, solve(1)?])
    }
}
