//! Exact equivalence against a known automaton.

use hashbrown::HashSet;
use pdfa_core::{Pdfa, StateId, Symbol};

use super::{Counterexample, EquivalenceOracle, Hypothesis, Scope, Verdict};
use crate::{AutomatonModel, ClassId, Halt, Teacher};

/// A state of the target, or `None` for a string that has left it.
type Position = Option<StateId>;

/// Compares a hypothesis with the automaton that the teacher's model answers from. It asks that
/// model nothing.
///
/// One sweep searches the product from behind each edge of the hypothesis, and gives at most one
/// counterexample for each state that such an edge leads to. Its suffix is as short as can be,
/// which keeps the learner's distinguishing strings short.
pub struct ExactEquivalence<'t> {
    target: &'t Pdfa,
    positions: AutomatonModel<&'t Pdfa>,
    classes: Vec<Option<ClassId>>,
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
struct Sweep<'a> {
    hypothesis: &'a Hypothesis,
    /// Where each state's access string leads in the target.
    anchors: Vec<Position>,
    seen: HashSet<(StateId, Position)>,
    queue: Vec<Visit>,
}

impl<'t> ExactEquivalence<'t> {
    /// An oracle for one run of a learner.
    pub fn new(target: &'t Pdfa) -> Self {
        Self {
            target,
            positions: AutomatonModel::new(target),
            classes: vec![None; target.state_count()],
        }
    }

    fn class(&mut self, position: Position, teacher: &mut Teacher<'_>) -> ClassId {
        position.map_or(ClassId::NOTHING, |state| {
            let class = &mut self.classes[state.index()];
            *class.get_or_insert_with(|| teacher.classify(&self.target.distribution(state)))
        })
    }

    /// The pairs that follow a pair, leaving out those that are some search's start.
    fn successors<'a>(
        &self,
        hypothesis: &'a Hypothesis,
        anchors: &'a [Position],
        (state, position): (StateId, Position),
        previous: Option<usize>,
    ) -> impl Iterator<Item = Visit> + use<'a, 't> {
        let target = self.target;
        hypothesis.edges(state).filter_map(move |edge| {
            let (symbol, state) = (hypothesis.symbol(edge), hypothesis.target(edge)?);
            let step = position.and_then(|position| target.step(position, symbol));
            let in_scope =
                hypothesis.scope() == Scope::All || step.is_some_and(|step| step.probability > 0.0);
            let position = step.map(|step| step.target);
            (in_scope && anchors[state.index()] != position).then_some(Visit {
                state,
                position,
                symbol,
                previous,
            })
        })
    }

    /// The symbols from `start` to the nearest pair whose classes differ. Pairs that an earlier
    /// search saw are skipped: either all that follows them agrees, or the sweep has a
    /// counterexample already.
    fn search(
        &mut self,
        sweep: &mut Sweep<'_>,
        start: Visit,
        teacher: &mut Teacher<'_>,
    ) -> Option<Vec<Symbol>> {
        let Sweep { hypothesis, anchors, seen, queue } = sweep;
        queue.clear();
        queue.push(start);
        let mut next = 0;
        while let Some(&visit) = queue.get(next) {
            let pair = (visit.state, visit.position);
            if self.class(visit.position, teacher) != hypothesis.class(visit.state) {
                let path = std::iter::successors(Some(visit), |visit| Some(queue[visit.previous?]));
                let mut symbols: Vec<Symbol> = path.map(|visit| visit.symbol).collect();
                symbols.reverse();
                return Some(symbols);
            }
            if seen.insert(pair) {
                queue.extend(self.successors(hypothesis, anchors, pair, Some(next)));
            }
            next += 1;
        }
        None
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
        let anchor = |state| self.positions.state(teacher.cache.trie(), hypothesis.access(state));
        let anchors = hypothesis.states().map(anchor).collect();
        let mut sweep = Sweep { hypothesis, anchors, seen: HashSet::new(), queue: Vec::new() };
        let mut refuted = vec![false; hypothesis.state_count()];
        let (mut counterexamples, mut starts) = (Vec::new(), Vec::new());
        for from in hypothesis.states() {
            if hypothesis.scope() == Scope::Defined && hypothesis.class(from) == ClassId::NOTHING {
                continue;
            }
            let pair = (from, sweep.anchors[from.index()]);
            starts.extend(self.successors(hypothesis, &sweep.anchors, pair, None));
            for start in starts.drain(..) {
                if !refuted[start.state.index()]
                    && let Some(suffix) = self.search(&mut sweep, start, teacher)
                {
                    refuted[start.state.index()] = true;
                    counterexamples.push(Counterexample { from, suffix });
                }
            }
        }
        Ok(if counterexamples.is_empty() {
            Verdict::Equivalent
        } else {
            Verdict::Differs(counterexamples)
        })
    }
}
