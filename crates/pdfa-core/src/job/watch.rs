//! How a [`Run`] reaches into the loops of a computation that has no partial result.
//!
//! Passing the run down, and an error up, would touch every function of the learner and the solver.
//! So the run is kept for the thread, and a [`checkpoint`] leaves by unwinding, as rust-analyzer's
//! queries do. That is safe because such work changes nothing but its own values. A program that
//! is built with `panic = "abort"` cannot unwind, and hears of the end only when the work is done.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::{Cancelled, Progress, Run};

thread_local! {
    static WATCHING: RefCell<Option<Run>> = const { RefCell::new(None) };
}

impl Run {
    /// Does some work under this run: learning, ranking, mapping, reducing and the analyses report
    /// their stages to it, and stop soon after it ends. Drop whatever `work` was changing if it fails.
    ///
    /// ```
    /// use pdfa_core::job::{Cancelled, Run};
    /// # let model = pdfa_core::Pdfa::from_json(br#"{"format": "pdfa", "version": 1, "alphabet": [],
    /// #   "initial": 0, "states": [{"stop": 1}]}"#)?;
    /// let (run, size) = (Run::default(), std::num::NonZeroUsize::MIN);
    /// assert!(run.watch(|| model.reduce(size)).is_ok());
    /// run.cancel();
    /// assert_eq!(run.watch(|| model.reduce(size)).err(), Some(Cancelled));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn watch<T>(&self, work: impl FnOnce() -> T) -> Result<T, Cancelled> {
        self.check()?;
        let outer = WATCHING.replace(Some(self.clone()));
        let result = catch_unwind(AssertUnwindSafe(work));
        WATCHING.set(outer);
        match result {
            Ok(value) => self.check().map(|()| value),
            Err(cause) if cause.is::<Cancelled>() => Err(Cancelled),
            Err(panic) => resume_unwind(panic),
        }
    }
}

/// Leaves the work that a run [watches](Run::watch), if the run has ended. Otherwise, and outside
/// such work, it does nothing.
pub fn checkpoint() {
    let has_ended = |run: &Option<Run>| run.as_ref().is_some_and(|run| run.check().is_err());
    if cfg!(panic = "unwind") && WATCHING.with_borrow(has_ended) {
        // Unlike `panic!`, this prints nothing.
        resume_unwind(Box::new(Cancelled));
    }
}

/// A [`checkpoint`] that also tells the run how far the work has come.
pub fn report(progress: Progress<'_>) {
    WATCHING.with_borrow(Clone::clone).inspect(|run| run.report(progress));
    checkpoint();
}

/// Like [`report`], at the start of a stage whose work cannot be counted.
pub fn begin(stage: &str) {
    report(Progress { stage, done: 0, total: None, unit: "" });
}

/// Wraps work for a new thread, so that the run that watches this thread watches that one too.
pub(crate) fn inherit<T>(work: impl FnOnce() -> T + Send) -> impl FnOnce() -> T + Send {
    let run = WATCHING.with_borrow(Clone::clone);
    move || {
        WATCHING.set(run);
        work()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::internal::both;

    #[test]
    fn a_cancelled_run_ends_endless_work_on_every_thread_and_no_later_work() {
        let run = Run::default();
        let endless = || std::iter::repeat_with(checkpoint).count();
        assert_eq!(run.watch(|| both(endless, || (run.cancel(), endless()))), Err(Cancelled));
        checkpoint();
    }

    #[test]
    #[should_panic = "a real fault"]
    fn a_panic_is_not_taken_for_a_cancellation() {
        _ = Run::default().watch(|| panic!("a real fault"));
    }
}
