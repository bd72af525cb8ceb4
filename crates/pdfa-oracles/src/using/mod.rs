//! Scoring, predicting and sampling with a language model.

mod generate;

pub use generate::{Draw, generate};
