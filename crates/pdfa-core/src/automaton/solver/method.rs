//! The choice between elimination and iteration.

use super::eliminate::{Elimination, SMALL, solve_dense};
use super::iterate::iterate;
use super::system::System;

/// Past this many unknowns, a few sweeps cost far less than any elimination, so they come first.
const LARGE: usize = 200_000;

/// One attempt at a system that is not small.
struct Attempt {
    /// Unknowns are eliminated while that takes at most this many updates each.
    fill: usize,
    /// If no more than this many remain, they get a dense matrix.
    dense: usize,
    /// Otherwise they get this many cycles of iteration.
    cycles: usize,
}

const ATTEMPTS: [Attempt; 3] = [
    Attempt { fill: 4, dense: 200, cycles: 80 },
    Attempt { fill: 100, dense: 1_500, cycles: 400 },
    Attempt { fill: 1_000, dense: 4_000, cycles: 4_000 },
];

/// The solution, unless it does not settle within the limit of work.
pub(super) fn solve(mut system: System) -> Option<Vec<f64>> {
    if system.len() <= SMALL {
        return Some(solve_dense(&system));
    }
    // Elimination pays at once only on a system that is mostly paths and trees.
    let thin = 2 * system.arc_count() <= 5 * system.len();
    if let Some(swept) = (thin && system.len() > LARGE).then(|| iterate(&system, 0)).flatten() {
        return Some(swept);
    }
    let mut eliminations = Vec::new();
    for (number, attempt) in ATTEMPTS.iter().enumerate() {
        if thin || number > 0 {
            let (elimination, rest) = Elimination::new(&system, attempt.fill);
            eliminations.push(elimination);
            system = rest;
        }
        let solution = if system.len() <= attempt.dense {
            Some(solve_dense(&system))
        } else {
            iterate(&system, attempt.cycles)
        };
        if let Some(solution) = solution {
            return Some(eliminations.iter().rfold(solution, |x, step| step.extend(&x)));
        }
    }
    None
}
