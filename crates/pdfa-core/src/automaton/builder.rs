//! The one way to make a [`Pdfa`], and the checks that make it valid.

use crate::{Alphabet, Backoff, Edge, Pdfa, StateId, Symbol};

/// How far a state's probabilities may sum from 1.
pub(crate) const SUM_TOLERANCE: f64 = 1e-6;

/// The most links in a chain of back-offs.
pub const MAX_BACKOFF_DEPTH: usize = 1_000;

/// Why some states do not make a [`Pdfa`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidModel {
    /// The initial state is not among the states.
    #[error("the initial state is {initial}, but the model has {states} states, numbered from 0")]
    NoInitialState {
        /// The state named as initial.
        initial: StateId,
        /// The number of states.
        states: usize,
    },
    /// One state is at fault.
    #[error("state {state} {fault}")]
    State {
        /// Which.
        state: StateId,
        /// What is wrong with it.
        fault: StateFault,
    },
}

/// What is wrong with a state.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum StateFault {
    /// A probability is outside 0 to 1.
    #[error("has {0} as a probability, which is not between 0 and 1")]
    Probability(f64),
    /// An edge's symbol is not in the alphabet.
    #[error("has an edge for {0:?}, which is not in the alphabet")]
    UnknownSymbol(String),
    /// Two edges have one symbol.
    #[error("has two edges for {0:?}")]
    RepeatedSymbol(String),
    /// An edge or a back-off leads nowhere.
    #[error("leads to state {0}, which does not exist")]
    MissingTarget(StateId),
    /// The back-off weight is negative or not finite.
    #[error("has the back-off weight {0}, which is negative or not finite")]
    BackoffWeight(f64),
    /// The back-off chain never ends.
    #[error("is on a cycle of back-offs")]
    BackoffCycle,
    /// The back-off chain is longer than [`MAX_BACKOFF_DEPTH`].
    #[error("backs off through more than {MAX_BACKOFF_DEPTH} states, which is the limit")]
    BackoffTooDeep,
    /// The probabilities do not sum to 1.
    #[error("has probabilities that sum to {0}, not to 1")]
    Sum(f64),
}

/// Collects states, and checks them once.
///
/// ```
/// use pdfa_core::{Alphabet, Edge, PdfaBuilder, StateId};
///
/// let mut alphabet = Alphabet::default();
/// let again = Edge { symbol: alphabet.intern("a"), target: StateId::new(0), probability: 0.75 };
/// let mut builder = PdfaBuilder::new(alphabet);
/// builder.add_state(0.25, [again], None);
/// assert_eq!(builder.build()?.transition_count(), 1);
/// # Ok::<(), pdfa_core::InvalidModel>(())
/// ```
#[derive(Clone, Debug)]
pub struct PdfaBuilder(pub(crate) Pdfa);

impl PdfaBuilder {
    /// No states yet. The first one added is initial, and the separator is a space.
    pub fn new(alphabet: Alphabet) -> Self {
        Self(Pdfa {
            alphabet,
            separator: " ".to_owned(),
            initial: StateId::new(0),
            stops: Vec::new(),
            backoffs: Vec::new(),
            row_starts: vec![0],
            edges: Vec::new(),
            anomaly_rule: None,
            reading: None,
            provenance: None,
        })
    }

    /// No states yet, with another model's alphabet, separator and way of reading trace files.
    pub fn like(model: &Pdfa) -> Self {
        let empty = Self::new(model.alphabet.clone()).0.with_separator(model.separator());
        Self(Pdfa { reading: model.reading.clone(), ..empty })
    }

    /// The alphabet that the edges refer to.
    pub fn alphabet(&self) -> &Alphabet {
        &self.0.alphabet
    }

    /// Chooses the initial state.
    pub fn set_initial(&mut self, state: StateId) {
        self.0.initial = state;
    }

    /// Adds the next state. Its edges may come in any order, and may lead to states not yet added.
    pub fn add_state(
        &mut self,
        stop: f64,
        edges: impl IntoIterator<Item = Edge>,
        backoff: Option<Backoff>,
    ) -> StateId {
        let model = &mut self.0;
        let start = model.edges.len();
        model.edges.extend(edges);
        model.edges[start..].sort_unstable_by_key(|edge| edge.symbol);
        model.row_starts.push(model.edges.len());
        if backoff.is_some() {
            model.backoffs.resize(model.stops.len(), None);
            model.backoffs.push(backoff);
        }
        model.stops.push(stop);
        StateId::new(model.stops.len() - 1)
    }

    /// The model, if the states make one.
    pub fn build(self) -> Result<Pdfa, InvalidModel> {
        let model = self.0;
        if model.initial.index() >= model.state_count() {
            let (initial, states) = (model.initial, model.state_count());
            return Err(InvalidModel::NoInitialState { initial, states });
        }
        for state in model.states() {
            check_entries(&model, state).map_err(|fault| InvalidModel::State { state, fault })?;
        }
        let masses = model.symbol_masses(&parents_first(&model)?);
        for state in model.states() {
            let sum = model.stop(state) + masses[state.index()];
            if sum.is_nan() || (sum - 1.0).abs() > SUM_TOLERANCE {
                return Err(InvalidModel::State { state, fault: StateFault::Sum(sum) });
            }
        }
        Ok(model)
    }

    /// The model, for states that were derived from a valid one and so need no checks.
    pub(crate) fn build_unchecked(self) -> Pdfa {
        self.0
    }
}

fn check_entries(model: &Pdfa, state: StateId) -> Result<(), StateFault> {
    let probability = |p: f64| {
        if (0.0..=1.0 + SUM_TOLERANCE).contains(&p) {
            Ok(())
        } else {
            Err(StateFault::Probability(p))
        }
    };
    let exists = |target: StateId| {
        if target.index() < model.state_count() {
            Ok(())
        } else {
            Err(StateFault::MissingTarget(target))
        }
    };
    probability(model.stop(state))?;
    let mut previous: Option<Symbol> = None;
    for edge in model.edges(state) {
        if edge.symbol.index() >= model.alphabet.len() {
            return Err(StateFault::UnknownSymbol(format!("symbol {}", edge.symbol)));
        }
        if previous.replace(edge.symbol) == Some(edge.symbol) {
            return Err(StateFault::RepeatedSymbol(model.alphabet.name(edge.symbol).to_owned()));
        }
        probability(edge.probability)?;
        exists(edge.target)?;
    }
    match model.backoff(state) {
        Some(Backoff { weight, .. }) if !(0.0..f64::INFINITY).contains(&weight) => {
            Err(StateFault::BackoffWeight(weight))
        }
        Some(backoff) => exists(backoff.target),
        None => Ok(()),
    }
}

/// The states, each after the one that it backs off to.
fn parents_first(model: &Pdfa) -> Result<Vec<StateId>, InvalidModel> {
    const UNSEEN: usize = usize::MAX;
    const ON_PATH: usize = usize::MAX - 1;
    let mut depths = vec![UNSEEN; model.state_count()];
    let mut order = Vec::with_capacity(model.state_count());
    let mut path = Vec::new();
    for start in model.states() {
        let mut depth = 0;
        for (state, _) in model.chain(start) {
            match depths[state.index()] {
                UNSEEN => depths[state.index()] = ON_PATH,
                ON_PATH => {
                    return Err(InvalidModel::State { state, fault: StateFault::BackoffCycle });
                }
                known => {
                    depth = known + 1;
                    break;
                }
            }
            path.push(state);
        }
        while let Some(state) = path.pop() {
            if depth > MAX_BACKOFF_DEPTH {
                return Err(InvalidModel::State { state, fault: StateFault::BackoffTooDeep });
            }
            depths[state.index()] = depth;
            order.push(state);
            depth += 1;
        }
    }
    Ok(order)
}

impl Pdfa {
    /// The states, each after the one that it backs off to.
    pub(crate) fn parents_first(&self) -> Vec<StateId> {
        parents_first(self).expect("a model's back-off chains were checked when it was built")
    }

    /// Each state's total probability of going on, without spelling out any back-off.
    pub(crate) fn symbol_masses(&self, parents_first: &[StateId]) -> Vec<f64> {
        let mut masses = vec![0.0; self.state_count()];
        for &state in parents_first {
            let edges = self.edges(state);
            let inherited = self.backoff(state).map_or(0.0, |Backoff { weight, target }| {
                let overridden = edges.iter().filter_map(|edge| self.step(target, edge.symbol));
                let left =
                    masses[target.index()] - overridden.map(|edge| edge.probability).sum::<f64>();
                weight * left.max(0.0)
            });
            masses[state.index()] =
                edges.iter().map(|edge| edge.probability).sum::<f64>() + inherited;
            // Large weights magnify the rounding of that subtraction, so add up the row instead.
            if self.chain(state).any(|(_, weight)| weight > 1e6) {
                masses[state.index()] = self.row(state).iter().map(|edge| edge.probability).sum();
            }
        }
        masses
    }
}
