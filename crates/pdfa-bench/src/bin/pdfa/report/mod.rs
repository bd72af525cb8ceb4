//! Results as text, JSON and CSV.

pub mod anomalies;
pub mod answers;
pub mod score_rows;
