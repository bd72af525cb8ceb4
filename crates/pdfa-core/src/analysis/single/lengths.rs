//! The distribution of a trace's length.

use crate::Pdfa;
use crate::analysis::choices::Choices;
use crate::analysis::{AnalysisError, Chain};

const MAX_LENGTHS: usize = 1_000_000;
const MAX_STEPS: usize = 300_000_000;
/// A mass below this is dropped, before arithmetic on it gets slow.
const NEGLIGIBLE: f64 = 1e-250;
/// A sweep skips a block of this many masses if nothing came to it.
const BLOCK: usize = 32;

impl Pdfa {
    /// The probability that a trace ends after exactly 0, 1, 2, … symbols.
    ///
    /// The list goes on until it sums to `mass`; a share of the
    /// [termination probability](crate::analysis::Flow::termination_probability) is a good choice. It
    /// ends sooner if no trace is longer, after a million lengths, or after a few seconds of work.
    pub fn length_distribution(&self, mass: f64) -> Result<Vec<f64>, AnalysisError> {
        Ok(lengths(self, &Choices::of(self)?.chain(), || mass))
    }
}

/// Pushes the mass on a symbol at a time, until as much has ended as is `wanted`.
pub(super) fn lengths(model: &Pdfa, chain: &Chain, wanted: impl Fn() -> f64) -> Vec<f64> {
    // One table holds the states before a step, the states after it, and the nodes of the trees.
    // Those stand in reverse, each before its parts, so that one sweep takes a mass through a tree.
    let states = model.state_count();
    let width = states.next_multiple_of(BLOCK);
    let last_tree = 2 * width + chain.state_count() - 1;
    let size = (last_tree + 1 - states).next_multiple_of(BLOCK);
    let (mut masses, mut touched) = (vec![0.0; size], vec![false; size / BLOCK]);
    masses[model.initial().index()] = 1.0;
    touched[model.initial().index() / BLOCK] = true;

    let (mut lengths, mut total, mut steps) = (Vec::new(), 0.0, 0);
    let (mut before, mut after, mut going_on) = (0, width, true);
    while going_on && total < wanted() && lengths.len() < MAX_LENGTHS && steps < MAX_STEPS {
        let mut ending = 0.0;
        going_on = false;
        for start in (before..before + width).step_by(BLOCK).chain((2 * width..size).step_by(BLOCK))
        {
            if !touched[start / BLOCK] {
                continue;
            }
            for at in start..start + BLOCK {
                let mass = std::mem::take(&mut masses[at]);
                if mass < NEGLIGIBLE {
                    continue;
                }
                let node = if at < 2 * width { at - before } else { last_tree - at };
                ending += mass * chain.exit(node);
                for (target, probability) in chain.arcs(node) {
                    let to = if target < states { after + target } else { last_tree - target };
                    masses[to] += mass * probability;
                    touched[to / BLOCK] = true;
                    (steps, going_on) = (steps + 1, true);
                }
            }
            touched[start / BLOCK] = false;
            steps += BLOCK / 2;
        }
        // Skipping a block costs a fraction of following an arc.
        steps += touched.len() / 8;
        lengths.push(ending);
        total += ending;
        (before, after) = (after, before);
    }
    lengths
}
