//! Omit-Zero and its oracles, on generated targets and against independent definitions.

mod bounds;
mod budgets;
mod fixtures;
mod learning;
mod reference;
