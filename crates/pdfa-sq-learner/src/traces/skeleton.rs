//! A complete transition function, and the traffic that a corpus puts on it.

use std::hash::Hash;

use hashbrown::HashMap;

use super::corpus::{Corpus, Trace};
use super::pairs::PairIds;

/// Says where every symbol leads from every state. State 0 is initial.
#[derive(Clone)]
pub(super) struct Skeleton {
    ids: PairIds,
    targets: Vec<u32>,
    /// For each state, the state whose edges it has: itself, or the one that it was split from.
    origins: Vec<u32>,
    /// Where each symbol leads from a state that has no edge for it.
    usual_targets: Vec<u32>,
}

impl Skeleton {
    pub fn new(
        ids: PairIds,
        targets: Vec<u32>,
        origins: Vec<u32>,
        usual_targets: Vec<u32>,
    ) -> Self {
        Self { ids, targets, origins, usual_targets }
    }

    /// The skeleton in which everything leads back to the initial state.
    pub fn single(symbols: usize) -> Self {
        Self::new(PairIds::new(symbols), Vec::new(), vec![0], vec![0; symbols])
    }

    /// The part of a transition function that a corpus uses. Elsewhere, a symbol leads where it
    /// first did.
    pub fn unfold<State: Copy + Eq + Hash>(
        corpus: Corpus<'_>,
        initial: State,
        mut next: impl FnMut(State, usize) -> State,
    ) -> Self {
        let (mut ids, mut targets) = (PairIds::new(corpus.symbols()), Vec::new());
        let mut states = vec![initial];
        let mut numbers: HashMap<State, u32> = HashMap::from([(initial, 0)]);
        let mut first_targets = vec![None; corpus.symbols()];
        for trace in corpus.traces() {
            let mut state = 0;
            for symbol in trace.symbols.iter().map(|symbol| symbol.index()) {
                let edge = ids.intern(state, symbol, || {
                    let target = next(states[state], symbol);
                    let number = *numbers.entry(target).or_insert_with(|| {
                        states.push(target);
                        states.len() as u32 - 1
                    });
                    first_targets[symbol].get_or_insert(number);
                    targets.push(number);
                });
                state = targets[edge] as usize;
            }
        }
        let usual_targets = first_targets.iter().map(|target| target.unwrap_or(0)).collect();
        Self::new(ids, targets, (0..states.len() as u32).collect(), usual_targets)
    }

    /// The number of states, of which some may be out of reach.
    pub fn state_count(&self) -> usize {
        self.origins.len()
    }

    fn target(&self, state: usize, symbol: usize) -> u32 {
        let edge = self.ids.get(self.origins[state] as usize, symbol);
        edge.map_or(self.usual_targets[symbol], |edge| self.targets[edge])
    }
}

/// Something that happened in a state: a symbol, or stopping.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub source: u32,
    pub outcome: u32,
    /// The initial state, after stopping.
    pub target: u32,
    pub weight: f64,
}

/// The states and moves that a corpus uses, numbered afresh in the order in which they come.
pub(super) struct Traffic {
    pub ids: PairIds,
    pub moves: Vec<Move>,
    pub states: usize,
    pub usual_targets: Vec<u32>,
}

impl Traffic {
    /// Runs the corpus through the skeleton, and tells `visit` the move at each step of each trace.
    #[inline]
    pub fn route(
        corpus: Corpus<'_>,
        skeleton: &Skeleton,
        mut visit: impl FnMut(&Trace<'_>, usize, usize),
    ) -> Self {
        let stop = corpus.symbols();
        let (mut ids, mut moves) = (PairIds::new(stop + 1), Vec::<Move>::new());
        let (mut old_names, mut new_names) = (vec![0], vec![None; skeleton.state_count()]);
        new_names[0] = Some(0);
        for trace in corpus.traces() {
            let mut state = 0;
            for step in 0..trace.symbols.len() + 1 {
                let outcome = trace.symbols.get(step).map_or(stop, |symbol| symbol.index());
                let id = ids.intern(state, outcome, || {
                    let old = if outcome == stop {
                        0
                    } else {
                        skeleton.target(old_names[state], outcome)
                    };
                    let target = *new_names[old as usize].get_or_insert_with(|| {
                        old_names.push(old as usize);
                        old_names.len() as u32 - 1
                    });
                    let (source, outcome) = (state as u32, outcome as u32);
                    moves.push(Move { source, outcome, target, weight: 0.0 });
                });
                moves[id].weight += trace.weight;
                state = moves[id].target as usize;
                visit(&trace, step, id);
            }
        }
        let renamed = |&old: &u32| new_names[old as usize].unwrap_or(0);
        let usual_targets = skeleton.usual_targets.iter().map(renamed).collect();
        Self { ids, moves, states: old_names.len(), usual_targets }
    }

    /// The log-likelihood, less a nat for each free probability, as in Akaike's criterion.
    pub fn penalised_fit(&self) -> f64 {
        self.log_likelihood() - (self.moves.len() - self.states) as f64
    }

    /// The log-likelihood of the corpus under its own frequencies on these moves.
    pub fn log_likelihood(&self) -> f64 {
        let mut visits = vec![0.0; self.states];
        self.moves.iter().for_each(|taken| visits[taken.source as usize] += taken.weight);
        let term =
            |taken: &Move| taken.weight * (taken.weight / visits[taken.source as usize]).ln();
        self.moves.iter().map(term).sum()
    }
}
