//! The transitions that a search found, and their probabilities.

use hashbrown::HashMap;

use super::replay::Replay;
use super::tree::{Column, Path, ROOT};
use crate::internal::Priority;
use crate::{Edge, Outcome, Pdfa, PdfaBuilder, StateId, Symbol};

/// A small automaton without probabilities, in which every symbol leads somewhere from every state.
/// State 0 is initial, and the traces that it was found for reach every state.
#[derive(Clone, Debug)]
pub struct Shape {
    columns: HashMap<Symbol, Column>,
    column_count: usize,
    /// A row of columns for each state.
    targets: Vec<StateId>,
}

impl Shape {
    pub(super) fn new(replay: &Replay<'_>) -> Self {
        let column_count = replay.tree.column_count();
        let in_use =
            |state, column: usize| Some(replay.row(state)[column]).filter(|c| c.count > 0.0);

        // Number the states as a breadth-first walk meets them.
        let mut order = vec![replay.state(ROOT)];
        let mut numbers: HashMap<_, _> = HashMap::from([(order[0], StateId::new(0))]);
        let mut at = 0;
        while let Some(&state) = order.get(at) {
            for cell in (1..column_count).filter_map(|column| in_use(state, column)) {
                numbers.entry(cell.target).or_insert_with(|| {
                    order.push(cell.target);
                    StateId::new(order.len() - 1)
                });
            }
            at += 1;
        }

        // An edge that no trace takes goes where its symbol most often does.
        let usual_target = |column| {
            let mut arrivals = vec![0.0; order.len()];
            for cell in order.iter().filter_map(|&state| in_use(state, column)) {
                arrivals[numbers[&cell.target]] += cell.count;
            }
            StateId::new((0..order.len()).min_by_key(|&to| Priority(-arrivals[to])).unwrap_or(0))
        };
        let usual: Vec<_> = (1..column_count).map(usual_target).collect();
        let mut targets = Vec::with_capacity(order.len() * column_count);
        for (number, &state) in order.iter().enumerate() {
            targets.push(StateId::new(number));
            targets.extend((1..column_count).map(|column| {
                in_use(state, column).map_or(usual[column - 1], |cell| numbers[&cell.target])
            }));
        }
        Self { columns: replay.tree.columns.clone(), column_count, targets }
    }

    /// The number of states, which is at least 1.
    pub fn state_count(&self) -> usize {
        self.targets.len() / self.column_count
    }

    /// Where a symbol leads from a state. One that the search did not meet stays in the state.
    #[inline]
    pub fn target(&self, source: StateId, symbol: Symbol) -> StateId {
        let column = self.columns.get(&symbol).map_or(0, |column| column.index());
        self.targets[source.index() * self.column_count + column]
    }

    /// Each state on a path's way, with what happens there.
    pub(super) fn walk<'a>(&'a self, path: Path<'a>) -> impl Iterator<Item = (StateId, Outcome)> {
        let outcomes = path.symbols.iter().map(|&symbol| Outcome::Symbol(symbol));
        let mut state = StateId::new(0);
        outcomes.chain(path.stops.then_some(Outcome::Stop)).map(move |outcome| {
            let source = state;
            if let Outcome::Symbol(symbol) = outcome {
                state = self.target(source, symbol);
            }
            (source, outcome)
        })
    }

    /// The model whose probabilities are the shares that paths give. A state that none meets stops.
    pub(super) fn estimate<'a>(
        &self,
        paths: impl Iterator<Item = Path<'a>>,
        mut builder: PdfaBuilder,
    ) -> Pdfa {
        let mut rows = vec![HashMap::<Outcome, f64>::new(); self.state_count()];
        for path in paths {
            for (state, outcome) in self.walk(path) {
                *rows[state].entry(outcome).or_default() += path.weight;
            }
        }
        for (state, row) in (0..).map(StateId::new).zip(rows) {
            // The weights are whole numbers, so the order of the sum does not matter.
            let total: f64 = row.values().sum();
            let stop = row.get(&Outcome::Stop).map_or(0.0, |count| count / total);
            let edges = row.iter().filter_map(|(&outcome, count)| {
                let Outcome::Symbol(symbol) = outcome else { return None };
                Some(Edge {
                    symbol,
                    target: self.target(state, symbol),
                    probability: count / total,
                })
            });
            builder.add_state(if row.is_empty() { 1.0 } else { stop }, edges, None);
        }
        builder.build().expect("shares sum to 1")
    }
}
