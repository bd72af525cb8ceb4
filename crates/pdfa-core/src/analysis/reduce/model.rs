//! Reducing a model, by way of traces drawn from it.

use std::num::NonZeroUsize;

use super::Search;
use super::tree::Path;
use crate::job::{begin, checkpoint};
use crate::{Outcome, Pdfa, PdfaBuilder, Random, Sampler, StateId, Symbol, seeded};

/// The steps drawn to find the transitions, to estimate their probabilities, and to measure the cost.
const STEPS: [usize; 3] = [200_000, 1_000_000, 200_000];

/// A draw is cut here, since a model need not terminate.
const MAX_LENGTH: usize = 10_000;

/// A small model that stands for a larger one, and what was lost. Its probabilities and both figures
/// are estimates, from a million steps drawn from the larger model and from a fifth as many more.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reduction {
    /// The small model.
    pub model: Pdfa,
    /// How many more bits a symbol it needs for the larger model's traces than that model does,
    /// with the end counted as a symbol, on the steps that it has.
    pub extra_bits: f64,
    /// The bits a symbol that the larger model needs, on the same steps.
    pub bits: f64,
    /// The share of the larger model's steps that are too rare for it to have.
    pub missing_steps: f64,
}

impl Pdfa {
    /// The model with at most so many states that is closest to this one, as far as
    /// [a search](Search) finds. The result depends on nothing else.
    pub fn reduce(&self, max_states: NonZeroUsize) -> Reduction {
        Search::new(max_states).reduce(self)
    }
}

impl Search {
    /// [`Pdfa::reduce`] with these settings.
    pub fn reduce(&self, large: &Pdfa) -> Reduction {
        begin("reducing");
        let (sampler, mut random) = (Sampler::new(large), seeded(self.seed));
        let [to_search, to_count, to_measure] =
            STEPS.map(|steps| Draws::new(&sampler, large.initial(), steps, &mut random));
        let shape = self.shape_of(to_search.paths(), Some(large));
        let paths = to_search.paths().chain(to_count.paths());
        let model = shape.estimate(paths, PdfaBuilder::like(large));

        let step = |model: &Pdfa, state, outcome| match outcome {
            Outcome::Stop => (model.stop(state), state),
            Outcome::Symbol(symbol) => {
                model.step(state, symbol).map_or((0.0, state), |e| (e.probability, e.target))
            }
        };
        let (mut bits, mut extra_bits, mut kept, mut missing) = (0.0, 0.0, 0.0, 0.0);
        for path in to_measure.paths() {
            let mut large_state = large.initial();
            for (state, outcome) in shape.walk(path) {
                let (small, _) = step(&model, state, outcome);
                let truth;
                (truth, large_state) = step(large, large_state, outcome);
                if small > 0.0 {
                    bits -= truth.log2();
                    extra_bits += (truth / small).log2();
                    kept += 1.0;
                } else {
                    missing += 1.0;
                }
            }
        }
        Reduction {
            model,
            extra_bits: f64::max(extra_bits / kept, 0.0),
            bits: f64::max(bits / kept, 0.0),
            missing_steps: missing / (kept + missing),
        }
    }
}

/// Traces drawn from a model, end to end.
struct Draws {
    symbols: Vec<Symbol>,
    /// Where each one starts, and then where the last one ends.
    starts: Vec<usize>,
}

impl Draws {
    fn new(sampler: &Sampler<'_>, initial: StateId, steps: usize, random: &mut Random) -> Self {
        let (mut symbols, mut starts) = (Vec::new(), vec![0]);
        while symbols.len() + starts.len() <= steps {
            checkpoint();
            let mut state = initial;
            let draw = std::iter::from_fn(|| {
                let symbol;
                (symbol, state) = sampler.step(random, state)?;
                Some(symbol)
            });
            symbols.extend(draw.take(MAX_LENGTH));
            starts.push(symbols.len());
        }
        Self { symbols, starts }
    }

    fn paths(&self) -> impl Iterator<Item = Path<'_>> + Clone {
        self.starts.windows(2).map(|ends| {
            let symbols = &self.symbols[ends[0]..ends[1]];
            Path { symbols, weight: 1.0, stops: symbols.len() < MAX_LENGTH }
        })
    }
}
