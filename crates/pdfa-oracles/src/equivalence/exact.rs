//! Exact equivalence against a known automaton.

use hashbrown::HashSet;
use pdfa_core::{Pdfa, StateId, Symbol};

use super::{Counterexample, EdgeId, EquivalenceOracle, Hypothesis, Verdict};
use crate::AutomatonModel;
use crate::budget::Halt;
use crate::equivalence::{ClassId, Teacher};

const PAIRS_BETWEEN_CLOCKS: usize = 256;
/// So many edges' searches are prefetched together.
const EDGES_AT_ONCE: usize = 512;

/// A state of the target, or `None` for a string that has left it.
type Position = Option<StateId>;

/// Compares a hypothesis with the automaton that the teacher's model answers from. It asks that
/// model nothing, and follows every edge that the hypothesis has, whatever its probability.
///
/// One sweep searches the product from behind each edge of the hypothesis, and gives at most one
/// counterexample for each state that such an edge leads to. Its suffix is as short as can be,
/// which keeps the learner's distinguishing strings short.
pub struct ExactEquivalence<'t> {
    target: &'t Pdfa,
    positions: AutomatonModel<&'t Pdfa>,
    classes: Vec<Option<ClassId>>,
    /// Where each state's access string leads in the target.
    anchors: Vec<Position>,
    /// Each edge, with its source and where its string leads in the target.
    edges: Vec<(EdgeId, StateId, Position)>,
}

/// A pair of states in a breadth-first search, and the way there.
#[derive(Clone, Copy)]
struct Visit {
    state: StateId,
    position: Position,
    symbol: Symbol,
    previous: Option<usize>,
}

/// What the searches of one sweep share.
#[derive(Default)]
struct Sweep {
    seen: HashSet<(StateId, Position)>,
    queue: Vec<Visit>,
}

impl<'t> ExactEquivalence<'t> {
    /// An oracle for one run of a learner, whose hypothesis only gains states.
    pub fn new(target: &'t Pdfa) -> Self {
        let (positions, classes) = (AutomatonModel::new(target), vec![None; target.state_count()]);
        Self { target, positions, classes, anchors: Vec::new(), edges: Vec::new() }
    }

    fn class(&mut self, position: Position, teacher: &mut Teacher<'_>) -> ClassId {
        position.map_or(ClassId::NOTHING, |state| {
            let class = &mut self.classes[state.index()];
            *class.get_or_insert_with(|| teacher.classify(&self.target.distribution(state)))
        })
    }

    /// A state's edges, and where each leads from a position.
    fn steps<'a>(
        &self,
        hypothesis: &'a Hypothesis,
        state: StateId,
        position: Position,
    ) -> impl Iterator<Item = (EdgeId, Position)> + use<'a, 't> {
        let target = self.target;
        hypothesis.edges(state).map(move |edge| {
            let step = position.and_then(|position| target.step(position, hypothesis.symbol(edge)));
            (edge, step.map(|step| step.target))
        })
    }

    /// The pair after an edge, unless it is a state with its own anchor: what follows that is
    /// searched from the state's own edges.
    fn visit(
        &self,
        hypothesis: &Hypothesis,
        edge: EdgeId,
        position: Position,
        previous: Option<usize>,
    ) -> Option<Visit> {
        let state =
            hypothesis.target(edge).filter(|state| self.anchors[state.index()] != position)?;
        Some(Visit { state, position, symbol: hypothesis.symbol(edge), previous })
    }

    /// The symbols from `start` to the nearest pair whose classes differ. Pairs that an earlier
    /// search saw are skipped: either all that follows them agrees, or the sweep has a
    /// counterexample already.
    fn search(
        &mut self,
        Sweep { seen, queue }: &mut Sweep,
        start: Visit,
        hypothesis: &Hypothesis,
        teacher: &mut Teacher<'_>,
    ) -> Result<Option<Vec<Symbol>>, Halt> {
        queue.clear();
        queue.push(start);
        let (mut checked, mut expanded) = (0, 0);
        loop {
            for &visit in &queue[checked..] {
                if self.class(visit.position, teacher) != hypothesis.class(visit.state) {
                    let path =
                        std::iter::successors(Some(visit), |visit| Some(queue[visit.previous?]));
                    let mut symbols: Vec<Symbol> = path.map(|visit| visit.symbol).collect();
                    symbols.reverse();
                    return Ok(Some(symbols));
                }
            }
            checked = queue.len();
            let Some(&Visit { state, position, .. }) = queue.get(expanded) else { return Ok(None) };
            if seen.insert((state, position)) {
                if seen.len() % PAIRS_BETWEEN_CLOCKS == 0 {
                    teacher.cache.run.check_clock()?;
                }
                let steps = self.steps(hypothesis, state, position);
                queue.extend(steps.filter_map(|(edge, after)| {
                    self.visit(hypothesis, edge, after, Some(expanded))
                }));
            }
            expanded += 1;
        }
    }

    /// Reads what these pairs' searches begin with, so that the cache misses of a large run overlap.
    fn prefetch(&self, hypothesis: &Hypothesis, starts: impl Iterator<Item = Visit>) {
        for Visit { state, position, .. } in starts {
            let ours = hypothesis.edges(state).next().map(|edge| hypothesis.symbol(edge));
            let theirs = position.map(|position| {
                (self.classes[position.index()], self.target.edges(position).first().copied())
            });
            std::hint::black_box((ours, theirs));
        }
    }

    /// Finds the new states in the target.
    fn catch_up(&mut self, hypothesis: &Hypothesis, teacher: &Teacher<'_>) {
        for state in hypothesis.states().skip(self.anchors.len()) {
            let anchor = self.positions.state(teacher.cache.trie(), hypothesis.access(state));
            self.anchors.push(anchor);
            let steps = self.steps(hypothesis, state, anchor);
            self.edges.extend(steps.map(|(edge, after)| (edge, state, after)));
        }
    }
}

impl EquivalenceOracle for ExactEquivalence<'_> {
    fn is_exact(&self) -> bool {
        true
    }

    fn compare(
        &mut self,
        hypothesis: &Hypothesis,
        teacher: &mut Teacher<'_>,
    ) -> Result<Verdict, Halt> {
        self.catch_up(hypothesis, teacher);
        let (mut sweep, mut counterexamples) = (Sweep::default(), Vec::new());
        let mut refuted = vec![false; hypothesis.state_count()];
        for first in (0..self.edges.len()).step_by(EDGES_AT_ONCE) {
            let edges = self.edges[first..].iter().take(EDGES_AT_ONCE);
            let start = |&(edge, from, position): &_| {
                Some((from, self.visit(hypothesis, edge, position, None)?))
            };
            let starts: Vec<(StateId, Visit)> = edges.filter_map(start).collect();
            self.prefetch(hypothesis, starts.iter().map(|start| start.1));
            for (from, start) in starts {
                if !refuted[start.state.index()]
                    && let Some(suffix) = self.search(&mut sweep, start, hypothesis, teacher)?
                {
                    refuted[start.state.index()] = true;
                    counterexamples.push(Counterexample { from, suffix });
                }
            }
        }
        Ok(Verdict::Equivalent.unless(counterexamples))
    }
}
