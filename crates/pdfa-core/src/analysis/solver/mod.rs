//! Expected visits and cheapest paths in sparse graphs. Nothing here knows of automata.
//!
//! The linear solver is written by hand because the general ones take the matrix I − P, and forming
//! it rounds away a stop probability of 1e-15, on which every figure then depends. The methods here
//! work on the rates themselves and never subtract them. A sparse LU would also fill in on random
//! graphs, where iteration settles in a few sweeps.

mod chain;
mod components;
mod eliminate;
mod iterate;
mod method;
mod paths;
mod system;

pub use chain::Chain;
pub(super) use chain::times;
pub(crate) use paths::{Paths, cost};
