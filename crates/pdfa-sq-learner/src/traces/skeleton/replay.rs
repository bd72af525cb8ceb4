//! A complete transition function, and a corpus replayed on it.

use std::hash::Hash;

use hashbrown::HashMap;
use pdfa_core::internal::Groups;
use pdfa_core::{StateId, Symbol, TransitionGraph};

use crate::traces::corpus::Corpus;
use crate::traces::tables::{MoveId, OutcomeId, PairIds};

const INITIAL: StateId = TransitionGraph::INITIAL;

/// Something that happened in a state: a symbol, or stopping.
#[derive(Clone, Copy)]
pub struct Move {
    pub source: StateId,
    pub outcome: OutcomeId,
    /// The initial state, after stopping.
    pub target: StateId,
    pub weight: f64,
}

/// The states and moves that a corpus uses, numbered in the order in which they come.
pub struct Skeleton {
    ids: PairIds,
    pub moves: Vec<Move>,
    /// The weight of each state's moves.
    pub visits: Vec<f64>,
    /// Where each outcome leads from a state that has no move for it: where most of its moves do.
    pub usual_targets: Vec<StateId>,
    /// Whether it was made so that the last symbol decides the state.
    pub is_by_symbol: bool,
}

/// A skeleton, with the move that its corpus takes at each position.
pub struct Replay<'a> {
    pub corpus: Corpus<'a>,
    pub skeleton: Skeleton,
    pub path: Vec<MoveId>,
}

impl<'a> Replay<'a> {
    /// Runs a corpus through a transition function, which is asked once about each edge.
    pub fn new<State: Copy + Eq + Hash>(
        corpus: Corpus<'a>,
        initial: State,
        mut next: impl FnMut(State, Symbol) -> State,
    ) -> Self {
        let outcomes = corpus.symbol_kinds() + 1;
        let (mut ids, mut moves) = (PairIds::new(outcomes, corpus.positions), Vec::new());
        let mut states = vec![initial];
        let mut numbers: HashMap<State, StateId> = HashMap::from([(initial, INITIAL)]);
        let mut path = vec![MoveId::default(); corpus.positions];
        for trace in corpus.traces() {
            let mut source = INITIAL;
            for (step, taken) in path[trace.positions()].iter_mut().enumerate() {
                let outcome = trace.outcome(step);
                *taken = MoveId::new(ids.intern(source.index(), outcome.index(), || {
                    let target = outcome.symbol().map_or(INITIAL, |symbol| {
                        let state = next(states[source], symbol);
                        *numbers.entry(state).or_insert_with(|| {
                            states.push(state);
                            StateId::new(states.len() - 1)
                        })
                    });
                    moves.push(Move { source, outcome, target, weight: 0.0 });
                }));
                moves[*taken].weight += trace.weight;
                source = moves[*taken].target;
            }
        }
        let mut visits = vec![0.0; states.len()];
        moves.iter().for_each(|taken| visits[taken.source] += taken.weight);
        let usual_targets = usual_targets(&moves, outcomes, states.len());
        let skeleton = Skeleton { ids, moves, visits, usual_targets, is_by_symbol: false };
        Self { corpus, skeleton, path }
    }
}

fn usual_targets(moves: &[Move], outcomes: usize, states: usize) -> Vec<StateId> {
    let pairs = moves.iter().map(|taken| (taken.outcome.index(), taken.target));
    let (targets, mut votes) = (Groups::new(outcomes, pairs), vec![0_u32; states]);
    let usual = |outcome| {
        let targets = &targets[outcome];
        targets.iter().for_each(|&target| votes[target] += 1);
        let usual = targets.iter().rev().max_by_key(|&&target| votes[target]);
        targets.iter().for_each(|&target| votes[target] = 0);
        usual.copied().unwrap_or(INITIAL)
    };
    (0..outcomes).map(usual).collect()
}

impl Skeleton {
    pub fn state_count(&self) -> usize {
        self.visits.len()
    }

    pub(super) fn find(&self, source: StateId, outcome: OutcomeId) -> Option<MoveId> {
        self.ids.get(source.index(), outcome.index()).map(MoveId::new)
    }

    pub(super) fn target(&self, source: StateId, symbol: Symbol) -> StateId {
        let outcome = OutcomeId::of(symbol);
        self.find(source, outcome).map_or(self.usual_targets[outcome], |id| self.moves[id].target)
    }

    /// Runs another corpus through this skeleton.
    pub fn replay<'a>(&self, corpus: Corpus<'a>) -> Replay<'a> {
        let mut replay = Replay::new(corpus, INITIAL, |state, symbol| self.target(state, symbol));
        replay.skeleton.is_by_symbol = self.is_by_symbol;
        replay
    }

    /// The measure by which skeletons are compared: the log-likelihood of the corpus under its own
    /// frequencies, less a nat for each free probability, as in Akaike's criterion.
    pub(super) fn penalised_likelihood(&self) -> f64 {
        let term = |taken: &Move| taken.weight * (taken.weight / self.visits[taken.source]).ln();
        self.moves.iter().map(term).sum::<f64>() - (self.moves.len() - self.state_count()) as f64
    }
}
