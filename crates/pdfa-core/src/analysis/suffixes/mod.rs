//! The L∞ distance between suffix distributions, by best-first search.

mod closest;

use std::collections::BinaryHeap;
use std::ops::Range;

use hashbrown::HashMap;

use super::AnalysisError;
use crate::automaton::solver::Paths;
use crate::internal::Priority;
use crate::{Edge, Pdfa, StateId, Symbol, TooManyEdges};

/// The most terms that one search keeps.
const MAX_TERMS: usize = 10_000_000;

/// A state with a weight, which is negative on the second side of a difference.
type Term = (StateId, f64);

/// The distributions of what follows each state of a minimal model.
///
/// ```
/// use pdfa_core::{Pdfa, analysis::Suffixes};
///
/// let model = Pdfa::from_json(
///     br#"{"format": "pdfa", "version": 1, "alphabet": ["a"], "initial": 0, "states": [
///           {"stop": 0.5, "next": {"a": [0.5, 1]}}, {"stop": 0.75, "next": {"a": [0.25, 1]}}]}"#,
/// )?;
/// assert_eq!(Suffixes::new(&model)?.distinguishability()?, 0.25);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Suffixes {
    model: Pdfa,
    /// Each state's likeliest suffix, and its probability.
    endings: Paths<Symbol>,
    peaks: Vec<f64>,
    search: Search,
}

/// One search's tables, kept so that the next allocates nothing.
#[derive(Clone, Debug, Default)]
struct Search {
    prefixes: Vec<Prefix>,
    terms: Vec<Term>,
    /// A bound, and the prefix that it is for.
    open: BinaryHeap<(Priority, usize)>,
    /// The weights with which each pair of states was first extended.
    extended: HashMap<[StateId; 2], [f64; 2]>,
    steps: Vec<(Symbol, Term)>,
    /// The number of edges followed.
    work: usize,
    /// The largest difference so far.
    best: f64,
    /// The prefix that gave it: alone, or with the likeliest suffix of its only state.
    witness: usize,
}

#[derive(Clone, Debug)]
struct Prefix {
    /// The prefix that is one symbol shorter, and that symbol.
    parent: Option<(usize, Symbol)>,
    terms: Range<usize>,
}

impl Suffixes {
    /// Minimises the model, and finds each state's likeliest suffix.
    pub fn new(model: &Pdfa) -> Result<Self, TooManyEdges> {
        let model = model.minimize()?;
        let arcs = model.states().flat_map(|state| {
            let edges = model.edges(state).iter();
            edges.map(move |edge| (state, edge.target, edge.probability, edge.symbol))
        });
        let endings = Paths::to_stops(model.states().map(|state| model.stop(state)), arcs);
        let peaks = endings.costs.iter().map(|cost| (-cost).exp()).collect();
        Ok(Self { model, endings, peaks, search: Search::default() })
    }

    /// The minimal model, whose states the other methods take.
    pub fn model(&self) -> &Pdfa {
        &self.model
    }

    /// The largest difference between the probabilities that two mixtures of states give to one
    /// finite suffix. The result is too low by at most `tolerance`, which may be 0.
    pub fn distance(
        &mut self,
        left: &[(StateId, f64)],
        right: &[(StateId, f64)],
        tolerance: f64,
    ) -> Result<f64, AnalysisError> {
        self.search(left, right, tolerance, f64::INFINITY)
    }

    /// Like [`distance`](Self::distance), but content with a difference that is `enough`.
    fn search(
        &mut self,
        left: &[Term],
        right: &[Term],
        tolerance: f64,
        enough: f64,
    ) -> Result<f64, AnalysisError> {
        let Self { model, peaks, search, .. } = self;
        search.reset();
        let difference = left.iter().copied().chain(right.iter().map(|&(state, w)| (state, -w)));
        search.steps.extend(difference.map(|term| (Symbol::default(), term)));
        search.branch(None, model, peaks);
        while let Some((bound, prefix)) = search.open.pop() {
            if bound.0 <= search.best + tolerance || search.best >= enough {
                break;
            }
            if search.terms.len() > MAX_TERMS {
                return Err(AnalysisError::SearchTooLong);
            }
            if search.is_covered(prefix, peaks) {
                continue;
            }
            for &(state, weight) in &search.terms[search.prefixes[prefix].terms.clone()] {
                let step = |edge: &Edge| (edge.symbol, (edge.target, weight * edge.probability));
                search.steps.extend(model.edges(state).iter().map(step));
            }
            search.branch(Some(prefix), model, peaks);
        }
        Ok(search.best)
    }

    /// The suffix on which the last search found its difference, which must not have been 0.
    fn witness(&self) -> Vec<Symbol> {
        let Search { prefixes, terms, witness, .. } = &self.search;
        let links =
            std::iter::successors(prefixes[*witness].parent, |link| prefixes[link.0].parent);
        let mut suffix: Vec<Symbol> = links.map(|link| link.1).collect();
        suffix.reverse();
        if let [(state, _)] = terms[prefixes[*witness].terms.clone()] {
            suffix.extend(self.endings.ending(state));
        }
        suffix
    }
}

impl Search {
    fn reset(&mut self) {
        self.prefixes.clear();
        self.terms.clear();
        self.open.clear();
        // Clearing takes time in proportion to the capacity, which one long search leaves large.
        self.extended.clear();
        self.extended.shrink_to(64);
        (self.work, self.best) = (0, 0.0);
    }

    /// Turns `steps` into one prefix for each symbol.
    fn branch(&mut self, parent: Option<usize>, model: &Pdfa, peaks: &[f64]) {
        self.work += self.steps.len();
        self.steps.sort_by_key(|&(symbol, (state, _))| (symbol, state));
        for steps in self.steps.chunk_by(|a, b| a.0 == b.0) {
            let start = self.terms.len();
            let (mut ending, mut above, mut below) = (0.0, 0.0, 0.0);
            for same in steps.chunk_by(|(_, a), (_, b)| a.0 == b.0) {
                let (state, weight) =
                    (same[0].1.0, same.iter().map(|(_, term)| term.1).sum::<f64>());
                ending += weight * model.stop(state);
                above += weight.max(0.0) * peaks[state.index()];
                below -= weight.min(0.0) * peaks[state.index()];
                self.terms.push((state, weight));
            }
            let bound = f64::max(above, below);
            if bound <= self.best {
                self.terms.truncate(start);
                continue;
            }
            let found = if self.terms.len() == start + 1 { bound } else { f64::abs(ending) };
            if found > self.best {
                (self.best, self.witness) = (found, self.prefixes.len());
            }
            if bound > self.best {
                self.open.push((Priority(bound), self.prefixes.len()));
            }
            let parent = parent.map(|parent| (parent, steps[0].0));
            self.prefixes.push(Prefix { parent, terms: start..self.terms.len() });
        }
        self.steps.clear();
    }

    /// Whether a prefix is a share of one that was extended, plus a rest that is too small to
    /// make up for the share that is missing. This ends the search between near twins.
    fn is_covered(&mut self, prefix: usize, peaks: &[f64]) -> bool {
        let [(a, u), (b, v)] = self.terms[self.prefixes[prefix].terms.clone()] else {
            return false;
        };
        // On a pair's first visit the share is 1, so it is not covered.
        let [first_u, first_v] = *self.extended.entry([a, b]).or_insert([u, v]);
        let (of_u, of_v) = (u / first_u, v / first_v);
        let share = if of_u.abs() < of_v.abs() { of_u } else { of_v };
        let rest = (u - share * first_u).abs() * peaks[a.index()]
            + (v - share * first_v).abs() * peaks[b.index()];
        share.abs() < 1.0 && rest <= (1.0 - share.abs()) * self.best
    }
}
