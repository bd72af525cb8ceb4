//! Random traces from a model, in constant time a symbol.

use rand::{Rng, SeedableRng};

use crate::{Edge, Pdfa, StateId, Symbol};

/// The generator behind every random choice in these crates.
pub type Random = rand_chacha::ChaCha8Rng;

/// A generator that gives the same numbers for the same seed, on every platform.
pub fn seeded(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

/// A draw reached its length cap without stopping, so it is only a prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a draw had not stopped after {length} symbols")]
pub struct Cut {
    /// The cap.
    pub length: usize,
}

/// A state whose back-off takes more tries than this on average gets its row spelled out.
const MAX_EXPECTED_TRIES: f64 = 16.0;

#[derive(Clone, Copy, Debug)]
enum Choice {
    Stop,
    Emit(Symbol, StateId),
    BackOff(StateId),
}

/// A slot of an alias table: the first choice below the threshold, else the second.
#[derive(Clone, Copy, Debug)]
struct Slot {
    threshold: u64,
    choices: [Choice; 2],
}

/// A model with an alias table for each state, to draw many traces.
#[derive(Clone, Debug)]
pub struct Sampler<'a> {
    model: &'a Pdfa,
    /// Each state's first slot and number of slots.
    tables: Vec<(usize, usize)>,
    slots: Vec<Slot>,
}

impl<'a> Sampler<'a> {
    /// Prepares the tables.
    pub fn new(model: &'a Pdfa) -> Self {
        let order = model.parents_first();
        let masses = model.symbol_masses(&order);
        let mut sampler = Self { model, tables: vec![(0, 0); order.len()], slots: Vec::new() };
        let mut tries = vec![1.0; order.len()];
        let emit = |edge: &Edge| (Choice::Emit(edge.symbol, edge.target), edge.probability);
        let mut weights = Vec::new();
        for state in order {
            weights.clear();
            weights.extend(model.edges(state).iter().map(emit));
            if let Some(backoff) = model.backoff(state) {
                let expected = 1.0 + backoff.weight * tries[backoff.target.index()];
                let inherited =
                    masses[state.index()] - weights.iter().map(|entry| entry.1).sum::<f64>();
                // A mass this small may be rounding alone, with no symbol left to draw for it.
                if expected > MAX_EXPECTED_TRIES || inherited < 1e-9 {
                    weights.clear();
                    weights.extend(model.row(state).iter().map(emit));
                } else {
                    tries[state.index()] = expected;
                    weights.push((Choice::BackOff(backoff.target), inherited));
                }
            }
            weights.push((Choice::Stop, model.stop(state)));
            weights.retain(|entry| entry.1 > 0.0);
            sampler.tables[state.index()] = (sampler.slots.len(), weights.len());
            push_alias_table(&mut weights, &mut sampler.slots);
        }
        sampler
    }

    /// Draws a trace into `trace`, which is cleared first. A draw that does not stop within
    /// `max_length` symbols is [`Cut`], and leaves those symbols in `trace`.
    pub fn draw(
        &self,
        random: &mut impl Rng,
        max_length: usize,
        trace: &mut Vec<Symbol>,
    ) -> Result<(), Cut> {
        trace.clear();
        let mut state = self.model.initial();
        while let Some((symbol, target)) = self.step(random, state) {
            if trace.len() == max_length {
                return Err(Cut { length: max_length });
            }
            trace.push(symbol);
            state = target;
        }
        Ok(())
    }

    /// One random step from a state: the symbol and the next state, or `None` to stop.
    #[inline]
    pub fn step(&self, random: &mut impl Rng, state: StateId) -> Option<(Symbol, StateId)> {
        match self.choose(random, state) {
            Choice::Stop => None,
            Choice::Emit(symbol, target) => Some((symbol, target)),
            Choice::BackOff(parent) => Some(self.inherit(random, state, parent)),
        }
    }

    /// Draws from the parent until a symbol comes that the state has no edge for. The recursion
    /// is as deep as the back-off chain, which is limited.
    fn inherit(&self, random: &mut impl Rng, state: StateId, parent: StateId) -> (Symbol, StateId) {
        let own = self.model.edges(state);
        loop {
            if let Some(step) = self.step(random, parent)
                && own.binary_search_by_key(&step.0, |edge| edge.symbol).is_err()
            {
                return step;
            }
        }
    }

    /// One 64-bit number serves twice: scaled by the slot count, its whole part picks the slot
    /// and its fraction is compared with the threshold.
    #[inline]
    fn choose(&self, random: &mut impl Rng, state: StateId) -> Choice {
        let (start, count) = self.tables[state.index()];
        let scaled = u128::from(random.next_u64()) * count as u128;
        let slot = &self.slots[start + (scaled >> 64) as usize];
        slot.choices[usize::from(scaled as u64 >= slot.threshold)]
    }
}

/// Walker's method: each light choice fills a slot, which a heavy one tops up.
fn push_alias_table(weights: &mut [(Choice, f64)], slots: &mut Vec<Slot>) {
    let scale = weights.len() as f64 / weights.iter().map(|entry| entry.1).sum::<f64>();
    weights.iter_mut().for_each(|entry| entry.1 *= scale);
    weights.sort_by(|a, b| a.1.total_cmp(&b.1));
    let (mut light, mut heavy) = (0, weights.len() - 1);
    while light < heavy {
        // A heavy choice that has given away too much is now the light one.
        let (filler, donor) = if weights[heavy].1 < 1.0 {
            heavy -= 1;
            (heavy + 1, heavy)
        } else {
            light += 1;
            (light - 1, heavy)
        };
        let (choice, share) = weights[filler];
        weights[donor].1 -= 1.0 - share;
        let threshold = (share * 2f64.powi(64)) as u64;
        slots.push(Slot { threshold, choices: [choice, weights[donor].0] });
    }
    slots.push(Slot { threshold: u64::MAX, choices: [weights[light].0; 2] });
}
