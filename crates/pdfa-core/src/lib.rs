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

pub mod analysis;
pub mod answers;
mod automaton;
#[doc(hidden)]
pub mod internal;
pub mod job;
pub mod log;
mod pictures;
mod readers;
pub mod scoring;

pub use analysis::reduce;
pub use automaton::alphabet::{Alphabet, DuplicateSymbol};
pub use automaton::builder::{InvalidModel, MAX_BACKOFF_DEPTH, PdfaBuilder, StateFault};
pub use automaton::distribution::Distribution;
pub use automaton::graph::{Revision, TransitionGraph};
pub use automaton::ids::{Outcome, StateId, Symbol};
pub use automaton::minimize::{MAX_EXPANDED_EDGES, TooManyEdges};
pub use automaton::model::{Backoff, Edge, Pdfa};
pub use automaton::pattern::{Pattern, PatternError, PatternState};
pub use automaton::sample::{Sample, SampleBuilder, SampleTooLarge};
pub use automaton::sampler::{Cut, Random, Sampler, seeded};
pub use automaton::scorer::{Scorer, Step, TraceScore};
pub use automaton::{anomaly, characters, escape, provenance};
#[cfg(feature = "export")]
pub use pictures::export;
pub use pictures::map;
pub use readers::files::model_file::ModelFileError;
#[cfg(feature = "raw-logs")]
pub use readers::templates;
pub use readers::{files, traces};
