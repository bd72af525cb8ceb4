//! What every job has in common: the [`Run`] that it is given, the [`Table`] of its result, the
//! error for a bad parameter, and the [`Spelling`] of options in its messages.
//!
//! ```
//! use pdfa_core::job::{Cancelled, Run};
//!
//! let run = Run::default().with_progress(|progress| eprintln!("{}", progress.stage));
//! assert_eq!(run.check(), Ok(()));
//!
//! // Clones share one flag, so another thread or a signal handler can cancel the job.
//! run.clone().cancel();
//! assert_eq!(run.check(), Err(Cancelled));
//! ```

mod budget;
mod error;
mod parameter;
mod run;
mod spelling;
mod table;
mod watch;

pub use budget::{Budget, Limit};
pub use error::JobError;
pub use parameter::InvalidParameter;
pub use run::{Cancelled, Progress, Run};
pub use spelling::{Message, Spelling};
pub use table::{Cell, ColumnType, CsvWriter, Table};
pub(crate) use watch::inherit;
pub use watch::{begin, checkpoint, report};
