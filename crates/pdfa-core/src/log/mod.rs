//! An event log in memory, and how events become its cases.
//!
//! [`Log::read`] reads a log from files, and a [`LogBuilder`] makes one from events that are at
//! hand. Both put events into cases by the same rules. Nothing here opens a file.
//!
//! ```
//! use pdfa_core::log::{LogBuilder, Time};
//!
//! let rows = [("A", "pay", 70), ("A", "order", 10), ("B", "order", 20), ("B", "pay", 50)];
//! let mut builder = LogBuilder::default();
//! for (case, activity, second) in rows {
//!     builder.add(case, activity, Some(Time::from_seconds(second)))?;
//! }
//! let log = builder.build()?;
//!
//! let first = log.case(0);
//! assert_eq!(log.alphabet().names_of(first.symbols), ["order", "pay"]);
//! assert_eq!(first.waits().next(), Some(Some(60.0)));
//! assert_eq!(log.sample().distinct_count(), 1);
//! # Ok::<(), pdfa_core::log::LogError>(())
//! ```

mod builder;
mod case;
mod columns;
mod completion;
mod event;
#[cfg_attr(not(feature = "raw-logs"), allow(dead_code))]
pub(crate) mod grouper;
mod lifecycle;
mod pace;
mod report;
mod time;
mod values;

pub use builder::LogBuilder;
pub use case::{Case, Cuts, Trace};
pub(crate) use columns::Collector;
pub use columns::{Log, LogError};
#[cfg(feature = "raw-logs")]
pub(crate) use event::push_sparse;
pub use event::{Details, Event, FileLine};
pub use grouper::CaseKey;
pub use lifecycle::is_standard_transition;
pub use pace::Pace;
pub use report::{ClockChange, Report};
pub use time::Time;
pub use values::{Slot, Slots, Value};
