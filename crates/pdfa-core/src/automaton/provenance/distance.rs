//! A certain bound on how far a model is from its source.
//!
//! The two can be made to take the same step with probability Σ min(model's, source's). Their L1
//! distance is at most twice the chance that they ever part, or leave the measured prefixes.

use crate::automaton::solver::{AnalysisError, Chain};
use crate::{Outcome, Pdfa, StateId};

/// Probabilities this close, relatively, differ by rounding.
const ROUNDING: f64 = 1e-12;

impl Pdfa {
    /// The most that the L1 distance between this model and its source can be. It is 0 for a model
    /// that was not extracted.
    pub fn distance_from_source(&self) -> Result<f64, AnalysisError> {
        let Some(provenance) = self.provenance() else { return Ok(0.0) };
        let (measured, states) = self.measured_with_states();
        if measured.prefixes.is_empty() || measured.separator.is_some() {
            return Ok(provenance.run.certain_l1());
        }
        // A conditioned source gives a measured text at least `certain` times its share among them.
        let valid = measured.is_conditioned.then(|| measured.valid_mass()).transpose()?;
        let certain = valid.as_ref().map_or(1.0, |[least, most]| least[0] / most[0]);
        let worth = |prefix: usize| valid.as_ref().map_or(1.0, |[least, _]| least[prefix]);

        let (mut chain, mut partings) = (Chain::default(), Vec::new());
        for (at, (prefix, state)) in measured.prefixes.iter().zip(states).enumerate() {
            let (mut parting, mut stop, mut arcs) = (1.0, 0.0, Vec::new());
            if let Some(own) = state.filter(|_| worth(at) > 0.0).map(|at| self.distribution(at)) {
                stop = own.stop().min(prefix.known * prefix.next.stop() / worth(at));
                arcs.extend(prefix.steps().filter_map(|(symbol, probability, child)| {
                    let theirs = probability * worth(child?) / worth(at);
                    let ours = own.probability(Outcome::Symbol(symbol));
                    Some((StateId::new(child?), ours.min(theirs)))
                }));
                let all: f64 = own.outcomes().map(|outcome| outcome.1).sum();
                parting = all - stop - arcs.iter().map(|arc| arc.1).sum::<f64>();
            }
            partings.push(if parting > ROUNDING { parting } else { 0.0 });
            chain.add_state(partings[at] + stop, arcs);
        }
        let visits = chain.visits(StateId::new(0))?;
        let parted = visits.iter().zip(partings).filter(|pair| pair.1 > 0.0).map(|(n, p)| n * p);
        let parted = parted.fold(0.0, |sum, part| sum + part);
        let bound = if certain > 0.0 { 2.0 * (1.0 - certain + certain * parted) } else { 2.0 };
        Ok(bound.clamp(0.0, provenance.run.certain_l1()))
    }
}
