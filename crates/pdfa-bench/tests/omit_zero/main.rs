//! Omit-Zero and its oracles, on generated targets and against independent definitions.

mod budgets;
mod guides;
mod learning;
mod reference;
