//! Learning, ranking and mapping a [`Log`](pdfa_core::traces::Log), each as one call with its
//! summary: `job(&log, &params, &run)`.
//!
//! ```
//! use pdfa_sq_learner::pdfa_core::job::{Run, Spelling, Table};
//! use pdfa_sq_learner::pdfa_core::traces::{Log, ReadOptions};
//! use pdfa_sq_learner::{jobs, traces};
//!
//! let lines = "order pay ship\norder cancel\n".repeat(100) + "order ship\n";
//! let (log, run) = (Log::from_reader(lines.as_bytes(), &ReadOptions::default())?, Run::default());
//!
//! let learned = jobs::learn(&log, &traces::Config::default(), &run)?;
//! assert!(learned.summary(Spelling::Keywords).starts_with("read 201 traces"));
//!
//! let ranked = jobs::outliers(&log, &jobs::OutlierParams::default(), &run)?;
//! assert_eq!(ranked.cases[0].number, 201);
//! ranked.write_csv(std::io::stdout())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod learn;
mod outliers;
mod published;

use std::time::Duration;

use pdfa_core::Pdfa;
use pdfa_core::job::Spelling;

pub use crate::map::{MapParams, map};
pub use learn::{LearnStats, learn};
pub use outliers::{OutlierParams, outliers};
pub use published::{PublishedStats, learn_published, learn_target};

/// A model, and how it came about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LearnedModel<S> {
    /// The model.
    pub model: Pdfa,
    /// The figures of the run. They serialise as the command's `--stats`.
    pub stats: S,
}

/// The figures of a run of a learner.
pub trait Stats: serde::Serialize {
    /// The figures in a few lines of words.
    fn summary(&self, spelling: Spelling) -> String;

    /// Sets the time that the run took, for a caller that counts the reading too.
    fn set_duration(&mut self, duration: Duration);
}

impl<S: Stats> LearnedModel<S> {
    /// What was read and learned, and how far to trust it, in a few lines.
    pub fn summary(&self, spelling: Spelling) -> String {
        self.stats.summary(spelling)
    }
}
