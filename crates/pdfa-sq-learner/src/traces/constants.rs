//! The trace learner's tuned numbers, each with its reason.
//!
//! Those that affect accuracy were chosen on the data of the benchmarks, and checked on generated
//! targets. None is set for one data set.

// Thresholds that several stages share.

/// Evidence counts from this many nats, a Bayes factor of 400, since thousands of tests are made.
pub const SIGNIFICANT_NATS: f64 = 6.0;
/// About what chance moves a model's code length by. One odd trace can cost this many nats.
pub const CHANCE_NATS: f64 = 20.0;
/// A difference of this share of the code length is clear, and worth a pass over the corpus.
pub const CLEAR_SHARE: f64 = 0.005;
/// A gain of fewer nats a symbol is not worth the time, however significant a large corpus makes it.
pub const MIN_NATS_PER_SYMBOL: f64 = 1e-4;
/// So many observations begin to show whether one distribution of outcomes differs from another.
pub const MIN_COUNT_TO_COMPARE: f64 = 33.0;
/// A subsample of this size shows what is frequent in a corpus of any size, and takes little time.
pub const SUBSAMPLE_SIZE: usize = 20_000;
/// Bounds the trees of futures and of contexts, where each level costs a step at every position.
pub const MAX_DEPTH: usize = 12;

// Choosing among models.

/// One trace in this many is held out: enough to measure on, and little to miss.
pub const FOLDS: u64 = 10;
/// With more symbols, most edges are too light to merge well, so classes are always tried.
pub const MANY_SYMBOLS: usize = 32;
/// With more symbols than this, each pass over a large corpus waits on memory. There, a part of
/// the corpus chooses between merging and classes, and only the winner sees the rest. A rough model
/// just takes classes.
pub const HUGE_ALPHABET: usize = 5_000;
/// The positions in that part.
pub const PRELIMINARY_POSITIONS: usize = 400_000;
/// A small model's back-off is spelled out, which saves a state, up to this many edges.
pub const MAX_SPELLED_OUT: usize = 20_000;

// Finding copies.

/// A model's expected count of a trace may be too low by this factor. So a trace counts for at most
/// 1 + factor × expected draws, and is *rare* if factor × expected is under 1.
pub const MAX_UNDERESTIMATE: f64 = 20.0;
/// Rare traces come up to this often in real logs, and so few copies do no harm.
pub const MIN_COPY_RATE: f64 = 1.15;
/// Fewer rare traces may well be all that the source can do.
pub const MIN_RARE_TRACES: usize = 15;
/// Among fewer, only repeats of most of them are evidence.
pub const MANY_RARE_TRACES: usize = 100;
/// A trace stands out if it has this share of the sample, and this many times the usual count.
pub const STANDS_OUT: (f64, u64) = (0.01, 10);
/// If such traces make up this share, they are the process and the rest is noise.
pub const NEARLY_ALL: f64 = 0.95;

// The tree of futures. Its size bounds the time and memory that each safe takes.

/// A node's most branches besides stopping, so that a branch fits in a byte.
pub const MAX_BRANCHES: usize = 255;
/// No string is extended once the tree has this many nodes.
pub const MAX_FUTURES: usize = 600;
/// A string at a smaller share of all positions would seldom show in one edge's evidence.
pub const MIN_FUTURE_SHARE: f64 = 0.005;

// Deciding where an edge leads.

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
/// The pseudo-counts that a new state may borrow from its nearest state; each is tried. Without
/// the higher ones, states that differ slightly are never told apart.
pub const NEAREST_STATE_PRIORS: [f64; 3] = [0.0, 100.0, 3_000.0];
/// In the prior on an edge's target, all edges together count as this many with its own symbol.
pub const OTHER_SYMBOLS_PRIOR: f64 = 0.7;
/// The odds in a review for an edge's present target, whose onward edges were chosen to suit it.
pub const PRIOR_FOR_STAYING: f64 = 20.0;
/// The exact likelihood is costly, so only this many states get one.
pub const SHORTLIST: usize = 4;
/// The shortlist's logarithms are worked out again when a state's weight has changed by this share.
pub const STALE_SHARE: f64 = 0.5;
/// A review may lose this share of the fit. The skeleton before it has fitted more noise, so
/// its fit flatters it.
pub const REVIEW_TOLERANCE: f64 = 0.03;
/// A review that multiplies the states by this is repeated, since the new states' edges are guesses.
pub const REVIEW_GROWTH: f64 = 1.5;

// Growing and pruning the contexts.

/// Bounds the memory of the contexts.
pub const MAX_ENTRIES: usize = 9_000_000;
/// A level takes only its share of the entries that are left, as if this many levels were to come.
pub const LEVELS_AHEAD: usize = 3;
/// Contexts that together gain what chance would are dropped. But if all of them gain over the first
/// number of nats, the slight ones are real too, and only the second number is given up.
pub const NEEDED_CONTEXTS: (f64, f64) = (200.0, 3.0);
/// On text, thousands of contexts that each gain little add up. They are worth their room in
/// the file only up to this many states for each symbol read.
pub const LARGE_MODEL_SHARE: f64 = 0.1;
/// That number of states is kept within these bounds.
pub const LARGE_MODEL: (usize, usize) = (20_000, 90_000);
/// Past that, each must gain this many nats: what a free parameter gains by chance alone.
pub const LARGE_MODEL_PRICE: f64 = 0.5;

// Fitting the smoothing.

/// Only if the contexts save this share can another γ, or classes, repay their time.
pub const MUCH_GAIN: f64 = 0.015;
/// The values of γ that are tried. Below a merged skeleton, contexts mostly differ little,
/// so the search starts from the first. Below classes of symbols, it starts from the last.
pub const EXPONENTS: [f64; 3] = [1.0, 0.6, 0.3];
/// Two parameters a level need no more than about this many contexts to be fitted on.
pub const FITTED_CONTEXTS: f64 = 3_000.0;
/// Where the search starts, as ln θ and the logit of d: mild smoothing.
pub const FIRST_GUESS: [f64; 2] = [2.0, -2.0];
/// The range of each. Past it, probabilities hardly change, or come too near to 0.
pub const BOUNDS: [(f64, f64); 2] = [(-3.0, 14.0), (-5.0, 3.5)];
/// The search's first step in each. With a shorter one it stops too early.
pub const FIRST_STEP: f64 = 0.5;
/// Enough steps to cross the whole range.
pub const MAX_ITERATIONS: usize = 25;
/// A context is skipped if its weight is under this share of θ at its parent's level.
pub const MIN_OWN_SHARE: f64 = 0.033;
/// A context's strength is its level's times one of these, or something in between. The last
/// stands for a context that is just like its parent.
pub const STRENGTH_FACTORS: [f64; 5] = [1.0 / 16.0, 1.0 / 4.0, 1.0, 4.0, 32.0];
