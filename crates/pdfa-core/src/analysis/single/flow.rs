//! Where one model's probability goes.

use crate::analysis::AnalysisError;
use crate::analysis::choices::Choices;
use crate::automaton::solver::{Chain, times};
use crate::{Pdfa, StateId};

/// How often a model's states are visited while it generates a trace, and what follows from that.
#[derive(Clone, Debug, PartialEq)]
pub struct Flow {
    visits: Vec<f64>,
    endings: Vec<f64>,
    entropy: f64,
}

impl Flow {
    /// Solves for the visits.
    pub fn new(model: &Pdfa) -> Result<Self, AnalysisError> {
        let choices = Choices::of(model)?;
        Self::through(model, &choices, &choices.chain())
    }

    pub(super) fn through(
        model: &Pdfa,
        choices: &Choices<1>,
        chain: &Chain,
    ) -> Result<Self, AnalysisError> {
        let mut visits = chain.visits(model.initial())?;
        let entropy = |node: StateId| times(visits[node.index()], entropy(choices, node));
        let visited = choices.nodes().filter(|node| visits[node.index()] > 0.0);
        let entropy = visited.map(entropy).sum();
        visits.truncate(model.state_count());
        let ending = |state: StateId| times(visits[state.index()], choices.stop(state)[0]);
        Ok(Self { endings: model.states().map(ending).collect(), visits, entropy })
    }

    /// The expected number of visits to each state, by its index. Backing off is no visit. The
    /// number is infinite for the states in which an endless trace stays.
    ///
    /// An edge is taken, on average, its state's visits times its probability.
    pub fn visits(&self) -> &[f64] {
        &self.visits
    }

    /// The probability that the trace ends in each state, by its index.
    pub fn endings(&self) -> &[f64] {
        &self.endings
    }

    /// Whether every trace ends, with probability 1.
    pub fn terminates(&self) -> bool {
        self.visits.iter().all(|visits| visits.is_finite())
    }

    /// The probability that the trace ends.
    pub fn termination_probability(&self) -> f64 {
        if self.terminates() { 1.0 } else { self.endings.iter().sum::<f64>().min(1.0) }
    }

    /// The expected number of symbols, which is infinite unless the model terminates.
    pub fn expected_length(&self) -> f64 {
        self.visits.iter().zip(&self.endings).map(|(visits, ending)| visits - ending).sum()
    }

    /// The entropy of a whole trace, in nats. It is infinite if an endless trace keeps choosing.
    pub fn entropy(&self) -> f64 {
        self.entropy
    }
}

impl Pdfa {
    /// Whether every trace ends, with probability 1. This takes no arithmetic.
    pub fn terminates(&self) -> Result<bool, AnalysisError> {
        Ok(Choices::of(self)?.chain().always_exits(self.initial()))
    }
}

/// The entropy of one node's choice.
fn entropy(choices: &Choices<1>, node: StateId) -> f64 {
    let outcomes = || choices.outcomes(node).map(|[p]| p).filter(|&p| p > 0.0);
    // Next to 1, a probability is known better from the others than from itself.
    let log = |p: f64| {
        if p > 0.9 { (-outcomes().filter(|&p| p < 0.5).sum::<f64>()).ln_1p() } else { p.ln() }
    };
    outcomes().map(|p| -p * log(p)).sum()
}
