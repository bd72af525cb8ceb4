//! The distribution of a trace's length.

use super::AnalysisError;
use super::flow::choices;
use crate::{Pdfa, StateId};

const MAX_LENGTHS: usize = 1_000_000;
const MAX_STEPS: usize = 500_000_000;
/// A mass below this is dropped, before arithmetic on it gets slow.
const NEGLIGIBLE: f64 = 1e-250;

/// Masses by position, with a bit for each that is not 0, so that a sweep skips the rest.
struct Masses {
    values: Vec<f64>,
    occupied: Vec<u64>,
}

impl Masses {
    fn new(size: usize) -> Self {
        Self { values: vec![0.0; size], occupied: vec![0; size.div_ceil(64)] }
    }

    #[inline]
    fn add(&mut self, position: usize, mass: f64) {
        self.values[position] += mass;
        self.occupied[position / 64] |= 1 << (position % 64);
    }

    /// Removes the last of the 64 masses that one word of bits stands for.
    #[inline]
    fn take_last(&mut self, word: usize) -> Option<(usize, f64)> {
        let bit = self.occupied[word].checked_ilog2()?;
        self.occupied[word] ^= 1 << bit;
        let position = word * 64 + bit as usize;
        Some((position, std::mem::take(&mut self.values[position])))
    }
}

impl Pdfa {
    /// The probability that a trace ends after exactly 0, 1, 2, … symbols.
    ///
    /// The list goes on until it sums to `mass`; a share of the
    /// [termination probability](super::Flow::termination_probability) is a good choice. It ends
    /// sooner if no trace is longer, after a million lengths, or after a second or two of work.
    pub fn length_distribution(&self, mass: f64) -> Result<Vec<f64>, AnalysisError> {
        let choices = choices(self)?;
        // A tree's node comes after its parts. With the states put last, one sweep from the end
        // takes every mass through the trees to the next states.
        let (size, states) = (choices.nodes().len(), self.state_count());
        let trees = size - states;
        let position = |node: StateId| match node.index().checked_sub(states) {
            Some(tree) => tree,
            None => trees + node.index(),
        };
        let node_at = |position: usize| match position.checked_sub(trees) {
            Some(state) => StateId::new(state),
            None => StateId::new(states + position),
        };
        let (mut now, mut next) = (Masses::new(size), Masses::new(size));
        now.add(position(self.initial()), 1.0);
        let (mut lengths, mut total, mut steps) = (Vec::new(), 0.0, 0);
        while total < mass && lengths.len() < MAX_LENGTHS && steps < MAX_STEPS {
            let (mut ending, mut going_on) = (0.0, false);
            for word in (0..now.occupied.len()).rev() {
                while let Some((at, here)) = now.take_last(word) {
                    let node = node_at(at);
                    ending += here * choices.stop(node)[0];
                    let branches = if here < NEGLIGIBLE { &[] } else { choices.branches(node) };
                    for branch in branches {
                        let masses = if branch.symbol().is_some() { &mut next } else { &mut now };
                        masses.add(position(branch.target), here * branch.weights[0]);
                    }
                    steps += 1 + branches.len();
                    going_on |= !branches.is_empty();
                }
            }
            // An empty word costs a fraction of a branch.
            steps += now.occupied.len() / 4;
            lengths.push(ending);
            total += ending;
            if !going_on {
                break;
            }
            std::mem::swap(&mut now, &mut next);
        }
        Ok(lengths)
    }
}
