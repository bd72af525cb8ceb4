//! Where an extracted model came from, and what is certain about that source.
//!
//! An extracted model is partly guessed: only some prefixes were put to the source. The model keeps
//! which, so that [`Pdfa::source_probability_of`] and [`Pdfa::distance_from_source`] can give bounds
//! that always hold, up to rounding, without the source.
//!
//! ```
//! use pdfa_core::provenance::{Measured, Measurement, Origin, Run, Status};
//! use pdfa_core::{Pattern, Pdfa};
//!
//! let model = Pdfa::from_json(
//!     br#"{"format": "pdfa", "version": 1, "alphabet": ["a"], "initial": 0,
//!          "states": [{"stop": 0.25, "next": {"a": [0.75, 0]}}]}"#,
//! )?;
//! // Only the empty prefix was asked about, so the loop is a guess.
//! let first = Measurement::new(model.distribution(model.initial()));
//! let measured = Measured::new(model.alphabet().clone(), vec![first]);
//! let model = model.with_provenance(Origin::default(), Run::new(Status::Budget), &measured);
//!
//! let bounds = model.source_probability_of(&mut Pattern::new("|a", " ")?)?.unwrap();
//! assert_eq!((bounds.lower, bounds.upper), (0.25, 1.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod distance;
mod measured;
mod probability;
mod record;
mod run;

use serde::{Deserialize, Serialize};

pub use measured::{Measured, Measurement};
pub use probability::SourceAnswer;
pub use run::{Origin, Run, Status};

use crate::internal::{counted, figure};
use crate::{Pdfa, StateId};
use record::Record;

/// Where an extracted model came from, and which of its prefixes were measured.
///
/// It does not refer to the model's states, so it holds for any model with the same probabilities.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Provenance {
    /// What the model was extracted from.
    pub origin: Origin,
    /// What the extraction achieved.
    pub run: Run,
    measured: Record,
}

impl Provenance {
    /// The facts as labels and values, for people. The values hold the user's own text.
    pub fn describe(&self) -> Vec<(&'static str, String)> {
        let Origin { source, prompt, constraint, decoding, conditioned, then, .. } = &self.origin;
        let Run { status, partition, queries, l1, l1_interval, l1_is_certain } = &self.run;
        let how = if *conditioned { "conditioned on" } else { "each step masked by" };
        let meaning = match status {
            Status::Exact => format!("equivalent to the source up to {partition}"),
            Status::Sampled => format!("passed a sampled check up to {partition}"),
            Status::Budget => "stopped early, and the rest is guessed".to_owned(),
            Status::Partial => "the source left some probability unaccounted for".to_owned(),
        };
        let [low, high] = l1_interval.map(figure);
        let distance = match l1_is_certain {
            true if low == high => figure(*l1),
            true => format!("certainly {low} to {high}"),
            false if *status == Status::Partial => format!("{low} to {high} (95%)"),
            false => format!("{} (95%: {low} to {high})", figure(*l1)),
        };
        let status = format!("{}, {meaning} ({})", status.name(), counted(queries, "query"));
        let lines = [
            ("source", Some(source.clone()).filter(|name| !name.is_empty())),
            ("prompt", prompt.as_ref().map(|prompt| format!("{prompt:?}"))),
            ("constraint", constraint.as_ref().map(|constraint| format!("{how} {constraint}"))),
            ("then", then.clone()),
            ("decoding", decoding.clone()),
            ("status", Some(status)),
            ("L1 from the source", Some(distance)),
        ];
        lines.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
    }

    /// Says what is wrong, if a file's record does not fit its model.
    pub(crate) fn check(&self, model: &Pdfa) -> Result<(), String> {
        let [low, high] = self.run.l1_interval;
        if !(0.0 <= low && low <= high && high <= 2.0) {
            return Err(format!("has {low} to {high} as an L1 distance, which is from 0 to 2"));
        }
        self.measured.check(model)
    }
}

impl Pdfa {
    /// Where the model came from, if it was extracted.
    pub fn provenance(&self) -> Option<&Provenance> {
        self.provenance.as_deref()
    }

    /// What is known of the model's source, which is nothing if the model was not extracted.
    pub fn measured(&self) -> Measured {
        self.measured_with_states().0
    }

    /// The measured prefixes, and this model's state after each.
    fn measured_with_states(&self) -> (Measured, Vec<Option<StateId>>) {
        let record = self.provenance().map(|provenance| provenance.measured.read(self));
        record.and_then(Result::ok).unwrap_or_default()
    }

    /// The same model with a record of its extraction. The record keeps the likeliest part of
    /// `measured`, so that it is at most about as large as the model.
    pub fn with_provenance(mut self, origin: Origin, run: Run, measured: &Measured) -> Self {
        let measured = Record::new(&self, measured);
        self.provenance = Some(Box::new(Provenance { origin, run, measured }));
        self
    }
}
