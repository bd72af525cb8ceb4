//! What an answer about an extracted model says of that model's source.

use serde::Serialize;

use crate::analysis::{AnalysisError, Bounds};
use crate::automaton::solver::MatchingError;
use crate::provenance::{Origin, Run};
use crate::{Pattern, Pdfa};

/// So many texts of a list get bounds of their own, each of which takes a pass over the model.
const CLOSELY_BOUNDED: usize = 30;

/// Where an extracted model came from, and how far it can be from there.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Extraction {
    /// The source, its prompt and its constraint.
    #[serde(flatten)]
    pub origin: Origin,
    /// The extraction's status, and the L1 distance that it measured.
    #[serde(flatten)]
    pub run: Run,
    /// A bound that always holds on the L1 distance from the source. With 0, every figure of the
    /// model is the source's too.
    pub l1_at_most: f64,
}

impl Extraction {
    /// Whether a probability of the model may be off from the source's by more than a millionth.
    pub fn is_partly_guessed(&self) -> bool {
        self.l1_at_most / 2.0 > 1e-6
    }

    pub(in crate::analysis) fn of(model: &Pdfa) -> Result<Option<Self>, AnalysisError> {
        let Some(record) = model.provenance() else { return Ok(None) };
        let (origin, run) = (record.origin.clone(), record.run.clone());
        Ok(Some(Self { origin, run, l1_at_most: model.distance_from_source()? }))
    }

    /// Bounds on the source's probability of something to which the model gives `own`. They are
    /// tighter if that is a whole `text`, and near the top of its list.
    pub(in crate::analysis) fn bounds(
        &self,
        model: &Pdfa,
        own: f64,
        text: Option<&[u8]>,
        rank: usize,
    ) -> Result<Bounds, MatchingError> {
        let near = Bounds::exactly(own).widened(self.l1_at_most / 2.0, 1.0);
        let Some(text) = text.filter(|_| rank < CLOSELY_BOUNDED && !near.is_exact()) else {
            return Ok(near);
        };
        let bytes: String = text.iter().map(|byte| format!(r"\x{byte:02x}")).collect();
        let literal = &mut Pattern::new(&format!("(?-u:{bytes})"), model.separator())?;
        Ok(model.source_probability_of(literal)?.map_or(near, |close| close.and(near)))
    }
}
