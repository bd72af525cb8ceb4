//! Absorbing Markov chains, solved one strongly connected component at a time.

use super::components::Components;
use super::error::AnalysisError;
use super::method::solve;
use super::system::{Arc, System};
use crate::StateId;

/// Visits above this have lost their precision to underflow on the way.
const MAX_VISITS: f64 = 1e290;

/// `visits` times `value`, with ∞ × 0 = 0: a state that adds nothing may be visited for ever.
pub(crate) fn times(visits: f64, value: f64) -> f64 {
    if value == 0.0 { 0.0 } else { visits * value }
}

/// A sparse Markov chain in which a walk may *exit* at any state, or may go on for ever.
///
/// The chance of exiting is given, and never found as 1 minus the rest, so tiny ones keep their
/// precision. For a product with a model that has back-off, build a [`Pdfa`](crate::Pdfa) with
/// back-off instead, and use [`Flow`](crate::analysis::Flow).
///
/// ```
/// use pdfa_core::{StateId, analysis::Chain};
///
/// let (first, trap) = (StateId::new(0), StateId::new(1));
/// let mut chain = Chain::default();
/// chain.add_state(0.25, [(first, 0.5), (trap, 0.25)]);
/// chain.add_state(0.0, [(trap, 1.0)]);
/// assert_eq!(chain.visits(first)?, [2.0, f64::INFINITY]);
/// assert_eq!(chain.absorption(|_| 1.0)?, [0.5, 0.0]);
/// # Ok::<(), pdfa_core::analysis::AnalysisError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Chain {
    exits: Vec<f64>,
    /// Where each state's arcs end in `targets` and `probabilities`.
    ends: Vec<usize>,
    targets: Vec<StateId>,
    probabilities: Vec<f64>,
}

impl Chain {
    /// Adds the next state, with the weights of exiting and of each arc, which are scaled to sum
    /// to 1. Arcs may repeat, and may lead to states not yet added. If all is 0, the walk exits.
    ///
    /// # Panics
    /// If a weight is negative or not finite.
    pub fn add_state(
        &mut self,
        exit: f64,
        arcs: impl IntoIterator<Item = (StateId, f64)>,
    ) -> StateId {
        let start = self.targets.len();
        let mut total = exit;
        for (target, weight) in arcs.into_iter().filter(|arc| arc.1 != 0.0) {
            assert!(weight > 0.0, "an arc has the weight {weight}");
            self.targets.push(target);
            self.probabilities.push(weight);
            total += weight;
        }
        assert!(exit >= 0.0 && total.is_finite(), "weights must be finite and not negative");
        self.probabilities[start..].iter_mut().for_each(|weight| *weight /= total);
        self.exits.push(if total > 0.0 { exit / total } else { 1.0 });
        self.ends.push(self.targets.len());
        StateId::new(self.exits.len() - 1)
    }

    /// The number of states.
    pub fn state_count(&self) -> usize {
        self.exits.len()
    }

    /// The expected number of visits to each state, of a walk from `start`. It is infinite for a
    /// state that can be reached, and from which no walk exits or fails to come back.
    ///
    /// # Panics
    /// If `start` or an arc's target does not exist.
    pub fn visits(&self, start: StateId) -> Result<Vec<f64>, AnalysisError> {
        let mut inflow = vec![0.0; self.state_count()];
        inflow[start.index()] = 1.0;
        self.spread(inflow)
    }

    /// For each state, the probability that a walk from it exits and is accepted. `accepted` gives
    /// the share of a state's exits that count, from 0 to 1.
    ///
    /// # Panics
    /// If an arc's target does not exist.
    pub fn absorption(&self, accepted: impl Fn(StateId) -> f64) -> Result<Vec<f64>, AnalysisError> {
        // Start a walk in every state. Run backwards from the accepted exits, the chain visits
        // each state as often as the walks that were accepted did.
        let visits = self.spread(vec![1.0; self.state_count()])?;
        let transient = |state: usize| visits[state].is_finite();
        let arcs = (0..self.state_count()).flat_map(|source| {
            let flow = visits[source];
            let arcs = self.arcs(source).filter(move |&(target, _)| transient(target));
            arcs.map(move |(target, p)| Arc::new(source, target, flow * p))
        });
        let ones = vec![1.0; self.state_count()];
        let flows = System::new(ones.clone(), ones, arcs);
        let mut reversed = Self::default();
        for (state, visits) in visits.iter().enumerate() {
            let arcs = flows.arcs_into(state).map(|(source, flow)| (StateId::new(source), flow));
            let loops = self.arcs(state).filter(|&(target, _)| target == state && transient(state));
            let loops = loops.map(|(_, p)| (StateId::new(state), visits * p));
            reversed.add_state(1.0, arcs.chain(loops));
        }
        drop(flows);
        let exits = |(state, &visits): (usize, &f64)| {
            times(visits, self.exits[state] * accepted(StateId::new(state)))
        };
        let counted = reversed.spread(visits.iter().enumerate().map(exits).collect())?;
        Ok(counted.iter().zip(&visits).map(|(counted, all)| (counted / all).min(1.0)).collect())
    }

    /// Whether a walk from `start` exits with probability 1. This takes no arithmetic.
    pub fn always_exits(&self, start: StateId) -> bool {
        let components = self.components([start.index()]);
        components.sources_first().all(|members| !self.is_closed(members, &components))
    }

    /// Whether a walk from `start` can come to a state twice.
    pub(crate) fn has_cycle(&self, start: StateId) -> bool {
        let loops = |state: usize| self.arcs(state).any(|(target, _)| target == state);
        let components = self.components([start.index()]);
        components.sources_first().any(|members| members.len() > 1 || loops(members[0]))
    }

    fn components(&self, roots: impl IntoIterator<Item = usize>) -> Components {
        Components::new(self.state_count(), |state| self.targets(state), roots)
    }

    #[inline]
    pub(crate) fn exit(&self, state: usize) -> f64 {
        self.exits[state]
    }

    fn targets(&self, state: usize) -> &[StateId] {
        &self.targets[self.span(state)]
    }

    fn span(&self, state: usize) -> std::ops::Range<usize> {
        state.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[state]
    }

    #[inline]
    pub(crate) fn arcs(&self, state: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let targets = self.targets(state).iter().map(|target| target.index());
        targets.zip(self.probabilities[self.span(state)].iter().copied())
    }

    fn is_closed(&self, members: &[usize], components: &Components) -> bool {
        members.iter().all(|&state| {
            self.exits[state] == 0.0
                && self.arcs(state).all(|(target, _)| components.together(state, target))
        })
    }

    /// The probability of exiting, or of leaving the state's component.
    fn leak(&self, state: usize, components: &Components) -> f64 {
        let outward = self.arcs(state).filter(|&(target, _)| !components.together(state, target));
        self.exits[state] + outward.map(|arc| arc.1).sum::<f64>()
    }

    /// Turns the number of walks that start in each state into the number of visits.
    fn spread(&self, mut flow: Vec<f64>) -> Result<Vec<f64>, AnalysisError> {
        let components = self.components((0..flow.len()).filter(|&state| flow[state] > 0.0));
        let mut places = vec![None; flow.len()];
        for members in components.sources_first() {
            if self.is_closed(members, &components) {
                members.iter().for_each(|&state| flow[state] = f64::INFINITY);
                continue;
            }
            if let [state] = *members {
                flow[state] /= self.leak(state, &components);
            } else {
                self.solve_component(members, &components, &mut places, &mut flow)?;
            }
            for &state in members {
                if !(0.0..MAX_VISITS).contains(&flow[state]) {
                    return Err(AnalysisError::Overflow);
                }
                for (target, probability) in self.arcs(state) {
                    if !components.together(state, target) {
                        flow[target] += flow[state] * probability;
                    }
                }
            }
        }
        Ok(flow)
    }

    fn solve_component(
        &self,
        members: &[usize],
        components: &Components,
        places: &mut [Option<u32>],
        flow: &mut [f64],
    ) -> Result<(), AnalysisError> {
        let total: f64 = members.iter().map(|&state| flow[state]).sum();
        if total == 0.0 {
            return Ok(());
        }
        // In breadth-first order, one sweep carries the flow a long way.
        let entry = members.iter().max_by(|&&a, &&b| flow[a].total_cmp(&flow[b]));
        let mut order = vec![*entry.expect("a component has members")];
        places[order[0]] = Some(0);
        for done in 0..members.len() {
            for (target, _) in self.arcs(order[done]) {
                if components.together(order[0], target) && places[target].is_none() {
                    places[target] = Some(order.len() as u32);
                    order.push(target);
                }
            }
        }
        let places = &*places;
        let arcs = order.iter().enumerate().flat_map(|(place, &state)| {
            // Later components have no places yet, and no arc leads to an earlier one.
            self.arcs(state)
                .filter_map(move |(target, p)| Some(Arc::new(place, places[target]? as usize, p)))
        });
        let inflow = order.iter().map(|&state| flow[state] / total).collect();
        let exits = order.iter().map(|&state| self.leak(state, components)).collect();
        let solution = solve(System::new(inflow, exits, arcs)).ok_or(AnalysisError::Unsettled)?;
        for (&state, visits) in order.iter().zip(solution) {
            flow[state] = visits * total;
        }
        Ok(())
    }
}
