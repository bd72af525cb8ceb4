//! Hierarchical Pitman-Yor smoothing, with a power law in place of sampled table counts.
//!
//! An outcome that counts n in a context whose outcomes count N in all gets
//!
//! ```text
//! p = (n − d·t + (θ + d·T) · p_parent) / (N + θ)
//! ```
//!
//! Each level of contexts has its *strength* θ and its *discount* d. The outcome's *tables* are
//! t = nᵞ, and T is their sum over the context. The parent counts the outcome only nᵞ times.
//! So γ = 0 with θ = 0 is interpolated Kneser-Ney. γ = 1 suits contexts that differ little, and
//! is Dirichlet smoothing if d = 0; there t is 1, since a discount of d·n would only rescale θ.
//!
//! θ, d, γ and the number of levels are all chosen by leaving out one observation at a time.

mod counts;
mod depth;
mod estimate;
mod fit;

use super::contexts::SKELETON;

/// One level's θ and d.
#[derive(Clone, Copy, Debug)]
struct Parameters {
    strength: f64,
    discount: f64,
}

/// The parameters of every level, from level 0 down.
#[derive(Clone)]
pub struct Smoothing {
    levels: Vec<Parameters>,
    /// γ.
    exponent: f64,
    /// Whether the search found that the skeleton leaves much to the contexts.
    pub gains_much: bool,
}

/// The formula's n and t for an outcome, or N and T for a context.
#[derive(Clone, Copy, Default)]
struct Count {
    observations: f64,
    tables: f64,
}

impl Smoothing {
    /// The plain frequencies in the skeleton's states: θ and d are 0, and there are no contexts.
    pub fn none() -> Self {
        let levels = vec![Parameters { strength: 0.0, discount: 0.0 }; SKELETON + 1];
        Self { levels, exponent: 1.0, gains_much: false }
    }

    pub fn is_none(&self) -> bool {
        self.levels[0].strength == 0.0
    }
}

impl Parameters {
    /// The probability of an outcome in a context.
    #[inline]
    fn probability(self, outcome: Count, context: Count, in_parent: f64) -> f64 {
        let own = outcome.observations - self.discount * outcome.tables;
        let shared = self.strength + self.discount * context.tables;
        (own + shared * in_parent) / (context.observations + self.strength)
    }

    /// The factor on the parent's probability of an outcome that the context has not seen. It is
    /// also the slope of every [`Self::probability`] with respect to `in_parent`.
    #[inline]
    fn backoff(self, context: Count) -> f64 {
        self.probability(Count::default(), context, 1.0)
    }

    /// The slopes of [`Self::probability`], whose value is `here`, with respect to θ and to d.
    #[inline]
    fn slopes(self, outcome: Count, context: Count, in_parent: f64, here: f64) -> [f64; 2] {
        let scale = 1.0 / (context.observations + self.strength);
        [scale * (in_parent - here), scale * (context.tables * in_parent - outcome.tables)]
    }
}
