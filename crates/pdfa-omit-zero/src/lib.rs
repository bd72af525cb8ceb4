//! Omit-Zero: extracts a probabilistic deterministic finite automaton from anything that gives
//! next-symbol probabilities (Carrasco et al., arXiv 2406.08269).
//!
//! Use this crate when you can *ask* a model about any prefix. If all that you have is traces, use
//! `pdfa-sq-learner`. Models, guides and partitions are in `pdfa-oracles`.
//!
//! [`extract()`] does the whole job, within safe budgets. The model that it gives knows its source,
//! and how far it can be from it.
//!
//! ```no_run
//! use pdfa_omit_zero::pdfa_core::job::Run;
//! use pdfa_omit_zero::pdfa_oracles::constraint::Constraint;
//! use pdfa_omit_zero::pdfa_oracles::source::{Request, Settings, Source};
//! use pdfa_omit_zero::{Options, extract};
//!
//! let mut source = Source::open("cmd:python3 serve.py", &Settings::default())?;
//! let constraint = Some(Constraint::choices([" yes", " no"])?);
//! let options = Options::from(Request { constraint, ..Request::default() });
//! let result = extract(&mut source, &options, &Run::default())?;
//! result.model.save("answers.json")?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The parts are public too. Here is a model of one's own, under the [`Learner`] alone:
//!
//! ```
//! use pdfa_omit_zero::pdfa_core::{Alphabet, Distribution, Symbol};
//! use pdfa_omit_zero::pdfa_oracles::{
//!     LanguageModel, ModelError, PrefixTrie, Query, SampledEquivalence, StandardPartition,
//! };
//! use pdfa_omit_zero::{Config, Learner, Status};
//!
//! /// Ticks, and can stop only after every third tick.
//! struct Waltz(Alphabet);
//!
//! impl LanguageModel for Waltz {
//!     fn alphabet(&self) -> &Alphabet {
//!         &self.0
//!     }
//!
//!     fn identity(&self) -> String {
//!         "waltz".to_owned()
//!     }
//!
//!     fn evaluate(
//!         &mut self,
//!         prefixes: &PrefixTrie,
//!         queries: &[Query<'_>],
//!     ) -> Result<Vec<Option<Distribution>>, ModelError> {
//!         let answer = |query: &Query<'_>| {
//!             let stop = if prefixes.length(query.prefix) % 3 == 0 { 0.25 } else { 0.0 };
//!             Distribution::from_weights(stop, [(Symbol::new(0), 1.0 - stop)])
//!         };
//!         Ok(queries.iter().map(answer).collect())
//!     }
//! }
//!
//! let model = Waltz(Alphabet::new(["tick"])?);
//! let (partition, oracle) = (StandardPartition::default(), SampledEquivalence::default());
//! let extraction = Learner::new(model, partition, oracle, Config::default())?.run()?;
//!
//! assert_eq!(extraction.model.state_count(), 3);
//! assert_eq!(extraction.status, Status::Sampled);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! To watch it work, call [`Learner::step`], and look at [`Learner::tree`] and [`Learner::model`]
//! between the steps. [`Fidelity`] measures how far a result is from its source.

mod algorithm;
mod budget;
mod closing;
mod config;
mod error;
mod extract;
mod learner;
mod result;

pub use algorithm::tree::{Test, Tree};
pub use config::{Algorithm, Config};
pub use error::Error;
pub use extract::{Extracted, Fidelity, Options, extract, extract_automaton};
pub use learner::Learner;
pub use result::{Extraction, Statistics, Status};
pub use {pdfa_core, pdfa_oracles};
