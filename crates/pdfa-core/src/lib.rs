//! Probabilistic deterministic finite automata (PDFA): the model, and what can be done with one.
//!
//! Use this crate to load, build, score, sample, analyse or save a model. To learn one from traces,
//! add `pdfa-sq-learner`; to extract one from a language model, add `pdfa-omit-zero`.
//!
//! ```
//! use pdfa_core::{Pdfa, Sampler, Scorer, seeded};
//!
//! let model = Pdfa::from_json(
//!     br#"{"format": "pdfa", "version": 1, "alphabet": ["a", "b"], "initial": 0, "states": [
//!           {"stop": 0.1, "next": {"a": [0.8, 1]}, "backoff": [0.25, 1]},
//!           {"stop": 0.2, "next": {"a": [0.4, 0], "b": [0.4, 1]}}]}"#,
//! )?;
//!
//! // State 0 has no edge for b, so it takes a quarter of state 1's probability.
//! let b = model.alphabet().get("b").unwrap();
//! let scorer = Scorer::new(&model);
//! assert!((scorer.log_probability(&[b]).exp() - 0.1 * 0.2).abs() < 1e-12);
//!
//! let mut trace = Vec::new();
//! Sampler::new(&model).draw(&mut seeded(7), 1_000, &mut trace)?;
//! assert!(scorer.log_probability(&trace).is_finite());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alphabet;
pub mod analysis;
pub mod anomaly;
mod builder;
pub mod characters;
mod distribution;
pub mod escape;
#[cfg(feature = "export")]
pub mod export;
pub mod files;
mod graph;
mod ids;
#[doc(hidden)]
pub mod internal;
pub mod map;
mod minimize;
mod model;
mod model_file;
mod pattern;
pub mod provenance;
pub mod reduce;
mod refine;
mod sample;
mod sampler;
mod scorer;
mod solver;
#[cfg(feature = "raw-logs")]
pub mod templates;
#[cfg(test)]
mod tests;
pub mod traces;
mod trim;

pub use alphabet::{Alphabet, DuplicateSymbol};
pub use builder::{InvalidModel, MAX_BACKOFF_DEPTH, PdfaBuilder, StateFault};
pub use distribution::Distribution;
pub use graph::{Revision, TransitionGraph};
pub use ids::{Outcome, StateId, Symbol};
pub use minimize::{MAX_EXPANDED_EDGES, TooManyEdges};
pub use model::{Backoff, Edge, Pdfa};
pub use model_file::ModelFileError;
pub use pattern::{Pattern, PatternError, PatternState};
pub use sample::{Sample, SampleBuilder, SampleTooLarge};
pub use sampler::{Cut, Random, Sampler, seeded};
pub use scorer::{Scorer, Step, TraceScore};
