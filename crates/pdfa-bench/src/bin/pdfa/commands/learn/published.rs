//! `pdfa learn --target` and `pdfa learn --mu`: the published algorithm.

use std::path::PathBuf;

use pdfa_sq_learner::published::{DEFAULT_EPSILON, FiniteSample, KnownTarget};

#[derive(clap::Args)]
#[command(next_help_heading = "The published algorithm (with --target, or with traces and --mu)")]
#[command(group = clap::ArgGroup::new("published").multiple(true)
    .conflicts_with_all(["max_states", "no_smoothing", "contamination", "keep_copies", "thorough"]))]
pub struct PublishedOptions {
    /// Learn this model through exact statistical and L∞ queries, instead of from traces
    #[arg(long, value_name = "MODEL", group = "published")]
    #[arg(conflicts_with_all = ["traces", "TraceOptions"])]
    pub target: Option<PathBuf>,
    /// The L1 distance allowed, above 0 and at most 1 [default: 0.1]
    #[arg(long, value_name = "E", requires = "published")]
    epsilon: Option<f64>,
    /// µ: at most the least L∞ distance between two states [default: the target's]
    #[arg(long, value_name = "M", group = "published")]
    mu: Option<f64>,
    /// n: at least the number of states [default: the target's]
    #[arg(long, value_name = "N", requires = "published")]
    states: Option<usize>,
    /// π: at most the least positive stop probability [default: the target's]
    #[arg(long, value_name = "P", conflicts_with = "traces")]
    least_stop: Option<f64>,
    /// L: at least the expected length [default: the target's]
    #[arg(long, value_name = "L", conflicts_with = "traces")]
    expected_length: Option<f64>,
    /// Run with parameters that are not true of the target, and so with no guarantee
    #[arg(long, conflicts_with = "traces")]
    force: bool,
}

impl PublishedOptions {
    /// The settings for a known target.
    pub fn for_target(&self) -> KnownTarget {
        let Self {
            epsilon,
            states,
            mu: distinguishability,
            least_stop,
            expected_length,
            force,
            ..
        } = *self;
        KnownTarget { epsilon, states, distinguishability, least_stop, expected_length, force }
    }

    /// The settings for traces, if they are to be learned by the published rule.
    pub fn for_sample(&self) -> Option<FiniteSample> {
        let (epsilon, states) = (self.epsilon.unwrap_or(DEFAULT_EPSILON), self.states);
        self.mu.map(|distinguishability| FiniteSample { distinguishability, epsilon, states })
    }
}
