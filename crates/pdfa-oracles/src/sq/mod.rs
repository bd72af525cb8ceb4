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
mod exact;
mod graph_changes;
mod observed;
mod query;
mod sample;
#[cfg(test)]
mod tests;

pub use conformance::{Violation, check_conformance};
pub use exact::{ErringOracle, Errors, ExactOracle, UnfitTarget};
pub use observed::{Exchange, Observed, Observer, QueryCounts};
pub use query::{DiffOracle, DiffQuery, Event, OracleError, Prefixes, StatisticalOracle};
pub use sample::{ModelSampler, SampleOracle, SamplingOracle, SimulatedOracle};
