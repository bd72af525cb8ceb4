//! The options that limit a run on a language model.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use pdfa_oracles::budget::{Budget, Limit};

use crate::options::values::{at_least_one, seconds};

const HEADING: &str = "Budgets (each gives a valid result, as does Ctrl-C)";

#[derive(clap::Args)]
pub struct BudgetOptions {
    /// The most states in the result
    #[arg(long, value_name = "N", help_heading = HEADING, value_parser = at_least_one)]
    max_states: Option<NonZeroUsize>,
    /// The most prefixes to ask about [default: a few thousand to audit and 40000 to extract; none
    /// with --max-seconds]
    #[arg(long, value_name = "N", help_heading = HEADING, value_parser = at_least_one)]
    max_queries: Option<NonZeroUsize>,
    /// The most time for the whole run
    #[arg(long, value_name = "SECONDS", help_heading = HEADING, value_parser = seconds)]
    max_seconds: Option<Duration>,
    /// The most probabilities to hold, at about 200 bytes each [default: 3 million; 15 million with
    /// a budget of states or queries]
    #[arg(long, value_name = "N", help_heading = HEADING, value_parser = at_least_one)]
    max_probabilities: Option<NonZeroUsize>,
}

impl BudgetOptions {
    /// The limits that were typed, for a run that began at `start`.
    pub fn budget(&self, start: Instant) -> Budget {
        Budget {
            states: self.max_states.map(NonZeroUsize::get),
            queries: self.max_queries.map(NonZeroUsize::get),
            probabilities: self.max_probabilities.map(NonZeroUsize::get),
            deadline: self.max_seconds.map(|seconds| start + seconds),
            ..Budget::default()
        }
    }
}

/// What to add to a message about a limit that was reached.
pub fn advice(limit: Limit) -> &'static str {
    match limit {
        Limit::States => " (see --max-states)",
        Limit::Queries => " (see --max-queries)",
        Limit::Probabilities => " (see --max-probabilities)",
        Limit::Time => " (see --max-seconds)",
        Limit::Interrupt => "",
    }
}
