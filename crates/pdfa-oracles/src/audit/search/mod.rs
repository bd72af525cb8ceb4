//! Asking the model: a best-first search of the prefixes, and then draws below what it left open.

pub mod best_first;
pub mod draws;
pub mod json;
pub mod model;
pub mod patterns;
pub mod step;
pub mod tree;
