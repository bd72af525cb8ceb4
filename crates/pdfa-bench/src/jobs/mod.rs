//! Every job of the `pdfa` command, as one call: `job(input, &params, &run)`.
//!
//! A job checks its own parameters, reports to its [`Run`], and returns a result that borrows
//! nothing. The result gives its own [`Table`] and summary, so an interface only converts and shows.
//! A job whose result is a file of any size, such as [`export()`], takes a writer too.

mod audit;
mod error;
mod export;
mod extract;
mod logs;
mod predict;
mod sample;
mod source;

pub use audit::{AuditParams, Audits, audit};
pub use error::Error;
pub use export::{DrawParams, DrawnMap, ExportFormat, ExportParams, MapFormat, draw_map, export};
pub use extract::{ExtractParams, Extraction, ExtractionStats, extract};
pub use logs::{RowFormat, ScoreParams, score, score_stream, traces, traces_of_log};
pub use pdfa_core::analysis::{CompareOptions, Question};
pub use pdfa_core::answers::{
    Explained, InfoParams, compare_logs, compare_models, info, probability, range,
};
pub use pdfa_core::export::MapData;
pub use pdfa_core::job::{Cell, ColumnType, Run, Spelling, Table};
pub use pdfa_core::map::{ProcessMap, reading as map_reading};
pub use pdfa_core::scoring::Scores;
pub use pdfa_oracles::using::{ScoreOptions, ScoreSummary};
pub use pdfa_sq_learner::jobs::*;
pub use pdfa_sq_learner::outliers::Config as RankingParams;
pub use pdfa_sq_learner::traces::Config as LearnParams;
pub use predict::{PredictParams, Predictions, predict};
pub use sample::{SampleParams, SampleSummary, Samples, sample, write_samples};
