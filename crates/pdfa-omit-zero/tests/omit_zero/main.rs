//! Omit-Zero and its oracles, on generated targets and against independent definitions.

mod bounds;
mod budgets;
mod learning;
mod reference;
