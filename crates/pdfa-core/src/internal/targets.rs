//! Seeded random automata, to test and time the learners on.
//!
//! Every state has an edge for every symbol, most of them with probability 0.

use crate::{Alphabet, Edge, Pdfa, PdfaBuilder, Random, StateId, Symbol, seeded};
use rand::RngExt;
use rand::seq::{SliceRandom, index};

/// A family of targets whose states each allow two to four symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Half of the states can stop.
    Sparse,
    /// Every state can stop, so the target terminates.
    Ergodic,
    /// There are only four next-symbol distributions, so states differ only further on.
    Lookalike,
    /// A lookalike target doubled. The copies differ only behind zero-probability edges.
    Twins,
}

/// The weight of stopping, and of each symbol.
type Weights = (f64, Vec<f64>);

impl Family {
    /// Every family.
    pub const ALL: [Self; 4] = [Self::Sparse, Self::Ergodic, Self::Lookalike, Self::Twins];

    /// A target with `states` states (twice that for twins), of which some are unreachable.
    /// Panics if there are no states or no symbols.
    pub fn generate(self, states: usize, symbols: usize, seed: u64) -> Pdfa {
        let random = &mut seeded(seed);
        let pool: Vec<Weights> = (0..4).map(|_| self.weights(symbols, random)).collect();
        let state = |_| {
            let weights = match self {
                Self::Sparse | Self::Ergodic => self.weights(symbols, random),
                Self::Lookalike | Self::Twins => pool[random.random_range(0..pool.len())].clone(),
            };
            (weights, (0..symbols).map(|_| random.random_range(0..states)).collect())
        };
        let mut rows: Vec<(Weights, Vec<usize>)> = (0..states).map(state).collect();
        if self == Self::Twins {
            rows.extend_from_within(..);
            for ((_, weights), targets) in &mut rows {
                for (target, &weight) in targets.iter_mut().zip(weights.iter()) {
                    let original =
                        if weight > 0.0 { *target } else { random.random_range(0..states) };
                    *target = original + states * random.random_range(0..2);
                }
            }
        }
        assemble(symbols, rows)
    }

    fn weights(self, symbols: usize, random: &mut Random) -> Weights {
        let mut weights = vec![0.0; symbols];
        let support = random.random_range(2..=4).min(symbols);
        for symbol in index::sample(random, symbols, support) {
            weights[symbol] = random.random_range(0.2..1.0);
        }
        let stops = self != Self::Sparse || random.random_bool(0.5);
        let stop = if stops { random.random_range(0.05..0.2) } else { 0.0 };
        (weights.iter().sum::<f64>() * stop / (1.0 - stop), weights)
    }
}

/// A target like those of the Omit-Zero paper: Nicaud's random DFA, which is the accessible part
/// of a uniformly random complete one, sized so that about `states` remain.
///
/// Each outcome, stopping included, has probability 0 at the rate `zero_rate`, except that every
/// state keeps two. The target often does not terminate. Panics if there are no states or no symbols.
pub fn nicaud(states: usize, symbols: usize, zero_rate: f64, seed: u64) -> Pdfa {
    let random = &mut seeded(seed);
    // The accessible share v of a random complete DFA solves v = 1 - exp(-symbols * v).
    let share = (0..100).fold(1.0, |share: f64, _| 1.0 - (-(symbols as f64) * share).exp());
    let size = (states as f64 / share).round() as usize;
    // States get their numbers as they are first reached, so the others are never made.
    let mut numbers = vec![None; size];
    numbers[0] = Some(0);
    let (mut reached, mut rows) = (1, Vec::new());
    while rows.len() < reached {
        let target = |_| {
            *numbers[random.random_range(0..size)].get_or_insert_with(|| {
                reached += 1;
                reached - 1
            })
        };
        let targets = (0..symbols).map(target).collect();
        let support = (0..=symbols).filter(|_| !random.random_bool(zero_rate)).count().max(2);
        let mut weights = vec![0.0; symbols + 1];
        weights[..support].fill_with(|| 1.0 - random.random::<f64>());
        weights.shuffle(random);
        rows.push(((weights[symbols], weights[..symbols].to_vec()), targets));
    }
    assemble(symbols, rows)
}

/// A strongly connected target that terminates, with up to four symbols a state. About a third of
/// the states cannot stop.
///
/// The weights in a row are spread over `decades` powers of ten, so a few decades make some states
/// very rare. Panics if there are no states or no symbols.
pub fn connected(states: usize, symbols: usize, decades: f64, seed: u64) -> Pdfa {
    let random = &mut seeded(seed);
    let row = |state: usize| {
        let (mut weights, mut targets) = (vec![0.0; symbols], vec![0; symbols]);
        let support = random.random_range(2..=4).min(symbols);
        for (rank, symbol) in index::sample(random, symbols, support).into_iter().enumerate() {
            weights[symbol] = 10f64.powf(-decades * random.random::<f64>());
            // A ring through all the states connects them.
            targets[symbol] =
                if rank == 0 { (state + 1) % states } else { random.random_range(0..states) };
        }
        let stops = state == 0 || random.random_bool(2.0 / 3.0);
        let odds = if stops { random.random_range(0.05..0.4) } else { 0.0 };
        ((odds * weights.iter().sum::<f64>(), weights), targets)
    };
    assemble(symbols, (0..states).map(row).collect())
}

fn assemble(symbols: usize, rows: Vec<(Weights, Vec<usize>)>) -> Pdfa {
    let mut builder =
        PdfaBuilder::new(Alphabet::from_texts((0..symbols).map(|index| format!("s{index}"))));
    for ((stop, weights), targets) in rows {
        let total = stop + weights.iter().sum::<f64>();
        let edge = |index| Edge {
            symbol: Symbol::new(index),
            target: StateId::new(targets[index]),
            probability: weights[index] / total,
        };
        builder.add_state(stop / total, (0..symbols).map(edge), None);
    }
    builder.build().expect("each row is normalised and leads to states that exist")
}
