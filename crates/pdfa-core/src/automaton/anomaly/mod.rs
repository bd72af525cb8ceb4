//! How unusual a trace is, and why.
//!
//! A model that was learned from traces has an [`AnomalyRule`]. It weighs several families of
//! evidence: the whole trace, its oddest step, its values and its waits. The strongest gives one
//! *p-value*: the share of normal traces that are at least as surprising. A trace is anomalous if
//! that is at or below the rate of false alarms.
//!
//! A [`Detector`] gives the [`Verdict`] on a trace, and a [`Reason`] says what is wrong.
//!
//! ```
//! use pdfa_core::anomaly::Detector;
//! # let json = br#"{"format": "pdfa", "version": 1, "alphabet": ["retry"], "initial": 0,
//! #   "anomaly": {"false_positive_rate": 0.01, "thresholds": [[0.01, -3.0]]},
//! #   "states": [{"stop": 0.99, "next": {"retry": [0.01, 0]}}]}"#;
//! let model = pdfa_core::Pdfa::from_json(json)?;
//! let trace = model.alphabet().trace(["retry"])?;
//!
//! let mut detector = Detector::new(&model, None);
//! let verdict = detector.judge(&trace);
//! assert!(verdict.anomalous && verdict.p_value < Some(0.01));
//! assert_eq!(
//!     verdict.reason(&model, &trace).describe(model.alphabet()),
//!     "rare step: retry at 1 has a chance of 1 in 100; expected <stop> (99%)",
//! );
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blame;
mod curve;
mod detector;
mod families;
mod file;
mod pairs;
mod path;
mod reason;
mod released;
mod resumed;
mod rule;
mod slots;
mod suspect;
mod views;

pub use detector::{Detector, Names, Verdict};
pub(crate) use file::RuleFile;
pub use reason::{Cause, CauseKey, Finding, Reason};
pub(crate) use released::ReleasedRule;
pub use rule::{AnomalyRule, DEFAULT_FALSE_POSITIVE_RATE, OtherAlphabet};
pub(crate) use slots::closed_slots;

/// What a learner makes a rule from. This is no part of the stable interface.
#[doc(hidden)]
pub mod parts {
    pub use super::blame::Inquiry;
    pub use super::curve::Curve;
    pub use super::families::{Checked, Evidence, Families, Family, is_error};
    pub use super::pairs::Pairs;
    pub use super::rule::{Check, Combination, Parts};
    pub use super::slots::{Closed, Code, Oddity, Quantity, SlotTable, Usual, fit_slots};
    pub use super::views::{Measure, Novelty, View, Views, Vocabulary};
}
