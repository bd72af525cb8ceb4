//! The KL divergence: over the pairs of states, their visits times the divergence of the next step.

use super::comparison::Comparison;
use crate::analysis::AnalysisError;
use crate::automaton::solver::times;

impl Comparison {
    /// KL(first ‖ second), in nats a trace. It is infinite if the first has a trace that the second
    /// has not, or an endless one on which they keep differing.
    pub fn kl(&self) -> Result<f64, AnalysisError> {
        self.divergence(0)
    }

    /// KL(second ‖ first).
    pub fn reverse_kl(&self) -> Result<f64, AnalysisError> {
        self.divergence(1)
    }

    fn divergence(&self, side: usize) -> Result<f64, AnalysisError> {
        let term = |weights: [f64; 2]| excess(weights[side], weights[1 - side]);
        let step = |node| (node, self.differing(node).map(term).sum::<f64>());
        let steps: Vec<_> = self.followed_nodes().map(step).collect();
        if steps.iter().any(|step| step.1 == f64::INFINITY) {
            return Ok(f64::INFINITY);
        }
        if !self.is_complete() {
            return Err(AnalysisError::TooManyPairs(self.pairs.len()));
        }
        let visits = self.visits(side)?;
        Ok(steps.into_iter().map(|(node, step)| times(visits[node.index()], step)).sum())
    }
}

/// p ln(p/q) − p + q. Over a row these sum to the divergence, and none is negative.
fn excess(p: f64, q: f64) -> f64 {
    if p == 0.0 {
        return q;
    }
    let shift = (q - p) / p;
    match shift.abs() {
        ..1e-4 => p * shift * shift * (1.0 / 2.0 - shift / 3.0 + shift * shift / 4.0),
        ..0.5 => p * (shift - shift.ln_1p()),
        _ => p * (p.ln() - q.ln()) - p + q,
    }
}
