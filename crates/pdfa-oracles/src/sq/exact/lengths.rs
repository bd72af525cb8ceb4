//! The probability that a trace is long.

use pdfa_core::Pdfa;

use crate::sq::OracleError;

/// The most edges to follow, a symbol at a time.
const MAX_STEPS: f64 = 2e10;
/// The most states for which the transition matrix is squared.
const MAX_DENSE: usize = 1_000;

/// The transition matrix to the powers 1, 2, 4 and so on, as far as they have been needed. The
/// last row and column are for having stopped.
#[derive(Clone, Debug, Default)]
pub(super) struct Lengths {
    powers: Vec<Vec<f64>>,
}

impl Lengths {
    /// The probability of more than `length` symbols. The target must have no back-off.
    pub fn tail(&mut self, target: &Pdfa, length: u64) -> Result<f64, OracleError> {
        let (size, symbols) = (target.state_count(), length.saturating_add(1));
        let mut masses = vec![0.0; size + 1];
        masses[target.initial()] = 1.0;
        let steps = (size + target.transition_count()) as f64;
        if size <= MAX_DENSE && steps * symbols as f64 > (size as f64).powi(3) {
            for bit in (0..u64::BITS as usize).filter(|bit| symbols >> bit & 1 == 1) {
                masses = times(&masses, self.power(target, bit));
            }
            return Ok(masses[..size].iter().sum());
        }
        let mut next = masses.clone();
        for taken in 0..symbols {
            next.fill(0.0);
            for state in target.states().filter(|&state| masses[state].is_normal()) {
                for edge in target.edges(state) {
                    next[edge.target] += masses[state] * edge.probability;
                }
            }
            std::mem::swap(&mut masses, &mut next);
            if masses.iter().all(|&mass| mass == 0.0) {
                break;
            }
            // Give up early if the mass lasts, as then every step is needed.
            if steps * symbols as f64 > MAX_STEPS && steps * taken as f64 > MAX_STEPS / 100.0 {
                return Err(OracleError::TooLong(length));
            }
        }
        Ok(masses.iter().sum())
    }

    fn power(&mut self, target: &Pdfa, exponent: usize) -> &[f64] {
        let width = target.state_count() + 1;
        while self.powers.len() <= exponent {
            let mut power = match self.powers.last() {
                Some(half) => half.chunks(width).flat_map(|row| times(row, half)).collect(),
                None => matrix(target),
            };
            // Squaring doubles any error in a row's sum, which would swamp a tiny stop.
            for row in power.chunks_mut(width) {
                let total: f64 = row.iter().sum();
                row.iter_mut().for_each(|cell| *cell /= total);
            }
            self.powers.push(power);
        }
        &self.powers[exponent]
    }
}

fn matrix(target: &Pdfa) -> Vec<f64> {
    let width = target.state_count() + 1;
    let mut matrix = vec![0.0; width * width];
    for (state, row) in target.states().zip(matrix.chunks_mut(width)) {
        target.edges(state).iter().for_each(|edge| row[edge.target.index()] += edge.probability);
        row[width - 1] = target.stop(state);
    }
    matrix[width * width - 1] = 1.0;
    matrix
}

fn times(vector: &[f64], matrix: &[f64]) -> Vec<f64> {
    let mut product = vec![0.0; vector.len()];
    for (factor, row) in vector.iter().zip(matrix.chunks(vector.len())) {
        if factor.is_normal() {
            product.iter_mut().zip(row).for_each(|(sum, cell)| *sum += factor * cell);
        }
    }
    product
}
