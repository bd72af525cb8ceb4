//! The options that limit a run on a language model.

use pdfa_core::job::{Budget, InvalidParameter};

const HEADING: &str = "Budgets (each gives a valid result, as does Ctrl-C)";

#[derive(clap::Args)]
pub struct BudgetOptions {
    /// The most states in the result
    #[arg(long, value_name = "N", help_heading = HEADING)]
    max_states: Option<usize>,
    /// The most prefixes to ask about [default: a few thousand to audit and 40000 to extract; none
    /// with --max-seconds]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    max_queries: Option<usize>,
    /// The most time for the whole run
    #[arg(long, value_name = "SECONDS", help_heading = HEADING)]
    max_seconds: Option<f64>,
    /// The most probabilities to hold, at about 200 bytes each [default: 3 million; 15 million with
    /// a budget of states or queries]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    max_probabilities: Option<usize>,
}

impl BudgetOptions {
    /// The limits that were typed, for a run that begins now.
    pub fn budget(&self) -> Result<Budget, InvalidParameter> {
        let Self { max_states: states, max_queries: queries, max_probabilities, .. } = *self;
        let budget = Budget { states, queries, probabilities: max_probabilities, deadline: None };
        budget.check()?;
        self.max_seconds.into_iter().try_fold(budget, Budget::with_seconds)
    }
}
