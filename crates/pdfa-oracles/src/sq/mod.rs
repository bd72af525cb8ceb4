//! Statistical (SQ), L∞ (DIFF) and sampling oracles over a distribution on traces.
//!
//! | Oracle | Answers |
//! |---|---|
//! | [`ExactOracle`] | from a known model, up to rounding |
//! | [`ErringOracle`] | from a known model, as wrongly as the contract allows |
//! | [`SampleOracle`] | from a finite sample, if that is large enough |
//! | [`SimulatedOracle`] | from a [`SamplingOracle`], drawing as much as each query needs |
//! | [`Observed`] | as the oracle inside does, while it counts or records |
//!
//! Test an oracle of your own with [`check_conformance`].
//!
//! ```
//! use pdfa_core::{Pdfa, TransitionGraph};
//! use pdfa_oracles::sq::{Event, ExactOracle, StatisticalOracle};
//!
//! let target = Pdfa::from_json(
//!     br#"{"format": "pdfa", "version": 1, "alphabet": ["a"], "initial": 0,
//!          "states": [{"stop": 0.5, "next": {"a": [0.5, 0]}}]}"#,
//! )?;
//! let mut oracle = ExactOracle::new(&target)?;
//! let graph = TransitionGraph::default();
//! assert_eq!(oracle.probability(&graph, Event::LongerThan(2), 1e-9)?, 0.125);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod conformance;
mod erring;
mod exact;
mod lengths;
mod observed;
mod prefix_sets;
mod product;
mod query;
mod sample;
mod sampling;
#[cfg(test)]
mod tests;
mod watch;

pub use conformance::{Violation, check_conformance};
pub use erring::{ErringOracle, Errors};
pub use exact::{ExactOracle, UnfitTarget};
pub use observed::{Exchange, Observed, Observer, QueryCounts};
pub use query::{DiffOracle, DiffQuery, Event, OracleError, Prefixes, StatisticalOracle};
pub use sample::SampleOracle;
pub use sampling::{ModelSampler, SamplingOracle, SimulatedOracle};
