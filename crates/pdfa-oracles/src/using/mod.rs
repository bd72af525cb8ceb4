//! Scoring, predicting and sampling, each in one call, with a language model or an automaton.
//!
//! ```
//! use pdfa_core::{Alphabet, Pdfa};
//! use pdfa_oracles::budget::Run;
//! use pdfa_oracles::source::{Request, Settings, Source};
//! use pdfa_oracles::using::{self, Length};
//!
//! let tokens = Pdfa::from_json(
//!     br#"{"format": "pdfa", "version": 1, "alphabet": ["4", "2", "42"], "separator": "",
//!          "initial": 0, "states": [{"stop": 0, "next": {"4": [0.25, 1], "42": [0.75, 2]}},
//!                                   {"stop": 0, "next": {"2": [1, 2]}}, {"stop": 1}]}"#,
//! )?;
//! let split = [tokens.alphabet().trace(["4", "2"])?];
//! let mut source = Source::from_automaton(tokens, "a toy", &Settings::default());
//! let run = Run::default();
//! let mut model = source.constrained(&Request::default(), &run)?;
//!
//! // These two tokens have a quarter of the probability, and the text that they spell has all.
//! assert_eq!(using::score(&mut model, &split, &run)?[0].log_probability, 0.25_f64.ln());
//! assert!(using::text_log_probabilities(&mut model, &["42"], &run)?[0].abs() < 1e-12);
//!
//! let next = using::predict(&mut model, &[[]], 1, &run)?.remove(0).unwrap();
//! assert_eq!(model.alphabet().name(next.symbols[0].0), "42");
//!
//! let alphabet: Alphabet = model.alphabet().clone();
//! using::sample(&mut model, 5, Length::Usual, 0, &run, |draw| {
//!     assert_eq!(draw.text(&alphabet, ""), "42");
//!     Ok::<_, using::SampleError>(())
//! })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`score_all`] and [`predict_all`] do the same for whole files or pipes, as the command does.
//!
//! ```no_run
//! use pdfa_core::traces::{ReadOptions, TraceReader};
//! use pdfa_oracles::budget::Run;
//! use pdfa_oracles::source::{Request, Settings, Source};
//! use pdfa_oracles::using::{ScoreOptions, score_all};
//!
//! let mut source = Source::open("normal.json", &Settings::default())?;
//! let mut model = source.constrained(&Request::default(), &Run::default())?;
//! let mut reader = TraceReader::open_for(&["today.txt"], &ReadOptions::default(), &model)?;
//! score_all(&mut model, &mut reader, ScoreOptions::default(), &Default::default(), |batch| {
//!     for (trace, _verdict, reason) in batch.rows() {
//!         if let Some(reason) = reason {
//!             println!("line {}: {}", trace.line, reason.describe(batch.judged.alphabet));
//!         }
//!     }
//!     Ok::<(), Box<dyn std::error::Error>>(())
//! })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod early;
mod predict;
mod sample;
mod score;
mod text;
mod verdicts;

pub use predict::{Predicted, Prediction, predict, predict_all};
pub use sample::{Draw, Length, SampleError, sample};
pub use score::{score, score_cases, score_texts, text_log_probabilities};
pub use text::{has_tokens, is_extracted_text};
pub use verdicts::{ScoreOptions, ScoreSummary, Scored, score_all, score_log};
