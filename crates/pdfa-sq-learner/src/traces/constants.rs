//! Every number that the trace learner was given, with its reason.
//!
//! Those that affect accuracy were chosen on the data of the benchmarks, and checked on generated
//! targets. None is set for one data set.

/// One trace in this many is held out: enough to measure on, and little to miss.
pub const FOLDS: u64 = 10;
/// A smaller rise in the held-out code length than this share may be chance.
pub const CLEARLY_WORSE: f64 = 0.002;
/// With more symbols, most edges are too light to merge well, so classes are always tried.
pub const MANY_SYMBOLS: usize = 32;
/// The held-out nats by which classes must beat a merged skeleton, which is easier to read. One odd
/// trace can cost this much.
pub const CLASSES_HANDICAP: f64 = 20.0;
/// In that comparison, what a state must save on all the traces, in nats.
pub const STATE_PRICE: f64 = 0.05;
/// With more symbols than this, each pass over a large corpus waits on memory. There, a part of
/// the corpus chooses between merging and classes, and only the winner sees the rest. A quick fit
/// just takes classes.
pub const HUGE_ALPHABET: usize = 5_000;
/// The positions in that part.
pub const PRELIMINARY_POSITIONS: usize = 400_000;
/// A small model's back-off is spelled out, which saves a state, up to this many edges.
pub const MAX_SPELLED_OUT: usize = 20_000;
/// A table of up to this many cells is an array, however small the corpus.
pub const MIN_DENSE_CELLS: usize = 1 << 20;

/// Finding copies.
pub mod copies {
    /// A trace that is expected less often is rare: if it came at all, it hardly ever came twice.
    pub const RARE: f64 = 0.05;
    /// Rare traces come up to this often in real logs, and so few copies do no harm.
    pub const MIN_RATE: f64 = 1.15;
    /// Fewer rare traces may well be all that the source can do.
    pub const MIN_RARE_TRACES: usize = 15;
    /// Among fewer, only repeats of most of them are evidence.
    pub const MANY_RARE_TRACES: usize = 100;
    /// A trace stands out if it has this share of the sample, and this many times the usual count.
    pub const STANDS_OUT: (f64, u64) = (0.01, 10);
    /// If such traces make up this share, they are the process and the rest is noise.
    pub const NEARLY_ALL: f64 = 0.95;
    /// The positions that the first, rough model is learned from.
    pub const FIRST_LOOK: usize = 10_000;
    /// A trace may count this many times what a model expects, since the model is only rough.
    pub const GROWTH: f64 = 30.0;
    /// Enough rounds of that growth for a trace that makes up nearly all of a large sample.
    pub const ROUNDS: usize = 4;
}

/// The tree of futures. Its size bounds the time and memory that each safe takes.
pub mod futures {
    /// The most branches for symbols, so that a branch fits in a byte.
    pub const MAX_CLASSES: usize = 255;
    /// No string is extended once the tree has this many nodes.
    pub const MAX_NODES: usize = 600;
    /// The same for a tree that spends its first branching on the remaining length.
    pub const MAX_NODES_BY_LENGTH: usize = 1_500;
    /// There, this remaining length and all greater ones share a branch.
    pub const MAX_LENGTH: usize = 255;
    /// Keeps predictable data from making each observation a long climb.
    pub const MAX_DEPTH: u8 = 12;
    /// A string that was seen less often has too little to divide among children.
    pub const MIN_COUNT: f64 = 50.0;
    /// One at a smaller share of all positions would seldom show in one edge's evidence.
    pub const MIN_SHARE: f64 = 0.005;
    /// The tree's shape comes from about this many positions, which find the strings above that share.
    pub const PROBES: f64 = 20_000.0;
}

/// Deciding where an edge leads.
pub mod merging {
    /// Evidence counts from this many nats, a Bayes factor of 400, since thousands of tests are made.
    pub const SIGNIFICANT_NATS: f64 = 6.0;
    /// Each decision looks at every state of the skeleton, so their number is bounded.
    pub const MAX_STATES: usize = 20_000;
    /// Fewer traces never make a state, so that a few noisy ones add little.
    pub const MIN_STATE_WEIGHT: f64 = 10.0;
    /// Outcomes this far ahead, and further, are weighed together.
    pub const DEPTHS: usize = 3;
    /// At each depth, the observations that the corpus-wide frequencies are worth in a state. States
    /// differ most in their next outcome.
    pub const PRIOR_STRENGTHS: [f64; DEPTHS] = [6.0, 12.0, 12.0];
    /// The weight of the last depth in the choice among states. Its outcomes are shared with the
    /// following positions, so they are not independent evidence.
    pub const FAR_FUTURE_WEIGHT: f64 = 0.5;
    /// A new state may resemble its nearest state, as much as this many observations say. Without
    /// the higher ones, states that differ slightly are never told apart.
    pub const RESEMBLANCES: [f64; 3] = [0.0, 100.0, 3_000.0];
    /// In the prior on an edge's target, all edges together count as this many with its own symbol.
    pub const OTHER_SYMBOLS_PRIOR: f64 = 0.7;
    /// The odds in a review for an edge's present target, whose onward edges were chosen to suit it.
    pub const PRIOR_FOR_STAYING: f64 = 20.0;
    /// The exact likelihood is costly, so only this many states get one.
    pub const SHORTLIST: usize = 4;
    /// The shortlist's logarithms are worked out again when a state's weight has changed by this share.
    pub const STALE_SHARE: f64 = 0.5;
    /// Bounds the time of reviews, each of which is a pass over the corpus.
    pub const MAX_REVIEWS: usize = 6;
    /// A review that improves the fit by this share has found enough for the next to build on.
    pub const MIN_REVIEW_GAIN: f64 = 0.005;
    /// A review may lose this share of the fit. The skeleton before it has fitted more noise, so
    /// its fit flatters it.
    pub const REVIEW_TOLERANCE: f64 = 0.03;
    /// Skeletons that count take as long again, so lengths must promise this many nats a trace.
    pub const MIN_LENGTH_GAIN: f64 = 0.02;
    /// Whether the position alone predicts better shows plainly in this many symbols.
    pub const POSITIONS_TRIED: usize = 100_000;
}

/// Growing and pruning the contexts.
pub mod contexts {
    /// Bounds their memory.
    pub const MAX_ENTRIES: usize = 9_000_000;
    /// Bounds their time, as each level is a pass over the corpus. It allows ten steps of memory.
    pub const MAX_LEVELS: usize = 12;
    /// A level must save this share of the code length, or large corpora get many useless ones.
    pub const MIN_LEVEL_SHARE: f64 = 2e-5;
    /// Only if the contexts save this share can another γ, or classes, repay their time.
    pub const MUCH_GAIN: f64 = 0.015;
    /// A context is not counted if its weight is under this share of the strength above it.
    pub const MIN_OWN_SHARE: f64 = 0.033;
    /// A greater strength counts as this one there, since a few contexts of any level may differ much.
    pub const MAX_STRENGTH_FELT: f64 = 1_000.0;
    /// The least useful contexts go until together they gain this many nats. That is about what
    /// chance moves the code length by.
    pub const PRUNED_NATS: f64 = 20.0;

    /// On text, thousands of contexts that each gain little add up. They are worth their room in
    /// the file only up to this many states.
    pub const LARGE_MODEL: usize = 90_000;
    /// Past that, each must gain this many nats: what a free parameter gains by chance alone.
    pub const LARGE_MODEL_PRICE: f64 = 0.5;
}

/// Fitting the smoothing.
pub mod smoothing {
    /// The values of γ that are tried. Below a merged skeleton, contexts mostly differ little.
    pub const EXPONENTS: [f64; 3] = [1.0, 0.6, 0.3];
    /// The same below classes of symbols, where the best is nearer to Kneser-Ney's 0.
    pub const TEXT_EXPONENTS: [f64; 3] = [0.4, 0.6, 0.15];
    /// Two parameters a level need no more than about this many contexts to be fitted on.
    pub const FITTED_CONTEXTS: f64 = 3_000.0;
    /// Nor more than this many of their entries, which matters with large alphabets.
    pub const FITTED_ENTRIES: f64 = 60_000.0;
    /// Where the search starts, as ln θ and the logit of d: mild smoothing.
    pub const FIRST_GUESS: [f64; 2] = [2.0, -2.0];
    /// The range of each. Past it, probabilities hardly change, or come too near to 0.
    pub const BOUNDS: [(f64, f64); 2] = [(-3.0, 14.0), (-5.0, 3.5)];

    /// Enough steps to cross the whole range.
    pub const MAX_ITERATIONS: usize = 25;
    /// The search ends when a round of steps is worth under a nat, plus this much a symbol.
    pub const TOLERANCE: f64 = 1e-4;
    /// A context's strength is its level's times one of these, or something in between. The last
    /// stands for a context that is just like its parent.
    pub const STRENGTH_FACTORS: [f64; 5] = [1.0 / 16.0, 1.0 / 4.0, 1.0, 4.0, 32.0];
    /// A lighter context cannot tell those factors apart.
    pub const MIN_TELLING_COUNT: f64 = 20.0;
}
