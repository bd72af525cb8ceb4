//! What the PDFA learners ask their questions of: language models, guides, partitions and oracles.
//!
//! You need this crate to audit or use a language model, to attach a model of your own to
//! `pdfa-omit-zero`, or an oracle of your own to `pdfa-sq-learner`.
//!
//! | Job | Modules |
//! |---|---|
//! | Open a model by its name, under a constraint | [`source`], [`constraint`] |
//! | Audit it, or score, predict and sample with it | [`audit`], [`using`] |
//! | Be a model | [`language_model`], [`command`]; `hf` and `server` with the feature `hf` |
//! | Wrap a model | [`guide`], [`decoding`], [`characters`] |
//! | Teach a learner that asks about prefixes | [`cache`], [`budget`], [`partition`], [`equivalence`] |
//! | Teach a learner that asks about events | [`sq`] |
//!
//! A [`LanguageModel`] gives next-symbol probabilities. [`Guided`] and [`Decoded`] wrap one, and
//! are one themselves:
//!
//! ```
//! use pdfa_core::Pdfa;
//! use pdfa_oracles::{AutomatonModel, Decoded, Decoding, Guided, LanguageModel, PatternGuide};
//!
//! let coin = Pdfa::from_json(
//!     br#"{"format": "pdfa", "version": 1, "alphabet": ["h", "t"], "separator": "", "initial": 0,
//!          "states": [{"stop": 0.1, "next": {"h": [0.6, 0], "t": [0.3, 0]}}]}"#,
//! )?;
//! let guide = PatternGuide::new("[ht]{2}", coin.alphabet(), coin.separator())?;
//! let guided = Guided::new(AutomatonModel::new(&coin), Box::new(guide))?;
//! let mut model = Decoded::new(guided, Decoding::default().with_temperature(0.5)?);
//!
//! // The pattern rules out stopping, and the temperature squares the odds of 2 to 1.
//! let first = model.after(&[])?.unwrap();
//! assert_eq!(first.stop(), 0.0);
//! assert!((first.next()[0].1 - 0.8).abs() < 1e-12);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod audit;
pub mod budget;
pub mod cache;
pub mod characters;
pub mod command;
pub mod constraint;
pub mod decoding;
pub mod equivalence;
pub mod guide;
#[cfg(feature = "hf")]
pub mod hf;
#[cfg(feature = "hf")]
mod http;
pub mod language_model;
pub mod partition;
#[cfg(feature = "hf")]
pub mod server;
mod settings;
pub mod source;
pub mod sq;
pub mod using;

pub use decoding::{Decoded, Decoding};
pub use equivalence::{EquivalenceOracle, SampledEquivalence};
pub use guide::{Guide, Guided, PatternGuide, WeightedGuide};
pub use language_model::{AutomatonModel, LanguageModel, ModelError, PrefixTrie, Query};
pub use partition::{Partition, StandardPartition};
