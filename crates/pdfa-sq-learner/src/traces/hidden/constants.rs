//! The tuned numbers of the search for hidden states, each with its reason.

// What it is tried on.

/// With fewer traces, the held-out ones are too few to choose by.
pub const MIN_TRACES: u64 = 200;
/// The automata have a matrix for each symbol, and each state of the result has a whole row.
pub const MAX_SYMBOLS: usize = 256;
/// Bounds the states of the ordinary model times the symbols, since each such edge is followed.
pub const MAX_ORDINARY_EDGES: usize = 1_000_000;

// Batches.

/// Each batch has one in so many of the traces. The noise of so small a part shakes a fit out of
/// local optima. With a much smaller part, it drowns the weak patterns.
pub const BATCHES: usize = 200;
/// A smaller batch leaves most of the vector instructions' speed unused.
pub const MIN_BATCH_TRACES: usize = 225;
/// Bounds the time and memory of one step.
pub const MAX_BATCH_POSITIONS: usize = 16_384;
/// A larger corpus is thinned to about this many positions.
pub const MAX_POSITIONS: usize = 5_000_000;
/// The same for the held-out traces by which fits are compared.
pub const MAX_HELD_OUT_POSITIONS: usize = 250_000;
/// Only so much of a trace is fitted, so that one trace cannot fill a batch.
pub const MAX_LENGTH: usize = 2_048;

// Stepwise EM.

/// A fit grows through these numbers of states. Each is a whole number of vectors.
pub const SIZES: [usize; 6] = [16, 32, 64, 96, 128, 192];
/// At each size, this many batches take the large step. With 200, fits often stay in local optima.
pub const HOT_BATCHES: usize = 500;
/// Over this many more, the step falls to the small one.
pub const COOLING_BATCHES: usize = 80;
/// The share of the counts that one batch replaces, at first.
pub const LARGE_STEP: f32 = 0.9;
/// The same at the end, while the counts of a whole pass are averaged.
pub const SMALL_STEP: f32 = 0.25;
/// The pseudo-count of each outcome in each state. It lets an outcome that was lost come back.
pub const OUTCOME_PRIOR: f32 = 0.1;
/// The pseudo-count that the transitions of one row share.
pub const TRANSITION_PRIOR: f32 = 1.0;
/// The standard deviation of the first counts' logarithms. States that start alike part slowly.
pub const FIRST_SPREAD: f32 = 2.0;
/// The same for the factors that tell the copies of a split state apart.
pub const SPLIT_SPREAD: f32 = 1.5;
/// Added to each count before a split, so that the copies can find uses that the state had not.
pub const SPLIT_PRIOR: f32 = 3.0;
/// No count falls below this, since arithmetic on subnormal numbers is very slow.
pub const LEAST_COUNT: f32 = 1e-9;

// Merging states.

/// Two states are merged if that loses fewer nats on the whole corpus: about what the
/// probabilities of a needless state gain by chance. The higher price is tried if the lower gains.
pub const MERGING_PRICES: [f32; 2] = [20.0, 60.0];
/// A round at most halves the copies of a state, so it takes a few.
pub const MERGING_ROUNDS: usize = 4;
/// The losses are estimated on so many batches.
pub const JUDGING_BATCHES: usize = 12;
/// Bounds the passes that confirm one round's merges.
pub const MAX_MERGING_TRIALS: usize = 12;
/// A state with fewer expected visits is dropped.
pub const MIN_VISITS: f32 = 0.5;

// The search.

/// What all the fits together may cost, in the units of `Fit::work`: a few seconds.
pub const MAX_WORK: f64 = 1e11;
/// They get this share of it if no context adds anything to the ordinary model's skeleton. The
/// source then seems to be deterministic, and fits can only draw level.
pub const SHARE_IF_DETERMINISTIC: f64 = 0.2;
/// A fit that is behind another at this size, and is not catching up, grows no further.
pub const DECIDING_SIZE: usize = 64;
/// Two good fits of one size differ by about this much on the held-out traces.
pub const NOTICEABLE_NATS: f64 = 3.0;
/// A further fit starts so many sizes below the one that it is to reach.
pub const SIZES_REPEATED: usize = 2;
/// More fits of the best kind and size are made while the work allows, up to so many.
pub const MAX_FURTHER_FITS: usize = 6;
/// The mixture is made of this many equal shares, of which a model may have several.
pub const SHARES: usize = 10;
/// Fits err in different ways, so the held-out traces must favour one that is already in the
/// mixture by this many nats, at full weight, for it to be chosen over a new one.
pub const VARIETY_NATS: f64 = 3.0;
/// Bounds the hidden states of the whole mixture, and with them the time to make it deterministic.
pub const MAX_MIXED_STATES: usize = 448;

// Making it deterministic.

/// An edge that the whole corpus is expected to take less often is left to the ordinary model.
pub const MIN_FLOW: f32 = 0.02;
/// Each round adds up to this share of states.
pub const GROWTH: f64 = 0.5;
/// The rounds end when a new state gains fewer nats than this on the whole corpus.
pub const MIN_NATS_PER_STATE: f64 = 0.1;
/// The same as a share of the code length, for a large corpus.
pub const MIN_SHARE_PER_STATE: f64 = 2e-8;
/// Bounds the states that are added by splitting, and with them the size of the file.
pub const MAX_SPLITS: usize = 5_000;
/// Bounds the multiplications that find each edge's nearest state, in one round.
pub const MAX_ROUND_WORK: usize = 2_000_000_000;
/// After each round, the visits are carried so many steps along the edges.
pub const SWEEPS: usize = 2;
