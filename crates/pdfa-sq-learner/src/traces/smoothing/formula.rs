//! The [formula](super), its slopes and its parameters.

/// One level's θ and d.
#[derive(Clone, Copy, Debug)]
pub(super) struct Parameters {
    pub strength: f64,
    pub discount: f64,
}

/// The parameters of every level, from level 0 down.
#[derive(Clone)]
pub struct Smoothing {
    pub(super) levels: Vec<Parameters>,
    /// γ.
    pub(super) exponent: f64,
    /// For each level below the skeleton, the least weight that is asked of a context.
    pub(super) min_weights: Vec<f64>,
    /// Whether the search found that the skeleton leaves much to the contexts.
    pub gains_much: bool,
}

/// The formula's n and t for an outcome, or N and T for a context.
#[derive(Clone, Copy, Default)]
pub(super) struct Count {
    pub observations: f64,
    pub tables: f64,
}

impl Parameters {
    /// The probability of an outcome in a context.
    #[inline]
    pub fn probability(self, outcome: Count, context: Count, in_parent: f64) -> f64 {
        let own = outcome.observations - self.discount * outcome.tables;
        let shared = self.strength + self.discount * context.tables;
        (own + shared * in_parent) / (context.observations + self.strength)
    }

    /// The factor on the parent's probability of an outcome that the context has not seen. It is
    /// also the slope of every [`Self::probability`] with respect to `in_parent`.
    #[inline]
    pub fn backoff(self, context: Count) -> f64 {
        self.probability(Count::default(), context, 1.0)
    }

    /// The slopes of [`Self::probability`], whose value is `here`, with respect to θ and to d.
    #[inline]
    pub fn slopes(self, outcome: Count, context: Count, in_parent: f64, here: f64) -> [f64; 2] {
        let scale = 1.0 / (context.observations + self.strength);
        [scale * (in_parent - here), scale * (context.tables * in_parent - outcome.tables)]
    }
}
