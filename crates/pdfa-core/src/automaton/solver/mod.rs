//! Expected visits and cheapest paths in sparse graphs, which know nothing of automata, and the
//! bounds and errors that figures worked out from them share.
//!
//! The linear solver is written by hand because the general ones take the matrix I − P, and forming
//! it rounds away a stop probability of 1e-15, on which every figure then depends. The methods here
//! work on the rates themselves and never subtract them. A sparse LU would also fill in on random
//! graphs, where iteration settles in a few sweeps.

mod bounds;
mod chain;
mod components;
mod eliminate;
mod error;
mod iterate;
mod method;
mod paths;
mod system;

pub use bounds::Bounds;
pub use chain::Chain;
pub(crate) use chain::times;
pub use error::{AnalysisError, MAX_BRANCHES, MatchingError};
pub(crate) use paths::{Paths, cost};
