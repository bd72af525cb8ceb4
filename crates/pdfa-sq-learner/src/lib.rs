//! Learns a probabilistic deterministic finite automaton from traces or statistical queries.
//!
//! Use this crate if you have example traces (sessions, event logs, words) or can answer questions
//! about their distribution. If you have a model that gives next-symbol probabilities, use
//! `pdfa-omit-zero` instead.
//!
//! | Module | Takes | Gives |
//! |---|---|---|
//! | [`traces`] | A sample, and no settings | A smoothed model, its held-out bits a symbol, and a rule for anomalies. No guarantee |
//! | [`published`] | SQ and DIFF oracles, and bounds on the target | A model within ε of the target in L1, by Balle, Castro and Gavaldà's algorithm |
//! | [`outliers`] | A log | Its own traces, the most unusual first, with reasons |
//! | [`jobs`] | A log, and a run that can be cancelled | Any of those, or its map, with a summary |
//! | [`merging`] | A rule of your own | The safe/candidate loop that the two learners share |
//!
//! The oracles are in [`pdfa_oracles::sq`], and the `own_oracle` example plugs in a new one. To
//! learn from traces:
//!
//! ```
//! use pdfa_sq_learner::pdfa_core::{Sample, Scorer};
//! use pdfa_sq_learner::traces::{Config, learn};
//!
//! let log = ["open read close", "open close", "open read read close", "open close"].repeat(250);
//! let sample = Sample::from_traces(log.iter().map(|line| line.split_whitespace()))?;
//! let learned = learn(&sample, &Config::default())?;
//! assert_eq!(learned.held_out.unwrap().traces, 100);
//!
//! let model = learned.model;
//! let probability = |line: &str| {
//!     let trace: Vec<_> = line.split(' ').map(|name| model.alphabet().get(name).unwrap()).collect();
//!     Scorer::new(&model).log_probability(&trace).exp()
//! };
//! assert!((probability("open close") - 0.5).abs() < 0.01);
//! assert!(probability("close open") < 1e-6);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod anomaly;
pub mod jobs;
pub mod map;
pub mod merging;
pub mod outliers;
pub mod published;
pub mod traces;

pub use {pdfa_core, pdfa_oracles};
