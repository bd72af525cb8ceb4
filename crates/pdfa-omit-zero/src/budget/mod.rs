//! Spending a budget: which edge gets the next queries, and whether there may be one more state.

pub mod frontier;
pub mod states;
