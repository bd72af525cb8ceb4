//! The budget, cancellation and progress of one run of a job.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::budget::{Budget, Limit};

/// What a job may spend, how it is cancelled, and who hears of its progress.
///
/// The default has no limits and no listener. Clones are cancelled together. A job that has a
/// useful partial result, such as an audit's bounds, returns it when the run ends early, and says
/// which [`Limit`] ended it. Any other job fails with [`Cancelled`].
#[derive(Clone, Default)]
pub struct Run {
    budget: Budget,
    is_cancelled: Arc<AtomicBool>,
    listener: Option<Arc<Listener>>,
}

type Listener = dyn Fn(Progress<'_>) + Send + Sync;

/// How far a job has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress<'a> {
    /// What the job is doing, in a word or two, such as "reading". Each stage counts from 0.
    pub stage: &'a str,
    /// How much of the stage is done.
    pub done: u64,
    /// How much there is to do, if that is known.
    pub total: Option<u64>,
    /// What is counted, such as "bytes" or "queries". It is empty if the work cannot be counted.
    pub unit: &'a str,
}

/// A run was cancelled, or passed its deadline, before its job had a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cancelled before there was a result")]
pub struct Cancelled;

impl Run {
    /// The same run under another budget.
    pub fn with_budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// The same run, with a function that is told of its progress. It may be called often, and
    /// from any thread.
    pub fn with_progress(self, listener: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..self }
    }

    /// The same run with no limit but its deadline, for work that has no partial result.
    pub fn clock(&self) -> Self {
        self.clone().with_budget(Budget { deadline: self.budget.deadline, ..Budget::default() })
    }

    /// What the job may spend.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// Asks the job to end soon.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// Whether this run or a clone of it was cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }

    /// Fails if the run was cancelled or is past its deadline, and says which.
    pub fn check_clock(&self) -> Result<(), Limit> {
        if self.is_cancelled() {
            Err(Limit::Interrupt)
        } else if self.budget.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Limit::Time)
        } else {
            Ok(())
        }
    }

    /// Like [`Self::check_clock`], for a job that has no partial result.
    pub fn check(&self) -> Result<(), Cancelled> {
        self.check_clock().map_err(|_| Cancelled)
    }

    /// How long a model may still take over an answer once the run is to end. It is short after a
    /// cancellation, since someone is waiting.
    pub fn grace(&self) -> Duration {
        Duration::from_millis(if self.is_cancelled() { 200 } else { 1000 })
    }

    /// Tells the listener, if there is one, how far the job has come.
    pub fn report(&self, progress: Progress<'_>) {
        if let Some(listener) = &self.listener {
            listener(progress);
        }
    }

    /// Starts a stage whose work cannot be counted, unless the run has ended.
    pub fn begin(&self, stage: &str) -> Result<(), Cancelled> {
        self.report(Progress { stage, done: 0, total: None, unit: "" });
        self.check()
    }
}

impl From<Budget> for Run {
    fn from(budget: Budget) -> Self {
        Self::default().with_budget(budget)
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Run");
        fields.field("budget", &self.budget).field("is_cancelled", &self.is_cancelled());
        fields.finish_non_exhaustive()
    }
}
